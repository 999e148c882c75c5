//! `sage check` in the place of `cargo check`: its flags, and what its builds would stop at.

use std::process::Command;

use crate::fixture::{Fixture, manifest};
use crate::process::{Finished, finish, run, sage};

const WRONG: &str = "pub fn wrong() -> u8 { true }";

fn command(fixture: &Fixture, flags: &str) -> Command {
    let mut command = sage(&fixture.root, &["check", "--message-format=short", "--no-warnings", "--offline"]);
    command.args(flags.split_whitespace());
    command
}

fn check(fixture: &Fixture, flags: &str) -> Finished {
    finish(command(fixture, flags), "")
}

/// Asserts the exit status, and that the lines of standard output start with these.
#[track_caller]
fn assert_reports(finished: Finished, status: i32, starts: &[&str]) {
    let lines: Vec<&str> = finished.stdout.lines().collect();
    let is_same = lines.len() == starts.len() && lines.iter().zip(starts).all(|(line, start)| line.starts_with(start));
    assert!(finished.status == Some(status) && is_same, "{finished:#?}");
}

#[test]
fn each_flag_reaches_its_code() {
    let fixture = Fixture::new("#[cfg(any(not(debug_assertions), flagged))] fn f() { missing }");
    fixture.write("Cargo.toml", &manifest("app", "[workspace]\nmembers = [\"other\"]"));
    fixture.write("other/Cargo.toml", &manifest("other", ""));
    for file in ["src/bin/tool.rs", "examples/demo.rs", "tests/whole.rs", "benches/quick.rs", "other/src/lib.rs"] {
        fixture.write(file, "pub fn main() { missing }");
    }
    let cases: [(&str, &[&str]); 9] = [
        ("--lib -q", &[]),
        ("--bin tool", &["src/bin/tool.rs:1:17"]),
        ("--tests", &["src/bin/tool.rs:1:17", "tests/whole.rs:1:17"]),
        ("--examples", &["examples/demo.rs:1:17"]),
        ("--bench quick", &["benches/quick.rs:1:17"]),
        ("--all --lib", &["other/src/lib.rs:1:17"]),
        ("--lib --release", &["src/lib.rs:1:54"]),
        ("--lib --profile bench", &["src/lib.rs:1:54"]),
        ("--lib --config build.rustflags=['--cfg=flagged']", &["src/lib.rs:1:54"]),
    ];
    for (flags, places) in cases {
        assert_reports(check(&fixture, flags), (!places.is_empty()).into(), places);
    }
    let unknown = check(&fixture, "--bin absent");
    assert!(unknown.status == Some(2) && unknown.stderr.contains("they have tool"), "{unknown:?}");
    assert_reports(check(&fixture, "--lib --exclude other"), 2, &[]);
}

#[test]
fn an_error_in_any_local_code_is_reported_once_at_its_place() {
    let fixture = Fixture::new("macros::nothing!();");
    // A build dependency's name may start as a build script's does.
    let tables = "[dependencies]\nnear = { path = \"near\" }\nmacros = { path = \"macros\" }\n\
        [build-dependencies]\nbuild-script-aid = { path = \"aid\" }";
    fixture.write("Cargo.toml", &manifest("app", tables));
    fixture.write("near/Cargo.toml", &manifest("near", ""));
    fixture.write("aid/Cargo.toml", &manifest("build-script-aid", ""));
    fixture.write("macros/Cargo.toml", &manifest("macros", "[lib]\nproc-macro = true"));
    let sound = [
        ("near/src/lib.rs", ""),
        ("aid/src/lib.rs", "pub fn help() {}"),
        ("build.rs", "fn main() { build_script_aid::help() }"),
        (
            "macros/src/lib.rs",
            "#[proc_macro] pub fn nothing(it: proc_macro::TokenStream) -> proc_macro::TokenStream { it }",
        ),
    ];
    sound.iter().for_each(|(file, text)| fixture.write(file, text));
    assert_reports(check(&fixture, ""), 0, &[]);
    for (file, text) in sound {
        fixture.write(file, &format!("{text}\n{}", WRONG.trim_start_matches("pub ")));
        assert_reports(check(&fixture, ""), 1, &[&format!("{file}:2:20: error[E0308]")]);
        fixture.write(file, text);
    }

    // Only rustc finds this one. It counts bytes as they are stored.
    fixture.write("build.rs", "\u{feff}fn main() {\r\n    let é = String::new();\r\n    drop((é, é));\r\n}\r\n");
    assert_reports(check(&fixture, ""), 1, &["build.rs:3:14: error[E0382]"]);
    fixture.write("build.rs", "\n");
    assert_reports(check(&fixture, ""), 1, &["build.rs:1:1: error[E0601]"]);
}

