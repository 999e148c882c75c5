//! An output is kept for as long as all that its macro read stays the same, and no longer.

use std::fs;

use crate::fixture::Fixture;
use crate::macros::bang;

/// Each macro gives the number of its process before a colon, which tells whether it was run again.
pub const FILES: &str = r#"
//- Cargo.toml app
[dependencies]
macros = { path = "macros" }
//- src/lib.rs
//- macros/Cargo.toml macros
[lib]
proc-macro = true
//- macros/src/lib.rs
use proc_macro::*;
fn quote(text: impl std::fmt::Display) -> TokenStream {
    TokenTree::from(Literal::string(&format!("{}:{text}", std::process::id()))).into()
}
#[proc_macro] pub fn pure(_: TokenStream) -> TokenStream { quote("") }
"#;

const FILE_READERS: &str = r#"
#[proc_macro] pub fn reads(_: TokenStream) -> TokenStream { quote(std::fs::read_to_string("../.outside").unwrap()) }
#[proc_macro] pub fn tests(_: TokenStream) -> TokenStream { quote(std::path::Path::new("a/flag.rs").exists()) }
#[proc_macro] pub fn lists(_: TokenStream) -> TokenStream { quote(std::fs::read_dir("src").unwrap().count()) }
#[proc_macro] pub fn follows(_: TokenStream) -> TokenStream { quote(std::fs::read_link("link").unwrap().display()) }
#[proc_macro] pub fn starts(_: TokenStream) -> TokenStream {
    quote(String::from_utf8(std::process::Command::new("cat").arg("told").output().unwrap().stdout).unwrap())
}
"#;

/// The process that made the output, and the rest of it.
pub fn run(workspace: &sage_workspace::Workspace, name: &str) -> (String, String) {
    let text = bang(workspace, name).unwrap();
    let (process, value) = text.trim_matches('"').split_once(':').unwrap();
    (process.to_owned(), value.to_owned())
}

/// A script around the server hides it from the tracer, as does a system without one.
pub fn hide_server(fixture: &mut Fixture) {
    let server = fixture.load().toolchain().sysroot.join("libexec/rust-analyzer-proc-macro-srv");
    fixture.write("", &format!("//- wrapper\n#!/bin/sh\n'{}' \"$@\"\nexit", server.display()));
    fixture.set("SAGE_MACRO_SERVER", &fixture.path("wrapper").display().to_string());
}

#[test]
fn a_macro_runs_again_when_a_file_that_it_looked_at_changes() {
    let fixture = Fixture::new(&format!("{FILES}{FILE_READERS}//- ../.outside\none//- told\none"));
    let link = |target| {
        _ = fs::remove_file(fixture.path("main/link"));
        std::os::unix::fs::symlink(target, fixture.path("main/link")).unwrap();
    };
    link("one");
    let changes: [(&str, &dyn Fn(), &str); 5] = [
        ("reads", &|| fixture.write("", "//- .outside\ntwo"), "two"),
        ("tests", &|| fixture.write("main", "//- a/flag.rs"), "true"),
        ("lists", &|| fixture.write("main", "//- src/other.rs"), "2"),
        ("follows", &|| link("two"), "two"),
        ("starts", &|| fixture.write("main", "//- told\ntwo"), "two"),
    ];
    for (name, change, changed) in changes {
        let first = run(&fixture.load(), name);
        fixture.write("main", &format!("//- unrelated.txt\n{name}"));
        let workspace = fixture.load();
        assert_eq!(run(&workspace, name), first, "{name}");
        assert!(first.1 != changed && !workspace.is_stale(), "{name}");
        change();
        assert!(workspace.is_stale(), "{name}");
        assert_eq!(run(&fixture.load(), name).1, changed);
    }
}

#[test]
fn only_a_library_that_can_read_variables_depends_on_them() {
    let mut fixture = Fixture::new(FILES);
    let first = run(&fixture.load(), "pure");
    fixture.set("SETTING", "one");
    assert_eq!(run(&fixture.load(), "pure"), first);

    let reader = r#"#[proc_macro] pub fn reads(_: TokenStream) -> TokenStream {
        quote(std::env::var_os("setting".to_uppercase()).unwrap().to_string_lossy()) }"#;
    fixture.write("main", &format!("{FILES}{reader}"));
    let one = run(&fixture.load(), "reads");
    fixture.set("SETTING", "two");
    assert_eq!(run(&fixture.load(), "reads").1, "two");
    fixture.set("SETTING", "one");
    fixture.set("OLDPWD", "/elsewhere");
    assert_eq!(run(&fixture.load(), "reads"), one);
}

#[test]
fn a_macro_that_cannot_be_watched_is_run_again_if_it_can_read_files() {
    let mut fixture = Fixture::new(FILES);
    hide_server(&mut fixture);
    assert_eq!(run(&fixture.load(), "pure"), run(&fixture.load(), "pure"));

    fixture.write("main", &format!("{FILES}{FILE_READERS}").replace("std::process::id()", "0"));
    let workspace = fixture.load();
    assert_eq!(run(&workspace, "tests").1, "false");
    assert!(!workspace.is_stale());
    fixture.write("main", "//- a/flag.rs");
    assert!(workspace.is_stale());
    assert_eq!(run(&fixture.load(), "tests").1, "true");
}
