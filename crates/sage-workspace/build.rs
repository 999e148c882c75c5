//! Sets `SAGE_WORKSPACE_BUILD`: a hash of the code that decides what stored graphs and build records hold.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

const SOURCES: [&str; 6] = [
    "src",
    "../sage-ir/src/lint.rs",
    "../sage-ir/src/graph.rs",
    "../sage-ir/src/host.rs",
    "../sage-ir/src/cfg.rs",
    "../sage-ir/src/id.rs",
];

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    // From a registry the other crate lies elsewhere, and the version stands for it.
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    let mut pending: Vec<PathBuf> = SOURCES.iter().map(PathBuf::from).filter(|path| path.exists()).collect();
    pending.iter().for_each(|path| println!("cargo::rerun-if-changed={}", path.display()));
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for entry in fs::read_dir(path)? {
                pending.push(entry?.path());
            }
            pending.sort();
        } else {
            fs::read(path)?.hash(&mut hasher);
        }
    }
    println!("cargo::rustc-env=SAGE_WORKSPACE_BUILD={:016x}", hasher.finish());
    Ok(())
}
