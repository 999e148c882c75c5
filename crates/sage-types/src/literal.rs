//! What the text of a literal says of its type and its value.

use sage_resolve::Primitive;

/// The type that a number's suffix names.
pub(crate) fn suffix(text: &str) -> Option<Primitive> {
    Primitive::from_name(&text[suffix_start(text)..])
}

pub fn integer_value(text: &str) -> Option<u128> {
    let digits = text[..suffix_start(text)].replace('_', "");
    match digits.split_at_checked(2) {
        Some(("0x", digits)) => u128::from_str_radix(digits, 16).ok(),
        Some(("0o", digits)) => u128::from_str_radix(digits, 8).ok(),
        Some(("0b", digits)) => u128::from_str_radix(digits, 2).ok(),
        _ => digits.parse().ok(),
    }
}

/// Of `'a'` or `b'a'`, if it has no escape.
pub fn plain_character(text: &str) -> Option<char> {
    text.trim_start_matches('b').strip_prefix('\'')?.strip_suffix('\'')?.parse().ok()
}

/// How many bytes `b"…"` or `br"…"` stands for.
pub(crate) fn byte_string_length(text: &str) -> Option<usize> {
    let inside = text.get(text.find('"')? + 1..text.rfind('"')?)?.replace("\r\n", "\n");
    if text.starts_with("br") {
        return Some(inside.len());
    }
    let (mut rest, mut length) = (inside.as_str(), 0);
    while let Some((plain, escape)) = rest.split_once('\\') {
        length += plain.len() + usize::from(!escape.starts_with('\n'));
        rest = match escape.as_bytes().first()? {
            b'\n' => escape.trim_ascii_start(),
            b'x' => escape.get(3..)?,
            _ => escape.get(1..)?,
        };
    }
    Some(length + rest.len())
}

fn suffix_start(text: &str) -> usize {
    let letters: &[char] = if text.starts_with("0x") { &['i', 'u'] } else { &['i', 'u', 'f'] };
    text.find(letters).unwrap_or(text.len())
}
