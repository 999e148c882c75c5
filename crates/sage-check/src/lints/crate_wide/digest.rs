//! Hashes of usages, which tell whether an edit has changed anything that the lints about a whole crate read.

use sage_ir::id::{DefId, mix};
use sage_resolve::fact::Fingerprint;
use serde::{Deserialize, Serialize};

use super::usage::{Node, Relation, Usage};

/// Of one file's usage, or of all of a crate's.
#[derive(Copy, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsageDigest {
    /// Of all that counts beside an error, where no dead code is looked for.
    pub(super) declared: Fingerprint,
    /// Of the rest.
    pub(super) used: Fingerprint,
    pub(super) has_errors: bool,
    pub(super) is_incomplete: bool,
}

impl UsageDigest {
    pub fn of(usage: &Usage) -> UsageDigest {
        let Usage { nodes, marks, conditionals, has_errors, has_unchecked, is_incomplete } = usage;
        let (mut declared, mut used) = (Fingerprint::of(&(marks, conditionals)).0, u64::from(*has_unchecked));
        for Node { key, kind, parent, visible_in, name, flags, edges } in nodes {
            declared = mix(declared, Fingerprint::of(&(key, kind, parent, visible_in, name, flags)).0);
            used = mix(used, key.0);
            for edge @ (relation, _) in edges {
                let is_use =
                    matches!(relation, Relation::Uses | Relation::UsesName | Relation::Mentions | Relation::Names(_));
                let hash = if is_use { &mut used } else { &mut declared };
                *hash = mix(*hash, Fingerprint::of(edge).0);
            }
        }
        let (declared, used) = (Fingerprint(declared), Fingerprint(used));
        UsageDigest { declared, used, has_errors: *has_errors, is_incomplete: *is_incomplete }
    }

    /// From that of each file, with the module or the `include!` that loads it.
    pub fn of_all(files: impl Iterator<Item = (DefId, UsageDigest)>) -> UsageDigest {
        files.fold(UsageDigest::of(&Usage::default()), |all, (loader, file)| UsageDigest {
            declared: Fingerprint(mix(mix(all.declared.0, loader.hash), file.declared.0)),
            used: Fingerprint(mix(all.used.0, file.used.0)),
            has_errors: all.has_errors || file.has_errors,
            is_incomplete: all.is_incomplete || file.is_incomplete,
        })
    }
}
