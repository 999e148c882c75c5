//! The stored graph is used until something that cargo reads has changed.

use crate::fixture::{Fixture, VENDORING, has_cfg, plain};

const FILES: &str = r#"
//- Cargo.toml
[workspace]
members = ["crates/*"]
resolver = "2"
//- crates/app/Cargo.toml app
[dependencies]
published = "1"
//- crates/app/src/lib.rs
//- vendor/published/Cargo.toml published
//- vendor/published/src/lib.rs
"#;

#[test]
fn an_edit_to_a_source_starts_no_cargo() {
    let fixture = Fixture::new(&format!("{VENDORING}{FILES}"));
    let first = fixture.load();
    assert_eq!(fixture.take_runs(), 1);
    fixture.write("main", "//- crates/app/src/lib.rs\nmod new;\n//- crates/app/src/new.rs");
    assert!(!first.is_stale());
    assert_eq!(fixture.load().graph(), first.graph());
    assert_eq!(fixture.take_runs(), 0);
    assert!(!fixture.path("main/target").exists());
}

#[test]
fn all_that_cargo_reads_makes_the_graph_stale() {
    let mut fixture = Fixture::new(&format!("{VENDORING}{FILES}"));
    let changes = [
        "//- crates/app/tests/new.rs",
        "//- crates/app/examples/folder/main.rs",
        "//- crates/app/build.rs",
        "//- crates/new/Cargo.toml new\n//- crates/new/src/lib.rs",
        "//- crates/new/Cargo.toml old",
        "//- ../.cargo/config.toml\n[build]\nrustflags = \"--cfg above\"",
    ];
    for change in changes {
        let before = fixture.load();
        assert!(!before.is_stale());
        fixture.write("main", change);
        assert!(before.is_stale(), "{change}");
        assert_ne!(fixture.load().graph(), before.graph(), "{change}");
    }
    fixture.set("RUSTFLAGS", "--cfg variable");
    let workspace = fixture.load();
    assert!(has_cfg(plain(&workspace, "app"), "variable") && !has_cfg(plain(&workspace, "app"), "above"));
}

#[test]
fn a_new_worktree_starts_no_cargo_and_has_the_same_keys() {
    let fixture = Fixture::new(&format!("{VENDORING}{FILES}"));
    let first = fixture.load();
    fixture.copy("main", "deeper/other");
    fixture.take_runs();
    let moved = fixture.load_at("deeper/other");
    assert_eq!(fixture.take_runs(), 0);

    fixture.store().clear().unwrap();
    let fresh = fixture.load_at("deeper/other");
    assert_eq!(moved.graph(), fresh.graph());
    assert_eq!(moved.root(), fixture.path("deeper/other"));
    let published = plain(&first, "published").id;
    assert_eq!(fresh.crate_key(published).unwrap(), first.crate_key(published).unwrap());
    assert_eq!(first.crate_key(plain(&first, "app").id), None);
}

#[test]
fn a_key_covers_the_crates_dependencies() {
    let key = |features: &str| {
        let below = format!(
            "//- vendor/published/Cargo.toml published\n[dependencies]\nbelow = {{ version = \"1\", features = [{features}] }}\n\
             //- vendor/below/Cargo.toml below\n[features]\nmore = []\n//- vendor/below/src/lib.rs"
        );
        let workspace = Fixture::new(&format!("{VENDORING}{FILES}{below}")).load();
        ["published", "std"].map(|name| workspace.crate_key(plain(&workspace, name).id).unwrap())
    };
    let ([without, std], [with, same_std]) = (key(""), key("\"more\""));
    assert_ne!(without, with);
    assert_eq!(std, same_std);
}

#[test]
fn a_configuration_file_that_another_includes_is_an_input() {
    let fixture = Fixture::new(
        "//- Cargo.toml app\n//- src/lib.rs\n//- .cargo/config.toml\ninclude = [\"more.toml\"]\n//- .cargo/more.toml\n",
    );
    assert!(!fixture.load().is_stale());
    fixture.write("main", "//- .cargo/more.toml\nbuild.rustflags = [\"--cfg=later\"]");
    assert!(crate::fixture::has_cfg(crate::fixture::plain(&fixture.load(), "app"), "later"));
}
