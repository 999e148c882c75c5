//! Changes to code, from the cases in `edits/`.
//!
//! A case is a line `=== title`, a fixture, and one or more requests. A request is a line `>>> command | argument | …`,
//! and then the files that it changes, as it leaves them, or the reason why it does not. Each starts from the fixture.
//! `UPDATE_EDITS=1` rewrites what is expected.

use std::fmt::Write as _;
use std::path::Path;

use sage_analysis::{
    Answer, DeleteOptions, EditOptions, Patch, Refactoring, RenameOptions, Session, SignatureChange, Uncertain,
};

use crate::fixture::{Fixture, git, target};

#[test]
fn moves() {
    run("move.txt");
}

#[test]
fn signatures() {
    run("signature.txt");
}

#[test]
fn deletions() {
    run("delete.txt");
}

#[test]
fn fixes() {
    run("fix.txt");
}

#[test]
fn renames() {
    run("rename.txt");
}

#[test]
fn a_file_keeps_its_line_ends_and_its_byte_order_mark_and_git_takes_the_diff() {
    let library = "mod old;\n\npub fn größe() -> u8 {\n    old::one(1)\n}";
    let old = "use std::cmp::max;\n\n/// Docs.\npub fn one(a: u8) -> u8 {\n    max(a, 1)\n}\n\nfn spare() {}";
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for request in ["move | one | crate::new", "move | one | crate", "signature | one | +b: u8 = 2", "delete | spare"] {
        let [plain, odd, patched] = [(); 3].map(|()| Fixture::new(""));
        for (file, text) in [("src/lib.rs", library), ("src/old.rs", old)] {
            plain.write(file, text);
            [&odd, &patched].iter().for_each(|fixture| fixture.write(file, &saved(text)));
        }
        ask(&plain.open(), request).unwrap().write().unwrap();
        let patch = ask(&odd.open(), request).unwrap();
        patch.write().unwrap();
        patched.write("change.diff", &patch.diff());
        git(&patched.root, "apply change.diff");
        for file in ["src/lib.rs", "src/old.rs"] {
            assert_eq!(odd.read(file), saved(&plain.read(file)), "{request}");
            assert_eq!(patched.read(file), odd.read(file), "{request}");
        }
    }
}

fn run(file: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/analysis/edits").join(file);
    let (text, mut found) = (std::fs::read_to_string(&path).unwrap(), Vec::new());
    let cases: Vec<&str> = text.strip_prefix("=== ").unwrap().split("\n=== ").collect();
    for case in &cases {
        let (head, requests) = case.split_once("\n>>> ").unwrap();
        let (fixture, mut shown) = (Fixture::new(head.split_once('\n').unwrap().1), format!("{head}\n"));
        let session = fixture.open();
        for request in requests.split("\n>>> ").map(|part| part.lines().next().unwrap()) {
            let outcome = ask(&session, request).map_or_else(|reason| reason, |patch| files_after(&patch));
            write!(shown, ">>> {request}\n{outcome}").unwrap();
        }
        found.push(shown);
    }
    if std::env::var_os("UPDATE_EDITS").is_some() {
        return std::fs::write(path, format!("=== {}", found.join("\n=== "))).unwrap();
    }
    for (found, expected) in found.iter().zip(cases) {
        assert!(found == expected, "expected:\n{expected}\nfound:\n{found}");
    }
}

/// For a signature, `+` adds a parameter, `-` removes one, and a plain name puts one first.
fn ask(session: &Session, request: &str) -> Result<Patch, String> {
    let (words, options) = (Vec::from_iter(request.split(" | ")), EditOptions::default());
    let targets = |words: &[&str]| Vec::from_iter(words.iter().map(|word| target(word)));
    let change: Refactoring = match words[..] {
        ["move", ref items @ .., module] => only(session.move_items(&targets(items), module, &options))?,
        ["signature", function, ref steps @ ..] => {
            let mut change = SignatureChange::default();
            for step in steps {
                match step.split_at(1) {
                    ("+", parameter) => change.add.push(parameter.parse().unwrap()),
                    ("-", name) => change.remove.push(name.to_owned()),
                    _ => change.order.push((*step).to_owned()),
                }
            }
            only(session.change_signature(&target(function), &change, &options))?
        }
        [command @ ("delete" | "cascade"), ref items @ ..] => {
            let mut options = DeleteOptions::default();
            options.cascade = command == "cascade";
            only(session.delete(&targets(items), &options))?
        }
        ["fix"] => only(session.fix(&[]))?,
        ["organise", file] => only(session.organise_imports(file.as_ref()))?,
        ["rename", old, new] => {
            let rename = only(session.rename(&target(old), new, &RenameOptions::default()))?;
            return unless_blocked(rename.patch(), rename.blocked, &rename.uncertain);
        }
        _ => panic!("`{request}` is no request"),
    };
    unless_blocked(change.patch, change.blocked, &change.obstacles)
}

fn only<T>(mut answer: Answer<T>) -> Result<T, String> {
    answer.results.pop().ok_or_else(|| format!("refused: {}\n", answer.reason.unwrap()))
}

fn unless_blocked(patch: Patch, reason: Option<String>, obstacles: &[Uncertain]) -> Result<Patch, String> {
    let lines: String = obstacles.iter().map(|it| format!("{}: {}\n", it.location, it.reason)).collect();
    reason.map_or(Ok(patch), |reason| Err(format!("blocked: {reason}\n{lines}")))
}

fn files_after(patch: &Patch) -> String {
    let edited = patch.files.iter().map(|it| format!("//- {}\n{}", it.file.display(), it.after()));
    let new = patch.new_files.iter().map(|it| format!("//- {} is new\n{}", it.file.display(), it.text));
    let removed = patch.removed_files.iter().map(|it| format!("//- {} is removed\n", it.file.display()));
    let moved = patch.moves.iter().map(|it| format!("//- {} moves to {}\n", it.from.display(), it.to.display()));
    edited.chain(new).chain(removed).chain(moved).collect()
}
