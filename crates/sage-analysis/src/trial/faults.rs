//! What a check finds, in terms by which the findings before a change and after it can be compared.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sage_check::{Lint, Warning};
use sage_engine::Purpose;
use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Diagnostic, Site};
use sage_ir::graph::Crate;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::loaders;

use super::attempt::{Coverage, Origins};
use crate::answer::{Error, Outcome};
use crate::check::{FileResult, Job, Owner, Walk, check_crates, editable, primary};
use crate::context::Context;
use crate::traced::Spot;

#[derive(Default)]
pub(crate) struct Checked {
    pub faults: Vec<Fault>,
    pub needless: Vec<Needless>,
    /// Each file with a crate in which it was checked.
    pub files: FxHashSet<(CrateId, Arc<Path>)>,
    pub rechecked: Vec<DefId>,
}

/// An error, or a place that could not be checked.
pub(crate) struct Fault {
    pub krate: CrateId,
    is_in_tests: bool,
    pub file: Arc<Path>,
    pub item: Option<DefId>,
    pub spot: Spot,
    pub origin: Option<Spot>,
    pub is_error: bool,
    /// Whether nothing else of its file was looked at.
    pub hides_file: bool,
    code: Option<String>,
    pub message: String,
    /// None for a denied lint too.
    pub error: Option<Diagnostic>,
}

/// A leaf of a `use` that nothing comes through, or a `mut` that is not needed.
pub(crate) struct Needless {
    pub krate: CrateId,
    pub lint: Lint,
    pub spot: Spot,
    pub length: u32,
    pub origin: Option<Spot>,
}

impl Checked {
    pub fn of(context: Context<'_>, coverage: &Coverage, origins: &Origins) -> Outcome<Checked> {
        let crates: Vec<&Crate> = coverage.crates.iter().map(|id| &context.db.graph()[*id]).collect();
        context.workspace.prepare(&coverage.crates);
        let (results, rechecked) = context.with_results_of(Purpose::Check, coverage.crates.clone(), |results| {
            let found = match &coverage.files {
                None => check_crates(context, results, &crates)?,
                Some(files) => check_files(context, results, &crates, files)?,
            };
            Ok((found, Walk { db: context.database, results }.rechecked()))
        })?;
        let mut checked = Checked { rechecked, ..Checked::default() };
        for ((krate, path), result) in &results {
            checked.files.insert((krate.id, (*path).into()));
            if result.is_malformed || result.syntax_errors.len() + result.faulty.len() + result.warnings.len() > 0 {
                let owner = Owner { krate, file: context.db.file(path), item: None };
                Reader { context, origins, owner, checked: &mut checked }.add(result);
            }
        }
        Ok(checked)
    }

    /// A fault is old if it is at the same token with the same code. One in new text is old if there was one in its words.
    pub fn new_since<'a>(&'a self, earlier: &'a Checked) -> impl Iterator<Item = &'a Fault> {
        let place = |it: &'a Fault| (&it.origin, &it.code, it.is_error, it.is_in_tests);
        let places: FxHashSet<_> = earlier.faults.iter().map(place).collect();
        let words: FxHashSet<&String> = earlier.faults.iter().map(|fault| &fault.message).collect();
        self.faults.iter().filter(move |fault| match fault.origin {
            Some(_) => !places.contains(&place(fault)),
            None => !words.contains(&fault.message),
        })
    }
}

fn check_files<'db>(
    context: Context<'db>,
    results: &sage_engine::Results<'db>,
    crates: &[&'db Crate],
    files: &[Arc<Path>],
) -> Result<Vec<(Job<'db>, FileResult)>, Error> {
    let mut jobs: Vec<(Job<'db>, Vec<DefId>)> = Vec::new();
    for file in files.iter().map(|path| context.db.file(path)) {
        let each = crates
            .iter()
            .map(|krate| ((*krate, file.path(context.db)), Vec::from_iter(loaders(context.db, krate.id, file))));
        jobs.extend(each.filter(|(_, loaders)| !loaders.is_empty()));
    }
    crate::check::check_jobs(context.database, results, jobs)
}

struct Reader<'a, 'db> {
    context: Context<'db>,
    origins: &'a Origins,
    owner: Owner<'db>,
    checked: &'a mut Checked,
}

impl Reader<'_, '_> {
    fn add(&mut self, result: &FileResult) {
        if result.is_malformed {
            let first =
                self.owner.file.parsed(self.context.db, self.owner.krate.edition).errors(self.context.db).first();
            let span = NodeSpan { expansion: None, range: first.map(|it| it.range.clone().into()).unwrap_or_default() };
            self.push(span, None, "a delimiter or a literal is not closed".to_owned()).hides_file = true;
        }
        result.syntax_errors.iter().for_each(|error| self.add_error(error));
        for (item, faults) in &result.faulty {
            self.owner.item = *item;
            faults.diagnostics.iter().for_each(|error| self.add_error(error));
            faults.unchecked.iter().for_each(|it| self.push(it.span, None, it.reason.to_string()).is_error = false);
        }
        for (item, warnings) in &result.warnings {
            self.owner.item = *item;
            warnings.iter().for_each(|warning| self.add_warning(warning));
        }
    }

    fn add_error(&mut self, error: &Diagnostic) {
        let code = error.kind.code().map(|code| code.to_string());
        self.push(error.span, code, error.kind.wording().message).error = Some(error.clone());
    }

    fn add_warning(&mut self, warning: &Warning) {
        let (finding, lint) = (&warning.finding, warning.finding.kind.lint());
        if warning.is_denied() {
            self.push(finding.span, Some(lint.code().to_owned()), finding.kind.wording().message);
        }
        let more = finding.more.iter().filter_map(|site| if let Site::Here(span) = site { Some(*span) } else { None });
        let spans: Vec<NodeSpan> = match lint {
            Lint::UnusedImports if !finding.edits.is_empty() => [finding.span].into_iter().chain(more).collect(),
            Lint::UnusedMut => finding.edits.iter().map(|edit| edit.span).collect(),
            _ => return,
        };
        for range in spans.into_iter().filter_map(|span| editable(self.context, self.owner, span)) {
            let (spot, krate) = (Spot::of(self.context.db, range), self.owner.krate.id);
            let origin = self.origins.on_disk(&spot);
            self.checked.needless.push(Needless { krate, lint, spot, length: range.end - range.start, origin });
        }
    }

    fn push(&mut self, span: NodeSpan, code: Option<String>, message: String) -> &mut Fault {
        let (db, Owner { krate, file, item }) = (self.context.db, self.owner);
        let spot = Spot::of(db, primary(self.context, self.owner, span));
        self.checked.faults.push_mut(Fault {
            krate: krate.id,
            is_in_tests: krate.is_test,
            file: file.path(db).into(),
            item,
            origin: self.origins.on_disk(&spot),
            spot,
            is_error: true,
            hides_file: false,
            code,
            message,
            error: None,
        })
    }
}
