//! Looking names up. Bodies ask for one name in one scope, and depend on that answer alone, misses included.

mod listing;
mod paths_to;
mod resolver;
mod routes;
mod shortlist;
mod traits;
mod visibility;

use sage_ir::diagnostic::Rival;
use sage_ir::id::{CrateId, DefId};
use sage_syntax::Symbol;
use serde::Serialize;
use smallvec::SmallVec;

pub use self::listing::{
    PublicEntry, clashing_names, exported_macros, implied_crate, inactive_entries, module_entries, possible_names,
    public_entries,
};
pub use self::paths_to::{
    exported_by, importable_in, is_importable, modules_below, nameable_crates, nameable_modules, namespace_of, path_to,
    public_path, spell_path,
};
pub(crate) use self::resolver::{Extent, Resolver};
pub use self::routes::{ImportKey, imports_from, imports_in, imports_of_trait, scopes_outwards, widest_globbed};
pub(crate) use self::shortlist::GlobTables;
pub use self::traits::{
    ScopeTraits, TraitGroup, hides_trait, offered_traits, scope_traits, traits_declared_in, traits_in_scope,
    traits_of_group,
};
pub use self::visibility::{is_visible, resolve_visibility};
pub(crate) use self::visibility::{narrower, restricted_to};
use crate::def::{DefKind, Namespace, Visibility};
use crate::doubt::Doubt;
use crate::facts::{ancestors, def_info, entry, scope, std_crate};
use crate::{Db, Meaning, fact, query};

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(Binding),
    /// There certainly is none.
    Missing,
    /// Could not tell, for this reason.
    Unknown(Symbol),
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Binding {
    /// A `Def` or a `Primitive`.
    pub meaning: Meaning,
    /// Of the name, which an import may make narrower than the definition's.
    pub visibility: Visibility,
    /// Set if the name is ambiguous. `meaning` is then the first of the candidates.
    pub rival: Option<Rival>,
}

impl Binding {
    pub(crate) fn new(meaning: Meaning, visibility: Visibility) -> Binding {
        Binding { meaning, visibility, rival: None }
    }
}

/// A [`Lookup`] that tells the two kinds of unknown apart.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Resolution {
    Found(Binding),
    Missing,
    /// Not found, but the scope may have more names. The search goes on outside it.
    Perhaps(Doubt),
    /// The name is there, but what it stands for is not known. It hides whatever is outside.
    Blocked(Doubt),
}

/// One for each segment of a path, up to the first that was not found.
pub(crate) type Resolutions = SmallVec<[Resolution; 4]>;

impl Resolution {
    pub fn public(def: DefId) -> Resolution {
        Resolution::Found(Binding::new(Meaning::Def(def), Visibility::Public))
    }

    pub fn def(self) -> Option<DefId> {
        if let Resolution::Found(Binding { meaning: Meaning::Def(def), .. }) = self { Some(def) } else { None }
    }

    /// Goes on to `next` unless the search is over, and keeps a doubt if that finds nothing.
    pub fn or_else(self, next: impl FnOnce() -> Resolution) -> Resolution {
        match self {
            Resolution::Found(_) | Resolution::Blocked(_) => self,
            Resolution::Missing => next(),
            Resolution::Perhaps(doubt) => match next() {
                Resolution::Missing => self,
                Resolution::Perhaps(other) => Resolution::Perhaps(doubt.or(other)),
                next => next,
            },
        }
    }

    /// The same, as seen from where an ambiguity is only a lint or does not count.
    pub fn settled(self) -> Resolution {
        if let Resolution::Found(binding) = self { Resolution::Found(Binding { rival: None, ..binding }) } else { self }
    }

    pub fn meaning(self) -> Meaning {
        match self {
            Resolution::Found(binding) => binding.meaning,
            Resolution::Missing => Meaning::Missing,
            Resolution::Perhaps(doubt) | Resolution::Blocked(doubt) => Meaning::Unknown(doubt.reason),
        }
    }
}

impl From<Resolution> for Lookup {
    fn from(outcome: Resolution) -> Lookup {
        match outcome {
            Resolution::Found(binding) => Lookup::Found(binding),
            Resolution::Missing => Lookup::Missing,
            Resolution::Perhaps(doubt) | Resolution::Blocked(doubt) => Lookup::Unknown(doubt.reason),
        }
    }
}

