//! Whether a value may need dropping, or hold a cell. This goes by how the value was made: `None` needs no dropping,
//! whatever its type.

use std::collections::BTreeSet;

use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info, fact};
use sage_types::{Head, Ty, generics};
use serde::{Deserialize, Serialize};

use crate::build;
use crate::context::Context;
use crate::graph::*;

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Quality {
    NeedsDrop,
    HasCell,
}

#[derive(Clone, Default)]
struct State {
    /// The locals that may have the quality.
    holders: BTreeSet<LocalId>,
    /// Those that may be given it through a pointer, so that a move does not clear them. rustc forgets them at the next
    /// call or branch, and crates rely on that.
    borrowed: BTreeSet<LocalId>,
}

struct Analysis<'a, 'db> {
    quality: Quality,
    context: &'a Context<'db>,
    body: &'a Body,
}

impl Quality {
    /// Visits each statement, with a test of whether a place may have the quality just before it.
    pub fn visit(
        self,
        context: &Context<'_>,
        body: &Body,
        mut visit: impl FnMut(&Statement, &dyn Fn(PlaceId) -> bool),
    ) {
        let analysis = Analysis { quality: self, context, body };
        for (block, state) in body.blocks.iter().zip(analysis.entry_states()) {
            let mut state = state.unwrap_or_default();
            for statement in body.statements_of(block) {
                visit(statement, &|place| analysis.in_place(&state, place));
                analysis.apply(&mut state, statement);
            }
        }
    }
}

fact! {
    about("what the value of {} holds", def);
    on_cycle = false;
    /// False where that could not be told.
    fn in_constant(db, def: DefId, quality: Quality) -> bool {
        let (context, mut found) = (Context::new(db, def), false);
        if context.is_sound() && let Some(body) = build::bodies(&context).last() {
            quality.visit(&context, body, |statement, has_quality| {
                found |= matches!(statement.kind, StatementKind::Return) && has_quality(body.places.of_local(LocalId::RETURN));
            });
        }
        found
    }
}

impl Analysis<'_, '_> {
    fn entry_states(&self) -> Vec<Option<State>> {
        let body = self.body;
        let holders = body.parameters.iter().copied().filter(|&local| self.in_type(body.local(local).ty)).collect();
        let (mut states, mut pending) = (vec![None; body.blocks.len()], BTreeSet::from([0]));
        states[0] = Some(State { holders, borrowed: BTreeSet::new() });
        while let Some(index) = pending.pop_first() {
            let (block, mut state) = (&body.blocks[index], states[index].clone().unwrap_or_default());
            if !self.context.spend(1 + state.holders.len()) {
                break;
            }
            body.statements_of(block).iter().for_each(|statement| self.apply(&mut state, statement));
            for next in &block.successors {
                let size = |state: &State| state.holders.len();
                let before = states[next.index()].as_ref().map(size);
                let joined = states[next.index()].get_or_insert_default();
                joined.holders.extend(&state.holders);
                if before != Some(size(joined)) {
                    pending.insert(next.index());
                }
            }
        }
        states
    }

    fn apply(&self, state: &mut State, statement: &Statement) {
        let places = &self.body.places;
        let (target, value) = match &statement.kind {
            StatementKind::Assign(target, value) => (*target, value),
            StatementKind::Drop(local) => {
                state.holders.remove(local);
                state.borrowed.remove(local);
                return;
            }
            _ => return,
        };
        let has_quality = self.in_type(places.ty(target)) && self.in_value(state, places.ty(target), value);
        for operand in value.operands() {
            if let Operand::Move(place) = *operand
                && self.quality == Quality::NeedsDrop
                && places.is_local(place)
                && !state.borrowed.contains(&places.local(place))
            {
                state.holders.remove(&places.local(place));
            }
        }
        if let Rvalue::Call(_) = value {
            state.borrowed.clear();
        }
        if let Some(place) = self.exposed(value).filter(|&it| !places.is_indirect(it) && self.in_type(places.ty(it))) {
            state.holders.insert(places.local(place));
            state.borrowed.insert(places.local(place));
        }
        if has_quality && !places.is_indirect(target) {
            state.holders.insert(places.local(target));
        }
    }

    /// The place that can be changed through the value.
    fn exposed(&self, value: &Rvalue) -> Option<PlaceId> {
        match *value {
            Rvalue::Address { place, .. } => Some(place),
            Rvalue::Borrow(BorrowKind::Fake, _) => None,
            Rvalue::Borrow(kind, place) => {
                (kind.is_mutable() || self.context.has_interior_mutability(self.body.places.ty(place))).then_some(place)
            }
            _ => None,
        }
    }

    fn in_type(&self, ty: Ty) -> bool {
        match self.quality {
            Quality::NeedsDrop => self.context.needs_drop(ty),
            Quality::HasCell => self.context.has_interior_mutability(ty),
        }
    }

    /// Whether every value of the type has it.
    fn is_inherent(&self, ty: Ty) -> bool {
        self.context.is_union(ty)
            || match self.quality {
                Quality::NeedsDrop => self.context.destructor(ty).is_some(),
                Quality::HasCell => ty.head() == Head::Adt(self.context.lang.unsafe_cell),
            }
    }

    /// For a value whose type may have it.
    fn in_value(&self, state: &State, ty: Ty, value: &Rvalue) -> bool {
        let db = self.context.db;
        let in_operand = |operand: &Operand| match operand {
            Operand::Copy(place) | Operand::Move(place) => self.in_place(state, *place),
            Operand::Item(item) if def_info(db, item.instance.def).kind == DefKind::Const => {
                generics(db, item.instance.def).in_trait || *in_constant(db, item.instance.def, self.quality)
            }
            Operand::Item(_) | Operand::Literal(_) => false,
        };
        matches!(value, Rvalue::Call(_))
            || !matches!(value, Rvalue::Use(Operand::Copy(_) | Operand::Move(_))) && self.is_inherent(ty)
            || value.operands().iter().any(in_operand)
    }

    fn in_place(&self, state: &State, place: PlaceId) -> bool {
        let places = &self.body.places;
        self.in_type(places.ty(place))
            && (places.is_indirect(place)
                || matches!(self.body.root(place).kind, LocalKind::Static(_))
                || state.holders.contains(&places.local(place)))
    }
}
