//! Telling the user what a question is waiting for.

use std::sync::Arc;

use parking_lot::Mutex;

/// Slow work: indexing crates, and building build scripts and proc macros. A question that needs none reports none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    pub done: usize,
    /// It grows as the question reaches more crates.
    pub total: usize,
    /// What is being done now, such as `indexing core`. Empty once all is done.
    pub running: Vec<String>,
}

/// Called on any thread, each time a piece of work starts or ends.
pub type ProgressListener = Arc<dyn Fn(&Progress) + Send + Sync>;

pub(crate) struct Tracker {
    listener: Option<ProgressListener>,
    progress: Mutex<Progress>,
    /// What cargo or the toolchain is doing for Sage.
    outside: Mutex<Option<String>>,
}

impl std::panic::RefUnwindSafe for Tracker {}

/// The work is done when this is dropped.
pub(crate) struct Task<'a> {
    tracker: &'a Tracker,
    label: String,
}

impl Tracker {
    pub fn new(listener: Option<ProgressListener>) -> Tracker {
        Tracker { listener, progress: Mutex::default(), outside: Mutex::default() }
    }

    pub fn start(&self, label: String) -> Task<'_> {
        tracing::info!("{label}");
        self.update(|progress| progress.begin(&label));
        Task { tracker: self, label }
    }

    pub fn for_workspace(self: &Arc<Tracker>) -> sage_workspace::Progress {
        let tracker = self.clone();
        sage_workspace::Progress::new(move |label| {
            tracker.update(|progress| {
                let previous = std::mem::replace(&mut *tracker.outside.lock(), label.map(str::to_owned));
                previous.iter().for_each(|previous| progress.end(previous));
                label.iter().for_each(|label| progress.begin(label));
            });
        })
    }

    fn update(&self, change: impl FnOnce(&mut Progress)) {
        if let Some(listener) = &self.listener {
            let mut progress = self.progress.lock();
            change(&mut progress);
            listener(&progress);
        }
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        self.tracker.update(|progress| progress.end(&self.label));
    }
}

impl Progress {
    fn begin(&mut self, label: &str) {
        self.total += 1;
        self.running.push(label.to_owned());
    }

    fn end(&mut self, label: &str) {
        self.done += 1;
        if let Some(index) = self.running.iter().position(|running| running == label) {
            self.running.remove(index);
        }
    }
}
