//! How little is compiled: what is taken from `target/`, and what other flags leave as it is.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use sage_index::Key;
use sage_ir::host::Host;
use sage_workspace::Workspace;
use sage_workspace::files::Stamp;

use crate::builds::script;
use crate::fixture::{Fixture, VENDORING, plain};
use crate::macros::bang;

/// `app` calls the published macro `macros::tell`, which gives what the library `syn` tells it.
const FILES: &str = r#"
//- Cargo.toml app
[dependencies]
macros = "1"
//- src/lib.rs
//- vendor/macros/Cargo.toml macros
[lib]
proc-macro = true
[dependencies]
syn = "1"
//- vendor/macros/src/lib.rs
use proc_macro::*;
#[proc_macro] pub fn tell(_: TokenStream) -> TokenStream { TokenTree::from(Ident::new(&syn::tell(), Span::call_site())).into() }
//- vendor/syn/Cargo.toml syn
[features]
fold = []
full = []
//- vendor/syn/src/lib.rs
pub fn tell() -> String { include_str!(concat!(env!("OUT_DIR"), "/word")).to_owned() }
//- ../log-rustc
#!/bin/sh
case "$*" in *--emit=*) echo "$CARGO_PKG_NAME $*" >> "$MARKS/../rustc.log" ;; esac
exec "$@"
"#;

const WRITES_WORD: &str = r#"
    println!("cargo::rerun-if-env-changed=WORD\ncargo::rustc-env=LEVEL={}", var("OPT_LEVEL").unwrap());
    let full = if cfg!(feature = "full") { "_full" } else { "" };
    fs::write(var("OUT_DIR").unwrap() + "/word", var("WORD").unwrap() + full).unwrap();"#;

fn fixture() -> Fixture {
    let mut fixture = Fixture::new(&format!("{VENDORING}{FILES}{}", script("vendor/syn/build.rs", WRITES_WORD)));
    for (name, place) in [("RUSTC_WRAPPER", "log-rustc"), ("CARGO_TARGET_DIR", "main/target")] {
        fixture.set(name, &fixture.path(place).display().to_string());
    }
    fixture.set("WORD", "first");
    fixture
}

fn add_to_manifest(fixture: &Fixture, text: &str) {
    let manifest = fixture.path("main/Cargo.toml");
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap() + text).unwrap();
}

/// As the user would, and then forgets what it has compiled and run.
fn cargo_check(fixture: &Fixture, flags: &[&str]) {
    let mut cargo = Command::new("cargo");
    cargo.arg("check").args(flags).current_dir(fixture.path("main")).envs(&fixture.options.env);
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(!take_compiled(fixture).is_empty());
    fs::remove_file(fixture.path("marks/syn")).unwrap();
}

/// The package's name and the arguments of each run of rustc since the last call.
fn take_commands(fixture: &Fixture) -> Vec<String> {
    let log = fs::read_to_string(fixture.path("rustc.log")).unwrap_or_default();
    _ = fs::remove_file(fixture.path("rustc.log"));
    log.lines().map(str::to_owned).collect()
}

/// Only the names, sorted.
fn take_compiled(fixture: &Fixture) -> Vec<String> {
    let commands = take_commands(fixture);
    let mut names: Vec<String> = commands.iter().map(|line| line.split(' ').next().unwrap().to_owned()).collect();
    names.sort();
    names
}

fn told(workspace: &Workspace) -> String {
    assert_eq!(workspace.build_faults(), []);
    bang(workspace, "tell").unwrap()
}

fn stamps(folder: &Path) -> Vec<(PathBuf, Key)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().to_owned(), Stamp::of(entry.path()).key)).collect()
}

