//! The names part of a crate's index: its collections, written out record by record.
//!
//! It holds no positions and no docs. Those are read from the one file that an answer points into.

use sage_index::{IndexWriter, Section};
use sage_ir::id::{CrateId, DefId};

use crate::def::{DefFlags, DefKind};
use crate::facts::{build_output, lang_items, members, outer_maps};
use crate::macros::macro_of;
use crate::{CrateKey, Db, crate_impls};

pub(crate) const ENTRIES: Section = Section("entries");
pub(crate) const SCOPES: Section = Section("scopes");
pub(crate) const MEMBERS: Section = Section("members");
pub(crate) const MACROS: Section = Section("macros");
pub(crate) const HEADER: Section = Section("header");
pub(crate) const FILES: Section = Section("files");
pub(crate) const DEFS: Section = Section("defs");
pub(crate) const IMPLS: Section = Section("impls");
pub(crate) const LANG_ITEMS: Section = Section("lang items");

/// The crate must be live in `db`. Returns false if the result is degraded: it may then be used, but never stored.
pub fn write_index(db: &dyn Db, krate: CrateId, writer: &mut IndexWriter) -> bool {
    let (root, impls) = (DefId::root(krate), crate_impls(db, krate));
    let mut maps = outer_maps(db, krate);
    let defs: Vec<u64> = maps.iter().flat_map(|map| &map.order).map(|def| def.hash).collect();
    let Some(whole) = maps.first() else { return false };
    writer.put(HEADER, root.hash, &whole.header);
    writer.put(FILES, root.hash, &whole.files);
    writer.put(DEFS, root.hash, &defs);
    writer.put(IMPLS, root.hash, impls);
    writer.put(LANG_ITEMS, root.hash, lang_items(db, CrateKey::new(db, krate)));

    // An impl in a function's body can be reached from outside, and through it the blocks around it.
    let mut written: rustc_hash::FxHashSet<u64> = defs.into_iter().collect();
    for def in impls.list.iter().flat_map(|def| crate::facts::ancestors(db, *def).collect::<Vec<_>>().into_iter().rev())
    {
        let home = db.homes().0.get(&def).map(|home| *home);
        let map = match home {
            _ if written.contains(&def.hash) => None,
            Some(crate::map::Home::Code(owner)) => crate::body::expanded(db, owner).blocks.as_deref(),
            Some(crate::map::Home::Members(owner)) => {
                Some(crate::collect::collect_members(db, crate::DefKey::new(db, owner)))
            }
            _ => None,
        };
        written.extend(map.iter().flat_map(|map| &map.order).map(|def| def.hash));
        maps.extend(map);
    }

    for map in &maps {
        map.scopes.iter().for_each(|(module, scope)| writer.put(SCOPES, module.hash, scope));
        for (def, entry) in &map.entries {
            writer.put(ENTRIES, def.hash, entry);
            match entry.info.kind {
                DefKind::Macro(_) => writer.put(MACROS, def.hash, &macro_of(db, *def).definition),
                DefKind::Impl | DefKind::Trait | DefKind::Enum if !entry.info.flags.contains(DefFlags::DERIVED) => {
                    // Members that are not written out are collected again when they are asked for.
                    let members = members(db, *def);
                    if members.list.iter().all(|member| written.contains(&member.def.hash)) {
                        writer.put(MEMBERS, def.hash, members);
                    }
                }
                _ => {}
            }
        }
    }
    build_output(db, krate).failure.is_none() && !maps.iter().any(|map| map.is_degraded)
}
