//! Workspaces of any size, in which each module uses the one before it.

use std::path::Path;

use anyhow::{Context, Result};

use crate::corpus::{Place, write_if_other};

/// Each is 50 lines, and a module has ten.
const UNIT: &str = include_str!("unit.txt");
const UNITS_IN_MODULE: usize = 10;
const MODULE_LINES: usize = 500;
const MODULES_IN_SMALL_CRATE: usize = 4;
const CALLED: &str = "entry(";

#[derive(Copy, Clone)]
pub enum Shape {
    OneCrate,
    /// Of 2,000 lines each. Crate `n` depends on crate `n / 2`.
    ManyCrates,
}

/// Gives a call in the last module of the last crate.
pub fn write(root: &Path, shape: Shape, lines: usize) -> Result<Place> {
    let (crates, modules) = match shape {
        Shape::OneCrate => (1, lines / MODULE_LINES),
        Shape::ManyCrates => (lines / MODULE_LINES / MODULES_IN_SMALL_CRATE, MODULES_IN_SMALL_CRATE),
    };
    let put = |file: &str, text: &str| write_if_other(&root.join(file), text.as_bytes());
    put("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"part*\"]\n")?;
    let (mut file, mut text) = Default::default();
    for number in 0..crates {
        let used = (number > 0).then(|| format!("part{}", number / 2));
        let dependency = used.as_ref().map(|used| format!("{used}.path = \"../{used}\"\n")).unwrap_or_default();
        let package = format!("[package]\nname = \"part{number}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n");
        put(&format!("part{number}/Cargo.toml"), &format!("{package}\n[dependencies]\n{dependency}"))?;
        let declarations: Vec<String> = (0..modules).map(|module| format!("pub mod module{module};\n")).collect();
        put(&format!("part{number}/src/lib.rs"), &declarations.concat())?;
        for module in 0..modules {
            let before = match (module, &used) {
                (0, Some(used)) => format!("{used}::module0"),
                _ => format!("crate::module{}", module.saturating_sub(1)),
            };
            (file, text) = (format!("part{number}/src/module{module}.rs"), module_text(&before));
            put(&file, &text)?;
        }
    }
    let call = (1..).zip(text.lines()).find_map(|(line, code)| Some((line, code.find(CALLED)? + 1)));
    let (line, column) = call.context("the generated code has no call")?;
    Ok(Place { file, line, column })
}

fn module_text(before: &str) -> String {
    let units: Vec<String> = (0..UNITS_IN_MODULE).map(|unit| UNIT.replace('N', &unit.to_string())).collect();
    format!("use std::collections::HashMap;\nuse std::fmt;\n\nuse {before} as before;\n{}", units.concat())
}
