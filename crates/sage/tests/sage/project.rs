//! The repository keeps to what its manual says.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::fixture::commit_all;
use crate::process::run;

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

fn packages() -> Vec<Value> {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]).current_dir(root()).output();
    serde_json::from_value(serde_json::from_slice::<Value>(&output.unwrap().stdout).unwrap()["packages"].take())
        .unwrap()
}

fn is_published(package: &&Value) -> bool {
    package["publish"].is_null()
}

/// What a layer may not use though it stands above it in the table, and who may not use salsa.
const FORBIDDEN: [(&str, &[&str]); 4] = [
    ("sage-syntax", &["salsa"]),
    ("sage-index", &["salsa", "sage-syntax", "sage-ir"]),
    ("sage-workspace", &["salsa", "sage-resolve", "sage-types", "sage-mir", "sage-check"]),
    (
        "sage",
        &[
            "salsa",
            "sage-syntax",
            "sage-ir",
            "sage-index",
            "sage-resolve",
            "sage-types",
            "sage-mir",
            "sage-check",
            "sage-workspace",
            "sage-engine",
        ],
    ),
];

#[test]
fn each_crate_uses_only_the_layers_above_it() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let layers: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    for package in packages().iter().filter(is_published) {
        let name = package["name"].as_str().unwrap();
        let place = layers.iter().position(|layer| *layer == name).unwrap_or_else(|| panic!("{name} is in no layer"));
        let forbidden = FORBIDDEN.iter().find(|(layer, _)| *layer == name).map_or(&[][..], |(_, names)| names);
        for used in package["dependencies"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()) {
            assert!(!layers[place..].contains(&used) && !forbidden.contains(&used), "{name} uses {used}");
        }
    }
}

/// The modules of `sage-analysis`, each of which uses only those before it.
const ANALYSIS_MODULES: &str = "answer context lines lexed traced written address location docs names session target uses \
    views edit mend diff check trial questions editor reach unused rename relocate signature delete fix memo upkeep";

#[test]
fn each_module_of_the_library_uses_only_those_below_it() {
    let (order, sources) = (Vec::from_iter(ANALYSIS_MODULES.split(' ')), root().join("crates/sage-analysis/src"));
    let place = |module: &str| order.iter().position(|other| *other == module);
    let files = walkdir::WalkDir::new(&sources).into_iter().map(|entry| entry.unwrap().into_path());
    for file in files.filter(|file| file.is_file() && *file != sources.join("lib.rs")) {
        let module = file.strip_prefix(&sources).unwrap().iter().next().unwrap().to_str().unwrap();
        let own = place(module.trim_end_matches(".rs")).unwrap_or_else(|| panic!("{module} has no place"));
        for line in fs::read_to_string(&file).unwrap().lines().filter(|line| !line.trim_start().starts_with("//")) {
            for used in line.split("crate::").skip(1).filter_map(|rest| rest.split([':', ';']).next()) {
                assert!(place(used) <= Some(own), "{} uses {used}", file.display());
            }
        }
    }
}

/// What of `sage_resolve::position` semantic code may call: these read tokens alone, or serve a `line!()` in a constant.
const OPEN_TO_SEMANTIC_CODE: [&str; 3] = ["coordinate_value", "has_unread_docs", "is_coordinate"];

#[test]
fn clippy_keeps_positions_from_semantic_code_and_the_disk_from_the_library() {
    let read = |path: &str| fs::read_to_string(root().join(path)).unwrap();
    let bans = read("clippy.toml");
    let module = read("crates/sage-resolve/src/position/mod.rs");
    let exports = module.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next()?.split_once("::"));
    let names = exports.flat_map(|(_, list)| list.split([',', '{', '}'])).map(str::trim);
    let functions: Vec<&str> = names.filter(|name| name.starts_with(char::is_lowercase)).collect();
    assert!(functions.contains(&"item_span"));
    for name in functions {
        let is_banned = bans.contains(&format!("\"sage_resolve::{name}\""));
        assert_ne!(is_banned, OPEN_TO_SEMANTIC_CODE.contains(&name), "{name}");
    }
    // A crate's own clippy.toml replaces the workspace's, and adds nothing to it.
    for name in ["sage-resolve", "sage-types", "sage-mir", "sage-check"] {
        assert!(!root().join("crates").join(name).join("clippy.toml").exists(), "{name}");
    }
    for name in ["sage-engine", "sage-analysis"] {
        let own = read(&format!("crates/{name}/clippy.toml"));
        for ban in bans.lines().filter(|line| line.contains("\"std::")) {
            assert!(own.contains(ban), "{name} lacks {ban}");
        }
    }
}

#[test]
fn each_crate_has_what_publishing_needs() {
    for package in packages().iter().filter(is_published) {
        assert!(["description", "license", "readme"].iter().all(|key| package[key].is_string()), "{}", package["name"]);
        assert!(package["dependencies"].as_array().unwrap().iter().all(|it| it["req"] != "*"), "{}", package["name"]);
    }
}

