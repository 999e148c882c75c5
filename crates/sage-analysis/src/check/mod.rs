//! The errors of a file, or of the selected crates.

mod builds;
mod clean;
mod coverage;
mod crates;
mod file;
mod lints;
mod placing;
mod report;
mod schedule;
mod since;
mod spans;
mod suggestions;
mod syntax;
mod trust;
mod walk;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sage_engine::Stage;
use sage_ir::graph::Crate;
use sage_workspace::BuildFault;

use self::builds::add_build_faults;
use self::clean::{Bodies, Covered, FileKey, check_unless_clean};
pub use self::coverage::RestReport;
use self::crates::results_of_plans;
pub(crate) use self::crates::{check_crates, check_files, plans};
pub(crate) use self::file::has_errors;
use self::file::{file_report, full_file_report};
pub use self::lints::lints;
pub(crate) use self::placing::{Owner, primary};
use self::placing::{Placed, placed};
pub use self::report::*;
pub(crate) use self::schedule::check_jobs;
pub(crate) use self::suggestions::editable;
pub(crate) use self::walk::{FileResult, Walk};
use crate::Session;
use crate::answer::{Answer, Error, distinct_by};
use crate::context::Context;

/// One file as one crate sees it.
pub(crate) type Job<'db> = (&'db Crate, &'db Path);

/// A crate to check, and which of its files, if not all.
pub(crate) type Plan<'db> = (&'db Crate, Option<Vec<&'db Path>>);

impl Session {
    /// The errors in one file, for an editor. Tests are checked too, and a dependency's file has none.
    pub fn diagnostics(&self, file: &Path) -> Answer<Diagnostic> {
        self.answer(|context| Ok(file_report(context, file)?.diagnostics))
    }

    /// The same errors, the places that could not be checked, and the warnings that need no look at other files.
    pub fn file_report(&self, file: &Path) -> Answer<Report> {
        self.answer(|context| Ok(vec![file_report(context, file)?]))
    }

    /// As [`Session::file_report`], with the warnings about what is unused too. For those the whole crate is checked,
    /// which takes long the first time.
    pub fn full_file_report(&self, file: &Path) -> Answer<Report> {
        self.answer(|context| Ok(vec![full_file_report(context, file)?]))
    }

    /// The errors and warnings in these files; with none, in all that `cargo check` would compile for the session's options.
    pub fn check(&self, files: &[PathBuf]) -> Result<Report, Error> {
        let mut report = self.run(|context| check_selection(context, files))??;
        report.gaps.extend(self.load_failure());
        Ok(report)
    }
}

impl Report {
    fn of(
        Placed { diagnostics, warnings, unchecked, gaps }: Placed,
        results: &[(Job<'_>, FileResult)],
        clean: &[Bodies],
    ) -> Report {
        // A file in several crates counts once.
        let mut counts = FxHashMap::<FileKey, (u32, u32)>::default();
        let opened = results.iter().map(|((_, path), it)| (FileKey::of(path), (it.bodies, it.unchecked_bodies)));
        for (file, count) in opened.chain(clean.iter().map(|bodies| (bodies.file, (bodies.count, 0)))) {
            let most = counts.entry(file).or_default();
            *most = count.max(*most);
        }
        Report {
            diagnostics,
            warnings,
            unchecked,
            bodies: counts.values().map(|(bodies, _)| *bodies as usize).sum(),
            unchecked_bodies: counts.values().map(|(_, unchecked)| *unchecked as usize).sum(),
            earlier_errors: 0,
            gaps: distinct_by(gaps, String::clone),
        }
    }
}

fn check_selection(context: Context<'_>, files: &[PathBuf]) -> Result<Report, Error> {
    let plans = plans(context, files).map_err(|miss| Error(miss.reason))?;
    let crates: Vec<&Crate> = plans.iter().map(|(krate, _)| *krate).collect();
    // The builds come first, so that one run of cargo builds all that the check will ask for.
    let (faults, Covered { results, clean }) = if files.is_empty() {
        let faults = context.stores.indexing_ahead(Stage::DuringBuilds, || build_all(context));
        (faults, context.stores.indexing_ahead(Stage::AfterBuilds, || check_unless_clean(context, plans))?)
    } else {
        let faults = context.workspace.script_faults(&crates);
        (faults, Covered { results: results_of_plans(context, &plans)?, clean: Vec::new() })
    };
    let mut placed = placed(context, &results);
    add_build_faults(context, &faults, &mut placed);
    let gaps = &mut placed.gaps;
    gaps.extend(crates.iter().filter_map(|krate| krate.incomplete.clone()));
    gaps.extend(context.workspace.std_sources().err().map(str::to_owned));
    let is_planned = |file: &&PathBuf| {
        context.file(file).is_ok_and(|it| results.iter().any(|((_, path), _)| *path == it.path(context.db)))
    };
    let foreign = files.iter().filter(|file| !is_planned(file));
    gaps.extend(foreign.map(|file| format!("{} is a file of a published crate or of std", file.display())));
    Ok(Report::of(placed, &results, &clean))
}

fn build_all(context: Context<'_>) -> Vec<BuildFault> {
    if !context.workspace.is_prepared(context.workspace.checked_crates()) {
        context.stores.start_on_std();
    }
    context.workspace.build_faults()
}
