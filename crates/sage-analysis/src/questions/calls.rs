//! Who calls a function and what it calls, as a tree.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{ExprKind, NodeSpan};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, FileRange, def_info, node_span, resolved_body, written};
use sage_types::{Target as Typed, infer};
use serde::Serialize;

use crate::answer::{Answer, Miss, Outcome, distinct_by, gather};
use crate::context::Context;
use crate::location::in_order;
use crate::names::crates::is_in_editable_file;
use crate::names::definition::definition_of;
use crate::names::entity::{Entity, Kind};
use crate::names::meaning::meaning;
use crate::names::occurrence::{Role, occurrences};
use crate::names::path::path_of;
use crate::questions::implementations::overriding_members;
use crate::questions::show::source_of;
use crate::target::resolve_target;
use crate::uses::doubts::{Doubt, Lead, doubts};
use crate::uses::finder::{Search, find};
use crate::uses::roles::{Kinds, UseKind};
use crate::uses::subject::{Fit, Identity, Subject, declared_in_trait};
use crate::uses::uncertain::{Uncertain, uncertain_places};
use crate::{Definition, Location, Session, Source, Target};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Calls {
    #[serde(flatten)]
    pub definition: Definition,
    pub calls: Vec<Call>,
    /// For callers, places that may call anything in the tree; for callees, calls whose function is not known.
    pub uncertain: Vec<Uncertain>,
    /// If they were asked for, that of the target, and then once that of each function of the workspace in the tree.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallOptions {
    /// How many levels the tree has. It has at least one.
    pub depth: u32,
    /// Whether to give [`Calls::sources`].
    pub sources: bool,
}

/// A caller or a callee.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Call {
    #[serde(flatten)]
    pub definition: Definition,
    /// Where the calls are, which is always in the caller.
    pub sites: Vec<Location>,
    /// Why the call may never happen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncertain: Option<String>,
    /// Whether its own calls are left out here because they stand elsewhere in the tree.
    pub repeated: bool,
    pub calls: Vec<Call>,
}

/// One place that links a function to another.
struct Edge {
    other: DefId,
    site: FileRange,
    uncertain: Option<String>,
}

type Edges<'db> = fn(Context<'db>, DefId, &mut Vec<Doubt>) -> Outcome<Vec<Edge>>;

impl Session {
    /// The items that call the target, and theirs in turn down to `depth` levels.
    pub fn callers(&self, target: &Target, depth: u32) -> Answer<Calls> {
        self.callers_with(target, &CallOptions { depth, sources: false })
    }

    pub fn callers_with(&self, target: &Target, options: &CallOptions) -> Answer<Calls> {
        self.answer(|context| call_trees(context, target, options, edges_to))
    }

    /// The functions that the target calls, and theirs in turn down to `depth` levels. Only the workspace's are opened.
    pub fn callees(&self, target: &Target, depth: u32) -> Answer<Calls> {
        self.callees_with(target, &CallOptions { depth, sources: false })
    }

    pub fn callees_with(&self, target: &Target, options: &CallOptions) -> Answer<Calls> {
        self.answer(|context| call_trees(context, target, options, edges_from))
    }
}

fn call_trees<'db>(
    context: Context<'db>,
    target: &Target,
    options: &CallOptions,
    edges: Edges<'db>,
) -> Outcome<Vec<Calls>> {
    gather(resolve_target(context, target)?.iter().map(|named| {
        let definition = definition_of(context, named.entity)?;
        let is_callable = matches!(
            definition.kind,
            Kind::Function | Kind::Method | Kind::Const | Kind::Static | Kind::Macro | Kind::Variant | Kind::Struct
        );
        let (Entity::Def(def), true) = (named.entity, is_callable) else {
            return Err(Miss::none(format!("`{}` is not a function; try `refs`", definition.path)));
        };
        let mut doubts = Vec::new();
        let (calls, mut functions) = call_tree(context, def, options.depth.max(1), edges, &mut doubts)?;
        functions.retain(|it| options.sources && (*it == def || context.db.graph()[it.krate].is_editable()));
        let functions = distinct_by(functions, |def| Identity::of(context.db, Entity::Def(*def)));
        let sources = functions.into_iter().filter_map(|def| source_of(context, Entity::Def(def)).ok()).collect();
        let uncertain = uncertain_places(context, distinct_by(doubts, |doubt| doubt.range));
        Ok(vec![Calls { definition, calls, uncertain, sources }])
    }))
}

