//! Calls whose types fit, and that the language forbids all the same.

use sage_ir::code::ExprKind;
use sage_ir::diagnostic::{Diagnostic, OperationError};
use sage_ir::id::DefId;
use sage_resolve::Primitive;
use sage_types::{Head, Target, Ty, display, lang, member_named, signature};

use crate::{Errors, Subject};

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let Subject { db, def, code, typed, .. } = subject;
    let is_destructor = |callee: DefId| Some(callee) == member_named(db, lang(db, def.krate).drop, "drop");
    for (_, expr) in code.exprs.iter() {
        match &expr.kind {
            ExprKind::MethodCall(call) if call.name.symbol.as_str() == "drop" => {
                if matches!(typed.target(call.name.span), Some(Target::Item(method)) if is_destructor(method.def)) {
                    errors.push(Diagnostic::new(OperationError::DestructorCall, call.name.span));
                }
            }
            ExprKind::Path(path) if matches!(&code[*path].segments[..], [.., last] if last.name.symbol.as_str() == "drop") => {
                if typed.path(*path).is_some_and(is_destructor) {
                    errors.push(Diagnostic::new(OperationError::DestructorCall, expr.span));
                }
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
