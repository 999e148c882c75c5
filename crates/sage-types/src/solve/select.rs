//! Choosing why a trait is implemented, in rustc's order: a where-clause, a bound of the type, the language, an impl.

use sage_ir::id::{CrateId, DefId};
use sage_resolve::{DefFlags, Known};
use smallvec::SmallVec;

use super::candidates::Candidates;
use super::{Evaluation, Solver};
use crate::item::{
    Bucket, Recent, TraitImpl, elaborate, implied_bounds, is_unresolved_bound, local_trait_impl, signature,
    standard_crates,
};
use crate::ty::{Arguments, Flags, Head, Ty};

pub(crate) enum Source<'db> {
    /// A where-clause, or a bound of a projection, an opaque type or a `dyn`.
    Bound,
    Builtin,
    /// With the impl's arguments. Its predicates are the caller's to require.
    Impl(&'db TraitImpl, Arguments),
}

type Impls<'db> = SmallVec<[&'db TraitImpl; 4]>;

impl<'db> Solver<'db> {
    /// Takes a resolved goal. On an error the caller must roll back.
    pub fn select(&mut self, goal: Ty) -> Result<Source<'db>, Evaluation> {
        let (Head::Implements(trait_), subject) = (goal.head(), goal.first()) else { return Err(Evaluation::Unknown) };
        if subject.is_open() {
            return Err(Evaluation::Stuck);
        }
        if trait_.is_root() || subject.is_unknown() {
            return Err(Evaluation::Unknown);
        }
        if self.is_unknowable(goal) {
            // Whoever adds that impl must have the supertraits too.
            let supertraits = implied_bounds(self.db, trait_).iter().filter(|bound| bound.head() != Head::Equals);
            let supertraits: Vec<Ty> = supertraits.filter(|bound| !bound.has(Flags::ALIAS)).copied().collect();
            self.require(&supertraits, goal.arguments());
            return Ok(Source::Bound);
        }
        let clauses = self.environment.predicates.iter().copied().filter(|clause| clause.head() == goal.head());
        // A clause without parameters gives way to impls, unless it is about a reference, whose lifetime is one.
        let is_generic = |clause: Ty| clause.has(Flags::PARAMETER) || clause.first().is_reference();
        let is_assumed = clauses.clone().any(|clause| is_generic(clause) && self.table.can_unify(clause, goal));
        if is_assumed && self.assume(goal, clauses.clone())?.is_some() {
            return Ok(Source::Bound);
        }
        let bounds = self.bounds_of(subject, |bound| bound.head() == goal.head());
        if self.assume(goal, bounds.list.iter().copied())?.is_some() {
            if subject.head() == Head::Dyn {
                self.require_bounds_of_values(goal);
            }
            return Ok(Source::Bound);
        }
        let found = match self.builtin(goal, trait_) {
            Some(result) => result.map(|()| Source::Builtin),
            None => self.select_impl(goal, trait_),
        };
        match found {
            Err(Evaluation::Fails) if self.assume(goal, clauses)?.is_some() => Ok(Source::Bound),
            Err(Evaluation::Fails) if !bounds.complete => Err(Evaluation::Unknown),
            Err(Evaluation::Fails) if self.environment.lacks_bounds && goal.has(Flags::PARAMETER) => {
                Err(Evaluation::Unknown)
            }
            Err(Evaluation::Stuck) if goal.has_unknown() => Err(Evaluation::Unknown),
            found => found,
        }
    }

    /// A `dyn` implements its trait only if the types that it gives the trait's associated types meet their bounds.
    fn require_bounds_of_values(&mut self, goal: Ty) {
        let subject = goal.first();
        if subject.first().head() != goal.head() {
            return;
        }
        for value in subject.arguments().iter().filter(|it| it.head() == Head::Equals && it.escaping().is_empty()) {
            let projection = value.with_subject(subject).first();
            if let Head::Projection(associated) = projection.head() {
                let bounds = implied_bounds(self.db, associated).iter().map(|bound| bound.without_escaping());
                let sized = Head::Implements(self.lang.sized);
                let bounds: Arguments = bounds.filter(|bound| bound.head() != sized).collect();
                self.require(&bounds, projection.arguments());
            }
        }
    }

    /// The one predicate that fits, now unified. For a projection, `goal` is compared with each left-hand side.
    pub(super) fn assume(&mut self, goal: Ty, predicates: impl Iterator<Item = Ty>) -> Result<Option<Ty>, Evaluation> {
        let key = |predicate: Ty| if predicate.head() == Head::Equals { predicate.first() } else { predicate };
        let mut chosen = None;
        for predicate in predicates {
            if key(predicate) == goal {
                return Ok(Some(predicate));
            }
            if chosen != Some(predicate)
                && self.table.can_unify(key(predicate), goal)
                && chosen.replace(predicate).is_some()
            {
                return Err(if goal.has(Flags::VARIABLE) { Evaluation::Stuck } else { Evaluation::Unknown });
            }
        }
        let mark = self.table.mark();
        let chosen = chosen.filter(|&predicate| self.table.unify(key(predicate), goal));
        // If they are not equal after all, an impl may apply instead.
        if self.table.has_assumed_since(mark) { Err(Evaluation::Unknown) } else { Ok(chosen) }
    }

    /// The wanted predicates that a projection, an opaque type or a `dyn` meets by its declaration.
    pub fn bounds_of(&mut self, subject: Ty, is_wanted: impl Fn(Ty) -> bool) -> Known<Ty> {
        let (db, mut known) = (self.db, Known::default());
        if subject.head() == Head::Dyn {
            for bound in elaborate(db, subject.arguments().iter().map(|bound| bound.with_subject(subject))) {
                known.complete &= !is_unresolved_bound(bound);
                if is_wanted(bound) {
                    known.list.push(self.normalise(bound.without_escaping()));
                }
            }
            return known;
        }
        // In `type A: Iterator<Item: Clone>`, a bound of `A` is about a projection of it.
        let mut owner = subject;
        loop {
            let declared = match owner.head() {
                Head::Projection(associated) if !associated.is_root() => implied_bounds(db, associated),
                Head::Opaque { function, index, .. } => opaque_bounds(db, function, index),
                _ => return known,
            };
            for &bound in declared {
                known.complete &= !is_unresolved_bound(bound);
                if is_wanted(bound) && bound.subject().head() == subject.head() {
                    let bound = bound.without_escaping();
                    let is_direct = owner == subject && bound.subject().substitute(owner.arguments()) == subject;
                    known.list.push(match is_direct {
                        true => self.instantiate(bound.with_subject(Ty::UNIT), owner.arguments()).with_subject(subject),
                        false => self.instantiate(bound, owner.arguments()),
                    });
                }
            }
            if !owner.is_alias() {
                return known;
            }
            owner = owner.first();
        }
    }

    fn select_impl(&mut self, goal: Ty, trait_: DefId) -> Result<Source<'db>, Evaluation> {
        let ImplSearch { candidates, is_complete, is_narrow } = self.impls_for(goal, trait_);
        let mut impls: Impls<'db> = candidates.iter().take(2).collect();
        if impls.len() > 1 || !is_complete {
            if goal.has(Flags::VARIABLE) && self.memory.stack.iter().any(|&outer| is_alike(outer, goal)) {
                return Err(Evaluation::Stuck);
            }
            impls = self.nested(goal, |solver| solver.winnow(goal, &candidates))?;
        }
        self.has_guessed |= is_narrow;
        let Some(&only) = impls.first() else {
            return if is_complete { self.without_impl(goal, trait_) } else { Err(Evaluation::Unknown) };
        };
        let mark = self.table.mark();
        let arguments = self.match_template(only.header, goal, only.declared.parameter_count as usize);
        match arguments {
            // An impl that could not be seen might have fitted as well.
            _ if !is_complete && self.table.has_learnt_since(mark) => Err(Evaluation::Unknown),
            Some(arguments) if !only.declared.is_negative => Ok(Source::Impl(only, arguments)),
            Some(_) if self.table.has_assumed_since(mark) => Err(Evaluation::Unknown),
            _ => Err(Evaluation::Fails),
        }
    }

    /// Whether a stuck goal could be met by several impls, few enough to list.
    pub fn has_few_impls(&mut self, goal: Ty) -> bool {
        const FEW: usize = 5;
        let Head::Implements(trait_) = goal.head() else { return false };
        !goal.first().is_open()
            && (2..=FEW).contains(&self.impls_for(goal, trait_).candidates.iter().take(FEW + 1).count())
    }

    /// The one impl whose predicates could hold, or none.
    fn winnow(&mut self, goal: Ty, candidates: &Candidates<'db>) -> Result<Impls<'db>, Evaluation> {
        // Where the goal is exact, coherence lets no second impl apply. It does let `fn(&u8)` and `fn(&'static u8)`
        // have one each, so there the impls that bind the goal's regions come first.
        let is_exact = !goal.has(Flags::VARIABLE | Flags::UNKNOWN | Flags::UNEVALUATED | Flags::BINDER);
        let (mut fitting, mut matching) = (Impls::new(), Impls::new());
        let binds_alike = |candidate: &TraitImpl| binds_alike(candidate.header, goal, false);
        let has_twin = goal.has(Flags::BINDER) && candidates.iter().any(binds_alike);
        for candidate in candidates.iter().filter(|candidate| !has_twin || binds_alike(candidate)) {
            let outcome = self.evaluate_after(|solver| {
                let arguments =
                    solver.match_template(candidate.header, goal, candidate.declared.parameter_count as usize)?;
                solver.require(&candidate.predicates, &arguments);
                Some(())
            });
            match outcome {
                None => {}
                Some(Evaluation::Fails) => matching.push(candidate),
                Some(Evaluation::Holds) if is_exact => return Ok([candidate][..].into()),
                Some(_) if !is_exact && !fitting.is_empty() => return Err(Evaluation::Stuck),
                Some(_) => fitting.push(candidate),
            }
        }
        match fitting.len() {
            0 if !matching.is_empty() && self.is_auto_trait(goal) => Err(Evaluation::Fails),
            0 | 1 => Ok(fitting),
            _ => Err(Evaluation::Stuck),
        }
    }

    pub(super) fn impls_for(&mut self, goal: Ty, trait_: DefId) -> ImplSearch<'db> {
        let (db, environment) = (self.db, self.environment);
        let mut holders =
            Holders { crates: [trait_.krate][..].into(), is_open: false, is_complete: !environment.lacks_impls };
        goal.arguments().iter().for_each(|&argument| holders.add_type(&self.items, argument));
        // No crate that this one depends on can name its traits or types.
        let is_narrow = holders.is_open && !holders.crates.contains(&self.krate);
        let is_std = |krate: CrateId| db.graph()[krate].is_std();
        if is_narrow {
            self.other_crates.iter().for_each(|&krate| holders.add(krate));
        }
        // A gap in the crates after these only adds to the guess, which an error puts to the test.
        let must_be_complete = holders.crates.len();
        if is_narrow {
            holders.add(self.krate);
            // Std's crates implement `core`'s traits for one another's types, as in `str: PartialEq<String>`.
            standard_crates(db, self.krate).iter().filter(|_| is_std(trait_.krate)).for_each(|&it| holders.add(it));
        }
        let (bucket, mut candidates) = (Bucket::of(goal.first()), Candidates::new(goal));
        let mut is_complete = holders.is_complete;
        for (position, &krate) in holders.crates.iter().enumerate() {
            is_complete &= candidates.add_bucket(db, krate, trait_, bucket) || position >= must_be_complete;
        }
        candidates.add(db, environment.local_impls_of(trait_).filter_map(|it| local_trait_impl(db, it.def).as_ref()));
        is_complete &= !candidates.lacks_one;
        ImplSearch { candidates, is_complete, is_narrow }
    }
}

