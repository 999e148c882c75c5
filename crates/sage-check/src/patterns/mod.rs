//! Matches that are not exhaustive, and refutable patterns where only an irrefutable one may stand.
//!
//! The algorithm is rustc's. Where Sage cannot tell what a pattern covers, it tries both everything and nothing.

mod analysis;
mod assignees;
mod columns;
mod endless;
mod facts;
mod lower;
mod types;
mod values;
mod witness;

use ra_ap_rustc_pattern_analysis::usefulness::PlaceValidity;
use rustc_hash::FxHashMap;
use sage_ir::code::{Arm, Code, Expr, ExprId, ExprKind, NodeSpan, Pat, PatId, PatKind, Shape, StatementKind};
use sage_ir::diagnostic::{BodyError, Diagnostic, Edit, Faults, FixKind, PatternPlace};
use sage_resolve::{DefKind, Meaning, def_info, query, resolved_body};
use sage_types::{Head, Ty, display, infer};

use self::analysis::{Analysis, Case, analyse, is_too_long, uncovered};
pub(crate) use self::facts::{LetPlace, PatternFact};
pub(crate) use self::types::Integers;
use self::types::Types;
use crate::Subject;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Coverage {
    pub faults: Faults,
    /// Each with the node whose attributes give the level of its lint.
    pub facts: Vec<(PatternFact, NodeSpan)>,
}

/// For an item without type errors. None if all its patterns are plain variables, or the like.
pub(crate) fn coverage(subject: Subject<'_>) -> Option<&Coverage> {
    let is_plain = |(id, pattern): (PatId, &Pat)| match pattern.kind {
        PatKind::Ident { .. } => {
            !matches!(subject.resolved.bindings.get(&id), Some(Meaning::Def(_) | Meaning::Generic(_)))
        }
        _ => matches!(pattern.kind, PatKind::Wildcard | PatKind::Rest | PatKind::Tuple(_) | PatKind::Reference { .. }),
    };
    let tries_patterns = |(_, expr): (ExprId, &Expr)| match &expr.kind {
        ExprKind::Block(block) => {
            block.statements.iter().any(|it| matches!(it.kind, StatementKind::Let { otherwise: Some(_), .. }))
        }
        ExprKind::Assign { operator: None, target, .. } => may_destructure(subject, *target),
        kind => matches!(kind, ExprKind::Match { .. } | ExprKind::Let { .. }),
    };
    let is_needed = !subject.code.pats.iter().all(is_plain) || subject.code.exprs.iter().any(tries_patterns);
    is_needed.then(|| check_patterns(subject.db, subject.def))
}

fn may_destructure(Subject { code, typed, .. }: Subject<'_>, target: ExprId) -> bool {
    match code[code.unwrapped(target)].kind {
        ExprKind::Path(path) => typed.path(path).is_some(),
        ref kind => {
            matches!(kind, ExprKind::Call { .. } | ExprKind::Record(_) | ExprKind::Tuple(_) | ExprKind::Array(_))
        }
    }
}

query! {
    /// The errors and the lints both read it.
    fn check_patterns(db, def) -> Coverage {
        let resolved = resolved_body(db, def);
        check(Subject { db, def, code: &resolved.code, resolved, typed: infer(db, def) })
    }
}

