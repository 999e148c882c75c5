//! Other people's set-ups: settings, patches, wrappers, missing sources, and code that must not run.

use sage_ir::graph::CrateOrigin;
use sage_ir::host::Host;

use crate::builds::script;
use crate::fixture::{Fixture, VENDORING, dependency, has_cfg, plain};
use crate::macros;

const WRAPPER: &str = "//- wrapper.sh\n#!/bin/sh\ntouch \"$MARKS/wrapped-$CARGO_CRATE_NAME\"\nexec \"$@\"\n";

#[test]
fn each_member_can_have_its_own_target_and_features() {
    let fixture = Fixture::new(
        r#"
//- Cargo.toml
[workspace]
members = ["host", "web", "board", "common"]
resolver = "2"
[workspace.metadata.sage]
cfg = ["everywhere"]
features = ["host/fast"]
//- host/Cargo.toml host
[features]
fast = []
//- host/src/lib.rs
//- web/Cargo.toml web
[package.metadata.sage]
target = "wasm32-unknown-unknown"
features = ["browser"]
[features]
browser = []
[target.'cfg(target_arch = "wasm32")'.dependencies]
common = { path = "../common" }
//- web/src/lib.rs
//- board/Cargo.toml board
[package.metadata.sage]
target = "thumbv7em-none-eabi"
no-default-features = true
[features]
default = ["std"]
std = []
//- board/src/lib.rs
//- common/Cargo.toml common
[package.metadata.sage]
traget = "slip"
//- common/src/lib.rs
"#,
    );
    let workspace = fixture.load();
    let [host, web, board] = ["host", "web", "board"].map(|name| plain(&workspace, name));
    assert!(has_cfg(host, "feature=fast") && has_cfg(host, "unix") && has_cfg(web, "everywhere"));
    assert!(has_cfg(web, "feature=browser") && has_cfg(dependency(&workspace, web, "common"), "target_arch=wasm32"));
    assert!(has_cfg(dependency(&workspace, board, "core"), "target_os=none") && !has_cfg(board, "feature=std"));
    // `common` is checked for the host, and again for the web.
    assert_eq!(workspace.checked_crates().len(), 5);
    assert!(workspace.notes()[0].contains("unknown field `traget`"));
}

#[test]
fn a_patched_crate_is_live_and_so_is_what_depends_on_it() {
    let files = "//- Cargo.toml app\n[dependencies]\nabove = \"1\"\n[patch.crates-io]\nbelow = { path = \"../fork\" }\n//- src/lib.rs\n\
        //- vendor/above/Cargo.toml above\n[dependencies]\nbelow = \"1\"\n//- vendor/above/src/lib.rs\n\
        //- ../fork/Cargo.toml below\n//- ../fork/src/lib.rs";
    let workspace = Fixture::new(&format!("{VENDORING}{files}")).load();
    assert_eq!(plain(&workspace, "below").origin, CrateOrigin::Path);
    assert!(!plain(&workspace, "above").is_editable());
    assert_eq!(workspace.crate_key(plain(&workspace, "above").id), None);
}

