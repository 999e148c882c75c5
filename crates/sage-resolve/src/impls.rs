//! Which impls exist. What they are for is a matter of types.

use std::collections::BTreeSet;

use sage_ir::host::MacroKind;
use sage_ir::id::{CrateId, DefId};
use sage_ir::item::calls_any;
use sage_syntax::sym;
use serde::{Deserialize, Serialize};

use crate::def::{DefFlags, DefInfo, DefKind, Known};
use crate::facts::{ancestors, crate_map, entry, indexed, members};
use crate::items::{loader_holding, module_file_holding};
use crate::map::{Container, DefMap};
use crate::{
    Db, def_info, fact, has_code, index, item_of, loaded_defs, outer_defs, query, resolved_signature, std_item,
};

query! {
    /// Every impl that matters outside a body: those of modules and of `const _`, and those that a body has for a type
    /// from outside it. The crate has no summary.
    pub fn crate_impls(db, krate: CrateId) -> Known<DefId> {
        let live = || Declared::of(crate_map(db, krate)).with_inner_impls(db);
        indexed(db, index::IMPLS, DefId::root(krate)).unwrap_or_else(live)
    }
}

fact! {
    about("the impls in {}", module);
    /// The same for one of the module files of a crate that has a summary.
    pub fn module_file_impls(db, module) -> Known<DefId> {
        let declared = db.summary(module.krate).and_then(|summary| summary.get(db, index::IMPLS, module));
        declared.map(|declared: Declared| declared.with_inner_impls(db)).unwrap_or_default()
    }
}

fn is_impl_macro(info: &DefInfo) -> bool {
    matches!(info.kind, DefKind::Macro(_))
        && info.flags & (DefFlags::MAY_HOLD_IMPL | DefFlags::GENERATED) == DefFlags::MAY_HOLD_IMPL
}

/// The written items of a file whose code calls a macro of that file that may give an impl.
///
/// The macros of other files are left out, since every body would have to be read for them. [`has_unlisted_impl`] finds
/// what they give.
fn impl_macro_callers(db: &dyn Db, loader: DefId) -> Vec<DefId> {
    let (mut written, mut pending) = (Vec::new(), loaded_defs(db, loader));
    while let Some(def) = pending.pop() {
        if !def_info(db, def).flags.contains(DefFlags::GENERATED) {
            written.push(def);
            pending.extend(outer_defs(db, def));
        }
    }
    let macros =
        written.iter().map(|def| def_info(db, *def)).filter(|info| is_impl_macro(info)).map(|info| info.name).collect();
    written.retain(|&def| has_code(db, def) && item_of(db, def).is_some_and(|item| calls_any(item.body(db), &macros)));
    written
}

/// Whether the item's blocks have an impl that other items can use, and that [`crate_impls`] lacks.
pub fn has_unlisted_impl(db: &dyn Db, owner: DefId) -> bool {
    let is_local = |def: DefId| ancestors(db, def).any(|outer| def_info(db, outer).kind == DefKind::Block);
    let is_for_outer_type = |&def: &DefId| {
        let header = resolved_signature(db, def);
        let meanings = header.code.paths.iter().flat_map(|(path, _)| &header.path(path).segments);
        !meanings.filter_map(|meaning| meaning.def()).any(is_local)
    };
    let impls = body_impls(db, owner)
        .list
        .iter()
        .filter(|def| def_info(db, **def).flags & (DefFlags::GENERATED | DefFlags::DERIVED) == DefFlags::GENERATED);
    let listed = || match db.summary(owner.krate).and_then(|_| module_file_holding(db, owner)) {
        Some(module) => module_file_impls(db, module),
        None => crate_impls(db, owner.krate),
    };
    let is_listed = |def: &DefId| listed().list.binary_search(def).is_ok();
    // The items in a `const _` are all listed, and derives give thousands of those.
    def_info(db, owner).name != sym::UNDERSCORE && impls.copied().filter(is_for_outer_type).any(|def| !is_listed(&def))
}

fact! {
    about("the impls inside {}", owner);
    /// The impls in the blocks of this item's code, derived and generated ones included.
    pub fn body_impls(db, owner) -> Known<DefId> {
        let Declared { mut impls, holders, .. } = declared_in_code(db, owner).clone();
        for holder in holders.into_iter().filter(|holder| def_info(db, *holder).kind == DefKind::Const) {
            let inner = self::body_impls(db, holder);
            impls.list.extend(&inner.list);
            impls.complete &= inner.complete;
        }
        impls
    }
}

fact! {
    about("the impls inside {}", owner);
    /// Stands between a body and the crate's impls, so that only an edit of its impls reaches them.
    fn declared_in_code(db, owner) -> Declared {
        let declared = crate::body::expanded(db, owner).blocks.as_deref().map(Declared::of).unwrap_or_default();
        Declared { macros: Vec::new(), ..declared }
    }
}

/// What one collection has that bears on impls.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Declared {
    impls: Known<DefId>,
    /// Items that may hold more.
    holders: Vec<DefId>,
    /// The macros that may give an impl.
    macros: Vec<DefId>,
}

impl Declared {
    fn of(map: &DefMap) -> Declared {
        Declared::among(map, &map.order, map.gaps.is_empty())
    }

    pub fn among(map: &DefMap, defs: &[DefId], complete: bool) -> Declared {
        let mut declared = Declared { impls: Known { list: Vec::new(), complete }, ..Declared::default() };
        for def in defs {
            let info = &map.entries[def].info;
            if info.kind == DefKind::Impl {
                declared.impls.list.push(*def);
            }
            if is_impl_macro(info) {
                declared.macros.push(*def);
            } else if (info.flags.contains(DefFlags::MAY_HOLD_IMPL) && !matches!(info.kind, DefKind::Macro(_)))
                || (info.kind, info.name) == (DefKind::Const, sym::UNDERSCORE)
            {
                declared.holders.push(*def);
            }
        }
        declared
    }

    /// Sorted, since reordering items must not look like a change.
    fn with_inner_impls(self, db: &dyn Db) -> Known<DefId> {
        let Declared { mut impls, mut holders, macros } = self;
        let loaders: BTreeSet<DefId> = macros.into_iter().filter_map(|def| loader_holding(db, def)).collect();
        holders.extend(loaders.into_iter().flat_map(|loader| impl_macro_callers(db, loader)));
        while let Some(holder) = holders.pop() {
            if matches!(def_info(db, holder).kind, DefKind::Impl | DefKind::Trait) {
                let members = members(db, holder).list.iter().map(|member| member.def);
                holders.extend(members.filter(|member| def_info(db, *member).flags.contains(DefFlags::MAY_HOLD_IMPL)));
                continue;
            }
            let inner = declared_in_code(db, holder);
            impls.list.extend(&inner.impls.list);
            impls.complete &= inner.impls.complete;
            holders.extend(&inner.holders);
        }
        impls.list.sort_unstable();
        impls.list.dedup();
        impls
    }
}

/// The trait and the type of an impl from a built-in derive, found without running the derive.
pub fn derived_impl(db: &dyn Db, def: DefId) -> Option<(DefId, DefId)> {
    let derived = Some(entry(db, def)).filter(|entry| entry.info.flags.contains(DefFlags::DERIVED))?;
    let (Container::Output(adt, key), _) = derived.item? else { return None };
    let outputs = &entry(db, adt).extras().outputs;
    let output = outputs.iter().find(|output| output.key == key && output.kind == MacroKind::Derive)?;
    let name = def_info(db, output.callee).name.as_str();
    Some((std_item(db, def.krate, &["core", crate::macros::derivable_trait_module(name)?, name])?, adt))
}
