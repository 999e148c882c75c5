//! Parentheses around patterns.

use sage_ir::code::{ExprKind, PatId, PatKind, Shape, StatementKind};

use super::{Delimiters, Position, report};
use crate::Subject;
use crate::lints::Reporter;
use crate::lints::written::nodes::expanded_pattern;

/// What a place takes without parentheses.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Takes {
    Any,
    NoAlternatives,
    /// Nor `mut x`, since `&mut x` is another pattern.
    NoAlternativesOrMut,
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let code = subject.code;
    if !code.pats.iter().any(|(_, pattern)| matches!(pattern.kind, PatKind::Paren(_))) {
        return;
    }
    let check = |pattern, takes| check_pattern(subject, reporter, pattern, takes);
    if let Shape::Function(function) = &code.shape {
        function.parameters.iter().for_each(|parameter| check(parameter.pattern, Takes::NoAlternatives));
    }
    for (_, expr) in code.exprs.iter() {
        match &expr.kind {
            ExprKind::Let { pattern, .. } | ExprKind::For { pattern, .. } => check(*pattern, Takes::Any),
            ExprKind::Match { arms, .. } => arms.iter().for_each(|arm| check(arm.pattern, Takes::Any)),
            ExprKind::Closure(closure) => {
                closure.parameters.iter().for_each(|parameter| check(parameter.pattern, Takes::NoAlternatives))
            }
            ExprKind::Block(block) => {
                for statement in &block.statements {
                    if let StatementKind::Let { pattern, .. } = statement.kind {
                        check(pattern, Takes::NoAlternatives);
                    }
                }
            }
            _ => {}
        }
    }
    for (_, pattern) in code.pats.iter() {
        let takes = match pattern.kind {
            PatKind::Paren(_) | PatKind::Macro { .. } => continue,
            PatKind::Reference { mutable: false, .. } => Takes::NoAlternativesOrMut,
            PatKind::Reference { .. } | PatKind::Ident { .. } | PatKind::Box(_) => Takes::NoAlternatives,
            _ => Takes::Any,
        };
        pattern.kind.for_each_child(|child| check(child, takes));
    }
}

fn check_pattern(subject: Subject<'_>, reporter: &Reporter<'_>, pattern: PatId, takes: Takes) {
    let code = subject.code;
    let pattern = &code[expanded_pattern(code, pattern)];
    let PatKind::Paren(inner) = pattern.kind else { return };
    let are_kept = match code[expanded_pattern(code, inner)].kind {
        // Around a range they are taken to help the reader.
        PatKind::Range { .. } | PatKind::Macro { .. } => true,
        PatKind::Or(_) => takes != Takes::Any,
        PatKind::Ident { mutable: true, by_reference: false, .. } => takes == Takes::NoAlternativesOrMut,
        _ => false,
    };
    if !are_kept {
        let kind = Delimiters::Parentheses { around: Position::Pattern };
        report(subject, reporter, kind, pattern.span, code[inner].span);
    }
}
