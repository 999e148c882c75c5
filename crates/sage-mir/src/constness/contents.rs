//! Whether a place may hold something with a destructor, or a cell. This goes by how its value was made: `None` has no
//! destructor, whatever its type.
//!
//! The search runs backwards from the statement that asks, through whatever was stored in the place, to a source.

use rustc_hash::FxHashSet;
use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info, fact};
use sage_types::{Head, Ty, generics};
use serde::{Deserialize, Serialize};

use crate::build;
use crate::context::Context;
use crate::graph::*;

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Content {
    Destructor,
    Cell,
}

/// The place in a block that has so many of its statements before it.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
pub(super) struct Gap {
    block: usize,
    passed: usize,
}

pub(super) struct Search<'a, 'db> {
    wanted: Content,
    context: &'a Context<'db>,
    body: &'a Body,
    /// For each block, those that can be reached and lead to it.
    predecessors: Vec<Vec<usize>>,
    pending: Vec<(LocalId, Gap)>,
    /// What is pending, and what has led to no source.
    seen: FxHashSet<(LocalId, Gap)>,
}

/// For a constant whose value has the type `ty`. That of a trait is not looked into.
pub(crate) fn holds_destructor_or_cell(context: &Context<'_>, constant: DefId, ty: Ty) -> bool {
    let holds = |content: Content| content.fits(context, ty) && *constant_holds(context.db, constant, content);
    !generics(context.db, constant).in_trait && (holds(Content::Destructor) || holds(Content::Cell))
}

fact! {
    about("what the value of {} holds", def);
    on_cycle = false;
    /// False where that could not be told.
    fn constant_holds(db, def: DefId, content: Content) -> bool {
        let context = Context::new(db, def);
        let Some(body) = context.is_sound().then(|| build::bodies(&context).pop()).flatten() else { return false };
        let (mut search, value) = (Search::new(&context, &body, content), body.places.of_local(LocalId::RETURN));
        statements(&body).any(|(gap, it)| matches!(it.kind, StatementKind::Return) && search.finds_in(value, gap))
    }
}

/// Each with the gap before it.
pub(super) fn statements(body: &Body) -> impl Iterator<Item = (Gap, &Statement)> {
    body.blocks.iter().enumerate().flat_map(|(index, block)| {
        body.statements_of(block).iter().enumerate().map(move |(passed, it)| (Gap { block: index, passed }, it))
    })
}

impl Content {
    /// Whether some value of the type has it.
    pub fn fits(self, context: &Context<'_>, ty: Ty) -> bool {
        match self {
            Content::Destructor => context.needs_drop(ty),
            Content::Cell => context.has_interior_mutability(ty),
        }
    }
}

impl<'a, 'db> Search<'a, 'db> {
    pub fn new(context: &'a Context<'db>, body: &'a Body, wanted: Content) -> Search<'a, 'db> {
        let (mut predecessors, mut reached) = (vec![Vec::new(); body.blocks.len()], vec![0]);
        while let Some(block) = reached.pop() {
            for next in body.blocks[block].successors.iter().map(|next| next.index()) {
                if predecessors[next].is_empty() && next != 0 {
                    reached.push(next);
                }
                predecessors[next].push(block);
            }
        }
        Search { wanted, context, body, predecessors, pending: Vec::new(), seen: FxHashSet::default() }
    }

    pub fn finds_in(&mut self, place: PlaceId, gap: Gap) -> bool {
        let mut is_found = self.visit(place, gap);
        while let Some((local, gap)) = self.pending.pop().filter(|_| !is_found) {
            is_found = self.trace(local, gap);
        }
        if is_found {
            self.pending.clear();
            self.seen.clear();
        }
        is_found
    }

    /// True if the place is a source. Otherwise it is queued, if its type can hold what is wanted.
    fn visit(&mut self, place: PlaceId, gap: Gap) -> bool {
        let places = &self.body.places;
        if !self.wanted.fits(self.context, places.ty(place)) {
            return false;
        }
        self.queue(places.local(place), gap);
        places.is_indirect(place) || matches!(self.body.root(place).kind, LocalKind::Static(_))
    }

