//! The arguments that a format string uses.

use std::ops::Range;

use crate::literal::string_characters;
use crate::{Symbol, Token};

/// One use of an argument. Ranges are bytes from the start of the literal token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatUse {
    pub argument: FormatArgument,
    /// The name of a trait of `core::fmt`; `None` for a width or a precision.
    pub format_trait: Option<&'static str>,
    /// The name, or else the braces.
    pub range: Range<u32>,
    pub placeholder: Range<u32>,
    /// Whether it is the value of a placeholder that has neither a name nor a number.
    pub is_implicit: bool,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum FormatArgument {
    /// Implicit arguments are numbered too.
    Index(usize),
    Name(Symbol),
}

/// For each placeholder: its value, then its width and precision if they are arguments.
pub fn format_pieces(literal: &Token) -> Result<Vec<FormatUse>, String> {
    let mut characters = Vec::new();
    string_characters(literal, |range, character| characters.push((character, range.start as u32..range.end as u32)))
        .ok_or("format argument must be a string literal")?;
    let mut parser = Parser { characters, position: 0, implicit: 0 };
    let mut uses = Vec::new();
    while let Some(character) = parser.peek(0) {
        match character {
            '{' | '}' if parser.peek(1) == Some(character) => parser.position += 2,
            '{' => parser.placeholder(&mut uses).map_err(|reason| format!("invalid format string: {reason}"))?,
            '}' => return Err("invalid format string: unmatched `}` found".to_owned()),
            _ => parser.position += 1,
        }
    }
    Ok(uses)
}

struct Parser {
    characters: Vec<(char, Range<u32>)>,
    position: usize,
    /// The index of the next implicit argument.
    implicit: usize,
}

/// An argument, and where it is named.
type Mention = (FormatArgument, Option<Range<u32>>);

impl Parser {
    fn placeholder(&mut self, uses: &mut Vec<FormatUse>) -> Result<(), String> {
        let start = self.position;
        self.position += 1;
        self.run(char::is_whitespace);
        let value = self.argument();
        self.run(char::is_whitespace);
        let (mut counts, mut format_trait) = ([None, None], "Display");
        if self.eat(':') {
            counts = self.width_and_precision();
            format_trait = self.format_trait()?;
        }
        self.run(char::is_whitespace);
        if !self.eat('}') {
            return Err(self.peek(0).map_or("expected `}` but string was terminated".to_owned(), |found| {
                format!("expected `}}`, found `{found}`")
            }));
        }
        let placeholder = self.bytes_since(start);
        let is_implicit = value.is_none();
        let value = value.unwrap_or_else(|| self.next_implicit());
        let counts = counts.into_iter().flatten().map(|count| (count, None));
        uses.extend(std::iter::once((value, Some(format_trait))).chain(counts).map(
            |((argument, name), format_trait)| FormatUse {
                argument,
                format_trait,
                range: name.unwrap_or(placeholder.clone()),
                placeholder: placeholder.clone(),
                is_implicit: is_implicit && format_trait.is_some(),
            },
        ));
        Ok(())
    }

    fn width_and_precision(&mut self) -> [Option<Mention>; 2] {
        let is_alignment = |character| matches!(character, Some('<' | '^' | '>'));
        self.position += if is_alignment(self.peek(1)) { 2 } else { usize::from(is_alignment(self.peek(0))) };
        let _ = self.eat('+') || self.eat('-');
        self.eat('#');
        if self.peek(1) != Some('$') {
            self.eat('0');
        }
        let width = self.count();
        let precision = self.eat('.').then(|| if self.eat('*') { Some(self.next_implicit()) } else { self.count() });
        [width, precision.flatten()]
    }

    /// Passes a width or a precision, and returns its argument if it has one.
    fn count(&mut self) -> Option<Mention> {
        let start = self.position;
        let mention = self.argument()?;
        if self.eat('$') {
            return Some(mention);
        }
        if matches!(mention.0, FormatArgument::Name(_)) {
            self.position = start;
        }
        None
    }

    fn format_trait(&mut self) -> Result<&'static str, String> {
        Ok(match self.run(|character| character.is_alphanumeric() || character == '?').as_str() {
            "" => "Display",
            "?" | "x?" | "X?" => "Debug",
            "x" => "LowerHex",
            "X" => "UpperHex",
            "o" => "Octal",
            "b" => "Binary",
            "e" => "LowerExp",
            "E" => "UpperExp",
            "p" => "Pointer",
            other => return Err(format!("unknown format trait `{other}`")),
        })
    }

    fn argument(&mut self) -> Option<Mention> {
        let start = self.position;
        if self.peek(0)?.is_ascii_digit() {
            return Some((
                FormatArgument::Index(self.run(|digit| digit.is_ascii_digit()).parse().unwrap_or(usize::MAX)),
                None,
            ));
        }
        let name = self.run(unicode_ident::is_xid_continue);
        (!name.is_empty()).then(|| (FormatArgument::Name(Symbol::new(&name)), Some(self.bytes_since(start))))
    }

    fn next_implicit(&mut self) -> Mention {
        self.implicit += 1;
        (FormatArgument::Index(self.implicit - 1), None)
    }

    fn run(&mut self, belongs: impl Fn(char) -> bool) -> String {
        let mut text = String::new();
        while let Some(character) = self.peek(0).filter(|character| belongs(*character)) {
            text.push(character);
            self.position += 1;
        }
        text
    }

    fn eat(&mut self, expected: char) -> bool {
        let is_there = self.peek(0) == Some(expected);
        self.position += usize::from(is_there);
        is_there
    }

    fn peek(&self, distance: usize) -> Option<char> {
        self.characters.get(self.position + distance).map(|(character, _)| *character)
    }

    fn bytes_since(&self, start: usize) -> Range<u32> {
        self.characters[start].1.start..self.characters[self.position - 1].1.end
    }
}
