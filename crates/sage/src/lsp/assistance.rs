//! What the editor shows while one reads and types: hovers, signatures, hints and completions.

use std::path::{Path, PathBuf};

use sage_analysis::{Completion, HintKind, Hover, Kind, SignatureHelp, Status};
use serde_json::{Value, json};

use super::client::Reply;
use super::documents::Range;
use super::kinds::completion_kind;
use super::markdown;
use super::question::{Question, parameter};

pub fn hover(question: &mut Question<'_>) -> Reply {
    let answer = question.session.hover(&question.target()?);
    let text = match (answer.status, answer.reason) {
        (Status::Unknown, Some(reason)) => format!("Sage could not tell: {reason}"),
        _ if answer.results.is_empty() => return Ok(Value::Null),
        _ => answer
            .results
            .iter()
            .map(|hover| describe(hover, question.abilities.markdown))
            .collect::<Vec<_>>()
            .join("\n\n---\n\n"),
    };
    Ok(json!({"contents": question.markup(text)}))
}

fn describe(hover: &Hover, is_markdown: bool) -> String {
    let declaration = match (&hover.signature, &hover.ty) {
        (Some(signature), _) => signature.clone(),
        (None, Some(ty)) if hover.kind == Kind::Expression => ty.clone(),
        (None, Some(ty)) => format!("{}: {ty}", hover.name),
        (None, None) => hover.name.clone(),
    };
    let path = (hover.path != hover.name).then(|| format!("// {}", hover.path));
    let here = hover.instance.as_ref().or(hover.ty.as_ref()).filter(|here| !declaration.contains(*here));
    let lines = [path, Some(declaration.clone()), here.map(|here| format!("// here: {here}"))];
    let captures = hover.captures.iter().map(|capture| format!("// captures {capture}"));
    let code = lines.into_iter().flatten().chain(captures).collect::<Vec<_>>().join("\n");
    let text = if is_markdown {
        format!("{}\n\n{}", markdown::code(&code), markdown::docs(&hover.docs))
    } else {
        format!("{code}\n\n{}", hover.docs)
    };
    text.trim_end().to_owned()
}

pub fn signature_help(question: &mut Question<'_>) -> Reply {
    let found = question.session.signature_help(&question.target()?).results;
    let Some(first) = found.first() else { return Ok(Value::Null) };
    let signature = |help: &SignatureHelp| {
        let units = |bytes: usize| question.abilities.encoding.measure(&help.signature[..bytes]);
        let label = |bytes: &std::ops::Range<usize>| {
            if question.abilities.label_offsets {
                json!({"label": [units(bytes.start), units(bytes.end)]})
            } else {
                json!({"label": help.signature[bytes.clone()]})
            }
        };
        let parameters: Value = help.parameters.iter().map(label).collect();
        let summary = help.docs.split("\n\n").next().unwrap_or_default();
        json!({"label": help.signature, "parameters": parameters, "documentation": question.markup(summary.to_owned())})
    };
    let signatures: Value = found.iter().map(signature).collect();
    Ok(json!({"signatures": signatures, "activeSignature": 0, "activeParameter": first.active}))
}

pub fn inlay_hints(question: &mut Question<'_>) -> Reply {
    let range: Range = parameter(question.params, "/range")?;
    let lines = range.start.line.saturating_add(1)..=range.end.line.saturating_add(1);
    let hints = question.session.hints(question.file, lines).results.into_iter().map(|hint| {
        let position = question.range_in(question.file, hint.offset..hint.offset).start;
        match hint.kind {
            HintKind::Parameter => {
                json!({"position": position, "kind": 2, "label": format!("{}:", hint.text), "paddingRight": true})
            }
            _ => json!({"position": position, "kind": 1, "label": format!(": {}", hint.text)}),
        }
    });
    Ok(hints.collect())
}

/// The last completions, whose docs the client asks for one at a time.
#[derive(Default)]
pub struct Offered {
    file: Option<PathBuf>,
    list: Vec<Completion>,
}

impl Offered {
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub fn complete(&mut self, question: &mut Question<'_>) -> Reply {
        let target = question.target()?;
        *self = Offered { file: Some(question.file.to_owned()), list: question.session.complete(&target).results };
        let typed = self.list.first().map(|first| question.range_in(question.file, first.replaces.clone()));
        let item = |(index, completion): (usize, &Completion)| {
            let mut item = json!({
                "label": completion.text,
                "kind": completion_kind(completion.kind),
                "detail": completion.detail,
                "sortText": format!("{index:05}"),
                "filterText": completion.text.trim_start_matches("r#"),
                "textEdit": {"range": typed, "newText": completion.text},
                "data": index,
            });
            if completion.deprecated {
                item["tags"] = json!([1]);
            }
            if let Some((path, edit)) = &completion.import {
                item["labelDetails"] = json!({"description": format!("use {path}")});
                item["detail"] = format!("{} (use {path})", completion.detail).trim_start().into();
                item["additionalTextEdits"] = json!([question.replacement(edit)]);
            }
            item
        };
        // The names that need an import depend on what has been typed, so the client must ask again.
        Ok(json!({"isIncomplete": true, "items": self.list.iter().enumerate().map(item).collect::<Value>()}))
    }

    pub fn resolve(&self, question: &Question<'_>) -> Reply {
        let mut item = question.params.clone();
        let completion = item["data"].as_u64().and_then(|index| self.list.get(index as usize));
        let docs =
            completion.filter(|found| item["label"] == found.text).map(|found| question.session.completion_docs(found));
        if let Some(docs) = docs.filter(|docs| !docs.is_empty()) {
            item["documentation"] = question.markup(markdown::docs(&docs));
        }
        Ok(item)
    }
}
