//! Which functions return a future that awaits itself, and so would have no size.

use sage_ir::code::{BlockKind, ExprId, ExprKind};
use sage_ir::id::DefId;
use sage_resolve::{Db, resolved_body};

use super::infer;
use crate::body::TypedBody;
use crate::instance::Instance;
use crate::item::{query, signature};
use crate::ty::Head;

/// The body of an `async fn`, or the `async` block that a function returns, if it awaits a call that leads back to it.
pub fn endless_future(db: &dyn Db, function: DefId) -> Option<ExprId> {
    returned_future(infer(db, function)).filter(|_| !*is_finite(db, function))
}

fn returned_future(typed: &TypedBody) -> Option<ExprId> {
    let Head::Future(id) = typed.hidden.last()?.head() else { return None };
    Some(typed.closure(id)?.expr)
}

query! {
    about("whether {} awaits itself");
    /// The members of a cycle get the default, which is false.
    fn is_finite(db, def) -> bool {
        awaited_functions(db, def).into_iter().for_each(|awaited| _ = self::is_finite(db, awaited));
        true
    }
}

/// The functions of its own crate whose futures are part of the function's.
fn awaited_functions(db: &dyn Db, def: DefId) -> Vec<DefId> {
    let (code, typed) = (&resolved_body(db, def).code, infer(db, def));
    let Some(future) = returned_future(typed) else { return Vec::new() };
    let producer = |operand: ExprId| {
        let ty = typed.expr(operand);
        let Head::Opaque { function, index, in_trait } = ty.head() else { return None };
        let function =
            if in_trait { Instance::new(function, ty.arguments()).implementation(db, def)? } else { function };
        let signature = (function.krate == def.krate).then(|| signature(db, function))?;
        (usize::from(index) + 1 == signature.opaques.len()).then_some(function)
    };
    let (mut pending, mut found) = (Vec::new(), Vec::new());
    code[future].kind.for_each_child(|child| pending.push(child));
    while let Some(id) = pending.pop() {
        let entered = match &code[id].kind {
            ExprKind::Closure(_) => continue,
            ExprKind::Block(block) if block.kind == BlockKind::Async => continue,
            // An `async` block that is awaited on the spot is part of the future too.
            &ExprKind::Await(operand) => {
                found.extend(producer(operand));
                code.unwrapped(operand)
            }
            _ => id,
        };
        match code[entered].kind {
            ExprKind::Await(_) => pending.push(entered),
            ref kind => kind.for_each_child(|child| pending.push(child)),
        }
    }
    found
}
