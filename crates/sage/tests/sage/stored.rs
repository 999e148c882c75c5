//! A new process checks again only what an edit reaches, and says the same as one that finds nothing stored.

use crate::fixture::{Fixture, commit_all, git, manifest};
use crate::process::run;

const WORKSPACE: &str = r#"
#[macro_use] mod macros;
mod shapes;
mod users;
pub mod apart;
pub use shapes::Square;
//- src/macros.rs
macro_rules! twice { ($value:expr) => { $value + $value }; }
//- src/shapes.rs
pub trait Area { fn area(&self) -> u8; fn name(&self) -> u8 { 0 } }
#[derive(Clone)]
pub struct Square { pub side: u8 }
pub enum Colour { Red, Green }
impl Area for Square { fn area(&self) -> u8 { self.side } }
impl Square { pub fn new() -> Square { Square { side: 1 } } }
pub fn scale(by: u8) -> u8 { by }
pub const SIDES: usize = 4;
pub fn hidden() -> impl Sized { 1u8 }
pub fn pick<'a>(left: &'a u8, _: &u8) -> &'a u8 { left }
pub async fn waits() { let _held = Box::new(1); async {}.await }
//- src/users.rs
use crate::shapes::*;
fn scales() -> u8 { scale(2) }
fn measures(square: Square) -> u8 { square.clone().area() + square.name() }
fn builds() -> Square { Square { side: 2 } }
fn paints(colour: Colour) -> u8 { match colour { Colour::Red => 1, Colour::Green => 2 } }
fn doubles() -> u8 { twice!(1) }
fn counts() -> [u8; SIDES] { [1, 2, 3, 4] }
fn lowers() -> u8 { low::one() }
fn sends() { fn send(_: impl Send) {} send(hidden()) }
fn picks() -> u8 { let kept; { let short = 1; kept = pick(&0, &short); } *kept }
fn spawns() { fn send(_: impl Send) {} send(waits()) }
fn reads() -> u8 { include!("value.in") }
#[test] fn it_scales() { scales(); }
#[test] fn it_measures() { measures(Square::new()); }
//- src/value.in
1
//- src/apart.rs
pub fn first() -> u8 { 1 }
pub fn second() -> u8 { first() }
#[test] fn it_is_apart() { second(); }
//- src/spare.rs
impl crate::Square { pub fn name(&self) -> bool { true } }
//- low/src/lib.rs
pub fn one() -> u8 { 1 }
pub fn other() -> u8 { 2 }"#;

