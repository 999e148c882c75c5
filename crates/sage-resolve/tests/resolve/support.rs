//! A crate `main` on top of a very small std, and ways to look at it.

use std::path::Path;

use sage_ir::Db as _;
use sage_ir::id::DefId;
use sage_resolve::testing::{Fixture, crate_id};
use sage_resolve::*;

pub const MAIN: &str = "/main/lib.rs";

const STD: &str = r#"
//- /core/lib.rs
#![no_core]
pub mod clone {
    pub trait Clone { fn clone(&self) -> Self; }
    #[rustc_builtin_macro] pub macro Clone($item:item) {}
}
pub mod option { pub enum Option<T> { None, Some(T) } }
#[rustc_builtin_macro] pub macro test($item:item) {}
#[macro_export] #[rustc_builtin_macro] macro_rules! format_args { () => {} }
#[macro_export] #[rustc_builtin_macro] macro_rules! include { () => {} }
#[macro_export] #[rustc_builtin_macro] macro_rules! concat { () => {} }
#[macro_export] #[rustc_builtin_macro] macro_rules! cfg_select { () => {} }
pub mod u8 { pub const MAX: u8 = 255; }
//- /std/lib.rs
#![no_std]
pub use core::u8;
pub mod prelude {
    pub mod rust_2024 {
        pub use core::{cfg_select, clone::Clone, concat, format_args, include, option::Option::{self, *}, test};
    }
}
"#;

/// `files` starts with the text of `main`'s root, unless it starts with a header of its own.
pub fn fixture(files: &str) -> Fixture {
    let header = if files.trim_start().starts_with("//- ") { String::new() } else { format!("//- {MAIN}\n") };
    Fixture::new(&format!("{STD}{header}{files}"))
}

pub fn database(files: &str) -> Database {
    fixture(files).database()
}

pub fn main_text(db: &Database) -> String {
    db.file(Path::new(MAIN)).text(db).clone().unwrap()
}

/// Replaces the first `old` in `main`'s root.
pub fn edit(db: &mut Database, old: &str, new: &str) {
    let text = main_text(db);
    assert!(text.contains(old), "no `{old}` in {text}");
    db.set_file(Path::new(MAIN), Ok(text.replacen(old, new, 1)));
}

/// Every definition under `main`'s root file, owners first.
pub fn all_defs(db: &Database) -> Vec<DefId> {
    let mut pending = file_defs(db, crate_id("main"), db.file(Path::new(MAIN)));
    pending.reverse();
    let mut defs = Vec::new();
    while let Some(def) = pending.pop() {
        defs.push(def);
        pending.extend(nested_defs(db, def).into_iter().rev());
    }
    defs
}

pub fn def(db: &Database, name: &str) -> DefId {
    all_defs(db)
        .into_iter()
        .find(|def| def_info(db, *def).name.as_str() == name)
        .unwrap_or_else(|| panic!("no `{name}`"))
}

pub fn text<'db>(db: &'db Database, span: AbsoluteSpan<'db>) -> &'db str {
    &source_text(db, span.source)[span.start as usize..span.end as usize]
}

/// The queries that `work` executes, but for those that only parse, lower or find positions.
pub fn semantic_queries(db: &Database, work: impl FnOnce(&Database)) -> Vec<String> {
    db.record_executions();
    db.take_executions();
    work(db);
    db.take_executions()
        .into_iter()
        .filter(Execution::is_semantic)
        .map(|execution| execution.query.to_owned())
        .collect()
}

/// All but macro calls: an edit between the items of one is an edit inside that call.
pub fn resolve_everything(db: &Database) {
    for def in all_defs(db).into_iter().filter(|def| def_info(db, *def).kind != DefKind::MacroCall) {
        resolved_signature(db, def);
        resolved_body(db, def);
    }
}
