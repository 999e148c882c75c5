//! An error or a warning as one of cargo's `compiler-message` lines, and what was not checked as a line beside those.

use std::path::Path;

use sage_analysis::{CheckedTarget, Diagnostic, Span};
use serde_json::{Value, json};

/// A report's paths count from `folder`, and cargo's from the workspace's `root`.
#[derive(Copy, Clone)]
pub struct Paths<'a> {
    pub folder: &'a Path,
    pub root: &'a Path,
}

pub fn unchecked(span: Option<&Span>, why: &str, paths: Paths<'_>) -> Value {
    let (file, start) = (span.map(|span| file_name(span, paths)), span.map(|span| &span.start));
    let (line, column) = (start.map(|start| start.line), start.map(|start| start.column));
    json!({ "reason": "sage-unchecked", "file": file, "line": line, "column": column, "why": why })
}

pub fn message(diagnostic: &Diagnostic, paths: Paths<'_>, rendered: String) -> Value {
    let span = |span: &Span| span_object(span, paths);
    let mut primary = span(&diagnostic.span);
    primary["label"] = json!(diagnostic.label);
    let mut children: Vec<Value> = diagnostic.notes.iter().map(|note| child("note", note, &[])).collect();
    if let Some((code, outermost)) = diagnostic.generated_code.as_ref().zip(diagnostic.generated.last()) {
        let mut call = span(&code.call);
        call["is_primary"] = json!(false);
        primary["expansion"] = json!({ "span": call, "macro_decl_name": outermost.to_string(), "def_site_span": null });
        children.push(child("note", &format!("the generated code is `{}`", code.text.trim()), &[]));
    }
    for suggestion in &diagnostic.suggestions {
        let edits = suggestion.edits().map(|(place, replacement)| {
            let mut edit = span(place);
            edit["suggested_replacement"] = json!(replacement);
            edit["suggestion_applicability"] = json!(suggestion.applicability);
            edit
        });
        children.push(child("help", &suggestion.message, &edits.collect::<Vec<_>>()));
    }
    let secondary = diagnostic.related.iter().map(|label| {
        let mut object = span(&label.span);
        (object["is_primary"], object["label"]) = (json!(false), json!(label.text));
        object
    });
    let spans: Vec<Value> =
        [primary].into_iter().chain(diagnostic.more_spans.iter().map(span)).chain(secondary).collect();
    let CheckedTarget { package_id, folder, name, kind, root_file, edition, .. } = &diagnostic.target;
    let crate_type = if matches!(kind.as_str(), "lib" | "proc-macro") { kind } else { "bin" };
    json!({
        "reason": "compiler-message",
        "package_id": package_id,
        "manifest_path": folder.join("Cargo.toml").to_string_lossy(),
        "target": {
            "kind": [kind],
            "crate_types": [crate_type],
            "name": name,
            "src_path": root_file.to_string_lossy(),
            "edition": edition,
        },
        "message": {
            "$message_type": "diagnostic",
            "level": diagnostic.level,
            "code": diagnostic.code.as_ref().map(|code| json!({ "code": code, "explanation": null })),
            "message": diagnostic.message,
            "spans": spans,
            "children": children,
            "rendered": rendered,
        },
    })
}

fn child(level: &str, message: &str, spans: &[Value]) -> Value {
    json!({ "level": level, "code": null, "message": message, "spans": spans, "children": [], "rendered": null })
}

fn file_name(span: &Span, Paths { folder, root }: Paths<'_>) -> String {
    let file = folder.join(&span.start.file);
    file.strip_prefix(root).unwrap_or(&file).to_string_lossy().into_owned()
}

fn span_object(span: &Span, paths: Paths<'_>) -> Value {
    let line = |(index, text): (usize, &String)| {
        let start = if index == 0 { span.start.column as usize } else { 1 };
        let end = if index + 1 == span.lines.len() { span.end_column as usize } else { text.chars().count() + 1 };
        json!({ "text": text, "highlight_start": start, "highlight_end": end })
    };
    json!({
        "file_name": file_name(span, paths),
        "byte_start": span.start.bytes.start,
        "byte_end": span.start.bytes.end,
        "line_start": span.start.line,
        "line_end": span.end_line,
        "column_start": span.start.column,
        "column_end": span.end_column,
        "address": span.start.address,
        "is_primary": true,
        "text": span.lines.iter().enumerate().map(line).collect::<Vec<_>>(),
        "label": null,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}
