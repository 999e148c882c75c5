//! The published crates that are measured, and the places in them that are asked about.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::Bench;
use crate::measure::output;

pub struct Pinned {
    pub name: &'static str,
    pub version: &'static str,
    /// The file, line and column of a call to a method of std, on a line that starts a statement.
    pub call: (&'static str, usize, usize),
}

pub const TOKIO: Pinned = Pinned { name: "tokio", version: "1.48.0", call: ("src/task/local.rs", 410, 44) };

pub const RACED: [Pinned; 4] = [
    Pinned { name: "mini-redis", version: "0.4.1", call: ("src/db.rs", 126, 39) },
    Pinned { name: "ripgrep", version: "15.2.0", call: ("crates/core/flags/hiargs.rs", 168, 35) },
    Pinned { name: "serde_json", version: "1.0.157", call: ("src/value/de.rs", 735, 21) },
    TOKIO,
];

/// Lines and columns count from 1.
#[derive(Clone)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Pinned {
    pub fn call(&self) -> Place {
        Place { file: self.call.0.to_owned(), line: self.call.1, column: self.call.2 }
    }

    /// A copy of the crate as it was published, with its dependencies fetched. Builds of an earlier copy are kept.
    pub fn checkout(&self, bench: &Bench, folder: &str) -> Result<PathBuf> {
        let root = bench.home.join(folder);
        let published = published(bench, self.name, self.version)?;
        for file in files_below(&published) {
            let (mut bytes, copy) = (std::fs::read(published.join(&file))?, root.join(&file));
            // tokio's default features leave nearly all of it out.
            if self.name == TOKIO.name && file == Path::new("Cargo.toml") {
                bytes = String::from_utf8(bytes)?.replacen("default = []", r#"default = ["full"]"#, 1).into();
            }
            write_if_other(&copy, &bytes)?;
        }
        output(Command::new("cargo").args(["fetch", "--locked"]).current_dir(&root))?;
        Ok(root)
    }
}

/// Cargo's own copy of a release, which must not be changed.
pub fn published(bench: &Bench, name: &str, version: &str) -> Result<PathBuf> {
    output(Command::new("cargo").args(["info", &format!("{name}@{version}")]).current_dir(&bench.home))?;
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let registries = home.context("cargo has no home folder")?.join("registry/src").read_dir()?.flatten();
    let mut folders = registries.map(|registry| registry.path().join(format!("{name}-{version}")));
    folders.find(|folder| folder.is_dir()).with_context(|| format!("cargo did not unpack {name} {version}"))
}

impl Place {
    pub fn one_line_down(&self) -> Place {
        Place { line: self.line + 1, ..self.clone() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Method calls spread evenly over the top folder that holds `near`.
pub fn method_calls(root: &Path, near: &Place, count: usize) -> Result<Vec<Place>> {
    let all = places_near(root, near, |before, rest| before.ends_with('.') && is_call(rest))?;
    let count = count.min(all.len());
    Ok((0..count).map(|index| all[index * all.len() / count].clone()).collect())
}

/// Those in the top folder that holds `near`.
pub fn places_near(root: &Path, near: &Place, is_wanted: impl Fn(&str, &str) -> bool) -> Result<Vec<Place>> {
    let (top, mut all) = (near.file.split('/').next().unwrap_or_default(), Vec::new());
    for file in files_below(&root.join(top)).iter().filter(|file| file.extension() == Some("rs".as_ref())) {
        all.extend(places_in(root, &format!("{top}/{}", file.display()), &is_wanted)?);
    }
    Ok(all)
}

/// Those before any comment or string that are wanted for the code on either side.
pub fn places_in(root: &Path, file: &str, is_wanted: impl Fn(&str, &str) -> bool) -> Result<Vec<Place>> {
    let mut all = Vec::new();
    for (line, text) in (1..).zip(std::fs::read_to_string(root.join(file))?.lines()) {
        let code = text.split(['/', '"']).next().filter(|code| code.is_ascii()).unwrap_or_default();
        let starts = (0..code.len()).filter(|start| is_wanted(&code[..*start], &code[*start..]));
        all.extend(starts.map(|start| Place { file: file.to_owned(), line, column: start + 1 }));
    }
    Ok(all)
}

fn is_call(code: &str) -> bool {
    let rest = code.trim_start_matches(|character: char| character.is_ascii_lowercase() || character == '_');
    rest.len() < code.len() && rest.starts_with('(')
}

/// Sorted, and relative to the folder.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = PathBuf::from(entry.file_name());
        match entry.path().is_dir() {
            true => files.extend(files_below(&entry.path()).iter().map(|file| name.join(file))),
            false => files.push(name),
        }
    }
    files.sort();
    files
}

/// An unchanged file keeps its time stamp, and so its builds.
pub fn write_if_other(path: &Path, bytes: &[u8]) -> Result<()> {
    if std::fs::read(path).ok().as_deref() != Some(bytes) {
        std::fs::create_dir_all(path.parent().context("a file needs a folder")?)?;
        std::fs::write(path, bytes)?;
    }
    Ok(())
}

/// It need not exist.
pub fn remove_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        std::fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    Ok(())
}

pub fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(output(Command::new("git").args(arguments).current_dir(folder))?.trim().to_owned())
}
