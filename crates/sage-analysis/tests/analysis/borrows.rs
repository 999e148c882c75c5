//! How a borrow error is told and mended, and which edits have borrows checked again. `errors/` has the rules.

use sage_analysis::{Report, Session};

use crate::fixture::Fixture;

fn check(fixture: &Fixture) -> Report {
    fixture.open().check(&[]).unwrap()
}

/// The marks at which the one error of the source and its labels are, each with its words.
fn story(source: &str, marks: &[&str]) -> Vec<String> {
    let fixture = Fixture::new(source);
    let report = check(&fixture);
    let [error] = &report.diagnostics[..] else { panic!("{report:#?}") };
    let labels = error.related.iter().map(|label| (&label.span, &label.text));
    let told = [(&error.span, &error.message)].into_iter().chain(labels).map(|(span, text)| {
        let mark = marks.iter().find(|mark| fixture.place(mark) == span.start.to_string());
        format!("{}: {text}", mark.unwrap_or(&"elsewhere"))
    });
    told.collect()
}

#[test]
fn labels_tell_where_a_value_moved_and_where_a_borrow_began_and_is_used() {
    let moved = "pub fn f(a: String) { drop(/*@move*/a); /*@use*/a.len(); }";
    assert_eq!(story(moved, &["move", "use"]), ["use: borrow of moved value: `a`", "move: value moved here"]);
    let borrowed = "pub fn f(mut a: Vec<u8>) { let b = /*@borrow*/a.first(); /*@change*/a.clear(); drop(/*@use*/b); }";
    let expected = [
        "change: cannot borrow `a` as mutable because it is also borrowed as immutable",
        "borrow: the borrow begins here",
        "use: the borrow is used later here",
    ];
    assert_eq!(story(borrowed, &["borrow", "change", "use"]), expected);
}

#[test]
fn a_future_that_is_not_send_names_the_value_and_the_await_in_another_crate() {
    let fixture = Fixture::new(
        "
pub async fn count() { let /*@value*/shared = std::rc::Rc::new(1); async {}./*@await*/await; drop(shared); }
pub trait Handler<Arguments> {}
impl<F: Fn() -> R, R: Future + Send> Handler<()> for F {}
impl<F: Fn(u8) -> R, R: Future + Send> Handler<u8> for F {}
use std::future::Future;
//- src/main.rs
fn route<A>(_: impl fixture::Handler<A>) {}
fn main() { route(/*@handler*/fixture::count) }",
    );
    let report = check(&fixture);
    let [error] = &report.diagnostics[..] else { panic!("{report:#?}") };
    assert!(
        error.code.as_deref() == Some("E0277") && error.message.contains("holds `shared` of type `Rc<i32>`"),
        "{error:?}"
    );
    let places = [&error.span, &error.related[0].span, &error.related[1].span].map(|span| span.start.to_string());
    assert_eq!(places, ["handler", "value", "await"].map(|mark| fixture.place(mark)));
}

#[test]
fn the_fix_mends_the_error() {
    for source in [
        "pub fn f(a: u8) { std::thread::spawn(|| a); }",
        "pub fn f(a: u8) -> impl std::future::Future { async { a } }",
        "pub fn f(a: Vec<u8>) { for _ in a {} a.len(); }",
        "pub fn f(a: &(Option<String>,)) { if let Some(_b) = a.0 {} }",
        "pub fn f(a: String) -> (String, String) { (a, a) }",
        "pub struct S { a: String } pub fn f(a: String) -> (S, String) { (S { a }, a) }",
        "pub fn f(a: &String) -> String { *a }",
        "pub fn f(a: u8) { let mut b = || a += 1; b(); }",
        "pub fn f() { let a = String::new().as_mut_str(); a.len(); }",
    ] {
        let fixture = Fixture::new(source);
        let report = check(&fixture);
        let suggestion = report.diagnostics[0].suggestions.first().unwrap_or_else(|| panic!("{report:#?}"));
        let mut text = fixture.read("src/lib.rs");
        let later = suggestion.more_edits.iter().rev().map(|edit| (&edit.span, &edit.replacement));
        for (span, replacement) in later.chain([(&suggestion.span, &suggestion.replacement)]) {
            text.replace_range(span.start.bytes.start as usize..span.start.bytes.end as usize, replacement);
        }
        fixture.write("src/lib.rs", &text);
        assert!(check(&fixture).passed(), "{text}");
    }
}

const SOURCE: &str = "/*top*/
pub fn first<'a, 'b>(left: &'a str, _right: &'b str) -> &'a str { todo!() }
pub fn caller() -> usize { let kept; { let short = String::new(); kept = first(\"\", &short); } kept.len() }
pub fn apart(text: String) -> String { text }
pub async fn work() { let value = Box::new(1); /*step*/ async {}.await; drop(value); }
pub async fn outer() { work().await }
fn spawn(_: impl Send) {}
pub fn spawner() { spawn(outer()) }";

/// How many bodies a running session infers and checks for borrows after an edit, and its errors.
fn after(old: &str, new: &str) -> (usize, usize, Vec<String>) {
    let fixture = Fixture::unseen(SOURCE);
    let mut session: Session = fixture.open();
    assert!(session.check(&[]).unwrap().passed());
    session.record_stats();
    fixture.replace("src/lib.rs", old, new);
    session.refresh();
    let errors = session.check(&[]).unwrap().diagnostics.into_iter().map(|error| error.message).collect();
    let queries = session.take_stats().queries;
    let [inferred, checked] = ["infer", "check_borrows"].map(|query| queries.get(query).copied().unwrap_or_default());
    (inferred, checked, errors)
}

// Checks offset_reuse: moving code checks no borrow again.
#[test]
fn moving_code_checks_no_borrow_again() {
    assert_eq!(after("/*top*/", "// some\n// lines\n"), (0, 0, Vec::new()));
}

#[test]
fn an_edit_in_a_body_checks_that_body_alone() {
    assert_eq!(after("{ text }", "{ drop(text); text }"), (1, 1, vec!["use of moved value: `text`".to_owned()]));
    assert_eq!(after("/*step*/", "let _unrelated = 1;"), (1, 1, Vec::new()));
}

#[test]
fn an_edit_to_a_lifetime_checks_the_callers_and_infers_none_of_them() {
    assert_eq!(after("-> &'a str", "-> &'b str"), (1, 2, vec!["`short` does not live long enough".to_owned()]));
}

#[test]
fn a_future_that_holds_something_else_checks_those_that_spawn_it() {
    let error = "future cannot be sent between threads safely".to_owned();
    assert_eq!(after("Box::new", "std::rc::Rc::new"), (1, 2, vec![error]));
}
