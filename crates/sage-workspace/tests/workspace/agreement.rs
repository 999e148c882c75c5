//! Crates, features, cfgs and dependencies are those that `cargo check -v` passes to rustc.

use std::collections::BTreeSet;
use std::process::Command;

use sage_ir::graph::{Crate, TargetKind};
use sage_workspace::{Options, Workspace};

use crate::fixture::Fixture;

const FILES: &str = r#"
//- .cargo/config.toml
[target.'cfg(all())']
rustflags = ["--cfg", "flagged"]
//- Cargo.toml
[workspace]
members = ["app", "tool", "macros"]
exclude = ["shared", "extra", "rare"]
default-members = ["app"]
resolver = "RESOLVER"
//- app/Cargo.toml app
[features]
default = ["weak"]
weak = ["extra?/one"]
strong = ["extra/two"]
hidden = ["dep:other-name"]
[dependencies]
shared = { path = "../shared", default-features = false, features = ["normal"] }
extra = { path = "../extra", optional = true }
other-name = { path = "../rare", package = "rare", optional = true }
macros = { path = "../macros" }
[dev-dependencies]
shared = { path = "../shared", default-features = false, features = ["dev"] }
tool = { path = "../tool" }
[target.'cfg(target_os = "haiku")'.dependencies]
shared = { path = "../shared", default-features = false, features = ["elsewhere"] }
[target.'cfg(flagged)'.dependencies]
shared = { path = "../shared", default-features = false, features = ["flagged"] }
[[example]]
name = "gated"
required-features = ["strong"]
//- app/src/lib.rs
//- app/src/main.rs
fn main() {}
//- app/tests/whole/main.rs
//- app/examples/gated.rs
fn main() {}
//- tool/Cargo.toml tool
[features]
loud = ["shared/loud"]
[dependencies]
app = { path = "../app", default-features = false }
shared = { path = "../shared" }
//- tool/src/lib.rs
//- macros/Cargo.toml macros
[lib]
proc-macro = true
[dependencies]
shared = { path = "../shared", default-features = false, features = ["host"] }
//- macros/src/lib.rs
//- shared/Cargo.toml shared
[features]
default = []
normal = []
dev = []
host = []
loud = []
flagged = []
elsewhere = []
//- shared/src/lib.rs
//- extra/Cargo.toml extra
[features]
one = []
two = []
//- extra/src/lib.rs
//- rare/Cargo.toml rare
//- rare/src/lib.rs
"#;

const FLAGS: [&str; 8] = [
    "",
    "--all-targets",
    "--features=strong --all-targets",
    "--features=hidden,extra --no-default-features",
    "--all-features",
    "--workspace --all-targets",
    "--package=tool --features=loud",
    "--package=macros",
];

#[test]
fn resolver_2_agrees_with_cargo() {
    assert_agreement("2", "main", &FLAGS);
}

#[test]
fn resolver_1_agrees_with_cargo() {
    assert_agreement("1", "main", &[FLAGS[0], FLAGS[2], FLAGS[6]]);
}

#[test]
fn a_members_folder_selects_that_member() {
    assert_agreement("3", "main/tool", &["", "--features=loud"]);
}

fn assert_agreement(resolver: &str, folder: &str, flag_sets: &[&str]) {
    let fixture = Fixture::new(&FILES.replace("RESOLVER", resolver));
    for (round, flags) in flag_sets.iter().enumerate() {
        let workspace = Workspace::load(&fixture.path(folder), &options(&fixture, flags), &fixture.store()).unwrap();
        let output = Command::new("cargo")
            .args(["check", "-v", "--color=never", "--offline"])
            .args(flags.split_whitespace())
            .envs(&fixture.options.env)
            .env("CARGO_TARGET_DIR", fixture.path(&format!("target{round}")))
            .current_dir(fixture.path(folder))
            .output()
            .unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{log}");
        let theirs: BTreeSet<String> = log.lines().filter(|line| line.contains("--crate-name")).map(as_run).collect();
        assert_eq!(as_planned(&workspace), theirs, "with `{flags}`");
    }
}

fn options(fixture: &Fixture, flags: &str) -> Options {
    let values = |flag| flags.split(' ').filter_map(|word| word.strip_prefix(flag)).map(str::to_owned).collect();
    Options {
        packages: values("--package="),
        features: values("--features="),
        workspace: flags.contains("--workspace"),
        all_targets: flags.contains("--all-targets"),
        all_features: flags.contains("--all-features"),
        no_default_features: flags.contains("--no-default-features"),
        ..fixture.options.clone()
    }
}

fn as_run(line: &str) -> String {
    let words: Vec<String> = line.split(' ').map(|word| word.replace(['\'', '"', '`', '\\'], "")).collect();
    let after = |flag: &'static str| words.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].clone());
    let test = words.iter().filter(|word| *word == "--test").map(|_| "test".to_owned());
    let externs = after("--extern").map(|word| word.split('=').next().unwrap().to_owned());
    format!(
        "{} {:?} {:?}",
        String::from_iter(after("--crate-name")),
        BTreeSet::from_iter(after("--cfg").chain(test)),
        BTreeSet::from_iter(externs)
    )
}

fn as_planned(workspace: &Workspace) -> BTreeSet<String> {
    let graph = workspace.graph();
    let is_std = |krate: &Crate| krate.is_std();
    let (mut lines, mut pending) = (BTreeSet::new(), workspace.checked_crates().to_vec());
    while let Some(krate) = pending.pop().map(|id| &graph[id]) {
        let passed = krate.cfg.iter().filter(|option| ["feature", "test", "flagged"].contains(&option.name.as_str()));
        let cfg = passed.map(|it| it.value.map_or(it.name.to_string(), |value| format!("{}={value}", it.name)));
        let externs = krate.dependencies.iter().filter(|it| {
            !is_std(&graph[it.krate])
                || (krate.kind == TargetKind::ProcMacro && it.in_prelude && it.name.as_str() != "core")
        });
        let names: BTreeSet<&str> = externs.map(|dependency| dependency.name.as_str()).collect();
        lines.insert(format!("{} {:?} {names:?}", krate.name, BTreeSet::from_iter(cfg)));
        pending.extend(krate.dependencies.iter().map(|it| it.krate).filter(|&id| !is_std(&graph[id])));
    }
    lines
}
