//! Questions about inactive code, asked again in a crate whose cfg has been made to hold.

use std::sync::Arc;

use sage_ir::Db as _;
use sage_ir::graph::Crate;
use sage_resolve::{Database, IndexPart};

use super::Session;
use crate::answer::{Answer, Miss, Outcome};
use crate::context::Context;
use crate::names::inactive::assume;

/// How many conditions may stand one inside another: a module's, an item's, a statement's.
const MOST_CONDITIONS: usize = 4;

/// Questions about inactive code come in runs, under few conditions.
const KEPT_DATABASES: usize = 8;

impl Session {
    /// As [`Session::answer`]. What is found in inactive code keeps the reason that names its condition.
    ///
    /// Only the cfg changes, and no dependency is added. So a miss there proves nothing, and is never passed on.
    pub(crate) fn answer_even_if_inactive<T: Send>(
        &self,
        question: impl Fn(Context<'_>) -> Outcome<Vec<T>> + Sync,
    ) -> Answer<T> {
        let answered = self.run(|context| match question(context) {
            Err(miss) => match self.assuming(context, &miss, &question) {
                Some(results) => Answer { reason: Some(miss.reason), ..Answer::new(Ok(results)) },
                None => Answer::new(Err(miss)),
            },
            outcome => Answer::new(outcome),
        });
        answered.unwrap_or_else(|error| Answer::failed(&error))
    }

    fn assuming<T>(
        &self,
        context: Context<'_>,
        miss: &Miss,
        question: impl Fn(Context<'_>) -> Outcome<Vec<T>>,
    ) -> Option<Vec<T>> {
        let (id, mut condition) = miss.inactive.clone()?;
        let mut krate = context.db.graph()[id].clone();
        for _ in 0..MOST_CONDITIONS {
            assume(&mut krate, &condition).then_some(())?;
            let database = self.database_with(context, &krate)?;
            match question(Context { db: &database, database: &database, ..context }) {
                Ok(results) => return Some(results),
                Err(miss) => condition = miss.inactive.filter(|(holder, _)| *holder == id)?.1,
            }
        }
        None
    }

    fn database_with(&self, context: Context<'_>, krate: &Crate) -> Option<Database> {
        let mut state = self.state.lock();
        if let Some(known) = state.assumed.iter().find(|database| database.graph()[krate.id] == *krate) {
            return Some(known.clone());
        }
        let mut graph = context.db.graph().clone();
        graph.crates.insert(krate.id, krate.clone());
        let database = match self.options.assume_cfg {
            true if !context.workspace.is_live(krate.id) => {
                context.indexes.database_for(Arc::new(graph), krate.id, IndexPart::Names)?
            }
            is_whole => {
                let mut database = context.database.assuming(Arc::new(graph), krate.id);
                is_whole.then(|| database.go_live(krate.id));
                database
            }
        };
        state.assumed.truncate(KEPT_DATABASES - 1);
        state.assumed.insert(0, database.clone());
        Some(database)
    }
}
