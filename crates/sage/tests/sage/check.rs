//! `sage check`, as a process.

use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::fixture::Fixture;
use crate::process::{finish, run, sage};

const SLIP: &str = "\u{feff}fn f(été: u8) -> u8 {\r\n    'é'; étx\r\n}\r\n";

#[test]
fn each_format_gives_the_same_place() {
    let fixture = Fixture::new(SLIP);
    let short = run(&fixture.root, &["check", "--message-format", "short"]);
    assert!(short.stdout.starts_with("src/lib.rs:2:10: error[E0425]: cannot find value `étx`"), "{short:?}");
    assert_eq!(short.status, Some(1));
    assert!(short.stderr.contains("1 error in 1 body"), "{short:?}");

    let human = run(&fixture.root, &["check"]).stdout;
    assert!(human.contains("--> src/lib.rs:2:10\n  |\n2 |     'é'; étx\n  |          ^^^"), "{human}");

    let objects = run(&fixture.root.join("src"), &["check", "lib.rs", "--message-format", "json"]).objects();
    let (message, span) = (&objects[0]["message"], &objects[0]["message"]["spans"][0]);
    assert_eq!((&objects[0]["reason"], &message["code"]["code"]), (&"compiler-message".into(), &"E0425".into()));
    assert_eq!((&span["file_name"], &span["column_start"]), (&"src/lib.rs".into(), &10.into()));
    assert_eq!(message["children"][0]["spans"][0]["suggested_replacement"], "été");
    assert_eq!(objects[1]["success"], false);
}

#[test]
fn cargo_has_the_last_word() {
    let allocator = |name| format!("#[global_allocator] static {name}: std::alloc::System = std::alloc::System;");
    let fixture = Fixture::new(&(allocator("FIRST") + &allocator("SECOND")));
    assert_eq!(run(&fixture.root, &["check"]).status, Some(0));
    let both = run(&fixture.root, &["check", "--then-cargo", "--offline"]);
    assert!(both.status == Some(1) && both.stderr.contains("multiple global allocators"), "{both:?}");
}

#[test]
fn a_file_that_is_not_there_is_no_pass() {
    let finished = run(&Fixture::new("").root, &["check", "src/absent.rs"]);
    assert!(finished.status == Some(2) && finished.stderr.contains("absent.rs"), "{finished:?}");
}

#[test]
fn watching_checks_again_after_a_write() {
    let fixture = Fixture::new("pub fn f() {}");
    let mut child = sage(&fixture.root, &["check", "--watch"]).spawn().unwrap();
    let mut summaries = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(summaries.any(|line| line == "no errors found in 1 body"));
    fixture.write("src/lib.rs", "fn f() { a }");
    assert!(summaries.any(|line| line.starts_with("1 error")));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn sage_finds_no_error_in_itself() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let finished = run(&root, &["check", "--workspace", "--all-targets", "--message-format", "short"]);
    assert!(finished.status == Some(0) && finished.stderr.contains("no errors found"), "{finished:?}");
}

#[test]
fn under_an_unknown_feature_only_errors_that_no_feature_explains_are_reported() {
    let code = "fn new_syntax() { become_one 1 }\nfn new_rule() -> u8 { true }\nfn slip() { missing }";
    let check = |feature: &str| {
        let fixture = Fixture::new(&format!("#![feature({feature})]\n{code}"));
        let mut command = sage(&fixture.root, &["check", "--message-format=short"]);
        command.env("RUSTC_BOOTSTRAP", "1");
        finish(command, "")
    };
    let (known, unknown) = (check("doc_cfg"), check("doc_cfg, next_years_idea"));
    assert!(known.stdout.lines().count() == 3 && !known.stderr.contains("note"), "{known:?}");
    assert!(unknown.stdout.starts_with("src/lib.rs:4:13: error[E0425]"), "{unknown:?}");
    assert!(
        unknown.stdout.contains("3:23: not checked: Sage does not know `#![feature(next_years_idea)]`"),
        "{unknown:?}"
    );
}

#[test]
fn unstable_items_need_their_feature_and_features_a_toolchain_that_allows_them() {
    let check = |feature: &str, bootstrap: &str| {
        let fixture = Fixture::new(&format!("#![feature({feature})]\npub use std::ops::Try;"));
        let mut command = sage(&fixture.root, &["check", "--message-format=short", "--no-warnings"]);
        command.env("RUSTC_BOOTSTRAP", bootstrap);
        finish(command, "").stdout
    };
    assert_eq!(check("try_trait_v2", "1"), "");
    assert!(check("doc_cfg", "1").starts_with("src/lib.rs:2:9: error[E0658]"));
    assert!(check("try_trait_v2", "-1").starts_with("src/lib.rs:1:1: error[E0554]"));
}

