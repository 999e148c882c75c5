//! The tests of one file, each with the command that runs it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sage_resolve::{def_info, loaders, module_of};

use super::TestOptions;
use super::commands::{Wanted, running};
use super::facts::{Entry, tests_of};
use crate::answer::{Answer, Outcome};
use crate::context::Context;
use crate::names::file_items::home_of;
use crate::names::position::module_in;
use crate::{Location, Session};

/// A test, or an inline module that has several.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Runnable {
    /// Its name.
    pub location: Location,
    /// As the test harness prints it.
    pub name: String,
    pub tests: usize,
    /// A program and its arguments, to be run in `folder`.
    pub command: Vec<String>,
    pub folder: PathBuf,
}

impl Session {
    /// In the order of the file. Doctests are not among them.
    pub fn runnables(&self, file: &Path) -> Answer<Runnable> {
        self.answer(|context| runnables(context, self, file))
    }
}

fn runnables(context: Context<'_>, session: &Session, file: &Path) -> Outcome<Vec<Runnable>> {
    let (db, file) = (context.db, context.file(file)?);
    let krate = &db.graph()[module_in(context, file)?.krate];
    let mut tests: Vec<Entry> = loaders(db, krate.id, file).flat_map(|it| tests_of(context, it, file).tests).collect();
    tests.retain(|test| test.filter.is_some() && krate.is_test);
    let Some(first) = tests.first() else { return Ok(Vec::new()) };
    // The commands differ only in their last words, which name the tests.
    let wanted = Wanted { krate, tests: vec![first], total: usize::MAX, is_widened: false };
    let Some(mut start) = running(&[wanted], session, &TestOptions::default()).pop() else {
        return Ok(Vec::new());
    };
    start.pop();

    let mut groups = BTreeMap::<_, Vec<&Entry>>::new();
    tests.iter().for_each(|test| groups.entry(module_of(db, test.def).hash).or_default().push(test));
    let runnable = |def, name: String, tests: &[&Entry]| {
        let place = home_of(db, def).filter(|place| place.file == file && place.end > 0)?;
        let command = start.iter().cloned().chain(tests.iter().filter_map(|test| test.filter.clone())).collect();
        let folder = context.workspace.folder().to_owned();
        Some(Runnable { location: context.location(place), name, tests: tests.len(), command, folder })
    };
    let mut found: Vec<Runnable> =
        tests.iter().filter_map(|test| runnable(test.def, test.name.clone(), &[test])).collect();
    for tests in groups.values().filter(|tests| tests.len() > 1) {
        let module = module_of(db, tests[0].def);
        let name = tests[0].name.rsplit_once("::").map_or(def_info(db, module).name.as_str(), |(path, _)| path);
        found.extend(runnable(module, name.to_owned(), tests));
    }
    found.sort_by_key(|runnable| runnable.location.bytes.start);
    Ok(found)
}
