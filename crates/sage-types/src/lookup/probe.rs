//! Which method or associated item a name means.
//!
//! As in rustc: for each type that the receiver dereferences to, by value, then by `&`, then by `&mut`; and for each
//! of those, inherent members and those of bounds before the members of traits in scope.

use rustc_hash::FxHashSet;
use sage_ir::code::Name;
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Known, def_info, is_visible};
use sage_syntax::Edition;
use smallvec::SmallVec;

use super::{Step, Steps};
use crate::body::AdjustmentKind;
use crate::item::{
    Bucket, Named, add_members_named, declared_type, impl_place, inherent_crates, inherent_members_named,
    inherent_sieve, is_unresolved_bound, lang_name, predicates, trait_members_named,
};
use crate::solve::{Evaluation, FEW_TEMPLATES, Solver, may_match};
use crate::ty::{Arguments, Flags, Head, Ty};

pub(crate) enum Found {
    Pick(Pick),
    /// It would have been picked, but cannot be named from here.
    Private(Pick),
    /// Certainly nothing. `has_unmet_bounds` if something of that name was there, but its bounds did not hold.
    Missing {
        has_unmet_bounds: bool,
    },
    /// Certainly several, which these impls and traits have.
    Several(Vec<DefId>),
    Unknown,
}

/// The variables in it are bound: picking is not undone.
pub(crate) struct Pick {
    pub def: DefId,
    /// Those of its impl or trait.
    pub arguments: Arguments,
    /// The index of the step that was used.
    pub step: usize,
    pub receiver: Receiver,
    /// False if a member that could not be seen might have come first.
    pub is_certain: bool,
    /// Whether it was found only because its trait is in scope.
    pub is_extension: bool,
}

/// How the step's type is passed.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Receiver {
    Value,
    Borrowed { mutable: bool },
    ConstPointer,
}

pub(crate) struct Probe<'a, 'db> {
    solver: &'a mut Solver<'db>,
    /// The item whose code it is, and the block or module around the name.
    owner: DefId,
    scope: DefId,
    name: Name,
    is_method: bool,
    inherent: SmallVec<[Candidate; 2]>,
    extension: SmallVec<[Candidate; 2]>,
    private: SmallVec<[Candidate; 2]>,
    /// The candidates after the first [`FEW_TEMPLATES`] of a list, to keep out repeats without a scan.
    later: FxHashSet<(DefId, Origin)>,
    doubts: Doubts,
}

#[derive(Default)]
struct Doubts {
    /// The first step whose type may have inherent members that could not be seen.
    unseen_inherent: Option<usize>,
    unseen_traits: bool,
    has_unmet_bounds: bool,
    /// The owners of the candidates that the last choice was between, if each certainly applies.
    rivals: Vec<DefId>,
}

#[derive(Copy, Clone)]
struct Candidate {
    named: Named,
    origin: Origin,
    /// The receiver's type, or for a path `Self`, in terms of the owner's generics.
    template: Ty,
    is_unstable: bool,
}

/// The one candidate of a tier that may apply to a type.
#[derive(Copy, Clone)]
struct Choice {
    candidate: Candidate,
    /// Whether it could not be told if it does. Then it is only picked if nothing after it could be.
    is_tentative: bool,
}

#[derive(Copy, Clone, PartialEq, Eq, Hash)]
enum Origin {
    Impl,
    /// This where-clause, or bound of a `dyn`.
    Bound(Ty),
    Trait,
}

impl Receiver {
    pub fn apply(self, ty: Ty) -> Ty {
        match self {
            Receiver::Value => ty,
            Receiver::Borrowed { mutable } => ty.reference(mutable),
            Receiver::ConstPointer => Ty::new(Head::Pointer { mutable: false }, ty.arguments()),
        }
    }
}

impl<'a, 'db> Probe<'a, 'db> {
    pub fn new(solver: &'a mut Solver<'db>, owner: DefId, scope: DefId, name: Name) -> Probe<'a, 'db> {
        let (inherent, extension, private, later, doubts) = Default::default();
        Probe { solver, owner, scope, name, is_method: false, inherent, extension, private, later, doubts }
    }

    /// Adds to `steps` the slice that a last array unsizes to.
    pub fn method(mut self, steps: &mut Steps) -> Found {
        if let Some(last) = steps.list.last().filter(|last| last.ty.head() == Head::Array) {
            let ty = Ty::new(Head::Slice, &[last.ty.first()]);
            steps.list.push(Step { ty, through: Some(AdjustmentKind::Unsize) });
        }
        self.is_method = true;
        self.run(steps)
    }

