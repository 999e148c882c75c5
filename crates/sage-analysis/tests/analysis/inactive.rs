use sage_analysis::{Session, Status};

use crate::fixture::{Fixture, target};

const WORKSPACE: &str = r#"
#[cfg(feature = "extra")]
mod optional;
#[cfg(all(target_os = "wasi", not(feature = "extra")))]
fn /*@platform*/on_wasi() {}
fn active() {
    #[cfg(any(loom, miri))]
    /*@statement*/active();
}
#[cfg(not(test))]
fn /*@plain*/plain() { /*>plain*/plain() }
#[cfg(test)]
fn /*@test*/test() { /*>test*/test() }
//- src/optional.rs
pub fn /*@file*/hidden() {}"#;

#[test]
fn the_answer_names_the_condition_and_the_flag() {
    let fixture = Fixture::new(WORKSPACE);
    let session = fixture.open();
    for (text, condition, flag) in [
        (fixture.place("file"), r#"feature = "extra""#, "`--features extra`"),
        ("hidden", r#"feature = "extra""#, "`--features extra`"),
        (fixture.place("platform"), r#"target_os = "wasi""#, "`--target wasm32-wasip1`"),
        (fixture.place("statement"), "any(loom, miri)", "`--cfg loom`"),
    ] {
        let answer = session.definition(&target(text));
        let reason = answer.reason.unwrap_or_default();
        assert!(
            answer.status == Status::Unknown && reason.contains(condition) && reason.ends_with(flag),
            "{text}: {reason}"
        );
    }
}

#[test]
fn the_flag_does_turn_the_code_on() {
    let fixture = Fixture::new(WORKSPACE);
    let mut options = fixture.options();
    options.features.push("extra".into());
    options.cfg.push("loom".into());
    let session = Session::open(&fixture.root, &options).unwrap();
    assert_eq!(["file", "statement"].map(|mark| session.definition(&fixture.at(mark)).status), [Status::Found; 2]);
}

#[test]
fn code_on_either_side_of_cfg_test_is_active() {
    Fixture::new(WORKSPACE).check_definitions();
}
