//! Between definitions and places in text. It reads placements, so the only semantic queries that call it
//! are those that need the value of a `line!()` or a `column!()`.

#![expect(clippy::disallowed_methods, reason = "the ban covers its callers, but for a `line!()` in a constant")]

mod coordinates;
mod docs;
mod locate;
mod spans;
mod text;
mod written;

pub use coordinates::{coordinate_at, coordinate_value, is_coordinate};
pub use docs::{docs, has_unread_docs};
pub use locate::{Located, locate};
pub use spans::{call_output, item_span, name_span, node_span};
pub use text::{fully_expanded, source_text};
pub(crate) use written::origin_of;
pub use written::{FileRange, Step, Written, written};
