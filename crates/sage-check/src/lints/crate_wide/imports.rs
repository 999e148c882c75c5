//! `unused_imports`, and what else can be wrong with a `use`.

use rustc_hash::FxHashSet;
use sage_ir::code::{Import, NodeSpan, Shape};
use sage_ir::diagnostic::{Edit, Site, plural};
use sage_ir::id::DefId;
use sage_ir::item::{Detail, ImportOutline, UseTree};
use sage_resolve::{
    Author, Db, DefKind, ImportKey, Meaning, Visibility, def_info, header_of, is_visible, item_of, members,
    path_imports, resolved_body, widest_globbed,
};
use sage_syntax::sym;

use super::edges::Edges;
use super::fold::Fold;
use super::graph::NodeId;
use super::record::{dead_code_flags, declared};
use super::usage::{Key, Node, NodeFlags, NodeKind, Relation, Usage};
use super::words::all_listed;
use crate::Subject;
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Imports {
        Unused { paths: Vec<String> } => UnusedImports {
            message("unused {}: {}", plural(paths.len(), "import"), all_listed(paths))
            fix(MachineApplicable, "remove the unused {}", plural(paths.len(), "import"))
        }
        NothingPublicEnough => UnusedImports {
            message("glob import doesn't reexport anything, because no imported item is public enough")
        }
    }
}

/// A node for the `use`, and one for each of its leaves.
pub(super) fn record(subject: Subject<'_>, reporter: &Reporter<'_>, mut usage: Usage) -> Usage {
    let Subject { db, def, code, resolved, .. } = subject;
    let Shape::Imports(leaves) = &code.shape else { return usage };
    let item = Node { visible_in: None, ..declared(db, def, NodeKind::Use) };
    let mut flags = dead_code_flags(reporter, code.head, sym::EMPTY) & NodeFlags::ALLOWED;
    flags.set(NodeFlags::SILENT, !reporter.wants(Lint::UnusedImports));
    for (leaf, outline) in leaves.iter().zip(outlines(db, def)) {
        let (key, resolution) = (ImportKey::of_leaf(resolved.scope, outline), resolved.path(leaf.path));
        let (all, of_last) = path_imports(db, resolved, leaf.path, true);
        usage.marks.extend(all.into_iter().filter(|other| *other != key).map(Key::from));
        let is_resolved = resolution.segments.len() == code[leaf.path].segments.len()
            && resolution.segments.last().is_none_or(|last| matches!(last, Meaning::Def(_) | Meaning::Primitive(_)));
        // What such an import would have brought may be what some other name means. A built-in attribute leaves no trace.
        usage.is_incomplete |= !is_resolved && !resolved.diagnostics.is_empty();
        let mut edges = Edges::new(db, def);
        let named = resolution.segments.last().and_then(|last| last.def());
        for target in named.into_iter().chain(resolution.also.iter().copied()) {
            edges.add(Relation::Uses, target);
            edges.add(Relation::Exports, target);
        }
        if !leaf.is_glob {
            of_last
                .into_iter()
                .filter(|other| *other != key)
                .for_each(|other| edges.add_key(Relation::Exports, other.into()));
        }
        let mut flags = flags;
        // `use name as _` says that a crate is wanted though nothing names it.
        let links_crate = named.is_some_and(DefId::is_root) && is_nameless(leaf);
        // rustc takes a `pub use` of a trait as used once any method call might have meant one of its members.
        let offers_methods = def_info(db, def).visibility == Visibility::Public
            && !leaf.is_glob
            && named.is_some_and(|it| def_info(db, it).kind == DefKind::Trait && !members(db, it).list.is_empty());
        if !is_resolved
            || named.is_none()
            || links_crate
            || offers_methods
            || reporter.author(leaf.span) == Author::ForeignMacro
        {
            flags |= NodeFlags::SILENT;
        }
        usage.nodes.push(Node {
            key: key.into(),
            kind: if leaf.is_glob { NodeKind::Glob } else { NodeKind::Import },
            parent: item.key,
            visible_in: Key::of_visibility(visibility(subject, reporter, leaf)),
            name: item.name,
            flags,
            edges: edges.finish(),
        });
    }
    let has_empty_braces = UseTree::of(header_of(db, def)).is_some_and(|tree| tree.has_empty_braces());
    let flags = if has_empty_braces { item.flags } else { item.flags | NodeFlags::SILENT };
    usage.nodes.push(Node { flags, ..item });
    usage
}

