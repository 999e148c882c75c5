//! Warnings in the editor.

use serde_json::json;

use super::client::{Client, edited, range, with};
use crate::fixture::Fixture;

#[test]
fn a_warning_has_its_severity_and_its_tag() {
    let fixture = Fixture::new("pub fn f() { 'a: {} }");
    let mut client = Client::new(&fixture);
    let pulled = client.ask("textDocument/diagnostic", client.document("src/lib.rs"));
    let warning = &pulled["items"][0];
    assert_eq!(
        [&warning["severity"], &warning["tags"], &warning["range"]],
        [&json!(2), &json!([1]), &range((0, 13), (0, 15))]
    );
}

#[test]
fn a_warning_has_its_fix() {
    let text = "#![allow(bare_trait_object)]";
    let fixture = Fixture::new(text);
    let mut client = Client::new(&fixture);
    let params = with(client.document("src/lib.rs"), "range", range((0, 10), (0, 10)));
    let actions = client.ask("textDocument/codeAction", params);
    assert_eq!(edited(text, &actions[0]["edit"]["changes"][client.uri("src/lib.rs")]), "#![allow(bare_trait_objects)]");
}

#[test]
fn each_primary_span_is_marked() {
    let fixture = Fixture::new("#[warn(conflicting_repr_hints)] #[repr(u8, u16)] pub enum E { A }");
    assert_eq!(Client::new(&fixture).codes("src/lib.rs"), ["conflicting_repr_hints"; 2]);
}
