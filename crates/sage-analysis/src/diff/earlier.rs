//! A git revision, opened for analysis.

use std::path::{Path, PathBuf};

use sage_engine::Text;
use sage_ir::host::{FileError, text_of_bytes};
use sage_workspace::readers::{builds_reading, is_discovered_target, is_read_by_cargo, is_read_by_macro};
use sage_workspace::{ChangedFile, Checkout, Earlier, Mirror, Revision, Workspace};

use crate::answer::Error;
use crate::{Options, Session};

/// What is asked of the revision, which decides how closely it must be restored.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Its items. Whatever else has changed is left to the caller.
    Items,
    /// What its names stand for, and what its macros give.
    Meaning,
    Errors,
}

pub(crate) struct EarlierSession {
    pub session: Session,
    pub fidelity: Fidelity,
}

pub(crate) enum Fidelity {
    /// Today's workspace with the revision's Rust files as unsaved text, which serves the purpose.
    Overlaid,
    /// A workspace of its own.
    WrittenOut(Checkout),
    /// As `Overlaid`, because it could not be loaded for this reason.
    Unloadable(String),
}

/// A file that differs, by one of the paths that lead to it.
pub(super) struct Differing<'a> {
    pub path: &'a Path,
    pub file: &'a ChangedFile,
}

impl EarlierSession {
    pub(super) fn open(
        today: &Session,
        revision: &Revision,
        files: &[Differing<'_>],
        purpose: Purpose,
    ) -> Result<EarlierSession, Error> {
        let (workspace, mut fidelity) = (today.workspace(), Fidelity::Overlaid);
        if !files.iter().all(|differing| overlay_serves(&workspace, differing, purpose)) {
            match written_out(today, revision) {
                Ok(earlier) => return Ok(earlier),
                Err(reason) => fidelity = Fidelity::Unloadable(reason),
            }
        }
        let mut session = today.twin(Default::default());
        for Differing { path, file } in files.iter().filter(|differing| differing.is_source()) {
            session.overlay(path, Some(earlier_text(file)));
        }
        Ok(EarlierSession { session, fidelity })
    }

    pub fn mirror(&self) -> Option<&Mirror> {
        match &self.fidelity {
            Fidelity::WrittenOut(checkout) => Some(&checkout.mirror),
            _ => None,
        }
    }

    /// The path by which its session knows a file of the work tree.
    pub fn inside(&self, real: &Path) -> PathBuf {
        self.mirror().map_or_else(|| real.to_owned(), |mirror| mirror.inside(real))
    }
}

impl Differing<'_> {
    pub fn is_source(&self) -> bool {
        self.file.is_plain() && self.path.extension().is_some_and(|ending| ending == "rs")
    }
}

pub(super) fn text_of(bytes: &[u8]) -> Text {
    text_of_bytes(bytes.to_vec())
}

pub(super) fn earlier_text(file: &ChangedFile) -> Text {
    match &file.earlier {
        Earlier::File(bytes) => text_of(bytes),
        _ => Err(FileError::Missing),
    }
}

fn overlay_serves(workspace: &Workspace, differing: &Differing<'_>, purpose: Purpose) -> bool {
    let Differing { path, file } = differing;
    if purpose == Purpose::Items || file.left_out.is_some() {
        return true;
    }
    let changes_targets = (matches!(file.earlier, Earlier::Absent) || !sage_workspace::files::exists(path))
        && (is_discovered_target(workspace, path) || workspace.graph().crates.values().any(|it| it.root_file == *path));
    let is_enough = match purpose {
        // Any file may be included, or be read by a macro whose errors were stored.
        Purpose::Errors => differing.is_source() && !changes_targets,
        // Nothing can name the items of another kind of target.
        _ => file.is_plain() && !(changes_targets && (path.ends_with("build.rs") || path.ends_with("src/lib.rs"))),
    };
    is_enough
        && !is_read_by_cargo(workspace, path)
        && !is_read_by_macro(workspace, path)
        && builds_reading(workspace, path).is_empty()
}

fn written_out(today: &Session, revision: &Revision) -> Result<EarlierSession, String> {
    let workspace = today.workspace();
    let checkout = revision.write_out(&workspace)?;
    let mut options = today.options().clone();
    // Its lock file is a copy, and may be today's.
    options.locked = false;
    options.folder = checkout.mirror.inside(today.folder());
    let start = match [workspace.folder(), workspace.root()].into_iter().find(|it| checkout.has(&it.join("Cargo.toml")))
    {
        _ if today.is_lone => today.start().to_owned(),
        Some(folder) => {
            options.manifest_path = Some(checkout.mirror.inside(&folder.join("Cargo.toml")));
            options.workspace |= folder != workspace.folder();
            folder.to_owned()
        }
        None => return Err(format!("it has no {}", workspace.root().join("Cargo.toml").display())),
    };
    let open = |options: &Options| {
        let opened = Session::open_with(&checkout.mirror.inside(&start), options, today.store().clone());
        opened.map_err(|error| checkout.mirror.outside_in(&error.0))
    };
    let session = open(&options).or_else(|_| open(&without_unknown_names(&options, open)?))?;
    let loaded = session.workspace();
    if let Some(failure) = loaded.failure() {
        return Err(checkout.mirror.outside_in(failure));
    }
    if let Some(package) = checkout.escaping_package(&loaded) {
        return Err(format!("the path of `{package}` is absolute, and leads to today's files"));
    }
    Ok(EarlierSession { session, fidelity: Fidelity::WrittenOut(checkout) })
}

/// Without the packages and features that the revision refuses, as those that it did not have yet.
fn without_unknown_names(
    options: &Options,
    open: impl Fn(&Options) -> Result<Session, String>,
) -> Result<Options, String> {
    let mut known = Options { packages: Vec::new(), features: Vec::new(), ..options.clone() };
    open(&known)?;
    for package in &options.packages {
        known.packages.push(package.clone());
        if open(&known).is_err() {
            known.packages.pop();
        }
    }
    // The members that a new one depends on may have had their errors.
    known.workspace |= known.packages.len() < options.packages.len();
    for feature in options.features.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty()) {
        known.features.push(feature.to_owned());
        if open(&known).is_err() {
            known.features.pop();
        }
    }
    Ok(known)
}
