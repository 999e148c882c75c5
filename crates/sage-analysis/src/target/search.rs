//! Finding the ending of a path: in the workspace first, then in what it imports, then in its dependencies and std.

use rustc_hash::FxHashSet;
use sage_ir::graph::{Crate, CrateOrigin, TargetKind};
use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_resolve::{crate_defs, def_info, file_defs, lookup_lexical, nested_defs};
use sage_syntax::{Symbol, sym};

use crate::answer::{Miss, Outcome, Status, distinct_by};
use crate::context::Context;
use crate::lines::find_word;
use crate::names::declared::{defs_possibly_named, modules_of};
use crate::names::entity::{Entity, field};
use crate::names::gated;
use crate::names::path::{is_exported, path_of};
use crate::names::position::module_in;
use crate::names::position::places_at;
use crate::names::walk::entity;
use crate::names::walk::{NAMESPACES, children, exported};

const MOST_SUGGESTIONS: usize = 5;

pub(super) fn search_path(context: Context<'_>, file: Option<SourceFile>, segments: &[String]) -> Outcome<Vec<Entity>> {
    let names: Vec<Symbol> = segments.iter().map(|segment| Symbol::new(segment)).collect();
    let mut search = Search { context, names: &names, furthest: (0, Vec::new()), seen: Vec::new() };
    let found = match file {
        Some(file) => search.within(file)?,
        None => search.everywhere(),
    };
    found.ok_or_else(|| search.miss(file))
}

struct Search<'a> {
    context: Context<'a>,
    names: &'a [Symbol],
    /// How many names the best attempt matched, and what they led to.
    furthest: (usize, Vec<Entity>),
    /// The definitions to take suggestions from.
    seen: Vec<DefId>,
}

