//! The tests that reach an item.

use sage_analysis::{TestOptions, Tests};

use crate::fixture::{Fixture, target};

const WORKSPACE: &str = "
pub trait Shape { fn area(&self) -> u32; }
pub struct Square;
pub struct Circle;
const SIDE: u32 = 2;
impl Shape for Square { fn area(&self) -> u32 { SIDE } }
impl Shape for Circle { fn area(&self) -> u32 { 3 } }
impl Drop for Circle { fn drop(&mut self) { released() } }
fn released() {}
pub fn measure(shape: &dyn Shape) -> u32 { shape.area() }
/// ```
/// fixture::documented();
/// ```
pub fn documented() {}
pub fn served() {}
#[cfg(test)] mod unit { #[test] fn by_value() { let _ = super::documented as fn(); } }
//- src/main.rs
fn main() { fixture::served() }
//- tests/it.rs
use fixture::*;
#[test] fn square() { measure(&Square); }
#[test] fn circle() { measure(&Circle); }
#[test] fn program() { let _ = std::process::Command::new(\"fixture\"); }";

fn names(tests: &Tests) -> Vec<&str> {
    tests.tests.iter().map(|test| test.name.as_str()).collect()
}

#[test]
fn tests_are_reached_through_dispatch_drops_values_docs_and_programs() {
    let fixture = Fixture::new(WORKSPACE);
    let session = fixture.open();
    let reaching = |of: &str| session.tests(&[target(of)], &TestOptions::default()).results.remove(0);
    let side = reaching("SIDE");
    assert_eq!(names(&side), ["square"]);
    assert_eq!(side.tests[0].chain[2..], ["fixture::Square::Shape::area", "fixture::SIDE"]);
    assert_eq!(side.commands[0].join(" "), "cargo test -p fixture --no-fail-fast --test it -- --exact square");
    assert_eq!(names(&reaching("released")), ["circle"]);
    assert_eq!(names(&reaching("documented")), ["fixture::documented", "unit::by_value"]);
    assert_eq!(names(&reaching("served")), ["program"]);
}

#[test]
fn a_doctest_reaches_what_its_macros_name() {
    let fixture = Fixture::new(
        "
pub struct Hidden;
impl Hidden { pub fn get(&self) {} }
#[macro_export] macro_rules! make { () => { $crate::inner!() } }
#[macro_export] macro_rules! inner { () => { $crate::Hidden } }
/// ```
/// fixture::make!().get();
/// ```
pub fn through_macros() {}
/// ```
/// let _ = [1].get(0);
/// ```
pub fn elsewhere() {}",
    );
    let tests = fixture.open().tests(&[target("Hidden::get")], &TestOptions::default()).results.remove(0);
    assert_eq!(names(&tests), ["fixture::through_macros"]);
}

#[test]
fn a_doctest_that_names_a_proc_macro_of_the_workspace_may_reach_anything() {
    let fixture = Fixture::with_helper(
        r#"
pub use helper::Calling;
pub fn called() {}
/// ```
/// #[derive(fixture::Calling)] struct S;
/// ```
pub fn derived() {}
//- helper/src/lib.rs
use proc_macro::TokenStream;
#[proc_macro_derive(Calling)]
pub fn calling(_: TokenStream) -> TokenStream { "const F: fn() = fixture::called;".parse().unwrap() }"#,
    );
    let tests = fixture.open().tests(&[target("called")], &TestOptions::default()).results.remove(0);
    assert_eq!(names(&tests), ["fixture::derived"]);
}
