//! Syntax trees: one flat vector over a borrowed slice of tokens.

use std::fmt;
use std::ops::Range;

use crate::{LiteralKind, Symbol, SyntaxKind, Token, TokenKind};

pub struct Tree<'tokens> {
    pub(crate) tokens: &'tokens [Token],
    /// Nodes and tokens in preorder. The first is the root.
    pub(crate) elements: Vec<Element>,
    pub(crate) errors: Vec<SyntaxError>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// Bytes, in the tokens' own coordinates.
    pub range: Range<u32>,
    pub message: String,
    /// Whether the parser gave up at one of its limits, so that the code may well be right.
    pub is_limit: bool,
}

#[derive(Copy, Clone)]
pub struct Node<'tree> {
    tree: &'tree Tree<'tree>,
    index: u32,
}

#[derive(Copy, Clone)]
pub(crate) struct Element {
    pub kind: SyntaxKind,
    pub is_node: bool,
    /// The tokens that it covers.
    pub start: u32,
    pub end: u32,
    /// The first element that is no descendant of this one.
    pub next: u32,
}

impl Tree<'_> {
    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    pub fn errors(&self) -> &[SyntaxError] {
        &self.errors
    }
}

impl<'tree> Node<'tree> {
    pub fn kind(self) -> SyntaxKind {
        self.element().kind
    }

    pub fn children(self) -> impl Iterator<Item = Node<'tree>> + Clone {
        self.own_elements().filter(|(_, element)| element.is_node).map(move |(index, _)| Node { index, ..self })
    }

    pub fn child(self, kind: SyntaxKind) -> Option<Node<'tree>> {
        self.children().find(|child| child.kind() == kind)
    }

    /// All that the node covers. Balanced for items, statements, attributes, fields, token trees and blocks.
    pub fn tokens(self) -> &'tree [Token] {
        &self.tree.tokens[self.token_range()]
    }

    /// The token of the parsed slice that stands before the node, which may be an invisible one.
    pub fn token_before(self) -> Option<&'tree Token> {
        self.tree.tokens[..self.token_range().start].last()
    }

    /// Indices into the parsed slice.
    pub fn token_range(self) -> Range<usize> {
        let element = self.element();
        element.start as usize..element.end as usize
    }

    /// Bytes, in the tokens' own coordinates.
    pub fn range(self) -> Range<u32> {
        let mut range = byte_range(self.tree.tokens, self.token_range());
        if self.kind() == SyntaxKind::FIELD_EXPR
            && let Some((_, name)) = self.field_name()
        {
            range.end = name.end;
        }
        range
    }

    /// The tokens directly under the node. Composite punctuation is one entry, which holds its first token.
    pub fn own_tokens(self) -> impl Iterator<Item = (SyntaxKind, &'tree Token)> + Clone {
        self.own_elements()
            .filter(|(_, element)| !element.is_node)
            .map(move |(_, element)| (element.kind, &self.tree.tokens[element.start as usize]))
    }

    pub fn has(self, kind: SyntaxKind) -> bool {
        self.token(kind).is_some()
    }

    pub fn token(self, kind: SyntaxKind) -> Option<&'tree Token> {
        self.own_tokens().find(|(own, _)| *own == kind).map(|(_, token)| token)
    }

    /// The field that a `FIELD_EXPR` names. In `x.0.1` two of them share the token `0.1`.
    pub fn field_name(self) -> Option<(Symbol, Range<u32>)> {
        let (_, name) = self.child(SyntaxKind::NAME_REF)?.own_tokens().next()?;
        if name.kind != TokenKind::Literal(LiteralKind::Float) {
            return Some((name.symbol(), name.start..name.end()));
        }
        let (first, second) = name.symbol().as_str().split_once('.')?;
        let dot = name.start.saturating_add(first.len() as u32);
        Some(if self.token(SyntaxKind::DOT).is_some_and(|own| std::ptr::eq(own, name)) {
            (Symbol::new(second), dot.saturating_add(1)..name.end())
        } else {
            (Symbol::new(first), name.start..dot)
        })
    }

    fn element(self) -> &'tree Element {
        &self.tree.elements[self.index as usize]
    }

    fn own_elements(self) -> impl Iterator<Item = (u32, &'tree Element)> + Clone {
        let elements = &self.tree.elements[..self.element().next as usize];
        let mut next = self.index + 1;
        std::iter::from_fn(move || {
            let (index, element) = (next, elements.get(next as usize)?);
            next = element.next;
            Some((index, element))
        })
    }
}

/// An empty range of tokens lies at the end of the token before it.
pub(crate) fn byte_range(tokens: &[Token], range: Range<usize>) -> Range<u32> {
    if !range.is_empty() {
        return tokens[range.start].start..tokens[range.end - 1].end();
    }
    let offset = tokens[..range.start].last().map(Token::end).or(tokens.first().map(|first| first.start)).unwrap_or(0);
    offset..offset
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}@{:?}", self.kind(), self.range())
    }
}
