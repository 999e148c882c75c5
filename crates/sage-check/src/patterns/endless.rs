//! Strings and floats. No list of them is complete, so it only matters which patterns have the same value.

use sage_ir::code::{ExprKind, Literal, Shape};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Primitive, def_info, fact, resolved_body};
use sage_syntax::{Edition, LiteralKind, Symbol, Token, TokenKind, string_value};
use sage_types::{Head, Ty};

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Endless {
    Text(Symbol),
    Float(u64),
    /// A raw pointer that is made from this integer.
    Address(u128),
    /// Its value is not known.
    Constant(DefId),
}

pub(super) fn is_endless(ty: Ty) -> bool {
    ty.is_float() || ty.without_references().head() == Head::Primitive(Primitive::Str)
}

/// The value of a string literal, which is the same in all editions.
pub(super) fn string_of(written: Symbol) -> Option<Symbol> {
    string_value(&Token::new(TokenKind::Literal(LiteralKind::Str), written, Edition::E2021, 0))
        .map(|text| Symbol::new(&text))
}

fact! {
    about("the value of {}", def);
    pub(super) fn string_of_constant(db, def) -> Option<Symbol> {
        let code = &resolved_body(db, def).code;
        let is_in_trait = def_info(db, def).parent.is_some_and(|parent| def_info(db, parent).kind == DefKind::Trait);
        match code.shape {
            Shape::Constant { value: Some(value), .. } if !is_in_trait => match code[value].kind {
                ExprKind::Literal(Literal::Token(LiteralKind::Str, text)) => string_of(text),
                _ => None,
            },
            _ => None,
        }
    }
}
