//! Items whose text is the same but whose meaning is not: each name's target is compared between the revisions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::id::{CrateId, DefId, hash_text, mix};
use sage_ir::tokens::visible;
use sage_resolve::{DefFlags, DefKind, FileRange, crate_files, def_info, item_of};
use sage_syntax::{Edition, lex};
use sage_types::infer;

use super::comparison::{Anchor, Comparison, PairId, Side};
use super::layout::Hashes;
use super::scope::{Scope, TargetName};
use super::suspects::{FileName, Suspects, anchor_of, crates_named};
use crate::Session;
use crate::answer::Error;
use crate::context::Context;
use crate::names::entity::Entity;
use crate::names::file_items::{home_of, new_defs_in};
use crate::names::meaning::meaning;
use crate::names::occurrence::{Role, occurrences};
use crate::names::path::path_of;
use crate::uses::stored::{own_macro_outputs, portable_hash};

/// An item as it is now, and why it means something else.
pub(crate) struct Shift {
    /// Its own, or those that it generates.
    pub defs: Vec<DefId>,
    pub file: PathBuf,
    pub bytes: std::ops::Range<u32>,
    pub reason: String,
    /// Whether more than its statements have changed.
    pub is_outward: bool,
    pub pair: Option<PairId>,
}

/// What the names in one written item, and in all that it generates, stand for.
#[derive(Default)]
struct Meaning {
    defs: Vec<DefId>,
    home: (PathBuf, std::ops::Range<u32>),
    /// Each name's targets, by a hash that both revisions agree on.
    names: BTreeMap<&'static str, BTreeMap<u64, Use>>,
    /// The sum of the hashes of the code that macros generate.
    generated: u64,
    /// A proc macro that it calls, and whose own code has changed.
    changed_macro: Option<&'static str>,
}

#[derive(Copy, Clone)]
struct Use {
    entity: Option<Entity>,
    is_outward: bool,
}

pub(crate) fn shifts(today: &Session, comparison: &Comparison) -> Result<Vec<Shift>, Error> {
    let Scope { targets: crates, macros } = Scope::of(today, comparison)?;
    if crates.is_empty() {
        return Ok(Vec::new());
    }
    // A proc macro that has changed ran as it is today for both revisions, so their stored uses do not show it.
    let suspects = macros.is_empty().then(|| Suspects::of(today, comparison, &crates)).transpose()?;
    if suspects.as_ref().is_some_and(|suspects| suspects.anchors.is_empty()) {
        return Ok(Vec::new());
    }
    let read = |session: &Session, side| {
        session.run(|context| meanings_by_anchor(context, &crates, &macros, suspects.as_ref(), side))?
    };
    let (old, new) = (read(&comparison.before.session, &comparison.old)?, read(today, &comparison.new)?);
    let mut shifts = Vec::new();
    for (anchor, now) in new {
        let pair = if let Anchor::Paired(pair) = anchor { Some(pair) } else { None };
        let Some(then) = old.get(&anchor).filter(|_| comparison.has_same_text(&anchor)) else { continue };
        let Some((reason, is_outward)) = difference(today, &comparison.before.session, then, &now)? else { continue };
        shifts.push(Shift { defs: now.defs, file: now.home.0, bytes: now.home.1, reason, is_outward, pair });
    }
    Ok(shifts)
}

fn difference(
    today: &Session,
    before: &Session,
    then: &Meaning,
    now: &Meaning,
) -> Result<Option<(String, bool)>, Error> {
    let both = now.names.iter().filter_map(|(name, targets)| Some((name, then.names.get(name)?, targets)));
    let differing = both.filter(|(_, then, now)| then.keys().ne(now.keys())).map(|(name, then, now)| {
        let only = |ours: &BTreeMap<u64, Use>, theirs: &BTreeMap<u64, Use>| {
            let own = ours.iter().find(|(target, _)| !theirs.contains_key(target)).or(ours.first_key_value());
            own.map_or(Use { entity: None, is_outward: false }, |(_, found)| *found)
        };
        (name, only(then, now), only(now, then))
    });
    if let Some((name, then, now)) = differing.min_by_key(|(_, _, now)| !now.is_outward) {
        let spelled = |session: &Session, found: Use| {
            session.run(|context| {
                found.entity.map_or("unresolved".to_owned(), |it| format!("`{}`", path_of(context.db, it)))
            })
        };
        let reason = match (spelled(today, now)?, spelled(before, then)?) {
            (now, then) if now == then => format!("`{name}` is now another {now}"),
            (now, then) => format!("`{name}` is now {now}, and was {then}"),
        };
        return Ok(Some((reason, now.is_outward)));
    }
    let is_other_code = then.generated != now.generated;
    let reason = match now.changed_macro {
        _ if is_other_code => "its macros generate other code".to_owned(),
        Some(name) => format!("the proc macro `{name}` has changed, and may generate other code"),
        None => return Ok(None),
    };
    Ok(Some((reason, false)))
}

