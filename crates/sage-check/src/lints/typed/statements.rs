//! Statements that do nothing, or not what they seem to.

use sage_ir::code::{ExprId, ExprKind, NodeSpan, PatId, PatKind};
use sage_ir::diagnostic::{Edit, Site};
use sage_resolve::{DefKind, def_info};
use sage_types::{Head, Ty, declared_type, signature};

use super::body::{Body, Call, stretch};
use crate::lints::{Finding, Lint, family};

family! {
    enum Statements {
        IdlePath => PathStatements { message("path statement with no effect") }
        DroppingPath => PathStatements {
            message("path statement drops value")
            fix(MachineApplicable, "use `drop` to clarify the intent")
        }
        MappedToUnit => MapUnitFn {
            message("`Iterator::map` call that discard the iterator's values")
            related("this function returns `()`, which is likely not what you wanted")
            fix(MaybeIncorrect, "you might have meant to use `Iterator::for_each`")
        }
        UnboundLock => LetUnderscoreLock {
            message("non-binding let on a synchronization lock")
            label("this lock is not assigned to a binding and is immediately dropped")
            fix(MachineApplicable, "consider binding to an unused variable to avoid immediately dropping the value")
        }
        UnboundValue => LetUnderscoreDrop {
            message("non-binding let on a type that has a destructor")
            fix(MachineApplicable, "consider binding to an unused variable to avoid immediately dropping the value")
        }
        LoopOverFallible { what: String } => ForLoopsOverFallibles {
            message("for loop over {what}. This is more readably written as an `if let` statement")
            fix(MaybeIncorrect, "consider using `if let` to clear intent")
        }
    }
}

pub(super) fn check_discarded(body: &Body<'_>, expr: ExprId, statement: NodeSpan) {
    match body.kind(expr) {
        ExprKind::Path(_) => check_path(body, expr, statement),
        ExprKind::MethodCall(call) if call.name.symbol.as_str() == "map" => check_map(body, expr, statement),
        _ => {}
    }
}

fn check_path(body: &Body<'_>, path: ExprId, statement: NodeSpan) {
    let value = body.span(path);
    let span = if value.expansion == statement.expansion {
        stretch(statement, value.range.start, statement.range.end)
    } else {
        value
    };
    if body.needs_drop(body.ty(path)) {
        let edits = [Edit::before(value, "drop("), Edit::after(value, ")")];
        body.reporter.report(Finding::new(Statements::DroppingPath, span).with_fix(edits));
    } else {
        body.report(Statements::IdlePath, span);
    }
}

/// rustc looks only at iterators that come straight from a method of a slice.
fn check_map(body: &Body<'_>, expr: ExprId, statement: NodeSpan) {
    let Some(Call { id, known_as: "IteratorMap", receiver: Some((receiver, name)), arguments: &[function], .. }) =
        body.call(expr)
    else {
        return;
    };
    let output = match body.ty(function).head() {
        Head::Closure(_) => body.ty(function).signature_parts().last().copied().unwrap_or_default(),
        Head::Function(def) => signature(body.db, def).output,
        _ => return,
    };
    let is_of_slice =
        |owner| def_info(body.db, owner).kind == DefKind::Impl && declared_type(body.db, owner).head() == Head::Slice;
    let source = body.call(receiver).filter(|source| source.receiver.is_some());
    if [Ty::UNIT, Ty::NEVER].contains(&output)
        && source.and_then(|source| def_info(body.db, source.def).parent).is_some_and(is_of_slice)
        && ![statement, body.span(receiver), body.span(function)].into_iter().any(|it| body.reporter.is_from_macro(it))
    {
        let finding =
            Finding::new(Statements::MappedToUnit, stretch(name, name.range.start, body.code[id].span.range.end));
        let finding = finding.with_related([Site::Here(body.span(function))]);
        body.reporter.report(finding.with_fix([Edit::replace(name, "for_each")]));
    }
}

pub(super) fn check_let(body: &Body<'_>, pattern: PatId, value: Option<ExprId>, statement: NodeSpan) {
    if matches!(body.code[pattern].kind, PatKind::Ident { subpattern: None, .. }) {
        return;
    }
    let mut pending = vec![pattern];
    while let Some(id) = pending.pop() {
        let part = &body.code[id];
        if part.kind == PatKind::Wildcard {
            let whole = (id == pattern && value.is_some()).then_some(statement);
            check_unbound(body, body.typed.pat(id), part.span, Some("_unused"), whole);
        }
        part.kind.for_each_child(|child| pending.push(child));
    }
}

/// A `_` on the left of an assignment.
pub(super) fn check_underscore(body: &Body<'_>, id: ExprId) {
    let assignment = body.parent(id).map(|parent| &body.code[parent]);
    let whole = assignment.filter(|parent| matches!(parent.kind, ExprKind::Assign { .. })).map(|parent| parent.span);
    check_unbound(body, body.ty(id), body.code[id].span, whole.map(|_| "let _unused"), whole);
}

/// `binding` replaces the `_`. There is a `statement` if that `_` takes the whole of its value.
fn check_unbound(body: &Body<'_>, ty: Ty, underscore: NodeSpan, binding: Option<&str>, statement: Option<NodeSpan>) {
    let fix = || binding.map(|binding| Edit::replace(underscore, binding));
    let guard = if body.known_as(ty) == "Result" { ty.first() } else { ty };
    if matches!(body.known_as(guard), "MutexGuard" | "RwLockReadGuard" | "RwLockWriteGuard") {
        body.reporter.report(Finding::new(Statements::UnboundLock, underscore).with_fix(fix()));
    } else if let Some(statement) = statement
        && body.reporter.wants(Lint::LetUnderscoreDrop)
        && body.needs_drop(ty)
    {
        body.reporter.report(Finding::new(Statements::UnboundValue, body.after_attributes(statement)).with_fix(fix()));
    }
}

pub(super) fn check_for(body: &Body<'_>, id: ExprId, pattern: PatId, iterable: ExprId) {
    let written = body.ty(iterable);
    let (borrow, ty) = match written.head() {
        Head::Reference { mutable } => (if mutable { "&mut " } else { "&" }, written.first()),
        _ => ("", written),
    };
    let name = body.known_as(ty);
    let (article, variant) = match name {
        "Option" => (if borrow.is_empty() { "an" } else { "a" }, "Some"),
        "Result" => ("a", "Ok"),
        _ => return,
    };
    let (whole, pattern, value) = (body.code[id].span, body.code[pattern].span, body.code[iterable].span);
    if body.reporter.is_from_macro(pattern) {
        return;
    }
    let edits = [
        Edit::replace(stretch(whole, whole.range.start, pattern.range.start), format!("if let {variant}(")),
        Edit::replace(stretch(whole, pattern.range.end, value.range.start), ") = "),
    ];
    let kind = Statements::LoopOverFallible { what: format!("{article} `{borrow}{name}`") };
    body.reporter.report(Finding::new(kind, body.written(value)).with_fix(edits));
}
