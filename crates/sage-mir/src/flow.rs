//! The one dataflow framework, for initialisation, liveness and loans.
//!
//! Each question is about one local: which points can be reached from some of its accesses, without passing certain
//! others. So a walk goes a block at a time, looks only at that local's accesses, and ends where the fact does. No
//! table of all facts at all blocks is made, which keeps a long function about linear.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;

use crate::context::Context;
use crate::graph::{
    AccessKind, BlockId, Body, BorrowKind, LocalId, PlaceId, Point, Rvalue, StatementKind, reverse_postorder,
};
use crate::points::PointSet;

pub(crate) struct Flow<'a, 'db> {
    pub context: &'a Context<'db>,
    pub body: &'a Body,
    /// Sorted by local, and then in the order in which they happen.
    accesses: Vec<Access>,
    /// Where those of each local start, and where the last end.
    starts: Vec<usize>,
    block_of: Vec<BlockId>,
    /// For each block, the last walk that entered it.
    visits: RefCell<Vec<u32>>,
    walks: Cell<u32>,
    ranks: OnceCell<Vec<usize>>,
}

#[derive(Copy, Clone)]
pub(crate) struct Access {
    pub point: Point,
    pub place: PlaceId,
    pub kind: AccessKind,
}

/// What a walk does after a run of points.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Then {
    Continue,
    /// The fact has ended on this path.
    Stop,
}

impl<'a, 'db> Flow<'a, 'db> {
    pub fn new(context: &'a Context<'db>, body: &'a Body) -> Flow<'a, 'db> {
        let (mut found, mut starts) = (Vec::with_capacity(2 * body.statements.len()), vec![0; body.locals.len() + 1]);
        // The two-phase borrow that each local holds, until it is used.
        let mut reserved: Vec<Option<(Point, PlaceId)>> = vec![None; body.locals.len()];
        for (point, statement) in body.points() {
            statement.for_each_access(&body.places, |place, kind| {
                if let Some((origin, place)) = reserved[body.places.local(place).index()].take()
                    && kind != AccessKind::Initialise
                {
                    found.push(Access { point, place, kind: AccessKind::Activate(origin) });
                }
                found.push(Access { point, place, kind });
            });
            if let StatementKind::Assign(target, Rvalue::Borrow(BorrowKind::TwoPhase, place)) = statement.kind {
                reserved[body.places.local(target).index()] = Some((point, place));
            }
        }
        found.iter().for_each(|access| starts[body.places.local(access.place).index() + 1] += 1);
        for local in 0..body.locals.len() {
            starts[local + 1] += starts[local];
        }
        let (mut accesses, mut next) = (found.clone(), starts.clone());
        for access in found {
            let position = &mut next[body.places.local(access.place).index()];
            accesses[*position] = access;
            *position += 1;
        }
        let mut block_of = Vec::with_capacity(body.statements.len());
        for (index, block) in body.blocks.iter().enumerate() {
            block_of.resize(block.points.end.index(), BlockId::new(index));
        }
        let visits = RefCell::new(vec![0; body.blocks.len()]);
        Flow { context, body, accesses, starts, block_of, visits, walks: Cell::new(0), ranks: OnceCell::new() }
    }

    pub fn locals(&self) -> impl Iterator<Item = LocalId> + use<> {
        (0..self.body.locals.len()).map(LocalId::new)
    }

    pub fn accesses(&self, local: LocalId) -> &[Access] {
        &self.accesses[self.starts[local.index()]..self.starts[local.index() + 1]]
    }

    /// Each one that is looked at counts as a step. Past the limit there are none.
    pub fn accesses_in(&self, local: LocalId, points: Range<Point>) -> impl DoubleEndedIterator<Item = &Access> {
        let all = if self.context.is_exhausted() { &[] } else { self.accesses(local) };
        let rest = &all[all.partition_point(|access| access.point < points.start)..];
        let found = &rest[..rest.partition_point(|access| access.point < points.end)];
        found.iter().inspect(|_| _ = self.context.spend(1))
    }

    pub fn end(&self) -> Point {
        Point::new(self.body.statements.len())
    }

    /// No path from the point leads to a lower one than this.
    pub fn floor(&self, point: Point) -> Point {
        let block = &self.body.blocks[self.block_of[point.index()].index()];
        let floors = block.successors.iter().map(|next| self.body.blocks[next.index()].floor);
        floors.fold(point.next(), Point::min)
    }

    /// Visits, in runs, the points that follow the statements at `origins`. Paths that cannot come back to `horizon`
    /// or before it are left out. A run may be visited again as part of a longer one.
    pub fn forward(
        &self,
        origins: impl IntoIterator<Item = Point>,
        horizon: Point,
        mut visit: impl FnMut(Range<Point>) -> Then,
    ) {
        let (blocks, walk) = (&self.body.blocks, self.start_walk());
        let mut pending: Vec<(BlockId, Point)> =
            origins.into_iter().map(|it| (self.block_of[it.index()], it.next())).collect();
        while let Some((block, start)) = pending.pop() {
            let block = &blocks[block.index()];
            if self.context.spend(1) && visit(start..block.points.end) == Then::Continue {
                for &next in block.successors.iter().rev() {
                    if blocks[next.index()].floor <= horizon && self.enter(next, walk) {
                        pending.push((next, blocks[next.index()].points.start));
                    }
                }
            }
        }
    }

