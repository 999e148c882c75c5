//! What a path means where no compiler reads it: in a link in docs, or in a macro's rule that is never used.

use sage_ir::id::DefId;
use sage_resolve::{DefKind, Namespace, def_info, enclosing_scope, lookup_lexical, module_of};
use sage_syntax::{Symbol, sym};

use crate::context::Context;
use crate::names::entity::Entity;
use crate::names::path::impl_head;
use crate::names::walk::entity;
use crate::names::walk::step;

/// In every namespace. `item` is where the path stands, and `scope` the module or block to start from.
pub(crate) fn resolve_from(context: Context<'_>, scope: DefId, item: DefId, path: &[Symbol]) -> Vec<Entity> {
    let db = context.db;
    let Some((&first, rest)) = path.split_first() else { return Vec::new() };
    let outer = |module: DefId| Entity::Def(module_of(db, enclosing_scope(db, module_of(db, module))));
    let start = match first {
        sym::CRATE => vec![Entity::Def(DefId::root(scope.krate))],
        sym::SELF => vec![Entity::Def(module_of(db, scope))],
        sym::SUPER => vec![outer(scope)],
        sym::SELF_TYPE => self_types(context, item),
        _ => [Namespace::Type, Namespace::Value, Namespace::Macro]
            .into_iter()
            .filter_map(|namespace| entity(lookup_lexical(db, scope, first, namespace)))
            .collect(),
    };
    rest.iter().enumerate().fold(start, |found, (index, &name)| {
        let next = |from: Entity| match (name, from) {
            (sym::SUPER, Entity::Def(module)) => vec![outer(module)],
            _ => step(context, from, name, index + 1 == rest.len()),
        };
        found.into_iter().flat_map(next).collect()
    })
}

fn self_types(context: Context<'_>, item: DefId) -> Vec<Entity> {
    let db = context.db;
    let mut around = std::iter::successors(Some(item), |def| def_info(db, *def).parent);
    let found = around.find_map(|def| match def_info(db, def).kind {
        DefKind::Impl => impl_head(db, def)?.self_type,
        DefKind::Struct(_) | DefKind::Enum | DefKind::Union | DefKind::Trait => Some(Entity::Def(def)),
        _ => None,
    });
    found.into_iter().collect()
}
