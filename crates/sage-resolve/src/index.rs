//! The names part of a crate's index: its collections, written out record by record.
//!
//! It holds no positions and no docs. Those are read from the one file that an answer points into.

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use sage_index::{IndexFile, IndexWriter, Key, KeyHasher, Section};
use sage_ir::id::CrateId;
use sage_ir::item::interface_of_items;

use crate::def::{DefFlags, DefKind};
use crate::facts::{ancestors, build_output, crate_map, lang_items, map_of, members, outer_maps};
use crate::items::container_items;
use crate::macros::macro_of;
use crate::map::{Container, DERIVED_IMPL, DefMap, StoredPath};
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
const GENERATED: Section = Section("generated");

/// The crate must be live in `db`. Returns false if the result is degraded: it may then be used, but never stored.
pub fn write_index(db: &dyn Db, krate: CrateId, writer: &mut IndexWriter) -> bool {
    let maps = outer_maps(db, krate);
    writer.put(LANG_ITEMS, 0, lang_items(db, CrateKey::new(db, krate)));
    for (def, entry) in maps.iter().flat_map(|map| &map.entries) {
        match entry.info.kind {
            DefKind::Macro(_) => writer.put(MACROS, def.hash, &macro_of(db, *def).definition),
            DefKind::Impl | DefKind::Trait | DefKind::Enum if !entry.info.flags.contains(DefFlags::DERIVED) => {
                writer.put(MEMBERS, def.hash, members(db, *def));
            }
            _ => {}
        }
    }
    write_maps(db, krate, maps, true, writer)
}

/// As [`write_index`], but only what takes the whole crate to work out. The rest is read from the one file that has it.
pub fn write_summary(db: &dyn Db, krate: CrateId, writer: &mut IndexWriter) -> bool {
    let map = crate_map(db, krate);
    let mut generated = KeyHasher::default().with(&map.files);
    for (def, extras) in map.order.iter().map(|def| (*def, map.entries[def].extras())) {
        let is_builtin_derive = |key| map.entries.contains_key(&def.output(key).child(DERIVED_IMPL));
        for output in extras.outputs.iter().filter(|output| !is_builtin_derive(output.key)) {
            let made = interface_of_items(db, &[], container_items(db, Container::Output(def, output.key)));
            generated.push(&(def, made.skeleton, made.imports, made.details));
        }
        extras.problems.iter().for_each(|problem| generated.push(&(def, problem)));
    }
    writer.put(GENERATED, 0, &generated.finish());
    write_maps(db, krate, vec![map], false, writer)
}

/// A hash of what other items can learn from the outputs of a summary's item macros.
pub fn generated_interface(summary: &IndexFile) -> Option<Key> {
    summary.get(GENERATED, 0)
}

/// Every file that a live crate's modules were looked for in, found or not, relative to the crate's folder.
/// Those that its build script wrote are left out.
pub fn probed_files(db: &dyn Db, krate: CrateId) -> Vec<PathBuf> {
    let stored = crate_map(db, krate).probed.iter().map(|path| StoredPath::new(db, krate, path));
    stored.filter_map(|path| if let StoredPath::Package(path) = path { Some(path) } else { None }).collect()
}

fn write_maps<'db>(
    db: &'db dyn Db,
    krate: CrateId,
    mut maps: Vec<&'db DefMap>,
    is_whole: bool,
    writer: &mut IndexWriter,
) -> bool {
    let (modules, impls) = (crate_map(db, krate), crate_impls(db, krate));
    let defs: Vec<u64> = maps.iter().flat_map(|map| &map.order).map(|def| def.hash).collect();
    writer.put(HEADER, 0, &modules.header);
    writer.put(FILES, 0, &modules.files);
    writer.put(DEFS, 0, &(&defs, is_whole));
    writer.put(IMPLS, 0, impls);

    // An impl in a body can be reached from outside, and through it the blocks around it.
    let mut written: FxHashSet<u64> = defs.into_iter().collect();
    for def in impls.list.iter().flat_map(|def| ancestors(db, *def)) {
        if let Some(map) = (!written.contains(&def.hash)).then(|| map_of(db, def)).flatten() {
            written.extend(map.order.iter().map(|def| def.hash));
            maps.push(map);
        }
    }
    for map in &maps {
        map.scopes.iter().for_each(|(module, scope)| writer.put(SCOPES, module.hash, scope));
        map.entries.iter().for_each(|(def, entry)| writer.put(ENTRIES, def.hash, entry));
    }
    build_output(db, krate).failure.is_none() && !maps.iter().any(|map| map.is_degraded)
}
