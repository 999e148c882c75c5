//! Checks of whole workspaces: cascades, suggestions, generated code, and what is worked out again after an edit.

use std::path::Path;

use sage_analysis::{Report, Session};

use crate::fixture::Fixture;

fn places(report: &Report) -> Vec<String> {
    report.diagnostics.iter().map(|it| format!("{} {}", it.span.start, it.code.as_deref().unwrap_or("-"))).collect()
}

fn check(fixture: &Fixture) -> Report {
    fixture.open().check(&[]).unwrap()
}

fn executions(session: &Session, query: &str) -> usize {
    session.take_stats().queries.get(query).copied().unwrap_or_default()
}

#[test]
fn one_slip_gives_one_error() {
    for source in [
        "use std::cell::Cellx; fn f(a: Cellx<u8>) -> u8 { Cellx::new(1); a.get() }",
        "struct S { a: Missing } fn f(s: S) -> u8 { s.a.b(); match s.a { 1 => s.a } }",
        "fn g(a: u8 -> u8 { a } fn f() -> u8 { g(1) + h() }",
        "fn f() -> u8 { let a = ; a.b(); match a {} }",
        "mod absent; use absent::*; fn f() -> Thing { thing() }",
        "declare!(g); fn f() { g() }",
        "fn f() { if true { }\nfn g() {} fn h() { g() }",
    ] {
        let report = check(&Fixture::new(source));
        assert_eq!(report.diagnostics.len(), 1, "{source}: {:#?}", places(&report));
    }
}

#[test]
fn a_changed_interface_is_reported_in_every_crate_that_it_breaks() {
    let fixture = Fixture::new(
        "pub enum E { A, B }\npub fn f(e: E, _: u8) { match /*@own*/e { E::A => {} } }
//- src/main.rs
fn main() { fixture::f(fixture::E::A, /*@argument*/true); }
fn g(e: fixture::E) { match /*@other*/e { fixture::E::A => {} } }",
    );
    let expected = [("own", "E0004"), ("argument", "E0308"), ("other", "E0004")];
    let mut options = fixture.options();
    options.all_targets = true;
    let report = Session::open(&fixture.root, &options).unwrap().check(&[]).unwrap();
    assert_eq!(places(&report), expected.map(|(mark, code)| format!("{} {code}", fixture.place(mark))));
    assert_eq!(report.bodies, 3);
}

#[test]
fn the_first_suggestion_mends_the_error() {
    for source in [
        "fn f(count: u8) -> u8 { cuont }",
        "fn helper() {} fn f() { helpre() }",
        "use std::cell::Cell;\nfn f(_: Cell<u8>, _: HashMap<u8, u8>) {}",
        "mod a { pub struct Thing; }\nmod b {\n    fn f() { Thing; }\n}",
        "fn f(mut file: std::fs::File) { file.write_all(b\"\"); }",
        "enum E { A, B(u8), C { a: bool } }\r\nfn f(e: E) -> u8 { match e { E::A => 1, E::C { a: true } => 2 } }",
        "struct S { a: u8, b: u8 } fn f() { S { a: 1 }; }",
        "trait T { type A; const B: u8; fn c(&self, a: u8) -> bool; } impl T for u8 {}",
        "fn f() { let a = Vec::new(); a.push(1); }",
    ] {
        let fixture = Fixture::new(source);
        let report = check(&fixture);
        let suggestion = report.diagnostics[0].suggestions.first().unwrap_or_else(|| panic!("{report:#?}"));
        let (mut text, bytes) = (fixture.read("src/lib.rs"), &suggestion.span.start.bytes);
        text.replace_range(bytes.start as usize..bytes.end as usize, &suggestion.replacement);
        fixture.write("src/lib.rs", &text);
        assert_eq!(places(&check(&fixture)), [""; 0], "{text}");
    }
}

#[test]
fn an_error_in_generated_code_has_the_code_and_the_call() {
    let fixture = Fixture::new(
        "macro_rules! set { ($ty:ty) => { let _: $ty = /*@written*/true; }; }\nmod user;
//- src/user.rs
fn f() { /*@call*/set!(u8); }",
    );
    let session = fixture.open();
    let error = &session.check(&[]).unwrap().diagnostics[0];
    let code = error.generated_code.as_ref().unwrap();
    assert_eq!(error.span.start.to_string(), fixture.place("written"));
    assert_eq!(
        (code.text.as_str(), code.call.start.to_string().as_str()),
        ("let _: u8 = true;", fixture.place("call"))
    );
    let in_editor = session.diagnostics(Path::new("src/user.rs")).results;
    assert_eq!(in_editor[0].span.start.to_string(), fixture.place("call"));
}

#[test]
fn an_editor_sees_the_code_of_both_variants() {
    let fixture = Fixture::new("#[cfg(test)] fn f() { a }\n#[cfg(not(test))] fn f() { b }\nfn g() { c }");
    let errors = fixture.open().diagnostics(Path::new("src/lib.rs")).results;
    assert_eq!(errors.iter().map(|error| error.span.start.line).collect::<Vec<_>>(), [1, 2, 3]);
}

