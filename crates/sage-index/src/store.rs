//! Results kept by key. Nothing here fails: what cannot be read is a miss, and what cannot be written is not kept.

use std::fs::{File, Metadata, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::folders::{self, Folders};
use crate::layout::{checksum, verified};
use crate::upkeep::DEFAULT_LIMIT;
use crate::{IndexFile, Key, KeyHasher};

/// A file's time stamp says when it was last used, to within this: a write on every read would cost more than the read.
const USE_PRECISION: Duration = Duration::from_secs(300);

/// How long to wait for another process's work before doing it too. That process may have been suspended.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// One area of the cache folder. Clones are cheap.
#[derive(Clone)]
pub struct Store {
    pub(crate) folders: Arc<Folders>,
    pub(crate) area: &'static str,
    build: &'static str,
    /// In bytes.
    pub(crate) limit: u64,
    /// Bytes written by this process since it last looked at the area's size.
    pub(crate) written: Arc<AtomicU64>,
}

/// Held until it is dropped, or until the process ends in any way.
pub struct Lock {
    file: Option<File>,
}

impl Lock {
    /// False only if another has it.
    fn take(&self) -> bool {
        !self.file.as_ref().is_some_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }
}

impl std::panic::RefUnwindSafe for Store {}

impl Store {
    /// The `index` area under `SAGE_CACHE_DIR`, or under the user's cache folder. `build` names the code that
    /// computes the results, and goes into every key.
    pub fn open(build: &'static str) -> Store {
        let megabytes = std::env::var("SAGE_CACHE_LIMIT_MB").ok().and_then(|text| text.parse::<u64>().ok());
        Store::at(Folders::default_primary(), build)
            .with_limit(megabytes.map_or(DEFAULT_LIMIT, |megabytes| megabytes.saturating_mul(1 << 20)))
    }

    /// As [`Store::open`], with `folder` in the place of `SAGE_CACHE_DIR`.
    pub fn at(folder: impl Into<PathBuf>, build: &'static str) -> Store {
        let folders = Arc::new(Folders::new(folder.into()));
        Store { folders, area: "index", build, limit: DEFAULT_LIMIT, written: Arc::default() }
    }

    pub fn with_limit(self, bytes: u64) -> Store {
        Store { limit: bytes, ..self }
    }

    /// Another folder of the same cache.
    pub fn area(&self, area: &'static str, build: &'static str) -> Store {
        Store { area, build, written: Arc::default(), ..self.clone() }
    }

    /// `purpose` keeps the keys of different kinds of result apart.
    pub fn hasher(&self, purpose: &str) -> KeyHasher {
        KeyHasher::default().with(self.build).with(purpose)
    }

    pub fn file(&self, key: Key) -> Option<IndexFile> {
        self.read(key, IndexFile::open)
    }

    /// Stores what [`IndexWriter::finish`](crate::IndexWriter::finish) gave, and opens it: mapped if it could be stored, so that its memory is
    /// shared with other processes.
    pub fn put_file(&self, key: Key, bytes: Vec<u8>) -> Option<IndexFile> {
        let stored = self.write(key, &bytes).and_then(|path| open(&path, IndexFile::open));
        stored.or_else(|| IndexFile::from_bytes(bytes))
    }

    /// A value that is read whole.
    pub fn blob<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        self.read(key, |mut file, metadata, _| {
            let mut bytes = vec![0; metadata.len() as usize];
            file.read_exact(&mut bytes).ok()?;
            postcard::from_bytes(verified(&bytes, key.short())?).ok()
        })
    }

    /// Replaces any earlier value.
    pub fn put_blob<T: Serialize + ?Sized>(&self, key: Key, value: &T) {
        match postcard::to_stdvec(value) {
            Ok(mut bytes) => {
                bytes.extend(checksum(&bytes, key.short()).to_le_bytes());
                self.write(key, &bytes);
            }
            Err(error) => tracing::warn!("a value cannot be stored: {error}"),
        }
    }

    /// Makes a file the first to go when room is needed, unless somebody uses it again.
    pub fn retire(file: &IndexFile) {
        if let Some(path) = file.mapped_path() {
            _ = File::open(path).and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH));
        }
    }

    /// Waits until no other thread or process holds this key. It only spares work: after a minute, or where files
    /// cannot be locked, it returns all the same. Take a crate's lock before those of its dependencies.
    pub fn lock(&self, key: Key) -> Lock {
        let (lock, deadline) = (self.open_lock(key), Instant::now() + LONGEST_WAIT);
        while !lock.take() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        lock
    }

    /// None while another thread or process holds this key.
    pub fn try_lock(&self, key: Key) -> Option<Lock> {
        Some(self.open_lock(key)).filter(Lock::take)
    }

    fn open_lock(&self, key: Key) -> Lock {
        let create = |folder: PathBuf| File::create(folder.join(format!("{key}.lock"))).ok();
        Lock { file: self.area("locks", "").writable_folder().and_then(create) }
    }

    /// The area's folder, created, for those who keep files of their own in it.
    pub fn writable_folder(&self) -> Option<PathBuf> {
        let folder = self.folders.writable()?.join(self.area);
        folders::create_private(&folder).ok().map(|()| folder)
    }

    /// Where the area's files may be, the most recent first.
    pub fn readable_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.folders.readable().map(|folder| folder.join(self.area))
    }

    /// Whether the path is that of a stored value.
    pub fn holds(&self, path: &Path) -> bool {
        self.folders.readable().any(|folder| path.starts_with(folder.join(self.area)))
    }

    fn read<T>(&self, key: Key, decode: impl Fn(File, &Metadata, &Path) -> Option<T>) -> Option<T> {
        self.readable_folders().find_map(|folder| open(&folder.join(key.to_string()), &decode))
    }

    fn write(&self, key: Key, bytes: &[u8]) -> Option<PathBuf> {
        let folder = self.folders.writable()?.join(self.area);
        let path = folders::publish(&folder, &key.to_string(), bytes)
            .inspect_err(|error| tracing::warn!("cannot write in {}: {error}", folder.display()))
            .ok()?;
        self.trim_if_due(&folder, bytes.len() as u64);
        Some(path)
    }
}

fn open<T>(path: &Path, decode: impl Fn(File, &Metadata, &Path) -> Option<T>) -> Option<T> {
    let file = File::open(path).ok().filter(|_| !folders::is_shunned(path))?;
    let metadata = file.metadata().ok()?;
    if metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > USE_PRECISION)) {
        // It fails in a read-only cache, from which nothing is evicted either.
        _ = file.set_modified(SystemTime::now());
    }
    decode(file, &metadata, path)
}
