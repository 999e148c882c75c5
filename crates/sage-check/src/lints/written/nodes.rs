//! Small readers of code that several families share.

use std::ops::Range;

use sage_ir::code::{Bound, Code, NodeSpan, PatId, PatKind, SpellingKind, TypeId, TypeKind};
use sage_resolve::{DefFlags, DefKind, def_info};

use crate::Subject;

/// What an item is a member of.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Container {
    /// A module or a block.
    Scope,
    ExternBlock,
    Trait,
    InherentImpl,
    TraitImpl,
}

pub(crate) fn container(Subject { db, def, .. }: Subject<'_>) -> Container {
    let info = def_info(db, def);
    match info.parent.map(|parent| def_info(db, parent)) {
        _ if info.flags.contains(DefFlags::FOREIGN) => Container::ExternBlock,
        Some(parent) if parent.kind == DefKind::Trait => Container::Trait,
        Some(parent) if parent.flags.contains(DefFlags::TRAIT_IMPL) => Container::TraitImpl,
        Some(parent) if parent.kind == DefKind::Impl => Container::InherentImpl,
        _ => Container::Scope,
    }
}

/// Other bytes of the text that holds `node`.
pub(crate) fn beside(node: NodeSpan, range: Range<u32>) -> NodeSpan {
    NodeSpan { range: (range.start..range.end.max(range.start)).into(), ..node }
}

/// Bytes of the item's own text, or of a file.
pub(crate) fn at(range: Range<u32>) -> NodeSpan {
    beside(NodeSpan::default(), range)
}

pub(crate) fn first_byte(node: NodeSpan) -> NodeSpan {
    beside(node, node.range.start..node.range.start + 1)
}

pub(crate) fn last_byte(node: NodeSpan) -> NodeSpan {
    beside(node, node.range.end.saturating_sub(1)..node.range.end)
}

pub(crate) fn expanded_pattern(code: &Code, mut id: PatId) -> PatId {
    while let PatKind::Macro { output: Some(output), .. } = code[id].kind {
        id = output;
    }
    id
}

pub(crate) fn expanded_type(code: &Code, mut id: TypeId) -> TypeId {
    while let TypeKind::Macro { output: Some(output), .. } = code[id].kind {
        id = output;
    }
    id
}

/// With its `?`, its `for<…>` and its parentheses. None for a `use<…>`.
pub(crate) fn bound_span(code: &Code, bound: &Bound) -> Option<NodeSpan> {
    let (binder, path, relaxed) = match bound {
        Bound::Trait { binder, path, relaxed } => (binder, *path, *relaxed),
        Bound::Lifetime(name) => return Some(name.span),
        Bound::Captures(_) => return None,
    };
    let mut span = code[path].span;
    span.range.start = span.range.start.saturating_sub(relaxed.into());
    for spelling in &code.spellings {
        match &spelling.kind {
            SpellingKind::ParenthesizedBound(inner) if *inner == path => return Some(spelling.span),
            SpellingKind::Binder(names) if !binder.is_empty() && names == binder => {
                span.range.start = spelling.span.range.start;
            }
            _ => {}
        }
    }
    Some(span)
}
