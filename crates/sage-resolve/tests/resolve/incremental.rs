//! After any edits, every answer equals that of a database that has seen only the last text.

use std::path::Path;

use sage_ir::Db as _;
use sage_resolve::testing::crate_id;
use sage_resolve::*;

use crate::support::*;

const LINES: &[&str] = &[
    "// a comment",
    "use inner::*;",
    "use inner::Shape::{self, Round};",
    "pub use inner::area as size;",
    "mod inner { pub use super::*; pub enum Shape { Round, Flat(u8) } pub fn area() {} }",
    "macro_rules! make { ($name:ident) => { #[derive(Clone)] pub struct $name; fn area() { $name; } } }",
    "macro_rules! make { ($name:ident) => { const $name: u8 = 0; } }",
    "macro_rules! define { () => { macro_rules! make { ($name:ident) => { mod $name {} } } } }",
    "define!();",
    "make!(Made);",
    "#[derive(Clone)] struct Round;",
    "#[cfg(any())] fn area() {}",
    "impl Made { fn new(size: u8) -> Self { area(); size; Made } }",
    "fn user(shape: Shape) { match shape { Round => size(), Made => { make!(Local); Local } } }",
    "fn blocks() { use Shape::*; fn nested() { Flat(1); area() } let area = 1; format_args!(\"{area}\"); }",
];

fn answers(db: &Database) -> Vec<String> {
    let describe = |def| {
        let place = name_span(db, def)
            .and_then(|span| written(db, span))
            .map(|found| (found.range.start, found.generated.len()));
        let resolved = resolved_body(db, def);
        let paths: Vec<_> = resolved.code.paths.iter().map(|(path, _)| resolved.path(path)).collect();
        format!("{def:?} {:?} {place:?} {:?} {paths:?} {:?}", def_info(db, def), resolved.code, resolved.diagnostics)
    };
    let located = |offset| format!("{:?}", locate(db, crate_id("main"), db.file(Path::new(MAIN)), offset));
    all_defs(db).into_iter().map(describe).chain((0..main_text(db).len() as u32).step_by(23).map(located)).collect()
}

fn mutate(random: &mut fastrand::Rng, lines: &mut Vec<String>) {
    let (at, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
    match random.u8(..5) {
        0 | 1 => lines.insert(at, LINES[random.usize(..LINES.len())].to_owned()),
        2 if lines.len() > 4 => drop(lines.remove(at)),
        3 => lines.swap(at, other),
        _ if lines[at].is_empty() => {}
        _ => {
            let line = &mut lines[at];
            line.remove(random.usize(..line.len()));
        }
    }
}

#[test]
fn random_edits_give_the_answers_of_a_fresh_database() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut lines: Vec<String> = LINES.iter().map(|line| (*line).to_owned()).collect();
        let mut db = database(&lines.join("\n"));
        for step in 0..30 {
            mutate(&mut random, &mut lines);
            let text = lines.join("\n");
            db.set_file(Path::new(MAIN), Ok(text.clone()));
            // Some revisions go unasked, as they do in an editor.
            if random.u8(..4) > 0 {
                assert!(answers(&db) == answers(&database(&text)), "seed {seed}, step {step}:\n{text}");
            }
        }
    }
}
