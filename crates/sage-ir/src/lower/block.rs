//! Blocks and statements.

use rustc_hash::FxHashMap;
use sage_syntax::{Delimiter, Entry, Node, Symbol, SyntaxKind, Token, TokenKind};

use super::expr::{edition_of, is_expr, operands};
use super::macros::without_semicolon;
use super::{Lowering, MacroOutput, is_item};
use crate::code::*;
use crate::id::DefId;
use crate::item::{Detail, ItemKind, Outline, Scanned, flatten_items, scan};
use crate::span::RelativeSpan;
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
        self.annotate_inside(node, node.child(SyntaxKind::STMT_LIST));
        self.expander.enter_block();
        if let Some(list) = node.child(SyntaxKind::STMT_LIST) {
            self.statements(list, false, &mut statements);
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
        let (is_move, label) = (node.has(SyntaxKind::MOVE_KW), self.label(node));
        let edition = edition_of(node.child(SyntaxKind::STMT_LIST).unwrap_or(node));
        ExprKind::Block(Box::new(Block { kind, is_move, edition, label, statements: list.into(), tail, scope }))
    }

    /// `is_value` if the list is the output of a macro that is called for an expression.
    fn statements(&mut self, list: Node<'_>, is_value: bool, statements: &mut Statements) {
        self.note_stray_semicolons(list);
        let hoisted = self.hoist_imports(list);
        for (index, node) in list.children().enumerate() {
            match node.kind() {
                _ if let Some(&def) = hoisted.get(&index) => {
                    self.expander.reach(def);
                    self.item_statement(def, span_of(node.tokens()), statements);
                }
                kind if is_item(kind) => self.nested_item(node, statements),
                SyntaxKind::LET_STMT if self.is_active(node) => {
                    let kind = self.let_statement(node);
                    statements.list.push(Statement { kind, span: self.span(node) });
                }
                SyntaxKind::EXPR_STMT if self.is_active(node) => {
                    if let Some(expr) = operands(node).next() {
                        self.expression_statement(node, expr, node.has(SyntaxKind::SEMICOLON), is_value, statements);
                    }
                }
                kind if is_expr(kind) || kind == SyntaxKind::ERROR => {
                    let before = statements.list.len();
                    // `m!(…)` at the end of a block is an expression, and rustc ignores a `;` that ends its output.
                    let is_braced =
                        node.tokens().last().is_some_and(|last| last.kind == TokenKind::Close(Delimiter::Brace));
                    let is_tail = !is_braced && list.kind() == SyntaxKind::STMT_LIST;
                    self.expression_statement(node, node, false, is_value || is_tail, statements);
                    if let [Statement { kind: StatementKind::Expr { semicolon, .. }, .. }] =
                        &mut statements.list[before..]
                    {
                        *semicolon &= !is_tail;
                    }
                }
                _ => {}
            }
        }
    }

    /// Declares the block's imports first, since each covers the whole block and a macro call above it may need it.
    /// `use name;` may mean a `macro_rules!` of the block, which is then declared too.
    ///
    /// Returns what it has declared, by the index of its statement.
    fn hoist_imports(&mut self, list: Node<'_>) -> FxHashMap<usize, DefId> {
        let (mut hoisted, mut macros) = (FxHashMap::default(), FxHashMap::default());
        let outer = self.expander.textual_scope();
        for (index, node) in list.children().enumerate() {
            if node.kind() == SyntaxKind::MACRO_RULES {
                macros.extend(with_item(node, |item| (item.name(), (index, node))));
            } else if matches!(node.kind(), SyntaxKind::USE | SyntaxKind::EXTERN_CRATE) {
                let names = if macros.is_empty() { None } else { with_item(node, lone_names) };
                for (index, node) in
                    names.iter().flatten().filter_map(|name| macros.get(name).copied()).chain([(index, node)])
                {
                    match hoisted.get(&index) {
                        Some(&def) => self.expander.reach(def),
                        None => {
                            hoisted.extend(with_item(node, |item| (index, self.expander.declare(item, self.expansion))))
                        }
                    }
                }
                self.expander.restore_textual_scope(outer);
            }
        }
        hoisted
    }

    fn nested_item(&mut self, node: Node<'_>, statements: &mut Statements) {
        for scanned in scan(&flatten_items(node.tokens())) {
            let def = self.expander.declare(&scanned, self.expansion);
            self.item_statement(def, span_of(scanned.tokens), statements);
        }
    }

    fn item_statement(&self, def: DefId, span: RelativeSpan, statements: &mut Statements) {
        statements.items.push((statements.list.len(), def));
        statements.list.push(Statement { kind: StatementKind::Item { expansions: Vec::new() }, span: self.at(span) });
    }

    fn let_statement(&mut self, node: Node<'_>) -> StatementKind {
        let (pattern, value) = self.pattern_and_value(node, SyntaxKind::EQ);
        let ty = self.optional_type(node);
        let value = node.has(SyntaxKind::EQ).then(|| self.expr_or_error(value, node));
        let otherwise = node.child(SyntaxKind::LET_ELSE).map(|branch| self.required_expr(branch));
        StatementKind::Let { pattern, ty, value, otherwise, is_super: node.has(SyntaxKind::SUPER_KW) }
    }

    fn expression_statement(
        &mut self,
        statement: Node<'_>,
        node: Node<'_>,
        semicolon: bool,
        is_value: bool,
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
            Some(call) => match self.macro_statement(call, is_value, statements) {
                Some(expr) => expr,
                None => return,
            },
            None => self.expr(node),
        };
        statements.list.push(Statement { kind: StatementKind::Expr { expr, semicolon }, span: self.span(statement) });
    }

    /// Adds the macro's statements to the block. If they end in an expression, returns the call as that expression.
    fn macro_statement(&mut self, node: Node<'_>, is_value: bool, statements: &mut Statements) -> Option<ExprId> {
        let (call, output) = self.expand(node)?;
        let kind = match output {
            MacroOutput::Tokens { tokens, .. } => {
                let before = statements.list.len();
                if is_value {
                    self.note_trailing_semicolon(call, &tokens);
                }
                // A call that was matched as a `stmt` stays one, even at the end of a block.
                let is_expression = is_value
                    && !node.token_before().is_some_and(Token::is_invisible)
                    && !node.tokens().iter().take(1).any(Token::is_invisible);
                self.within(call, |this| {
                    if is_expression {
                        this.note_mistakes(without_semicolon(&tokens), Entry::Expr);
                    } else {
                        this.note_mistakes(&tokens, Entry::Statements);
                    }
                    let tree = this.parse(&tokens, Entry::Statements);
                    this.deeper(tree.root(), |this| this.statements(tree.root(), is_value, statements));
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

/// What `read` makes of the item that a node holds. None if broken code makes several of it.
fn with_item<T>(node: Node<'_>, read: impl FnOnce(&Scanned<'_>) -> T) -> Option<T> {
    let tokens = flatten_items(node.tokens());
    let mut items = scan(&tokens);
    items.next().filter(|_| items.next().is_none()).map(|item| read(&item))
}

/// The paths of a `use` that are one name.
fn lone_names(item: &Scanned<'_>) -> Vec<Symbol> {
    match Outline::of(item).detail {
        Detail::Imports(imports) if item.kind == ItemKind::Use => {
            imports.iter().filter(|import| !import.is_glob).filter_map(|import| import.path.lone_name()).collect()
        }
        _ => Vec::new(),
    }
}
