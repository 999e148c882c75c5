//! The narrow queries in front of the collections. Each reads the crate's index or summary, or else the live map.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sage_index::Section;
use sage_ir::cfg::{CfgOption, CfgSet};
use sage_ir::host::{BuildOutput, Outside};
use sage_ir::id::{CrateId, DefId};
use sage_ir::item::Detail;
use sage_ir::reads::{Read, trace};
use sage_syntax::{Symbol, sym};
use salsa::plumbing::AsId;
use serde::de::DeserializeOwned;

use crate::collect::{assumed, collect_crate, collect_members};
use crate::database::CrateKey;
use crate::def::{DefFlags, DefInfo, DefKind, Known, Member, Visibility};
use crate::map::{CrateFiles, CrateHeader, DefEntry, DefMap, Home, Problem, Scope};
use crate::{Db, IndexPart, Input, fact, index, item_of, query};

pub fn def_info(db: &dyn Db, def: DefId) -> &DefInfo {
    &entry(db, def).info
}

/// What kept the item, its macro calls or its file from being analysed.
pub fn problems(db: &dyn Db, def: DefId) -> &[Problem] {
    &entry(db, def).extras().problems
}

/// The nearest real module: itself, for a module.
pub fn module_of(db: &dyn Db, def: DefId) -> DefId {
    ancestors(db, def).find(|&def| def_info(db, def).kind == DefKind::Module).unwrap_or(DefId::root(def.krate))
}

/// The module or block in which the names in an item are looked up.
pub fn enclosing_scope(db: &dyn Db, def: DefId) -> DefId {
    let is_scope = |def: &DefId| matches!(def_info(db, *def).kind, DefKind::Module | DefKind::Block);
    ancestors(db, def).skip(1).find(is_scope).unwrap_or(DefId::root(def.krate))
}

/// The definition itself, then its parents.
pub fn ancestors(db: &dyn Db, def: DefId) -> impl Iterator<Item = DefId> {
    std::iter::successors(Some(def), |def| def_info(db, *def).parent)
}

pub(crate) fn indexed<T: DeserializeOwned>(db: &dyn Db, section: Section, def: DefId) -> Option<T> {
    db.index(def.krate, IndexPart::Names)?.get(section, def.hash)
}

/// From the crate's index or summary. A summary has nothing from below module level.
pub(crate) fn stored<T: DeserializeOwned>(db: &dyn Db, section: Section, def: DefId) -> Option<T> {
    if db.index(def.krate, IndexPart::Names).is_some() {
        return indexed(db, section, def);
    }
    if matches!(home_of(db, def), Home::Members(_) | Home::Code(_)) {
        return None;
    }
    db.summary(def.krate)?.get(db, section, def)
}

fn stored_of_crate<T: DeserializeOwned>(db: &dyn Db, section: Section, krate: CrateId) -> Option<T> {
    indexed(db, section, DefId::root(krate)).or_else(|| db.summary(krate)?.of_crate(db, section, krate))
}

/// The live map that holds a definition. There is none for the modules of an indexed crate.
pub(crate) fn map_of(db: &dyn Db, def: DefId) -> Option<&DefMap> {
    home_map(db, def, home_of(db, def))
}

fn home_of(db: &dyn Db, def: DefId) -> Home {
    db.homes().0.get(&def).map_or(Home::Crate, |home| *home)
}

fn home_map(db: &dyn Db, def: DefId, home: Home) -> Option<&DefMap> {
    let is_live = || db.index(def.krate, IndexPart::Names).is_none() && db.summary(def.krate).is_none();
    match home {
        Home::Crate => is_live().then(|| crate_map(db, def.krate)),
        Home::Members(owner) => Some(collect_members(db, owner)),
        Home::Code(owner) => crate::body::expanded(db, owner).blocks.as_deref(),
        Home::Assumed(owner) => Some(assumed::collect_assumed(db, owner)),
    }
}

/// Each of its readers would hold the reads of the whole pass, so those that can change are always asked again instead.
pub(crate) fn crate_map(db: &dyn Db, krate: CrateId) -> &DefMap {
    #[salsa::tracked]
    fn crate_map<'db>(db: &'db dyn Db, key: CrateKey<'db>) -> DefMap {
        db.note_execution("crate_map", key.as_id());
        trace(|| collect_crate(db, key.id(db))).0
    }
    if db.can_change(krate) {
        Read::VOLATILE.record();
    }
    crate_map(db, CrateKey::new(db, krate))
}

pub(crate) fn entry(db: &dyn Db, def: DefId) -> &DefEntry {
    def_entry(db, def)
}

fact! {
    about("the declaration of {}", def);
    fn def_entry(db, def) -> DefEntry {
        find_entry(db, def)
    }
}

