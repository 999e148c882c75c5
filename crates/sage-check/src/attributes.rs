//! What can fail in attributes that no macro stands for.

use sage_ir::attribute::{Attributes, Meta, attribute_len, cfg_fault};
use sage_ir::code::{Annotated, NodeSpan};
use sage_ir::diagnostic::{AttributeError, Fault, Faults, MacroError, PathError, Reason};
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_ir::item::ItemKind;
use sage_ir::tokens::{Anchor, SimplePath, inside, span_of};
use sage_resolve::{
    Db, DefKind, Lookup, Namespace, Resolved, attribute_values, crate_cfg, def_info, enclosing_scope, is_helper_of,
    item_of, lookup_lexical,
};
use sage_syntax::{SyntaxKind, Token, sym};

use crate::Findings;
use crate::item::is_under_unknown_attribute;

/// Checks the attributes at the top of a module's file.
pub(crate) fn check_preamble(db: &dyn Db, module: DefId, preamble: &[Token]) -> Faults {
    let cfg = crate_cfg(db, module.krate);
    let attributes = Attributes::of(preamble, cfg);
    let mut faults = attribute_values(db, module, &attributes.0, true);
    if let Some((blamed, fault)) = cfg_fault(preamble, cfg) {
        faults.add(fault, NodeSpan { expansion: None, range: span_of(blamed) });
    }
    // The check of built-in attributes reports std's macros here.
    let is_built_in = |meta: Meta<'_>| matches!(meta.name().as_str(), "test" | "global_allocator");
    for call in attributes.calls().iter().filter(|call| call.kind == MacroKind::Attribute && !is_built_in(call.meta)) {
        let span = NodeSpan { expansion: None, range: span_of(call.meta.path) };
        faults.add(misplaced(db, module, &SimplePath::of(call.meta.path), false), span);
    }
    faults
}

/// Checks the attributes of an item's parts. Expands the values of its own, and of those of its fields and variants.
pub(crate) fn check(db: &dyn Db, def: DefId, resolved: &Resolved, found: &mut Findings) {
    check_parts(db, def, resolved, found);
    let (code, Some(item)) = (&resolved.code, item_of(db, def)) else { return };
    let (header, kind) = (item.header(db), item.outline(db).kind);
    // Reading an impl's body would check the impl again after each edit of a member.
    let inner = if kind == ItemKind::Function { inside(item.body(db)) } else { &[] };
    let is_active = |run: &&[Token]| {
        let mut inactive = code.inactive.iter().filter(|(span, _)| span.expansion.is_none());
        !inactive.any(|(span, _)| span.range.contains(run[0].start))
    };
    let starts = (0..header.len()).map(|index| &header[index..]).filter(|rest| rest[0].is_punct(b'#'));
    let single = starts.filter_map(|rest| Some(&rest[..attribute_len(rest)?.0])).filter(is_active);
    let own_inner = sage_ir::attribute::split_attributes(inner, true).0;
    let cfg = crate_cfg(db, def.krate);
    let metas: Vec<_> = single.chain([own_inner]).flat_map(|run| Attributes::of(run, cfg).0).collect();
    found.faults.append(attribute_values(db, def, &metas, false));
}

/// An attribute on a field, a variant, a parameter or a statement must be built in, or a helper of one of the item's derives.
fn check_parts(db: &dyn Db, def: DefId, resolved: &Resolved, found: &mut Findings) {
    let code = &resolved.code;
    if code.attributes.is_empty() {
        return;
    }
    let derives = code.macro_calls.iter().filter(|(_, call)| call.kind == MacroKind::Derive);
    let derives: Option<Vec<DefId>> =
        derives.map(|(_, call)| resolved.path(call.path).segments.last()?.def()).collect();
    // A macro that was not found or not run has a finding of its own, and may have taken any attribute.
    let Some(derives) = derives.filter(|_| !is_under_unknown_attribute(db, def)) else { return };
    for (path, span) in &code.attributes {
        if !path.lone_name().is_some_and(|name| derives.iter().any(|derive| is_helper_of(db, *derive, name))) {
            let is_on = |part: &&Annotated| {
                part.node.expansion == span.expansion && span_of(&part.attributes).contains(span.range.start)
            };
            let takes_no_macro = code.annotated.iter().find(is_on).is_some_and(|part| takes_no_macro(part.kind));
            if takes_no_macro || path.lone_name() != Some(sym::DERIVE) {
                found.faults.add(misplaced(db, enclosing_scope(db, def), path, takes_no_macro), *span);
            }
        }
    }
}

/// Unlike statements and expressions, these take none even on a nightly toolchain.
fn takes_no_macro(part: SyntaxKind) -> bool {
    use SyntaxKind::*;
    matches!(
        part,
        RECORD_FIELD
            | TUPLE_FIELD
            | VARIANT
            | TYPE_PARAM
            | CONST_PARAM
            | LIFETIME_PARAM
            | PARAM
            | SELF_PARAM
            | MATCH_ARM
            | RECORD_EXPR_FIELD
            | RECORD_PAT_FIELD
    )
}

/// For an attribute that is not built in, at a place where stable Rust runs no macro.
fn misplaced(db: &dyn Db, scope: DefId, path: &SimplePath, takes_no_macro: bool) -> Fault {
    let is_no_attribute = |name| match lookup_lexical(db, scope, name, Namespace::Macro) {
        Lookup::Found(binding) => {
            binding.meaning.def().is_some_and(|def| def_info(db, def).kind != DefKind::Macro(MacroKind::Attribute))
        }
        Lookup::Missing => true,
        Lookup::Unknown(_) => false,
    };
    if path.lone_name().is_some_and(is_no_attribute) {
        return Fault::error(MacroError::NotFound { kind: MacroKind::Attribute, path: path.to_string() });
    }
    if let [name, _, ..] = path.segments[..]
        && path.anchor == Anchor::Plain
        && !matches!(name, sym::CRATE | sym::SELF | sym::SUPER)
        && lookup_lexical(db, scope, name, Namespace::Type) == Lookup::Missing
    {
        return Fault::error(PathError::MacroPath { name, segment: 0 });
    }
    let is_macro = |name| matches!(lookup_lexical(db, scope, name, Namespace::Macro), Lookup::Found(_));
    if takes_no_macro && path.lone_name().is_some_and(is_macro) {
        return Fault::error(AttributeError::MacroOnPart { path: path.to_string() });
    }
    Fault::Unchecked(Reason::Macro(format!("Sage runs no attribute macro at this place, and `{path}` may be one")))
}
