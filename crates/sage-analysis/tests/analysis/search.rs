//! Searching names, docs and strings.

use sage_analysis::{Kind, SearchOptions, Status};

use crate::fixture::Fixture;

const CODE: &str = "
/// Holds the keys that expire.
pub struct Store;
impl Store {
    /// Takes a while.
    /// Then drops every Expired key.
    pub fn purge(&self) {}
    /// Is about unexpired keys.
    /// ```
    /// expire();
    /// ```
    pub fn count(&self) {}
}
pub fn expire_keys() {}
pub fn fail() { panic!(\"No room in the store\") } // no room in the store
pub mod clock;
//- src/clock.rs
//! Says when keys expire.";

/// Those by name, and those by docs with their lines.
fn found(query: &str, choose: impl Fn(&mut SearchOptions)) -> Vec<String> {
    let (fixture, mut options) = (Fixture::new(CODE), SearchOptions::default());
    options.text = true;
    choose(&mut options);
    let found = fixture.open().search(query, &options).results.remove(0);
    let in_docs = found.in_text.into_iter().map(|it| format!("{}: {}", it.definition.name, it.text));
    found.symbols.into_iter().map(|symbol| symbol.name).chain(in_docs).collect()
}

#[test]
fn every_word_must_start_a_word_of_the_docs_or_be_in_the_name() {
    let in_docs =
        ["Store: Holds the keys that expire.", "clock: Says when keys expire.", "purge: Then drops every Expired key."];
    assert_eq!(found("expire key", |_| {}), [&["expire_keys"], &in_docs[..]].concat());
    assert_eq!(found("purge while", |_| {}), ["purge: Takes a while."]);
    assert_eq!(found("expire key", |options| options.text = false), ["expire_keys"]);
}

#[test]
fn kinds_and_crates_narrow_it() {
    assert_eq!(found("expire", |options| options.kinds = vec![Kind::Struct]), ["Store: Holds the keys that expire."]);
    let in_std = |options: &mut SearchOptions| (options.crates, options.text) = (vec!["std".to_owned()], false);
    assert_eq!(found("BinaryHeap", in_std)[0], "BinaryHeap");
    assert!(!found("expire_keys", in_std).contains(&"expire_keys".to_owned()));

    let (fixture, mut options) = (Fixture::new(CODE), SearchOptions::default());
    options.crates = vec!["fixtur".to_owned()];
    let answer = fixture.open().search("Store", &options);
    assert_eq!((answer.status, answer.candidates), (Status::Unknown, vec!["fixture".to_owned()]));
}

#[test]
fn a_phrase_or_a_quoted_word_is_found_in_strings() {
    let found_in_string = ["fail: pub fn fail() { panic!(\"No room in the store\") } // no room in the store"];
    assert_eq!(found("no room in", |_| {}), found_in_string);
    assert_eq!(found("no room in 17", |_| {}), found_in_string);
    assert_eq!(found("store", |_| {}), ["Store"]);
    assert_eq!(found("\"store\"", |options| options.kinds = vec![Kind::Function]), found_in_string);
}

#[test]
fn docs_that_a_cfg_attr_includes_are_searched() {
    let code =
        "#[cfg_attr(all(), doc = include_str!(\"notes.md\"))]\npub struct Store;\n//- src/notes.md\nKeeps walnuts dry.";
    let (fixture, mut options) = (Fixture::new(code), SearchOptions::default());
    options.text = true;
    let found = fixture.open().search("walnuts", &options).results.remove(0);
    assert_eq!(Vec::from_iter(found.in_text.iter().map(|it| it.text.as_str())), ["Keeps walnuts dry."]);
}
