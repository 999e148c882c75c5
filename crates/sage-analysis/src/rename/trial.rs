//! Makes a rename in memory, and checks that every name spelled like the new one still means what it meant.
//!
//! That one rule covers capture by variables, imports, globs, preludes and methods, with no second set of scoping
//! rules to keep in step with name resolution. Only two declarations of one name need a check of their own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sage_ir::code::{FieldStyle, Shape};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefFlags, DefKind, FileRange, Namespace, def_info, enclosing_scope, resolved_body};
use sage_syntax::Symbol;

use super::edits::Plan;
use super::{FileEdit, Rename};
use crate::Session;
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::names::entity::{Entity, Kind};
use crate::names::occurrence::Role;
use crate::names::path::{impl_head, path_of};
use crate::uses::corpus::Corpus;
use crate::uses::finder::{Findings, Mention, Search, find_in};
use crate::uses::subject::{Fit, Reach};

pub(super) struct Trial {
    name: Symbol,
    crates: Vec<CrateId>,
    /// By their names after the rename.
    files: BTreeSet<PathBuf>,
    expected: Vec<Expectation>,
    /// The unedited files that move, with their text.
    carried: Vec<(PathBuf, String)>,
}

/// A byte of a file, as both are after the rename.
type Spot = (PathBuf, u32);

/// A name, and the macro call that it came out of.
type Site = (Spot, Option<Spot>);

struct Expectation {
    site: Site,
    declaration: Option<Spot>,
    is_renamed: bool,
    /// Where the name is today.
    shown: String,
}

/// What only one declaration of a name may take: a namespace of a scope, a type's members, a list of parameters.
type Slot = (DefId, Option<Namespace>);

impl Trial {
    pub fn new(plan: &Plan<'_>, findings: &Findings, rename: &Rename) -> Outcome<Trial> {
        let (context, db, name) = (plan.context, plan.context.db, plan.new.symbol);
        let mut corpus = Corpus {
            crates: findings.corpus.crates.clone(),
            files: findings.corpus.files.clone(),
            outsiders: Vec::new(),
        };
        if corpus.crates.is_empty() {
            corpus.crates.extend(plan.subject.home(db));
            let ranges = findings.mentions.iter().flat_map(|mention| [mention.range].into_iter().chain(mention.call));
            corpus.files.extend(ranges.map(|range| range.file.path(db).to_owned()));
        }
        let namesakes = find_in(context, everything_named(name), corpus, &Reach::Package)?;
        let renamed =
            findings.mentions.iter().filter(|it| it.fit == Fit::Exact && plan.changes.contains_key(&it.range));
        let (mut expected, growths) = (Vec::new(), growths(rename));
        for (mention, is_renamed) in renamed.map(|it| (it, true)).chain(namesakes.mentions.iter().map(|it| (it, false)))
        {
            let spot = |range| spot_after(plan, rename, &growths, range);
            for entity in mention.meanings.iter().flatten().filter(|it| !is_renamed || plan.subject.is(db, **it)) {
                let site = (spot(mention.range), mention.call.map(|call| spot(FileRange { end: call.start, ..call })));
                let shown = context.location(mention.range).to_string();
                expected.push(Expectation { site, declaration: entity.place(db).map(spot), is_renamed, shown });
            }
        }
        let sources = rename.moves.iter().map(|moved| (rename.folder.join(&moved.from), rename.folder.join(&moved.to)));
        let carried = sources.filter_map(|(from, to)| Some((to, db.file(&from).text(db).clone().ok()?))).collect();
        let files = namesakes.corpus.files.iter().map(|file| rename.path_after(file)).collect();
        Ok(Trial { name, crates: namesakes.corpus.crates, files, expected, carried })
    }

    pub fn run(self, session: &Session, rename: &Rename) -> Outcome<()> {
        let mut scratch = session.twin().map_err(|error| Miss::unknown(error.0))?;
        let edited = rename.files.iter().map(|edit| (rename.path_after(&rename.folder.join(&edit.file)), edit.after()));
        for (file, text) in self.carried.iter().cloned().chain(edited) {
            scratch.set_overlay(&file, Some(text));
        }
        let result = scratch.run(|context| self.check(context)).unwrap_or_else(|error| Err(Miss::unknown(error.0)));
        sage_engine::threads::in_background(move || drop(scratch));
        result
    }

