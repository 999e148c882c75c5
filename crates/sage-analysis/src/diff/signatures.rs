//! A signature before and after a change, short enough to be read side by side.

use std::path::Path;

use sage_ir::attribute::each_attribute;
use sage_syntax::{Token, TokenKind};
use serde::Serialize;
use similar::{Algorithm, DiffTag};

use super::entries::{Entry, Form};
use crate::context::Context;
use crate::lines::{Lines, one_line, shortened};
use crate::written::files::file_module;
use crate::written::items::WrittenItem;

/// In bytes. Of a longer signature, such as that of a struct with many fields, only the lines that differ are given.
const LONGEST_WHOLE: usize = 240;

/// In characters.
const LONGEST_SHOWN: usize = 1000;

/// Each is on one line, with `…` for lines that are the same. Attributes are there only if they differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SignatureDiff {
    pub before: String,
    pub after: String,
}

/// An item without its body and its docs.
#[derive(PartialEq)]
pub(super) struct Header {
    attributes: Vec<String>,
    lines: Vec<String>,
}

/// The entry's, and then those of the items around it, where the change may be.
pub(super) fn headers(context: Context<'_>, file: &Path, entry: &Entry) -> Vec<Header> {
    let (db, file) = (context.db, context.db.file(file));
    let (text, Some(module)) = (Lines::of(db, file), file_module(context, file)) else { return Vec::new() };
    let edition = db.graph()[module.krate].edition;
    if entry.form == Form::Preamble {
        return vec![Header::of(text, 0, file.parsed(db, edition).preamble(db), &[])];
    }
    let around = WrittenItem::around(db, file, edition, entry.anchor).into_iter().rev();
    around.map(|item| Header::of(text, item.base, item.header, item.head())).collect()
}

impl Header {
    fn of(text: Lines<'_>, base: u32, attributes: &[Token], head: &[Token]) -> Header {
        let is_doc = |token: &Token| matches!(token.kind, TokenKind::Doc { .. });
        let written = |tokens: &[Token]| match (tokens.first(), tokens.last()) {
            (Some(first), Some(last)) => text.slice(base + first.start..base + last.end()),
            _ => "",
        };
        let attributes = each_attribute(attributes).filter(|attribute| !is_doc(&attribute[0]));
        let lines = head.split(is_doc).flat_map(|tokens| written(tokens).lines()).map(str::trim);
        Header {
            attributes: attributes.map(|attribute| one_line(written(attribute))).collect(),
            lines: lines.filter(|line| !line.is_empty() && !line.starts_with("//")).map(str::to_owned).collect(),
        }
    }

    fn shown_beside(&self, other: &Header) -> String {
        let attributes = self.attributes.iter().filter(|attribute| !other.attributes.contains(attribute));
        let mut lines: Vec<&str> = attributes.map(String::as_str).collect();
        let is_long = [self, other].iter().any(|it| it.lines.iter().map(String::len).sum::<usize>() > LONGEST_WHOLE);
        for operation in similar::capture_diff_slices(Algorithm::Myers, &other.lines, &self.lines) {
            let range = operation.new_range();
            if operation.tag() != DiffTag::Equal || !is_long {
                lines.extend(self.lines[range].iter().map(String::as_str));
                continue;
            }
            // The first line has the name, and the last what a function returns.
            let ends = range.map(|at| if at == 0 || at + 1 == self.lines.len() { &self.lines[at] } else { "…" });
            lines.extend(ends);
        }
        lines.dedup_by(|line, earlier| *line == "…" && *earlier == "…");
        shortened(one_line(&lines.join("\n")).trim_end_matches(';'), LONGEST_SHOWN)
    }
}

impl SignatureDiff {
    /// Of the innermost headers that differ.
    pub(super) fn of(before: &[Header], after: &[Header]) -> Option<SignatureDiff> {
        let shown = |(old, new): (&Header, &Header)| SignatureDiff {
            before: old.shown_beside(new),
            after: new.shown_beside(old),
        };
        before.iter().zip(after).map(shown).find(|diff| diff.before != diff.after)
    }
}
