//! What each item uses, as a stored result. The searches for references, for tests and for changes of meaning share it.

use rustc_hash::FxHashSet;
use sage_engine::{ResultKind, Results};
use sage_ir::code::NodeSpan;
use sage_ir::host::MacroKind;
use sage_ir::id::{DefId, hash_text, mix};
use sage_resolve::{
    Database, Db, DefFlags, DefKind, call_output, def_info, item_of, loaded_defs, resolved_body, source_text,
};
use sage_syntax::Symbol;
use sage_types::infer;
use serde::{Deserialize, Serialize};

use crate::answer::distinct_by;
use crate::names::entity::Entity;
use crate::names::file_items::inner_defs;
use crate::names::meaning::{meaning, settled};
use crate::names::occurrence::{Occurrence, occurrences};
use crate::names::typed::has_chosen_impl;

const USES: ResultKind<ItemUses> = ResultKind::naming_defs("uses of an item");

/// The stored results of uses, with the database of one thread.
#[derive(Copy, Clone)]
pub(crate) struct Uses<'a> {
    pub db: &'a Database,
    pub results: &'a Results<'a>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ItemUses {
    /// Those of [`inner_defs`] that are active.
    inner: Vec<DefId>,
    /// What its names stand for, each once.
    pub targets: Vec<Used>,
    /// The names that it took types to settle.
    pub typed: Vec<TypedName>,
    pub has_failed_call: bool,
    /// It differs between two revisions if a name has another target, or a macro of the workspace gives other code.
    pub digest: u64,
}

#[derive(Copy, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Used {
    Item(DefId),
    Field {
        owner: DefId,
        name: Symbol,
    },
    /// Sage could not tell what this name stands for, or it stands for nothing.
    Unresolved(Symbol),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TypedName {
    pub span: NodeSpan,
    meanings: Vec<Used>,
    /// See [`has_chosen_impl`].
    pub has_chosen_impl: bool,
}

impl Uses<'_> {
    pub fn of(self, def: DefId) -> ItemUses {
        self.results.get(self.db, USES, def, || ItemUses::of(self.db, def))
    }

    /// Of every active definition that the file of a module or of an `include!` gives its crate.
    pub fn of_file(self, loader: DefId) -> Vec<(DefId, ItemUses)> {
        let (mut found, mut seen, mut pending) =
            (Vec::new(), FxHashSet::default(), active(self.db, loaded_defs(self.db, loader)));
        pending.reverse();
        while let Some(def) = pending.pop() {
            if seen.insert(def) {
                let uses = self.of(def);
                pending.extend(uses.inner.iter().rev());
                found.push((def, uses));
            }
        }
        found
    }
}

impl ItemUses {
    fn of(db: &Database, def: DefId) -> ItemUses {
        let (info, mut uses) =
            (def_info(db, def), ItemUses { inner: active(db, inner_defs(db, def)), ..ItemUses::default() });
        // A variant's names are in its enum's code.
        if matches!(info.kind, DefKind::Module | DefKind::Variant(_)) {
            return uses;
        }
        occurrences(db, def).into_iter().for_each(|occurrence| uses.add(db, occurrence));
        uses.targets = distinct_by(uses.targets, |used| *used);
        if info.flags.contains(DefFlags::HAS_BODY) && !matches!(info.kind, DefKind::MacroCall | DefKind::Macro(_)) {
            for (_, call) in &infer(db, def).implicit_calls {
                let chosen = call.implementation(db, def).map_or(0, |chosen| portable_hash(db, chosen));
                uses.digest = mix(mix(uses.digest, call.def.hash), chosen);
            }
        }
        uses.has_failed_call = resolved_body(db, def).code.macro_calls.iter().any(|(_, call)| call.failure.is_some());
        uses.digest = mix(uses.digest, generated_code(db, def));
        uses
    }

    fn add(&mut self, db: &dyn Db, occurrence: Occurrence) {
        let without_types = settled(db, occurrence);
        let took_types = without_types.is_none();
        let (name, start) = (occurrence.name, self.targets.len());
        match without_types.unwrap_or_else(|| meaning(db, occurrence)) {
            Ok(meanings) => self.targets.extend(meanings.into_iter().filter_map(Used::of)),
            Err(_) => self.targets.push(Used::Unresolved(name.symbol)),
        }
        let meanings = &self.targets[start..];
        self.digest =
            meanings.iter().map(|used| used.hash(db)).fold(mix(self.digest, hash_text(name.symbol.as_str())), mix);
        if took_types && !matches!(meanings, [] | [Used::Unresolved(_)]) {
            let has_chosen_impl = has_chosen_impl(db, occurrence);
            self.typed.push(TypedName { span: name.span, meanings: meanings.to_vec(), has_chosen_impl });
        }
    }
}

impl TypedName {
    pub fn meanings(&self) -> Vec<Entity> {
        let entity = |used: &Used| match *used {
            Used::Item(def) => Some(Entity::Def(def)),
            Used::Field { owner, name } => Some(Entity::Field { owner, name }),
            Used::Unresolved(_) => None,
        };
        self.meanings.iter().filter_map(entity).collect()
    }
}

impl Used {
    /// None for what belongs to the item itself, and for a primitive type.
    fn of(entity: Entity) -> Option<Used> {
        match entity {
            Entity::Def(def) => Some(Used::Item(def)),
            Entity::Field { owner, name } => Some(Used::Field { owner, name }),
            _ => None,
        }
    }

    fn hash(self, db: &dyn Db) -> u64 {
        match self {
            Used::Item(def) | Used::Field { owner: def, .. } => portable_hash(db, def),
            Used::Unresolved(_) => 0,
        }
    }
}

fn active(db: &dyn Db, mut defs: Vec<DefId>) -> Vec<DefId> {
    defs.retain(|def| def_info(db, *def).kind != DefKind::Inactive);
    defs
}

/// By the crate's name, so that an item stays the same in another version of its package.
pub(crate) fn portable_hash(db: &dyn Db, def: DefId) -> u64 {
    mix(hash_text(db.graph()[def.krate].name.as_str()), def.hash)
}

/// The texts that the workspace's own macros give in the item's code.
pub(crate) fn own_macro_outputs(db: &dyn Db, def: DefId) -> impl Iterator<Item = &str> {
    let resolved = resolved_body(db, def);
    let calls = resolved.code.macro_calls.iter().filter(|(_, call)| call.kind == MacroKind::Bang);
    calls.filter_map(move |(id, call)| {
        resolved.path(call.path).segments.last()?.def().filter(|callee| db.graph()[callee.krate].is_editable())?;
        Some(source_text(db, call_output(db, def, id)?))
    })
}

/// A hash of those, and of the item's own tokens if a macro made them.
fn generated_code(db: &Database, def: DefId) -> u64 {
    let info = def_info(db, def);
    let Some(item) = item_of(db, def).filter(|_| info.kind != DefKind::MacroCall) else { return 0 };
    let mut hash = own_macro_outputs(db, def).map(hash_text).fold(0, mix);
    if info.flags.contains(DefFlags::GENERATED) {
        let body = if item.outline(db).kind.has_members() { &[] } else { item.body(db) };
        hash = item.header(db).iter().chain(body).map(|token| hash_text(&token.text())).fold(hash, mix);
    }
    hash
}
