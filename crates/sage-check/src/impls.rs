//! An impl against its trait: the members that it lacks, those that it should not have, and those that differ.

use sage_ir::attribute::split_attributes;
use sage_ir::code::{Function, NodeSpan, Shape, TypeId};
use sage_ir::diagnostic::{
    Diagnostic, Edit, FixKind, ItemError, Mismatch, Need, Noun, Role, Site, TraitError, UnmetBound,
};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, Member, def_info, header_of, item_of, lang_item, members, nearest};
use sage_syntax::{Token, stringify, sym};
use sage_types::{
    Head, Ty, declared_type, display, generics, implemented_trait, implements, normalised, signature, unmet_supertrait,
};

use crate::{Errors, Subject};

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let Subject { db, def, .. } = subject;
    if let Shape::Impl { self_type, is_negative: false, .. } = subject.code.shape {
        match trait_of(db, def) {
            Some((trait_, header)) => check_header(subject, trait_, header, self_type, errors),
            None => check_inherent(subject, errors),
        }
    } else if let Some((trait_, header)) = def_info(db, def).parent.and_then(|parent| trait_of(db, parent)) {
        check_member(subject, trait_, header, errors);
    }
}

/// The trait that an impl is of, and the predicate that it makes true.
fn trait_of(db: &dyn Db, def: DefId) -> Option<(DefId, Ty)> {
    let header = def_info(db, def).flags.contains(DefFlags::TRAIT_IMPL).then(|| *implemented_trait(db, def))??;
    let trait_ = header.definition().filter(|trait_| def_info(db, *trait_).kind == DefKind::Trait)?;
    Some((trait_, header))
}

fn check_inherent(Subject { db, def, code, .. }: Subject<'_>, errors: &mut Errors) {
    if !def_info(db, def).flags.contains(DefFlags::TRAIT_IMPL)
        && matches!(declared_type(db, def).head(), Head::Adt(adt) if adt.krate != def.krate)
    {
        errors.push(Diagnostic::new(ItemError::ForeignInherentImpl, code.head));
    }
}

fn check_header(subject: Subject<'_>, trait_: DefId, header: Ty, self_type: TypeId, errors: &mut Errors) {
    let Subject { db, def, code, .. } = subject;
    let (own, declared) = (def_info(db, def), def_info(db, trait_));
    if trait_.krate != def.krate && header.arguments().iter().all(|ty| is_foreign(*ty, def)) {
        return errors.push(Diagnostic::new(ItemError::OrphanImpl, code.head));
    }
    match (own.flags.contains(DefFlags::UNSAFE), declared.flags.contains(DefFlags::UNSAFE)) {
        (false, true) => {
            errors.push(Diagnostic::new(ItemError::NeedsUnsafeImpl { trait_: declared.name }, code.head));
        }
        // `#[may_dangle]` makes an impl of `Drop` unsafe.
        (true, false) if Some(trait_) != lang_item(db, def.krate, "drop") => {
            errors.push(Diagnostic::new(ItemError::NeedlessUnsafeImpl { trait_: declared.name }, code.head));
        }
        _ => {}
    }
    if let Some(unmet) = unmet_supertrait(db, def, header) {
        errors.push(unmet_bound(subject, unmet, code[self_type].span));
    }
    // A type without a size may leave out the members that need one.
    let is_sized = || lang_item(db, def.krate, "sized").and_then(|sized| implements(db, def, header.first(), sized));
    let missing = missing_members(db, def, trait_);
    if !missing.is_empty() && !own.flags.contains(DefFlags::DEFAULT) && is_sized() == Some(true) {
        errors.push(lacks_members(subject, &missing));
    }
}

pub(crate) fn unmet_bound(Subject { db, def, .. }: Subject<'_>, predicate: Ty, span: NodeSpan) -> Diagnostic {
    let ty = display(db, def, predicate.first());
    let trait_ = predicate.definition().map(|trait_| def_info(db, trait_).name).unwrap_or_default();
    let need = Need::Bound { bound: format!("{ty}: {trait_}") };
    Diagnostic::new(TraitError::Unmet { bound: Some(UnmetBound { ty, trait_: trait_.to_string() }), need }, span)
}

/// Whether certainly no part of the type belongs to the impl's crate.
fn is_foreign(ty: Ty, def: DefId) -> bool {
    let is_known_foreign = match ty.head() {
        Head::Adt(adt) => adt.krate != def.krate,
        Head::Primitive(_) | Head::Tuple | Head::Slice | Head::Reference { .. } => true,
        _ => false,
    };
    is_known_foreign && ty.arguments().iter().all(|inner| is_foreign(*inner, def))
}

fn missing_members(db: &dyn Db, def: DefId, trait_: DefId) -> Vec<Member> {
    let (own, declared) = (members(db, def), members(db, trait_));
    let is_missing = |member: &&Member| {
        !own.list.iter().any(|it| it.name == member.name)
            && !def_info(db, member.def).flags.intersects(DefFlags::HAS_BODY | DefFlags::UNEXPANDED_ATTRIBUTE)
    };
    declared.list.iter().filter(|_| own.complete && declared.complete).filter(is_missing).copied().collect()
}

