//! Internal to Sage: text to tokens, tokens to syntax trees, and the macros that need nothing but tokens.
//!
//! This crate knows neither salsa nor files.

mod balance;
mod derive;
mod docs;
mod format;
mod grammar;
mod keyword;
mod layout;
mod lexer;
mod literal;
mod mbe;
mod parse;
mod pieces;
mod position;
mod precedence;
mod scan;
mod symbol;
mod token;
mod tree;

pub use derive::builtin_derive;
pub use docs::HeldDocs;
pub use format::{FormatArgument, FormatError, FormatUse, assembly_pieces, format_pieces};
pub use grammar::{
    Holder, Mistake, Mistakes, Rule, Stage, code_mistakes, file_mistakes, has_faulty_rules, item_mistakes,
    literal_mistake,
};
pub use layout::{display, lay_out, stringify, text_of};
pub use lexer::{LexError, LexErrorKind, Lexed, lex, lex_file, skim, without_prologue};
pub use literal::{
    character_value, doc_text, docs_to_attributes, integer_value, literal_text, split_suffix, string_bytes,
    string_characters, string_literal, string_value,
};
pub use mbe::{ExpandOptions, MacroError, MacroErrorKind, MacroRules, OUTPUT_LIMIT};
pub use parse::{Entry, NESTING_LIMIT, parse};
pub use pieces::{Piece, pieces};
pub use position::{line_and_column_after, without_byte_order_mark};
pub use ra_ap_parser::SyntaxKind;
pub use symbol::{Symbol, sym};
pub use token::{
    Delimiter, Edition, Fragment, LiteralKind, Mark, Origin, Spacing, Token, TokenKind, link, stable_hash, trees,
};
pub use tree::{Node, SyntaxError, Tree};