#[test]
fn a_macro_crate_exports_only_macros_with_the_right_signature() {
    let fixture = Fixture::new(
        "use proc_macro::TokenStream;
#[proc_macro] pub fn right(input: TokenStream) -> TokenStream { input }
#[proc_macro] fn private(input: TokenStream) -> TokenStream { input }
#[proc_macro] pub fn text(_: String) -> TokenStream { loop {} }
pub struct Helper;",
    );
    fixture.write("Cargo.toml", &(fixture.read("Cargo.toml") + "\n[lib]\nproc-macro = true\n"));
    let finished = run(&fixture.root, &["check", "--message-format=short", "--no-warnings"]);
    let places: Vec<&str> = finished.stdout.lines().filter_map(|line| Some(line.split_once(": error")?.0)).collect();
    assert_eq!(places, ["src/lib.rs:3:15", "src/lib.rs:4:30", "src/lib.rs:5:1"], "{finished:?}");
}

#[test]
fn cargo_is_given_the_settings() {
    let fixture = Fixture::new("#[cfg(all(feature = \"extra\", mode = \"fast\"))] fn f(a: String) { (a, a); }");
    let settings = "[workspace.metadata.sage]\nfeatures = [\"extra\"]\n[package.metadata.sage]\nno-build = true";
    fixture.write("Cargo.toml", &(fixture.read("Cargo.toml") + settings));
    let both = run(&fixture.root, &["check", "--then-cargo", "--offline", "--cfg", "mode=fast"]);
    assert!(both.stderr.contains("E0382") && both.stderr.contains("`no-build` counts only in"), "{both:?}");
}

#[test]
fn what_was_not_checked_ends_with_status_2_and_lets_cargo_decide() {
    let fixture = Fixture::new(
        "const fn four() -> usize { 4 + std::panic::Location::caller().line() as usize / 100 }\npub fn f(a: [u8; four()]) -> [u8; 4] { a }",
    );
    let text = run(&fixture.root, &["check", "-q"]);
    assert!(text.status == Some(2) && text.stdout.starts_with("src/lib.rs:2:18: not checked: "), "{text:?}");
    assert!(text.stderr.contains("1 place could not be checked"), "{text:?}");

    let objects = run(&fixture.root.join("src"), &["check", "--message-format=json"]).objects();
    let line = &objects[0];
    assert_eq!(
        (&line["reason"], &line["file"], &line["line"]),
        (&"sage-unchecked".into(), &"src/lib.rs".into(), &2.into())
    );
    assert!(line["why"].is_string() && objects[1]["success"] == false, "{objects:?}");

    let then_cargo = || run(&fixture.root, &["check", "--then-cargo", "--offline"]).status;
    assert_eq!(then_cargo(), Some(0));
    fixture.replace("src/lib.rs", "[u8; 4]", "[u8; 5]");
    assert_eq!(then_cargo(), Some(1));
}

#[test]
fn every_message_format_of_cargo_is_taken() {
    let fixture = Fixture::new("fn f() { missing }");
    let check = |format: &str| run(&fixture.root, &["check", "-q", "--message-format", format]);
    let rendered = |format| check(format).objects()[0]["message"]["rendered"].as_str().unwrap().to_owned();
    assert!(rendered("json").starts_with("error[E0425]"));
    assert!(rendered("json-diagnostic-short").starts_with("src/lib.rs:1:10: error[E0425]"));
    assert!(rendered("json,json-diagnostic-rendered-ansi").contains('\u{1b}'));
    let aside = check("json-render-diagnostics");
    assert!(aside.objects().len() == 1 && aside.stderr.contains("error[E0425]"), "{aside:?}");
    assert_eq!((check("short").stderr.as_str(), check("short,json").status), ("", Some(2)));
}

#[test]
fn a_file_outside_any_package_needs_no_main() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("part.rs"), "fn f() {}").unwrap();
    let finished = run(folder.path(), &["check", "part.rs"]);
    assert_eq!(finished.status, Some(0), "{finished:?}");
}

#[test]
fn marks_on_neighbouring_lines_are_drawn_together_and_in_order() {
    let fixture = Fixture::new("pub fn f(a: String) {\n    drop(a);\n    drop(a);\n}\npub struct S { pub a: &str }");
    let drawn = run(&fixture.root, &["check"]).stdout;
    let numbers: Vec<&str> = drawn.lines().filter_map(|line| line.split_once(" | ")).map(|it| it.0.trim()).collect();
    assert_eq!(numbers.concat().get(..2), Some("23"), "{drawn}");
    assert!(!drawn.contains(":::") && drawn.contains("pub struct S<'a> { pub a: &'a str }"), "{drawn}");
}
