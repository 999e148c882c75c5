//! A cache that is half written, damaged, shared, copied or full.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::Path;

use fastrand::Rng;

use super::{Subject, rounds};
use crate::lsp::client::Client;
use crate::process::{finish, limited};

#[test]
fn a_process_that_is_killed_while_it_writes_leaves_nothing_wrong() {
    let subject = Subject::new();
    subject.assert_answers();
    for mut random in rounds(8) {
        let area = if random.u8(..4) == 0 { "workspaces" } else { "index" };
        // A file is counted from the moment that it is begun.
        let fatal_count = random.usize(1..=subject.stored(area).len());
        fs::remove_dir_all(subject.cache.join(area)).unwrap();
        let mut child = subject.check().spawn().unwrap();
        while subject.stored(area).len() < fatal_count && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        subject.assert_answers();
    }
}

/// In place, so that a process which has the file mapped sees it.
fn damage(file: &Path, random: &mut Rng) {
    let Ok(opened) = fs::File::options().read(true).write(true).open(file) else { return };
    let length = opened.metadata().unwrap().len();
    match random.u8(..4) {
        0 => fs::remove_file(file).unwrap(),
        1 => opened.set_len(random.u64(..=length)).unwrap(),
        _ => {
            for _ in 0..random.u64(..=length / 16).max(1).min(length) {
                let (mut byte, offset) = ([0], random.u64(..length));
                opened.read_exact_at(&mut byte, offset).unwrap();
                opened.write_all_at(&[byte[0] ^ random.u8(1..)], offset).unwrap();
            }
        }
    }
}

fn damage_some(subject: &Subject, areas: &[&str], random: &mut Rng) {
    for file in areas.iter().flat_map(|area| subject.stored(area)) {
        if random.bool() {
            damage(&file, random);
        }
    }
}

#[test]
fn damage_between_runs_changes_no_answer() {
    let subject = Subject::new();
    subject.assert_answers();
    for mut random in rounds(8) {
        let areas = if random.u8(..4) == 0 { &["index", "workspaces"][..] } else { &["index"] };
        damage_some(&subject, areas, &mut random);
        subject.assert_answers();
    }
}

#[test]
fn damage_between_a_servers_requests_changes_no_answer() {
    let subject = Subject::new();
    let mut client = Client::of(&subject.fixture, subject.command(&["lsp", "--wait=300"]));
    client.initialize(serde_json::json!({"textDocument": {"diagnostic": {}}}));
    for mut random in rounds(12) {
        // Another type each time, so that the answer is not in the server's memory.
        let n = random.usize(100..400);
        let text = format!("pub fn last(value: published::Type{n}) -> bool {{ value.get{n}() }}");
        subject.fixture.write("src/part.rs", &text);
        assert_eq!(
            client.places("definition", client.at("last")),
            [format!("vendor/published/src/lib.rs:{}:43", n + 1)]
        );
        assert_eq!(client.codes("src/part.rs"), ["E0308"]);
        // Work in the background is not between requests.
        client.ask("sage/stats", serde_json::json!({}));
        damage_some(&subject, &["index"], &mut random);
    }
}

#[test]
fn damage_between_an_agents_edits_hides_no_error_from_the_hook() {
    let subject = Subject::new();
    subject.assert_answers();
    let event = serde_json::json!({
        "hook_event_name": "PostToolUse", "tool_name": "Bash", "session_id": "one", "cwd": subject.fixture.root,
    });
    for (round, mut random) in rounds(6).enumerate() {
        damage_some(&subject, &["index"], &mut random);
        let n = random.usize(100..400);
        let text = format!("pub fn new{round}(value: published::Type{n}) -> bool {{ value.get{n}() }}");
        subject.fixture.write("src/part.rs", &text);
        // On a busy machine it may be late, and is then asked again.
        let mut answers = std::iter::repeat_with(|| finish(subject.command(&["hook"]), &event.to_string()).text());
        let told = answers.find(|told| told.contains("Sage: ") || !told.contains("Sage is not ready")).unwrap();
        assert!(told.contains("E0308") && told.contains(&format!("new{round}")), "{told}");
    }
}

#[test]
fn writes_that_fail_change_no_answer() {
    let subject = Subject::new();
    subject.assert_answers();
    let whole = subject.stored("index").len();
    for blocks in ["0", "8"] {
        fs::remove_dir_all(&subject.cache).unwrap();
        subject.assert_answers_with(|command| limited(&format!("-f {blocks}"), &command));
        assert!(subject.stored("index").len() < whole);
        subject.assert_answers();
    }
}

#[test]
fn eight_cold_processes_at_once_agree() {
    let subject = Subject::new();
    for _ in rounds(1) {
        _ = fs::remove_dir_all(&subject.cache);
        std::thread::scope(|scope| _ = [(); 8].map(|()| scope.spawn(|| subject.assert_answers())));
    }
}

#[test]
fn an_index_that_is_copied_to_another_cache_serves_another_checkout() {
    let (here, there) = (Subject::new(), Subject::new());
    here.assert_answers();
    fs::create_dir_all(there.cache.join("index")).unwrap();
    for file in here.stored("index") {
        fs::copy(&file, there.cache.join("index").join(file.file_name().unwrap())).unwrap();
    }
    let builds_an_index = |subject: &Subject| {
        let mut command = subject.check();
        command.env("SAGE_LOG", "info");
        finish(command, "").stderr.contains("indexing ")
    };
    drop(here);
    assert!(!builds_an_index(&there));
    there.assert_answers();
    fs::remove_dir_all(there.cache.join("index")).unwrap();
    assert!(builds_an_index(&there));
}

#[test]
fn the_index_keeps_under_its_limit() {
    let subject = Subject::new();
    subject.assert_answers();
    let unused = (0..8).map(|number| subject.cache.join(format!("index/{number:032}")));
    for file in unused.map(|path| fs::File::create(path).unwrap()) {
        file.set_len(300 << 10).unwrap();
        file.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    }
    let used: Vec<_> =
        subject.stored("index").into_iter().filter(|file| !file.to_string_lossy().contains("0000000")).collect();
    fs::remove_file(subject.cache.join("index/trimmed")).unwrap();

    let mut command = subject.command(&["check", "--features=extra"]);
    command.env("SAGE_CACHE_LIMIT_MB", "1");
    finish(command, "");
    let bytes: u64 = subject.stored("index").iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!(bytes <= 1 << 20 && used.iter().all(|file| file.exists()), "{bytes}");
}
