//! What rustc and Sage say of each function in a crate.

use std::fmt;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::generator;
use super::templates::PRELUDE;
use crate::fixture::{Fixture, shared_cache};
use crate::process::{Finished, finish, sage};

const FILE: &str = "src/lib.rs";
const UNCHECKED: &str = "unchecked";
const BORROW_CODES: &str = "E0373 E0381 E0382 E0384 E0499 E0500 E0501 E0502 E0503 E0505 E0506 E0507 E0508 E0509 E0510 \
                            E0515 E0521 E0524 E0594 E0596 E0597 E0621 E0713 E0716";
const BORROW_MESSAGES: [&str; 2] = ["lifetime may not live long enough", "captured variable cannot escape"];

pub fn judge(seeds: &[usize], edition: &'static str) -> Vec<Case> {
    let texts: Vec<String> = seeds.iter().map(|seed| generator::function(*seed)).collect();
    let fixture = Fixture::new("");
    fixture.replace("Cargo.toml", "2021", edition);
    fixture.write(FILE, &(PRELUDE.to_owned() + &texts.concat()));
    let (rustc, sage) = (rustc_findings(&fixture, edition), sage_findings(&fixture));

    let mut lines_before = PRELUDE.lines().count();
    let mut cases = Vec::new();
    for (&seed, text) in seeds.iter().zip(texts) {
        let lines = lines_before + 1..=lines_before + text.lines().count();
        let inside = |findings: &[Finding]| {
            let findings = findings.iter().filter(|finding| lines.contains(&finding.line));
            findings.map(|finding| Finding { line: finding.line - lines_before, ..finding.clone() }).collect()
        };
        cases.push(Case { seed, edition, text, rustc: inside(&rustc), sage: inside(&sage) });
        lines_before = *lines.end();
    }
    for finding in rustc.iter().chain(&sage) {
        let is_in_a_function = (PRELUDE.lines().count() + 1..=lines_before).contains(&finding.line);
        assert!(is_in_a_function, "outside the generated functions: {finding:?}");
    }
    cases
}

/// One function and both verdicts, whose lines count from its first.
pub struct Case {
    seed: usize,
    edition: &'static str,
    pub text: String,
    pub rustc: Vec<Finding>,
    sage: Vec<Finding>,
}

impl Case {
    pub fn is_ill_formed(&self) -> bool {
        let is_expected = |kind| BORROW_CODES.split(' ').chain(BORROW_MESSAGES).any(|expected| expected == kind);
        !self.rustc.iter().all(|error| is_expected(error.kind()))
    }

    /// One shared error is enough, since checkers differ in which consequences of a mistake they leave out.
    pub fn is_disagreement(&self) -> bool {
        if self.rustc.is_empty() {
            return !self.sage.is_empty();
        }
        !self.rustc.iter().any(|error| self.sage.iter().any(|ours| ours.line == error.line && ours.code == error.code))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, output: &mut fmt::Formatter) -> fmt::Result {
        writeln!(output, "seed {}, edition {}", self.seed, self.edition)?;
        for (judge, findings) in [("rustc", &self.rustc), ("sage", &self.sage)] {
            if findings.is_empty() {
                writeln!(output, "{judge}: accepts")?;
            }
            for Finding { line, code, message } in findings {
                writeln!(output, "{judge}: line {line}: {}: {message}", code.as_deref().unwrap_or("error"))?;
            }
        }
        self.text.lines().zip(1..).try_for_each(|(line, number)| writeln!(output, "{number:3} | {line}"))
    }
}

/// An error, or a place that Sage did not check.
#[derive(Clone, Debug)]
pub struct Finding {
    /// 0 if it has no place.
    line: usize,
    code: Option<String>,
    message: String,
}

impl Finding {
    /// The code, or else the fixed part of the message.
    pub fn kind(&self) -> &str {
        let known = BORROW_MESSAGES.into_iter().find(|start| self.message.starts_with(start));
        self.code.as_deref().or(known).unwrap_or(&self.message)
    }
}

fn rustc_findings(fixture: &Fixture, edition: &str) -> Vec<Finding> {
    let mut rustc = Command::new("rustc");
    rustc.args([FILE, "--edition", edition, "--crate-type=lib", "--emit=metadata", "--error-format=json"]);
    let output = rustc.arg("--cap-lints=allow").current_dir(&fixture.root).output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "rustc crashed: {text}");
    let errors = text.lines().filter_map(|line| error(&serde_json::from_str(line).unwrap()));
    errors.filter(|error| !error.message.starts_with("aborting due to")).collect()
}

fn sage_findings(fixture: &Fixture) -> Vec<Finding> {
    let finished = check(fixture);
    let objects = finished.objects();
    assert!(objects.last().is_some_and(|last| last["success"].is_boolean()), "Sage did not finish: {finished:?}");
    let finding = |object: &Value| {
        if object["reason"] == "sage-unchecked" {
            let message = object["why"].to_string();
            return Some(Finding { line: number(&object["line"]), code: Some(UNCHECKED.to_owned()), message });
        }
        error(&object["message"])
    };
    objects.iter().filter_map(finding).collect()
}

fn check(fixture: &Fixture) -> Finished {
    let arguments = ["check", "--message-format=json"];
    let Some(program) = std::env::var_os("SAGE") else { return finish(sage(&fixture.root, &arguments), "") };
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&fixture.root).env("SAGE_CACHE_DIR", shared_cache());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    finish(command, "")
}

fn error(diagnostic: &Value) -> Option<Finding> {
    if diagnostic["level"] != "error" {
        return None;
    }
    let mut span = diagnostic["spans"].as_array()?.iter().find(|it| it["is_primary"] == true).unwrap_or(&Value::Null);
    // An error inside one of std's macros counts at the call.
    while span["file_name"] != FILE && !span.is_null() {
        span = &span["expansion"]["span"];
    }
    let code = diagnostic["code"]["code"].as_str().map(str::to_owned);
    Some(Finding { line: number(&span["line_start"]), code, message: diagnostic["message"].as_str()?.to_owned() })
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}
