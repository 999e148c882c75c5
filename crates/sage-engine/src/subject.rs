//! What a stored result can rest on, named so that another process can look at it again.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use sage_ir::Db as _;
use sage_ir::host::{Host, Outside};
use sage_ir::id::{CrateId, DefId};
use sage_ir::reads::{Read, Tag};
use sage_ir::source::SourceFile;
use sage_resolve::fact::Describe;
use sage_resolve::fact::{FactKind, Fingerprint};
use sage_resolve::{Input, join, relative};
use sage_workspace::is_generated;
use salsa::plumbing::FromId;
use serde::{Deserialize, Serialize};

use crate::stores::LiveCrate;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Subject {
    /// Its content. The path counts from the crate's folder, unless a build script wrote the file.
    File(OsString),
    Input(Input),
    /// It is another after each edit, and in each process.
    Volatile,
    /// With the bytes of its key.
    Fact(Tag, #[serde(with = "serde_bytes")] Vec<u8>),
    Result(Tag, DefId),
    /// Many others, which many read together. It is named by a hash of theirs, and changes when any of them does.
    Group(SubjectHash),
}

/// The same in every process.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SubjectHash(#[serde(with = "postcard::fixint::le")] pub u64);

/// The state of what no longer exists.
const GONE: Fingerprint = Fingerprint(0);

impl Subject {
    /// `read` is not that of a result.
    pub fn of(live: LiveCrate<'_>, read: Read) -> Subject {
        let db = live.db;
        match read.tag {
            Tag::ITEMS | Tag::TEXT => {
                let path = SourceFile::from_id(read.id()).path(db);
                if read.tag == Tag::TEXT && !path.extension().is_some_and(|it| it == "rs" || it == "md") {
                    // An included file may hold a secret, and a message may quote it.
                    live.results().make_private();
                }
                Subject::File(if is_generated(path) { path.into() } else { relative(&live.krate.folder, path).into() })
            }
            Input::TAG => match Input::of(db, read) {
                Input::Outside(_, Outside::Path { path, .. }) if path.to_str().is_none() => Subject::Volatile,
                input => Subject::Input(input),
            },
            tag => FactKind::of(tag).map_or(Subject::Volatile, |kind| Subject::Fact(tag, (kind.key)(db, read.id()))),
        }
    }

    pub fn hash(&self) -> SubjectHash {
        SubjectHash(Fingerprint::of(self).0)
    }

    pub fn is_input(&self) -> bool {
        !matches!(self, Subject::Fact(..) | Subject::Result(..) | Subject::Group(_))
    }

    /// The crate of whose summary or table of impls this is a part.
    pub fn summarised_crate(&self) -> Option<CrateId> {
        match self {
            Subject::Input(Input::ModuleFile(module)) => Some(module.krate),
            Subject::Input(Input::Layout(krate) | Input::Summary(krate) | Input::Impls(krate, _)) => Some(*krate),
            _ => None,
        }
    }

    /// Whether no other process can find it in the same state.
    pub fn is_unrepeatable(&self) -> bool {
        matches!(self, Subject::Volatile | Subject::Input(Input::Outside(_, Outside::Unrepeatable)))
    }

    /// As it is now. A result or a group has none.
    pub fn state(&self, live: LiveCrate<'_>) -> Fingerprint {
        let (db, files) = (live.db, &live.stores.files);
        if self.is_unrepeatable() {
            // The reason of a failure may name anything on this machine.
            live.results().make_private();
        }
        let state = match self {
            Subject::File(path) => Some(files.state(&absolute(live, path), None).content),
            Subject::Input(input) => input.state(db),
            Subject::Volatile => {
                Some(Fingerprint::of(&(files.state_of(live.krate, &Outside::Unrepeatable), files.generation())))
            }
            Subject::Fact(tag, key) => FactKind::evaluate_stored(db, *tag, key).map(|(fingerprint, _)| fingerprint),
            Subject::Result(..) | Subject::Group(_) => None,
        };
        state.unwrap_or(GONE)
    }

    /// A noun phrase for users.
    pub fn describe(&self, live: LiveCrate<'_>) -> String {
        let db = live.db;
        let phrase = match self {
            Subject::File(path) => {
                let path = absolute(live, path);
                let shown = path.strip_prefix(db.host().workspace_root()).unwrap_or(&path);
                Some(format!("the file `{}`", shown.display()))
            }
            Subject::Input(Input::Outside(_, read)) => Some(read.to_string()),
            Subject::Input(Input::ModuleFile(module)) => Some(format!("the items of {}", module.describe(db))),
            Subject::Input(Input::Layout(krate) | Input::Summary(krate)) => {
                Some(format!("the items of {}", krate.describe(db)))
            }
            Subject::Input(Input::Impls(krate, _)) => Some(format!("the impls in {}", krate.describe(db))),
            Subject::Fact(tag, key) => FactKind::of(*tag).and_then(|kind| (kind.describe)(db, key)),
            Subject::Volatile | Subject::Result(..) | Subject::Group(_) => None,
        };
        phrase.unwrap_or_else(|| "something that cannot be stored".to_owned())
    }
}

pub(crate) fn absolute(live: LiveCrate<'_>, stored: &OsString) -> PathBuf {
    join(&live.krate.folder, Path::new(stored))
}