    /// A function or a const of the resolved type `ty`.
    pub fn path(self, ty: Ty) -> Found {
        self.run(&Steps::new(ty))
    }

    fn run(mut self, steps: &Steps) -> Found {
        for (index, step) in steps.list.iter().enumerate() {
            self.add_inherent(index, step.ty);
        }
        // Most calls end at an inherent method that takes the receiver as it is, and need no trait looked up.
        let first = steps.list[0].ty;
        let inherent = self.inherent.clone();
        if !self.is_obscure(first)
            && let Ok(Some(Choice { candidate, is_tentative: false })) = self.choose(&inherent, first, false)
        {
            return self.confirm(candidate, 0, Receiver::Value, first, false).map_or(Found::Unknown, Found::Pick);
        }
        self.add_extensions();
        let (extension, private) = (self.extension.clone(), self.private.clone());
        let has_unstable = inherent.iter().chain(&extension).any(|candidate| candidate.is_unstable);
        for allow_unstable in [false, true].into_iter().take(1 + usize::from(has_unstable)) {
            match self.search(steps, [&inherent, &extension], allow_unstable) {
                Ok(Some(pick)) => return Found::Pick(pick),
                Ok(None) => {}
                Err(()) if allow_unstable => return Found::Unknown,
                Err(()) => return self.without_choice(),
            }
        }
        let doubts = &self.doubts;
        let is_certain = steps.is_complete
            && doubts.unseen_inherent.is_none()
            && !doubts.unseen_traits
            && !steps.list.iter().any(|step| step.ty.has_unknown());
        match self.search(steps, [&private, &[]], true) {
            Ok(Some(pick)) if is_certain => Found::Private(pick),
            Ok(None) if is_certain => Found::Missing { has_unmet_bounds: self.doubts.has_unmet_bounds },
            _ => Found::Unknown,
        }
    }

    fn without_choice(self) -> Found {
        let Doubts { unseen_inherent, unseen_traits, rivals, .. } = self.doubts;
        if rivals.len() > 1 && unseen_inherent.is_none() && !unseen_traits {
            Found::Several(rivals)
        } else {
            Found::Unknown
        }
    }

    /// Whether any method at all might take this type as its receiver.
    fn is_obscure(&self, ty: Ty) -> bool {
        let referent = ty.without_references();
        referent.is_unknown() || self.is_method && referent.is_open()
    }

    /// The error is that it could not be told.
    fn search(&mut self, steps: &Steps, tiers: [&[Candidate]; 2], allow_unstable: bool) -> Result<Option<Pick>, ()> {
        use Receiver::{Borrowed, ConstPointer, Value};
        let mut tentative = None;
        for (index, step) in steps.list.iter().enumerate() {
            if self.is_obscure(step.ty) {
                return Err(());
            }
            let receivers: &[Receiver] = match (step.ty.head(), step.through) {
                _ if !self.is_method => &[Value],
                (_, Some(AdjustmentKind::Unsize)) => &[Borrowed { mutable: false }, Borrowed { mutable: true }],
                (Head::Pointer { mutable: true }, _) => {
                    &[Value, Borrowed { mutable: false }, Borrowed { mutable: true }, ConstPointer]
                }
                _ => &[Value, Borrowed { mutable: false }, Borrowed { mutable: true }],
            };
            for &receiver in receivers {
                let ty = receiver.apply(step.ty);
                for (tier, is_extension) in tiers.into_iter().zip([false, true]) {
                    let choice = self.choose(tier, ty, allow_unstable);
                    if tentative.is_some() {
                        self.doubts.rivals.clear();
                    }
                    let Some(Choice { candidate, is_tentative }) = choice? else { continue };
                    // A member of what a type dereferences to is not taken where that type's own may not all be known.
                    if tentative.is_some() || self.doubts.unseen_inherent.is_some_and(|unseen| unseen < index) {
                        return Err(());
                    }
                    if !is_tentative {
                        return self.confirm(candidate, index, receiver, ty, is_extension).map(Some).ok_or(());
                    }
                    tentative = Some((candidate, index, receiver, ty, is_extension));
                }
            }
        }
        match tentative {
            None => Ok(None),
            Some(_) if !steps.is_complete => Err(()),
            Some((candidate, index, receiver, ty, is_extension)) => {
                self.confirm(candidate, index, receiver, ty, is_extension).map(Some).ok_or(())
            }
        }
    }

