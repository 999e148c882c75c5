//! Proves a goal again, now with regions. The solver of inference says which impl or bound applies; matching that with
//! the goal gives the constraints.

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, def_info};
use sage_types::{
    ClosureKind, DeclaredImpl, Flags, Head, Region, Selection, Ty, Variance, elaborate_with_lifetimes,
    implied_bounds_with_lifetimes, lang_name, lifetime_count, signature_with_lifetimes, split_declared,
};
use smallvec::{SmallVec, smallvec};

use super::constraint::Constraint;
use super::outlives::TypeTest;
use super::relate::Placeholder;
use super::types::{Slot, Slots, Substitution, Type, Types};
use super::universal::assumptions;
use super::{Cause, RegionId};
use crate::context::{Context, is_same_type};

/// rustc's default recursion limit.
const DEPTH_LIMIT: u32 = 128;

pub(crate) struct Prover<'a, 'db> {
    pub(super) context: &'a Context<'db>,
    pub(super) arena: &'a Bump,
    /// The item's own lifetime parameters.
    pub(super) lifetimes: &'a [Slot],
    pub(super) region_count: usize,
    /// Of the constraints that are added now.
    pub(super) cause: Cause,
    pub(super) constraints: Vec<Constraint>,
    pub(super) tests: Vec<TypeTest<'a>>,
    pub(super) placeholders: Vec<Placeholder>,
    /// The parameters and associated types that are known to outlive a region.
    pub(super) type_bounds: Vec<(Type<'a>, RegionId)>,
    /// The types that have no free region.
    pub(super) plain: FxHashMap<Ty, Type<'a>>,
    pub(super) lifetime_counts: FxHashMap<DefId, usize>,
    /// By the hash of a goal, and of a projection. Without these a chain of iterator adapters takes exponential time.
    proved: FxHashSet<u64>,
    pub(super) projected: FxHashMap<u64, Type<'a>>,
    depth: u32,
}

/// The arguments of an impl.
pub(super) struct Arguments<'a> {
    pub types: Types<'a>,
    pub regions: Slots,
}