/// `cargo install --git` searches every folder that is not hidden, and wants a name if it finds a second.
#[test]
fn sage_is_the_only_program_to_install() {
    let programs = |package: &&Value| {
        let manifest = Path::new(package["manifest_path"].as_str().unwrap()).strip_prefix(root()).unwrap();
        let is_hidden = manifest.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_hidden && package["targets"].as_array().unwrap().iter().any(|target| target["kind"][0] == "bin")
    };
    assert_eq!(packages().iter().filter(programs).map(|package| &package["name"]).collect::<Vec<_>>(), ["sage"]);
}

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let manual = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = manual
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain(["README.md", "CHANGELOG.md"].map(|name| root().join(name)));
    paths.map(|path| (path.clone(), read(&path)))
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap().replace("\r\n", "\n")
}

/// A copy of the example, as the one commit of a repository.
fn example() -> tempfile::TempDir {
    let (copy, original) = (tempfile::tempdir().unwrap(), root().join("examples/shop"));
    let files = walkdir::WalkDir::new(&original).into_iter().filter_entry(|entry| entry.file_name() != "target");
    for entry in files.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let place = copy.path().join(entry.path().strip_prefix(&original).unwrap());
        fs::create_dir_all(place.parent().unwrap()).unwrap();
        fs::copy(entry.path(), place).unwrap();
    }
    commit_all(copy.path());
    copy
}

/// `diff` is a line `--- FILE`, and then one hunk without its `@@` line.
fn apply(folder: &Path, diff: &str) {
    let (name, hunk) = diff.trim_start().strip_prefix("--- ").unwrap().split_once('\n').unwrap();
    let side = |sign: char| -> String {
        hunk.split_inclusive('\n').filter_map(|line| line.strip_prefix([sign, ' '])).collect()
    };
    let path = folder.join(name);
    let (text, before, after) = (read(&path), side('-'), side('+'));
    assert_eq!(text.matches(&before).count(), 1, "{name} must have this once:\n{before}");
    fs::write(path, text.replace(&before, &after)).unwrap();
}

/// Each `$ sage …` of a `console` block is run in the example, and what follows it must be printed. `…` stands for any
/// text. A command that shows nothing must succeed. A `diff` block edits the example for the next `console` block.
#[test]
fn the_manual_shows_real_commands_and_output() {
    let mut count = 0;
    for (page, text) in pages() {
        let mut diff = None;
        for block in text.split("```").skip(1).step_by(2) {
            diff = block.strip_prefix("diff").or(diff);
            let Some(block) = block.strip_prefix("console") else { continue };
            let folder = example();
            if let Some(diff) = diff.take() {
                apply(folder.path(), diff);
            }
            for example in block.split("\n$ ").filter_map(|example| example.strip_prefix("sage ")) {
                let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
                let words = shlex::split(line).unwrap();
                let finished = run(folder.path(), &words.iter().map(String::as_str).collect::<Vec<_>>());
                let printed = finished.stdout + &finished.stderr;
                let is_shown = match shown.trim() {
                    "" => finished.status == Some(0),
                    shown => shown.split('…').all(|part| printed.contains(part)),
                };
                assert!(is_shown, "{}: sage {line} printed:\n{printed}", page.display());
                count += 1;
            }
        }
    }
    assert!(count > 0);
}

const MISTAKE_IN_THE_PICTURE: &str = "--- src/cart.rs
-        Cents(self.items.values().map(|item| item.price.0 * item.count).sum())
+        Cents(self.items.into_values().map(|item| item.price.0 * item.count).sum())
";

#[test]
fn the_picture_in_the_readme_is_what_the_terminal_shows() {
    let folder = example();
    apply(folder.path(), MISTAKE_IN_THE_PICTURE);
    let finished = run(folder.path(), &["check", "--color", "always"]);
    assert_eq!(finished.status, Some(1), "{finished:?}");
    let screen = format!("$ sage check\n{}{}", finished.stdout, finished.stderr);
    let picture = anstyle_svg::Term::new().palette(anstyle_svg::WIN10_CONSOLE).render_svg(&screen);
    let path = root().join("docs/error.svg");
    if std::env::var_os("SAGE_REWRITE").is_some() {
        fs::write(&path, &picture).unwrap();
    }
    assert!(read(&path) == picture, "docs/error.svg is out of date: run this test with SAGE_REWRITE=1");
}

/// The anchor that GitHub gives to a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&character| character.is_alphanumeric() || "-_".contains(character)).collect()
}

#[test]
fn the_manual_links_to_files_and_headings_that_exist() {
    let mut broken = Vec::new();
    for (page, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_the_heading = |line: &str| line.starts_with('#') && anchor(line) == heading;
            if !target.exists() || !(heading.is_empty() || read(&target).lines().any(is_the_heading)) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
