//! A crate's stored summary spares reading most of its files, and never gives a stale answer.

use sage_analysis::{Session, Status};

use crate::fixture::{Fixture, target};

const WORKSPACE: &str = r#"
mod shapes;
mod user;
mod unrelated;
//- src/shapes.rs
pub struct Square;
impl Square { pub fn area(&self) -> u8 { 1 } }
//- src/user.rs
use crate::shapes::*;
fn user() { Square.area(); extra(); }
//- src/unrelated.rs
pub fn one() {}"#;

fn found(session: &Session, word: &str) -> Option<String> {
    let answer = session.definition(&target(&format!("src/user.rs:2:{word}")));
    assert_ne!(answer.status, Status::Unknown, "{answer:?}");
    answer.results.first().map(|definition| definition.location.to_string())
}

/// The first session stores the summary.
fn summarised() -> Fixture {
    let fixture = Fixture::new(WORKSPACE);
    assert_eq!(found(&fixture.open(), "area").as_deref(), Some("src/shapes.rs:2:22"));
    fixture
}

#[test]
fn after_an_edit_in_a_function_only_the_files_of_the_answer_are_parsed() {
    let fixture = summarised();
    fixture
        .write("src/shapes.rs", &format!("// moved\n{}", fixture.read("src/shapes.rs").replace("{ 1 }", "{ 1 + 1 }")));
    let session = fixture.open();
    session.record_stats();
    assert_eq!(found(&session, "area").as_deref(), Some("src/shapes.rs:3:22"));
    let stats = session.take_stats();
    assert_eq!((stats.queries.get("parse_file"), stats.summaries), (Some(&2), 0), "{stats:?}");
}

#[test]
fn a_new_process_sees_a_change_of_interface() {
    let fixture = summarised();
    fixture.write("src/shapes.rs", "pub struct Square;\npub fn extra() {}");
    fixture.write("src/unrelated.rs", "pub fn one() { impl crate::shapes::Square { pub fn area(&self) {} } }");
    let session = fixture.open();
    assert_eq!(found(&session, "extra").as_deref(), Some("src/shapes.rs:2:8"));
    assert_eq!(found(&session, "area").as_deref(), Some("src/unrelated.rs:1:52"));
}

#[test]
fn a_running_session_sees_a_change_in_a_file_that_it_never_read() {
    let fixture = summarised();
    let mut session = fixture.open();
    assert_eq!(found(&session, "extra"), None);
    session.refresh();
    fixture.write("src/lib.rs", "mod shapes { pub use crate::unrelated::one as extra; }\nmod user;\nmod unrelated;");
    session.refresh();
    assert_eq!(found(&session, "extra").as_deref(), Some("src/unrelated.rs:1:8"));
}

#[test]
fn unsaved_text_is_not_taken_for_the_disk() {
    let fixture = summarised();
    let mut session = fixture.open();
    session.set_overlay("src/shapes.rs".as_ref(), Some("pub fn extra() {}".to_owned()));
    assert_eq!(found(&session, "extra").as_deref(), Some("src/shapes.rs:1:8"));
    assert_eq!(found(&fixture.open(), "extra"), None);
    session.set_overlay("src/shapes.rs".as_ref(), None);
    assert_eq!(found(&session, "extra"), None);
}

#[test]
fn a_module_file_that_appears_is_seen() {
    let fixture = Fixture::new(&WORKSPACE.replace("src/shapes.rs", "src/shapes/mod.rs"));
    assert_eq!(found(&fixture.open(), "extra"), None);
    fixture.write("src/shapes.rs", "pub fn extra() {}");
    assert_eq!(found(&fixture.open(), "extra").as_deref(), Some("src/shapes.rs:1:8"));
}

/// Whether a running session goes through the whole crate after an edit of `src/user.rs`, and where `word` then leads.
fn after_edit(fixture: &Fixture, old: &str, new: &str, word: &str) -> (bool, Option<String>) {
    let mut session = fixture.open();
    found(&session, "area");
    session.record_stats();
    session.set_overlay("src/user.rs".as_ref(), Some(fixture.read("src/user.rs").replace(old, new)));
    let place = found(&session, word);
    (session.take_stats().summaries > 0, place)
}

