//! Composes relative spans into absolute ones.

use sage_ir::code::{MacroCallId, NodeSpan, Shape};
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_ir::span::{AbsoluteSpan, ParseSource};
use sage_ir::tokens::span_of;

use crate::body::{code_expansion, code_owner, expanded};
use crate::def::DefKind;
use crate::items::{item_expansion, loaded_path};
use crate::{Db, def_info, item_of};

/// From its first attribute or doc comment. For a crate's root, its file; for a file module, the `mod name;`.
pub fn item_span(db: &dyn Db, def: DefId) -> Option<AbsoluteSpan<'_>> {
    if def.is_root() {
        let start = file_start(db, def)?;
        return Some(AbsoluteSpan { end: super::source_text(db, start.source).len() as u32, ..start });
    }
    item_of(db, def).map(|item| item.absolute_span(db)).or_else(|| variant_span(db, def, |variant| variant.span))
}

/// The declared name; for a file module or a crate, the empty span at the start of its file; for what has no name, its head.
// Does not apply to relative_composition: the name of a file module or a crate, which is at the start of its file.
pub fn name_span(db: &dyn Db, def: DefId) -> Option<AbsoluteSpan<'_>> {
    let info = def_info(db, def);
    if let Some(start) = (info.kind == DefKind::Module).then(|| file_start(db, def)).flatten() {
        return Some(start);
    }
    let Some(item) = item_of(db, def) else { return variant_span(db, def, |variant| variant.name.span) };
    let header = item.header(db);
    let scanned = sage_ir::item::scan(header).next()?;
    let name = match info.kind {
        DefKind::Macro(MacroKind::Derive) if item.outline(db).name != info.name => {
            header.iter().position(|token| token.ident() == Some(info.name))
        }
        _ => scanned.name,
    };
    let tokens = name.map_or(&header[scanned.head..], |name| &header[name..=name]);
    Some(item.absolute_span(db).resolve(span_of(if tokens.is_empty() { header } else { tokens })))
}

fn file_start(db: &dyn Db, module: DefId) -> Option<AbsoluteSpan<'_>> {
    Some(ParseSource::File(db.file(&loaded_path(db, module)?)).start())
}

fn variant_span(
    db: &dyn Db,
    def: DefId,
    part: impl Fn(&sage_ir::code::Variant) -> NodeSpan,
) -> Option<AbsoluteSpan<'_>> {
    let owner = code_owner(db, def);
    let Shape::Enum(variants) = &expanded(db, owner).code.shape else { return None };
    node_span(db, owner, part(variants.iter().find(|variant| owner.child(variant.key) == def)?))
}

/// A node of [`crate::resolved_body`]. One that belongs to no expansion may be of the signature just as well.
// Implements relative_composition: a node counts from its item, or from the expansion that it belongs to.
pub fn node_span(db: &dyn Db, def: DefId, node: NodeSpan) -> Option<AbsoluteSpan<'_>> {
    let def = code_owner(db, def);
    let base = match node.expansion {
        Some(call) => call_output(db, def, call)?.start(),
        None => item_of(db, def)?.absolute_span(db),
    };
    Some(base.resolve(node.range))
}

/// What one of the macro calls of [`crate::resolved_body`] generated. The item's own call and attributes are among them.
pub fn call_output(db: &dyn Db, def: DefId, call: MacroCallId) -> Option<ParseSource<'_>> {
    let expanded = expanded(db, def);
    match expanded
        .calls
        .binary_search_by_key(&call.index(), |trace| trace.id.index())
        .map(|found| &expanded.calls[found])
    {
        Ok(trace) => trace.output.as_ref().and(trace.callee()).map(|callee| code_expansion(db, def, trace.key, callee)),
        Err(_) => {
            let key = expanded.code.macro_calls.iter().nth(call.index())?.1.key;
            item_expansion(db, def, key).map(|expansion| expansion.source(db))
        }
    }
}
