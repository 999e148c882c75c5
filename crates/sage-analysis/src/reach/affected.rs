//! From what has changed since a git revision to the goals of the tests.

use std::path::Path;

use sage_ir::graph::Crate;
use sage_ir::id::DefId;
use sage_resolve::{
    DefFlags, DefKind, SourceFile, crate_files, def_info, inactive_file, item_span, locate, outer_defs, written,
};
use sage_syntax::lex;

use super::goals::Goals;
use super::{TestOptions, Tests, tests_reaching};
use crate::Session;
use crate::answer::Error;
use crate::check::has_errors;
use crate::context::Context;
use crate::diff::ChangeKind;
use crate::diff::comparison::Comparison;
use crate::diff::earlier::Purpose;
use crate::diff::entries::{Entry, Form};
use crate::diff::meaning::shifts;
use crate::diff::pairing::Pair;
use crate::lines::Lines;
use crate::names::entity::Kind;
use crate::names::position::module_in;
use crate::names::position::places_at;

impl Session {
    /// The tests that can reach what [`Session::diff`] finds changed.
    pub fn affected(&self, revision: &str, options: &TestOptions) -> Result<Tests, Error> {
        affected(self, revision, options)
    }
}

fn affected(today: &Session, revision: &str, options: &TestOptions) -> Result<Tests, Error> {
    let comparison = Comparison::of(today, &today.revision(revision)?, Purpose::Items)?;
    let shifts = shifts(today, &comparison)?;
    let was_loaded = |context: Context<'_>, path: &Path| module_in(context, context.db.file(path)).is_ok();
    let gone = comparison.sources.iter().filter(|path| !sage_workspace::files::exists(path));
    let gone: Vec<_> =
        comparison.before.session.run(|context| gone.clone().filter(|it| was_loaded(context, it)).collect())?;
    today.run(|context| {
        let mut goals = Goals::default();
        let mut data: Vec<&Path> =
            comparison.other_files.iter().chain(&comparison.further_files).map(|it| &**it).collect();
        for path in &comparison.sources {
            let (holders, file) = (holders_of(context, path)?, context.db.file(path));
            let is_turned_off = |krate: &&Crate| inactive_file(context.db, krate.id, path).is_some();
            if !holders.is_empty() || gone.contains(&path) {
                add_source(context, &comparison, path, &holders, gone.contains(&path), &mut goals);
            } else if context.crates_near(path).iter().any(is_turned_off) {
                note_if_inactive(context, file, 0);
            } else {
                data.push(path);
            }
        }
        super::data::add_files(context, &data, &mut goals);
        shifts.iter().flat_map(|shift| &shift.defs).for_each(|def| goals.add(context.db, *def));
        tests_reaching(context, goals, today, options)
    })?
}

fn holders_of<'db>(context: Context<'db>, path: &Path) -> Result<Vec<&'db Crate>, Error> {
    let near = context.crates_near(path);
    let holds = context.on_all_cores(&near, |context, krate| context.holds_file(krate, path))?;
    Ok(near.into_iter().zip(holds).filter(|(_, holds)| *holds).map(|(krate, _)| krate).collect())
}

