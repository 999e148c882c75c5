//! The errors of a file, or of the selected crates.

mod builds;
mod clean;
mod coverage;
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

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use sage_check::CrateWarning;
use sage_engine::{Purpose, Results};
use sage_ir::graph::Crate;
use sage_ir::id::{CrateId, DefId};
use sage_ir::source::SourceFile;
use sage_resolve::{
    DefKind, crate_files, crate_loaders, def_info, file_defs, inactive_condition, loaders, outer_defs, resolved_body,
};

use self::builds::add_build_faults;
use self::clean::{Bodies, Checked, PathHash, check_unless_clean};
pub use self::coverage::RestReport;
pub use self::lints::lints;
use self::placing::{Placed, move_into, placed};
pub use self::report::*;

pub(crate) use self::placing::{Owner, primary};
pub(crate) use self::schedule::check_jobs;
use self::schedule::fold_crates;
pub(crate) use self::suggestions::editable;
pub(crate) use self::walk::{FileResult, Walk};
use crate::Session;
use crate::answer::{Answer, Error, Miss, Outcome, distinct_by};
use crate::context::Context;
use crate::lines::find_word;
use crate::names::crates::{Held, in_some_crate};

/// One file as one crate sees it.
pub(crate) type Job<'db> = (&'db Crate, &'db Path);

/// A crate to check, and which of its files, if not all.
pub(crate) type Plan<'db> = (&'db Crate, Option<Vec<&'db Path>>);

impl Session {
    /// The errors in one file, for an editor. Tests are checked too, and a dependency's file has none.
    pub fn diagnostics(&self, file: &Path) -> Answer<Diagnostic> {
        self.answer(|context| Ok(context.file_report(file)?.diagnostics))
    }

    /// The same errors, the places that could not be checked, and the warnings that need no look at other files.
    pub fn file_report(&self, file: &Path) -> Answer<Report> {
        self.answer(|context| Ok(vec![context.file_report(file)?]))
    }

    /// As [`Session::file_report`], with the warnings about what is unused too. For those the whole crate is checked,
    /// which takes long the first time.
    pub fn full_file_report(&self, file: &Path) -> Answer<Report> {
        self.answer(|context| Ok(vec![context.full_file_report(file)?]))
    }

