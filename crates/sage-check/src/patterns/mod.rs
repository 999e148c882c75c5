//! Matches that are not exhaustive, and refutable patterns where only an irrefutable one may stand.
//!
//! The algorithm is rustc's. Where Sage cannot tell what a pattern covers, it tries both everything and nothing.

mod columns;
mod lower;
mod types;
mod witness;

use ra_ap_rustc_pattern_analysis::MatchArm;
use ra_ap_rustc_pattern_analysis::usefulness::{PlaceValidity, compute_match_usefulness};
use sage_ir::code::{Arm, ExprId, ExprKind, PatId, PatKind, Shape, StatementKind};
use sage_ir::diagnostic::{BodyError, Diagnostic, Edit, Faults, FixKind, PatternPlace, Reason};
use sage_resolve::{DefKind, Meaning, def_info};
use sage_types::{Head, Ty, display};

use self::columns::Columns;
use self::types::Types;
use crate::Subject;

/// Steps for one match. The problem is NP-hard, and past this the match goes unchecked.
const COMPLEXITY_LIMIT: usize = 200_000;
/// The algorithm takes time in the square of the number of alternatives.
const ARM_LIMIT: usize = 4096;
/// Where more patterns than this are missing, only the first found are given.
const LISTED_LIMIT: usize = 64;

pub(crate) fn check(subject: Subject<'_>, faults: &mut Faults) {
    let types = Types::new(subject);
    let mut irrefutable = Vec::new();
    if let Shape::Function(function) = &subject.code.shape {
        irrefutable.extend(function.parameters.iter().map(|it| (it.pattern, PatternPlace::FunctionArgument)));
    }
    for (id, expr) in subject.code.exprs.iter() {
        match &expr.kind {
            ExprKind::Match { scrutinee, arms } => check_match(&types, id, *scrutinee, arms, faults),
            ExprKind::For { pattern, .. } => irrefutable.push((*pattern, PatternPlace::Loop)),
            ExprKind::Closure(closure) => {
                irrefutable.extend(closure.parameters.iter().map(|it| (it.pattern, PatternPlace::ClosureArgument)));
            }
            ExprKind::Block(block) => irrefutable.extend(block.statements.iter().filter_map(|it| match it.kind {
                StatementKind::Let { pattern, otherwise: None, .. } => Some((pattern, PatternPlace::Let)),
                _ => None,
            })),
            _ => {}
        }
    }
    irrefutable.into_iter().for_each(|(pattern, place)| check_irrefutable(&types, pattern, place, faults));
}

/// A pattern that may be tried.
struct Case {
    pattern: PatId,
    has_guard: bool,
}

fn check_irrefutable(types: &Types<'_>, pattern: PatId, place: PatternPlace, faults: &mut Faults) {
    let Subject { code, typed, .. } = types.subject;
    let ty = typed.peeled_references(pattern).next().unwrap_or(typed.pat(pattern));
    match uncovered(types, ty, &[Case { pattern, has_guard: false }]) {
        Ok(missing) if missing.is_empty() => {}
        Ok(missing) => faults.error(BodyError::Refutable { missing, place }, code[pattern].span),
        Err(reason) => faults.skip(reason, code[pattern].span),
    }
}

fn check_match(types: &Types<'_>, id: ExprId, scrutinee: ExprId, arms: &[Arm], faults: &mut Faults) {
    let Subject { db, def, code, typed, .. } = types.subject;
    let cases: Vec<Case> =
        arms.iter().map(|arm| Case { pattern: arm.pattern, has_guard: arm.guard.is_some() }).collect();
    let missing = match uncovered(types, typed.expr(scrutinee), &cases) {
        Ok(missing) if missing.is_empty() => return,
        Ok(missing) => missing,
        Err(reason) => return faults.skip(reason, code[scrutinee].span),
    };
    let new_arms: String = missing.iter().map(|pattern| format!("\n{pattern} => todo!(),")).collect();
    let edit = match arms.last() {
        Some(last) => {
            let has_comma = last.span.range.end > code[last.body].span.range.end;
            Edit::after(last.span, if has_comma { new_arms } else { format!(",{new_arms}") })
        }
        None => Edit::insert(code[id].span, code[id].span.range.end.saturating_sub(1), new_arms + "\n"),
    };
    let error = BodyError::NotExhaustive { missing, ty: display(db, def, typed.expr(scrutinee)) };
    faults.diagnostics.push(Diagnostic::new(error, code[scrutinee].span).with_fix(FixKind::AddArms, edit));
}

/// Patterns for the values that certainly no case matches. There are none if certainly every value is matched.
fn uncovered(types: &Types<'_>, ty: Ty, cases: &[Case]) -> Result<Vec<String>, Reason> {
    // Inference has noted a type that is unknown.
    if ty.has_unknown() || cases.iter().any(|case| !case.has_guard && is_catch_all(types.subject, case.pattern)) {
        return Ok(Vec::new());
    }
    let alternatives = |case: &Case| match &types.subject.code[case.pattern].kind {
        PatKind::Or(all) => all.len(),
        _ => 1,
    };
    if cases.iter().map(alternatives).sum::<usize>() > ARM_LIMIT {
        return Err(Reason::Limit(format!(
            "a match with no catch-all is past Sage's limit of {ARM_LIMIT} alternatives"
        )));
    }
    types.columns.replace(Columns::new(cases.iter().map(|case| case.pattern).collect()));
    types.has_guessed.set(false);
    types.is_generous.set(true);
    let some = witnesses(types, ty, cases, false)?;
    if !some.is_empty() {
        return Ok(witnesses(types, ty, cases, true).ok().filter(|all| all.len() <= LISTED_LIMIT).unwrap_or(some));
    }
    types.is_generous.set(false);
    if types.has_guessed.get() && !witnesses(types, ty, cases, false)?.is_empty() {
        return Err(Reason::Coverage);
    }
    Ok(Vec::new())
}

fn witnesses(types: &Types<'_>, ty: Ty, cases: &[Case], lists_all: bool) -> Result<Vec<String>, Reason> {
    let patterns: Option<Vec<_>> = cases.iter().map(|case| types.lower(case.pattern, ty)).collect();
    let patterns = patterns.ok_or(Reason::Coverage)?;
    let arms: Vec<_> = patterns
        .iter()
        .zip(cases)
        .map(|(pat, case)| MatchArm { pat, has_guard: case.has_guard, arm_data: () })
        .collect();
    types.lists_all.set(lists_all);
    match compute_match_usefulness(types, &arms, ty, PlaceValidity::ValidOnly, COMPLEXITY_LIMIT) {
        Ok(report) => {
            Ok(report.non_exhaustiveness_witnesses.iter().take(LISTED_LIMIT + 1).map(|it| types.spell(it)).collect())
        }
        Err(()) if types.is_too_complex.take() => {
            Err(Reason::Limit(format!("a match is past Sage's limit of {COMPLEXITY_LIMIT} steps")))
        }
        Err(()) => Err(Reason::Coverage),
    }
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
        PatKind::TupleStruct { fields, .. } => {
            is_struct(subject, id) && fields.iter().all(|inner| is_catch_all(subject, *inner))
        }
        PatKind::Record { fields, .. } => {
            is_struct(subject, id) && fields.iter().all(|field| is_catch_all(subject, field.pattern))
        }
        _ => false,
    }
}

fn is_struct(subject: Subject<'_>, id: PatId) -> bool {
    let Head::Adt(adt) = subject.typed.pat(id).without_references().head() else { return false };
    matches!(def_info(subject.db, adt).kind, DefKind::Struct(_))
}
