//! The pieces that messages are made of.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A type or a bound as the user would write it. This crate knows no other form of one.
pub type TypeText = String;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wording {
    pub message: String,
    /// Written under the primary span.
    pub label: Option<String>,
}

/// What sort of thing a message speaks of.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Noun {
    Struct,
    Enum,
    Union,
    Variant,
    Trait,
    TypeAlias,
    Method,
    Function,
    Closure,
    Constant,
    Field,
    Reference,
    TypeParameter,
    Type,
    Item,
}

pub(super) fn said(message: impl Into<String>) -> Wording {
    Wording { message: message.into(), label: None }
}

impl Wording {
    pub(super) fn labelled(self, label: impl Into<String>) -> Wording {
        Wording { label: Some(label.into()), ..self }
    }
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{noun}{}", if count == 1 { "" } else { "s" })
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {}", plural(count, noun))
}

/// "1 argument was supplied".
pub(super) fn supplied(count: usize, noun: &str) -> String {
    format!("{} {} supplied", counted(count, noun), if count == 1 { "was" } else { "were" })
}

/// "`a`, `b` and `c`", or "`a`, `b`, `c` and 2 more".
pub fn listed(names: &[impl fmt::Display]) -> String {
    let mut parts: Vec<String> = names.iter().take(3).map(|name| format!("`{name}`")).collect();
    if names.len() > 3 {
        parts.push(format!("{} more", names.len() - 3));
    }
    match parts.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}

impl fmt::Display for Noun {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Noun::Struct => "struct",
            Noun::Enum => "enum",
            Noun::Union => "union",
            Noun::Variant => "enum variant",
            Noun::Trait => "trait",
            Noun::TypeAlias => "type alias",
            Noun::Method => "method",
            Noun::Function => "function",
            Noun::Closure => "closure",
            Noun::Constant => "constant",
            Noun::Field => "field",
            Noun::Reference => "reference",
            Noun::TypeParameter => "type parameter",
            Noun::Type => "type",
            Noun::Item => "item",
        })
    }
}
