//! Symbols by fuzzy name.

use rustc_hash::FxHashSet;
use sage_ir::graph::{Crate, CrateOrigin, TargetKind};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefFlags, Visibility, def_info};
use serde::Serialize;

use super::corpus::searched_crates;
use super::fuzzy::distance;
use super::subject::declared_in_trait;
use crate::answer::{Answer, Miss, Outcome, distinct_by};
use crate::context::Context;
use crate::names::entity::Entity;
use crate::names::path::path_of;
use crate::{Definition, Session};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SearchOptions {
    /// Also the public items of direct dependencies and of std.
    pub dependencies: bool,
    /// Describe no more than this many.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Symbols {
    /// The best fit first.
    pub symbols: Vec<Definition>,
    /// How many there are, whatever the limit.
    pub total: usize,
}

impl Session {
    /// The items whose names hold the query's letters in order. In `a::b`, the item's path must hold `a` as well.
    /// The answer has one result.
    pub fn search(&self, query: &str, options: &SearchOptions) -> Answer<Symbols> {
        self.answer(|context| Ok(vec![context.symbols(query.trim(), options)?]))
    }
}

impl Context<'_> {
    fn symbols(&self, query: &str, options: &SearchOptions) -> Outcome<Symbols> {
        let (db, graph) = (self.db, self.db.graph());
        let (owners, name) = query.rsplit_once("::").unwrap_or(("", query));
        let mut crates = searched_crates(self.workspace);
        if options.dependencies {
            crates.extend(self.direct_dependencies());
        }
        let lists = self.on_all_cores(&crates, |context, krate| fitting(context, *krate, name));
        let mut found: Vec<_> = lists.map_err(|error| Miss::unknown(error.0))?.into_iter().flatten().collect();
        if !owners.is_empty() {
            let owners = owners.to_lowercase();
            found.retain(|(_, def)| {
                let path = path_of(db, Entity::Def(*def)).to_lowercase();
                let mut segments = path.rsplit_once("::").unwrap_or_default().0.split("::");
                owners.split("::").all(|owner| segments.any(|segment| segment.contains(owner)))
            });
        }
        found.sort_by_cached_key(|&(rank, def)| {
            let (krate, info) = (&graph[def.krate], def_info(db, def));
            let is_overriding = declared_in_trait(db, Entity::Def(def)).is_some();
            let standing = (krate.origin != CrateOrigin::Member, krate.kind > TargetKind::Binary, is_overriding);
            (rank, standing, info.name.as_str().len(), info.name.as_str(), &krate.root_file, def.hash)
        });
        let found = distinct_by(found, |(_, def)| (&graph[def.krate].root_file, def.hash));
        let shown = found.iter().take(options.limit.unwrap_or(usize::MAX));
        let symbols = shown.filter_map(|(_, def)| self.definition(Entity::Def(*def)).ok()).collect();
        Ok(Symbols { symbols, total: found.len() })
    }

    fn direct_dependencies(&self) -> Vec<CrateId> {
        let graph = self.db.graph();
        let is_wanted = |krate: &&Crate| match krate.origin {
            CrateOrigin::Std { .. } => ["core", "alloc", "std"].contains(&krate.name.as_str()),
            _ => !krate.is_editable(),
        };
        let mut seen = FxHashSet::default();
        let all = self.members().flat_map(|krate| &krate.dependencies).map(|dependency| &graph[dependency.krate]);
        all.filter(is_wanted).filter(|krate| seen.insert(&krate.root_file)).map(|krate| krate.id).collect()
    }
}

fn fitting(context: Context<'_>, krate: CrateId, query: &str) -> Vec<(u32, DefId)> {
    let db = context.db;
    let is_own = db.graph()[krate].is_editable();
    let fit = |def: DefId| {
        let info = def_info(db, def);
        let has_name = info.kind.is_nameable() && !["", "_"].contains(&info.name.as_str());
        let rank = distance(query, info.name.as_str()).filter(|_| has_name)?;
        let parent = def_info(db, info.parent?);
        let is_overriding = parent.flags.contains(DefFlags::TRAIT_IMPL);
        let is_listed = match is_own {
            // What derives write is nobody's idea of a symbol.
            true => !(is_overriding && info.flags.contains(DefFlags::GENERATED) && is_derived(db, def)),
            false => {
                info.visibility == Visibility::Public && !is_overriding && !info.flags.contains(DefFlags::DOC_HIDDEN)
            }
        };
        is_listed.then_some((rank, def))
    };
    context.defs_possibly_named(krate, |name| distance(query, name).is_some()).into_iter().filter_map(fit).collect()
}

fn is_derived(db: &dyn Db, def: DefId) -> bool {
    sage_resolve::item_span(db, def).is_some_and(|span| matches!(span.source, sage_resolve::ParseSource::Derive(_)))
}
