//! Whether the types and bounds that an item writes meet their own bounds, and have a size where they need one.
//!
//! Their lifetimes are left to `sage-mir`.

mod body;
mod cycles;
mod declaration;
mod dropping;
mod parameters;
mod receiver;

use std::mem::discriminant;

use rustc_hash::FxHashSet;
use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Diagnostic, DiagnosticKind, Faults, IllFormed, Need, Reason, TraitError, UnmetBound};
use sage_resolve::diagnostic_name;
use sage_types::{
    Flags, Head, Lang, Oracle, Ty, declaration, display, display_trait, lang, projected_trait, requirements,
};

use crate::Subject;

/// It comes after the other checks of names and types, and adds no second error to a place that has one.
pub(crate) fn check(subject: Subject<'_>, faults: &mut Faults) {
    let Subject { db, def, .. } = subject;
    let (declared, is_sound) = (declaration(db, def), faults.diagnostics.is_empty());
    cycles::check(subject, &mut faults.diagnostics);
    if is_sound {
        parameters::check(subject, &declared, &mut faults.diagnostics);
    }
    let (oracle, lang) = (Oracle::new(db, def), lang(db, def.krate));
    let mut checker = Checker { subject, lang, oracle, faults, sound: FxHashSet::default(), undecided: None };
    let before = checker.faults.diagnostics.len();
    checker.declaration(&declared);
    if checker.faults.diagnostics.len() == before {
        checker.body();
    }
    if let Some(span) = checker.undecided.filter(|_| faults.is_empty()) {
        faults.skip(Reason::UndecidedBound, span);
    }
}

struct Checker<'a, 'db> {
    subject: Subject<'db>,
    lang: &'db Lang,
    oracle: Oracle<'db>,
    faults: &'a mut Faults,
    /// The types that were found to be well formed.
    sound: FxHashSet<Ty>,
    /// The first place with a bound that may or may not hold.
    undecided: Option<NodeSpan>,
}

impl Checker<'_, '_> {
    /// Reports at the innermost written type that has the fault, as rustc does in an item's header.
    fn declared_type(&mut self, ty: Ty, span: NodeSpan) {
        let Some(goal) = self.fault_of_type(ty, span) else { return };
        let Subject { code, typed, .. } = self.subject;
        let mut innermost = span;
        for (id, part) in code.types.iter() {
            if contains(innermost, part.span) && self.fault_of_type(typed.written_type(id), span) == Some(goal) {
                innermost = part.span;
            }
        }
        self.report_unmet(goal, innermost);
    }

    /// Tells whether it may be well formed.
    fn whole_type(&mut self, ty: Ty, span: NodeSpan) -> bool {
        self.fault_of_type(ty, span).map(|goal| self.report_unmet(goal, span)).is_none()
    }

    /// A goal that fails, and that the type needs. What an associated type is given does not count if it has a value.
    fn fault_of_type(&mut self, ty: Ty, span: NodeSpan) -> Option<Ty> {
        let ty = ty.erased();
        if ty.arguments().is_empty() || self.sound.contains(&ty) {
            return None;
        }
        let fault = self.fault_of_projections(ty, span).or_else(|| {
            let normal = self.oracle.normalise(ty);
            self.fault_of_term(normal, span)
        });
        if fault.is_none() {
            self.sound.insert(ty);
        }
        fault
    }

    /// The first trait that is not implemented among those of its associated types, innermost first.
    fn fault_of_projections(&mut self, term: Ty, span: NodeSpan) -> Option<Ty> {
        if !term.has(Flags::ALIAS) {
            return None;
        }
        let Subject { db, def, .. } = self.subject;
        let parts = if term.head() == Head::Dyn {
            term.arguments().iter().flat_map(|bound| &bound.arguments()[1..]).copied().collect()
        } else {
            term.arguments().to_vec()
        };
        parts.into_iter().find_map(|part| self.fault_of_projections(part, span)).or_else(|| {
            let owner = projected_trait(db, term)?;
            let own = requirements(db, def, term).into_iter().filter(|it| it.origin == term).map(|it| it.predicate);
            std::iter::once(owner).chain(own).find(|&goal| self.fails(goal, span))
        })
    }

