//! Graphs that can be run.

use sage_ir::code::{ExprId, Shape};
use sage_ir::diagnostic::ConstContext;
use sage_ir::id::DefId;
use sage_resolve::{Db, Resolved, query};
use sage_types::{Ty, TypedBody, with_room};

use crate::context::Context;
use crate::graph::Body;
use crate::{build, constness};

/// A graph, with the code that its literals and patterns are in.
pub(super) struct Program<'a> {
    pub def: DefId,
    pub graph: Graph<'a>,
    pub resolved: &'a Resolved,
    pub typed: &'a TypedBody,
}

pub(super) enum Graph<'a> {
    /// That of a constant, which is run once.
    Own(Box<Body>),
    Shared(&'a Body),
}

/// No two are taken to be equal. Their readers are behind facts.
struct Kept(Option<Body>);

impl<'a> Program<'a> {
    /// For a function, or a const that has parameters. None if its code has an error, or could not be typed.
    pub fn of_item(db: &'a dyn Db, def: DefId) -> Option<Program<'a>> {
        let graph = Graph::Shared(executable(db, def).0.as_ref()?);
        Some(Program { def, graph, resolved: sage_resolve::resolved_body(db, def), typed: sage_types::infer(db, def) })
    }

    pub fn of_constant(context: &Context<'a>) -> Option<Program<'a>> {
        Some(Program::own(context, build_item(context)?))
    }

    pub fn of_expression(context: &Context<'a>, expr: ExprId, ty: Ty) -> Option<Program<'a>> {
        let body = build::executable_constant(context, expr, ty);
        context.doubt().is_none().then(|| Program::own(context, body))
    }

    fn own(context: &Context<'a>, body: Body) -> Program<'a> {
        Program {
            def: context.def,
            graph: Graph::Own(Box::new(body)),
            resolved: context.resolved,
            typed: context.typed,
        }
    }

    pub fn body(&self) -> &Body {
        match &self.graph {
            Graph::Own(body) => body,
            Graph::Shared(body) => body,
        }
    }
}

query! {
    on_cycle = Kept(None);
    fn executable(db, def) -> Kept {
        Kept(with_room(|| build_item(&Context::new(db, def))))
    }
}

fn build_item(context: &Context<'_>) -> Option<Body> {
    let body = context.is_sound().then(|| build::executable(context))??;
    let mut errors = Vec::new();
    // An error is reported where it stands, and nothing that follows from it.
    if context.db.can_change(context.def.krate) {
        let is_function = matches!(context.code.shape, Shape::Function(_));
        constness::check(
            context,
            &body,
            if is_function { ConstContext::Function } else { ConstContext::Static },
            &mut errors,
        );
    }
    (errors.is_empty() && context.doubt().is_none()).then_some(body)
}

impl PartialEq for Kept {
    fn eq(&self, other: &Kept) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Kept {}
