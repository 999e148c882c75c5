//! Linux queues an inotify event before the write returns, so an empty queue proves that nothing has changed.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

/// File systems that another machine can write to unseen: NFS, CIFS, SMB2, 9P, FUSE, Ceph and VirtualBox's.
const REMOTE: [u32; 7] = [0x6969, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x6573_5546, 0x00c3_6400, 0x786f_4256];

const ENTRIES: WatchFlags =
    WatchFlags::CREATE.union(WatchFlags::DELETE).union(WatchFlags::MOVED_FROM).union(WatchFlags::MOVED_TO);
const CONTENTS: WatchFlags = ENTRIES.union(WatchFlags::MODIFY).union(WatchFlags::CLOSE_WRITE).union(WatchFlags::ATTRIB);

pub(super) struct Events {
    queue: OwnedFd,
    folders: FxHashMap<i32, PathBuf>,
    watched: BTreeMap<PathBuf, WatchFlags>,
}

impl Events {
    pub fn new() -> Option<Events> {
        let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        Some(Events { queue, folders: FxHashMap::default(), watched: BTreeMap::new() })
    }

    /// Whether every change to the file will be reported. Each folder above it is watched too, since moving any of
    /// them changes what the path means. A file that has other names can be written through those.
    pub fn cover(&mut self, file: &Path) -> bool {
        let folders: Vec<&Path> = file.ancestors().skip(1).collect();
        for (height, folder) in folders.into_iter().enumerate().rev() {
            match self.watch(folder, if height == 0 { CONTENTS } else { ENTRIES }) {
                Ok(()) => {}
                // The folder above will report its creation.
                Err(Errno::NOENT) => return true,
                Err(_) => return false,
            }
        }
        let has_other_names = std::fs::symlink_metadata(file).is_ok_and(|it| it.is_symlink() || it.nlink() > 1);
        file.is_absolute() && !has_other_names
    }

    /// The paths at or below which something has changed.
    pub fn drain(&mut self) -> Vec<PathBuf> {
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
        let mut places = Vec::new();
        loop {
            match reader.next() {
                Ok(event) if event.events().contains(ReadFlags::QUEUE_OVERFLOW) => places.push(PathBuf::from("/")),
                Ok(event) => places.extend(self.folders.get(&event.wd()).map(|folder| match event.file_name() {
                    Some(name) => folder.join(OsStr::from_bytes(name.to_bytes())),
                    None => folder.clone(),
                })),
                Err(Errno::INTR) => {}
                Err(Errno::AGAIN) => break,
                Err(_) => {
                    places.push(PathBuf::from("/"));
                    break;
                }
            }
        }
        places.sort_unstable();
        places.dedup();
        for place in &places {
            if self.watched.contains_key(place) {
                self.watched.retain(|folder, _| !folder.starts_with(place));
            }
        }
        places
    }

    fn watch(&mut self, folder: &Path, flags: WatchFlags) -> Result<(), Errno> {
        if self.watched.get(folder).is_some_and(|known| known.contains(flags)) {
            return Ok(());
        }
        // A second path to a folder would get the same number as the first.
        if folder.ends_with("..")
            || (flags == CONTENTS && REMOTE.contains(&(rustix::fs::statfs(folder)?.f_type as u32)))
        {
            return Err(Errno::NOTSUP);
        }
        let exactly = WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW | WatchFlags::MASK_ADD;
        self.folders.insert(inotify::add_watch(&self.queue, folder, flags | exactly)?, folder.to_owned());
        self.watched.insert(folder.to_owned(), flags);
        Ok(())
    }
}
