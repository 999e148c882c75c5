//! Internal to Sage: text to tokens, tokens to syntax trees, and the macros that need nothing but tokens.
//!
//! This crate knows neither salsa nor files.

mod balance;
mod keyword;
mod lexer;
mod parse;
mod symbol;
mod token;
mod tree;

pub use lexer::{LexError, Lexed, lex};
pub use parse::{Entry, NESTING_LIMIT, parse};
pub use ra_ap_parser::SyntaxKind;
pub use symbol::{Symbol, sym};
pub use token::{Delimiter, Edition, Fragment, LiteralKind, Mark, Origin, Spacing, Token, TokenKind, link, trees};
pub use tree::{Node, SyntaxError, Tree};
