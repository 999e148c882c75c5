//! The hash that tells, across processes, whether an item's own code has changed.

use std::hash::{Hash, Hasher};

use sage_ir::id::DefId;
use sage_resolve::{Db, item_of};
use sage_syntax::TokenKind;

/// All that an item's findings, and those of the items in its blocks, depend on beside the interfaces of its crate and
/// of that crate's dependencies. No position or comment goes into it.
pub fn code_key(db: &dyn Db, def: DefId) -> u64 {
    let mut bytes = Bytes::default();
    def.hash.hash(&mut bytes);
    let Some(item) = item_of(db, def) else { return bytes.finish() };
    // Members have keys of their own.
    let body = if item.outline(db).kind.has_members() { &[] } else { item.body(db) };
    for token in item.header(db).iter().chain(body) {
        (token.kind, token.spacing, token.edition, token.mark).hash(&mut bytes);
        match token.kind {
            TokenKind::Doc { .. } | TokenKind::Punct(_) | TokenKind::Open(_) | TokenKind::Close(_) => {}
            TokenKind::DollarCrate => token.crate_number().hash(&mut bytes),
            _ => token.symbol().as_str().hash(&mut bytes),
        }
    }
    bytes.finish()
}

/// Hashing them at once is several times faster than piece by piece.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0)
    }
}