fn find_entry(db: &dyn Db, def: DefId) -> DefEntry {
    let collected = |map: Option<&DefMap>| map?.entries.get(&def).cloned();
    let found = match stored::<DefEntry>(db, index::ENTRIES, def) {
        Some(entry) if entry.info.kind == DefKind::Inactive && db.is_assumed(def.krate) => {
            collected(home_map(db, def, Home::Assumed(def))).or(Some(entry))
        }
        entry => entry.or_else(|| collected(map_of(db, def))),
    };
    found.unwrap_or_else(|| {
        let (kind, parent) = (DefKind::Error, (!def.is_root()).then_some(DefId::root(def.krate)));
        let info = DefInfo {
            kind,
            name: sym::EMPTY,
            parent,
            visibility: Visibility::Public,
            flags: DefFlags::empty(),
            lang: None,
        };
        DefEntry { info, item: None, macro_scope: None, extras: None }
    })
}

fact! {
    about("the names in {}", module);
    pub(crate) fn scope(db, module) -> Scope {
        let Some(mut scope) = stored(db, index::SCOPES, module) else {
            return map_of(db, module).and_then(|map| map.scopes.get(&module).cloned()).unwrap_or_default();
        };
        if db.is_assumed(module.krate) {
            assumed::update_scope(db, module, &mut scope);
        }
        scope
    }
}

fact! {
    about("the preludes of {}", krate);
    pub(crate) fn header(db, krate: CrateId) -> CrateHeader {
        let live = || Some(map_of(db, DefId::root(krate))?.header.clone());
        stored_of_crate(db, index::HEADER, krate).or_else(live).unwrap_or_default()
    }
}

fact! {
    about("the files of {}", krate);
    pub(crate) fn stored_files(db, krate: CrateId) -> CrateFiles {
        let live = || Some(map_of(db, DefId::root(krate))?.files.clone());
        stored_of_crate(db, index::FILES, krate).or_else(live).unwrap_or_default()
    }
}

fact! {
    about("the members of {}", owner);
    /// Of an impl or a trait, with cfgs applied and macros expanded, or the variants of an enum.
    pub fn members(db, owner) -> Known<Member> {
        find_members(db, owner)
    }
}

fn find_members(db: &dyn Db, owner: DefId) -> Known<Member> {
    if let Some(members) = indexed(db, index::MEMBERS, owner) {
        return members;
    }
    let member = |def: DefId, info: &DefInfo| {
        let is_member =
            matches!(info.kind, DefKind::Function | DefKind::Const | DefKind::TypeAlias | DefKind::Variant(_));
        is_member.then_some(Member { name: info.name, kind: info.kind, def })
    };
    let info = def_info(db, owner);
    let as_written = !info.flags.contains(DefFlags::UNEXPANDED_ATTRIBUTE);
    match (info.kind, item_of(db, owner).map(|item| &item.outline(db).detail)) {
        (DefKind::Impl | DefKind::Trait, _) => {
            let map = collect_members(db, owner);
            let list = map.order.iter().filter_map(|def| member(*def, &map.entries[def].info)).collect();
            Known { list, complete: as_written && map.gaps.is_empty() }
        }
        (DefKind::Enum, Some(Detail::Enum(variants))) => {
            let defs = variants.iter().map(|variant| owner.child(variant.key));
            Known { list: defs.filter_map(|def| member(def, def_info(db, def))).collect(), complete: as_written }
        }
        _ => Known::default(),
    }
}

/// Every definition outside function bodies: modules, items, members, variants, and what `const _` holds.
/// It changes with almost any edit, so no body may read it.
pub fn crate_defs(db: &dyn Db, krate: CrateId) -> Vec<DefId> {
    if let Some(hashes) = indexed::<Vec<u64>>(db, index::DEFS, DefId::root(krate)) {
        return hashes.into_iter().map(|hash| DefId { krate, hash }).collect();
    }
    let Some(summary) = db.summary(krate) else {
        return outer_maps(db, krate).into_iter().flat_map(|map| &map.order).copied().collect();
    };
    defs_of_module_files(db, summary.module_files(db, krate))
}

/// The part of [`crate_defs`] that belongs to some of the module files of a summary.
pub fn defs_of_module_files(db: &dyn Db, modules: &[DefId]) -> Vec<DefId> {
    let in_file = |module: &DefId| db.summary(module.krate)?.get::<Vec<DefId>>(db, index::DEFS, *module);
    let mut defs: Vec<DefId> = modules.iter().filter_map(in_file).flatten().collect();
    let inner = with_inner_maps(db, defs.iter().filter_map(|def| inner_map(db, *def, def_info(db, *def))).collect());
    defs.extend(inner.into_iter().flat_map(|map| &map.order));
    defs
}

