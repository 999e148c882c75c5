//! Types, kept as their text. A shape is a type in which `T` may stand for another, such as `Vec<T>`.

use fastrand::Rng;

const SIMPLE: [&str; 10] =
    ["String", "String", "usize", "String", "String", "String", "usize", "usize", "View<'_>", "Guard<'_>"];
const WRAPPERS: [&str; 12] = [
    "&T",
    "&T",
    "&mut T",
    "&mut T",
    "&mut T",
    "Box<T>",
    "Option<T>",
    "Option<T>",
    "Vec<T>",
    "Pair<T>",
    "(T, String)",
    "[T; 3]",
];

pub fn random_type(random: &mut Rng) -> String {
    let mut result = random.choice(SIMPLE).unwrap().to_owned();
    for _ in 0..random.choice([0, 1, 1, 1, 2]).unwrap() {
        result = random.choice(WRAPPERS).unwrap().replace('T', &result);
    }
    result
}

/// What `T` is if `actual` has this shape. It is empty for a shape without a `T`.
pub fn argument<'a>(shape: &str, actual: &'a str) -> Option<&'a str> {
    let Some((before, after)) = shape.split_once('T') else { return (shape == actual).then_some("") };
    let inner = actual.strip_prefix(before)?.strip_suffix(after)?;
    // `&T` is not the shape of `&mut String`, nor `[T]` that of `[String; 3]`.
    let is_fragment = inner.starts_with("mut ") || inner.ends_with(char::is_numeric);
    let is_slice = inner.starts_with('[') && !inner.ends_with("; 2]") && !inner.ends_with("; 3]");
    let is_unnameable = inner.starts_with("Closure") || inner.starts_with("Future");
    if is_fragment || is_slice || is_unnameable { None } else { Some(inner) }
}

pub fn is_copy(actual: &str) -> bool {
    let holds_copy = |shape| argument(shape, actual).is_some_and(is_copy);
    let is_shared_reference = actual.starts_with('&') && !actual.starts_with("&mut ");
    actual == "usize" || is_shared_reference || ["Option<T>", "[T; 2]", "[T; 3]"].into_iter().any(holds_copy)
}

pub fn may_borrow(actual: &str) -> bool {
    ["&", "'_", "Closure", "Future"].iter().any(|part| actual.contains(part))
}

/// With one of `lifetimes` wherever one is elided.
pub fn with_lifetimes(actual: &str, lifetimes: &[&str], random: &mut Rng) -> String {
    let mut text = String::new();
    for part in actual.replace('&', "&'_ ").split_inclusive("'_") {
        text += &part.replace("'_", random.choice(lifetimes).unwrap());
    }
    text.replace("&'_ ", "&")
}
