//! Which entry of the old revision each entry of the new one is, and what has become of it.

use std::collections::VecDeque;
use std::hash::Hash;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_syntax::Symbol;
use similar::{Algorithm, DiffTag};

use super::ChangeKind;
use super::entries::{Entry, EntryId, Form};
use crate::names::entity::Kind;

/// How many renamed modules and types may stand one inside another and still be followed.
const NESTED_RENAMES: usize = 4;

pub(crate) struct Pair {
    pub old: Option<EntryId>,
    pub new: Option<EntryId>,
    /// None where the text is the same and stands in the same order.
    pub change: Option<ChangeKind>,
    /// Whether it has another path, other than by the renaming of an owner.
    pub has_other_path: bool,
}

struct Matcher<'a> {
    /// With the paths that they would have after the renames found so far.
    old: Vec<Entry>,
    new: &'a [Entry],
    /// By new entry.
    partners: Vec<Option<EntryId>>,
    taken: FxHashSet<EntryId>,
    renamed: FxHashSet<EntryId>,
}

/// Every entry is in one pair. Those of the new revision come first, in its order, so they share its indices.
pub(super) fn pair(old: &[Entry], new: &[Entry]) -> Vec<Pair> {
    let (taken, renamed) = Default::default();
    let mut matcher = Matcher { old: old.to_vec(), new, partners: vec![None; new.len()], taken, renamed };
    for _ in 0..NESTED_RENAMES {
        matcher.by_path();
        if !matcher.by_text_without_name() {
            break;
        }
    }
    let own = |entry: &Entry| {
        (entry.kind != Kind::Import).then(|| (entry.path[entry.module_length..].to_vec(), class(entry)))
    };
    matcher.by(|entry| Some((own(entry)?, entry.signature, entry.body)), false);
    matcher.by(|entry| own(entry).filter(|_| entry.form != Form::Preamble), true);

    let reordered = matcher.reordered();
    let current = (0..new.len()).map(EntryId).map(|id| matcher.judged(id, reordered.contains(&id)));
    let removed = (0..old.len()).map(EntryId).filter(|id| !matcher.taken.contains(id));
    let removed =
        removed.map(|id| Pair { old: Some(id), new: None, change: Some(ChangeKind::Removed), has_other_path: false });
    current.chain(removed).collect()
}

/// What an item keeps through any edit.
fn class(entry: &Entry) -> (Kind, bool) {
    (if entry.kind == Kind::Method { Kind::Function } else { entry.kind }, entry.form == Form::Preamble)
}

