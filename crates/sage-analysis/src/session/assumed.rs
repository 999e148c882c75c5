//! Questions about inactive code, asked again in a crate whose cfg has been made to hold.

use sage_engine::View;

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
            if !assume(&mut krate, &condition) {
                return None;
            }
            let Context { database, workspace, stores, .. } = context;
            let database = self.engine.assuming(View { database, workspace, stores }, &krate, self.options.assume_cfg);
            match question(Context { db: &database, database: &database, ..context }) {
                Ok(results) => return Some(results),
                Err(miss) => condition = miss.inactive.filter(|(holder, _)| *holder == id)?.1,
            }
        }
        None
    }
}