#[test]
fn a_new_import_or_signature_needs_no_pass_over_the_crate() {
    let fixture = summarised();
    let import = after_edit(&fixture, "*;", "*; use crate::unrelated::one as extra;", "extra");
    assert_eq!(import, (false, Some("src/unrelated.rs:1:8".to_owned())));
    let signature = after_edit(&fixture, "user()", "user(extra: fn())", "extra");
    assert_eq!(signature, (false, Some("src/user.rs:2:9".to_owned())));
}

#[test]
fn an_impl_follows_the_import_that_it_rests_on() {
    let fixture = Fixture::new(
        "mod user; pub struct A; pub struct B;\n//- src/user.rs\nuse crate::A as Own;\n\
         fn user() { crate::B.area(); }\nimpl Own { fn area(&self) {} }",
    );
    assert_eq!(found(&fixture.open(), "area"), None);
    assert_eq!(after_edit(&fixture, "::A", "::B", "area"), (false, Some("src/user.rs:3:15".to_owned())));
}

#[test]
fn a_dependent_that_is_opened_after_the_edit_of_an_import_sees_it() {
    let fixture = Fixture::new(
        "pub use self::shapes::A as Own;\npub mod shapes { pub struct A; pub struct B; }\n//- tests/it.rs\n\
         trait Area { fn area(&self) {} } impl Area for fixture::Own { fn /*@own*/area(&self) {} }\n\
         fn user() { fixture::shapes::B./*@call*/area(); fixture::shapes::/*@plain*/A; }\n//- tests/other.rs\n\
         use fixture::/*@other*/Own;",
    );
    assert_eq!(fixture.open().definition(&fixture.at("call")).status, Status::None);
    let mut session = fixture.open();
    assert_eq!(session.definition(&fixture.at("other")).results[0].name, "A");
    session.set_overlay("src/lib.rs".as_ref(), Some(fixture.read("src/lib.rs").replace("::A", "::B")));
    assert_eq!(session.definition(&fixture.at("call")).results[0].location.to_string(), fixture.place("own"));
}

#[test]
fn stored_checks_outlive_an_edit_of_a_body_in_a_macro_call_but_not_of_a_signature() {
    let fixture = Fixture::new(
        "macro_rules! wrap { ($($item:item)*) => { $($item)* } }\nmod user;\nwrap! { fn one() -> u8 { 1 } }\n\
         //- src/user.rs\nfn user() -> u8 { crate::one() }",
    );
    let check = || {
        let session = fixture.open();
        session.record_stats();
        (session.check(&[]).unwrap().diagnostics.len(), session.take_stats().bodies)
    };
    assert_eq!(check().0, 0);
    fixture.replace("src/lib.rs", "{ 1 }", &format!("{{ {}_u32 as u8 }}", fastrand::u32(..1 << 30)));
    assert_eq!(check(), (0, 1));
    fixture.replace("src/lib.rs", "u8 { ", "u16 { 0 + ");
    fixture.replace("src/lib.rs", "as u8", "as u16");
    assert_eq!(check().0, 1);
}

#[test]
fn an_edit_in_a_macro_call_needs_no_pass_over_the_crate() {
    let fixture = Fixture::unseen(
        "macro_rules! wrap { ($($item:item)*) => { $($item)* } }\nmod user;\n//- src/user.rs\n\
         wrap! { fn area() { 1; } }\nfn user() { area(); extra(); }",
    );
    assert_eq!(after_edit(&fixture, "1;", "2;", "area"), (false, Some("src/user.rs:1:12".to_owned())));
    assert_eq!(after_edit(&fixture, "} }", "} fn extra() {} }", "extra"), (false, Some("src/user.rs:1:29".to_owned())));
}

#[test]
fn an_edit_of_the_root_keeps_the_macros_that_other_files_export() {
    let exported = "#[macro_export] macro_rules! one { () => { 1 }; }";
    let fixture =
        Fixture::new(&format!("mod macros;\nfn user() -> u8 {{ crate::one!() }}\n//- src/macros.rs\n{exported}"));
    let mut session = fixture.open();
    assert!(session.check(&[]).unwrap().diagnostics.is_empty());
    session.record_stats();
    session.take_stats();
    session.set_overlay(
        "src/lib.rs".as_ref(),
        Some(fixture.read("src/lib.rs") + "\nfn wrong() -> bool { crate::one!() }"),
    );
    let codes: Vec<_> = session.check(&[]).unwrap().diagnostics.into_iter().map(|it| it.code).collect();
    assert_eq!((format!("{codes:?}").as_str(), session.take_stats().summaries), (r#"[Some("E0308")]"#, 0));
}
