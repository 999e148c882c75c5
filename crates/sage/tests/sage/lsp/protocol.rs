//! The server's life, and input that breaks the rules.

use serde_json::json;

use super::client::{Client, range, with};
use crate::fixture::Fixture;

#[test]
fn malformed_input_gets_the_protocols_errors_and_the_server_goes_on() {
    let fixture = Fixture::new("fn /*@f*/f() { /*@call*/f() }");
    let mut client = Client::spawn(&fixture, &["lsp", "--wait=300"]);
    assert_eq!(client.fail("textDocument/hover", client.at("f"))["code"], -32002);
    client.initialize(json!({}));
    for (body, code) in [("{oops", -32700), ("[]", -32600), (r#"{"id": 1.5, "method": "shutdown"}"#, -32600)] {
        client.write(body);
        assert_eq!(client.wait_for(|message| message["error"].is_object())["error"]["code"], code, "{body}");
    }
    std::io::Write::write_all(client.input.as_mut().unwrap(), b"Content-Length: 99999999999999\r\n\r\n").unwrap();
    assert_eq!(client.wait_for(|message| message["error"].is_object())["error"]["code"], -32700);
    assert_eq!(client.fail("textDocument/nothing", json!({}))["code"], -32601);
    assert_eq!(client.fail("textDocument/definition", client.document("src/lib.rs"))["code"], -32602);
    let far = with(client.document("src/lib.rs"), "position", json!({"line": u32::MAX, "character": u32::MAX}));
    assert_eq!(client.ask("textDocument/completion", far)["items"], json!([]));
    assert_eq!(client.places("definition", client.at("call")), [fixture.place("f")]);

    client.ask("shutdown", json!(null));
    assert_eq!(client.fail("textDocument/hover", client.at("f"))["code"], -32600);
    client.notify("exit", json!(null));
    assert_eq!(client.process.wait().unwrap().code(), Some(0));
}

#[test]
fn positions_and_changes_count_in_the_negotiated_encoding() {
    let fixture = Fixture::new("");
    for (encoding, crab) in [("utf-8", 4), ("utf-16", 2), ("utf-32", 1)] {
        let mut client = Client::with(&fixture, json!({"general": {"positionEncodings": [encoding]}}));
        client.open("src/lib.rs", "/*🦀*/fn a() {}\r\nfn b() { /*🦀*/ }\r\n");
        let rename = json!({"range": range((0, crab + 7), (0, crab + 8)), "text": "go"});
        let call = json!({"range": range((1, crab + 13), (1, crab + 13)), "text": "go()"});
        client.change("src/lib.rs", json!([rename, call]));
        let params = with(client.document("src/lib.rs"), "position", json!({"line": 1, "character": crab + 13}));
        let found = client.ask("textDocument/definition", params);
        assert_eq!(found[0]["range"], range((0, crab + 7), (0, crab + 9)), "{encoding}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_request_behind_a_build_script_is_told_so_and_the_script_goes_with_the_client() {
    let fixture = Fixture::new(
        r#"
fn f() { /*@call*/f() }
//- build.rs
fn main() {
    std::fs::write("started.tmp", std::process::id().to_string()).unwrap();
    std::fs::rename("started.tmp", "started").unwrap();
    std::thread::sleep(std::time::Duration::from_secs(200));
}"#,
    );
    let mut client = Client::spawn(&fixture, &["lsp", "--wait=1"]);
    client.initialize(json!({"window": {"workDoneProgress": true}}));
    while !fixture.root.join("started").exists() {
        let error = client.fail("textDocument/definition", client.at("call"));
        assert!(error["message"].as_str().unwrap().contains("still "), "{error}");
    }
    let error = client.fail("textDocument/definition", client.at("call"));
    assert!(error["message"].as_str().unwrap().contains("build scripts: fixture"), "{error}");
    assert_eq!(client.notice("$/progress")["value"]["kind"], "begin");

    let id = client.send("textDocument/hover", client.at("call"));
    client.notify("$/cancelRequest", json!({"id": id}));
    assert_eq!(client.reply_to(id)["error"]["code"], -32800);

    let status = format!("/proc/{}/status", fixture.read("started"));
    let is_running = || std::fs::read_to_string(&status).is_ok_and(|status| !status.contains("(zombie)"));
    assert!(is_running());
    drop(client);
    let has_gone = (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        !is_running()
    });
    assert!(has_gone);
}
