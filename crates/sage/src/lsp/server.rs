//! The thread that owns the workspaces: each message in its turn, and background work in the pauses between them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use lsp_server::{ErrorCode, Message, ResponseError};
use sage_analysis::{Options, Stats, with_large_stack};
use serde_json::{Value, json};

use super::abilities::Abilities;
use super::client::{Client, Job, Loudness, Reply, error};
use super::documents::{Change, Document, Documents};
use super::question::{Question, parameter};
use super::settings::Settings;
use super::warming::Warming;
use super::workspaces::Workspaces;
use super::{assistance, diagnostics, editing, navigation, symbols, uri, uses};

/// Background work starts after this much silence: longer than the gaps in a burst of requests, too short to notice.
const PAUSE: Duration = Duration::from_millis(60);

/// How often an idle server looks for writes from outside the editor, to bring diagnostics up to date. Answers do not
/// wait for this.
const IDLE_LOOK: Duration = Duration::from_secs(1);

type Handler = fn(&mut Question<'_>) -> Reply;

pub struct Server {
    client: Arc<Client>,
    abilities: Abilities,
    /// From the command line.
    options: Options,
    settings: Settings,
    documents: Documents,
    workspaces: Workspaces,
    /// Open files whose diagnostics the client has yet to hear of.
    outdated: BTreeSet<PathBuf>,
    completions: assistance::Offered,
    warming: Warming,
    /// What the client is told once the warming is done.
    final_status: Option<Value>,
}

impl Server {
    pub fn serve(client: Arc<Client>, options: Options, inbox: &Receiver<Message>) {
        let Some(params) = wait_for_initialize(&client, inbox) else { return };
        let mut server = Server::new(client, options, &params);
        server.guarded(|server| server.start_up());
        let mut wait = PAUSE;
        loop {
            wait = match inbox.recv_timeout(wait) {
                Ok(message) => {
                    server.handle(message);
                    PAUSE
                }
                Err(RecvTimeoutError::Timeout) => {
                    server.guarded(Server::update_client);
                    if server.final_status.is_some() { PAUSE } else { IDLE_LOOK }
                }
                Err(RecvTimeoutError::Disconnected) => return,
            };
        }
    }

    fn new(client: Arc<Client>, mut options: Options, params: &Value) -> Server {
        let listener = client.clone();
        options.progress = Some(Arc::new(move |progress| listener.report(progress)));
        options.interrupt = Some(client.interrupt.clone());
        let mut server = Server {
            abilities: Abilities::of(params),
            workspaces: Workspaces::new(options.clone()),
            client,
            options,
            settings: Settings::default(),
            documents: Documents::default(),
            outdated: BTreeSet::new(),
            completions: assistance::Offered::default(),
            warming: Warming::default(),
            final_status: None,
        };
        let mut folders = folders(&params["workspaceFolders"]);
        if folders.is_empty() {
            folders.extend(params["rootUri"].as_str().and_then(uri::to_path));
        }
        folders.into_iter().for_each(|folder| server.documents.add_folder(folder));
        server.configure(&params["initializationOptions"]);
        server
    }

    /// Loads the folders' crate graphs. Their indexing waits for the first pause, or for a question that needs it.
    fn start_up(&mut self) {
        self.send_status(json!({"health": "ok", "quiescent": false}));
        let failures: Vec<_> = self.workspaces.open_folders(&self.documents).iter().map(ToString::to_string).collect();
        failures.iter().for_each(|failure| self.client.show(Loudness::Warning, failure));
        let options = self.workspaces.options.clone();
        let folders = self.workspaces.all().iter().filter(|it| self.settings.warms() && it.start.is_dir());
        folders.for_each(|workspace| self.warming.plan(&workspace.start, &options));
        self.final_status = Some(match failures.is_empty() {
            true => json!({"health": "ok", "quiescent": true}),
            false => json!({"health": "error", "quiescent": true, "message": failures.join("\n")}),
        });
    }

    fn send_status(&self, status: Value) {
        if self.abilities.status {
            self.client.notify("experimental/serverStatus", status);
        }
    }

    fn handle(&mut self, message: Message) {
        let client = self.client.clone();
        client.dequeue();
        match message {
            Message::Request(request) => {
                let answer = || with_large_stack(|| self.answer(&request.method, &request.params));
                if let Some(reply) = client.perform(Job::Request(request.id.clone()), answer) {
                    client.reply(request.id, reply.unwrap_or_else(|panic| Err(error(ErrorCode::InternalError, panic))));
                }
            }
            Message::Notification(notice) => self.guarded(|server| {
                if let Err(fault) = server.take_notice(&notice.method, notice.params) {
                    client.show(Loudness::Warning, &format!("{} was ignored: {}", notice.method, fault.message));
                }
            }),
            Message::Response(_) => {}
        }
    }

    /// A panic costs only this work.
    fn guarded(&mut self, work: impl FnOnce(&mut Server) + Send) {
        if let Err(panic) = with_large_stack(|| work(self)) {
            self.client.show(Loudness::Warning, &panic.to_string());
        }
    }

    fn answer(&mut self, method: &str, params: &Value) -> Reply {
        let handler: Handler = match method {
            "textDocument/definition" => navigation::definition,
            "textDocument/declaration" => navigation::declaration,
            "textDocument/typeDefinition" => navigation::type_definition,
            "textDocument/implementation" => uses::implementation,
            "textDocument/references" => uses::references,
            "textDocument/documentHighlight" => uses::highlights,
            "textDocument/documentSymbol" => symbols::in_document,
            "textDocument/prepareCallHierarchy" => uses::prepare_calls,
            "textDocument/hover" => assistance::hover,
            "textDocument/signatureHelp" => assistance::signature_help,
            "textDocument/inlayHint" => assistance::inlay_hints,
            "textDocument/diagnostic" => diagnostics::pull,
            "textDocument/codeAction" => diagnostics::quick_fixes,
            "textDocument/prepareRename" => editing::prepare_rename,
            "textDocument/rename" => editing::rename,
            "textDocument/formatting" => editing::format,
            _ => return self.answer_other(method, params),
        };
        self.ask(&self.file(params, "/textDocument/uri")?, params, handler)
    }

    fn answer_other(&mut self, method: &str, params: &Value) -> Reply {
        match method {
            "callHierarchy/incomingCalls" => self.ask(&self.file(params, "/item/uri")?, params, uses::incoming_calls),
            "callHierarchy/outgoingCalls" => self.ask(&self.file(params, "/item/uri")?, params, uses::outgoing_calls),
            "textDocument/completion" => {
                let mut offered = std::mem::take(&mut self.completions);
                let file = self.file(params, "/textDocument/uri")?;
                let reply = self.ask(&file, params, |question| offered.complete(question));
                self.completions = offered;
                reply
            }
            "completionItem/resolve" => {
                let offered = std::mem::take(&mut self.completions);
                let reply = offered.file().map(|file| self.ask(file, params, |question| offered.resolve(question)));
                self.completions = offered;
                reply.unwrap_or_else(|| Ok(params.clone()))
            }
            "workspace/symbol" => self.workspace_symbols(params),
            "sage/stats" => {
                let each = self.workspaces.all().iter().map(|workspace| workspace.session.take_stats());
                Ok(json!(each.sum::<Stats>()))
            }
            "shutdown" => Ok(Value::Null),
            "initialize" => Err(error(ErrorCode::InvalidRequest, "the server is initialized already")),
            _ => Err(error(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        }
    }

    fn workspace_symbols(&mut self, params: &Value) -> Reply {
        let failures = self.workspaces.open_folders(&self.documents);
        if let Some(failure) = failures.first().filter(|_| self.workspaces.all().is_empty()) {
            return Err(error(ErrorCode::RequestFailed, failure));
        }
        let (Server { client, abilities, documents, settings, workspaces, .. }, mut found) = (self, Vec::new());
        for workspace in workspaces.all() {
            workspace.session.refresh();
            let (session, folder) = (&mut workspace.session, &workspace.folder);
            let question = Question { session, folder, file: folder, params, client, abilities, documents, settings };
            found.extend(uses::symbols(&question)?);
        }
        Ok(found.into())
    }

    fn file(&self, params: &Value, pointer: &str) -> Result<PathBuf, ResponseError> {
        let uri: &str = parameter(params, pointer)?;
        self.documents.path(uri).ok_or_else(|| error(ErrorCode::InvalidParams, format!("{uri} is not a local file")))
    }

    fn ask(&mut self, file: &Path, params: &Value, handler: impl FnOnce(&mut Question<'_>) -> Reply) -> Reply {
        let Server { client, abilities, documents, settings, workspaces, .. } = self;
        let workspace = workspaces.holding(file, documents).map_err(|cause| error(ErrorCode::RequestFailed, cause))?;
        let (session, folder) = (&mut workspace.session, &workspace.folder);
        handler(&mut Question { session, folder, file, params, client, abilities, documents, settings })
    }

    fn take_notice(&mut self, method: &str, mut params: Value) -> Result<(), ResponseError> {
        match method {
            "workspace/didChangeConfiguration" => {
                let has_changed = self.configure(&params["settings"]);
                if has_changed {
                    self.outdated.extend(self.documents.open.keys().cloned());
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
    fn configure(&mut self, value: &Value) -> bool {
        let read = Settings::read(value).inspect_err(|fault| self.client.show(Loudness::Warning, fault));
        let Some(settings) = read.ok().flatten().filter(|settings| *settings != self.settings) else { return false };
        self.workspaces = Workspaces::new(settings.over(self.options.clone()));
        self.settings = settings;
        true
    }

    /// All that nobody asked for. A client that pulls diagnostics causes no analysis here.
    fn update_client(&mut self) {
        self.finish_start_up();
        let notes = self.workspaces.all().iter().flat_map(|workspace| workspace.session.take_notes());
        notes.for_each(|note| self.client.show(Loudness::Warning, &note));
        let wants_news = self.abilities.refreshes_diagnostics || !self.abilities.pulls_diagnostics;
        if wants_news && !self.documents.open.is_empty() && self.workspaces.take_change() {
            self.outdated.extend(self.documents.open.keys().cloned());
        }
        if self.outdated.is_empty() {
            return;
        }
        if self.abilities.refreshes_hints {
            self.client.request("workspace/inlayHint/refresh", Value::Null);
        }
        if !self.abilities.pulls_diagnostics {
            return self.push_diagnostics();
        }
        self.outdated.clear();
        if self.abilities.refreshes_diagnostics {
            self.client.request("workspace/diagnostic/refresh", Value::Null);
        }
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
                let list = || self.ask(&file, &Value::Null, diagnostics::list);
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

/// Answers it, and gives its parameters.
fn wait_for_initialize(client: &Client, inbox: &Receiver<Message>) -> Option<Value> {
    for message in inbox {
        client.dequeue();
        match message {
            Message::Request(request) if request.method == "initialize" => {
                client.reply(request.id, Ok(client.abilities.get_or_init(|| Abilities::of(&request.params)).offer()));
                return Some(request.params);
            }
            Message::Request(request) => {
                client.reply(request.id, Err(error(ErrorCode::ServerNotInitialized, "`initialize` must come first")));
            }
            _ => {}
        }
    }
    None
}

fn folders(list: &Value) -> Vec<PathBuf> {
    list.as_array().into_iter().flatten().filter_map(|folder| uri::to_path(folder["uri"].as_str()?)).collect()
}