    fn fault_of_term(&mut self, term: Ty, span: NodeSpan) -> Option<Ty> {
        let all = requirements(self.subject.db, self.subject.def, term);
        all.into_iter().map(|requirement| requirement.predicate).find(|&goal| self.fails(goal, span))
    }

    /// Whether it certainly does not hold, whatever its lifetimes are.
    fn fails(&mut self, goal: Ty, span: NodeSpan) -> bool {
        // An unknown type is listed where it arises.
        if goal.head() == Head::Outlives || goal.has_unknown() {
            return false;
        }
        let goal = self.normal(goal);
        let holds = if goal.has_unknown() { None } else { self.oracle.holds(goal) };
        if holds.is_none() && self.undecided.is_none() && self.oracle.overflows(goal) {
            self.report_overflow(goal, span);
        }
        if holds.is_none() {
            self.undecided.get_or_insert(span);
        }
        holds == Some(false)
    }

    fn normal(&mut self, term: Ty) -> Ty {
        self.oracle.normalise(term.erased().without_escaping())
    }

    /// Tells whether it may hold.
    fn require(&mut self, goal: Ty, span: NodeSpan) -> bool {
        let fails = self.fails(goal, span);
        if fails {
            self.report_unmet(goal, span);
        }
        !fails
    }

    fn require_size(&mut self, ty: Ty, span: NodeSpan) -> bool {
        self.require(Ty::implements(self.lang.sized, &[ty]), span)
    }

    fn report_unmet(&mut self, goal: Ty, span: NodeSpan) {
        let goal = self.normal(goal);
        let culprits = self.oracle.culprits(goal);
        self.report(unmet(self.subject, &culprits), span);
    }

    fn report_overflow(&mut self, requirement: Ty, span: NodeSpan) {
        let requirement = display(self.subject.db, self.subject.def, requirement);
        self.report(IllFormed::Overflow { requirement }, span);
    }

    fn report(&mut self, error: impl Into<DiagnosticKind>, span: NodeSpan) {
        let error = Diagnostic::new(error, span);
        let is_alike = |earlier: &Diagnostic| match earlier.kind {
            // A type that is written wrongly means nothing.
            DiagnosticKind::Written(_) => contains(span, earlier.span),
            _ => earlier.span == span && discriminant(&earlier.kind) == discriminant(&error.kind),
        };
        if !self.faults.diagnostics.iter().any(is_alike) {
            self.faults.diagnostics.push(error);
        }
    }
}

/// The error for a chain of goals, each of which makes the one before it fail.
fn unmet(Subject { db, def, .. }: Subject<'_>, culprits: &[Ty]) -> TraitError {
    let mut culprit = culprits.last().copied().unwrap_or_default();
    if culprit.head() == Head::Equals {
        match projected_trait(db, culprit.first()).filter(|&it| sage_types::holds(db, def, it) == Some(false)) {
            Some(owner) => culprit = owner,
            None => return TraitError::ProjectionMismatch { equality: display(db, def, culprit) },
        }
    }
    let ty = display(db, def, culprit.first());
    let bound = UnmetBound { ty: ty.clone(), trait_: display_trait(db, def, culprit) };
    let need = match culprit.definition() {
        Some(trait_) if trait_ == lang(db, def.krate).sized => Need::Size { ty },
        Some(trait_) if let name @ ("Send" | "Sync") = diagnostic_name(db, trait_) => {
            Need::Threads { ty, is_shared: name == "Sync" }
        }
        _ => Need::Bound { bound: display(db, def, culprit) },
    };
    TraitError::Unmet { bound: Some(bound), need }
}

fn contains(outer: NodeSpan, inner: NodeSpan) -> bool {
    outer.expansion == inner.expansion && outer.range.start <= inner.range.start && inner.range.end <= outer.range.end
}
