//! `private_interfaces` and `private_bounds`: a signature that can be reached further than a type in it.

use sage_ir::code::{NodeSpan, Shape};
use sage_ir::diagnostic::Site;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, def_info, has_code, resolved_signature};
use sage_syntax::Symbol;
use sage_types::{Ty, fields, infer};

use super::edges::{interface, own_definitions};
use super::fold::Fold;
use super::graph::{Extent, NodeId};
use super::usage::{Key, NodeFlags, NodeKind, Relation};
use super::words::noun;
use crate::Subject;
use crate::item::NO_TYPES;
use crate::lints::{Finding, family};

family! {
    enum Privacy {
        InType { noun: String, private: Symbol, item: String } => PrivateInterfaces {
            message("{noun} `{private}` is more private than the item `{item}`")
            related("`{private}` is declared here, and is less visible")
        }
        InBound { noun: String, private: Symbol, item: String } => PrivateBounds {
            message("{noun} `{private}` is more private than the item `{item}`")
            related("`{private}` is declared here, and is less visible")
        }
    }
}

pub(super) fn report(fold: &mut Fold<'_, '_>) {
    let graph = fold.graph;
    for (id, _) in graph.iter().filter(|(_, node)| node.kind != NodeKind::TraitImpl) {
        // Nearly all that a signature shows is public, or as visible as its item.
        let is_hidden = |extent, shown| {
            !graph.covers(graph.visibility(shown), extent) && graph.covers(extent, graph.visibility(shown))
        };
        if !graph.targets(id, Relation::Shows).any(|shown| is_hidden(fold.extents.reached(id), shown)) {
            continue;
        }
        let extent = extent_of(fold, id);
        let hidden: Vec<Key> = graph
            .targets(id, Relation::Shows)
            .filter(|shown| is_hidden(extent, *shown))
            .map(|it| graph.node(it).key)
            .collect();
        if !hidden.is_empty() {
            let (item, findings) = findings(fold, id, &hidden);
            fold.report(id, item, findings);
        }
    }
}

/// An impl, with its members, goes no further than anything in its header.
fn extent_of(fold: &Fold<'_, '_>, id: NodeId) -> Extent {
    let graph = fold.graph;
    let parent = graph.parent(id).filter(|_| !graph.node(id).flags.contains(NodeFlags::IN_BLOCK));
    let header = [id].into_iter().chain(parent).flat_map(|owner| graph.targets(owner, Relation::Header));
    header.fold(fold.extents.reached(id), |so_far, part| graph.narrower(so_far, fold.extents.reached(part)))
}

/// With the item whose code they are in.
fn findings(fold: &Fold<'_, '_>, id: NodeId, hidden: &[Key]) -> (DefId, Vec<Finding>) {
    let (db, graph) = (fold.db, fold.graph);
    let (item, span, name, terms) = match graph.parent(id).filter(|_| graph.node(id).kind == NodeKind::Field) {
        Some(owner) => field(db, graph.def(db, owner), graph.node(id).key),
        None => {
            let def = graph.def(db, id);
            // A function's interface is all in its signature, so its body is not inferred again.
            let (resolved, typed) =
                (resolved_signature(db, def), if has_code(db, def) { &NO_TYPES } else { infer(db, def) });
            let subject = Subject { db, def, code: &resolved.code, resolved, typed };
            (def, resolved.code.head, def_info(db, def).name.to_string(), interface(subject))
        }
    };
    let mut findings = Vec::new();
    for (terms, is_bound) in terms.into_iter().zip([false, true]) {
        for shown in own_definitions(db, item, terms).into_iter().filter(|shown| hidden.contains(&(*shown).into())) {
            let (private, item) = (def_info(db, shown).name, name.clone());
            let noun = if noun(db, shown) == "trait" { "trait" } else { "type" }.to_owned();
            let kind = if is_bound {
                Privacy::InBound { noun, private, item }
            } else {
                Privacy::InType { noun, private, item }
            };
            findings.push(Finding::new(kind, span).with_related([Site::NameOf(shown)]));
        }
    }
    (item, findings)
}

/// The item, the span, the name and the terms of one of the fields of a struct, a union or a variant.
fn field(db: &dyn Db, owner: DefId, key: Key) -> (DefId, NodeSpan, String, [Vec<Ty>; 2]) {
    let info = def_info(db, owner);
    let item = info.parent.filter(|_| matches!(info.kind, DefKind::Variant(_))).unwrap_or(owner);
    let code = &resolved_signature(db, item).code;
    let written = match &code.shape {
        Shape::Struct(written) => Some(written),
        Shape::Enum(variants) => variants.iter().find(|it| item.child(it.key) == owner).map(|it| &it.fields),
        _ => None,
    };
    let mut all = written.into_iter().flat_map(|written| &written.list).zip(&fields(db, owner).list).enumerate();
    match all.find(|(index, _)| Key::of_field(owner, *index) == key) {
        Some((_, (written, field))) => {
            let span = crate::derives::without_attributes(db, item, written.span);
            (item, span, format!("{}::{}", info.name, field.name), [vec![field.ty], Vec::new()])
        }
        None => (item, code.head, String::new(), Default::default()),
    }
}
