//! A blocking language client, the same for both servers.

use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use lsp_server::{Message, Notification, Request, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::corpus::Place;
use crate::measure::Memory;

/// The protocol's codes for a request that was cancelled or overtaken.
const ASK_AGAIN: std::ops::RangeInclusive<i64> = -32802..=-32800;
const PATIENCE: Duration = Duration::from_secs(900);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub struct Client {
    pub root: PathBuf,
    server: Child,
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
    started: Instant,
    /// Numbers requests and versions alike.
    counter: i32,
    is_settled: bool,
}

impl Client {
    pub fn start(mut command: Command, options: &Value) -> Result<Client> {
        let (started, root) = (Instant::now(), command.get_current_dir().context("no folder")?.to_owned());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let input = BufWriter::new(server.stdin.take().context("no pipe")?);
        let output = BufReader::new(server.stdout.take().context("no pipe")?);
        let mut client = Client { root, server, input, output, started, counter: 0, is_settled: false };
        let abilities = json!({"textDocument": {"diagnostic": {}}, "experimental": {"serverStatusNotification": true}});
        let root = uri(&client.root);
        client
            .ask("initialize", json!({"rootUri": root, "capabilities": abilities, "initializationOptions": options}))?;
        client.tell("initialized", json!({}))?;
        Ok(client)
    }

    /// Opens the file, and asks until the call leads into std. Gives the milliseconds since the server was started.
    pub fn first_answer(&mut self, call: &Place) -> Result<f64> {
        let (uri, text) = (uri(&self.root.join(&call.file)), std::fs::read_to_string(self.root.join(&call.file))?);
        self.tell(
            "textDocument/didOpen",
            json!({"textDocument": {"uri": uri, "languageId": "rust", "version": 0, "text": text}}),
        )?;
        while !self.leads_into_std(call)? {
            ensure!(self.started.elapsed() < PATIENCE, "no answer at {call}: are std's sources installed?");
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(self.started.elapsed().as_secs_f64() * 1000.0)
    }

    /// Waits until the server has no work of its own left.
    pub fn settle(&mut self) -> Result<()> {
        while !self.is_settled {
            self.receive()?;
        }
        Ok(())
    }

    pub fn leads_into_std(&mut self, call: &Place) -> Result<bool> {
        Ok(self.definition(call)?.is_some_and(|uri| uri.contains("/library/")))
    }

    /// The URI of the first target.
    pub fn definition(&mut self, place: &Place) -> Result<Option<String>> {
        let position = json!({"line": place.line - 1, "character": place.column - 1});
        let document = json!({"uri": uri(&self.root.join(&place.file))});
        let found = self.ask("textDocument/definition", json!({"textDocument": document, "position": position}))?;
        Ok(found[0]["uri"].as_str().map(str::to_owned))
    }

    pub fn change(&mut self, file: &str, text: &str) -> Result<()> {
        self.counter += 1;
        let document = json!({"uri": uri(&self.root.join(file)), "version": self.counter});
        self.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": text}]}))
    }

    pub fn diagnose(&mut self, file: &str) -> Result<()> {
        let found =
            self.ask("textDocument/diagnostic", json!({"textDocument": {"uri": uri(&self.root.join(file))}}))?;
        ensure!(found["items"].is_array(), "no diagnostics for {file}");
        Ok(())
    }

    pub fn memory(&self, kind: Memory) -> f64 {
        kind.of(self.server.id())
    }

    /// Null for a request that fails.
    fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        loop {
            self.counter += 1;
            Message::from(Request::new(self.counter.into(), method.to_owned(), &params)).write(&mut self.input)?;
            let mut reply = loop {
                if let Some(reply) = self.receive()? {
                    break serde_json::to_value(reply)?;
                }
            };
            if !reply["error"]["code"].as_i64().is_some_and(|code| ASK_AGAIN.contains(&code)) {
                return Ok(reply["result"].take());
            }
        }
    }

    fn tell(&mut self, method: &str, params: Value) -> Result<()> {
        Ok(Message::from(Notification { method: method.to_owned(), params }).write(&mut self.input)?)
    }

    fn receive(&mut self) -> Result<Option<Response>> {
        match Message::read(&mut self.output)? {
            None => bail!("the server has ended"),
            Some(Message::Response(reply)) => return Ok(Some(reply)),
            Some(Message::Request(request)) => {
                Message::from(Response::new_ok(request.id, ())).write(&mut self.input)?
            }
            Some(Message::Notification(notice)) => {
                self.is_settled = notice.params["quiescent"].as_bool().unwrap_or(self.is_settled);
            }
        }
        Ok(None)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if self.ask("shutdown", Value::Null).and_then(|_| self.tell("exit", Value::Null)).is_err() {
            _ = self.server.kill();
        }
        _ = self.server.wait();
    }
}

fn uri(path: &Path) -> String {
    format!("file://{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED))
}