/// The live maps that hold [`crate_defs`].
pub(crate) fn outer_maps(db: &dyn Db, krate: CrateId) -> Vec<&DefMap> {
    with_inner_maps(db, map_of(db, DefId::root(krate)).into_iter().collect())
}

fn with_inner_maps<'db>(db: &'db dyn Db, mut maps: Vec<&'db DefMap>) -> Vec<&'db DefMap> {
    let mut next = 0;
    while let Some(&map) = maps.get(next) {
        next += 1;
        maps.extend(map.order.iter().filter_map(|def| inner_map(db, *def, &map.entries[def].info)));
    }
    maps
}

fn inner_map<'db>(db: &'db dyn Db, def: DefId, info: &DefInfo) -> Option<&'db DefMap> {
    match info.kind {
        DefKind::Impl | DefKind::Trait if !info.flags.contains(DefFlags::DERIVED) => {
            home_map(db, def, Home::Members(def))
        }
        DefKind::Const if info.name == sym::UNDERSCORE => home_map(db, def, Home::Code(def)),
        _ => None,
    }
}

/// `#[lang = name]`, as seen from a crate. Opens `core` first, and `alloc` and `std` only if it is not there.
pub fn lang_item(db: &dyn Db, from: CrateId, name: &str) -> Option<DefId> {
    let krate = &db.graph()[from];
    let of_std = [sym::CORE, sym::ALLOC, sym::STD].into_iter().filter_map(|name| std_crate(db, from, name));
    let declares_its_own = krate.is_std() || krate.dependency(sym::CORE).is_none();
    of_std.chain(declares_its_own.then_some(from)).find_map(|krate| lang_items(db, krate).get(name).copied())
}

query! {
    pub(crate) fn lang_items(db, krate: CrateId) -> FxHashMap<String, DefId> {
        indexed(db, index::LANG_ITEMS, DefId::root(krate)).unwrap_or_else(|| {
            let entries = outer_maps(db, krate).into_iter().flat_map(|map| &map.entries);
            entries.filter_map(|(def, entry)| Some((entry.info.lang?.as_str().to_owned(), *def))).collect()
        })
    }
}

/// `core`, `alloc` or `std`, as a crate sees it.
pub(crate) fn std_crate(db: &dyn Db, from: CrateId, name: Symbol) -> Option<CrateId> {
    let graph = db.graph();
    let is_it = |id: &CrateId| graph[*id].name == name && graph[*id].is_std();
    Some(from).filter(is_it).or_else(|| graph[from].dependencies.iter().map(|dependency| dependency.krate).rfind(is_it))
}

query! {
    /// The options that are set in a crate, its build script's included.
    pub fn crate_cfg(db, krate: CrateId) -> CfgSet {
        CfgSet(db.graph()[krate].cfg.iter().chain(&build_output(db, krate).cfg).copied().collect())
    }
}

query! {
    /// Its cfgs and its failure are in the key of all that is stored. Whoever reads a variable must note that.
    pub(crate) fn build_output(db, krate: CrateId) -> Arc<BuildOutput> {
        run_build_script(db, krate)
    }
}

#[expect(clippy::disallowed_methods, reason = "only `build_output` calls it")]
fn run_build_script(db: &dyn Db, krate: CrateId) -> Arc<BuildOutput> {
    let krate = &db.graph()[krate];
    if krate.has_build_script { db.host().build_output(krate) } else { Arc::default() }
}

/// The options that the crate's build script sets.
pub fn script_cfg(db: &dyn Db, krate: CrateId) -> &[CfgOption] {
    &build_output(db, krate).cfg
}

/// The values of `rustc-check-cfg` that the crate's build script gives. None if it failed.
pub fn script_check_cfg(db: &dyn Db, krate: CrateId) -> Option<&[String]> {
    let output = build_output(db, krate);
    output.failure.is_none().then_some(&output.check_cfg)
}

pub(crate) fn note_variable(db: &dyn Db, krate: CrateId, name: &str) {
    note_outside(db, krate, Outside::Variable(name.to_owned()));
}

/// What the macros of a crate that cannot change have read is vouched for by its index.
pub(crate) fn note_outside(db: &dyn Db, krate: CrateId, read: Outside) {
    if db.can_change(krate) || read == Outside::Unrepeatable {
        Input::Outside(krate, read).record(db);
    }
}

/// Whether a module declares or imports the name itself, and not through a glob.
pub fn is_named_in(db: &dyn Db, module: DefId, name: Symbol) -> bool {
    scope(db, module).names.contains_key(&name)
}
