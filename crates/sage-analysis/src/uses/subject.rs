//! What a search looks for, and how it is told from other things of the same name in any crate.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefKind, FileRange, Visibility, crate_files, def_info, item_span, members, module_of, written};
use sage_syntax::Symbol;
use sage_types::fields;

use crate::names::entity::{Entity, Kind};
use crate::names::occurrence::Role;
use crate::names::path::impl_head;

#[derive(Clone)]
pub(crate) struct Subject {
    pub entity: Entity,
    pub name: Symbol,
    pub kind: Kind,
    identity: Identity,
    /// For a member of a trait's impl, the trait's own.
    of_trait: Option<Identity>,
    /// Whether all that one written token declares counts as one, and so do twins under other cfgs, as they must for a rename.
    pub is_by_token: bool,
}

/// An entity as all the crates that hold its file agree on it.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub place: Option<FileRange>,
    name: Symbol,
    /// A parameter counts as a local, since macros such as `#[async_trait]` bind its token again.
    pub kind: Kind,
    /// Tells apart what several expansions of a macro declare with one token.
    expansion: Option<u64>,
}

/// How a name stands to the subject.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Other,
    /// It names the trait's member, where the impl is not known.
    ThroughTrait,
    Exact,
}

/// Where a subject can be named.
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
        let of_trait = declared_in_trait(db, entity).map(|member| Identity::of(db, member));
        let (name, kind) = (entity.name(db), entity.kind(db));
        Subject { entity, name, kind, identity: Identity::of(db, entity), of_trait, is_by_token: false }
    }

    /// All that must keep one name.
    pub fn to_rename(db: &dyn Db, entity: Entity) -> Subject {
        Subject { is_by_token: true, ..Subject::new(db, declared_in_trait(db, entity).unwrap_or(entity)) }
    }

    pub fn is(&self, db: &dyn Db, entity: Entity) -> bool {
        let is_same = |entity: Entity| {
            let identity = Identity::of(db, entity);
            identity == self.identity
                || self.is_by_token && Identity { expansion: self.identity.expansion, ..identity } == self.identity
                || self.is_by_token
                    && identity.kind == self.kind
                    && position(db, entity).is_some_and(|it| Some(it) == position(db, self.entity))
        };
        entity == self.entity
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
    pub fn may_be(&self, db: &dyn Db, role: Role) -> bool {
        match role {
            Role::Method(_) => self.kind == Kind::Method,
            Role::Field(_) | Role::FieldInit(_) | Role::FieldPattern(_) => self.kind == Kind::Field,
            Role::Binding(_) => matches!(self.kind, Kind::Const | Kind::Variant | Kind::Struct),
            _ => self.kind != Kind::Field && (self.owner(db).is_some() || self.kind == Kind::Variant),
        }
    }

    /// The impl or trait of an associated item.
    pub fn owner(&self, db: &dyn Db) -> Option<DefId> {
        let Entity::Def(def) = self.entity else { return None };
        def_info(db, def).parent.filter(|parent| matches!(def_info(db, *parent).kind, DefKind::Impl | DefKind::Trait))
    }

    pub fn is_of_trait(&self, db: &dyn Db) -> bool {
        self.of_trait.is_some() || self.owner(db).is_some_and(|owner| def_info(db, owner).kind == DefKind::Trait)
    }

    /// The crate that declares it; for a member of a trait's impl, the trait's.
    pub fn home(&self, db: &dyn Db) -> Option<CrateId> {
        Some(declared_in_trait(db, self.entity).unwrap_or(self.entity).item()?.krate)
    }

    pub fn reach(&self, db: &dyn Db) -> Reach {
        let visibility = match declared_in_trait(db, self.entity).unwrap_or(self.entity) {
            Entity::Local { body, .. } | Entity::Tick { body, .. } => return Reach::Item(body),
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
        match visibility {
            Visibility::Public => Reach::Everywhere,
            Visibility::Within(scope) => Reach::of_module(db, module_of(db, scope)).unwrap_or(Reach::Package),
        }
    }
}

/// The target, the module or impl, and the name of the item that declares an entity: what its twins have too.
fn position(db: &dyn Db, entity: Entity) -> Option<(&Path, u64, Symbol)> {
    let (Entity::Def(def) | Entity::Field { owner: def, .. }) = entity else { return None };
    let info = def_info(db, def);
    // A second `macro_rules!` of a name shadows the first, and is no twin of it.
    let parent = info.parent.filter(|_| !matches!(info.kind, DefKind::Macro(_)))?;
    Some((&db.graph()[def.krate].root_file, parent.hash, info.name))
}

impl Identity {
    pub fn of(db: &dyn Db, entity: Entity) -> Identity {
        let written = entity.name_span(db).and_then(|span| written(db, span));
        let is_generated = written.as_ref().is_some_and(|written| !written.generated.is_empty());
        let expansion = entity.item().filter(|_| is_generated).map(|item| item.hash);
        let kind = if let Entity::Local { .. } = entity { Kind::Local } else { entity.kind(db) };
        Identity { place: written.map(|it| it.range), name: entity.name(db), kind, expansion }
    }
}

impl Reach {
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
