use sage_analysis::{Answer, Expansion, Status};

use crate::fixture::{Fixture, target};

const WORKSPACE: &str = "
macro_rules! one { () => { 1 }; }
macro_rules! twice { ($value:expr) => { $value + one!() }; }
fn sum() -> u8 { /*@outer*/twice!(/*@inner*/one!()) }
#[derive(Clone, Default)]
struct Point;
fn /*@plain*/plain() {}";

fn texts(answer: Answer<Expansion>) -> Vec<String> {
    answer.results.iter().map(|expansion| expansion.text.split_whitespace().collect()).collect()
}

#[test]
fn one_step_or_all() {
    let fixture = Fixture::new(WORKSPACE);
    let session = fixture.open();
    assert_eq!(texts(session.expand(&fixture.at("outer"))), ["one!()+one!()"]);
    assert_eq!(texts(session.expand(&target("src/lib.rs:3"))), ["one!()+one!()"]);
    assert_eq!(texts(session.expand(&fixture.at("inner"))), ["1"]);
    assert_eq!(texts(session.expand_all(&fixture.at("outer"))), ["1+1"]);
    assert_eq!(session.expand(&fixture.at("plain")).status, Status::None);
}

#[test]
fn an_item_expands_to_its_derives() {
    let fixture = Fixture::new(WORKSPACE);
    let session = fixture.open();
    let both = texts(session.expand(&target("Point")));
    assert!(
        matches!(&both[..], [clone, default] if clone.contains("fnclone") && default.contains("fndefault")),
        "{both:?}"
    );
    assert_eq!(texts(session.expand(&target("src/lib.rs:4:Default"))), both[1..]);
}
