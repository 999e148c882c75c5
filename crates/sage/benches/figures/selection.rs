//! Whether `sage affected` selects every test that an edit makes fail, and how long it and `sage diff` take.
//!
//! Each edit makes one function panic. All are compiled in at once and chosen by a variable, so one build serves them all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::corpus::{Pinned, RACED, TOKIO, files_below};
use crate::edits::time_command;
use crate::measure::{median_of, output, print_heading, print_row};
use crate::{Bench, cargo_check};

/// How many functions of each crate are tried. Those that no test runs do not count.
const TRIED: usize = 28;

/// Runs a test program once with no edit and once for each. It fails, so that rustdoc shows what it printed.
const RUNNER: &str = r#"for edit in none $(seq 0 "$0"); do echo "EDIT $edit"
    SAGE_EDIT=$edit RUST_TEST_THREADS=32 timeout 12 "$@" 2>&1; echo "STATUS $?"; done; exit 1"#;

/// A line that opens a function's body.
struct Function {
    file: PathBuf,
    line: usize,
}

/// The program, or for a doctest its file; and the test's name.
type TestName = (String, String);

pub fn run(bench: &Bench, only: &str) -> Result<()> {
    print_heading(&["Crate", "Edits", "Failing tests", "Missed", "Widened", "Median share, %", "Of unit tests, %"]);
    for pinned in RACED.iter().filter(|pinned| pinned.name != TOKIO.name && pinned.name.starts_with(only)) {
        print_row(pinned.name, &trial(bench, pinned)?);
    }
    Ok(())
}

pub fn time(bench: &Bench) -> Result<()> {
    let (root, call) = (repository(bench, &TOKIO)?, TOKIO.call());
    print_heading(&["After an edit to one function of tokio", "ms"]);
    for command in ["diff", "affected"] {
        print_row(&format!("`sage {command}`"), &[time_command(&mut bench.sage(&root, &[command]), &call)?]);
    }
    print_row("`cargo check`", &[time_command(&mut cargo_check(&root), &call)?]);
    Ok(())
}

fn repository(bench: &Bench, pinned: &Pinned) -> Result<PathBuf> {
    let root = pinned.checkout(bench, &format!("git-{}", pinned.name))?;
    for words in ["init", "add -- . :!target", "-c user.name=bench -c user.email= commit --allow-empty -m published"] {
        // git fails to leave out what is ignored anyway, and adds the rest.
        Command::new("git").args(words.split(' ')).current_dir(&root).output()?;
    }
    Ok(root)
}

fn trial(bench: &Bench, pinned: &Pinned) -> Result<Vec<f64>> {
    let root = repository(bench, pinned)?;
    let functions = functions(&root, pinned)?;
    functions.iter().enumerate().try_for_each(|(edit, function)| function.edit(&root, edit))?;
    let failures = failures(&root);
    output(Command::new("git").args(["checkout", "."]).current_dir(&root))?;
    let (mut failing, mut missed, mut widened, mut shares) = (0, 0, 0, Vec::new());
    let units = |answer: &Value| {
        tests(answer)
            .filter(|it| {
                !["--doc", "--test"].iter().any(|flag| it["target"].as_str().is_some_and(|own| own.starts_with(flag)))
            })
            .count()
    };
    let affected =
        || Ok::<Value, anyhow::Error>(serde_json::from_str(&output(&mut bench.sage(&root, &["affected", "--json"]))?)?);
    // A data file selects every test.
    std::fs::write(root.join("data"), "")?;
    let all_units = units(&affected()?);
    std::fs::remove_file(root.join("data"))?;
    for (edit, failed) in failures? {
        functions[edit].edit(&root, edit)?;
        let answer = affected()?;
        output(Command::new("git").args(["checkout", "."]).current_dir(&root))?;
        for test in failed.iter().filter(|failed| !tests(&answer).any(|test| is_same(&root, test, failed))) {
            eprintln!("missed {test:?} for {}:{}", functions[edit].file.display(), functions[edit].line + 1);
            missed += 1;
        }
        failing += failed.len();
        widened += usize::from(answer["widened"] != json!([]));
        shares.push([
            tests(&answer).count() as f64 / answer["total"].as_f64().unwrap_or(1.0),
            units(&answer) as f64 / all_units as f64,
        ]);
    }
    ensure!(!shares.is_empty(), "no edit made a test of {} fail", pinned.name);
    let share = |which: usize| median_of(shares.iter().map(|share| 100.0 * share[which]).collect());
    Ok([shares.len(), failing, missed, widened]
        .map(|count| count as f64)
        .into_iter()
        .chain([share(0), share(1)])
        .collect())
}

fn tests(answer: &Value) -> impl Iterator<Item = &Value> {
    answer["tests"].as_array().into_iter().flatten()
}

