//! Writes out a template with what a match captured.

use std::ops::Range;

use smallvec::SmallVec;

use super::bindings::{Bindings, Capture};
use super::pattern::VariableId;
use super::template::{Function, Piece, Repeat, Template, Word, word_text};
use super::{ExpandOptions, MacroError, MacroErrorKind, OUTPUT_LIMIT};
use crate::{Delimiter, Edition, Fragment, LiteralKind, Origin, Spacing, Symbol, Token, TokenKind, link, sym};

/// For what `${concat}` makes. Other limits count tokens, and would let one token double without end.
const WORD_LIMIT: usize = 1024;

pub(super) fn transcribe(
    template: &Template,
    bindings: &Bindings<'_>,
    options: &ExpandOptions,
) -> Result<Vec<Token>, MacroError> {
    let output = Vec::with_capacity(template.tokens.len() + bindings.input.len() + 2 * template.pieces.len());
    let mut transcriber =
        Transcriber { template, bindings, options, output, indices: SmallVec::new(), lengths: SmallVec::new() };
    transcriber.pieces(&template.pieces)?;
    link(&mut transcriber.output);
    Ok(transcriber.output)
}

struct Transcriber<'a> {
    template: &'a Template,
    bindings: &'a Bindings<'a>,
    options: &'a ExpandOptions,
    output: Vec<Token>,
    /// The current round and the number of rounds of each repetition that is being written, outermost first.
    indices: SmallVec<[u32; 4]>,
    lengths: SmallVec<[u32; 4]>,
}

impl<'a> Transcriber<'a> {
    fn pieces(&mut self, pieces: &[Piece]) -> Result<(), MacroError> {
        for piece in pieces {
            match piece {
                Piece::Tokens(range) => self.own_tokens(range.clone()),
                Piece::Variable(variable, name) => self.variable(*variable, name)?,
                Piece::DollarCrate(word) => self.dollar_crate(word),
                Piece::LocalMacro(name) => self.local_macro_prefix(name),
                Piece::Repeat(repeat) => self.repeat(repeat)?,
                Piece::Function(name, function) => self.function(name, function)?,
            }
            if self.output.len() > OUTPUT_LIMIT {
                let message = format!("this expansion is larger than the limit of {OUTPUT_LIMIT} tokens");
                return Err(MacroError { message, kind: MacroErrorKind::Limit });
            }
        }
        Ok(())
    }

    fn own_tokens(&mut self, range: Range<usize>) {
        let mark = self.options.mark;
        self.output.extend(self.template.tokens[range].iter().map(|token| token.with_mark(token.mark.with(mark))));
    }

    fn variable(&mut self, variable: VariableId, name: &Token) -> Result<(), MacroError> {
        let capture = self.capture(variable, name.symbol()).map_err(|error| at(name.start, error.message))?;
        let attribute = &self.bindings.attributes[indices(&capture.attribute)];
        let mut range = indices(&capture.input);
        let group = self.bindings.variable(variable).specifier.group();
        if group.is_some_and(|group| is_rewrapped(&self.bindings.input[range.clone()], group)) {
            range = range.start + 1..range.end - 1;
        }
        let start = self.output.len();
        // The group has the hygiene of the `$name`, as has a name to which a proc macro gives the group's span.
        let mark = name.mark.with(self.options.mark);
        let delimiter = |kind| Token::new(kind, sym::EMPTY, Edition::E2021, Origin::Nowhere.encode()).with_mark(mark);
        self.output.extend(group.map(|group| delimiter(TokenKind::Open(Delimiter::Invisible(group)))));
        self.output.extend_from_slice(attribute);
        self.output.extend(self.bindings.input[range.clone()].iter().zip(range).map(|(token, index)| {
            let mut token = *token;
            token.start = Origin::Input(index as u32).encode();
            if token.spacing == Spacing::Missing {
                token.spacing = Spacing::Alone;
            }
            token
        }));
        if let Some(last) = self.output[start..].last_mut() {
            last.spacing = Spacing::Alone;
        }
        if let Some(group) = group {
            let mut close = delimiter(TokenKind::Close(Delimiter::Invisible(group)));
            if let [open, inside @ ..] = &mut self.output[start..]
                && let Some((first, last)) = inside.first().zip(inside.last())
            {
                (open.start, open.edition, close.start, close.edition) =
                    (Origin::Definition(name.start).encode(), first.edition, last.start, last.edition);
            }
            self.output.push(close);
        }
        Ok(())
    }

