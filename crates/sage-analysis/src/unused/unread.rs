//! The names in code that is not analysed: inactive code, files that nothing loads, macros' rules and docs' examples.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use sage_engine::{Purpose, ResultKind};
use sage_ir::graph::Crate;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, block_defs, crate_loaders, def_info, item_of, loaded_defs, outer_defs, resolved_body};
use sage_syntax::{Edition, Symbol, Token, skim, sym};

use crate::answer::Error;
use crate::context::Context;
use crate::names::doctests::{Doctests, doctests};
use crate::uses::corpus::Corpus;

/// By the module or the `include!` that loads the file.
const NAMES: ResultKind<Vec<Symbol>> = ResultKind::new("names in code that is not analysed");

/// By the folder of a member. Those of other packages below the workspace's root are under the empty path.
pub(super) type NamesByPackage<'db> = FxHashMap<&'db Path, FxHashSet<Symbol>>;

pub(super) fn names_by_package<'db>(
    context: Context<'db>,
    crates: &[&'db Crate],
) -> Result<NamesByPackage<'db>, Error> {
    // What only `cfg(test)` turns on is analysed in the variant for tests.
    let tested: FxHashSet<&Path> = crates.iter().filter(|it| it.is_test).map(|it| it.root_file.as_path()).collect();
    let read = crates.iter().filter(|krate| krate.is_test || !tested.contains(krate.root_file.as_path()));
    let loaders: Vec<DefId> = read.flat_map(|krate| crate_loaders(context.db, krate.id)).map(|(_, it)| *it).collect();
    let in_files = context.with_results(Purpose::Check, |results| {
        context.on_all_cores(&loaders, |context, &loader| {
            results.get(context.database, NAMES, loader, || in_file(context.db, loader))
        })
    })?;
    let mut found = NamesByPackage::default();
    for (loader, names) in loaders.iter().zip(in_files) {
        found.entry(&context.db.graph()[loader.krate].folder).or_default().extend(names);
    }
    let loaded: FxHashSet<&PathBuf> =
        crates.iter().flat_map(|it| crate_loaders(context.db, it.id)).map(|(path, _)| path).collect();
    let corpus = Corpus::of_workspace(context.workspace);
    for path in corpus
        .files
        .iter()
        .chain(corpus.outsiders.iter().flat_map(|it| &it.files))
        .filter(|path| !loaded.contains(path))
    {
        let owners = crates.iter().map(|krate| krate.folder.as_path()).filter(|folder| path.starts_with(folder));
        let folder = owners.max_by_key(|folder| folder.as_os_str().len()).filter(|_| corpus.files.contains(path));
        let text = context.db.file(path).text(context.db).as_deref().unwrap_or_default();
        found.entry(folder.unwrap_or(Path::new(""))).or_default().extend(names(&skim(text, Edition::E2021)));
    }
    Ok(found)
}

fn in_file(db: &dyn Db, loader: DefId) -> Vec<Symbol> {
    let (mut found, mut pending) = (FxHashSet::default(), loaded_defs(db, loader));
    let add_examples = |found: &mut FxHashSet<Symbol>, def| {
        if let Some(Doctests::These(all)) = doctests(db, def) {
            all.iter().for_each(|doctest| found.extend(names(&skim(&doctest.program, Edition::E2021))));
        }
    };
    add_examples(&mut found, loader);
    while let Some(def) = pending.pop() {
        let Some(item) = item_of(db, def) else { continue };
        add_examples(&mut found, def);
        match def_info(db, def).kind {
            DefKind::Inactive => found.extend(names(item.header(db)).chain(names(item.body(db)))),
            DefKind::Macro(_) => found.extend(names(item.body(db))),
            DefKind::MacroCall | DefKind::Module | DefKind::Impl | DefKind::Trait | DefKind::ExternBlock => {}
            _ => {
                found.extend(in_inactive_parts(db, def, &item.tokens(db)));
                if may_hold_unread_items(item.body(db)) {
                    pending.extend(block_defs(db, def));
                }
            }
        }
        pending.extend(outer_defs(db, def));
    }
    let mut found = Vec::from_iter(found);
    found.sort_unstable();
    found
}

/// For a part that came out of a macro, all the names of the item.
fn in_inactive_parts(db: &dyn Db, def: DefId, tokens: &[Token]) -> Vec<Symbol> {
    if !tokens.iter().any(|token| token.is_word(sym::CFG)) {
        return Vec::new();
    }
    let parts = resolved_body(db, def).code.inactive.iter().map(|(span, _)| span);
    if parts.clone().any(|span| span.expansion.is_some()) {
        return names(tokens).collect();
    }
    let position = |offset: u32| tokens.partition_point(|token| token.start < offset);
    parts.flat_map(|span| names(&tokens[position(span.range.start)..position(span.range.end)])).collect()
}

/// It spares lowering most bodies.
fn may_hold_unread_items(body: &[Token]) -> bool {
    body.iter().any(|token| token.is_word(sym::CFG) || token.is_word(sym::MACRO_RULES))
}

fn names(tokens: &[Token]) -> impl Iterator<Item = Symbol> {
    tokens.iter().filter_map(Token::ident)
}
