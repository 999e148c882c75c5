//! Finds the one import, or the one new path, that fits. Where several could, each is tried, and the types decide.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::diagnostic::{Diagnostic, Edit, FixKind};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Namespace, ancestors};
use sage_syntax::Symbol;

use crate::answer::{Outcome, distinct_by};
use crate::context::Context;
use crate::edit::draft::Draft;
use crate::mend::{Catalogue, Need, NeedKind, draft_for};
use crate::traced::Spot;
use crate::trial::faults::{Checked, Fault};
use crate::trial::{Coverage, Trial};

/// With more, trying them all takes too long, and so none is known to be the only one.
const MOST_CANDIDATES: usize = 96;

/// How much is tried to tell candidates apart. Each is worth its cost only once the one before has nothing more to give.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Only a name that has a single candidate.
    Lookup,
    File,
    Crates,
}

pub(crate) const EFFORTS: [Effort; 3] = [Effort::Lookup, Effort::File, Effort::Crates];

/// One name that one module lacks, or one broken path.
struct Choice {
    name: Symbol,
    krate: CrateId,
    file: Arc<Path>,
    /// The module and those around it, by the hashes that its variants share.
    modules: Vec<u64>,
    /// Where its errors are on disk.
    errors: FxHashSet<Option<Spot>>,
    candidates: Vec<Draft>,
    is_settled: bool,
    is_route: bool,
}

/// `faults` are those of the trial's last check that are to be mended.
pub(crate) fn remedies(trial: &mut Trial<'_, '_>, faults: &[&Fault], effort: Effort) -> Outcome<Vec<Remedy>> {
    if faults.iter().all(|fault| fault.error.is_none()) {
        return Ok(Vec::new());
    }
    let (known, mut chosen) = (trial.home.check()?, Vec::<(Choice, Draft)>::new());
    for choice in trial.home.run(|context| Ok(choices(context, faults)))? {
        // A glob may bring the name from a module above, and one import may serve two namespaces.
        let is_near = |other: &Choice| {
            other.name == choice.name && other.file == choice.file && choice.modules.contains(&other.modules[0])
        };
        if !choice.is_route && chosen.iter().any(|(other, _)| is_near(other)) {
            continue;
        }
        let mut fitting: Vec<&Draft> = choice.candidates.iter().collect();
        if !choice.is_settled {
            if effort == Effort::Lookup || fitting.len() > MOST_CANDIDATES {
                continue;
            }
            let in_file = Coverage { crates: vec![choice.krate], files: Some(vec![choice.file.clone()]) };
            fitting = those_that_fit(trial, &known, &choice, fitting, &in_file)?;
            if effort == Effort::Crates && fitting.len() > 1 {
                fitting = those_that_fit(trial, &known, &choice, fitting, &trial.home.coverage.clone())?;
            }
        }
        if let [only] = fitting[..] {
            let draft = only.clone();
            chosen.push((choice, draft));
        }
    }
    Ok(chosen.into_iter().map(|(choice, draft)| Remedy { draft, name: Some(choice.name) }).collect())
}

/// One fits if the errors go, and no other comes that a further fix could not mend.
fn those_that_fit<'d>(
    trial: &mut Trial<'_, '_>,
    known: &Checked,
    choice: &Choice,
    candidates: Vec<&'d Draft>,
    coverage: &Coverage,
) -> Outcome<Vec<&'d Draft>> {
    let (start, mut fitting) = (trial.revision.clone(), Vec::new());
    for candidate in candidates {
        let mut revision = start.clone();
        if revision.apply(candidate.clone(), trial.views).is_err() {
            continue;
        }
        trial.restore(revision);
        let checked = trial.home.check_only(coverage)?;
        let is_own =
            |fault: &Fault| fault.error.is_some() && fault.origin.is_some() && choice.errors.contains(&fault.origin);
        let is_unmended = |fault: &&Fault| fault.error.as_ref().is_some_and(|error| keyword_fix(error).is_none());
        let new: Vec<&Fault> = checked.new_since(known).filter(is_unmended).collect();
        if !checked.faults.iter().any(is_own)
            && trial.home.run(|context| Ok(new.iter().all(|it| lacks_import(context, it))))?
        {
            fitting.push(candidate);
        }
    }
    trial.restore(start);
    Ok(fitting)
}

fn lacks_import(context: Context<'_>, fault: &Fault) -> bool {
    let Some(need) = need_of(context, fault) else { return false };
    match need.kind {
        NeedKind::Name { .. } => true,
        NeedKind::Route { .. } => false,
        _ => !Catalogue::new(context, need.module(context.db), false).candidates(&[need]).is_empty(),
    }
}

fn need_of(context: Context<'_>, fault: &Fault) -> Option<Need> {
    Need::of(context.db, fault.item?, fault.error.as_ref()?)
}

/// Outer modules come first, and in each the names come before the traits.
fn choices(context: Context<'_>, faults: &[&Fault]) -> Vec<Choice> {
    let (db, mut groups) = (context.db, BTreeMap::<_, Vec<(Need, &Fault)>>::new());
    for (need, fault) in faults.iter().filter_map(|fault| Some((need_of(context, fault)?, *fault))) {
        let (rank, apart) = match need.kind {
            NeedKind::Route { .. } => (0, Some(&fault.spot)),
            NeedKind::Name { .. } => {
                (1 + [Namespace::Type, Namespace::Value].iter().take_while(|it| **it != need.namespace()).count(), None)
            }
            _ => (4, Some(&fault.spot)),
        };
        let module = need.module(db);
        groups
            .entry((ancestors(db, module).count(), &fault.file, module.hash, rank, need.name, apart))
            .or_default()
            .push((need, fault));
    }
    let (mut catalogues, mut found) = (FxHashMap::<DefId, Catalogue<'_>>::default(), Vec::new());
    for ((_, file, _, _, name, _), mut group) in groups {
        // The plain variant has the fewest dependencies to offer.
        group.sort_by_key(|(need, _)| db.graph()[need.item.krate].is_test);
        let needs = distinct_by(group.iter().map(|(need, _)| *need).collect(), |need| (need.item.hash, need.kind));
        let (module, is_route) = (needs[0].module(db), matches!(needs[0].kind, NeedKind::Route { .. }));
        let catalogue = catalogues.entry(module).or_insert_with(|| Catalogue::new(context, module, true));
        let candidates = catalogue.candidates(&needs);
        found.push(Choice {
            name,
            krate: module.krate,
            file: file.clone(),
            modules: ancestors(db, module).map(|it| it.hash).collect(),
            errors: group.iter().map(|(_, fault)| fault.origin.clone()).collect(),
            is_settled: matches!(&candidates[..], [only] if only.is_likely),
            candidates: candidates.iter().filter_map(|it| draft_for(db, catalogue, &needs, it)).collect(),
            is_route,
        });
    }
    found
}

/// One fix, about the files as the trial has them.
pub(crate) struct Remedy {
    pub draft: Draft,
    /// What it imports. An import may bring errors to light that the unknown name had hidden.
    pub name: Option<Symbol>,
}

pub(crate) fn merged(remedies: &[&Remedy]) -> Draft {
    remedies.iter().map(|remedy| remedy.draft.clone()).fold(Draft::default(), Draft::and)
}

/// A `mut` or a `move`, where that is the error's only fix.
pub(crate) fn keyword_fix(error: &Diagnostic) -> Option<&Edit> {
    let [fix] = &error.fixes[..] else { return None };
    match (&fix.kind, &fix.edits[..]) {
        (FixKind::MakeMutable | FixKind::AddMove, [edit]) => Some(edit),
        _ => None,
    }
}
