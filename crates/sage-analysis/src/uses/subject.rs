//! What a search looks for, and how it is told from other things of the same name in any crate.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use sage_ir::code::Shape;
use sage_ir::id::{CrateId, DefId, hash_text, mix};
use sage_ir::tokens::hash_tokens;
use sage_resolve::{
    Db, DefKind, Visibility, ancestors, crate_files, def_info, header_of, item_span, members, module_of,
    resolved_signature, written,
};
use sage_syntax::Symbol;
use sage_types::fields;

use crate::names::entity::{Entity, Kind};
use crate::names::occurrence::Role;
use crate::names::path::impl_head;
use crate::traced::Spot;
use crate::written::syntax::Owner;

/// It can be looked for in any database on the same files. Only `entity`, and the methods that say so, are bound to the
/// one that it was made in.
#[derive(Clone)]
pub(crate) struct Subject {
    pub entity: Entity,
    pub name: Symbol,
    pub kind: Kind,
    /// The impl or trait of an associated item.
    pub owner: Option<DefId>,
    /// What its declaration says that it is a member of.
    pub written_owner: Owner,
    /// For a method, how many arguments a call has beside the receiver.
    pub arguments: Option<usize>,
    /// Its own, and those of the declarations that other cfgs put in its place.
    identities: Vec<Identity>,
    /// For a member of a trait's impl, the trait's own.
    of_trait: Option<Identity>,
    /// Whether all that one written token declares counts as one, and so do twins under other cfgs, as they must for an edit.
    pub is_by_token: bool,
    lineage: Option<Lineage>,
}

/// An entity as all the crates that hold its file agree on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub place: Option<Spot>,
    name: Symbol,
    /// A parameter counts as a local, since macros such as `#[async_trait]` bind its token again.
    pub kind: Kind,
    /// Tells apart what several expansions of a macro declare with one token.
    expansion: Option<u64>,
}

/// A target's root file, and a hash of the names and impl headers on the way down from it: what twins have in common.
type Lineage = (PathBuf, u64);

/// How a name stands to the subject.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Other,
    /// It names the trait's member, where the impl is not known.
    ThroughTrait,
    Exact,
}

/// Where a subject can be named.
#[derive(Clone)]
pub(crate) enum Reach {
    /// In one item's code, and in the items inside it.
    Item(DefId),
    /// In one module: its files, and the folder where its inactive children would be.
    Module {
        files: FxHashSet<PathBuf>,
        folder: PathBuf,
    },
    Package,
    Everywhere,
}

impl Subject {
    /// A trait's member stands for those of all its impls too.
    pub fn new(db: &dyn Db, entity: Entity) -> Subject {
        let def = if let Entity::Def(def) = entity { Some(def) } else { None };
        let is_owner = |parent: &DefId| matches!(def_info(db, *parent).kind, DefKind::Impl | DefKind::Trait);
        let kind = entity.kind(db);
        let arguments =
            def.filter(|_| kind == Kind::Method).and_then(|def| match &resolved_signature(db, def).code.shape {
                Shape::Function(function) => function.parameters.len().checked_sub(1),
                _ => None,
            });
        Subject {
            entity,
            name: entity.name(db),
            kind,
            owner: def.and_then(|def| def_info(db, def).parent).filter(is_owner),
            written_owner: written_owner(db, entity),
            arguments,
            identities: vec![Identity::of(db, entity)],
            of_trait: declared_in_trait(db, entity).map(|member| Identity::of(db, member)),
            is_by_token: false,
            lineage: None,
        }
    }

    /// All that must keep one name and one signature.
    pub fn to_edit(db: &dyn Db, entity: Entity) -> Subject {
        let entity = declared_in_trait(db, entity).unwrap_or(entity);
        Subject { is_by_token: true, lineage: lineage(db, entity), ..Subject::new(db, entity) }
    }

    pub fn add_twin(&mut self, twin: Identity) {
        self.identities.push(twin);
    }

    pub fn is(&self, db: &dyn Db, entity: Entity) -> bool {
        let is_same = |entity: Entity| {
            let identity = Identity::of(db, entity);
            if !self.is_by_token {
                return self.identities.contains(&identity);
            }
            // A derive may make a variable of a field's token, and name that in a format string.
            // A proc macro has the token of its function.
            let goes_along = matches!(identity.kind, Kind::Local | Kind::Macro | Kind::Attribute);
            let is_of_token = |own: &Identity| own.place == identity.place && (own.kind == identity.kind || goes_along);
            self.identities.iter().any(is_of_token)
                || identity.kind == self.kind && self.lineage.is_some() && lineage(db, entity) == self.lineage
        };
        matches!(entity, Entity::Def(_)) && entity == self.entity
            || entity.name(db) == self.name && (is_same(entity) || declared_in_trait(db, entity).is_some_and(is_same))
    }

    /// `has_chosen_impl` is asked only of a name that means the trait's member.
    pub fn fit(&self, db: &dyn Db, meanings: &[Entity], has_chosen_impl: impl FnOnce() -> bool) -> Fit {
        if meanings.iter().any(|entity| self.is(db, *entity)) {
            return Fit::Exact;
        }
        let is_traits = matches!(meanings, [only] if self.of_trait == Some(Identity::of(db, *only)));
        if is_traits && !has_chosen_impl() { Fit::ThroughTrait } else { Fit::Other }
    }

    /// Whether a name that only types can settle is worth inferring its body for.
    pub fn may_be(&self, role: Role) -> bool {
        match role {
            Role::Method(_) => self.kind == Kind::Method,
            Role::Field(_) | Role::FieldInit(_) | Role::FieldPattern(_) => self.kind == Kind::Field,
            Role::Binding(_) => matches!(self.kind, Kind::Const | Kind::Variant | Kind::Struct),
            _ => self.kind != Kind::Field && (self.owner.is_some() || self.kind == Kind::Variant),
        }
    }

