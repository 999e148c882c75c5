//! Internal to Sage: files of records that are read in place, and the store that keeps them by content.

mod file;

pub use file::{IndexFile, IndexWriter, Section};
