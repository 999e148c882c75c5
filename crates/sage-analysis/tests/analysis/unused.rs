//! What nothing in a workspace reaches.

use sage_analysis::{Standing, Unused};

use crate::fixture::{Fixture, manifest};

/// A program at the root, and a library `shelf` that it depends on.
fn workspace(shelf_manifest: &str, files: &str) -> Fixture {
    let root = manifest("app", "[workspace]\n[dependencies]\nshelf = { path = \"shelf\" }\nidle = { path = \"idle\" }");
    let (shelf, idle) = (manifest("shelf", shelf_manifest), manifest("idle", ""));
    let manifests = format!("//- Cargo.toml\n{root}\n//- shelf/Cargo.toml\n{shelf}\n//- idle/Cargo.toml\n{idle}");
    Fixture::new(&format!("// empty\n{manifests}\n//- idle/src/lib.rs\n{files}"))
}

/// Each item's name, with a `+` for each place that names it.
fn listed(unused: &Unused, standing: Standing, used_by_tests: bool) -> Vec<String> {
    let items = unused.items.iter().filter(|item| item.standing == standing && item.used_by_tests == used_by_tests);
    items.map(|item| format!("{}{}", item.path.rsplit("::").next().unwrap(), "+".repeat(item.named_by.len()))).collect()
}

const SHELF: &str = "
//- src/main.rs
fn main() { shelf::used(); shelf::called!(); }
//- shelf/src/lib.rs
pub fn used() { Kind::Built.show() }
pub fn forgotten() { helper() }
fn helper() {}
pub fn tested() {}
pub fn on_windows() { for_windows() }
fn for_windows() {}
#[cfg(any())] fn never() { on_windows() }
pub enum Kind { Built, Matched, Spare }
impl Kind { fn show(self) { if let Kind::Matched = self {} } pub fn spare(&self) {} }
pub struct Lonely;
impl Lonely { pub fn make() -> Lonely { Lonely } }
#[macro_export] macro_rules! called { () => {} }
#[macro_export] macro_rules! uncalled { () => {} }
#[cfg(test)] mod tests { #[test] fn works() { super::tested(); needed() } fn needed() {} fn needless() {} }
";

#[test]
fn public_items_are_unused_in_a_library_that_is_not_published() {
    let unused = workspace("publish = false", SHELF).open().unused(&[]).unwrap();
    let expected = ["forgotten", "helper+", "Spare", "spare", "Lonely+", "uncalled", "needless"];
    assert_eq!(listed(&unused, Standing::Unused, false), expected);
    assert_eq!(listed(&unused, Standing::Unused, true), ["tested+"]);
    assert_eq!(listed(&unused, Standing::Spelled, false), ["on_windows"]);
    assert_eq!(unused.items.len(), expected.len() + 2);
}

#[test]
fn the_api_of_a_published_library_is_listed_apart_and_keeps_what_it_uses() {
    let unused = workspace("", SHELF).open().unused(&["shelf".to_owned()]).unwrap();
    assert_eq!(listed(&unused, Standing::PublicApi, false), ["forgotten", "Spare", "spare", "Lonely+", "uncalled"]);
    assert_eq!(listed(&unused, Standing::PublicApi, true), ["tested+"]);
    assert_eq!(listed(&unused, Standing::Unused, false), ["needless"]);
    assert_eq!(unused.dependencies, []);
}

#[test]
fn a_dependency_is_unused_until_something_names_it() {
    let fixture = workspace("", SHELF);
    let dependencies = |line: &str| {
        fixture.write("src/lib.rs", line);
        let all = fixture.open().unused(&[]).unwrap().dependencies;
        all.into_iter().map(|it| (it.name, it.standing, it.used_by_tests)).collect::<Vec<_>>()
    };
    let idle = |standing, used_by_tests| [("idle".to_owned(), standing, used_by_tests)];
    assert_eq!(dependencies(""), idle(Standing::Unused, false));
    assert_eq!(dependencies("#[cfg(test)] use idle as _;"), idle(Standing::Unused, true));
    assert_eq!(dependencies("#[cfg(any())] use idle as _;"), idle(Standing::Spelled, false));
    assert_eq!(dependencies("use idle as _;"), []);
}

#[test]
fn nothing_that_unread_code_may_use_is_listed() {
    let fixture = workspace("publish = false", SHELF);
    fixture.write("src/lib.rs", "absent!(forgotten);");
    let unused = fixture.open().unused(&[]).unwrap();
    assert_eq!((unused.items.len(), unused.dependencies.len(), unused.gaps.len()), (0, 0, 1));
    assert!(fixture.open().unused(&["nobody".to_owned()]).unwrap_err().to_string().contains("no member `nobody`"));
}

#[test]
fn the_warnings_about_a_crate_follow_an_error_that_comes_and_goes() {
    let fixture = Fixture::unseen("use std::fmt;\nfn dead() {}\npub fn live() -> u8 { 1 }");
    let lints = || {
        let warnings = fixture.open().check(&[]).unwrap().warnings;
        warnings.into_iter().filter_map(|warning| warning.code).collect::<Vec<_>>()
    };
    assert_eq!(lints(), ["unused_imports", "dead_code"]);
    fixture.replace("src/lib.rs", "{ 1 }", "{ true }");
    assert_eq!(lints(), ["unused_imports"]);
    fixture.replace("src/lib.rs", "{ true }", "{ 2 }");
    assert_eq!(lints(), ["unused_imports", "dead_code"]);
    fixture.replace("src/lib.rs", "{ 2 }", "{ dead(); 2 }");
    assert_eq!(lints(), ["unused_imports"]);
    fixture.replace("src/lib.rs", "{ dead(); 2 }", "{ fmt::Error }");
    assert_eq!(lints(), [""; 0]);
}
