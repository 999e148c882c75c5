//! `sage diff`, `sage affected` and `sage check --since`.

use crate::fixture::Fixture;
use crate::process::run;

#[test]
fn a_change_is_listed_and_its_tests_are_run() {
    let fixture = Fixture::committed(
        "pub fn one() -> u8 { 1 }\n#[test] fn is_one() { assert_eq!(one(), 1); }\n#[test] fn unrelated() {}",
    );
    fixture.replace("src/lib.rs", "{ 1 }", "{ 2 }");
    let sage = |arguments: &[&str]| run(&fixture.root, arguments);
    assert_eq!(
        sage(&["diff"]).text(),
        "src/lib.rs:1:8: body changed: function fixture::one\n1 change in Rust code since HEAD\n"
    );
    let change = sage(&["diff", "--json"]).objects()[0]["changes"][0].take();
    assert_eq!(sage(&["def", change["address"].as_str().unwrap()]).status, Some(0));
    let tested = sage(&["affected", "--run"]);
    assert!(tested.stdout.contains("test is_one ... FAILED") && !tested.stdout.contains("unrelated"), "{tested:?}");
    assert_eq!(tested.status, Some(1));
}

#[test]
fn only_new_errors_fail_and_a_bad_revision_cannot_run() {
    let fixture = Fixture::committed("fn old() -> u8 { true }");
    let checked = run(&fixture.root, &["check", "--since", "HEAD"]);
    assert!(checked.status == Some(0) && checked.stderr.contains("beside 1 that"), "{checked:?}");
    for command in [&["diff"][..], &["affected"], &["check", "--since"]] {
        let failed = run(&fixture.root, &[command, &["nowhere"]].concat());
        assert!(failed.status == Some(2) && failed.stderr.contains("`nowhere` is no revision"), "{failed:?}");
    }
}
