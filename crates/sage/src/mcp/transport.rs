//! Lines of JSON on the standard streams.
//!
//! rmcp's own transport passes over a line that is not JSON in silence, and its sender would wait for ever.

use std::io::{self, BufRead, Read, Write};

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ErrorData, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use crate::serving::{LAST_REPLIES, leave};

/// In bytes. A call holds names and paths, and never a file's text.
const LONGEST_LINE: u64 = 4 << 20;

pub struct Streams(UnboundedReceiver<ClientJsonRpcMessage>);

impl Streams {
    pub fn new() -> io::Result<Streams> {
        let (sender, messages) = mpsc::unbounded_channel();
        std::thread::Builder::new().name("sage input".to_owned()).spawn(move || {
            read(sender);
            std::thread::sleep(LAST_REPLIES);
            leave(0)
        })?;
        Ok(Streams(messages))
    }
}

impl Transport<RoleServer> for Streams {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        write(&message);
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn read(server: UnboundedSender<ClientJsonRpcMessage>) {
    let (mut input, mut line, mut has_begun) = (io::stdin().lock(), Vec::new(), false);
    while (&mut input).take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
        if line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
            let fault = format!("a message may have at most {} MiB", LONGEST_LINE >> 20);
            refuse(&Value::Null, ErrorData::invalid_request(fault, None));
            _ = input.skip_until(b'\n');
        } else if let Some(message) = message(&line) {
            // rmcp gives up if anything comes before the first request.
            has_begun |= matches!(message, ClientJsonRpcMessage::Request(_));
            if has_begun {
                _ = server.send(message);
            }
        }
        line.clear();
    }
}

/// What is no message has been refused.
fn message(line: &[u8]) -> Option<ClientJsonRpcMessage> {
    let line =
        Some(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)).filter(|line| !line.trim_ascii().is_empty())?;
    let unreadable = |error: &serde_json::Error| {
        refuse(&Value::Null, ErrorData::parse_error(format!("the message is not JSON: {error}"), None));
    };
    let value: Value = serde_json::from_slice(line).inspect_err(unreadable).ok()?;
    let message = ClientJsonRpcMessage::deserialize(&value).ok();
    let is_notification = value["method"].is_string() && value.get("id").is_none();
    let message = message.filter(|message| is_notification == matches!(message, ClientJsonRpcMessage::Notification(_)));
    if message.is_none() && !is_notification {
        let id = Some(&value["id"]).filter(|id| id.is_number() || id.is_string()).unwrap_or(&Value::Null);
        refuse(id, ErrorData::invalid_request("the message is no request, response or notification", None));
    }
    message
}

fn refuse(id: &Value, error: ErrorData) {
    write(&json!({"jsonrpc": "2.0", "id": id, "error": error}));
}

fn write(message: &impl Serialize) {
    let line = serde_json::to_string(message).unwrap_or_default() + "\n";
    if io::stdout().write_all(line.as_bytes()).is_err() {
        leave(1);
    }
}
