//! The errors that a git revision did not have.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Diagnostic, Report};
use crate::Session;
use crate::answer::Error;
use crate::diff::comparison::{PairId, Side};

/// The item that an error is in, as both revisions know it.
#[derive(PartialEq, Eq, Hash)]
enum Place {
    Paired(PairId),
    /// In a file that does not differ.
    At(PathBuf, u32),
}

impl Session {
    /// As [`Session::check`], without the errors that the same items had in a revision such as `HEAD`.
    pub fn check_since(&self, files: &[PathBuf], revision: &str) -> Result<Report, Error> {
        let (comparison, mut report) = (self.compare(revision)?, self.check(files)?);
        if report.diagnostics.is_empty() {
            return Ok(report);
        }
        let existed = |file: &&PathBuf| {
            comparison.before.run(|context| context.module_in(context.file(file)?)).is_ok_and(|it| it.is_ok())
        };
        let earlier: Vec<PathBuf> = files.iter().filter(existed).cloned().collect();
        let mut known = match earlier.is_empty() && !files.is_empty() {
            true => Vec::new(),
            false => comparison.before.check(&earlier)?.diagnostics,
        };
        let total = report.diagnostics.len();
        // Of two equal errors in one item, the new one is the one whose line is new.
        for with_text in [true, false] {
            let mut waiting = FxHashMap::<_, Vec<Diagnostic>>::default();
            for error in known.drain(..) {
                waiting.entry(key(self.folder(), &comparison.old, &error, with_text)).or_default().push(error);
            }
            let key = |error: &Diagnostic| key(self.folder(), &comparison.new, error, with_text);
            report.diagnostics.retain(|error| waiting.get_mut(&key(error)).and_then(Vec::pop).is_none());
            known.extend(waiting.into_values().flatten());
        }
        report.earlier_errors = total - report.diagnostics.len();
        Ok(report)
    }
}

fn key(folder: &Path, side: &Side, error: &Diagnostic, with_text: bool) -> (Place, Option<String>, String, String) {
    let (file, byte) = (folder.join(&error.span.start.file), error.span.start.bytes.start);
    let place = side.pair_at(&file, byte).map_or(Place::At(file, byte), Place::Paired);
    let text = error.span.lines.iter().filter(|_| with_text).flat_map(|line| line.split_whitespace()).collect();
    (place, error.code.clone(), error.message.clone(), text)
}
