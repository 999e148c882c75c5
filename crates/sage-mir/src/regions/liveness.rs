//! The points at which each region may still be used: those of the local whose type has it. They are worked out only
//! for the locals that some loan leads to.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashSet;
use sage_types::{Head, all_fields};

use super::types::Type;
use super::{Graph, Prover, RegionId};
use crate::context::{PART_LIMIT, is_same_type};
use crate::flow::{Access, Flow};
use crate::graph::{AccessKind, LocalId};
use crate::points::PointSet;

pub(crate) struct Liveness<'l, 'a, 'db> {
    flow: &'l Flow<'l, 'db>,
    prover: RefCell<&'l mut Prover<'a, 'db>>,
    types: &'l [Type<'a>],
    /// For each region, the local whose type has it.
    owners: Vec<Option<LocalId>>,
    locals: Vec<OnceCell<Box<Live>>>,
}

struct Live {
    /// The regions that a use needs, and the points that lead to one.
    used: (Vec<RegionId>, PointSet),
    /// The same for its destructor.
    dropped: (Vec<RegionId>, PointSet),
}

impl<'l, 'a, 'db> Liveness<'l, 'a, 'db> {
    pub(super) fn new(
        flow: &'l Flow<'l, 'db>,
        prover: &'l mut Prover<'a, 'db>,
        types: &'l [Type<'a>],
        graph: &Graph,
    ) -> Self {
        let mut owners = vec![None; prover.region_count];
        for (local, ty) in flow.locals().zip(types) {
            let mut is_bounded = false;
            ty.for_each_region(&mut |region| is_bounded |= !graph.is_unbounded(region));
            if is_bounded {
                ty.for_each_region(&mut |region| {
                    owners[region.index()] = Some(local).filter(|_| !graph.is_universal(region))
                });
            }
        }
        Liveness {
            flow,
            prover: RefCell::new(prover),
            types,
            owners,
            locals: types.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    pub fn owner(&self, region: RegionId) -> Option<LocalId> {
        self.owners.get(region.index()).copied().flatten()
    }

    /// Where the region is live for a later use, and where for a later drop.
    pub fn points(&self, region: RegionId) -> [Option<&PointSet>; 2] {
        let Some(local) = self.owner(region) else { return [None, None] };
        let live = self.locals[local.index()].get_or_init(|| Box::new(self.work_out(local)));
        [&live.used, &live.dropped].map(|(regions, points)| regions.contains(&region).then_some(points))
    }

    pub fn is_use(&self, access: &Access) -> bool {
        !self.flow.replaces(access)
    }

    /// An assignment drops the old value.
    pub fn is_drop(&self, access: &Access) -> bool {
        self.flow.replaces(access) && matches!(access.kind, AccessKind::Drop | AccessKind::Assign)
    }

    fn work_out(&self, local: LocalId) -> Live {
        let (flow, ty, prover) = (self.flow, self.types[local.index()], &mut *self.prover.borrow_mut());
        let (mut used, mut dropped) = (Vec::new(), Vec::new());
        prover.add_used(ty, &mut used);
        if flow.accesses(local).iter().any(|access| self.is_drop(access)) && flow.context.needs_drop(ty.erased) {
            prover.add_dropped(ty, &mut dropped, &mut FxHashSet::default());
        }
        let before_drop = if dropped.is_empty() {
            PointSet::default()
        } else {
            let initialised = flow.initialised(local, |_| false);
            flow.live(local, |access| self.is_drop(access) && initialised.contains(access.point))
                .intersection(&initialised)
        };
        Live { used: (used, flow.live(local, |access| self.is_use(access))), dropped: (dropped, before_drop) }
    }
}

impl<'a> Prover<'a, '_> {
    /// Adds the regions that must be valid while a value of the type may be used.
    fn add_used(&mut self, ty: Type<'a>, regions: &mut Vec<RegionId>) {
        if !ty.has_free {
            return;
        }
        // Whatever `impl Trait + 'a` holds outlives `'a`.
        if matches!(ty.head(), Head::Opaque { .. } | Head::Projection(_)) {
            let mut bounds = self.declared_bounds(ty);
            let assumed = self.type_bounds.iter().filter(|(known, _)| is_same_type(known.erased, ty.erased));
            bounds.extend(assumed.filter(|(known, _)| !known.has_free).map(|(_, region)| *region));
            if bounds.contains(&RegionId::STATIC) || bounds.len() == 1 {
                return regions.extend(bounds.into_iter().min());
            }
        }
        regions.extend(ty.regions.iter().filter_map(|slot| slot.free()));
        ty.arguments.iter().for_each(|&argument| self.add_used(argument, regions));
    }

    /// Adds those that a destructor may use when a value of the type is dropped.
    fn add_dropped(&mut self, ty: Type<'a>, regions: &mut Vec<RegionId>, seen: &mut FxHashSet<u64>) {
        if !ty.has_free || seen.len() > PART_LIMIT || !seen.insert(ty.hash) {
            return;
        }
        let (context, lang) = (self.context, self.context.lang);
        let owned = match ty.head() {
            Head::Array if ty.argument(1).head() == Head::Integer(0) => return,
            Head::Tuple | Head::Array | Head::Slice => ty.arguments,
            Head::Closure(_) => ty.captures(),
            Head::Future(id) if !context.closure(id).is_some_and(|shape| context.needs_drop(shape.locals)) => {
                ty.captures()
            }
            Head::Future(_) => return ty.captures().iter().for_each(|&captured| self.add_used(captured, regions)),
            Head::Dyn | Head::Projection(_) | Head::Opaque { .. } => return self.add_used(ty, regions),
            Head::Adt(def) if def == lang.manually_drop => return,
            Head::Adt(def) if def == lang.phantom_data => ty.arguments,
            Head::Adt(def) => {
                if let Some(destructor) = context.destructor(ty.erased) {
                    let is_used = |position: usize| position >= 32 || destructor.may_dangle >> position & 1 == 0;
                    regions.extend(
                        ty.regions.iter().enumerate().filter(|it| is_used(it.0)).filter_map(|(_, slot)| slot.free()),
                    );
                    let types =
                        ty.arguments.iter().enumerate().filter(|(position, _)| is_used(ty.regions.len() + position));
                    types.for_each(|(_, &argument)| self.add_used(argument, regions));
                }
                for field in all_fields(context.db, def) {
                    // What std takes from its own dependencies is unknown. Unless that borrows, it owns the arguments.
                    if field.ty.has_unknown() && ty.regions.is_empty() {
                        ty.arguments.iter().for_each(|&argument| self.add_dropped(argument, regions, seen));
                    } else if !field.ty.has_unknown() && !field.ty.is_reference() {
                        let field = self.instantiate(field.ty, ty.substitution());
                        self.add_dropped(field, regions, seen);
                    }
                }
                return;
            }
            _ => return,
        };
        owned.iter().for_each(|&part| self.add_dropped(part, regions, seen));
    }
}
