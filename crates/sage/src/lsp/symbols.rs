//! The symbols of a file.

use sage_analysis::{Kind, OutlineItem, Position};
use serde_json::{Value, json};

use super::client::Reply;
use super::documents::Range;
use super::kinds::symbol_kind;
use super::question::Question;

pub fn in_document(question: &mut Question<'_>) -> Reply {
    let items = question.explained(question.session.outline(question.file));
    if question.abilities.nested_symbols {
        return Ok(nested(question, &items));
    }
    let mut list = Vec::new();
    flatten(question, &items, None, &mut list);
    Ok(list.into())
}

fn nested(question: &Question<'_>, items: &[OutlineItem]) -> Value {
    let symbol = |item: &OutlineItem| {
        json!({
            "name": name(item),
            "detail": item.inactive.as_ref().unwrap_or(&item.signature),
            "kind": symbol_kind(item.kind),
            "range": whole(question, item),
            "selectionRange": question.range(&item.location),
            "children": nested(question, &item.children),
        })
    };
    items.iter().filter(|item| is_written(item)).map(symbol).collect()
}

fn flatten(question: &Question<'_>, items: &[OutlineItem], container: Option<&str>, list: &mut Vec<Value>) {
    for item in items.iter().filter(|item| is_written(item)) {
        let location = json!({"uri": question.uri(&item.location), "range": whole(question, item)});
        let mut symbol = json!({"name": name(item), "kind": symbol_kind(item.kind), "location": location});
        container.into_iter().for_each(|container| symbol["containerName"] = container.into());
        list.push(symbol);
        flatten(question, &item.children, Some(name(item)), list);
    }
}

/// An outline is for moving about in the text, and a derived impl has none.
fn is_written(item: &OutlineItem) -> bool {
    item.generated.iter().all(|step| step.kind != sage_analysis::ExpansionKind::Derive)
}

/// The protocol allows no empty name.
fn name(item: &OutlineItem) -> &str {
    let own = if item.kind == Kind::Impl { "" } else { &item.name };
    [own, &item.signature].into_iter().find(|name| !name.is_empty()).unwrap_or("_")
}

/// From the line of its name to the end of its last.
fn whole(question: &Question<'_>, item: &OutlineItem) -> Range {
    let name = question.range(&item.location);
    let Some(last) = item.last_line else { return name };
    let end = question.session.line_end(&item.location.file, last.saturating_sub(1), question.abilities.encoding);
    Range { start: Position { character: 0, ..name.start }, end: end.max(name.end) }
}
