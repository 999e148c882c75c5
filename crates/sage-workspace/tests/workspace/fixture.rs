//! A folder with a workspace in `main/`, a cache and a stand-in for std's sources.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sage_index::Store;
use sage_ir::graph::Crate;
use sage_workspace::{Options, Progress, Workspace, canonical};

const LIBRARY: &str = r#"
//- core/Cargo.toml core
//- core/src/lib.rs
//- alloc/Cargo.toml alloc
[dependencies]
core = { path = "../core" }
//- alloc/src/lib.rs
//- std/Cargo.toml std
[dependencies]
alloc = { path = "../alloc" }
core = { version = "1", package = "rustc-std-workspace-core" }
hashbrown = "0.16"
//- std/src/lib.rs
//- proc_macro/Cargo.toml proc_macro
//- proc_macro/src/lib.rs
"#;

/// Takes crates.io's packages from the folder `vendor`.
pub const VENDORING: &str = r#"
//- .cargo/config.toml
[source.crates-io]
replace-with = "vendored"
[source.vendored]
directory = "vendor"
"#;

pub struct Fixture {
    _folder: tempfile::TempDir,
    pub top: PathBuf,
    pub options: Options,
    slow_steps: Arc<AtomicUsize>,
}

impl Fixture {
    pub fn new(files: &str) -> Fixture {
        let folder = tempfile::Builder::new().prefix("sage tést ").tempdir().unwrap();
        let (top, slow_steps) = (canonical(folder.path()), Arc::new(AtomicUsize::new(0)));
        let counter = slow_steps.clone();
        let progress = Progress::new(move |what| {
            // These are told of only if they take long, which depends on the machine.
            if what.is_some_and(|what| !what.starts_with("running") && !what.starts_with("another")) {
                counter.fetch_add(1, Ordering::SeqCst);
            }
        });
        let mut fixture = Fixture {
            _folder: folder,
            top,
            options: Options { offline: true, progress, ..Options::default() },
            slow_steps,
        };
        fixture.write("library", LIBRARY);
        fixture.write("main", files);
        // A home of its own keeps the user's configuration, and other cargos' locks, out of the test.
        for (name, place) in [("RUST_SRC_PATH", "library"), ("CARGO_HOME", "home"), ("MARKS", "marks")] {
            fs::create_dir_all(fixture.path(place)).unwrap();
            fixture.set(name, &fixture.path(place).display().to_string());
        }
        fixture
    }

    /// Each file starts at a line `//- PATH`. A name after a manifest's path stands for its `[package]` table.
    pub fn write(&self, folder: &str, files: &str) {
        for file in files.split("//- ").skip(1) {
            let (header, text) = file.split_once('\n').unwrap_or((file, ""));
            let (path, package) = header.split_once(' ').map_or((header, String::new()), |(path, name)| {
                (path, format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2021\"\n"))
            });
            let target = self.path(folder).join(path);
            fs::create_dir_all(target.parent().unwrap()).unwrap();
            fs::write(&target, package + text).unwrap();
            if path.starts_with("vendor/") && path.ends_with("Cargo.toml") {
                fs::write(target.with_file_name(".cargo-checksum.json"), r#"{"files":{},"package":"c0ffee"}"#).unwrap();
            }
            #[cfg(unix)]
            if text.starts_with("#!/bin/sh") {
                fs::set_permissions(target, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
            }
        }
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.options.env.insert(variable.to_owned(), value.to_owned());
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.top.join(relative)
    }

    pub fn store(&self) -> Store {
        Store::at(self.path("cache"), "test")
    }

    pub fn load(&self) -> Workspace {
        self.load_at("main")
    }

    pub fn load_at(&self, start: &str) -> Workspace {
        Workspace::load(&self.path(start), &self.options, &self.store()).unwrap()
    }

    /// How often cargo was run since the last call.
    pub fn take_runs(&self) -> usize {
        self.slow_steps.swap(0, Ordering::SeqCst)
    }

    /// The files that fixtures' code has left in the folder `MARKS`.
    pub fn marks(&self) -> Vec<String> {
        let names = fs::read_dir(self.path("marks")).unwrap().map(|entry| entry.unwrap().file_name());
        let mut marks: Vec<String> = names.map(|name| name.into_string().unwrap()).collect();
        marks.sort();
        marks
    }

    pub fn copy(&self, from: &str, to: &str) {
        fn copy_all(from: &Path, to: &Path) {
            fs::create_dir_all(to).unwrap();
            for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
                match entry.path().is_dir() {
                    true => copy_all(&entry.path(), &to.join(entry.file_name())),
                    false => _ = fs::copy(entry.path(), to.join(entry.file_name())).unwrap(),
                }
            }
        }
        copy_all(&self.path(from), &self.path(to));
    }
}

/// The crate of that name without `cfg(test)`; a member's before any other.
pub fn plain<'a>(workspace: &'a Workspace, name: &str) -> &'a Crate {
    let members = workspace.member_crates().iter().map(|&id| &workspace.graph()[id]);
    let mut crates = members.chain(workspace.graph().crates.values());
    crates.find(|krate| krate.name.as_str() == name && !krate.is_test).unwrap_or_else(|| panic!("no crate `{name}`"))
}

pub fn dependency<'a>(workspace: &'a Workspace, user: &Crate, name: &str) -> &'a Crate {
    &workspace.graph()[user.dependency(name.into()).unwrap_or_else(|| panic!("no dependency `{name}`")).krate]
}

pub fn has_cfg(krate: &Crate, option: &str) -> bool {
    krate.cfg.contains(&sage_ir::cfg::CfgOption::parse(option))
}
