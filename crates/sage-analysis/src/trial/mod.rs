//! Tries a change in memory, before anything is written.
//!
//! Two things must hold, at home and in every other view that the changed code needs: each name, method call and operator
//! has the [`meanings`] that it had, and the check has no new [`faults`]. So no command needs a second set of scoping
//! rules, to be kept in step with name resolution.

mod attempt;
pub(crate) mod faults;
mod links;
mod meanings;
pub(crate) mod remedies;
pub(crate) mod unused_imports;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use sage_ir::id::CrateId;
use sage_syntax::Symbol;
use sage_workspace::Variation;

pub(crate) use self::attempt::{Attempt, Coverage};
pub(crate) use self::meanings::AllowedChanges;
use crate::answer::Outcome;
use crate::context::Context;
use crate::edit::draft::Draft;
use crate::edit::patch::Patch;
use crate::edit::revision::Revision;
use crate::lexed::Lexed;
use crate::lines::Lines;
use crate::names::crates::may_load_from_elsewhere;
use crate::names::position::places_at;
use crate::traced::Spot;
use crate::uses::corpus::{may_hold, searched_crates};
use crate::views::{HOME, ViewId, Views};

pub(crate) struct Trial<'a, 's> {
    pub views: &'a mut Views<'s>,
    pub revision: Revision,
    pub home: Attempt,
    /// How the workspace differs afterwards, beside its files.
    variation: Variation,
}

/// How far a change can be felt.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Extent {
    Files,
    Crates,
    Dependents,
}

impl<'a, 's> Trial<'a, 's> {
    pub fn of(
        views: &'a mut Views<'s>,
        revision: Revision,
        extent: Extent,
        variation: Variation,
    ) -> Outcome<Trial<'a, 's>> {
        let files: Vec<Arc<Path>> = revision.differences(views).into_keys().collect();
        let crates = views.run(HOME, |context| {
            let searched = searched_crates(context.workspace);
            let holders = holders(context, &searched, &files)?;
            if extent != Extent::Dependents {
                return Ok(holders);
            }
            let users = context.db.graph().depending_on(holders);
            Ok(searched.into_iter().filter(|krate| users.contains(krate)).collect())
        })?;
        let coverage = Coverage { crates, files: (extent == Extent::Files).then_some(files) };
        let mut trial = Trial::covering(views, coverage, variation)?;
        trial.restore(revision);
        Ok(trial)
    }

    /// One that changes nothing yet.
    pub fn covering(views: &'a mut Views<'s>, coverage: Coverage, variation: Variation) -> Outcome<Trial<'a, 's>> {
        let home = Attempt::open(views, HOME, coverage, variation.clone())?;
        Ok(Trial { views, revision: Revision::default(), home, variation })
    }

    /// The draft is about the files as the trial has them now.
    pub fn apply(&mut self, draft: Draft) -> Outcome<()> {
        self.revision.apply(draft, self.views)?;
        self.home.show(self.views, &self.revision);
        Ok(())
    }

    pub fn restore(&mut self, revision: Revision) {
        self.revision = revision;
        self.home.show(self.views, &self.revision);
    }

    /// Refuses with the reason, or gives the formatted change.
    ///
    /// `names` are those that the change declares, imports or removes. Inactive code that spells one in a changed file may
    /// be affected, so it is tried under its cfg too.
    pub fn finish(mut self, names: &[Symbol]) -> Outcome<Patch> {
        self.home.verify(self.views, &AllowedChanges::default())?;
        for spot in self.views.run(HOME, |context| Ok(inactive_spellings(context, &self.revision, names)))? {
            if let Some(view) = self.views.turning_on(HOME, &spot)? {
                self.views.need(view);
            }
        }
        for view in self.views.needed().into_iter().filter(|view| *view != HOME) {
            self.verify_in(view)?;
        }
        self.into_patch()
    }

    /// For a change that its command has verified step by step.
    pub fn into_patch(mut self) -> Outcome<Patch> {
        self.revision.format(self.views)?;
        self.revision.patch(self.views)
    }

    /// Only the files that change are checked there: the rest of such a view has too many errors of its own to tell much.
    fn verify_in(&self, id: ViewId) -> Outcome<()> {
        let (view, mut files) = (&self.views[id], Vec::from_iter(self.revision.differences(self.views).into_keys()));
        if !view.examples.is_empty() {
            files = view.examples.iter().filter(|it| it.must_compile).map(|example| example.file.clone()).collect();
        }
        let crates = self.views.run(id, |context| holders(context, &view.crates, &files))?;
        let mut attempt =
            Attempt::open(self.views, id, Coverage { crates, files: Some(files) }, self.variation.clone())?;
        attempt.show(self.views, &self.revision);
        attempt.verify(self.views, &AllowedChanges::default()).map_err(|mut miss| {
            if !view.conditions.is_empty() {
                miss.reason = format!("under `cfg({})`, {}", view.conditions.join(", "), miss.reason);
            }
            miss
        })
    }
}

/// Those of the crates that hold any of the files.
pub(crate) fn holders(context: Context<'_>, crates: &[CrateId], files: &[Arc<Path>]) -> Outcome<Vec<CrateId>> {
    let holds_one = |context: Context<'_>, id: &CrateId| {
        let krate = &context.db.graph()[*id];
        let is_near = |file: &&Arc<Path>| file.starts_with(&krate.folder) || !is_in_other_package(context, file, *id);
        files.iter().filter(is_near).any(|file| may_hold(context.db, krate, file) && context.holds_file(krate, file))
    };
    let held = context.on_all_cores(crates, holds_one)?;
    Ok(crates.iter().zip(held).filter(|(_, holds)| *holds).map(|(krate, _)| *krate).collect())
}

/// A crate takes a file from another package only by naming its path.
fn is_in_other_package(context: Context<'_>, file: &Path, krate: CrateId) -> bool {
    let root = Lines::of(context.db, context.db.file(&context.db.graph()[krate].root_file)).text;
    context.workspace.package_folder(file).is_some() && !may_load_from_elsewhere(root)
}

fn inactive_spellings(context: Context<'_>, revision: &Revision, names: &[Symbol]) -> BTreeSet<Spot> {
    let (db, mut found) = (context.db, BTreeSet::new());
    let is_source = |file: &&Arc<Path>| file.extension().is_some_and(|it| it == "rs");
    for lexed in revision.files.keys().filter(is_source).filter_map(|it| Lexed::if_holding(db, db.file(it), names)) {
        let words = lexed.matches(names).into_iter().filter(|each| lexed.tokens[each.token].ident().is_some());
        let is_inactive = |offset| places_at(context, lexed.file, offset).is_err_and(|miss| miss.inactive.is_some());
        found.extend(words.filter(|each| is_inactive(each.range.start)).map(|each| Spot::of(db, each.range)));
    }
    found
}
