//! A stored value that is decoded only when it is first looked at.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Stands in for a `T` that every process loads and few read. It is for postcard only, and for files with a checksum:
/// damage would come to light too late to refuse the file.
#[derive(Clone, Default)]
pub struct Deferred<T> {
    /// Out of date once `value` is set.
    encoded: Arc<[u8]>,
    /// What is to be done to it once it is decoded.
    change: Option<Change<T>>,
    value: OnceLock<T>,
}

type Change<T> = Arc<dyn Fn(&mut T) + Send + Sync + std::panic::RefUnwindSafe>;

impl<T: DeserializeOwned + Default + Clone> Deferred<T> {
    /// A copy with a change, which is put off too.
    pub fn changed(&self, change: impl Fn(&mut T) + Send + Sync + std::panic::RefUnwindSafe + 'static) -> Deferred<T> {
        if self.value.get().is_none() && self.change.is_none() {
            return Deferred { encoded: self.encoded.clone(), change: Some(Arc::new(change)), value: OnceLock::new() };
        }
        let mut value = T::clone(self);
        change(&mut value);
        value.into()
    }
}

impl<T> From<T> for Deferred<T> {
    fn from(value: T) -> Deferred<T> {
        Deferred { encoded: Arc::default(), change: None, value: value.into() }
    }
}

impl<T: DeserializeOwned + Default> Deref for Deferred<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.get_or_init(|| {
            let mut value = postcard::from_bytes(&self.encoded).unwrap_or_default();
            if let Some(change) = &self.change {
                change(&mut value);
            }
            value
        })
    }
}

impl<T: DeserializeOwned + Default> DerefMut for Deferred<T> {
    fn deref_mut(&mut self) -> &mut T {
        let _decoded: &T = self;
        self.value.get_mut().expect("it has just been decoded")
    }
}

impl<T: DeserializeOwned + Default + PartialEq> PartialEq for Deferred<T> {
    fn eq(&self, other: &Deferred<T>) -> bool {
        **self == **other
    }
}

impl<T: DeserializeOwned + Default + Eq> Eq for Deferred<T> {}

impl<T: DeserializeOwned + Default + fmt::Debug> fmt::Debug for Deferred<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

impl<T: DeserializeOwned + Default + Serialize> Serialize for Deferred<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&postcard::to_stdvec(&**self).map_err(serde::ser::Error::custom)?)
    }
}

impl<'de, T> Deserialize<'de> for Deferred<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Deferred<T>, D::Error> {
        Ok(Deferred { encoded: <&[u8]>::deserialize(deserializer)?.into(), change: None, value: OnceLock::new() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored_and_loaded(list: &Deferred<Vec<String>>) -> Deferred<Vec<String>> {
        postcard::from_bytes(&postcard::to_stdvec(list).unwrap()).unwrap()
    }

    #[test]
    fn a_change_to_a_loaded_value_is_stored() {
        let mut list = stored_and_loaded(&vec!["first".to_owned()].into());
        assert!(list.value.get().is_none());
        list.push("second".to_owned());
        assert_eq!(*stored_and_loaded(&list), ["first", "second"]);
    }
}
