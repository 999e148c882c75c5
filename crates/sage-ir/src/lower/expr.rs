//! Expressions.

use sage_syntax::{Delimiter, Edition, LiteralKind, Node, Symbol, SyntaxKind, TokenKind, sym};

use super::pat::is_pat;
use super::{Lowering, children_of};
use crate::code::*;

pub(super) fn is_expr(kind: SyntaxKind) -> bool {
    use SyntaxKind::*;
    matches!(
        kind,
        PATH_EXPR
            | LITERAL
            | METHOD_CALL_EXPR
            | CALL_EXPR
            | FIELD_EXPR
            | BIN_EXPR
            | BLOCK_EXPR
            | REF_EXPR
            | IF_EXPR
            | MATCH_EXPR
            | MACRO_EXPR
            | PREFIX_EXPR
            | PAREN_EXPR
            | TUPLE_EXPR
            | ARRAY_EXPR
            | RECORD_EXPR
            | INDEX_EXPR
            | RANGE_EXPR
            | CAST_EXPR
            | TRY_EXPR
            | AWAIT_EXPR
            | LET_EXPR
            | LOOP_EXPR
            | WHILE_EXPR
            | FOR_EXPR
            | BREAK_EXPR
            | CONTINUE_EXPR
            | RETURN_EXPR
            | CLOSURE_EXPR
            | UNDERSCORE_EXPR
            | BECOME_EXPR
            | YIELD_EXPR
            | YEET_EXPR
            | OFFSET_OF_EXPR
            | ASM_EXPR
            | FORMAT_ARGS_EXPR
    )
}

pub(super) fn operands(parent: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    parent.children().filter(|child| is_expr(child.kind()))
}

pub(super) fn edition_of(node: Node<'_>) -> Edition {
    node.own_tokens().next().map_or(Edition::E2021, |(_, token)| token.edition)
}

/// The ends of a range expression or pattern, and whether it includes the last.
pub(super) fn range_ends<'t>(
    node: Node<'t>,
    ends: impl Iterator<Item = Node<'t>>,
) -> (Option<Node<'t>>, Option<Node<'t>>, bool) {
    let dots = node.own_tokens().next().map_or(0, |(_, token)| token.start);
    let (mut start, mut end) = (None, None);
    for written in ends {
        *if written.range().start < dots { &mut start } else { &mut end } = Some(written);
    }
    (start, end, !node.has(SyntaxKind::DOT2))
}

