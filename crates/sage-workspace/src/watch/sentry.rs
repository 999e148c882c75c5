//! Spares a server reading every manifest and listing every target folder before each answer.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::events::Events;
use crate::environment::Environment;
use crate::inputs::Inputs;

/// How long the system's word is taken. After that all is looked at again, for the sake of the programs on the `PATH`,
/// which no event reports.
const TRUST: Duration = Duration::from_secs(5);

/// Watches the files behind some inputs that were found to hold.
pub(crate) struct Sentry {
    events: Events,
    paths: BTreeSet<PathBuf>,
    /// Those for which the system cannot vouch.
    polled: Inputs,
    posted: Instant,
}

impl Sentry {
    /// Post it before checking the inputs, so that no write falls between the two. `previous` lends its watches.
    pub fn post<'a>(
        previous: Option<Sentry>,
        inputs: impl Iterator<Item = &'a Inputs>,
        environment: &Environment,
    ) -> Option<Sentry> {
        let mut events = previous.map(|previous| previous.events).or_else(Events::new)?;
        events.drain();
        let (mut paths, mut polled) = (BTreeSet::new(), Inputs::default());
        for inputs in inputs {
            polled.extend(&inputs.filtered(|probe| {
                let Some(places) = probe.places(environment) else { return true };
                let is_covered = places.files.iter().all(|file| events.cover(file))
                    && places.folders.iter().all(|folder| events.cover(&folder.join("*")));
                paths.extend(places.files.into_iter().chain(places.folders));
                !is_covered
            }));
        }
        Some(Sentry { events, paths, polled, posted: Instant::now() })
    }

    /// Whether the inputs certainly still hold.
    pub fn is_quiet(&mut self, environment: &Environment) -> bool {
        let places = self.events.drain();
        !places.iter().any(|place| self.concerns(place))
            && self.posted.elapsed() < TRUST
            && self.polled.hold(environment)
    }

    /// Whether the place is a watched path, above one, or directly in one.
    fn concerns(&self, place: &Path) -> bool {
        let mut onwards = self.paths.range::<Path, _>((Bound::Included(place), Bound::Unbounded));
        onwards.next().is_some_and(|path| path.starts_with(place))
            || place.parent().is_some_and(|folder| self.paths.contains(folder))
    }
}
