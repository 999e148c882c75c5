//! What the client tells: of documents, folders and settings.

use std::path::PathBuf;

use lsp_server::{ErrorCode, ResponseError};
use serde_json::{Value, json};

use super::{Server, folders};
use crate::lsp::client::{Loudness, error};
use crate::lsp::documents::{Change, Document};
use crate::lsp::question::parameter;
use crate::lsp::settings::Settings;
use crate::lsp::workspaces::Workspaces;

impl Server {
    pub(super) fn take_notice(&mut self, method: &str, mut params: Value) -> Result<(), ResponseError> {
        match method {
            "workspace/didChangeConfiguration" => {
                let has_changed = self.configure(&params["settings"]);
                if has_changed {
                    self.outdated.extend(self.documents.open.keys().cloned());
                    self.crate_wide.values_mut().for_each(|known| known.is_current = false);
                    self.start_up();
                }
            }
            "workspace/didChangeWorkspaceFolders" => {
                let removed = folders(&params["event"]["removed"]);
                self.documents.folders.retain(|folder| !removed.contains(&folder.spelled));
                folders(&params["event"]["added"]).into_iter().for_each(|folder| self.documents.add_folder(folder));
                self.workspaces.close_unused(&self.documents);
                self.start_up();
            }
            _ if method.starts_with("textDocument/did") => {
                // Manifests are read by cargo, from the disk; other schemes name no file.
                let file = self.documents.path(parameter(&params, "/textDocument/uri")?);
                if let Some(file) = file.filter(|file| file.extension().is_none_or(|ending| ending != "toml")) {
                    self.synchronise(method, file, &mut params)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn synchronise(&mut self, method: &str, file: PathBuf, params: &mut Value) -> Result<(), ResponseError> {
        let version = parameter(params, "/textDocument/version")?;
        match method {
            "textDocument/didOpen" => {
                let (uri, text) = (parameter(params, "/textDocument/uri")?, parameter(params, "/textDocument/text")?);
                self.documents.open.insert(file.clone(), Document { uri, version, text });
            }
            "textDocument/didChange" => {
                let invalid = |cause: &dyn ToString| error(ErrorCode::InvalidParams, cause.to_string());
                let changes = serde_json::from_value::<Vec<Change>>(params["contentChanges"].take());
                let document = self.documents.open.get_mut(&file).ok_or_else(|| invalid(&"the file is not open"))?;
                for change in changes.map_err(|cause| invalid(&cause))? {
                    document.apply(change, self.abilities.encoding);
                }
                document.version = version;
            }
            "textDocument/didClose" => {
                self.crate_wide.remove(&file);
                let closed = self.documents.open.remove(&file);
                if let Some(Document { uri, .. }) = closed.filter(|_| !self.abilities.pulls_diagnostics) {
                    self.client.notify("textDocument/publishDiagnostics", json!({"uri": uri, "diagnostics": []}));
                }
                self.workspaces.close_unused(&self.documents);
            }
            _ => {}
        }
        self.workspaces.set_overlay(&file, self.documents.open.get(&file).map(|document| &*document.text));
        if !self.abilities.pulls_diagnostics {
            self.outdated.insert(file);
        }
        Ok(())
    }

    /// Whether the settings changed. If so, every workspace has been closed.
    pub(super) fn configure(&mut self, value: &Value) -> bool {
        let read = Settings::read(value).inspect_err(|fault| self.client.show(Loudness::Warning, fault));
        let Some(settings) = read.ok().flatten().filter(|settings| *settings != self.settings) else { return false };
        self.workspaces = Workspaces::new(settings.over(self.options.clone()));
        self.settings = settings;
        true
    }
}
