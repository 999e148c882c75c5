//! Whether each name, method call and operator means after a change what it meant before.
//!
//! Ids change with names and modules, so both a use and its declaration are known by their places on disk. Only the items
//! that the check had to look at again are compared: for any other, all that it reads has stayed the same.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{ExprKind, NodeSpan, PathRoot, Shape};
use sage_ir::id::{CrateId, DefId, hash_text, mix};
use sage_resolve::{
    Db, DefFlags, DefKind, FileRange, crate_defs, def_info, locate, members, name_span, node_span, resolved_body,
    written,
};
use sage_syntax::Symbol;
use sage_syntax::sym;
use sage_types::{Head, discriminants, infer};

use super::attempt::{Attempt, Origins};
use crate::answer::{Outcome, distinct_by};
use crate::context::Context;
use crate::edit::items::last_token;
use crate::lexed::{is_spelled_at, text_at};
use crate::names::entity::{Entity, Kind};
use crate::names::file_items::with_inner;
use crate::names::meaning::meaning;
use crate::names::occurrence::{Occurrence, Role, occurrences};
use crate::names::path::path_of;
use crate::traced::Spot;
use crate::uses::stored::portable_hash;
use crate::views::Views;

/// What a change that mends errors may alter.
#[derive(Default)]
pub(crate) struct AllowedChanges {
    /// The names that it imports.
    pub names: FxHashSet<Symbol>,
    /// The items that had errors.
    pub items: FxHashSet<DefId>,
    /// Whether it may bring errors to light that unknown types had hidden.
    pub reveals_errors: bool,
}

/// The first of each sort, as a clause.
#[derive(Default)]
pub(super) struct Differences {
    /// A written name means another thing.
    pub capture: Option<String>,
    /// A name means nothing, or a cast, an operator or the choice of an impl has changed. An error may be the cause.
    pub other: Option<String>,
}

/// A use, by its places on disk.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Site {
    token: Spot,
    /// The outermost call, if the token is in a macro's rules.
    call: Option<Spot>,
    /// For what no token spells: the method of an operator, or a name that a macro makes up.
    unwritten: Option<Symbol>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Declaration {
    /// None for one in new text.
    Written(Option<Spot>, Kind),
    /// A crate, a primitive type, or an item that cannot change.
    Fixed(u64),
    /// What a cast of an enum gives for one of its variants.
    Discriminant(Option<Spot>, Option<i128>),
    Unknown,
}

struct Record {
    site: Site,
    name: Symbol,
    entity: Option<Entity>,
    declaration: Declaration,
    /// An import may bring in more than it did, from another namespace.
    is_import: bool,
    /// A call falls back to the trait's own member where an error hides the impl.
    is_of_trait: bool,
}

pub(super) fn compare(views: &Views<'_>, attempt: &Attempt, allowed: &AllowedChanges) -> Outcome<Differences> {
    let suspects = Vec::from_iter(attempt.suspects.iter().copied().filter(|def| !allowed.items.contains(def)));
    let after = attempt.run(|context| {
        let read = |context: Context<'_>, def: &DefId| {
            let anchor = anchor(context.db, *def).and_then(|spot| attempt.origins.on_disk(&spot));
            (anchor, records(context.db, &attempt.origins, *def))
        };
        Ok(context.on_all_cores(&suspects, read)?)
    })?;
    let origins = Origins::of_view(views, attempt.view);
    let before = views.run(attempt.view, |context| {
        let anchors = suspects.iter().zip(&after).filter(|(_, (_, records))| !records.is_empty());
        let anchors = anchors.filter_map(|(def, (anchor, _))| Some((*def, origins.inside(anchor.as_ref()?)?)));
        let earlier = counterparts(context, attempt, anchors.collect());
        Ok(context.on_all_cores(&earlier, |context, def| records(context.db, &origins, *def))?)
    })?;
    let mut meant = FxHashMap::<&Site, FxHashSet<&Declaration>>::default();
    before.iter().flatten().for_each(|record| _ = meant.entry(&record.site).or_default().insert(&record.declaration));

    let all = || after.iter().flat_map(|(_, records)| records).filter(|it| !allowed.names.contains(&it.name));
    let holds = |record: &&Record| {
        // What was not known may be anything.
        meant.get(&record.site).is_none_or(|it| it.contains(&record.declaration) || it.contains(&Declaration::Unknown))
    };
    let kept_imports: FxHashSet<&Site> = all().filter(|it| it.is_import).filter(holds).map(|it| &it.site).collect();
    let changed = all().filter(|record| !holds(record) && !kept_imports.contains(&record.site));
    // A name that is written explains those that follow from it.
    let changed: BTreeMap<_, &Record> = changed.map(|it| ((it.site.unwritten.is_some(), &it.site), it)).collect();
    let first = |is_plain: bool| {
        let is_capture =
            |it: &Record| it.declaration != Declaration::Unknown && it.site.unwritten.is_none() && !it.is_of_trait;
        let record = changed.values().find(|it| is_capture(it) == is_plain);
        record.map(|record| describe(views, attempt, record)).transpose()
    };
    Ok(Differences { capture: first(true)?, other: first(false)? })
}

