//! Between definitions and places in text. Only this module reads placements, and no semantic query calls it.

mod docs;
mod locate;
mod spans;
mod structure;
mod text;
mod written;

pub use docs::docs;
pub use locate::{Located, locate};
pub use spans::{call_output, item_span, name_span, node_span};
pub(crate) use structure::loaders;
pub use structure::{
    block_defs, crate_files, derived_impls, file_defs, inactive_condition, inactive_file, nested_defs, outer_defs,
    proc_macro_for, scope_defs,
};
pub use text::{fully_expanded, source_text};
pub(crate) use written::origin_of;
pub use written::{FileRange, Step, Written, written};
