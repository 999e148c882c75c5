//! What must outlive what, as a graph, and which of its edges an error is blamed on.

use std::cell::RefCell;

use sage_ir::code::NodeSpan;

use crate::graph::index_type;

index_type! {
    /// The universal regions of a body come first: those that it cannot choose.
    RegionId
}

#[derive(Copy, Clone)]
pub(super) struct Constraint {
    pub longer: RegionId,
    pub shorter: RegionId,
    pub cause: Cause,
}

#[derive(Copy, Clone, Default)]
pub(crate) struct Cause {
    pub span: NodeSpan,
    pub category: Category,
    /// Whether it is what a closure needs of the body around it.
    pub is_from_closure: bool,
}

#[derive(Copy, Clone, Default, PartialEq, Eq)]
pub(crate) enum Category {
    Return,
    /// A region of the type behind an `impl Trait` must be one that the `impl Trait` captures.
    Hidden,
    /// A coercion to a `Box<dyn Trait>` or the like, whose lifetime is easily overlooked.
    Object,
    Argument,
    Assignment,
    Annotation,
    /// A cast, or a field of a struct literal.
    Usage,
    /// The value of a const or a static.
    Constant,
    /// A reborrow of what a closure has captured.
    Capture,
    GenericArgument,
    Predicate,
    /// A return that is not written. It is blamed only if nothing else can be.
    ImpliedReturn,
    #[default]
    Plain,
}

pub(crate) struct Graph {
    constraints: Vec<Constraint>,
    outgoing: Edges,
    incoming: Edges,
    universal_count: usize,
    /// For each region, whether it outlives a universal one, and so the whole body.
    unbounded: Vec<bool>,
    /// For each region, the last search that came to it, and by which constraint.
    visits: RefCell<(u32, Vec<(u32, u32)>)>,
}

/// A list of constraints for each region, linked by their positions.
struct Edges {
    first: Vec<u32>,
    next: Vec<u32>,
}

const END: u32 = u32::MAX;

impl RegionId {
    pub const STATIC: RegionId = RegionId::new(0);
}

impl Cause {
    pub fn new(span: NodeSpan, category: Category) -> Cause {
        Cause { span, category, is_from_closure: false }
    }
}

impl Category {
    /// The lower, the more it tells the user.
    fn dullness(self, to_static: bool) -> u8 {
        match self {
            Category::Return | Category::Hidden => 0,
            Category::Object if to_static => 1,
            Category::GenericArgument => 3,
            Category::Predicate => 4,
            Category::Plain | Category::ImpliedReturn => 5,
            _ => 2,
        }
    }
}

impl Edges {
    fn new(region_count: usize, constraints: &[Constraint], end: impl Fn(&Constraint) -> RegionId) -> Edges {
        let mut edges = Edges { first: vec![END; region_count], next: vec![END; constraints.len()] };
        for (position, constraint) in constraints.iter().enumerate().rev() {
            edges.next[position] = std::mem::replace(&mut edges.first[end(constraint).index()], position as u32);
        }
        edges
    }

    fn push(&mut self, region: RegionId) {
        self.next.push(std::mem::replace(&mut self.first[region.index()], self.next.len() as u32));
    }

    fn of(&self, region: RegionId) -> impl Iterator<Item = u32> {
        let first = Some(self.first[region.index()]).filter(|&position| position != END);
        std::iter::successors(first, |&position| Some(self.next[position as usize]).filter(|&next| next != END))
    }
}

impl Graph {
    pub(super) fn new(region_count: usize, constraints: Vec<Constraint>, universal_count: usize) -> Graph {
        Graph {
            outgoing: Edges::new(region_count, &constraints, |constraint| constraint.longer),
            incoming: Edges::new(region_count, &constraints, |constraint| constraint.shorter),
            constraints,
            universal_count,
            unbounded: Vec::new(),
            visits: RefCell::new((0, vec![(0, END); region_count])),
        }
    }

    pub(super) fn add(&mut self, longer: RegionId, shorter: RegionId, cause: Cause) {
        self.outgoing.push(longer);
        self.incoming.push(shorter);
        self.constraints.push(Constraint { longer, shorter, cause });
    }

    pub fn is_universal(&self, region: RegionId) -> bool {
        region.index() < self.universal_count
    }

    /// Once every constraint has been added.
    pub(super) fn find_unbounded(&mut self) {
        let mut unbounded = vec![false; self.outgoing.first.len()];
        let universals = (0..self.universal_count).map(RegionId::new);
        self.search(universals, false, |_| true).into_iter().for_each(|region| unbounded[region.index()] = true);
        self.unbounded = unbounded;
    }

    pub fn is_unbounded(&self, region: RegionId) -> bool {
        self.unbounded.get(region.index()).copied().unwrap_or(false)
    }

    /// The region and all that it must outlive, nearest first. What a universal one outlives is its own affair.
    pub fn outlived_by(&self, region: RegionId) -> Vec<RegionId> {
        self.search([region], true, |next| next == region || !self.is_universal(next))
    }

    /// The same for all that must outlive it.
    pub(super) fn outliving(&self, region: RegionId) -> Vec<RegionId> {
        self.search([region], false, |next| next == region || !self.is_universal(next))
    }

    /// The universal regions among those that it must outlive.
    pub(super) fn universals_under(&self, region: RegionId) -> Vec<RegionId> {
        if self.is_universal(region) {
            return vec![region];
        }
        let mut found = self.search([region], true, |next| !self.is_universal(next) && self.is_unbounded(next));
        found.retain(|&next| self.is_universal(next));
        found
    }

    /// Goes breadth first, and on from each region that `expands`.
    fn search(
        &self,
        starts: impl IntoIterator<Item = RegionId>,
        is_forward: bool,
        expands: impl Fn(RegionId) -> bool,
    ) -> Vec<RegionId> {
        let (search, visits) = &mut *self.visits.borrow_mut();
        *search += 1;
        let (mut found, mut next): (Vec<RegionId>, _) = (starts.into_iter().collect(), 0);
        found.iter().for_each(|start| visits[start.index()] = (*search, END));
        while let Some(&region) = found.get(next) {
            next += 1;
            if !expands(region) {
                continue;
            }
            for position in if is_forward { &self.outgoing } else { &self.incoming }.of(region) {
                let constraint = &self.constraints[position as usize];
                let other = if is_forward { constraint.shorter } else { constraint.longer };
                if visits[other.index()].0 != *search {
                    visits[other.index()] = (*search, position);
                    found.push(other);
                }
            }
        }
        found
    }

    /// The causes along a shortest path.
    pub fn path(&self, longer: RegionId, shorter: RegionId) -> Vec<Cause> {
        self.outlived_by(longer);
        let ((search, visits), mut path, mut region) = (&*self.visits.borrow(), Vec::new(), shorter);
        while let (last, position) = visits[region.index()]
            && let Some(constraint) = self.constraints.get(position as usize).filter(|_| last == *search)
        {
            path.push(constraint.cause);
            region = constraint.longer;
        }
        path.reverse();
        path
    }

    /// The most telling reason why `longer` must outlive `shorter`. Of equals, that is the last.
    pub fn blame(&self, longer: RegionId, shorter: RegionId) -> Cause {
        let path = self.path(longer, shorter);
        let to_static = shorter == RegionId::STATIC && path.iter().all(|cause| cause.category != Category::Annotation);
        path.into_iter().rev().min_by_key(|cause| cause.category.dullness(to_static)).unwrap_or_default()
    }
}