/// `module::name`, for a module, a block or an enum, through imports and globs, whatever its visibility.
pub fn lookup_in(db: &dyn Db, module: DefId, name: Symbol, namespace: Namespace) -> Lookup {
    name_in(db, module, name, namespace).into()
}

/// A lone name as code in a module or block sees it: through enclosing blocks, extern crates, preludes and primitives.
pub fn lookup_lexical(db: &dyn Db, scope: DefId, name: Symbol, namespace: Namespace) -> Lookup {
    name_from(db, scope, name, namespace).into()
}

pub(crate) fn name_in(db: &dyn Db, module: DefId, name: Symbol, namespace: Namespace) -> Resolution {
    *resolve_in_module(db, module, name, namespace)
}

pub(crate) fn name_from(db: &dyn Db, scope: DefId, name: Symbol, namespace: Namespace) -> Resolution {
    *resolve_in_scope(db, scope, name, namespace)
}

fact! {
    about("the name {} in {}", name, module);
    fn resolve_in_module(db, module: DefId, name: Symbol, namespace: Namespace) -> Resolution {
        Resolver::finished(db, module.krate).in_module(module, name, namespace)
    }
}

fact! {
    about("the name {} in {}", name, scope);
    fn resolve_in_scope(db, scope: DefId, name: Symbol, namespace: Namespace) -> Resolution {
        Resolver::finished(db, scope.krate).lexical(scope, name, namespace, false)
    }
}

fact! {
    about("the name {} in {}", name, scope);
    /// What the first `name` of `use name::name` means. The import itself must not hide that.
    pub(crate) fn name_behind_import(db, scope: DefId, name: Symbol) -> Resolution {
        Resolver::finished(db, scope.krate).behind_import(scope, name)
    }
}

fact! {
    about("the prelude of {}", module);
    /// Whether `#[no_implicit_prelude]` covers a module or a block.
    fn lacks_prelude(db, module) -> bool {
        ancestors(db, module).any(|def| (def.is_root() || def_info(db, def).kind == DefKind::Module) && scope(db, def).has_no_prelude)
    }
}

query! {
    /// What each glob of a module imports from. Every miss in the module needs them all.
    fn glob_targets(db, module) -> Vec<Resolution> {
        let mut resolver = Resolver::finding_globs(db, module.krate);
        (0..scope(db, module).globs.len()).map(|index| resolver.glob_target(module, index)).collect()
    }
}

/// The `macro_rules!` of this name that is in scope right after the macro `last`.
pub(crate) fn textual_macro(db: &dyn Db, last: DefId, name: Symbol) -> Option<DefId> {
    *resolve_textually(db, last, name)
}

fact! {
    about("the macro {}", name);
    fn resolve_textually(db, last: DefId, name: Symbol) -> Option<DefId> {
        let mut run = textual_macros(db, last);
        while !run.by_name.contains_key(&name) {
            run = textual_macros(db, run.before?);
        }
        Some(run.by_name[&name])
    }
}

/// A stretch of the textual scope.
#[derive(Default, PartialEq, Eq)]
struct MacroRun {
    by_name: rustc_hash::FxHashMap<Symbol, DefId>,
    before: Option<DefId>,
}

query! {
    /// From `last` back to the first macro of a higher rank, as in a skip list. The whole scope for each macro would
    /// take quadratic memory.
    fn textual_macros(db, last) -> MacroRun {
        let rank = |def: DefId| def.hash.trailing_zeros() / 4;
        let mut run = MacroRun { before: Some(last), ..MacroRun::default() };
        while let Some(def) = run.before.filter(|def| rank(*def) <= rank(last)) {
            let entry = entry(db, def);
            run.by_name.entry(entry.info.name).or_insert(def);
            run.before = entry.macro_scope;
        }
        run
    }
}

/// An item of std by its public path, for what no attribute marks: `["core", "fmt", "Display"]`.
pub fn std_item(db: &dyn Db, from: CrateId, path: &[&str]) -> Option<DefId> {
    let (krate, names) = path.split_first()?;
    names.iter().try_fold(DefId::root(std_crate(db, from, Symbol::new(krate))?), |module, name| {
        [Namespace::Type, Namespace::Value]
            .into_iter()
            .find_map(|namespace| name_in(db, module, Symbol::new(name), namespace).def())
    })
}
