//! What the two servers have in common: when to stop waiting, and when to go.

use std::time::Duration;

use sage_analysis::Progress;

/// How long requests that came just before the end of the input may still take.
pub const LAST_REPLIES: Duration = Duration::from_secs(2);

/// Ends the process and the helpers that it runs, whatever its other threads are doing, unless that is writing a rename.
pub fn leave(status: u8) -> ! {
    crate::cli::uninterrupted(|| {
        sage_analysis::stop_helpers();
        std::process::exit(status.into())
    })
}

/// What to tell a caller who has waited for `patience`, if slow work is the cause.
pub fn still_working(progress: &Progress, patience: Duration) -> Option<String> {
    let (running, seconds) = (progress.running.join(", "), patience.as_secs());
    (!running.is_empty())
        .then(|| format!("no answer after {seconds} s: still {running}. The work goes on, so ask again"))
}

/// The process that started this one.
pub struct Parent(Option<u32>);

impl Parent {
    pub fn now() -> Parent {
        #[cfg(unix)]
        return Parent(Some(std::os::unix::process::parent_id()));
        #[cfg(not(unix))]
        return Parent(None);
    }

    /// Whether the client with this process id was the parent, and has ended. The end of the input usually says so
    /// first, but not where another process has inherited the pipe.
    pub fn has_gone(&self, client: u32) -> bool {
        self.0 == Some(client) && Parent::now().0 != self.0
    }
}
