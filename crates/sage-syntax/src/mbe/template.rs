//! The right side of a rule.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::pattern::{Names, Pattern, VariableId};
use super::repetition::{Name, Repetition, name_at, repetition_at};
use super::specifier::Specifier;
use crate::scan::{Scanner, operator};
use crate::{Delimiter, Origin, Spacing, Symbol, Token, TokenKind, literal_text, sym};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Template {
    /// The definition's own tokens, each with its origin in `start`.
    pub tokens: Vec<Token>,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    /// Of [`Template::tokens`].
    Tokens(Range<usize>),
    /// With its name in the definition, whose `start` is the index of its `$` there.
    Variable(VariableId, Token),
    /// Holds the word `crate`.
    DollarCrate(Token),
    /// Stands before a lone `name!`, and holds the name.
    LocalMacro(Token),
    Repeat(Box<Repeat>),
    /// `${..}`, with the function's name.
    Function(Token, Function),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Repeat {
    pub pieces: Vec<Piece>,
    pub separator: Range<usize>,
    /// The variables inside that still repeat at this depth, and so give the number of rounds.
    pub drivers: Vec<VariableId>,
    pub may_be_empty: bool,
    /// The index of its `(` in the definition.
    pub opener: u32,
}

/// Each number counts repetitions from the innermost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Function {
    Count(VariableId, usize),
    Index(usize),
    Len(usize),
    Concat(Box<[Word]>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Text(String),
    Variable(VariableId, Symbol),
}

/// The names that a template uses other than as `$($name)*`.
pub(super) fn iterated_names(tokens: &[Token]) -> FxHashSet<Name> {
    let mut names = FxHashSet::default();
    let mut index = 0;
    while index < tokens.len() {
        if tokens[index].is_punct(b'$') {
            match repetition_at(tokens, index, 0) {
                Ok(Some(repetition)) if repetition.lone_name(tokens).is_some() => index = repetition.body.end,
                _ => names.extend(name_at(tokens, index)),
            }
        }
        index += 1;
    }
    names
}

pub(super) fn parse(
    tokens: &[Token],
    range: Range<usize>,
    pattern: &Pattern,
    names: &Names,
) -> Result<Template, String> {
    let mut parser = Parser { tokens, pattern, names, kept: Vec::with_capacity(range.len()), used: Vec::new() };
    let pieces = parser.sequence(range, 0)?;
    Ok(Template { tokens: parser.kept, pieces })
}

struct Parser<'a> {
    tokens: &'a [Token],
    pattern: &'a Pattern,
    names: &'a Names,
    kept: Vec<Token>,
    /// Every use of a variable so far.
    used: Vec<VariableId>,
}

