//! Lowers a typed body to graphs, in the order of evaluation.

mod assembly;
mod assign;
mod call;
mod capture;
mod control;
mod decide;
mod finish;
mod matching;
mod pattern;
mod place;
mod promote;
mod scope;
mod sugar;
mod value;

use rustc_hash::FxHashMap;
use sage_ir::code::{Code, ExprId, NodeSpan, PatId, PatKind, Shape};
use sage_types::{Annotations, Ty, TypedBody};
use smallvec::SmallVec;

use self::scope::{Lifespan, Scopes, Target};
use crate::context::Context;
use crate::graph::*;

/// A closure comes before the body that holds it, so the item's own is last. None if the item has no code.
pub(crate) fn bodies(context: &Context<'_>) -> Vec<Body> {
    item(context, Builder::new(context, Some(Annotations::of(context.db, context.def))))
}

/// The item's own body, as a graph that can be run.
pub(crate) fn executable(context: &Context<'_>) -> Option<Body> {
    item(context, Builder { is_executable: true, ..Builder::new(context, None) }).pop()
}

/// One expression as the whole of a constant of type `ty`.
pub(crate) fn constant(context: &Context<'_>, value: ExprId, ty: Ty) -> Body {
    Builder::new(context, None).only_constant(value, ty)
}

pub(crate) fn executable_constant(context: &Context<'_>, value: ExprId, ty: Ty) -> Body {
    Builder { is_executable: true, ..Builder::new(context, None) }.only_constant(value, ty)
}

fn item(context: &Context<'_>, mut builder: Builder<'_, '_>) -> Vec<Body> {
    let kind = match &context.code.shape {
        Shape::Function(function) if let Some(body) = function.body => {
            let patterns = function.parameters.iter().map(|parameter| parameter.pattern).chain(function.rest);
            let parameters: Vec<_> = patterns.map(|pattern| (pattern, builder.matched_type(pattern))).collect();
            builder.draft.is_async = function.is_async;
            builder.body(&parameters, context.typed.output, body, |it, output| it.function_body(output, body));
            // A function that says it cannot return is expected to make such a call.
            if !builder.draft.empty_calls.is_empty() && (function.is_async || builder.is_empty(context.typed.output)) {
                builder.draft.empty_calls.clear();
            }
            BodyKind::Function
        }
        &Shape::Constant { value: Some(value), .. } => {
            builder.constant(value, context.typed.output);
            BodyKind::Constant
        }
        _ => return Vec::new(),
    };
    builder.done.push(builder.draft.finish(kind, Vec::new()));
    builder.done
}

struct Builder<'a, 'db> {
    context: &'a Context<'db>,
    code: &'db Code,
    typed: &'db TypedBody,
    /// None where regions do not matter.
    annotations: Option<Annotations<'db>>,
    /// Whether each branch says how it is decided, and each element which it is.
    is_executable: bool,
    /// A `const` block that is the whole graph. Its adjustments belong to the code around it.
    lone_block: Option<ExprId>,
    /// Set while the place of a closure is found that turned out to be `Fn`. Inference took it to need a mutable place.
    is_only_read: bool,
    /// The temporaries that outlive their statement, and the blocks whose `super let` variables do.
    extended: FxHashMap<ExprId, Lifespan>,
    draft: Draft,
    done: Vec<Body>,
}

/// The innermost body, while it is being built.
#[derive(Default)]
struct Draft {
    locals: Vec<Local>,
    parameters: Vec<LocalId>,
    /// The variable of each plain `let`, with the index of the block in which its value begins.
    declared: Vec<(LocalId, usize)>,
    /// Each call whose type is empty and not `!`, with the index of the block that would follow it.
    empty_calls: Vec<(NodeSpan, usize)>,
    escaping: Vec<LocalId>,
    places: Places,
    blocks: Vec<DraftBlock>,
    /// The index of the block that statements are added to.
    current: usize,
    variables: FxHashMap<PatId, PlaceId>,
    /// The reference that stands for a variable in its arm's guard.
    guards: FxHashMap<PatId, PlaceId>,
    scopes: Scopes,
    breakables: Vec<Breakable>,
    exit: Option<Target>,
    is_constant: bool,
    is_async: bool,
}

#[derive(Default)]
struct DraftBlock {
    statements: Vec<Statement>,
    successors: SmallVec<[BlockId; 2]>,
    is_condition: bool,
}

/// A loop or a labelled block.
#[derive(Copy, Clone)]
struct Breakable {
    expr: ExprId,
    value: PlaceId,
    end: Target,
    head: Option<Target>,
}

impl<'a, 'db> Builder<'a, 'db> {
    fn new(context: &'a Context<'db>, annotations: Option<Annotations<'db>>) -> Builder<'a, 'db> {
        let (extended, draft, done) = Default::default();
        Builder {
            context,
            code: context.code,
            typed: context.typed,
            annotations,
            is_executable: false,
            lone_block: None,
            is_only_read: false,
            extended,
            draft,
            done,
        }
    }

    fn constant(&mut self, value: ExprId, ty: Ty) {
        self.draft.is_constant = true;
        self.extend(value, Lifespan::Escaping);
        self.body(&[], ty, value, |it, output| it.evaluate(output, value));
    }

