//! Warnings in the editor.

use serde_json::json;

use super::client::{Client, range};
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
