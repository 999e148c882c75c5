//! What a module needs to know of an item: the part that no move, comment or edit of a body changes.

use sage_syntax::{Delimiter, Fragment, Symbol, Token, TokenKind, sym, trees};
use serde::Serialize;

use super::escaping::{exported_macros, may_hold_outer_impl};
use super::imports::import_leaves;
use super::scan::Scanned;
use crate::attribute::{each_attribute, is_meaningless, meta_of, split_attributes};
use crate::code::{FieldStyle, WrittenVisibility};
use crate::id::{Counter, ItemKey, hash_text};
use crate::tokens::{SimplePath, elements, ends_arrow, inside, placeless, unwrapped, visible};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Outline {
    pub kind: ItemKind,
    /// Empty for what has none.
    pub name: Symbol,
    pub visibility: WrittenVisibility,
    pub qualifiers: Qualifiers,
    /// The outer and inner attributes that can matter, without their places.
    pub attributes: Box<[Token]>,
    /// Braces, a value, or for an alias a type.
    pub has_body: bool,
    /// Whether an impl in its code, or in a member's, may be for a type declared outside.
    pub may_hold_impl: bool,
    /// Whether its code has a `#[macro_export]`.
    pub exports_macros: bool,
    pub detail: Detail,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum ItemKind {
    Function,
    Struct,
    Enum,
    Union,
    Trait,
    Impl,
    TypeAlias,
    Const,
    Static,
    Module,
    Use,
    ExternCrate,
    ExternBlock,
    MacroRules,
    /// `macro name { … }`, which only std has.
    MacroItem,
    MacroCall,
    Error,
}

impl ItemKind {
    pub fn keyword(self) -> &'static str {
        match self {
            ItemKind::Function => "fn",
            ItemKind::Struct => "struct",
            ItemKind::Enum => "enum",
            ItemKind::Union => "union",
            ItemKind::Trait => "trait",
            ItemKind::Impl => "impl",
            ItemKind::TypeAlias => "type",
            ItemKind::Const => "const",
            ItemKind::Static => "static",
            ItemKind::Module => "mod",
            ItemKind::Use => "use",
            ItemKind::ExternCrate | ItemKind::ExternBlock => "extern",
            ItemKind::MacroRules => "macro_rules",
            ItemKind::MacroItem => "macro",
            ItemKind::MacroCall => "macro_call",
            ItemKind::Error => "error",
        }
    }

    /// Whether its body is a list of items.
    pub fn has_members(self) -> bool {
        matches!(self, ItemKind::Module | ItemKind::Impl | ItemKind::Trait | ItemKind::ExternBlock)
    }

    /// Whether its body is an expression.
    pub fn has_code(self) -> bool {
        matches!(self, ItemKind::Function | ItemKind::Const | ItemKind::Static)
    }
}

