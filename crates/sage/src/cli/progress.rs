//! The progress bar. It appears only on a terminal, and only once there is something to wait for.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sage_analysis::{Progress, ProgressListener};

use super::output::harmless;

enum Bar {
    NotNeeded,
    Shown(ProgressBar),
    /// Background work may outlast the answer, and must not draw over the shell's prompt.
    Closed,
}

static BAR: Mutex<Bar> = Mutex::new(Bar::NotNeeded);

pub fn listener() -> Option<ProgressListener> {
    std::io::stderr().is_terminal().then(|| Arc::new(update) as ProgressListener)
}

fn update(progress: &Progress) {
    let mut state = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    if let Bar::NotNeeded = *state {
        let style = ProgressStyle::with_template("{spinner} [{bar:24}] {pos}/{len} {wide_msg}");
        let bar = ProgressBar::new(0)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "));
        bar.enable_steady_tick(Duration::from_millis(100));
        *state = Bar::Shown(bar);
    }
    if let Bar::Shown(bar) = &*state {
        bar.set_length(progress.total as u64);
        bar.set_position(progress.done as u64);
        bar.set_message(harmless(&progress.running.join(", ")).into_owned());
    }
}

/// Takes the bar away before an answer is printed. After the last, `for_good`.
pub fn clear(for_good: bool) {
    let next = if for_good { Bar::Closed } else { Bar::NotNeeded };
    if let Bar::Shown(bar) = std::mem::replace(&mut *BAR.lock().unwrap_or_else(PoisonError::into_inner), next) {
        bar.finish_and_clear();
    }
}

pub fn suspend(print: impl FnOnce()) {
    match &*BAR.lock().unwrap_or_else(PoisonError::into_inner) {
        Bar::Shown(bar) => bar.suspend(print),
        _ => print(),
    }
}