impl Attempt {
    /// The check of a cast does not read the enum's numbers, so it is not run again when they change.
    pub fn suspect_casts(&mut self) -> Outcome<()> {
        let has_cast = |context: Context<'_>, def: &DefId| {
            let mut exprs = resolved_body(context.db, *def).code.exprs.iter();
            exprs.any(|(_, expr)| matches!(expr.kind, ExprKind::Cast { .. })).then_some(*def)
        };
        let found = self.run(|context| {
            let all =
                |krate: &CrateId| with_inner(context.db, crate_defs(context.db, *krate), &mut FxHashSet::default());
            let mut defs = Vec::from_iter(self.coverage.crates.iter().flat_map(all));
            defs.retain(|def| def_info(context.db, *def).flags.contains(DefFlags::HAS_BODY));
            Ok(context.on_all_cores(&defs, has_cast)?)
        })?;
        self.suspects.extend(found.into_iter().flatten());
        Ok(())
    }
}

fn describe(views: &Views<'_>, attempt: &Attempt, record: &Record) -> Outcome<String> {
    let written = record.site.call.as_ref().unwrap_or(&record.site.token);
    let (name, place) = (record.name, attempt.shown(views, written, Some(written))?);
    attempt.run(|Context { db, .. }| {
        Ok(match (record.entity, &record.declaration) {
            (_, Declaration::Discriminant(..)) => format!("the cast at {place} would give another number for `{name}`"),
            (Some(other), _) => {
                format!("the `{name}` at {place} would be captured by the {} `{}`", other.kind(db), path_of(db, other))
            }
            (None, _) => format!("the `{name}` at {place} would lose its meaning"),
        })
    })
}

/// A token by which an item can be found on the other side.
fn anchor(db: &dyn Db, def: DefId) -> Option<Spot> {
    if matches!(def_info(db, def).kind, DefKind::Module | DefKind::Error | DefKind::Inactive) {
        return None;
    }
    let name = written(db, name_span(db, def)?)?;
    let range = name.generated.last().filter(|_| name.in_definition).map_or(name.range, |step| step.call);
    // An item without a name starts with its visibility or its path, and either may be new.
    let has_name = !def_info(db, def).name.as_str().is_empty() || !name.generated.is_empty();
    Some(Spot::of(db, if has_name { range } else { last_token(db, def)? }))
}

/// The items that stood where the suspects come from.
///
/// Each is found by its place. A session that is asked about an id before it has come across it takes it for an error,
/// and remembers that.
fn counterparts(context: Context<'_>, attempt: &Attempt, anchors: Vec<(DefId, Spot)>) -> Vec<DefId> {
    let (db, mut found, mut seen) = (context.db, Vec::new(), FxHashSet::default());
    for (def, spot) in anchors {
        // An item may have come from another crate.
        let crates = [def.krate].into_iter().chain(attempt.coverage.crates.iter().copied());
        let places = crates.map(|krate| locate(db, krate, db.file(&spot.file), spot.offset)).find(|it| !it.is_empty());
        let holders: Vec<DefId> = places.into_iter().flatten().map(|place| place.def).collect();
        let is_generated = |holder: &DefId| def_info(db, *holder).flags.contains(DefFlags::GENERATED);
        // A macro call is the anchor of all the items whose names it makes, and those share their sites.
        let is_named_there = |item: DefId| {
            let name = name_span(db, item).and_then(|it| written(db, it)).filter(|name| !name.in_definition);
            let spells_it = |range| text_at(db, range) == def_info(db, item).name.as_str();
            name.is_some_and(|name| Spot::of(db, name.range) == spot && spells_it(name.range))
        };
        if holders.contains(&def) && (!is_generated(&def) || is_named_there(def)) {
            found.push(def);
        } else if let Some(copy) = holders.iter().rfind(|it| is_generated(it) && is_named_there(**it)) {
            found.extend([holders[0], *copy]);
        } else if seen.insert((def.krate, holders.first().copied())) {
            found.extend(with_inner(db, Vec::from_iter(holders.first().copied()), &mut FxHashSet::default()));
        }
    }
    distinct_by(found, |def| *def)
}

fn records(db: &dyn Db, origins: &Origins, def: DefId) -> Vec<Record> {
    let info = def_info(db, def);
    if matches!(info.kind, DefKind::Module | DefKind::Variant(_) | DefKind::Error | DefKind::Inactive) {
        return Vec::new();
    }
    let code = &resolved_body(db, def).code;
    let mut recorder = Recorder { db, origins, def, declarations: FxHashMap::default(), found: Vec::new() };
    for occurrence in occurrences(db, def).into_iter().filter(|it| may_change(db, it)) {
        let meanings = meaning(db, occurrence).map_or(vec![None], |all| all.into_iter().map(Some).collect());
        recorder.add(occurrence.name.span, occurrence.name.symbol, false, meanings);
    }
    if info.flags.contains(DefFlags::HAS_BODY) && !matches!(info.kind, DefKind::MacroCall | DefKind::Macro(_)) {
        recorder.add_unwritten();
    }
    let is_import = matches!(code.shape, Shape::Imports(_));
    recorder.found.into_iter().map(|record| Record { is_import, ..record }).collect()
}

