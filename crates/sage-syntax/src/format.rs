//! The arguments that a format string uses.

use std::ops::Range;

use crate::literal::string_characters;
use crate::{Edition, Symbol, Token, TokenKind, sym};

/// One use of an argument. Ranges are bytes from the start of the literal token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatUse {
    pub argument: FormatArgument,
    /// The name of a trait of `core::fmt`; `None` for a width or a precision.
    pub format_trait: Option<&'static str>,
    /// What follows the `:` in a template of `asm!`.
    pub modifier: Option<char>,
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

/// A complaint, and the bytes of the literal token that it is about.
pub type FormatError = (String, Range<u32>);

/// For each placeholder: its value, then its width and precision if they are arguments.
pub fn format_pieces(literal: &Token) -> Result<Vec<FormatUse>, FormatError> {
    pieces(literal, Dialect::Format)
}

/// For a template of `asm!`. Its implicit arguments are numbered from 0, whatever templates came before it.
pub fn assembly_pieces(literal: &Token) -> Result<Vec<FormatUse>, FormatError> {
    pieces(literal, Dialect::Assembly)
}

#[derive(Copy, Clone, PartialEq, Eq)]
enum Dialect {
    Format,
    /// Only a modifier may follow the `:`.
    Assembly,
}

fn pieces(literal: &Token, dialect: Dialect) -> Result<Vec<FormatUse>, FormatError> {
    let mut characters = Vec::new();
    string_characters(literal, |range, character| characters.push((character, range.start as u32..range.end as u32)))
        .ok_or_else(|| ("format argument must be a string literal".to_owned(), 0..literal.width()))?;
    let mut parser = Parser { dialect, characters, position: 0, implicit: 0, huge_number: None };
    let mut uses = Vec::new();
    while let Some(character) = parser.peek(0) {
        let is_doubled = matches!(character, '{' | '}') && parser.peek(1) == Some(character);
        let parsed = match character {
            '{' if !is_doubled => parser.placeholder(&mut uses),
            '}' if !is_doubled => Err("unmatched `}` found".to_owned()),
            _ => {
                parser.position += 1 + usize::from(is_doubled);
                Ok(())
            }
        };
        if let Err(reason) = parsed {
            let end = parser.characters.last().map_or(0, |(_, bytes)| bytes.end);
            let bytes = parser.characters.get(parser.position).map_or(end..end + 1, |(_, bytes)| bytes.clone());
            return Err((format!("invalid format string: {reason}"), bytes));
        }
    }
    Ok(uses)
}

struct Parser {
    dialect: Dialect,
    characters: Vec<(char, Range<u32>)>,
    position: usize,
    /// The index of the next implicit argument.
    implicit: usize,
    /// Where the placeholder has one that is too large.
    huge_number: Option<usize>,
}

/// An argument, and where it is named.
type Mention = (FormatArgument, Option<Range<u32>>);

impl Parser {
    fn placeholder(&mut self, uses: &mut Vec<FormatUse>) -> Result<(), String> {
        let start = self.position;
        self.position += 1;
        self.run(char::is_whitespace);
        let value = self.argument();
        if value.as_ref().is_some_and(|(value, _)| *value == FormatArgument::Name(sym::UNDERSCORE)) {
            self.position -= 1;
            return Err("invalid argument name `_`".to_owned());
        }
        self.run(char::is_whitespace);
        let (mut counts, mut format_trait) = ([None, None], "Display");
        let mut modifier = None;
        if self.dialect == Dialect::Assembly && self.eat(':') {
            modifier = self.peek(0).filter(|letter| letter.is_alphabetic());
            self.position += usize::from(modifier.is_some());
        } else if self.eat(':') {
            counts = self.width_and_precision();
            format_trait = self.format_trait()?;
        }
        self.run(char::is_whitespace);
        if !self.eat('}') {
            return Err(self.peek(0).map_or("expected `}` but string was terminated".to_owned(), |found| {
                format!("expected `}}`, found `{found}`")
            }));
        }
        if let Some(number) = self.huge_number.take() {
            self.position = number;
            return Err("this number does not fit into the type `u16`".to_owned());
        }
        let placeholder = self.bytes_since(start);
        let is_implicit = value.is_none();
        let value = value.unwrap_or_else(|| self.next_implicit());
        let counts = counts.into_iter().flatten().map(|count| (count, None));
        uses.extend(std::iter::once((value, Some(format_trait))).chain(counts).map(
            |((argument, name), format_trait)| FormatUse {
                argument,
                format_trait,
                modifier,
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
            other => {
                self.position -= other.chars().count();
                return Err(format!("unknown format trait `{other}`"));
            }
        })
    }

    fn argument(&mut self) -> Option<Mention> {
        let start = self.position;
        if self.peek(0)?.is_ascii_digit() {
            let number = self.run(|digit| digit.is_ascii_digit()).parse::<u16>();
            self.huge_number = self.huge_number.or(number.is_err().then_some(start));
            return Some((FormatArgument::Index(number.unwrap_or_default().into()), None));
        }
        let name = self.run(unicode_ident::is_xid_continue);
        (!name.is_empty()).then(|| {
            (
                FormatArgument::Name(Token::word(TokenKind::Ident, &name, Edition::E2021, 0).symbol()),
                Some(self.bytes_since(start)),
            )
        })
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
