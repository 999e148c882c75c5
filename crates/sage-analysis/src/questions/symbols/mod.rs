//! Symbols by fuzzy name, and by the words in their docs and strings.

use std::path::Path;

use rustc_hash::FxHashSet;
use sage_ir::graph::{Crate, CrateOrigin, TargetKind};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefFlags, FileRange, Visibility, def_info};
use serde::Serialize;

use crate::answer::{Answer, Miss, Outcome, distinct_by};
use crate::context::Context;
use crate::names::declared::defs_possibly_named;
use crate::names::definition::definition_of;
use crate::names::entity::Entity;
use crate::names::path::path_of;
use crate::names::position::item_around;
use crate::questions::symbols::fuzzy::{UNBROKEN, distance};
use crate::target::nearest;
use crate::uses::corpus::searched_crates;
use crate::uses::subject::declared_in_trait;
use crate::uses::uncertain::line_at;
use crate::{Definition, Kind, Location, Session};

/// In characters. A shorter query would be in nearly all docs and strings.
const SHORTEST_TEXT: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SearchOptions {
    /// Also the public items of direct dependencies and of std.
    pub dependencies: bool,
    /// Describe no more than this many of each list.
    pub limit: Option<usize>,
    /// Also look for the query in docs and in strings.
    pub text: bool,
    /// Only items of these kinds; of every kind if there is none.
    pub kinds: Vec<Kind>,
    /// Only in these crates or packages, be they members or dependencies.
    pub crates: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Symbols {
    /// The best fit first.
    pub symbols: Vec<Definition>,
    /// How many there are, whatever the limit.
    pub total: usize,
    /// How many of the first of `symbols` hold the query in one piece. The others have only its letters.
    pub close: usize,
    /// The other items that have every word of the query in their name or their docs, the best fit first. Then those of the
    /// workspace that hold all of it in a string, if it is quoted, has several words or is in no name.
    pub in_text: Vec<TextMatch>,
    /// How many of those there are, whatever the limit.
    pub total_in_text: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TextMatch {
    #[serde(flatten)]
    pub definition: Definition,
    /// The line of its docs that has most of the words, or that of its code with the string.
    pub text: String,
    /// Where the query is, if that is in a string.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub string: Option<Location>,
}

impl Session {
    /// The items whose names hold the query's letters in order. In `a::b`, the item's path must hold `a` as well.
    /// The answer has one result.
    pub fn search(&self, query: &str, options: &SearchOptions) -> Answer<Symbols> {
        self.answer(|context| Ok(vec![search_symbols(context, query.trim(), options)?]))
    }
}

fn search_symbols(context: Context<'_>, query: &str, options: &SearchOptions) -> Outcome<Symbols> {
    let (db, crates, phrase) = (context.db, crates_to_search(context, options)?, query.trim_matches('"'));
    let is_wanted = |def: DefId| options.kinds.is_empty() || options.kinds.contains(&Entity::Def(def).kind(db));
    let mut by_name = find_by_name(context, &crates, query)?;
    by_name.retain(|(_, def)| is_wanted(*def));
    let close: FxHashSet<_> =
        by_name.iter().filter(|(rank, _)| *rank <= UNBROKEN).map(|(_, def)| identity(db, *def)).collect();

    let reads_text = options.text && phrase.chars().count() >= SHORTEST_TEXT;
    let is_words = reads_text && !query.contains("::");
    let mut in_docs = if is_words { in_docs::find(context, &crates, phrase)? } else { Vec::new() };
    in_docs.retain(|it| is_wanted(it.def) && is_listed(db, it.def) && !close.contains(&identity(db, it.def)));
    // A name that has only the letters is a worse fit than docs that have the words.
    let documented: FxHashSet<_> = in_docs.iter().map(|it| identity(db, it.def)).collect();
    by_name.retain(|(_, def)| !documented.contains(&identity(db, *def)));

    // A word that names something is in far too many strings.
    let is_phrase = query != phrase || query.contains(' ') || close.is_empty();
    let strings = if reads_text && is_phrase { in_strings::find(context, &crates, phrase)? } else { Vec::new() };
    let holder = |range: FileRange| {
        Some((item_around(context, range.file, range.start).ok().filter(|it| is_wanted(*it))?, range))
    };
    let in_strings = distinct_by(strings.into_iter().filter_map(holder).collect(), |(def, _)| *def);

    let (limit, definition) =
        (options.limit.unwrap_or(usize::MAX), |def| definition_of(context, Entity::Def(def)).ok());
    let symbols: Vec<_> = by_name.iter().take(limit).filter_map(|(_, def)| definition(*def)).collect();
    let documented = |found: &in_docs::Found| {
        Some(TextMatch { definition: definition(found.def)?, text: found.line.clone(), string: None })
    };
    let holding = |&(def, range): &(DefId, FileRange)| {
        Some(TextMatch {
            definition: definition(def)?,
            text: line_at(context, range),
            string: Some(context.location(range)),
        })
    };
    Ok(Symbols {
        total: by_name.len(),
        close: close.len().min(symbols.len()),
        symbols,
        total_in_text: in_docs.len() + in_strings.len(),
        in_text: in_docs
            .iter()
            .filter_map(documented)
            .chain(in_strings.iter().filter_map(holding))
            .take(limit)
            .collect(),
    })
}

/// Each with its [`distance`], the best fit first.
fn find_by_name(context: Context<'_>, crates: &[CrateId], query: &str) -> Outcome<Vec<(u32, DefId)>> {
    let (db, graph) = (context.db, context.db.graph());
    let (owners, name) = query.rsplit_once("::").unwrap_or(("", query));
    let mut found = context.on_all_cores(crates, |context, krate| fitting(context, *krate, name))?.concat();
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
    Ok(distinct_by(found, |(_, def)| identity(db, *def)))
}

fn crates_to_search(context: Context<'_>, options: &SearchOptions) -> Outcome<Vec<CrateId>> {
    let (graph, own) = (context.db.graph(), searched_crates(context.workspace));
    if options.crates.is_empty() {
        return Ok([own, if options.dependencies { direct_dependencies(context) } else { Vec::new() }].concat());
    }
    let mut crates = Vec::new();
    for name in options.crates.iter().map(|name| name.replace('-', "_")) {
        let is_named = |krate: &&Crate| krate.name.as_str() == name || krate.package.replace('-', "_") == name;
        let is_part = |krate: &&Crate| name == "std" && krate.is_core_alloc_or_std();
        let mut named: Vec<&Crate> = own.iter().map(|id| &graph[*id]).filter(is_named).collect();
        if named.is_empty() {
            let others = context.crates().filter(|krate| !krate.is_editable() && (is_named(krate) || is_part(krate)));
            named = distinct_by(others.collect(), |krate| &krate.root_file);
        }
        if named.is_empty() {
            let near = nearest(&name, context.crates().map(|krate| krate.name.as_str())).into_iter().map(str::to_owned);
            return Err(Miss::unknown(format!("the workspace has no crate `{name}`")).with_candidates(near.collect()));
        }
        crates.extend(named.iter().map(|krate| krate.id));
    }
    Ok(distinct_by(crates, |id| *id))
}

fn direct_dependencies(context: Context<'_>) -> Vec<CrateId> {
    let graph = context.db.graph();
    let is_wanted = |krate: &&Crate| match krate.origin {
        CrateOrigin::Std { .. } => krate.is_core_alloc_or_std(),
        _ => !krate.is_editable(),
    };
    let mut seen = FxHashSet::default();
    let all = context.members().flat_map(|krate| &krate.dependencies).map(|dependency| &graph[dependency.krate]);
    all.filter(is_wanted).filter(|krate| seen.insert(&krate.root_file)).map(|krate| krate.id).collect()
}

/// What is the same for an item in each variant of its crate.
fn identity(db: &dyn Db, def: DefId) -> (&Path, u64) {
    (&db.graph()[def.krate].root_file, def.hash)
}

fn fitting(context: Context<'_>, krate: CrateId, query: &str) -> Vec<(u32, DefId)> {
    let db = context.db;
    let fit = |def: DefId| {
        let rank = distance(query, def_info(db, def).name.as_str())?;
        (!def.is_root() && is_listed(db, def)).then_some((rank, def))
    };
    defs_possibly_named(context, krate, |name| distance(query, name).is_some()).into_iter().filter_map(fit).collect()
}

fn is_listed(db: &dyn Db, def: DefId) -> bool {
    let info = def_info(db, def);
    let Some(parent) = info.parent else { return true };
    if !info.kind.is_nameable() || ["", "_"].contains(&info.name.as_str()) {
        return false;
    }
    let is_overriding = def_info(db, parent).flags.contains(DefFlags::TRAIT_IMPL);
    match db.graph()[def.krate].is_editable() {
        // What derives write is nobody's idea of a symbol.
        true => !(is_overriding && info.flags.contains(DefFlags::GENERATED) && is_derived(db, def)),
        false => info.visibility == Visibility::Public && !is_overriding && !info.flags.contains(DefFlags::DOC_HIDDEN),
    }
}

fn is_derived(db: &dyn Db, def: DefId) -> bool {
    sage_resolve::item_span(db, def).is_some_and(|span| matches!(span.source, sage_resolve::ParseSource::Derive(_)))
}

pub(crate) mod fuzzy;

pub(crate) mod in_docs;

pub(crate) mod in_strings;
