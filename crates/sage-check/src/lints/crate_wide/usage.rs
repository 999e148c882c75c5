//! What each item is stored as declaring and using. The lints about a whole crate are folded from these records, so an
//! edit to one body reads one body.

use sage_ir::id::{CrateId, DefId, hash_text, mix};
use sage_resolve::{ImportKey, Visibility};
use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use crate::lints::Warning;
use crate::lints::levels::RuleId;

/// Of an item, of the items of a file, or of any run of items of one crate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub(super) nodes: Vec<Node>,
    /// What counts as used wherever the use stands: imports, macros and their rules, crates, and `#[expect]`s.
    pub(super) marks: Vec<Key>,
    pub(super) conditionals: Vec<Conditional>,
    /// Whether there is an error, beside which rustc looks for no dead code.
    pub(super) has_errors: bool,
    /// Whether some lints were not run, since something is unknown.
    pub(super) has_unchecked: bool,
    /// Whether some code could not be read, and may use anything.
    pub(super) is_incomplete: bool,
}

/// Something in one crate: a hash of its content. That of a definition is the hash in its id.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Key(#[serde(with = "postcard::fixint::le")] pub u64);

/// A definition, a field, or a leaf of a `use`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Node {
    pub key: Key,
    pub kind: NodeKind,
    /// The nearest definition around it. For a leaf, its `use`.
    pub parent: Key,
    /// The module in which it is visible, unless it is public.
    pub visible_in: Option<Key>,
    pub name: NameHash,
    pub flags: NodeFlags,
    pub edges: Vec<(Relation, Key)>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum NodeKind {
    Module,
    /// A struct, an enum or a union.
    Type,
    Variant,
    Field,
    Trait,
    InherentImpl,
    TraitImpl,
    /// A function, a constant or a static, alone or as a member.
    Value,
    /// A type alias or an associated type.
    Alias,
    Macro,
    Use,
    /// A leaf of a `use` that is no glob, or an `extern crate`.
    Import,
    Glob,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct NameHash(#[serde(with = "postcard::fixint::le")] u32);

bitflags::bitflags! {
    #[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub(super) struct NodeFlags: u8 {
        /// Something outside the code uses it: the runtime, the test harness or the linker.
        const ROOT = 1;
        /// `dead_code` is allowed or expected on it, so what it uses is not dead.
        const ALLOWED = 1 << 1;
        /// Being unused is not reported of it.
        const SILENT = 1 << 2;
        /// It stands in a block, and no path from outside leads to it.
        const IN_BLOCK = 1 << 3;
        /// `#[macro_export]`.
        const EXPORTED = 1 << 4;
    }
}

/// What a node has to do with the other end of an edge.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Relation {
    /// The other is live if this is.
    Uses,
    /// The same for all that has a name, where Sage could not tell which is meant. The key holds a [`NameHash`].
    UsesName,
    /// It names the other without keeping it live, as a pattern does a variant.
    Mentions,
    /// It names a definition of another crate that can be edited.
    Names(CrateId),
    /// The other is a type or a trait in its signature.
    Shows,
    /// The other is anywhere in this impl's header.
    Header,
    /// The other is this impl's trait, or the trait's member that this one implements.
    Implements,
    /// The other is the type, or the trait of the `dyn`, that this impl is for.
    SelfType,
    /// This import passes the other on. A glob passes on what is in the other.
    Exports,
}

/// A warning that is given if the rest of the crate is so.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Conditional {
    /// None for the top of a file.
    pub item: Option<DefId>,
    pub warning: Warning,
    pub condition: Condition,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Condition {
    /// Other crates can name the node.
    Exported(Key),
    /// Other crates can get at the node, by its name or through the signature of another.
    Reachable(Key),
    Unreachable(Key),
    /// Reachable, and not exported.
    Unnameable(Key),
    /// Each is marked.
    Marked(Vec<Key>),
    /// None is marked.
    Unmarked(Vec<Key>),
    /// The first is marked, and none of the others.
    Spare(Key, Vec<Key>),
    /// Nothing meets this `#[expect]`, the other conditional warnings included.
    Unfulfilled(Key),
}

impl Usage {
    /// For code that could not be read.
    pub fn incomplete() -> Usage {
        Usage { is_incomplete: true, ..Usage::default() }
    }

    pub fn is_complete(&self) -> bool {
        !self.is_incomplete
    }

    /// Whether a path starts with the crate.
    pub fn names_crate(&self, krate: CrateId) -> bool {
        self.marks.binary_search(&Key::of_crate(krate)).is_ok()
    }

    pub fn append(&mut self, mut other: Usage) {
        self.nodes.append(&mut other.nodes);
        self.marks.append(&mut other.marks);
        self.conditionals.append(&mut other.conditionals);
        self.has_errors |= other.has_errors;
        self.has_unchecked |= other.has_unchecked;
        self.is_incomplete |= other.is_incomplete;
    }

    /// Takes out repeats, before it is stored.
    pub fn compact(&mut self) {
        self.marks.sort_unstable();
        self.marks.dedup();
    }
}

impl Key {
    pub const ROOT: Key = Key(0);

    pub fn of_field(owner: DefId, index: usize) -> Key {
        Key(mix(owner.hash, !(index as u64)))
    }

    pub fn of_crate(krate: CrateId) -> Key {
        Key(mix(hash_text("crate"), krate.0.into()))
    }

    pub fn of_rule(macro_: DefId, position: usize) -> Key {
        Key(mix(macro_.hash, !(position as u64)))
    }

    /// As the marks of another crate have it.
    pub fn of_foreign_macro(own: Key) -> Key {
        Key(mix(hash_text("foreign macro"), own.0))
    }

    /// Stands for every macro of this name.
    pub fn of_macro_name(name: Symbol) -> Key {
        Key(mix(hash_text("macro"), hash_text(name.as_str())))
    }

    pub fn of_expectation(rule: RuleId) -> Key {
        Key(mix(mix(rule.item.hash, hash_text("expect")), u64::from(rule.index) << 1 | u64::from(rule.is_in_file)))
    }

    pub fn of_visibility(visibility: Visibility) -> Option<Key> {
        if let Visibility::Within(module) = visibility { Some(module.into()) } else { None }
    }

    pub fn def(self, krate: CrateId) -> DefId {
        DefId { krate, hash: self.0 }
    }
}

impl From<DefId> for Key {
    fn from(def: DefId) -> Key {
        Key(def.hash)
    }
}

impl From<ImportKey> for Key {
    fn from(import: ImportKey) -> Key {
        Key(import.0)
    }
}

impl NameHash {
    pub fn of(name: Symbol) -> NameHash {
        NameHash(hash_text(name.as_str()) as u32)
    }

    pub fn key(self) -> Key {
        Key(self.0.into())
    }
}

impl Node {
    pub fn targets(&self, relation: Relation) -> impl Iterator<Item = Key> {
        self.edges.iter().filter(move |(other, _)| *other == relation).map(|(_, key)| *key)
    }
}
