//! The parts of a number, and the suffixes that a literal may have.

use super::Rule;
use crate::{LiteralKind, Token, TokenKind};

pub(super) struct Number<'t> {
    pub base: u32,
    /// With any fraction and exponent, and without the prefix of the base.
    pub digits: &'t str,
    pub suffix: &'t str,
}

pub(super) fn parts(text: &str) -> Number<'_> {
    // A proc macro can make a negative literal.
    let text = text.trim_start_matches('-');
    let (base, rest) = match text.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0o", rest)) => (8, rest),
        Some(("0b", rest)) => (2, rest),
        _ => (10, text),
    };
    fn after_digits(text: &str, base: u32) -> &str {
        text.trim_start_matches(|character: char| character == '_' || character.is_digit(base.max(10)))
    }
    let mut suffix = after_digits(rest, base);
    if let Some(fraction) = suffix.strip_prefix('.') {
        suffix = after_digits(fraction, 10);
    }
    if let Some(exponent) = suffix.strip_prefix(['e', 'E']) {
        suffix = after_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent), 10);
    }
    Number { base, digits: &rest[..rest.len() - suffix.len()], suffix }
}

pub(super) fn base_name(base: u32) -> &'static str {
    match base {
        2 => "binary",
        8 => "octal",
        _ => "hexadecimal",
    }
}

/// What follows the quotes of a string or a character.
pub(super) fn text_suffix(text: &str) -> &str {
    &text[text.rfind(['"', '\'', '#']).map_or(text.len(), |last| last + 1)..]
}

/// The rule that a literal breaks where it stands for a value, with its subject. A macro may take any literal.
pub(super) fn misused(token: &Token) -> Option<(Rule, &'static str)> {
    let TokenKind::Literal(kind) = token.kind else { return None };
    let text = token.symbol().as_str();
    if !matches!(kind, LiteralKind::Int | LiteralKind::Float) {
        return Some((Rule::BadSuffix, text_suffix(text))).filter(|(_, suffix)| !matches!(*suffix, "" | "_"));
    }
    let Number { base, digits, suffix } = parts(text);
    match suffix {
        "f16" | "f32" | "f64" | "f128" if base != 10 => Some((Rule::FloatSuffixBase, base_name(base))),
        "f16" | "f128" => Some((Rule::Unstable, "a float of this width")),
        "f32" | "f64" => None,
        "" if kind == LiteralKind::Float => None,
        "" | "i8" | "i16" | "i32" | "i64" | "i128" | "isize" | "u8" | "u16" | "u32" | "u64" | "u128" | "usize"
            if kind == LiteralKind::Int =>
        {
            let mut values = digits.chars().filter_map(|digit| digit.to_digit(base));
            let value = values.try_fold(0_u128, |sum, digit| sum.checked_mul(base.into())?.checked_add(digit.into()));
            value.is_none().then_some((Rule::HugeInteger, ""))
        }
        _ => Some((Rule::BadSuffix, suffix)),
    }
}
