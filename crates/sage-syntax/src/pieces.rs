//! A file's text as the lints about its characters see it: with its comments, and before any delimiter is paired.

use std::ops::Range;

use ra_ap_rustc_lexer::{self as raw, FrontmatterAllowed};

use crate::without_prologue;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Comment,
    /// One line, or one block.
    DocComment,
    Literal,
    /// Raw or not.
    Identifier,
    /// A word directly before a quote or a `#`, which is two tokens only before the 2021 edition.
    Prefix,
}

/// White space, punctuation and lifetimes are left out. Ranges are bytes of the text.
pub fn pieces(text: &str) -> impl Iterator<Item = (Piece, Range<u32>)> {
    use raw::{LiteralKind, TokenKind};
    let code = without_prologue(text);
    let mut end = (text.len() - code.len()) as u32;
    raw::tokenize(code, FrontmatterAllowed::No).flat_map(move |token| {
        let start = end;
        end += token.len;
        let piece = match token.kind {
            TokenKind::LineComment { doc_style } | TokenKind::BlockComment { doc_style, .. } => {
                Some(if doc_style.is_some() { Piece::DocComment } else { Piece::Comment })
            }
            TokenKind::Literal { .. } => Some(Piece::Literal),
            TokenKind::Ident | TokenKind::RawIdent => Some(Piece::Identifier),
            TokenKind::UnknownPrefix | TokenKind::UnknownPrefixLifetime => Some(Piece::Prefix),
            _ => None,
        };
        let prefix = match token.kind {
            TokenKind::Literal { kind: LiteralKind::CStr { .. }, .. } => Some(start..start + 1),
            TokenKind::Literal { kind: LiteralKind::RawCStr { .. }, .. } => Some(start..start + 2),
            TokenKind::RawLifetime => Some(start..start + 3),
            _ => None,
        };
        prefix.map(|range| (Piece::Prefix, range)).into_iter().chain(piece.map(|piece| (piece, start..end)))
    })
}
