//! Cargo's units as they lie in a build folder: a compiled library, a compiled build script, or one run of a script.
//!
//! The layout is not a stable interface. A unit that does not look as expected is not read, and so is built anew.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fmt, fs, io};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::build::sources::listed_file;
use crate::locate::normalize;
use crate::snapshot::{Part, PartKind};

const FINGERPRINTS: &str = ".fingerprint";

/// The same in every build folder.
#[derive(Clone)]
pub(super) struct UnitName {
    /// Such as `debug` or `wasm32-wasip1/debug`.
    pub profile: PathBuf,
    pub package: String,
    pub hash: String,
}

/// One that cargo has finished.
pub(super) struct Unit {
    pub name: UnitName,
    pub kind: UnitKind,
    pub digest: Digest,
    pub dependencies: BTreeSet<Digest>,
    /// None for a run, which has those of its script.
    pub features: Vec<String>,
    pub rustflags: Vec<String>,
    crate_name: String,
    /// The name of the file that holds the digest. Cargo empties it before it builds the unit, and writes it last.
    digest_file: String,
    finished: SystemTime,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum UnitKind {
    Library,
    Script,
    Run,
}

/// The hash of a unit's fingerprint, by which its dependents name it.
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) struct Digest(u64);

#[derive(Deserialize)]
struct Fingerprint {
    /// A list in JSON, once more.
    features: String,
    /// The package, the name, whether it is public, and the digest.
    deps: Vec<(IgnoredAny, IgnoredAny, IgnoredAny, Digest)>,
    rustflags: Vec<String>,
}

impl UnitName {
    /// Sorted.
    pub fn all_in(build_folder: &Path) -> Vec<UnitName> {
        let mut names = Vec::new();
        for top in entries(build_folder).into_iter().map(PathBuf::from) {
            let profiles = match build_folder.join(&top).join(FINGERPRINTS).is_dir() {
                true => vec![top],
                false => entries(&build_folder.join(&top)).iter().map(|inner| top.join(inner)).collect(),
            };
            for profile in profiles {
                for name in entries(&build_folder.join(&profile).join(FINGERPRINTS)) {
                    let Some((package, hash)) = name.rsplit_once('-') else { continue };
                    names.push(UnitName { profile: profile.clone(), package: package.into(), hash: hash.into() });
                }
            }
        }
        names
    }

    pub fn fingerprint_folder(&self, build_folder: &Path) -> PathBuf {
        build_folder.join(&self.profile).join(FINGERPRINTS).join(self.to_string())
    }

    /// The `--target` that it is built for, if one was given.
    pub fn triple(&self) -> Option<&str> {
        self.profile.parent()?.to_str().filter(|triple| !triple.is_empty())
    }
}

impl fmt::Display for UnitName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.package, self.hash)
    }
}

impl Unit {
    pub fn read(build_folder: &Path, name: UnitName) -> Option<Unit> {
        let folder = name.fingerprint_folder(build_folder);
        let files = entries(&folder);
        let digest_file = files.iter().find_map(|file| file.strip_suffix(".json"))?;
        let kinds =
            [("lib-", UnitKind::Library), ("build-script-", UnitKind::Script), ("run-build-script-", UnitKind::Run)];
        let (target, kind) =
            kinds.iter().find_map(|(prefix, kind)| Some((digest_file.strip_prefix(prefix)?, *kind)))?;
        let (digest, finished) = read_digest(&folder.join(digest_file))?;
        let text = read_text(&folder.join(format!("{digest_file}.json"))).ok()?;
        let fingerprint: Fingerprint = serde_json::from_str(&text).ok()?;
        Some(Unit {
            dependencies: fingerprint.deps.iter().map(|dependency| dependency.3).collect(),
            features: if kind == UnitKind::Run {
                Vec::new()
            } else {
                serde_json::from_str(&fingerprint.features).ok()?
            },
            rustflags: fingerprint.rustflags,
            crate_name: target.replace('-', "_"),
            digest_file: digest_file.to_owned(),
            name,
            kind,
            digest,
            finished,
        })
    }

    /// Whether the folder holds this very build of it.
    pub fn is_in(&self, build_folder: &Path) -> bool {
        read_digest(&self.digest_path(build_folder)) == Some((self.digest, self.finished))
    }

    /// Whether the folder holds, or has held, any build of it.
    pub fn has_namesake_in(&self, build_folder: &Path) -> bool {
        self.digest_path(build_folder).exists()
    }

    pub fn digest_path(&self, build_folder: &Path) -> PathBuf {
        self.name.fingerprint_folder(build_folder).join(&self.digest_file)
    }

    /// Libraries share one.
    pub fn output_folder(&self, build_folder: &Path) -> PathBuf {
        let profile = build_folder.join(&self.name.profile);
        match self.kind {
            UnitKind::Library => profile.join("deps"),
            UnitKind::Script | UnitKind::Run => profile.join("build").join(self.name.to_string()),
        }
    }

    /// The file that rustc wrote under the crate's name, between these two.
    pub fn output(&self, build_folder: &Path, prefix: &str, suffix: &str) -> PathBuf {
        self.output_folder(build_folder).join(format!("{prefix}{}-{}{suffix}", self.crate_name, self.name.hash))
    }

    pub fn dep_info(&self, build_folder: &Path) -> io::Result<String> {
        read_text(&self.output(build_folder, "", ".d"))
    }

    /// The one that it was compiled from. The name of a package does not tell its version.
    pub fn part<'a>(&self, build_folder: &Path, parts: &[&'a Part]) -> Option<&'a Part> {
        let kind = if self.kind == UnitKind::Library { PartKind::Library } else { PartKind::Script };
        let dep_info = self.dep_info(build_folder).ok()?;
        let root_file = normalize(&dep_info.lines().find_map(listed_file)?);
        parts.iter().copied().find(|part| part.kind == kind && part.root_file == root_file)
    }
}

/// With the time at which it was written.
fn read_digest(file: &Path) -> Option<(Digest, SystemTime)> {
    let written = fs::metadata(file).ok()?.modified().ok()?;
    // Its lowest byte comes first.
    Some((Digest(u64::from_str_radix(&read_text(file).ok()?, 16).ok()?.swap_bytes()), written))
}

pub(super) fn read_text(file: &Path) -> io::Result<String> {
    // Opening a pipe would block.
    if !fs::metadata(file)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    fs::read_to_string(file)
}

/// The names in a folder, sorted.
pub(super) fn entries(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    names
}
