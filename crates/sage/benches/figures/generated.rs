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

/// Holds one function, which has [`USERS`] users in another file. All other crates depend on its crate, if indirectly.
pub const SIGNATURE_FILE: &str = "part0/src/signature.rs";
const USERS: usize = 10;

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
        let mut declarations: Vec<String> = (0..modules).map(|module| format!("pub mod module{module};\n")).collect();
        if number == 0 {
            declarations.push("pub mod signature;\npub mod users;\n".to_owned());
            put(SIGNATURE_FILE, &signature_text("u64"))?;
            put("part0/src/users.rs", &users_text())?;
        }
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

/// The text of [`SIGNATURE_FILE`]. The users pass literals, so they compile with any integer type.
pub fn signature_text(parameter_type: &str) -> String {
    format!("pub fn is_zero(amount: {parameter_type}) -> bool {{\n    amount == 0\n}}\n")
}

fn users_text() -> String {
    let user = |number| format!("pub fn user{number}() -> bool {{\n    crate::signature::is_zero({number})\n}}\n");
    (0..USERS).map(user).collect::<Vec<_>>().join("\n")
}

fn module_text(before: &str) -> String {
    let units: Vec<String> = (0..UNITS_IN_MODULE).map(|unit| UNIT.replace('N', &unit.to_string())).collect();
    format!("use std::collections::HashMap;\nuse std::fmt;\n\nuse {before} as before;\n{}", units.concat())
}