/// Of the suspects, or else of all items.
fn meanings_by_anchor(
    context: Context<'_>,
    targets: &FxHashSet<TargetName>,
    macros: &FxHashSet<CrateId>,
    suspects: Option<&Suspects>,
    side: &Side,
) -> Result<FxHashMap<Anchor, Meaning>, Error> {
    let crates: Vec<CrateId> = crates_named(context, targets).into_iter().map(|krate| krate.id).collect();
    context.on_all_cores(&crates, |context, krate| _ = crate_files(context.db, *krate))?;
    let mut holders = BTreeMap::<&Path, Vec<CrateId>>::new();
    for krate in crates {
        crate_files(context.db, krate).iter().for_each(|(path, _)| holders.entry(path).or_default().push(krate));
    }
    holders.retain(|path, _| suspects.is_none_or(|it| it.files.contains(&FileName::of(side, path))));
    let read = |context: Context<'_>, (path, crates): &(&Path, Vec<CrateId>)| {
        let (mut reader, mut seen) =
            (Reader { context, side, macros, suspects, targets: FxHashMap::default() }, FxHashSet::default());
        let mut found = FxHashMap::default();
        for krate in crates {
            let defs = new_defs_in(context.db, *krate, context.db.file(path), &mut seen);
            defs.into_iter().for_each(|def| reader.add(def, &mut found));
        }
        found
    };
    Ok(context.on_all_cores(&Vec::from_iter(holders), read)?.into_iter().flatten().collect())
}

struct Reader<'a> {
    context: Context<'a>,
    side: &'a Side,
    macros: &'a FxHashSet<CrateId>,
    suspects: Option<&'a Suspects>,
    targets: FxHashMap<Entity, u64>,
}

impl Reader<'_> {
    fn add(&mut self, def: DefId, found: &mut FxHashMap<Anchor, Meaning>) {
        let (db, info) = (self.context.db, def_info(self.context.db, def));
        let is_suspect = |anchor: &Anchor| self.suspects.is_none_or(|it| it.anchors.contains(anchor));
        let Some(anchor) = anchor_of(self.context, self.side, def).filter(is_suspect) else { return };
        let Some((home, item)) = home_of(db, def).zip(item_of(db, def)) else { return };
        let own = found.entry(anchor).or_default();
        if own.defs.is_empty() {
            own.home = (home.file.path(db).to_owned(), home.start..home.end);
        }
        own.defs.push(def);
        let header_end =
            item.body(db).first().filter(|_| info.kind == DefKind::Function).map_or(u32::MAX, |it| it.start);
        let mut note = |name: &'static str, entity: Option<Entity>, is_outward: bool| {
            let known =
                own.names.entry(name).or_default().entry(self.target(entity)).or_insert(Use { entity, is_outward });
            known.is_outward |= is_outward;
            let is_changed = entity
                .and_then(Entity::item)
                .is_some_and(|it| self.macros.contains(&it.krate) && it.krate != def.krate);
            own.changed_macro = own.changed_macro.or(is_changed.then_some(name));
        };
        for used in occurrences(db, def)
            .into_iter()
            .filter(|it| !matches!(it.role, Role::Declaration(_) | Role::LifetimeOrLabel(_)))
        {
            let (span, entity) = (used.name.span, meaning(db, used).ok().and_then(|all| all.last().copied()));
            note(used.name.symbol.as_str(), entity, span.expansion.is_none() && span.range.start < header_end);
        }
        for (_, call) in infer(db, def).implicit_calls.iter().filter(|_| info.flags.contains(DefFlags::HAS_BODY)) {
            note(def_info(db, call.def).name.as_str(), call.implementation(db, def).map(Entity::Def), false);
        }
        own.generated = own.generated.wrapping_add(self.generated(def));
    }

    /// Of the item's own tokens if a macro made them, and of what the workspace's macros give in its code.
    fn generated(&self, def: DefId) -> u64 {
        let (db, info) = (self.context.db, def_info(self.context.db, def));
        let Some(item) = item_of(db, def).filter(|_| info.kind != DefKind::MacroCall) else { return 0 };
        let mut hashes = Hashes::default();
        if info.flags.contains(DefFlags::GENERATED) {
            let body = if item.outline(db).kind.has_members() { &[] } else { item.body(db) };
            hashes = hashes.with(&visible(item.header(db))).with(&visible(body));
        }
        for output in own_macro_outputs(db, def) {
            hashes = hashes.with(&lex(output, Edition::E2021).tokens);
        }
        hashes.code().wrapping_sub(Hashes::default().code())
    }

    fn anchor(&self, home: FileRange) -> Anchor {
        self.side.anchor(home.file.path(self.context.db), home.start)
    }

    /// Ids will not do for the workspace's own items: one that moves to another module or impl gets a new one.
    fn target(&mut self, entity: Option<Entity>) -> u64 {
        let db = self.context.db;
        let Some(entity @ (Entity::Def(def) | Entity::Field { owner: def, .. })) = entity else {
            return entity.is_some().into();
        };
        if !db.graph()[def.krate].is_editable() {
            return portable_hash(db, def);
        } else if def_info(db, def).kind == DefKind::Module {
            // What is taken from it has a target of its own.
            return 2;
        } else if let Some(known) = self.targets.get(&entity) {
            return *known;
        }
        let target = match home_of(db, def).map(|home| self.anchor(home)) {
            Some(Anchor::Paired(pair)) => mix(3, pair.0 as u64),
            Some(Anchor::At(path, byte)) => mix(hash_text(&path.to_string_lossy()), byte.into()),
            Some(Anchor::Generated(..)) | None => def.hash,
        };
        self.targets.insert(entity, target);
        target
    }
}
