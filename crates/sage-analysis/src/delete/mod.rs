//! Deletes items that nothing uses, with their impls and the imports that this leaves unused.

mod doomed;

use std::collections::BTreeSet;

use self::doomed::Doomed;
use crate::answer::{Answer, Outcome};
use crate::edit::draft::Draft;
use crate::edit::refactoring::{EditOptions, Refactoring, one_meaning};
use crate::edit::revision::Revision;
use crate::names::entity::Kind;
use crate::names::path::path_of;
use crate::traced::Spot;
use crate::trial::{Extent, Trial};
use crate::views::{HOME, Views};
use crate::{Session, Target};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeleteOptions {
    /// Also delete what only the targets used, unless a published crate exports it.
    pub cascade: bool,
    pub edit: EditOptions,
}

impl Session {
    /// Works out the edits that delete the targets, and changes no file. The answer has one result, or the reason for a
    /// refusal. The result is blocked by each use, and by each link in docs, that would be left.
    pub fn delete(&self, targets: &[Target], options: &DeleteOptions) -> Answer<Refactoring> {
        self.change(|views| delete(views, targets, options))
    }
}

fn delete(views: &mut Views<'_>, targets: &[Target], options: &DeleteOptions) -> Outcome<Refactoring> {
    let mut doomed = Vec::new();
    for target in targets {
        let entity = views.run(HOME, |context| Ok(one_meaning(context, target)?.entity))?;
        doomed.push(Doomed::of(views, entity)?);
    }
    let uses: Vec<_> = doomed.iter().flat_map(|it| it.uses_outside(&doomed)).cloned().collect();
    if !uses.is_empty() {
        let used: Vec<&Doomed> = doomed.iter().filter(|it| it.uses_outside(&doomed).next().is_some()).collect();
        let verb = if used.len() == 1 { "is" } else { "are" };
        return Refactoring::blocked(views, format!("{} {verb} still used", listed(&used)), uses);
    }
    if let Some(mut blocked) =
        Refactoring::if_uncertain(views, doomed.iter().flat_map(|it| &it.surveys), &options.edit)?
    {
        let folder = views.session(HOME).folder();
        let is_inside = |spot: Spot| doomed.iter().any(|it| it.holds(&spot));
        blocked.obstacles.retain(|it| {
            !is_inside(Spot { file: folder.join(&it.location.file).into(), offset: it.location.bytes.start })
        });
        if !blocked.obstacles.is_empty() {
            return Ok(blocked);
        }
    }
    if options.cascade {
        cascade(views, &mut doomed)?;
    }

    let mut revision = Revision::default();
    revision.apply(draft(views, &doomed), views)?;
    let mut trial = Trial::of(views, revision, Extent::Dependents, Default::default())?;
    trial.remove_newly_unused_imports()?;
    trial.mend_links([])?;
    if doomed.iter().any(|it| it.surveys[0].sought.subject.kind == Kind::Variant) {
        trial.home.suspect_casts()?;
    }
    let patch = trial.finish(&[])?;
    Ok(Refactoring::done(format!("deleted {}", listed(&Vec::from_iter(&doomed))), patch))
}

/// Adds what the doomed items use, once nothing else does.
fn cascade(views: &mut Views<'_>, doomed: &mut Vec<Doomed>) -> Outcome<()> {
    let mut seen: BTreeSet<String> = doomed.iter().map(|it| it.path.clone()).collect();
    let (mut waiting, mut read) = (Vec::new(), 0);
    while read < doomed.len() {
        for entity in std::mem::take(&mut doomed[read].dependencies) {
            if seen.insert(views.run(HOME, |context| Ok(path_of(context.db, entity)))?) {
                waiting.extend(Doomed::of(views, entity).ok());
            }
        }
        read += 1;
        let is_free = |it: &Doomed, doomed: &[Doomed]| {
            let is_certain = it.surveys.iter().all(|survey| survey.uncertain(views).next().is_none());
            is_certain && it.uses_outside(doomed).next().is_none()
        };
        while let Some(at) = waiting.iter().position(|it| is_free(it, doomed)) {
            doomed.push(waiting.remove(at));
        }
    }
    Ok(())
}

fn draft(views: &Views<'_>, doomed: &[Doomed]) -> Draft {
    let mut draft = Draft::default();
    let is_doomed = |spot: &Spot| doomed.iter().any(|it| it.holds(spot));
    for each in doomed {
        draft.removed_files.extend(each.files.iter().cloned());
        for text in each.texts.iter().filter(|text| doomed.iter().all(|it| !it.files.contains(&text.file))) {
            draft.cut(&text.file, text.range.clone());
        }
        for import in each.imports.iter().filter(|it| views.on_disk(it).is_some_and(|spot| !is_doomed(&spot))) {
            draft.imports.remove(import);
        }
        // An inherent impl goes with its last member.
        if let Some((whole, _)) = each.holder.as_ref().filter(|(_, members)| members.iter().all(is_doomed)) {
            draft.cut(&whole.file, whole.range.clone());
        }
    }
    draft
}

fn listed(doomed: &[&Doomed]) -> String {
    doomed.iter().map(|it| format!("`{}`", it.path)).collect::<Vec<_>>().join(", ")
}