/// The same, as far as they have been found.
struct Matching<'a> {
    types: SmallVec<[Option<Type<'a>>; 4]>,
    regions: SmallVec<[Option<Slot>; 4]>,
    /// Parts that can only be compared once every parameter has a value.
    later: SmallVec<[(Ty, Type<'a>); 2]>,
}

impl<'a> Arguments<'a> {
    pub fn substitution(&self) -> Substitution<'_, 'a> {
        Substitution { types: Some(&self.types), regions: &self.regions }
    }
}

impl<'a, 'db> Prover<'a, 'db> {
    pub(super) fn new(context: &'a Context<'db>, arena: &'a Bump) -> Prover<'a, 'db> {
        let count = *lifetime_count(context.db, context.def);
        Prover {
            context,
            arena,
            lifetimes: arena.alloc_slice_fill_with(count, |index| Slot::Free(RegionId::new(index + 1))),
            region_count: count + 1,
            cause: Cause { span: context.code.head, ..Cause::default() },
            constraints: Vec::new(),
            tests: Vec::new(),
            placeholders: Vec::new(),
            type_bounds: Vec::new(),
            plain: FxHashMap::default(),
            lifetime_counts: FxHashMap::default(),
            proved: FxHashSet::default(),
            projected: FxHashMap::default(),
            depth: 0,
        }
    }

    /// Notes that a constraint may be missing.
    pub(super) fn note_doubt(&self) {
        self.context.note_doubt(self.cause.span);
    }

    pub(super) fn because<T>(&mut self, cause: Cause, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.cause, cause);
        let result = work(self);
        self.cause = outer;
        result
    }

    /// None past a limit.
    pub(super) fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth >= DEPTH_LIMIT || !self.context.spend(10) {
            return None;
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub(super) fn require(&mut self, predicates: &[Ty], substitution: Substitution<'_, 'a>) {
        for &predicate in predicates {
            if predicate.head() != Head::Implements(self.context.lang.sized) {
                let goal = self.instantiate(predicate, substitution);
                self.prove(goal);
            }
        }
    }

    pub(super) fn prove(&mut self, goal: Type<'a>) {
        // Without regions, only a type parameter can have something to outlive.
        if !goal.has_regions() && !goal.erased.has(Flags::PARAMETER) || !self.proved.insert(goal.hash) {
            return;
        }
        let goal = if goal.erased.escaping().is_empty() || goal.head() == Head::Outlives {
            goal
        } else {
            self.open_for_all(&[goal], self.trait_of(goal))[0]
        };
        let proved = self.nested(|this| match goal.head() {
            Head::Implements(trait_) => this.prove_trait(goal, trait_),
            Head::Equals => {
                let value = this.normalise_head(goal.first());
                this.equate(value, goal.argument(1));
                Some(())
            }
            _ => {
                this.prove_outlives(goal);
                Some(())
            }
        });
        if proved.is_none() {
            self.note_doubt();
        }
    }

    fn trait_of(&self, goal: Type<'a>) -> Option<DefId> {
        match goal.first().head() {
            Head::Projection(associated) if goal.head() == Head::Equals => def_info(self.context.db, associated).parent,
            _ => goal.erased.definition(),
        }
    }

    fn prove_trait(&mut self, goal: Type<'a>, trait_: DefId) -> Option<()> {
        let context = self.context;
        if trait_ == context.lang.sized || def_info(context.db, trait_).flags.contains(DefFlags::AUTO) {
            return Some(());
        }
        match context.select(goal.erased) {
            Selection::Bound if goal.has_free => _ = self.assume(goal),
            Selection::Bound => {}
            // A where-clause that mentions only lifetimes comes first too.
            Selection::Impl(..)
                if goal.has_free && !goal.erased.has(Flags::PARAMETER) && self.assume(goal).is_some() => {}
            Selection::Impl(found, erased) => {
                let arguments = self.match_impl(found, erased, goal);
                self.require(&found.predicates, arguments.substitution());
            }
            Selection::Builtin if ClosureKind::of_trait(context.lang, trait_).is_some() => {
                _ = self.call_with(goal.first(), goal.argument(1))?
            }
            Selection::Builtin
                if goal.first().head() == Head::Tuple && matches!(lang_name(context.db, trait_), "copy" | "clone") =>
            {
                goal.first().arguments.iter().for_each(|&part| self.prove(self.with_subject(goal, part)));
            }
            Selection::Builtin => {}
            Selection::None => return None,
        }
        Some(())
    }

    /// Finds the where-clause, or the bound of the subject, that gives a goal or the value of a projection. If several
    /// do, which differ in their regions, nothing follows.
    pub(super) fn assume(&mut self, goal: Type<'a>) -> Option<Type<'a>> {
        let key = |predicate: Ty| if predicate.head() == Head::Equals { predicate.first() } else { predicate };
        let is_wanted = |predicate: Ty| key(predicate).head() == goal.head();
        let mut candidates = Types::new();
        let (context, db) = (self.context, self.context.db);
        for &clause in context
            .granted
            .as_ref()
            .unwrap_or_else(|| assumptions(db, context.def))
            .iter()
            .filter(|&&clause| is_wanted(clause))
        {
            // Normalising a clause that cannot fit might lead back to this goal.
            if may_fit(key(clause), goal.erased) {
                candidates.push(self.own(clause));
            }
        }
        let key = |predicate: Type<'a>| if predicate.head() == Head::Equals { predicate.first() } else { predicate };
        candidates.retain(|candidate| {
            is_same_type(key(*candidate).erased, goal.erased)
                || candidate.erased.has(Flags::ALIAS) && !candidate.erased.escaping().is_empty()
        });
        if candidates.is_empty() {
            candidates = self.bounds_of(goal.first(), is_wanted);
            candidates.retain(|candidate| may_fit(key(*candidate).erased, goal.erased));
        }
        if let Some(&same) = candidates.iter().find(|&&candidate| key(candidate).hash == goal.hash) {
            return Some(same);
        }
        let (&first, others) = candidates.split_first()?;
        let is_only = others.iter().all(|other| other.hash == first.hash);
        let found = self.open(&[first], Self::new_region)[0];
        if !is_same_type(key(found).erased, goal.erased) {
            return None;
        }
        if !is_only {
            return Some(self.fresh(found.erased));
        }
        self.equate(key(found), goal);
        Some(found)
    }

    /// The wanted predicates that a projection, an opaque type or a `dyn` meets by its declaration.
    pub(super) fn bounds_of(&mut self, subject: Type<'a>, is_wanted: impl Fn(Ty) -> bool) -> Types<'a> {
        let (db, mut found) = (self.context.db, Types::new());
        if subject.head() == Head::Dyn {
            for &bound in subject.arguments {
                let bound = self.with_subject(bound, subject);
                let implied =
                    bound.erased.definition().map_or(&[][..], |trait_| implied_bounds_with_lifetimes(db, trait_));
                if is_wanted(bound.erased) {
                    found.push(bound);
                }
                for &implied in implied.iter().filter(|&&implied| is_wanted(implied)) {
                    found.push(self.instantiate(implied, bound.substitution()));
                }
            }
            return found;
        }
        // In `type A: Iterator<Item: Clone>`, a bound of `A` is about a projection of it.
        let mut owner = subject;
        loop {
            let declared = match owner.head() {
                Head::Projection(associated) if !associated.is_root() => implied_bounds_with_lifetimes(db, associated),
                Head::Opaque { function, index, .. } => opaque_bounds(db, function, index),
                _ => return found,
            };
            for &bound in declared.iter().filter(|&&bound| is_wanted(bound) && bound.subject().head() == subject.head())
            {
                let bound = self.instantiate(bound.with_subject(Ty::UNIT), owner.substitution());
                found.push(self.with_subject(bound, subject));
            }
            if !owner.erased.is_alias() {
                return found;
            }
            owner = owner.first();
        }
    }

    /// The arguments that make the impl's header the goal. `erased` are those that the solver found.
    pub(super) fn match_impl(&mut self, found: &DeclaredImpl, erased: &[Ty], goal: Type<'a>) -> Arguments<'a> {
        let (types, regions) = (smallvec![None; erased.len()], smallvec![None; found.lifetime_count as usize]);
        let mut matching = Matching { types, regions, later: SmallVec::new() };
        self.match_part(found.header, goal, &mut matching);
        // A parameter that the header does not mention is the value of an associated type.
        for predicate in found.predicates.iter().filter(|predicate| predicate.head() == Head::Equals) {
            if matching.lacks(predicate.argument(1)) && !matching.lacks(predicate.first()) {
                let partial = self.complete(&matching, erased);
                let value = self.instantiate(predicate.first().without_escaping(), partial.substitution());
                self.match_part(predicate.argument(1), value, &mut matching);
            }
        }
        let arguments = self.complete(&matching, erased);
        let earlier = self.placeholders.len();
        for (template, ty) in matching.later {
            let expected = self.instantiate(template, arguments.substitution());
            self.equate(expected, ty);
        }
        self.placeholders[earlier..].iter_mut().for_each(|it| it.trait_ = it.trait_.or(found.header.definition()));
        arguments
    }

    fn complete(&mut self, matching: &Matching<'a>, erased: &[Ty]) -> Arguments<'a> {
        Arguments {
            types: matching
                .types
                .iter()
                .zip(erased)
                .map(|(found, &ty)| found.unwrap_or_else(|| self.fresh(ty.without_escaping())))
                .collect(),
            regions: matching
                .regions
                .iter()
                .map(|found| found.unwrap_or_else(|| Slot::Free(self.new_region())))
                .collect(),
        }
    }

    fn match_part(&mut self, template: Ty, ty: Type<'a>, matching: &mut Matching<'a>) {
        if !template.has(Flags::PARAMETER | Flags::FREE_REGION | Flags::BOUND_REGION) {
            return;
        }
        if let Head::Parameter { index, .. } = template.head() {
            match matching.types.get_mut(index as usize) {
                Some(Some(earlier)) => self.equate(*earlier, ty),
                Some(unset) => *unset = Some(ty),
                None => {}
            }
            return;
        }
        let is_binder = matches!(template.head(), Head::FunctionPointer(_) | Head::Dyn)
            && (template.has(Flags::BOUND_REGION) || ty.erased.has(Flags::BOUND_REGION));
        if template.is_alias() || template.head() != ty.head() || is_binder {
            if template.escaping().is_empty() {
                matching.later.push((template, ty));
            }
            return;
        }
        for (region, &slot) in split_declared(template.head(), template.regions()).0.iter().zip(ty.regions) {
            match region {
                Region::Parameter(index) => match matching.regions.get_mut(usize::from(*index)) {
                    Some(Some(earlier)) => self.relate_slots(*earlier, slot, Variance::Invariant),
                    Some(unset) => *unset = Some(slot),
                    None => {}
                },
                Region::Static => self.relate_slots(Slot::Free(RegionId::STATIC), slot, Variance::Invariant),
                Region::Bound(_) | Region::Erased => {}
            }
        }
        let skipped = usize::from(template.head() == Head::Equals);
        template
            .arguments()
            .iter()
            .zip(ty.arguments)
            .skip(skipped)
            .for_each(|(&part, &ty)| self.match_part(part, ty, matching));
    }
}

impl Matching<'_> {
    /// Whether the template mentions a parameter that has no value yet.
    fn lacks(&self, template: Ty) -> bool {
        let mut lacks = template.any(Flags::PARAMETER, &mut |part| {
            matches!(part.head(), Head::Parameter { index, .. } if matches!(self.types.get(index as usize), Some(None)))
        });
        template.for_each_lifetime(&mut |index| lacks |= matches!(self.regions.get(usize::from(index)), Some(None)));
        lacks
    }
}

/// Whether a declared term may be `ty` once it is normalised.
fn may_fit(declared: Ty, ty: Ty) -> bool {
    let mut pairs = declared.arguments().iter().zip(ty.arguments());
    declared.head() == ty.head() && pairs.all(|(&declared, &ty)| declared.is_alias() || may_fit(declared, ty))
}

sage_resolve::query! {
    fn opaque_bounds(db, function: DefId, index: u16) -> Box<[Ty]> {
        let declared = signature_with_lifetimes(db, function).opaques.get(usize::from(index));
        declared.map(|opaque| elaborate_with_lifetimes(db, &opaque.bounds).into()).unwrap_or_default()
    }
}
