//! How well a name fits what somebody typed.

/// The greatest [`distance`] of a name that holds the query in one piece.
pub(crate) const UNBROKEN: u32 = 4;

/// Lower is better. None if the query's characters are not in the name, in order.
pub(crate) fn distance(query: &str, name: &str) -> Option<u32> {
    if query == name {
        return Some(0);
    }
    let mut rest = folded(name);
    if !folded(query).all(|wanted| rest.any(|character| character == wanted)) {
        return None;
    }
    let (query, whole): (String, String) = (folded(query).collect(), folded(name).collect());
    let words = words(name);
    let rank = if query == whole {
        1
    } else if whole.starts_with(&query) {
        2
    } else if (1..words.len()).any(|first| words[first..].concat().starts_with(&query)) {
        3
    } else if whole.contains(&query) {
        UNBROKEN
    } else if abbreviates(&query, &words) {
        5
    } else {
        6
    };
    Some(rank)
}

/// Case, underscores and spaces do not count, so `readframe`, `ReadFrame` and `read frame` all find `read_frame`.
pub(crate) fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|character| !matches!(character, '_' | ' ')).flat_map(char::to_lowercase)
}

fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), '_');
    for character in name.chars() {
        if character != '_' && (previous == '_' || character.is_uppercase() && !previous.is_uppercase()) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| character != '_') {
            word.extend(character.to_lowercase());
        }
        previous = character;
    }
    words
}

/// Whether the query is made of the beginnings of words, as `hm` is of `HashMap`.
fn abbreviates(query: &str, words: &[String]) -> bool {
    let rest = words.iter().fold(query, |rest, word| {
        let shared = rest.chars().zip(word.chars()).take_while(|(ours, theirs)| ours == theirs);
        &rest[shared.map(|(character, _)| character.len_utf8()).sum::<usize>()..]
    });
    rest.is_empty()
}