#[test]
fn the_users_wrapper_and_flags_reach_the_compiler() {
    let configuration =
        "//- .cargo/config.toml\n[build]\nrustc-wrapper = \"./wrapper.sh\"\nrustflags = \"--cfg flagged\"\n";
    let build = script("build.rs", r#"assert!(cfg!(flagged) && var("CARGO_CFG_FLAGGED").is_ok());"#);
    let fixture = Fixture::new(&format!("//- Cargo.toml app\n//- src/lib.rs\n{configuration}{WRAPPER}{build}"));
    let workspace = fixture.load();
    assert_eq!(workspace.host().build_output(plain(&workspace, "app")).failure, None);
    let marks = fixture.marks();
    assert!(marks.contains(&"wrapped-build_script_build".to_owned()) && !marks.contains(&"wrapped-app".to_owned()));
}

#[test]
fn no_build_runs_nothing_that_the_workspace_brings() {
    let named = r#"[build]
rustc-wrapper = "./wrapper.sh"
rustc-workspace-wrapper = "./wrapper.sh"
rustc = "toolchain/bin/rustc"
rustflags = ["--cfg", "flagged", "@more-flags"]
//- toolchain/bin/rustc
#!/bin/sh
touch "$MARKS/rustc"
//- toolchain/bin/cargo
#!/bin/sh
touch "$MARKS/cargo"
//- vendor/published/Cargo.toml published
//- vendor/published/src/lib.rs
"#;
    let files = macros::FILES.replacen("[dependencies]", "[dependencies]\npublished = \"1\"", 1);
    let mut fixture = Fixture::new(&format!("{files}{VENDORING}{named}{WRAPPER}{}", script("build.rs", "")));
    let choice =
        format!("//- rust-toolchain.toml\n[toolchain]\npath = \"{}\"", fixture.path("main/toolchain").display());
    fixture.write("main", &choice);
    fixture.options.no_build = true;
    let workspace = fixture.load();
    let app = plain(&workspace, "app");
    assert!(workspace.host().build_output(app).failure.as_ref().unwrap().contains("--no-build"));
    assert!(macros::bang(&workspace, "same").unwrap_err().is_transient());
    workspace.doctor();
    fixture.write(
        "main",
        "//- toolchain/bin/rustfmt\n#!/bin/sh\ntouch \"$MARKS/rustfmt\"\n//- rustfmt.toml\ntab_spaces = 1",
    );
    assert_eq!(workspace.rustfmt(&app.root_file, None, "fn f() { 1; }").unwrap(), "fn f() {\n 1;\n}\n");
    assert_eq!(fixture.marks(), [""; 0]);
    assert!(has_cfg(app, "flagged") && app.dependency("published".into()).is_some() && workspace.notes().is_empty());
}

/// A toolchain without `rust-src`, and stand-ins for the two tools that could fetch it.
fn without_std_sources() -> Fixture {
    let mut fixture = Fixture::new("//- Cargo.toml app\n//- src/lib.rs");
    let tools = r#"
//- bare-rustc
#!/bin/sh
if [ "$*" = "--print sysroot" ]; then echo "$MARKS/../sysroot"; else exec rustc "$@"; fi
//- rustup
#!/bin/sh
touch "$MARKS/rustup"; exit 1
//- micromamba
#!/bin/sh
touch "$MARKS/micromamba"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/lib/rustlib/src/rust" && cp -R "$MARKS/../library" "$2/lib/rustlib/src/rust"
"#;
    fixture.write("tools", tools);
    fixture.set("PATH", &format!("{}:{}", fixture.path("tools").display(), std::env::var("PATH").unwrap()));
    fixture.set("RUSTC", &fixture.path("tools/bare-rustc").display().to_string());
    fixture.set("RUST_SRC_PATH", "");
    fixture
}

#[test]
fn missing_std_sources_are_fetched_once_but_never_offline() {
    let mut fixture = without_std_sources();
    let offline = fixture.load();
    assert!(offline.notes()[0].contains("rustup component add rust-src"));
    assert!(plain(&offline, "app").incomplete.is_some() && fixture.marks().is_empty());

    fixture.options.offline = false;
    let fetched = fixture.load();
    assert_eq!(fixture.marks(), ["micromamba", "rustup"]);
    assert!(plain(&fetched, "std").root_file.starts_with(fixture.path("cache/rust-src")));
    assert!(offline.is_stale());

    std::fs::remove_file(fixture.path("marks/rustup")).unwrap();
    fixture.write("other", "//- Cargo.toml other\n//- src/lib.rs");
    assert!(fixture.load_at("other").std_sources().is_ok());
    assert_eq!(fixture.marks(), ["micromamba"]);
}
