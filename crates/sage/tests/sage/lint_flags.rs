//! Manifests, rustflags and build scripts set the levels of lints and the expected cfgs, as they do for cargo.

use std::collections::BTreeSet;
use std::process::Command;

use crate::fixture::{Fixture, manifest};
use crate::process::{finish, sage};

const LABEL: &str = "pub fn f() { 'a: {} }";

/// The distinct findings of a run, each as `file:line level code`, and whether it passed.
fn findings(mut command: Command, rustflags: Option<&str>) -> (Vec<String>, bool) {
    command.env_remove("CARGO_ENCODED_RUSTFLAGS").env_remove("RUSTFLAGS").envs(rustflags.map(|it| ("RUSTFLAGS", it)));
    let output = command.output().unwrap();
    let finding = |line: &str| {
        let message = &serde_json::from_str::<serde_json::Value>(line).unwrap()["message"];
        let (span, code) = (message["spans"].get(0)?, message["code"]["code"].as_str()?);
        let file = span["file_name"].as_str()?.replace('\\', "/");
        Some(format!("{file}:{} {} {code}", span["line_start"], message["level"].as_str()?))
    };
    let found: BTreeSet<String> = String::from_utf8(output.stdout).unwrap().lines().filter_map(finding).collect();
    (found.into_iter().collect(), output.status.success())
}

/// Both Sage and cargo must find just this.
#[track_caller]
fn assert_found(fixture: &Fixture, rustflags: Option<&str>, flags: &[&str], expected: &[&str]) {
    let arguments = [&["check", "--offline", "--message-format=json"], flags].concat();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(&arguments).current_dir(&fixture.root).env("CARGO_TARGET_DIR", fixture.root.join("target"));
    let (ours, theirs) = (findings(sage(&fixture.root, &arguments), rustflags), findings(cargo, rustflags));
    assert_eq!(ours, theirs);
    assert_eq!(ours.0, expected);
}

#[test]
fn a_manifest_sets_levels_in_the_order_of_their_priorities() {
    let fixture = Fixture::new(LABEL);
    let cases: [(&str, &[&str]); 5] = [
        ("", &["src/lib.rs:1 warning unused_labels"]),
        ("[lints.rust]\nunused-labels = 'deny'", &["src/lib.rs:1 error unused_labels"]),
        ("[lints.rust]\nunused = 'allow'\nunused_labels = 'deny'", &[]),
        (
            "[lints.rust]\nunused = { level = 'allow', priority = -1 }\nunused_labels = 'deny'",
            &["src/lib.rs:1 error unused_labels"],
        ),
        ("[lints]\nworkspace = true\n[workspace.lints.rust]\nunused_labels = 'allow'", &[]),
    ];
    for (table, expected) in cases {
        fixture.write("Cargo.toml", &manifest("app", table));
        assert_found(&fixture, None, &[], expected);
    }
}

#[test]
fn rustflags_come_after_the_manifest() {
    let fixture = Fixture::new(LABEL);
    fixture.write("Cargo.toml", &manifest("app", "[lints.rust]\nunused_labels = 'allow'"));
    let (warned, denied) = (["src/lib.rs:1 warning unused_labels"], ["src/lib.rs:1 error unused_labels"]);
    assert_found(&fixture, Some("-W unused-labels"), &[], &warned);
    assert_found(&fixture, Some("--warn=unused -Dwarnings"), &[], &denied);
    assert_found(&fixture, Some("--forbid unused_labels -Aunused --cap-lints=warn --cap-lints allow"), &[], &warned);
    assert_found(&fixture, Some("--force-warn unused_labels --cap-lints allow"), &[], &warned);
    fixture.write(".cargo/config.toml", "build.rustflags = ['-D', 'unused']");
    assert_found(&fixture, None, &[], &denied);
    assert_eq!(finish(sage(&fixture.root, &["check", "--no-build"]), "").status, Some(1));
}

#[test]
fn rustflags_spare_a_build_script_where_a_target_is_named() {
    let fixture = Fixture::new("// empty\n//- build.rs\nfn main() { 'a: {} }");
    assert_found(&fixture, Some("-Aunused"), &[], &[]);
    assert_found(&fixture, Some("-Aunused"), &["--target=host-tuple"], &["build.rs:1 warning unused_labels"]);
}

