//! What a derive needs to know of a struct, enum or union. Tokens are named by their index in the item.

use std::ops::Range;

use crate::SyntaxKind::*;
use crate::{Node, Symbol, Token, sym};

pub(super) struct Shape {
    pub kind: ShapeKind,
    pub name: usize,
    pub is_packed: bool,
    pub parameters: Vec<Parameter>,
    pub predicates: Vec<Range<usize>>,
    /// The types such as `T::Item` in the fields.
    pub projections: Vec<Range<usize>>,
    /// A struct or a union has one, without a name.
    pub variants: Vec<Variant>,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum ShapeKind {
    Struct,
    Enum,
    Union,
}

pub(super) struct Parameter {
    pub name: usize,
    pub kind: ParameterKind,
    /// The bounds, or the type of a constant.
    pub after_colon: Range<usize>,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum ParameterKind {
    Lifetime,
    Type,
    Const,
}

pub(super) struct Variant {
    pub name: Option<usize>,
    pub style: Style,
    pub is_default: bool,
    pub fields: Vec<Field>,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Style {
    Unit,
    Tuple,
    Record,
}

pub(super) struct Field {
    /// The first token after the attributes.
    pub first: usize,
    pub position: usize,
    pub name: Option<usize>,
    pub written_type: Range<usize>,
    pub default: Option<Range<usize>>,
}

impl Shape {
    pub fn of(item: Node<'_>, tokens: &[Token]) -> Option<Shape> {
        let (kind, variants) = match item.kind() {
            STRUCT => (ShapeKind::Struct, vec![item]),
            UNION => (ShapeKind::Union, vec![item]),
            ENUM => {
                (ShapeKind::Enum, item.child(VARIANT_LIST)?.children().filter(|node| node.kind() == VARIANT).collect())
            }
            _ => return None,
        };
        let members = |list| item.child(list).into_iter().flat_map(Node::children);
        let parameters: Vec<_> = members(GENERIC_PARAM_LIST).filter_map(parameter).collect();
        let type_names = parameters.iter().filter(|parameter| parameter.kind == ParameterKind::Type);
        let type_names = type_names.map(|parameter| tokens[parameter.name].symbol()).collect();
        Some(Shape {
            kind,
            name: name(item)?,
            is_packed: attributes(item, "repr")
                .any(|words| words.iter().any(|word| word.symbol().as_str() == "packed")),
            parameters,
            predicates: members(WHERE_CLAUSE).map(Node::token_range).collect(),
            projections: projections(variants.iter().filter_map(|variant| field_list(*variant)).collect(), &type_names),
            variants: variants.into_iter().filter_map(variant).collect(),
        })
    }
}

fn parameter(node: Node<'_>) -> Option<Parameter> {
    let mut after_name = node.children().filter(|child| child.kind() != ATTR);
    let name = after_name.next()?.token_range().start;
    let (kind, after_colon) = match node.kind() {
        TYPE_PARAM => (ParameterKind::Type, node.child(TYPE_BOUND_LIST)),
        LIFETIME_PARAM => (ParameterKind::Lifetime, node.child(TYPE_BOUND_LIST)),
        CONST_PARAM => (ParameterKind::Const, after_name.next()),
        _ => return None,
    };
    Some(Parameter { name, kind, after_colon: after_colon.map_or(0..0, Node::token_range) })
}

fn variant(node: Node<'_>) -> Option<Variant> {
    let list = field_list(node);
    let style =
        list.map_or(Style::Unit, |list| if list.kind() == TUPLE_FIELD_LIST { Style::Tuple } else { Style::Record });
    let fields =
        list.into_iter().flat_map(Node::children).filter(|field| matches!(field.kind(), RECORD_FIELD | TUPLE_FIELD));
    Some(Variant {
        name: if node.kind() == VARIANT { Some(name(node)?) } else { None },
        style,
        is_default: attributes(node, sym::DEFAULT.as_str()).next().is_some(),
        fields: fields.enumerate().filter_map(|(position, node)| field(position, node)).collect(),
    })
}

fn field(position: usize, node: Node<'_>) -> Option<Field> {
    let mut after_name =
        node.children().filter(|child| !matches!(child.kind(), ATTR | VISIBILITY | MUT_RESTRICTION | NAME));
    Some(Field {
        first: node.children().find(|child| child.kind() != ATTR)?.token_range().start,
        position,
        name: name(node),
        written_type: after_name.next()?.token_range(),
        default: after_name.next().map(Node::token_range),
    })
}

fn projections(mut pending: Vec<Node<'_>>, type_names: &rustc_hash::FxHashSet<Symbol>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    while let Some(node) = pending.pop().filter(|_| !type_names.is_empty()) {
        let mut visible = node.tokens().iter().filter(|token| !token.is_invisible());
        if node.kind() == PATH_TYPE
            && visible.next().and_then(Token::ident).is_some_and(|first| type_names.contains(&first))
            && visible.next().is_some_and(|second| second.is_punct(b':'))
        {
            found.push(node.token_range());
        } else if node.kind() != FOR_TYPE {
            // Under a binder, a type may name lifetimes that the impl does not have.
            pending.extend(node.children());
        }
    }
    found.sort_by_key(|range| range.start);
    found
}

fn field_list(node: Node<'_>) -> Option<Node<'_>> {
    node.children().find(|child| matches!(child.kind(), RECORD_FIELD_LIST | TUPLE_FIELD_LIST))
}

fn name(node: Node<'_>) -> Option<usize> {
    node.child(NAME).map(Node::token_range).filter(|range| !range.is_empty()).map(|range| range.start)
}

/// The tokens of each of the node's attributes that has this name.
fn attributes<'tree>(node: Node<'tree>, name: &str) -> impl Iterator<Item = &'tree [Token]> {
    let all = node.children().filter(|child| child.kind() == ATTR).map(Node::tokens);
    all.filter(move |tokens| tokens.iter().find_map(Token::ident).is_some_and(|first| first.as_str() == name))
}
