//! Places: a local, and a path from it through fields, elements and pointers.

use rustc_hash::FxHashMap;
use sage_ir::diagnostic::PlaceText;
use sage_ir::id::DefId;
use sage_types::{Head, Ty, fields};
use smallvec::SmallVec;

use super::{Body, LocalId, LocalKind, Operand, index_type};
use crate::context::Context;

index_type! {
    /// Equal places of one body have one id.
    PlaceId
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Projection {
    /// Of a reference, a raw pointer or a `Box`.
    Deref,
    /// `owner` is a struct, a union or a variant. A tuple has none.
    Field {
        owner: Option<DefId>,
        index: u32,
    },
    Index,
    /// One element that a pattern matches. Only in a slice is `offset` ever counted from the end, where the last is 1.
    Element {
        offset: u32,
        from_end: bool,
        least_length: u32,
    },
    /// All but `before` elements at the start and `after` at the end. An array has `length`.
    Subslice {
        before: u32,
        after: u32,
        length: Option<u32>,
    },
}

#[derive(Default)]
pub(crate) struct Places {
    list: Vec<Place>,
    of_locals: Vec<PlaceId>,
    projected: FxHashMap<(PlaceId, Projection), PlaceId>,
    indices: FxHashMap<PlaceId, Operand>,
}

struct Place {
    local: LocalId,
    step: Option<(PlaceId, Projection)>,
    ty: Ty,
}

/// How one place stands to another.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Overlap {
    Disjoint,
    Same,
    /// The other lies inside it, or behind it.
    Contains,
    Inside,
    /// They are different fields of a union.
    Union,
}

impl Places {
    pub fn add_local(&mut self, ty: Ty) -> PlaceId {
        let id = PlaceId::new(self.list.len());
        self.list.push(Place { local: LocalId::new(self.of_locals.len()), step: None, ty });
        self.of_locals.push(id);
        id
    }

    pub fn project(&mut self, base: PlaceId, projection: Projection, ty: Ty) -> PlaceId {
        *self.projected.entry((base, projection)).or_insert_with(|| {
            self.list.push(Place { local: self.list[base.index()].local, step: Some((base, projection)), ty });
            PlaceId::new(self.list.len() - 1)
        })
    }

    /// The element at an index, for a graph that is to be run. It is equal to no other place.
    pub fn element(&mut self, base: PlaceId, index: Operand, ty: Ty) -> PlaceId {
        self.list.push(Place { local: self.local(base), step: Some((base, Projection::Index)), ty });
        let id = PlaceId::new(self.list.len() - 1);
        self.indices.insert(id, index);
        id
    }

    pub fn index_of(&self, element: PlaceId) -> Option<&Operand> {
        self.indices.get(&element)
    }

    /// Whether it is behind a pointer.
    pub fn is_indirect(&self, place: PlaceId) -> bool {
        self.steps_back(place).any(|(_, projection)| projection == Projection::Deref)
    }

