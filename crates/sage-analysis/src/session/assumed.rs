//! Questions about inactive code, asked again in a crate whose cfg has been made to hold.

use std::sync::Arc;

use sage_resolve::IndexPart;

use super::Session;
use crate::answer::{Answer, Miss, Outcome};
use crate::context::Context;
use crate::names::inactive::assume;

/// How many conditions may stand one inside another: a module's, an item's, a statement's.
const MOST_CONDITIONS: usize = 4;

impl Session {
    /// As [`Session::answer`]. What is found in inactive code keeps the reason that names its condition.
    ///
    /// Only the cfg changes, and no dependency is added. So a miss there proves nothing, and is never passed on.
    pub(crate) fn answer_even_if_inactive<T: Send>(
        &self,
        question: impl Fn(Context<'_>) -> Outcome<Vec<T>> + Sync,
    ) -> Answer<T> {
        let answered = self.run(|context| match question(context) {
            Err(miss) if self.options.assume_cfg => match self.assuming(context, &miss, &question) {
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
        let (krate, mut condition) = miss.inactive.clone()?;
        // Another database would be served the summaries that this one has given up.
        context.db.graph()[krate].dependencies.iter().all(|used| !context.database.is_live(used.krate)).then_some(())?;
        let mut graph = context.db.graph().clone();
        for _ in 0..MOST_CONDITIONS {
            assume(graph.crates.get_mut(&krate)?, &condition).then_some(())?;
            let mut database = context.indexes.database_for(Arc::new(graph.clone()), krate, IndexPart::Names)?;
            self.overlays.iter().for_each(|(path, text)| database.set_file(path, Ok(text.clone())));
            match question(Context { db: &database, database: &database, ..context }) {
                Ok(results) => return Some(results),
                Err(miss) => condition = miss.inactive.filter(|(holder, _)| *holder == krate)?.1,
            }
        }
        None
    }
}
