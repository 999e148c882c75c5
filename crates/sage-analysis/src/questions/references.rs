//! Every use of a name, across the workspace.

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use sage_ir::id::DefId;
use sage_resolve::{DefKind, FileRange, def_info, module_of};
use serde::Serialize;

use crate::answer::{Answer, Outcome, distinct_by, gather};
use crate::context::Context;
use crate::location::in_order;
use crate::names::crates::is_in_editable_file;
use crate::names::definition::definition_of;
use crate::names::entity::{Entity, Kind};
use crate::names::path::path_of;
use crate::names::position::item_around;
use crate::target::{meanings_of, resolve_target};
use crate::uses::doubts::{Lead, doubts};
use crate::uses::finder::{Mention, Search, find};
use crate::uses::roles::{Kinds, UseKind};
use crate::uses::subject::{Fit, Identity, Subject};
use crate::uses::uncertain::{Uncertain, line_at, uncertain_places};
use crate::{Definition, Location, Session, Target};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReferenceOptions {
    /// Only uses of these kinds; of every kind if there is none.
    pub kinds: Vec<UseKind>,
    /// Only uses in this file, as for an editor's highlights.
    pub file: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct References {
    #[serde(flatten)]
    pub definition: Definition,
    /// Where it is declared in the workspace: for a trait's member, in the trait and in its impls.
    pub declarations: Vec<Location>,
    /// By file and position.
    pub references: Vec<Reference>,
    pub uncertain: Vec<Uncertain>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reference {
    #[serde(flatten)]
    pub location: Location,
    pub kind: UseKind,
    /// The path of the item that holds it.
    pub within: String,
    /// Its line, trimmed.
    pub text: String,
}

/// Each takes a search of its own.
const MOST_COPIES: usize = 16;

impl Session {
    /// The uses of the target in every target of the workspace, through imports, re-exports and macros.
    pub fn references(&self, target: &Target, options: &ReferenceOptions) -> Answer<References> {
        self.answer(|context| references(context, target, options))
    }
}

fn references(context: Context<'_>, target: &Target, options: &ReferenceOptions) -> Outcome<Vec<References>> {
    let (db, found) = (context.db, resolve_target(context, target)?);
    let mut all = gather(found.iter().map(|named| Ok(vec![references_to(context, named.entity, options)?])))?;
    // A macro may declare several things with one token, as `pin_project!` does with a field.
    let key = |entity: Entity| (path_of(db, entity), Identity::of(db, entity).kind);
    let mut seen: FxHashSet<_> = found.iter().map(|it| key(it.entity)).collect();
    let copies = meanings_of(context, target)?.into_iter().map(|named| named.entity);
    let others = copies.filter(|it| seen.insert(key(*it))).take(MOST_COPIES);
    all.extend(others.flat_map(|it| references_to(context, it, options)).filter(|it| !it.references.is_empty()));
    Ok(all)
}

fn references_to(context: Context<'_>, entity: Entity, options: &ReferenceOptions) -> Outcome<References> {
    let (db, definition) = (context.db, definition_of(context, entity)?);
    let subject = Subject::new(db, entity);
    let only_file = options.file.as_deref().map(|file| context.file(file)).transpose()?;
    let only_files = only_file.map(|file| FxHashSet::from_iter([file]));
    let findings = find(context, Search { only_files: only_files.as_ref(), ..Search::of(&subject) })?;
    let is_wanted = |range: &FileRange| only_file.is_none_or(|only| only == range.file);
    let fitting = findings.mentions.iter().filter(|mention| mention.fit != Fit::Other);
    let (declaring, using): (Vec<&Mention>, Vec<&Mention>) = fitting.partition(|mention| mention.declares());
    let declared: FxHashSet<FileRange> = declaring.iter().map(|mention| mention.range).collect();
    let mut declarations: Vec<Location> =
        declared.iter().filter(|it| is_wanted(it)).map(|it| context.location(*it)).collect();
    declarations.sort_by(in_order);
    let mut kinds = Kinds::new(db);
    let mut uses: Vec<_> = (using.into_iter().map(|mention| (place_of(context, mention), mention)))
        .filter(|(range, _)| is_wanted(range) && !declared.contains(range))
        .map(|(range, mention)| (kinds.of(mention.occurrence, subject.kind), range, mention.occurrence.body))
        .filter(|(kind, ..)| options.kinds.is_empty() || options.kinds.contains(kind))
        .collect();
    uses.sort_by_key(|(kind, ..)| *kind);
    let mut references: Vec<Reference> = (distinct_by(uses, |(_, range, _)| *range).into_iter())
        .map(|(kind, range, body)| Reference {
            location: context.location(range),
            kind,
            within: holder_path(context, body),
            text: line_at(context, range),
        })
        .collect();
    let mut doubts = doubts(context, &subject, &findings);
    for doubt in doubts.extract_if(.., |doubt| doubt.lead == Lead::Certain) {
        let kind = if subject.kind == Kind::Module { UseKind::Read } else { UseKind::Import };
        let within = item_around(context, doubt.range.file, doubt.range.start).map(|item| holder_path(context, item));
        if let Some(within) = within.ok().filter(|_| options.kinds.is_empty() || options.kinds.contains(&kind)) {
            let (location, text) = (context.location(doubt.range), line_at(context, doubt.range));
            references.push(Reference { location, kind, within, text });
        }
    }
    references.sort_by(|first, second| in_order(&first.location, &second.location));
    Ok(References { definition, declarations, references, uncertain: uncertain_places(context, doubts) })
}

/// Its token, unless that is in the macro of a dependency.
fn place_of(context: Context<'_>, mention: &Mention) -> FileRange {
    mention.call.filter(|_| !is_in_editable_file(context, mention.range)).unwrap_or(mention.range)
}

fn holder_path(context: Context<'_>, body: DefId) -> String {
    let is_nameless =
        matches!(def_info(context.db, body).kind, DefKind::Use | DefKind::ExternCrate | DefKind::MacroCall);
    path_of(context.db, Entity::Def(if is_nameless { module_of(context.db, body) } else { body }))
}
