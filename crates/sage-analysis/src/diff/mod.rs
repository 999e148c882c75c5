//! What has changed in meaning since a git revision, item by item.

pub(crate) mod comparison;
pub(crate) mod earlier;
pub(crate) mod entries;
mod layout;
pub(crate) mod meaning;
pub(crate) mod pairing;
mod scope;
mod signatures;
mod suspects;

use std::path::{Path, PathBuf};

use sage_ir::graph::TargetKind;
use sage_ir::id::DefId;
use sage_resolve::{DefKind, FileRange, def_info};
use serde::Serialize;

use self::comparison::Comparison;
use self::earlier::{Fidelity, Purpose};
use self::entries::{Entry, Form};
use self::meaning::{Shift, shifts};
use self::pairing::Pair;
pub use self::signatures::SignatureDiff;
use crate::address::written_path;
use crate::answer::Error;
use crate::context::Context;
use crate::lines::{Lines, word_at};
use crate::location::in_order;
use crate::names::entity::{Entity, Kind};
use crate::names::path::{is_exported, path_of};
use crate::names::position::item_around;
use crate::{Location, Session};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// By file and position.
    pub changes: Vec<Change>,
    /// The items that stand elsewhere, and are otherwise the same to everybody outside their crate.
    pub moved: Vec<Change>,
    /// What differs and is not Rust: manifests, the lock file, data.
    #[serde(serialize_with = "each_lossy")]
    pub other_files: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// For a removed item, where it was in the revision.
    #[serde(flatten)]
    pub location: Location,
    pub change: ChangeKind,
    pub kind: Kind,
    pub path: String,
    /// The path that it had, if that was another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The file and the line where it was, if it has moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<EarlierPlace>,
    /// For a change of signature, what it was and what it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<SignatureDiff>,
    /// For a change of meaning, what is no longer the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Whether it touches what other crates can name. A change to a body or to docs never does.
    pub public_api: bool,
}

/// A line of a file in the revision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EarlierPlace {
    #[serde(serialize_with = "crate::location::lossy")]
    pub file: PathBuf,
    pub line: u32,
}

/// Where several apply, the first of them.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeKind {
    Added,
    Removed,
    Renamed,
    /// All but the body: attributes, visibility, generics, parameters, fields and variants.
    Signature,
    Body,
    /// The text is the same, but a name in it has another target, or a macro gives other code.
    Meaning,
    Docs,
    Moved,
}

impl Session {
    /// What has changed in the work tree, untracked files and unsaved text included, since a revision such as `HEAD`.
    pub fn diff(&self, revision: &str) -> Result<Diff, Error> {
        diff(self, revision)
    }
}

fn diff(today: &Session, revision: &str) -> Result<Diff, Error> {
    let comparison = Comparison::of(today, &today.revision(revision)?, Purpose::Meaning)?;
    if let Fidelity::Unloadable(reason) = &comparison.before.fidelity {
        today.workspace().host().note(format!(
            "{revision} is read with today's manifests, build scripts and macros, since it cannot be loaded: {reason}"
        ));
    }
    let shifts = shifts(today, &comparison)?;
    let is_shifted = |at: &usize| shifts.iter().any(|shift| shift.pair.is_some_and(|pair| pair.0 == *at));
    let told = (0..comparison.pairs.len()).filter(|at| !is_shifted(at)).map(|at| &comparison.pairs[at]);
    let told: Vec<(&Pair, ChangeKind)> = told.filter_map(|pair| Some((pair, comparison.told_change(pair)?))).collect();
    let describe = |session: &Session, entries: &comparison::Side, own: fn(&Pair) -> Option<entries::EntryId>| {
        session.run(|context| {
            let each = told.iter().map(|(pair, change)| {
                let is_quiet =
                    matches!(change, ChangeKind::Body | ChangeKind::Docs | ChangeKind::Moved) && !pair.has_other_path;
                let entry = &entries[own(pair)?];
                let (mut change, public_path) = describe_entry(context, entry, &entries.inside(&entry.file), !is_quiet);
                change.location.file = entry.file.strip_prefix(today.folder()).unwrap_or(&entry.file).to_owned();
                Some((change, public_path))
            });
            each.collect::<Vec<_>>()
        })
    };
    let old = describe(&comparison.before.session, &comparison.old, |pair| pair.old)?;
    let new = describe(comparison.completed.as_ref().unwrap_or(today), &comparison.new, |pair| pair.new)?;
    let mut changes: Vec<Change> =
        today.run(|context| shifts.iter().map(|it| describe_shift(context, it)).collect())?;
    for (change, pair) in changes.iter_mut().zip(&shifts).filter_map(|(it, shift)| Some((it, shift.pair?))) {
        add_history(today, change, &comparison, &comparison.pairs[pair.0])?;
    }
    for ((pair, change), (old, new)) in told.iter().zip(old.into_iter().zip(new)) {
        let (before, now) = (old.as_ref().and_then(|it| it.1.clone()), new.as_ref().and_then(|it| it.1.clone()));
        let is_outward = !matches!(change, ChangeKind::Body | ChangeKind::Docs | ChangeKind::Moved) || before != now;
        let public_api = is_outward && (before.is_some() || now.is_some());
        let Some((described, _)) = new.or(old) else { continue };
        let mut change = Change { change: *change, public_api, ..described };
        add_history(today, &mut change, &comparison, pair)?;
        changes.push(change);
    }
    changes.sort_by(|first, second| in_order(&first.location, &second.location));
    let (moved, changes) = changes.into_iter().partition(|it| it.change == ChangeKind::Moved && !it.public_api);
    let other_files = today.run(|context| comparison.other_files.iter().map(|it| context.shown(it)).collect())?;
    Ok(Diff { changes, moved, other_files })
}

