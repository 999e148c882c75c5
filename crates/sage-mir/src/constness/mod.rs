//! What code may not do if it has to run while the program is compiled.

mod calls;
mod contents;

use sage_ir::code::{BlockKind, ExprKind, NodeSpan, PatKind};
use sage_ir::diagnostic::{Callee, ConstContext, ConstError, Diagnostic};
use sage_resolve::{DefFlags, DefKind, Primitive, def_info};
use sage_syntax::Symbol;
use sage_types::{Head, Ty};

pub(crate) use self::contents::holds_destructor_or_cell;
use self::contents::{Content, Search, statements};
use crate::build;
use crate::context::Context;
use crate::graph::*;

/// For the item's own body if that is a constant's or a `const fn`'s, and for each `const` block in it.
pub(crate) fn check_item(context: &Context<'_>, own: Option<&Body>, errors: &mut Vec<Diagnostic>) {
    let (info, start) = (def_info(context.db, context.def), errors.len());
    let kind = match info.kind {
        DefKind::Function if info.flags.contains(DefFlags::CONST) => Some(ConstContext::Function),
        DefKind::Const => Some(ConstContext::Constant),
        DefKind::Static => Some(ConstContext::Static),
        _ => None,
    };
    if let (Some(kind), Some(body)) = (kind, own) {
        check(context, body, kind, errors);
    }
    for (id, expr) in context.code.exprs.iter() {
        if matches!(&expr.kind, ExprKind::Block(block) if block.kind == BlockKind::Const) {
            let mut found = Vec::new();
            check(context, &build::constant(context, id, context.typed.expr(id)), ConstContext::Constant, &mut found);
            found.retain(|new| errors[start..].iter().all(|old| old.span != new.span));
            errors.append(&mut found);
        }
    }
}

pub(crate) fn check(context: &Context<'_>, body: &Body, kind: ConstContext, errors: &mut Vec<Diagnostic>) {
    let mut found = Vec::new();
    for statement in &body.statements {
        if let StatementKind::Inspect(place, Inspection::Discriminant) = statement.kind
            && is_string(body.places.ty(place))
        {
            string_pattern(context, statement.span, kind, &mut found);
        }
        let StatementKind::Assign(target, value) = &statement.kind else { continue };
        if let Rvalue::Call(operands) = value {
            calls::check(context, body, operands, statement.span, kind, &mut found);
        } else if let Some(error) = forbidden(context, body, body.places.ty(*target), value, kind) {
            found.push(Diagnostic::new(error, statement.span));
        }
    }
    escaping_cells(context, body, &mut found);
    destructors(context, body, &mut found);
    found.dedup();
    errors.append(&mut found);
}

fn is_string(ty: Ty) -> bool {
    ty.without_references().head() == Head::Primitive(Primitive::Str)
}

/// It is compared through `PartialEq`. The graph knows only the value that is matched, which is at `matched`.
fn string_pattern(context: &Context<'_>, matched: NodeSpan, kind: ConstContext, errors: &mut Vec<Diagnostic>) {
    let strings = context
        .code
        .pats
        .iter()
        .filter(|(id, it)| matches!(it.kind, PatKind::Value(_)) && is_string(context.typed.pat(*id)));
    let near = strings.map(|(_, pattern)| pattern.span).filter(|span| span.expansion == matched.expansion);
    let span = near
        .filter(|span| span.range.start >= matched.range.start)
        .min_by_key(|span| span.range.start)
        .unwrap_or(matched);
    if errors.iter().all(|error| error.span != span) {
        let (method, trait_) = (Symbol::new("eq"), Symbol::new("PartialEq"));
        errors.push(Diagnostic::new(
            ConstError::ConditionallyConst { callee: Callee::Named(method), context: kind },
            span,
        ));
        errors.push(Diagnostic::new(ConstError::UnstablyConst { name: trait_, is_trait: true }, span));
    }
}

fn forbidden(context: &Context<'_>, body: &Body, ty: Ty, value: &Rvalue, kind: ConstContext) -> Option<ConstError> {
    let has_address = |operand: &Operand| {
        let head = body.operand_type(context.typed, operand).head();
        matches!(head, Head::Pointer { .. } | Head::FunctionPointer(_) | Head::Function(_))
    };
    match value {
        Rvalue::Compute(Operation::Cast, operands) if ty.is_integer() && operands.iter().any(has_address) => {
            Some(ConstError::PointerToInteger)
        }
        Rvalue::Compute(Operation::Binary(_), operands) if operands.iter().any(has_address) => {
            Some(ConstError::PointerComparison)
        }
        Rvalue::Aggregate(Aggregate::Format, operands) if !operands.is_empty() => {
            Some(ConstError::NotConst { callee: Callee::Formatting, context: kind })
        }
        Rvalue::Aggregate(Aggregate::Closure(_), _) if matches!(ty.head(), Head::Future(_)) => {
            Some(ConstError::AsyncBlock { context: kind })
        }
        Rvalue::Borrow(BorrowKind::Mutable, place) | Rvalue::Address { mutable: true, place }
            if escapes(body, *place) =>
        {
            let is_mutable =
                kind == ConstContext::Static && def_info(context.db, context.def).flags.contains(DefFlags::MUTABLE);
            (!is_mutable).then_some(ConstError::EscapingMutable)
        }
        _ => None,
    }
}

/// Whether the place is in a temporary that the constant's value keeps alive.
fn escapes(body: &Body, place: PlaceId) -> bool {
    body.escaping.binary_search(&body.places.local(place)).is_ok() && !body.places.is_indirect(place)
}

fn escaping_cells(context: &Context<'_>, body: &Body, errors: &mut Vec<Diagnostic>) {
    let borrowed = |statement: &Statement| match statement.kind {
        StatementKind::Assign(
            _,
            Rvalue::Borrow(BorrowKind::Shared, place) | Rvalue::Address { mutable: false, place },
        ) => {
            Some(place).filter(|&place| escapes(body, place) && context.has_interior_mutability(body.places.ty(place)))
        }
        _ => None,
    };
    let mut search = Search::new(context, body, Content::Cell);
    for (gap, statement) in statements(body) {
        if borrowed(statement).is_some_and(|place| search.finds_in(place, gap)) {
            errors.push(Diagnostic::new(ConstError::EscapingCell, statement.span));
        }
    }
}

fn destructors(context: &Context<'_>, body: &Body, errors: &mut Vec<Diagnostic>) {
    let dropped = |statement: &Statement| {
        let place = match statement.kind {
            StatementKind::Drop(local) => body.places.of_local(local),
            StatementKind::Assign(target, _) if statement.origin == Origin::Assignment => target,
            _ => return None,
        };
        context.needs_drop(body.places.ty(place)).then_some(place)
    };
    let mut search = Search::new(context, body, Content::Destructor);
    for (gap, statement) in statements(body) {
        if let Some(place) = dropped(statement).filter(|&it| !body.places.is_local(it) || search.finds_in(it, gap)) {
            let span = if body.places.is_local(place) { body.root(place).span } else { statement.span };
            let error = Diagnostic::new(ConstError::Destructor { ty: context.show(body.places.ty(place)) }, span);
            if !errors.contains(&error) {
                errors.push(error);
            }
        }
    }
}
