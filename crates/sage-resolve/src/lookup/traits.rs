//! The traits in scope.
//!
//! Many modules may reach the same thousands of others through globs. What they share is listed once, as a group.

use rustc_hash::FxHashSet;
use sage_ir::id::{CrateId, DefId};
use sage_syntax::{Symbol, sym};
use serde::{Deserialize, Serialize};

use super::listing::{GlobSources, glob_sources};
use super::shortlist::has_many_globs;
use super::{Binding, Resolution, Resolver, is_visible, name_in};
use crate::def::{DefKind, Known, Namespace, Visibility};
use crate::doubt::Doubt;
use crate::facts::{ancestors, enclosing_scope, indexed, scope};
use crate::map::Declared;
use crate::{Db, def_info, fact, index, query};

/// A module with so many traits is a group.
const MANY_TRAITS: usize = 32;
/// How many globs are followed one through another before a chain is cut into groups.
const LONG_CHAIN: u32 = 8;

/// The traits whose methods code in a module or block can call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScopeTraits {
    /// Those that are in no group, sorted.
    pub near: Vec<DefId>,
    /// Each with the module or block whose globs lead to it, and whose own names may hide its traits.
    pub groups: Vec<(TraitGroup, DefId)>,
    /// Whether these are all, those of the groups included.
    pub is_complete: bool,
}

/// The traits that a glob of `module` brings to code inside `viewer`, up to where other groups begin.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TraitGroup {
    pub module: DefId,
    pub viewer: DefId,
}

/// What one walk over globs finds.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
struct Found {
    /// Each with the name that it has there.
    traits: Known<(Symbol, DefId)>,
    /// Where the walk stopped.
    groups: Vec<TraitGroup>,
}

/// The traits whose methods code in a module or block can call, in no meaningful order.
pub fn traits_in_scope(db: &dyn Db, scope: DefId) -> Known<DefId> {
    let ScopeTraits { near, groups, is_complete } = scope_traits(db, scope);
    let mut list = near.clone();
    for &(group, importer) in groups {
        let named = traits_of_group(db, group).iter();
        list.extend(named.filter(|(name, def)| !hides_trait(db, importer, *name, *def)).map(|(_, def)| *def));
    }
    list.sort_unstable();
    list.dedup();
    Known { list, complete: *is_complete }
}

/// As [`traits_in_scope`], but without spelling out the groups.
pub fn scope_traits(db: &dyn Db, scope: DefId) -> &ScopeTraits {
    visible_traits(db, scope)
}

/// Each with the name under which the glob brings it.
pub fn traits_of_group(db: &dyn Db, group: TraitGroup) -> &[(Symbol, DefId)] {
    &group_traits(db, group.module, group.viewer).traits.list
}

/// The traits that a module declares or imports by name, or as `_`.
pub fn traits_declared_in(db: &dyn Db, module: DefId) -> &Known<(Symbol, DefId, Visibility)> {
    named_traits(db, module)
}

/// Those of them that are not its private imports, which are most of the work.
pub fn offered_traits(db: &dyn Db, module: DefId) -> Vec<(Symbol, DefId, Visibility)> {
    find_named_traits(db, module, |visibility| visibility != Visibility::Within(module)).list
}

/// Whether a module has something else under the name by which a glob would bring it the trait.
pub fn hides_trait(db: &dyn Db, module: DefId, name: Symbol, trait_: DefId) -> bool {
    name != sym::UNDERSCORE
        && scope(db, module).names.contains_key(&name)
        && name_in(db, module, name, Namespace::Type).def() != Some(trait_)
}

fact! {
    about("the traits in scope in {}", from);
    fn visible_traits(db, from) -> ScopeTraits {
        let mut traits = match def_info(db, from).kind {
            DefKind::Block => scope_traits(db, enclosing_scope(db, from)).clone(),
            _ => prelude_traits(db, from.krate).clone(),
        };
        add_traits(db, from, from, &mut traits);
        traits.near.sort_unstable();
        traits.near.dedup();
        traits
    }
}

query! {
    fn prelude_traits(db, krate: CrateId) -> ScopeTraits {
        let mut traits = ScopeTraits::default();
        let prelude = Resolver::finished(db, krate).prelude();
        prelude.inspect(|prelude| add_traits(db, *prelude, DefId::root(krate), &mut traits));
        traits.is_complete = prelude.is_some();
        traits
    }
}

