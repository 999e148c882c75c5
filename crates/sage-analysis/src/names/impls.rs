//! The impls of a type.

use sage_ir::graph::TargetKind;
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, def_info};
use sage_types::{Head, Ty, applicable_impls, declared_type, implemented_trait, impls_of_type};

use super::entity::Entity;
use super::typed::Typed;
use crate::context::Context;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Implementation {
    pub def: DefId,
    pub of_trait: Option<DefId>,
    /// Whether it is written for any type that meets its bounds.
    pub is_blanket: bool,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The type's own crate and std, which hold all its inherent impls.
    Near,
    /// Also the workspace's libraries and binaries, and blanket impls.
    Far,
}

/// The type that a struct, enum, union, alias or primitive is.
pub(crate) fn as_type(context: Context<'_>, entity: Entity) -> Option<Typed> {
    match entity {
        Entity::Primitive(primitive) => {
            Some(Typed { ty: Ty::primitive(primitive), within: DefId::root(context.members().next()?.id) })
        }
        Entity::Def(def) => {
            let kind = def_info(context.db, def).kind;
            let is_type = matches!(kind, DefKind::Struct(_) | DefKind::Union | DefKind::Enum | DefKind::TypeAlias);
            is_type.then(|| Typed { ty: *declared_type(context.db, def), within: def })
        }
        _ => None,
    }
}

/// For a trait, those of its `dyn` type.
pub(crate) fn impls_of(context: Context<'_>, entity: Entity, reach: Reach) -> Vec<Implementation> {
    match (as_type(context, entity), entity) {
        (Some(ty), _) => impls_for(context, ty, reach),
        (None, Entity::Def(def)) if def_info(context.db, def).kind == DefKind::Trait => {
            impls_of_type(context.db, def.krate, def).list.iter().map(|def| describe_impl(context, *def)).collect()
        }
        _ => Vec::new(),
    }
}

pub(crate) fn impls_for(context: Context<'_>, typed: Typed, reach: Reach) -> Vec<Implementation> {
    let standard = context.crates().filter(|krate| krate.is_core_alloc_or_std());
    let members = context.members().filter(|krate| reach == Reach::Far && krate.kind <= TargetKind::Binary);
    let crates: Vec<_> = standard.chain(members).map(|krate| krate.id).collect();
    let impls = applicable_impls(context.db, typed.within, typed.ty, &crates, reach == Reach::Far);
    let is_real = |def: &DefId| !def_info(context.db, *def).flags.contains(DefFlags::RESERVATION_IMPL);
    impls.list.into_iter().filter(is_real).map(|def| describe_impl(context, def)).collect()
}

fn describe_impl(context: Context<'_>, def: DefId) -> Implementation {
    let header = *implemented_trait(context.db, def);
    Implementation {
        def,
        of_trait: header.and_then(Ty::definition),
        is_blanket: header.is_some_and(|header| matches!(header.first().head(), Head::Parameter { .. })),
    }
}