fn lacks_members(Subject { db, def, code, .. }: Subject<'_>, missing: &[Member]) -> Diagnostic {
    let error =
        Diagnostic::new(ItemError::MissingMembers { names: missing.iter().map(|it| it.name).collect() }, code.head);
    let Some(open) = item_of(db, def).and_then(|item| item.body(db).first()) else { return error };
    let stubs: String = missing.iter().filter_map(|member| stub(db, member)).map(|it| format!("\n    {it}")).collect();
    error.with_fix(FixKind::AddMembers, Edit::insert(code.head, open.end(), stubs + "\n"))
}

fn stub(db: &dyn Db, member: &Member) -> Option<String> {
    let header = split_attributes(header_of(db, member.def), false).1;
    let declaration: &[Token] = header.split_last().filter(|(last, _)| last.is_punct(b';')).map_or(header, |it| it.1);
    Some(match member.kind {
        DefKind::Function => format!("{} {{ todo!() }}", stringify(declaration)),
        DefKind::Const => format!("{} = todo!();", stringify(declaration)),
        _ => format!("type {} = ();", member.name),
    })
}

fn check_member(subject: Subject<'_>, trait_: DefId, header: Ty, errors: &mut Errors) {
    let Subject { db, def, code, .. } = subject;
    let (info, declared) = (def_info(db, def), members(db, trait_));
    match (declared.list.iter().find(|member| member.name == info.name), &code.shape) {
        (Some(member), Shape::Function(function)) if member.kind == DefKind::Function => {
            let error = signature_mismatch(subject, function, member.def, header);
            errors.extend(error.map(|error| error.with_label(Role::TraitMember, Site::NameOf(member.def))));
        }
        (None, _) if declared.complete && info.name != sym::EMPTY => errors.extend(stray_member(subject, trait_)),
        _ => {}
    }
}

fn stray_member(Subject { db, def, code, .. }: Subject<'_>, trait_: DefId) -> Option<Diagnostic> {
    let (info, name, trait_name) = (def_info(db, def), code.name?, def_info(db, trait_).name);
    let noun = match info.kind {
        DefKind::Function => Noun::Method,
        DefKind::TypeAlias => Noun::Type,
        DefKind::Const => Noun::Constant,
        _ => return None,
    };
    let error = Diagnostic::new(ItemError::StrayMember { noun, name: name.symbol, trait_: trait_name }, code.head);
    let alike = members(db, trait_).list.iter().filter(|member| member.kind == info.kind).map(|member| member.name);
    Some(match nearest(name.symbol, alike) {
        Some(nearest) => error.with_fix(FixKind::SimilarTraitMember, Edit::replace(name.span, nearest.as_str())),
        None => error,
    })
}

fn signature_mismatch(subject: Subject<'_>, function: &Function, declared: DefId, header: Ty) -> Option<Diagnostic> {
    let Subject { db, def, code, .. } = subject;
    let (own, wanted, name) = (signature(db, def), signature(db, declared), def_info(db, def).name);
    if !wanted.is_certain {
        return None;
    }
    if own.has_self != wanted.has_self {
        let error = if own.has_self {
            ItemError::SelfOnlyInImpl { method: name }
        } else {
            ItemError::SelfOnlyInTrait { method: name }
        };
        return Some(Diagnostic::new(error, code.head));
    }
    if own.inputs.len() != wanted.inputs.len() {
        let (found, expected) = (own.inputs.len(), wanted.inputs.len());

        let span = function.parameters.first().map_or(code.head, |first| code[first.ty].span);
        return Some(Diagnostic::new(ItemError::ParameterCount { method: name, expected, found }, span));
    }
    let own_generics = generics(db, def);
    if own_generics.parameters.len() != generics(db, declared).parameters.len() {
        return None;
    }
    let parameters = (0..own_generics.parameters.len()).map(|position| own_generics.own(position));
    let arguments: Vec<Ty> = header.arguments().iter().copied().chain(parameters).collect();
    let written = function.parameters.iter().map(|it| Some(it.ty)).chain([function.output]);
    let pairs = own.inputs.iter().chain([&own.output]).zip(wanted.inputs.iter().chain([&wanted.output]));
    pairs.zip(written).find_map(|((found, expected), written)| {
        let expected = Some(expected.substitute(&arguments)).filter(|expected| expected != found)?;
        let [found, expected] = [*found, expected].map(|ty| normalised(db, def, ty));
        differ(found, expected).then(|| {
            let span = written.map_or(code.head, |ty| code[ty].span);
            let mismatch = Mismatch { expected: display(db, def, expected), found: display(db, def, found) };
            Diagnostic::new(ItemError::IncompatibleMethod { method: name, mismatch }, span)
        })
    })
}

/// Whether two normalised types certainly differ.
fn differ(left: Ty, right: Ty) -> bool {
    let is_vague =
        |ty: Ty| matches!(ty.head(), Head::Unknown | Head::Unevaluated(_) | Head::Opaque { .. } | Head::Projection(_));
    match (left.head(), right.head()) {
        _ if is_vague(left) || is_vague(right) => false,
        (Head::Dyn, Head::Dyn) => false,
        (left_head, right_head) => {
            left_head != right_head
                || left.arguments().len() != right.arguments().len()
                || left.arguments().iter().zip(right.arguments()).any(|(left, right)| differ(*left, *right))
        }
    }
}
