//! Applies the fixes that are certain, and checks again, until none is left.
//!
//! Errors come first: imports and paths, then a missing `mut` or `move`. What is needless goes last, and only from
//! files without errors, since an error may hide a use.

mod organise;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sage_ir::id::CrateId;

use crate::Session;
use crate::answer::{Answer, Outcome};
use crate::check::{Owner, editable, plans};
use crate::context::Context;
use crate::edit::draft::Draft;
use crate::edit::refactoring::Refactoring;
use crate::edit::revision::Revision;
use crate::traced::Spot;
use crate::trial::faults::{Checked, Fault, Needless};
use crate::trial::remedies::{Remedy, keyword_fix, merged};
use crate::trial::unused_imports::removals;
use crate::trial::{AllowedChanges, Coverage, Trial, remedies};
use crate::uses::corpus::searched_crates;
use crate::views::{HOME, Views};

/// Each fix may bring another error to light.
const MOST_ROUNDS: usize = 64;

/// What the user has asked to be checked.
struct Selection {
    crates: FxHashSet<CrateId>,
    files: Option<FxHashSet<Arc<Path>>>,
}

struct Fixer<'a, 's> {
    trial: Trial<'a, 's>,
    selection: Selection,
    allowed: AllowedChanges,
    count: usize,
}

impl Session {
    /// The fixes that are certain, for what [`Session::check`] finds in these files: the one import that fits, an item's
    /// new path, a missing `mut` or `move`, and unused imports and `mut`. The answer has one result, and changes no file.
    pub fn fix(&self, files: &[PathBuf]) -> Answer<Refactoring> {
        self.change(|views| fix(views, files))
    }
}

fn fix(views: &mut Views<'_>, files: &[PathBuf]) -> Outcome<Refactoring> {
    let Some(mut fixer) = Fixer::new(views, files)? else {
        let patch = Revision::default().patch(views)?;
        return Ok(Refactoring::done("found nothing to fix".to_owned(), patch));
    };
    fixer.mend_errors()?;
    fixer.remove_needless(|_| true)?;
    let summary = match fixer.count {
        0 => "found nothing to fix".to_owned(),
        1 => "made 1 fix".to_owned(),
        count => format!("made {count} fixes"),
    };
    Ok(Refactoring::done(summary, fixer.trial.into_patch()?))
}

impl<'a, 's> Fixer<'a, 's> {
    /// None if the check finds nothing that a fix could be for.
    fn new(views: &'a mut Views<'s>, files: &[PathBuf]) -> Outcome<Option<Fixer<'a, 's>>> {
        let found = views.run(HOME, |context| {
            let plans = plans(context, files)?;
            let named = plans.iter().flat_map(|(_, named)| named.iter().flatten()).map(|path| (*path).into());
            let files = (!files.is_empty()).then(|| named.collect());
            let selection = Selection { crates: plans.iter().map(|(krate, _)| krate.id).collect(), files };
            let mut crates = Vec::from_iter(plans.iter().map(|(krate, _)| krate.id));
            let checked = Checked::of(context, &Coverage { crates: crates.clone(), files: None }, &Default::default())?;
            let errors = checked.faults.iter().filter(|it| it.is_error).map(|it| (it.krate, &it.file));
            let all = errors.chain(checked.needless.iter().map(|it| (it.krate, &it.spot.file)));
            let graph = context.db.graph();
            let roots: FxHashSet<_> =
                all.filter(|(krate, file)| selection.has(*krate, file)).map(|it| &graph[it.0].root_file).collect();
            // What a library does not need, its tests may.
            let variants =
                searched_crates(context.workspace).into_iter().filter(|id| roots.contains(&graph[*id].root_file));
            crates.extend(variants.filter(|id| graph[*id].is_test && !selection.crates.contains(id)));
            Ok((!roots.is_empty()).then_some((selection, crates)))
        })?;
        let Some((selection, crates)) = found else { return Ok(None) };
        let trial = Trial::covering(views, Coverage { crates, files: None }, Default::default())?;
        Ok(Some(Fixer { trial, selection, allowed: AllowedChanges::default(), count: 0 }))
    }