    /// Visits, in runs, the points that come before `origins`.
    pub fn backward(&self, origins: impl IntoIterator<Item = Point>, mut visit: impl FnMut(Range<Point>) -> Then) {
        let (blocks, walk) = (&self.body.blocks, self.start_walk());
        let mut pending: Vec<(BlockId, Point)> =
            origins.into_iter().map(|it| (self.block_of[it.index()], it)).collect();
        while let Some((block, end)) = pending.pop() {
            let block = &blocks[block.index()];
            if self.context.spend(1) && visit(block.points.start..end) == Then::Continue {
                let earlier = block.predecessors.iter().filter(|&&earlier| self.enter(earlier, walk));
                pending.extend(earlier.map(|&earlier| (earlier, blocks[earlier.index()].points.end)));
            }
        }
    }

    /// The points from which an access that `is_use` can be reached before the local gets a new value.
    pub fn live(&self, local: LocalId, is_use: impl Fn(&Access) -> bool) -> PointSet {
        self.live_until(local, &[], is_use, |access| self.replaces(access))
    }

    /// The same, where `ends` tells what gives it a new value, and the statements at `other_uses` use it too.
    pub fn live_until(
        &self,
        local: LocalId,
        other_uses: &[Point],
        is_use: impl Fn(&Access) -> bool,
        ends: impl Fn(&Access) -> bool,
    ) -> PointSet {
        let uses = self.accesses(local).iter().filter(|access| is_use(access)).map(|access| access.point);
        let uses = uses.chain(other_uses.iter().copied());
        let mut ranges: Vec<Range<Point>> = uses.clone().map(|point| point..point.next()).collect();
        self.backward(uses, |points| {
            // The walk from an earlier use covers all that lies before that.
            let all = self.accesses(local);
            let before = all[..all.partition_point(|access| access.point < points.end)].iter().rev();
            let last = before.take_while(|it| it.point >= points.start).find(|it| is_use(it) || ends(it));
            ranges.push(last.map_or(points.start, |access| access.point.next())..points.end);
            if last.is_some() { Then::Stop } else { Then::Continue }
        });
        PointSet::new(ranges)
    }

    /// Whether `live` has a point that directly follows the statement.
    pub fn is_live_after(&self, live: &PointSet, point: Point) -> bool {
        let block = &self.body.blocks[self.block_of[point.index()].index()];
        if point.next() < block.points.end {
            return live.contains(point.next());
        }
        block.successors.iter().any(|next| live.contains(self.body.blocks[next.index()].points.start))
    }

    /// The points at which the local may hold a value, or a part of one. `keeps` tells whether a move leaves it so.
    pub fn initialised(&self, local: LocalId, keeps: impl Fn(&Access) -> bool) -> PointSet {
        let whole = self.body.places.of_local(local);
        let is_write =
            |it: &Access| it.place == whole && matches!(it.kind, AccessKind::Initialise | AccessKind::Assign);
        let is_given = self.body.parameters.contains(&local) || self.body.capture_of(whole).is_some();
        // The first statement of a body does nothing, so what is given is there after it.
        let writes = self.accesses(local).iter().filter(|it| is_write(it)).map(|access| access.point);
        let mut ranges = Vec::new();
        self.forward(writes.chain(is_given.then_some(Point::new(0))), self.end(), |points| {
            let ends = |it: &&Access| match it.kind {
                AccessKind::Move => it.place == whole && !keeps(it),
                _ => self.replaces(it),
            };
            let last = self.accesses_in(local, points.clone()).find(ends);
            ranges.push(points.start..last.map_or(points.end, |access| access.point.next()));
            if last.is_some() { Then::Stop } else { Then::Continue }
        });
        PointSet::new(ranges)
    }

    /// Whether the local's old value is gone after the access.
    pub fn replaces(&self, access: &Access) -> bool {
        matches!(access.kind, AccessKind::Initialise | AccessKind::Assign | AccessKind::Declare | AccessKind::Drop)
            && self.body.places.is_local(access.place)
    }

    /// Sorts points as rustc comes to them, which decides which of several errors it reports: `else` before `then`.
    pub fn reporting_order(&self, point: Point) -> impl Ord + use<> {
        let ranks = self.ranks.get_or_init(|| {
            let (blocks, mut ranks) = (&self.body.blocks, vec![0; self.body.blocks.len()]);
            let order = reverse_postorder(blocks.len(), |index| match &blocks[index] {
                block if block.is_condition => block.successors.iter().rev().copied().collect(),
                block => block.successors.clone(),
            });
            order.into_iter().enumerate().for_each(|(rank, block)| ranks[block] = rank);
            ranks
        });
        (ranks[self.block_of[point.index()].index()], point)
    }

    fn start_walk(&self) -> u32 {
        self.walks.set(self.walks.get() + 1);
        self.walks.get()
    }

    fn enter(&self, block: BlockId, walk: u32) -> bool {
        std::mem::replace(&mut self.visits.borrow_mut()[block.index()], walk) != walk
    }
}
