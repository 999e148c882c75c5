//! Expressions that are easy to misread, or that have a plainer form.

use sage_ir::code::{Block, BlockKind, Closure, Expr, ExprId, ExprKind, Literal, Name, UnaryOperator};
use sage_ir::diagnostic::{Edit, Site};
use sage_syntax::LiteralKind;

use super::crate_level;
use super::nodes::beside;
use crate::Subject;
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Expressions {
        WhileTrue => WhileTrue {
            message("denote infinite loops with `loop {{ ... }}`")
            fix(MachineApplicable, "use `loop`")
        }
        DoubleNegation => DoubleNegations {
            message("use of a double negation")
            note("Rust has no decrement operator: use `-= 1` if you meant to decrement the value")
            fix(MaybeIncorrect, "use parentheses for clarity")
        }
        NegativeReceiver => AmbiguousNegativeLiterals {
            message("`-` has lower precedence than method calls, which might be unexpected")
            fix(MaybeIncorrect, "add parentheses around the `-` and the literal to call the method on a negative literal")
        }
        BreakWithLoop => BreakWithLabelAndLoop {
            message("this labeled break expression is easy to confuse with an unlabeled break with a labeled value expression")
            fix(MachineApplicable, "wrap this expression in parentheses")
        }
        ClosureOfAsyncBlock => ClosureReturningAsyncBlock {
            message("closure returning async block can be made into an async closure")
            related("this async block can be removed, and the closure can be turned into an async closure")
        }
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    for (_, expr) in subject.code.exprs.iter() {
        match &expr.kind {
            ExprKind::While { label, condition, .. } => {
                while_true(subject, expr, label.as_deref(), *condition, reporter)
            }
            ExprKind::Unary { operator: UnaryOperator::Negate, operand } => {
                double_negation(subject, expr, *operand, reporter);
                negative_receiver(subject, expr, *operand, reporter);
            }
            ExprKind::Break { label: Some(_), value: Some(value) } => break_with_loop(subject, expr, *value, reporter),
            ExprKind::Closure(closure) if !closure.is_async => closure_of_async_block(subject, closure, reporter),
            _ => {}
        }
    }
}

fn while_true(
    Subject { code, .. }: Subject<'_>,
    expr: &Expr,
    label: Option<&Name>,
    condition: ExprId,
    reporter: &Reporter<'_>,
) {
    let span = beside(expr.span, expr.span.range.start..code[condition].span.range.end);
    let literal = &code[code.unwrapped(condition)];
    if literal.kind == ExprKind::Literal(Literal::Bool(true))
        && !reporter.is_from_macro(code[condition].span)
        && !reporter.is_from_macro(literal.span)
    {
        let text = label.map_or("loop".to_owned(), |label| format!("{}: loop", label.symbol));
        reporter.report(Finding::new(Expressions::WhileTrue, span).with_fix([Edit::replace(span, text)]));
    }
}

/// Of three or more, only the innermost two are marked. Signs that macros wrote may come from two of them.
fn double_negation(Subject { code, .. }: Subject<'_>, expr: &Expr, operand: ExprId, reporter: &Reporter<'_>) {
    let negated = |id: ExprId| match code[id].kind {
        ExprKind::Unary { operator: UnaryOperator::Negate, operand } => Some(operand),
        _ => None,
    };
    let inner = code[operand].span;
    if negated(operand).is_some_and(|innermost| negated(code.expanded(innermost)).is_none())
        && !reporter.is_from_macro(beside(inner, expr.span.range.start..inner.range.start + 1))
    {
        let fix = [Edit::before(inner, "("), Edit::after(inner, ")")];
        reporter.report(Finding::new(Expressions::DoubleNegation, expr.span).with_fix(fix));
    }
}

fn negative_receiver(Subject { code, .. }: Subject<'_>, expr: &Expr, operand: ExprId, reporter: &Reporter<'_>) {
    let mut receiver = operand;
    while let ExprKind::MethodCall(call) = &code[receiver].kind {
        receiver = call.receiver;
    }
    let is_number =
        matches!(code[receiver].kind, ExprKind::Literal(Literal::Token(LiteralKind::Int | LiteralKind::Float, _)));
    if receiver != operand && is_number {
        let fix = [Edit::before(expr.span, "("), Edit::after(code[receiver].span, ")")];
        reporter.report(Finding::new(Expressions::NegativeReceiver, expr.span).with_fix(fix));
    }
}

fn break_with_loop(Subject { db, def, code, .. }: Subject<'_>, expr: &Expr, value: ExprId, reporter: &Reporter<'_>) {
    let could_have_label = match &code[value].kind {
        ExprKind::Loop { label, .. } | ExprKind::While { label, .. } | ExprKind::For { label, .. } => label.is_none(),
        ExprKind::Block(block) => block.label.is_none() && block.kind == BlockKind::Plain,
        _ => false,
    };
    if could_have_label {
        let fix = [Edit::before(code[value].span, "("), Edit::after(code[value].span, ")")];
        crate_level::report(db, def.krate, reporter, Finding::new(Expressions::BreakWithLoop, expr.span).with_fix(fix));
    }
}

fn closure_of_async_block(Subject { code, .. }: Subject<'_>, closure: &Closure, reporter: &Reporter<'_>) {
    let mut body = code.unwrapped(closure.body);
    while let ExprKind::Block(block) = &code[body].kind {
        match **block {
            Block { kind: BlockKind::Async, .. } if reporter.wants(Lint::ClosureReturningAsyncBlock) => {
                let finding = Finding::new(Expressions::ClosureOfAsyncBlock, closure.head);
                return reporter.report(finding.with_related([Site::Here(code[body].span)]));
            }
            Block {
                kind: BlockKind::Plain | BlockKind::Unsafe, label: None, tail: Some(tail), ref statements, ..
            } if statements.is_empty() => body = code.unwrapped(tail),
            _ => return,
        }
    }
}
