//! Finds the summary of a crate that can change: a stored base, with a patch for each file whose interface differs.
//!
//! Only files whose stamps differ are read, and only those whose bytes differ are parsed.

mod layer;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sage_index::Key;
use sage_ir::Db as _;
use sage_ir::id::hash_bytes;
use sage_ir::item::interface_of_file;
use sage_resolve::Summary;
use sage_resolve::fact::Fingerprint;
use serde::{Deserialize, Serialize};

use self::layer::{Base, Layer, Listed};
use crate::files::{FileState, Generation};
use crate::stores::LiveCrate;
use crate::subject::Subject;
use crate::threads::in_parallel;

/// Each is tried in turn, so going back to a recent branch or revision builds none.
const MOST_BASES: usize = 4;
/// Each is a file to open, and a table to search before the base's.
const MOST_PATCHES: usize = 32;

const FILES_WORTH_A_THREAD: usize = 1000;

/// A hash of all that the pass over a crate's modules reads of one file.
#[derive(Copy, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Interface(u128);

/// A hash of a path that counts from the crate's folder.
#[derive(Copy, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct PathHash(#[serde(with = "postcard::fixint::le")] u64);

/// Where a process starts from.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Head {
    /// The latest first.
    bases: Vec<Key>,
    /// As they were last seen.
    files: FxHashMap<PathHash, (FileState, Interface)>,
}

#[derive(Default)]
pub(crate) struct SummarySlot {
    /// The last in which the summary was looked for.
    generation: Option<Generation>,
    /// None until it has been read.
    head: Option<Head>,
    /// Whether the head is not yet stored as this worktree's.
    is_unsaved: bool,
    current: Option<Layers>,
}

struct Layers {
    base: Arc<Base>,
    patches: Vec<Arc<Layer>>,
    summary: Arc<Summary>,
}

impl PathHash {
    fn of(path: &OsString) -> PathHash {
        PathHash(hash_bytes(path.as_encoded_bytes()))
    }
}

impl LiveCrate<'_> {
    /// None if building it panics. The crate is then served live, where that costs only the questions that meet it.
    pub fn summary(self) -> Option<Arc<Summary>> {
        let (mut slot, now) = (self.slots.summary.lock(), self.stores.files.generation());
        if slot.generation != Some(now) {
            self.reopen(&mut slot);
            slot.generation = Some(now);
        }
        Some(slot.current.as_ref()?.summary.clone())
    }

    /// All that the summary rests on, each in its present state.
    pub fn summary_inputs(self) -> Option<Vec<(Subject, Fingerprint)>> {
        self.summary()?;
        let slot = self.slots.summary.lock();
        let Layers { base, patches, .. } = slot.current.as_ref()?;
        let file =
            |it: &Listed| (Subject::File(it.stored_path.clone()), self.stores.files.state(&it.path, None).content);
        let premises = patches.iter().map(Arc::as_ref).chain([&base.layer]).flat_map(|layer| &layer.premises);
        Some(base.listing.iter().map(file).chain(premises.cloned()).collect())
    }

    fn reopen(self, slot: &mut SummarySlot) {
        let [own, anywhere] = self.places("summary");
        let head = slot.head.get_or_insert_with(|| {
            let stored = self.results().blob(own);
            slot.is_unsaved = stored.is_none();
            stored.or_else(|| self.results().blob(anywhere)).unwrap_or_default()
        });
        let mut search = Search { live: self, head, last: slot.current.as_ref(), has_changed_head: false };
        let in_use = slot.current.as_ref().map(|it| it.base.layer.key).filter(|key| !search.head.bases.contains(key));
        let found = in_use.into_iter().chain(search.head.bases.clone()).find_map(|key| search.on_base(key));
        let is_new = found.is_none();
        let found = found.or_else(|| search.build());
        slot.is_unsaved |= search.has_changed_head;
        slot.current = found;

        let Some(base) = slot.current.as_ref().map(|it| &it.base).filter(|base| base.layer.is_stored) else { return };
        slot.is_unsaved |= head.bases.first() != Some(&base.layer.key);
        head.put_base(0, base.layer.key);
        if !self.stores.are_healthy() {
            return;
        }
        if self.is_saved() && std::mem::take(&mut slot.is_unsaved) {
            head.files = base.listing.iter().filter_map(|it| Some((it.hash, *head.files.get(&it.hash)?))).collect();
            self.results().put_blob(own, head);
            is_new.then(|| self.results().put_blob(anywhere, head));
        } else if is_new {
            // The base of the files on disk stays the first.
            let mut stored: Head = self.results().blob(own).unwrap_or_else(|| head.clone());
            stored.put_base(1, base.layer.key);
            self.results().put_blob(own, &stored);
        }
    }
}

