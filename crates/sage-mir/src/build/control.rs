//! Blocks, statements, branches, loops and jumps.

use sage_ir::code::{
    BinaryOperator, Block, BlockKind, ExprId, ExprKind, NodeSpan, Statement as WrittenStatement,
    StatementKind as Written, UnaryOperator,
};
use sage_syntax::Edition;
use sage_types::{Ty, Variance};

use super::scope::{Lifespan, Target};
use super::{Breakable, Builder};
use crate::graph::{
    Ascription, Immediate, Inspection, LocalId, LocalKind, Operand, Origin, PlaceId, Rvalue, StatementKind, Test,
};

impl Builder<'_, '_> {
    pub(super) fn plain_block(&mut self, target: PlaceId, id: ExprId, block: &Block) {
        if block.kind == BlockKind::Try {
            return self.context.note_doubt(self.code[id].span);
        }
        let was_constant = self.draft.is_constant;
        if block.kind == BlockKind::Const {
            self.draft.is_constant = true;
            self.extend(id, Lifespan::Static);
        }
        if block.label.is_some() {
            self.breakable(target, id, None, |this| this.block_contents(target, id, block));
        } else {
            self.block_contents(target, id, block);
        }
        self.draft.is_constant = was_constant;
    }

    pub(super) fn block_contents(&mut self, target: PlaceId, id: ExprId, block: &Block) {
        let (span, outside) = (self.code[id].span, self.temporaries());
        self.scope(span, |this| {
            block.statements.iter().for_each(|statement| this.statement(statement, outside));
            match block.tail {
                Some(tail) if block.edition >= Edition::E2024 => this.evaluate_in_scope(target, tail),
                Some(tail) => this.evaluate(target, tail),
                None => this.unit(target, span),
            }
        });
    }

    /// Drops the temporaries of the expression as soon as it has its value.
    pub(super) fn evaluate_in_scope(&mut self, target: PlaceId, expr: ExprId) {
        self.temporary_scope(self.code[expr].span, |this| this.evaluate(target, expr));
    }

    /// Evaluates an expression whose value is not used.
    pub(super) fn discard(&mut self, expr: ExprId, span: NodeSpan) {
        self.temporary_scope(span, |this| {
            let ty = this.typed.adjusted_expr(expr);
            let is_plain = ty == Ty::UNIT || ty == Ty::NEVER;
            let value =
                this.local(if is_plain { LocalKind::Operand } else { LocalKind::Temporary }, ty, this.code[expr].span);
            this.evaluate(value, expr);
            if !is_plain {
                this.schedule(value, this.innermost());
            }
        });
    }

    /// `outside` is the lifespan of the temporaries around the statement's block.
    fn statement(&mut self, statement: &WrittenStatement, outside: Lifespan) {
        let (pattern, written, value, otherwise, is_super) = match statement.kind {
            Written::Let { pattern, ty, value, otherwise, is_super } => (pattern, ty, value, otherwise, is_super),
            Written::Expr { expr, .. } => return self.discard(expr, statement.span),
            Written::Item { .. } => return,
        };
        let annotation =
            written.and_then(|ty| Some((self.annotations.as_mut().and_then(|it| it.ty(ty))?, self.code[ty].span)));
        let variables = self.declare(pattern);
        let mut lifespan = self.innermost();
        if let Some((annotation, span)) = annotation {
            self.ascribe_pattern(pattern, annotation, span);
        }
        let Some(value) = value else {
            for &variable in &variables {
                let local = self.draft.places.local(variable);
                self.push(StatementKind::Declare(local), self.draft.locals[local.index()].span, Origin::Other);
            }
            return variables.into_iter().for_each(|variable| self.schedule(variable, lifespan));
        };
        if is_super {
            // To the user it is a temporary.
            variables.iter().for_each(|&it| self.draft.locals[self.draft.places.local(it).index()].name = None);
            lifespan = self.extended.get(&value).copied().unwrap_or(outside);
        }
        self.extend(value, lifespan);
        if self.has_ref_binding(pattern) {
            self.extend_place(value, lifespan);
        }
        let failed = otherwise.map(|_| self.target());
        self.temporary_scope(statement.span, |this| {
            if this.plain_variable(pattern).is_some() {
                this.draft.declared.push((this.draft.places.local(variables[0]), this.draft.current));
                this.evaluate(variables[0], value);
                return this.push(
                    StatementKind::Inspect(variables[0], Inspection::Mention),
                    this.code[pattern].span,
                    Origin::Let,
                );
            }
            let (place, span) = (this.scrutinee(value, [pattern].into_iter()), this.code[value].span);
            if let Some((annotation, _)) = annotation {
                this.ascribe(place, Variance::Covariant, Ascription::Written(annotation), span);
            }
            this.test_and_bind(pattern, place, span, failed);
        });
        if let (Some(otherwise), Some(failed)) = (otherwise, failed) {
            let matched = self.advance();
            self.resume(failed.block);
            self.discard(otherwise, self.code[otherwise].span);
            self.resume(matched);
        }
        variables.into_iter().for_each(|variable| self.schedule(variable, lifespan));
    }

