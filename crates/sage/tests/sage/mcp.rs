//! `sage mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::fixture::Fixture;
use crate::lsp::client::each;
use crate::process::sage;

struct Client {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Client {
    fn new(fixture: &Fixture, flags: &[&str]) -> Client {
        let mut process = sage(&fixture.root, &[&["mcp", "--wait=300"], flags].concat()).spawn().unwrap();
        let mut client = Client { output: BufReader::new(process.stdout.take().unwrap()), process };
        let who = json!({"name": "test", "version": "0"});
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": who}));
        client.write(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        client
    }

    fn write(&mut self, line: &str) {
        writeln!(self.process.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn exchange(&mut self, line: &str) -> Value {
        self.write(line);
        let mut reply = String::new();
        self.output.read_line(&mut reply).unwrap();
        serde_json::from_str(&reply).unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.exchange(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string())
    }

    /// The text, and the whole result.
    fn call(&mut self, name: &str, arguments: Value) -> (String, Value) {
        let result = self.ask("tools/call", json!({"name": name, "arguments": arguments}))["result"].take();
        (result["content"][0]["text"].as_str().unwrap().to_owned(), result)
    }

    #[track_caller]
    fn refusal(&mut self, name: &str, arguments: Value) -> String {
        let (text, result) = self.call(name, arguments);
        assert_eq!(result["isError"], true, "{text}");
        text
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes its input first, and that alone must end it.
        _ = self.process.wait();
    }
}

#[test]
fn an_answer_names_its_root_and_follows_the_disk_the_folder_and_the_features() {
    let fixture = Fixture::new("pub fn f() {}\n#[cfg(feature = \"extra\")] pub fn g() {}");
    let other = Fixture::new("\n\npub fn f() {}");
    // With no idle time, the second run closes each workspace after every call.
    for flags in [&[][..], &["--idle=0"]] {
        let mut client = Client::new(&fixture, flags);
        let (text, result) = client.call("definition", json!({"targets": ["f"]}));
        let address = result["structuredContent"]["results"][0]["targets"][0]["address"].as_str().unwrap();
        let found = format!("function fixture::f [{address}]");
        assert_eq!(text, format!("root: {}\nsrc/lib.rs:1:8: {found}", fixture.root.display()));
        assert_eq!(result["structuredContent"]["results"][0]["targets"][0]["line"], 1);
        for line in 2..5 {
            other.write("src/lib.rs", &format!("{}pub fn f() {{}}", "\n".repeat(line - 1)));
            let (text, _) = client.call("definition", json!({"targets": address, "workspace": other.root}));
            assert_eq!(text, format!("root: {}\nsrc/lib.rs:{line}:8: {found}", other.root.display()));
        }
        assert!(client.refusal("hover", json!({"targets": ["src/lib.rs:2:g"]})).contains("feature = \"extra\""));
        assert!(
            client
                .call("hover", json!({"targets": ["src/lib.rs:2:g"], "features": ["extra"]}))
                .0
                .contains("pub fn g()")
        );
    }
}

#[test]
fn a_long_answer_comes_in_pages_that_miss_nothing() {
    let fixture = Fixture::new(&(0..200).map(|number| format!("fn f{number}() {{}}\n")).collect::<String>());
    let mut client = Client::new(&fixture, &[]);
    let (mut offset, mut lines, mut entries) = (json!(0), 0, Vec::new());
    while !offset.is_null() {
        let (text, mut result) =
            client.call("show", json!({"targets": ["src/lib.rs"], "view": "outline", "offset": offset}));
        offset = result["structuredContent"]["next_offset"].take();
        assert_eq!(text.contains(&format!("of 200; call again with offset {offset}")), !offset.is_null(), "{text}");
        assert!(text.lines().count() <= 82);
        lines += text.lines().filter(|line| line.starts_with("src/lib.rs")).count();
        entries
            .extend(result["structuredContent"]["results"].as_array().unwrap().iter().map(|item| item["line"].clone()));
    }
    assert_eq!((lines, json!(entries)), (200, (1..=200).collect()));
}

#[test]
fn errors_in_the_code_are_an_answer() {
    let fixture = Fixture::new("pub fn f() -> u8 { true }");
    let (text, result) = Client::new(&fixture, &[]).call("check", json!({}));
    assert!(text.contains("src/lib.rs:1:20: error[E0308]"), "{text}");
    assert_eq!(
        (&result["isError"], &result["structuredContent"]["results"][0]["code"]),
        (&json!(false), &json!("E0308"))
    );
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let fixture = Fixture::new("pub fn f() {}");
    let mut client = Client::new(&fixture, &[]);
    assert_eq!(client.exchange("{oops")["error"]["code"], -32700);
    assert_eq!(client.exchange(r#"{"jsonrpc": "2.0", "id": 7}"#)["error"]["code"], -32600);
    assert_eq!(client.ask("tools/call", json!({"name": "nothing"}))["error"]["code"], -32602);
    assert_eq!(client.refusal("hover", json!({})), "`targets` is missing");
    assert!(client.refusal("hover", json!({"targets": ["f"], "worktree": "x"})).contains("no parameter `worktree`"));
    assert!(client.refusal("hover", json!({"targets": ["f"], "workspace": "absent"})).contains("cannot open"));
    assert!(client.refusal("hover", json!({"targets": ["-"]})).contains("standard input"));
    assert!(client.refusal("hover", json!({"targets": ["--help"]})).contains("is not a target"));
    assert_eq!(client.call("hover", json!({"targets": ["f"]})).1["isError"], false);
}

#[test]
fn a_tool_writes_only_when_asked_and_in_a_named_worktree() {
    let fixture = Fixture::new("pub fn f() { f() }\n//- .git/worktrees/other/HEAD\n");
    let mut client = Client::new(&fixture, &[]);
    let tools = client.ask("tools/list", json!({}))["result"]["tools"].take();
    let writers = tools.as_array().unwrap().iter().filter(|tool| tool["annotations"]["readOnlyHint"] != true);
    assert_eq!(writers.map(|tool| &tool["name"]).collect::<Vec<_>>(), ["rename", "move", "signature", "delete", "fix"]);
    assert!(client.call("references", json!({"targets": ["f"]})).0.contains("src/lib.rs:1:14: call"));

    assert!(client.call("rename", json!({"symbol": "f", "name": "g"})).0.contains("+pub fn g() { g() }"));
    assert!(client.refusal("rename", json!({"symbol": "f", "name": "g", "write": true})).contains("several worktrees"));
    assert_eq!(fixture.read("src/lib.rs"), "pub fn f() { f() }\n");
    client.call("rename", json!({"symbol": "f", "name": "g", "write": true, "workspace": "."}));
    assert_eq!(fixture.read("src/lib.rs"), "pub fn g() { g() }\n");
}

#[test]
fn each_edit_gives_its_diff_before_it_is_asked_to_write() {
    let fixture = Fixture::new("mod inner {}\n\npub fn f(_: Duration) {}\n\nfn spare() {}");
    let mut client = Client::new(&fixture, &[]);
    for (tool, mut arguments, line) in [
        ("fix", json!({}), "+use std::time::Duration;"),
        ("signature", json!({"symbol": "f", "add": ["a: u8", "b: (u8, u8)"]}), "+pub fn f(_: Duration, a: u8, b: (u8"),
        ("move", json!({"symbols": ["spare"], "module": "inner"}), "+    fn spare() {}"),
        ("delete", json!({"symbols": ["spare"]}), "-    fn spare() {}"),
    ] {
        let (before, diff) = (fixture.read("src/lib.rs"), client.call(tool, arguments.clone()).0);
        assert!(diff.contains(line) && fixture.read("src/lib.rs") == before, "{diff}");
        arguments["write"] = json!(true);
        client.call(tool, arguments);
        assert_eq!(fixture.read("src/lib.rs").contains(&line[1..]), line.starts_with('+'), "{tool}");
    }
}

#[test]
fn a_check_that_could_not_tell_is_an_answer_with_its_places() {
    let fixture = Fixture::new(
        "const fn four() -> usize { 4 + std::panic::Location::caller().line() as usize / 100 }\npub fn f(a: [u8; four()]) -> [u8; 4] { a }",
    );
    let (text, result) = Client::new(&fixture, &[]).call("check", json!({}));
    assert!(text.contains("src/lib.rs:2:18: not checked") && result["isError"] == false, "{result}");
    assert_eq!(result["structuredContent"]["results"][0]["span"]["line"], 2);
}

#[test]
fn a_check_tells_where_a_value_moved() {
    let fixture = Fixture::new("pub fn f(a: String) {\n    drop(a);\n    drop(a);\n}");
    let (text, result) = Client::new(&fixture, &[]).call("check", json!({}));
    assert!(text.contains("E0382") && text.contains("value moved here"), "{result}");
}

#[test]
fn warnings_come_last_in_a_field_of_their_own() {
    let fixture = Fixture::new("pub fn f() { 'a: {} }\npub fn g() { absent() }");
    let mut client = Client::new(&fixture, &[]);
    let (text, result) = client.call("check", json!({}));
    assert!(text.find("error[E0425]").unwrap() < text.find("warning[unused_labels]").unwrap(), "{text}");
    let codes = |result: &Value, field: &str| each(&result["structuredContent"][field], "code");
    assert_eq!([codes(&result, "results"), codes(&result, "warnings")], [["E0425"], ["unused_labels"]]);
    let (text, first) = client.call("check", json!({"limit": 1}));
    assert!(codes(&first, "results") == ["E0425"] && !text.contains("unused_labels"), "{first}");
    assert!(codes(&first, "warnings").is_empty());
    let (text, without) = client.call("check", json!({"no_warnings": true}));
    assert!(!text.contains("warning") && without["structuredContent"]["warnings"].is_null(), "{without}");
}
