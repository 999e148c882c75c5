//! Whether a unit still works once the `target/` in which it was built is gone.

use std::fs;
use std::path::Path;

use super::unit::Unit;
use crate::build::sources::{listed_file, listed_variable};
use crate::disk::is_rust;

/// What comes before the quoted name of a variable whose value only leads the compiler to a file.
const INCLUDES: [&str; 6] = [
    "include!(env!(",
    "include!(concat!(env!(",
    "include_str!(env!(",
    "include_str!(concat!(env!(",
    "include_bytes!(env!(",
    "include_bytes!(concat!(env!(",
];

/// Finds paths into the user's build folder.
pub(super) struct TargetPaths {
    /// The folder as cargo names it now, and such as `/debug/build/`, since it may have had another name at the time.
    signs: [String; 2],
}

impl TargetPaths {
    pub fn new(target: &Path, unit: &Unit) -> TargetPaths {
        let profile = unit.name.profile.file_name().unwrap_or_default().display();
        TargetPaths { signs: [with_slashes(&target.to_string_lossy()), format!("/{profile}/build/")] }
    }

    pub fn occur_in(&self, text: &str) -> bool {
        let text = with_slashes(text);
        self.signs.iter().any(|sign| text.contains(sign))
    }

    /// Whether the crate may have such a path in its code, as from `env!("OUT_DIR")`, and so open it when it runs.
    pub fn may_be_compiled_in(&self, dep_info: &str) -> bool {
        let mut variables = dep_info.lines().filter(|line| self.occur_in(line)).filter_map(listed_variable);
        variables.any(|name| !is_only_included(name, dep_info))
    }
}

/// Whether the crate's own sources name the variable, and only ever to include a file.
fn is_only_included(variable: &str, dep_info: &str) -> bool {
    let (quoted, mut is_named) = (format!("\"{variable}\""), false);
    for file in dep_info.lines().filter_map(listed_file).filter(|file| is_rust(file)) {
        let Ok(mut text) = fs::read_to_string(file) else { return false };
        if !text.contains(&quoted) {
            continue;
        }
        is_named = true;
        text.retain(|character| !character.is_whitespace());
        if !text.match_indices(&quoted).all(|(at, _)| INCLUDES.iter().any(|include| text[..at].ends_with(include))) {
            return false;
        }
    }
    is_named
}

/// Without the backslashes of Windows, which a string in code or in a dep-info file doubles.
fn with_slashes(text: &str) -> String {
    text.replace("\\\\", "/").replace('\\', "/")
}