    /// The errors and warnings in these files; with none, in all that `cargo check` would compile for the session's options.
    pub fn check(&self, files: &[PathBuf]) -> Result<Report, Error> {
        let mut report = self.run(|context| context.check(files))??;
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
        let mut counts = FxHashMap::<PathHash, (u32, u32)>::default();
        let opened = results.iter().map(|((_, path), it)| (PathHash::of(path), (it.bodies, it.unchecked_bodies)));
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

impl<'db> Context<'db> {
    fn file_report(&self, file: &Path) -> Outcome<Report> {
        let file = self.file(file)?;
        let (path, crates) = (file.path(self.db), self.holders(file)?);
        let results: Vec<_> = crates.into_iter().map(|krate| ((krate, path), self.check_file(krate, file))).collect();
        Ok(self.report_of_file(path, &results))
    }

    /// What only tests use is unused in the plain variant of the crate, of which `cargo check` speaks.
    fn full_file_report(&self, file: &Path) -> Outcome<Report> {
        let file = self.file(file)?;
        let (path, mut crates) = (file.path(self.db), self.holders(file)?);
        if let [only] = crates[..] {
            crates.extend(self.plain_twin(only, path).filter(|twin| self.holds_file(twin, path)));
        }
        let plans: Vec<Plan<'_>> = crates.into_iter().map(|krate| (krate, Some(vec![path]))).collect();
        Ok(self.report_of_file(path, &self.results(&plans).map_err(|error| Miss::unknown(error.0))?))
    }

    fn report_of_file(&self, path: &Path, results: &[(Job<'_>, FileResult)]) -> Report {
        let mut report = Report::of(placed(*self, results), results, &[]);
        // An error in the text of a macro from another file is shown at the call.
        let shown = self.shown(path);
        report.diagnostics.retain_mut(|diagnostic| move_into(diagnostic, &shown));
        report.warnings.retain_mut(|warning| move_into(warning, &shown));
        report.unchecked.retain(|place| place.span.start.file == shown);
        report
    }

    /// What a check of these files covers; with none, what `cargo check` would compile.
    pub(crate) fn plans(&self, files: &[PathBuf]) -> Outcome<Vec<Plan<'db>>> {
        match files {
            [] => Ok(self.checked_crates().map(|krate| (krate, None)).collect()),
            _ => self.plans_for(files),
        }
    }

    fn check(&self, files: &[PathBuf]) -> Result<Report, Error> {
        let plans = self.plans(files).map_err(|miss| Error(miss.reason))?;
        let crates: Vec<&Crate> = plans.iter().map(|(krate, _)| *krate).collect();
        let _ahead = files.is_empty().then(|| self.stores.allow_indexing_ahead());
        if files.is_empty() && !self.workspace.is_prepared(self.workspace.checked_crates()) {
            self.stores.start_on_std();
        }
        // First, so that one run of cargo builds all that the check will ask for.
        let faults =
            if files.is_empty() { self.workspace.build_faults() } else { self.workspace.script_faults(&crates) };
        let Checked { results, clean } = match files {
            [] => check_unless_clean(*self, plans)?,
            _ => Checked { results: self.results(&plans)?, clean: Vec::new() },
        };
        let mut placed = placed(*self, &results);
        add_build_faults(*self, &faults, &mut placed);
        let gaps = &mut placed.gaps;
        gaps.extend(crates.iter().filter_map(|krate| krate.incomplete.clone()));
        gaps.extend(self.workspace.std_sources().err().map(str::to_owned));
        let is_planned = |file: &&PathBuf| {
            self.file(file).is_ok_and(|it| results.iter().any(|((_, path), _)| *path == it.path(self.db)))
        };
        let foreign = files.iter().filter(|file| !is_planned(file));
        gaps.extend(foreign.map(|file| format!("{} is a file of a published crate or of std", file.display())));
        Ok(Report::of(placed, &results, &clean))
    }

    fn checked_crates(&self) -> impl Iterator<Item = &'db Crate> + use<'db> {
        let graph = self.db.graph();
        self.workspace.checked_crates().iter().map(|id| &graph[*id])
    }

    /// Opens the crates, goes through their files, and then looks at each crate as a whole, all on all cores. What is
    /// unused in one file depends on the others, so those are checked too.
    fn results(&self, plans: &[Plan<'db>]) -> Result<Vec<(Job<'db>, FileResult)>, Error> {
        self.with_results_of(Purpose::Check, plans.iter().map(|(krate, _)| krate.id), |results| {
            let mut checked = self.check_crates(results, &Vec::from_iter(plans.iter().map(|(krate, _)| *krate)))?;
            let named: FxHashMap<CrateId, &Vec<&Path>> =
                plans.iter().filter_map(|(krate, named)| Some((krate.id, named.as_ref()?))).collect();
            checked.retain(|((krate, path), _)| named.get(&krate.id).is_none_or(|named| named.contains(path)));
            Ok(checked)
        })
    }

    /// A warning that rests on a whole crate comes as one more result for its file.
    pub(crate) fn check_crates(
        &self,
        results: &Results<'db>,
        crates: &[&'db Crate],
    ) -> Result<Vec<(Job<'db>, FileResult)>, Error> {
        let mut checked = self.check_files(results, crates.iter().copied())?;
        for (krate, warnings) in crates.iter().zip(fold_crates(*self, results, crates, &checked)?) {
            for CrateWarning { file, item, warning } in warnings {
                let result = FileResult { warnings: vec![(item, vec![warning])], ..FileResult::default() };
                checked.extend(crate_loaders(self.db, krate.id).get(file).map(|(path, _)| ((*krate, &**path), result)));
            }
        }
        Ok(checked)
    }

    pub(crate) fn check_files(
        &self,
        results: &Results<'db>,
        crates: impl Iterator<Item = &'db Crate>,
    ) -> Result<Vec<(Job<'db>, FileResult)>, Error> {
        let mut jobs = Vec::new();
        for krate in crates {
            jobs.extend(self.files_of(krate)?.into_iter().map(|(path, loaders)| ((krate, path), loaders)));
        }
        check_jobs(self.database, results, jobs)
    }

    fn check_file(&self, krate: &Crate, file: SourceFile) -> FileResult {
        let loaders: Vec<DefId> = loaders(self.db, krate.id, file).collect();
        let results = Results::new(self.stores, Purpose::Check);
        let result = Walk { db: self.database, results: &results }.file(file.path(self.db), &loaders);
        results.keep_quickly(self.database);
        result
    }

    /// Each with the modules and `include!`s that load it.
    fn files_of(&self, krate: &Crate) -> Result<Vec<(&'db Path, Vec<DefId>)>, Error> {
        let (mut files, mut positions) = (Vec::<(&Path, Vec<DefId>)>::new(), FxHashMap::default());
        for (path, loader) in crate_loaders(self.db, krate.id) {
            let position = *positions.entry(path.as_os_str()).or_insert(files.len());
            files.extend((position == files.len()).then(|| (path.as_path(), Vec::new())));
            files[position].1.push(*loader);
        }
        if files.is_empty() {
            self.file(&self.shown(&krate.root_file)).map_err(|miss| Error(miss.reason))?;
        }
        Ok(files)
    }

    /// A file is checked in the selected crates that hold it; if none does, as an editor would have it.
    fn plans_for(&self, files: &[PathBuf]) -> Outcome<Vec<Plan<'db>>> {
        let mut paths = BTreeMap::<CrateId, Vec<&Path>>::new();
        for file in files {
            let file = self.file(file)?;
            let path = file.path(self.db);
            let near = self.checked_crates().filter(|krate| path.starts_with(&krate.folder));
            let selected: Vec<&Crate> = near.filter(|krate| self.holds_file(krate, path)).collect();
            let crates = if selected.is_empty() { self.holders(file)? } else { selected };
            crates.into_iter().for_each(|krate| paths.entry(krate.id).or_default().push(path));
        }
        Ok(paths.into_iter().map(|(id, paths)| (&self.db.graph()[id], Some(paths))).collect())
    }

    pub(crate) fn has_errors(&self, krate: &Crate, path: &Path) -> bool {
        !placed(*self, &[((krate, path), self.check_file(krate, self.db.file(path)))]).diagnostics.is_empty()
    }

    pub(crate) fn holds_file(&self, krate: &Crate, path: &Path) -> bool {
        crate_files(self.db, krate.id).iter().any(|(held, _)| held.as_os_str() == path.as_os_str())
    }

    /// The likeliest crate that holds the file, and the plain variant too if `cfg(test)` turns part of the file off.
    fn holders(&self, file: SourceFile) -> Outcome<Vec<&'db Crate>> {
        let path = file.path(self.db);
        let first =
            in_some_crate(
                *self,
                file,
                |krate| if self.holds_file(krate, path) { Held::Active(krate) } else { Held::Absent },
            )?;
        if !first.is_editable() {
            return Ok(Vec::new());
        }
        let needs_twin = first.is_test && self.is_partly_off_in_tests(first, file);
        Ok([first].into_iter().chain(needs_twin.then(|| self.plain_twin(first, path)).flatten()).collect())
    }

    /// The same target without `cfg(test)`.
    fn plain_twin(&self, krate: &Crate, path: &Path) -> Option<&'db Crate> {
        let is_twin = |other: &&Crate| krate.is_test && !other.is_test && other.root_file == krate.root_file;
        self.crates_near(path).into_iter().find(is_twin)
    }

    fn is_partly_off_in_tests(&self, krate: &Crate, file: SourceFile) -> bool {
        let excludes_tests = |text: &str| text.contains("not(") && find_word(text, "test").next().is_some();
        if !file.text(self.db).as_deref().is_ok_and(|text| {
            text.match_indices("not(").any(|(at, _)| text[at..].lines().next().is_some_and(excludes_tests))
        }) {
            return false;
        }
        let mut pending = file_defs(self.db, krate.id, file);
        while let Some(def) = pending.pop() {
            let is_off = match def_info(self.db, def).kind {
                DefKind::Inactive => {
                    inactive_condition(self.db, def).is_some_and(|condition| excludes_tests(&condition))
                }
                _ => resolved_body(self.db, def).code.inactive.iter().any(|(_, condition)| excludes_tests(condition)),
            };
            if is_off {
                return true;
            }
            pending.extend(outer_defs(self.db, def));
        }
        false
    }
}
