//! Removes the imports that a change leaves unused, or that were never needed.
//!
//! The lint speaks for one crate under one cfg. So an import goes only if every crate that holds it agrees, and no inactive
//! code could need it. One that only tests need gets a `#[cfg(test)]`.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use sage_check::Lint;
use sage_ir::code::Shape;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefKind, Located, Visibility, def_info, file_defs, locate, members, module_of, resolved_body};
use sage_syntax::{Symbol, sym};

use super::Trial;
use super::faults::{Checked, Needless};
use crate::answer::Outcome;
use crate::context::Context;
use crate::edit::draft::Draft;
use crate::lexed::Lexed;
use crate::names::inactive::inactive_parts;
use crate::names::position::{condition_at, holds, places_at};
use crate::traced::Spot;
use crate::uses::corpus::Corpus;
use crate::uses::subject::Reach;

/// Each import that goes may have been the last user of another.
const MOST_ROUNDS: usize = 8;

impl Trial<'_, '_> {
    /// Leaves those that were unused before.
    pub fn remove_newly_unused_imports(&mut self) -> Outcome<()> {
        let earlier = self.home.earlier.clone();
        let old: FxHashSet<&Spot> = earlier.needless.iter().filter_map(|it| it.origin.as_ref()).collect();
        for _ in 0..MOST_ROUNDS {
            let checked = self.home.check()?;
            let is_new = |it: &Needless| it.origin.as_ref().is_none_or(|origin| !old.contains(origin));
            let removals = self.home.run(|context| Ok(removals(context, &checked, &is_new)))?;
            if removals.is_empty() {
                break;
            }
            self.apply(removals.into_iter().fold(Draft::default(), Draft::and))?;
        }
        Ok(())
    }
}

/// One for each needless leaf or `mut` that is picked, and that is needless wherever it is compiled.
pub(crate) fn removals(
    context: Context<'_>,
    checked: &Checked,
    is_picked: &(dyn Fn(&Needless) -> bool + Sync),
) -> Vec<Draft> {
    let (db, mut reported) = (context.db, BTreeMap::<&Spot, Vec<&Needless>>::new());
    checked.needless.iter().for_each(|it| reported.entry(&it.spot).or_default().push(it));
    let mut found = Vec::new();
    for (spot, reports) in reported.into_iter().filter(|(_, reports)| reports.iter().any(|it| is_picked(it))) {
        let active_in = |krate: CrateId| {
            let places = locate(db, krate, db.file(&spot.file), spot.offset);
            places.last().copied().filter(|_| places.iter().all(|place| condition_at(db, *place).is_none()))
        };
        let holders = checked.files.iter().filter(|(_, file)| *file == spot.file).map(|(krate, _)| *krate);
        let needing: Vec<CrateId> = holders
            .filter(|krate| reports.iter().all(|it| it.krate != *krate) && active_in(*krate).is_some())
            .collect();
        let (Some(place), mut draft) = (active_in(reports[0].krate), Draft::default()) else { continue };
        let own = &db.graph()[place.def.krate];
        let is_its_test = |krate: &CrateId| db.graph()[*krate].is_test && db.graph()[*krate].root_file == own.root_file;
        if reports[0].lint == Lint::UnusedMut {
            if !needing.is_empty() || !resolved_body(db, place.def).code.inactive.is_empty() {
                continue;
            }
            draft.replace(spot, reports[0].length, "");
        } else if may_be_needed_unseen(context, spot, place) {
            continue;
        } else if needing.is_empty() {
            draft.imports.remove(spot);
        } else if !own.is_test && needing.iter().all(is_its_test) {
            draft.imports.annotate(spot, "#[cfg(test)]");
        } else {
            continue;
        }
        found.push(draft);
    }
    found
}

/// Whether code that no crate compiles now spells what a leaf brings in.
fn may_be_needed_unseen(context: Context<'_>, spot: &Spot, place: Located) -> bool {
    let (db, resolved) = (context.db, resolved_body(context.db, place.def));
    let Shape::Imports(leaves) = &resolved.code.shape else { return true };
    let Some(leaf) = leaves.iter().find(|leaf| holds(leaf.span, place)) else { return true };
    let (module, own_file) = (module_of(db, place.def), db.file(&spot.file));
    let is_unseen = |file, offset| places_at(context, file, offset).is_err();
    if leaf.is_glob {
        let parts = inactive_parts(db, file_defs(db, place.def.krate, own_file));
        return parts.into_iter().any(|part| is_unseen(part.file, part.start));
    }
    let mut segments = resolved.code[leaf.path].segments.iter().map(|segment| segment.name.symbol);
    let mut words = Vec::from_iter(leaf.alias.map(|it| it.symbol).or(segments.rfind(|it| *it != sym::SELF)));
    words.retain(|word| *word != sym::UNDERSCORE);
    words.extend(
        resolved
            .path(leaf.path)
            .segments
            .last()
            .and_then(|it| it.def())
            .into_iter()
            .flat_map(|it| method_words(db, it)),
    );
    let visibility = def_info(db, place.def).visibility;
    let (reach, corpus) = (Reach::of(db, visibility), Corpus::around(context.workspace, place.def.krate, false));
    let files = corpus.files.iter().filter(|path| reach.includes(path)).map(|path| db.file(path));
    files.filter_map(|file| Lexed::if_holding(db, file, &words)).any(|lexed| {
        let has_parent_glob =
            || (0..lexed.tokens.len()).any(|at| lexed.tokens[at].is_word(sym::SUPER) && lexed.is_punct(at, 3, b'*'));
        let sees_it = lexed.file == own_file || visibility != Visibility::Within(module) || has_parent_glob();
        let mut matches = lexed.matches(&words).into_iter().filter(|each| lexed.tokens[each.token].ident().is_some());
        matches.any(|each| {
            let parent = lexed.path_ending_at(each.token).and_then(|path| path.into_iter().nth_back(1));
            let is_reached = match parent {
                Some(parent) if each.word == words[0] => {
                    [sym::SUPER, sym::SELF, sym::CRATE, def_info(db, module).name].contains(&parent)
                }
                _ => sees_it,
            };
            let is_conditional =
                lexed.attribute_around(each.token).is_some_and(|it| it.iter().any(|it| it.is_word(sym::CFG_ATTR)));
            is_reached && (is_conditional || is_unseen(lexed.file, each.range.start))
        })
    })
}

/// The words by which code uses a trait without naming it.
fn method_words(db: &dyn Db, def: DefId) -> Vec<Symbol> {
    if def_info(db, def).kind != DefKind::Trait {
        return Vec::new();
    }
    let mut words: Vec<Symbol> = members(db, def).list.iter().map(|member| member.name).collect();
    if words.iter().any(|word| word.as_str() == "write_fmt") {
        words.extend(["write", "writeln"].map(Symbol::new));
    }
    words
}
