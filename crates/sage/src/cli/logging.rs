//! The log that `SAGE_LOG` asks for.

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::{self, time::Uptime};
use tracing_subscriber::prelude::*;

use super::output::to_stderr;

pub fn start() {
    let Some(setting) = std::env::var("SAGE_LOG").ok().filter(|setting| !setting.is_empty()) else { return };
    match setting.parse::<Targets>() {
        Ok(targets) => {
            // These crates log every step, so each stays silent unless it is named.
            let unnamed = ["salsa", "ra_ap_rustc_pattern_analysis"].into_iter().filter(|name| !setting.contains(name));
            let targets = targets.with_targets(unnamed.map(|name| (name, LevelFilter::OFF)));
            let lines = fmt::layer().with_writer(std::io::stderr).with_timer(Uptime::default());
            tracing_subscriber::registry().with(lines.log_internal_errors(false)).with(targets).init();
        }
        Err(error) => to_stderr(format_args!("note: SAGE_LOG is ignored: {error}")),
    }
}
