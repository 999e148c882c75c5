//! The impls of a type.

use sage_ir::id::DefId;
use sage_resolve::crate_impls;

use super::entity::Entity;
use super::path::impl_head;
use crate::context::Context;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Implementation {
    pub def: DefId,
    pub of_trait: Option<DefId>,
    /// Whether it is written for any type that meets its bounds.
    pub is_blanket: bool,
}

/// Those in the type's own crate.
pub(crate) fn impls_of(context: Context<'_>, ty: Entity) -> Vec<Implementation> {
    let Entity::Def(def) = ty else { return Vec::new() };
    let for_type = |def: &DefId| {
        let head = impl_head(context.db, *def).filter(|head| head.self_type == Some(ty))?;
        Some(Implementation { def: *def, of_trait: head.of_trait, is_blanket: false })
    };
    crate_impls(context.db, def.krate).list.iter().filter_map(for_type).collect()
}

/// A type to which `Deref` leads.
pub(crate) struct DerefTarget {
    pub definition: Entity,
    pub shown: String,
    pub impls: Vec<Implementation>,
}

pub(crate) fn deref_chain(_: Context<'_>, _: Entity) -> Vec<DerefTarget> {
    Vec::new()
}

pub(crate) fn type_definition(_: &dyn sage_resolve::Db, named: super::meaning::Named) -> Entity {
    named.entity
}
