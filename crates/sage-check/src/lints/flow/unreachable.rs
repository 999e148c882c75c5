//! Code after an expression that never gives a value. Only the first piece of each such stretch is reported.

use sage_ir::code::{Arm, BinaryOperator, Block, BlockKind, ExprId, ExprKind, NodeSpan, StatementKind};
use sage_ir::diagnostic::Site;
use sage_mir::AfterEmptyCall;
use sage_types::{Head, Target, Ty, signature};
use serde::{Deserialize, Serialize};

use super::{is_derived, marked};
use crate::Subject;
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Unreachable {
        AfterDivergence { piece: Piece } => UnreachableCode {
            message("unreachable {}", piece.noun())
            related("any code following this expression is unreachable")
        }
        AfterEmptyCall { piece: Piece } => UnreachableCode {
            message("unreachable {}", piece.noun())
            related("the type of this call has no values, so it never returns")
        }
    }
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Piece {
    Statement,
    Expression,
    Call,
    Arm,
    Branch,
    Definition,
}

/// Whether the walk's position can be reached.
#[derive(Copy, Clone)]
enum Reach {
    Perhaps,
    /// Because of the expression at this span.
    Never(NodeSpan),
    /// Never, and that has been said.
    Reported,
}

struct Walk<'a, 'db> {
    subject: Subject<'db>,
    reporter: &'a Reporter<'db>,
    reach: Reach,
    /// The loops and labelled blocks that some `break` leaves.
    left: rustc_hash::FxHashSet<ExprId>,
}

pub(super) fn check<'db>(subject: Subject<'db>, body: ExprId, reporter: &Reporter<'db>) {
    if reporter.wants(Lint::UnreachableCode) {
        Walk { subject, reporter, reach: Reach::Perhaps, left: Default::default() }.expr(body);
    }
}

pub(super) fn report_after_call(subject: Subject<'_>, after: &AfterEmptyCall, reporter: &Reporter<'_>) {
    if reporter.author(after.call) != sage_resolve::Author::ForeignMacro && !is_derived(subject) {
        let piece = if after.is_definition { Piece::Definition } else { Piece::Expression };
        let finding = Finding::new(Unreachable::AfterEmptyCall { piece }, after.next);
        reporter.report(finding.with_related([Site::Here(after.call)]));
    }
}

impl Walk<'_, '_> {
    fn arrive(&mut self, piece: Piece, span: NodeSpan) {
        let Reach::Never(cause) = self.reach else { return };
        self.reach = Reach::Reported;
        if !is_derived(self.subject) {
            let finding = Finding::new(Unreachable::AfterDivergence { piece }, span);
            self.reporter.report(finding.with_related([Site::Here(cause)]));
        }
    }

    /// Walks something as if it could be reached, and tells whether its end can.
    fn apart(&mut self, walk: impl FnOnce(&mut Self)) -> Reach {
        let before = std::mem::replace(&mut self.reach, Reach::Perhaps);
        walk(self);
        std::mem::replace(&mut self.reach, before)
    }

    fn expr(&mut self, id: ExprId) {
        let span = marked(self.subject.code, id);
        self.arrive(Piece::Expression, span);
        let id = self.subject.code.unwrapped(id);
        let end = self.apart(|this| {
            this.parts(id, span);
            if this.diverges(id) {
                this.reach = this.reach.then(Reach::Never(span));
            }
        });
        self.reach = end.then(self.reach);
    }

    fn parts(&mut self, id: ExprId, span: NodeSpan) {
        let code = self.subject.code;
        match &code[id].kind {
            ExprKind::Block(block) if matches!(block.kind, BlockKind::Async | BlockKind::Const) => {
                self.apart(|this| this.block(block));
            }
            ExprKind::Block(block) => {
                self.block(block);
                if block.label.is_some() && self.left.contains(&id) {
                    self.reach = Reach::Perhaps;
                }
            }
            ExprKind::Closure(closure) => _ = self.apart(|this| this.expr(closure.body)),
            ExprKind::If { condition, then, otherwise } => self.conditional(*condition, *then, *otherwise),
            ExprKind::While { condition, body, .. } => _ = self.apart(|this| this.conditional(*condition, *body, None)),
            ExprKind::For { iterable, body, .. } => {
                self.expr(*iterable);
                self.arrive(Piece::Call, marked(code, *iterable));
                self.apart(|this| this.expr(*body));
            }
            ExprKind::Loop { body, .. } => {
                self.expr(*body);
                self.reach = if self.left.contains(&id) { Reach::Perhaps } else { self.reach.then(Reach::Never(span)) };
            }
            ExprKind::Match { scrutinee, arms } => self.matched(*scrutinee, arms, span),
            ExprKind::Let { value: inner, .. } | ExprKind::Await(inner) | ExprKind::Cast { operand: inner, .. } => {
                self.expr(*inner)
            }
            // rustc makes a `let` of it.
            ExprKind::Assign { operator: None, target, value, .. } if code[*target].kind == ExprKind::Underscore => {
                self.expr(*value);
            }
            ExprKind::FormatArgs(format) => {
                for &argument in &format.arguments {
                    self.expr(argument);
                    self.arrive(Piece::Expression, marked(code, argument));
                }
            }
            kind => self.operation(id, kind, span),
        }
    }

