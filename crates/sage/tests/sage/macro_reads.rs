//! What rests on a macro that reads a variable or a file is never stale, and never in `index/`.

use std::fs;

use crate::fixture::{Fixture, shared_cache};
use crate::process::{Finished, finish, sage};

const HELPER: &str = r#"
//- helper/src/lib.rs
use proc_macro::TokenStream;
fn setting() -> String { std::fs::read_to_string(".setting").or_else(|_| std::env::var("SETTING")).unwrap() }
fn fill(text: &str) -> TokenStream { text.replace("IT", &setting()).parse().unwrap() }
#[proc_macro] pub fn with(input: TokenStream) -> TokenStream { fill(&input.to_string()) }
#[proc_macro_attribute] pub fn filled(_: TokenStream, item: TokenStream) -> TokenStream { fill(&item.to_string()) }
#[proc_macro_derive(Alias)] pub fn alias(_: TokenStream) -> TokenStream { fill("pub type Derived = IT;") }"#;

fn run(fixture: &Fixture, arguments: &[&str], variables: &[(&str, &str)]) -> Finished {
    let mut command = sage(&fixture.root, arguments);
    command.envs(variables.iter().copied());
    finish(command, "")
}

#[test]
fn a_stored_check_lasts_only_while_macros_give_the_same() {
    let users = [
        "helper::with! { pub fn made() -> IT { 0 } } pub fn user() -> u8 { made() }",
        "#[derive(helper::Alias)] pub struct S; pub fn user(value: Derived) -> u8 { value }",
        "pub fn made() -> helper::with!(IT) { 0 } pub fn user() -> u8 { made() }",
        "pub struct S; impl S { #[helper::filled] fn made() -> IT { 0 } } pub fn user() -> u8 { S::made() }",
    ];
    let fixture = Fixture::with_helper(HELPER);
    for user in users {
        fixture.write("src/lib.rs", user);
        let status = |setting| run(&fixture, &["check"], &[("SETTING", setting)]).status;
        assert_eq!([status("u8"), status("u16"), status("u8")], [Some(0), Some(1), Some(0)], "{user}");
        fixture.write(".setting", "u16");
        assert_eq!(status("u8"), Some(1), "{user}");
        fs::remove_file(fixture.root.join(".setting")).unwrap();
    }
}

#[test]
fn an_edited_call_brings_its_own_reads() {
    let reader = r#"#[proc_macro] pub fn from(file: TokenStream) -> TokenStream {
        format!("pub type Read = {};", std::fs::read_to_string(file.to_string()).unwrap()).parse().unwrap() }"#;
    let user = "helper::from!(a); pub fn user(value: Read) -> u8 { value }";
    let fixture = Fixture::with_helper(&format!("{user}{HELPER}{reader}\n//- a\nu8\n//- b\nu8"));
    run(&fixture, &["check"], &[]).text();
    fixture.replace("src/lib.rs", "(a)", "(b)");
    run(&fixture, &["check"], &[]).text();
    fixture.write("b", "u16");
    assert_eq!(run(&fixture, &["check"], &[]).status, Some(1));
}

#[test]
fn a_variable_that_changes_no_output_has_no_item_checked_again() {
    // It reads a second variable, and makes no use of it.
    let helper = HELPER.replace("fn setting() -> String {", r#"fn setting() -> String { _ = std::env::var("OTHER");"#);
    let fixture = Fixture::with_helper(&format!("helper::with! {{ pub type A = IT; }} pub fn user(_: A) {{}}{helper}"));
    // The cache outlives the test, and must not have this crate's summary yet.
    fixture.replace("src/lib.rs", "user", &format!("user{}", fastrand::u64(..)));
    let work = |other| {
        let log =
            run(&fixture, &["check", "--stats"], &[("SETTING", "u8"), ("OTHER", other), ("SAGE_LOG", "debug")]).stderr;
        (log.matches("proc-macro-srv").count(), log.contains("items checked"))
    };
    assert_eq!(
        [work("one"), work("one"), work("two"), work("one"), work("two")],
        [(1, true), (0, false), (1, false), (0, false), (0, false)]
    );
}

#[test]
fn no_value_reaches_the_index() {
    let user = r#"helper::with! { pub mod IT { pub struct InIT; second::same! { pub fn calledIT() {} } } }
        #[test] fn test() { helper::with!(IT::calledIT()) }
//- second/Cargo.toml
[package]
name = "second"
edition = "2021"
[lib]
proc-macro = true
//- second/src/lib.rs
#[proc_macro] pub fn same(input: proc_macro::TokenStream) -> proc_macro::TokenStream { input }"#;
    let from_macro = Fixture::with_helper(&format!("{user}{HELPER}"));
    from_macro.replace("Cargo.toml", "[dependencies]", "[dependencies]\nsecond = { path = \"second\" }");
    let from_script = Fixture::new(
        r#"include!(concat!(env!("OUT_DIR"), "/made.rs"));
//- build.rs
fn main() {
    let text = format!("pub struct In{};", std::env::var("SETTING").unwrap());
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", text).unwrap();
}"#,
    );
    let compiled_in = Fixture::with_helper(
        r#"helper::named!();
//- helper/src/lib.rs
#[proc_macro] pub fn named(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    concat!("pub struct In", env!("SETTING"), ";").parse().unwrap()
}"#,
    );
    for fixture in [from_macro, from_script, compiled_in] {
        let secret = format!("secret{}", fixture.root.to_str().unwrap().rsplit(' ').next().unwrap());
        run(&fixture, &["check", "--all-targets"], &[("SETTING", &secret)]).text();
        let holds_it = |area| {
            let files = fs::read_dir(shared_cache().join(area)).unwrap().flatten();
            let mut contents = files.filter_map(|file| fs::read(file.path()).ok());
            contents.any(|bytes| memchr::memmem::find(&bytes, secret.as_bytes()).is_some())
        };
        assert!(holds_it("workspaces") && !holds_it("index"));
    }
}