    /// The one candidate that applies to `ty`, if any does.
    fn choose(&mut self, candidates: &[Candidate], ty: Ty, allow_unstable: bool) -> Result<Option<Choice>, ()> {
        let mut applicable: SmallVec<[(Candidate, Evaluation); 2]> = SmallVec::new();
        let mut undecided = false;
        self.doubts.rivals.clear();
        for &candidate in candidates {
            if (candidate.is_unstable && !allow_unstable)
                || !may_match(candidate.template, ty)
                || self.is_skipped(candidate, ty)
            {
                continue;
            }
            match self.solver.evaluate_after(|solver| require_owner(solver, candidate, ty)) {
                None => {}
                Some(Evaluation::Fails) => self.doubts.has_unmet_bounds = true,
                Some(Evaluation::Unknown) if candidate.origin == Origin::Trait => undecided = true,
                Some(outcome) => applicable.push((candidate, outcome)),
            }
        }
        // Two that apply are an error, so beside one that may, another that is undecided does not count.
        let Some(&(first, outcome)) = applicable.first() else { return if undecided { Err(()) } else { Ok(None) } };
        let is_open = |outcome| matches!(outcome, Evaluation::Presumed | Evaluation::Unknown);
        if applicable.len() == 1 {
            let is_tentative = is_open(outcome);
            return if is_tentative && undecided {
                Err(())
            } else {
                Ok(Some(Choice { candidate: first, is_tentative }))
            };
        }
        if applicable.iter().all(|(other, _)| other.named == first.named) {
            let is_tentative = applicable.iter().all(|&(_, outcome)| is_open(outcome));
            return Ok(Some(Choice { candidate: Candidate { origin: Origin::Trait, ..first }, is_tentative }));
        }
        applicable.retain(|(_, outcome)| *outcome == Evaluation::Holds);
        if let [(candidate, _)] = applicable[..] {
            return Ok(Some(Choice { candidate, is_tentative: false }));
        }
        // Impls may differ in nothing but the lifetimes that their types bind.
        if !ty.has(Flags::BOUND_REGION) {
            self.doubts.rivals = applicable.iter().map(|(candidate, _)| candidate.named.owner).collect();
            self.doubts.rivals.dedup();
        }
        Err(())
    }

    fn confirm(
        &mut self,
        candidate: Candidate,
        step: usize,
        receiver: Receiver,
        ty: Ty,
        is_extension: bool,
    ) -> Option<Pick> {
        let arguments = self.solver.attempt(|solver| owner_arguments(solver, candidate, ty).ok_or(())).ok()?;
        let doubts = &self.doubts;
        let is_first = step == 0 && receiver == Receiver::Value;
        let is_certain = (candidate.origin != Origin::Trait || doubts.unseen_inherent.is_none())
            && (is_first || !doubts.unseen_traits);
        Some(Pick { def: candidate.named.def, arguments, step, receiver, is_certain, is_extension })
    }

    /// Older editions do not find `into_iter` on an array or a boxed slice by value.
    fn is_skipped(&self, candidate: Candidate, ty: Ty) -> bool {
        let db = self.solver.db;
        let flag = match ty.head() {
            _ if !self.is_method || candidate.origin != Origin::Trait => return false,
            Head::Array if self.name.edition < Edition::E2021 => DefFlags::SKIP_ARRAY_DISPATCH,
            Head::Adt(def)
                if self.name.edition < Edition::E2024
                    && ty.first().head() == Head::Slice
                    && lang_name(db, def) == "owned_box" =>
            {
                DefFlags::SKIP_BOXED_SLICE_DISPATCH
            }
            _ => return false,
        };
        self.solver.items.info(candidate.named.owner).flags.contains(flag)
    }

