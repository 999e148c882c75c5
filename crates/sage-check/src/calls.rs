//! Calls whose types fit, and that the language forbids all the same.

use sage_ir::code::{ExprKind, Name};
use sage_ir::diagnostic::{Diagnostic, OperationError};
use sage_ir::id::DefId;
use sage_resolve::Primitive;
use sage_types::{Head, Target, Ty, display, lang, member_named, signature};

use crate::{Errors, Subject};

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let Subject { db, def, code, typed, .. } = subject;
    let is_destructor = |name: Name, callee: DefId| {
        name.symbol.as_str() == "drop" && Some(callee) == member_named(db, lang(db, def.krate).drop, "drop")
    };
    for (_, expr) in code.exprs.iter() {
        match &expr.kind {
            ExprKind::MethodCall(call)
                if let Some(Target::Item(method)) = typed.target(call.name.span)
                    && is_destructor(call.name, method.def) =>
            {
                errors.push(Diagnostic::new(OperationError::DestructorCall, call.name.span));
            }
            ExprKind::Path(path)
                if let Some((last, callee)) = code[*path].segments.last().zip(typed.path(*path))
                    && is_destructor(last.name, callee) =>
            {
                errors.push(Diagnostic::new(OperationError::DestructorCall, expr.span));
            }
            ExprKind::Call { callee, arguments } if arguments.len() > 1 => {
                let fixed = fixed_inputs(subject, typed.expr(*callee)).unwrap_or(arguments.len());
                for &argument in arguments.iter().skip(fixed).filter(|it| is_promoted_in_c(typed.expr(**it))) {
                    let error = OperationError::VariadicArgument { ty: display(db, def, typed.expr(argument)) };
                    errors.push(Diagnostic::new(error, code[argument].span));
                }
            }
            _ => {}
        }
    }
}

/// For a variadic function, how many parameters come before the `...`.
fn fixed_inputs(Subject { db, .. }: Subject<'_>, callee: Ty) -> Option<usize> {
    match callee.head() {
        Head::Function(def) => Some(signature(db, def)).filter(|it| it.header.is_variadic).map(|it| it.inputs.len()),
        Head::FunctionPointer(header) if header.is_variadic => callee.arguments().len().checked_sub(1),
        _ => None,
    }
}

fn is_promoted_in_c(ty: Ty) -> bool {
    use Primitive::*;
    matches!(ty.head(), Head::Primitive(F32 | I8 | I16 | U8 | U16 | Bool) | Head::Function(_))
}
