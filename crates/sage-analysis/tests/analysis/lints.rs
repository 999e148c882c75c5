//! Every lint that Sage has, and a near miss for each, against rustc.
//!
//! Each line of a file in `lints/` is a lint or its code, perhaps with `@` and an edition, and then a library. `«wrong~right»` is
//! the slip: with the first side rustc reports that lint, and with the second it does not. `⏎` is a line end. On both
//! sides Sage must report just what rustc does, of all the lints that it has, at the same places and levels.

use std::collections::BTreeSet;
use std::process::Command;

use sage_analysis::{Diagnostic, Session};

use crate::errors::version;
use crate::fixture::Fixture;

/// A line, a column, a level and a code.
type Findings = BTreeSet<(u64, u64, String, String)>;

struct Case {
    lint: String,
    edition: String,
    text: String,
}

fn cases(table: &str) -> Vec<Case> {
    let text = std::fs::read_to_string(format!("{}/tests/analysis/lints/{table}.txt", env!("CARGO_MANIFEST_DIR")));
    let case = |(head, text): (&str, &str)| {
        let (lint, edition) = head.split_once('@').unwrap_or((head, "2021"));
        Case { lint: lint.to_owned(), edition: edition.to_owned(), text: text.replace('⏎', "\n") }
    };
    text.unwrap()
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(' '))
        .map(case)
        .collect()
}

fn rustc_findings(fixture: &Fixture, file: &str, edition: &str) -> Findings {
    let mut rustc = Command::new("rustc");
    rustc.args([file, "--crate-type=lib", "--emit=metadata", "--error-format=json", "--edition", edition]);
    rustc.args(["--check-cfg=cfg(docsrs,test)", "--check-cfg=cfg(feature,values())"]);
    let output = String::from_utf8(rustc.current_dir(&fixture.root).output().unwrap().stderr).unwrap();
    let finding = |line: &str| {
        let message: serde_json::Value = serde_json::from_str(line).unwrap();
        let primary = message["spans"].as_array()?.iter().filter(|span| span["is_primary"] == true);
        let place = |mut span: &serde_json::Value| {
            while span["file_name"] != file {
                span = span.get("expansion")?.get("span")?;
            }
            span["line_start"].as_u64().zip(span["column_start"].as_u64())
        };
        let (line, column) = primary.filter_map(place).min()?;
        let (level, code) = (message["level"].as_str()?, message["code"]["code"].as_str().unwrap_or("-"));
        let counts = level == "error" || code.starts_with('E') || sage_analysis::lints().any(|lint| lint == code);
        counts.then(|| (line, column, level.to_owned(), code.to_owned()))
    };
    output.lines().filter_map(finding).collect()
}

