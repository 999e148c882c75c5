//! Warnings in the output of `sage check`.

use crate::fixture::Fixture;
use crate::process::run;

const WARNED: &str = "pub fn f() { 'a: {} }\npub fn g() { 'b: {} }\n";

#[test]
fn each_format_gives_warnings_and_passes() {
    let fixture = Fixture::new(WARNED);
    let short = run(&fixture.root, &["check", "--message-format=short"]);
    assert_eq!(short.stderr, "no errors found in 2 bodies; 2 warnings\n");
    assert!(short.text().starts_with("src/lib.rs:1:14: warning[unused_labels]: unused label\nsrc/lib.rs:2:14"));
    let human = run(&fixture.root, &["check"]).text();
    assert!(human.contains("^^\n  |\n  = note: `#[warn(unused_labels)]` on by default"), "{human}");
    let objects = run(&fixture.root, &["check", "--message-format=json"]).objects();
    let message = &objects[0]["message"];
    assert_eq!([&message["level"], &message["code"]["code"]], ["warning", "unused_labels"]);
    assert_eq!(message["children"][0]["message"], "`#[warn(unused_labels)]` on by default");
    assert_eq!(objects[2]["success"], true);
}

#[test]
fn warnings_follow_errors_and_take_none_of_their_room() {
    let fixture = Fixture::new(&format!("{WARNED}#[deny(unused_labels)] pub fn h() {{ 'c: {{}} }}"));
    let limited = run(&fixture.root, &["check", "--message-format=short", "--limit=1"]);
    let expected = "src/lib.rs:3:37: error[unused_labels]: unused label\nsrc/lib.rs:1:14: warning[unused_labels]: \
        unused label\n… 1 of 2 warnings; --limit 0 lists them all\n";
    assert_eq!((limited.status, limited.stdout.as_str()), (Some(1), expected));
    let without = run(&fixture.root, &["check", "--message-format=short", "--no-warnings"]);
    assert_eq!((without.stdout.lines().count(), without.stderr.as_str()), (1, "1 error in 3 bodies\n"));
}

#[test]
fn a_warning_that_a_revision_had_is_not_new() {
    let fixture = Fixture::committed(WARNED);
    fixture.write("src/lib.rs", &format!("pub fn new() {{ 'a: {{}} }}\n{WARNED}"));
    let since = ["check", "--message-format=short", "--since=HEAD"];
    assert_eq!(run(&fixture.root, &since).text(), "src/lib.rs:1:16: warning[unused_labels]: unused label\n");
    assert_eq!(run(&fixture.root, &[&since[..], &["--no-warnings"]].concat()).text(), "");
}

#[test]
fn a_warning_is_printed_once_where_cargo_follows() {
    let finished = run(&Fixture::new(WARNED).root, &["check", "--then-cargo", "--offline", "--message-format=short"]);
    assert_eq!((finished.stdout + &finished.stderr).matches("unused label").count(), 2);
}
