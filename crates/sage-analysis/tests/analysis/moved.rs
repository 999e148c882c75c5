//! The guarantees of the span model, with real proc macros.

use sage_analysis::Session;

use crate::fixture::{Fixture, target};

const WORKSPACE: &str = r##"
/*top*/
macro_rules! unit { ($name:ident) => { #[derive(helper::Named)] pub struct $name; }; }
#[derive(helper::Named)]
pub struct Point;
fn beside() -> u8 { 1 }
#[helper::wrapped]
pub fn length(point: Point) -> usize { point.name().len() + Made.name().len() + listed() }
unit!(Made);
helper::listed! { fn listed() -> usize { 2 } }
//- helper/src/lib.rs
use proc_macro::TokenStream;

fn count_call() {
    let log = std::fs::File::options().create(true).append(true).open("calls");
    std::io::Write::write_all(&mut log.unwrap(), b".").unwrap();
}

#[proc_macro_derive(Named)]
pub fn named(item: TokenStream) -> TokenStream {
    count_call();
    let name = item.into_iter().nth(2).unwrap();
    format!("impl {name} {{ fn name(&self) -> &'static str {{ \"{name}\" }} }}").parse().unwrap()
}

#[proc_macro_attribute]
pub fn wrapped(_: TokenStream, item: TokenStream) -> TokenStream {
    count_call();
    item
}

#[proc_macro]
pub fn listed(items: TokenStream) -> TokenStream {
    count_call();
    items
}"##;

const GENERATED: [&str; 4] = ["Point::name", "Made::name", "length", "listed"];

/// For each generated item its line, and what must outlive a move: its path, its chain of expansions and its text.
fn observe(session: &Session) -> (Vec<u32>, Vec<String>) {
    assert_eq!(session.diagnostics("src/lib.rs".as_ref()).results, []);
    let describe = |name: &str| {
        let found = session.definition(&target(&format!("src/lib.rs:{name}"))).results.remove(0);
        let chain: Vec<String> = found.generated.iter().map(ToString::to_string).collect();
        let text = session.show(&target(&format!("src/lib.rs:{name}"))).results.remove(0).text;
        (found.location.line, format!("{} {chain:?} {text}", found.path))
    };
    GENERATED.into_iter().map(describe).unzip()
}

/// One test, since each fixture compiles its macros anew.
// Checks generated_identity: real proc macros, and a derive on a generated item.
// Checks offset_reuse: moving an item, or editing the one beside it, calls no proc macro again.
#[test]
fn generated_identity_and_offset_reuse_hold_for_proc_macros() {
    let fixture = Fixture::with_helper(WORKSPACE);
    // An earlier run's results would have Sage look for `calls` before the macro makes it, and so load again once.
    fixture.replace("Cargo.toml", "[package]", &format!("[package]\nversion = \"0.{}.0\"", fastrand::u32(..)));
    let mut session = fixture.open();
    session.record_stats();
    let edit = |session: &mut Session, old: &str, new: &str| {
        session.take_stats();
        fixture.write("src/lib.rs", &fixture.read("src/lib.rs").replacen(old, new, 1));
        session.refresh();
        (observe(session), session.take_stats())
    };
    let (lines, meanings) = observe(&session);
    assert!(meanings[1].contains(r##"["#[derive(Named)]", "unit!"]"##), "{meanings:?}");
    let calls = fixture.read("calls");

    let ((moved_lines, moved), stats) = edit(&mut session, "/*top*/", "/*top*/\n\n");
    assert_eq!(moved_lines, lines.iter().map(|line| line + 2).collect::<Vec<_>>());
    assert_eq!((moved, stats.semantic), (meanings.clone(), 0), "{stats:?}");

    let ((_, beside), stats) = edit(&mut session, "{ 1 }", "{ 1 + 1 }");
    assert_eq!((beside, stats.bodies), (meanings.clone(), 1), "{stats:?}");

    // A new item above gives the crate's summary a patch.
    edit(&mut session, "/*top*/", "/*top*/ fn first() {}");
    let ((_, below), stats) = edit(&mut session, "/*top*/", "/*top*/ fn second() {}");
    assert_eq!((below, stats.bodies), (meanings.clone(), 1), "{stats:?}");

    assert_eq!(observe(&fixture.open()).1, meanings);
    assert_eq!(fixture.read("calls"), calls, "no macro was called again");
    edit(&mut session, "{ 2 }", "{ 2 + 2 }");
    assert_eq!(fixture.read("calls").len(), calls.len() + 1);
}
