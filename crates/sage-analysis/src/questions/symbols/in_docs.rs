//! The items whose docs have some words.

use std::cmp::Reverse;
use std::path::Path;

use sage_ir::graph::{CrateOrigin, TargetKind};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefKind, crate_loaders, def_info, loaded_defs, members, outer_defs};

use crate::answer::{Outcome, distinct_by};
use crate::context::Context;
use crate::docs::markdown::prose;
use crate::docs::may_include_docs;
use crate::lines::{Lines, shortened};
use crate::names::declaration::documentation;
use crate::names::entity::Entity;

/// In characters.
const LONGEST_LINE: usize = 120;

pub(crate) struct Found {
    pub def: DefId,
    /// The line that has most of the words.
    pub line: String,
    /// How many of the words are in the name, then in the first paragraph, then in that line.
    fit: [usize; 3],
}

/// Each word of the query must start a word of the docs outside their examples, or be in the name. The best fit is first.
pub(crate) fn find(context: Context<'_>, crates: &[CrateId], query: &str) -> Outcome<Vec<Found>> {
    let (db, graph) = (context.db, context.db.graph());
    let words: Vec<String> = query.split_whitespace().map(str::to_lowercase).collect();
    let files = files_of(db, crates);
    let lists = context.on_all_cores(&files, |context, (path, loader)| in_file(context.db, path, *loader, &words))?;
    let mut found = distinct_by(lists.into_iter().flatten().collect(), |found| found.def);
    found.sort_by_key(|found| {
        let krate = &graph[found.def.krate];
        (krate.origin != CrateOrigin::Member, krate.kind > TargetKind::Binary, Reverse(found.fit))
    });
    Ok(found)
}

/// Each once, with what loads it. Those of libraries and programs come first.
pub(crate) fn files_of<'db>(db: &'db dyn Db, crates: &[CrateId]) -> Vec<(&'db Path, DefId)> {
    let mut crates = crates.to_vec();
    crates.sort_by_key(|krate| (db.graph()[*krate].kind, !db.graph()[*krate].is_test));
    let files = crates.iter().flat_map(|krate| crate_loaders(db, *krate)).map(|(path, loader)| (&**path, *loader));
    distinct_by(files.collect(), |(path, _)| *path)
}

fn in_file(db: &dyn Db, path: &Path, loader: DefId, words: &[String]) -> Vec<Found> {
    let text = Lines::of(db, db.file(path)).text.to_lowercase();
    if !may_include_docs(&text) && !words.iter().all(|word| text.contains(word)) {
        return Vec::new();
    }
    let (mut defs, mut next) = ([vec![loader], loaded_defs(db, loader)].concat(), 1);
    while let Some(&def) = defs.get(next) {
        next += 1;
        match def_info(db, def).kind {
            DefKind::Enum => defs.extend(members(db, def).list.iter().map(|variant| variant.def)),
            DefKind::Module | DefKind::Impl | DefKind::Trait | DefKind::ExternBlock | DefKind::MacroCall => {
                defs.extend(outer_defs(db, def));
            }
            _ => {}
        }
    }
    defs.into_iter().filter(|def| def_info(db, *def).kind.is_nameable()).filter_map(|def| fit(db, def, words)).collect()
}

fn fit(db: &dyn Db, def: DefId, words: &[String]) -> Option<Found> {
    let (name, docs) = (def_info(db, def).name.as_str().to_lowercase(), prose(&documentation(db, Entity::Def(def))));
    let lower = docs.to_lowercase();
    if !words.iter().all(|word| name.contains(word) || starts_a_word(&lower, word)) {
        return None;
    }
    let count = |text: &str| words.iter().filter(|word| starts_a_word(text, word)).count();
    let line = docs.lines().min_by_key(|line| Reverse(count(&line.to_lowercase()))).unwrap_or_default();
    let in_name = words.iter().filter(|word| name.contains(*word)).count();
    let fit = [in_name, count(lower.split("\n\n").next().unwrap_or_default()), count(&line.to_lowercase())];
    Some(Found { def, line: shortened(line.trim(), LONGEST_LINE), fit })
}

fn starts_a_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(start, _)| !text[..start].ends_with(char::is_alphanumeric))
}
