//! `dead_code`: what nothing live uses.

use rustc_hash::FxHashMap;
use sage_ir::code::{ExprId, ExprKind, NodeSpan, Shape};
use sage_ir::diagnostic::{Site, listed, plural};
use sage_ir::id::DefId;
use sage_resolve::{Db, Meaning, def_info, members, resolved_signature};
use sage_syntax::Symbol;
use sage_types::{Head, Ty, all_fields, display, field_type, fields, implements, lang};

use super::fold::Fold;
use super::graph::{Extents, Graph, NodeId};
use super::liveness::{Liveness, is_root};
use super::usage::{Key, NodeFlags, NodeKind, Relation};
use super::words::noun;
use crate::Subject;
use crate::lints::levels::Setting;
use crate::lints::{Finding, Lint, Reporter, family};

/// Rustc names no more in one message.
const NAMED_LIMIT: usize = 6;

family! {
    enum DeadCode {
        Never { noun: String, names: Vec<Symbol>, participle: String, owner: String } => DeadCode {
            message("{} never {participle}", subject_of(noun, names))
            related("{} in this {owner}", plural(names.len(), noun))
        }
        SelfAssignment { noun: String, ty: String } => DeadCode {
            message("useless assignment of {noun} of type `{ty}` to itself")
        }
    }
}

fn subject_of(noun: &str, names: &[Symbol]) -> String {
    match names.len() {
        1 => format!("{noun} {} is", listed(names)),
        count if count <= NAMED_LIMIT => format!("{noun}s {} are", super::words::all_listed(names)),
        _ => format!("multiple {noun}s are"),
    }
}

/// What other crates can reach is live. What an item with `#[allow(dead_code)]` uses is too, but not that item.
fn liveness<'g, 'a>(graph: &'g Graph<'a>, extents: &Extents) -> Liveness<'g, 'a> {
    let (mut liveness, is_allowed) =
        (Liveness::new(graph), |id: NodeId| graph.node(id).flags.contains(NodeFlags::ALLOWED));
    for (id, _) in graph.iter() {
        if is_root(graph, id) || extents.is_reachable(id) {
            liveness.mark(id);
        } else if is_allowed(id) || graph.targets(id, Relation::Implements).any(is_allowed) {
            liveness.scan(id);
        }
    }
    liveness.settle();
    liveness
}

pub(super) fn report(fold: &mut Fold<'_, '_>) {
    let (graph, liveness) = (fold.graph, liveness(fold.graph, fold.extents));
    let is_dead = |id: &NodeId| !liveness.is_live(*id) && !graph.node(*id).flags.contains(NodeFlags::SILENT);
    for (id, node) in graph.iter() {
        let parent = graph.parent(id).map(|parent| (parent, graph.node(parent).kind));
        let is_free = match parent {
            // What is in a dead function goes without saying.
            Some((parent, _)) if node.flags.contains(NodeFlags::IN_BLOCK) => liveness.is_live(parent),
            Some((_, kind)) => kind == NodeKind::Module,
            None => false,
        };
        if is_free
            && is_dead(&id)
            && matches!(node.kind, NodeKind::Type | NodeKind::Trait | NodeKind::Value | NodeKind::Alias)
        {
            report_group(fold, None, &[id]);
        }
        let has_parts = match node.kind {
            NodeKind::InherentImpl => true,
            NodeKind::Type | NodeKind::Trait => liveness.is_live(id),
            NodeKind::Variant => liveness.is_live(id) && parent.is_some_and(|(parent, _)| liveness.is_live(parent)),
            _ => false,
        };
        if has_parts {
            let parts = graph.children(id).filter(|part| !graph.node(*part).flags.contains(NodeFlags::IN_BLOCK));
            report_group(fold, Some(id), &parts.filter(is_dead).collect::<Vec<_>>());
        }
    }
}

/// One dead item, variant or field.
struct Dead {
    id: NodeId,
    /// The item whose code has its name.
    item: DefId,
    span: NodeSpan,
    name: Symbol,
    noun: &'static str,
    setting: Setting,
}

/// One warning for all the parts of `owner` that have one level.
fn report_group(fold: &mut Fold<'_, '_>, owner: Option<NodeId>, ids: &[NodeId]) {
    if ids.is_empty() {
        return;
    }
    let (db, graph) = (fold.db, fold.graph);
    let mut rest = describe(db, graph, owner, ids);
    while let Some(setting) = rest.first().map(|first| first.setting) {
        let is_alike = |other: &mut Dead| {
            other.setting.level == setting.level && other.setting.expectation() == setting.expectation()
        };
        let group: Vec<Dead> = rest.extract_if(.., is_alike).collect();
        let first = &group[0];
        let participle = match first.noun {
            "field" => "read",
            "struct" | "variant" => "constructed",
            _ => "used",
        };
        let owner = owner.map(|owner| graph.def(db, owner));
        let kind = DeadCode::Never {
            noun: if group.iter().all(|it| it.noun == first.noun) { first.noun } else { "associated item" }.to_owned(),
            names: group.iter().map(|it| it.name).collect(),
            participle: participle.to_owned(),
            owner: owner.map_or("", |owner| noun(db, owner)).to_owned(),
        };
        let finding = Finding::new(kind, first.span).with_more(group[1..].iter().map(|it| Site::In(it.item, it.span)));
        fold.add(graph.file(first.id), first.item, finding.with_related(owner.map(Site::NameOf)), setting);
    }
}

