//! The path by which a definition can be named from a place: for imports, for messages, and for answers.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use sage_ir::graph::Crate;
use sage_ir::id::{CrateId, DefId};
use sage_syntax::{Edition, Symbol, Token, TokenKind, sym};

use super::listing::submodules;
use super::{Binding, Lookup, is_visible, lookup_in, lookup_lexical, public_entries};
use crate::def::{DefFlags, DefKind, Namespace, Visibility};
use crate::facts::{ancestors, header};
use crate::{Db, def_info, fact};

/// How many modules deep another crate is searched for a name. Below that lie platforms' and generated modules.
const FOREIGN_DEPTH: usize = 3;

/// A path that code in `scope` can write. It starts with `crate` or with the name of a crate.
pub fn path_to(db: &dyn Db, scope: DefId, def: DefId) -> Option<Vec<Symbol>> {
    let (info, roots) = (def_info(db, def), nameable_crates(db, scope));
    let Some(parent) = info.parent else {
        return roots.into_iter().find(|(root, _)| *root == def).map(|(_, name)| vec![name]);
    };
    match def_info(db, parent).kind {
        DefKind::Enum => return Some([path_to(db, scope, parent)?, vec![info.name]].concat()),
        DefKind::Module => {}
        _ => return None,
    }
    let is_std = |krate: CrateId| db.graph()[krate].is_std();
    let mut homes = roots.iter().filter(|(root, _)| root.krate == def.krate || is_std(root.krate) && is_std(def.krate));
    let direct = homes.find_map(|&(root, name)| {
        let mut path = if root.krate == scope.krate {
            along_its_modules(db, def, root, Some(scope))?
        } else {
            exported_by(db, def, root)?
        };
        path[0] = name;
        Some(path)
    });
    direct.or_else(|| {
        let has_it = |module| importable_in(db, module, info.name, namespace_of(info.kind), Some(scope)) == Some(def);
        let (_, path) = nameable_modules(db, scope).find(|(module, _)| has_it(*module))?;
        Some([path, vec![info.name]].concat())
    })
}

/// A path that other crates can write. What core and alloc define goes by its name in std, where std has it.
pub fn public_path(db: &dyn Db, def: DefId) -> Option<Vec<Symbol>> {
    let mut roots = standard_facade(db, def).into_iter().chain([DefId::root(def.krate)]);
    roots.find_map(|root| exported_by(db, def, root))
}

/// Each with a path to it: those of the crate, of std and of each dependency, and in each the shortest first.
pub fn nameable_modules(db: &dyn Db, scope: DefId) -> impl Iterator<Item = (DefId, Vec<Symbol>)> {
    nameable_crates(db, scope).into_iter().flat_map(move |(root, name)| modules_below(db, scope, root, name))
}

/// The same for one crate, which `scope` knows by `name`.
pub fn modules_below(
    db: &dyn Db,
    scope: DefId,
    root: DefId,
    name: Symbol,
) -> impl Iterator<Item = (DefId, Vec<Symbol>)> {
    let krate = &db.graph()[root.krate];
    breadth_first(root, vec![name], move |module, path| {
        if !krate.is_editable() && path.len() > FOREIGN_DEPTH {
            return Vec::new();
        }
        let is_wanted = |&(name, inner, _): &(Symbol, DefId, Visibility)| {
            // A facade passes on whole crates. One that `scope` can name itself needs no such way.
            let is_passed_on = || {
                let own = &db.graph()[scope.krate].dependencies;
                !db.graph()[inner.krate].is_std() && own.iter().all(|dependency| dependency.krate != inner.krate)
            };
            // `arch` holds thousands of intrinsics.
            let is_skipped =
                inner.is_root() && !is_passed_on() || krate.is_std() && ["arch", "prelude"].contains(&name.as_str());
            let leaves_crate = root.krate == scope.krate && inner.krate != scope.krate;
            !is_skipped && !leaves_crate && importable_in(db, module, name, Namespace::Type, Some(scope)).is_some()
        };
        submodules(db, module).into_iter().filter(is_wanted).map(|(name, inner, _)| (name, inner)).collect()
    })
}

/// The roots that a path in `scope` can start at, with their names there: its own crate, std, then the dependencies.
pub fn nameable_crates(db: &dyn Db, scope: DefId) -> Vec<(DefId, Symbol)> {
    let graph = db.graph();
    let of_std: &[Symbol] =
        if header(db, scope.krate).no_std { &[sym::CORE, sym::ALLOC, sym::STD] } else { &[sym::STD] };
    let dependencies = graph[scope.krate].dependencies.iter().filter(|it| it.in_prelude && it.name != sym::CORE);
    let root_named = |name: Symbol| match lookup_lexical(db, scope, name, Namespace::Type) {
        Lookup::Found(binding) => Some((binding.meaning.def().filter(|def| def.is_root())?, name)),
        _ => None,
    };
    let others = of_std.iter().copied().chain(dependencies.map(|dependency| dependency.name)).filter_map(root_named);
    [(DefId::root(scope.krate), sym::CRATE)].into_iter().chain(others).collect()
}

/// Whether code in `scope` should import what `module` has under this binding. A private `use` in a module above is
/// visible, but nobody means to import through it.
pub fn is_importable(db: &dyn Db, module: DefId, binding: Binding, scope: DefId) -> bool {
    let Some(def) = binding.meaning.def().filter(|_| is_visible(db, binding.visibility, scope)) else { return false };
    let info = def_info(db, def);
    let is_discouraged = info.flags.intersects(DefFlags::UNSTABLE | DefFlags::DOC_HIDDEN | DefFlags::DEPRECATED);
    (info.parent == Some(module) || binding.visibility != Visibility::Within(module))
        && (def.krate == scope.krate || !is_discouraged)
}

