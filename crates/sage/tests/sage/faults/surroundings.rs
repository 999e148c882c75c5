//! Changes between runs that a stored result could miss, and places where nothing can be written.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{Subject, entries};
use crate::lsp::client::Client;
use crate::process::{finish, under};

#[test]
fn each_set_of_features_has_its_own_answers() {
    let subject = Subject::new();
    for (flags, mark) in [("--features=", "plain"), ("--features=extra", "extra")].repeat(2) {
        let found = finish(subject.command(&["def", "choice", flags]), "").text();
        assert!(found.starts_with(subject.fixture.place(mark)), "{flags}: {found}");
    }
}

#[test]
fn a_file_that_is_rewritten_with_its_size_and_time_stamp_is_read_again() {
    let subject = Subject::new();
    let (file, long_ago) = (subject.fixture.root.join("src/part.rs"), SystemTime::now() - Duration::from_secs(3600));
    let inside_a_body = ("fn f() -> u8 { 0x10 }", "fn f() -> u8 { true }");
    for (right, wrong) in [inside_a_body, ("fn f() -> u8 { 1u8 }", "fn f() -> i8 { 1u8 }")] {
        for (text, status) in [(right, 0), (right, 0), (wrong, 1), (right, 0)] {
            fs::write(&file, text).unwrap();
            fs::File::options().write(true).open(&file).unwrap().set_modified(long_ago).unwrap();
            assert_eq!(finish(subject.check(), "").status, Some(status), "{text}");
        }
    }
}

/// Gives the workspace a compiler that has another version, and a std whose `Sized` is on that line.
fn choose_toolchain(subject: &Subject, version: &str, line: usize) {
    let (fixture, prefix) = (&subject.fixture, format!("rust-{version}"));
    for file in ["core/Cargo.toml", "core/src/lib.rs", "std/Cargo.toml", "std/src/lib.rs"] {
        let padding = if file == "core/src/lib.rs" { "\n".repeat(line - 2) } else { String::new() };
        let text = padding + &fixture.read(&format!("library/{file}"));
        fixture.write(&format!("{prefix}/lib/rustlib/src/rust/library/{file}"), &text);
    }
    let compiler = format!(
        r#"#!/bin/sh
case "$*" in
-vV) rustc -vV | sed 's/1\.[0-9]*\.[0-9]*/{version}/' ;;
"--print sysroot") dirname "$0" ;;
*) exec rustc "$@" ;;
esac
"#
    );
    fixture.write(&format!("{prefix}/rustc"), &compiler);
    fs::set_permissions(fixture.root.join(&prefix).join("rustc"), fs::Permissions::from_mode(0o755)).unwrap();
    let sources = fixture.read(".cargo/config.toml").split("[build]").next().unwrap().to_owned();
    fixture.write(".cargo/config.toml", &format!("{sources}[build]\nrustc = \"{prefix}/rustc\"\n"));
}

fn with_own_std(mut command: Command) -> Command {
    command.env_remove("RUST_SRC_PATH").env_remove("RUSTC");
    command
}

#[test]
fn a_change_of_toolchain_changes_std() {
    let subject = Subject::new();
    for (version, line) in [("1.90.0", 5), ("1.91.0", 9), ("1.90.0", 5)] {
        choose_toolchain(&subject, version, line);
        let found = finish(with_own_std(subject.command(&["def", "Sized"])), "").text();
        assert!(found.starts_with(&format!("rust-{version}/")) && found.contains(&format!(".rs:{line}:")), "{found}");
    }
}

#[test]
fn one_server_holds_workspaces_with_different_toolchains() {
    let subjects = [("1.90.0", 5), ("1.91.0", 9)].map(|(version, line)| {
        let subject = Subject::new();
        choose_toolchain(&subject, version, line);
        subject.fixture.write("src/lib.rs", "fn f<T: Sized>() {}");
        (subject, version, line)
    });
    let first = &subjects[0].0;
    let mut client = Client::of(&first.fixture, with_own_std(first.command(&["lsp", "--wait=300"])));
    client.initialize(json!({}));
    for (subject, version, line) in subjects.iter().cycle().take(4) {
        let mut params = client.document(subject.fixture.root.join("src/lib.rs").to_str().unwrap());
        params["position"] = json!({"line": 0, "character": 9});
        let found = client.places("definition", params).remove(0);
        assert!(found.contains(&format!("rust-{version}/")) && found.contains(&format!(".rs:{line}:")), "{found}");
    }
}

