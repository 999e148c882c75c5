//! Frames on the standard streams.
//!
//! `lsp_server::Connection` is not used: it stops at the first malformed message, allocates whatever length a header
//! claims, and passes each reply through two more threads.

use std::fs::File;
use std::io::{self, BufRead, Read};

use lsp_server::{ErrorCode, Message};
use serde_json::Value;

/// Twice the largest source file that is read, since JSON escapes lengthen a text.
const LONGEST_MESSAGE: u64 = 128 << 20;
const LONGEST_HEADER: u64 = 4096;
const LENGTH_HEADER: &str = "content-length:";

/// Input that is no message.
pub struct Fault {
    /// Null where none could be read.
    pub id: Value,
    pub code: ErrorCode,
    pub message: String,
}

/// Standard output without its line buffer, which would send a header and its body apart and wake the client twice.
pub fn output() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    handle.map(File::from)
}

/// None at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Result<Message, Fault>> {
    let unreadable = |message: String| Some(Err(Fault { id: Value::Null, code: ErrorCode::ParseError, message }));
    let length = match read_headers(input)? {
        None => return unreadable("a message needs a Content-Length header".to_owned()),
        Some(length) if length > LONGEST_MESSAGE => {
            return unreadable(format!("a message may have at most {} MiB", LONGEST_MESSAGE >> 20));
        }
        Some(length) => length,
    };
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body).ok()?;
    match serde_json::from_slice(&body) {
        Ok(value) => Some(message(value)),
        Err(error) => unreadable(format!("the message is not JSON: {error}")),
    }
}

/// The length, if the headers give one. It is looked for anywhere in a line, which finds the next frame again after a
/// body that was not read.
fn read_headers(input: &mut impl BufRead) -> Option<Option<u64>> {
    let (mut length, mut line) = (None, Vec::new());
    loop {
        line.clear();
        input.take(LONGEST_HEADER).read_until(b'\n', &mut line).ok().filter(|count| *count > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if line.trim().is_empty() {
            return Some(length);
        }
        if let Some((_, digits)) = line.rsplit_once(LENGTH_HEADER) {
            length = digits.trim().parse().ok();
        }
    }
}

/// The parameters are moved over afterwards: serde would copy them, and with them a whole file's text.
fn message(mut value: Value) -> Result<Message, Fault> {
    let params = value.as_object_mut().and_then(|object| object.remove("params")).unwrap_or_default();
    let (id, has_method, is_object) = (value.get("id").cloned(), value.get("method").is_some(), value.is_object());
    match serde_json::from_value(value).ok().filter(|_| is_object) {
        Some(Message::Request(request)) => Ok(lsp_server::Request { params, ..request }.into()),
        Some(Message::Notification(notice)) if id.is_none() => Ok(lsp_server::Notification { params, ..notice }.into()),
        Some(response @ Message::Response(_)) if !has_method => Ok(response),
        _ => Err(Fault {
            id: id.filter(|id| id.is_number() || id.is_string()).unwrap_or_default(),
            code: ErrorCode::InvalidRequest,
            message: "the message is no request, response or notification".to_owned(),
        }),
    }
}
