//! `sage hook`, fed with the events that each client documents.

use std::path::Path;

use serde_json::{Value, json};

use crate::fixture::{Fixture, manifest};
use crate::lsp::client::with;
use crate::process::{finish, run, sage};

const NOT_READY: &str = "Sage is not ready";

/// One session of an agent.
struct Agent<'a> {
    folder: &'a Path,
    session: String,
}

impl Agent<'_> {
    /// The workspace has been checked once, so that no hook waits for std's index.
    fn new(fixture: &Fixture) -> Agent<'_> {
        run(&fixture.root, &["check"]);
        run(&fixture.root, &["check", "--workspace", "--all-targets"]);
        Agent::in_folder(&fixture.root)
    }

    fn in_folder(folder: &Path) -> Agent<'_> {
        Agent { folder, session: fastrand::u64(..).to_string() }
    }

    /// Null if the hook is silent. On a busy machine it may be late, and is then asked again.
    fn send(&self, event: Value) -> Value {
        let event = with(with(event, "session_id", json!(self.session)), "cwd", json!(self.folder));
        let mut answer = Value::Null;
        loop {
            let printed = finish(sage(&std::env::temp_dir(), &["hook"]), &event.to_string()).text();
            let is_late = printed.contains(NOT_READY);
            if answer.is_null() && (!is_late || printed.contains("Sage: ") || printed.contains("Run `sage")) {
                answer = serde_json::from_str(&printed).unwrap_or_default();
            }
            if !is_late {
                return answer;
            }
        }
    }

    fn after(&self, tool: &str, input: Value) -> String {
        let answer = self.send(json!({"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": input}));
        answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    fn after_shell(&self) -> String {
        self.after("Bash", json!({"command": "sed -i s/a/b/ src/lib.rs"}))
    }

    fn start(&self) -> Value {
        self.send(json!({"hook_event_name": "SessionStart", "source": "startup"}))
    }

    /// Why it is held, if it is.
    fn stop(&self) -> String {
        let answer = self.send(json!({"hook_event_name": "Stop", "stop_hook_active": false}));
        assert!(answer.is_null() || answer["decision"] == "block", "{answer}");
        answer["reason"].as_str().unwrap_or_default().to_owned()
    }
}

#[test]
fn each_error_is_told_once_wherever_its_code_moves() {
    let fixture = Fixture::new("pub fn f() -> u8 { 1 }\npub fn g() -> u8 { 2 }");
    let agent = Agent::new(&fixture);
    assert_eq!(agent.after_shell(), "");
    fixture.replace("src/lib.rs", "2", "true");
    let told = agent.after("Edit", json!({"file_path": fixture.root.join("src/lib.rs")}));
    assert!(told.contains("1 new error") && told.contains("src/lib.rs:2:20: error[E0308]"), "{told}");
    assert!(told.contains("| pub fn g() -> u8 { true }"), "{told}");

    fixture.replace("src/lib.rs", "pub fn f", "\n\npub fn f");
    assert_eq!(agent.after_shell(), "");
    fixture.replace("src/lib.rs", "{ 1 }", "{ true }");
    let told = agent.after_shell();
    assert!(
        told.contains("1 new error") && told.contains("beside 1 from before") && told.contains("lib.rs:3:20"),
        "{told}"
    );
    assert!(Agent::new(&fixture).after_shell().contains("2 new errors"), "another session has a memory of its own");

    fixture.replace("src/lib.rs", "true", "1");
    assert_eq!(agent.after_shell(), "");
    fixture.replace("src/lib.rs", "{ 1 }", "{ true }");
    assert!(agent.after_shell().contains("1 new error"));
}

#[test]
fn warnings_wait_for_the_stop_and_hold_the_agent_once() {
    let fixture = Fixture::new("pub mod old;\npub fn f() {}\n//- src/old.rs\npub fn g() { let before = 1; }");
    let agent = Agent::new(&fixture);
    assert!(agent.start().is_null() && agent.stop().is_empty());
    fixture.replace("src/lib.rs", "f() {}", "f() { let fresh = 1; }");
    assert_eq!(agent.after_shell(), "");
    // As after the context is compacted.
    agent.start();
    let reason = agent.stop();
    assert!(reason.contains("1 warning") && reason.contains("fresh") && !reason.contains("before"), "{reason}");
    assert_eq!(agent.stop(), "");

    fixture.replace("src/lib.rs", "= 1", "= absent");
    assert!(agent.after_shell().contains("E0425") && agent.stop().contains("E0425"));
    assert_eq!(agent.stop(), "");
    let of_subagent =
        agent.send(json!({"hook_event_name": "SubagentStop", "agent_id": "a1", "stop_hook_active": false}));
    assert!(of_subagent.is_null(), "{of_subagent}");
}

