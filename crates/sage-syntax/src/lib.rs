//! Internal to Sage: text to tokens, tokens to syntax trees, and the macros that need nothing but tokens.
//!
//! This crate knows neither salsa nor files.

mod balance;
mod lexer;
mod symbol;
mod token;

pub use lexer::{LexError, Lexed, lex};
pub use symbol::{Symbol, sym};
pub use token::{Delimiter, Edition, Fragment, LiteralKind, Mark, Origin, Spacing, Token, TokenKind, link, trees};
