//! Databases in which one crate has another cfg, for questions about inactive code.

use sage_ir::Db as _;
use sage_ir::graph::Crate;
use sage_resolve::{Database, IndexPart};

use crate::provider::Exception;
use crate::{Engine, View};

/// Questions about inactive code come in runs, under few conditions.
const KEPT_DATABASES: usize = 8;

impl Engine {
    /// One with `krate` in the place of the crate of its id. Unless `is_whole`, there is no pass over that crate, and its
    /// inactive modules and impls stay unseen.
    pub fn assuming(&self, view: View<'_>, krate: &Crate, is_whole: bool) -> Database {
        let mut state = self.state.lock();
        if let Some(known) = state.assumed.iter().find(|database| database.graph()[krate.id] == *krate) {
            return known.clone();
        }
        let exception = is_whole.then_some(Exception::Live(krate.id, IndexPart::Names));
        let database = view.database.assuming(krate, view.stores.provider(exception));
        state.assumed.truncate(KEPT_DATABASES - 1);
        state.assumed.insert(0, database.clone());
        database
    }
}
