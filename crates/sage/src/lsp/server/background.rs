//! The work that is done in the pauses between messages.

use std::time::Duration;

use serde_json::{Value, json};

use super::Server;
use crate::lsp::client::{Job, Loudness};
use crate::lsp::diagnostics;

/// Whole crates are checked after this much silence: longer than the gaps while somebody types, or while a program works
/// through a list of questions. Such a check takes some milliseconds to give way.
const LONG_PAUSE: Duration = Duration::from_millis(400);

/// This long after the last notification any pause will do, so that a client that keeps asking gets its warnings.
const LONGEST_DELAY: Duration = Duration::from_secs(2);

impl Server {
    /// All that nobody asked for.
    pub(super) fn update_client(&mut self) {
        self.finish_start_up();
        let notes = self.workspaces.all().iter().flat_map(|workspace| workspace.session.take_notes());
        notes.for_each(|note| self.client.show(Loudness::Warning, &note));
        self.take_changes();
        if self.abilities.refreshes_hints && !self.outdated.is_empty() {
            self.client.request("workspace/inlayHint/refresh", Value::Null);
        }
        if self.abilities.refreshes_tokens && !self.outdated.is_empty() {
            self.client.request("workspace/semanticTokens/refresh", Value::Null);
        }
        self.tell_of_diagnostics();
        // While the warming lasts, this would only wait for the same indexes, and could not give way.
        if self.final_status.is_none() && self.is_time_for_long_work() {
            self.check_whole_crates();
            self.tell_of_diagnostics();
            self.check_unopened_files();
        }
    }

    pub(super) fn is_time_for_long_work(&self) -> bool {
        self.last_message.elapsed() >= LONG_PAUSE || self.last_notification.elapsed() >= LONGEST_DELAY
    }

    /// Stops as soon as a message comes. What is left is done in the next pause.
    fn check_whole_crates(&mut self) {
        let client = self.client.clone();
        let due = self.crate_wide.iter().filter(|(_, known)| !known.is_current).map(|(file, _)| file.clone());
        for file in due.collect::<Vec<_>>() {
            let Some(found) = client.perform(Job::Background, || self.find_crate_wide(&file)) else { return };
            if self.keep_crate_wide(&file, found) {
                self.outdated.insert(file);
            }
        }
    }

    fn tell_of_diagnostics(&mut self) {
        if self.outdated.is_empty() {
            return;
        }
        if !self.abilities.pulls_diagnostics {
            return self.push_diagnostics();
        }
        self.outdated.clear();
        self.client.request("workspace/diagnostic/refresh", Value::Null);
    }

    /// What is left of it is done in the next pause.
    fn finish_start_up(&mut self) {
        let Server { client, settings, warming, workspaces, final_status, .. } = self;
        let prime = || workspaces.all().iter().filter(|_| settings.warms()).for_each(|it| _ = it.session.prime());
        if let Some(status) =
            final_status.take_if(|_| warming.advance() && client.perform(Job::Background, prime).is_some())
        {
            self.send_status(status);
        }
    }

    /// Stops as soon as a message comes. What is left is done in the next pause.
    fn push_diagnostics(&mut self) {
        let client = self.client.clone();
        while let Some(file) = self.outdated.first().cloned() {
            if self.documents.open.contains_key(&file) {
                let list = || self.diagnostics(&file);
                let Some(found) = client.perform(Job::Background, list) else { return };
                let diagnostics = found.unwrap_or_else(|failure| json!([diagnostics::unchecked(&failure.message)]));
                let (uri, version) = (self.documents.uri(&file), self.documents.version(&file));
                let params = json!({"uri": uri, "version": version, "diagnostics": diagnostics});
                client.notify("textDocument/publishDiagnostics", params);
            }
            self.outdated.remove(&file);
        }
    }
}
