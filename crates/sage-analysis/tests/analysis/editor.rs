//! Completion, signature help and hints.

use sage_analysis::{Completion, Kind, Status};

use crate::fixture::Fixture;

fn completions(text: &str) -> Vec<Completion> {
    let fixture = Fixture::new(text);
    let answer = fixture.open().complete(&fixture.at("here"));
    assert_eq!(answer.status, Status::Found, "{answer:?}");
    answer.results
}

#[track_caller]
fn offers(text: &str, wanted: &[&str], unwanted: &[&str]) {
    let found: Vec<String> = completions(text).into_iter().map(|completion| completion.text).collect();
    let has = |name: &&str| found.iter().any(|text| text == name);
    assert!(wanted.iter().all(has) && !unwanted.iter().any(has), "{found:?}");
}

#[test]
fn members_after_a_dot_are_those_that_can_be_reached() {
    let module = "mod m { pub struct S { pub open: u8, shut: u8, pub r#type: u8 }
        impl S { pub fn new() {} pub fn get(&self) {} fn hidden(&self) {} } }\n";
    let text = format!("{module}fn f(s: Box<m::S>) {{\n    s./*@here*/\n    let _x = 1;\n}}");
    offers(&text, &["open", "r#type", "get", "as_ref"], &["shut", "hidden", "new", "f"]);
    offers(&format!("{module}fn f() {{ m::S::/*@here*/ }}"), &["new", "get"], &["open", "hidden"]);
    offers(&format!("{module}fn f() {{ m::S {{ open: 1, /*@here*/ }}; }}"), &["r#type"], &["open", "shut"]);
    offers("fn f(text: String) { println!(\"{}\", text.le/*@here*/); }", &["len"], &["text"]);
}

#[test]
fn paths_go_on_in_modules_enums_and_bounds() {
    offers("use std::collections::/*@here*/;", &["HashMap", "hash_map"], &["Vec"]);
    offers("enum E { A, B(u8) } fn f(e: E) { match e { E::/*@here*/ => {} } }", &["A", "B"], &["f"]);
    offers("fn f<T: Default>() { T::/*@here*/ }", &["default"], &["f"]);
}

#[test]
fn a_variable_is_offered_only_where_it_is_in_scope() {
    let text = "macro_rules! own { () => {} }
    fn f<T>(given: Option<u8>) {
        { let closed = 1; }
        let before = 1;
        if let Some(other) = given {} else { match given { Some(arm) => { let itself = /*@here*/; } _ => {} } }
        let after = 1;
    }";
    let wanted = ["given", "before", "arm", "T", "f", "Some", "Vec", "std", "u8", "println!", "own!", "match"];
    offers(text, &wanted, &["closed", "other", "itself", "after"]);
    offers("fn f(given: u8) { let _: /*@here*/ = 1; }", &["u8", "Vec"], &["given", "f"]);
    assert!(completions("fn f() { \"a./*@here*/\"; }").is_empty());
}

#[test]
fn an_import_follows_the_others_of_its_module() {
    let text = "mod a { pub struct Wanted; struct WantedNot; }\r\nmod b {\r\n    use std::fmt;\r\n    fn f(_: Wante/*@here*/) {}\r\n}";
    let imports: Vec<_> = completions(text).into_iter().filter_map(|completion| completion.import).collect();
    let [(path, edit)] = &imports[..] else { panic!("{imports:?}") };
    assert_eq!((&**path, &*edit.text), ("crate::a::Wanted", "\r\n    use crate::a::Wanted;\r\n"));
    assert!(text[..edit.bytes.start as usize].ends_with("use std::fmt;\r\n"));

    let found = completions("fn f(mut file: std::fs::File) { file.write_al/*@here*/ }");
    let method = found.iter().find(|completion| completion.text == "write_all").unwrap();
    assert_eq!((method.kind, &*method.import.as_ref().unwrap().0), (Some(Kind::Method), "std::io::Write"));
}

#[test]
fn signature_help_counts_the_arguments_of_an_unfinished_call() {
    let fixture = Fixture::new(
        "fn take<T>(first: T, second: fn(u8, u8) -> u8, third: u8) {}
fn f(mut list: Vec<String>) {
    take::<Result<u8, u8>>(Ok::<u8, u8>(1), |a, b| a | b, /*@third*/);
    list.insert(0, /*@open*/
}",
    );
    let session = fixture.open();
    let active = |mark| {
        let help = session.signature_help(&fixture.at(mark)).results.remove(0);
        help.signature[help.parameters[help.active].clone()].to_owned()
    };
    assert_eq!((&*active("third"), &*active("open")), ("third: u8", "element: String"));
}

#[test]
fn hints_skip_what_is_written_unknown_or_made_by_a_macro() {
    let fixture = Fixture::new(
        "macro_rules! make { () => { let inner = 1u8; } }
fn f(given: u8) {
    let written: u8 = 1;
    let unknown = missing();
    make!();
    assert!([true].iter().all(|each| *each));
}
fn g() { let elsewhere = 1; }",
    );
    let hints = fixture.open().hints("src/lib.rs".as_ref(), 1..=7).results;
    assert_eq!(hints.iter().map(|hint| &*hint.text).collect::<Vec<_>>(), ["&bool"]);
    assert!(fixture.read("src/lib.rs")[..hints[0].offset as usize].ends_with("|each"));
}

#[test]
fn a_lone_carriage_return_ends_a_line_for_an_editor_and_not_for_rustc() {
    let (fixture, file) = (Fixture::new("fn a() {}\rfn b() {}"), std::path::Path::new("src/lib.rs"));
    let (session, encoding) = (fixture.open(), sage_analysis::Encoding::Utf16);
    let start = session.positions(file, 13..14, encoding).start;
    assert_eq!((start.line, start.character), (1, 3));
    assert_eq!(session.target_at(file, start, encoding).to_string(), "src/lib.rs:1:14");
}