impl Lowering<'_> {
    pub(super) fn expr(&mut self, node: Node<'_>) -> ExprId {
        let kind = self.deeper(node, |this| this.expr_kind(node)).unwrap_or(ExprKind::Error);
        let id = self.code.exprs.push(Expr { kind, span: self.span(node) });
        if node.kind() == SyntaxKind::BLOCK_EXPR {
            self.note_one_line_block(node, id);
        }
        id
    }

    pub(super) fn optional_expr(&mut self, parent: Node<'_>) -> Option<ExprId> {
        operands(parent).next().map(|child| self.expr(child))
    }

    pub(super) fn required_expr(&mut self, parent: Node<'_>) -> ExprId {
        self.expr_or_error(operands(parent).next(), parent)
    }

    pub(super) fn expr_or_error(&mut self, node: Option<Node<'_>>, parent: Node<'_>) -> ExprId {
        match node {
            Some(node) => self.expr(node),
            None => self.code.exprs.push(Expr { kind: ExprKind::Error, span: self.gap(parent) }),
        }
    }

    fn two_exprs(&mut self, parent: Node<'_>) -> (ExprId, ExprId) {
        let mut written = operands(parent);
        (self.expr_or_error(written.next(), parent), self.expr_or_error(written.next(), parent))
    }

    fn exprs(&mut self, list: Option<Node<'_>>) -> Box<[ExprId]> {
        list.into_iter().flat_map(operands).filter_map(|child| self.listed_expr(child)).collect()
    }

    /// An element or an argument. None if a cfg removes it, or the output of the macro that it calls.
    pub(super) fn listed_expr(&mut self, node: Node<'_>) -> Option<ExprId> {
        if !self.is_active(node) {
            return None;
        }
        if node.kind() != SyntaxKind::MACRO_EXPR {
            return Some(self.expr(node));
        }
        let kind =
            self.deeper(node, |this| this.macro_expr_by(node, Self::listed_expr)).unwrap_or(Some(ExprKind::Error))?;
        Some(self.code.exprs.push(Expr { kind, span: self.span(node) }))
    }

    fn expr_kind(&mut self, node: Node<'_>) -> ExprKind {
        match node.kind() {
            SyntaxKind::LITERAL => literal(node),
            SyntaxKind::PATH_EXPR => ExprKind::Path(self.child_path(node)),
            SyntaxKind::UNDERSCORE_EXPR => ExprKind::Underscore,
            SyntaxKind::PAREN_EXPR => ExprKind::Paren(self.required_expr(node)),
            SyntaxKind::TUPLE_EXPR => ExprKind::Tuple(self.exprs(Some(node))),
            SyntaxKind::ARRAY_EXPR if node.has(SyntaxKind::SEMICOLON) => {
                let (element, length) = self.two_exprs(node);
                ExprKind::Repeat { element, length }
            }
            SyntaxKind::ARRAY_EXPR => ExprKind::Array(self.exprs(Some(node))),
            SyntaxKind::RECORD_EXPR => self.record(node),
            SyntaxKind::CALL_EXPR => ExprKind::Call {
                callee: self.required_expr(node),
                arguments: self.exprs(node.child(SyntaxKind::ARG_LIST)),
            },
            SyntaxKind::METHOD_CALL_EXPR => self.method_call(node),
            SyntaxKind::FIELD_EXPR => self.field(node),
            SyntaxKind::INDEX_EXPR => {
                let (base, index) = self.two_exprs(node);
                ExprKind::Index { base, index }
            }
            SyntaxKind::PREFIX_EXPR => {
                ExprKind::Unary { operator: unary_operator(node), operand: self.required_expr(node) }
            }
            SyntaxKind::REF_EXPR => {
                let (mutable, raw) = (node.has(SyntaxKind::MUT_KW), node.has(SyntaxKind::RAW_KW));
                ExprKind::Reference { operand: self.required_expr(node), mutable, raw }
            }
            SyntaxKind::BIN_EXPR => self.binary(node),
            SyntaxKind::RANGE_EXPR => {
                let (start, end, inclusive) = range_ends(node, operands(node));
                ExprKind::Range {
                    start: start.map(|start| self.expr(start)),
                    end: end.map(|end| self.expr(end)),
                    inclusive,
                }
            }
            SyntaxKind::CAST_EXPR => ExprKind::Cast { operand: self.required_expr(node), ty: self.required_type(node) },
            SyntaxKind::TRY_EXPR => ExprKind::Try(self.required_expr(node)),
            SyntaxKind::AWAIT_EXPR => ExprKind::Await(self.required_expr(node)),
            SyntaxKind::BLOCK_EXPR => self.block(node),
            SyntaxKind::CLOSURE_EXPR => self.closure(node),
            SyntaxKind::MACRO_EXPR => self.macro_expr(node),
            SyntaxKind::OFFSET_OF_EXPR => self.offset_of(node),
            _ => self.control_flow(node),
        }
    }

    fn control_flow(&mut self, node: Node<'_>) -> ExprKind {
        match node.kind() {
            SyntaxKind::IF_EXPR => {
                let (condition, then) = self.two_exprs(node);
                ExprKind::If { condition, then, otherwise: operands(node).nth(2).map(|branch| self.expr(branch)) }
            }
            SyntaxKind::LET_EXPR => {
                let (pattern, value) = self.pattern_and_value(node, SyntaxKind::EQ);
                ExprKind::Let { pattern, value: self.expr_or_error(value, node), edition: edition_of(node) }
            }
            SyntaxKind::MATCH_EXPR => {
                self.annotate_inside(node, node.child(SyntaxKind::MATCH_ARM_LIST));
                let scrutinee = self.required_expr(node);
                let arms = children_of(node.child(SyntaxKind::MATCH_ARM_LIST), SyntaxKind::MATCH_ARM);
                ExprKind::Match { scrutinee, arms: arms.filter_map(|arm| self.arm(arm)).collect() }
            }
            SyntaxKind::LOOP_EXPR => {
                ExprKind::Loop { label: self.label(node).map(Box::new), body: self.required_expr(node) }
            }
            SyntaxKind::WHILE_EXPR => {
                let (condition, body) = self.two_exprs(node);
                ExprKind::While { label: self.label(node).map(Box::new), condition, body }
            }
            SyntaxKind::FOR_EXPR => {
                let (pattern, (iterable, body)) = (self.required_pat(node), self.two_exprs(node));
                ExprKind::For { label: self.label(node).map(Box::new), pattern, iterable, body }
            }
            SyntaxKind::BREAK_EXPR => ExprKind::Break {
                label: self.child_name(node, SyntaxKind::LIFETIME).map(Box::new),
                value: self.optional_expr(node),
            },
            SyntaxKind::CONTINUE_EXPR => {
                ExprKind::Continue { label: self.child_name(node, SyntaxKind::LIFETIME).map(Box::new) }
            }
            SyntaxKind::RETURN_EXPR | SyntaxKind::BECOME_EXPR => ExprKind::Return(self.optional_expr(node)),
            kind if is_expr(kind) => ExprKind::Opaque(self.exprs(Some(node))),
            _ => ExprKind::Error,
        }
    }

    pub(super) fn label(&self, node: Node<'_>) -> Option<Name> {
        self.child_name(node.child(SyntaxKind::LABEL)?, SyntaxKind::LIFETIME)
    }

    /// The pattern before a `=` or `=>`, and the expression after it. Their kinds do not tell them apart, since a
    /// macro's `expr` fragment may be the pattern.
    pub(super) fn pattern_and_value<'t>(&mut self, node: Node<'t>, divider: SyntaxKind) -> (PatId, Option<Node<'t>>) {
        let divider = node.token(divider).map_or(u32::MAX, |token| token.start);
        let pattern = node
            .children()
            .find(|child| is_pat(child.kind()) || is_expr(child.kind()) && child.range().start < divider);
        (self.pat_or_error(pattern, node), operands(node).find(|value| value.range().start > divider))
    }

    fn arm(&mut self, node: Node<'_>) -> Option<Arm> {
        self.is_active(node).then(|| {
            let (pattern, body) = self.pattern_and_value(node, SyntaxKind::FAT_ARROW);
            let guard = node.child(SyntaxKind::MATCH_GUARD).map(|guard| self.required_expr(guard));
            Arm { pattern, guard, body: self.expr_or_error(body, node), span: self.span(node) }
        })
    }

    fn method_call(&mut self, node: Node<'_>) -> ExprKind {
        let receiver = self.required_expr(node);
        let Some(name) = self.child_name(node, SyntaxKind::NAME_REF) else {
            return ExprKind::Opaque(Box::new([receiver]));
        };
        let (generic_args, arguments) = (self.generic_args(node), self.exprs(node.child(SyntaxKind::ARG_LIST)));
        ExprKind::MethodCall(Box::new(MethodCall { receiver, name, generic_args, arguments }))
    }

    fn field(&mut self, node: Node<'_>) -> ExprKind {
        let base = self.required_expr(node);
        match node.field_name() {
            Some((symbol, range)) => {
                ExprKind::Field { base, name: Name { symbol, ..self.implied_name("", self.at(range)) } }
            }
            None => ExprKind::Opaque(Box::new([base])),
        }
    }

    fn offset_of(&mut self, node: Node<'_>) -> ExprKind {
        let (ty, mut fields) = (self.required_type(node), Vec::new());
        let comma = node.token(SyntaxKind::COMMA).map_or(u32::MAX, |comma| comma.start);
        for token in node.tokens().iter().filter(|token| token.start > comma) {
            match token.kind {
                TokenKind::Ident | TokenKind::RawIdent | TokenKind::Literal(LiteralKind::Int | LiteralKind::Float) => {
                    let (text, mut start) = (token.symbol().as_str(), token.start);
                    for part in text.split('.').filter(|part| !part.is_empty()) {
                        let end = if part == text { token.end() } else { start + part.len() as u32 };
                        fields.push(Name { symbol: Symbol::new(part), ..self.implied_name("", self.at(start..end)) });
                        start = end + 1;
                    }
                }
                TokenKind::Punct(b'.') | TokenKind::Open(Delimiter::Invisible(_)) | TokenKind::Close(_) => {}
                _ => return ExprKind::Error,
            }
        }
        ExprKind::OffsetOf { ty, fields: fields.into() }
    }

    fn record(&mut self, node: Node<'_>) -> ExprKind {
        let (path, list) = (self.child_path(node), node.child(SyntaxKind::RECORD_EXPR_FIELD_LIST));
        let mut has_rest =
            list.is_none_or(|list| list.has(SyntaxKind::DOT2) || list.child(SyntaxKind::ERROR).is_some());
        let mut fields = Vec::new();
        for field in children_of(list, SyntaxKind::RECORD_EXPR_FIELD) {
            if !self.is_active(field) {
                continue;
            }
            let (written, value) = (self.child_name(field, SyntaxKind::NAME_REF), self.required_expr(field));
            let implied = || match self.code[value].kind {
                ExprKind::Path(path) => self.code[path].segments.last().map(|segment| segment.name),
                _ => None,
            };
            match written.or_else(implied) {
                Some(name) => {
                    fields.push(FieldInit { name, value, shorthand: written.is_none(), span: self.span(field) })
                }
                None => has_rest = true,
            }
        }
        let base = list.and_then(|list| self.optional_expr(list));
        ExprKind::Record(Box::new(Record { path, fields: fields.into(), base, has_rest }))
    }

    fn binary(&mut self, node: Node<'_>) -> ExprKind {
        let (left, right) = self.two_exprs(node);
        let Some((kind, token)) = node.own_tokens().next() else { return ExprKind::Error };
        let operator_span =
            self.at(token.start..token.start + if kind.is_punct() { kind.text().len() as u32 } else { 0 });
        match binary_operator(kind) {
            (Some(operator), false) => ExprKind::Binary { operator, operator_span, left, right },
            (operator, _) => ExprKind::Assign { operator, operator_span, target: left, value: right },
        }
    }

    fn closure(&mut self, node: Node<'_>) -> ExprKind {
        let list = node.child(SyntaxKind::PARAM_LIST);
        let mut parameters = Vec::new();
        for parameter in children_of(list, SyntaxKind::PARAM) {
            if self.is_active(parameter) {
                let (pattern, ty) = (self.required_pat(parameter), self.optional_type(parameter));
                parameters.push(ClosureParameter { pattern, ty, span: self.span(parameter) });
            }
        }
        let head_end = node.child(SyntaxKind::RET_TYPE).or(list).unwrap_or(node).range().end;
        ExprKind::Closure(Box::new(Closure {
            binder: self.binder(node),
            parameters: parameters.into(),
            output: self.return_type(node),
            body: self.required_expr(node),
            is_async: node.has(SyntaxKind::ASYNC_KW),
            is_move: node.has(SyntaxKind::MOVE_KW),
            edition: edition_of(list.unwrap_or(node)),
            head: self.at(node.range().start..head_end),
        }))
    }
}