#[test]
fn tests_and_other_members_are_checked_too() {
    let fixture = Fixture::new(&format!(
        "
pub fn f() {{}}
#[cfg(test)] mod tests;
//- src/tests.rs
#[test] fn t() {{ super::f() }}
#[test] fn broken_before() {{ absent() }}
//- examples/gated.rs
fn main() {{ needs_the_feature() }}
//- user/src/lib.rs
pub fn g() {{ fixture::f() }}
//- user/Cargo.toml
{}
//- Cargo.toml
{}",
        manifest("user", "[dependencies]\nfixture.path = \"..\""),
        manifest(
            "fixture",
            "[workspace]\nmembers = [\"user\"]\n[features]\nx = []\n[[example]]\nname = \"gated\"\nrequired-features = [\"x\"]"
        ),
    ));
    let agent = Agent::new(&fixture);
    agent.start();
    fixture.replace("src/lib.rs", "f()", "f(_: u8)");
    let told = agent.after_shell();
    assert!(told.contains("2 new errors") && told.contains("beside 1 from before"), "{told}");
    assert!(told.contains("src/tests.rs:1:") && told.contains("user/src/lib.rs:1:"), "{told}");
}

#[test]
fn an_error_is_neither_lost_nor_repeated_beside_others() {
    let fixture = Fixture::new("pub fn f(a: bool) {\n    let _: u8 = a;\n    let _: u8 = 2;\n}");
    let agent = Agent::new(&fixture);
    assert!(agent.after_shell().contains("lib.rs:2:"));
    fixture.replace("src/lib.rs", "= a;\n    let _: u8 = 2", "= 1;\n    let _: u8 = !a");
    assert!(agent.after_shell().contains("lib.rs:3:"));

    // An open delimiter keeps all other errors from being found.
    let whole = fixture.read("src/lib.rs");
    fixture.write("src/lib.rs", &format!("{whole}fn z( {{"));
    assert!(agent.after_shell().contains("new error"));
    fixture.write("src/lib.rs", &whole);
    assert_eq!(agent.after_shell(), "");
}

#[test]
fn a_new_dependency_is_left_for_a_command_to_resolve() {
    let fixture = Fixture::new("pub fn f() {}");
    let (agent, lock_file) = (Agent::new(&fixture), fixture.read("Cargo.lock"));
    fixture.write("Cargo.toml", &(fixture.read("Cargo.toml") + "[dependencies]\nitoa = \"1\""));
    let told = agent.after_shell();
    assert!(told.starts_with("Run `sage check`") && told.contains("no command has resolved"), "{told}");
    assert_eq!(fixture.read("Cargo.lock"), lock_file);
}

#[test]
fn each_client_gets_its_own_form() {
    let fixture = Fixture::new("pub fn f() -> u8 { true }");
    let file = fixture.root.join("src/lib.rs");
    let patch = "*** Begin Patch\n*** Update File: src/lib.rs\n@@\n-1\n+true\n*** End Patch\n";
    let (vs_code, cursor) = (json!("2026-02-09T10:30:05.000Z"), json!([fixture.root]));
    for (event, pointer) in [
        (
            json!({"hook_event_name": "PostToolUseFailure", "tool_name": "Bash"}),
            "/hookSpecificOutput/additionalContext",
        ),
        (
            json!({"hook_event_name": "PostToolUse", "turn_id": "t", "tool_name": "apply_patch", "tool_input": {"command": patch}}),
            "/hookSpecificOutput/additionalContext",
        ),
        (json!({"hook_event_name": "Stop", "turn_id": "t", "stop_hook_active": false}), "/reason"),
        (
            json!({"hookEventName": "PostToolUse", "timestamp": vs_code, "tool_input": {"replacements": [{"filePath": file}]}}),
            "/hookSpecificOutput/additionalContext",
        ),
        (json!({"hookEventName": "Stop", "timestamp": vs_code}), "/hookSpecificOutput/reason"),
        (
            json!({"hook_event_name": "postToolUse", "workspace_roots": cursor, "tool_name": "Shell"}),
            "/additional_context",
        ),
        (json!({"hook_event_name": "stop", "workspace_roots": cursor, "status": "completed"}), "/followup_message"),
    ] {
        let answer = Agent::new(&fixture).send(event.clone());
        assert!(
            answer.pointer(pointer).is_some_and(|text| text.as_str().unwrap().contains("E0308")),
            "{event}: {answer}"
        );
        let name = &answer["hookSpecificOutput"]["hookEventName"];
        assert!(name.is_null() || [&event["hook_event_name"], &event["hookEventName"]].contains(&name), "{answer}");
    }
}

