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
    use signal_hook::{flag, iterator};

    // With a handler, a write past the limit on file size fails like any other.
    _ = flag::register(SIGXFSZ, Arc::default());
    // Until this thread runs, and if it cannot be started, a signal ends the process in the usual way.
    _ = std::thread::Builder::new().stack_size(256 << 10).spawn(|| {
        let Ok(mut signals) = iterator::Signals::new([SIGINT, SIGTERM]) else { return };
        _ = [SIGINT, SIGTERM].map(|signal| flag::register(signal, IS_ENDING.clone()));
        end_at_first(&mut signals);
    });
}

#[cfg(unix)]
fn end_at_first(signals: &mut signal_hook::iterator::Signals) {
    if let Some(signal) = signals.forever().next() {
        let _between_writes = UNINTERRUPTED.lock();
        sage_analysis::stop_helpers();
        _ = signal_hook::low_level::emulate_default_handler(signal);
    }
}

/// The other signals that end a process are caught only from the first write on, so that `nohup` works until then.
#[cfg(unix)]
fn listen_for_the_rest() {
    use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};

    let all = [SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU];
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(all) {
        _ = all.map(|signal| signal_hook::flag::register(signal, IS_ENDING.clone()));
        _ = std::thread::Builder::new().stack_size(256 << 10).spawn(move || end_at_first(&mut signals));
    }
}

#[cfg(not(unix))]
fn listen_for_the_rest() {}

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
    static LISTENING: std::sync::Once = std::sync::Once::new();
    let _held = UNINTERRUPTED.lock();
    LISTENING.call_once(listen_for_the_rest);
    work()
}
