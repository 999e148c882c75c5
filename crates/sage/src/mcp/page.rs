//! One page of an answer, as text and as structured content.
//!
//! Clients show a model either of the two, so each is short and stands alone. Both are cut to the same window: the text
//! by lines, the data by entries of its lists and lines of its long strings. Paging to the end misses nothing of either.

use std::collections::HashMap;
use std::ops::Range;

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use super::tools::Call;
use crate::cli::Transcript;

const DEFAULT_LIMIT: usize = 80;

/// In characters. Only generated code has longer lines.
const LONGEST_LINE: usize = 1000;

/// By `file:line:column`.
type Addresses = HashMap<String, String>;

pub struct Page {
    window: Range<usize>,
    has_full_docs: bool,
    /// How many entries of the data have been passed.
    entries: usize,
}

impl Page {
    pub fn of(call: &Call) -> Page {
        let offset = call.given.number("offset").unwrap_or(0);
        let limit = call.given.number("limit").filter(|limit| *limit > 0).unwrap_or(DEFAULT_LIMIT);
        let has_full_docs = call.given.switch("full") == Some(true);
        Page { window: offset..offset.saturating_add(limit), has_full_docs, entries: 0 }
    }

    pub fn result(mut self, transcript: Transcript) -> CallToolResult {
        let Transcript { text, messages, records, warnings, roots, has_failed } = transcript;
        let roots: Vec<String> = roots.iter().map(|root| root.display().to_string()).collect();
        let has_warnings = !warnings.is_empty();
        let (mut results, mut warnings) = (Value::from(records), Value::from(warnings));
        let mut addresses = Addresses::new();
        for list in [&mut results, &mut warnings] {
            gather_addresses(list, &mut addresses);
            self.cut(list);
        }
        let (lines, Range { start, end }) = (text.lines().count(), self.window.clone());
        let total = lines.max(self.entries);

        let mut shown = vec![format!("root: {}", roots.join(", "))];
        shown.extend(text.lines().take(end).skip(start).map(|line| with_address(line, &addresses)));
        if lines > end {
            shown.push(format!("… lines {}-{end} of {lines}; call again with offset {end} for more", start + 1));
        } else if start > 0 && start >= lines {
            shown.push(format!("… the text has only {lines} lines"));
        }
        let messages: Vec<String> =
            messages.iter().flat_map(|message| message.lines()).take(DEFAULT_LIMIT).map(shortened).collect();
        shown.extend(messages.iter().cloned());

        let mut data = json!({"root": roots.first(), "results": results, "total": total});
        let more = [
            ("warnings", has_warnings.then_some(warnings)),
            ("other_roots", (roots.len() > 1).then(|| json!(roots[1..]))),
            ("next_offset", (total > end).then(|| json!(end))),
            ("messages", (!messages.is_empty()).then(|| json!(messages))),
        ];
        more.into_iter().filter_map(|(key, value)| Some((key, value?))).for_each(|(key, value)| data[key] = value);
        let mut result = CallToolResult::success(vec![ContentBlock::text(shown.join("\n"))]);
        (result.structured_content, result.is_error) = (Some(data), Some(has_failed));
        result
    }

    /// An entry outside the window stays if something inside it is in the window.
    fn cut(&mut self, value: &mut Value) {
        match value {
            Value::Array(list) => list.retain_mut(|entry| {
                let first = self.entries;
                self.cut(entry);
                // An entry that only holds others takes no room of its own.
                self.entries = self.entries.max(first + 1);
                first < self.window.end && self.window.start < self.entries
            }),
            Value::Object(fields) => {
                for (name, field) in fields {
                    match (name.as_str(), &mut *field) {
                        ("generated" | "notes", _) => {}
                        ("docs", Value::String(docs)) if !self.has_full_docs => {
                            docs.truncate(docs.find("\n\n").unwrap_or(docs.len()));
                        }
                        _ => self.cut(field),
                    }
                }
            }
            Value::String(text) if text.contains('\n') => {
                let numbered = text.split('\n').zip(self.entries..);
                let kept: Vec<_> =
                    numbered.filter(|(_, at)| self.window.contains(at)).map(|(line, _)| shortened(line)).collect();
                self.entries += text.split('\n').count();
                *text = kept.join("\n");
            }
            Value::String(line) if line.len() > LONGEST_LINE => *line = shortened(line),
            _ => {}
        }
    }
}

fn gather_addresses(value: &Value, addresses: &mut Addresses) {
    if let (Some(file), Some(address)) = (value["file"].as_str(), value["address"].as_str()) {
        addresses.insert(format!("{file}:{}:{}", value["line"], value["column"]), address.to_owned());
    }
    let inner = value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()));
    inner.for_each(|value| gather_addresses(value, addresses));
}

/// A line that starts with a location ends with its address.
fn with_address(line: &str, addresses: &Addresses) -> String {
    let place = line.trim_start().split_once(": ").and_then(|(place, _)| addresses.get(place));
    place.map_or_else(|| shortened(line), |address| format!("{} [{address}]", shortened(line)))
}

fn shortened(line: &str) -> String {
    line.char_indices().nth(LONGEST_LINE).map_or_else(|| line.to_owned(), |(cut, _)| format!("{}…", &line[..cut]))
}