#[test]
fn a_newer_toolchain_confirms_each_syntax_error() {
    let subject = Subject::new();
    subject.fixture.write("src/part.rs", "fn slip() { let x = ; }");
    let check = || finish(with_own_std(subject.check()), "");
    choose_toolchain(&subject, "1.999.0", 5);
    let rejected = check();
    assert!(rejected.status == Some(1) && rejected.stdout.starts_with("src/part.rs:1:"), "{rejected:?}");

    // This compiler accepts whatever it is asked to parse.
    subject.fixture.replace("rust-1.999.0/rustc", "*) exec", "\"- --crate-type=lib\"*) cat >/dev/null ;;\n*) exec");
    let accepted = check();
    assert!(accepted.status == Some(2) && accepted.stdout.contains("Rust 1.999.0 accepts this"), "{accepted:?}");
}

#[test]
fn another_toolchain_says_which_lints_it_has_and_denies() {
    let subject = Subject::new();
    subject.fixture.write("src/part.rs", "#![deny(unused_parens)] pub fn f() -> u8 { 'a: {} (256) }");
    choose_toolchain(&subject, "1.998.0", 5);
    let table = "-Whelp) echo unused-labels deny; echo overflowing-literals warn ;;\n*) exec";
    subject.fixture.replace("rust-1.998.0/rustc", "*) exec", table);
    let printed = finish(with_own_std(subject.check()), "").stdout;
    assert!(printed.contains("error[unused_labels]") && printed.contains("warning[overflowing_literals]"), "{printed}");
    assert!(!printed.contains("unused_parens"), "{printed}");
}

/// Root obeys permissions only without the right to override them.
fn obeying_permissions(command: Command) -> Command {
    if rustix::process::geteuid().is_root() {
        return under(&["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"], &command);
    }
    command
}

#[test]
fn a_read_only_home_and_checkout_change_no_answer() {
    let (subject, temporary) = (Subject::new(), tempfile::tempdir().unwrap());
    let home = subject.fixture.root.join("home");
    fs::create_dir(&home).unwrap();
    // Cargo itself cannot do without a lock file there.
    subject.assert_answers();
    let set_mode =
        |mode| assert!(Command::new("chmod").args(["-R", mode]).arg(&subject.fixture.root).status().unwrap().success());
    set_mode("a-w");
    let rustup_home = std::env::var_os("RUSTUP_HOME").unwrap_or(std::env::home_dir().unwrap().join(".rustup").into());
    subject.assert_answers_with(|mut command| {
        command.env_remove("SAGE_CACHE_DIR").env_remove("XDG_CACHE_HOME").env_remove("CARGO_HOME");
        command.env("HOME", &home).env("RUSTUP_HOME", &rustup_home).env("TMPDIR", temporary.path());
        obeying_permissions(command)
    });
    set_mode("u+w");
    let spare = entries(temporary.path()).remove(0);
    assert!(entries(&home).is_empty() && !entries(&spare.join("index")).is_empty());
    assert_eq!(spare.metadata().unwrap().permissions().mode() & 0o077, 0);
}

const WAITS: &str =
    r#"while !std::path::Path::new("go").exists() { std::thread::sleep(std::time::Duration::from_millis(20)) }"#;

#[test]
fn a_long_build_is_explained_in_a_pipe() {
    let subject = Subject::new();
    subject.fixture.write("build.rs", &format!("fn main() {{ {WAITS} }}"));
    assert_waits_for(&subject, "building macros and build scripts: fixture");
}

#[test]
fn a_long_wait_that_needs_no_build_is_explained_too() {
    let subject = Subject::new();
    let package = |name: &str, rest: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n{rest}");
    let slow =
        format!("use proc_macro::*; #[proc_macro] pub fn slow(same: TokenStream) -> TokenStream {{ {WAITS} same }}");
    subject.fixture.write("Cargo.toml", &package("fixture", "[dependencies]\nslow.path = 'slow'"));
    subject.fixture.write("slow/Cargo.toml", &package("slow", "[lib]\nproc-macro = true"));
    subject.fixture.write("slow/src/lib.rs", &slow);
    subject.fixture.write("src/lib.rs", "");
    finish(subject.command(&["check"]), "");
    subject.fixture.write("src/lib.rs", "slow::slow! { pub fn first() {} }");
    assert_waits_for(&subject, "analysing the workspace");
}

/// Lets the fixture's code go on once Sage has named the work.
fn assert_waits_for(subject: &Subject, work: &str) {
    let mut command = subject.command(&["def", "fixture::first"]);
    // The limits end code that is never told to go on.
    command.env("SAGE_BUILD_SECONDS", "60").env("SAGE_MACRO_SECONDS", "60");
    let mut child = command.env_remove("CARGO_TERM_PROGRESS_WHEN").spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let line = lines.find(|line| line.contains(work));
    subject.fixture.write("go", "");
    assert!(child.wait().unwrap().success());
    assert!(line.unwrap().starts_with("waiting ("));
}
