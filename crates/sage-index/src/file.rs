//! One index file: records found by section and key.

use std::collections::HashMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A kind of record. Its name must be unique within a file.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Section(pub &'static str);

#[derive(Default)]
pub struct IndexWriter {
    records: HashMap<(String, u64), Vec<u8>>,
}

impl IndexWriter {
    /// `key` must be a stable hash, and unique within the section.
    pub fn put<T: Serialize + ?Sized>(&mut self, section: Section, key: u64, record: &T) {
        if let Ok(bytes) = postcard::to_stdvec(record) {
            self.records.insert((section.0.to_owned(), key), bytes);
        }
    }

    pub fn finish(self) -> Vec<u8> {
        postcard::to_stdvec(&self.records).unwrap_or_default()
    }
}

pub struct IndexFile {
    records: HashMap<(String, u64), Vec<u8>>,
}

impl IndexFile {
    pub fn from_bytes(bytes: Vec<u8>) -> Option<IndexFile> {
        Some(IndexFile { records: postcard::from_bytes(&bytes).ok()? })
    }

    pub fn get<T: DeserializeOwned>(&self, section: Section, key: u64) -> Option<T> {
        postcard::from_bytes(self.records.get(&(section.0.to_owned(), key))?).ok()
    }
}
