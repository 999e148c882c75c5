//! Patterns.

use sage_syntax::{Entry, Node, SyntaxKind};

use super::expr::is_expr;
use super::{Lowering, children_of};
use crate::code::*;

pub(super) fn is_pat(kind: SyntaxKind) -> bool {
    use SyntaxKind::*;
    matches!(
        kind,
        IDENT_PAT
            | WILDCARD_PAT
            | REST_PAT
            | PATH_PAT
            | LITERAL_PAT
            | RANGE_PAT
            | PAREN_PAT
            | REF_PAT
            | BOX_PAT
            | TUPLE_PAT
            | SLICE_PAT
            | OR_PAT
            | TUPLE_STRUCT_PAT
            | RECORD_PAT
            | MACRO_PAT
            | CONST_BLOCK_PAT
            | DEREF_PAT
    )
}

/// A macro's `expr` fragment may stand for a pattern.
fn subpatterns(parent: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    parent.children().filter(|child| is_pat(child.kind()) || is_expr(child.kind()))
}

impl Lowering<'_> {
    pub(super) fn pat(&mut self, node: Node<'_>) -> PatId {
        let kind = self.deeper(node, |this| this.pat_kind(node)).unwrap_or(PatKind::Error);
        self.code.pats.push(Pat { kind, span: self.span(node) })
    }

    pub(super) fn required_pat(&mut self, parent: Node<'_>) -> PatId {
        self.pat_or_error(subpatterns(parent).next(), parent)
    }

    pub(super) fn pat_or_error(&mut self, node: Option<Node<'_>>, parent: Node<'_>) -> PatId {
        match node {
            Some(node) => self.pat(node),
            None => self.code.pats.push(Pat { kind: PatKind::Error, span: self.gap(parent) }),
        }
    }

    fn pats(&mut self, parent: Node<'_>) -> Box<[PatId]> {
        subpatterns(parent).map(|child| self.pat(child)).collect()
    }

    fn pat_kind(&mut self, node: Node<'_>) -> PatKind {
        let mutable = || node.has(SyntaxKind::MUT_KW);
        match node.kind() {
            SyntaxKind::IDENT_PAT => match self.child_name(node, SyntaxKind::NAME) {
                Some(name) => {
                    let subpattern = subpatterns(node).next().map(|child| self.pat(child));
                    PatKind::Ident { name, by_reference: node.has(SyntaxKind::REF_KW), mutable: mutable(), subpattern }
                }
                None => PatKind::Error,
            },
            SyntaxKind::WILDCARD_PAT => PatKind::Wildcard,
            SyntaxKind::REST_PAT => PatKind::Rest,
            SyntaxKind::PATH_PAT | SyntaxKind::PATH_EXPR => PatKind::Path(self.child_path(node)),
            SyntaxKind::RANGE_PAT => {
                if let Some(dots) = node.token(SyntaxKind::DOT3) {
                    self.note(SpellingKind::Ellipsis(dots.edition), dots.start..dots.start + 3);
                }
                let (start, end, inclusive) = super::expr::range_ends(node, subpatterns(node));
                let (start, end) = (start.map(|node| self.pat_value(node)), end.map(|node| self.pat_value(node)));
                PatKind::Range { start, end, inclusive }
            }
            SyntaxKind::PAREN_PAT => PatKind::Paren(self.required_pat(node)),
            SyntaxKind::REF_PAT => match node.own_tokens().next() {
                Some((_, sign)) => {
                    PatKind::Reference { inner: self.required_pat(node), mutable: mutable(), edition: sign.edition }
                }
                None => PatKind::Error,
            },
            SyntaxKind::BOX_PAT => PatKind::Box(self.required_pat(node)),
            // The parser takes `(..END)` for a tuple, as it does `(..)`.
            SyntaxKind::TUPLE_PAT
                if node.token(SyntaxKind::COMMA).is_none()
                    && subpatterns(node).any(|it| it.kind() == SyntaxKind::RANGE_PAT) =>
            {
                PatKind::Paren(self.required_pat(node))
            }
            SyntaxKind::TUPLE_PAT => PatKind::Tuple(self.pats(node)),
            SyntaxKind::SLICE_PAT => PatKind::Slice(self.pats(node)),
            SyntaxKind::OR_PAT => PatKind::Or(self.pats(node)),
            SyntaxKind::TUPLE_STRUCT_PAT => {
                PatKind::TupleStruct { path: self.child_path(node), fields: self.pats(node) }
            }
            SyntaxKind::RECORD_PAT => self.record_pat(node),
            SyntaxKind::MACRO_PAT => match self.macro_in(node, Entry::Pattern, Self::pat) {
                Some((call, output)) => PatKind::Macro { call, output },
                None => PatKind::Error,
            },
            SyntaxKind::LITERAL_PAT | SyntaxKind::CONST_BLOCK_PAT => PatKind::Value(self.pat_value(node)),
            kind if is_expr(kind) => PatKind::Value(self.expr(node)),
            _ => PatKind::Error,
        }
    }

    /// A literal or a path in a pattern, as the expression that it stands for.
    fn pat_value(&mut self, node: Node<'_>) -> ExprId {
        let kind = match node.kind() {
            SyntaxKind::LITERAL_PAT if node.has(SyntaxKind::MINUS) => {
                ExprKind::Unary { operator: UnaryOperator::Negate, operand: self.required_expr(node) }
            }
            SyntaxKind::LITERAL_PAT | SyntaxKind::CONST_BLOCK_PAT => return self.required_expr(node),
            SyntaxKind::PATH_PAT => ExprKind::Path(self.child_path(node)),
            SyntaxKind::IDENT_PAT => self
                .child_name(node, SyntaxKind::NAME)
                .map_or(ExprKind::Error, |name| ExprKind::Path(self.lone_path(name))),
            SyntaxKind::MACRO_PAT => self.macro_expr(node),
            _ => return self.expr(node),
        };
        self.code.exprs.push(Expr { kind, span: self.span(node) })
    }

    fn record_pat(&mut self, node: Node<'_>) -> PatKind {
        let (path, list) = (self.child_path(node), node.child(SyntaxKind::RECORD_PAT_FIELD_LIST));
        let mut has_rest =
            children_of(list, SyntaxKind::REST_PAT).chain(children_of(list, SyntaxKind::ERROR)).next().is_some();
        let mut fields = Vec::new();
        for field in children_of(list, SyntaxKind::RECORD_PAT_FIELD) {
            if !self.is_active(field) {
                continue;
            }
            let (written, pattern) = (self.child_name(field, SyntaxKind::NAME_REF), self.required_pat(field));
            match (written, &self.code[pattern].kind) {
                (Some(name), _) | (None, &PatKind::Ident { name, .. }) => {
                    fields.push(FieldPat { name, pattern, shorthand: written.is_none(), span: self.span(field) });
                }
                _ => has_rest = true,
            }
        }
        PatKind::Record { path, fields: fields.into(), has_rest }
    }
}