    /// Goes on if the condition holds, and else jumps. The variables of a `let` in it go to the innermost scope.
    pub(super) fn condition(&mut self, id: ExprId, otherwise: Target) {
        let span = self.code[id].span;
        match self.code[id].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => self.condition(inner, otherwise),
            ExprKind::Binary { operator: BinaryOperator::And, left, right, .. } => {
                self.condition(left, otherwise);
                self.condition(right, otherwise);
            }
            ExprKind::Binary { operator: BinaryOperator::Or, left, right, .. } => {
                let (second, holds) = (self.target(), self.block());
                self.condition(left, second);
                self.goto(holds);
                self.resume(second.block);
                self.condition(right, otherwise);
                self.goto(holds);
                self.resume(holds);
            }
            ExprKind::Unary { operator: UnaryOperator::Not, operand } if self.typed.expr(operand) == Ty::bool() => {
                let holds = self.target();
                self.condition(operand, holds);
                self.branch(otherwise);
                self.resume(holds.block);
            }
            ExprKind::Let { pattern, value, edition } => {
                let place = if edition >= Edition::E2024 {
                    self.with_temporaries_here(|this| this.scrutinee(value, [pattern].into_iter()))
                } else {
                    self.scrutinee(value, [pattern].into_iter())
                };
                let variables = self.declare(pattern);
                self.test_and_bind(pattern, place, self.code[value].span, Some(otherwise));
                variables.into_iter().for_each(|variable| self.schedule(variable, self.innermost()));
            }
            _ => {
                let holds = self.temporary_scope(span, |this| this.operand(id));
                self.decide(Test::True, holds, span);
                self.condition_jump(otherwise);
            }
        }
    }

    pub(super) fn lazy_boolean(&mut self, target: PlaceId, id: ExprId) {
        let (end, span) = (self.target(), self.code[id].span);
        let set = |this: &mut Self, value| {
            this.assign(target, Rvalue::Use(Operand::Literal(Immediate::Bool(value))), span, Origin::Other)
        };
        let done = self.block();
        self.scope(span, |this| this.condition(id, end));
        set(self, true);
        self.goto(done);
        self.resume(end.block);
        set(self, false);
        self.goto(done);
        self.resume(done);
    }

    pub(super) fn conditional(
        &mut self,
        target: PlaceId,
        id: ExprId,
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    ) {
        let (failed, end) = (self.target(), self.block());
        self.scope(self.code[then].span, |this| {
            this.condition(condition, failed);
            this.evaluate_in_scope(target, then);
        });
        self.goto(end);
        self.resume(failed.block);
        match otherwise {
            Some(otherwise) => self.evaluate_in_scope(target, otherwise),
            None => self.unit(target, self.code[id].span),
        }
        self.goto(end);
        self.resume(end);
    }

    /// A `loop`, or with a condition a `while`.
    pub(super) fn repeated(&mut self, target: PlaceId, id: ExprId, condition: Option<ExprId>, body: ExprId) {
        self.looping(target, id, |this, end| {
            this.temporary_scope(this.code[body].span, |this| {
                condition.iter().for_each(|&condition| this.condition(condition, end));
                this.discard(body, this.code[body].span);
            });
        });
        if condition.is_some() {
            self.unit(target, self.code[id].span);
        }
    }

    /// `iteration` is told where to jump when the loop is over.
    pub(super) fn looping(&mut self, target: PlaceId, id: ExprId, iteration: impl FnOnce(&mut Self, Target)) {
        let head = self.advance();
        self.breakable(target, id, Some(self.target_at(head)), |this| {
            let end = this.draft.breakables[this.draft.breakables.len() - 1].end;
            iteration(this, end);
            this.goto(head);
            this.diverge();
        });
    }

    fn breakable(&mut self, value: PlaceId, expr: ExprId, head: Option<Target>, contents: impl FnOnce(&mut Self)) {
        let end = self.target();
        self.draft.breakables.push(Breakable { expr, value, end, head });
        contents(self);
        self.draft.breakables.pop();
        self.goto(end.block);
        self.resume(end.block);
    }

    fn left_by(&self, jump: ExprId) -> Option<Breakable> {
        let left = self.context.resolved.jumps.get(&jump)?;
        self.draft.breakables.iter().rfind(|breakable| breakable.expr == *left).copied()
    }

    pub(super) fn leave(&mut self, id: ExprId, value: Option<ExprId>) {
        let Some(left) = self.left_by(id) else { return self.context.note_doubt(self.code[id].span) };
        match value {
            Some(value) => self.evaluate(left.value, value),
            None => self.unit(left.value, self.code[id].span),
        }
        self.jump(left.end);
    }

    pub(super) fn next_iteration(&mut self, id: ExprId) {
        match self.left_by(id).and_then(|left| left.head) {
            Some(head) => self.jump(head),
            None => self.context.note_doubt(self.code[id].span),
        }
    }

    pub(super) fn return_with(&mut self, id: ExprId, value: Option<ExprId>) {
        let output = self.draft.places.of_local(LocalId::RETURN);
        match value {
            Some(value) => self.evaluate(output, value),
            None => self.unit(output, self.code[id].span),
        }
        self.draft.exit.into_iter().for_each(|exit| self.jump(exit));
    }
}