pub(super) struct ImplSearch<'db> {
    /// The impls whose headers might fit a goal.
    pub candidates: Candidates<'db>,
    /// Whether those are all in the crates that were searched.
    pub is_complete: bool,
    /// Whether only some crates were searched.
    pub is_narrow: bool,
}

/// The crates in which the orphan rule allows an impl for a goal.
struct Holders {
    crates: SmallVec<[CrateId; 4]>,
    /// Whether a variable could yet become a type of any crate.
    is_open: bool,
    is_complete: bool,
}

impl Holders {
    fn add(&mut self, krate: CrateId) {
        if !self.crates.contains(&krate) {
            self.crates.push(krate);
        }
    }

    fn add_type(&mut self, items: &Recent<'_>, ty: Ty) {
        let ty = ty.without_references();
        self.is_open |= ty.is_open();
        self.is_complete &= !ty.is_unknown();
        let Some(def) = ty.definition() else { return };
        self.add(def.krate);
        let flags = items.info(def).flags;
        self.is_complete &= !flags.intersects(DefFlags::UNEXPANDED_DERIVE | DefFlags::UNEXPANDED_ATTRIBUTE);
        if flags.contains(DefFlags::FUNDAMENTAL) && ty.head() != Head::Dyn {
            self.add_type(items, ty.first());
        }
    }
}