#[test]
fn a_macro_crate_that_is_selected_alone_still_expands_in_other_members() {
    let fixture = Fixture::with_helper(
        r#"helper::make!();
//- helper/src/lib.rs
#[proc_macro] pub fn make(_: proc_macro::TokenStream) -> proc_macro::TokenStream { "fn made() {}".parse().unwrap() }"#,
    );
    fixture.write("Cargo.toml", &(fixture.read("Cargo.toml") + "[workspace]"));
    assert!(run(&fixture.root, &["def", "-p", "helper", "fixture::made"]).text().starts_with("src/lib.rs:1:"));
}

#[test]
fn a_script_that_fails_is_an_error_and_one_that_is_not_run_is_listed() {
    let fixture = Fixture::new("include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));\npub fn f() { made() }");
    let failed = "build.rs:1:1: error: the build script of `fixture` failed:";
    let cases = [
        ("eprintln!(\"no libfoo\"); std::process::exit(3)", "no libfoo"),
        ("println!(\"cargo::error=too old\")", "too old"),
        ("std::process::abort()", ""),
        ("println!(\"cargo::rustc-cfg=has-foo\")", "its cfg `has-foo`"),
    ];
    for (body, said) in cases {
        fixture.write("build.rs", &format!("fn main() {{ {body} }}"));
        assert_reports(check(&fixture, ""), 1, &[&format!("{failed} {said}")]);
    }

    let unbuilt = run(&fixture.root, &["check", "--no-build", "--message-format=json"]);
    let is_listed = |line: &serde_json::Value| {
        line["reason"] == "sage-unchecked"
            && line["file"] == "build.rs"
            && line["why"].to_string().contains("--no-build")
    };
    assert!(unbuilt.status == Some(2) && unbuilt.objects().iter().any(is_listed), "{unbuilt:?}");
}

#[test]
fn a_package_that_needs_a_newer_rust_is_an_error() {
    let fixture = Fixture::new("");
    fixture.write("Cargo.toml", &manifest("app", "rust-version = \"1.999\""));
    assert_reports(check(&fixture, ""), 1, &["Cargo.toml:1:1: error: `app` requires rustc 1.999"]);
    assert_reports(check(&fixture, "--ignore-rust-version"), 0, &[]);
}

#[test]
fn a_message_has_the_id_that_cargo_gives_its_package() {
    let fixture = Fixture::new(WRONG);
    let ours = run(&fixture.root, &["check", "--message-format=json-diagnostic-rendered-ansi"]).objects();
    let id = Command::new(env!("CARGO")).arg("pkgid").current_dir(&fixture.root).output();
    assert_eq!(ours[0]["package_id"], String::from_utf8(id.unwrap().stdout).unwrap().trim());
}

#[test]
fn a_configured_variable_reaches_env_and_yields_to_a_set_one_unless_forced() {
    let fixture = Fixture::new("include!(env!(\"SAGE_TEST_PART\"));\n//- src/right.rs");
    fixture.write("src/wrong.rs", WRONG);
    let with_variable = || {
        let mut command = command(&fixture, "");
        command.env("SAGE_TEST_PART", "wrong.rs");
        finish(command, "")
    };
    fixture.write(".cargo/config.toml", "[env]\nSAGE_TEST_PART = \"right.rs\"");
    assert_reports(check(&fixture, ""), 0, &[]);
    assert_reports(with_variable(), 1, &["src/wrong.rs:1:24: error[E0308]"]);
    fixture.write(
        ".cargo/config.toml",
        "[env]\nSAGE_TEST_PART = { value = 'src/right.rs', relative = true, force = true }",
    );
    assert_reports(with_variable(), 0, &[]);
}