    fn queue(&mut self, local: LocalId, gap: Gap) {
        if self.seen.insert((local, gap)) {
            self.pending.push((local, gap));
        }
    }

    /// Goes back through one block. True if a source is met there.
    fn trace(&mut self, local: LocalId, Gap { block, passed }: Gap) -> bool {
        let (body, places) = (self.body, &self.body.places);
        let earlier = &body.statements_of(&body.blocks[block])[..passed];
        for (passed, statement) in earlier.iter().enumerate().rev() {
            let (target, value) = match &statement.kind {
                _ if !self.context.spend(1) => return false,
                StatementKind::Drop(dropped) if *dropped == local => return false,
                StatementKind::Assign(target, value) => (*target, value),
                _ => continue,
            };
            if self.lends(value, local)
                || self.is_part(target, local) && self.enter(value, target, Gap { block, passed })
            {
                return true;
            }
            let is_moved = |it: &Operand| matches!(*it, Operand::Move(place) if place == places.of_local(local));
            if self.wanted == Content::Destructor && value.operands().iter().any(is_moved) {
                return self.is_still_lent(local, &earlier[..passed]);
            }
        }
        for before in self.predecessors[block].clone() {
            self.queue(local, Gap { block: before, passed: body.statements_of(&body.blocks[before]).len() });
        }
        block == 0 && body.parameters.contains(&local)
    }

    /// For a value that is stored in `target`. True if it is a source; otherwise its operands are queued.
    fn enter(&mut self, value: &Rvalue, target: PlaceId, gap: Gap) -> bool {
        let (db, ty) = (self.context.db, self.body.places.ty(target));
        let is_own = match self.wanted {
            Content::Destructor => self.context.destructor(ty).is_some(),
            Content::Cell => ty.head() == Head::Adt(self.context.lang.unsafe_cell),
        };
        match value {
            Rvalue::Call(_) => true,
            Rvalue::Use(Operand::Copy(place) | Operand::Move(place)) => self.visit(*place, gap),
            _ if is_own || self.context.is_union(ty) => true,
            _ => value.operands().iter().any(|operand| match operand {
                Operand::Copy(place) | Operand::Move(place) => self.visit(*place, gap),
                Operand::Item(item) if def_info(db, item.instance.def).kind == DefKind::Const => {
                    generics(db, item.instance.def).in_trait || *constant_holds(db, item.instance.def, self.wanted)
                }
                Operand::Item(_) | Operand::Literal(_) => false,
            }),
        }
    }

    /// Whether the place lies in the local, and can hold what is wanted.
    fn is_part(&self, place: PlaceId, local: LocalId) -> bool {
        let places = &self.body.places;
        places.local(place) == local && !places.is_indirect(place) && self.wanted.fits(self.context, places.ty(place))
    }

    /// Whether the value is a pointer through which anything may be stored in the local.
    fn lends(&self, value: &Rvalue, local: LocalId) -> bool {
        let (place, may_write) = match *value {
            Rvalue::Address { place, .. } => (place, true),
            Rvalue::Borrow(kind, place) if kind != BorrowKind::Fake => (place, kind.is_mutable()),
            _ => return false,
        };
        self.is_part(place, local) && (may_write || self.context.has_interior_mutability(self.body.places.ty(place)))
    }

    /// Such a pointer may fill the local again after a move. rustc 1.95 accepts the move once a call or a branch has
    /// come between the two.
    fn is_still_lent(&self, local: LocalId, earlier: &[Statement]) -> bool {
        let values = earlier.iter().rev().filter_map(|statement| match &statement.kind {
            StatementKind::Assign(_, value) => Some(value),
            _ => None,
        });
        values.take_while(|value| !matches!(value, Rvalue::Call(_))).any(|value| self.lends(value, local))
    }
}