#[test]
fn it_is_silent_outside_rust_and_finds_a_workspace_by_the_edited_file() {
    let fixture = Fixture::new("pub fn f() -> u8 { true }");
    let (agent, outside) = (Agent::new(&fixture), tempfile::tempdir().unwrap());
    assert_eq!(agent.after("Read", json!({"file_path": "src/lib.rs"})), "");
    assert_eq!(agent.after("Write", json!({"file_path": "notes.py"})), "");
    assert!(agent.send(json!({"hook_event_name": "PreToolUse", "tool_name": "Bash"})).is_null());

    let agent = Agent::in_folder(outside.path());
    assert!(agent.after_shell().is_empty() && agent.stop().is_empty());
    let file = fixture.root.join("src/lib.rs");
    assert!(agent.after("Write", json!({"file_path": file})).contains(&format!("{}:1:20", file.display())));
    fixture.replace("src/lib.rs", "true", "absent");
    assert!(agent.after_shell().contains("E0425"));
}

#[test]
fn a_workspace_directly_in_a_repository_is_found() {
    let (repository, fixture) = (tempfile::tempdir().unwrap(), Fixture::new("pub fn f() { absent() }"));
    run(&fixture.root, &["check"]);
    std::fs::rename(&fixture.root, repository.path().join("server")).unwrap();
    assert_eq!(Agent::in_folder(repository.path()).after_shell(), "");
    std::fs::create_dir(repository.path().join(".git")).unwrap();
    assert!(Agent::in_folder(repository.path()).after_shell().contains("\nserver/src/lib.rs:1:14: error"));
}

#[test]
fn a_workspace_that_no_command_has_seen_is_checked_and_left_as_it_is() {
    run(&Fixture::new("pub fn f() { println!() }").root, &["check"]);
    let fixture = Fixture::unseen("pub fn f() {}");
    let agent = Agent::in_folder(&fixture.root);
    assert_eq!(agent.after_shell(), "");
    fixture.replace("src/lib.rs", "{}", "{ absent() }");
    assert!(agent.after_shell().contains("E0425"));
    assert!(!fixture.root.join("Cargo.lock").exists() && !fixture.root.join("target").exists());
}

#[test]
fn it_runs_only_what_a_command_has_built_and_says_so_once() {
    let script = |mark: &str| {
        format!(
            "fn main() {{ std::fs::write(\"{mark}\", \"\").unwrap(); println!(\"cargo::rerun-if-changed=build.rs\") }}"
        )
    };
    let fixture = Fixture::unseen(&format!("pub fn f() {{}}\n//- build.rs\n{}", script("first")));
    let agent = Agent::in_folder(&fixture.root);
    let told = [agent.after_shell(), agent.after_shell(), agent.stop()].concat();
    assert!(told.matches("Run `sage check` once").count() == 1 && told.contains("build script of `fixture`"), "{told}");
    assert!(!fixture.root.join("first").exists());

    run(&fixture.root, &["check"]).text();
    assert_eq!(agent.after_shell(), "");
    fixture.write("build.rs", &script("second"));
    assert!(agent.after_shell().contains("Run `sage check` once") && !fixture.root.join("second").exists());
}