/// Adds what the item was in the revision: its path, its place and its signature, where those differ.
fn add_history(today: &Session, change: &mut Change, comparison: &Comparison, pair: &Pair) -> Result<(), Error> {
    let Some((old, new)) = pair.old.zip(pair.new).map(|(old, new)| (&comparison.old[old], &comparison.new[new])) else {
        return Ok(());
    };
    let (earlier, today) = (&comparison.before.session, comparison.completed.as_ref().unwrap_or(today));
    let (old_file, new_file) = (comparison.old.inside(&old.file), comparison.new.inside(&new.file));
    change.from = pair.has_other_path.then(|| old.spelled_path());
    if old.file != new.file || pair.change == Some(ChangeKind::Moved) {
        let line = earlier.run(|it| Lines::of(it.db, it.db.file(&old_file)).line_and_column(old.anchor).0)?;
        let file = old.file.strip_prefix(today.folder()).unwrap_or(&old.file).to_owned();
        change.moved_from = Some(EarlierPlace { file, line });
    }
    if change.change == ChangeKind::Signature {
        let before = earlier.run(|context| signatures::headers(context, &old_file, old))?;
        let after = today.run(|context| signatures::headers(context, &new_file, new))?;
        change.signature = SignatureDiff::of(&before, &after);
    }
    Ok(())
}

impl Change {
    fn new(location: Location, change: ChangeKind, kind: Kind, path: String) -> Change {
        let (from, moved_from, signature, reason) = Default::default();
        Change { location, change, kind, path, from, moved_from, signature, reason, public_api: false }
    }
}

impl Comparison {
    /// None for what goes without saying: an item that comes, goes or moves with its owner, and a mere wrapper.
    fn told_change(&self, pair: &Pair) -> Option<ChangeKind> {
        let (change, entry) = (pair.change?, self.latest(pair));
        let of_owner = match pair.new {
            Some(_) => entry.owner.map(|owner| &self.pairs[owner.0]),
            None => entry
                .owner
                .and_then(|owner| Some(&self.pairs[self.old.pair_at(&entry.file, self.old[owner].range.start)?.0])),
        };
        let is_implied =
            of_owner.is_some_and(|owner| owner.change == pair.change && self.latest(owner).form == Form::List);
        let is_wholesale = matches!(change, ChangeKind::Added | ChangeKind::Removed | ChangeKind::Moved);
        let is_empty = matches!(entry.form, Form::Wrapper | Form::Preamble);
        (!is_wholesale || !is_implied && !is_empty).then_some(change)
    }
}

/// With the path by which other crates know it, if they do and if that is asked for: it takes an analysis of the crate.
fn describe_entry(
    context: Context<'_>,
    entry: &Entry,
    file: &Path,
    finds_public_path: bool,
) -> (Change, Option<String>) {
    let (file, anchor) = (context.db.file(file), entry.anchor);
    let end = anchor + word_at(Lines::of(context.db, file).text, anchor).map_or(0, |word| word.end - anchor);
    let path = entry.spelled_path();
    let public = finds_public_path.then(|| match item_around(context, file, anchor) {
        Ok(def) if entry.kind == Kind::Import => {
            let module = sage_resolve::module_of(context.db, def);
            (entry.says_pub && is_public(context, module)).then(|| path.clone())
        }
        Ok(def) => is_public(context, def).then(|| path_of(context.db, Entity::Def(def))),
        Err(_) => entry.says_pub.then(|| path.clone()),
    });
    let location =
        context.location(FileRange { file, start: anchor, end: if entry.form == Form::Preamble { 0 } else { end } });
    (Change::new(location, ChangeKind::Body, entry.kind, path), public.flatten())
}

fn describe_shift(context: Context<'_>, shift: &Shift) -> Change {
    let range = FileRange { file: context.db.file(&shift.file), start: shift.bytes.start, end: shift.bytes.end };
    let is_item = |def: &&DefId| def_info(context.db, **def).kind != DefKind::MacroCall;
    let def = *shift.defs.iter().find(is_item).unwrap_or(&shift.defs[0]);
    Change {
        reason: Some(shift.reason.clone()),
        public_api: shift.is_outward && is_public(context, def),
        ..Change::new(
            context.location(range),
            ChangeKind::Meaning,
            Entity::Def(def).kind(context.db),
            written_path(context, range),
        )
    }
}

fn is_public(context: Context<'_>, def: DefId) -> bool {
    let is_library = matches!(context.db.graph()[def.krate].kind, TargetKind::Library | TargetKind::ProcMacro);
    is_library && is_exported(context.db, def)
}

fn each_lossy<S: serde::Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}
