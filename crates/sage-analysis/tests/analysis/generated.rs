//! Questions into and out of what proc macros and build scripts generate.

use sage_analysis::ReferenceOptions;

use crate::fixture::{Fixture, target};

const WORKSPACE: &str = r##"
include!(concat!(env!("OUT_DIR"), "/scripted.rs"));

#[derive(helper::/*@derive*/Named)]
pub struct Point { pub /*@x*/x: u8 }

#[helper::wrapped(point)]
pub fn /*@function*/length(/*@point*/point: Point) -> u8 {
    let _ = scripted()./*>x*/x;
    let /*@local*/name = point./*@generated*/name();
    /*>point*/point./*>x*/x
}

#[helper::wrapped("length")]
fn user() { /*>function*/length(scripted()); }
//- build.rs
fn main() {
    let file = std::env::var("OUT_DIR").unwrap() + "/scripted.rs";
    std::fs::write(file, "fn scripted() -> Point { Point { x: 0 } }").unwrap();
}
//- helper/src/lib.rs
use proc_macro::TokenStream;

#[proc_macro_derive(Named)]
pub fn named(_: TokenStream) -> TokenStream {
    "impl Point { fn name(&self) -> &'static str { \"Point\" } }".parse().unwrap()
}

#[proc_macro_attribute]
pub fn wrapped(_: TokenStream, item: TokenStream) -> TokenStream {
    "#[inline]".parse::<TokenStream>().unwrap().into_iter().chain(item).collect()
}"##;

/// One test, since each fixture compiles its macros anew.
#[test]
fn every_command_sees_through_proc_macros_and_build_scripts() {
    let fixture = Fixture::with_helper(WORKSPACE);
    fixture.check_definitions();
    let session = fixture.open();

    let method = session.definition(&fixture.at("generated")).results.remove(0);
    assert_eq!((method.location.line, method.generated[0].to_string()), (3, "#[derive(Named)]".to_owned()));
    assert_eq!(session.hover(&fixture.at("local")).results[0].ty.as_deref(), Some("&str"));
    assert!(session.expand(&fixture.at("derive")).results[0].text.contains("fn name(&self)"));
    assert!(session.expand(&target("length")).results[0].text.starts_with("#[inline]"));
    assert!(
        session.show(&target("src/lib.rs:9")).results[0].text.starts_with("#[helper::wrapped(point)]\npub fn length")
    );

    let lines = |of| {
        let uses = session.references(&of, &ReferenceOptions::default()).results.remove(0);
        let certain = uses.references.iter().map(|it| it.location.line).collect::<Vec<_>>();
        (certain, uses.uncertain.iter().map(|it| it.location.line).collect::<Vec<_>>())
    };
    let asked = [fixture.at("point"), target("helper/src/lib.rs:3:Named"), target("helper/src/lib.rs:9:wrapped")];
    assert_eq!(asked.map(lines), [(vec![9, 10], vec![6]), (vec![3], vec![]), (vec![6, 13], vec![])]);

    assert_eq!(lines(fixture.at("function")), (vec![14], vec![]), "the macro makes no name of its string");

    let scripted = session.definition(&target("scripted")).results.remove(0).location;
    let back = session.definition(&target(&format!("{}:1:x", scripted.file.display())));
    assert_eq!(back.results[0].location.to_string(), fixture.place("x"));
}
