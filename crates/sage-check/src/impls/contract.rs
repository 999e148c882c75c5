//! What an item requires beyond what its [`Contract`] grants.

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Faults, Reason, TypeText};
use sage_mir::{Breach, lifetime_breaches};
use sage_types::{Contract, Head, Oracle, Ty, display, predicate_span, predicates_with_lifetimes};

use crate::Subject;

#[derive(Default)]
pub(super) struct Unkept {
    /// The where-clauses that do not follow, each with its place.
    pub predicates: Vec<(TypeText, NodeSpan)>,
    /// What the lifetimes in the item's type do not allow.
    pub in_type: Option<Breach>,
}

/// What could not be told goes into `faults`.
pub(super) fn unkept(Subject { db, def, .. }: Subject<'_>, contract: &Contract, faults: &mut Faults) -> Unkept {
    let (mut oracle, mut unkept) = (None, Unkept::default());
    let place = |predicate: Ty| (display(db, def, predicate), predicate_span(db, def, predicate));
    for &predicate in predicates_with_lifetimes(db, def) {
        if predicate.head() == Head::Outlives || predicate.has_unknown() || contract.granted.contains(&predicate) {
            continue;
        }
        let oracle = oracle.get_or_insert_with(|| Oracle::under_contract(db, def));
        let goal = oracle.normalise(predicate.erased().without_escaping());
        match oracle.holds(goal) {
            Some(true) => {}
            // If a bound fails, so do the equalities that are written inside it.
            Some(false) if predicate.head() == Head::Equals && !unkept.predicates.is_empty() => {}
            Some(false) => unkept.predicates.push(place(predicate)),
            None => faults.skip(Reason::UndecidedBound, place(predicate).1),
        }
    }
    if unkept.predicates.is_empty() {
        for breach in lifetime_breaches(db, def, contract) {
            match breach {
                Breach::Predicate(predicate) => unkept.predicates.push(place(predicate)),
                _ => unkept.in_type = Some(breach),
            }
        }
    }
    unkept
}
