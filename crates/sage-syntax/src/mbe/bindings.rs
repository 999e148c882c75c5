//! What a successful match captured, in flat tables.
//!
//! The rounds of a repetition are numbered through the whole input. A repetition is entered once for each round of
//! the one around it, and a variable has one capture for each round of its innermost repetition.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::pattern::{Pattern, RepetitionId, Variable, VariableId};
use crate::Token;

pub(super) enum Event {
    Enter(RepetitionId),
    Iterate(RepetitionId),
    Capture(VariableId, Capture),
}

/// Tokens of the attribute that a doc comment stands for, followed by tokens of the input.
#[derive(Clone, Default)]
pub(super) struct Capture {
    pub attribute: Range<u32>,
    pub input: Range<u32>,
}

pub(super) struct Bindings<'a> {
    pub input: &'a [Token],
    pub attributes: &'a [Token],
    variables: &'a [Variable],
    /// For each repetition: the first round of each time that it was entered, and then the number of rounds.
    first_rounds: Table<u32>,
    captures: Table<Capture>,
}

/// Rows of known lengths in one vector, each filled from its end.
struct Table<T> {
    starts: Counts,
    cells: SmallVec<[T; 8]>,
}

type Counts = SmallVec<[u32; 8]>;

impl<'a> Bindings<'a> {
    /// `events` go from the last to the first.
    pub fn new(
        pattern: &'a Pattern,
        input: &'a [Token],
        attributes: &'a [Token],
        events: impl Iterator<Item = &'a Event> + Clone,
    ) -> Self {
        let mut entries: Counts = smallvec![1; pattern.repetitions as usize];
        let mut rounds: Counts = smallvec![0; pattern.repetitions as usize];
        let mut captured: Counts = smallvec![0; pattern.variables.len()];
        for event in events.clone() {
            match event {
                Event::Enter(repetition) => entries[repetition.0 as usize] += 1,
                Event::Iterate(repetition) => rounds[repetition.0 as usize] += 1,
                Event::Capture(variable, _) => captured[variable.0 as usize] += 1,
            }
        }
        let (mut first_rounds, mut captures) = (Table::new(entries), Table::new(captured));
        (0..).zip(&rounds).for_each(|(row, total)| first_rounds.prepend(row, *total));
        for event in events {
            match event {
                Event::Enter(repetition) => first_rounds.prepend(repetition.0, rounds[repetition.0 as usize]),
                Event::Iterate(repetition) => rounds[repetition.0 as usize] -= 1,
                Event::Capture(variable, capture) => captures.prepend(variable.0, capture.clone()),
            }
        }
        Bindings { input, attributes, variables: &pattern.variables, first_rounds, captures }
    }

    pub fn variable(&self, variable: VariableId) -> &Variable {
        &self.variables[variable.0 as usize]
    }

    /// `indices` has the current round of each repetition of the template. `None` if the variable repeats further.
    pub fn capture(&self, variable: VariableId, indices: &[u32]) -> Option<&Capture> {
        let depth = self.variable(variable).repetitions.len();
        (depth <= indices.len()).then(|| self.captures.get(variable.0, self.rounds(variable, indices, depth).start))
    }

    /// The rounds of the variable's repetition at `depth` (1 is the outermost) that lie within the current ones.
    pub fn rounds(&self, variable: VariableId, indices: &[u32], depth: usize) -> Range<u32> {
        let mut rounds = 0..1;
        for (level, repetition) in self.variable(variable).repetitions.iter().take(depth).enumerate() {
            let first = *self.first_rounds.get(repetition.0, rounds.start);
            rounds = match indices.get(level) {
                Some(index) => first + index..first + index + 1,
                None => first..*self.first_rounds.get(repetition.0, rounds.end),
            };
        }
        rounds
    }
}

impl<T: Clone + Default> Table<T> {
    fn new(mut lengths: Counts) -> Self {
        let mut total = 0;
        for length in &mut lengths {
            total += *length;
            *length = total;
        }
        Table { starts: lengths, cells: smallvec![T::default(); total as usize] }
    }

    fn prepend(&mut self, row: u32, value: T) {
        self.starts[row as usize] -= 1;
        self.cells[self.starts[row as usize] as usize] = value;
    }

    fn get(&self, row: u32, column: u32) -> &T {
        &self.cells[(self.starts[row as usize] + column) as usize]
    }
}