    pub fn deref(&mut self, pointer: PlaceId) -> PlaceId {
        self.project(pointer, Projection::Deref, self.ty(pointer).first())
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn of_local(&self, local: LocalId) -> PlaceId {
        self.of_locals[local.index()]
    }

    pub fn local(&self, place: PlaceId) -> LocalId {
        self.list[place.index()].local
    }

    pub fn ty(&self, place: PlaceId) -> Ty {
        self.list[place.index()].ty
    }

    /// The place that it is projected from, and how. None for a local.
    pub fn step(&self, place: PlaceId) -> Option<(PlaceId, Projection)> {
        self.list[place.index()].step
    }

    pub fn is_local(&self, place: PlaceId) -> bool {
        self.step(place).is_none()
    }

    /// Each step from the place back to its local.
    pub fn steps_back(&self, place: PlaceId) -> impl Iterator<Item = (PlaceId, Projection)> {
        std::iter::successors(self.step(place), |&(base, _)| self.step(base))
    }

    /// Each step from the local to the place.
    pub fn steps(&self, place: PlaceId) -> SmallVec<[(PlaceId, Projection); 6]> {
        let mut steps: SmallVec<_> = self.steps_back(place).collect();
        steps.reverse();
        steps
    }

    pub fn is_prefix(&self, prefix: PlaceId, place: PlaceId) -> bool {
        prefix == place || self.steps_back(place).any(|(base, _)| base == prefix)
    }

    /// For two places of one local. Elements that may be the same are taken to be.
    pub fn overlap(&self, context: &Context<'_>, place: PlaceId, other: PlaceId) -> Overlap {
        if place == other {
            return Overlap::Same;
        }
        let (steps, other_steps) = (self.steps(place), self.steps(other));
        for (&(base, left), &(_, right)) in steps.iter().zip(&other_steps) {
            match (left, right) {
                _ if left == right => {}
                (Projection::Field { .. }, _) if context.is_union(self.ty(base)) => return Overlap::Union,
                _ if are_disjoint(left, right) || are_disjoint(right, left) => return Overlap::Disjoint,
                _ => {}
            }
        }
        match steps.len().cmp(&other_steps.len()) {
            std::cmp::Ordering::Less => Overlap::Contains,
            std::cmp::Ordering::Equal => Overlap::Same,
            std::cmp::Ordering::Greater => Overlap::Inside,
        }
    }
}

/// For two different projections of one place. Each pair is known in only one order.
fn are_disjoint(left: Projection, right: Projection) -> bool {
    use Projection::{Element, Field, Subslice};
    match (left, right) {
        (Field { .. }, Field { .. }) => true,
        (Element { offset, from_end, .. }, Element { offset: other, from_end: other_end, .. })
            if from_end == other_end =>
        {
            offset != other
        }
        (
            Element { offset, from_end: false, least_length },
            Element { offset: back, least_length: other_length, .. },
        ) => offset + back < least_length.max(other_length),
        (Element { offset, from_end: false, .. }, Subslice { before, after, length }) => {
            offset < before || length.is_some_and(|length| offset + after >= length)
        }
        (Element { offset, from_end: true, .. }, Subslice { after, .. }) => offset <= after,
        (Subslice { before, after, length: Some(length) }, Subslice { before: other, .. }) => {
            before + after >= length || length - after <= other
        }
        _ => false,
    }
}

impl Body {
    pub fn describe(&self, context: &Context<'_>, place: PlaceId) -> PlaceText {
        if let Some(capture) = self.capture_of(place).filter(|capture| self.places.is_prefix(place, capture.inner)) {
            return self.describe(context, capture.outer);
        }
        let Some((base, projection)) = self.places.step(place) else { return Some(self.root(place).name?.to_string()) };
        // Fields and elements are reached through pointers without a `*`.
        let owner = || {
            let mut owner = base;
            while let Some((pointer, Projection::Deref)) = self.places.step(owner) {
                owner = pointer;
            }
            Some(self.describe(context, owner)?.trim_start_matches('*').to_owned())
        };
        Some(match projection {
            Projection::Deref if self.is_guard_reference(base) => self.describe(context, base)?,
            Projection::Deref => format!("*{}", self.describe(context, base)?),
            Projection::Field { owner: Some(def), index } => {
                format!("{}.{}", owner()?, fields(context.db, def).list.get(index as usize)?.name)
            }
            Projection::Field { owner: None, index } => format!("{}.{index}", owner()?),
            Projection::Index => format!("{}[_]", owner()?),
            Projection::Element { .. } | Projection::Subslice { .. } => format!("{}[..]", owner()?),
        })
    }

    pub fn is_guard_reference(&self, place: PlaceId) -> bool {
        self.places.is_local(place) && matches!(self.root(place).kind, LocalKind::Guard(_))
    }

    /// Whether nothing that happens to the local can invalidate a reference to the place.
    pub fn is_behind_shared_pointer(&self, place: PlaceId) -> bool {
        self.places.steps_back(place).any(|(base, projection)| {
            projection == Projection::Deref
                && matches!(self.places.ty(base).head(), Head::Reference { mutable: false } | Head::Pointer { .. })
        })
    }
}
