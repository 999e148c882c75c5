//! Which queries ran, for tests and statistics.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::Database;

#[derive(Default)]
pub(super) struct Log {
    is_on: AtomicBool,
    executions: Mutex<Vec<Execution>>,
}

const SYNTACTIC: [&str; 20] = [
    "parse_file",
    "item_members",
    "exported_macros",
    "expand_macro",
    "expansion_items",
    "items_by_key",
    "whole_item",
    "item_header",
    "item_rules",
    "open_summary",
    "open_impl_summary",
    "lower_signature",
    "lower_body",
    "generated_text",
    "files_with_modules",
    "loaders_by_file",
    "line_starts",
    "module_by_folder",
    "inactive_modules_by_path",
    "syntax_errors",
];

/// One run of one query.
#[derive(Clone, Debug)]
pub struct Execution {
    pub query: &'static str,
    pub key: salsa::Id,
}

impl Execution {
    /// Whether it works out meaning. The others parse, lower or find positions, and do run again when code moves.
    pub fn is_semantic(&self) -> bool {
        !SYNTACTIC.contains(&self.query)
    }
}

impl Log {
    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    pub fn note(&self, execution: Execution) {
        if self.is_on() {
            self.executions.lock().push(execution);
        }
    }
}

impl Database {
    /// From now on, notes each query that runs.
    pub fn record_executions(&self) {
        self.shared.log.is_on.store(true, Ordering::Relaxed);
    }

    pub fn execution_count(&self) -> usize {
        self.shared.log.executions.lock().len()
    }

    /// Those since the last call.
    pub fn take_executions(&self) -> Vec<Execution> {
        std::mem::take(&mut self.shared.log.executions.lock())
    }
}
