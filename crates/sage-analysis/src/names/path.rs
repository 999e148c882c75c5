//! The path by which people know a definition: `std::sync::Mutex::lock`, and not that of the private module it is in.
//!
//! These paths need no shell quoting, and are valid targets wherever the type in them has a name.

use sage_ir::code::{Bound, PathId, Shape, TypeId, TypeKind};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Meaning, Resolved, Visibility, def_info, public_path, resolved_signature};
use sage_syntax::{Symbol, sym};

use super::entity::Entity;

/// The name alone, for what no path leads to: a variable, a generic parameter, a label.
pub(crate) fn path_of(db: &dyn Db, entity: Entity) -> String {
    let segments = match entity {
        Entity::Def(def) => segments(db, def),
        Entity::Field { owner, name } => [segments(db, owner), vec![name]].concat(),
        _ => vec![entity.name(db)],
    };
    segments.iter().map(|segment| segment.as_str()).collect::<Vec<_>>().join("::")
}

/// Whether other crates can name it: for a member, its type or trait.
pub(crate) fn is_exported(db: &dyn Db, def: DefId) -> bool {
    let info = def_info(db, def);
    let Some(parent) = info.parent else { return true };
    match def_info(db, parent).kind {
        _ if info.kind == DefKind::Impl => {
            impl_head(db, def).and_then(|head| head.self_type?.item()).is_none_or(|ty| is_exported(db, ty))
        }
        DefKind::Module => public_path(db, def).is_some(),
        _ => info.visibility == Visibility::Public && is_exported(db, parent),
    }
}

/// What an impl is for, as far as names alone can tell.
pub(crate) struct ImplHead {
    /// The outermost named type, through references; for a `dyn`, its trait.
    pub self_type: Option<Entity>,
    /// Its name, or a word for a type that has none.
    pub self_name: Symbol,
    pub of_trait: Option<DefId>,
    pub trait_name: Option<Symbol>,
}

pub(crate) fn impl_head(db: &dyn Db, def: DefId) -> Option<ImplHead> {
    let signature = resolved_signature(db, def);
    let Shape::Impl { trait_path, self_type, .. } = signature.code.shape else { return None };
    let (self_type, self_name) = type_head(signature, self_type);
    let (of_trait, trait_name) = trait_path.map(|path| path_head(signature, path)).unzip();
    Some(ImplHead { self_type, self_name, of_trait: of_trait.flatten().and_then(Entity::item), trait_name })
}

fn type_head(resolved: &Resolved, ty: TypeId) -> (Option<Entity>, Symbol) {
    let word = match &resolved.code[ty].kind {
        TypeKind::Path(path) => return path_head(resolved, *path),
        TypeKind::Reference { inner, .. } | TypeKind::Macro { output: Some(inner), .. } => {
            return type_head(resolved, *inner);
        }
        TypeKind::Dyn(bounds) => match bounds.first() {
            Some(Bound::Trait { path, .. }) => return path_head(resolved, *path),
            _ => "dyn",
        },
        TypeKind::Slice(_) => "slice",
        TypeKind::Array { .. } => "array",
        TypeKind::Pointer { .. } => "pointer",
        TypeKind::Tuple(_) => "tuple",
        TypeKind::Function(_) => "fn",
        TypeKind::Never => "never",
        _ => "_",
    };
    (None, Symbol::new(word))
}

fn path_head(resolved: &Resolved, path: PathId) -> (Option<Entity>, Symbol) {
    let written = &resolved.code[path].segments;
    let entity = match written.len().checked_sub(1).and_then(|last| resolved.path(path).segments.get(last)) {
        Some(Meaning::Def(def)) => Some(Entity::Def(*def)),
        Some(Meaning::Primitive(primitive)) => Some(Entity::Primitive(*primitive)),
        _ => None,
    };
    (entity, written.last().map_or(sym::UNDERSCORE, |segment| segment.name.symbol))
}

fn segments(db: &dyn Db, def: DefId) -> Vec<Symbol> {
    let info = def_info(db, def);
    let Some(parent) = info.parent else { return vec![db.graph()[def.krate].name] };
    if info.kind == DefKind::Impl {
        return impl_segments(db, def, parent);
    }
    if def_info(db, parent).kind == DefKind::Module
        && let Some(public) = public_path(db, def)
    {
        return public;
    }
    let mut segments = match def_info(db, parent).kind {
        DefKind::Module => declared_segments(db, parent),
        _ => segments(db, parent),
    };
    segments.extend(Some(info.name).filter(|name| ![sym::EMPTY, sym::UNDERSCORE].contains(name)));
    segments
}

fn declared_segments(db: &dyn Db, module: DefId) -> Vec<Symbol> {
    let info = def_info(db, module);
    match info.parent {
        Some(parent) if info.kind == DefKind::Module => [declared_segments(db, parent), vec![info.name]].concat(),
        _ => segments(db, module),
    }
}

fn impl_segments(db: &dyn Db, def: DefId, parent: DefId) -> Vec<Symbol> {
    let Some(head) = impl_head(db, def) else { return segments(db, parent) };
    let mut segments = match head.self_type {
        Some(Entity::Def(ty)) => segments(db, ty),
        _ => vec![head.self_name],
    };
    segments.extend(head.of_trait.map(|of_trait| def_info(db, of_trait).name).or(head.trait_name));
    segments
}
