//! An error as one of cargo's `compiler-message` lines.

use std::path::Path;

use sage_analysis::{CheckedTarget, Diagnostic, Span};
use serde_json::{Value, json};

use super::human;

/// `folder` is what the error's paths count from. Cargo's count from the workspace's `root`.
pub fn message(diagnostic: &Diagnostic, folder: &Path, root: &Path) -> Value {
    let span = |span: &Span| span_object(span, folder, root);
    let mut primary = span(&diagnostic.span);
    primary["label"] = json!(diagnostic.label);
    let mut children = Vec::new();
    if let Some((code, outermost)) = diagnostic.generated_code.as_ref().zip(diagnostic.generated.last()) {
        let mut call = span(&code.call);
        call["is_primary"] = json!(false);
        primary["expansion"] = json!({ "span": call, "macro_decl_name": outermost.to_string(), "def_site_span": null });
        children.push(child("note", &format!("the generated code is `{}`", code.text.trim()), &[]));
    }
    for suggestion in &diagnostic.suggestions {
        let mut edit = span(&suggestion.span);
        edit["suggested_replacement"] = json!(suggestion.replacement);
        edit["suggestion_applicability"] = json!("MaybeIncorrect");
        children.push(child("help", &suggestion.message, &[edit]));
    }
    let CheckedTarget { package, version, folder, name, kind, root_file, edition, .. } = &diagnostic.target;
    let crate_type = if matches!(kind.as_str(), "lib" | "proc-macro") { kind } else { "bin" };
    json!({
        "reason": "compiler-message",
        "package_id": format!("path+file://{}#{package}@{version}", folder.display()),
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
            "level": "error",
            "code": diagnostic.code.as_ref().map(|code| json!({ "code": code, "explanation": null })),
            "message": diagnostic.message,
            "spans": [primary],
            "children": children,
            "rendered": human::render(diagnostic, false),
        },
    })
}

fn child(level: &str, message: &str, spans: &[Value]) -> Value {
    json!({ "level": level, "code": null, "message": message, "spans": spans, "children": [], "rendered": null })
}

fn span_object(span: &Span, folder: &Path, root: &Path) -> Value {
    let file = folder.join(&span.start.file);
    let line = |(index, text): (usize, &String)| {
        let start = if index == 0 { span.start.column as usize } else { 1 };
        let end = if index + 1 == span.lines.len() { span.end_column as usize } else { text.chars().count() + 1 };
        json!({ "text": text, "highlight_start": start, "highlight_end": end })
    };
    json!({
        "file_name": file.strip_prefix(root).unwrap_or(&file).to_string_lossy(),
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