#[test]
fn a_workspace_that_cargo_cannot_load_never_passes() {
    let fixture = Fixture::new("fn f() {}");
    fixture.write("Cargo.toml", &(fixture.read("Cargo.toml") + "[dependencies]\nabsent = { path = \"absent\" }\n"));
    let report = Session::open(&fixture.root, &fixture.options()).and_then(|session| session.check(&[]));
    assert!(!report.is_ok_and(|report| report.passed()));
}

#[test]
fn moving_code_computes_no_error_again() {
    let source = "fn f() -> u8 { true }\nfn g() {}\n";
    let (fixture, file) = (Fixture::new(source), Path::new("src/lib.rs"));
    let mut session = fixture.open();
    session.record_stats();
    session.diagnostics(file);
    assert_eq!(executions(&session, "check_item"), 2);
    session.set_overlay(file, Some(format!("// moved\n{source}")));
    assert_eq!(session.diagnostics(file).results[0].span.start.line, 2);
    assert_eq!(executions(&session, "check_item"), 0);
    session.set_overlay(file, Some(format!("use std::cell::Cell;\n\n{source}")));
    assert_eq!(session.diagnostics(file).results[0].span.start.line, 3);
    assert_eq!(executions(&session, "infer"), 0);
}

#[test]
fn a_new_process_infers_only_the_body_that_was_edited() {
    let fixture = Fixture::new("mod other;\nfn f() {}\nfn g() {}\n//- src/other.rs\nfn h() {}");
    check(&fixture);
    let unseen = format!("{:?}", fixture.root);
    fixture.write("src/lib.rs", &format!("// moved\nmod other;\nfn f() {{ {unseen}; }}\nfn g() {{}}"));
    let session = fixture.open();
    session.record_stats();
    assert_eq!(session.check(&[]).unwrap().bodies, 3);
    assert_eq!(executions(&session, "infer"), 1);
}

/// Each edit swaps one text for the other, so any run of them leads through states that were and were not seen before.
#[test]
fn stored_results_never_change_the_output() {
    const EDITS: [(&str, &str, &str); 12] = [
        ("src/lib.rs", "{ 1 }", "{ true }"),
        ("src/lib.rs", "fn number() -> u8", "fn number() -> bool"),
        ("src/lib.rs", "{ A }", "{ A, B }"),
        ("src/lib.rs", "impl Mark for u8", "impl Mark for i8"),
        ("src/lib.rs", "=> { 2 }", "=> { 'c' }"),
        ("src/lib.rs", "LENGTH: usize = 1", "LENGTH: usize = 2"),
        ("src/lib.rs", "// top\n", "// moved\n\n"),
        ("src/user.rs", "use crate::number;", "use crate::other as number;"),
        ("src/user.rs", "#![cfg(all())]", "#![cfg(any())]"),
        ("src/value.in", "3", "()"),
        ("src/main.rs", "let _: u8", "let _: bool"),
        ("Cargo.toml", "default = []", "default = [\"extra\"]"),
    ];
    let fixture = Fixture::new(
        r#"// top
macro_rules! two { () => { 2 }; }
mod user;
pub enum E { A }
pub trait Mark {}
impl Mark for u8 {}
const LENGTH: usize = 1;
pub fn number() -> u8 { 1 }
pub fn other() {}
#[cfg(not(feature = "extra"))] pub fn plain() {}
//- src/user.rs
#![cfg(all())]
use crate::number;
fn a() -> u8 { number() }
fn b(e: crate::E) { match e { crate::E::A => {} } }
fn c() -> impl crate::Mark { 0u8 }
fn d() -> u8 { two!() }
fn e() -> [u8; crate::LENGTH] { [0] }
fn f() -> u8 { include!("value.in") }
//- src/value.in
3
//- src/main.rs
fn main() { let _: u8 = fixture::number(); }
fn g() { fixture::plain() }"#,
    );
    fixture.write("Cargo.toml", &(fixture.read("Cargo.toml") + "default = []\n"));
    let (mut seed, mut runs) = (7u64, 0);
    let mut toggle = |(file, one, other): (&str, &str, &str)| {
        let (text, mut running) = (fixture.read(file), fixture.open());
        running.check(&[]).unwrap();
        fixture.write(file, &if text.contains(other) { text.replace(other, one) } else { text.replace(one, other) });
        let stored = check(&fixture);
        running.refresh();
        assert_eq!(running.check(&[]).unwrap(), stored, "{file}: {other}");
        // A cfg that no run has had gives every crate of the workspace new keys, and leaves std's index in use.
        let mut options = fixture.options();
        options.cfg.push(format!("unseen=\"{} {runs}\"", fixture.root.display()));
        assert_eq!(stored, Session::open(&fixture.root, &options).unwrap().check(&[]).unwrap(), "{file}: {other}");
        runs += 1;
        stored.passed()
    };
    for edit in EDITS {
        let is_harmless = edit.1.starts_with("//") || edit.1.starts_with("#!");
        assert_eq!((toggle(edit), toggle(edit)), (is_harmless, true), "{edit:?}");
    }
    for _ in 0..12 {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        toggle(EDITS[(seed >> 33) as usize % EDITS.len()]);
    }
}
