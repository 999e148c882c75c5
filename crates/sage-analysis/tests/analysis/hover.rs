use sage_analysis::{Hover, Kind};

use crate::fixture::Fixture;

fn hover(fixture: &Fixture, mark: &str) -> Hover {
    let mut answer = fixture.open().hover(&fixture.at(mark));
    assert!(!answer.results.is_empty(), "{answer:?}");
    answer.results.remove(0)
}

#[test]
fn an_item_has_its_signature_docs_and_surroundings() {
    let fixture = Fixture::new(
        "
/// Doubles.
///
/// Never overflows.
#[inline]
pub fn double<T: Into<u64>>(number: T) -> u128 { 0 }
mod user { fn call() { crate::/*@call*/double(1u8); } }",
    );
    let hover = hover(&fixture, "call");
    assert_eq!((hover.kind, hover.path.as_str()), (Kind::Function, "fixture::double"));
    assert_eq!(hover.signature.unwrap(), "pub fn double<T: Into<u64>>(number: T) -> u128");
    assert_eq!(hover.docs.trim(), "Doubles.\n\nNever overflows.");
    assert_eq!((hover.module.unwrap(), hover.item.unwrap()), ("fixture::user".into(), "fixture::user::call".into()));
}

#[test]
fn fields_and_variants_have_docs_too() {
    let fixture = Fixture::new(
        "
struct Size {
    /// In pixels.
    #[allow(dead_code)]
    pub /*@field*/width: u32,
}
enum Shape {
    /// Round.
    /*@variant*/Circle(u32),
}",
    );
    let texts = ["field", "variant"]
        .map(|mark| hover(&fixture, mark))
        .map(|hover| (hover.signature.unwrap(), hover.docs.trim().to_owned()));
    assert_eq!(texts, [("pub width: u32".into(), "In pixels.".into()), ("Circle(u32)".into(), "Round.".into())]);
}
