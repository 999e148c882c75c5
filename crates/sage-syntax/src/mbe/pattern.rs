//! The left side of a rule, compiled to the states of an automaton.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::repetition::{Name, Repetition, name_at, repetition_at};
use super::specifier::Specifier;
use crate::scan::operator;
use crate::{Token, TokenKind, sym};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Pattern {
    pub states: Vec<State>,
    pub variables: Vec<Variable>,
    pub repetitions: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Variable {
    pub specifier: Specifier,
    /// The repetitions around it, outermost first.
    pub repetitions: SmallVec<[RepetitionId; 4]>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(super) struct VariableId(pub u32);

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(super) struct RepetitionId(pub u32);

/// Each state leads to the one after it, unless it says otherwise.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(super) enum State {
    Token(Unit),
    Fragment(VariableId, Specifier),
    /// A repetition begins.
    Enter(RepetitionId),
    /// One round of a repetition begins.
    Iterate(RepetitionId),
    /// Leads to the given state too.
    Fork(u32),
    /// Leads to the given state only.
    Jump(u32),
    End,
}

/// A token as macros compare it: composite punctuation is one, and hygiene does not count.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(super) struct Unit {
    kind: TokenKind,
    text: u32,
    pub len: u8,
}

impl Unit {
    pub const POUND: Unit = Unit { kind: TokenKind::Punct(b'#'), text: b'#' as u32, len: 1 };

    pub fn first_of(tokens: &[Token]) -> Option<Unit> {
        let kind = tokens.first()?.kind;
        Some(match operator(tokens) {
            "" => Unit { kind, text: tokens[0].symbol().0, len: 1 },
            glued => Unit {
                kind,
                text: glued.bytes().fold(0, |text, byte| text << 8 | u32::from(byte)),
                len: glued.len() as u8,
            },
        })
    }
}

pub(super) type Names = FxHashMap<Name, VariableId>;

/// `iterated` has the names that the right side uses other than as `$($name)*`.
pub(super) fn parse(
    tokens: &[Token],
    range: Range<usize>,
    iterated: &FxHashSet<Name>,
) -> Result<(Pattern, Names), String> {
    let mut compiler =
        Compiler { tokens, iterated, pattern: Pattern::default(), names: Names::default(), around: SmallVec::new() };
    compiler.sequence(range)?;
    compiler.pattern.states.push(State::End);
    Ok((compiler.pattern, compiler.names))
}

struct Compiler<'a> {
    tokens: &'a [Token],
    iterated: &'a FxHashSet<Name>,
    pattern: Pattern,
    names: Names,
    around: SmallVec<[RepetitionId; 4]>,
}

impl Compiler<'_> {
    fn sequence(&mut self, range: Range<usize>) -> Result<(), String> {
        let mut index = range.start;
        while index < range.end {
            index = if let Some(repetition) = repetition_at(self.tokens, index, self.around.len())? {
                let ends_group = matches!(self.tokens[repetition.end].kind, TokenKind::Close(_))
                    && (repetition.end < range.end || self.around.is_empty());
                match self.rest_name(&repetition).filter(|_| ends_group) {
                    Some(name) => self.variable(name, Specifier::Rest { may_be_empty: repetition.may_be_empty })?,
                    None => self.repetition(&repetition)?,
                }
                repetition.end
            } else if let Some(name) = name_at(self.tokens, index).filter(|(name, _)| *name != sym::CRATE) {
                let specifier = self
                    .specifier_after(index)
                    .ok_or_else(|| format!("`${}` has no valid fragment specifier", name.0))?;
                self.variable(name, specifier)?;
                index + 4
            } else {
                self.token(index)
            };
        }
        Ok(())
    }

    fn token(&mut self, index: usize) -> usize {
        let (unit, len) = match (self.tokens[index].kind, Unit::first_of(&self.tokens[index..])) {
            (TokenKind::Doc { .. }, _) | (_, None) => return index + 1,
            _ if name_at(self.tokens, index).is_some() => (Unit { kind: TokenKind::DollarCrate, text: 0, len: 1 }, 2),
            (_, Some(unit)) => (unit, unit.len),
        };
        self.pattern.states.push(State::Token(unit));
        index + usize::from(len)
    }

    fn specifier_after(&self, dollar: usize) -> Option<Specifier> {
        self.tokens.get(dollar + 2).filter(|colon| colon.is_punct(b':'))?;
        Specifier::named(self.tokens.get(dollar + 3)?)
    }

    fn rest_name(&self, repetition: &Repetition) -> Option<Name> {
        let is_trees =
            repetition.body.len() == 4 && self.specifier_after(repetition.body.start) == Some(Specifier::TokenTree);
        name_at(self.tokens, repetition.body.start)
            .filter(|name| is_trees && repetition.is_plain() && !self.iterated.contains(name))
    }

    fn variable(&mut self, name: Name, specifier: Specifier) -> Result<(), String> {
        let id = VariableId(self.pattern.variables.len() as u32);
        if self.names.insert(name, id).is_some() {
            return Err(format!("duplicate matcher binding `${}`", name.0));
        }
        self.pattern.variables.push(Variable { specifier, repetitions: self.around.clone() });
        self.pattern.states.push(State::Fragment(id, specifier));
        Ok(())
    }

    fn repetition(&mut self, repetition: &Repetition) -> Result<(), String> {
        let id = RepetitionId(self.pattern.repetitions);
        self.pattern.repetitions += 1;
        self.push(State::Enter(id));
        let skip = repetition.may_be_empty.then(|| self.push(State::End));
        let round = self.push(State::Iterate(id));
        self.around.push(id);
        self.sequence(repetition.body.clone())?;
        self.around.pop();
        let stop = repetition.may_repeat.then(|| self.push(State::End));
        if repetition.may_repeat {
            self.pattern.states.extend(Unit::first_of(&self.tokens[repetition.separator.clone()]).map(State::Token));
            self.push(State::Jump(round));
        }
        for fork in skip.into_iter().chain(stop) {
            self.pattern.states[fork as usize] = State::Fork(self.pattern.states.len() as u32);
        }
        Ok(())
    }

    fn push(&mut self, state: State) -> u32 {
        self.pattern.states.push(state);
        self.pattern.states.len() as u32 - 1
    }
}
