//! Keys: hashes of all that a stored result depends on.

use std::fmt;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key([u8; 16]);

/// Get one from [`Store::hasher`](crate::Store::hasher), which starts it with the identity of Sage's build.
#[derive(Clone, Default)]
pub struct KeyHasher {
    bytes: Vec<u8>,
}

impl Key {
    /// The hash of a file's text, or of any other bytes.
    pub fn of(bytes: &[u8]) -> Key {
        Key(xxh3_128(bytes).to_le_bytes())
    }

    /// For a record within an index file.
    pub fn short(self) -> u64 {
        u128::from_le_bytes(self.0) as u64
    }
}

impl KeyHasher {
    /// The value must serialise alike in every process: no hash maps.
    #[must_use]
    pub fn with<T: Serialize + ?Sized>(mut self, value: &T) -> KeyHasher {
        self.push(value);
        self
    }

    pub fn push<T: Serialize + ?Sized>(&mut self, value: &T) {
        if let Err(error) = postcard::to_io(value, &mut self.bytes) {
            tracing::error!("a part of a key cannot be hashed: {error}");
        }
    }

    pub fn finish(&self) -> Key {
        Key::of(&self.bytes)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", u128::from_le_bytes(self.0))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
