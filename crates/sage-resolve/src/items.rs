//! From a definition's id back to its item. It works the same in an indexed crate, reading only the files on the way.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sage_ir::id::{CallKey, CrateId, DefId, ItemKey};
use sage_ir::item::{Item, ItemKind};
use sage_ir::source::{CallSite, Callee, Expansion, ParsedFile};
use sage_ir::tokens::placeless;
use sage_syntax::{Symbol, Token, stable_hash, string_value, sym, trees};

use crate::fact::Fingerprint;
use crate::facts::{ancestors, entry};
use crate::macros::expansion_items;
use crate::map::{Container, DERIVED_IMPL, DefEntry};
use crate::{Db, DefFlags, DefKind, def_info, fact, query};

/// A crate's root, a block and a variant have none. Whoever asks depends on all of the item's tokens.
pub fn item_of(db: &dyn Db, def: DefId) -> Option<Item<'_>> {
    *whole_item(db, def)
}

/// The item's tokens up to its body.
pub fn header_of(db: &dyn Db, def: DefId) -> &[Token] {
    item_header(db, def).map_or(&[], |item| item.header(db))
}

fact! {
    about("the code of {}", def);
    fingerprint = whole_fingerprint;
    fn whole_item<'db>(db, def) -> Option<Item<'db>> {
        find_item(db, def)
    }
}

fact! {
    about("the header of {}", def);
    fingerprint = header_fingerprint;
    /// For a reader that looks at nothing but the item's header, its kind, and whether it has a body.
    pub(crate) fn item_header<'db>(db, def) -> Option<Item<'db>> {
        find_item(db, def)
    }
}

fact! {
    about("the rules of {}", def);
    fingerprint = rules_fingerprint;
    /// For a reader that looks at nothing but what a macro does.
    pub(crate) fn item_rules<'db>(db, def) -> Option<Item<'db>> {
        find_item(db, def)
    }
}

fn whole_fingerprint<'db>(db: &'db dyn Db, item: &Option<Item<'db>>) -> Fingerprint {
    Fingerprint::of(&item.map(|item| (hash_with_places(item.header(db)), hash_with_places(item.body(db)))))
}

fn header_fingerprint<'db>(db: &'db dyn Db, item: &Option<Item<'db>>) -> Fingerprint {
    Fingerprint::of(
        &item.map(|item| (hash_with_places(item.header(db)), item.outline(db).kind, item.outline(db).has_body)),
    )
}

fn rules_fingerprint<'db>(db: &'db dyn Db, item: &Option<Item<'db>>) -> Fingerprint {
    // The function of a proc macro is known by its attributes alone.
    let rules = |item: Item<'db>| if item.outline(db).kind == ItemKind::Function { &[] } else { item.body(db) };
    Fingerprint::of(&item.map(|item| (item.outline(db), stable_hash(placeless(rules(item))))))
}

fn hash_with_places(tokens: &[Token]) -> u64 {
    stable_hash(tokens.iter().copied())
}

fn find_item(db: &dyn Db, def: DefId) -> Option<Item<'_>> {
    match entry(db, def).item? {
        (container, DERIVED_IMPL) => container_items(db, container).first().copied(),
        (container, key) => item_in(db, container, key),
    }
}

pub(crate) fn item_in(db: &dyn Db, container: Container, key: ItemKey) -> Option<Item<'_>> {
    items_by_key(db, container).get(&key).copied()
}

query! {
    fn items_by_key<'db>(db, container: Container) -> FxHashMap<ItemKey, Item<'db>> {
        container_items(db, container).iter().map(|item| (item.key(db), *item)).collect()
    }
}

pub(crate) fn container_items(db: &dyn Db, container: Container) -> &[Item<'_>] {
    let items = match container {
        Container::File(loader) => loaded_file(db, loader).map(|file| &file.items(db)[..]),
        Container::Inside(owner) => item_of(db, owner).map(|owner| owner.members(db)),
        Container::Output(owner, call) => {
            item_expansion(db, owner, call).and_then(|call| Some(&expansion_items(db, call).as_ref().ok()?.items[..]))
        }
        Container::Exports(owner) => item_of(db, owner).map(|owner| owner.exported_macros(db)),
        Container::Code(owner) => Some(&crate::body::expanded(db, owner).items[..]),
    };
    items.unwrap_or_default()
}

/// The path of the file that a module or an `include!` loads.
pub(crate) fn loaded_path(db: &dyn Db, loader: DefId) -> Option<PathBuf> {
    Some(entry(db, loader).extras().file.as_ref()?.absolute(db, loader.krate))
}