/// Breadth first, so that each function is opened once, where it is nearest to the root. The list has them in that order.
fn call_tree<'db>(
    context: Context<'db>,
    root: DefId,
    depth: u32,
    edges: Edges<'db>,
    doubts: &mut Vec<Doubt>,
) -> Outcome<(Vec<Call>, Vec<DefId>)> {
    let mut opened = FxHashSet::from_iter([Identity::of(context.db, Entity::Def(root))]);
    let mut nodes: Vec<(Option<usize>, Call)> = Vec::new();
    let (mut level, mut functions) = (vec![(None, root)], vec![root]);
    for remaining in (0..depth).rev() {
        for (parent, def) in std::mem::take(&mut level) {
            for (other, mut call) in group_edges(context, edges(context, def, doubts)?)? {
                if remaining > 0 && context.db.graph()[other.krate].is_editable() {
                    call.repeated = !opened.insert(Identity::of(context.db, Entity::Def(other)));
                    if !call.repeated {
                        level.push((Some(nodes.len()), other));
                    }
                }
                nodes.push((parent, call));
                functions.push(other);
            }
        }
        if level.is_empty() {
            break;
        }
    }
    let mut top = Vec::new();
    while let Some((parent, call)) = nodes.pop() {
        parent.map_or(&mut top, |parent| &mut nodes[parent].1.calls).insert(0, call);
    }
    Ok((top, functions))
}

fn group_edges(context: Context<'_>, edges: Vec<Edge>) -> Outcome<Vec<(DefId, Call)>> {
    let (mut calls, mut indices) = (Vec::<(DefId, Call)>::new(), FxHashMap::default());
    for Edge { other, site, uncertain } in edges {
        let index = *indices.entry(Identity::of(context.db, Entity::Def(other))).or_insert(calls.len());
        if index == calls.len() {
            let Ok(definition) = definition_of(context, Entity::Def(other)) else {
                indices.retain(|_, known| *known != index);
                continue;
            };
            let (sites, uncertain) = (Vec::new(), uncertain.clone());
            calls.push((other, Call { definition, sites, uncertain, repeated: false, calls: Vec::new() }));
        }
        let call = &mut calls[index].1;
        call.sites.push(context.location(site));
        call.uncertain = call.uncertain.take().filter(|_| uncertain.is_some());
    }
    for (_, call) in &mut calls {
        call.sites.sort_by(in_order);
        call.sites.dedup();
    }
    calls.sort_by(|(_, first), (_, second)| in_order(&first.sites[0], &second.sites[0]));
    Ok(calls)
}

fn edges_to(context: Context<'_>, def: DefId, found_doubts: &mut Vec<Doubt>) -> Outcome<Vec<Edge>> {
    let (db, subject) = (context.db, Subject::new(context.db, Entity::Def(def)));
    if subject.name.as_str().is_empty() || def_info(db, def).flags.contains(DefFlags::TEST) {
        return Ok(Vec::new());
    }
    let findings = find(context, Search::of(&subject))?;
    found_doubts.extend(doubts(context, &subject, &findings));
    let of_trait = declared_in_trait(db, subject.entity).map(|member| format!("through `{}`", path_of(db, member)));
    let (mut edges, mut kinds) = (Vec::new(), Kinds::new(db));
    for mention in findings.mentions.iter().filter(|mention| mention.fit != Fit::Other && !mention.declares()) {
        let uncertain = match kinds.of(mention.occurrence, subject.kind) {
            UseKind::Call | UseKind::Construct if mention.fit == Fit::Exact => None,
            UseKind::Call => of_trait.clone(),
            UseKind::Read if matches!(subject.kind, Kind::Function | Kind::Method) => Some("as a value".to_owned()),
            UseKind::Read | UseKind::Write if matches!(subject.kind, Kind::Const | Kind::Static) => None,
            _ => continue,
        };
        edges.push(Edge { other: mention.occurrence.body, site: mention.call.unwrap_or(mention.range), uncertain });
    }
    edges.extend(unwritten_calls_to(context, &subject)?);
    Ok(edges)
}

/// An operator, a `for`, a `?` or a format string spells no name, so every function that can see the impl is inferred.
fn unwritten_calls_to(context: Context<'_>, subject: &Subject) -> Outcome<Vec<Edge>> {
    let db = context.db;
    let Some(Entity::Def(member)) = declared_in_trait(db, subject.entity) else { return Ok(Vec::new()) };
    let of_trait = def_info(db, member).parent.map(|parent| path_of(db, Entity::Def(parent))).unwrap_or_default();
    let is_sugar =
        ["std::ops::", "std::fmt::", "std::cmp::Partial", "std::iter::I", "std::convert::From", "std::future::"];
    if !is_sugar.iter().any(|prefix| of_trait.starts_with(prefix)) {
        return Ok(Vec::new());
    }
    let bodies = bodies_that_can_use(context, subject.entity.item().unwrap_or(member).krate);
    let search = |database: &mut sage_resolve::Database, body: &DefId| {
        let calls = infer(database, *body).implicit_calls.iter().filter(|(_, call)| call.def == member);
        let is_it = |def: DefId| subject.is(database, Entity::Def(def));
        let calls = calls.filter(|(_, call)| call.implementation(database, *body).is_some_and(is_it));
        let spans = calls.map(|(expr, _)| resolved_body(database, *body).code[*expr].span);
        spans.map(|span| (*body, span)).collect::<Vec<_>>()
    };
    let found = sage_engine::threads::in_parallel(&bodies, || context.database.clone(), search);
    let found = found.map_err(|error| Miss::unknown(error.0))?.into_iter().flatten();
    Ok(found
        .filter_map(|(other, span)| Some(Edge { other, site: site_of(context, other, span)?, uncertain: None }))
        .collect())
}