#[test]
fn a_path_dependency_inherits_from_its_own_workspace() {
    let other_root = |level: &str| format!("[workspace]\nmembers = ['dep']\nlints.rust.unused_labels = '{level}'");
    let fixture = Fixture::new(&format!("// empty\n//- other/dep/src/lib.rs\n{LABEL}"));
    let rest = "[dependencies]\ndep.path = 'other/dep'\n[workspace]\nexclude = ['other']\nlints.rust.unused = 'deny'";
    fixture.write("Cargo.toml", &manifest("app", rest));
    fixture.write("other/dep/Cargo.toml", &manifest("dep", "[lints]\nworkspace = true"));
    fixture.write("other/Cargo.toml", &other_root("allow"));
    assert_found(&fixture, None, &[], &[]);
    fixture.write("other/Cargo.toml", &other_root("warn"));
    assert_found(&fixture, None, &[], &["other/dep/src/lib.rs:1 warning unused_labels"]);
}

#[test]
fn each_source_of_expected_cfgs_counts_and_is_never_stale() {
    let tests = ["feature = \"extra\"", "listed", "flagged = \"a\"", "scripted"];
    let fixture = Fixture::new(&tests.map(|test| format!("#[cfg({test})] pub fn f() {{}}\n")).concat());
    fixture.write("Cargo.toml", &manifest("app", ""));
    fixture.write("build.rs", "fn main() {}");
    let all = [1, 2, 3, 4].map(|line| format!("src/lib.rs:{line} warning unexpected_cfgs"));
    let all = all.each_ref().map(String::as_str);
    assert_found(&fixture, None, &[], &all);
    let features = "[features]\nextra = []\n";
    fixture.write("Cargo.toml", &manifest("app", features));
    assert_found(&fixture, None, &[], &all[1..]);
    let listed = "[lints.rust]\nunexpected_cfgs = { level = 'warn', check-cfg = ['cfg(listed)'] }";
    fixture.write("Cargo.toml", &manifest("app", &format!("{features}{listed}")));
    assert_found(&fixture, None, &[], &all[2..]);
    let flags = Some("--check-cfg cfg(flagged,values(any()))");
    assert_found(&fixture, flags, &[], &all[3..]);
    fixture.write("build.rs", "fn main() { println!(\"cargo::rustc-check-cfg=cfg(scripted)\") }");
    assert_found(&fixture, flags, &[], &[]);
    // A script that has not run may declare any of them.
    assert_eq!(findings(sage(&fixture.root, &["check", "--no-build", "--json"]), None).0, [""; 0]);
}

#[test]
fn the_top_of_a_module_file_is_checked() {
    let fixture = Fixture::new("pub mod a;\n//- src/a.rs\n#![cfg_attr(absent, allow(unused))]\n#![no_std]");
    assert_found(&fixture, None, &[], &["src/a.rs:1 warning unexpected_cfgs", "src/a.rs:2 warning unused_attributes"]);
}

#[test]
fn a_helper_attribute_belongs_after_its_derive() {
    let fixture = Fixture::with_helper(
        "#[note] #[derive(helper::Noted)] pub struct Early;\n#[derive(helper::Noted)] #[note] pub struct Late;
//- helper/src/lib.rs
#[proc_macro_derive(Noted, attributes(note))]
pub fn noted(_: proc_macro::TokenStream) -> proc_macro::TokenStream { Default::default() }",
    );
    assert_found(&fixture, None, &[], &["src/lib.rs:1 error legacy_derive_helpers"]);
}

#[test]
fn a_crate_can_deny_unstable_features_and_built_in_cfgs_in_flags() {
    let fixture = Fixture::new("#![deny(unstable_features)]\n#![cfg_attr(doc, feature(never_type))]");
    let found = |flags| {
        let mut command = sage(&fixture.root, &["check", "--json"]);
        command.env("RUSTC_BOOTSTRAP", "1");
        findings(command, Some(flags)).0
    };
    assert_eq!(found("--cfg other"), [""; 0]);
    assert_eq!(found("--cfg doc"), ["src/lib.rs:2 error unstable_features"]);
    assert_eq!(found("--cfg debug_assertions"), ["src/lib.rs:1 error explicit_builtin_cfgs_in_flags"]);
}