fn agrees_with_rustc(table: &str) {
    let (cases, fixture) = (cases(table), Fixture::new("// empty"));
    let sides = || {
        cases
            .iter()
            .enumerate()
            .flat_map(|(index, case)| [0, 1].map(|side| (format!("case{index}_{side}"), case, side)))
    };
    let mut manifest = "[package]\nname = \"fixture\"\nedition = \"2021\"\n".to_owned();
    for (name, case, side) in sides() {
        fixture.write(&format!("examples/{name}.rs"), &version(&case.text, side));
        manifest +=
            &format!("[[example]]\nname = \"{name}\"\ncrate-type = [\"lib\"]\nedition = \"{}\"\n", case.edition);
    }
    fixture.write("Cargo.toml", &manifest);
    let mut options = fixture.options();
    options.all_targets = true;
    let report = Session::open(&fixture.root, &options).unwrap().check(&[]).unwrap();
    let mut faults = Vec::new();
    for (name, case, side) in sides() {
        let file = format!("examples/{name}.rs");
        let finding = |it: &Diagnostic| {
            let first = it.more_spans.iter().chain([&it.span]).map(|span| (span.start.line, span.start.column)).min();
            let (line, column) = first.unwrap();
            (line.into(), column.into(), it.level.to_string(), it.code.clone().unwrap_or("-".to_owned()))
        };
        let all = report.diagnostics.iter().chain(&report.warnings);
        let ours: Findings = all.filter(|it| it.span.start.file.ends_with(&file)).map(finding).collect();
        let theirs = rustc_findings(&fixture, &file, &case.edition);
        let has_slip = side == 0 && case.text.contains('«');
        if ours != theirs || theirs.iter().any(|(.., code)| *code == case.lint) != has_slip {
            let text = version(&case.text, side);
            faults.push(format!("{} (side {side}) {text}\n  Sage  {ours:?}\n  rustc {theirs:?}", case.lint));
        }
    }
    assert!(!cases.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn attributes() {
    agrees_with_rustc("attributes");
}

#[test]
fn written() {
    agrees_with_rustc("written");
}

#[test]
fn typed() {
    agrees_with_rustc("typed");
}

#[test]
fn flow() {
    agrees_with_rustc("flow");
}

#[test]
fn crate_wide() {
    agrees_with_rustc("crate_wide");
}

#[test]
fn levels() {
    agrees_with_rustc("levels");
}

#[test]
fn a_denied_lint_that_sage_lacks_leaves_the_verdict_open() {
    let is_open = |attribute: &str| {
        let fixture = Fixture::new(&format!("#![{attribute}]\npub fn f() {{}}"));
        !Session::open(&fixture.root, &fixture.options()).unwrap().check(&[]).unwrap().unchecked.is_empty()
    };
    assert!(is_open("deny(tail_expr_drop_order)") && is_open("forbid(rust_2024_compatibility)"));
    assert!(!is_open("warn(tail_expr_drop_order)") && !is_open("deny(warnings)"));
    assert!(!is_open("deny(unused, rust_2018_idioms, nonstandard_style, stable_features)"));
}

#[test]
fn the_manual_lists_the_lints_that_sage_has() {
    let manual = include_str!("../../../../docs/errors.md");
    let rows =
        manual.lines().skip_while(|line| *line != "| About | Default | Lints |").take_while(|line| !line.is_empty());
    let listed: BTreeSet<&str> = rows.flat_map(|row| row.split('`').skip(1).step_by(2)).collect();
    assert_eq!(listed, sage_analysis::lints().collect());
}

#[test]
fn what_another_crates_macro_wrote_is_passed_over_though_a_local_macro_gave_its_attributes() {
    let fixture = Fixture::new(
        "#![forbid(unsafe_code)]
macro_rules! own { () => { other::block!(#[allow(unused_unsafe)]) } }
pub fn f() { own!() }
pub fn g() { #[allow(unused_unsafe)] unsafe {} }
//- Cargo.toml
[package]\nname = \"fixture\"\nedition = \"2021\"\n[dependencies]\nother.path = \"other\"
//- other/Cargo.toml
[package]\nname = \"other\"\nedition = \"2021\"
//- other/src/lib.rs
#[macro_export] macro_rules! block { ($($attribute:tt)*) => { { $($attribute)* unsafe {} } } }",
    );
    let report = Session::open(&fixture.root, &fixture.options()).unwrap().check(&[]).unwrap();
    assert_eq!(report.diagnostics.iter().map(|error| error.span.start.line).collect::<Vec<_>>(), [4]);
}

#[test]
fn with_every_lint_on_an_edit_of_one_body_checks_one_body() {
    let all: Vec<&str> = sage_analysis::lints().collect();
    let fixture = Fixture::unseen(&format!(
        "#![warn({})]\npub mod inner;\npub fn first() -> u8 {{ 1 }}\npub fn second() -> u8 {{ first() + inner::third() }}
//- src/inner.rs\npub struct S;\nimpl S {{ pub fn new() -> S {{ S }} }}\npub fn third() -> u8 {{ 3 }}",
        all.join(", ")
    ));
    let bodies = || {
        let session = fixture.open();
        session.record_stats();
        assert!(!session.check(&[]).unwrap().warnings.is_empty());
        session.take_stats().bodies
    };
    assert!(bodies() >= 4);
    fixture.replace("src/lib.rs", "{ 1 }", "{ 2 }");
    assert_eq!(bodies(), 1);
    fixture.replace("src/inner.rs", "{ 3 }", "{ 4 }");
    assert_eq!(bodies(), 1);
}
