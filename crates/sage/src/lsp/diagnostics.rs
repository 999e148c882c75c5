//! Errors and warnings, and the quick fixes that come with them.

use lsp_server::ResponseError;
use sage_analysis::{Diagnostic, Label, Level, Report, Span, Status};
use serde_json::{Value, json};

use super::documents::Range;
use super::question::{Question, parameter};

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const HINT: u8 = 4;

const UNNECESSARY: u8 = 1;
const DEPRECATED: u8 = 2;

/// The lints whose spans are code that can go. Editors fade it.
const ABOUT_NEEDLESS_CODE: [&str; 19] = [
    "dead_code",
    "redundant_semicolons",
    "unreachable_code",
    "unreachable_patterns",
    "unused_assignments",
    "unused_attributes",
    "unused_braces",
    "unused_doc_comments",
    "unused_extern_crates",
    "unused_imports",
    "unused_labels",
    "unused_lifetimes",
    "unused_macro_rules",
    "unused_macros",
    "unused_mut",
    "unused_parens",
    "unused_qualifications",
    "unused_unsafe",
    "unused_variables",
];

/// All that needs no look at the rest of the crate.
pub fn list(question: &mut Question<'_>) -> Result<Vec<Value>, ResponseError> {
    let answer = question.session.file_report(question.file);
    let mut items = Vec::new();
    for report in &answer.results {
        items.extend(findings(report).flat_map(|found| marks(question, found)).map(|(_, item)| item));
        items.extend(
            report
                .worth_listing()
                .into_iter()
                .map(|place| hint(question.range(&place.span.start), format!("not checked: {}", place.why))),
        );
    }
    items.extend(answer.reason.filter(|_| answer.status == Status::Unknown).as_deref().map(unchecked));
    Ok(items)
}

/// The errors, then the warnings.
pub fn findings(report: &Report) -> impl Iterator<Item = &Diagnostic> {
    report.diagnostics.iter().chain(&report.warnings)
}

/// The protocol gives a diagnostic one range, so there is one for each primary span in the file.
pub fn marks(question: &Question<'_>, found: &Diagnostic) -> Vec<(Range, Value)> {
    let more = found.more_spans.iter().filter(|span| span.start.file == found.span.start.file);
    let shared = diagnostic(question, found);
    let mark = |span: &Span| {
        let (range, mut item) = (question.range(&span.start), shared.clone());
        item["range"] = json!(range);
        (range, item)
    };
    [&found.span].into_iter().chain(more).map(mark).collect()
}

/// An empty list would say that the file has no errors.
pub fn unchecked(reason: &str) -> Value {
    hint(Range::default(), format!("this file was not checked: {reason}"))
}

fn hint(range: Range, message: String) -> Value {
    json!({"range": range, "severity": HINT, "source": "sage", "message": message})
}

/// The whole crate is looked at only if one of the `crate_wide` findings on show is in the range.
pub fn quick_fixes(question: &mut Question<'_>, crate_wide: &[(Range, Value)]) -> Result<Vec<Value>, ResponseError> {
    let range: Range = parameter(question.params, "/range")?;
    let only: Option<Vec<&str>> = parameter(question.params, "/context/only")?;
    if only.is_some_and(|kinds| !kinds.contains(&"quickfix")) {
        return Ok(Vec::new());
    }
    let answer = if crate_wide.iter().any(|(shown, _)| shown.touches(range)) {
        question.session.full_file_report(question.file)
    } else {
        question.session.file_report(question.file)
    };
    let mut actions = Vec::new();
    for found in answer.results.iter().flat_map(findings).filter(|found| !found.suggestions.is_empty()) {
        let Some((_, touched)) = marks(question, found).into_iter().find(|(mark, _)| mark.touches(range)) else {
            continue;
        };
        actions.extend(found.suggestions.iter().map(|suggestion| {
            let edits: Value = suggestion.edits().map(|(span, text)| question.edit(&span.start, text)).collect();
            json!({
                "title": crate::listing::findings::title(suggestion),
                "kind": "quickfix",
                "diagnostics": [touched],
                "isPreferred": found.suggestions.len() == 1,
                "edit": {"changes": {question.uri(&suggestion.span.start): edits}},
            })
        }));
    }
    Ok(actions)
}

/// Without its range.
fn diagnostic(question: &Question<'_>, found: &Diagnostic) -> Value {
    let message = found.label.iter().fold(found.message.clone(), |message, label| format!("{message}\n{label}"));
    let severity = if found.level == Level::Error { ERROR } else { WARNING };
    let mut value = json!({"severity": severity, "source": "sage", "message": message});
    if !found.related.is_empty() {
        let related = |label: &Label| json!({"location": question.location(&label.span.start), "message": label.text});
        value["relatedInformation"] = found.related.iter().map(related).collect();
    }
    if let Some(code) = &found.code {
        value["code"] = code.as_str().into();
        let page =
            if code.starts_with('E') { format!("error_codes/{code}.html") } else { format!("rustc/?search={code}") };
        value["codeDescription"] = json!({"href": format!("https://doc.rust-lang.org/{page}")});
        if ABOUT_NEEDLESS_CODE.contains(&code.as_str()) {
            value["tags"] = json!([UNNECESSARY]);
        } else if code == "deprecated" {
            value["tags"] = json!([DEPRECATED]);
        }
    }
    value
}