pub(super) fn outlines(db: &dyn Db, def: DefId) -> &[ImportOutline] {
    match item_of(db, def).map(|item| &item.outline(db).detail) {
        Some(Detail::Imports(outlines)) => outlines,
        _ => &[],
    }
}

fn is_nameless(leaf: &Import) -> bool {
    leaf.alias.is_some_and(|alias| alias.symbol == sym::UNDERSCORE)
}

/// A glob is as visible as the most visible name that it brings. Only a trait is exported as `_`.
fn visibility(Subject { db, def, resolved, .. }: Subject<'_>, reporter: &Reporter<'_>, leaf: &Import) -> Visibility {
    let (own, private) = (def_info(db, def).visibility, Visibility::Within(sage_resolve::module_of(db, def)));
    let Some(target) = resolved.path(leaf.path).segments.last().and_then(|last| last.def()) else { return own };
    if own == private {
        return own;
    }
    if !leaf.is_glob {
        return if is_nameless(leaf) && def_info(db, target).kind != DefKind::Trait { private } else { own };
    }
    let Some(widest) = *widest_globbed(db, resolved.scope, target) else { return private };
    let is_wide_enough = match own {
        Visibility::Public => widest == Visibility::Public,
        Visibility::Within(module) => is_visible(db, widest, module),
    };
    if is_wide_enough {
        return own;
    }
    reporter.report(Finding::new(Imports::NothingPublicEnough, leaf.span));
    widest
}

pub(super) fn report(fold: &mut Fold<'_, '_>) {
    let graph = fold.graph;
    for (id, node) in graph.iter().filter(|(_, node)| node.kind == NodeKind::Use) {
        let is_unused = |leaf: &NodeId| {
            let leaf_node = graph.node(*leaf);
            !leaf_node.flags.contains(NodeFlags::SILENT)
                && !graph.marks.contains(&leaf_node.key)
                && !fold.extents.is_exported(*leaf)
        };
        let unused: FxHashSet<Key> = graph.children(id).filter(is_unused).map(|leaf| graph.node(leaf).key).collect();
        if !unused.is_empty() || !node.flags.contains(NodeFlags::SILENT) {
            let def = graph.def(fold.db, id);
            let is_public = def_info(fold.db, def).visibility == Visibility::Public && fold.extents.is_exported(id);
            fold.report(id, def, findings(fold.db, def, &unused, !is_public));
        }
    }
}

/// One for all the unused leaves of a `use`.
fn findings(db: &dyn Db, def: DefId, unused: &FxHashSet<Key>, counts_empty_braces: bool) -> Option<Finding> {
    let (tree, scope) = (UseTree::of(header_of(db, def))?, resolved_body(db, def).scope);
    let is_unused: Vec<bool> =
        outlines(db, def).iter().map(|leaf| unused.contains(&ImportKey::of_leaf(scope, leaf).into())).collect();
    let (parts, removals) = tree.unused(&is_unused, counts_empty_braces);
    let at = |range| NodeSpan { expansion: None, range };
    let mut paths: Vec<String> = parts.iter().map(|(_, text)| text.clone()).collect();
    paths.sort();
    let finding = Finding::new(Imports::Unused { paths }, at(parts.first()?.0));
    let finding = finding.with_more(parts[1..].iter().map(|(range, _)| Site::Here(at(*range))));
    Some(finding.with_fix(removals.into_iter().map(|range| Edit::replace(at(range), ""))))
}
