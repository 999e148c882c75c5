//! One index file: records found by section and key, and read in place.

use std::fs::{self, File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use memmap2::Mmap;
use serde::Deserialize;

use crate::folders::discard;
use crate::layout::{Header, Section};

/// A file of a few pages is read sooner than it is mapped and faulted in.
const SMALLEST_MAPPED: u64 = 16 * 1024;

pub struct IndexFile {
    bytes: Bytes,
    header: Header,
    /// Where it is stored, if it is.
    path: Option<PathBuf>,
    damaged: AtomicBool,
}

enum Bytes {
    Owned(Vec<u8>),
    Mapped { map: Mmap, inode: u64 },
}

struct Damage;

impl IndexFile {
    /// `None` unless the bytes have the header and the length of an index file.
    pub fn from_bytes(bytes: Vec<u8>) -> Option<IndexFile> {
        IndexFile::new(Bytes::Owned(bytes), None)
    }

    pub(crate) fn open(mut file: File, metadata: &Metadata, path: &Path) -> Option<IndexFile> {
        let bytes = if metadata.len() < SMALLEST_MAPPED {
            let mut bytes = vec![0; metadata.len() as usize];
            file.read_exact(&mut bytes).ok()?;
            Bytes::Owned(bytes)
        } else {
            // SAFETY: a mapping is sound while nobody changes its file. Sage never does: a file is published by
            // rename and removed by unlinking. Against others, each record is verified as it is read, and a server
            // asks `is_intact` before each request.
            #[allow(unsafe_code)]
            let map = unsafe { Mmap::map(&file) }.ok()?;
            Bytes::Mapped { map, inode: inode(metadata) }
        };
        IndexFile::new(bytes, Some(path.to_owned()))
    }

    fn new(bytes: Bytes, path: Option<PathBuf>) -> Option<IndexFile> {
        Some(IndexFile { header: Header::read(bytes.as_slice())?, bytes, path, damaged: AtomicBool::new(false) })
    }

    /// `None` if there is no such record, or if the file is damaged: see [`IndexFile::is_damaged`].
    pub fn get<'a, T: Deserialize<'a>>(&'a self, section: Section, key: u64) -> Option<T> {
        let decode = |record| postcard::from_bytes(record).map_err(|_| Damage);
        let result = self.find(section.slot_key(key)).and_then(|record| record.map(decode).transpose());
        result.unwrap_or_else(|Damage| {
            self.report_damage(section);
            None
        })
    }

    /// Whether any [`IndexFile::get`] has met damage. If so, whatever was computed from this file must be thrown
    /// away. The file has then left the store, so asking for it again builds it anew.
    pub fn is_damaged(&self) -> bool {
        self.damaged.load(Ordering::Acquire)
    }

    /// Whether it is safe to go on reading: touching a mapped page that has been cut off kills the process.
    /// Costs one `stat`. A file that was deleted or replaced counts as lost, since it may have been cut first.
    pub fn is_intact(&self) -> bool {
        !self.is_damaged()
            && match (&self.bytes, &self.path) {
                (Bytes::Mapped { inode: mapped, .. }, Some(path)) => {
                    fs::metadata(path).is_ok_and(|now| now.len() == self.header.length && inode(&now) == *mapped)
                }
                _ => true,
            }
    }

    /// The file whose change could make it unsafe to go on reading.
    pub fn mapped_path(&self) -> Option<&Path> {
        self.path.as_deref().filter(|_| matches!(self.bytes, Bytes::Mapped { .. }))
    }

    fn find(&self, key: u64) -> Result<Option<&[u8]>, Damage> {
        let file = self.bytes.as_slice();
        for number in self.header.probe(key) {
            let slot = self.header.read_slot(number, file).ok_or(Damage)?;
            if slot.is_empty() {
                return Ok(None);
            }
            if slot.key == key {
                return slot.record(file).map(Some).ok_or(Damage);
            }
        }
        // A table always has an empty slot.
        Err(Damage)
    }

    #[cold]
    fn report_damage(&self, section: Section) {
        if !self.damaged.swap(true, Ordering::AcqRel) {
            tracing::warn!(path = ?self.path, "an index file is damaged in `{}`", section.0);
            if let Some(path) = &self.path {
                discard(path);
            }
        }
    }
}

impl Bytes {
    fn as_slice(&self) -> &[u8] {
        match self {
            Bytes::Owned(bytes) => bytes,
            Bytes::Mapped { map, .. } => map,
        }
    }
}

#[cfg(unix)]
fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

/// Windows lets nobody cut a mapped file.
#[cfg(not(unix))]
fn inode(_: &Metadata) -> u64 {
    0
}
