//! Two items or imports of one name in a module, a block, an impl or a trait.

use rustc_hash::FxHashMap;
use sage_ir::code::{FieldStyle, NodeSpan, Shape};
use sage_ir::diagnostic::Diagnostic;
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefFlags, DefKey, DefKind, Namespace, clashing_names, def_info, members, resolved_signature, scope_defs,
};
use sage_syntax::{Symbol, sym};

use crate::Errors;

pub(crate) fn check(db: &dyn Db, def: DefId, errors: &mut Errors) {
    let all = def_info(db, def).parent.into_iter().flat_map(|parent| duplicates_in(db, DefKey::new(db, parent)));
    errors.extend(all.filter(|(later, _)| *later == def).map(|(_, error)| error.clone()));
}

/// Nearly always empty, so a change to the scope goes no further.
#[salsa::tracked(returns(deref))]
fn duplicates_in<'db>(db: &'db dyn Db, key: DefKey<'db>) -> Vec<(DefId, Diagnostic)> {
    let owner = key.id(db);
    match def_info(db, owner).kind {
        DefKind::Impl | DefKind::Trait => among_members(db, owner),
        _ => clashing_names(db, owner).into_iter().flat_map(|clash| in_scope(db, owner, clash)).collect(),
    }
}

fn among_members(db: &dyn Db, owner: DefId) -> Vec<(DefId, Diagnostic)> {
    let (mut seen, info) = (FxHashMap::default(), def_info(db, owner));
    let members = members(db, owner).list.iter().filter(|member| !matches!(member.name, sym::EMPTY | sym::UNDERSCORE));
    let again = members.filter(|member| seen.insert((member.name, member.kind == DefKind::TypeAlias), ()).is_some());
    let error = |def: DefId, name: Symbol| {
        let head = resolved_signature(db, def).code.head;
        match info.kind {
            DefKind::Trait => defined_twice(428, head, name),
            _ => {
                let code = if info.flags.contains(DefFlags::TRAIT_IMPL) { 201 } else { 592 };
                Diagnostic::new(code, head, format!("duplicate definitions with name `{name}`"))
                    .with_label("duplicate definition")
            }
        }
    };
    again.map(|member| (member.def, error(member.def, member.name))).collect()
}

fn in_scope(db: &dyn Db, scope: DefId, (name, namespace): (Symbol, Namespace)) -> Vec<(DefId, Diagnostic)> {
    let declarations = scope_defs(db, scope).into_iter().flat_map(|def| declared_by(db, def, name, namespace));
    let mut declarations = declarations.map(|(def, span)| (def, span, def_info(db, def).kind));
    let Some((_, _, first)) = declarations.next() else { return Vec::new() };
    let code = |later| match (first, later) {
        (DefKind::Use, DefKind::Use) => 252,
        (DefKind::Use, DefKind::ExternCrate) | (DefKind::ExternCrate, DefKind::Use) => 254,
        (DefKind::Use, _) | (_, DefKind::Use) => 255,
        (DefKind::ExternCrate, DefKind::ExternCrate) => 259,
        (DefKind::ExternCrate, _) | (_, DefKind::ExternCrate) => 260,
        _ => 428,
    };
    declarations.map(|(def, span, kind)| (def, defined_twice(code(kind), span, name))).collect()
}

/// Each place where the item declares the name.
fn declared_by(db: &dyn Db, def: DefId, name: Symbol, namespace: Namespace) -> Vec<(DefId, NodeSpan)> {
    let info = def_info(db, def);
    if !matches!(info.kind, DefKind::Use | DefKind::ExternCrate) {
        let declares = info.name == name && is_in(info.kind, namespace);
        return declares.then(|| (def, resolved_signature(db, def).code.head)).into_iter().collect();
    }
    let resolved = resolved_signature(db, def);
    let Shape::Imports(imports) = &resolved.code.shape else { return Vec::new() };
    let named = imports.iter().filter(|import| {
        let mut segments = resolved.code[import.path].segments.iter().map(|segment| segment.name.symbol);
        let imported = import.alias.map(|alias| alias.symbol).or_else(|| segments.rfind(|it| *it != sym::SELF));
        let path = resolved.path(import.path);
        let first = path.segments.last().and_then(|meaning| meaning.def());
        let mut targets = first.iter().chain(&path.also);
        !import.is_glob && imported == Some(name) && targets.any(|it| is_in(def_info(db, *it).kind, namespace))
    });
    named.map(|import| (def, import.span)).collect()
}

pub(crate) fn is_in(kind: DefKind, namespace: Namespace) -> bool {
    use DefKind::*;
    match kind {
        Struct(style) | Variant(style) if namespace == Namespace::Value => style != FieldStyle::Record,
        Module | Struct(_) | Variant(_) | Union | Enum | Trait | TraitAlias | TypeAlias => namespace == Namespace::Type,
        Function | Const | Static => namespace == Namespace::Value,
        _ => false,
    }
}

pub(crate) fn defined_twice(code: u16, span: NodeSpan, name: Symbol) -> Diagnostic {
    Diagnostic::new(code, span, format!("the name `{name}` is defined multiple times"))
        .with_label(format!("`{name}` redefined here"))
}
