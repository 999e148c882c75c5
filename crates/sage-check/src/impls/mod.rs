//! Impls: whether one may exist, and whether its members fit its trait.

mod builtin;
mod coherence;
mod contract;
mod listing;
mod member;
mod order;

use sage_ir::code::{NodeSpan, Shape};
use sage_ir::diagnostic::{Diagnostic, Faults, Need, TraitError, UnmetBound};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info};
use sage_types::{Head, Ty, display, implemented_trait};

pub(crate) use self::builtin::copy_fault;
pub(crate) use self::coherence::{clashing_member, overlap};
pub(crate) use self::order::Order;
use crate::Subject;

/// An impl of a trait.
#[derive(Copy, Clone)]
struct Header {
    trait_: DefId,
    /// The predicate that it makes true.
    predicate: Ty,
}

pub(crate) fn check(subject: Subject<'_>, faults: &mut Faults) {
    let Subject { db, def, code, .. } = subject;
    let Shape::Impl { self_type, is_negative: false, .. } = code.shape else {
        if let Some(header) = def_info(db, def).parent.and_then(|parent| Header::of(db, parent)) {
            member::check(subject, header, faults);
        }
        return;
    };
    let Some(header) = Header::of(db, def) else {
        return faults.diagnostics.extend(coherence::inherent_fault(subject));
    };
    let before = faults.diagnostics.len();
    coherence::check(subject, header, faults);
    builtin::check(subject, header, code[self_type].span, faults);
    // Like rustc, ask nothing more of an impl that may not exist.
    if faults.diagnostics.len() == before {
        faults.diagnostics.extend(listing::missing_members(subject, header));
    }
}

impl Header {
    fn of(db: &dyn Db, def: DefId) -> Option<Header> {
        let predicate =
            def_info(db, def).flags.contains(DefFlags::TRAIT_IMPL).then(|| *implemented_trait(db, def))??;
        let trait_ = predicate.definition().filter(|trait_| def_info(db, *trait_).kind == DefKind::Trait)?;
        Some(Header { trait_, predicate })
    }
}

pub(crate) fn unmet_bound(Subject { db, def, .. }: Subject<'_>, predicate: Ty, span: NodeSpan) -> Diagnostic {
    if predicate.head() == Head::Equals {
        return Diagnostic::new(TraitError::ProjectionMismatch { equality: display(db, def, predicate) }, span);
    }
    let ty = display(db, def, predicate.first());
    let trait_ = predicate.definition().map(|trait_| def_info(db, trait_).name).unwrap_or_default();
    let need = Need::Bound { bound: format!("{ty}: {trait_}") };
    Diagnostic::new(TraitError::Unmet { bound: Some(UnmetBound { ty, trait_: trait_.to_string() }), need }, span)
}
