//! In a workspace of many crates, a check opens only those that an edit may have reached, and misses nothing for it.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use sage_analysis::{Options, Session};

use crate::fixture::{Fixture, manifest};

const USERS: usize = 9;

/// `base`, and `middle` above it, with users of `middle`. Each user has one item that rests on something else.
const FILES: &str = r#"
//- base/src/lib.rs
pub mod shapes;
pub mod apart;
#[macro_export] macro_rules! declare { () => { pub fn declared() -> u8 { 1 } }; }
//- base/src/shapes.rs
pub struct Square(pub u8);
pub fn scale(by: u8) -> u8 { by }
//- base/src/apart.rs
pub fn apart() {}
impl Default for crate::shapes::Square { fn default() -> Self { Self(1) } }
//- middle/src/lib.rs
pub use base::{declare, shapes::*};
//- user0/src/lib.rs
pub fn scales() -> u8 { middle::scale(2) }
//- user1/src/lib.rs
pub fn makes() -> middle::Square { Default::default() }
//- user2/src/lib.rs
middle::declare!();
//- user3/src/lib.rs
pub fn reads() -> u8 { include!("value.in") }
//- user3/src/value.in
1
//- user4/src/lib.rs
pub const SETTING: &str = env!("SAGE_TEST_SETTING");
//- user5/src/lib.rs
pub mod inner;
//- user5/src/inner.rs
pub fn inner() {}
//- user6/src/lib.rs
pub fn sends() { fn send<T: Send>() {} send::<middle::Square>() }
//- user7/src/lib.rs
pub fn plain() {}
//- user8/src/lib.rs
#[cfg(feature = "broken")] pub const BROKEN: u8 = true;"#;

struct Checked {
    /// The file and the code of each error and warning.
    findings: Vec<String>,
    bodies: usize,
    /// How many crates.
    opened: usize,
}

fn workspace() -> Fixture {
    let fixture = Fixture::new(FILES);
    fs::remove_dir_all(fixture.root.join("src")).unwrap();
    fixture.write("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['base', 'middle', 'user*']");
    fixture.write("base/Cargo.toml", &manifest("base", ""));
    fixture.write("middle/Cargo.toml", &manifest("middle", "[dependencies]\nbase.path = '../base'"));
    for user in (0..USERS).map(|number| format!("user{number}")) {
        let rest = "[dependencies]\nmiddle.path = '../middle'\n[features]\nbroken = []";
        fixture.write(&format!("{user}/Cargo.toml"), &manifest(&user, rest));
    }
    // The stamp of a file changes its meaning when the file is two seconds old, which must not be during the test.
    for entry in walkdir::WalkDir::new(&fixture.root) {
        File::open(entry.unwrap().path()).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    }
    fixture
}

fn options(fixture: &Fixture) -> Options {
    let mut options = fixture.options();
    options.env.insert("SAGE_TEST_SETTING".to_owned(), "on".to_owned());
    options
}

fn check_in(session: &Session) -> Checked {
    session.record_stats();
    let report = session.check(&[]).unwrap();
    let findings = report.diagnostics.iter().chain(&report.warnings);
    let findings = findings.map(|it| format!("{} {}", it.span.start.file.display(), it.code.as_deref().unwrap_or("-")));
    let opened = session.take_stats().queries.get("crate_loaders").copied().unwrap_or(0);
    Checked { findings: findings.collect(), bodies: report.bodies, opened }
}

fn check(fixture: &Fixture) -> Checked {
    check_in(&Session::open(&fixture.root, &options(fixture)).unwrap())
}

#[test]
fn only_the_crates_that_an_edit_may_reach_are_opened() {
    let fixture = workspace();
    let first = check(&fixture);
    assert_eq!((first.findings.len(), first.opened), (0, USERS + 2));
    let again = check(&fixture);
    assert_eq!((again.findings.len(), again.bodies, again.opened), (0, first.bodies, 0));

    fixture.replace("user7/src/lib.rs", "{}", "{} pub fn more() {}");
    let edited = check(&fixture);
    assert_eq!((edited.findings.len(), edited.bodies, edited.opened), (0, first.bodies + 1, 1));
}

#[test]
fn each_kind_of_change_reaches_a_crate_that_was_clean() {
    let changes = [
        ("base/src/shapes.rs", "-> u8 { by }", "-> u16 { by.into() }", "user0/src/lib.rs E0308"),
        ("middle/src/lib.rs", "shapes::*", "shapes::Square", "user0/src/lib.rs E0425"),
        ("base/src/apart.rs", "impl Default", "#[cfg(any())] impl Default", "user1/src/lib.rs E0277"),
        ("base/src/lib.rs", "{ 1 }", "{ true }", "user2/src/lib.rs E0308"),
        ("user3/src/value.in", "1", "true", "E0308"),
        ("user5/src/inner.rs", "pub fn", "fn", "user5/src/inner.rs dead_code"),
        ("base/src/shapes.rs", "(pub u8)", "(pub u8, pub *const u8)", "user6/src/lib.rs E0277"),
        ("user8/Cargo.toml", "broken = []", "broken = []\ndefault = ['broken']", "user8/src/lib.rs E0308"),
    ];
    for (file, old, new, expected) in changes {
        let fixture = workspace();
        assert_eq!((check(&fixture).findings.len(), check(&fixture).opened), (0, 0));
        fixture.replace(file, old, new);
        // The first may write a new table.
        for _ in 0..2 {
            let findings = check(&fixture).findings;
            assert!(findings.iter().any(|it| it.ends_with(expected)), "{file}, {new}: {findings:?}");
        }
        fixture.replace(file, new, old);
        assert_eq!(check(&fixture).findings, [""; 0]);
    }
}

#[test]
fn so_do_a_variable_a_new_file_and_unsaved_text() {
    let fixture = workspace();
    assert_eq!((check(&fixture).findings.len(), check(&fixture).opened), (0, 0));
    assert_eq!(check_in(&fixture.open()).findings, ["user4/src/lib.rs -"]);

    let mut session = Session::open(&fixture.root, &options(&fixture)).unwrap();
    assert_eq!(check_in(&session).findings, [""; 0]);
    session.set_overlay(&fixture.root.join("user7/src/lib.rs"), Some("pub const WRONG: u8 = true;".to_owned()));
    assert_eq!(check_in(&session).findings, ["user7/src/lib.rs E0308"]);
    fixture.write("user5/src/inner/mod.rs", "");
    session.refresh();
    assert_eq!(check_in(&session).findings, ["user5/src/lib.rs E0761", "user7/src/lib.rs E0308"]);
}