/// Most names in most bodies are those that std's macros spell in full.
fn may_change(db: &dyn Db, occurrence: &Occurrence) -> bool {
    let code = &resolved_body(db, occurrence.body).code;
    match occurrence.role {
        Role::Declaration(_) => false,
        Role::Segment { path, index } => {
            let is_fixed = matches!(code[path].root, PathRoot::Crate(krate) if !db.can_change(krate));
            !is_fixed || index >= resolved_body(db, occurrence.body).path(path).segments.len()
        }
        _ => true,
    }
}

struct Recorder<'a> {
    db: &'a dyn Db,
    origins: &'a Origins,
    def: DefId,
    declarations: FxHashMap<Entity, Declaration>,
    found: Vec<Record>,
}

impl Recorder<'_> {
    fn add(&mut self, span: NodeSpan, name: Symbol, is_implied: bool, meanings: Vec<Option<Entity>>) {
        let Some(site) = self.site(span, name, is_implied) else { return };
        for entity in meanings {
            let known = |entity| {
                self.declarations
                    .entry(entity)
                    .or_insert_with(|| Declaration::of(self.db, self.origins, entity))
                    .clone()
            };
            let declaration = entity.map_or(Declaration::Unknown, known);
            let parent = entity.and_then(Entity::item).and_then(|def| def_info(self.db, def).parent);
            let is_of_trait = parent.is_some_and(|parent| def_info(self.db, parent).kind == DefKind::Trait);
            self.found.push(Record { site: site.clone(), name, entity, declaration, is_import: false, is_of_trait });
        }
    }

    /// Operators, `?`, `for` and the like, and casts of enums.
    fn add_unwritten(&mut self) {
        let (db, def) = (self.db, self.def);
        let (code, typed) = (&resolved_body(db, def).code, infer(db, def));
        let first_byte = |span: NodeSpan| NodeSpan { range: (span.range.start..span.range.start + 1).into(), ..span };
        for (expr, call) in &typed.implicit_calls {
            let span = match code[*expr].kind {
                ExprKind::Binary { operator_span, .. } | ExprKind::Assign { operator_span, .. } => operator_span,
                _ => code[*expr].span,
            };
            let callee = call.implementation(db, def).unwrap_or(call.def);
            self.add(first_byte(span), def_info(db, call.def).name, true, vec![Some(Entity::Def(callee))]);
        }
        for (_, expr) in code.exprs.iter() {
            let ExprKind::Cast { operand, ty } = expr.kind else { continue };
            let Head::Adt(cast) = typed.expr(operand).head() else { continue };
            let Some(site) = self.site(first_byte(code[ty].span), sym::AS, true) else { continue };
            for (variant, value) in members(db, cast).list.iter().zip(discriminants(db, cast)) {
                let place = Entity::Def(variant.def).place(db).and_then(|it| self.on_disk(it));
                let declaration = Declaration::Discriminant(place, *value);
                self.found.push(Record {
                    site: site.clone(),
                    name: variant.name,
                    entity: None,
                    declaration,
                    is_import: false,
                    is_of_trait: false,
                });
            }
        }
    }

    /// None for new text.
    fn site(&self, span: NodeSpan, name: Symbol, is_implied: bool) -> Option<Site> {
        let written = written(self.db, node_span(self.db, self.def, span)?)?;
        let call = match written.generated.last().filter(|_| written.in_definition) {
            // The path of the call may be new, but not its end.
            Some(step) => Some(self.on_disk(FileRange { start: step.call.end.saturating_sub(1), ..step.call })?),
            None => None,
        };
        let is_written = !is_implied && is_spelled_at(self.db, written.range, name);
        Some(Site { token: self.on_disk(written.range)?, call, unwritten: Some(name).filter(|_| !is_written) })
    }

    fn on_disk(&self, range: FileRange) -> Option<Spot> {
        self.origins.on_disk(&Spot::of(self.db, range))
    }
}

impl Declaration {
    pub fn of(db: &dyn Db, origins: &Origins, entity: Entity) -> Declaration {
        let name = || hash_text(entity.name(db).as_str());
        let Some(item) = entity.item() else { return Declaration::Fixed(name()) };
        if item.is_root() || !db.graph()[item.krate].is_editable() {
            return Declaration::Fixed(mix(portable_hash(db, item), name()));
        }
        let (place, kind) = match entity.kind(db) {
            Kind::Module => (last_token(db, item), Kind::Module),
            Kind::Parameter => (entity.place(db), Kind::Local),
            kind => (entity.place(db), kind),
        };
        Declaration::Written(place.and_then(|place| origins.on_disk(&Spot::of(db, place))), kind)
    }
}
