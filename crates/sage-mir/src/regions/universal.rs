//! The regions that a body cannot choose, what is known of them, and the types that it starts with.

use sage_resolve::{DefKind, def_info, query};
use sage_syntax::Symbol;
use sage_types::{
    ClosureKind, Head, Ty, elaborate_with_lifetimes, generics, identity_regions, lifetime_count, lifetime_names,
    predicates_with_lifetimes, signature_with_lifetimes, trait_with_lifetimes, type_with_lifetimes,
};

use super::opaque::Hidden;
use super::outlives::{Bounds, Component};
use super::types::{Substitution, Type, Types};
use super::{Prover, RegionId};
use crate::context::Context;
use crate::graph::{Body, BodyKind};

/// In order: `'static`, the item's lifetimes, and for a closure those in its type, those that its signature binds, and
/// the one for which a call borrows it.
pub(crate) struct Universals {
    pub count: usize,
    /// How many of them are the concern of an enclosing body.
    pub external_count: usize,
    /// For which an `Fn` or an `FnMut` closure is borrowed.
    pub(super) environment: Option<RegionId>,
    /// For each, those that it is known to outlive directly.
    known: Vec<Vec<RegionId>>,
    /// For each, the first parameter or capture whose type has it.
    pub(super) holders: Vec<Option<Holder>>,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Holder {
    Parameter(usize),
    Capture(usize),
}

/// The types of what a body is given and gives back.
#[derive(Default)]
pub(super) struct Header<'a> {
    pub inputs: Types<'a>,
    pub output: Option<Type<'a>>,
    pub captures: Types<'a>,
    pub hidden: Vec<Hidden<'a>>,
}

query! {
    /// The where-clauses of an item and its parent, with all that they imply.
    pub(super) fn assumptions(db, def) -> Box<[Ty]> {
        let mut written = Vec::new();
        for owner in generics(db, def).parent.into_iter().chain([def]) {
            if def_info(db, owner).kind == DefKind::Trait {
                let (types, regions) = (generics(db, owner).identity(db), identity_regions(*lifetime_count(db, owner)));
                written.push(Ty::with_regions(Head::Implements(owner), &types, &regions));
            }
            written.extend(predicates_with_lifetimes(db, owner));
        }
        elaborate_with_lifetimes(db, &written).into()
    }
}

impl Universals {
    pub(super) fn of_item(prover: &mut Prover<'_, '_>) -> Universals {
        let mut universals = Universals::new(prover.region_count, 1);
        universals.assume_declared(prover);
        universals
    }

    /// Takes only these predicates for granted, and that these types are well formed.
    pub(super) fn granting(prover: &mut Prover<'_, '_>, granted: Vec<Ty>) -> Universals {
        let mut universals = Universals::new(prover.region_count, 1);
        universals.assume_all(prover, granted);
        universals
    }

