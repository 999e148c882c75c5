//! The thread that owns the workspaces: each message in its turn, and background work in the pauses between them.

mod background;
mod notices;
mod reports;
mod requests;
mod unopened;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use lsp_server::{ErrorCode, Message};
use sage_analysis::{Options, with_large_stack};
use serde_json::{Value, json};

use super::abilities::Abilities;
use super::assistance;
use super::client::{Client, Job, Loudness, error};
use super::crate_wide::CrateWide;
use super::documents::Documents;
use super::settings::Settings;
use super::warming::Warming;
use super::workspaces::Workspaces;
use crate::uri;

/// Background work starts after this much silence: longer than the gaps in a burst of requests, too short to notice.
const PAUSE: Duration = Duration::from_millis(60);

/// How often an idle server looks for writes from outside the editor, to bring diagnostics up to date. Answers do not
/// wait for this.
const IDLE_LOOK: Duration = Duration::from_secs(1);

pub struct Received {
    pub message: Message,
    pub time: SystemTime,
}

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
    /// For each open file whose diagnostics the client has had.
    crate_wide: BTreeMap<PathBuf, CrateWide>,
    unopened: unopened::Unopened,
    /// Whether the settings that it has asked for are the first, where an empty answer means that there are none.
    awaits_first_settings: bool,
    completions: assistance::Offered,
    warming: Warming,
    /// What the client is told once the warming is done.
    final_status: Option<Value>,
    /// When the last one was dealt with.
    last_message: Instant,
    last_notification: Instant,
}

impl Server {
    pub fn serve(client: Arc<Client>, options: Options, inbox: &Receiver<Received>) {
        let Some(params) = wait_for_initialize(&client, inbox) else { return };
        let mut server = Server::new(client, options, &params);
        server.guarded(|server| server.start_up());
        let mut wait = PAUSE;
        loop {
            wait = match inbox.recv_timeout(wait) {
                Ok(message) => {
                    server.handle(message);
                    server.last_message = Instant::now();
                    PAUSE
                }
                Err(RecvTimeoutError::Timeout) => {
                    let is_early = !server.is_time_for_long_work();
                    server.guarded(Server::update_client);
                    if is_early || server.final_status.is_some() || server.unopened.is_planned() {
                        PAUSE
                    } else {
                        IDLE_LOOK
                    }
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
            crate_wide: BTreeMap::new(),
            unopened: unopened::Unopened::default(),
            awaits_first_settings: false,
            completions: assistance::Offered::default(),
            warming: Warming::default(),
            final_status: None,
            last_message: Instant::now(),
            last_notification: Instant::now(),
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

    fn handle(&mut self, Received { message, time }: Received) {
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
                server.last_notification = Instant::now();
                if let Err(fault) = server.take_notice(&notice.method, notice.params, time) {
                    client.show(Loudness::Warning, &format!("{} was ignored: {}", notice.method, fault.message));
                }
            }),
            Message::Response(answer) => self.guarded(|server| server.take_settings(answer.response_result.ok())),
        }
    }

    /// A panic costs only this work.
    fn guarded(&mut self, work: impl FnOnce(&mut Server) + Send) {
        if let Err(panic) = with_large_stack(|| work(self)) {
            self.client.show(Loudness::Warning, &panic.to_string());
        }
    }
}

/// Answers it, and gives its parameters.
fn wait_for_initialize(client: &Client, inbox: &Receiver<Received>) -> Option<Value> {
    for Received { message, .. } in inbox {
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
