//! Runs the analysis on the patterns of one match or `let`.

use ra_ap_rustc_pattern_analysis::MatchArm;
use ra_ap_rustc_pattern_analysis::usefulness::{PlaceValidity, compute_match_usefulness};
use sage_ir::code::{Code, PatId, PatKind};
use sage_ir::diagnostic::Reason;
use sage_types::Ty;

use super::columns::Columns;
use super::facts::{self, PatternFact};
use super::is_catch_all;
use super::types::Types;

/// Steps for one match. The problem is NP-hard, and past this the match goes unchecked.
const COMPLEXITY_LIMIT: usize = 200_000;
/// The algorithm takes time in the square of the number of alternatives.
const ARM_LIMIT: usize = 4096;
/// Where more patterns than this are missing, only the first found are given.
const LISTED_LIMIT: usize = 64;

/// A pattern that may be tried.
pub(super) struct Case {
    pub pattern: PatId,
    pub has_guard: bool,
}

/// What one run of the analysis gives.
#[derive(Default)]
pub(super) struct Analysis {
    /// Patterns for values that no case matches.
    pub missing: Vec<String>,
    pub facts: Vec<PatternFact>,
}

/// What is missing is certainly so, and nothing is if certainly every value is matched.
pub(super) fn uncovered(
    types: &Types<'_>,
    ty: Ty,
    cases: &[Case],
    validity: PlaceValidity,
) -> Result<Analysis, Reason> {
    let has_catch_all = cases.iter().any(|case| !case.has_guard && is_catch_all(types.subject, case.pattern));
    // Inference has noted a type that is unknown.
    if ty.has_unknown() || has_catch_all && types.are_plainly_reachable(ty, cases) {
        return Ok(Analysis::default());
    }
    if is_too_long(types.subject.code, cases) {
        let clause = format!("a match with no catch-all is past Sage's limit of {ARM_LIMIT} alternatives");
        return if has_catch_all { Ok(Analysis::default()) } else { Err(Reason::Limit(clause)) };
    }
    let run = || analyse(types, ty, cases, [PlaceValidity::ValidOnly, validity]);
    types.start(cases);
    let some = run();
    if has_catch_all {
        let facts = some.ok().filter(|_| types.is_exact()).map(|analysis| analysis.facts);
        return Ok(Analysis { missing: Vec::new(), facts: facts.unwrap_or_default() });
    }
    let some = some?;
    if !some.missing.is_empty() {
        types.lists_all.set(true);
        return Ok(run().ok().filter(|all| all.missing.len() <= LISTED_LIMIT).unwrap_or(some));
    }
    types.is_generous.set(false);
    if types.has_guessed.get() && !run()?.missing.is_empty() {
        return Err(Reason::Coverage);
    }
    Ok(if types.is_exact() { some } else { Analysis::default() })
}

pub(super) fn is_too_long(code: &Code, cases: &[Case]) -> bool {
    let alternatives = |case: &Case| match &code[case.pattern].kind {
        PatKind::Or(all) => all.len(),
        _ => 1,
    };
    cases.iter().map(alternatives).sum::<usize>() > ARM_LIMIT
}

impl Types<'_> {
    pub fn start(&self, cases: &[Case]) {
        self.columns.replace(Columns::new(cases.iter().map(|case| case.pattern).collect()));
        self.has_guessed.set(false);
        self.is_generous.set(true);
        self.lists_all.set(false);
    }

    pub fn is_exact(&self) -> bool {
        !self.has_guessed.get()
    }
}

/// The value is taken to be as valid as `for_missing` says when looking for what is missing.
pub(super) fn analyse(
    types: &Types<'_>,
    ty: Ty,
    cases: &[Case],
    [for_missing, for_unreachable]: [PlaceValidity; 2],
) -> Result<Analysis, Reason> {
    let patterns: Option<Vec<_>> = cases.iter().map(|case| types.lower(case.pattern, ty)).collect();
    let patterns = patterns.ok_or(Reason::Coverage)?;
    let arms: Vec<_> = patterns
        .iter()
        .zip(cases)
        .map(|(pat, case)| MatchArm { pat, has_guard: case.has_guard, arm_data: () })
        .collect();
    let report = compute_match_usefulness(types, &arms, ty, for_missing, COMPLEXITY_LIMIT);
    let mut facts = types.range_facts.take();
    match report {
        Ok(report) => {
            facts.extend(facts::unreachable(&report, for_unreachable));
            let missing = report.non_exhaustiveness_witnesses.iter().take(LISTED_LIMIT + 1);
            Ok(Analysis { missing: missing.map(|it| types.spell(it)).collect(), facts })
        }
        Err(()) if types.is_too_complex.take() => {
            Err(Reason::Limit(format!("a match is past Sage's limit of {COMPLEXITY_LIMIT} steps")))
        }
        Err(()) => Err(Reason::Coverage),
    }
}