    fn only_constant(mut self, value: ExprId, ty: Ty) -> Body {
        if matches!(&self.code[value].kind, sage_ir::code::ExprKind::Block(block) if block.kind == sage_ir::code::BlockKind::Const)
        {
            self.lone_block = Some(value);
        }
        self.constant(value, ty);
        self.draft.finish(BodyKind::Constant, Vec::new())
    }

    /// Fills the draft. `contents` puts the value of `expr` into the place that is returned.
    fn body(
        &mut self,
        parameters: &[(PatId, Ty)],
        output: Ty,
        expr: ExprId,
        contents: impl FnOnce(&mut Self, PlaceId),
    ) {
        let span = self.code[expr].span;
        self.draft.blocks.push(DraftBlock::default());
        self.push(StatementKind::Nothing, span, Origin::Other);
        let (output, exit) = (self.local(LocalKind::Return, output, span), self.target());
        self.draft.exit = Some(exit);
        self.temporary_scope(span, |this| {
            parameters.iter().for_each(|&(pattern, ty)| this.parameter(pattern, ty));
            this.temporary_scope(span, |this| contents(this, output));
        });
        self.goto(exit.block);
        self.resume(exit.block);
        self.push(StatementKind::Return, scope::end_of(span), Origin::Other);
    }

    /// The value of an `async fn` is coerced once more, by code that stands for its whole body.
    fn function_body(&mut self, output: PlaceId, body: ExprId) {
        if !self.draft.is_async || self.adjusted(body).count == 0 {
            return self.evaluate(output, body);
        }
        let value = self.operand(body);
        self.assign(output, Rvalue::Use(value), self.code[body].span, Origin::AsyncBody);
    }

    /// A future takes its parameters over into variables of its own, whose lifetimes may be shorter.
    fn parameter(&mut self, pattern: PatId, ty: Ty) {
        let (span, variable) = (self.code[pattern].span, self.plain_variable(pattern));
        let own = variable.map(|variable| self.variable(variable));
        let place = own.filter(|_| !self.draft.is_async).unwrap_or_else(|| self.local(LocalKind::Temporary, ty, span));
        let local = self.draft.places.local(place);
        self.draft.locals[local.index()].name =
            own.and_then(|own| self.draft.locals[self.draft.places.local(own).index()].name);
        self.draft.parameters.push(local);
        self.schedule(place, self.innermost());
        match own {
            Some(own) if own == place => {}
            Some(own) => {
                self.assign(own, Rvalue::Use(self.consume(place, span)), span, Origin::Sugar);
                self.schedule(own, self.innermost());
            }
            None => self.bind_irrefutable(pattern, place, span),
        }
    }

    fn local(&mut self, kind: LocalKind, ty: Ty, span: NodeSpan) -> PlaceId {
        self.draft.local(kind, ty, span)
    }

    /// The place of a variable of this body, which is made when it is first asked for.
    fn variable(&mut self, pattern: PatId) -> PlaceId {
        self.variable_as(LocalKind::Variable(pattern), pattern)
    }

    fn variable_as(&mut self, kind: LocalKind, pattern: PatId) -> PlaceId {
        if let Some(&place) = self.draft.variables.get(&pattern) {
            return place;
        }
        let place = self.local(kind, self.typed.pat(pattern), self.code[pattern].span);
        if let (PatKind::Ident { name, mutable, by_reference, .. }, Some(local)) =
            (&self.code[pattern].kind, self.draft.locals.last_mut())
        {
            (local.name, local.is_mutable) = (Some(name.symbol), *mutable && !by_reference);
        }
        self.draft.variables.insert(pattern, place);
        place
    }

    fn ty(&self, place: PlaceId) -> Ty {
        self.draft.places.ty(place)
    }

    fn push(&mut self, kind: StatementKind, span: NodeSpan, origin: Origin) {
        self.draft.blocks[self.draft.current].statements.push(Statement { kind, span, origin });
    }

    fn assign(&mut self, target: PlaceId, value: Rvalue, span: NodeSpan, origin: Origin) {
        self.push(StatementKind::Assign(target, value), span, origin);
    }

    /// Puts a value into a new local that is used once.
    fn computed(&mut self, ty: Ty, value: Rvalue, span: NodeSpan, origin: Origin) -> PlaceId {
        let place = self.local(LocalKind::Operand, ty, span);
        self.assign(place, value, span, origin);
        place
    }

    fn block(&mut self) -> BlockId {
        self.draft.blocks.push(DraftBlock::default());
        BlockId::new(self.draft.blocks.len() - 1)
    }

    /// Adds an edge from the current block.
    fn goto(&mut self, next: BlockId) {
        self.draft.blocks[self.draft.current].successors.push(next);
    }

    fn resume(&mut self, block: BlockId) {
        self.draft.current = block.index();
    }

    /// Goes on in a new block that follows the current one.
    fn advance(&mut self) -> BlockId {
        let next = self.block();
        self.goto(next);
        self.resume(next);
        next
    }

    /// Goes on in a block that nothing leads to.
    fn diverge(&mut self) {
        let next = self.block();
        self.resume(next);
    }
}

impl Draft {
    fn local(&mut self, kind: LocalKind, ty: Ty, span: NodeSpan) -> PlaceId {
        self.locals.push(Local { kind, ty, span, name: None, is_mutable: true });
        self.places.add_local(ty)
    }
}