impl Matcher<'_> {
    /// Twins under other cfgs, and members of several impls, share a path. So the most alike go first.
    fn by_path(&mut self) {
        let place = |entry: &Entry| (entry.path.clone(), class(entry));
        self.by(|entry| Some((place(entry), entry.context, entry.signature, entry.body, entry.docs)), false);
        self.by(|entry| Some((place(entry), entry.context, entry.signature)), false);
        self.by(|entry| Some((place(entry), entry.signature, entry.body)), false);
        self.by(|entry| Some((place(entry), entry.context)), false);
        self.by(|entry| Some(place(entry)), false);
    }

    /// Whether it found a rename.
    fn by_text_without_name(&mut self) -> bool {
        let found = self.by(|entry| Some((entry.path.split_last()?.1.to_vec(), class(entry), entry.nameless?)), true);
        self.renamed.extend(&found);
        for id in &found {
            let (Some(old), new) = (self.partners[id.0], &self.new[id.0]) else { continue };
            let (before, is_module) = (self.old[old.0].path.clone(), new.kind == Kind::Module);
            for entry in self.old.iter_mut().filter(|_| new.form == Form::List || is_type(new.kind)) {
                match is_module {
                    true if entry.path.starts_with(&before) => entry.path[before.len() - 1] = new.name(),
                    true => {}
                    // The impls of a type or a trait may be in any module.
                    false => rename(&mut entry.path[entry.module_length..], before[before.len() - 1], new.name()),
                }
            }
        }
        !found.is_empty()
    }

    /// Pairs the entries that have equal keys, in order; with `only_unique`, where each side has just one.
    fn by<K: Eq + Hash>(&mut self, key: impl Fn(&Entry) -> Option<K>, only_unique: bool) -> Vec<EntryId> {
        let mut groups = FxHashMap::<K, [VecDeque<EntryId>; 2]>::default();
        let old =
            (0..self.old.len()).map(EntryId).filter(|id| !self.taken.contains(id)).map(|id| (0, id, &self.old[id.0]));
        let new =
            (0..self.new.len()).filter(|at| self.partners[*at].is_none()).map(|at| (1, EntryId(at), &self.new[at]));
        for (side, id, entry) in old.chain(new) {
            key(entry).into_iter().for_each(|key| groups.entry(key).or_default()[side].push_back(id));
        }
        let groups = groups.into_values().filter(|[old, new]| !only_unique || old.len() == 1 && new.len() == 1);
        let mut found: Vec<(EntryId, EntryId)> = groups.flat_map(|[old, new]| old.into_iter().zip(new)).collect();
        found.sort_unstable_by_key(|(_, new)| new.0);
        for (old, new) in &found {
            self.partners[new.0] = Some(*old);
            self.taken.insert(*old);
        }
        found.into_iter().map(|(_, new)| new).collect()
    }

    /// The fewest new entries whose moving explains the order of each file.
    fn reordered(&self) -> FxHashSet<EntryId> {
        let mut files = FxHashMap::<&Path, Vec<(usize, EntryId)>>::default();
        for (at, entry) in self.new.iter().enumerate().filter(|(_, entry)| entry.kind != Kind::Import) {
            let partner = self.partners[at].filter(|old| self.old[old.0].file == entry.file);
            files.entry(&entry.file).or_default().extend(partner.map(|old| (old.0, EntryId(at))));
        }
        let mut moved = FxHashSet::default();
        for entries in files.values() {
            let now: Vec<usize> = entries.iter().map(|(old, _)| *old).collect();
            let mut before = now.clone();
            before.sort_unstable();
            let operations = similar::capture_diff_slices(Algorithm::Patience, &before, &now);
            let changed = operations.iter().filter(|operation| operation.tag() != DiffTag::Equal);
            moved.extend(changed.flat_map(|operation| &entries[operation.new_range()]).map(|(_, id)| *id));
        }
        moved
    }

    fn judged(&self, id: EntryId, is_reordered: bool) -> Pair {
        let (new, partner) = (&self.new[id.0], self.partners[id.0]);
        let Some(old) = partner.map(|old| &self.old[old.0]) else {
            return Pair { old: None, new: Some(id), change: Some(ChangeKind::Added), has_other_path: false };
        };
        // A change to an owner's header is the owner's, as long as the member stays with it.
        let has_same_owner = new.owner.is_some_and(|owner| old.owner.is_some() && self.partners[owner.0] == old.owner);
        let is_renamed = self.renamed.contains(&id);
        let change = if is_renamed {
            Some(ChangeKind::Renamed)
        } else if old.signature != new.signature || old.context != new.context && !has_same_owner {
            Some(ChangeKind::Signature)
        } else if old.body != new.body {
            Some(ChangeKind::Body)
        } else if old.docs != new.docs {
            Some(ChangeKind::Docs)
        } else if is_reordered || old.file != new.file || old.path != new.path {
            Some(ChangeKind::Moved)
        } else {
            None
        };
        Pair { old: partner, new: Some(id), change, has_other_path: is_renamed || old.path != new.path }
    }
}

fn is_type(kind: Kind) -> bool {
    matches!(kind, Kind::Struct | Kind::Enum | Kind::Union | Kind::TypeAlias)
}

fn rename(segments: &mut [Symbol], old: Symbol, new: Symbol) {
    segments.iter_mut().filter(|segment| **segment == old).for_each(|segment| *segment = new);
}