    fn mend_errors(&mut self) -> Outcome<()> {
        for _ in 0..MOST_ROUNDS {
            let checked = self.trial.home.check()?;
            let errors: Vec<&Fault> =
                checked.faults.iter().filter(|it| self.selection.has(it.krate, &it.file)).collect();
            let mut is_mended = false;
            for effort in remedies::EFFORTS {
                let remedies = remedies::remedies(&mut self.trial, &errors, effort)?;
                is_mended = self.take(remedies)?;
                if is_mended {
                    break;
                }
            }
            if !is_mended {
                let remedies = self.trial.home.run(|context| Ok(keywords(context, &errors)))?;
                if !self.take(remedies)? {
                    break;
                }
            }
        }
        Ok(())
    }

    fn remove_needless(&mut self, is_wanted: impl Fn(&Needless) -> bool + Sync) -> Outcome<()> {
        for _ in 0..MOST_ROUNDS {
            let checked = self.trial.home.check()?;
            let faulty: FxHashSet<_> =
                checked.faults.iter().filter(|it| it.error.is_some() || it.hides_file).map(|it| &it.file).collect();
            let is_picked = |it: &Needless| {
                is_wanted(it) && self.selection.has(it.krate, &it.spot.file) && !faulty.contains(&it.spot.file)
            };
            let drafts = self.trial.home.run(|context| Ok(removals(context, &checked, &is_picked)))?;
            if !self.take(drafts.into_iter().map(|draft| Remedy { draft, name: None }).collect())? {
                break;
            }
        }
        Ok(())
    }

    /// Keeps as many as do no harm, and says whether that is any.
    fn take(&mut self, remedies: Vec<Remedy>) -> Outcome<bool> {
        if remedies.is_empty() {
            return Ok(false);
        }
        self.trial.home.earlier = self.trial.home.check()?;
        self.allowed.items.extend(self.trial.home.earlier.faults.iter().filter_map(|fault| fault.item));
        let (start, all) = (self.trial.revision.clone(), Vec::from_iter(&remedies));
        let (mut kept, mut pending) = (Vec::new(), vec![&all[..]]);
        while let Some(batch) = pending.pop() {
            if self.holds(&start, &[&kept[..], batch].concat()) {
                kept.extend(batch);
            } else if batch.len() > 1 {
                pending.extend(<[_; 2]>::from(batch.split_at(batch.len() / 2)));
            }
        }
        self.trial.restore(start);
        self.trial.apply(merged(&kept))?;
        self.allowed.names.extend(kept.iter().filter_map(|remedy| remedy.name));
        self.count += kept.len();
        Ok(!kept.is_empty())
    }

    fn holds(&mut self, start: &Revision, remedies: &[&Remedy]) -> bool {
        let mut revision = start.clone();
        if revision.apply(merged(remedies), self.trial.views).is_err() {
            return false;
        }
        self.trial.restore(revision);
        let names = self.allowed.names.iter().copied().chain(remedies.iter().filter_map(|it| it.name)).collect();
        let reveals_errors = remedies.iter().any(|remedy| remedy.name.is_some());
        self.trial
            .home
            .verify(self.trial.views, &AllowedChanges { names, items: self.allowed.items.clone(), reveals_errors })
            .is_ok()
    }
}

impl Selection {
    fn has(&self, krate: CrateId, file: &Arc<Path>) -> bool {
        self.crates.contains(&krate) && self.files.as_ref().is_none_or(|files| files.contains(file))
    }
}

fn keywords(context: Context<'_>, errors: &[&Fault]) -> Vec<Remedy> {
    let (db, mut seen, mut found) = (context.db, FxHashSet::default(), Vec::new());
    for fault in errors {
        let owner = Owner { krate: &db.graph()[fault.krate], file: db.file(&fault.file), item: fault.item };
        if let Some(edit) = fault.error.as_ref().and_then(keyword_fix)
            && let Some(range) = editable(context, owner, edit.span)
            && seen.insert(range)
        {
            let mut draft = Draft::default();
            draft.replace(&Spot::of(db, range), range.end - range.start, &edit.text);
            found.push(Remedy { draft, name: None });
        }
    }
    found
}