impl Search<'_> {
    fn everywhere(&mut self) -> Option<Vec<Entity>> {
        let (context, first) = (self.context, self.names[0]);
        let db = context.db;
        let is_standard = |krate: &&Crate| krate.is_std();
        if [sym::STD, sym::CORE, sym::ALLOC].contains(&first) {
            return self.follow(roots(context.crates().filter(is_standard).filter(|krate| krate.name == first)));
        }
        if let [ty, member] = self.names
            && let Some(found) = crate::names::walk::of_unnamed_type(context, *ty, *member)
        {
            return Some(found);
        }
        let (main, other) = self.workspace_crates();
        let named =
            |krate: &&Crate| krate.name == first || (first == sym::CRATE && krate.origin == CrateOrigin::Member);
        let declared = [roots(main.iter().copied().filter(named)), self.declared_in(&main)].concat();
        let modules = || main.iter().flat_map(|krate| modules_of(context, krate.id));
        let imported = || modules().flat_map(|module| exported(db, module, first)).collect();
        let in_scope = || main.iter().flat_map(|krate| self::in_scope(context, krate, first)).collect();
        let found = self.follow(declared).or_else(|| self.follow(imported())).or_else(|| self.follow(in_scope()));
        let found = found
            .or_else(|| self.follow(roots(context.crates().filter(named))))
            .or_else(|| self.follow(self.declared_in(&other)))
            .or_else(|| self.in_dependencies(&main));
        if found.is_none() && self.furthest.1.is_empty() {
            self.seen = self.defs_of(&main);
        }
        found
    }

    /// Libraries and binaries in their test variants, where they have one; and all other members' crates.
    fn workspace_crates<'a>(&self) -> (Vec<&'a Crate>, Vec<&'a Crate>)
    where
        Self: 'a,
    {
        let mut crates: Vec<&Crate> = self.context.members().collect();
        crates.sort_by_key(|krate| (krate.kind, &krate.root_file, !krate.is_test));
        let mut roots = FxHashSet::default();
        crates.into_iter().partition(|krate| krate.kind <= TargetKind::Binary && roots.insert(&krate.root_file))
    }

    /// Those that the workspace names itself, std among them. Each must be indexed to be searched, so the crates that
    /// they in turn depend on are reached only by a path that starts with the crate's name.
    fn in_dependencies(&mut self, main: &[&Crate]) -> Option<Vec<Entity>> {
        let graph = self.context.db.graph();
        let direct = main.iter().flat_map(|krate| &krate.dependencies).map(|dependency| &graph[dependency.krate]);
        let is_searched = |krate: &&Crate| match krate.origin {
            CrateOrigin::Std { .. } => krate.is_core_alloc_or_std(),
            _ => krate.origin != CrateOrigin::Member,
        };
        let found =
            self.follow(self.declared_in(&distinct_by(direct.filter(is_searched).collect(), |krate| krate.id)))?;
        let db = self.context.db;
        let is_public = |entity: &Entity| entity.item().is_none_or(|def| is_exported(db, def));
        Some(if found.iter().any(is_public) { found.into_iter().filter(is_public).collect() } else { found })
    }

    /// What [`Search::declared`] gives for all definitions of the crates.
    fn declared_in(&self, crates: &[&Crate]) -> Vec<Entity> {
        let first = self.names[0];
        let likely = |krate: &&Crate| {
            let root = DefId::root(krate.id);
            [root].into_iter().chain(defs_possibly_named(self.context, krate.id, |name| name == first.as_str()))
        };
        let items = self.items_among(&Vec::from_iter(crates.iter().flat_map(likely)));
        if items.is_empty() && self.names.len() == 1 { self.declared(&self.defs_of(crates)) } else { items }
    }

    fn items_among(&self, defs: &[DefId]) -> Vec<Entity> {
        let (db, first) = (self.context.db, self.names[0]);
        let bears_it = |def: &&DefId| def_info(db, **def).name == first && def_info(db, **def).kind.is_nameable();
        defs.iter().filter(bears_it).map(|def| Entity::Def(*def)).collect()
    }

    fn within(&mut self, file: SourceFile) -> Outcome<Option<Vec<Entity>>> {
        let (context, db) = (self.context, self.context.db);
        let module = module_in(context, file)?;
        let mut defs = file_defs(db, module.krate, file);
        let mut next = 0;
        while let Some(def) = defs.get(next) {
            defs.extend(nested_defs(db, *def));
            next += 1;
        }
        self.seen.clone_from(&defs);
        let in_scope =
            NAMESPACES.iter().filter_map(|namespace| entity(lookup_lexical(db, module, self.names[0], *namespace)));
        let in_scope = in_scope.collect();
        Ok(self.follow(self.declared(&defs)).or_else(|| self.follow(in_scope)).or_else(|| {
            // The type may be declared elsewhere and named in full, with only an impl of it here.
            let mut found = Search { seen: Vec::new(), furthest: (0, Vec::new()), ..*self }.everywhere()?;
            found.retain(|entity| entity.place(db).is_some_and(|place| place.file == file));
            (!found.is_empty()).then_some(found)
        }))
    }

    fn defs_of(&self, crates: &[&Crate]) -> Vec<DefId> {
        let defs = |krate: &&Crate| [vec![DefId::root(krate.id)], crate_defs(self.context.db, krate.id)].concat();
        crates.iter().flat_map(defs).collect()
    }

    /// Those of the definitions that bear the first name; if there are none, and it stands alone, the fields that do.
    fn declared(&self, defs: &[DefId]) -> Vec<Entity> {
        let (db, first, items) = (self.context.db, self.names[0], self.items_among(defs));
        if !items.is_empty() || self.names.len() > 1 {
            return items;
        }
        let owners = defs.iter().filter(|def| db.graph()[def.krate].is_editable() && field(db, **def, first).is_some());
        owners.map(|owner| Entity::Field { owner: *owner, name: first }).collect()
    }

    /// Goes down the rest of the path from what the first name may mean.
    fn follow(&mut self, starts: Vec<Entity>) -> Option<Vec<Entity>> {
        let mut reached = distinct_by(starts, |entity| *entity);
        for (matched, name) in self.names.iter().enumerate().skip(1) {
            if !reached.is_empty() && matched > self.furthest.0 {
                self.furthest = (matched, reached.clone());
            }
            let is_last = matched + 1 == self.names.len();
            let step = |entity: &Entity| crate::names::walk::step(self.context, *entity, *name, is_last);
            reached = distinct_by(reached.iter().flat_map(step).collect(), |entity| *entity);
        }
        (!reached.is_empty()).then_some(reached)
    }

    fn miss(&self, file: Option<SourceFile>) -> Miss {
        let (db, (matched, parents)) = (self.context.db, &self.furthest);
        let name = self.names[*matched].as_str();
        let gated = |parent: &Entity| gated::members_of(self.context, parent.item()?, Some(self.names[*matched])).pop();
        if let Some(gated) = parents.iter().find_map(gated) {
            return gated.miss(self.context);
        }
        if let Some(miss) = self.inactive_declaration(file, name) {
            return miss;
        }
        let pool: Vec<Entity> = if parents.is_empty() {
            self.seen.iter().filter(|def| def_info(db, **def).kind.is_nameable()).map(|def| Entity::Def(*def)).collect()
        } else {
            parents.iter().flat_map(|parent| children(self.context, *parent)).collect()
        };
        let rest: String = self.names[matched + 1..].iter().map(|name| format!("::{name}")).collect();
        let bearers = |near: &'static str| pool.iter().filter(move |entity| entity.name(db).as_str() == near);
        let near = nearest(name, pool.iter().map(|entity| entity.name(db).as_str())).into_iter().flat_map(bearers);
        let candidates = near.take(MOST_SUGGESTIONS).map(|entity| path_of(db, *entity) + &rest).collect();
        let reason = match parents.first() {
            Some(parent) => format!("found no `{name}` in `{}`", path_of(db, *parent)),
            None => format!("found nothing named `{name}`"),
        };
        Miss::unknown(reason).with_candidates(distinct_by(candidates, String::clone))
    }

    /// Why a declaration of the name that the text does hold is in no crate: inactive files are known to none.
    fn inactive_declaration(&self, file: Option<SourceFile>, name: &str) -> Option<Miss> {
        let (context, db) = (self.context, self.context.db);
        let folders = context.members().filter(|krate| krate.kind <= TargetKind::Binary);
        let folders = distinct_by(folders.filter_map(|krate| krate.root_file.parent()).collect(), |folder| *folder);
        let paths = folders.into_iter().flat_map(|folder| sage_workspace::files::files_below(folder, 8));
        let sources = paths.filter(|path| path.extension().is_some_and(|end| end == "rs"));
        let files: Vec<_> = file.map_or_else(|| sources.map(|path| db.file(&path)).collect(), |file| vec![file]);
        files.into_iter().find_map(|file| {
            let text = file.text(db).as_deref().ok()?;
            find_word(text, name).filter(|offset| is_declared_at(text, *offset)).find_map(|offset| {
                let miss = places_at(context, file, offset).err().filter(|miss| miss.status == Status::Unknown)?;
                let place = context.location(sage_resolve::FileRange { file, start: offset, end: offset });
                Some(Miss::unknown(format!("`{name}` is declared at {place}, but {}", miss.reason)))
            })
        })
    }
}

