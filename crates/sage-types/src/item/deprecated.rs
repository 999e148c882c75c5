//! `#[deprecated]` on fields, which are no definitions and so have no flags.

use rustc_hash::FxHashMap;
use sage_ir::code::NodeSpan;
use sage_ir::id::DefId;
use sage_resolve::{Deprecation, fact, resolved_signature};

use super::query;
use super::signature::written_fields;

fact! {
    about("the deprecated fields of {}", def);
    /// It is read from the source, so it is only for a field that [is deprecated](super::Field::is_deprecated).
    pub fn field_deprecation(db, def: DefId, index: u32) -> Option<Deprecation> {
        written_fields(db, def).and_then(|(owner, fields)| {
            deprecated_parts(db, owner).get(&fields.list.get(index as usize)?.span).copied()
        })
    }
}

query! {
    /// The fields and variants of a type that have the attribute.
    pub(super) fn deprecated_parts(db, def) -> FxHashMap<NodeSpan, Deprecation> {
        let parts = resolved_signature(db, def).code.annotated.iter();
        parts.filter_map(|part| Some((part.node, Deprecation::among(db, def, &part.attributes)?))).collect()
    }
}
