//! The cache, and the health of all that Sage relies on.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::location::lossy;
use crate::{Error, Options, Session};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CacheInfo {
    #[serde(serialize_with = "lossy")]
    pub folder: PathBuf,
    /// The folder that has taken results because `folder` could not be written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spare_folder: Option<PathBuf>,
    /// The size in bytes that `index` is kept under.
    pub limit: u64,
    pub areas: Vec<CacheArea>,
}

/// One folder of the cache.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CacheArea {
    pub name: String,
    pub files: u64,
    pub bytes: u64,
}

/// The state of one thing that Sage relies on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub subject: String,
    pub healthy: bool,
    pub detail: String,
    /// What to do about a fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
}

pub fn cache_info(options: &Options) -> CacheInfo {
    let info = options.store().info();
    let area = |(name, usage): (&str, sage_index::Usage)| CacheArea {
        name: name.to_owned(),
        files: usage.files,
        bytes: usage.bytes,
    };
    let areas = info.areas.into_iter().map(area).collect();
    CacheInfo { folder: info.folder, spare_folder: info.spare_folder, limit: info.limit, areas }
}

/// Removes all that Sage has stored. Sessions that are open lose nothing but time.
pub fn clear_cache(options: &Options) -> Result<(), Error> {
    options.store().clear().map_err(|error| Error(error.to_string()))
}

/// Checks the toolchain, std's sources, the macro server, the cache, and the builds that the workspace at `start` needs.
pub fn doctor(start: &Path, options: &Options) -> Vec<Finding> {
    let findings = Session::open(start, options).and_then(|session| session.run(|context| context.workspace.doctor()));
    let finding = |found: sage_workspace::Finding| Finding {
        subject: found.topic.to_owned(),
        healthy: !found.is_problem,
        detail: found.text,
        advice: found.remedy,
    };
    match findings {
        Ok(findings) => findings.into_iter().map(finding).collect(),
        Err(Error(detail)) => {
            let advice = Some("run this in a package's folder, or give --manifest-path".to_owned());
            vec![Finding { subject: "workspace".to_owned(), healthy: false, detail, advice }]
        }
    }
}