    pub fn is_of_trait(&self) -> bool {
        matches!(self.written_owner, Owner::Trait(_))
    }

    /// The crate that declares it; for a member of a trait's impl, the trait's. `db` is the one that it was made in.
    pub fn home(&self, db: &dyn Db) -> Option<CrateId> {
        Some(declared_in_trait(db, self.entity).unwrap_or(self.entity).item()?.krate)
    }

    /// `db` is the one that it was made in.
    pub fn reach(&self, db: &dyn Db) -> Reach {
        let visibility = match declared_in_trait(db, self.entity).unwrap_or(self.entity) {
            Entity::Local { body, .. } | Entity::LifetimeOrLabel { body, .. } => return Reach::Item(body),
            Entity::Generic(id) => return Reach::Item(id.owner),
            Entity::Primitive(_) => Visibility::Public,
            // A `macro_rules!` is in scope by its place in the text, whatever the module.
            Entity::Def(def) if self.kind == Kind::Macro && def_info(db, def).visibility != Visibility::Public => {
                return Reach::Package;
            }
            Entity::Def(def) => def_info(db, def).visibility,
            Entity::Field { owner, name } => {
                let field = fields(db, owner).list.iter().find(|field| field.name == name);
                field.map_or(Visibility::Public, |field| field.visibility)
            }
        };
        Reach::of(db, visibility)
    }
}

fn written_owner(db: &dyn Db, entity: Entity) -> Owner {
    let parent = match entity {
        Entity::Field { owner, .. } => Some(owner),
        Entity::Def(def) => def_info(db, def).parent,
        _ => None,
    };
    let Some(parent) = parent else { return Owner::Nothing };
    let name = |def: DefId| def_info(db, def).name;
    match def_info(db, parent).kind {
        DefKind::Module | DefKind::Block => Owner::Nothing,
        DefKind::Trait => Owner::Trait(name(parent)),
        DefKind::Impl => match impl_head(db, parent).map(|head| (head.of_trait, head.trait_name, head.self_type)) {
            Some((Some(of_trait), ..)) => Owner::Trait(name(of_trait)),
            Some((_, None, Some(Entity::Def(ty)))) if def_info(db, ty).kind != DefKind::TypeAlias => {
                Owner::Type(name(ty))
            }
            _ => Owner::Unknown,
        },
        _ => Owner::Type(name(parent)),
    }
}

fn lineage(db: &dyn Db, entity: Entity) -> Option<Lineage> {
    let (Entity::Def(def) | Entity::Field { owner: def, .. }) = entity else { return None };
    let step = |def: DefId| match def_info(db, def).kind {
        // A second `macro_rules!` of a name shadows the first, and is no twin of it.
        DefKind::Block | DefKind::Macro(_) => def.hash,
        DefKind::Impl => hash_tokens(sage_ir::attribute::split_attributes(header_of(db, def), false).1),
        _ => hash_text(def_info(db, def).name.as_str()),
    };
    let hash = ancestors(db, def).filter(|def| !def.is_root()).map(step).fold(0, mix);
    Some((db.graph()[def.krate].root_file.clone(), hash))
}

impl Identity {
    pub fn of(db: &dyn Db, entity: Entity) -> Identity {
        let written = entity.name_span(db).and_then(|span| written(db, span));
        let is_generated = written.as_ref().is_some_and(|written| !written.generated.is_empty());
        let expansion = entity.item().filter(|_| is_generated).map(|item| item.hash);
        let kind = if let Entity::Local { .. } = entity { Kind::Local } else { entity.kind(db) };
        Identity { place: written.map(|it| Spot::of(db, it.range)), name: entity.name(db), kind, expansion }
    }
}

impl Reach {
    pub fn of(db: &dyn Db, visibility: Visibility) -> Reach {
        match visibility {
            Visibility::Public => Reach::Everywhere,
            Visibility::Within(scope) => Reach::of_module(db, module_of(db, scope)).unwrap_or(Reach::Package),
        }
    }

    fn of_module(db: &dyn Db, module: DefId) -> Option<Reach> {
        let file = Entity::Def(module).place(db).filter(|_| !module.is_root())?.file.path(db);
        let is_inside =
            |inner: DefId| std::iter::successors(Some(inner), |it| def_info(db, *it).parent).any(|it| it == module);
        let inner = crate_files(db, module.krate).iter().filter(|(_, inner)| is_inside(*inner));
        let declaration = written(db, item_span(db, module)?)?.generated.last().map(|step| step.call.file.path(db));
        let own = [file].into_iter().chain(declaration).map(Path::to_owned);
        let folder = if file.ends_with("mod.rs") { file.parent()?.to_owned() } else { file.with_extension("") };
        Some(Reach::Module { files: inner.map(|(path, _)| path.clone()).chain(own).collect(), folder })
    }

    pub fn includes(&self, path: &Path) -> bool {
        match self {
            Reach::Module { files, folder } => files.contains(path) || path.starts_with(folder),
            _ => true,
        }
    }
}

/// For a member of a trait's impl, the member of the trait that it stands for.
pub(crate) fn declared_in_trait(db: &dyn Db, entity: Entity) -> Option<Entity> {
    let Entity::Def(def) = entity else { return None };
    let info = def_info(db, def);
    let parent = info.parent.filter(|parent| def_info(db, *parent).kind == DefKind::Impl)?;
    let declared = members(db, impl_head(db, parent)?.of_trait?);
    let member = declared.list.iter().find(|member| (member.name, member.kind) == (info.name, info.kind))?;
    Some(Entity::Def(member.def))
}
