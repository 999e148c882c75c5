//! Blocks and statements.

use sage_syntax::{Delimiter, Entry, Node, SyntaxKind, TokenKind};

use super::expr::{is_expr, operands};
use super::{Lowering, MacroOutput, is_item};
use crate::code::*;
use crate::id::DefId;
use crate::item::{flatten_items, scan};
use crate::tokens::span_of;

/// The statements of one block so far, with the macro that each item among them may be.
#[derive(Default)]
struct Statements {
    list: Vec<Statement>,
    items: Vec<(usize, DefId)>,
}

impl Lowering<'_> {
    pub(super) fn block(&mut self, node: Node<'_>) -> ExprKind {
        let kind = match node.own_tokens().next() {
            _ if node.child(SyntaxKind::TRY_BLOCK_MODIFIER).is_some() => BlockKind::Try,
            Some((SyntaxKind::UNSAFE_KW, _)) => BlockKind::Unsafe,
            Some((SyntaxKind::CONST_KW, _)) => BlockKind::Const,
            Some((SyntaxKind::ASYNC_KW, _)) => BlockKind::Async,
            _ => BlockKind::Plain,
        };
        let mut statements = Statements::default();
        self.expander.enter_block();
        if let Some(list) = node.child(SyntaxKind::STMT_LIST) {
            self.statements(list, &mut statements);
        }
        let scope = self.expander.leave_block();
        let Statements { mut list, items } = statements;
        for (index, def) in items {
            list[index].kind = StatementKind::Item { expansions: self.marks_by_macro.remove(&def).unwrap_or_default() };
        }
        let tail = match list.last() {
            Some(&Statement { kind: StatementKind::Expr { expr, semicolon: false }, .. }) => list.pop().map(|_| expr),
            _ => None,
        };
        ExprKind::Block(Box::new(Block { kind, label: self.label(node), statements: list.into(), tail, scope }))
    }

    fn statements(&mut self, list: Node<'_>, statements: &mut Statements) {
        // An import covers its whole block, and a macro call above it may need it.
        let is_import = |kind| matches!(kind, SyntaxKind::USE | SyntaxKind::EXTERN_CRATE);
        let is_macro = |node: &Node<'_>| node.kind() == SyntaxKind::MACRO_RULES;
        let hoisted = list.children().take_while(|node| !is_macro(node)).filter(|node| is_import(node.kind()));
        let hoisted = hoisted.map(|import| self.nested_item(import, statements)).count();
        let mut imports_seen = 0;
        for node in list.children() {
            imports_seen += usize::from(is_import(node.kind()));
            match node.kind() {
                kind if is_import(kind) && imports_seen <= hoisted => {}
                kind if is_item(kind) => self.nested_item(node, statements),
                SyntaxKind::LET_STMT if self.is_active(node) => {
                    let kind = self.let_statement(node);
                    statements.list.push(Statement { kind, span: self.span(node) });
                }
                SyntaxKind::EXPR_STMT if self.is_active(node) => {
                    if let Some(expr) = operands(node).next() {
                        self.expression_statement(node, expr, node.has(SyntaxKind::SEMICOLON), statements);
                    }
                }
                kind if is_expr(kind) || kind == SyntaxKind::ERROR => {
                    let before = statements.list.len();
                    self.expression_statement(node, node, false, statements);
                    // `m!(…)` at the end of a block is an expression, and rustc ignores a `;` that ends its output.
                    let is_braced =
                        node.tokens().last().is_some_and(|last| last.kind == TokenKind::Close(Delimiter::Brace));
                    if let [Statement { kind: StatementKind::Expr { semicolon, .. }, .. }] =
                        &mut statements.list[before..]
                    {
                        *semicolon &= is_braced || list.kind() != SyntaxKind::STMT_LIST;
                    }
                }
                _ => {}
            }
        }
    }

    fn nested_item(&mut self, node: Node<'_>, statements: &mut Statements) {
        for scanned in scan(&flatten_items(node.tokens())) {
            statements.items.push((statements.list.len(), self.expander.declare(&scanned, self.expansion)));
            let kind = StatementKind::Item { expansions: Vec::new() };
            statements.list.push(Statement { kind, span: self.at(span_of(scanned.tokens)) });
        }
    }

    fn let_statement(&mut self, node: Node<'_>) -> StatementKind {
        let (pattern, value) = self.pattern_and_value(node, SyntaxKind::EQ);
        let ty = self.optional_type(node);
        let value = node.has(SyntaxKind::EQ).then(|| self.expr_or_error(value, node));
        let otherwise = node.child(SyntaxKind::LET_ELSE).map(|branch| self.required_expr(branch));
        StatementKind::Let { pattern, ty, value, otherwise }
    }

    fn expression_statement(
        &mut self,
        statement: Node<'_>,
        node: Node<'_>,
        semicolon: bool,
        statements: &mut Statements,
    ) {
        // The parser hangs a statement's attributes on its leftmost operand.
        let leftmost = std::iter::successors(Some(node), |outer| {
            outer.children().next().filter(|inner| inner.range().start == outer.range().start)
        });
        let has_attributes = node
            .tokens()
            .first()
            .is_some_and(|first| first.is_punct(b'#') || matches!(first.kind, TokenKind::Doc { .. }));
        if !(if has_attributes { leftmost.take(64).all(|part| self.is_active(part)) } else { self.is_active(node) }) {
            return;
        }
        let expr = match node.child(SyntaxKind::MACRO_CALL).filter(|_| node.kind() == SyntaxKind::MACRO_EXPR) {
            Some(call) => match self.macro_statement(call, statements) {
                Some(expr) => expr,
                None => return,
            },
            None => self.expr(node),
        };
        statements.list.push(Statement { kind: StatementKind::Expr { expr, semicolon }, span: self.span(statement) });
    }

    /// Adds the macro's statements to the block. If they end in an expression, returns the call as that expression.
    fn macro_statement(&mut self, node: Node<'_>, statements: &mut Statements) -> Option<ExprId> {
        let (call, output) = self.expand(node)?;
        let kind = match output {
            MacroOutput::Tokens { tokens, .. } => {
                let before = statements.list.len();
                self.within(call, |this| {
                    let tree = this.parse(&tokens, Entry::Statements);
                    this.deeper(tree.root(), |this| this.statements(tree.root(), statements));
                });
                let StatementKind::Expr { expr, semicolon: false } = statements.list[before..].last()?.kind else {
                    return None;
                };
                statements.list.pop();
                ExprKind::Macro { call, output: Some(expr) }
            }
            output => self.unparsed_output(node, call, &output),
        };
        Some(self.code.exprs.push(Expr { kind, span: self.span(node) }))
    }
}
