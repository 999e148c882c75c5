//! What the graph holds, and which crates a file means.

use sage_ir::graph::{CrateOrigin, TargetKind};
use sage_ir::host::FileError;
use sage_syntax::Edition;
use sage_workspace::{Workspace, read_source};

use crate::fixture::{Fixture, VENDORING, dependency, has_cfg, plain};

const TWO_MEMBERS: &str = r#"
//- Cargo.toml app
[workspace]
members = ["side"]
[dependencies]
published = "1"
[dev-dependencies]
side = { path = "side" }
//- src/lib.rs
//- src/main.rs
//- tests/whole.rs
//- side/Cargo.toml side
[dependencies]
app = { path = ".." }
published = { version = "1", features = ["more"] }
//- side/src/lib.rs
//- vendor/published/Cargo.toml published
[features]
more = []
//- vendor/published/src/lib.rs
"#;

fn candidates(fixture: &Fixture, workspace: &Workspace, file: &str) -> Vec<String> {
    let crates = workspace.candidates(&fixture.path(file)).into_iter().map(|id| &workspace.graph()[id]);
    crates.map(|krate| format!("{} {:?}{}", krate.name, krate.kind, if krate.is_test { " test" } else { "" })).collect()
}

fn error(fixture: &Fixture, start: &str) -> String {
    Workspace::load(&fixture.path(start), &fixture.options, &fixture.store()).err().unwrap().to_string()
}

#[test]
fn a_file_is_asked_in_its_test_variant_first() {
    let fixture = Fixture::new(&format!("{VENDORING}{TWO_MEMBERS}"));
    let workspace = fixture.load();
    let of = |file| candidates(&fixture, &workspace, file);
    assert_eq!(
        of("main/src/a.rs")[..5],
        ["app Library test", "app Library", "app Binary test", "app Binary", "whole Test test"]
    );
    assert_eq!(of("main/src/main.rs")[0], "app Binary test");
    assert_eq!(of("main/tests/common/mod.rs")[0], "whole Test test");
    assert_eq!(of("main/side/src/a.rs")[..2], ["side Library test", "side Library"]);
    assert_eq!(of("main/vendor/published/src/a.rs"), ["published Library"; 2]);
    assert_eq!(of("library/alloc/src/vec.rs")[0], "alloc Library");
}

#[test]
fn a_member_that_is_not_selected_has_the_features_that_it_asks_for() {
    let fixture = Fixture::new(&format!("{VENDORING}{TWO_MEMBERS}"));
    let workspace = fixture.load();
    let checked = &workspace.graph()[workspace.checked_crates()[0]];
    assert!(!has_cfg(dependency(&workspace, checked, "published"), "feature=more"));
    let published = dependency(&workspace, plain(&workspace, "side"), "published");
    assert!(has_cfg(published, "feature=more"));
    assert_eq!(published.origin, CrateOrigin::Published { content: "c0ffee".to_owned() });
}

#[test]
fn a_cycle_through_a_dev_dependency_ends_in_the_plain_library() {
    let fixture = Fixture::new(&format!("{VENDORING}{TWO_MEMBERS}"));
    let workspace = fixture.load();
    let tested = &workspace.graph()[workspace.candidates(&fixture.path("main/src/lib.rs"))[0]];
    let again = dependency(&workspace, dependency(&workspace, tested, "side"), "app");
    assert!(has_cfg(tested, "test") && !has_cfg(again, "test") && again.dependency("side".into()).is_none());
}

#[test]
fn std_has_the_dependencies_of_its_manifests_and_no_flag_of_the_user() {
    let mut fixture = Fixture::new("//- Cargo.toml app\n//- src/lib.rs");
    fixture.options.cfg.push("mode=fast".to_owned());
    let workspace = fixture.load();
    let (app, std) = (plain(&workspace, "app"), plain(&workspace, "std"));
    assert_eq!(dependency(&workspace, std, "core").id, dependency(&workspace, app, "core").id);
    assert!(std.incomplete.as_ref().unwrap().contains("hashbrown"));
    assert!(has_cfg(app, "mode=\"fast\"") && !has_cfg(std, "mode=\"fast\"") && !has_cfg(std, "debug_assertions"));
    let in_prelude: Vec<&str> = app.dependencies.iter().filter(|it| it.in_prelude).map(|it| it.name.as_str()).collect();
    assert_eq!(in_prelude, ["core"]);
}

#[test]
fn an_older_std_gets_a_stand_in_for_cfg_if() {
    let fixture = Fixture::new("//- Cargo.toml app\n//- src/lib.rs");
    fixture.write(
        "library/std",
        "//- Cargo.toml std\n[dependencies]\ncfg-if = \"1\"\n//- src/sys/pal/mod.rs\ncfg_if::cfg_if! {}",
    );
    let workspace = fixture.load();
    let stand_in = dependency(&workspace, plain(&workspace, "std"), "cfg_if");
    assert!(read_source(&stand_in.root_file).unwrap().contains("macro_rules! cfg_if"));
}

