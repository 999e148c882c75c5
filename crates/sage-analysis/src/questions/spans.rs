//! Every node of a file, with its owner and its spans.

use std::path::Path;

use sage_resolve::file_nodes;
use sage_syntax::Edition;
use serde::Serialize;

use crate::Session;
use crate::answer::{Answer, Outcome};
use crate::context::Context;

/// Offsets are bytes of the file as it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Node {
    /// Its index in the answer.
    pub id: usize,
    /// The item that `relative` counts from. A source-root item has none.
    pub owner: Option<usize>,
    /// For an item, its keyword.
    pub kind: String,
    /// Only where the node declares one identifier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// No edit outside the owner changes it.
    pub relative: Option<(u32, u32)>,
    pub absolute: (u32, u32),
}

impl Session {
    /// The nodes written in a file, from items down to expressions, patterns and types. Owners come before what they own.
    pub fn spans(&self, file: &Path) -> Answer<Node> {
        self.answer(|context| spans(context, file))
    }
}

fn spans(context: Context<'_>, file: &Path) -> Outcome<Vec<Node>> {
    let file = context.file(file)?;
    let edition = context.crates_near(file.path(context.db)).first().map_or(Edition::E2024, |krate| krate.edition);
    let nodes = file_nodes(context.db, file, edition).into_iter().enumerate().map(|(id, node)| Node {
        id,
        owner: node.owner,
        kind: node.kind,
        name: node.name.map(|name| name.to_string()),
        relative: node.relative.map(|span| (span.start, span.end)),
        absolute: node.absolute,
    });
    Ok(nodes.collect())
}
