//! Every code that Sage reports, and a near miss for each, against rustc.

use std::collections::BTreeSet;
use std::process::Command;

use sage_analysis::Session;

use crate::fixture::Fixture;

/// A code, or `-`, and the column of the primary span.
type Errors = BTreeSet<(String, u32)>;

fn cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("errors.txt").lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '))
}

/// The case with the first or the second side of each `«wrong~right»`.
pub fn version(case: &str, side: usize) -> String {
    let parts = case.split(['«', '»']).enumerate();
    parts.map(|(index, part)| if index % 2 == 0 { part } else { part.split('~').nth(side).unwrap() }).collect()
}

/// Each case's file in this folder.
fn files(folder: &str, side: usize) -> String {
    let file = |(index, (_, case))| format!("\n//- {folder}/case{index}.rs\n{}", version(case, side));
    cases().enumerate().map(file).collect()
}

fn rustc_errors(fixture: &Fixture, file: &str) -> Errors {
    let mut rustc = Command::new("rustc");
    rustc.args([file, "--edition=2021", "--crate-type=lib", "--emit=metadata", "--error-format=short", "-Awarnings"]);
    let output = String::from_utf8(rustc.current_dir(&fixture.root).output().unwrap().stderr).unwrap();
    let error = |line: &str| {
        let (place, rest) = line.split_once(": error")?;
        let code = rest.strip_prefix('[').map_or("-", |rest| &rest[..5]);
        Some((code.to_owned(), place.rsplit(':').next()?.parse().ok()?))
    };
    output.lines().filter_map(error).collect()
}

#[test]
fn each_slip_is_reported_as_rustc_reports_it() {
    // Each is a crate of its own: after some errors, nothing is certain of a crate's impls.
    let fixture = Fixture::new(&format!("// empty{}", files("tests", 0)));
    let mut options = fixture.options();
    options.all_targets = true;
    let report = Session::open(&fixture.root, &options).unwrap().check(&[]).unwrap();
    let mut faults = Vec::new();
    for (index, (code, case)) in cases().enumerate() {
        let file = format!("tests/case{index}.rs");
        let in_file = report.diagnostics.iter().filter(|error| error.span.start.file.ends_with(&file));
        let ours: Errors =
            in_file.map(|it| (it.code.clone().unwrap_or("-".to_owned()), it.span.start.column)).collect();
        let theirs = rustc_errors(&fixture, &file);
        if ours != theirs || theirs.is_empty() || theirs.iter().any(|(reported, _)| reported != code) {
            faults.push(format!("{code} {}\n  Sage {ours:?}, rustc {theirs:?}", version(case, 0)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_near_miss_is_reported() {
    let modules: String = (0..cases().count()).map(|index| format!("mod case{index};\n")).collect();
    let fixture = Fixture::new(&(modules + &files("src", 1)));
    assert_eq!(rustc_errors(&fixture, "src/lib.rs"), Errors::new());
    let report = fixture.open().check(&[]).unwrap();
    assert_eq!(report.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
    assert!(report.passed() && report.bodies > 100, "{report:?}");
}

#[test]
fn the_manual_lists_each_code() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/check.md")).unwrap();
    assert_eq!(cases().find(|(code, _)| !manual.contains(code)), None);
}