#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Qualifiers {
    pub is_unsafe: bool,
    pub is_const: bool,
    pub is_safe: bool,
    pub is_default: bool,
    pub is_auto: bool,
    pub is_extern: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Detail {
    None,
    Function {
        has_self: bool,
    },
    /// The visibilities are those of a tuple struct's fields, which limit its constructor's.
    Struct(FieldStyle, Box<[WrittenVisibility]>),
    Enum(Box<[VariantOutline]>),
    Impl {
        of_trait: bool,
    },
    Static {
        mutable: bool,
    },
    Imports(Box<[ImportOutline]>),
    MacroCall(Box<SimplePath>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct VariantOutline {
    pub key: ItemKey,
    pub name: Symbol,
    pub style: FieldStyle,
    pub attributes: Box<[Token]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ImportOutline {
    pub path: SimplePath,
    pub alias: Option<Symbol>,
    pub is_glob: bool,
}

impl Outline {
    pub(crate) fn of(scanned: &Scanned<'_>) -> Outline {
        let Scanned { tokens, kind, .. } = *scanned;
        let has_braces = kind.has_members() || kind == ItemKind::Function;
        let inner = if has_braces { split_attributes(inside(scanned.body()), true).0 } else { &[] };
        let attributes = each_attribute(&tokens[..scanned.head]).chain(each_attribute(inner));
        let signature = &scanned.header()[scanned.name.map_or(scanned.keyword, |name| name + 1).min(scanned.body)..];
        let has_type = kind == ItemKind::TypeAlias && outside_angles(signature).any(|tree| tree[0].is_punct(b'='));
        Outline {
            kind,
            name: scanned.name(),
            visibility: read_visibility(&tokens[scanned.head..]).0,
            qualifiers: scanned.qualifiers,
            attributes: significant_attributes(attributes).into(),
            has_body: !scanned.body().is_empty() || has_type,
            may_hold_impl: may_hold_outer_impl(kind, scanned.body()),
            exports_macros: kind.has_code() && exported_macros(tokens).next().is_some(),
            detail: detail(scanned, signature),
        }
    }
}

pub(crate) fn significant_attributes<'t>(attributes: impl Iterator<Item = &'t [Token]>) -> Vec<Token> {
    let matters = |attribute: &&[Token]| {
        meta_of(attribute).is_some_and(|meta| match meta.name() {
            sym::DOC => meta.has_argument("hidden"),
            // The checks of other items ask for these.
            name => {
                matches!(name.as_str(), "must_use" | "rustc_diagnostic_item" | "rustc_const_unstable")
                    || !is_meaningless(name.as_str())
            }
        })
    };
    attributes.filter(matters).flat_map(placeless).collect()
}

/// The visibility that starts the slice, and how many tokens it has.
pub fn read_visibility(tokens: &[Token]) -> (WrittenVisibility, usize) {
    match tokens {
        [group, ..] if group.kind == TokenKind::Open(Delimiter::Invisible(Fragment::Visibility)) => {
            (read_visibility(unwrapped(inside(tokens))).0, group.tree_len())
        }
        [keyword, rest @ ..] if keyword.is_word(sym::PUB) => {
            let is_parens = rest.first().is_some_and(|open| open.kind == TokenKind::Open(Delimiter::Paren));
            let restriction = if is_parens { inside(rest) } else { &[] };
            let path = match restriction {
                [only] if matches!(only.symbol(), sym::CRATE | sym::SUPER | sym::SELF) => restriction,
                [first, path @ ..] if first.is_word(sym::IN) => path,
                _ => return (WrittenVisibility::Public, 1),
            };
            let segment = |token: &Token| token.ident().or(token.crate_number().map(|_| sym::CRATE));
            (WrittenVisibility::Within(path.iter().filter_map(segment).collect()), restriction.len() + 3)
        }
        _ => (WrittenVisibility::Private, 0),
    }
}

pub fn variant_key(name: Symbol, counter: &mut Counter) -> ItemKey {
    ItemKey(counter.distinct(hash_text(name.as_str())))
}

/// `signature` is the header after the name or, where there is none, from the keyword on.
fn detail(scanned: &Scanned<'_>, signature: &[Token]) -> Detail {
    let group = |delimiter| outside_angles(signature).find(|tree| tree[0].kind == TokenKind::Open(delimiter));
    match scanned.kind {
        ItemKind::Function => {
            let first = elements(inside(group(Delimiter::Paren).unwrap_or_default())).next().unwrap_or_default();
            let mut pattern = split_attributes(first, false).1.iter().take_while(|token| !token.is_punct(b':'));
            Detail::Function { has_self: pattern.any(|token| token.is_word(sym::SELF)) }
        }
        ItemKind::Struct => match outside_angles(signature).next() {
            Some(fields) if fields[0].kind == TokenKind::Open(Delimiter::Paren) => {
                let visibility = |field| read_visibility(split_attributes(field, false).1).0;
                Detail::Struct(FieldStyle::Tuple, elements(inside(fields)).map(visibility).collect())
            }
            _ if group(Delimiter::Brace).is_some() => Detail::Struct(FieldStyle::Record, Box::default()),
            _ => Detail::Struct(FieldStyle::Unit, Box::default()),
        },
        ItemKind::Enum => {
            let mut counter = Counter::default();
            let variants = elements(inside(group(Delimiter::Brace).unwrap_or_default()));
            Detail::Enum(variants.filter_map(|tokens| variant(tokens, &mut counter)).collect())
        }
        ItemKind::Impl => Detail::Impl { of_trait: self_type_after_for(signature).is_some() },
        ItemKind::Static => Detail::Static { mutable: scanned.name == Some(scanned.keyword + 2) },
        ItemKind::Use | ItemKind::ExternCrate => {
            let tokens = visible(signature);
            Detail::Imports(import_leaves(&tokens).iter().map(|leaf| leaf.outline()).collect())
        }
        ItemKind::MacroCall => Detail::MacroCall(Box::new(SimplePath::of(signature))),
        _ => Detail::None,
    }
}

fn variant(tokens: &[Token], counter: &mut Counter) -> Option<VariantOutline> {
    let (attributes, rest) = split_attributes(tokens, false);
    let (name, fields) = rest[read_visibility(rest).1..].split_first()?;
    let name = name.ident()?;
    let style = match fields.first().map(|token| token.kind) {
        Some(TokenKind::Open(Delimiter::Paren)) => FieldStyle::Tuple,
        Some(TokenKind::Open(Delimiter::Brace)) => FieldStyle::Record,
        _ => FieldStyle::Unit,
    };
    let attributes = significant_attributes(each_attribute(attributes)).into();
    Some(VariantOutline { key: variant_key(name, counter), name, style, attributes })
}

/// In the header of a trait impl, what follows the `for`.
pub(super) fn self_type_after_for(header: &[Token]) -> Option<&[Token]> {
    let fors = trees(header).filter(|(_, tree)| tree[0].is_word(sym::FOR));
    let is_binder =
        |rest: &[Token]| matches!(rest, [open, next, ..] if open.is_punct(b'<') && next.kind == TokenKind::Lifetime);
    fors.map(|(index, _)| &header[index + 1..]).find(|rest| !is_binder(rest))
}

/// The top-level trees that are neither angle brackets nor between them.
fn outside_angles(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    let mut angles = 0_u32;
    trees(tokens).filter_map(move |(index, tree)| {
        if tree[0].is_punct(b'>') && !ends_arrow(tokens, index) {
            angles = angles.saturating_sub(1);
            return None;
        }
        angles += u32::from(tree[0].is_punct(b'<'));
        (angles == 0).then_some(tree)
    })
}
