//! Whether an impl may exist: in this crate, and beside the other impls.

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{CoherenceError, Diagnostic, Faults, NameError, Reason, Role, Site};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, Member, def_info, resolved_signature};
use sage_types::{
    Flags, Head, Ownership, Ty, declared_type, display, display_trait, dyn_incompatibility, elaborate_with_lifetimes,
    generics, lang, lang_name, normalised, overlapping_impls, overlapping_members, ownership,
};

use super::Header;
use super::order::Order;
use crate::Subject;

pub(super) fn check(subject: Subject<'_>, header: Header, faults: &mut Faults) {
    let Subject { db, def, code, .. } = subject;
    let (own, declared) = (def_info(db, def), def_info(db, header.trait_));
    match (own.flags.contains(DefFlags::UNSAFE), declared.flags.contains(DefFlags::UNSAFE)) {
        (false, true) => faults.error(CoherenceError::NeedsUnsafe { trait_: declared.name }, code.head),
        // `#[may_dangle]` makes an impl of `Drop` unsafe.
        (true, false) if !code.generics.parameters.iter().any(|parameter| parameter.may_dangle) => {
            faults.error(CoherenceError::NeedlessUnsafe { trait_: declared.name }, code.head);
        }
        _ => {}
    }
    match orphan_fault(subject, header).or_else(|| automatic_fault(subject, header)) {
        Some(error) => faults.diagnostics.push(error),
        None => overlap(db, def, code.head, faults),
    }
}

/// For an impl without a trait.
pub(super) fn inherent_fault(Subject { db, def, code, .. }: Subject<'_>) -> Option<Diagnostic> {
    let ty = *declared_type(db, def);
    if def_info(db, def).flags.contains(DefFlags::TRAIT_IMPL) || db.graph()[def.krate].is_std() {
        return None;
    }
    let error = match (ty.head(), ty.definition()) {
        (Head::Unknown, _) => return None,
        (Head::Dyn, Some(trait_)) if def_info(db, trait_).flags.contains(DefFlags::AUTO) => {
            CoherenceError::InherentForAutoTrait
        }
        (_, Some(owner)) if owner.krate == def.krate => return None,
        (_, Some(_)) => CoherenceError::InherentForForeign,
        (Head::Parameter { .. } | Head::Projection(_) | Head::Opaque { .. }, _) => CoherenceError::InherentForParameter,
        _ => CoherenceError::InherentForPrimitive,
    };
    Some(Diagnostic::new(error, code.head))
}

fn orphan_fault(Subject { db, def, code, .. }: Subject<'_>, header: Header) -> Option<Diagnostic> {
    if header.trait_.krate == def.krate {
        return None;
    }
    let predicate =
        if header.predicate.has(Flags::ALIAS) { normalised(db, def, header.predicate) } else { header.predicate };
    let parameters = generics(db, header.trait_).parameters.iter().zip(predicate.arguments());
    let types: Vec<Ty> = parameters.filter(|(parameter, _)| parameter.constant.is_none()).map(|(_, ty)| *ty).collect();
    match ownership(db, def.krate, &types) {
        _ if predicate.is_unknown() => None,
        Ownership::Local => None,
        Ownership::Foreign => Some(Diagnostic::new(CoherenceError::Orphan, code.head)),
        Ownership::Uncovered(parameter) => {
            let Head::Parameter { name, .. } = parameter.head() else { return None };
            let written = code.generics.parameters.iter().find(|it| it.name.symbol == name)?;
            Some(Diagnostic::new(CoherenceError::UncoveredParameter { name }, written.name.span))
        }
    }
}

/// The error if the language itself decides whether the type has the trait.
fn automatic_fault(Subject { db, def, code, .. }: Subject<'_>, header: Header) -> Option<Diagnostic> {
    let (info, ty) = (def_info(db, header.trait_), header.predicate.first());
    let is_implied = || {
        let bounds: Vec<Ty> = ty.arguments().iter().map(|bound| bound.with_subject(ty)).collect();
        elaborate_with_lifetimes(db, &bounds).iter().any(|it| it.head() == header.predicate.head() && it.first() == ty)
    };
    let is_own_type = matches!(ty.head(), Head::Adt(adt) if adt.krate == def.krate) || ty.is_unknown();
    let error = if header.trait_ == lang(db, def.krate).sized || RESERVED.contains(&lang_name(db, header.trait_)) {
        CoherenceError::Reserved { trait_: info.name }
    } else if ty.head() == Head::Dyn
        && is_implied()
        && ty.definition().is_some_and(|it| dyn_incompatibility(db, it).is_none())
    {
        CoherenceError::ImpliedByDyn { trait_: info.name, ty: display(db, def, ty) }
    } else if info.flags.contains(DefFlags::AUTO) && header.trait_.krate != def.krate && !is_own_type {
        CoherenceError::AutoTraitForOther { trait_: info.name }
    } else {
        return None;
    };
    Some(Diagnostic::new(error, code.head))
}

const RESERVED: [&str; 6] =
    ["meta_sized", "pointee_sized", "destruct", "discriminant_kind", "pointee_trait", "tuple_trait"];

/// Reports at `span` if an impl that comes before `def` overlaps it.
pub(crate) fn overlap(db: &dyn Db, def: DefId, span: NodeSpan, faults: &mut Faults) {
    let (overlaps, mut order) = (overlapping_impls(db, def), Order::new(db));
    match overlaps.certain.iter().find(|found| found.other.krate != def.krate || order.comes_before(found.other, def)) {
        Some(found) => {
            let (trait_, ty) = (display_trait(db, def, found.common), display(db, def, found.common.first()));
            if found.is_negative {
                return faults.error(CoherenceError::AgainstNegative { trait_, ty }, span);
            }
            let mut error = Diagnostic::new(CoherenceError::Overlap { trait_, ty }, span);
            if found.other.krate == def.krate {
                let site = Site::In(found.other, resolved_signature(db, found.other).code.head);
                error = error.with_label(Role::OtherImpl, site);
            }
            faults.diagnostics.push(error);
        }
        None if overlaps.is_undecided => faults.skip(Reason::Overlap, span),
        None => {}
    }
}

/// The error if a later impl without a trait has a member of the same name for the same type.
pub(crate) fn clashing_member(db: &dyn Db, owner: DefId, member: &Member) -> Option<Diagnostic> {
    let (overlaps, mut order) = (overlapping_members(db, owner, member.name), Order::new(db));
    let later = overlaps.certain.iter().find(|found| order.comes_before(member.def, found.other))?;
    let error = NameError::DuplicateMember { name: member.name, in_trait_impl: false };
    let error = Diagnostic::new(error, resolved_signature(db, member.def).code.head);
    Some(error.with_label(Role::OtherImpl, Site::NameOf(later.other)))
}
