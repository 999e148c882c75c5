//! A request about one file, and the translation between the protocol's places and the library's.

use std::path::{Path, PathBuf};

use lsp_server::{ErrorCode, ResponseError};
use sage_analysis::{Answer, Location, Position, Replacement, Session, Status, Target};
use serde::Deserialize;
use serde_json::{Value, json};

use super::abilities::Abilities;
use super::client::{Client, Loudness, error};
use super::documents::{Documents, Range};
use super::settings::Settings;

pub struct Question<'a> {
    pub session: &'a mut Session,
    /// What the paths in answers count from.
    pub folder: &'a Path,
    pub file: &'a Path,
    pub params: &'a Value,
    pub client: &'a Client,
    pub abilities: &'a Abilities,
    pub documents: &'a Documents,
    pub settings: &'a Settings,
}

/// The parameter under these keys, each after a slash. `Value::pointer` would allocate twice for each key.
pub fn parameter<'a, T: Deserialize<'a>>(params: &'a Value, pointer: &str) -> Result<T, ResponseError> {
    T::deserialize(pointer[1..].split('/').fold(params, |value, key| &value[key]))
        .map_err(|cause| error(ErrorCode::InvalidParams, format!("`{}`: {cause}", pointer[1..].replace('/', "."))))
}

/// For a request whose empty answer would mislead: not knowing is a failure.
pub fn certain<T>(answer: Answer<T>) -> Result<Vec<T>, ResponseError> {
    match answer.status {
        Status::Unknown => Err(error(ErrorCode::RequestFailed, answer.reason.unwrap_or_default())),
        _ => Ok(answer.results),
    }
}

impl Question<'_> {
    pub fn target(&self) -> Result<Target, ResponseError> {
        Ok(self.target_at(parameter(self.params, "/position")?))
    }

    pub fn target_at(&self, position: Position) -> Target {
        self.session.target_at(self.file, position, self.abilities.encoding)
    }

    /// The protocol has no "could not tell", so the reason is shown beside the empty answer.
    pub fn explained<T>(&self, answer: Answer<T>) -> Vec<T> {
        if let Some(reason) = answer.reason.filter(|_| answer.status == Status::Unknown) {
            self.client.show(Loudness::Information, &reason);
        }
        answer.results
    }

    pub fn path(&self, location: &Location) -> PathBuf {
        self.folder.join(&location.file)
    }

    pub fn uri(&self, location: &Location) -> String {
        self.documents.uri(&self.path(location))
    }

    pub fn range(&self, location: &Location) -> Range {
        self.range_in(&location.file, location.bytes.clone())
    }

    pub fn range_in(&self, file: &Path, bytes: std::ops::Range<u32>) -> Range {
        let range = self.session.positions(file, bytes, self.abilities.encoding);
        Range { start: range.start, end: range.end }
    }

    pub fn location(&self, location: &Location) -> Value {
        json!({"uri": self.uri(location), "range": self.range(location)})
    }

    pub fn markup(&self, text: String) -> Value {
        json!({"kind": if self.abilities.markdown { "markdown" } else { "plaintext" }, "value": text})
    }

    pub fn replacement(&self, edit: &Replacement) -> Value {
        json!({"range": self.range_in(self.file, edit.bytes.clone()), "newText": edit.text})
    }

    pub fn edit(&self, location: &Location, text: &str) -> Value {
        json!({"range": self.range(location), "newText": text})
    }
}
