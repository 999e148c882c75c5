//! Scopes: when variables and temporaries are dropped, also on the way out by a jump.

use sage_ir::code::{BlockKind, ExprId, ExprKind, NodeSpan, PatId, PatKind, StatementKind as Written, UnaryOperator};
use sage_resolve::{DefKind, def_info};
use sage_types::Head;
use smallvec::SmallVec;

use super::Builder;
use crate::graph::*;

#[derive(Default)]
pub(super) struct Scopes {
    stack: Vec<Scope>,
    /// The depth of the scope that temporaries go to.
    temporaries: usize,
}

struct Scope {
    /// Where its locals are dropped.
    end: NodeSpan,
    locals: Vec<Scheduled>,
}

struct Scheduled {
    local: LocalId,
    /// For each target that has been jumped to, the block that drops this local and all before it on the way there.
    /// Sharing these keeps a function with many variables and many `?` linear.
    exits: SmallVec<[(BlockId, BlockId); 1]>,
}

#[derive(Copy, Clone)]
pub(super) enum Lifespan {
    /// Until the end of the scope at this depth.
    Scope(usize),
    Static,
    /// The same, because the value of a constant borrows it, whether or not it could be promoted.
    Escaping,
}

/// Where a jump goes, and how many scopes it does not leave.
#[derive(Copy, Clone)]
pub(super) struct Target {
    pub block: BlockId,
    depth: usize,
}

/// The last character of a node.
pub(super) fn end_of(mut span: NodeSpan) -> NodeSpan {
    span.range.start = span.range.end.saturating_sub(1).max(span.range.start);
    span
}

impl Builder<'_, '_> {
    /// A scope for variables, which ends where `span` does.
    pub(super) fn scope<T>(&mut self, span: NodeSpan, contents: impl FnOnce(&mut Self) -> T) -> T {
        self.draft.scopes.stack.push(Scope { end: end_of(span), locals: Vec::new() });
        let result = contents(self);
        let scope = self.draft.scopes.stack.pop().expect("pushed above, and each use pops its own");
        for scheduled in scope.locals.iter().rev() {
            self.push(StatementKind::Drop(scheduled.local), scope.end, Origin::Other);
        }
        result
    }

    /// A scope for temporaries too.
    pub(super) fn temporary_scope<T>(&mut self, span: NodeSpan, contents: impl FnOnce(&mut Self) -> T) -> T {
        self.scope(span, |this| this.with_temporaries_here(contents))
    }

    /// Has temporaries go to the innermost scope.
    pub(super) fn with_temporaries_here<T>(&mut self, contents: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.draft.scopes.stack.len() - 1;
        let outer = std::mem::replace(&mut self.draft.scopes.temporaries, depth);
        let result = contents(self);
        self.draft.scopes.temporaries = outer;
        result
    }

    pub(super) fn innermost(&self) -> Lifespan {
        Lifespan::Scope(self.draft.scopes.stack.len() - 1)
    }

    /// Of a temporary that holds the value of this expression.
    pub(super) fn lifespan(&self, expr: ExprId) -> Lifespan {
        self.extended.get(&expr).copied().unwrap_or(self.temporaries())
    }

    pub(super) fn temporaries(&self) -> Lifespan {
        Lifespan::Scope(self.draft.scopes.temporaries)
    }

    /// Has the local of `place` dropped when its lifespan ends.
    pub(super) fn schedule(&mut self, place: PlaceId, lifespan: Lifespan) {
        let local = self.draft.places.local(place);
        let Lifespan::Scope(depth) = lifespan else {
            self.draft.locals[local.index()].kind = LocalKind::Promoted;
            if matches!(lifespan, Lifespan::Escaping) {
                self.draft.escaping.push(local);
            }
            return;
        };
        let stack = &mut self.draft.scopes.stack;
        stack[depth].locals.push(Scheduled { local, exits: SmallVec::new() });
        stack[depth + 1..].iter_mut().flat_map(|scope| &mut scope.locals).for_each(|later| later.exits.clear());
    }

    /// A new block, for jumps that leave the scopes that are opened from now on.
    pub(super) fn target(&mut self) -> Target {
        let block = self.block();
        self.target_at(block)
    }

    pub(super) fn target_at(&self, block: BlockId) -> Target {
        Target { block, depth: self.draft.scopes.stack.len() }
    }

