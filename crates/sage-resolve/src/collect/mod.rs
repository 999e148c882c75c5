//! Collects definitions: walks items in the order of the text, loads module files and expands macros.
//!
//! Imports, globs and macros depend on one another, and this is the one place that solves that cycle. A call whose macro
//! is not yet known waits, and is tried again until nothing more changes. In code that rustc accepts a macro's path can
//! never change its meaning once it has one, so a call is expanded as soon as its macro is found.
//!
//! It reads only the outlines of items, so no move and no edit of a body runs it again. It follows no import but those
//! that the path of a macro needs.

pub(crate) mod assumed;
mod attributes;
mod budget;
mod calls;
mod declare;
mod eager;
mod modules;
mod outside;
mod summarised;
mod textual;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sage_ir::attribute::{Attributes, cfg_fault};
use sage_ir::cfg::CfgSet;
use sage_ir::diagnostic::Fault;
use sage_ir::graph::Crate;
use sage_ir::host::MacroKind;
use sage_ir::id::{CrateId, DefId};
use sage_ir::item::{Item, ItemKind};
use sage_ir::tokens::SimplePath;
use sage_syntax::{Symbol, Token};

use self::budget::Budget;
pub use self::budget::recursion_limit;
pub(crate) use self::calls::macro_or_failure;
pub(crate) use self::declare::{imported_name, scope_import};
use self::modules::Directory;
use self::summarised::Notes;
pub(crate) use self::summarised::{Collection, Lookups, collect_module_file, collect_whole_crate};
pub(crate) use self::textual::Link;
use self::textual::TextualScopes;
use crate::def::{DefFlags, DefInfo, DefKind, Visibility};
use crate::doubt::Doubt;
use crate::facts::{crate_cfg, enclosing_scope, entry};
use crate::lookup::GlobTables;
use crate::map::{Container, Declared, DefEntry, DefMap, Extras, Home, Problem, Scope};
use crate::{Db, def_info, item_of, query};

pub(crate) fn collect_crate(db: &dyn Db, krate: CrateId) -> DefMap {
    let mut collector = Collector::new(db, DefId::root(krate), Home::Crate, None);
    collector.crate_root();
    collector.finish()
}

query! {
    pub(crate) fn collect_members(db, owner) -> DefMap {
        let mut collector = Collector::new(db, owner, Home::Members(owner), entry(db, owner).macro_scope);
        if let Some(item) = item_of(db, owner) {
            let place =
                Place { parent: owner, ..Place::new(db, owner, enclosing_scope(db, owner), Container::Inside(owner)) };
            collector.items(&place, item.members(db), Link::OUTER);
        }
        collector.finish()
    }
}

pub(crate) struct Collector<'db> {
    db: &'db dyn Db,
    krate: &'db Crate,
    cfg: &'db CfgSet,
    home: Home,
    pub(crate) map: DefMap,
    /// The macros declared so far, which no query can give yet.
    macros: FxHashMap<DefId, Item<'db>>,
    textual: TextualScopes,
    /// Each entry's textual scope, until all calls are expanded and it can be named by its last macro.
    links: Vec<Link>,
    /// By the `use` that holds them.
    lone_imports: FxHashMap<DefId, Vec<LoneImport>>,
    waiting: VecDeque<Waiting<'db>>,
    found_macros: FxHashMap<(DefId, SimplePath, MacroKind), DefId>,
    glob_tables: GlobTables,
    pub(crate) budget: Budget,
    /// Whether a built-in macro has read a file, or a variable that cargo does not set.
    reads_outside: bool,
    notes: Option<Notes<'db>>,
}

/// Where the items of one list go.
#[derive(Clone)]
pub(crate) struct Place {
    parent: DefId,
    /// The module or block in which they are looked up, and declared unless they are members.
    scope: DefId,
    container: Container,
    /// None where it has not been needed yet.
    directory: Option<Rc<Directory>>,
    /// How many expansions of its file it lies in.
    depth: u32,
    /// What all of them get.
    flags: DefFlags,
}

impl Place {
    /// For a list inside `owner`, which has been collected already.
    pub(crate) fn new(db: &dyn Db, owner: DefId, scope: DefId, container: Container) -> Place {
        let flags = def_info(db, owner).flags & DefFlags::GENERATED;
        Place { parent: scope, scope, container, directory: None, depth: 0, flags }
    }

    /// For the attributes at the top of a module's own file.
    pub(crate) fn in_file(self, file: PathBuf) -> Place {
        Place { directory: Some(Directory::of_file(file, None, None)), ..self }
    }

    pub(crate) fn generated(self) -> Place {
        Place { flags: self.flags | DefFlags::GENERATED, ..self }
    }
}

