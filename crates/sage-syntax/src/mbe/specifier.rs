//! Fragment specifiers: what each may begin with, and how far it reaches.

use crate::scan::{Scanned, Scanner};
use crate::{Edition, Fragment, Token, TokenKind, sym};

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Specifier {
    Block,
    Expr,
    /// Does not begin with `_` or `const`.
    Expr2021,
    Ident,
    Item,
    Lifetime,
    Literal,
    Meta,
    Pattern,
    /// Has no `|` at its top level.
    PatternParameter,
    Path,
    Statement,
    TokenTree,
    Type,
    Visibility,
    /// `$($name:tt)*` up to the end of its group, captured as one run because it is only ever transcribed as one.
    Rest {
        may_be_empty: bool,
    },
}

impl Specifier {
    pub fn named(token: &Token) -> Option<Specifier> {
        Some(match token.ident()?.as_str() {
            "block" => Specifier::Block,
            "expr" if token.edition >= Edition::E2024 => Specifier::Expr,
            "expr" | "expr_2021" => Specifier::Expr2021,
            "ident" => Specifier::Ident,
            "item" => Specifier::Item,
            "lifetime" => Specifier::Lifetime,
            "literal" => Specifier::Literal,
            "meta" => Specifier::Meta,
            "pat" if token.edition >= Edition::E2021 => Specifier::Pattern,
            "pat" | "pat_param" => Specifier::PatternParameter,
            "path" => Specifier::Path,
            "stmt" => Specifier::Statement,
            "tt" => Specifier::TokenTree,
            "ty" => Specifier::Type,
            "vis" => Specifier::Visibility,
            _ => return None,
        })
    }

    /// The matcher commits to a fragment on this alone.
    pub fn may_begin(self, input: Scanner<'_>) -> bool {
        let Some(kind) = input.kind() else { return false };
        let is_word = matches!(kind, TokenKind::Ident | TokenKind::RawIdent | TokenKind::DollarCrate);
        match self {
            Specifier::Item | Specifier::Statement | Specifier::TokenTree | Specifier::Rest { .. } => true,
            Specifier::Block => input.at_block(),
            Specifier::Expr => input.at_expression() && input.word() != sym::LET,
            Specifier::Expr2021 => {
                input.at_expression() && !matches!(input.word(), sym::LET | sym::CONST | sym::UNDERSCORE)
            }
            Specifier::Ident => is_word && input.word() != sym::UNDERSCORE,
            Specifier::Lifetime => kind == TokenKind::Lifetime,
            Specifier::Literal => input.at_literal(),
            Specifier::Meta | Specifier::Path => {
                is_word
                    || input.operator() == "::"
                    || matches!(input.fragment(), Some(Fragment::Path | Fragment::Meta | Fragment::Type))
            }
            Specifier::Pattern => input.at_pattern() || input.operator() == "|",
            Specifier::PatternParameter => input.at_pattern(),
            Specifier::Type => input.at_type(),
            Specifier::Visibility => {
                is_word || kind == TokenKind::Punct(b',') || input.at_type() || input.fragment().is_some()
            }
        }
    }

    pub fn scan(self, input: &mut Scanner<'_>) -> Scanned {
        match self {
            Specifier::Block | Specifier::Ident | Specifier::Lifetime => return input.bump(),
            Specifier::Expr | Specifier::Expr2021 => return input.expression(),
            Specifier::Item => return input.item(),
            Specifier::Literal => return input.literal(),
            Specifier::Meta => return input.meta(),
            Specifier::Pattern => return input.pattern_with_alternatives(),
            Specifier::PatternParameter => return input.single_pattern(),
            Specifier::Path => return input.type_path(),
            Specifier::Statement => return input.statement(),
            Specifier::TokenTree => return input.token_tree(),
            Specifier::Type => return input.type_with_bounds(),
            Specifier::Visibility => input.visibility(),
            Specifier::Rest { .. } => while input.bump().is_some() {},
        }
        Some(())
    }

    /// The invisible group in which a capture is transcribed.
    pub fn group(self) -> Option<Fragment> {
        Some(match self {
            Specifier::Block => Fragment::Block,
            Specifier::Expr | Specifier::Expr2021 => Fragment::Expr,
            Specifier::Item => Fragment::Item,
            Specifier::Literal => Fragment::Literal,
            Specifier::Meta => Fragment::Meta,
            Specifier::Pattern | Specifier::PatternParameter => Fragment::Pattern,
            Specifier::Path => Fragment::Path,
            Specifier::Statement => Fragment::Statement,
            Specifier::Type => Fragment::Type,
            Specifier::Visibility => Fragment::Visibility,
            Specifier::Ident | Specifier::Lifetime | Specifier::TokenTree | Specifier::Rest { .. } => return None,
        })
    }
}
