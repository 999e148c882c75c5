//! Where something is defined.

use sage_resolve::stored_place;

use crate::answer::{Answer, Outcome, distinct_by, gather};
use crate::context::Context;
use crate::lines::{Lines, word_at};
use crate::location::Location;
use crate::names::definition::{Definition, definition_of};
use crate::names::entity::Entity;
use crate::names::operators::called_at;
use crate::target::{Form, Spot, offsets_of, resolve_target};
use crate::{Session, Target};

const CALLING_WORDS: [&str; 3] = ["await", "for", "in"];

impl Session {
    /// Where the target is defined. Imports and renames are followed to the original, and an operator, a `?`, an `.await`
    /// or a `for` to the functions that it calls.
    pub fn definition(&self, target: &Target) -> Answer<Definition> {
        self.answer_even_if_inactive(|context| definitions(context, target))
    }

    /// Only the locations of [`Session::definition`], which are found sooner. Between a name and an operator, the name's.
    pub fn definition_locations(&self, target: &Target) -> Answer<Location> {
        self.answer_even_if_inactive(|context| definition_locations(context, target))
    }
}

fn definitions(context: Context<'_>, target: &Target) -> Outcome<Vec<Definition>> {
    let found = match (named(context, target), called(context, target)) {
        // The `?` of `result?` is also the place just after a name.
        (Ok(names), Some(Ok(calls))) => [names, calls].concat(),
        (Err(_), Some(calls)) => calls?,
        (names, _) => names?,
    };
    gather(found.into_iter().map(|entity| Ok(vec![definition_of(context, entity)?])))
}

fn definition_locations(context: Context<'_>, target: &Target) -> Outcome<Vec<Location>> {
    let location = |entity: Entity| {
        let stored = if let Entity::Def(def) = entity { stored_place(context.db, def) } else { None };
        match stored.or_else(|| entity.place(context.db)) {
            Some(place) => Ok(context.location(place)),
            None => definition_of(context, entity).map(|definition| definition.location),
        }
    };
    let found = named(context, target).or_else(|miss| called(context, target).unwrap_or(Err(miss)))?;
    gather(found.into_iter().map(|entity| Ok(vec![location(entity)?])))
}

fn named(context: Context<'_>, target: &Target) -> Outcome<Vec<Entity>> {
    Ok(resolve_target(context, target)?.into_iter().map(|named| named.entity).collect())
}

/// None unless the target is the place of an operator, or of a keyword that calls something.
fn called(context: Context<'_>, target: &Target) -> Option<Outcome<Vec<Entity>>> {
    let Form::InFile(path, spot @ (Spot::Position { .. } | Spot::Word { .. })) = &target.form else { return None };
    let file = context.file(path).ok()?;
    let text = Lines::of(context.db, file).text;
    let may_call = |offset: &u32| {
        word_at(text, *offset).is_none_or(|word| CALLING_WORDS.contains(&&text[word.start as usize..word.end as usize]))
    };
    let offsets = offsets_of(context, file, spot).ok()?.into_iter().filter(may_call);
    let calls: Vec<_> = offsets.filter_map(|offset| called_at(context, file, offset)).collect();
    (!calls.is_empty()).then(|| Ok(distinct_by(gather(calls)?, |entity| *entity)))
}
