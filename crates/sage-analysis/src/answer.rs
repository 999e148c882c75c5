//! What every question gives back.

use std::fmt;

use serde::Serialize;

/// The results of a question, or why there are none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Answer<T> {
    pub status: Status,
    /// Why nothing was found. With [`Status::Found`] it is there only for inactive code, and names the cfg that was assumed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Targets to try instead: the nearest to one that is unknown, or the meanings of one that has too many.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
    pub results: Vec<T>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The question was answered, perhaps with an empty list.
    Found,
    /// There is certainly nothing.
    None,
    /// Sage could not tell.
    Unknown,
}

/// Why Sage could not run at all, in one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<sage_engine::Error> for Error {
    fn from(error: sage_engine::Error) -> Error {
        Error(error.0)
    }
}

pub(crate) type Outcome<T> = Result<T, Miss>;

/// The part of an [`Answer`] that says why it is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Miss {
    pub status: Status,
    pub reason: String,
    pub candidates: Vec<String>,
    /// If the code asked about is inactive: its crate, and the condition.
    pub inactive: Option<(sage_ir::id::CrateId, String)>,
}

impl From<Error> for Miss {
    fn from(error: Error) -> Miss {
        Miss::unknown(error.0)
    }
}

impl Miss {
    pub fn none(reason: impl Into<String>) -> Miss {
        Miss { status: Status::None, reason: reason.into(), candidates: Vec::new(), inactive: None }
    }

    pub fn unknown(reason: impl Into<String>) -> Miss {
        Miss { status: Status::Unknown, ..Miss::none(reason) }
    }

    pub fn with_candidates(self, candidates: Vec<String>) -> Miss {
        Miss { candidates, ..self }
    }
}

impl<T> Answer<T> {
    /// The answer to a question that could not be asked.
    pub fn failed(error: &Error) -> Answer<T> {
        Answer::new(Err(Miss::unknown(&error.0)))
    }

    pub(crate) fn new(outcome: Outcome<Vec<T>>) -> Answer<T> {
        match outcome {
            Ok(results) => Answer { status: Status::Found, reason: None, candidates: Vec::new(), results },
            Err(Miss { status, reason, candidates, .. }) => {
                Answer { status, reason: Some(reason), candidates, results: Vec::new() }
            }
        }
    }
}

/// Whatever was found; failing that, the first miss that leaves room for doubt; failing that, the first miss.
pub(crate) fn gather<T>(outcomes: impl IntoIterator<Item = Outcome<Vec<T>>>) -> Outcome<Vec<T>> {
    let (mut found, mut misses) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(results) => found.extend(results),
            Err(miss) => misses.push(miss),
        }
    }
    match misses.into_iter().min_by_key(|miss| miss.status != Status::Unknown) {
        Some(miss) if found.is_empty() => Err(miss),
        _ => Ok(found),
    }
}

/// Keeps the first of each key, in order.
pub(crate) fn distinct_by<T, K: Eq + std::hash::Hash>(mut list: Vec<T>, mut key: impl FnMut(&T) -> K) -> Vec<T> {
    if list.len() > 1 {
        let mut seen = rustc_hash::FxHashSet::default();
        list.retain(|entry| seen.insert(key(entry)));
    }
    list
}
