//! Whether sampled [`changes`] are carried out and still compile, and whether `check --fix` brings back [`imports`].

mod changes;
mod imports;
mod project;

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;

use self::project::Project;
use crate::Bench;
use crate::corpus::RACED;
use crate::measure::{print_heading, print_row};

#[derive(Copy, Clone, Debug, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    Move,
    Signature,
    Delete,
    Rename,
}

/// `library` is a package's folder in any git repository.
pub fn changes(bench: &Bench, only: &str, library: Option<&Path>, kinds: &[Kind]) -> Result<()> {
    print_heading(&["Crate, change", "Tried", "Carried out", "New errors", "Newly failing doctests", "Median ms"]);
    for project in projects(bench, only, library)? {
        let before = project.failures()?;
        for kind in kinds {
            let outcome = changes::make(&project, *kind)?;
            let [errors, doctests] = project.failures()?.new_since(&before);
            let figures = [outcome.tried, outcome.done, errors, doctests].map(|count| count as f64);
            print_row(&format!("{}, {kind:?}", project.name), &[&figures[..], &[outcome.milliseconds]].concat());
            project.put_aside(&format!("{kind:?}"))?;
        }
    }
    Ok(())
}

pub fn imports(bench: &Bench, only: &str, library: Option<&Path>) -> Result<()> {
    print_heading(&["Crate", "Files", "Imports removed", "Brought back", "Wrong", "Median ms"]);
    for project in projects(bench, only, library)? {
        print_row(&project.name, &imports::restore(&project)?);
    }
    Ok(())
}

fn projects<'b>(bench: &'b Bench, only: &str, library: Option<&Path>) -> Result<Vec<Project<'b>>> {
    match library {
        Some(folder) => Ok(vec![Project::cloned(bench, folder)?]),
        None => RACED.iter().filter(|it| it.name.starts_with(only)).map(|it| Project::published(bench, it)).collect(),
    }
}