fn literal(node: Node<'_>) -> ExprKind {
    let Some((_, token)) = node.own_tokens().next() else { return ExprKind::Error };
    ExprKind::Literal(match token.kind {
        TokenKind::Literal(kind) => Literal::Token(kind, token.symbol()),
        _ => Literal::Bool(token.is_word(sym::TRUE)),
    })
}

fn unary_operator(node: Node<'_>) -> UnaryOperator {
    match node.own_tokens().next() {
        Some((SyntaxKind::STAR, _)) => UnaryOperator::Deref,
        Some((SyntaxKind::BANG, _)) => UnaryOperator::Not,
        _ => UnaryOperator::Negate,
    }
}

/// The operator, and whether it assigns.
fn binary_operator(kind: SyntaxKind) -> (Option<BinaryOperator>, bool) {
    use BinaryOperator::*;
    use SyntaxKind::*;
    let operator = match kind {
        PLUS | PLUSEQ => Add,
        MINUS | MINUSEQ => Subtract,
        STAR | STAREQ => Multiply,
        SLASH | SLASHEQ => Divide,
        PERCENT | PERCENTEQ => Remainder,
        AMP | AMPEQ => BitAnd,
        PIPE | PIPEEQ => BitOr,
        CARET | CARETEQ => BitXor,
        SHL | SHLEQ => ShiftLeft,
        SHR | SHREQ => ShiftRight,
        AMP2 => And,
        PIPE2 => Or,
        EQ2 => Equal,
        NEQ => NotEqual,
        L_ANGLE => Less,
        LTEQ => LessOrEqual,
        R_ANGLE => Greater,
        GTEQ => GreaterOrEqual,
        _ => return (None, true),
    };
    let assigns =
        matches!(kind, PLUSEQ | MINUSEQ | STAREQ | SLASHEQ | PERCENTEQ | AMPEQ | PIPEEQ | CARETEQ | SHLEQ | SHREQ);
    (Some(operator), assigns)
}
