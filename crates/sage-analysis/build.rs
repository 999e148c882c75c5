//! Sets `SAGE_BUILD`, which goes into every key of the index, so that no build of Sage reads another's results.
//!
//! It is a hash of sources, not of the binary: that would cost milliseconds at each start. It is taken in this crate
//! because a change to any of those sources rebuilds this crate anyway, and would not rebuild a lower one.

#![allow(clippy::disallowed_methods, clippy::disallowed_macros, reason = "a build script has no `Host`")]

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

const LAYERS: [&str; 10] =
    ["syntax", "ir", "index", "resolve", "types", "mir", "check", "workspace", "engine", "analysis"];

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    // From a registry the other crates lie elsewhere, and the version stands for them.
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    println!("cargo::rerun-if-changed=build.rs");
    for layer in LAYERS {
        let sources = format!("../sage-{layer}/src");
        if Path::new(&sources).is_dir() {
            println!("cargo::rerun-if-changed={sources}");
            hash_folder(Path::new(&sources), &mut hasher)?;
        }
    }
    println!("cargo::rustc-env=SAGE_BUILD={:016x}", hasher.finish());
    Ok(())
}

fn hash_folder(folder: &Path, hasher: &mut DefaultHasher) -> std::io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            hash_folder(&path, hasher)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            (path.file_name(), fs::read(&path)?).hash(hasher);
        }
    }
    Ok(())
}
