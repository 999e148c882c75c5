//! What each closure, async block and `async fn` of an item captures and holds, for those who ask from outside it.

use sage_ir::code::{ExprId, NodeSpan, Shape};
use sage_ir::id::DefId;
use sage_resolve::{Db, fact, query};
use sage_types::{ClosureId, ClosureKind, Head, Ty};
use serde::Serialize;

use crate::build;
use crate::context::Context;
use crate::flow::Flow;
use crate::graph::{Body, BodyKind, CaptureMode};
use crate::held::{Held, held};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closure {
    pub expr: ExprId,
    pub kind: ClosureKind,
    pub captures: Vec<Captured>,
    /// What its future holds beside those. Empty if it is not async.
    pub(crate) held: Vec<Held>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Captured {
    /// As it would be written, such as `self.name`.
    pub place: String,
    pub mode: CaptureMode,
    /// Of what the closure holds: a reference to the place, or its value.
    pub ty: Ty,
    pub span: NodeSpan,
}

/// The same without spans and names, in terms of the owner's generics.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Contents {
    pub kind: ClosureKind,
    pub captures: Vec<Ty>,
    pub held: Vec<Ty>,
}

query! {
    on_cycle = Vec::new();
    /// In the order of their ids. Each is none where it could not be told.
    pub fn closures(db, def) -> Vec<Option<Closure>> {
        describe_all(db, def)
    }
}

/// In terms of its owner's generics. Empty where that could not be told.
pub fn captured_types(db: &dyn Db, closure: ClosureId) -> &[Ty] {
    let contents = closure_contents(db, closure.owner).get(closure.index as usize).and_then(Option::as_ref);
    contents.map_or(&[], |contents| &contents.captures)
}

fact! {
    about("what the closures and futures of {} hold", def);
    pub(crate) fn closure_contents(db, def) -> Vec<Option<Contents>> {
        let distinct = |types: &mut dyn Iterator<Item = Ty>| {
            let mut seen = rustc_hash::FxHashSet::default();
            types.filter(|ty| !matches!(ty.head(), Head::Primitive(_)) && seen.insert(*ty)).collect()
        };
        let contents = |closure: &Closure| Contents {
            kind: closure.kind,
            captures: distinct(&mut closure.captures.iter().map(|it| it.ty)),
            held: distinct(&mut closure.held.iter().map(|it| it.ty)),
        };
        closures(db, def).iter().map(|closure| closure.as_ref().map(contents)).collect()
    }
}

fn describe_all(db: &dyn Db, def: DefId) -> Vec<Option<Closure>> {
    let context = Context::new(db, def);
    let (typed, mut all) = (context.typed, vec![None; context.typed.closures.len()]);
    if all.is_empty() || !context.is_sound() {
        return all;
    }
    for body in build::bodies(&context) {
        let (index, kind, is_async) = match (body.kind, &context.code.shape) {
            (BodyKind::Closure { id, kind, ty }, _) => {
                let output =
                    if let Head::Closure(_) = ty.head() { ty.signature_parts().last().copied() } else { Some(ty) };
                (id.index as usize, kind, output.is_some_and(|output| output.head() == Head::Future(id)))
            }
            (_, Shape::Function(function)) if function.is_async => (0, ClosureKind::FnOnce, true),
            _ => continue,
        };
        let held = if is_async { held(&Flow::new(&context, &body)) } else { Vec::new() };
        all[index] =
            Some(Closure { expr: typed.closures[index].expr, kind, captures: captures(&context, &body), held });
    }
    if context.doubt().is_some() || context.is_exhausted() {
        all.fill(None);
    }
    all
}

fn captures(context: &Context<'_>, body: &Body) -> Vec<Captured> {
    let captured = body.captures.iter().map(|capture| Captured {
        place: body.describe(context, capture.outer).unwrap_or_default(),
        mode: capture.mode,
        ty: capture.held_type(&body.places),
        span: capture.span,
    });
    captured.collect()
}
