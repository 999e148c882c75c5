//! `unsafe` blocks that are not needed, and unsafe operations that should have one.

use sage_ir::code::{BlockKind, ExprKind, NodeSpan};
use sage_ir::diagnostic::{Edit, Site, UnsafeOperation};
use sage_ir::lint::LintLevel;
use sage_resolve::def_info;
use sage_syntax::Symbol;

use crate::Subject;
use crate::lints::{Finding, Lint, Reporter, family};
use crate::safety::{Operation, UnsafeBlock, body_of, is_unsafe_function, unsafety, was_safe};

family! {
    enum UnsafeOperations {
        Unused => UnusedUnsafe {
            message("unnecessary `unsafe` block")
            related("it is inside this `unsafe` block")
        }
        InUnsafeFunction { operation: String } => UnsafeOpInUnsafeFn {
            message("{operation} is unsafe and requires unsafe block")
            note("`unsafe fn` restricts the caller, and does not make the body an `unsafe` block")
            fix(MachineApplicable, "wrap the function's body in an `unsafe` block")
        }
        FormerlySafe { function: Symbol } => DeprecatedSafe2024 {
            message("call to deprecated safe function `{function}`")
            fix(MachineApplicable, "wrap the call in an `unsafe` block")
        }
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let is_unsafe = is_unsafe_function(subject);
    let wants_operations = reporter.wants(if is_unsafe { Lint::UnsafeOpInUnsafeFn } else { Lint::DeprecatedSafe2024 });
    let mut exprs = subject.code.exprs.iter();
    if !wants_operations
        && !exprs.any(|(_, it)| matches!(&it.kind, ExprKind::Block(block) if block.kind == BlockKind::Unsafe))
    {
        return;
    }
    let mut found = unsafety(subject, true);
    unused_blocks(subject, &found.blocks, reporter);
    if !wants_operations {
        return;
    }
    found.operations.sort_by_key(|(_, span)| (span.expansion.is_some(), span.range));
    // One block serves for all.
    let mut fix = body_of(subject.code).map(|body| subject.code[body].span);
    for (operation, span) in found.operations {
        if let Operation::Call(function) = operation
            && was_safe(subject, function)
        {
            let kind = UnsafeOperations::FormerlySafe { function: def_info(subject.db, function).name };
            reporter
                .report(Finding::new(kind, span).with_fix([Edit::before(span, "unsafe { "), Edit::after(span, " }")]));
        } else if is_unsafe && let Some(operation) = noun(subject, operation) {
            let edits =
                fix.take().into_iter().flat_map(|body| [Edit::before(body, "{ unsafe "), Edit::after(body, "}")]);
            reporter.report(Finding::new(UnsafeOperations::InUnsafeFunction { operation }, span).with_fix(edits));
        }
    }
}

/// Of two nested blocks that both hold an operation, the inner one is not needed.
fn unused_blocks(subject: Subject<'_>, blocks: &[UnsafeBlock], reporter: &Reporter<'_>) {
    // For each block, the nearest that is used, of itself and those around it.
    let mut nearest_used: Vec<Option<NodeSpan>> = Vec::with_capacity(blocks.len());
    for block in blocks {
        let span = subject.code[block.expr].span;
        let mut keyword = span;
        keyword.range.end = span.range.end.min(span.range.start + "unsafe".len() as u32);
        let is_used = block.is_used || reporter.levels.at(Lint::UnusedUnsafe, span).level == LintLevel::Allow;
        let around = block.parent.and_then(|parent| nearest_used[parent]);
        nearest_used.push(if is_used { Some(keyword) } else { around });
        if !is_used || around.is_some() {
            let around = around.filter(|_| is_used).map(Site::Here);
            reporter.report(Finding::new(UnsafeOperations::Unused, keyword).with_related(around));
        }
    }
}

/// None if the operation may be safe.
fn noun(subject: Subject<'_>, operation: Operation) -> Option<String> {
    match operation {
        Operation::Call(function) => Some(UnsafeOperation::Call(Some(def_info(subject.db, function).name)).noun()),
        Operation::Plain(operation) => Some(operation.noun()),
        Operation::Doubtful => None,
    }
}