pub(crate) fn loaded_file(db: &dyn Db, loader: DefId) -> Option<ParsedFile<'_>> {
    Some(parsed_file(db, loader.krate, &loaded_path(db, loader)?))
}

#[expect(clippy::disallowed_methods, reason = "it gives the file's items, and not its text")]
pub(crate) fn parsed_file<'db>(db: &'db dyn Db, krate: CrateId, path: &Path) -> ParsedFile<'db> {
    db.file(path).parsed(db, db.graph()[krate].edition)
}

/// The inner attributes and doc comments at the top of a module's own file, counted from that file's start.
pub fn preamble_of(db: &dyn Db, module: DefId) -> &[Token] {
    loaded_file(db, module).map_or(&[], |file| file.preamble(db))
}

/// The same without places and doc comments, so that only an edit of an attribute changes it.
pub fn bare_preamble_of(db: &dyn Db, module: DefId) -> &[Token] {
    loaded_file(db, module).map_or(&[], |file| file.bare_preamble(db))
}

/// The module, impl, trait, extern block or body whose text holds an item once macros are expanded. With it comes what
/// stands there as written: the item, or the call that generated or included it.
pub fn holder_of(db: &dyn Db, mut def: DefId) -> Option<(DefId, DefId)> {
    loop {
        def = match entry(db, def).item?.0 {
            Container::Output(call, _) => call,
            Container::File(call) if def_info(db, call).kind != DefKind::Module => call,
            container => return Some((container.holder(), def)),
        };
    }
}

/// The file in which an item, or the outermost call that generated it, is written.
pub fn path_holding(db: &dyn Db, def: DefId) -> Option<PathBuf> {
    loaded_path(db, loader_holding(db, def)?)
}

/// The module or the `include!` that loads that file.
pub(crate) fn loader_holding(db: &dyn Db, mut def: DefId) -> Option<DefId> {
    loop {
        match entry(db, def).item?.0 {
            Container::File(loader) => return Some(loader),
            container => def = container.holder(),
        }
    }
}

/// The module whose file holds an item, or the outermost call that generated or included it.
pub(crate) fn module_file_holding(db: &dyn Db, mut def: DefId) -> Option<DefId> {
    loop {
        def = loader_holding(db, def)?;
        let is_in_body = || ancestors(db, def).any(|outer| def_info(db, outer).kind == DefKind::Block);
        if def_info(db, def).kind == DefKind::Module && !is_in_body() {
            return Some(def);
        }
    }
}

/// The macros that an item came out of, the innermost first. For a call in a body, all that the body calls.
pub fn generating_macros(db: &dyn Db, mut def: DefId) -> Vec<DefId> {
    let mut macros = Vec::new();
    while let DefEntry { item: Some((container, _)), info, .. } = entry(db, def)
        && info.flags.contains(DefFlags::GENERATED)
    {
        def = container.holder();
        match container {
            Container::Output(_, key) => {
                let outputs = entry(db, def).extras().outputs.iter();
                macros.extend(outputs.filter(|output| output.key == *key).map(|output| output.callee));
            }
            Container::Code(_) => {
                macros.extend(crate::body::expanded(db, def).calls.iter().filter_map(|it| it.callee()))
            }
            _ => {}
        }
    }
    macros
}

/// The ABI of the extern block that holds a foreign item, without quotes.
pub fn foreign_abi(db: &dyn Db, mut def: DefId) -> Option<Symbol> {
    while def_info(db, def).kind != DefKind::ExternBlock {
        def = entry(db, def).item?.0.holder();
    }
    let tokens = header_of(db, def);
    let (keyword, _) = trees(tokens).find(|(_, tree)| tree[0].is_word(sym::EXTERN))?;
    let written = tokens[keyword + 1..].iter().find(|token| !token.is_invisible()).and_then(string_value);
    Some(Symbol::new(written.as_deref().unwrap_or("C")))
}

/// The expansion of an item's own call, attribute or derive.
pub(crate) fn item_expansion(db: &dyn Db, owner: DefId, key: CallKey) -> Option<Expansion<'_>> {
    let output = entry(db, owner).extras().outputs.iter().find(|output| output.key == key)?;
    let site = CallSite::Item(item_of(db, owner)?);
    Some(Expansion::new(db, owner, site, key, output.kind, callee(db, owner.krate, output.callee)))
}

pub(crate) fn callee(db: &dyn Db, caller: CrateId, def: DefId) -> Callee<'_> {
    Callee { def, item: (def.krate == caller).then(|| *item_rules(db, def)).flatten() }
}
