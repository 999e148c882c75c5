//! Workspaces on disk, from one string.
//!
//! A line `//- path` starts a file; text before the first such line is `src/lib.rs`. A manifest is supplied if there is
//! none. `/*@name*/` marks a place and is taken out. `/*>name*/` marks a use whose definition is at `/*@name*/`.
//!
//! The tests of the `sage` program include this file too.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::fs;
use std::path::{Path, PathBuf};

use sage_analysis::{Options, Session, Target};
use tempfile::TempDir;

const MANIFEST: &str =
    "[package]\nname = \"fixture\"\nversion = \"0.0.0\"\nedition = \"2021\"\n[features]\nextra = []\n";

const HELPER_MANIFESTS: &str = r#"
//- Cargo.toml
[package]
name = "fixture"
edition = "2021"
[dependencies]
helper = { path = "helper" }
//- helper/Cargo.toml
[package]
name = "helper"
edition = "2021"
[lib]
proc-macro = true"#;

pub struct Fixture {
    _folder: TempDir,
    pub root: PathBuf,
    /// Each mark's text with its `@` or `>`, and its place as `file:line:column`.
    marks: Vec<(String, String)>,
}

/// One cache for all tests, so that std is indexed once.
pub fn shared_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("sage-cache")
}

impl Fixture {
    pub fn new(text: &str) -> Fixture {
        let folder = tempfile::Builder::new().prefix("sage fixture ").tempdir().unwrap();
        let mut fixture = Fixture { root: folder.path().canonicalize().unwrap(), _folder: folder, marks: Vec::new() };
        fixture.write("Cargo.toml", MANIFEST);
        let text = format!("src/lib.rs\n{}", text.strip_prefix('\n').unwrap_or(text));
        for section in text.split("\n//- ") {
            let (file, text) = section.split_once('\n').unwrap_or((section, ""));
            let plain = fixture.take_marks(file, text);
            fixture.write(file, &plain);
        }
        fixture
    }

    /// One of which nothing is stored: the cache outlives a test, but has never seen this version.
    pub fn unseen(text: &str) -> Fixture {
        let fixture = Fixture::new(text);
        fixture.write("Cargo.toml", &MANIFEST.replace("0.0.0", &format!("0.{}.0", fastrand::u32(..))));
        fixture
    }

    /// One that depends on a proc-macro crate, whose source the text gives as `helper/src/lib.rs`.
    pub fn with_helper(text: &str) -> Fixture {
        Fixture::new(&format!("{text}{HELPER_MANIFESTS}"))
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    /// The first `old` in the file becomes `new`.
    #[track_caller]
    pub fn replace(&self, file: &str, old: &str, new: &str) {
        assert!(self.read(file).contains(old), "{file} has no `{old}`");
        self.write(file, &self.read(file).replacen(old, new, 1));
    }

    /// As the one commit of a git repository.
    pub fn committed(text: &str) -> Fixture {
        let fixture = Fixture::new(text);
        commit_all(&fixture.root);
        fixture
    }

    /// `file:line:column` of `/*@name*/`.
    #[track_caller]
    pub fn place(&self, name: &str) -> &str {
        let mark = self.marks.iter().find(|(mark, _)| mark.strip_prefix('@') == Some(name));
        &mark.unwrap_or_else(|| panic!("the fixture has no mark @{name}")).1
    }

    #[track_caller]
    pub fn at(&self, name: &str) -> Target {
        target(self.place(name))
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.folder.clone_from(&self.root);
        options.cache_folder = Some(shared_cache());
        options
    }

    pub fn open(&self) -> Session {
        Session::open(&self.root, &self.options()).unwrap()
    }

    /// Asserts that the first definition of each `/*>name*/` is at `/*@name*/`.
    #[track_caller]
    pub fn check_definitions(&self) {
        let session = self.open();
        let uses: Vec<_> =
            self.marks.iter().filter_map(|(mark, place)| Some((mark.strip_prefix('>')?, place))).collect();
        assert!(!uses.is_empty(), "the fixture marks no use");
        for (name, place) in uses {
            let answer = session.definition(&target(place));
            let found = answer.results.first().map(|definition| definition.location.to_string());
            assert_eq!(found.as_deref(), Some(self.place(name)), "`{name}` at {place}: {answer:?}");
        }
    }

    fn take_marks(&mut self, file: &str, mut rest: &str) -> String {
        let mut plain = String::new();
        while let Some(start) = ["/*@", "/*>"].iter().filter_map(|opener| rest.find(opener)).min() {
            plain += &rest[..start];
            let (mark, after) = rest[start + 2..].split_once("*/").expect("a mark is not closed");
            let column = plain.rsplit('\n').next().unwrap().trim_start_matches('\u{feff}').chars().count() + 1;
            self.marks.push((mark.to_owned(), format!("{file}:{}:{column}", plain.split('\n').count())));
            rest = after;
        }
        plain + rest + "\n"
    }
}

pub fn commit_all(folder: &Path) {
    ["init", "add .", "commit -m all"].into_iter().for_each(|words| git(folder, words));
}

#[track_caller]
pub fn git(folder: &Path, words: &str) {
    let settings = "-c user.name=test -c user.email= -c commit.gpgsign=false -c protocol.file.allow=always";
    let mut command = std::process::Command::new("git");
    let output = command.args(settings.split(' ').chain(words.split(' '))).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// A manifest, with more lines after its `[package]`.
pub fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{rest}")
}

#[track_caller]
pub fn target(text: &str) -> Target {
    text.parse().unwrap()
}
