//! The errors and warnings that a git revision did not have.

use std::hash::Hash;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::{Diagnostic, Report, Unchecked};
use crate::Session;
use crate::answer::Error;
use crate::context::known_path;
use crate::diff::ChangeKind;
use crate::diff::comparison::{Anchor, Comparison, Side};
use crate::diff::earlier::{Fidelity, Purpose};
use crate::names::position::module_in;

/// What two errors have in common if they are the same one in two revisions.
#[derive(PartialEq, Eq, Hash)]
struct ErrorKey {
    anchor: Anchor,
    code: Option<String>,
    message: String,
    /// Its lines, without white space.
    text: Option<String>,
}

impl Session {
    /// As [`Session::check`], without the errors and warnings that the same items had in a revision such as `HEAD`, and
    /// without the unchecked places of items that have not changed since.
    pub fn check_since(&self, files: &[PathBuf], name: &str) -> Result<Report, Error> {
        self.new_findings(files, name, true)
    }

    /// The same without any warnings, which spares checking the revision if there is no error.
    pub fn errors_since(&self, files: &[PathBuf], name: &str) -> Result<Report, Error> {
        self.new_findings(files, name, false)
    }

    fn new_findings(&self, files: &[PathBuf], name: &str, with_warnings: bool) -> Result<Report, Error> {
        let (revision, mut report) = (self.revision(name)?, self.check(files)?);
        if !with_warnings {
            report.warnings.clear();
        }
        if report.diagnostics.is_empty() && report.warnings.is_empty() && report.unchecked.is_empty() {
            return Ok(report);
        }
        let comparison = Comparison::of(self, &revision, Purpose::Errors)?;
        let Report { diagnostics: mut known, warnings: mut known_warnings, unchecked: known_unchecked, .. } =
            match earlier_report(self, &comparison, files) {
                Ok(Some(earlier)) => earlier,
                Ok(None) => return Ok(report),
                Err(reason) => {
                    self.workspace()
                        .host()
                        .note(format!("every error counts as new, since {name} cannot be checked: {reason}"));
                    return Ok(report);
                }
            };
        let total = report.diagnostics.len();
        // Of two equal errors in one item, the new one is the one whose line is new.
        for with_text in [true, false] {
            let old = |error: &Diagnostic| ErrorKey::of(&comparison.before.session, &comparison.old, error, with_text);
            let new = |error: &Diagnostic| ErrorKey::of(self, &comparison.new, error, with_text);
            known = take_equal(&mut report.diagnostics, known, new, old);
            known_warnings = take_equal(&mut report.warnings, known_warnings, new, old);
        }
        report.earlier_errors = total - report.diagnostics.len();
        let old = |place: &Unchecked| Some(place_key(&comparison.before.session, &comparison.old, place));
        // Only the first such place of an item is listed, so an edit to the item may hide an error behind it.
        let new = |place: &Unchecked| {
            Some(place_key(self, &comparison.new, place)).filter(|(anchor, _)| !is_edited(&comparison, anchor))
        };
        take_equal(&mut report.unchecked, known_unchecked, new, old);
        Ok(report)
    }
}

fn place_key(session: &Session, side: &Side, place: &Unchecked) -> (Anchor, String) {
    let start = &place.span.start;
    (side.anchor(&session.folder().join(&start.file), start.bytes.start), side.real_text(&place.why))
}

fn is_edited(comparison: &Comparison, anchor: &Anchor) -> bool {
    let Anchor::Paired(pair) = anchor else { return false };
    !matches!(comparison.pairs[pair.0].change, None | Some(ChangeKind::Docs | ChangeKind::Moved | ChangeKind::Renamed))
}

/// None if the revision had none of the files.
fn earlier_report(today: &Session, comparison: &Comparison, files: &[PathBuf]) -> Result<Option<Report>, String> {
    let (before, workspace) = (&comparison.before, today.workspace());
    if let Fidelity::Unloadable(reason) = &before.fidelity {
        return Err(reason.clone());
    }
    let existed = |file: &PathBuf| {
        before.session.run(|context| module_in(context, context.file(file)?)).is_ok_and(|module| module.is_ok())
    };
    let paths = files.iter().map(|file| before.inside(&known_path(&workspace, &today.folder().join(file))));
    let earlier: Vec<PathBuf> = paths.filter(existed).collect();
    if earlier.is_empty() && !files.is_empty() {
        return Ok(None);
    }
    before.session.check(&earlier).map(Some).map_err(|error| comparison.old.real_text(&error.0))
}

/// Takes one of `now` out for each of `earlier` with an equal key, and gives back the rest of `earlier`.
fn take_equal<T, K: Eq + Hash>(
    now: &mut Vec<T>,
    earlier: Vec<T>,
    new_key: impl Fn(&T) -> K,
    old_key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut waiting = FxHashMap::<K, Vec<T>>::default();
    earlier.into_iter().for_each(|one| waiting.entry(old_key(&one)).or_default().push(one));
    now.retain(|one| waiting.get_mut(&new_key(one)).and_then(Vec::pop).is_none());
    waiting.into_values().flatten().collect()
}

impl ErrorKey {
    fn of(session: &Session, side: &Side, error: &Diagnostic, with_text: bool) -> ErrorKey {
        let start = &error.span.start;
        ErrorKey {
            anchor: side.anchor(&session.folder().join(&start.file), start.bytes.start),
            code: error.code.clone(),
            message: side.real_text(&error.message),
            text: with_text.then(|| error.span.lines.iter().flat_map(|line| line.split_whitespace()).collect()),
        }
    }
}
