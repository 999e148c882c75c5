//! What facts rest on in the end, beside files: things whose state is known without running a query.

use sage_ir::host::Outside;
use sage_ir::id::{CrateId, DefId};
use sage_ir::reads::{Read, Tag};
use salsa::plumbing::{AsId, FromId};
use serde::{Deserialize, Serialize};

use crate::Db;
use crate::fact::Fingerprint;
use crate::summary::ImplShard;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    /// What a macro has read for this crate.
    Outside(CrateId, Outside),
    /// What a summary holds of this module's file.
    ModuleFile(DefId),
    /// A summary's list of files, and what holds for every module.
    Layout(CrateId),
    /// All of a summary, which it takes to know that a definition is not there.
    Summary(CrateId),
    Impls(CrateId, ImplShard),
}

#[salsa::interned(revisions = usize::MAX)]
struct InputKey<'db> {
    input: Input,
}

impl Input {
    pub const TAG: Tag = Tag::of("input");

    /// Adds it to the reads of the work that is running.
    pub fn record(self, db: &dyn Db) {
        Read::new(Input::TAG, InputKey::new(db, self).as_id()).record();
    }

    /// `read` has the tag [`Input::TAG`].
    pub fn of(db: &dyn Db, read: Read) -> Input {
        InputKey::from_id(read.id()).input(db).clone()
    }

    /// None if there is no such thing now.
    #[expect(clippy::disallowed_methods, reason = "it validates what a macro read")]
    pub fn state(&self, db: &dyn Db) -> Option<Fingerprint> {
        match self {
            Input::Outside(krate, read) => Some(Fingerprint(db.host().state_of(db.graph().crates.get(krate)?, read))),
            Input::ModuleFile(module) => db.summary(module.krate)?.file_fingerprint(*module),
            Input::Layout(krate) => Some(db.summary(*krate)?.layout_fingerprint()),
            Input::Summary(krate) => Some(db.summary(*krate)?.fingerprint()),
            Input::Impls(krate, shard) => db.impl_summary(*krate)?.shard_fingerprint(*shard),
        }
    }
}
