//! Tells a listener of slow work.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

/// Told `Some(what)` when slow work starts or moves on, and `None` when it ends.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Listener>>);

type Listener = dyn Fn(Option<&str>) + Send + Sync + RefUnwindSafe;

impl Progress {
    pub fn new(listener: impl Fn(Option<&str>) + Send + Sync + RefUnwindSafe + 'static) -> Progress {
        Progress(Some(Arc::new(listener)))
    }

    pub(crate) fn during<T>(&self, what: &str, work: impl FnOnce() -> T) -> T {
        tracing::info!("{what}");
        self.0.iter().for_each(|listener| listener(Some(what)));
        let result = work();
        self.0.iter().for_each(|listener| listener(None));
        result
    }

    /// For work that as a rule takes milliseconds. The listener hears of it only once it has taken a second.
    pub(crate) fn if_slow<T>(&self, what: &str, work: impl FnOnce() -> T) -> T {
        if self.0.is_none() {
            return work();
        }
        let (working, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            // Without the thread, the wait is merely silent.
            _ = thread::Builder::new().spawn_scoped(scope, move || {
                if ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                    _ = self.during(what, || ended.recv());
                }
            });
            let _working = working;
            work()
        })
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Progress")
    }
}

/// Who listens changes no result.
impl PartialEq for Progress {
    fn eq(&self, _: &Progress) -> bool {
        true
    }
}

impl Eq for Progress {}
