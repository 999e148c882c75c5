//! Mistakes within one token, after which the rest of a file can still be read.

use std::ops::Range;

use rustc_literal_escaper::{EscapeError, Mode, check_for_errors};

use super::numbers::{self, Number};
use super::{Mistake, Mistakes, Rule};
use crate::{Edition, LiteralKind, Token, TokenKind};

pub(super) fn mistakes(text: &str, tokens: &[Token]) -> Mistakes {
    let mut found = Mistakes::new();
    for token in tokens {
        let Some((written, after)) =
            text.get(token.start as usize..).and_then(|rest| rest.split_at_checked(token.width() as usize))
        else {
            continue;
        };
        let mut report = |rule, subject: &str, range: Range<usize>| {
            found.push((Mistake::new(rule, subject), token.start + range.start as u32..token.start + range.end as u32));
        };
        let whole = 0..written.len();
        let has_prefixes = token.edition >= Edition::E2021;
        match token.kind {
            TokenKind::Ident if has_prefixes && after.starts_with(['"', '\'', '#']) => {
                report(Rule::UnknownPrefix, written, whole);
            }
            TokenKind::RawIdent if cannot_be_raw(&written[2..]) => report(Rule::CannotBeRaw, &written[2..], whole),
            TokenKind::Lifetime => match written.strip_prefix("'r#") {
                Some(name) if cannot_be_raw(name) => report(Rule::CannotBeRaw, name, whole),
                Some(_) => {}
                None if written[1..].starts_with(|first: char| first.is_ascii_digit()) => {
                    report(Rule::NumericLifetime, "", whole);
                }
                None if has_prefixes && after.starts_with('#') => report(Rule::UnknownPrefix, written, whole),
                None => {}
            },
            TokenKind::Punct(b'#') if token.edition >= Edition::E2024 && after.starts_with(['"', '#']) => {
                let is_first = !text[..token.start as usize].ends_with(['#', '"']);
                if is_first {
                    report(Rule::GuardedString, if after.starts_with('#') { "##" } else { "#\"" }, 0..2);
                }
            }
            TokenKind::Literal(kind @ (LiteralKind::Int | LiteralKind::Float)) => number(written, kind, report),
            TokenKind::Literal(kind) => quoted(written, kind, report),
            TokenKind::Doc { .. } if written.starts_with("/*") => {
                for (at, _) in written.match_indices('\r').filter(|(at, _)| !written[*at..].starts_with("\r\n")) {
                    report(Rule::CarriageReturnInDoc, "", at..at + 1);
                }
            }
            _ => {}
        }
    }
    found
}

/// The first `<<<<<<<` that starts a line.
pub(super) fn conflict_marker(text: &str, tokens: &[Token]) -> Option<Range<u32>> {
    const MARKER: &str = "<<<<<<< ";
    let starts_marker = |token: &&Token| {
        let (before, after) = text.split_at(token.start as usize);
        after.starts_with(MARKER) && (before.is_empty() || before.ends_with('\n'))
    };
    tokens.iter().find(starts_marker).map(|token| token.start..token.start + MARKER.trim_end().len() as u32)
}

fn cannot_be_raw(name: &str) -> bool {
    matches!(name, "_" | "self" | "Self" | "super" | "crate")
}

fn number(text: &str, kind: LiteralKind, mut report: impl FnMut(Rule, &str, Range<usize>)) {
    let Number { base, digits, .. } = numbers::parts(text);
    let is_digit = |character: char| character.is_ascii_digit();
    if kind == LiteralKind::Float {
        if base != 10 {
            report(Rule::FloatBase, numbers::base_name(base), 0..text.len());
        } else if digits.split_once(['e', 'E']).is_some_and(|(_, exponent)| !exponent.contains(is_digit)) {
            report(Rule::EmptyExponent, "", 0..text.len());
        }
    } else if digits.trim_matches('_').is_empty() {
        report(Rule::NoDigits, "", 0..text.len());
    } else if let Some(at) = digits.find(|digit| is_digit(digit) && !digit.is_digit(base)) {
        report(Rule::BadDigit, &base.to_string(), at + 2..at + 3);
    }
}

fn quoted(text: &str, kind: LiteralKind, mut report: impl FnMut(Rule, &str, Range<usize>)) {
    let quote = if matches!(kind, LiteralKind::Char | LiteralKind::Byte) { '\'' } else { '"' };
    let Some((open, close)) = text.find(quote).zip(text.rfind(quote)).filter(|(open, close)| open < close) else {
        return;
    };
    if numbers::text_suffix(text) == "_" {
        report(Rule::UnderscoreSuffix, "", text.len() - 1..text.len());
    }
    let mode = match (kind, text[..open].contains('r')) {
        (LiteralKind::Char, _) => Mode::Char,
        (LiteralKind::Byte, _) => Mode::Byte,
        (LiteralKind::ByteStr, false) => Mode::ByteStr,
        (LiteralKind::ByteStr, true) => Mode::RawByteStr,
        (LiteralKind::CStr, false) => Mode::CStr,
        (LiteralKind::CStr, true) => Mode::RawCStr,
        (_, false) => Mode::Str,
        (_, true) => Mode::RawStr,
    };
    let inside = &text[open + 1..close];
    if kind == LiteralKind::Str && memchr::memchr2(b'\\', b'\r', inside.as_bytes()).is_none() {
        return;
    }
    // rustc reads CRLF as LF. This keeps the offsets, and leaves an escaped line break one.
    let inside = inside.replace("\r\n", "\n\n");
    check_for_errors(&inside, mode, |range, error| {
        if error.is_fatal() {
            let is_about_whole = matches!(error, EscapeError::MoreThanOneChar | EscapeError::ZeroChars);
            let start = open + 1 + range.start + usize::from(error == EscapeError::InvalidEscape);
            let bytes = if is_about_whole { 0..text.len() } else { start..open + 1 + range.end };
            report(Rule::BadEscape, &escape_words(&error, inside.get(range).unwrap_or_default()), bytes);
        }
    });
}

fn escape_words(error: &EscapeError, written: &str) -> String {
    match error {
        EscapeError::InvalidEscape => return format!("unknown character escape: `{written}`"),
        EscapeError::EscapeOnlyChar => {
            return format!("this character must be escaped: `{}`", written.escape_default());
        }
        EscapeError::ZeroChars => "empty character literal",
        EscapeError::MoreThanOneChar => "character literal may only contain one codepoint",
        EscapeError::BareCarriageReturn | EscapeError::BareCarriageReturnInRawString => {
            "bare CR not allowed in a literal"
        }
        EscapeError::TooShortHexEscape => "numeric character escape is too short",
        EscapeError::InvalidCharInHexEscape => "invalid character in numeric character escape",
        EscapeError::OutOfRangeHexEscape => "out of range hex escape: it must be at most `\\x7f`",
        EscapeError::UnicodeEscapeInByte => "unicode escape in byte string",
        EscapeError::NonAsciiCharInByte => "non-ASCII character in byte literal",
        EscapeError::NulInCStr => "null characters in C string literals are not supported",
        EscapeError::LoneSlash => "invalid trailing slash in literal",
        _ => "invalid unicode character escape",
    }
    .to_owned()
}
