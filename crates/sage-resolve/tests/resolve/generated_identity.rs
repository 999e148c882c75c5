//! Generated text is a source of its own, whose identity outlives moves and edits.

use sage_ir::id::DefId;
use sage_resolve::*;
use salsa::plumbing::AsId;

use crate::support::*;

/// One generated item, in a form that can be kept across revisions.
#[derive(Debug, PartialEq)]
struct Generated {
    def: DefId,
    source: salsa::Id,
    text: String,
    coordinates: (u32, u32),
}

/// The generated items, and the text of each one's calls, innermost first, with where the outermost starts.
fn generated(db: &Database) -> (Vec<Generated>, Vec<(Vec<String>, usize)>) {
    let main = main_text(db);
    let describe = |def: DefId| {
        let span = item_span(db, def)?;
        let (source, text) = (span.source.expansion()?.as_id(), source_text(db, span.source).to_owned());
        let steps = written(db, span)?.generated;
        let calls =
            steps.iter().map(|step| main[step.call.start as usize..step.call.end as usize].to_owned()).collect();
        Some((
            Generated { def, source, text, coordinates: (span.start, span.end) },
            (calls, steps.last()?.call.start as usize),
        ))
    };
    all_defs(db).into_iter().filter(|def| def_info(db, *def).kind != DefKind::Function).filter_map(describe).unzip()
}

const UNIT: &str = "macro_rules! unit { ($name:ident) => { #[derive(Clone)] struct $name; } }\n";

#[test]
fn a_repeated_expansion_is_the_same_source() {
    let mut db = database("#[derive(Clone)] struct Point { x: u8 }");
    let (before, _) = generated(&db);
    assert_eq!(generated(&db).0, before);
    edit(&mut db, "x: u8", "x: u8, y: u8");
    let (after, _) = generated(&db);
    assert_eq!((after[0].def, after[0].source), (before[0].def, before[0].source));
    assert!(after[0].text.contains("y:") && !before[0].text.contains("y:"));
}

#[test]
fn the_same_derive_twice_is_two_sources() {
    let mut db = database("#[derive(Clone, Clone)] struct Twice;");
    let (before, origins) = generated(&db);
    assert_ne!(before[0].source, before[1].source);
    assert_ne!(before[0].def, before[1].def);
    assert_eq!(before[0].text, before[1].text);
    assert_eq!([origins[0].1, origins[1].1], [9, 16]);
    edit(&mut db, "#[derive(Clone, Clone)]", "#[derive(Clone)]\n#[derive(Clone)]");
    let (after, origins) = generated(&db);
    assert_eq!(after, before);
    assert_eq!([origins[0].1, origins[1].1], [9, 26]);
}

#[test]
fn a_moved_origin_changes_only_the_link() {
    let mut db = database("#[derive(Clone)] struct Moved(u8);");
    let (before, origins) = generated(&db);
    edit(&mut db, "#[derive(Clone)] struct Moved(u8);", "fn above() {}\n#[derive(Clone)]\nstruct Moved(\n    u8\n);");
    let (after, moved) = generated(&db);
    assert_eq!(after, before);
    assert_eq!(moved[0], (vec!["Clone".to_owned()], origins[0].1 + "fn above() {}\n".len()));
}

#[test]
fn nested_expansions_keep_their_chain() {
    let mut db =
        database(&format!("{UNIT}macro_rules! outer {{ ($name:ident) => {{ unit!($name); }} }}\nouter!(Deep);"));
    let (before, origins) = generated(&db);
    assert_eq!(before.len(), 3, "the inner call, the struct and its impl");
    assert_eq!(origins[2].0, ["Clone", "unit!($name)", "outer!(Deep)"]);
    edit(&mut db, "outer!(Deep);", "unit!(Other);\nouter! { Deep }");
    let (after, moved) = generated(&db);
    assert_eq!(after[2..], before);
    assert_eq!(moved[4].1, main_text(&db).find("outer! {").unwrap());
}

#[test]
fn a_call_in_a_body_keeps_its_identity_when_statements_come_before_it() {
    let mut db = database(&format!("{UNIT}fn run() {{ unit!(Local); }}"));
    let (before, _) = generated(&db);
    edit(&mut db, "unit!(Local)", "let first = format_args!(\"\"); unit!(Local)");
    assert_eq!(before.len(), 2);
    assert_eq!(generated(&db).0, before);
}
