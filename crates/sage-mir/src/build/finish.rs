//! Puts the blocks of a draft in order, and drops those that cannot be reached.

use sage_types::Ty;
use smallvec::SmallVec;

use super::Draft;
use crate::facts::AfterEmptyCall;
use crate::graph::*;

impl Draft {
    pub(super) fn finish(mut self, kind: BodyKind, captures: Vec<Capture>) -> Body {
        let order = reverse_postorder(self.blocks.len(), |block| self.blocks[block].successors.clone());
        let mut entries = vec![0u32; self.blocks.len()];
        order.iter().flat_map(|&old| &self.blocks[old].successors).for_each(|next| entries[next.index()] += 1);
        let declared = self.declared.iter().filter(|&&(_, block)| block == 0 || entries[block] > 0);
        let declared = declared.map(|&(variable, _)| variable).collect();
        let after_empty_calls = if kind == BodyKind::Function { self.after_empty_calls() } else { Vec::new() };
        let (mut statements, mut blocks) = (Vec::<Statement>::new(), Vec::<Block>::new());
        let mut new_ids = vec![BlockId::new(0); self.blocks.len()];
        for old in order {
            let draft = std::mem::take(&mut self.blocks[old]);
            // A block that only the one before it leads to goes on where that ends.
            let continues =
                entries[old] == 1 && blocks.last().is_some_and(|last| last.successors[..] == [BlockId::new(old)]);
            let start = if continues { blocks.pop().map(|last| last.points.start) } else { None };
            let start = start.unwrap_or(Point::new(statements.len()));
            statements.extend(draft.statements);
            if statements.len() == start.index() {
                let span = statements.last().map(|last| last.span).unwrap_or_default();
                statements.push(Statement { kind: StatementKind::Nothing, span, origin: Origin::Other });
            }
            new_ids[old] = BlockId::new(blocks.len());
            let points = start..Point::new(statements.len());
            blocks.push(Block {
                points,
                successors: draft.successors,
                predecessors: SmallVec::new(),
                floor: start,
                is_condition: draft.is_condition,
            });
        }
        for index in 0..blocks.len() {
            blocks[index].successors.iter_mut().for_each(|next| *next = new_ids[next.index()]);
            for next in blocks[index].successors.clone() {
                blocks[next.index()].predecessors.push(BlockId::new(index));
            }
        }
        find_floors(&mut blocks);
        self.escaping.sort_unstable();
        Body {
            kind,
            locals: self.locals,
            parameters: self.parameters,
            declared,
            escaping: self.escaping,
            after_empty_calls,
            captures,
            places: self.places,
            statements,
            blocks,
        }
    }

    /// For each call that gives an empty type, the first thing that would be done after it and on no other path.
    fn after_empty_calls(&self) -> Vec<AfterEmptyCall> {
        if self.empty_calls.is_empty() {
            return Vec::new();
        }
        let mut entries = vec![0u32; self.blocks.len()];
        self.blocks.iter().flat_map(|block| &block.successors).for_each(|next| entries[next.index()] += 1);
        let only_next = |block: &usize| match self.blocks[*block].successors[..] {
            [next] if entries[next.index()] == 1 => Some(next.index()),
            _ => None,
        };
        let does_something = |statement: &&Statement| match statement.kind {
            StatementKind::Assign(target, Rvalue::Use(Operand::Literal(_))) => self.places.ty(target) != Ty::UNIT,
            StatementKind::Assign(..) | StatementKind::Inspect(..) => true,
            _ => false,
        };
        let found = self.empty_calls.iter().filter_map(|&(call, block)| {
            let blocks = std::iter::successors(Some(block), only_next);
            let next = blocks.flat_map(|block| &self.blocks[block].statements).find(does_something)?;
            Some(AfterEmptyCall { call, next: next.span, is_definition: next.origin == Origin::Let })
        });
        found.collect()
    }
}

/// A block's floor is the start of the first block that it leads to, so the earliest blocks claim those behind them.
fn find_floors(blocks: &mut [Block]) {
    let mut is_claimed = vec![false; blocks.len()];
    for first in 0..blocks.len() {
        let (floor, mut pending) = (blocks[first].points.start, SmallVec::<[usize; 8]>::from_slice(&[first]));
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_claimed[block], true) {
                blocks[block].floor = floor;
                pending.extend(blocks[block].predecessors.iter().map(|earlier| earlier.index()));
            }
        }
    }
}
