//! A long check runs in several databases, and gives and stores what one would.

use sage_analysis::{Interrupt, Session, Stats};

use crate::fixture::Fixture;

const MODULES: usize = 12;
const FUNCTIONS: usize = 150;

/// Each function calls one of the module before. The last of each module has an error.
fn workspace() -> Fixture {
    let mut text: String = (0..MODULES).map(|module| format!("pub mod module{module};\n")).collect();
    for module in 0..MODULES {
        text += &format!("//- src/module{module}.rs\npub struct Value;\n");
        for function in 0..FUNCTIONS {
            let callee = format!("crate::module{}::Value::get{function}", module.saturating_sub(1));
            text += &format!("impl Value {{ pub fn get{function}() -> u8 {{ {callee}() }} }}\n");
        }
        text += "impl Value { pub fn wrong() -> bool { Value::get0() } }\n";
    }
    Fixture::unseen(&text)
}

/// A server's batches are smaller.
fn server(fixture: &Fixture) -> Session {
    let mut options = fixture.options();
    options.interrupt = Some(Interrupt::default());
    Session::open(&fixture.root, &options).unwrap()
}

/// The places of the errors.
fn checked(session: Session) -> (Vec<String>, Stats) {
    session.record_stats();
    let report = session.check(&[]).unwrap();
    let place =
        |error: &sage_analysis::Diagnostic| format!("{}:{}", error.span.start.file.display(), error.span.start.line);
    (report.diagnostics.iter().map(place).collect(), session.take_stats())
}

#[test]
fn the_results_of_every_batch_are_reported_and_stored() {
    let fixture = workspace();
    let mut expected: Vec<String> =
        (0..MODULES).map(|module| format!("src/module{module}.rs:{}", FUNCTIONS + 2)).collect();
    expected.sort();
    let (errors, stats) = checked(server(&fixture));
    assert_eq!(errors, expected);
    // Each database works this out once for the crate.
    assert!(stats.queries["levels_of_flags"] >= 3, "{stats:?}");

    fixture.replace("src/module7.rs", "get3() -> u8", "get3() -> i8");
    expected.extend(["src/module7.rs:5", "src/module8.rs:5"].map(str::to_owned));
    let (mut errors, stats) = checked(fixture.open());
    errors.sort();
    expected.sort();
    // The function, its impl and its caller.
    assert_eq!((errors, stats.rechecked.values().sum::<usize>()), (expected, 3), "{stats:?}");
}

#[test]
fn a_file_that_is_too_large_for_one_batch_is_checked_in_several() {
    let constants: String = (0..9000).map(|number| format!("pub const VALUE{number}: u16 = {number};\n")).collect();
    let fixture = Fixture::unseen(&format!("{constants}pub const WRONG: u8 = true;"));
    let (errors, stats) = checked(server(&fixture));
    assert_eq!(errors, ["src/lib.rs:9001"]);
    // What the workspace's own database has done is done once more. What a batch has done is found in the graph.
    assert!(stats.queries["syntax_errors"] >= 3 && stats.queries["check_item"] < 14_000, "{stats:?}");
}
