//! Each kind of request, once.

use serde_json::json;

use super::client::{Client, each, edited, range, with};
use crate::fixture::Fixture;

const SHAPES: &str = "
/// Has a size.
pub trait Shape { fn /*@declared*/area(&self, scale: u8, exact: bool) -> u8; }
pub struct /*@square*/Square { side: u8 }
impl Shape for Square { fn /*@defined*/area(&self, _: u8, _: bool) -> u8 { self.side } }
pub fn /*@total*/total(square: Square) -> u8 {
    let size = /*@variable*/square./*@call*/area(2, /*@argument*/true);
    size
}";

#[test]
fn navigation_and_reading_aids() {
    let fixture = Fixture::new(SHAPES);
    let symbols = json!({"hierarchicalDocumentSymbolSupport": true});
    let mut client = Client::with(&fixture, json!({"textDocument": {"documentSymbol": symbols}}));
    assert_eq!(client.places("definition", client.at("call")), [fixture.place("defined")]);
    assert_eq!(client.places("declaration", client.at("call")), [fixture.place("declared")]);
    assert_eq!(client.places("typeDefinition", client.at("variable")), [fixture.place("square")]);
    assert_eq!(client.ask("textDocument/hover", client.at("variable"))["contents"]["value"], "square: Square");

    let help = client.ask("textDocument/signatureHelp", client.at("argument"));
    assert_eq!(each(&help["signatures"][0]["parameters"], "label"), ["scale: u8", "exact: bool"]);
    assert_eq!(help["activeParameter"], 1);
    let hints =
        client.ask("textDocument/inlayHint", with(client.document("src/lib.rs"), "range", range((0, 0), (9, 0))));
    assert_eq!(each(&hints, "label"), [": u8", "scale:", "exact:"]);

    let outline = client.ask("textDocument/documentSymbol", client.document("src/lib.rs"));
    assert_eq!(each(&outline, "name"), ["Shape", "Square", "impl Shape for Square", "total"]);
    assert_eq!(outline[3]["range"], range((4, 0), (7, 1)));
}

#[test]
fn a_completion_brings_its_import_and_its_docs() {
    let fixture = Fixture::new("fn f() { let _: HashSe/*@here*/; }");
    let mut client = Client::new(&fixture);
    let list = client.ask("textDocument/completion", client.at("here"));
    let item = list["items"].as_array().unwrap().iter().find(|item| item["label"] == "HashSet").unwrap();
    let text = edited(&fixture.read("src/lib.rs"), &json!([item["additionalTextEdits"][0], item["textEdit"]]));
    assert_eq!(text, "use std::collections::HashSet;\n\nfn f() { let _: HashSet; }\n");
    let docs = client.ask("completionItem/resolve", item.clone())["documentation"]["value"].take();
    assert!(docs.as_str().unwrap().contains("hash set"), "{docs}");
}

#[test]
fn a_quick_fix_mends_the_error() {
    let fixture = Fixture::new("pub fn f(count: u8) -> u8 { coutn }");
    let mut client = Client::new(&fixture);
    assert_eq!(client.codes("src/lib.rs"), ["E0425"]);
    let fixes =
        client.ask("textDocument/codeAction", with(client.document("src/lib.rs"), "range", range((0, 29), (0, 29))));
    let edits = &fixes[0]["edit"]["changes"][client.uri("src/lib.rs")];
    assert_eq!(edited(&fixture.read("src/lib.rs"), edits), "pub fn f(count: u8) -> u8 { count }\n");
}

#[test]
fn imports_are_organised_and_fixed_in_unsaved_text() {
    let (fixture, text) = (Fixture::new(""), "use std::mem;\nuse std::fmt::Debug;\n\npub fn f(_: &dyn Debug) {}\n");
    let mut client = Client::new(&fixture);
    for (kind, before, after) in [
        ("source.organizeImports", text, &text[14..]),
        (
            "source.fixAll",
            "pub fn f(_: HashSet<u8>) {}\n",
            "use std::collections::HashSet;\n\npub fn f(_: HashSet<u8>) {}\n",
        ),
    ] {
        client.open("src/lib.rs", before);
        let params = with(client.document("src/lib.rs"), "range", range((0, 0), (0, 0)));
        let actions = client.ask("textDocument/codeAction", with(params, "context", json!({"only": [kind]})));
        assert_eq!(edited(before, &actions[0]["edit"]["changes"][client.uri("src/lib.rs")]), after, "{actions}");
    }
}