#[test]
fn nothing_is_optimised_though_scripts_and_cfgs_follow_the_profile() {
    let fixture = fixture();
    add_to_manifest(&fixture, "[profile.dev.package.'*']\nopt-level = 3\ndebug = 2\ndebug-assertions = false\n");
    let tell = r#"pub fn tell() -> String { format!("level{}_{}", env!("LEVEL"), cfg!(debug_assertions)) }"#;
    fixture.write("main", &format!("//- vendor/syn/src/lib.rs\n{tell}"));
    assert_eq!(told(&fixture.load()), "level3_false");
    let commands = take_commands(&fixture);
    assert_eq!(commands.len(), 3);
    for command in commands {
        let last = |option| command.rsplit_once(option).unwrap().1.split(' ').next().unwrap();
        assert_eq!((last("opt-level="), last("debuginfo=")), ("0", "0"), "{command}");
    }
}

#[test]
fn published_builds_are_taken_from_a_locked_target_folder_which_is_only_read() {
    let fixture = fixture();
    cargo_check(&fixture, &[]);
    let target = fixture.path("main/target");
    let lock = File::open(target.join("debug/.cargo-lock")).unwrap();
    lock.lock().unwrap();
    let before = stamps(&target);
    assert_eq!(fixture.load().build_faults(), []);
    assert_eq!(stamps(&target), before);

    fs::remove_dir_all(&target).unwrap();
    let workspace = fixture.load();
    assert_eq!(told(&workspace), "first");
    let out_dir = PathBuf::from(&workspace.host().build_output(plain(&workspace, "syn")).env["OUT_DIR"]);
    assert_eq!(fs::read_to_string(out_dir.join("word")).unwrap(), "first");
    assert_eq!((take_compiled(&fixture), fixture.marks()), (vec![], vec![]));
}

#[test]
fn a_run_that_was_taken_is_repeated_once_its_variable_changes() {
    let mut fixture = fixture();
    cargo_check(&fixture, &[]);
    assert_eq!((&*told(&fixture.load()), fixture.marks()), ("first", vec![]));
    fixture.set("WORD", "second");
    assert_eq!(told(&fixture.load()), "second");
}

#[test]
fn of_an_outdated_run_only_the_compiled_script_is_taken() {
    let mut fixture = fixture();
    cargo_check(&fixture, &[]);
    fixture.set("WORD", "second");
    assert_eq!(told(&fixture.load()), "second");
    assert_eq!(take_compiled(&fixture), ["macros", "syn"]);
}

#[test]
fn a_build_with_other_features_is_not_taken() {
    let fixture = fixture();
    cargo_check(&fixture, &[]);
    add_to_manifest(&fixture, "[build-dependencies]\nsyn = { version = '1', features = ['full'] }\n");
    assert_eq!(told(&fixture.load()), "first_full");
}

#[test]
fn a_library_that_holds_a_path_into_the_target_folder_is_not_taken() {
    let fixture = fixture();
    let tell = r#"pub fn tell() -> String { std::fs::read_to_string(concat!(env!("OUT_DIR"), "/word")).unwrap() }"#;
    fixture.write("main", &format!("//- vendor/syn/src/lib.rs\n{tell}"));
    cargo_check(&fixture, &[]);
    assert_eq!(fixture.load().build_faults(), []);
    fs::remove_dir_all(fixture.path("main/target")).unwrap();
    assert_eq!((&*told(&fixture.load()), fixture.marks()), ("first", vec![]));
}

#[test]
fn a_unit_that_cargo_has_not_finished_is_not_taken() {
    let fixture = fixture();
    cargo_check(&fixture, &[]);
    // Cargo empties the file of the fingerprint before it starts rustc.
    for (file, _) in stamps(&fixture.path("main/target")) {
        let name = file.file_name().unwrap().to_string_lossy();
        if name == "lib-macros" || name.starts_with("libmacros-") {
            fs::write(&file, "").unwrap();
        }
    }
    assert_eq!(told(&fixture.load()), "first");
    assert_eq!(take_compiled(&fixture), ["macros"]);
}