    /// Its operands come first, and may keep it from being done.
    fn operation(&mut self, id: ExprId, kind: &ExprKind, span: NodeSpan) {
        match *kind {
            ExprKind::Binary { operator: BinaryOperator::And | BinaryOperator::Or, left, right, .. } => {
                self.expr(left);
                let after_left = self.reach;
                self.expr(right);
                self.reach = after_left;
            }
            // An operand may be a block that is only jumped to.
            ExprKind::Assembly { .. } => kind.for_each_child(|child| _ = self.apart(|this| this.expr(child))),
            _ => kind.for_each_child(|child| self.expr(child)),
        }
        match kind {
            ExprKind::Break { .. } if matches!(self.reach, Reach::Perhaps) => {
                self.left.extend(self.subject.resolved.jumps.get(&id));
            }
            ExprKind::Call { callee, .. } => self.arrive(Piece::Call, marked(self.subject.code, *callee)),
            ExprKind::MethodCall(call) => self.arrive(Piece::Call, call.name.span),
            ExprKind::Try(_) => self.arrive(Piece::Call, span),
            _ => self.arrive(Piece::Expression, span),
        }
    }

    fn block(&mut self, block: &Block) {
        for statement in block.statements.iter().filter(|it| !matches!(it.kind, StatementKind::Item { .. })) {
            let span = match statement.kind {
                StatementKind::Expr { expr, .. } if let ExprKind::Macro { .. } = self.subject.code[expr].kind => {
                    marked(self.subject.code, expr)
                }
                _ => statement.span,
            };
            self.arrive(Piece::Statement, span);
            let end = self.apart(|this| match statement.kind {
                StatementKind::Let { value: Some(value), otherwise, .. } => {
                    this.expr(value);
                    otherwise.into_iter().for_each(|otherwise| _ = this.apart(|this| this.expr(otherwise)));
                }
                StatementKind::Expr { expr, .. } => this.expr(expr),
                _ => {}
            });
            self.reach = end.then(self.reach);
        }
        block.tail.into_iter().for_each(|tail| self.expr(tail));
    }

    fn conditional(&mut self, condition: ExprId, then: ExprId, otherwise: Option<ExprId>) {
        self.expr(condition);
        self.arrive(Piece::Branch, marked(self.subject.code, then));
        let after_then = self.apart(|this| this.expr(then));
        let after_otherwise = otherwise.map_or(Reach::Perhaps, |otherwise| self.apart(|this| this.expr(otherwise)));
        self.reach = self.reach.then(after_then.or(after_otherwise));
    }

    fn matched(&mut self, scrutinee: ExprId, arms: &[Arm], span: NodeSpan) {
        self.expr(scrutinee);
        let Some(first) = arms.first() else {
            self.reach = self.reach.then(Reach::Never(span));
            return;
        };
        self.arrive(Piece::Arm, marked(self.subject.code, first.body));
        let mut end = Reach::Reported;
        for arm in arms {
            end = end.or(self.apart(|this| arm.guard.into_iter().chain([arm.body]).for_each(|part| this.expr(part))));
        }
        self.reach = self.reach.then(if let Reach::Never(_) = end { Reach::Never(span) } else { end });
    }

    /// A type that only falls back to `!` does not count, so that of a call must come from a signature.
    fn diverges(&self, id: ExprId) -> bool {
        let Subject { db, def, code, typed, .. } = self.subject;
        let never_returns = |function| signature(db, function).output == Ty::NEVER;
        match &code[id].kind {
            ExprKind::Return(_) | ExprKind::Break { .. } | ExprKind::Continue { .. } => true,
            ExprKind::Assembly(assembly) => assembly.diverges,
            _ if typed.expr(id) != Ty::NEVER => false,
            ExprKind::Call { callee, .. } => match typed.adjusted_expr(*callee).without_references().head() {
                Head::Function(function) => never_returns(function),
                Head::Closure(closure) => typed.closure(closure).filter(|_| closure.owner == def).is_some_and(|closure| {
                    matches!(&code[closure.expr].kind, ExprKind::Closure(written) if written.output.is_some())
                }),
                _ => true,
            },
            ExprKind::MethodCall(call) => {
                matches!(typed.target(call.name.span), Some(Target::Item(method)) if never_returns(method.def))
            }
            ExprKind::Await(future) => {
                let ty = typed.expr(*future);
                matches!(ty.head(), Head::Opaque { .. }) && !ty.arguments().contains(&Ty::NEVER)
            }
            _ => false,
        }
    }
}

impl Reach {
    fn rank(self) -> u8 {
        match self {
            Reach::Perhaps => 0,
            Reach::Never(_) => 1,
            Reach::Reported => 2,
        }
    }

    /// After two pieces of code that both run.
    fn then(self, other: Reach) -> Reach {
        if other.rank() > self.rank() { other } else { self }
    }

    /// After two of which one runs.
    fn or(self, other: Reach) -> Reach {
        if other.rank() < self.rank() { other } else { self }
    }
}

impl Piece {
    fn noun(self) -> &'static str {
        match self {
            Piece::Statement => "statement",
            Piece::Expression => "expression",
            Piece::Call => "call",
            Piece::Arm => "arm",
            Piece::Branch => "block in `if` or `while` expression",
            Piece::Definition => "definition",
        }
    }
}
