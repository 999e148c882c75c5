//! The report on one file, for an editor, and the crates in which that file is checked.

use std::path::Path;

use sage_engine::{Purpose, Results};
use sage_ir::graph::Crate;
use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_resolve::{DefKind, def_info, file_defs, inactive_condition, loaders, outer_defs, resolved_body};

use super::crates::results_of_plans;
use super::placing::{move_into, placed};
use super::{FileResult, Job, Plan, Report, Walk};
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::lines::find_word;
use crate::names::crates::{Held, in_some_crate};

pub(super) fn file_report(context: Context<'_>, file: &Path) -> Outcome<Report> {
    let file = context.file(file)?;
    let (path, crates) = (file.path(context.db), holders(context, file)?);
    let results: Vec<_> = crates.into_iter().map(|krate| ((krate, path), check_file(context, krate, file))).collect();
    Ok(report_of_file(context, path, &results))
}

/// What only tests use is unused in the plain variant of the crate, of which `cargo check` speaks.
pub(super) fn full_file_report(context: Context<'_>, file: &Path) -> Outcome<Report> {
    let file = context.file(file)?;
    let (path, mut crates) = (file.path(context.db), holders(context, file)?);
    if let [only] = crates[..] {
        crates.extend(plain_twin(context, only, path).filter(|twin| context.holds_file(twin, path)));
    }
    let plans: Vec<Plan<'_>> = crates.into_iter().map(|krate| (krate, Some(vec![path]))).collect();
    Ok(report_of_file(context, path, &results_of_plans(context, &plans).map_err(|error| Miss::unknown(error.0))?))
}

pub(crate) fn has_errors(context: Context<'_>, krate: &Crate, path: &Path) -> bool {
    !placed(context, &[((krate, path), check_file(context, krate, context.db.file(path)))]).diagnostics.is_empty()
}

fn report_of_file(context: Context<'_>, path: &Path, results: &[(Job<'_>, FileResult)]) -> Report {
    let mut report = Report::of(placed(context, results), results, &[]);
    // An error in the text of a macro from another file is shown at the call.
    let shown = context.shown(path);
    report.diagnostics.retain_mut(|diagnostic| move_into(diagnostic, &shown));
    report.warnings.retain_mut(|warning| move_into(warning, &shown));
    report.unchecked.retain(|place| place.span.start.file == shown);
    report
}

fn check_file(context: Context<'_>, krate: &Crate, file: SourceFile) -> FileResult {
    let loaders: Vec<DefId> = loaders(context.db, krate.id, file).collect();
    let results = Results::new(context.stores, Purpose::Check);
    let result = Walk { db: context.database, results: &results }.file(file.path(context.db), &loaders);
    results.keep_quickly(context.database);
    result
}

/// The likeliest crate that holds the file, and the plain variant too if `cfg(test)` turns part of the file off.
pub(super) fn holders<'db>(context: Context<'db>, file: SourceFile) -> Outcome<Vec<&'db Crate>> {
    let path = file.path(context.db);
    let first =
        in_some_crate(
            context,
            file,
            |krate| if context.holds_file(krate, path) { Held::Active(krate) } else { Held::Absent },
        )?;
    if !first.is_editable() {
        return Ok(Vec::new());
    }
    let needs_twin = first.is_test && is_partly_off_in_tests(context, first, file);
    Ok([first].into_iter().chain(needs_twin.then(|| plain_twin(context, first, path)).flatten()).collect())
}

/// The same target without `cfg(test)`.
fn plain_twin<'db>(context: Context<'db>, krate: &Crate, path: &Path) -> Option<&'db Crate> {
    let is_twin = |other: &&Crate| krate.is_test && !other.is_test && other.root_file == krate.root_file;
    context.crates_near(path).into_iter().find(is_twin)
}

fn is_partly_off_in_tests(context: Context<'_>, krate: &Crate, file: SourceFile) -> bool {
    let excludes_tests = |text: &str| text.contains("not(") && find_word(text, "test").next().is_some();
    if !file.text(context.db).as_deref().is_ok_and(|text| {
        text.match_indices("not(").any(|(at, _)| text[at..].lines().next().is_some_and(excludes_tests))
    }) {
        return false;
    }
    let mut pending = file_defs(context.db, krate.id, file);
    while let Some(def) = pending.pop() {
        let is_off = match def_info(context.db, def).kind {
            DefKind::Inactive => {
                inactive_condition(context.db, def).is_some_and(|condition| excludes_tests(&condition))
            }
            _ => resolved_body(context.db, def).code.inactive.iter().any(|(_, condition)| excludes_tests(condition)),
        };
        if is_off {
            return true;
        }
        pending.extend(outer_defs(context.db, def));
    }
    false
}