fn add_source(
    context: Context<'_>,
    comparison: &Comparison,
    path: &Path,
    holders: &[&Crate],
    was_loaded: bool,
    goals: &mut Goals,
) {
    let (db, file, near) = (context.db, context.db.file(path), context.crates_near(path));
    let is_here = |pair: &&Pair| *comparison.latest(pair).file == *path;
    let changed = comparison.pairs.iter().filter(|pair| pair.change.is_some()).filter(is_here);
    for pair in changed {
        let (entry, old) = (comparison.latest(pair), pair.old.map(|old| &comparison.old[old]));
        if pair.change == Some(ChangeKind::Moved) && !pair.has_other_path {
            continue;
        }
        let package = near.iter().filter(|it| Some(&*it.folder) == context.workspace.package_folder(path));
        if pair.new.is_none() || entry.kind == Kind::Import || pair.has_other_path {
            goals.homes.extend(holders.iter().chain(package.filter(|_| was_loaded)).map(|krate| krate.id));
            goals.names.extend([entry.name()].into_iter().chain(old.map(Entry::name)));
        }
        if pair.new.is_none() && (entry.kind == Kind::Impl || entry.path.len() > entry.module_length + 1) {
            goals.types.extend(&entry.path[entry.module_length..]);
        } else if pair.new.is_none() && entry.kind == Kind::MacroCall {
            let reason = format!(
                "a call of `{}!` is gone from {}",
                entry.path[entry.module_length],
                context.shown(path).display()
            );
            goals.widen(db, |krate| holders.iter().any(|it| it.id == krate.id), reason);
        } else if pair.new.is_some() {
            let has_other_docs = old.is_none_or(|old| old.docs != entry.docs || pair.has_other_path);
            holders.iter().for_each(|krate| {
                add_entry(context, krate, entry, pair.change == Some(ChangeKind::Docs), has_other_docs, goals)
            });
            note_if_inactive(context, file, entry.anchor);
        }
    }
    if let Some(krate) = holders.iter().find(|krate| has_errors(context, krate, path)) {
        goals.widen(db, |it| it.root_file == krate.root_file, format!("{} has errors", context.shown(path).display()));
    }
}

fn add_entry(
    context: Context<'_>,
    krate: &Crate,
    entry: &Entry,
    is_only_docs: bool,
    has_other_docs: bool,
    goals: &mut Goals,
) {
    let db = context.db;
    for def in defs_of(context, krate, entry) {
        // A macro may read docs.
        let is_read = || {
            def_info(db, def).flags.contains(DefFlags::GENERATED)
                || !outer_defs(db, def).is_empty() && entry.form == Form::Whole
        };
        if has_other_docs {
            goals.add_examples(&entry.file, def);
        }
        // A new file's items are entries of their own.
        let is_bare = entry.form == Form::Preamble && entry.range.is_empty();
        if entry.kind != Kind::Import && !is_bare && (!is_only_docs || is_read()) {
            goals.add_whole(db, def);
        }
    }
}

/// Inside a macro's input, those that any of its tokens are copied to; failing those, the whole call.
fn defs_of(context: Context<'_>, krate: &Crate, entry: &Entry) -> Vec<DefId> {
    let (db, file) = (context.db, context.db.file(&entry.file));
    if entry.form == Form::Preamble {
        let modules = crate_files(db, krate.id).iter().filter(|(path, _)| **path == *entry.file);
        return modules.map(|(_, module)| *module).collect();
    }
    let starts_here = |def: &DefId| {
        let place = item_span(db, *def).and_then(|span| written(db, span));
        place.is_some_and(|it| it.range.file == file && entry.range.contains(&it.range.start))
    };
    let Some(first) = locate(db, krate.id, file, entry.anchor).first().map(|place| place.def) else {
        return Vec::new();
    };
    if def_info(db, first).kind != DefKind::MacroCall || starts_here(&first) {
        return vec![first];
    }
    let tokens = lex(Lines::of(db, file).slice(entry.range.clone()), krate.edition).tokens;
    let words = tokens.iter().filter(|token| {
        !token.symbol().as_str().is_empty() || matches!(token.kind, sage_syntax::TokenKind::Doc { .. })
    });
    let copies = words.flat_map(|token| locate(db, krate.id, file, entry.range.start + token.start)).map(|it| it.def);
    let mut copies = crate::answer::distinct_by(copies.collect(), |def| *def);
    copies.retain(|def| def_info(db, *def).kind != DefKind::MacroCall || starts_here(def));
    if copies.is_empty() { vec![first] } else { copies }
}

fn note_if_inactive(context: Context<'_>, file: SourceFile, byte: u32) {
    if let Some(miss) = places_at(context, file, byte).err().filter(|miss| miss.inactive.is_some()) {
        let shown = context.shown(file.path(context.db));
        context.workspace.host().note(format!(
            "no test reaches a change in {}, since {}",
            shown.display(),
            miss.reason
        ));
    }
}