    pub(super) fn of_body<'a>(prover: &mut Prover<'a, '_>, body: &Body) -> (Universals, Header<'a>) {
        let (db, def, mut header) = (prover.context.db, prover.context.def, Header::default());
        let mut universals = match body.kind {
            BodyKind::Closure { ty, kind, .. } => Universals::of_closure(prover, ty, kind, &mut header),
            BodyKind::Constant => {
                let universals = Universals::of_item(prover);
                header.output = Some(prover.own(*type_with_lifetimes(db, def)));
                universals
            }
            BodyKind::Function => {
                let universals = Universals::of_item(prover);
                header.inputs =
                    signature_with_lifetimes(db, def).inputs.iter().map(|&input| prover.own(input)).collect();
                header.output = Some(prover.revealed_output(&mut header.hidden));
                universals
            }
        };
        let inputs = header.inputs.iter().enumerate().map(|(index, ty)| (Holder::Parameter(index), ty));
        for (holder, ty) in
            header.captures.iter().enumerate().map(|(index, ty)| (Holder::Capture(index), ty)).chain(inputs)
        {
            ty.for_each_region(&mut |region| {
                if let Some(slot @ None) =
                    universals.holders.get_mut(region.index()).filter(|_| region != RegionId::STATIC)
                {
                    *slot = Some(holder);
                }
            });
        }
        (universals, header)
    }

    fn of_closure<'a>(prover: &mut Prover<'a, '_>, ty: Ty, kind: ClosureKind, header: &mut Header<'a>) -> Universals {
        let (ty, mut bounds) = (prover.fresh(ty), Bounds::new());
        let external_count = prover.region_count;
        let (is_closure, first) = (matches!(ty.head(), Head::Closure(_)), ty.first());
        let mut bound: Vec<RegionId> =
            first.regions.iter().filter(|_| is_closure).map(|_| prover.new_region()).collect();
        let environment = (kind != ClosureKind::FnOnce).then(|| prover.new_region());
        let mut universals = Universals { environment, ..Universals::new(prover.region_count, external_count) };
        if is_closure {
            bound.reverse();
            header.inputs = prover.open(first.arguments, |prover| bound.pop().unwrap_or_else(|| prover.new_region()));
            let (Head::Closure(id), output) = (ty.head(), header.inputs.pop()) else { return universals };
            header.output =
                output.map(|output| if output.head() == Head::Future(id) { output.first() } else { output });
        } else {
            header.output = Some(first);
        }
        let borrowed =
            |&held: &Type<'a>| environment.map_or(held, |it| prover.reference(it, kind == ClosureKind::FnMut, held));
        header.captures = ty.captures().iter().map(borrowed).collect();
        header
            .inputs
            .iter()
            .chain(&header.output)
            .chain(&header.captures)
            .for_each(|&ty| prover.add_implied(ty, &mut bounds));
        // What relates two regions from outside is for the enclosing body to prove.
        bounds.retain(|(component, region)| {
            region.index() >= external_count
                || matches!(component, Component::Region(it) if it.index() >= external_count)
        });
        universals.assume(prover, bounds);
        universals.assume_declared(prover);
        universals
    }

    fn new(count: usize, external_count: usize) -> Universals {
        Universals {
            count,
            external_count,
            environment: None,
            known: vec![Vec::new(); count],
            holders: vec![None; count],
        }
    }

    /// Takes the item's where-clauses for granted, and that the types in its header are well formed.
    fn assume_declared(&mut self, prover: &mut Prover<'_, '_>) {
        let (db, def) = (prover.context.db, prover.context.def);
        let mut declared: Vec<Ty> =
            assumptions(db, def).iter().copied().filter(|it| it.head() == Head::Outlives).collect();
        for owner in generics(db, def).parent.into_iter().chain([def]) {
            match def_info(db, owner).kind {
                DefKind::Impl => {
                    declared.push(trait_with_lifetimes(db, owner).unwrap_or(*type_with_lifetimes(db, owner)))
                }
                DefKind::Function => {
                    let signature = signature_with_lifetimes(db, owner);
                    declared.extend(signature.inputs.iter().chain([&signature.output]));
                    let future = signature.opaques.last().filter(|_| signature.is_async);
                    declared.extend(future.and_then(|future| future.bounds.get(1)).map(|output| output.argument(1)));
                }
                DefKind::Struct(_) | DefKind::Enum | DefKind::Union => declared.push(*type_with_lifetimes(db, owner)),
                _ => {}
            }
        }
        self.assume_all(prover, declared);
    }

    fn assume_all(&mut self, prover: &mut Prover<'_, '_>, declared: Vec<Ty>) {
        let mut bounds = Bounds::new();
        for ty in declared {
            let ty = prover.with_implied(ty, Substitution { types: None, regions: prover.lifetimes }, &mut bounds);
            if ty.head() == Head::Outlives {
                prover.add_predicate(ty, &mut bounds);
            }
        }
        self.assume(prover, bounds);
    }

    fn assume<'a>(&mut self, prover: &mut Prover<'a, '_>, bounds: Bounds<'a>) {
        for (component, shorter) in bounds.into_iter().filter(|(_, shorter)| shorter.index() < self.count) {
            match component {
                Component::Region(longer) => {
                    self.known.get_mut(longer.index()).into_iter().for_each(|it| it.push(shorter))
                }
                Component::Generic(ty) => prover.type_bounds.push((ty, shorter)),
            }
        }
    }

    pub(super) fn outlives(&self, longer: RegionId, shorter: RegionId) -> bool {
        let (mut found, mut next) = (vec![longer], 0);
        while let Some(&region) = found.get(next) {
            if region == shorter || region == RegionId::STATIC {
                return true;
            }
            next += 1;
            for &outlived in &self.known[region.index()] {
                if !found.contains(&outlived) {
                    found.push(outlived);
                }
            }
        }
        false
    }

    pub fn is_external(&self, region: RegionId) -> bool {
        region.index() < self.external_count
    }

    pub fn is_captured(&self, region: RegionId) -> bool {
        matches!(self.holders[region.index()], Some(Holder::Capture(_))) && self.is_external(region)
    }

    /// The regions from outside that are known to outlive this one, and of those only the least.
    pub(super) fn external_above(&self, region: RegionId) -> Vec<RegionId> {
        if self.is_external(region) {
            return vec![region];
        }
        let above: Vec<RegionId> =
            (0..self.external_count).map(RegionId::new).filter(|&it| self.outlives(it, region)).collect();
        let is_least =
            |&it: &RegionId| !above.iter().any(|&other| self.outlives(it, other) && !self.outlives(other, it));
        above.iter().copied().filter(is_least).collect()
    }

    /// The regions from outside that this one is known to outlive.
    pub(super) fn external_below(&self, region: RegionId) -> Vec<RegionId> {
        if self.is_external(region) {
            return vec![region];
        }
        (1..self.external_count).map(RegionId::new).filter(|&it| self.outlives(region, it)).collect()
    }

    /// One that outlives the others, or else the first that is declared.
    pub fn longest(&self, regions: impl Iterator<Item = RegionId>) -> RegionId {
        let longer = |left, right| match (self.outlives(left, right), self.outlives(right, left)) {
            (true, false) => left,
            (false, true) => right,
            _ => RegionId::min(left, right),
        };
        regions.reduce(longer).unwrap_or(RegionId::STATIC)
    }

    /// None if it has no name.
    pub(super) fn name(&self, context: &Context<'_>, region: RegionId) -> Option<Symbol> {
        match region.index().checked_sub(1) {
            Some(index) => lifetime_names(context.db, context.def).get(index).copied().flatten(),
            None => Some(sage_syntax::sym::STATIC_LIFETIME),
        }
    }
}
