//! Goals whose proof has no end, which rustc rejects whatever its `recursion_limit` is.

use super::{Evaluation, Solver};
use crate::ty::{Flags, Head, Ty};

/// By so many levels a goal must have grown to count as growing for ever.
const GROWTH: u8 = 64;
const CHAIN_LIMIT: usize = 512;

impl Solver<'_> {
    /// Whether a proof of it may rest on itself.
    pub(super) fn is_coinductive(&self, goal: Ty) -> bool {
        goal.head() == Head::Implements(self.lang.sized) || self.is_auto_trait(goal)
    }

    /// For a goal that could not be decided: whether the one impl that fits leads back to it, or to ever larger goals.
    pub fn overflows(&mut self, root: Ty) -> bool {
        let mut chain = vec![root];
        while let Some(&goal) =
            chain.last().filter(|goal| !goal.has(Flags::VARIABLE | Flags::UNKNOWN | Flags::UNEVALUATED))
        {
            let next = self.probe(|solver| {
                let start = solver.queue.len();
                solver.expand(goal).ok()?;
                let nested = solver.queue.split_off(start);
                let undecided = nested.into_iter().find(|&inner| solver.evaluate(inner) == Evaluation::Unknown)?;
                Some(solver.table.finish(undecided))
            });
            match next {
                Some(next) if chain.contains(&next) => return !self.is_coinductive(next),
                Some(next) if next.depth().saturating_sub(root.depth()) > GROWTH => return true,
                Some(next) if chain.len() < CHAIN_LIMIT => chain.push(next),
                _ => break,
            }
        }
        false
    }
}
