//! Whatever happens to Sage or its cache, the next answer is right or a clear error, and no source text is lost.
//!
//! `SAGE_FAULT_ROUNDS` sets how often each random fault is tried.

mod cache;
mod signals;
mod surroundings;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;

use crate::fixture::Fixture;
use crate::process::{finish, sage};

/// Enough for the index of the dependency to be mapped, and not read whole.
const PUBLISHED_TYPES: usize = 400;

const FILES: &str = r#"
mod part;
pub fn first(value: published::Type7) -> u8 { value./*@first*/get7() }
#[cfg(not(feature = "extra"))] pub fn /*@plain*/choice() {}
#[cfg(feature = "extra")] pub fn /*@extra*/choice() {}
//- src/part.rs
pub fn last(value: published::Type399) -> bool { value./*@last*/get399() }
//- Cargo.toml
[package]
name = "fixture"
edition = "2021"
[features]
extra = []
[dependencies]
published = "1"
//- .cargo/config.toml
[source.crates-io]
replace-with = "vendored"
[source.vendored]
directory = "vendor"
//- vendor/published/Cargo.toml
[package]
name = "published"
version = "1.0.0"
edition = "2021"
//- vendor/published/.cargo-checksum.json
{"files": {}, "package": "c0ffee"}
//- library/core/Cargo.toml
[package]
name = "core"
edition = "2021"
//- library/core/src/lib.rs
#![no_core]
#[lang = "sized"] pub trait Sized {}
//- library/std/Cargo.toml
[package]
name = "std"
edition = "2021"
[dependencies]
core = { path = "../core" }
//- library/std/src/lib.rs
#![no_std]
pub mod prelude { pub mod rust_2021 { pub use core::Sized; } }"#;

const ANSWERS: &str = "\
vendor/published/src/lib.rs:8:39: method published::Type7::get7
vendor/published/src/lib.rs:400:43: method published::Type399::get399
src/part.rs:1:50: error[E0308]: mismatched types: expected `bool`, found `u8`
";

/// A workspace with a dependency, a tiny std and a cache of its own, so that a cold start is quick.
struct Subject {
    fixture: Fixture,
    cache: PathBuf,
}

impl Subject {
    fn new() -> Subject {
        let fixture = Fixture::new(FILES);
        let item = |n| format!("pub struct Type{n}; impl Type{n} {{ pub fn get{n}(&self) -> u8 {{ 0 }} }}\n");
        fixture.write("vendor/published/src/lib.rs", &(0..PUBLISHED_TYPES).map(item).collect::<String>());
        Subject { cache: fixture.root.join("cache"), fixture }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = sage(&self.fixture.root, arguments);
        command.env("SAGE_CACHE_DIR", &self.cache).env("RUST_SRC_PATH", self.fixture.root.join("library"));
        command
    }

    fn check(&self) -> Command {
        self.command(&["check", "--message-format=short"])
    }

    #[track_caller]
    fn assert_answers(&self) {
        self.assert_answers_with(|command| command);
    }

    #[track_caller]
    fn assert_answers_with(&self, adjust: impl Fn(Command) -> Command) {
        let definitions = self.command(&["def", self.fixture.place("first"), self.fixture.place("last")]);
        let (definitions, errors) = (finish(adjust(definitions), ""), finish(adjust(self.check()), ""));
        assert_eq!(format!("{}{}", definitions.stdout, errors.stdout), ANSWERS, "{definitions:?} {errors:?}");
        assert!(
            definitions.stderr.is_empty() && errors.stderr.starts_with("1 error in 3"),
            "{definitions:?} {errors:?}"
        );
    }

    /// Sorted.
    fn stored(&self, area: &str) -> Vec<PathBuf> {
        let mut files = entries(&self.cache.join(area));
        files.retain(|file| !file.ends_with("trimmed"));
        files
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// One generator for each round.
fn rounds(by_default: u64) -> impl Iterator<Item = Rng> {
    (0..std::env::var("SAGE_FAULT_ROUNDS").map_or(by_default, |rounds| rounds.parse().unwrap())).map(Rng::with_seed)
}
