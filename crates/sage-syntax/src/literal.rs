//! The values of literals and doc comments.

use std::ops::Range;

use rustc_literal_escaper::{EscapeError, unescape_char, unescape_str};

use crate::{Delimiter, LiteralKind, Spacing, Symbol, Token, TokenKind, link, sym};

/// The value of a string literal, raw or not. `None` for any other token, and for a bad escape.
pub fn string_value(token: &Token) -> Option<String> {
    let mut value = String::new();
    string_characters(token, |_, character| value.push(character))?;
    Some(value)
}

/// The literal whose value is `text`.
pub fn string_literal(text: &str) -> Symbol {
    Symbol::new(&format!("{text:?}"))
}

/// What `concat!` makes of a token.
pub fn literal_text(token: &Token) -> Option<String> {
    let text = token.symbol().as_str();
    match token.kind {
        TokenKind::Literal(LiteralKind::Str) => string_value(token),
        TokenKind::Literal(LiteralKind::Char) => {
            unescape_char(text.strip_prefix('\'')?.strip_suffix('\'')?).ok().map(String::from)
        }
        TokenKind::Literal(LiteralKind::Int | LiteralKind::Float) => {
            let digits = text.replace('_', "");
            let radix = match digits.get(..2) {
                Some("0x") => 16,
                Some("0o") => 8,
                Some("0b") => 2,
                _ => return digits.split(['i', 'u', 'f']).next().map(without_leading_zeros),
            };
            u128::from_str_radix(digits[2..].split(['i', 'u']).next()?, radix).ok().map(|value| value.to_string())
        }
        _ => (token.is_word(sym::TRUE) || token.is_word(sym::FALSE)).then(|| text.to_owned()),
    }
}

/// The text of a doc comment without its markers. Lines keep the space that follows `///`.
pub fn doc_text(token: &Token) -> String {
    let text = token.symbol().as_str();
    if text.starts_with("/*") {
        return text.get(3..text.len() - 2).unwrap_or_default().replace("\r\n", "\n");
    }
    let mut value = String::with_capacity(text.len());
    for line in text.lines().filter_map(|line| line.trim_start().get(3..)) {
        value.push_str(line);
        value.push('\n');
    }
    value.pop();
    value
}

/// The tokens as a procedural macro sees them, with one `#[doc = ".."]` for each doc line, and each token's old index.
pub fn docs_to_attributes(tokens: &[Token]) -> (Vec<Token>, Vec<u32>) {
    let (mut output, mut indices) = (Vec::with_capacity(tokens.len()), Vec::with_capacity(tokens.len()));
    for (token, index) in tokens.iter().zip(0..) {
        match token.kind {
            TokenKind::Doc { .. } if token.symbol().as_str().starts_with("/*") => {
                push_doc_attribute(&mut output, token, &doc_text(token), token.start);
            }
            TokenKind::Doc { .. } => {
                doc_text(token).split('\n').for_each(|line| push_doc_attribute(&mut output, token, line, token.start));
            }
            _ => output.push(*token),
        }
        indices.resize(output.len(), index);
    }
    link(&mut output);
    (output, indices)
}

/// Adds `#[doc = "text"]`, unlinked.
pub(crate) fn push_doc_attribute(output: &mut Vec<Token>, doc: &Token, text: &str, start: u32) {
    let token = |kind, symbol| Token::new(kind, symbol, doc.edition, start).with_mark(doc.mark);
    let mut pound = token(TokenKind::Punct(b'#'), sym::EMPTY);
    if doc.kind == (TokenKind::Doc { inner: true }) {
        pound.spacing = Spacing::Joint;
        output.extend([pound, token(TokenKind::Punct(b'!'), sym::EMPTY)]);
    } else {
        output.push(pound);
    }
    output.extend([
        token(TokenKind::Open(Delimiter::Bracket), sym::EMPTY),
        token(TokenKind::Ident, sym::DOC),
        token(TokenKind::Punct(b'='), sym::EMPTY),
        token(TokenKind::Literal(LiteralKind::Str), string_literal(text)),
        token(TokenKind::Close(Delimiter::Bracket), sym::EMPTY),
    ]);
}

/// Each character of a string literal's value, with the bytes of the token that spell it.
pub(crate) fn string_characters(token: &Token, mut each: impl FnMut(Range<usize>, char)) -> Option<()> {
    (token.kind == TokenKind::Literal(LiteralKind::Str)).then_some(())?;
    let text = token.symbol().as_str();
    let start = text.find('"')? + 1;
    let inside = text.get(start..text.rfind('"')?)?;
    if text.starts_with('r') {
        let characters = inside.char_indices().filter(|(offset, _)| !inside[*offset..].starts_with("\r\n"));
        characters
            .for_each(|(offset, character)| each(start + offset..start + offset + character.len_utf8(), character));
        return Some(());
    }
    // The unescaper expects CRLF to be LF already, so offsets after each such line break are one short.
    let breaks: Vec<usize> =
        inside.match_indices("\r\n").zip(0..).map(|((offset, _), earlier)| offset - earlier).collect();
    let mut is_valid = true;
    unescape_str(&inside.replace("\r\n", "\n"), |range, character: Result<char, EscapeError>| {
        let shift = start + breaks.partition_point(|offset| *offset <= range.start);
        match character {
            Ok(character) => each(range.start + shift..range.end + shift, character),
            Err(error) => is_valid &= !error.is_fatal(),
        }
    });
    is_valid.then_some(())
}

fn without_leading_zeros(number: &str) -> String {
    number.parse::<u128>().map_or_else(|_| number.to_owned(), |value| value.to_string())
}
