//! Which files may have changed since a server last asked.
//!
//! The answer is exact when it is given: every write that has returned is in it. No thread runs in the background.

#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod events;
mod sentry;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sage_index::Key;

use crate::disk::stamp;
use events::Events;
pub(crate) use sentry::Sentry;

/// The coarsest time stamps that file systems keep. Two writes within this may leave the same stamp.
const CLOCK_STEP: Duration = Duration::from_secs(2);

pub struct Watcher {
    events: Option<Events>,
    /// The files that the system reports on.
    reported: BTreeSet<PathBuf>,
    /// The others, each with what was last seen of it.
    polled: BTreeMap<PathBuf, Seen>,
    changed: BTreeSet<PathBuf>,
    last_asked: SystemTime,
}

#[derive(Copy, Clone)]
struct Seen {
    stamp: Option<Key>,
    /// Whether another write would be sure to change the stamp.
    is_settled: bool,
}

impl Watcher {
    /// Make it before reading the files that it will watch.
    pub fn new() -> Watcher {
        Watcher { events: Events::new(), ..Watcher::polling() }
    }

    /// One that only compares time stamps, as on systems that do not report changes at once.
    pub fn polling() -> Watcher {
        let (reported, polled, changed) = Default::default();
        Watcher { events: None, reported, polled, changed, last_asked: SystemTime::now() }
    }

    /// Adds files that have been read since the last [`Watcher::changed`]. They need not exist.
    pub fn watch<P: AsRef<Path>>(&mut self, paths: impl IntoIterator<Item = P>) {
        for path in paths {
            let path = path.as_ref();
            if !self.reported.contains(path) && !self.polled.contains_key(path) {
                self.add(path.to_owned());
                // It may have been written or removed between its reading and now.
                if look(path, self.last_asked).is_none_or(|seen| !seen.is_settled) {
                    self.changed.insert(path.to_owned());
                }
            }
        }
    }

    /// The files to read again. Some may turn out equal.
    pub fn changed(&mut self) -> Vec<PathBuf> {
        self.last_asked = SystemTime::now();
        let mut touched = BTreeSet::new();
        for place in self.events.as_mut().map(Events::drain).unwrap_or_default() {
            let onwards = self.reported.range::<Path, _>((Bound::Included(&*place), Bound::Unbounded));
            touched.extend(onwards.take_while(|path| path.starts_with(&place)).cloned());
        }
        for path in touched {
            // Its folder may be new, or it may have become a link.
            self.reported.remove(&path);
            self.add(path.clone());
            self.changed.insert(path);
        }
        for (path, seen) in &mut self.polled {
            let before = std::mem::replace(seen, look(path, self.last_asked).unwrap_or(Seen::MISSING));
            if before.stamp != seen.stamp || !before.is_settled {
                self.changed.insert(path.clone());
            }
        }
        std::mem::take(&mut self.changed).into_iter().collect()
    }

    fn add(&mut self, path: PathBuf) {
        if self.events.as_mut().is_some_and(|events| events.cover(&path)) {
            self.reported.insert(path);
        } else {
            let seen = look(&path, SystemTime::now()).unwrap_or(Seen::MISSING);
            self.polled.insert(path, seen);
        }
    }
}

impl Default for Watcher {
    fn default() -> Watcher {
        Watcher::new()
    }
}

impl Seen {
    const MISSING: Seen = Seen { stamp: None, is_settled: true };
}

/// It is settled if it was last changed well before `time`.
fn look(path: &Path, time: SystemTime) -> Option<Seen> {
    let metadata = std::fs::metadata(path).ok()?;
    #[cfg(unix)]
    let changed =
        SystemTime::UNIX_EPOCH + Duration::from_secs(std::os::unix::fs::MetadataExt::ctime(&metadata).max(0) as u64);
    #[cfg(not(unix))]
    let changed = metadata.modified().ok()?;
    Some(Seen { stamp: Some(stamp(&metadata)), is_settled: changed + CLOCK_STEP < time })
}
