//! The whole check, with the real std and with stored results.

use std::path::Path;
use std::sync::{LazyLock, Mutex};

use sage_analysis::{Options, Report, Session};

const FILE: &str = "src/lib.rs";

/// One sees each edit, and the other only its outcome. They last as long as the process: opening one takes seconds.
static SESSIONS: LazyLock<Mutex<[Session; 2]>> = LazyLock::new(|| Mutex::new(["edited", "emptied"].map(open)));

/// The text is a library, then `%%`, then what is put in its middle. Both versions can be checked, and the second
/// gives the same findings after the first as after an empty file.
pub fn check(text: &str) {
    let (before, added) = text.split_once("%%").unwrap_or((text, ""));
    let (head, tail) = before.split_at(before[..before.floor_char_boundary(before.len() / 2)].rfind(' ').unwrap_or(0));
    let after = [head, added, tail].concat();
    let [edited, emptied] = &mut *SESSIONS.lock().unwrap();
    for (session, earlier) in [(&mut *edited, before), (&mut *emptied, "")] {
        checked(session, earlier);
    }
    assert_eq!(findings(&checked(edited, &after)), findings(&checked(emptied, &after)));
}

fn checked(session: &mut Session, text: &str) -> Report {
    session.set_overlay(Path::new(FILE), Some(text.to_owned()));
    session.refresh();
    session.check(&[]).unwrap()
}

/// Without their packages, which differ.
fn findings(report: &Report) -> Vec<String> {
    let findings = report.diagnostics.iter().chain(&report.warnings).map(ToString::to_string);
    findings.chain(report.unchecked.iter().map(ToString::to_string)).collect()
}

/// With a cache of its own, so that neither finds the other's results.
fn open(name: &str) -> Session {
    let folder = std::env::temp_dir().join("sage-fuzz").join(name);
    std::fs::create_dir_all(folder.join("src")).unwrap();
    std::fs::write(folder.join("Cargo.toml"), "[package]\nname = \"fuzzed\"\nedition = \"2024\"\n[workspace]\n")
        .unwrap();
    std::fs::write(folder.join(FILE), "").unwrap();
    let mut options = Options::default();
    (options.cache_folder, options.folder) = (Some(folder.join("cache")), folder.clone());
    Session::open(&folder, &options).unwrap()
}
