//! Two items or imports of one name in a module, a block, an impl or a trait.

use rustc_hash::FxHashMap;
use sage_ir::code::{FieldStyle, NodeSpan, Shape};
use sage_ir::diagnostic::{Declaration, Diagnostic, NameError, Role, Site};
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefFlags, DefKind, Member, Namespace, clashing_names, def_info, fact, members, resolved_signature, scope_defs,
};
use sage_syntax::{Symbol, sym};

use crate::Errors;

pub(crate) fn check(db: &dyn Db, def: DefId, errors: &mut Errors) {
    let all = def_info(db, def).parent.into_iter().flat_map(|parent| duplicates_in(db, parent));
    errors.extend(all.filter(|(later, _)| *later == def).map(|(_, error)| error.clone()));
}

fact! {
    about("the names that are defined twice in {}", owner);
    /// Nearly always empty, so a change to the scope goes no further.
    fn duplicates_in(db, owner) -> Vec<(DefId, Diagnostic)> {
        match def_info(db, owner).kind {
            DefKind::Impl | DefKind::Trait => among_members(db, owner),
            _ => clashing_names(db, owner).into_iter().flat_map(|clash| in_scope(db, owner, clash)).collect(),
        }
    }
}

fn among_members(db: &dyn Db, owner: DefId) -> Vec<(DefId, Diagnostic)> {
    let (mut seen, info) = (FxHashMap::default(), def_info(db, owner));
    let members = members(db, owner).list.iter().filter(|member| !matches!(member.name, sym::EMPTY | sym::UNDERSCORE));
    let mut errors = Vec::new();
    for &Member { name, kind, def } in members {
        let first = *seen.entry((name, kind == DefKind::TypeAlias)).or_insert(def);
        if first != def {
            let error = match info.kind {
                DefKind::Trait => NameError::DefinedTwice { name, first: Declaration::Item, second: Declaration::Item },
                _ => NameError::DuplicateMember { name, in_trait_impl: info.flags.contains(DefFlags::TRAIT_IMPL) },
            };
            let error = Diagnostic::new(error, resolved_signature(db, def).code.head);
            errors.push((def, error.with_label(Role::EarlierDefinition, Site::NameOf(first))));
        }
    }
    errors
}

fn in_scope(db: &dyn Db, scope: DefId, (name, namespace): (Symbol, Namespace)) -> Vec<(DefId, Diagnostic)> {
    let mut declarations = scope_defs(db, scope).into_iter().flat_map(|def| declared_by(db, def, name, namespace));
    let Some((first, first_span)) = declarations.next() else { return Vec::new() };
    let form = |def| match def_info(db, def).kind {
        DefKind::Use => Declaration::Import,
        DefKind::ExternCrate => Declaration::ExternCrate,
        _ => Declaration::Item,
    };
    let error = |def, span| {
        Diagnostic::new(NameError::DefinedTwice { name, first: form(first), second: form(def) }, span)
            .with_label(Role::EarlierDefinition, Site::In(first, first_span))
    };
    declarations.map(|(def, span)| (def, error(def, span))).collect()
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