/// Sage names a doctest by its item's public path, and rustdoc by the declared one. For an impl that is the type's.
fn is_same(root: &Path, test: &Value, (program, name): &TestName) -> bool {
    let text = |field: &str| test[field].as_str().unwrap_or_default();
    let last = |path: &str| path.rsplit("::").next().unwrap_or(path).to_owned();
    let is_impl = || {
        let source = std::fs::read_to_string(root.join(program)).unwrap_or_default();
        source.lines().zip(1..).any(|(line, number)| test["line"] == number && line.starts_with("impl"))
    };
    match text("target").rsplit(' ').next().unwrap_or_default() {
        "--doc" if name.is_empty() => text("file") == program && test["line"] == 1,
        "--doc" if text("file") == program && is_impl() => text("name").split("::").any(|part| part == last(name)),
        "--doc" => last(text("name")) == last(name) && (text("file") == program || program.contains(&last(name))),
        "--lib" => text("name") == name && text("package").replace('-', "_") == *program,
        target => text("name") == name && target.replace('-', "_") == *program,
    }
}

/// Spread evenly over the files of the crate's own code, and over the functions before each file's tests.
fn functions(root: &Path, pinned: &Pinned) -> Result<Vec<Function>> {
    let (top, mut files) = (Path::new(pinned.call.0.split('/').next().unwrap_or_default()), Vec::new());
    for file in files_below(&root.join(top)).into_iter().map(|file| top.join(file)) {
        let text =
            if file.extension() == Some("rs".as_ref()) { std::fs::read_to_string(root.join(&file))? } else { continue };
        let opens = |line: &str| {
            ["fn ", "pub fn ", "pub(crate) fn ", "pub async fn ", "pub(crate) async fn "]
                .iter()
                .any(|start| line.trim_start().starts_with(start))
                && line.ends_with(" {")
        };
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]").enumerate();
        let lines: Vec<usize> = lines.filter(|(_, line)| opens(line)).map(|(number, _)| number).collect();
        files.extend(
            (lines.len() > 2 && !file.iter().any(|part| part == "bin" || part == "lexical")).then_some((file, lines)),
        );
    }
    let rounds = TRIED.div_ceil(files.len());
    let pick = |nth: usize| {
        let ((file, lines), round) = (&files[nth % files.len()], nth / files.len());
        Function { file: file.clone(), line: lines[(2 * round + 1) * lines.len() / (2 * rounds)] }
    };
    Ok((0..TRIED).map(pick).collect())
}

impl Function {
    fn edit(&self, root: &Path, edit: usize) -> Result<()> {
        let mut lines: Vec<String> =
            std::fs::read_to_string(root.join(&self.file))?.split('\n').map(str::to_owned).collect();
        lines[self.line] += &format!(" assert!(std::env::var(\"SAGE_EDIT\").as_deref() != Ok(\"{edit}\"));");
        Ok(std::fs::write(root.join(&self.file), lines.join("\n"))?)
    }
}

/// For each edit, the tests that pass without it and not with it.
fn failures(root: &Path) -> Result<BTreeMap<usize, BTreeSet<TestName>>> {
    let runner = format!("target.'cfg(all())'.runner={}", json!(["sh", "-c", RUNNER, (TRIED - 1).to_string()]));
    let mut cargo = Command::new("sh");
    cargo.args(["-c", "cargo test --no-fail-fast --config \"$0\" 2>&1", &runner]).env("CARGO_PROFILE_DEV_DEBUG", "0");
    let log = String::from_utf8_lossy(&cargo.current_dir(root).output()?.stdout).into_owned();
    let (mut program, mut doctest, mut edit) = (String::new(), None, None);
    let (mut healthy, mut passed) = (BTreeSet::new(), BTreeSet::new());
    let mut failures = BTreeMap::<usize, BTreeSet<TestName>>::new();
    for line in log.lines() {
        match line.trim().split_once(' ').unwrap_or_default() {
            ("Running", rest) if rest.contains("/deps/") => {
                program = rest.rsplit(['/', '-']).nth(1).unwrap_or_default().to_owned()
            }
            ("----", rest) if rest.contains("(line ") => {
                let (file, item) = rest.split_once(" - ").unwrap_or_default();
                (program, doctest) = (file.to_owned(), item.split("(line ").next().map(|it| it.trim().to_owned()));
            }
            ("EDIT", number) => (edit, passed) = (number.parse().ok(), BTreeSet::new()),
            ("test", rest) if doctest.is_none() => {
                passed.extend(rest.strip_suffix(" ... ok").map(|it| it.trim_end_matches(" - should panic").to_owned()))
            }
            // A program that aborts takes other tests along.
            ("STATUS", status) if status != "134" => {
                passed.extend(doctest.clone().filter(|_| status == "0"));
                let Some(edit) = edit else {
                    healthy.clone_from(&passed);
                    continue;
                };
                for name in healthy.difference(&passed) {
                    failures.entry(edit).or_default().insert((program.clone(), name.clone()));
                }
            }
            _ => {}
        }
    }
    Ok(failures)
}
