//! Which `async fn`s await themselves, so that their futures would have no size.

use sage_ir::code::{BlockKind, ExprId, ExprKind, Shape};
use sage_ir::id::DefId;
use sage_resolve::{Db, resolved_body};

use super::infer;
use crate::instance::Instance;
use crate::item::{query, signature};
use crate::ty::Head;

pub fn awaits_itself(db: &dyn Db, function: DefId) -> bool {
    !*is_finite(db, function)
}

query! {
    about("whether {} awaits itself");
    /// The members of a cycle get the default, which is false.
    fn is_finite(db, def) -> bool {
        awaited_functions(db, def).into_iter().for_each(|awaited| _ = self::is_finite(db, awaited));
        true
    }
}

/// The `async fn`s of its own crate whose futures are part of the function's.
fn awaited_functions(db: &dyn Db, def: DefId) -> Vec<DefId> {
    let (code, typed) = (&resolved_body(db, def).code, infer(db, def));
    let Shape::Function(function) = &code.shape else { return Vec::new() };
    let producer = |operand: ExprId| {
        let ty = typed.expr(operand);
        let Head::Opaque { function, index, in_trait } = ty.head() else { return None };
        let function =
            if in_trait { Instance::new(function, ty.arguments()).implementation(db, def)? } else { function };
        let signature = (function.krate == def.krate).then(|| signature(db, function))?;
        (signature.is_async && usize::from(index) + 1 == signature.opaques.len()).then_some(function)
    };
    let (mut pending, mut found) = (Vec::from_iter(function.body), Vec::new());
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
