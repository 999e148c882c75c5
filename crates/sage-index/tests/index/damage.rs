//! Damage is never taken for a record, nor for the absence of one.

use std::fs;

use sage_index::{IndexFile, Key, Store};

use crate::{NAMES, sample};

fn assert_right_or_damaged(bytes: Vec<u8>, count: u64) {
    let Some(file) = IndexFile::from_bytes(bytes) else { return };
    for key in 0..count * 2 {
        let expected = (key < count).then(|| format!("record {key}"));
        let found = file.get::<String>(NAMES, key);
        assert!(found == expected || (found.is_none() && file.is_damaged()), "key {key} gave {found:?}");
    }
}

#[test]
fn every_flipped_bit_is_harmless_or_noticed() {
    let healthy = sample(12);
    for bit in 0..healthy.len() * 8 {
        let mut bytes = healthy.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert_right_or_damaged(bytes, 12);
    }
}

#[test]
fn zeroed_slots_do_not_look_empty() {
    let healthy = sample(12);
    for start in (32..healthy.len() - 24).step_by(24) {
        let mut bytes = healthy.clone();
        bytes[start..start + 24].fill(0);
        assert_right_or_damaged(bytes, 12);
    }
}

#[test]
fn a_file_cut_short_does_not_open() {
    let healthy = sample(12);
    assert!((0..healthy.len()).all(|length| IndexFile::from_bytes(healthy[..length].to_vec()).is_none()));
}

#[test]
fn a_damaged_file_leaves_the_store() {
    let folder = tempfile::tempdir().unwrap();
    let (store, key) = (Store::at(folder.path(), "build"), Key::of(b"key"));
    let mut bytes = sample(1000);
    *bytes.last_mut().unwrap() ^= 1;
    let file = store.put_file(key, bytes).unwrap();
    assert_eq!(file.get::<String>(NAMES, 999), None);
    assert!(file.is_damaged() && !file.is_intact());
    assert!(store.file(key).is_none());
}

#[cfg(unix)]
#[test]
fn a_mapped_file_that_was_cut_is_not_intact() {
    let folder = tempfile::tempdir().unwrap();
    let (store, key) = (Store::at(folder.path(), "build"), Key::of(b"key"));
    let file = store.put_file(key, sample(1000)).unwrap();
    assert!(file.is_intact());
    fs::File::options().write(true).open(folder.path().join(format!("index/{key}"))).unwrap().set_len(100).unwrap();
    assert!(!file.is_intact());
    assert!(store.file(key).is_none());
}

#[test]
fn a_damaged_blob_is_a_miss() {
    let folder = tempfile::tempdir().unwrap();
    let (store, key) = (Store::at(folder.path(), "build"), Key::of(b"key"));
    store.put_blob(key, "value");
    assert_eq!(store.blob::<String>(key).unwrap(), "value");
    let path = folder.path().join(format!("index/{key}"));
    let mut bytes = fs::read(&path).unwrap();
    bytes[2] ^= 1;
    fs::write(&path, bytes).unwrap();
    assert_eq!(store.blob::<String>(key), None);
}
