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
        assert!(reason.contains(condition) && reason.ends_with(flag), "{text}: {reason}");
    }
}

#[test]
fn a_name_in_inactive_code_means_what_it_would_if_the_condition_held() {
    let fixture = Fixture::new(
        r#"#[cfg(unix)] fn /*@unix*/open() {}
        #[cfg(windows)] fn /*@windows*/open() {}
        #[cfg(windows)] fn user() { #[cfg(feature = "extra")] /*@call*/open(); /*@absent*/absent(); }"#,
    );
    let session = fixture.open();
    let answer = session.definition(&fixture.at("call"));
    assert_eq!(answer.results, session.definition(&fixture.at("windows")).results);
    assert_ne!(answer.results, session.definition(&fixture.at("unix")).results);
    assert!(answer.status == Status::Found && answer.reason.is_some_and(|reason| reason.contains("cfg(windows)")));
    assert_eq!(session.definition(&fixture.at("absent")).status, Status::Unknown);

    let mut options = fixture.options();
    options.assume_cfg = false;
    let narrow = Session::open(&fixture.root, &options).unwrap();
    assert_eq!(narrow.definition(&fixture.at("call")).results, answer.results);
    assert_eq!(narrow.definition(&fixture.at("absent")).status, Status::Unknown);
}

#[test]
fn without_a_pass_over_the_crate_an_inactive_module_hides_its_twin_and_edits_are_seen() {
    let fixture = Fixture::new(
        r#"#[cfg(unix)] mod system { pub fn open() {} }
        #[cfg(windows)] mod system { pub fn open() {} }
        #[cfg(windows)] #[derive(Clone)] enum Mode { /*@variant*/Read }
        #[cfg(windows)] fn user() { system::/*@twin*/open(); Mode::/*@use*/Read; }"#,
    );
    let mut options = fixture.options();
    options.assume_cfg = false;
    let mut session = Session::open(&fixture.root, &options).unwrap();
    assert_eq!(session.definition(&fixture.at("twin")).status, Status::Unknown);
    assert_eq!(session.definition(&fixture.at("use")).results[0].location.to_string(), fixture.place("variant"));
    fixture.replace("src/lib.rs", "{ Read }", "{  Read }");
    session.refresh();
    assert_ne!(session.definition(&fixture.at("use")).results[0].location.to_string(), fixture.place("variant"));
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