/// With a dev-dependency whose build turns on this feature of `syn`.
fn with_feature_for_tests(feature: &str) -> Fixture {
    let fixture = fixture();
    add_to_manifest(&fixture, "[dev-dependencies]\ntesting = '1'\n");
    let needs = format!("[build-dependencies]\nsyn = {{ version = '1', features = ['{feature}'] }}");
    fixture.write("main", &format!("//- vendor/testing/Cargo.toml testing\n{needs}\n//- vendor/testing/src/lib.rs"));
    fixture
}

#[test]
fn a_feature_that_cannot_change_a_macro_neither_rebuilds_it_nor_renews_its_users() {
    let mut fixture = with_feature_for_tests("fold");
    let checked = fixture.load();
    assert_eq!(told(&checked), "first");
    take_compiled(&fixture);
    fixture.options.all_targets = true;
    let with_tests = fixture.load();
    assert_eq!((&*told(&with_tests), take_compiled(&fixture)), ("first", vec![]));
    assert!(with_tests.checked_crates().contains(&checked.checked_crates()[0]));

    // Likewise in another graph.
    fixture.write("main", "//- vendor/testing/Cargo.toml testing");
    add_to_manifest(&fixture, "# edited\n");
    let other = fixture.load();
    assert_eq!((&*told(&other), take_compiled(&fixture)), ("first", vec![]));
    let app = checked.checked_crates()[0];
    assert_eq!(other.configuration_key(app), checked.configuration_key(app));
}

#[test]
fn a_target_folder_that_was_built_with_tests_serves_a_check_without() {
    let fixture = with_feature_for_tests("fold");
    cargo_check(&fixture, &["--all-targets"]);
    assert_eq!((&*told(&fixture.load()), take_compiled(&fixture)), ("first", vec![]));
}

#[test]
fn a_feature_that_can_change_a_macro_gives_another_build() {
    let mut fixture = with_feature_for_tests("full");
    assert_eq!(fixture.load().build_faults(), []);
    take_compiled(&fixture);
    fixture.options.all_targets = true;
    assert_eq!(told(&fixture.load()), "first_full");
    assert_eq!(take_compiled(&fixture), ["macros", "syn", "syn"]);
}

#[test]
fn an_editable_macro_that_compiles_only_with_the_features_of_tests_is_found_out() {
    let mut fixture = with_feature_for_tests("fold");
    add_to_manifest(&fixture, "[dependencies.own]\npath = 'own'\n");
    let own = "//- own/Cargo.toml own\n[lib]\nproc-macro = true\n[dependencies]\nsyn = '1'\n\
        //- own/src/lib.rs\n#[allow(unused)] use syn::fold;\n\
        //- vendor/syn/src/lib.rs\npub fn tell() -> String { String::new() } #[cfg(feature = \"fold\")] pub mod fold {}";
    fixture.write("main", own);
    fixture.options.all_targets = true;
    assert_eq!(fixture.load().build_faults(), []);
    fixture.options.all_targets = false;
    assert_eq!(fixture.load().build_faults().iter().map(|fault| &*fault.package).collect::<Vec<_>>(), ["own"]);
}

#[test]
fn a_script_that_ran_for_a_macro_takes_no_run_of_cargo_later() {
    let fixture = with_feature_for_tests("fold");
    let inner = "//- vendor/inner/Cargo.toml inner\n//- vendor/inner/src/lib.rs\n\
        //- vendor/macros/Cargo.toml macros\n[lib]\nproc-macro = true\n[dependencies]\nsyn = '1'\ninner = '1'\n";
    fixture.write("main", &format!("{inner}{}", script("vendor/inner/build.rs", "")));
    let workspace = fixture.load();
    assert!(!workspace.is_prepared(workspace.checked_crates()));
    assert_eq!(told(&workspace), "first");
    assert!(workspace.is_prepared(workspace.checked_crates()));
    fixture.take_runs();
    assert_eq!(workspace.host().build_output(plain(&workspace, "inner")).failure, None);
    assert_eq!(fixture.take_runs(), 0);
}
