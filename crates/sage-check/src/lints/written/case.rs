//! The three conventions for names. Letters without case, and underscores at either end, suit them all.

pub(super) fn is_camel(name: &str) -> bool {
    let name = name.trim_matches('_');
    let is_misplaced = |(at, _): (usize, &str)| {
        let (before, after) = (&name[..at], &name[at + 1..]);
        before.ends_with(has_case) || after.starts_with(has_case) || after.starts_with('_')
    };
    !name.starts_with(char::is_lowercase) && !name.match_indices('_').any(is_misplaced)
}

pub(super) fn is_snake(name: &str) -> bool {
    // Nearly every name is settled by this one pass.
    let mut last = 0;
    let is_plain = |byte: u8| {
        byte.is_ascii() && !byte.is_ascii_uppercase() && [std::mem::replace(&mut last, byte), byte] != *b"__"
    };
    name.bytes().all(is_plain)
        || !name.contains(char::is_uppercase) && !name.trim_start_matches('\'').trim_matches('_').contains("__")
}

pub(super) fn is_upper_snake(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

pub(super) fn to_camel(name: &str) -> String {
    let mut converted = String::new();
    for part in name.split('_').filter(|part| !part.is_empty()) {
        // Nothing else would show where `1_2` is divided.
        if converted.ends_with(|last| !has_case(last)) && !part.starts_with(has_case) {
            converted.push('_');
        }
        let mut after_lower = true;
        for (at, letter) in part.char_indices() {
            if at == 0 || after_lower && letter.is_uppercase() {
                converted.extend(letter.to_uppercase());
            } else {
                converted.extend(letter.to_lowercase());
            }
            after_lower = letter.is_lowercase();
        }
    }
    converted
}

pub(super) fn to_snake(name: &str) -> String {
    let rest = name.trim_start_matches(['\'', '_']);
    let mut converted = name[..name.len() - rest.len()].to_owned();
    for (position, part) in rest.split('_').filter(|part| !part.is_empty()).enumerate() {
        if position > 0 {
            converted.push('_');
        }
        let mut after_upper = true;
        for letter in part.chars() {
            if letter.is_uppercase() && !after_upper {
                converted.push('_');
            }
            after_upper = letter.is_uppercase();
            converted.extend(letter.to_lowercase());
        }
    }
    converted
}

pub(super) fn to_upper_snake(name: &str) -> String {
    to_snake(name).to_uppercase()
}

fn has_case(letter: char) -> bool {
    letter.is_lowercase() != letter.is_uppercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_converted_word_by_word() {
        assert_eq!(
            ["foo_bar", "_fooBar", "HTTP_server", "x86_64"].map(to_camel),
            ["FooBar", "FooBar", "HttpServer", "X86_64"]
        );
        assert_eq!(
            ["fooBar", "_Foo__Bar", "HTTPServer", "'Ab"].map(to_snake),
            ["foo_bar", "_foo_bar", "httpserver", "'ab"]
        );
        assert_eq!(to_upper_snake("maxSize"), "MAX_SIZE");
    }
}
