//! Two items or imports of one name in a module, a block, an impl or a trait.

use rustc_hash::FxHashMap;
use sage_ir::code::{FieldStyle, NodeSpan, Shape};
use sage_ir::diagnostic::{Declaration, Diagnostic, NameError, Role, Site};
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefFlags, DefKind, Member, Namespace, Visibility, clashing_names, def_info, exported_macros, fact,
    implied_crate, members, place_in_code, resolved_signature, scope_defs,
};
use sage_syntax::{Symbol, sym};

use crate::Errors;
use crate::impls::clashing_member;

pub(crate) fn check(db: &dyn Db, def: DefId, errors: &mut Errors) {
    let info = def_info(db, def);
    let is_exported = matches!(info.kind, DefKind::Macro(_)) && info.visibility == Visibility::Public;
    let scope = if is_exported { Some(DefId::root(def.krate)) } else { info.parent };
    let all = scope.into_iter().flat_map(|scope| duplicates_in(db, scope));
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
    let is_inherent = info.kind == DefKind::Impl && !info.flags.contains(DefFlags::TRAIT_IMPL);
    for member @ &Member { name, kind, def } in members {
        let first = *seen.entry((name, kind == DefKind::TypeAlias)).or_insert(def);
        if first != def {
            let error = match info.kind {
                DefKind::Trait => NameError::DefinedTwice { name, first: Declaration::Item, second: Declaration::Item },
                _ => NameError::DuplicateMember { name, in_trait_impl: info.flags.contains(DefFlags::TRAIT_IMPL) },
            };
            let error = Diagnostic::new(error, resolved_signature(db, def).code.head);
            errors.push((def, error.with_label(Role::EarlierDefinition, Site::NameOf(first))));
        } else if is_inherent && let Some(error) = clashing_member(db, owner, member) {
            errors.push((def, error));
        }
    }
    errors
}

fn in_scope(db: &dyn Db, scope: DefId, (name, namespace): (Symbol, Namespace)) -> Vec<(DefId, Diagnostic)> {
    let mut defs = scope_defs(db, scope);
    if def_info(db, scope).kind == DefKind::Block {
        // A block's imports are declared before its other items, wherever they stand.
        defs.sort_by_key(|def| {
            place_in_code(db, *def).map(|place| (place.expansion.map(|it| it.index()), place.range.start))
        });
    } else if namespace == Namespace::Macro && scope.is_root() {
        defs.retain(|def| def_info(db, *def).kind == DefKind::Use);
        defs.extend(exported_macros(db, scope.krate, name));
    }
    let mut declarations = defs.into_iter().flat_map(|def| declared_by(db, def, name, namespace));
    let form = |def| match def_info(db, def).kind {
        DefKind::Use => Declaration::Import,
        DefKind::ExternCrate => Declaration::ExternCrate,
        _ => Declaration::Item,
    };
    if namespace == Namespace::Type && implied_crate(db, scope) == Some(name) {
        let error = |def| NameError::DefinedTwice { name, first: Declaration::ExternCrate, second: form(def) };
        return declarations.map(|(def, span)| (def, Diagnostic::new(error(def), span))).collect();
    }
    let Some((first, first_span)) = declarations.next() else { return Vec::new() };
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
        let is_textual = namespace == Namespace::Macro && info.visibility != Visibility::Public;
        let declares = info.name == name && is_declared_in(info.kind, namespace) && !is_textual;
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
        !import.is_glob && imported == Some(name) && targets.any(|it| is_declared_in(def_info(db, *it).kind, namespace))
    });
    let is_crate = info.kind == DefKind::ExternCrate;
    named.map(|import| (def, if is_crate { resolved.code.head } else { import.span })).collect()
}

fn is_declared_in(kind: DefKind, namespace: Namespace) -> bool {
    is_in(kind, namespace) || namespace == Namespace::Macro && matches!(kind, DefKind::Macro(_))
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
