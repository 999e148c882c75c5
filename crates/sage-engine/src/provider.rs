//! Gives a database the back end of each crate: an index, a summary, or none, in which case it is served live.

use std::sync::Arc;

use sage_index::IndexFile;
use sage_ir::graph::Crate;
use sage_ir::id::CrateId;
use sage_resolve::{Database, Db, ImplSummary, IndexPart, IndexProvider, Summary};

use crate::stores::Stores;
use crate::threads::on_new_thread;

pub(crate) struct Provider {
    pub stores: Arc<Stores>,
    pub exception: Option<Exception>,
}

/// The one crate that a scratch database sees otherwise.
pub(crate) enum Exception {
    /// Live from this part on.
    Live(CrateId, IndexPart),
    /// With this summary, and none of its impls.
    Summarised(CrateId, Arc<Summary>),
}

impl Provider {
    /// Whatever is shared with other databases must be worked out under the real cfg.
    fn in_plain_database<T: Send>(&self, db: &Database, open: impl FnOnce(&Database) -> Option<T> + Send) -> Option<T> {
        if db.has_assumption() { on_new_thread(|| open(&self.stores.database())).ok()? } else { open(db) }
    }
}

impl IndexProvider for Provider {
    fn index(&self, krate: &Crate, part: IndexPart) -> Option<Arc<IndexFile>> {
        match self.exception {
            Some(Exception::Live(id, first)) if id == krate.id && (part == first || part == IndexPart::Types) => None,
            _ => self.stores.index(krate, part),
        }
    }

    fn summary(&self, db: &Database, krate: &Crate) -> Option<Arc<Summary>> {
        match &self.exception {
            Some(Exception::Live(id, _)) if *id == krate.id => None,
            Some(Exception::Summarised(id, summary)) if *id == krate.id => Some(summary.clone()),
            _ => self.in_plain_database(db, |db| self.stores.live(db, krate.id)?.summary()),
        }
    }

    fn impl_summary(&self, db: &Database, krate: &Crate) -> Option<Arc<ImplSummary>> {
        match self.exception {
            Some(Exception::Live(id, _) | Exception::Summarised(id, _)) if id == krate.id => None,
            _ => {
                db.summary(krate.id)?;
                self.in_plain_database(db, |db| self.stores.live(db, krate.id)?.impl_summary())
            }
        }
    }
}
