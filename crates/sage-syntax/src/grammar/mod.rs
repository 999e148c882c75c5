//! What rustc's lexer, parser and validation of syntax reject, at the places where rustc marks it.
//!
//! [`crate::parse`] makes a tree of anything, and lets much through. This pass builds nothing: it follows rustc's grammar,
//! and goes on after a mistake only where rustc does. It knows stable Rust, and what std's macros expand to.

mod attributes;
mod control;
mod cursor;
mod declarations;
mod expressions;
mod foreign;
mod functions;
mod generics;
mod imports;
mod items;
mod lexical;
mod macro_items;
mod macros;
mod numbers;
mod operands;
mod paths;
mod patterns;
mod records;
mod rules;
mod statements;
mod struct_literals;
mod suffixes;
mod traits;
mod types;
mod visibility;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use self::paths::PathPlace;
pub use self::rules::{Rule, Stage};
use crate::scan::Scanner;
use crate::{Entry, LexError, Spacing, Symbol, Token};

/// A rule of the language that some code breaks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mistake {
    pub rule: Rule,
    /// What fills the blank in the rule's words.
    pub subject: String,
    /// Whether rustc skips code because of it, so that nothing else can be said of the item.
    pub is_fatal: bool,
}

/// Each with its bytes, in the tokens' own coordinates.
pub type Mistakes = Vec<(Mistake, Range<u32>)>;

/// What an item stands in.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Holder {
    /// Or a block.
    Module,
    Trait,
    InherentImpl,
    TraitImpl,
    ExternBlock {
        is_unsafe: bool,
        abi: Symbol,
    },
}

/// The mistakes that count wherever they stand, even in code that a cfg turns off or that an attribute macro replaces.
/// `tokens` and `errors` are what the lexer gives for `text`.
pub fn file_mistakes(text: &str, tokens: &[Token], errors: &[LexError]) -> Mistakes {
    let mut found = lexical::mistakes(text, tokens);
    if let Some(last) = errors.last() {
        // After an unterminated literal, its text would be taken for code.
        found.retain(|(_, bytes)| bytes.end <= last.range.start);
        return found;
    }
    found.extend(Parser::run(tokens, Some(text), Parser::file));
    found.retain(|(mistake, _)| mistake.rule.stage().is_before_expansion());
    if let Some(marker) = found.first().and_then(|_| lexical::conflict_marker(text, tokens)) {
        found.retain(|(_, bytes)| bytes.end < marker.start);
        found.push((Mistake { is_fatal: true, ..Mistake::new(Rule::ConflictMarker, "") }, marker));
    }
    found
}

/// The items inside it are parsed, but not validated: that depends on their attributes.
pub fn item_mistakes(tokens: &[Token], holder: Holder) -> Mistakes {
    Parser::run(tokens, None, |parser| parser.lone_item(holder))
}

/// For the output of a macro in code.
pub fn code_mistakes(tokens: &[Token], entry: Entry) -> Mistakes {
    Parser::run(tokens, None, |parser| {
        match entry {
            Entry::Items => return parser.module_items(),
            Entry::Statements => return parser.statements(),
            // The call may be what is assigned to, or the length of an array.
            Entry::Expr => parser.length()?,
            Entry::Type => parser.ty().map(drop)?,
            Entry::Pattern => parser.alternatives().map(drop)?,
        }
        if parser.at_end() { Ok(()) } else { parser.fail_about(Rule::IgnoredOutput, parser.token(), &parser.found()) }
    })
}

/// Whether rustc rejects the rules of a `macro_rules!`, given without their delimiters.
pub fn has_faulty_rules(tokens: &[Token]) -> bool {
    Parser::run(tokens, None, Parser::rules).iter().any(|(mistake, _)| mistake.rule.stage() != Stage::Stability)
}

/// What is wrong with a literal's value or suffix, if it is used as one.
pub fn literal_mistake(token: &Token) -> Option<Mistake> {
    numbers::misused(token).map(|(rule, subject)| Mistake::new(rule, subject))
}

impl Mistake {
    pub(crate) fn new(rule: Rule, subject: &str) -> Mistake {
        Mistake { rule, subject: subject.to_owned(), is_fatal: false }
    }

    pub fn message(&self) -> String {
        self.rule.words().replacen("{}", &self.subject, 1)
    }
}

struct Parser<'t> {
    tokens: &'t [Token],
    at: Scanner<'t>,
    /// Only a whole file has it. rustc marks a missing `;` by where the lines end.
    text: Option<&'t str>,
    mistakes: Mistakes,
    depth: u32,
    /// How many more times it may go back.
    attempts_left: u32,
    /// Set at one of its limits. It then reports nothing.
    has_given_up: bool,
    in_nested_item: bool,
}

/// The mistake has been recorded, and the parser unwinds to where rustc would go on.
struct Stop;

type Parsed<T = ()> = Result<T, Stop>;

/// Attempts can nest, so without a limit broken code could take exponential time.
const ATTEMPT_LIMIT: u32 = 256;

impl<'t> Parser<'t> {
    fn run(tokens: &'t [Token], text: Option<&'t str>, parse: impl FnOnce(&mut Self) -> Parsed) -> Mistakes {
        let mut parser = Parser {
            tokens,
            at: Scanner::new(tokens, 0),
            text,
            mistakes: Vec::new(),
            depth: 0,
            attempts_left: ATTEMPT_LIMIT,
            has_given_up: false,
            in_nested_item: false,
        };
        let _ = parse(&mut parser);
        // rustc looks through a group that a proc macro has handled, and this parser does not.
        let has_dissolved_group = || tokens.iter().any(|token| token.spacing == Spacing::Dissolved);
        if parser.has_given_up || !parser.mistakes.is_empty() && has_dissolved_group() {
            return Vec::new();
        }
        parser.mistakes
    }
}
