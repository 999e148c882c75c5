//! The base of a summary and its patches as files: each with the premises under which it holds.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sage_index::{IndexFile, IndexWriter, Key, Section};
use sage_ir::Db as _;
use sage_ir::id::DefId;
use sage_ir::item::interface_of_file;
use sage_ir::reads::{Reads, Tag, trace};
use sage_resolve::fact::{Fingerprint, from_bytes};
use sage_resolve::{IndexPart, Input, Summary, write_patch, write_summary};

use super::{Interface, PathHash};
use crate::provider::Exception;
use crate::stores::LiveCrate;
use crate::subject::{Subject, absolute};
use crate::threads::{in_background, in_scratch, on_new_thread};

const PREMISES: Section = Section("premises");
/// Every file that the crate's modules were looked for in, with its interface.
const LISTING: Section = Section("listing");

/// What a layer has read beside the crate's own items, each in the state that it had.
type Premises = Vec<(Subject, Fingerprint)>;

pub(super) struct Layer {
    pub key: Key,
    pub file: Arc<IndexFile>,
    pub premises: Premises,
    pub is_stored: bool,
}

pub(super) struct Base {
    pub layer: Layer,
    pub listing: Vec<Listed>,
    /// Without patches.
    pub summary: Arc<Summary>,
}

pub(super) struct Listed {
    pub path: PathBuf,
    /// From the crate's folder.
    pub stored_path: OsString,
    pub hash: PathHash,
    pub interface: Interface,
}

impl Layer {
    pub fn open(live: LiveCrate<'_>, key: Key) -> Option<Layer> {
        let file = live.stores.watched(live.results().file(key)?);
        Some(Layer { key, premises: file.get(PREMISES, 0)?, file, is_stored: true })
    }

    fn of_bytes(key: Key, bytes: Vec<u8>) -> Option<Layer> {
        let file = Arc::new(IndexFile::from_bytes(bytes)?);
        Some(Layer { key, premises: file.get(PREMISES, 0)?, file, is_stored: false })
    }

    /// Stores the bytes that it was made of, if another process could use them.
    pub fn stored(self, live: LiveCrate<'_>, bytes: Vec<u8>) -> Layer {
        let is_stored = live.stores.are_healthy() && !self.premises.iter().any(|(it, _)| it.is_unrepeatable());
        let file = is_stored.then(|| live.results().put_file(self.key, bytes)).flatten();
        Layer { file: file.map_or(self.file, |file| live.stores.watched(file)), is_stored, ..self }
    }

    pub fn holds(&self, live: LiveCrate<'_>) -> bool {
        let failed = self.premises.iter().find(|(subject, state)| subject.state(live) != *state);
        failed.inspect(|(subject, _)| tracing::debug!("changed: {}", subject.describe(live))).is_none()
    }
}

impl Base {
    pub fn open(live: LiveCrate<'_>, key: Key) -> Option<Base> {
        Base::of(live, Layer::open(live, key)?)
    }

    pub fn build(live: LiveCrate<'_>) -> Option<Base> {
        let LiveCrate { stores, krate, slots, .. } = live;
        tracing::info!("summarising {}", krate.name);
        stores.rechecks.count_summary();
        let db = live.db.scratch(stores.provider(Some(Exception::Live(krate.id, IndexPart::Names))));
        let written = on_new_thread(move || {
            let (live, mut writer) = (LiveCrate { stores, db: &db, krate, slots }, IndexWriter::default());
            let (probed, reads) = trace(|| write_summary(&db, krate.id, &mut writer));
            let mut listed = FxHashSet::default();
            let paths = probed.into_iter().map(PathBuf::into_os_string).filter(|path| listed.insert(path.clone()));
            let with_interface = |path: OsString| {
                let file = db.file(&absolute(live, &path)).parsed(&db, krate.edition);
                (path, Interface(interface_of_file(&db, file)))
            };
            writer.put(LISTING, 0, &paths.map(with_interface).collect::<Vec<_>>());
            writer.put(PREMISES, 0, &premises(live, &reads, |path| listed.contains(path)));
            in_background(move || drop(db));
            writer.finish()
        });
        let bytes = written.inspect_err(|error| tracing::warn!("cannot summarise {}: {error}", krate.name)).ok()?;
        let key = stores.store.hasher("base").with(&(live.key(), Key::of(&bytes))).finish();
        Base::of(live, Layer::of_bytes(key, bytes.clone())?.stored(live, bytes))
    }

    fn of(live: LiveCrate<'_>, layer: Layer) -> Option<Base> {
        let listed = |(stored_path, interface): (OsString, Interface)| Listed {
            path: absolute(live, &stored_path),
            hash: PathHash::of(&stored_path),
            stored_path,
            interface,
        };
        let listing = layer.file.get::<Vec<_>>(LISTING, 0)?.into_iter().map(listed).collect();
        Some(Base { summary: Arc::new(Summary::new(layer.file.clone())?), listing, layer })
    }

    /// One for each module, with its bytes. None unless all can be patched.
    pub fn write_patches(&self, live: LiveCrate<'_>, wanted: &[(Key, DefId)]) -> Option<Vec<(Layer, Vec<u8>)>> {
        if wanted.is_empty() {
            return Some(Vec::new());
        }
        let LiveCrate { stores, krate, slots, .. } = live;
        let db = live.db.scratch(stores.provider(Some(Exception::Summarised(krate.id, self.summary.clone()))));
        let written = in_scratch(&db, || {
            let write = |&(key, module): &(Key, DefId)| {
                let (live, mut writer) = (LiveCrate { stores, db: &db, krate, slots }, IndexWriter::default());
                let (done, reads) = trace(|| write_patch(&db, module, &mut writer));
                done?;
                let is_listed = |path: &OsString| self.listing.iter().any(|it| it.stored_path == *path);
                writer.put(PREMISES, 0, &premises(live, &reads, is_listed));
                let bytes = writer.finish();
                Some((Layer::of_bytes(key, bytes.clone())?, bytes))
            };
            wanted.iter().map(write).collect()
        });
        written.ok()?
    }
}

/// The listing stands for the items of the crate's files, and the base for the facts about the crate.
fn premises(live: LiveCrate<'_>, reads: &Reads, is_listed: impl Fn(&OsString) -> bool) -> Premises {
    let own = live.krate.id;
    let premise = |read| {
        let subject = Subject::of(live, read);
        let is_covered = match &subject {
            Subject::File(path) => read.tag == Tag::ITEMS && is_listed(path),
            Subject::Fact(_, key) => from_bytes(key) == Some(own),
            Subject::Input(Input::ModuleFile(module)) => module.krate == own,
            Subject::Input(Input::Layout(krate) | Input::Summary(krate)) => *krate == own,
            _ => false,
        };
        let state = (!is_covered).then(|| subject.state(live))?;
        Some((subject, state))
    };
    let mut premises: Premises = reads.to_vec().into_iter().filter_map(premise).collect();
    premises.sort_by_cached_key(|(subject, _)| subject.hash().0);
    premises
}