/// What `module::name` means, if `scope` can import it. Without a scope, if any other crate can name it.
pub fn importable_in(
    db: &dyn Db,
    module: DefId,
    name: Symbol,
    namespace: Namespace,
    scope: Option<DefId>,
) -> Option<DefId> {
    let Lookup::Found(binding) = lookup_in(db, module, name, namespace) else { return None };
    let is_open = match scope {
        Some(scope) => is_importable(db, module, binding, scope),
        None => binding.visibility == Visibility::Public,
    };
    binding.meaning.def().filter(|_| is_open)
}

/// The first in which a definition of this kind has a name.
pub fn namespace_of(kind: DefKind) -> Namespace {
    match kind {
        DefKind::Function | DefKind::Const | DefKind::Static => Namespace::Value,
        DefKind::Macro(_) => Namespace::Macro,
        _ => Namespace::Type,
    }
}

/// As code writes it, with `r#` before a keyword.
pub fn spell_path(path: &[Symbol], edition: Edition) -> String {
    let spell = |name: &Symbol| {
        let is_path_keyword = [sym::SELF, sym::SELF_TYPE, sym::SUPER, sym::CRATE, sym::UNDERSCORE].contains(name);
        let is_raw = !is_path_keyword && Token::new(TokenKind::Ident, *name, edition, 0).is_keyword();
        if is_raw { format!("r#{name}") } else { name.to_string() }
    };
    path.iter().map(spell).collect::<Vec<_>>().join("::")
}

/// std's root, for a definition of core or alloc.
fn standard_facade(db: &dyn Db, def: DefId) -> Option<DefId> {
    let is_standard = |krate: &&Crate| krate.is_std();
    Some(&db.graph()[def.krate]).filter(is_standard).filter(|krate| [sym::CORE, sym::ALLOC].contains(&krate.name))?;
    db.graph().crates.values().filter(is_standard).find(|krate| krate.name == sym::STD).map(|std| DefId::root(std.id))
}

/// A path from the root of one crate, which need not be the definition's own.
pub fn exported_by(db: &dyn Db, def: DefId, root: DefId) -> Option<Vec<Symbol>> {
    if def_info(db, def).visibility != Visibility::Public {
        return None;
    }
    along_its_modules(db, def, root, None)
        .or_else(|| export_anywhere(db, def, root, modules_around(db, def).first().copied()).clone())
}

/// The names of the modules that declare a definition, outermost first and without the root.
fn modules_around(db: &dyn Db, def: DefId) -> Vec<Symbol> {
    let around = ancestors(db, def).skip(1).filter(|module| !module.is_root());
    let mut names: Vec<Symbol> = around.map(|module| def_info(db, module).name).collect();
    names.reverse();
    names
}

/// Nearly always, one of the modules around the definition offers it. The outermost wins.
fn along_its_modules(db: &dyn Db, def: DefId, root: DefId, scope: Option<DefId>) -> Option<Vec<Symbol>> {
    let info = def_info(db, def);
    let (mut module, mut path) = (root, vec![db.graph()[root.krate].name]);
    let mut modules = modules_around(db, def).into_iter();
    while importable_in(db, module, info.name, namespace_of(info.kind), scope) != Some(def) {
        let next = modules.next()?;
        module = importable_in(db, module, next, Namespace::Type, scope)?;
        path.push(next);
    }
    path.push(info.name);
    Some(path)
}

fact! {
    about("the public path of {}", def);
    /// In std, which is large, only below `top`, the top-level module that declares the definition.
    fn export_anywhere(db, def: DefId, root: DefId, top: Option<Symbol>) -> Option<Vec<Symbol>> {
        search_exports(db, def, root, top)
    }
}

fn search_exports(db: &dyn Db, wanted: DefId, root: DefId, top: Option<Symbol>) -> Option<Vec<Symbol>> {
    let krate = &db.graph()[root.krate];
    let (start, path) = if krate.is_std() {
        (importable_in(db, root, top?, Namespace::Type, None)?, vec![krate.name, top?])
    } else {
        (root, vec![krate.name])
    };
    let mut modules = breadth_first(start, path, |module, _| {
        let open = public_entries(db, module).iter().filter(|it| it.is_open_module && it.name.as_str() != "prelude");
        open.filter(|it| [root.krate, wanted.krate].contains(&it.def.krate)).map(|it| (it.name, it.def)).collect()
    });
    modules.find_map(|(module, path)| {
        let entry = public_entries(db, module).iter().find(|entry| entry.def == wanted)?;
        Some([path, vec![entry.name]].concat())
    })
}

/// Each module once, with the shortest path to it.
fn breadth_first(
    start: DefId,
    path: Vec<Symbol>,
    children: impl Fn(DefId, &[Symbol]) -> Vec<(Symbol, DefId)>,
) -> impl Iterator<Item = (DefId, Vec<Symbol>)> {
    let (mut pending, mut seen) = (VecDeque::from([(start, path)]), FxHashSet::from_iter([start]));
    std::iter::from_fn(move || {
        let (module, path) = pending.pop_front()?;
        for (name, child) in children(module, &path) {
            if seen.insert(child) {
                pending.push_back((child, [&path[..], &[name]].concat()));
            }
        }
        Some((module, path))
    })
}