#[test]
fn a_variable_that_steers_a_published_script_renews_the_verdict() {
    let fixture = Fixture::new(
        r#"pub fn f() -> u8 { published::Number::MAX }
//- .cargo/config.toml
[source.crates-io]
replace-with = "vendored"
[source.vendored]
directory = "vendor"
//- vendor/published/src/lib.rs
#[cfg(not(wide))] pub type Number = u8;
#[cfg(wide)] pub type Number = u16;
//- vendor/published/build.rs
fn main() { println!("cargo::rerun-if-env-changed=WIDTH\ncargo::rustc-cfg={}", std::env::var("WIDTH").unwrap()) }"#,
    );
    fixture.write("Cargo.toml", &manifest("app", "[dependencies]\npublished = \"0.1\""));
    fixture.write("vendor/published/Cargo.toml", &manifest("published", ""));
    let checksum = format!("{{\"files\": {{}}, \"package\": \"{:x}\"}}", fastrand::u64(..));
    fixture.write("vendor/published/.cargo-checksum.json", &checksum);
    for (width, status) in [("narrow", 0), ("wide", 1), ("narrow", 0)] {
        let mut command = command(&fixture, "");
        command.env("WIDTH", width);
        assert_eq!(finish(command, "").status, Some(status), "{width}");
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    use super::*;
    use crate::process::under;

    /// Linux takes no argument above 128 KiB, so cargo passes them all in a file.
    #[test]
    fn a_script_is_built_through_an_argument_file() {
        let fixture = Fixture::new(
            r#"#[cfg(scripted)] fn made() {}
pub fn f() { made() }
//- build.rs
fn main() { println!("cargo::rustc-cfg=scripted") }
//- spy.sh
#!/bin/sh
case "$2" in @*) touch "$0.saw-file" ;; esac
exec "$@""#,
        );
        let lints =
            format!("[lints.rust.unexpected_cfgs]\nlevel = 'warn'\ncheck-cfg = ['cfg({})']", "a".repeat(1 << 17));
        fixture.write("Cargo.toml", &manifest("app", &lints));
        fs::set_permissions(fixture.root.join("spy.sh"), fs::Permissions::from_mode(0o755)).unwrap();
        let mut command = command(&fixture, "");
        command.env("RUSTC_WRAPPER", fixture.root.join("spy.sh"));
        assert_reports(finish(command, ""), 0, &[]);
        assert!(fixture.root.join("spy.sh.saw-file").exists());
    }

    #[test]
    fn a_full_or_unwritable_build_folder_is_neither_an_error_nor_a_pass() {
        let fixture = Fixture::new(
            r#"
//- build.rs
fn main() {
    let out_dir = std::env::var("OUT_DIR").unwrap();
    std::fs::write("out-dir", &out_dir).unwrap();
    std::fs::write(std::path::Path::new(&out_dir).join(std::fs::read_to_string("name").unwrap()), "text").unwrap();
}"#,
        );
        // The name is that of the build folder too, which this test must have to itself.
        fixture.write("Cargo.toml", &manifest("unwritable", ""));
        let check_writing = |name: &str| {
            fixture.write("name", name);
            let mut command = command(&fixture, "");
            if rustix::process::geteuid().is_root() {
                command = under(&["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"], &command);
            }
            finish(command, "")
        };
        let not_built = "build.rs:1:1: not checked: `unwritable` was not built:";
        assert_reports(check_writing("/dev/full"), 2, &[&format!("{not_built} there is no room")]);
        assert_reports(check_writing("first"), 0, &[]);

        let out_dir = fixture.read("out-dir");
        let is_build_folder = |folder: &&Path| folder.join("used").exists();
        let used = Path::new(&out_dir).ancestors().find(is_build_folder).unwrap().join("used");
        for (locked, name) in [(Path::new(&out_dir), "second"), (&used, "third")] {
            let before = fs::metadata(locked).unwrap().permissions();
            fs::set_permissions(locked, fs::Permissions::from_mode(0o555)).unwrap();
            let finished = check_writing(name);
            fs::set_permissions(locked, before).unwrap();
            assert_reports(finished, 2, &[&format!("{not_built} cannot write in")]);
        }
        assert_reports(check_writing("fourth"), 0, &[]);
    }
}
