//! Index files and the store, through their public interface.

mod damage;
mod store;

use sage_index::{IndexFile, IndexWriter, Section};

const NAMES: Section = Section("names");

fn fill(writer: &mut IndexWriter, count: u64) {
    for key in 0..count {
        writer.put(NAMES, key, &format!("record {key}"));
    }
}

fn sample(count: u64) -> Vec<u8> {
    let mut writer = IndexWriter::default();
    fill(&mut writer, count);
    writer.finish()
}

#[test]
fn records_are_found_by_section_and_key() {
    let mut writer = IndexWriter::default();
    fill(&mut writer, 1000);
    writer.put(Section("docs"), 7, &77u32);
    writer.put(NAMES, 8, "replaced");
    let file = IndexFile::from_bytes(writer.finish()).unwrap();

    assert_eq!(file.get::<String>(NAMES, 7).unwrap(), "record 7");
    assert_eq!(file.get::<String>(NAMES, 8).unwrap(), "replaced");
    assert_eq!(file.get::<u32>(Section("docs"), 7), Some(77));
    assert!((0..2000).all(|key| file.get::<String>(NAMES, key).is_some() == (key < 1000)));
    assert!(!file.is_damaged());
}

#[test]
fn an_empty_file_has_no_records() {
    let file = IndexFile::from_bytes(sample(0)).unwrap();
    assert_eq!(file.get::<String>(NAMES, 0), None);
    assert!(!file.is_damaged());
}

#[test]
fn files_and_stores_cross_threads_and_panics() {
    fn shared<T: Send + Sync + std::panic::RefUnwindSafe>(value: T) -> T {
        value
    }
    let file = shared(IndexFile::from_bytes(sample(1)).unwrap());
    let store = shared(sage_index::Store::at("unused", "build"));
    assert!(std::thread::spawn(move || file.is_intact() && store.info().limit > 0).join().unwrap());
}
