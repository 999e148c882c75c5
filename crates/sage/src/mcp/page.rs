//! One page of an answer, as text and as structured content.
//!
//! Clients show a model either of the two, so each is short and stands alone. A page ends between two entries, and one
//! that starts inside a group repeats the group's heading.

use rmcp::model::{CallToolResult, ContentBlock};
use sage_analysis::shortened;
use serde_json::{Map, Value, json};

use super::records::Window;
use crate::cli::Transcript;
use crate::listing::compact::{LONGEST_LINE, Writer};
use crate::listing::{Group, Line, List, Role};

/// In lines.
pub const DEFAULT_LIMIT: usize = 80;

/// In lines. A longer entry is cut after all, since clients refuse an answer of much more.
pub const LONGEST_ENTRY: usize = 600;

pub struct Page {
    /// How many entries come before it.
    pub offset: usize,
    /// How many lines it has, unless its first entry has more. With all fields, how many entries.
    pub limit: usize,
    pub has_all_fields: bool,
    pub has_full_docs: bool,
}

/// An entry, in its place in the answer.
struct Item<'a> {
    role: Role,
    heading: &'a [Line],
    /// Empty for a group that is only a heading.
    lines: &'a [Line],
    starts_group: bool,
}

/// The entries of a page, as text.
#[derive(Default)]
struct Written {
    text: Vec<String>,
    results: Vec<Value>,
    warnings: Vec<Value>,
}

impl Page {
    pub fn result(&self, mut transcript: Transcript) -> CallToolResult {
        // A command is what a model wants first, and warnings what it wants last.
        transcript.lists.sort_by_key(|list| (list.role != Role::Commands, list.role == Role::Warnings));
        let items: Vec<Item<'_>> = transcript.lists.iter().flat_map(items).collect();
        let shown = self.window(&items);
        let mut writer = if self.has_all_fields {
            Writer::with_addresses()
        } else {
            Writer::naming(&transcript.folders, shown.iter().flat_map(|it| it.heading.iter().chain(it.lines)))
        };
        let written = write(shown, &mut writer);
        let roots: Vec<String> = transcript.roots.iter().map(|root| root.display().to_string()).collect();
        let mut data = json!({"root": roots[0], "results": written.results});
        let (mut total, mut end) = (items.len(), self.offset + shown.len());
        if items.iter().any(|item| item.role == Role::Warnings) {
            data["warnings"] = written.warnings.into();
        }
        if self.has_all_fields {
            end = self.offset.saturating_add(self.limit);
            let mut window = Window::new(self.offset..end, self.has_full_docs);
            data["results"] = window.cut(transcript.records);
            if let Some(warnings) = data.get_mut("warnings") {
                *warnings = window.cut(transcript.warnings);
            }
            total = total.max(window.passed());
        }
        data["total"] = total.into();

        let mut text = vec![format!("root: {}", roots.join(", "))];
        text.extend(writer.legend().map(|(name, folder)| format!("{name} = {folder}")));
        text.extend(written.text);
        if items.len() > end {
            text.push(format!(
                "… entries {}-{end} of {}; call again with offset {end} for more",
                self.offset + 1,
                items.len()
            ));
        } else if self.offset > 0 && shown.is_empty() {
            text.push(format!("… the text has only {} entries", items.len()));
        }
        let messages = transcript.messages.iter().flat_map(|message| message.lines()).take(DEFAULT_LIMIT);
        let messages: Vec<String> = messages.map(|line| shortened(line, LONGEST_LINE)).collect();
        text.extend(messages.iter().cloned());

        if writer.legend().next().is_some() {
            data["folders"] = writer.legend().map(|(name, folder)| (name, folder.into())).collect::<Map<_, _>>().into();
        }
        if roots.len() > 1 {
            data["other_roots"] = json!(roots[1..]);
        }
        if total > end {
            data["next_offset"] = end.into();
        }
        if !messages.is_empty() {
            data["messages"] = messages.into();
        }
        let mut result = CallToolResult::success(vec![ContentBlock::text(text.join("\n"))]);
        (result.structured_content, result.is_error) = (Some(data), Some(transcript.has_failed));
        result
    }

    fn window<'a>(&self, items: &'a [Item<'a>]) -> &'a [Item<'a>] {
        let rest = items.get(self.offset..).unwrap_or_default();
        if self.has_all_fields {
            return &rest[..rest.len().min(self.limit)];
        }
        let mut lines = 0;
        let fits = |item: &&Item<'_>| {
            lines += item.lines.len() + if item.starts_group { item.heading.len() } else { 0 };
            lines <= self.limit
        };
        &rest[..rest.iter().take_while(fits).count().max(1).min(rest.len())]
    }
}

fn items(list: &List) -> impl Iterator<Item = Item<'_>> {
    list.groups.iter().flat_map(|Group { heading, entries }| {
        let mut pieces: Vec<&[Line]> = entries.iter().flat_map(|entry| entry.chunks(LONGEST_ENTRY)).collect();
        if pieces.is_empty() {
            pieces.push(&[]);
        }
        let item = |(index, lines)| Item { role: list.role, heading, lines, starts_group: index == 0 };
        pieces.into_iter().enumerate().map(item)
    })
}

fn write(items: &[Item<'_>], writer: &mut Writer) -> Written {
    let mut written = Written::default();
    for (index, item) in items.iter().enumerate() {
        if index > 0 && items[index - 1].role != item.role {
            writer.start_over();
        }
        let values = if item.role == Role::Warnings { &mut written.warnings } else { &mut written.results };
        let mut add = |text: String, is_command: bool| {
            values.push(if is_command { json!({"commands": [text]}) } else { text.as_str().into() });
            written.text.push(text);
        };
        if (item.starts_group || index == 0) && !item.heading.is_empty() {
            add(writer.lines(item.heading), false);
        }
        match item.lines {
            [] => {}
            [command] if item.role == Role::Commands => add(writer.line(command, usize::MAX), true),
            lines => add(writer.lines(lines), false),
        }
    }
    written
}