/// An import of a lone name, which may be a `macro_rules!` that a waiting call has yet to declare.
#[derive(Copy, Clone)]
struct LoneImport {
    scope: DefId,
    /// The name that it binds.
    name: Symbol,
    link: Link,
}

/// An item whose macros are not all known yet.
#[derive(Clone)]
struct Waiting<'db> {
    def: DefId,
    item: Item<'db>,
    place: Place,
    link: Link,
    /// Where the macros that it declares will go in the textual scope.
    gap: Option<Link>,
}

impl<'db> Collector<'db> {
    /// `owner` is any definition of the crate.
    pub(crate) fn new(db: &'db dyn Db, owner: DefId, home: Home, outer_macro: Option<DefId>) -> Collector<'db> {
        Collector {
            db,
            krate: &db.graph()[owner.krate],
            cfg: crate_cfg(db, owner.krate),
            home,
            map: DefMap::default(),
            macros: FxHashMap::default(),
            textual: TextualScopes::new(outer_macro),
            links: Vec::new(),
            lone_imports: FxHashMap::default(),
            waiting: VecDeque::new(),
            found_macros: FxHashMap::default(),
            glob_tables: GlobTables::default(),
            reads_outside: false,
            notes: None,
            budget: if let Home::Code(owner) = home { Budget::for_code(db, owner) } else { Budget::default() },
        }
    }

    /// Returns the textual scope after them.
    fn items(&mut self, place: &Place, items: &[Item<'db>], link: Link) -> Link {
        items.iter().fold(link, |link, item| self.item(place, *item, link))
    }

    pub(crate) fn item(&mut self, place: &Place, item: Item<'db>, link: Link) -> Link {
        let outline = item.outline(self.db);
        let def = place.container.owner().child(item.key(self.db));
        let (kind, visibility) = (DefKind::MacroCall, Visibility::Public);
        let info = DefInfo {
            kind,
            name: outline.name,
            parent: Some(place.parent),
            visibility,
            flags: place.flags,
            lang: None,
        };
        self.add(def, info, Some((place.container, item.key(self.db))), link);
        if let Some(notes) = &mut self.notes
            && matches!(
                outline.kind,
                ItemKind::Module | ItemKind::MacroRules | ItemKind::MacroItem | ItemKind::ExternCrate
            )
        {
            notes.outward.push((def, item));
        }
        if let Some(fault) = self.cfg_fault(&outline.attributes) {
            self.fail_to_read(place, def, fault);
            return link;
        }
        let attributes = Attributes::of(&outline.attributes, self.cfg);
        if let Some(condition) = attributes.unmet_condition(self.cfg) {
            self.deactivate(place, def, outline, &attributes, condition);
            return link;
        }
        let calls = attributes.calls();
        let waiting = || Waiting { def, item, place: place.clone(), link, gap: None };
        if calls.iter().any(|call| call.kind == MacroKind::Attribute) {
            return self
                .wait(waiting(), !matches!(outline.kind, ItemKind::Function | ItemKind::Struct | ItemKind::Enum));
        }
        if !calls.is_empty() && outline.kind != ItemKind::MacroCall {
            self.wait(waiting(), false);
        }
        self.declare(place, def, item, &attributes, link)
    }

    /// Returns the textual scope after an item that was declared ahead of its place, which is `link`.
    pub(crate) fn reach(&mut self, def: DefId, link: Link) -> Link {
        if let DefInfo { kind: DefKind::Macro(_), name, .. } = *self.info(def) {
            return self.textual.declare(name, def, link);
        }
        let Some(mut imports) = self.lone_imports.remove(&def) else { return link };
        if let Some(index) = self.map.order.iter().rposition(|other| *other == def) {
            self.links[index] = link;
        }
        for import in &mut imports {
            import.link = link;
            self.find_textual(*import);
        }
        self.lone_imports.insert(def, imports);
        link
    }

    /// Gives the import the `macro_rules!` that its name means at its place, if there is one. Returns whether that is new.
    fn find_textual(&mut self, LoneImport { scope, name, link }: LoneImport) -> bool {
        let mut is_new = false;
        let declared = self.map.scopes.get_mut(&scope).and_then(|scope| scope.names.get_mut(&name));
        for declared in declared.into_iter().flatten() {
            if let Declared::Import(import) = declared
                && let (None, Some(name)) = (import.textual, import.path.lone_name())
            {
                import.textual = self.textual.find(self.db, link, name);
                is_new |= import.textual.is_some();
            }
        }
        is_new
    }

    /// Lets imports find the macros that calls have declared since. Returns whether any did.
    fn update_lone_imports(&mut self) -> bool {
        let (imports, mut has_changed) = (std::mem::take(&mut self.lone_imports), false);
        for &import in imports.values().flatten() {
            has_changed |= self.find_textual(import);
        }
        self.lone_imports = imports;
        if has_changed {
            self.glob_tables = GlobTables::default();
        }
        has_changed
    }

    fn wait(&mut self, mut waiting: Waiting<'db>, may_declare_macros: bool) -> Link {
        waiting.gap = may_declare_macros.then(|| self.textual.gap(waiting.link));
        let after = waiting.gap.unwrap_or(waiting.link);
        self.waiting.push_back(waiting);
        after
    }

    /// Expands the waiting calls whose macros can be found. With `give_up`, the rest then fail.
    pub(crate) fn settle(&mut self, give_up: bool) {
        while !self.waiting.is_empty() {
            if !self.pass(|_| false) && !self.update_lone_imports() {
                if !give_up {
                    return;
                }
                // An item that is analysed as written may yet declare what a call needs, so attributes go first.
                let db = self.db;
                if !self.pass(|waiting| waiting.item.outline(db).kind != ItemKind::MacroCall) {
                    self.pass(|_| true);
                }
            }
        }
    }

    /// Tries each waiting item once, and what it generates right after it. Returns whether any got further.
    fn pass(&mut self, must_finish: impl Fn(&Waiting<'db>) -> bool) -> bool {
        let (mut queue, mut stuck) = (std::mem::take(&mut self.waiting), VecDeque::new());
        let (mut progress, mut generated) = (false, 0_usize);
        while let Some(waiting) = queue.pop_front() {
            let is_last_chance = generated == 0 && must_finish(&waiting);
            generated = generated.saturating_sub(1);
            let Some(after) = self.attempt(&waiting, is_last_chance) else {
                stuck.push_back(waiting);
                continue;
            };
            progress = true;
            if let Some(gap) = waiting.gap {
                self.textual.fill(gap, after);
            }
            generated += self.waiting.len();
            self.waiting.drain(..).rev().for_each(|inner| queue.push_front(inner));
        }
        self.waiting = stuck;
        progress
    }

    pub(crate) fn finish(mut self) -> DefMap {
        self.settle(true);
        self.update_lone_imports();
        for (def, link) in self.map.order.iter().zip(&self.links) {
            self.map.entries.entry(*def).and_modify(|entry| entry.macro_scope = self.textual.last_macro(*link));
            if self.home != Home::Crate {
                self.db.homes().0.insert(*def, self.home);
            }
        }
        self.map
    }

    pub(crate) fn add(
        &mut self,
        def: DefId,
        info: DefInfo,
        item: Option<(Container, sage_ir::id::ItemKey)>,
        link: Link,
    ) {
        self.map.entries.insert(def, DefEntry { info, item, macro_scope: None, extras: None });
        self.map.order.push(def);
        self.links.push(link);
    }

    fn info(&self, def: DefId) -> &DefInfo {
        self.map.entries.get(&def).map_or_else(|| def_info(self.db, def), |entry| &entry.info)
    }

    /// `def` has been added.
    pub(crate) fn update(&mut self, def: DefId, change: impl FnOnce(&mut DefInfo)) {
        self.map.entries.entry(def).and_modify(|entry| change(&mut entry.info));
    }

    fn update_extras(&mut self, def: DefId, change: impl FnOnce(&mut Extras)) {
        self.map.entries.entry(def).and_modify(|entry| change(entry.extras.get_or_insert_default()));
    }

    /// None for a list of members, which declares no names.
    fn names_of(&mut self, place: &Place) -> Option<&mut Scope> {
        // A new glob or doubt may bear on any name.
        self.glob_tables = GlobTables::default();
        self.map.scopes.get_mut(&place.scope)
    }

    /// Notes that something could have declared names here, but could not be worked out.
    fn doubt(&mut self, place: &Place, doubt: Doubt) {
        if let Some(scope) = self.names_of(place) {
            scope.incomplete = Some(scope.incomplete.map_or(doubt, |earlier| earlier.or(doubt)));
        }
    }

    /// Notes that what `def` says or loads could not be read, and may have declared anything.
    fn fail_to_read(&mut self, place: &Place, def: DefId, fault: Fault) {
        self.map.gaps.push(def);
        self.doubt(place, Doubt::new(&fault.to_string()));
        self.update_extras(def, |extras| extras.problems.push(Problem::Unread(fault)));
    }

    /// The `cfg` or `cfg_attr` that cannot be evaluated. Std has predicates that only it may use, and they are false.
    fn cfg_fault(&self, attributes: &[Token]) -> Option<Fault> {
        if self.krate.is_std() { None } else { cfg_fault(attributes, self.cfg).map(|(_, fault)| fault) }
    }
}
