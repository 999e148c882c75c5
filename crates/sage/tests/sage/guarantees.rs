//! Generates `docs/guarantees.md` from marks in the code and the tests. `.ci/run` checks that the tests it lists passed.

use std::fmt::Write;
use std::fs;

use crate::project::root;

const GUARANTEES: [(&str, &str); 4] = [
    (
        "relative_composition",
        "Every span resolves to its own bytes, before and after its item or an earlier sibling moves.",
    ),
    (
        "generated_identity",
        "An expansion keeps its identity, text and coordinates when its origin moves. Two occurrences of one derive are two sources.",
    ),
    (
        "offset_reuse",
        "Text put in or taken out before an item moves its positions, leaves its meaning equal and runs no semantic query.",
    ),
    (
        "addresses",
        "An address finds the same token as long as its item keeps its text and its path. Otherwise the answer says what changed.",
    ),
];

/// How each mark starts, and the heading that it is listed under.
const MARKS: [(&str, &str); 4] =
    [("Implements", "Code"), ("Checks", "Tests"), ("Gap in", "Gaps"), ("Does not apply to", "Does not apply to")];

const INTRODUCTION: &str = "# Guarantees

Sage keeps four guarantees about [spans](analysis.md#spans) and [addresses](formats.md#addresses). Each is listed with the code that
implements it and the tests that check it. It holds except for the cases under its “Gaps” and “Does not apply to”.

This page is generated from comments such as `// Implements offset_reuse: …` and from the test modules that bear a guarantee's
name. `SAGE_REWRITE=1 cargo test --test sage guarantees` writes it anew. The marks and the lists of gaps are model-labelled.
";

struct Mark {
    guarantee: &'static str,
    heading: &'static str,
    line: String,
}

/// A mark is about the next declaration. Every test in a module with a guarantee's name checks that guarantee.
fn marks_in(path: &str, text: &str) -> Vec<Mark> {
    let module = path.rsplit('/').next().unwrap().trim_end_matches(".rs");
    let (mut marks, mut pending, mut is_test) = (Vec::new(), Vec::new(), false);
    for line in text.lines().map(str::trim) {
        for ((start, heading), (guarantee, _)) in MARKS.iter().flat_map(|mark| GUARANTEES.map(|each| (*mark, each))) {
            pending.extend(
                line.strip_prefix(&format!("// {start} {guarantee}:"))
                    .map(|note| (guarantee, heading, format!(":{note}"))),
            );
        }
        is_test |= line == "#[test]";
        let mut words = line.split(|character: char| !character.is_alphanumeric() && character != '_');
        let declared = words.find(|word| ["fn", "struct", "const"].contains(word)).and_then(|_| words.next());
        let Some(name) = declared.filter(|_| !line.starts_with("//")) else { continue };
        if let Some((guarantee, _)) =
            GUARANTEES.iter().find(|(name, _)| is_test && *name == module && pending.is_empty())
        {
            pending.push((guarantee, "Tests", String::new()));
        }
        for (guarantee, heading, note) in pending.drain(..) {
            assert_eq!(heading == "Tests", is_test, "{path}: the mark on `{name}`");
            let name = if is_test { format!("{module}::{name}") } else { name.to_owned() };
            marks.push(Mark { guarantee, heading, line: format!("- [`{name}`](../{path}){note}") });
        }
        is_test = false;
    }
    marks
}

#[test]
fn the_page_is_current_and_each_guarantee_has_code_and_tests() {
    let files = walkdir::WalkDir::new(root().join("crates")).sort_by_file_name().into_iter().map(Result::unwrap);
    let sources = files.map(walkdir::DirEntry::into_path).filter(|path| path.extension().is_some_and(|it| it == "rs"));
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(root()).unwrap().to_string_lossy().replace('\\', "/");
        marks_in(&name, &fs::read_to_string(&path).unwrap())
    };
    let (marks, mut page) = (sources.flat_map(read).collect::<Vec<_>>(), INTRODUCTION.to_owned());
    for (guarantee, promise) in GUARANTEES {
        writeln!(page, "\n## `{guarantee}`\n\n{promise}").unwrap();
        for (_, heading) in MARKS {
            let own = marks.iter().filter(|mark| (mark.guarantee, mark.heading) == (guarantee, heading));
            let lines: Vec<&str> = own.map(|mark| &*mark.line).collect();
            assert!(!lines.is_empty() || !["Code", "Tests"].contains(&heading), "`{guarantee}` has no {heading}");
            if !lines.is_empty() {
                writeln!(page, "\n### {heading}\n\n{}", lines.join("\n")).unwrap();
            }
        }
    }
    let path = root().join("docs/guarantees.md");
    if std::env::var_os("SAGE_REWRITE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    let stored = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(stored == page, "docs/guarantees.md is out of date: its first lines say how to write it anew");
}
