//! What follows the name of an attribute, or of an entry in its list.

use sage_ir::attribute::Meta;
use sage_ir::tokens::{inside, split_commas, unwrapped};
use sage_syntax::{LiteralKind, Token, TokenKind, integer_value, split_suffix, string_value};

#[derive(Copy, Clone)]
pub(super) enum Input<'t> {
    Word,
    /// What follows the `=`.
    Value(&'t [Token]),
    /// What stands between the delimiters.
    List(&'t [Token]),
    /// Tokens of none of these forms.
    Other,
}

#[derive(Copy, Clone)]
pub(super) enum Entry<'t> {
    Literal(&'t Token),
    /// The name is empty for a path of several segments, and for tokens that are no path.
    Named(&'static str, Input<'t>),
}

impl<'t> Input<'t> {
    pub fn of(meta: Meta<'t>) -> Input<'t> {
        match meta.rest {
            [] => Input::Word,
            [equals, value @ ..] if equals.is_punct(b'=') && !value.is_empty() => Input::Value(value),
            [open, ..] if matches!(open.kind, TokenKind::Open(_)) && open.tree_len() == meta.rest.len() => {
                Input::List(inside(meta.rest))
            }
            _ => Input::Other,
        }
    }

    /// Whether it is `= "text"`, or `=` and a macro call, which may give a string.
    pub fn is_text(self) -> bool {
        matches!(self, Input::Value(value) if literal(value).is_none_or(|token| string_value(token).is_some()))
    }

    pub fn text(self) -> Option<String> {
        if let Input::Value(value) = self { string_value(literal(value)?) } else { None }
    }
}

impl<'t> Entry<'t> {
    pub fn of(tokens: &'t [Token]) -> Entry<'t> {
        let meta = Meta::of(tokens);
        literal(tokens).map_or_else(|| Entry::Named(meta.name().as_str(), Input::of(meta)), Entry::Literal)
    }

    /// The value of an integer without a suffix.
    pub fn integer(self) -> Option<u128> {
        let Entry::Literal(token @ Token { kind: TokenKind::Literal(LiteralKind::Int), .. }) = self else {
            return None;
        };
        integer_value(token.symbol().as_str()).filter(|_| split_suffix(token.symbol().as_str()).1.is_empty())
    }
}

pub(super) fn entries(list: &[Token]) -> impl Iterator<Item = Entry<'_>> {
    split_commas(list).map(Entry::of)
}

/// None unless the list has exactly one.
pub(super) fn only_entry(list: &[Token]) -> Option<Entry<'_>> {
    let mut all = entries(list);
    all.next().filter(|_| all.next().is_none())
}

pub(super) fn literal(tokens: &[Token]) -> Option<&Token> {
    let [token] = unwrapped(tokens) else { return None };
    let is_boolean = token.kind == TokenKind::Ident && matches!(token.symbol().as_str(), "true" | "false");
    (is_boolean || matches!(token.kind, TokenKind::Literal(_))).then_some(token)
}
