//! The values of literals and doc comments.

use std::ops::Range;

use rustc_literal_escaper::{EscapeError, MixedUnit, unescape_byte, unescape_c_str, unescape_char, unescape_str};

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
        TokenKind::Literal(LiteralKind::Char) => character_value(text).map(String::from),
        TokenKind::Literal(LiteralKind::Int) => integer_value(text).map(|value| value.to_string()),
        TokenKind::Literal(LiteralKind::Float) => Some(split_suffix(text).0.replace('_', "")),
        _ => (token.is_word(sym::TRUE) || token.is_word(sym::FALSE)).then(|| text.to_owned()),
    }
}

/// A number without its suffix, and the suffix.
pub fn split_suffix(number: &str) -> (&str, &str) {
    let letters: &[char] = if number.starts_with("0x") { &['i', 'u'] } else { &['i', 'u', 'f'] };
    number.split_at(number.find(letters).unwrap_or(number.len()))
}

pub fn integer_value(number: &str) -> Option<u128> {
    let digits = split_suffix(number).0.replace('_', "");
    match digits.split_at_checked(2) {
        Some(("0x", digits)) => u128::from_str_radix(digits, 16).ok(),
        Some(("0o", digits)) => u128::from_str_radix(digits, 8).ok(),
        Some(("0b", digits)) => u128::from_str_radix(digits, 2).ok(),
        _ => digits.parse().ok(),
    }
}

/// Of `'a'` or `b'a'`.
pub fn character_value(text: &str) -> Option<char> {
    let (prefix, inside) = text.strip_suffix('\'')?.split_once('\'')?;
    if prefix.is_empty() { unescape_char(inside).ok() } else { unescape_byte(inside).ok().map(char::from) }
}

/// The bytes that a string of any kind stands for. Those of a C string end in a zero.
pub fn string_bytes(text: &str) -> Option<Vec<u8>> {
    let quote = text.find('"')?;
    let (prefix, inside) = (&text[..quote], text.get(quote + 1..text.rfind('"')?)?.replace("\r\n", "\n"));
    let (mut bytes, mut is_valid) = (Vec::new(), true);
    let mut add = |unit: Result<MixedUnit, EscapeError>| match unit {
        Ok(MixedUnit::Char(character)) => bytes.extend(character.get().encode_utf8(&mut [0; 4]).bytes()),
        Ok(MixedUnit::HighByte(byte)) => bytes.push(byte.get()),
        Err(EscapeError::NulInCStr) if !prefix.starts_with('c') => bytes.push(0),
        Err(error) => is_valid &= !error.is_fatal(),
    };
    if prefix.contains('r') {
        bytes.extend(inside.bytes());
    } else {
        // A C string has the escapes of both other kinds.
        unescape_c_str(&inside, |_, unit| add(unit));
    }
    if prefix.starts_with('c') {
        bytes.push(0);
    }
    is_valid.then_some(bytes)
}

/// The text of a doc comment without its markers. Lines keep the space that follows `///`.
pub fn doc_text(token: &Token) -> String {
    let text = token.text();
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
            TokenKind::Doc { .. } => push_doc_attributes(&mut output, token, token.start),
            _ => output.push(*token),
        }
        indices.resize(output.len(), index);
    }
    link(&mut output);
    (output, indices)
}

/// Adds `#[doc = ".."]` for a block comment, or for each line comment of a run, unlinked.
pub(crate) fn push_doc_attributes(output: &mut Vec<Token>, doc: &Token, start: u32) {
    let text = doc_text(doc);
    if doc.text().starts_with("/*") {
        push_doc_attribute(output, doc, &text, start);
    } else {
        text.split('\n').for_each(|line| push_doc_attribute(output, doc, line, start));
    }
}

fn push_doc_attribute(output: &mut Vec<Token>, doc: &Token, text: &str, start: u32) {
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
pub fn string_characters(token: &Token, mut each: impl FnMut(Range<usize>, char)) -> Option<()> {
    if token.kind != TokenKind::Literal(LiteralKind::Str) {
        return None;
    }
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