fn describe(db: &dyn Db, graph: &Graph<'_>, owner: Option<NodeId>, ids: &[NodeId]) -> Vec<Dead> {
    let level = |reporter: &Reporter<'_>, span| reporter.levels.at(Lint::DeadCode, span);
    let Some(owner) = owner.filter(|owner| matches!(graph.node(*owner).kind, NodeKind::Type | NodeKind::Variant))
    else {
        let dead_item = |&id: &NodeId| {
            let item = graph.def(db, id);
            let (name, reporter) = (resolved_signature(db, item).code.name?, Reporter::of_def(db, item));
            Some(Dead {
                id,
                item,
                span: name.span,
                name: name.symbol,
                noun: noun(db, item),
                setting: level(&reporter, name.span),
            })
        };
        return ids.iter().filter_map(dead_item).collect();
    };
    let def = graph.def(db, owner);
    let item = if graph.node(owner).kind == NodeKind::Variant { def_info(db, def).parent.unwrap_or(def) } else { def };
    let (reporter, ids): (_, FxHashMap<Key, NodeId>) =
        (Reporter::of_def(db, item), ids.iter().map(|id| (graph.node(*id).key, *id)).collect());
    let dead = |key, name: sage_ir::code::Name, noun| {
        Some(Dead {
            id: *ids.get(&key)?,
            item,
            span: name.span,
            name: name.symbol,
            noun,
            setting: level(&reporter, name.span),
        })
    };
    let written = match &resolved_signature(db, item).code.shape {
        Shape::Enum(variants) if item == def => {
            return variants.iter().filter_map(|it| dead(item.child(it.key).into(), it.name, "variant")).collect();
        }
        Shape::Enum(variants) => variants.iter().find(|it| item.child(it.key) == def).map(|it| &it.fields),
        Shape::Struct(written) => Some(written),
        _ => None,
    };
    // A field without a name and without a size is a marker.
    let is_marker = |index: usize, name: Symbol| {
        name.as_str().starts_with(|first: char| first.is_ascii_digit())
            && has_size(db, item, sage_types::normalised(db, item, fields(db, def).list[index].ty), 0) != Some(true)
    };
    let all = written.into_iter().flat_map(|written| written.list.iter().enumerate());
    let dead_field = |(index, field): (usize, &sage_ir::code::Field)| {
        dead(Key::of_field(def, index), field.name, "field").filter(|_| !is_marker(index, field.name.symbol))
    };
    all.filter_map(dead_field).collect()
}

/// Whether its size is more than zero. None if its layout depends on a parameter.
fn has_size(db: &dyn Db, context: DefId, ty: Ty, depth: u32) -> Option<bool> {
    /// A type that is nested deeper by value is taken to have a size.
    const DEPTH_LIMIT: u32 = 6;
    let any = |parts: &mut dyn Iterator<Item = Ty>| {
        parts.map(|part| has_size(db, context, part, depth + 1)).try_fold(false, |so_far, part| Some(so_far | part?))
    };
    match ty.head() {
        Head::Parameter { .. } | Head::Projection(_) | Head::Opaque { .. } | Head::Unknown | Head::Unevaluated(_) => {
            None
        }
        Head::Never | Head::Function(_) | Head::Integer(0) => Some(false),
        Head::Pointer { .. } | Head::Reference { .. } if matches!(ty.first().head(), Head::Parameter { .. }) => {
            implements(db, context, ty.first(), lang(db, context.krate).sized).filter(|is_sized| *is_sized)
        }
        Head::Tuple => any(&mut ty.arguments().iter().copied()),
        Head::Array => {
            Some(has_size(db, context, ty.first(), depth + 1)? & has_size(db, context, ty.argument(1), depth)?)
        }
        Head::Adt(adt) if depth < DEPTH_LIMIT => {
            let variants = &members(db, adt).list;
            if variants.len() > 1 && !ty.has(sage_types::Flags::PARAMETER) {
                return Some(true);
            }
            let owners = variants.iter().map(|variant| variant.def).chain([adt]);
            let positions = owners.flat_map(|owner| (0..fields(db, owner).list.len()).map(move |index| (owner, index)));
            let is_opaque = all_fields(db, adt).any(|field| field.ty.has_unknown());
            let mut parts = positions.map(|(owner, index)| field_type(db, context, ty, owner, index));
            Some(is_opaque || any(&mut parts)? || variants.len() > 1)
        }
        _ => Some(true),
    }
}

pub(super) fn check_self_assignments(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let Subject { db, def, code, typed, .. } = subject;
    for (_, expr) in code.exprs.iter() {
        if let ExprKind::Assign { operator: None, target, value, .. } = expr.kind
            && is_same_place(subject, target, value)
            && !reporter.is_from_macro(expr.span)
        {
            let noun =
                if matches!(code[target].kind, ExprKind::Field { .. }) { "field" } else { "variable" }.to_owned();
            let kind = DeadCode::SelfAssignment { noun, ty: display(db, def, typed.expr(target)) };
            reporter.report(Finding::new(kind, expr.span));
        }
    }
}

fn is_same_place(subject: Subject<'_>, left: ExprId, right: ExprId) -> bool {
    let meaning = |path| &subject.resolved.path(path).segments[..];
    match (&subject.code[left].kind, &subject.code[right].kind) {
        (&ExprKind::Paren(left), _) => is_same_place(subject, left, right),
        (_, &ExprKind::Paren(right)) => is_same_place(subject, left, right),
        (ExprKind::Path(left), ExprKind::Path(right)) => {
            matches!(meaning(*left), [Meaning::Local(_)]) && meaning(*left) == meaning(*right)
        }
        (ExprKind::Field { base, name }, ExprKind::Field { base: other_base, name: other }) => {
            name.symbol == other.symbol && is_same_place(subject, *base, *other_base)
        }
        _ => false,
    }
}
