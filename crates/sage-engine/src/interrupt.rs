//! Stopping a question from another thread.

use std::sync::Arc;

use parking_lot::Mutex;
use sage_resolve::Database;
use salsa::{CancellationToken, Database as _};

/// While it is raised, the questions of the sessions that have it in their options end early, with answers that mean
/// nothing. What they had worked out is kept, and a build or an index that is under way is finished first.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<Mutex<Inner>>);

#[derive(Default)]
struct Inner {
    is_raised: bool,
    /// That of the question that started last.
    token: CancellationToken,
}

impl Interrupt {
    pub fn raise(&self) {
        let mut inner = self.0.lock();
        inner.is_raised = true;
        inner.token.cancel();
    }

    pub fn is_raised(&self) -> bool {
        self.0.lock().is_raised
    }

    /// Whether it was raised.
    pub fn lower(&self) -> bool {
        std::mem::take(&mut self.0.lock().is_raised)
    }

    /// Unwinds if it is raised. A question's further threads have clones that [`Interrupt::raise`] does not reach.
    pub(crate) fn stop_if_raised(&self, database: &Database) {
        if self.is_raised() {
            database.cancellation_token().cancel();
            database.unwind_if_revision_cancelled();
        }
    }

    /// Makes it stop the question that is about to run in this clone of the database.
    pub(crate) fn attach(&self, database: &Database) {
        let mut inner = self.0.lock();
        inner.token = database.cancellation_token();
        if inner.is_raised {
            inner.token.cancel();
        }
    }
}
