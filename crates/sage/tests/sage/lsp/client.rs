//! A blocking client for the language server.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::fixture::Fixture;
use crate::process::sage;

/// Only so that a fault fails a test and does not hang it.
const GIVE_UP: Duration = Duration::from_secs(300);

pub struct Client<'a> {
    pub fixture: &'a Fixture,
    pub process: Child,
    pub input: Option<ChildStdin>,
    messages: Receiver<Value>,
    /// Those that came while another was awaited.
    passed: VecDeque<Value>,
    last_id: u32,
}

impl<'a> Client<'a> {
    pub fn spawn(fixture: &'a Fixture, arguments: &[&str]) -> Client<'a> {
        Client::of(fixture, sage(&std::env::temp_dir(), arguments))
    }

    pub fn of(fixture: &'a Fixture, server: Command) -> Client<'a> {
        Client::logging_to(fixture, server, Stdio::inherit())
    }

    pub fn logging_to(fixture: &'a Fixture, mut server: Command, log: Stdio) -> Client<'a> {
        let mut process = server.stderr(log).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0 && output.read_line(&mut header).unwrap() > 0 {
                let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
                output.read_exact(&mut body).unwrap();
                _ = sender.send(serde_json::from_slice(&body).unwrap());
                header.clear();
            }
        });
        Client { fixture, input: process.stdin.take(), process, messages, passed: VecDeque::new(), last_id: 0 }
    }

    /// One that pulls diagnostics.
    pub fn new(fixture: &'a Fixture) -> Client<'a> {
        Client::with(fixture, json!({"textDocument": {"diagnostic": {}}}))
    }

    pub fn with(fixture: &'a Fixture, capabilities: Value) -> Client<'a> {
        let mut client = Client::spawn(fixture, &["lsp", "--wait=300"]);
        client.initialize(capabilities);
        client
    }

    pub fn initialize(&mut self, capabilities: Value) {
        self.initialize_with(json!({"capabilities": capabilities}));
    }

    pub fn initialize_with(&mut self, mut params: Value) {
        params["rootUri"] = json!(self.uri(""));
        self.ask("initialize", params);
        self.notify("initialized", json!({}));
    }

    pub fn write(&mut self, body: &str) {
        write!(self.input.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn send(&mut self, method: &str, params: Value) -> u32 {
        self.last_id += 1;
        self.write(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    #[track_caller]
    pub fn wait_for(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.passed.iter().position(&is_it) {
                return self.passed.remove(index).unwrap();
            }
            self.passed.push_back(self.messages.recv_timeout(GIVE_UP).expect("the message did not come"));
        }
    }

    #[track_caller]
    pub fn notice(&mut self, method: &str) -> Value {
        self.wait_for(|message| message["method"] == method)["params"].take()
    }

    #[track_caller]
    pub fn reply_to(&mut self, id: u32) -> Value {
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut reply = self.reply_to(id);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    #[track_caller]
    pub fn fail(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.reply_to(id)["error"].take()
    }

    pub fn uri(&self, file: &str) -> String {
        format!("file://{}", self.fixture.root.join(file).display()).replace(' ', "%20")
    }

    pub fn document(&self, file: &str) -> Value {
        json!({"textDocument": {"uri": self.uri(file)}})
    }

    /// The parameters for a mark of the fixture, on a line of plain ASCII.
    pub fn at(&self, mark: &str) -> Value {
        let [file, line, column] = self.fixture.place(mark).split(':').collect::<Vec<_>>()[..] else { panic!() };
        let from_zero = |number: &str| number.parse::<u32>().unwrap() - 1;
        json!({"textDocument": {"uri": self.uri(file)}, "position": {"line": from_zero(line), "character": from_zero(column)}})
    }

    pub fn open(&mut self, file: &str, text: &str) {
        let document = json!({"uri": self.uri(file), "languageId": "rust", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn change(&mut self, file: &str, changes: Value) {
        let document = json!({"uri": self.uri(file), "version": 2});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
    }

    /// Each location of the answer as `file:line:column`.
    #[track_caller]
    pub fn places(&mut self, method: &str, params: Value) -> Vec<String> {
        let found = self.ask(&format!("textDocument/{method}"), params);
        let place = |location: &Value| {
            let file = location["uri"].as_str().unwrap().replace(&self.uri(""), "");
            let from_one = |key: &str| location["range"]["start"][key].as_u64().unwrap() + 1;
            format!("{file}:{}:{}", from_one("line"), from_one("character"))
        };
        found.as_array().unwrap().iter().map(place).collect()
    }

    pub fn codes(&mut self, file: &str) -> Vec<String> {
        each(&self.ask("textDocument/diagnostic", self.document(file))["items"], "code")
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        self.input = None;
        _ = self.process.wait();
    }
}

/// One field of each object in a list.
pub fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap_or_default().to_owned()).collect()
}

pub fn range(start: (u32, u32), end: (u32, u32)) -> Value {
    json!({"start": {"line": start.0, "character": start.1}, "end": {"line": end.0, "character": end.1}})
}

pub fn with(mut params: Value, name: &str, value: Value) -> Value {
    params[name] = value;
    params
}

/// The text after edits that count in bytes.
pub fn edited(text: &str, edits: &Value) -> String {
    let offset = |position: &Value| {
        let lines = text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize);
        lines.map(str::len).sum::<usize>() + position["character"].as_u64().unwrap() as usize
    };
    edits.as_array().unwrap().iter().rev().fold(text.to_owned(), |mut text, edit| {
        text.replace_range(
            offset(&edit["range"]["start"])..offset(&edit["range"]["end"]),
            edit["newText"].as_str().unwrap(),
        );
        text
    })
}
