//! The names part of a crate's index: its collections, written out record by record.
//!
//! It holds no docs, and no positions but those of public names. The rest is read from the one file that an answer points into.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_index::{IndexWriter, Section};
use sage_ir::id::{CrateId, DefId};

use crate::def::{DefFlags, DefInfo, DefKind, Visibility, write_marks};
use crate::facts::{ancestors, build_output, crate_map, indexed, lang_items, map_of, members, outer_maps};
use crate::items::loaded_path;
use crate::macros::macro_of;
use crate::map::DefMap;
use crate::position::{FileRange, name_span, origin_of};
use crate::{Db, crate_impls, def_info, traits_declared_in};

pub(crate) const ENTRIES: Section = Section("entries");
pub(crate) const SCOPES: Section = Section("scopes");
pub(crate) const MEMBERS: Section = Section("members");
pub(crate) const MACROS: Section = Section("macros");
pub(crate) const HEADER: Section = Section("header");
pub(crate) const FILES: Section = Section("files");
pub(crate) const DEFS: Section = Section("defs");
pub(crate) const IMPLS: Section = Section("impls");
pub(crate) const LANG_ITEMS: Section = Section("lang items");
pub(crate) const DEPRECATIONS: Section = Section("deprecations");
pub(crate) const DIAGNOSTIC_NAMES: Section = Section("diagnostic names");
pub(crate) const FEATURES: Section = Section("features");
pub(crate) const TRAITS: Section = Section("traits");
const PLACES: Section = Section("places");

/// The crate must be live in `db`. Returns false if the result is degraded: it may then be used, but never stored.
#[expect(clippy::disallowed_methods, reason = "an index stores where names stand")]
pub fn write_index(db: &dyn Db, krate: CrateId, writer: &mut IndexWriter) -> bool {
    let maps = outer_maps(db, krate);
    writer.put(LANG_ITEMS, 0, lang_items(db, krate));
    let files = crate_map(db, krate).files.loaded.iter();
    let loaders: FxHashMap<_, _> =
        files.map(|(path, loader)| (db.file(&path.absolute(db, krate)), loader.hash)).collect();
    for (def, entry) in maps.iter().flat_map(|map| &map.entries) {
        let place = is_jumped_to(&entry.info).then(|| origin_of(db, name_span(db, *def)?)).flatten();
        if let Some((place, loader)) = place.and_then(|place| Some((place, loaders.get(&place.file)?))) {
            writer.put(PLACES, def.hash, &(loader, place.start, place.end));
        }
        write_marks(db, *def, &entry.info, writer);
        match entry.info.kind {
            DefKind::Module if is_prelude(db, &entry.info) => {
                writer.put(TRAITS, def.hash, traits_declared_in(db, *def))
            }
            DefKind::Macro(_) => writer.put(MACROS, def.hash, &macro_of(db, *def).definition),
            DefKind::Impl | DefKind::Trait | DefKind::Enum if !entry.info.flags.contains(DefFlags::DERIVED) => {
                writer.put(MEMBERS, def.hash, members(db, *def));
            }
            _ => {}
        }
    }
    write_maps(db, krate, maps, writer)
}

/// Whether it is one edition's prelude. Every process needs its traits, and finding them means following all its imports.
fn is_prelude(db: &dyn Db, module: &DefInfo) -> bool {
    let is_it = |parent: DefId| db.graph()[parent.krate].is_std() && def_info(db, parent).name.as_str() == "prelude";
    module.parent.is_some_and(is_it)
}

/// Processor intrinsics are thousands, and are seldom asked for.
fn is_jumped_to(info: &DefInfo) -> bool {
    info.visibility == Visibility::Public
        && !info.flags.intersects(DefFlags::TARGET_FEATURE | DefFlags::UNSTABLE)
        && !matches!(info.kind, DefKind::Inactive | DefKind::MacroCall | DefKind::Use | DefKind::Impl)
}

/// Where the name of a dependency's item was written, found without parsing its file.
#[expect(clippy::disallowed_methods, reason = "the ban covers its callers")]
pub fn stored_place(db: &dyn Db, def: DefId) -> Option<FileRange> {
    let (loader, start, end): (u64, u32, u32) = indexed(db, PLACES, def)?;
    Some(FileRange { file: db.file(&loaded_path(db, DefId { hash: loader, ..def })?), start, end })
}

fn write_maps<'db>(db: &'db dyn Db, krate: CrateId, mut maps: Vec<&'db DefMap>, writer: &mut IndexWriter) -> bool {
    let (modules, impls) = (crate_map(db, krate), crate_impls(db, krate));
    let defs: Vec<u64> = maps.iter().flat_map(|map| &map.order).map(|def| def.hash).collect();
    writer.put(HEADER, 0, &modules.header);
    writer.put(FILES, 0, &modules.files);
    writer.put(DEFS, 0, &defs);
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
