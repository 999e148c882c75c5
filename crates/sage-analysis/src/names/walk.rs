//! One step down a path in a target or a link. More is allowed than in Rust: fields, private items and a trait's name after a type.

use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefKind, Lookup, Meaning, Namespace, def_info, lookup_in, members, module_entries, nested_defs,
};
use sage_syntax::Symbol;
use sage_types::{Head, Ty, deref_chain};

use crate::context::Context;
use crate::names::entity::{Entity, field, fields};
use crate::names::impls::{Implementation, Reach, as_type, impls_for, impls_of};
use crate::names::meaning::trait_member;
use crate::names::path::impl_head;
use crate::names::typed::Typed;

pub(crate) const NAMESPACES: [Namespace; 3] = [Namespace::Type, Namespace::Value, Namespace::Macro];

pub(crate) fn step(context: Context<'_>, from: Entity, name: Symbol, is_last: bool) -> Vec<Entity> {
    let db = context.db;
    let Entity::Def(def) = from else { return associated(context, from, name) };
    let own_field = field(db, def, name).filter(|_| is_last).map(|_| Entity::Field { owner: def, name });
    match def_info(db, def).kind {
        DefKind::Module => exported(db, def, name),
        DefKind::Trait => {
            let declared = trait_member(db, def, name);
            declared.map_or_else(|| associated(context, from, name), |member| vec![Entity::Def(member)])
        }
        DefKind::Impl => {
            let inherited = || trait_member(db, impl_head(db, def)?.of_trait?, name);
            member(db, def, name).or_else(inherited).map(Entity::Def).into_iter().collect()
        }
        DefKind::Function | DefKind::Const | DefKind::Static => {
            nested_defs(db, def).into_iter().filter(|item| def_info(db, *item).name == name).map(Entity::Def).collect()
        }
        DefKind::Variant(_) => own_field.into_iter().collect(),
        DefKind::Struct(_) | DefKind::Union | DefKind::Enum | DefKind::TypeAlias => match member(db, def, name) {
            Some(variant) => vec![Entity::Def(variant)],
            None => associated(context, from, name).into_iter().chain(own_field).collect(),
        },
        _ => Vec::new(),
    }
}

/// `module::name`, in every namespace.
pub(crate) fn exported(db: &dyn Db, module: DefId, name: Symbol) -> Vec<Entity> {
    NAMESPACES.iter().filter_map(|namespace| entity(lookup_in(db, module, name, *namespace))).collect()
}

/// The type's inherent members of that name; else its impls of a trait of that name; else its traits' members.
fn associated(context: Context<'_>, ty: Entity, name: Symbol) -> Vec<Entity> {
    let db = context.db;
    let select = |reach, pick: &dyn Fn(Implementation) -> Option<DefId>| {
        let found: Vec<_> = impls_of(context, ty, reach).into_iter().filter_map(pick).map(Entity::Def).collect();
        (!found.is_empty()).then_some(found)
    };
    let of_trait = |each: Implementation| member(db, each.def, name).or_else(|| member(db, each.of_trait?, name));
    select(Reach::Near, &|each| member(db, each.def, name).filter(|_| each.of_trait.is_none()))
        .or_else(|| select(Reach::Far, &|each| (def_info(db, each.of_trait?).name == name).then_some(each.def)))
        .or_else(|| select(Reach::Far, &|each| of_trait(each).filter(|_| !each.is_blanket)))
        .or_else(|| select(Reach::Far, &of_trait))
        .or_else(|| through_deref(context, ty, name))
        .unwrap_or_default()
}

/// People write `Vec::iter` and `String::trim`.
fn through_deref(context: Context<'_>, ty: Entity, name: Symbol) -> Option<Vec<Entity>> {
    let outer = as_type(context, ty)?;
    let mut targets = deref_chain(context.db, outer.within, outer.ty).list.into_iter().skip(1);
    targets.find_map(|ty| inherent_member(context, Typed { ty, ..outer }, name))
}

/// `slice::iter`, as paths are printed for the types that have no name.
pub(crate) fn of_unnamed_type(context: Context<'_>, ty: Symbol, name: Symbol) -> Option<Vec<Entity>> {
    let element = Ty::new(Head::Parameter { index: 0, name: Symbol::new("T") }, &[]);
    let ty = match ty.as_str() {
        "slice" => Ty::new(Head::Slice, &[element]),
        "array" => Ty::new(Head::Array, &[element, Ty::new(Head::Parameter { index: 1, name: Symbol::new("N") }, &[])]),
        "pointer" => Ty::new(Head::Pointer { mutable: true }, &[element]),
        _ => return None,
    };
    inherent_member(context, Typed { ty, within: DefId::root(context.members().next()?.id) }, name)
}

fn inherent_member(context: Context<'_>, ty: Typed, name: Symbol) -> Option<Vec<Entity>> {
    let mut inherent = impls_for(context, ty, Reach::Near).into_iter().filter(|each| each.of_trait.is_none());
    inherent.find_map(|each| member(context.db, each.def, name)).map(|def| vec![Entity::Def(def)])
}

fn member(db: &dyn Db, owner: DefId, name: Symbol) -> Option<DefId> {
    let has_members = matches!(def_info(db, owner).kind, DefKind::Impl | DefKind::Trait | DefKind::Enum);
    has_members
        .then(|| members(db, owner).list.iter().find(|member| member.name == name))
        .flatten()
        .map(|member| member.def)
}

/// What a step could lead to, for suggestions.
pub(crate) fn children(context: Context<'_>, from: Entity) -> Vec<Entity> {
    let db = context.db;
    let members_of = |def: DefId| members(db, def).list.iter().map(|member| Entity::Def(member.def));
    let mut found = Vec::new();
    if let Entity::Def(def) = from {
        found.extend(fields(db, def).1.iter().map(|field| Entity::Field { owner: def, name: field.name.symbol }));
        match def_info(db, def).kind {
            DefKind::Module => {
                let entries = module_entries(db, def).list.into_iter();
                return entries
                    .filter_map(|(_, _, binding)| match binding.meaning {
                        Meaning::Def(def) => Some(Entity::Def(def)),
                        _ => None,
                    })
                    .collect();
            }
            DefKind::Trait | DefKind::Impl | DefKind::Enum => found.extend(members_of(def)),
            _ => {}
        }
    }
    found.extend(impls_of(context, from, Reach::Near).iter().flat_map(|each| members_of(each.def)));
    found
}

pub(crate) fn entity(lookup: Lookup) -> Option<Entity> {
    match lookup {
        Lookup::Found(binding) => match binding.meaning {
            Meaning::Def(def) => Some(Entity::Def(def)),
            Meaning::Primitive(primitive) => Some(Entity::Primitive(primitive)),
            _ => None,
        },
        _ => None,
    }
}