#[test]
fn a_borrow_error_has_related_information() {
    let fixture = Fixture::new("pub fn f(a: String) {\n    drop(a);\n    drop(a);\n}");
    let mut client = Client::new(&fixture);
    let error = &client.ask("textDocument/diagnostic", client.document("src/lib.rs"))["items"][0];
    let related = &error["relatedInformation"][0];
    assert_eq!((&error["code"], &error["range"]), (&json!("E0382"), &range((2, 9), (2, 10))));
    assert_eq!(
        (&related["message"], &related["location"]["range"]),
        (&json!("value moved here"), &range((1, 9), (1, 10)))
    );
}

#[test]
fn formatting_takes_unsaved_text_the_edition_and_the_configuration() {
    let fixture = Fixture::new("\n\n//- rustfmt.toml\ntab_spaces = 2");
    let mut client = Client::new(&fixture);
    let text = "struct Kept;\r\nasync fn f( ){g()}\r\n";
    client.open("src/lib.rs", text);
    let edits = client.ask("textDocument/formatting", client.document("src/lib.rs"));
    assert_eq!(edited(text, &edits), "struct Kept;\r\nasync fn f() {\r\n  g()\r\n}\r\n");
    assert_eq!(edits[0]["range"]["start"]["line"], 1);
    client.change("src/lib.rs", json!([{"text": "fn f( {"}]));
    assert_eq!(client.fail("textDocument/formatting", client.document("src/lib.rs"))["code"], -32803);
}

#[test]
fn uses_across_the_workspace() {
    let fixture = Fixture::new(SHAPES);
    let mut client = Client::new(&fixture);
    assert_eq!(client.places("references", client.at("declared")), [fixture.place("call")]);
    assert_eq!(client.places("implementation", client.at("declared")), [fixture.place("defined")]);
    assert_eq!(client.ask("textDocument/documentHighlight", client.at("variable")).as_array().unwrap().len(), 2);
    assert_eq!(each(&client.ask("workspace/symbol", json!({"query": "totl"})), "name"), ["total"]);
    let area = client.ask("textDocument/prepareCallHierarchy", client.at("call"))[0].take();
    let total = client.ask("callHierarchy/incomingCalls", json!({"item": area}))[0]["from"].take();
    assert_eq!(total["name"], "total");
    let callees = client.ask("callHierarchy/outgoingCalls", json!({"item": total}));
    assert_eq!(callees[0]["fromRanges"], json!([range((5, 22), (5, 26))]));
}

#[test]
fn a_rename_edits_and_moves_files_or_is_refused() {
    let fixture = Fixture::new("mod a;\nmod b {}\nuse /*@module*/a::S;\n//- src/a.rs\npub struct S;");
    let edits = json!({"documentChanges": true, "resourceOperations": ["rename"]});
    let mut client = Client::with(&fixture, json!({"workspace": {"workspaceEdit": edits}}));
    assert_eq!(client.ask("textDocument/prepareRename", client.at("module")), range((2, 4), (2, 5)));
    let changes =
        client.ask("textDocument/rename", with(client.at("module"), "newName", json!("c")))["documentChanges"].take();
    assert_eq!(edited(&fixture.read("src/lib.rs"), &changes[0]["edits"]), "mod c;\nmod b {}\nuse c::S;\n");
    assert_eq!(
        changes[1],
        json!({"kind": "rename", "oldUri": client.uri("src/a.rs"), "newUri": client.uri("src/c.rs")})
    );
    assert_eq!(client.fail("textDocument/rename", with(client.at("module"), "newName", json!("b")))["code"], -32803);
}
