//! Internal to Sage: files of records that are read in place, and the store that keeps them by content.

mod file;
mod folders;
mod key;
mod layout;
mod store;
mod upkeep;
mod writer;

pub use file::IndexFile;
pub use key::{Key, KeyHasher};
pub use layout::Section;
pub use store::{Lock, Store};
pub use upkeep::{CacheInfo, Usage};
pub use writer::IndexWriter;