fn check(subject: Subject<'_>) -> Coverage {
    let (types, code, mut found) = (Types::new(subject), subject.code, Coverage::default());
    types.check_values(&mut found.faults);
    if !found.faults.diagnostics.is_empty() {
        return found;
    }
    let mut irrefutable = Vec::new();
    if let Shape::Function(function) = &code.shape {
        irrefutable.extend(function.parameters.iter().map(|it| (it.pattern, PatternPlace::FunctionArgument)));
    }
    // The `let`s that are a whole condition. One in a chain may be there only to name a value.
    let mut conditions = FxHashMap::default();
    let mut lets = Vec::new();
    for (id, expr) in code.exprs.iter() {
        let mut note_condition = |condition: ExprId, place| {
            if matches!(code[condition].kind, ExprKind::Let { .. }) {
                conditions.insert(condition, place);
            }
        };
        match &expr.kind {
            ExprKind::Match { scrutinee, arms } => {
                arms.iter().filter_map(|arm| arm.guard).for_each(|guard| note_condition(guard, LetPlace::Guard));
                check_match(&types, id, *scrutinee, arms, &mut found);
            }
            ExprKind::If { condition, .. } => note_condition(*condition, LetPlace::If),
            ExprKind::While { condition, .. } => note_condition(*condition, LetPlace::While),
            ExprKind::Let { pattern, value, .. } => lets.push((id, *pattern, *value)),
            ExprKind::Assign { operator: None, target, .. } => types.check_assignee(*target, &mut found.faults),
            ExprKind::For { pattern, .. } => irrefutable.push((*pattern, PatternPlace::Loop)),
            ExprKind::Closure(closure) => {
                irrefutable.extend(closure.parameters.iter().map(|it| (it.pattern, PatternPlace::ClosureArgument)));
            }
            ExprKind::Block(block) => {
                for statement in &block.statements {
                    match statement.kind {
                        StatementKind::Let { pattern, otherwise: None, .. } => {
                            irrefutable.push((pattern, PatternPlace::Let))
                        }
                        StatementKind::Let { pattern, value: Some(value), .. } => {
                            let span = without_else(code, statement.span, pattern, value);
                            check_refutable(&types, pattern, value, Some((span, LetPlace::Else)), &mut found);
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    for (id, pattern, value) in lets {
        let whole = conditions.get(&id).map(|place| (code[id].span, *place));
        check_refutable(&types, pattern, value, whole, &mut found);
    }
    irrefutable.into_iter().for_each(|(pattern, place)| check_irrefutable(&types, pattern, place, &mut found));
    found
}

/// From the `let` of a statement to the end of its value.
fn without_else(code: &Code, mut span: NodeSpan, pattern: PatId, value: ExprId) -> NodeSpan {
    // After attributes, the keyword is taken to stand right before the pattern.
    if span.range.start + "let #[a]".len() as u32 <= code[pattern].span.range.start {
        span.range.start = code[pattern].span.range.start - "let ".len() as u32;
    }
    span.range.end = code[value].span.range.end;
    span
}

impl Coverage {
    /// `whole` holds all the patterns.
    fn add(&mut self, code: &Code, facts: Vec<PatternFact>, whole: NodeSpan) {
        for fact in facts {
            let node = if let PatternFact::Unreachable { pattern, .. } = fact { code[pattern].span } else { whole };
            self.facts.push((fact, node));
        }
    }
}

fn matched_type(typed: &sage_types::TypedBody, pattern: PatId) -> Ty {
    let own = if typed.reference_binding(pattern).is_some() { typed.pat(pattern).first() } else { typed.pat(pattern) };
    typed.peeled_references(pattern).next().unwrap_or(own)
}

fn check_irrefutable(types: &Types<'_>, pattern: PatId, place: PatternPlace, found: &mut Coverage) {
    let Subject { code, typed, .. } = types.subject;
    if is_catch_all(types.subject, pattern) {
        return;
    }
    let ty = matched_type(typed, pattern);
    // That such a pattern as a whole matches no value is not worth a warning.
    match uncovered(types, ty, &[Case { pattern, has_guard: false }], PlaceValidity::MaybeInvalid) {
        Ok(Analysis { missing, facts }) if missing.is_empty() => found.add(code, facts, code[pattern].span),
        Ok(Analysis { missing, .. }) => found.faults.error(BodyError::Refutable { missing, place }, code[pattern].span),
        Err(reason) => found.faults.skip(reason, code[pattern].span),
    }
}

/// `whole` is the `let`, if it is of no use unless it can fail.
fn check_refutable(
    types: &Types<'_>,
    pattern: PatId,
    value: ExprId,
    whole: Option<(NodeSpan, LetPlace)>,
    found: &mut Coverage,
) {
    let Subject { code, typed, .. } = types.subject;
    let ty = typed.peeled_references(pattern).next().unwrap_or(typed.adjusted_expr(value));
    let cases = [Case { pattern, has_guard: false }];
    // A value of type `!` is coerced to whatever the pattern needs.
    let ty = if ty == Ty::NEVER { Ty::UNIT } else { ty };
    if ty.has_unknown() || types.is_plainly_refutable(pattern) || is_too_long(code, &cases) {
        return;
    }
    let validity = facts::validity(types.subject, value);
    types.start(&cases);
    if let Ok(Analysis { missing, mut facts }) = analyse(types, ty, &cases, [validity; 2])
        && types.is_exact()
    {
        if let Some((span, place)) = whole.filter(|_| missing.is_empty()) {
            facts.push(PatternFact::Irrefutable { span, place });
        }
        found.add(code, facts, code[pattern].span);
    }
}

fn check_match(types: &Types<'_>, id: ExprId, scrutinee: ExprId, arms: &[Arm], found: &mut Coverage) {
    let Subject { db, def, code, typed, .. } = types.subject;
    let cases: Vec<Case> =
        arms.iter().map(|arm| Case { pattern: arm.pattern, has_guard: arm.guard.is_some() }).collect();
    // A value of type `!` is coerced to whatever the patterns need.
    let coerced = arms.iter().map(|arm| matched_type(typed, arm.pattern)).find(|_| typed.expr(scrutinee) == Ty::NEVER);
    let missing = match uncovered(
        types,
        coerced.unwrap_or(typed.expr(scrutinee)),
        &cases,
        facts::validity(types.subject, scrutinee),
    ) {
        Ok(Analysis { missing, facts }) if missing.is_empty() => return found.add(code, facts, code[id].span),
        Ok(Analysis { missing, .. }) => missing,
        Err(reason) => return found.faults.skip(reason, code[scrutinee].span),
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
    found.faults.diagnostics.push(Diagnostic::new(error, code[scrutinee].span).with_fix(FixKind::AddArms, edit));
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
    matches!(def_info(subject.db, adt).kind, DefKind::Struct(_) | DefKind::Union)
}
