//! Keeping, sharing and evicting.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use sage_index::{Key, Store};

use crate::NAMES;

#[test]
fn keys_depend_on_the_build_and_not_on_the_folder() {
    let key = |folder, build| Store::at(folder, build).hasher("names").with("tokio").finish();
    assert_eq!(key("here", "one"), key("there", "one"));
    assert_ne!(key("here", "one"), key("here", "two"));
}

#[test]
fn of_several_cold_readers_one_builds() {
    let folder = tempfile::tempdir().unwrap();
    let builds = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let (store, key) = (Store::at(folder.path(), "build"), Key::of(b"key"));
                let _lock = store.lock(key);
                let file = store.file(key).or_else(|| {
                    builds.fetch_add(1, Ordering::SeqCst);
                    store.put_file(key, crate::sample(20_000))
                });
                assert_eq!(file.unwrap().get::<String>(NAMES, 3).unwrap(), "record 3");
            });
        }
    });
    assert_eq!(builds.into_inner(), 1);
}

#[test]
fn what_was_used_least_lately_goes_first() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(folder.path(), "build").with_limit(4000);
    let keys = [0, 1, 2, 3].map(|number| Key::of(&[number]));
    for (key, days) in keys.iter().zip([9, 8, 7]) {
        store.put_blob(*key, &vec![0u8; 1000]);
        let file = fs::File::options().write(true).open(folder.path().join(format!("index/{key}"))).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
    }
    store.blob::<Vec<u8>>(keys[0]).unwrap();
    store.put_blob(keys[3], &vec![0u8; 1000]);
    assert_eq!(keys.map(|key| store.blob::<Vec<u8>>(key).is_some()), [true, false, true, true]);
}

#[test]
fn an_unwritable_cache_keeps_results_in_a_spare_folder() {
    // A folder below a file cannot be made even by root, whom permissions would not stop.
    let file = tempfile::NamedTempFile::new().unwrap();
    let open = || Store::at(file.path().join("cache"), "build");
    open().put_blob(Key::of(b"key"), &5u8);
    assert_eq!(open().blob(Key::of(b"key")), Some(5u8));
    fs::remove_dir_all(open().info().spare_folder.unwrap()).unwrap();
}

#[test]
fn clearing_spares_what_is_not_ours() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), "mine").unwrap();
    let store = Store::at(folder.path(), "build");
    store.put_blob(Key::of(b"key"), &5u8);
    assert_eq!(store.info().areas[0].1.files, 1);
    store.clear().unwrap();
    assert_eq!(store.info().areas[0].1.files, 0);
    assert!(folder.path().join("notes.txt").exists());
}

#[cfg(unix)]
#[test]
fn the_cache_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let key = Key::of(b"key");
    Store::at(folder.path().join("cache"), "build").put_blob(key, &5u8);
    for path in ["cache".to_owned(), "cache/index".to_owned(), format!("cache/index/{key}")] {
        assert_eq!(fs::metadata(folder.path().join(path)).unwrap().permissions().mode() & 0o077, 0);
    }
}