sage_resolve::query! {
    fn opaque_bounds(db, function: DefId, index: u16) -> Box<[Ty]> {
        let declared = signature(db, function).opaques.get(index as usize);
        declared.map_or([Ty::UNKNOWN].into(), |opaque| elaborate(db, opaque.bounds.iter().copied()).into())
    }
}

/// Whether the function pointers and `dyn` types in a template bind regions wherever those of `ty` do, and only there.
fn binds_alike(template: Ty, ty: Ty, is_under_binder: bool) -> bool {
    if template.head() != ty.head() {
        return !is_under_binder || ty.escaping().is_empty();
    }
    let is_under_binder = is_under_binder || matches!(ty.head(), Head::FunctionPointer(_) | Head::Dyn);
    let mut pairs = template.arguments().iter().zip(ty.arguments());
    (!is_under_binder || template.regions().len() == ty.regions().len())
        && pairs.all(|(&template, &ty)| binds_alike(template, ty, is_under_binder))
}

/// Whether two goals differ only in their variables: solving one inside the other would never end.
fn is_alike(left: Ty, right: Ty) -> bool {
    match (left.head(), right.head()) {
        (Head::Variable(..), Head::Variable(..)) => true,
        (left_head, right_head) => {
            left == right
                || left_head == right_head
                    && left.arguments().len() == right.arguments().len()
                    && left.arguments().iter().zip(right.arguments()).all(|(&left, &right)| is_alike(left, right))
        }
    }
}