    fn add_inherent(&mut self, index: usize, ty: Ty) {
        let (db, name, environment) = (self.solver.db, self.name.symbol, self.solver.environment);
        let (bucket, mut local) = (Bucket::of(ty), Known::default());
        for (_, owner) in environment.inherent_impls.iter().filter(|(other, _)| *other == bucket) {
            add_members_named(db, *owner, name, &mut local);
        }
        let mut is_complete = local.complete;
        for krate in inherent_crates(db, self.owner.krate, ty) {
            let known = inherent_members_named(db, krate, bucket, name);
            is_complete &= known.complete;
            let is_crowded = known.list.len() > FEW_TEMPLATES;
            match is_crowded.then(|| inherent_sieve(db, krate, bucket, name).candidates(ty)).flatten() {
                Some(positions) => positions.for_each(|position| self.add(known.list[position], Origin::Impl)),
                None => known.list.iter().for_each(|&named| self.add(named, Origin::Impl)),
            }
        }
        local.list.iter().for_each(|&named| self.add(named, Origin::Impl));
        if let Head::Adt(def) = ty.head() {
            let unexpanded = DefFlags::UNEXPANDED_DERIVE | DefFlags::UNEXPANDED_ATTRIBUTE;
            is_complete &= !self.solver.items.info(def).flags.intersects(unexpanded);
            is_complete &= !(environment.lacks_impls && def.krate == self.owner.krate);
        }
        let is_trait = |bound: Ty| matches!(bound.head(), Head::Implements(_));
        let bounds = match ty.head() {
            Head::Parameter { .. } => {
                let list = environment.predicates.iter().copied().filter(|&it| is_trait(it) && it.first() == ty);
                Known { list: list.collect(), complete: true }
            }
            Head::Dyn => self.solver.bounds_of(ty, is_trait),
            Head::Projection(_) | Head::Opaque { .. } => self.solver.bounds_of(ty, |_| false),
            _ => Known::default(),
        };
        is_complete &= bounds.complete;
        for bound in bounds.list {
            let mut found = Known { list: Vec::new(), complete: !is_unresolved_bound(bound) };
            if let Some(trait_) = bound.definition().filter(|_| found.complete) {
                add_members_named(db, trait_, name, &mut found);
            }
            is_complete &= found.complete;
            found.list.into_iter().for_each(|named| self.add(named, Origin::Bound(bound)));
        }
        self.doubts.unseen_traits |= environment.lacks_bounds && ty.has(Flags::PARAMETER);
        if !is_complete {
            self.doubts.unseen_inherent.get_or_insert(index);
        }
    }

    fn add_extensions(&mut self) {
        let (db, name) = (self.solver.db, self.name.symbol);
        let mut enclosing = Known::default();
        for trait_ in traits_being_implemented(db, self.owner) {
            match trait_.is_root() {
                true => enclosing.complete = false,
                false => add_members_named(db, *trait_, name, &mut enclosing),
            }
        }
        for known in [trait_members_named(db, self.scope, name), &enclosing] {
            self.doubts.unseen_traits |= !known.complete;
            known.list.iter().for_each(|&named| self.add(named, Origin::Trait));
        }
    }

    fn add(&mut self, named: Named, origin: Origin) {
        let db = self.solver.db;
        let info = self.solver.items.info(named.def);
        let template = match origin {
            _ if self.is_method && !info.flags.contains(DefFlags::HAS_SELF) => return,
            _ if self.is_method => self.solver.items.signature(named.def).inputs.first().copied().unwrap_or_default(),
            Origin::Impl => *declared_type(db, named.owner),
            Origin::Bound(_) | Origin::Trait => self.solver.items.generics(named.owner).own(0),
        };
        let is_unstable = info.flags.contains(DefFlags::UNSTABLE) && !db.graph()[self.owner.krate].is_std();
        let list = match origin {
            Origin::Trait => &mut self.extension,
            _ if is_visible(db, info.visibility, self.scope) => &mut self.inherent,
            _ => &mut self.private,
        };
        let is_repeat = list.iter().take(FEW_TEMPLATES).any(|other| other.named == named && other.origin == origin);
        if !is_repeat && (list.len() < FEW_TEMPLATES || self.later.insert((named.def, origin))) {
            list.push(Candidate { named, origin, template, is_unstable });
        }
    }
}

/// Queues the bounds of the candidate's owner. None if the candidate does not take `ty`.
fn require_owner(solver: &mut Solver<'_>, candidate: Candidate, ty: Ty) -> Option<()> {
    let (db, owner) = (solver.db, candidate.named.owner);
    let arguments = owner_arguments(solver, candidate, ty)?;
    match candidate.origin {
        Origin::Impl => solver.require(predicates(db, owner, solver.items.generics(owner)), &arguments),
        Origin::Trait => solver.queue.push(Ty::implements(owner, &arguments)),
        Origin::Bound(_) => {}
    }
    Some(())
}

fn owner_arguments(solver: &mut Solver<'_>, candidate: Candidate, ty: Ty) -> Option<Arguments> {
    let Origin::Bound(bound) = candidate.origin else {
        return solver.match_template(candidate.template, ty, solver.items.generics(candidate.named.owner).count());
    };
    let expected = solver.instantiate(candidate.template, bound.arguments());
    solver.table.unify(expected, ty).then(|| bound.arguments().into())
}

crate::item::query! {
    /// Inside an impl its trait is in scope, however the header names it.
    fn traits_being_implemented(db, def) -> Vec<DefId> {
        let ancestors = std::iter::successors(Some(def), |&def| def_info(db, def).parent);
        let inside_module = ancestors.take_while(|&def| def_info(db, def).kind != DefKind::Module);
        let impls = inside_module.filter(|&def| def_info(db, def).kind == DefKind::Impl);
        impls.filter_map(|def| impl_place(db, def).as_ref()?.0).collect()
    }
}