fn bodies_that_can_use(context: Context<'_>, home: sage_ir::id::CrateId) -> Vec<DefId> {
    let (db, mut roots) = (context.db, FxHashSet::default());
    let mut crates = crate::uses::corpus::Corpus::around(context.workspace, home, true).crates;
    crates.sort_by_key(|krate| !db.graph()[*krate].is_test);
    crates.retain(|krate| roots.insert(&db.graph()[*krate].root_file));
    let has_body = |def: &DefId| {
        let info = def_info(db, *def);
        info.kind == DefKind::Function && info.flags.contains(DefFlags::HAS_BODY)
    };
    crates.into_iter().flat_map(|krate| sage_resolve::crate_defs(db, krate)).filter(has_body).collect()
}

fn edges_from(context: Context<'_>, def: DefId, doubts: &mut Vec<Doubt>) -> Outcome<Vec<Edge>> {
    let db = context.db;
    let (mut edges, mut kinds) = (Vec::new(), Kinds::new(db));
    let is_function = |entity: &Entity| matches!(entity.kind(db), Kind::Function | Kind::Method);
    let code = &resolved_body(db, def).code;
    let paths: FxHashSet<_> = (code.exprs.iter())
        .filter_map(|(_, expr)| if let ExprKind::Path(path) = expr.kind { Some(path) } else { None })
        .collect();
    for occurrence in occurrences(db, def) {
        let may_call = match occurrence.role {
            Role::Segment { path, index } => paths.contains(&path) && index + 1 == code[path].segments.len(),
            role => matches!(role, Role::Method(_)),
        };
        let site = may_call.then(|| site_of(context, def, occurrence.name.span)).flatten();
        let Some(site) = site else { continue };
        let mut is_call = || kinds.of(occurrence, Kind::Function) == UseKind::Call;
        match meaning(db, occurrence).map(|meanings| meanings[0]) {
            Ok(entity @ Entity::Def(other))
                if is_function(&entity) && !is_foreign_detail(context, def, occurrence.name.span, other) =>
            {
                edges.push(Edge { other, site, uncertain: (!is_call()).then(|| "as a value".to_owned()) });
                let is_open = matches!(infer(db, def).target(occurrence.name.span),
                    Some(Typed::Item(call)) if call.chosen_impl(db, def).is_none());
                let subject = Subject::new(db, entity);
                if is_open && subject.is_of_trait() && db.graph()[other.krate].is_editable() {
                    let through = Some(format!("through `{}`", path_of(db, entity)));
                    let edge = |other| Edge { other, site, uncertain: through.clone() };
                    edges.extend(overriding_members(context, entity)?.into_iter().map(edge));
                }
            }
            Err(miss) if is_call() => {
                doubts.push(Doubt::new(site, miss.reason, Lead::Unknown));
            }
            _ => {}
        }
    }
    // Only the workspace's own operators are of interest: std's are in every line.
    for (expr, call) in &infer(db, def).implicit_calls {
        let other = call.implementation(db, def).filter(|other| db.graph()[other.krate].is_editable());
        let site = other.and_then(|_| site_of(context, def, code[*expr].span));
        edges.extend(other.zip(site).map(|(other, site)| Edge { other, site, uncertain: None }));
    }
    for (_, call) in code.macro_calls.iter() {
        let Some((failure, range)) = call.failure.as_ref().and_then(|it| Some((it, site_of(context, def, call.span)?)))
        else {
            continue;
        };
        let reason = format!("the macro could not be expanded: {failure}");
        doubts.push(Doubt::new(range, reason, Lead::Unknown));
    }
    Ok(edges)
}

/// Whether the call is only how a dependency's macro does its work, as `println!` calls `_print`.
fn is_foreign_detail(context: Context<'_>, body: DefId, span: NodeSpan, callee: DefId) -> bool {
    let written = node_span(context.db, body, span).and_then(|span| written(context.db, span));
    let is_users = written.is_some_and(|it| {
        is_in_editable_file(context, it.range) == context.db.graph()[body.krate].is_editable()
            && crate::lexed::is_spelled_at(context.db, it.range, def_info(context.db, callee).name)
    });
    span.expansion.is_some() && !is_users && !context.db.graph()[callee.krate].is_editable()
}

/// A place in the item's own text: for a token of a macro's definition, the macro's call.
fn site_of(context: Context<'_>, body: DefId, span: NodeSpan) -> Option<FileRange> {
    let written = written(context.db, node_span(context.db, body, span)?)?;
    Some(
        written
            .generated
            .last()
            .filter(|_| written.in_definition && span.expansion.is_some())
            .map_or(written.range, |step| step.call),
    )
}
