//! Small readers of token slices, for the syntax that is not worth a run of the parser.

use std::borrow::Cow;

use sage_syntax::{Edition, Spacing, Symbol, Token, TokenKind, link, trees};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::id::{CrateId, mix};
use crate::span::RelativeSpan;

/// What stands between the delimiters of the group that starts the slice; nothing if no group does.
pub fn inside(tokens: &[Token]) -> &[Token] {
    tokens.first().and_then(|open| tokens.get(1..open.tree_len() - 1)).unwrap_or_default()
}

/// The tokens without the delimiters of invisible groups.
pub fn visible(tokens: &[Token]) -> Cow<'_, [Token]> {
    if !tokens.iter().any(Token::is_invisible) {
        return Cow::Borrowed(tokens);
    }
    let mut kept: Vec<Token> = tokens.iter().filter(|token| !token.is_invisible()).copied().collect();
    link(&mut kept);
    Cow::Owned(kept)
}

/// What is left when invisible groups that hold the whole slice are taken off.
pub fn unwrapped(mut tokens: &[Token]) -> &[Token] {
    while tokens.first().is_some_and(|open| open.is_invisible() && open.tree_len() == tokens.len()) {
        tokens = inside(tokens);
    }
    tokens
}

/// The parts between top-level commas, leaving out empty ones.
pub fn split_commas(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    let commas = trees(tokens).filter(|(_, tree)| tree[0].is_punct(b',')).map(|(index, _)| index);
    let mut start = 0;
    let parts = commas.chain([tokens.len()]).map(move |end| &tokens[std::mem::replace(&mut start, end + 1)..end]);
    parts.filter(|part| !part.is_empty())
}

/// How many tokens the field, variant or generic parameter that starts the slice has, without its comma.
/// Commas between angle brackets do not end it; a `>` that closes nothing does.
pub fn element_len(tokens: &[Token]) -> usize {
    let (mut angles, mut in_value) = (0, false);
    for (index, tree) in trees(tokens) {
        match tree[0].kind {
            TokenKind::Punct(b',') if angles == 0 => return index,
            TokenKind::Punct(b'=') if angles == 0 => in_value = true,
            // In a discriminant, `<` compares or shifts unless it follows `::`.
            TokenKind::Punct(b'<') if !in_value || angles > 0 || tokens[index - 1].is_punct(b':') => angles += 1,
            TokenKind::Punct(b'>') if ends_arrow(tokens, index) => {}
            TokenKind::Punct(b'>') if angles > 0 => angles -= 1,
            TokenKind::Punct(b'>') if !in_value => return index,
            _ => {}
        }
    }
    tokens.len()
}

/// The fields or variants between a pair of delimiters.
pub fn elements(mut tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    std::iter::from_fn(move || {
        let (element, rest) = tokens.split_at(element_len(tokens));
        (!std::mem::replace(&mut tokens, rest.get(1..).unwrap_or_default()).is_empty()).then_some(element)
    })
}

/// Whether the `>` at `index` is the end of a `->`.
pub fn ends_arrow(tokens: &[Token], index: usize) -> bool {
    index > 0 && tokens[index - 1].is_punct(b'-') && tokens[index - 1].is_joint()
}

pub fn starts_with_separator(tokens: &[Token]) -> bool {
    matches!(tokens, [first, second, ..] if first.is_punct(b':') && second.is_punct(b':'))
}

/// The bytes that the tokens cover, in their own coordinates.
pub fn span_of(tokens: &[Token]) -> RelativeSpan {
    RelativeSpan { start: tokens.first().map_or(0, |first| first.start), end: tokens.last().map_or(0, Token::end) }
}

/// A stable hash of what the tokens spell, whatever their places, marks and spacing.
pub fn hash_tokens(tokens: &[Token]) -> u64 {
    tokens.iter().fold(0, |hash, token| match token.kind {
        _ if token.is_invisible() => hash,
        TokenKind::Doc { .. } => hash,
        TokenKind::Punct(character) => mix(hash, character.into()),
        TokenKind::Open(_) => mix(hash, b'('.into()),
        TokenKind::Close(_) => mix(hash, b')'.into()),
        _ => mix(hash, token.symbol().stable_hash()),
    })
}

/// The tokens with their places forgotten, for values that must not change when white space does.
pub fn placeless(tokens: &[Token]) -> impl Iterator<Item = Token> {
    tokens.iter().copied().map(|mut token| {
        token.start = 0;
        if token.spacing == Spacing::OneLine {
            token.spacing = Spacing::Alone;
        }
        token
    })
}

/// The place of a token or, past the last, the empty place after that one.
pub fn token_or_end(tokens: &[Token], index: u32) -> Option<RelativeSpan> {
    let end = tokens.last()?.end();
    Some(tokens.get(index as usize).map_or((end..end).into(), |token| span_of(&[*token])))
}

/// A path without generic arguments or spans: what imports and macro calls have.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SimplePath {
    pub anchor: Anchor,
    pub segments: SmallVec<[Symbol; 4]>,
    /// Of its first token.
    pub edition: Edition,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Anchor {
    Plain,
    /// `::a`
    Global,
    /// `$crate::a`
    Crate(CrateId),
}

impl Anchor {
    /// Of the path that starts the slice.
    pub fn of(tokens: &[Token]) -> Anchor {
        match tokens.iter().find(|token| !token.is_invisible()) {
            Some(first) if first.is_punct(b':') => Anchor::Global,
            first => first.and_then(Token::crate_number).map_or(Anchor::Plain, |number| Anchor::Crate(CrateId(number))),
        }
    }
}

impl SimplePath {
    /// `tokens` must be the path and nothing more.
    pub fn of(tokens: &[Token]) -> SimplePath {
        SimplePath {
            anchor: Anchor::of(tokens),
            segments: tokens.iter().filter_map(Token::ident).collect(),
            edition: tokens.iter().find(|token| !token.is_invisible()).map_or(Edition::E2024, |first| first.edition),
        }
    }

    /// The name, if the path is nothing else.
    pub fn lone_name(&self) -> Option<Symbol> {
        match self.segments[..] {
            [name] if self.anchor == Anchor::Plain => Some(name),
            _ => None,
        }
    }
}

impl std::fmt::Display for SimplePath {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let segments: Vec<&str> = self.segments.iter().map(|segment| segment.as_str()).collect();
        formatter.write_str(&segments.join("::"))
    }
}

/// How many tokens the simple path that starts the slice has.
pub fn path_len(tokens: &[Token]) -> usize {
    let mut length = if starts_with_separator(tokens) { 2 } else { 0 };
    while let Some(token) = tokens.get(length) {
        if token.ident().is_none() && token.kind != TokenKind::DollarCrate && !token.is_invisible() {
            break;
        }
        length += token.tree_len();
        if !tokens.get(length..).is_some_and(starts_with_separator) {
            break;
        }
        length += 2;
    }
    length
}