impl Parser<'_> {
    fn sequence(&mut self, range: Range<usize>, depth: usize) -> Result<Vec<Piece>, String> {
        let mut pieces = Vec::new();
        let mut index = range.start;
        while index < range.end {
            if self.tokens[index].is_punct(b'$') {
                if let Some(end) = self.dollar(index, depth, &mut pieces)? {
                    index = end;
                    continue;
                }
                index += usize::from(self.tokens[index + 1].is_punct(b'$'));
            } else if self.is_lone_macro_name(index) {
                pieces.push(Piece::LocalMacro(self.own(index)));
            }
            let kept = self.keep(index..index + 1);
            match pieces.last_mut() {
                Some(Piece::Tokens(run)) => run.end = kept.end,
                _ => pieces.push(Piece::Tokens(kept)),
            }
            index += 1;
        }
        Ok(pieces)
    }

    /// Returns where the construct ends, or `None` if the `$` stands for itself.
    fn dollar(&mut self, index: usize, depth: usize, pieces: &mut Vec<Piece>) -> Result<Option<usize>, String> {
        if let Some(repetition) = repetition_at(self.tokens, index, depth)? {
            pieces.push(self.repetition(&repetition, depth)?);
            return Ok(Some(repetition.end));
        }
        let next = &self.tokens[index + 1];
        if next.kind == TokenKind::Open(Delimiter::Brace) {
            pieces.extend(self.function(index + 2).ok_or("malformed metavariable expression")?);
        } else if next.is_word(sym::CRATE) {
            pieces.push(Piece::DollarCrate(self.own(index + 1)));
        } else if let Some(variable) = self.use_variable(index) {
            let mut name = *next;
            name.start = index as u32;
            pieces.push(Piece::Variable(variable, name));
        } else {
            return Ok(None);
        }
        Ok(Some(index + 1 + next.tree_len()))
    }

    fn repetition(&mut self, repetition: &Repetition, depth: usize) -> Result<Piece, String> {
        let pattern = self.pattern;
        let variable = |id: &VariableId| &pattern.variables[id.0 as usize];
        let first_use = self.used.len();
        let mut pieces = self.sequence(repetition.body.clone(), depth + 1)?;
        if let [Piece::Variable(id, _)] = &pieces[..]
            && matches!(variable(id).specifier, Specifier::Rest { .. })
            && repetition.lone_name(self.tokens).is_some()
        {
            return Ok(pieces.remove(0));
        }
        let mut drivers: Vec<_> =
            self.used[first_use..].iter().filter(|id| variable(id).repetitions.len() > depth).copied().collect();
        // Variables of one repetition agree on the number of rounds.
        drivers.sort_by_key(|id| variable(id).repetitions[depth].0);
        drivers.dedup_by_key(|id| variable(id).repetitions[depth]);
        let separator = self.keep(repetition.separator.clone());
        self.kept[separator.clone()].last_mut().into_iter().for_each(|last| last.spacing = Spacing::Alone);
        let (may_be_empty, opener) = (repetition.may_be_empty, repetition.body.start as u32 - 1);
        Ok(Piece::Repeat(Box::new(Repeat { pieces, separator, drivers, may_be_empty, opener })))
    }

    /// `None` if it is malformed, and no piece for `ignore`.
    fn function(&mut self, name: usize) -> Option<Option<Piece>> {
        if !Scanner::new(self.tokens, name).next().at(TokenKind::Open(Delimiter::Paren)) {
            return None;
        }
        let tokens = self.tokens;
        let arguments = name + 2;
        let end = name + tokens[name + 1].tree_len();
        let depth_at = |index: usize| if index < end { tokens[index].symbol().as_str().parse().ok() } else { Some(0) };
        let function = match tokens[name].ident()?.as_str() {
            "ignore" => return self.use_variable(arguments).map(|_| None),
            "count" => Function::Count(self.use_variable(arguments)?, depth_at(arguments + 3)?),
            "index" => Function::Index(depth_at(arguments)?),
            "len" => Function::Len(depth_at(arguments)?),
            "concat" => {
                let starts = (arguments..end).filter(|index| *index == arguments || tokens[index - 1].is_punct(b','));
                Function::Concat(starts.map(|index| self.word(index)).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        Some(Some(Piece::Function(self.own(name), function)))
    }

    fn word(&mut self, index: usize) -> Option<Word> {
        match self.use_variable(index) {
            Some(variable) => Some(Word::Variable(variable, self.tokens[index + 1].symbol())),
            None => self.tokens[index..].iter().take(2).find_map(word_text).map(Word::Text),
        }
    }

    fn use_variable(&mut self, dollar: usize) -> Option<VariableId> {
        let variable = *self.names.get(&name_at(self.tokens, dollar)?)?;
        self.used.push(variable);
        Some(variable)
    }

    fn is_lone_macro_name(&self, index: usize) -> bool {
        let [name, bang, arguments, ..] = &self.tokens[index..] else { return false };
        bang.is_punct(b'!')
            && name.ident().is_some()
            && !name.is_keyword()
            && !name.is_word(sym::MACRO_RULES)
            && matches!(arguments.kind, TokenKind::Open(_) | TokenKind::Punct(b'$'))
            && !self.tokens[index - 1].is_punct(b'$')
            && operator(&self.tokens[index.saturating_sub(2)..]) != "::"
    }

    fn keep(&mut self, range: Range<usize>) -> Range<usize> {
        let start = self.kept.len();
        for index in range {
            self.kept.push(self.own(index));
        }
        start..self.kept.len()
    }

    fn own(&self, index: usize) -> Token {
        let mut token = self.tokens[index];
        token.start = Origin::Definition(index as u32).encode();
        if token.spacing == Spacing::Missing || self.tokens[index + 1].is_punct(b'$') {
            token.spacing = Spacing::Alone;
        }
        token
    }
}

/// What a token adds to a `${concat(..)}`.
pub(super) fn word_text(token: &Token) -> Option<String> {
    token.ident().map(|name| name.as_str().to_owned()).or_else(|| literal_text(token))
}
