//! A git revision beside the work tree: the files that differ, and their items in pairs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sage_workspace::{Mirror, Revision, is_generated};

use super::ChangeKind;
use super::earlier::{Differing, EarlierSession, Purpose, earlier_text, text_of};
use super::entries::{Entry, EntryId, add_file};
use super::pairing::{Pair, pair};
use crate::Session;
use crate::answer::{Error, distinct_by};
use crate::context::Context;
use crate::names::position::module_in;

/// All its paths are the work tree's.
pub(crate) struct Comparison {
    /// The Rust files that differ, even if only in layout.
    pub sources: Vec<PathBuf>,
    /// Manifests, data and all else that differs in the workspace.
    pub other_files: Vec<PathBuf>,
    /// What differs elsewhere in the repository, and the other paths that links give to `other_files`.
    pub further_files: Vec<PathBuf>,
    pub before: EarlierSession,
    /// Today's workspace with the sources that a sparse checkout leaves off the disk, if any of those differ.
    pub completed: Option<Session>,
    pub old: Side,
    pub new: Side,
    pub pairs: Vec<Pair>,
}

/// An index into [`Comparison::pairs`].
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PairId(pub usize);

pub(crate) struct Side {
    pub entries: Vec<Entry>,
    /// Each file's entries in the order of the text, as their first byte and their pair.
    starts: FxHashMap<PathBuf, Vec<(u32, PairId)>>,
    /// Where its session has the work tree's files, if not in their own places.
    mirror: Option<Mirror>,
}

/// A place in the code, as both revisions know it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Anchor {
    Paired(PairId),
    /// In a file that does not differ.
    At(PathBuf, u32),
    /// In a file of this name that a build script wrote. Each revision's script writes to a folder of its own.
    Generated(OsString, u32),
}

impl Session {
    pub(crate) fn revision(&self, name: &str) -> Result<Revision, Error> {
        Revision::find(&self.workspace(), name, &Vec::from_iter(self.overlaid().cloned())).map_err(Error)
    }
}

impl Comparison {
    pub fn of(today: &Session, revision: &Revision, purpose: Purpose) -> Result<Comparison, Error> {
        let (workspace, aliases) = (today.workspace(), revision.aliases());
        let own = revision.changed.iter().map(|file| Differing { path: &file.path, file });
        let mut files: Vec<Differing<'_>> =
            own.chain(aliases.iter().map(|(path, file)| Differing { path, file })).collect();
        // Cargo compiles only what is on the disk, and tests read nothing else.
        files.retain(|differing| differing.file.left_out.is_none() || purpose == Purpose::Meaning);
        let mut before = EarlierSession::open(today, revision, &files, purpose)?;
        let (mut sources, mut other_files, mut further_files) = (Vec::new(), Vec::new(), Vec::new());
        let mut completed: Option<Session> = None;
        for differing @ Differing { path, file } in &files {
            let is_loaded = || today.run(|context| module_in(context, context.db.file(path)).is_ok());
            if differing.is_source() && (workspace.is_near(path) || is_loaded()?) {
                sources.push(path.to_path_buf());
                if let Some(bytes) = &file.left_out {
                    let twin = completed.take().unwrap_or_else(|| today.twin(Default::default()));
                    completed.insert(twin).overlay(path, Some(text_of(bytes)));
                    before.session.overlay(&before.inside(path), Some(earlier_text(file)));
                }
            } else if workspace.is_near(path) && file.path == *path {
                other_files.push(file.path.clone());
            } else {
                further_files.push(path.to_path_buf());
            }
        }
        let sources = distinct_by(sources, PathBuf::clone);
        let old = before.session.run(|context| entries(context, &sources, |path| before.inside(path)))?;
        let new = completed.as_ref().unwrap_or(today).run(|context| entries(context, &sources, Path::to_owned))?;
        let pairs = pair(&old, &new);
        let old = Side { mirror: before.mirror().cloned(), ..Side::new(old, &pairs, |pair| pair.old) };
        let new = Side::new(new, &pairs, |pair| pair.new);
        Ok(Comparison { sources, other_files, further_files, before, completed, old, new, pairs })
    }

    /// Whether both revisions have the same code there, but for its docs.
    pub fn has_same_text(&self, anchor: &Anchor) -> bool {
        let Anchor::Paired(pair) = anchor else { return true };
        matches!(self.pairs[pair.0].change, None | Some(ChangeKind::Moved | ChangeKind::Docs))
    }

    /// The entry as it is now or, if it has been removed, as it was.
    pub fn latest(&self, pair: &Pair) -> &Entry {
        match (pair.new, pair.old) {
            (Some(new), _) => &self.new[new],
            (None, old) => &self.old[old.unwrap_or(EntryId(0))],
        }
    }
}

impl Side {
    fn new(entries: Vec<Entry>, pairs: &[Pair], own: impl Fn(&Pair) -> Option<EntryId>) -> Side {
        let mut starts = FxHashMap::<PathBuf, Vec<(u32, PairId)>>::default();
        for (at, entry) in pairs.iter().enumerate().filter_map(|(at, pair)| Some((at, &entries[own(pair)?.0]))) {
            starts.entry(entry.file.to_path_buf()).or_default().push((entry.range.start, PairId(at)));
        }
        starts.values_mut().for_each(|starts| starts.sort_by_key(|(start, _)| *start));
        Side { entries, starts, mirror: None }
    }

    /// The path by which this side's session knows a file of the work tree.
    pub fn inside(&self, real: &Path) -> PathBuf {
        self.mirror.as_ref().map_or_else(|| real.to_owned(), |mirror| mirror.inside(real))
    }

    /// The other way round.
    pub fn outside(&self, file: &Path) -> PathBuf {
        self.mirror.as_ref().map_or_else(|| file.to_owned(), |mirror| mirror.outside(file))
    }

    /// `file` is as this side's session knows it.
    pub fn anchor(&self, file: &Path, byte: u32) -> Anchor {
        let real = self.outside(file);
        match self.pair_at(&real, byte) {
            Some(pair) => Anchor::Paired(pair),
            None if is_generated(file) => Anchor::Generated(file.file_name().unwrap_or_default().to_owned(), byte),
            None => Anchor::At(real, byte),
        }
    }

    /// A message from this side's session, with the work tree's paths.
    pub fn real_text(&self, text: &str) -> String {
        self.mirror.as_ref().map_or_else(|| text.to_owned(), |mirror| mirror.outside_in(text))
    }

    /// That of the last entry that starts at or before a byte. None in a file that does not differ.
    pub fn pair_at(&self, file: &Path, byte: u32) -> Option<PairId> {
        let starts = self.starts.get(file)?;
        Some(starts[starts.partition_point(|(start, _)| *start <= byte).checked_sub(1)?].1)
    }
}

impl std::ops::Index<EntryId> for Side {
    type Output = Entry;

    fn index(&self, id: EntryId) -> &Entry {
        &self.entries[id.0]
    }
}

/// `inside` gives the path by which the session knows a file.
fn entries(context: Context<'_>, sources: &[PathBuf], inside: impl Fn(&Path) -> PathBuf) -> Vec<Entry> {
    let mut entries = Vec::new();
    sources.iter().for_each(|path| add_file(context, context.db.file(&inside(path)), path, &mut entries));
    entries
}
