//! Matches that are not exhaustive, and refutable patterns where only an irrefutable one may stand.
//!
//! The algorithm is rustc's. Wherever Sage cannot tell what a pattern covers, it is taken to cover everything.

mod lower;
mod types;
mod witness;

use ra_ap_rustc_pattern_analysis::MatchArm;
use ra_ap_rustc_pattern_analysis::usefulness::{PlaceValidity, compute_match_usefulness};
use sage_ir::code::{Arm, ExprId, ExprKind, NodeSpan, PatId, PatKind, Shape, StatementKind};
use sage_ir::diagnostic::Diagnostic;
use sage_resolve::Meaning;
use sage_types::{Ty, display};

use self::types::Types;
use crate::{Errors, Subject, listed};

/// Steps for one match. The problem is NP-hard, and past this the match goes unchecked.
const COMPLEXITY_LIMIT: usize = 200_000;
/// The algorithm takes time in the square of the number of alternatives.
const ARM_LIMIT: usize = 4096;
/// Where more patterns than this are missing, only the first found are given.
const LISTED_LIMIT: usize = 64;

/// Returns the limit that left a match unchecked, as a clause, if one did.
pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) -> Option<String> {
    let types = Types::new(subject);
    if let Shape::Function(function) = &subject.code.shape {
        errors.extend(function.parameters.iter().filter_map(|it| refutable(&types, it.pattern, "function argument")));
    }
    for (id, expr) in subject.code.exprs.iter() {
        match &expr.kind {
            ExprKind::Match { scrutinee, arms } => errors.extend(not_exhaustive(&types, id, *scrutinee, arms)),
            ExprKind::For { pattern, .. } => errors.extend(refutable(&types, *pattern, "`for` loop binding")),
            ExprKind::Closure(closure) => {
                errors.extend(
                    closure.parameters.iter().filter_map(|it| refutable(&types, it.pattern, "closure argument")),
                );
            }
            ExprKind::Block(block) => errors.extend(block.statements.iter().filter_map(|it| match it.kind {
                StatementKind::Let { pattern, otherwise: None, .. } => refutable(&types, pattern, "local binding"),
                _ => None,
            })),
            _ => {}
        }
    }
    types.limit.take()
}

fn refutable(types: &Types<'_>, pattern: PatId, place: &str) -> Option<Diagnostic> {
    let Subject { code, typed, .. } = types.subject;
    let ty = typed.peeled_references(pattern).next().unwrap_or(typed.pat(pattern));
    let missing = uncovered(types, ty, &[(pattern, false)])?;
    let error = Diagnostic::new(5, code[pattern].span, format!("refutable pattern in {place}"));
    Some(error.with_label(not_covered(&missing)))
}

fn not_exhaustive(types: &Types<'_>, id: ExprId, scrutinee: ExprId, arms: &[Arm]) -> Option<Diagnostic> {
    let Subject { db, def, code, typed, .. } = types.subject;
    let patterns: Vec<(PatId, bool)> = arms.iter().map(|arm| (arm.pattern, arm.guard.is_some())).collect();
    let missing = uncovered(types, typed.expr(scrutinee), &patterns)?;
    let message = format!("non-exhaustive patterns: {} not covered", listed(&missing));
    let label = format!("{} of type `{}`", not_covered(&missing), display(db, def, typed.expr(scrutinee)));
    let new_arms: String = missing.iter().map(|pattern| format!("\n{pattern} => todo!(),")).collect();
    let (after, end, text) = match arms.last() {
        Some(last) => {
            let has_comma = last.span.range.end > code[last.body].span.range.end;
            (last.span, last.span.range.end, if has_comma { new_arms } else { format!(",{new_arms}") })
        }
        None => (code[id].span, code[id].span.range.end.saturating_sub(1), new_arms + "\n"),
    };
    let error = Diagnostic::new(4, code[scrutinee].span, message).with_label(label);
    Some(error.with_suggestion("add the missing arms", NodeSpan { range: (end..end).into(), ..after }, text))
}

fn not_covered(missing: &[String]) -> String {
    format!("pattern{} {} not covered", if missing.len() == 1 { "" } else { "s" }, listed(missing))
}

/// Patterns for the values that no arm matches, if there certainly are some. Each arm says whether it has a guard.
fn uncovered(types: &Types<'_>, ty: Ty, arms: &[(PatId, bool)]) -> Option<Vec<String>> {
    if ty.has_unknown() || arms.iter().any(|(pattern, has_guard)| !has_guard && is_catch_all(types.subject, *pattern)) {
        return None;
    }
    let alternatives = |pattern: PatId| match &types.subject.code[pattern].kind {
        PatKind::Or(all) => all.len(),
        _ => 1,
    };
    if arms.iter().map(|(pattern, _)| alternatives(*pattern)).sum::<usize>() > ARM_LIMIT {
        types.limit.set(Some(format!("a match with no catch-all is past Sage's limit of {ARM_LIMIT} alternatives")));
        return None;
    }
    let patterns = arms.iter().map(|(pattern, _)| types.lower(*pattern, ty)).collect::<Option<Vec<_>>>()?;
    let arms: Vec<_> = patterns
        .iter()
        .zip(arms)
        .map(|(pat, (_, has_guard))| MatchArm { pat, has_guard: *has_guard, arm_data: () })
        .collect();
    let witnesses = |lists_all: bool| {
        types.lists_all.set(lists_all);
        let report = compute_match_usefulness(types, &arms, ty, PlaceValidity::ValidOnly, COMPLEXITY_LIMIT).ok()?;
        Some(report.non_exhaustiveness_witnesses).filter(|witnesses| !witnesses.is_empty())
    };
    let some = witnesses(false)?;
    let missing = witnesses(true).filter(|all| all.len() <= LISTED_LIMIT).unwrap_or(some);
    Some(missing.iter().map(|witness| types.spell(witness)).collect())
}

/// Spares the analysis for nearly every `let` and parameter, and for most matches.
fn is_catch_all(subject: Subject<'_>, id: PatId) -> bool {
    match &subject.code[id].kind {
        PatKind::Wildcard | PatKind::Rest => true,
        PatKind::Ident { subpattern: Some(inner), .. } | PatKind::Reference { inner, .. } => {
            is_catch_all(subject, *inner)
        }
        PatKind::Ident { .. } => !matches!(subject.resolved.bindings.get(&id), Some(Meaning::Def(_))),
        PatKind::Tuple(all) => all.iter().all(|inner| is_catch_all(subject, *inner)),
        _ => false,
    }
}
