//! The protocol's numbers for kinds of things.

use sage_analysis::Kind;

/// A `SymbolKind`.
pub fn symbol_kind(kind: Kind) -> u8 {
    match kind {
        Kind::Crate | Kind::Module => 2,
        Kind::Method => 6,
        Kind::Field => 8,
        Kind::Enum => 10,
        Kind::Trait => 11,
        Kind::Function | Kind::Macro | Kind::Derive | Kind::Attribute => 12,
        Kind::Static | Kind::Local | Kind::Parameter => 13,
        Kind::Const => 14,
        Kind::Variant => 22,
        Kind::Struct | Kind::Union => 23,
        Kind::TypeAlias | Kind::TypeParameter => 26,
        _ => 19,
    }
}

/// A `CompletionItemKind`. What has no kind is a keyword.
pub fn completion_kind(kind: Option<Kind>) -> u8 {
    match kind {
        Some(Kind::Method) => 2,
        Some(Kind::Function | Kind::Macro | Kind::Derive | Kind::Attribute) => 3,
        Some(Kind::Field) => 5,
        Some(Kind::Static | Kind::Local | Kind::Parameter) => 6,
        Some(Kind::Trait) => 8,
        Some(Kind::Crate | Kind::Module) => 9,
        Some(Kind::Enum) => 13,
        None => 14,
        Some(Kind::Variant) => 20,
        Some(Kind::Const | Kind::ConstParameter) => 21,
        Some(Kind::TypeParameter) => 25,
        Some(_) => 22,
    }
}
