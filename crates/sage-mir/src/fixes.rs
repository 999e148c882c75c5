//! The fixes that are plain from the place of an error.

use sage_ir::code::{Code, ExprId, ExprKind, NodeSpan, PatKind, StatementKind as Written};
use sage_ir::diagnostic::{Diagnostic, Edit, Fix, FixKind, Role, Site};
use sage_resolve::lang_item;
use sage_types::Ty;

use crate::context::Context;
use crate::graph::{Local, LocalKind, Origin, Statement};

/// For a statement that must not move its value, of type `ty`: borrow or clone it.
pub(crate) fn without_move(context: &Context<'_>, error: Diagnostic, statement: &Statement, ty: Ty) -> Diagnostic {
    let (code, span) = (context.code, statement.span);
    let any = |test: &dyn Fn(&ExprKind) -> bool| code.exprs.iter().any(|(_, expr)| test(&expr.kind));
    match statement.origin {
        Origin::Binding(whole) if whole != span => error.with_fix(FixKind::Borrow, Edit::before(whole, "&")),
        Origin::Expr(id) if any(&|kind| matches!(kind, ExprKind::For { iterable, .. } if *iterable == id)) => {
            error.with_fix(FixKind::Borrow, Edit::before(span, "&"))
        }
        Origin::Expr(id) => {
            let clone = lang_item(context.db, context.def.krate, "clone");
            if clone.and_then(|clone| context.implements(ty, clone)) != Some(true) {
                return error;
            }
            let edits = match (&code[id].kind, shorthand_name(code, id)) {
                (_, Some(name)) => vec![Edit::after(span, format!(": {name}.clone()"))],
                (ExprKind::Unary { .. }, _) => vec![Edit::before(span, "("), Edit::after(span, ").clone()")],
                _ => vec![Edit::after(span, ".clone()")],
            };
            Diagnostic { fixes: vec![Fix { kind: FixKind::CloneValue, edits }], ..error }
        }
        _ => error,
    }
}

fn shorthand_name(code: &Code, id: ExprId) -> Option<sage_syntax::Symbol> {
    code.exprs.iter().find_map(|(_, expr)| {
        let ExprKind::Record(record) = &expr.kind else { return None };
        record.fields.iter().find(|field| field.shorthand && field.value == id).map(|field| field.name.symbol)
    })
}

pub(crate) fn with_mut(context: &Context<'_>, error: Diagnostic, variable: &Local) -> Diagnostic {
    let (LocalKind::Variable(pattern) | LocalKind::Outer(pattern)) = variable.kind else { return error };
    // Of a variable that is a reference, it is more likely the referent that was meant.
    if variable.ty.is_reference() || context.typed.reference_binding(pattern).is_some() {
        return error.with_label(Role::Variable, Site::Here(variable.span));
    }
    error.with_fix(FixKind::MakeMutable, Edit::before(variable.span, "mut "))
}

pub(crate) fn with_move(code: &Code, error: Diagnostic, closure: ExprId) -> Diagnostic {
    let span = code[closure].span;
    let edit = match &code[closure].kind {
        ExprKind::Closure(closure) if closure.is_move => return error,
        ExprKind::Block(block) if block.is_move => return error,
        ExprKind::Closure(closure) if !closure.is_async => Edit::before(span, "move "),
        _ => Edit::insert(span, span.range.start + "async".len() as u32, " move"),
    };
    error.with_fix(FixKind::AddMove, edit)
}

/// Splits `let name = temporary.rest;` in two.
pub(crate) fn with_binding(code: &Code, mut error: Diagnostic, temporary: NodeSpan, is_mutable: bool) -> Diagnostic {
    let blocks =
        code.exprs.iter().filter_map(|(_, it)| if let ExprKind::Block(block) = &it.kind { Some(block) } else { None });
    for statement in blocks.flat_map(|block| &block.statements) {
        if let Written::Let { pattern, ty: None, value: Some(value), .. } = statement.kind
            && let PatKind::Ident { name, by_reference: false, mutable, subpattern: None } = code[pattern].kind
            && [statement.span, code[value].span].iter().all(|span| span.expansion == temporary.expansion)
            && code[value].span.range.start == temporary.range.start
        {
            let declared = |is_mutable| if is_mutable { "mut " } else { "" };
            let edits = vec![
                Edit::replace(code[pattern].span, format!("{}binding", declared(is_mutable))),
                Edit::after(temporary, format!("; let {}{} = binding", declared(mutable), name.symbol)),
            ];
            error.fixes.push(Fix { kind: FixKind::BindTemporary, edits });
        }
    }
    error
}
