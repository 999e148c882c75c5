//! The answer to a request for a change, and what such requests have in common.

use std::io;

use serde::Serialize;

use super::patch::Patch;
use super::revision::Revision;
use crate::answer::{Answer, Miss, Outcome, distinct_by};
use crate::context::Context;
use crate::names::crates::is_in_editable_file;
use crate::names::definition::definition_of;
use crate::names::entity::Entity;
use crate::names::meaning::Named;
use crate::target::resolve_target;
use crate::traced::Spot;
use crate::uses::subject::Subject;
use crate::uses::uncertain::uncertain_with_lines;
use crate::views::survey::{Open, Survey};
use crate::views::{HOME, Views};
use crate::{Session, Target, Uncertain};

/// A change that has been worked out and tried in memory, or the places that stand in its way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Refactoring {
    /// What it does, in the past tense.
    pub summary: String,
    /// Empty if it is blocked.
    #[serde(flatten)]
    pub patch: Patch,
    /// Why it cannot be made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked: Option<String>,
    /// The places that block it, each with its reason.
    pub obstacles: Vec<Uncertain>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EditOptions {
    /// Leave the places that spell a name and may or may not mean it, and go on. By default they block the change.
    pub skips_uncertain: bool,
}

/// A place in any view, with its length and why it is in the way.
pub(crate) type Obstacle = (Spot, u32, String);

impl Session {
    /// The answer to a request for a change. It is worked out on one thread, which has the stack for it.
    pub(crate) fn change<T: Send>(&self, work: impl FnOnce(&mut Views<'_>) -> Outcome<T> + Send) -> Answer<T> {
        let outcome = crate::with_large_stack(|| work(&mut Views::new(self))).unwrap_or_else(|error| Err(error.into()));
        Answer::new(outcome.map(|change| vec![change]))
    }
}

impl Refactoring {
    /// Changes every file or none. A file that is no longer as it was read is refused.
    pub fn write(&self) -> io::Result<()> {
        self.patch.write_unless(self.blocked.as_deref())
    }

    pub(crate) fn done(summary: String, patch: Patch) -> Refactoring {
        Refactoring { summary, patch, blocked: None, obstacles: Vec::new() }
    }

    pub(crate) fn blocked(views: &Views<'_>, reason: String, obstacles: Vec<Obstacle>) -> Outcome<Refactoring> {
        let patch = Revision::default().patch(views)?;
        Ok(Refactoring { summary: String::new(), patch, blocked: Some(reason), obstacles: listed(views, obstacles)? })
    }

    /// None if no match is uncertain, or the options say to go on.
    pub(crate) fn if_uncertain<'a>(
        views: &Views<'_>,
        surveys: impl IntoIterator<Item = &'a Survey>,
        options: &EditOptions,
    ) -> Outcome<Option<Refactoring>> {
        let found = surveys.into_iter().flat_map(|it| it.uncertain(views).map(Open::obstacle).collect::<Vec<_>>());
        let found = distinct_by(found.collect(), |(spot, ..)| spot.clone());
        if found.is_empty() || options.skips_uncertain {
            return Ok(None);
        }
        Refactoring::blocked(views, uncertain_count(found.len()), found).map(Some)
    }
}

impl Open {
    pub fn obstacle(&self) -> Obstacle {
        (self.spot.clone(), self.length, self.reason.clone())
    }
}

pub(crate) fn uncertain_count(count: usize) -> String {
    if count == 1 { "1 match is uncertain".to_owned() } else { format!("{count} matches are uncertain") }
}

/// At their places on disk.
pub(crate) fn listed(views: &Views<'_>, obstacles: Vec<Obstacle>) -> Outcome<Vec<Uncertain>> {
    views.run(HOME, |context| {
        let placed =
            |(spot, length, reason): &Obstacle| Some((views.on_disk(spot)?.range(context.db, *length), reason.clone()));
        Ok(uncertain_with_lines(context, obstacles.iter().filter_map(placed)))
    })
}

/// The one thing that an edit is about.
pub(crate) fn one_meaning(context: Context<'_>, target: &Target) -> Outcome<Named> {
    let found =
        resolve_target(context, target)?.into_iter().map(|named| (named, Subject::to_edit(context.db, named.entity)));
    let mut found = distinct_by(found.collect(), |(_, subject)| (subject.entity.place(context.db), subject.kind));
    // In shorthand, the variable is what the name stands for, and the field is only implied.
    if let [(field, _), (variable, _)] = found[..]
        && matches!((field.entity, variable.entity), (Entity::Field { .. }, Entity::Local { .. }))
        && field.occurrence.map(|it| it.name) == variable.occurrence.map(|it| it.name)
    {
        found.remove(0);
    }
    if found.len() > 1 {
        let places = found.iter().filter_map(|(_, subject)| subject.entity.place(context.db));
        let candidates = places.map(|place| context.location(place).to_string()).collect();
        return Err(Miss::unknown(format!("`{target}` has {} meanings", found.len())).with_candidates(candidates));
    }
    found.pop().map(|(named, _)| named).ok_or_else(|| Miss::none("there is no name here"))
}

/// Refuses what is not the workspace's to change.
pub(crate) fn check_editable(context: Context<'_>, entity: Entity) -> Outcome<()> {
    let definition = definition_of(context, entity)?;
    match entity.place(context.db).filter(|place| is_in_editable_file(context, *place)) {
        None => Err(Miss::none(format!(
            "`{}` is defined outside the workspace's sources, at {}",
            definition.path, definition.location
        ))),
        Some(_) if entity.item().is_some_and(|def| Entity::Def(def) == entity && def.is_root()) => {
            Err(Miss::none(format!("`{}` is a crate, which its manifest names", definition.path)))
        }
        Some(_) => Ok(()),
    }
}