    /// Adds an edge from the current block to the target, through the drops of the scopes that it leaves.
    pub(super) fn branch(&mut self, target: Target) {
        let (from, mut next, mut missing) = (self.draft.current, target.block, Vec::new());
        let left = self.draft.scopes.stack.iter().enumerate().skip(target.depth).rev();
        for (depth, position, scheduled) in
            left.flat_map(|(depth, scope)| scope.locals.iter().enumerate().rev().map(move |(at, it)| (depth, at, it)))
        {
            if let Some(&(_, block)) = scheduled.exits.iter().find(|(to, _)| *to == target.block) {
                next = block;
                break;
            }
            missing.push((depth, position));
        }
        for (depth, position) in missing.into_iter().rev() {
            let block = self.block();
            let scope = &mut self.draft.scopes.stack[depth];
            let (local, end) = (scope.locals[position].local, scope.end);
            scope.locals[position].exits.push((target.block, block));
            self.resume(block);
            self.push(StatementKind::Drop(local), end, Origin::Other);
            self.goto(std::mem::replace(&mut next, block));
        }
        self.draft.current = from;
        self.goto(next);
    }

    pub(super) fn jump(&mut self, target: Target) {
        self.branch(target);
        self.diverge();
    }

    /// Either jumps or goes on.
    pub(super) fn jump_or_advance(&mut self, target: Target) {
        let next = self.block();
        self.goto(next);
        self.branch(target);
        self.resume(next);
    }

    /// The same, by a `bool` or at the head of a `for`.
    pub(super) fn condition_jump(&mut self, target: Target) {
        self.draft.blocks[self.draft.current].is_condition = true;
        self.jump_or_advance(target);
    }

    /// For the value of a `let`: the temporaries that it borrows directly live as long as the variables.
    pub(super) fn extend(&mut self, id: ExprId, lifespan: Lifespan) {
        let code = self.code;
        match &code[id].kind {
            ExprKind::Reference { operand, .. } => {
                self.extend(*operand, lifespan);
                self.extend_place(*operand, lifespan);
            }
            ExprKind::FormatArgs(format) => {
                for &argument in &format.arguments {
                    self.extend(argument, lifespan);
                    self.extend_place(argument, lifespan);
                }
            }
            ExprKind::Paren(inner)
            | ExprKind::Macro { output: Some(inner), .. }
            | ExprKind::Cast { operand: inner, .. } => {
                self.extend(*inner, lifespan);
            }
            ExprKind::Tuple(_) | ExprKind::Array(_) | ExprKind::Range { .. } => {
                code[id].kind.for_each_child(|part| self.extend(part, lifespan));
            }
            ExprKind::Record(record) => record.fields.iter().for_each(|field| self.extend(field.value, lifespan)),
            ExprKind::Call { callee, arguments } if self.is_constructor(*callee) => {
                arguments.iter().for_each(|&argument| self.extend(argument, lifespan));
            }
            ExprKind::Block(block) if block.kind != BlockKind::Async => {
                block.tail.iter().for_each(|&tail| self.extend(tail, lifespan));
                for statement in &block.statements {
                    if let Written::Let { value: Some(value), is_super: true, .. } = statement.kind {
                        self.extended.insert(value, lifespan);
                    }
                }
            }
            ExprKind::If { then, otherwise, .. } => {
                [*then].into_iter().chain(*otherwise).for_each(|it| self.extend(it, lifespan))
            }
            ExprKind::Match { arms, .. } => arms.iter().for_each(|arm| self.extend(arm.body, lifespan)),
            _ => {}
        }
    }

    /// For an expression that is borrowed: so is the one that it is a part of.
    pub(super) fn extend_place(&mut self, id: ExprId, lifespan: Lifespan) {
        if !matches!(self.extended.get(&id), Some(Lifespan::Escaping)) {
            self.extended.insert(id, lifespan);
        }
        match self.code[id].kind {
            ExprKind::Reference { operand: inner, .. }
            | ExprKind::Unary { operator: UnaryOperator::Deref, operand: inner }
            | ExprKind::Field { base: inner, .. }
            | ExprKind::Index { base: inner, .. }
            | ExprKind::Paren(inner)
            | ExprKind::Macro { output: Some(inner), .. } => self.extend_place(inner, lifespan),
            _ => {}
        }
    }

    /// Whether a `let` with this pattern borrows its value.
    pub(super) fn has_ref_binding(&self, id: PatId) -> bool {
        let kind = &self.code[id].kind;
        let mut found = matches!(kind, PatKind::Ident { by_reference: true, .. });
        if !matches!(kind, PatKind::Reference { .. }) {
            kind.for_each_child(|inner| found = found || self.has_ref_binding(inner));
        }
        found
    }

    pub(super) fn is_constructor(&self, callee: ExprId) -> bool {
        matches!(self.code[callee].kind, ExprKind::Path(path) if self.typed.path(path).is_some())
            && matches!(self.typed.expr(callee).head(), Head::Function(def) if def_info(self.context.db, def).kind != DefKind::Function)
    }
}