fn add_traits(db: &dyn Db, module: DefId, from: DefId, traits: &mut ScopeTraits) {
    let is_group = |target, depth| is_large(db, target) || (depth >= LONG_CHAIN && rank(target) > 0);
    let sources = glob_sources(db, module, module, is_group);
    let is_kept = |source, name, def| source == module || !hides_trait(db, module, name, def);
    let found = traits_among(db, sources, from, is_kept);
    traits.is_complete &= found.traits.complete;
    traits.near.extend(found.traits.list.iter().map(|(_, def)| *def));
    // Groups may lead to one another in a cycle, so they are followed here and not by their own query.
    let (mut pending, mut seen) = (found.groups, FxHashSet::default());
    while let Some(group) = pending.pop() {
        if seen.insert(group) {
            let found = group_traits(db, group.module, group.viewer);
            traits.is_complete &= found.traits.complete;
            traits.groups.push((group, module));
            pending.extend(&found.groups);
        }
    }
}

fact! {
    about("the traits that globs bring from {}", module);
    fn group_traits(db, module: DefId, viewer: DefId) -> Found {
        let is_group = |target: DefId, depth| {
            let is_outside = || !is_visible(db, Visibility::Within(module), target);
            (is_large(db, target) && is_outside()) || (depth >= LONG_CHAIN && rank(target) > rank(module))
        };
        traits_among(db, glob_sources(db, module, viewer, is_group), viewer, |_, _, _| true)
    }
}

fact! {
    about("the renamed traits that globs bring from {}", module);
    /// Those of a group that come as `_`, or under a name that is not their own.
    pub(super) fn renamed_in_group(db, module: DefId, viewer: DefId) -> Vec<DefId> {
        let named = group_traits(db, module, viewer).traits.list.iter();
        named.filter(|(name, def)| *name != def_info(db, *def).name).map(|(_, def)| *def).collect()
    }
}

fn is_large(db: &dyn Db, module: DefId) -> bool {
    has_many_globs(module, scope(db, module)) || traits_declared_in(db, module).list.len() >= MANY_TRAITS
}

/// As in a skip list: a group ends at a module of a higher rank, so a chain of any length is covered by a few.
fn rank(module: DefId) -> u32 {
    module.hash.trailing_zeros() / 2
}

/// `is_kept` is given a source, and the name and the id of a trait there.
fn traits_among(
    db: &dyn Db,
    GlobSources { reached, stops }: GlobSources,
    viewer: DefId,
    is_kept: impl Fn(DefId, Symbol, DefId) -> bool,
) -> Found {
    let mut traits = Known { list: Vec::new(), complete: reached.complete };
    for (source, importer) in reached.list {
        let named = traits_declared_in(db, source);
        traits.complete &= named.complete || (source != viewer && db.graph()[source.krate].is_std());
        for &(name, def, visibility) in &named.list {
            if is_visible(db, visibility, importer) && is_visible(db, visibility, viewer) && is_kept(source, name, def)
            {
                traits.list.push((name, def));
            }
        }
    }
    // A name is passed on only if each module on its way can see it. So all viewers that have the same innermost module
    // in common with the group see the same, and can share it.
    let group = |(module, importer)| {
        let holds = |outer: DefId, inner| is_visible(db, Visibility::Within(outer), inner);
        let common = ancestors(db, module).find(|&outer| holds(outer, viewer) && holds(outer, importer));
        TraitGroup { module, viewer: common.unwrap_or(DefId::root(viewer.krate)) }
    };
    Found { traits, groups: stops.into_iter().map(group).collect() }
}

fact! {
    about("the traits in {}", module);
    fn named_traits(db, module) -> Known<(Symbol, DefId, Visibility)> {
        indexed(db, index::TRAITS, module).unwrap_or_else(|| find_named_traits(db, module, |_| true))
    }
}

/// `is_followed` is given the visibility of an import.
fn find_named_traits(
    db: &dyn Db,
    module: DefId,
    is_followed: impl Fn(Visibility) -> bool,
) -> Known<(Symbol, DefId, Visibility)> {
    let mut traits = Known::default();
    for (name, declared) in
        scope(db, module).names.iter().flat_map(|(name, all)| all.iter().map(move |declared| (*name, declared)))
    {
        let outcome = match declared {
            Declared::Def(Namespace::Type, def, visibility) => {
                Resolution::Found(Binding::new(crate::Meaning::Def(*def), *visibility))
            }
            Declared::Import(import) if is_followed(import.visibility) => {
                Resolver::finished(db, module.krate).import(module, import, Namespace::Type)
            }
            Declared::Doubtful(reason) => Resolution::Blocked(Doubt::new(reason.as_str())),
            _ => continue,
        };
        match (outcome, outcome.def()) {
            (Resolution::Found(binding), Some(def))
                if !def.is_root() && matches!(def_info(db, def).kind, DefKind::Trait | DefKind::TraitAlias) =>
            {
                traits.list.push((name, def, binding.visibility));
            }
            (Resolution::Perhaps(_) | Resolution::Blocked(_), _) => traits.complete = false,
            _ => {}
        }
    }
    traits.list.sort_unstable_by_key(|(name, def, _)| (*def, *name));
    traits
}