/// A file, some of its text, and what that becomes.
type Edit = (&'static str, &'static str, &'static str);

/// Each with how many bodies are inferred after it, and a cause that `--stats` gives.
const EDITS: [(Edit, usize, &str); 18] = [
    (("src/shapes.rs", "pub trait", "// moved\n\npub trait"), 0, ""),
    (("src/apart.rs", "{ 1 }", "{ true }"), 1, "the code of `first`"),
    (("src/shapes.rs", "pub const", "pub fn added() {}\npub const"), 1, "no stored result"),
    (("src/shapes.rs", "(by: u8) -> u8 { by }", "(by: u16) -> u16 { by }"), 2, "the signature of `scale`"),
    (("src/shapes.rs", "Green }", "Green, Blue }"), 2, "the members of `Colour`"),
    (("src/shapes.rs", "pub side: u8", "pub side: u8, pub angle: u8"), 4, "the fields of `Square`"),
    (("low/src/lib.rs", "u8 { 2 }", "u16 { 2 }"), 1, "`other`"),
    (("low/src/lib.rs", "u8 { 1 }", "u16 { 1 }"), 2, "the signature of `one`"),
    (("src/macros.rs", "$value + $value", "$value == $value"), 1, "`twice`"),
    (("src/users.rs", "fn builds", "use crate::apart::first as scale;\nfn builds"), 1, "the name `scale` in `users`"),
    (("src/shapes.rs", "#[derive(Clone)]", "#[derive(Debug)]"), 7, "the declaration of `Square`"),
    (("src/shapes.rs", "usize = 4", "usize = 5"), 2, "`SIDES`"),
    (("src/shapes.rs", "{ 1u8 }", "{ 1u16 }"), 2, "the type behind the `impl Trait` of `hidden`"),
    (("src/shapes.rs", "_: &u8) ->", "_: &'a u8) ->"), 2, "the signature of `pick`"),
    (("src/shapes.rs", "= Box::new", "= std::rc::Rc::new"), 2, "what the closures and futures of `waits` hold"),
    (("src/value.in", "1", "false"), 1, "value.in"),
    (("src/lib.rs", "mod users;", "mod spare;\nmod users;"), 3, "the methods named `name`"),
    (
        ("src/apart.rs", "{ first() }", "{ impl crate::Square { fn area(&self) {} } first() }"),
        4,
        "the methods named `area`",
    ),
];

/// The feature `freshN` changes the key of all that is stored, and nothing else.
const FRESH_FEATURES: usize = 40;

/// The cache outlives the test, and has nothing for a version that it has never seen.
fn workspace() -> Fixture {
    let (fixture, version) = (Fixture::new(WORKSPACE), format!("0.{}.0", fastrand::u32(..)));
    let features = |list: fn(usize) -> String| {
        (0..FRESH_FEATURES).fold("[features]\n".to_owned(), |all, at| all + &format!("fresh{at} = [{}]\n", list(at)))
    };
    let upper = format!("[dependencies]\nlow.path = 'low'\n[workspace]\n{}", features(|at| format!("'low/fresh{at}'")));
    fixture.write("Cargo.toml", &manifest("fixture", &upper).replace("0.1.0", &version));
    fixture.write("low/Cargo.toml", &manifest("low", &features(|_| String::new())).replace("0.1.0", &version));
    fixture
}

/// How many bodies a new process infers, and all its statistics.
fn work(fixture: &Fixture, command: &[&str]) -> (usize, String) {
    let stats = run(&fixture.root, &[command, &["--stats"]].concat()).stderr;
    let count = stats.lines().find_map(|line| line.strip_suffix(" infer")?.trim().parse().ok());
    (count.unwrap_or(0), stats)
}

#[test]
fn each_kind_of_edit_has_only_its_readers_checked_again() {
    let (fixture, mut wrong) = (workspace(), Vec::new());
    run(&fixture.root, &["check"]).text();
    assert_eq!(work(&fixture, &["check"]).0, 0);
    for ((file, old, new), bodies, cause) in EDITS {
        fixture.replace(file, old, new);
        let (count, stats) = work(&fixture, &["check"]);
        let causes = stats.split_once("items checked").unwrap_or_default().1;
        if count != bodies || !causes.contains(cause) {
            wrong.push(format!("after `{new}`, {count} bodies{causes}"));
        }
        assert!(!work(&fixture, &["check"]).1.contains("items checked"), "again after `{new}`");
        fixture.replace(file, new, old);
        run(&fixture.root, &["check"]).text();
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn references_and_tests_share_what_a_diff_has_worked_out() {
    let fixture = workspace();
    run(&fixture.root, &["check"]).text();
    commit_all(&fixture.root);
    fixture.replace("src/shapes.rs", "pub const", "pub fn added() {}\npub const");
    assert!(work(&fixture, &["diff"]).0 > 10);
    assert_eq!(work(&fixture, &["refs", "Area::name"]).0, 0);
    run(&fixture.root, &["affected"]).text();
    assert_eq!(work(&fixture, &["affected"]).0, 0);
}

#[test]
fn a_path_is_found_without_reading_the_files_that_lack_its_names() {
    let fixture = workspace();
    let found = run(&fixture.root, &["def", "Square::new"]).text();
    let again = run(&fixture.root, &["def", "Square::new", "--stats"]);
    assert!(again.stdout == found && again.stderr.contains(" 1 parse_file"), "{again:?}");
}

#[test]
fn seeded_edits_and_switches_of_branch_give_what_an_empty_store_gives() {
    const QUESTIONS: [&[&str]; 5] = [
        &["check", "--all-targets"],
        &["diff", "first"],
        &["affected", "first"],
        &["refs", "Area::name"],
        &["search", "a"],
    ];
    let (fixture, mut random) = (workspace(), fastrand::Rng::with_seed(14));
    run(&fixture.root, &["check"]).text();
    commit_all(&fixture.root);
    git(&fixture.root, "branch first");
    let mut server = fixture.open();
    let mut branches = vec!["first".to_owned()];
    for step in 0..FRESH_FEATURES / 2 {
        if step % 5 == 4 {
            git(&fixture.root, &format!("checkout -b step{step}"));
            git(&fixture.root, "commit --all --allow-empty -m step");
            git(&fixture.root, &format!("checkout {}", random.choice(&branches).unwrap()));
            branches.push(format!("step{step}"));
        }
        for ((file, old, new), ..) in (0..random.usize(step % 5 / 4..4)).map(|_| EDITS[random.usize(..EDITS.len())]) {
            if fixture.read(file).contains(new) {
                fixture.replace(file, new, old);
            } else {
                fixture.replace(file, old, new);
            }
        }
        let feature = format!("fresh{step}");
        for question in QUESTIONS {
            let stored = run(&fixture.root, question);
            let fresh = run(&fixture.root, &[question, &["--features", &feature]].concat());
            // The commands that run tests name the feature.
            let expected = fresh.stdout.replace(&format!(" --features {feature}"), "");
            assert_eq!((stored.status, stored.stdout), (fresh.status, expected), "{question:?} at step {step}");
        }
        let mut options = fixture.options();
        options.features.push(format!("fresh{}", FRESH_FEATURES / 2 + step));
        let fresh = sage_analysis::Session::open(&fixture.root, &options).unwrap();
        server.refresh();
        assert_eq!(server.check(&[]), fresh.check(&[]), "a server at step {step}");
    }
}

#[test]
fn a_change_reaches_a_reader_through_a_table_of_hundreds_of_impls() {
    let impls: String = (0..300).map(|at| format!("impl crate::S {{ pub fn m{at}(&self) {{}} }}\n")).collect();
    let users = "mod impls;\npub struct S;\ntrait Count { fn count(&self) -> u8 { 0 } }\nimpl Count for S {}
        fn first() -> u8 { S.count() }\nfn second() { S.m2() }";
    let fixture = Fixture::unseen(&format!("{users}\n//- src/impls.rs\n{impls}"));
    assert_eq!(run(&fixture.root, &["check"]).status, Some(0));
    // `first` has read nothing of the impl that comes to hide the trait's method, so only the table can tell it.
    for (old, new, status) in [("m1(", "count(", 1), ("count(", "m1(", 0), ("m2(", "lost(", 1)] {
        fixture.replace("src/impls.rs", old, new);
        assert!(work(&fixture, &["check"]).0 <= 3, "after `{new}`");
        assert_eq!(run(&fixture.root, &["check"]).status, Some(status), "after `{new}`");
    }
}
