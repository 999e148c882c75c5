//! Every error that Sage reports, and a near miss for each, against rustc.
//!
//! Each line of a file in `errors/` is a code and a crate. `«wrong~right»` is the slip: with the first rustc reports
//! that code and no other, and with the second the crate compiles. `-` stands for an error without a code, and commas
//! part several codes. `@2015` after them names an edition other than 2021. `⏎` stands for a new line. A crate with a
//! `fn main` is a program.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use sage_analysis::Session;
use sage_ir::diagnostic::{DiagnosticKind, Family};

use crate::fixture::Fixture;

/// A code, or `-`, with the line and the column of the primary span.
type Errors = BTreeSet<(String, u32, u32)>;

struct Case {
    codes: BTreeSet<String>,
    edition: String,
    text: String,
}

fn cases() -> Vec<Case> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/analysis/errors");
    let mut cases = Vec::new();
    for file in walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        let table = fs::read_to_string(file.unwrap().path()).unwrap();
        for (head, text) in table.lines().filter(|line| !line.starts_with('#')).filter_map(|it| it.split_once(' ')) {
            let (codes, edition) = head.split_once('@').unwrap_or((head, "2021"));
            let codes = codes.split(',').map(str::to_owned).collect();
            cases.push(Case { codes, edition: edition.to_owned(), text: text.replace('⏎', "\n") });
        }
    }
    cases
}

/// The case with the first or the second side of each `«wrong~right»`.
pub fn version(case: &str, side: usize) -> String {
    let parts = case.split(['«', '»']).enumerate();
    parts.map(|(index, part)| if index % 2 == 0 { part } else { part.split('~').nth(side).unwrap() }).collect()
}

/// As rustc's short format has it, where a denied lint has no name.
fn short_code(code: Option<&str>) -> String {
    code.filter(|code| code.starts_with('E')).unwrap_or("-").to_owned()
}

fn crate_type(text: &str) -> &'static str {
    if text.contains("fn main") { "bin" } else { "lib" }
}

fn rustc_errors(fixture: &Fixture, file: &str, edition: &str) -> Errors {
    let mut rustc = Command::new("rustc");
    rustc.args([file, "--edition", edition, "--crate-type", crate_type(&fixture.read(file))]);
    rustc.args(["--emit=metadata", "--error-format=short", "-Awarnings"]);
    let output = String::from_utf8(rustc.current_dir(&fixture.root).output().unwrap().stderr).unwrap();
    let error = |line: &str| {
        let (place, rest) = line.split_once(": error")?;
        let code = rest.strip_prefix('[').map_or("-", |rest| &rest[..5]);
        let mut numbers = place.rsplit(':').map(str::parse);
        let column = numbers.next()?.ok()?;
        Some((code.to_owned(), numbers.next()?.ok()?, column))
    };
    output.lines().filter_map(error).collect()
}

/// Has Sage and rustc check one side of each case, as an example of a package. The result says where they differ.
fn differences(side: usize) -> Vec<String> {
    let mut by_edition = BTreeMap::<String, Vec<Case>>::new();
    for case in cases() {
        by_edition.entry(case.edition.clone()).or_default().push(case);
    }
    let mut differences = Vec::new();
    for (edition, cases) in by_edition {
        let fixture = Fixture::new("// empty");
        let mut manifest = format!("[package]\nname = \"fixture\"\nedition = \"{edition}\"\n");
        for (index, case) in cases.iter().enumerate() {
            let text = version(&case.text, side);
            fixture.write(&format!("examples/case{index}.rs"), &text);
            manifest += &format!("[[example]]\nname = \"case{index}\"\ncrate-type = [\"{}\"]\n", crate_type(&text));
        }
        fixture.write("Cargo.toml", &manifest);
        let mut options = fixture.options();
        options.all_targets = true;
        let session = Session::open(&fixture.root, &options).unwrap();
        for (index, case) in cases.iter().enumerate() {
            let file = format!("examples/case{index}.rs");
            // An unclosed literal would hide the errors of all the other crates.
            let report = session.check(&[fixture.root.join(&file)]).unwrap();
            if side == 1 && !report.unchecked.is_empty() {
                differences.push(format!("{}\n  not checked: {:?}", fixture.read(&file), report.unchecked));
            }
            let in_file = report.diagnostics.iter().filter(|error| error.span.start.file.ends_with(&file));
            let ours: Errors =
                in_file.map(|it| (short_code(it.code.as_deref()), it.span.start.line, it.span.start.column)).collect();
            let theirs = rustc_errors(&fixture, &file, &edition);
            let codes: BTreeSet<String> = theirs.iter().map(|(code, ..)| code.clone()).collect();
            let is_as_stated = if side == 0 { codes == case.codes } else { codes.is_empty() };
            if ours != theirs || !is_as_stated {
                differences.push(format!("{}\n  Sage {ours:?}, rustc {theirs:?}", fixture.read(&file)));
            }
        }
    }
    differences
}

#[test]
fn each_slip_is_reported_as_rustc_reports_it() {
    let differences = differences(0);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn no_near_miss_is_reported() {
    let differences = differences(1);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn each_code_has_a_case() {
    // It takes two files, so `verdict.rs` has it.
    let elsewhere = ["E0761".to_owned()];
    let tested: BTreeSet<String> = cases().into_iter().flat_map(|case| case.codes).chain(elsewhere).collect();
    let codes = DiagnosticKind::FAMILIES.iter().flat_map(|family| family.codes.iter().flatten());
    let untested: BTreeSet<String> = codes.map(ToString::to_string).filter(|code| !tested.contains(code)).collect();
    assert_eq!(untested, BTreeSet::new());
}

/// With `UPDATE_DOCS=1`, this writes the table.
#[test]
fn the_manual_lists_each_code() {
    const HEADING: &str = "| Kind | Codes |\n|---|---|\n";
    let row = |family: &Family| {
        let codes = family.codes.iter().collect::<BTreeSet<_>>().into_iter();
        let codes: Vec<String> = codes.map(|code| code.map_or("none".to_owned(), |it| it.to_string())).collect();
        format!("| {} | {} |", family.title, codes.join(" "))
    };
    let table = DiagnosticKind::FAMILIES.iter().map(row).collect::<Vec<_>>().join("\n");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/errors.md");
    let manual = fs::read_to_string(path).unwrap();
    let written = manual.split_once(HEADING).unwrap().1.split("\n\n").next().unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, manual.replace(written, &table)).unwrap();
    } else {
        assert_eq!(written, table, "run this test with UPDATE_DOCS=1");
    }
}