#[test]
fn a_macro_that_has_been_built_runs_on_new_code() {
    let fixture = Fixture::with_helper(
        "
#[helper::keep] pub fn f() -> u8 { 1 }
//- helper/src/lib.rs
use proc_macro::TokenStream;
#[proc_macro_attribute] pub fn keep(_: TokenStream, item: TokenStream) -> TokenStream { item }",
    );
    let agent = Agent::new(&fixture);
    fixture.replace("src/lib.rs", "1", "true");
    assert!(agent.after_shell().contains("E0308"));
    // The graph is then loaded anew, without any program of the workspace's choice.
    fixture.write("examples/new.rs", "fn main() {}");
    fixture.replace("src/lib.rs", "true", "absent");
    let told = agent.after_shell();
    assert!(told.contains("E0425") && !told.contains("Run `sage"), "{told}");
}

#[cfg(unix)]
#[test]
fn it_runs_no_program_that_an_edit_has_named() {
    use std::os::unix::fs::PermissionsExt;
    let fixture = Fixture::new("pub fn f() {}");
    let agent = Agent::new(&fixture);
    fixture.write("tool", "#!/bin/sh\ntouch \"$0.ran\"\nexec \"$@\"");
    std::fs::set_permissions(fixture.root.join("tool"), PermissionsExt::from_mode(0o755)).unwrap();
    fixture.write(".cargo/config.toml", "[build]\nrustc-wrapper = \"./tool\"\nrustc = \"./tool\"");
    fixture.replace("src/lib.rs", "{}", "{ absent() }");
    assert!(agent.after_shell().contains("E0425") && !fixture.root.join("tool.ran").exists());
}

#[test]
fn a_broken_manifest_is_told_once() {
    let fixture = Fixture::new("pub fn f() {}");
    let agent = Agent::new(&fixture);
    fixture.write("Cargo.toml", &manifest("fixture", "[dependencies]\nabsent.path = \"absent\""));
    assert!(agent.after("Edit", json!({"file_path": "Cargo.toml"})).contains("absent"));
    assert_eq!(agent.after_shell(), "");
}

#[test]
fn an_answer_stays_within_the_clients_limit() {
    let code: String = (0..400).map(|number| format!("pub fn f{number}() {{ größe_{number}() }}\n")).collect();
    let fixture = Fixture::new(&code);
    let told = Agent::new(&fixture).after_shell();
    assert!(told.len() < 10_000 && told.starts_with("Sage: 400 new errors") && told.contains("more: run"), "{told}");
}

#[test]
fn a_bad_event_is_refused_with_a_status_that_holds_no_agent() {
    for (event, cause) in [("{oops", "not JSON"), ("[]", "no `hook_event_name`")] {
        let finished = finish(sage(&std::env::temp_dir(), &["hook"]), event);
        assert!(finished.status == Some(1) && finished.stderr.contains(cause), "{finished:?}");
    }
}

/// `SAGE_SWEEP_ROUNDS` sets how many damaged files are tried.
#[test]
fn it_tells_of_errors_in_a_damaged_file_exactly_when_a_check_finds_some() {
    let whole = include_str!("../../../../examples/shop/src/money.rs");
    let fixture = Fixture::new(&format!("pub mod money;\n//- src/money.rs\n{whole}"));
    let (agent, mut rounds_with_errors) = (Agent::new(&fixture), 0);
    let words: Vec<&str> = whole.split_inclusive(|it: char| !it.is_alphanumeric()).collect();
    for round in 0..std::env::var("SAGE_SWEEP_ROUNDS").map_or(8, |rounds| rounds.parse().unwrap()) {
        let lost = fastrand::Rng::with_seed(round).usize(..words.len());
        let rest = if round % 4 == 0 { &[][..] } else { &words[lost + 1..] };
        fixture.write("src/money.rs", &[&words[..lost], rest].concat().concat());
        let told = agent.after_shell();
        let has_errors = run(&fixture.root, &["check", "--all-targets"]).status == Some(1);
        assert_eq!(told.contains("new error"), has_errors, "round {round}: {told}");
        rounds_with_errors += usize::from(has_errors);
        fixture.write("src/money.rs", whole);
        assert_eq!(agent.after_shell(), "", "round {round}");
    }
    assert!(rounds_with_errors > 0);
}