fn is_declared_at(text: &str, offset: u32) -> bool {
    let before = text[..offset as usize].split_whitespace().next_back().unwrap_or_default();
    ["fn", "struct", "enum", "union", "trait", "type", "const", "static", "mod", "macro_rules!"].contains(&before)
}

fn roots<'a>(crates: impl Iterator<Item = &'a Crate>) -> Vec<Entity> {
    crates.map(|krate| Entity::Def(DefId::root(krate.id))).collect()
}

/// What a name means at a crate's root without an import: a dependency, a part of the prelude or a primitive type.
fn in_scope(context: Context<'_>, krate: &Crate, name: Symbol) -> Vec<Entity> {
    let found = NAMESPACES.iter().map(|namespace| lookup_lexical(context.db, DefId::root(krate.id), name, *namespace));
    found.filter_map(entity).collect()
}

/// The few of `words` that look like slips for `word`, the nearest first.
pub(crate) fn nearest<'a>(word: &str, words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let word = word.to_lowercase();
    let limit = word.chars().count().div_ceil(3);
    let words = words.filter(|other| !other.is_empty() && other.len().abs_diff(word.len()) <= limit);
    let mut scored: Vec<_> = words.map(|other| (strsim::osa_distance(&word, &other.to_lowercase()), other)).collect();
    scored.retain(|(distance, _)| *distance <= limit);
    scored.sort_unstable();
    scored.dedup();
    scored.into_iter().map(|(_, other)| other).take(MOST_SUGGESTIONS).collect()
}