    fn check(&self, context: Context<'_>) -> Outcome<()> {
        let (db, name) = (context.db, self.name);
        let corpus = Corpus { crates: self.crates.clone(), files: self.files.clone(), outsiders: Vec::new() };
        let findings = find_in(context, everything_named(name), corpus, &Reach::Package)?;
        let spot = |range: FileRange| (range.file.path(db).to_owned(), range.start);
        let mut sites = FxHashMap::<Site, Vec<&Mention>>::default();
        for mention in &findings.mentions {
            sites.entry((spot(mention.range), mention.call.map(spot))).or_default().push(mention);
        }
        let mut slots = FxHashMap::<Slot, &Expectation>::default();
        for expectation in &self.expected {
            let mentions = sites.get(&expectation.site).into_iter().flatten();
            for slot in mentions.flat_map(|mention| slots_of(db, mention)) {
                let other = *slots.entry(slot).or_insert(expectation);
                if other.is_renamed != expectation.is_renamed {
                    let taken = if other.is_renamed { expectation } else { other };
                    return Err(Miss::none(format!("`{name}` would collide with the `{name}` at {}", taken.shown)));
                }
            }
        }
        for Expectation { site, declaration, is_renamed, shown } in &self.expected {
            let mentions = sites.get(site).into_iter().flatten();
            let meanings: Vec<Entity> =
                mentions.flat_map(|mention| mention.meanings.iter().flatten().copied()).collect();
            if meanings.iter().any(|entity| entity.place(db).map(spot) == *declaration) {
                continue;
            }
            let subject = if *is_renamed { "the renamed use".to_owned() } else { format!("the `{name}`") };
            return Err(Miss::none(match meanings.first() {
                Some(other) => {
                    let (kind, path) = (other.kind(db), path_of(db, *other));
                    format!("{subject} at {shown} would be captured by the {kind} `{path}`")
                }
                None => format!("{subject} at {shown} would lose its meaning"),
            }));
        }
        Ok(())
    }
}

impl Rename {
    /// Both are absolute.
    fn path_after(&self, file: &Path) -> PathBuf {
        let moved = self.moves.iter().find(|moved| self.folder.join(&moved.from) == file);
        moved.map_or_else(|| file.to_owned(), |moved| self.folder.join(&moved.to))
    }
}

fn everything_named(name: Symbol) -> Search<'static> {
    Search { subject: None, name, follows_aliases: false, only_file: None }
}

/// For each edited file: where each edit starts, and how much the text has grown with it and those before it.
type Growths<'a> = FxHashMap<&'a Path, Vec<(u32, i32)>>;

fn growths(rename: &Rename) -> Growths<'_> {
    let sums = |file: &FileEdit| {
        let summed = file.edits.iter().scan(0, |sum, edit| {
            *sum += edit.new.len() as i32 - edit.old.len() as i32;
            Some((edit.location.bytes.start, *sum))
        });
        summed.collect()
    };
    rename.files.iter().map(|file| (file.file.as_path(), sums(file))).collect()
}

fn spot_after(plan: &Plan<'_>, rename: &Rename, growths: &Growths<'_>, range: FileRange) -> Spot {
    let path = range.file.path(plan.context.db);
    let (start, within) = plan.changes.get(&range).map_or((range.start, 0), |it| (it.range.start, it.name_at));
    let edits = growths.get(plan.context.shown(path).as_path()).map_or(&[][..], Vec::as_slice);
    let growth = edits[..edits.partition_point(|(at, _)| *at < start)].last().map_or(0, |(_, sum)| *sum);
    (rename.path_after(path), (start + within).saturating_add_signed(growth))
}

fn slots_of(db: &dyn Db, mention: &Mention) -> Vec<Slot> {
    let body = mention.occurrence.body;
    let Ok(meanings) = &mention.meanings else { return Vec::new() };
    let code = &resolved_body(db, body).code;
    let is_imported = match (&code.shape, mention.occurrence.role) {
        (_, Role::Alias(_)) => true,
        (Shape::Imports(imports), Role::Segment { path, index }) => imports.iter().any(|import| {
            let rest = &code[path].segments[index + 1..];
            let is_last = rest.iter().all(|segment| segment.name.symbol == sage_syntax::sym::SELF);
            import.path == path && import.alias.is_none() && !import.is_glob && is_last
        }),
        _ => false,
    };
    let in_scope =
        |scope: DefId, entity: &Entity| namespaces(db, *entity).iter().map(|it| (scope, Some(*it))).collect::<Vec<_>>();
    match meanings[..] {
        _ if is_imported => meanings.iter().flat_map(|entity| in_scope(enclosing_scope(db, body), entity)).collect(),
        _ if !mention.declares() => Vec::new(),
        [Entity::Field { owner, .. }] => vec![(owner, None)],
        [Entity::Generic(id)] => vec![(id.owner, Some(Namespace::Macro))],
        [local @ Entity::Local { .. }] if local.kind(db) == Kind::Parameter => vec![(body, None)],
        [entity @ Entity::Def(def)] => {
            let Some(parent) = def_info(db, def).parent else { return Vec::new() };
            let holder = def_info(db, parent);
            let is_inherent = holder.kind == DefKind::Impl && !holder.flags.contains(DefFlags::TRAIT_IMPL);
            let owner = is_inherent.then(|| impl_head(db, parent)?.self_type?.item()).flatten();
            in_scope(owner.unwrap_or(parent), &entity)
        }
        _ => Vec::new(),
    }
}

fn namespaces(db: &dyn Db, entity: Entity) -> &'static [Namespace] {
    match entity.item().map(|def| def_info(db, def).kind) {
        Some(DefKind::Function | DefKind::Const | DefKind::Static) => &[Namespace::Value],
        Some(DefKind::Struct(FieldStyle::Tuple | FieldStyle::Unit) | DefKind::Variant(_)) => {
            &[Namespace::Type, Namespace::Value]
        }
        Some(DefKind::Macro(_)) => &[Namespace::Macro],
        _ => &[Namespace::Type],
    }
}