    fn capture(&self, variable: VariableId, name: Symbol) -> Result<&'a Capture, MacroError> {
        let capture = self.bindings.capture(variable, &self.indices);
        capture.ok_or_else(|| malformed(format!("variable `{name}` is still repeating at this depth")))
    }

    fn dollar_crate(&mut self, place: &Token) {
        self.push_at(place, Token::dollar_crate(self.options.crate_number, place.edition, place.start));
    }

    fn local_macro_prefix(&mut self, name: &Token) {
        if self.options.local_inner_macros {
            self.dollar_crate(name);
            for spacing in [Spacing::Joint, Spacing::Alone] {
                let mut colon = Token::new(TokenKind::Punct(b':'), sym::EMPTY, name.edition, name.start);
                colon.spacing = spacing;
                self.push_at(name, colon);
            }
        }
    }

    fn repeat(&mut self, repeat: &Repeat) -> Result<(), MacroError> {
        let depth = self.indices.len();
        let mut lengths =
            repeat.drivers.iter().map(|driver| self.bindings.rounds(*driver, &self.indices, depth + 1).len());
        let length = lengths
            .next()
            .ok_or_else(|| at(repeat.opener, "this repetition has no variable that repeats at its depth".to_owned()))?;
        if let Some(other) = lengths.find(|other| *other != length) {
            let message = format!("one variable of this repetition repeats {length} times, but another {other} times");
            return Err(at(repeat.opener, message));
        }
        if length == 0 && !repeat.may_be_empty {
            return Err(at(repeat.opener, "this must repeat at least once".to_owned()));
        }
        self.indices.push(0);
        self.lengths.push(length as u32);
        for index in 0..length as u32 {
            if index > 0 {
                self.own_tokens(repeat.separator.clone());
            }
            self.indices[depth] = index;
            self.pieces(&repeat.pieces)?;
        }
        self.indices.pop();
        self.lengths.pop();
        Ok(())
    }

    fn function(&mut self, name: &Token, function: &Function) -> Result<(), MacroError> {
        let number = match function {
            Function::Concat(words) => {
                let text = words.iter().map(|word| self.word(word)).collect::<Result<String, _>>()?;
                if text.len() > WORD_LIMIT {
                    let message = format!("this identifier is longer than the limit of {WORD_LIMIT} bytes");
                    return Err(MacroError { message, kind: MacroErrorKind::Limit });
                }
                self.push_at(name, Token::new(TokenKind::Ident, Symbol::new(&text), name.edition, name.start));
                return Ok(());
            }
            Function::Index(depth) => self.indices.iter().rev().nth(*depth).copied(),
            Function::Len(depth) => self.lengths.iter().rev().nth(*depth).copied(),
            Function::Count(variable, depth) => {
                let depth = self.bindings.variable(*variable).repetitions.len().checked_sub(*depth);
                depth.map(|depth| self.bindings.rounds(*variable, &self.indices, depth).len() as u32)
            }
        };
        let number =
            number.ok_or_else(|| malformed(format!("the depth given to `{}` is out of bounds", name.symbol())))?;
        let text = Symbol::new(&number.to_string());
        self.push_at(name, Token::new(TokenKind::Literal(LiteralKind::Int), text, name.edition, name.start));
        Ok(())
    }

    fn word(&self, word: &Word) -> Result<String, MacroError> {
        match word {
            Word::Text(text) => Ok(text.clone()),
            Word::Variable(variable, name) => {
                let tokens = &self.bindings.input[indices(&self.capture(*variable, *name)?.input)];
                tokens
                    .iter()
                    .find_map(word_text)
                    .ok_or_else(|| malformed(format!("`${name}` cannot be part of an identifier")))
            }
        }
    }

    /// Adds a token that has the hygiene of `place`, a token of the definition.
    fn push_at(&mut self, place: &Token, token: Token) {
        self.output.push(token.with_mark(place.mark.with(self.options.mark)));
    }
}

/// Whether the capture is itself one group that the new one replaces, so that passing a fragment on adds no depth.
fn is_rewrapped(capture: &[Token], group: Fragment) -> bool {
    let Some(first) = capture.first().filter(|first| first.tree_len() == capture.len()) else { return false };
    let TokenKind::Open(Delimiter::Invisible(old)) = first.kind else { return false };
    old == group
        || matches!(
            (old, group),
            (Fragment::Literal, Fragment::Expr)
                | (Fragment::Expr, Fragment::Literal)
                | (Fragment::Path, Fragment::Type)
                | (Fragment::Type, Fragment::Path)
        )
}

fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

fn at(token: u32, message: String) -> MacroError {
    MacroError { message, kind: MacroErrorKind::Transcription { token } }
}

fn malformed(message: String) -> MacroError {
    MacroError { message, kind: MacroErrorKind::Malformed }
}