#[test]
fn the_profile_decides_assertions_and_panics() {
    let fixture =
        Fixture::new("//- Cargo.toml app\n[profile.dev]\ndebug-assertions = false\npanic = \"abort\"\n//- src/lib.rs");
    let workspace = fixture.load();
    let app = plain(&workspace, "app");
    assert!(has_cfg(app, "panic=abort") && !has_cfg(app, "panic=unwind") && !has_cfg(app, "debug_assertions"));
}

#[test]
fn a_lone_file_is_a_crate_with_std() {
    let fixture = Fixture::new("//- my-script.rs\nfn main() {}");
    let workspace = fixture.load_at("main/my-script.rs");
    let krate = plain(&workspace, "my_script");
    assert_eq!((krate.kind, krate.edition), (TargetKind::Binary, Edition::E2024));
    assert_eq!(dependency(&workspace, krate, "std").root_file, fixture.path("library/std/src/lib.rs"));
    assert_eq!(fixture.take_runs(), 0);
}

#[test]
fn what_cannot_be_loaded_gets_one_line() {
    let mut fixture = Fixture::new("//- Cargo.toml app\n[features]\nfast = []\n//- src/lib.rs");
    assert!(error(&fixture, "marks").starts_with("there is no Cargo.toml in"));
    fixture.options.features.push("fsat".to_owned());
    assert_eq!(error(&fixture, "main"), "no selected package has the feature `fsat`; they have fast");
    fixture.options.packages.push("ap".to_owned());
    assert_eq!(error(&fixture, "main"), "no member of the workspace is named `ap`; it has app");
    fixture.options.target = Some("no-such-target".to_owned());
    assert!(error(&fixture, "main").contains("no-such-target"));
}

#[test]
fn a_half_edited_manifest_keeps_the_last_good_graph() {
    let fixture = Fixture::new(&format!("{VENDORING}{TWO_MEMBERS}"));
    let good = fixture.load();
    fixture.write("main", "//- side/Cargo.toml\n[package\n");
    let degraded = fixture.load();
    let (mut doubted, reason) = ((**good.graph()).clone(), plain(&degraded, "app").incomplete.clone());
    assert!(reason.as_ref().unwrap().starts_with("cargo failed"));
    doubted.crates.values_mut().filter(|it| it.is_editable()).for_each(|it| it.incomplete.clone_from(&reason));
    assert_eq!(**degraded.graph(), doubted);
    assert!(degraded.notes()[0].starts_with("using the last good crate graph, since cargo failed"));
    assert!(!degraded.is_stale());
    fixture.write("main", TWO_MEMBERS);
    assert!(degraded.is_stale());
    assert!(fixture.load().notes().is_empty());
}

#[test]
fn without_a_good_graph_the_members_and_std_remain() {
    let fixture = Fixture::new(&TWO_MEMBERS.replace("[dev-dependencies]", "half = {\n[dev-dependencies]"));
    let workspace = fixture.load();
    assert!(workspace.notes()[0].contains("Cargo.toml:"), "{:?}", workspace.notes());
    let side = plain(&workspace, "side");
    assert_eq!(dependency(&workspace, side, "app").root_file, fixture.path("main/src/lib.rs"));
    assert!(side.dependency("std".into()).is_some() && side.incomplete.is_some());
}

#[test]
fn another_cargo_holding_the_package_cache_is_not_waited_for() {
    let fixture = Fixture::new("//- Cargo.toml app\n//- src/lib.rs");
    let lock = std::fs::File::create(fixture.path("home/.package-cache")).unwrap();
    lock.lock().unwrap();
    let workspace = fixture.load();
    assert!(workspace.notes()[0].contains("another cargo holds the lock"));
    assert_eq!(plain(&workspace, "app").edition, Edition::E2021);
}

#[test]
fn a_source_is_read_as_stored_or_refused_with_the_cause() {
    let fixture = Fixture::new("//- a.rs\n\u{feff}fn a() {}\r\n");
    assert_eq!(read_source(&fixture.path("main/a.rs")).unwrap(), "\u{feff}fn a() {}\r\n");
    assert_eq!(read_source(&fixture.path("main/a.rs/b.rs")), Err(FileError::Missing));
    std::fs::write(fixture.path("main/a.rs"), b"\xff").unwrap();
    assert!(read_source(&fixture.path("main/a.rs")).unwrap_err().to_string().contains("UTF-8"));
    assert!(matches!(read_source(&fixture.path("main")), Err(FileError::Unreadable(_))));
}