impl Head {
    fn put_base(&mut self, position: usize, key: Key) {
        self.bases.retain(|other| *other != key);
        self.bases.insert(position.min(self.bases.len()), key);
        self.bases.truncate(MOST_BASES);
    }
}

struct Search<'a> {
    live: LiveCrate<'a>,
    head: &'a mut Head,
    /// What was in use before the last edit.
    last: Option<&'a Layers>,
    has_changed_head: bool,
}

impl Search<'_> {
    fn on_base(&mut self, key: Key) -> Option<Layers> {
        let (live, last) = (self.live, self.last.filter(|last| last.base.layer.key == key));
        let base = last.map(|last| last.base.clone()).or_else(|| Base::open(live, key).map(Arc::new))?;
        if last.is_none() {
            self.look_at_files(&base.listing);
        }
        let mut changed = Vec::new();
        for listed in &base.listing {
            let now = self.interface(listed);
            if now != listed.interface {
                changed.push((listed, now));
            }
        }
        if changed.len() > MOST_PATCHES || !base.layer.holds(live) {
            return None;
        }
        let modules = changed.iter().map(|(listed, _)| base.summary.patchable_module(Path::new(&listed.stored_path)));
        let modules: Vec<_> = modules.collect::<Option<_>>()?;
        let (mut patches, mut new) = (Vec::new(), Vec::new());
        for ((listed, now), module) in changed.into_iter().zip(modules) {
            let key = live.stores.store.hasher("patch").with(&(key, listed.hash, now)).finish();
            let kept = last.and_then(|last| last.patches.iter().find(|patch| patch.key == key).cloned());
            match kept.or_else(|| Layer::open(live, key).map(Arc::new)).filter(|patch| patch.holds(live)) {
                Some(patch) => patches.push(patch),
                None => new.push((key, module)),
            }
        }
        let is_same = |last: &&Layers| last.patches.iter().map(Arc::as_ptr).eq(patches.iter().map(Arc::as_ptr));
        if let Some(last) = last.filter(is_same).filter(|_| new.is_empty()) {
            return Some(Layers { base, patches, summary: last.summary.clone() });
        }
        let new = base.write_patches(live, &new)?;
        let files = patches.iter().map(|patch| &**patch).chain(new.iter().map(|(patch, _)| patch));
        let summary = base.summary.with_patches(files.map(|patch| patch.file.clone()).collect())?;
        // A patch was written beside the other changed files, so it is right only if each of those could be patched.
        // Unsaved text changes with each key, and no other process will see it.
        let is_typed = live.stores.files.has_overlays() && !live.stores.is_twin;
        let keep = |(patch, bytes): (Layer, _)| Arc::new(if is_typed { patch } else { patch.stored(live, bytes) });
        patches.extend(new.into_iter().map(keep));
        Some(Layers { base, patches, summary: Arc::new(summary) })
    }

    fn build(&mut self) -> Option<Layers> {
        let base = Arc::new(Base::build(self.live)?);
        for listed in &base.listing {
            let state = self.live.stores.files.state(&listed.path, None);
            self.head.files.insert(listed.hash, (state, listed.interface));
        }
        self.has_changed_head = true;
        // This database learns the premises now, so that the first edit does not pay for them.
        base.layer.holds(self.live);
        Some(Layers { summary: base.summary.clone(), base, patches: Vec::new() })
    }

    /// Takes the stamps of a large crate's files on all cores.
    fn look_at_files(&self, listing: &[Listed]) {
        let (files, known) = (&self.live.stores.files, &self.head.files);
        files.reserve(listing.len());
        let look = |(): &mut (), part: &&[Listed]| {
            part.iter().for_each(|it| _ = files.state(&it.path, known.get(&it.hash).map(|(state, _)| *state)));
        };
        if listing.len() > FILES_WORTH_A_THREAD {
            _ = in_parallel(&Vec::from_iter(listing.chunks(64)), || (), look);
        }
    }

    fn interface(&mut self, listed: &Listed) -> Interface {
        let (LiveCrate { db, krate, stores, .. }, before) = (self.live, self.head.files.get(&listed.hash).copied());
        let state = stores.files.state(&listed.path, before.map(|(state, _)| state));
        let interface = match before {
            Some((before, interface)) if before.content == state.content => interface,
            _ => Interface(interface_of_file(db, db.file(&listed.path).parsed(db, krate.edition))),
        };
        if before != Some((state, interface)) {
            self.head.files.insert(listed.hash, (state, interface));
            self.has_changed_head = true;
        }
        interface
    }
}
