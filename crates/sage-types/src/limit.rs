//! The limits past which a type is unknown.

use std::fmt;

/// Nodes, counted as a tree. Long parser combinators reach a few thousand.
pub(crate) const TYPE_SIZE: u32 = 50_000;
pub(crate) const TYPE_DEPTH: u8 = 200;
/// rustc's default recursion limit.
pub(crate) const SOLVER_DEPTH: usize = 128;
/// Of goals with variables, each of which leads to the next. It is more than any type is deep.
pub(crate) const GOAL_CHAIN: u16 = 256;
/// For one body. The largest real bodies take some tens of thousands.
pub(crate) const SOLVER_STEPS: u32 = 1_000_000;
/// Real chains have five or six steps; a cyclic `Deref` has no end.
pub(crate) const DEREFERENCES: usize = 32;

/// For a step in a chain of definitions, such as aliases or constants, which may be of any length.
pub fn with_room<T>(step: impl FnOnce() -> T) -> T {
    /// Enough for the deepest code of one item.
    const ROOM: usize = 32 << 20;
    stacker::maybe_grow(ROOM, 2 * ROOM, step)
}

/// One that a body has run into. It is displayed as a clause.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Limit {
    TypeSize,
    SolverDepth,
    SolverSteps,
    Dereferences,
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::TypeSize => {
                write!(formatter, "a type is past Sage's limit of {TYPE_SIZE} nodes or {TYPE_DEPTH} levels")
            }
            Limit::SolverDepth => {
                write!(formatter, "trait solving is past Sage's limit of {SOLVER_DEPTH} nested goals")
            }
            Limit::SolverSteps => write!(formatter, "trait solving is past Sage's limit of {SOLVER_STEPS} steps"),
            Limit::Dereferences => write!(formatter, "a look-up is past Sage's limit of {DEREFERENCES} dereferences"),
        }
    }
}
