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
    let queries = session.take_stats().queries;
    assert_eq!((queries.get("parse_file"), queries.get("collect_crate")), (Some(&2), None), "{queries:?}");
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
