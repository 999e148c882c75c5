//! What each file adds to the graph of tests, as a stored result.
//!
//! No query may be asked about an id that comes from here: the database may not have collected it.

use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashSet;
use sage_engine::{Purpose, ResultKind};
use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{
    Db, DefFlags, DefKind, FileRange, ParseSource, Problem, SourceFile, ancestors, crate_loaders, def_info, item_span,
    loaded_defs, module_of, outer_defs, problems, spell_path,
};
use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::doctests::{self};
use super::links::{Link, Node, implied_links, is_ambient, is_main, item_links};
use crate::answer::Error;
use crate::context::Context;
use crate::names::doctests::{Doctest, Doctests};
use crate::names::entity::Entity;
use crate::names::file_items::home_of;
use crate::names::path::path_of;
use crate::uses::stored::Uses;

/// These two are by the module or the `include!` that loads the file.
const TESTS: ResultKind<FileFacts> = ResultKind::new("tests of a file");
const TESTS_AND_LINKS: ResultKind<FileFacts> = ResultKind::new("tests and links of a file");
const OF_ITEM: ResultKind<FileFacts> = ResultKind::new("links of an item");

#[derive(Default, Serialize, Deserialize)]
pub(super) struct FileFacts {
    /// Each with its path, and what its own code leads to.
    pub items: Vec<(DefId, String, Vec<Node>)>,
    /// Those that no item's own code shows.
    pub links: Vec<(Node, Link<Node>)>,
    pub tests: Vec<Entry>,
    /// Each with the item whose docs have it. What they use is not among the links yet.
    pub doctests: Vec<(DefId, Doctest)>,
    /// The statics that act without being named, such as an allocator.
    pub ambient: Vec<DefId>,
    /// Why something that could have declared tests or impls is missing.
    pub failure: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub def: DefId,
    pub node: Node,
    pub name: String,
    /// What picks it out on the command line, if anything does.
    pub filter: Option<String>,
    /// Whether it is a `main`, which is a test where its target has no harness.
    pub is_program: bool,
    /// Line, column, address and bytes.
    pub place: (u32, u32, String, Range<u32>),
}

/// Of every file of these crates, with links only for those that are `followed`.
pub(super) fn facts_of_crates<'db>(
    context: Context<'db>,
    crates: &[&'db Crate],
    followed: &FxHashSet<CrateId>,
) -> Result<Vec<(&'db Crate, &'db Path, FileFacts)>, Error> {
    context.with_results_of(Purpose::Uses, crates.iter().map(|krate| krate.id), |results| {
        let mut files = Vec::new();
        for &krate in crates {
            files.extend(crate_loaders(context.db, krate.id).iter().map(|(path, loader)| (krate, &**path, *loader)));
        }
        let read = |context: Context<'_>, &(krate, path, loader): &(&Crate, &Path, DefId)| {
            let (context, uses) = (Context { addresses: true, ..context }, Uses { db: context.database, results });
            let tests = || results.get(uses.db, TESTS, loader, || tests_of(context, loader, context.db.file(path)));
            if followed.contains(&krate.id) {
                results.get(uses.db, TESTS_AND_LINKS, loader, || with_links_of(uses, loader, tests()))
            } else {
                tests()
            }
        };
        let facts = context.on_all_cores(&files, read)?;
        Ok(files.into_iter().zip(facts).map(|((krate, path, ..), facts)| (krate, path, facts)).collect())
    })
}

pub(super) fn tests_of(context: Context<'_>, loader: DefId, file: SourceFile) -> FileFacts {
    let (db, mut facts, mut outer) = (context.db, FileFacts::default(), loaded_defs(context.db, loader));
    add_tests(context, module_of(db, loader), file, &mut facts);
    while let Some(def) = outer.pop() {
        outer.extend(outer_defs(db, def));
        facts.failure = facts.failure.take().or_else(|| failure(db, def));
        add_tests(context, def, file, &mut facts);
    }
    facts
}

/// A module's docs lie in two files, and are added with each.
fn add_tests(context: Context<'_>, def: DefId, file: SourceFile, facts: &mut FileFacts) {
    let (db, krate) = (context.db, &context.db.graph()[def.krate]);
    let entry = |node, name: String, filter, is_program| {
        let outside =
            || item_span(db, def).filter(|span| span.source == ParseSource::File(file)).map_or(0, |it| it.start);
        let range = home_of(db, def).filter(|home| home.file == file);
        let at = context.location(range.unwrap_or_else(|| FileRange { file, start: outside(), end: outside() }));
        Entry { def, node, name, filter, is_program, place: (at.line, at.column, at.address, at.bytes) }
    };
    if def_info(db, def).flags.contains(DefFlags::TEST) {
        facts.tests.push(entry(Node::Item(def), harness_name(db, def), Some(harness_name(db, def)), false));
    } else if krate.is_test && krate.is_program && is_main(db, def) {
        facts.tests.push(entry(Node::Item(def), "main".to_owned(), None, true));
    } else if !krate.is_test && matches!(krate.kind, TargetKind::Library | TargetKind::ProcMacro) {
        match crate::names::doctests::doctests(db, def) {
            None => return,
            Some(Doctests::These(all)) => facts.doctests.extend(all.into_iter().map(|doctest| (def, doctest))),
            Some(Doctests::Unknown) => {
                facts.links.push((Node::Examples(def), Link { to: Node::Anything, needs: None }))
            }
        }
        facts.tests.push(entry(Node::Examples(def), path_of(db, Entity::Def(def)), doctests::filter(db, def), false));
    }
}

fn with_links_of(uses: Uses<'_>, loader: DefId, mut facts: FileFacts) -> FileFacts {
    let db = uses.db;
    for (def, _) in uses.of_file(loader) {
        // Its uses are asked for again inside, so that this result reads them.
        let own = uses.results.get(db, OF_ITEM, def, || FileFacts {
            items: vec![(def, path_of(db, Entity::Def(def)), item_links(db, def, &uses.of(def)))],
            links: implied_links(db, def),
            ambient: Vec::from_iter(is_ambient(db, def).then_some(def)),
            ..FileFacts::default()
        });
        facts.items.extend(own.items);
        facts.links.extend(own.links);
        facts.ambient.extend(own.ambient);
    }
    facts
}

/// Its modules and its name, without the crate's.
fn harness_name(db: &dyn Db, def: DefId) -> String {
    let edition = db.graph()[def.krate].edition;
    let outward = ancestors(db, def).filter(|def| !def.is_root());
    let mut names: Vec<Symbol> = outward.map(|def| def_info(db, def).name).collect();
    names.reverse();
    spell_path(&names, edition)
}

fn failure(db: &dyn Db, def: DefId) -> Option<String> {
    let is_broken = def_info(db, def).kind == DefKind::Error;
    problems(db, def)
        .iter()
        .find_map(|problem| match problem {
            Problem::Call { fault, .. } => Some(format!("a macro could not be expanded: {fault}")),
            Problem::Unread(fault) => Some(format!("a module could not be read: {fault}")),
            Problem::Inactive(_) => None,
        })
        .or_else(|| is_broken.then(|| "there is a syntax error among the items".to_owned()))
}
