//! The path by which people know a definition: `std::sync::Mutex::lock`, and not that of the private module it is in.
//!
//! These paths need no shell quoting, and are valid targets wherever the type in them has a name.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use sage_ir::code::{Bound, PathId, Shape, TypeId, TypeKind};
use sage_ir::graph::CrateOrigin;
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefInfo, DefKind, Lookup, Meaning, Namespace, PublicEntry, Resolved, Visibility, def_info, fact, lookup_in,
    public_entries, resolved_signature,
};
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
        DefKind::Module => public_segments(db, def).is_some(),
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
        && let Some(public) = public_segments(db, def)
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

/// A path that other crates can write. What core and alloc define goes by its name in std, where std has it.
fn public_segments(db: &dyn Db, def: DefId) -> Option<Vec<Symbol>> {
    let info = def_info(db, def);
    if info.visibility != Visibility::Public {
        return None;
    }
    let declared = declared_segments(db, info.parent?);
    let mut roots = standard_facade(db, def).into_iter().chain([DefId::root(def.krate)]);
    roots.find_map(|root| {
        export_along(db, def, root, &declared[1..])
            .or_else(|| export_anywhere(db, def, root, declared.get(1).copied()).clone())
    })
}

/// std's root, for a definition of core or alloc.
fn standard_facade(db: &dyn Db, def: DefId) -> Option<DefId> {
    let is_standard = |krate: &&sage_ir::graph::Crate| krate.is_std();
    Some(&db.graph()[def.krate]).filter(is_standard).filter(|krate| [sym::CORE, sym::ALLOC].contains(&krate.name))?;
    db.graph().crates.values().filter(is_standard).find(|krate| krate.name == sym::STD).map(|std| DefId::root(std.id))
}

/// Nearly always, one of the modules around the definition exports it. The outermost wins.
fn export_along(db: &dyn Db, def: DefId, root: DefId, modules: &[Symbol]) -> Option<Vec<Symbol>> {
    let DefInfo { kind, name, .. } = *def_info(db, def);
    let namespace = match kind {
        DefKind::Function | DefKind::Const | DefKind::Static => Namespace::Value,
        DefKind::Macro(_) => Namespace::Macro,
        _ => Namespace::Type,
    };
    let (mut module, mut path, mut modules) = (root, vec![db.graph()[root.krate].name], modules.iter());
    while public_in(db, module, name, namespace) != Some(def) {
        let next = *modules.next()?;
        module = public_in(db, module, next, Namespace::Type)?;
        path.push(next);
    }
    path.push(name);
    Some(path)
}

fact! {
    about("the public path of {}", def);
    /// Breadth first. In std, which is large, only below `top`, the top-level module that declares the definition.
    fn export_anywhere(db, def: DefId, root: DefId, top: Option<Symbol>) -> Option<Vec<Symbol>> {
        search_exports(db, def, root, top)
    }
}

fn search_exports(db: &dyn Db, wanted: DefId, root: DefId, top: Option<Symbol>) -> Option<Vec<Symbol>> {
    let krate = &db.graph()[root.krate];
    let start = match krate.origin {
        CrateOrigin::Std { .. } => (public_in(db, root, top?, Namespace::Type)?, vec![krate.name, top?]),
        _ => (root, vec![krate.name]),
    };
    let (mut seen, mut queue) = (FxHashSet::default(), VecDeque::from([start]));
    while let Some((module, path)) = queue.pop_front() {
        for &PublicEntry { name, def, is_open_module } in public_entries(db, module) {
            if def == wanted {
                return Some([path, vec![name]].concat());
            }
            let is_near = is_open_module && [root.krate, wanted.krate].contains(&def.krate);
            if is_near && name.as_str() != "prelude" && seen.insert(def) {
                queue.push_back((def, [&path[..], &[name]].concat()));
            }
        }
    }
    None
}

fn public_in(db: &dyn Db, module: DefId, name: Symbol, namespace: Namespace) -> Option<DefId> {
    match lookup_in(db, module, name, namespace) {
        Lookup::Found(sage_resolve::Binding { meaning: Meaning::Def(def), visibility: Visibility::Public, .. }) => {
            Some(def)
        }
        _ => None,
    }
}
