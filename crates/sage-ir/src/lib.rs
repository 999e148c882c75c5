//! Internal to Sage: spans, sources, items and code as written, the crate graph, and diagnostics as data.
//!
//! This crate knows nothing of name resolution.

pub mod attribute;
pub mod cfg;
pub mod code;
pub mod deferred;
pub mod diagnostic;
pub mod graph;
pub mod host;
pub mod id;
pub mod item;
pub mod lint;
pub mod lower;
pub mod nodes;
pub mod reads;
pub mod source;
pub mod span;
pub mod tokens;

#[salsa::db]
pub trait Db: salsa::Database {
    /// Fixed for the database's life: a changed manifest or build output means a new database.
    fn graph(&self) -> &graph::CrateGraph;

    fn host(&self) -> &dyn host::Host;

    /// The file at an absolute, normalised path. It is read on first use.
    fn file(&self, path: &std::path::Path) -> source::SourceFile;

    /// Every query calls this when it runs, for tests and statistics. Salsa's own events would cost a call for each look-up.
    fn note_execution(&self, query: &'static str, key: salsa::Id);
}
