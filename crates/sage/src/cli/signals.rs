//! Ending on Ctrl-C or `kill`: at once, without a word, and together with the helpers that Sage has started.
//!
//! A terminal signals cargo too, but a caller that gives up on Sage often signals Sage alone.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

/// Set by the signal itself, before the thread that ends the process has woken.
static IS_ENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

static UNINTERRUPTED: Mutex<()> = Mutex::new(());

#[cfg(unix)]
pub fn listen() {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::{flag, iterator, low_level};

    // With a handler, a write past the limit on file size fails like any other.
    _ = flag::register(SIGXFSZ, Arc::default());
    // Until this thread runs, and if it cannot be started, a signal ends the process in the usual way.
    _ = std::thread::Builder::new().stack_size(256 << 10).spawn(|| {
        let Ok(mut signals) = iterator::Signals::new([SIGINT, SIGTERM]) else { return };
        _ = [SIGINT, SIGTERM].map(|signal| flag::register(signal, IS_ENDING.clone()));
        if let Some(signal) = signals.forever().next() {
            let _between_writes = UNINTERRUPTED.lock();
            sage_analysis::stop_helpers();
            _ = low_level::emulate_default_handler(signal);
        }
    });
}

/// A console sends Ctrl-C to every process that is attached to it.
#[cfg(not(unix))]
pub fn listen() {}

/// Never returns once a signal has come: what stopped helpers leave of an answer is not worth printing.
pub fn give_way() {
    while IS_ENDING.load(Ordering::SeqCst) {
        std::thread::park();
    }
}

/// A signal that comes meanwhile takes effect afterwards.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = UNINTERRUPTED.lock();
    work()
}
