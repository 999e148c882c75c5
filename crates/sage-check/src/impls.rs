//! An impl against its trait: the members that it lacks, those that it should not have, and those that differ.

use sage_ir::attribute::split_attributes;
use sage_ir::code::{Function, NodeSpan, Shape, TypeId};
use sage_ir::diagnostic::Diagnostic;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, Member, def_info, item_of, lang_item, members, nearest};
use sage_syntax::{Token, stringify, sym};
use sage_types::{
    Head, Ty, declared_type, display, generics, implemented_trait, implements, normalised, signature, unmet_supertrait,
};

use crate::{Errors, Subject, listed};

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
        let message = "cannot define inherent `impl` for a type outside of the crate where the type is defined";
        errors.push(Diagnostic::new(116, code.head, message));
    }
}

fn check_header(subject: Subject<'_>, trait_: DefId, header: Ty, self_type: TypeId, errors: &mut Errors) {
    let Subject { db, def, code, .. } = subject;
    let (own, declared) = (def_info(db, def), def_info(db, trait_));
    if trait_.krate != def.krate && header.arguments().iter().all(|ty| is_foreign(*ty, def)) {
        let message = "only traits defined in the current crate can be implemented for types defined outside of it";
        return errors.push(Diagnostic::new(117, code.head, message));
    }
    match (own.flags.contains(DefFlags::UNSAFE), declared.flags.contains(DefFlags::UNSAFE)) {
        (false, true) => {
            let message = format!("the trait `{}` requires an `unsafe impl` declaration", declared.name);
            errors.push(Diagnostic::new(200, code.head, message));
        }
        // `#[may_dangle]` makes an impl of `Drop` unsafe.
        (true, false) if Some(trait_) != lang_item(db, def.krate, "drop") => {
            let message = format!("implementing the trait `{}` is not unsafe", declared.name);
            errors.push(Diagnostic::new(199, code.head, message));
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
    Diagnostic::new(277, span, format!("the trait bound `{ty}: {trait_}` is not satisfied"))
        .with_label(format!("the trait `{trait_}` is not implemented for `{ty}`"))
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
    let names = listed(&missing.iter().map(|member| member.name).collect::<Vec<_>>());
    let error = Diagnostic::new(46, code.head, format!("not all trait items implemented, missing: {names}"))
        .with_label(format!("missing {names} in implementation"));
    let Some(open) = item_of(db, def).and_then(|item| item.body(db).first()) else { return error };
    let stubs: String = missing.iter().filter_map(|member| stub(db, member)).map(|it| format!("\n    {it}")).collect();
    let after_brace = NodeSpan { expansion: None, range: (open.end()..open.end()).into() };
    error.with_suggestion("implement the missing items", after_brace, stubs + "\n")
}

fn stub(db: &dyn Db, member: &Member) -> Option<String> {
    let header = split_attributes(item_of(db, member.def)?.header(db), false).1;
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
            errors.extend(signature_mismatch(subject, function, member.def, header));
        }
        (None, _) if declared.complete && info.name != sym::EMPTY => errors.extend(stray_member(subject, trait_)),
        _ => {}
    }
}

fn stray_member(Subject { db, def, code, .. }: Subject<'_>, trait_: DefId) -> Option<Diagnostic> {
    let (info, name, trait_name) = (def_info(db, def), code.name?, def_info(db, trait_).name);
    let (number, noun) = match info.kind {
        DefKind::Function => (407, "method"),
        DefKind::TypeAlias => (437, "type"),
        DefKind::Const => (438, "const"),
        _ => return None,
    };
    let message = format!("{noun} `{}` is not a member of trait `{trait_name}`", name.symbol);
    let error = Diagnostic::new(number, code.head, message).with_label(format!("not a member of trait `{trait_name}`"));
    let alike = members(db, trait_).list.iter().filter(|member| member.kind == info.kind).map(|member| member.name);
    Some(match nearest(name.symbol, alike) {
        Some(nearest) => {
            error.with_suggestion("the trait has a member with a similar name", name.span, nearest.to_string())
        }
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
        let (number, with, without) = if own.has_self { (185, "impl", "trait") } else { (186, "trait", "impl") };
        let message = format!("method `{name}` has a `self` declaration in the {with}, but not in the {without}");
        return Some(Diagnostic::new(number, code.head, message));
    }
    if own.inputs.len() != wanted.inputs.len() {
        let (found, expected) = (own.inputs.len(), wanted.inputs.len());
        let noun = if found == 1 { "parameter" } else { "parameters" };
        let message = format!("method `{name}` has {found} {noun} but the declaration in the trait has {expected}");
        let span = function.parameters.first().map_or(code.head, |first| code[first.ty].span);
        return Some(Diagnostic::new(50, span, message).with_label(format!("expected {expected}, found {found}")));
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
            let label = format!("expected `{}`, found `{}`", display(db, def, expected), display(db, def, found));
            Diagnostic::new(53, span, format!("method `{name}` has an incompatible type for trait")).with_label(label)
        })
    })
}

/// Whether two normalised types certainly differ.
fn differ(left: Ty, right: Ty) -> bool {
    let is_vague =
        |ty: Ty| matches!(ty.head(), Head::Unknown | Head::Unevaluated | Head::Opaque { .. } | Head::Projection(_));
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
