//! Types, constants and predicates, as one kind of interned term: a head and its arguments.
//!
//! One shape for all three lets unification, substitution and storage be written once. A term's lifetimes stand beside
//! its arguments, where unification does not look: see [`Region`].

use std::cell::Cell;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use sage_ir::id::DefId;
use sage_resolve::Primitive;
use sage_syntax::Symbol;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use crate::limit;
use crate::region::{BoundSet, Region, Regions};

/// A term. Equal terms are one pointer, in every database of the process.
#[derive(Copy, Clone)]
pub struct Ty(&'static Term);

pub(crate) type Arguments = SmallVec<[Ty; 4]>;

/// What a term is. Each variant says what its arguments are. "Generics" are those of the parent and then the item's own.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Head {
    Primitive(Primitive),
    Never,
    /// A struct, enum or union: its generics.
    Adt(DefId),
    Tuple,
    Reference {
        mutable: bool,
    },
    Pointer {
        mutable: bool,
    },
    Slice,
    /// The element, then the length.
    Array,
    /// A function, or the constructor of a tuple struct or variant: its generics.
    Function(DefId),
    /// The inputs, then the output. Its regions are those that it binds.
    FunctionPointer(FunctionHeader),
    /// Its signature as a function pointer, then a tuple of its owner's generics.
    Closure(ClosureId),
    /// Of an async block, closure or function: the output, then a tuple of its owner's generics.
    Future(ClosureId),
    /// Predicates about [`Head::Erased`]: the principal trait, then associated types, then auto traits. Its regions are
    /// the one that it outlives, then those that it binds.
    Dyn,
    /// `index` counts types and constants, the parent's first. An `impl Trait` argument is named `impl`.
    Parameter {
        index: u32,
        name: Symbol,
    },
    /// An associated type of a trait: its generics. In a typed body, one that stands for no other type.
    Projection(DefId),
    /// An `impl Trait` that a function returns, or the future of an `async fn`: the function's generics. A
    /// lifetime that it does not capture is `'static`.
    Opaque {
        function: DefId,
        index: u16,
        in_trait: bool,
    },
    Integer(i128),
    Bool(bool),
    Char(char),
    /// A constant whose value could not be worked out. Whether it equals another cannot be told.
    Unevaluated(ConstantId),
    /// Only during inference.
    Variable(VariableKind, u32),
    /// The `Self` of a `dyn` type's predicates.
    Erased,
    /// Could not tell.
    Unknown,
    /// The predicate that this trait is implemented: its generics, `Self` first.
    Implements(DefId),
    /// The predicate that a projection is a type: the two.
    Equals,
    /// The predicate that its argument outlives its region or, if it has no argument, that one region outlives the next.
    Outlives,
}

/// A closure or an async block. Adding or removing an earlier one in its body changes it; no other edit does.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ClosureId {
    pub owner: DefId,
    /// In the order of inference. The body of an `async fn` comes first.
    pub index: u32,
}

/// A hash of what a constant expression says. Equal ids have equal values; unequal ones may too.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ConstantId(pub(crate) u64);

#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionHeader {
    pub is_unsafe: bool,
    pub is_variadic: bool,
    /// Empty for Rust's own.
    pub abi: Symbol,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum VariableKind {
    General,
    Integer,
    Float,
}

bitflags::bitflags! {
    /// What occurs anywhere in a term, so that most walks end at the root.
    #[derive(Copy, Clone, PartialEq, Eq)]
    pub struct Flags: u16 {
        const VARIABLE = 1;
        const PARAMETER = 1 << 1;
        /// Something that normalisation may replace.
        const ALIAS = 1 << 2;
        const UNKNOWN = 1 << 3;
        const CLOSURE = 1 << 4;
        /// A slice or a `dyn`: something to unsize to.
        const UNSIZED = 1 << 5;
        const UNEVALUATED = 1 << 6;
        /// Something that is unknown because it was too large.
        const OVERSIZED = 1 << 7;
        /// A function pointer or a `dyn`. Two that unify may differ in the lifetimes that they bind.
        const BINDER = 1 << 8;
        /// `'static`, or a lifetime parameter.
        const FREE_REGION = 1 << 9;
        const BOUND_REGION = 1 << 10;
    }
}

struct Term {
    head: Head,
    arguments: &'static [Ty],
    regions: &'static [Region],
    /// The bound regions in it whose binder is outside it.
    escaping: BoundSet,
    size: u32,
    depth: u8,
    flags: Flags,
}

const fn leaf(head: Head, flags: Flags) -> Term {
    Term { head, arguments: &[], regions: &[], escaping: BoundSet::EMPTY, size: 1, depth: 1, flags }
}

static UNKNOWN: Term = leaf(Head::Unknown, Flags::UNKNOWN);
static OVERSIZED: Term = leaf(Head::Unknown, Flags::UNKNOWN.union(Flags::OVERSIZED));
static NEVER: Term = leaf(Head::Never, Flags::empty());
static UNIT: Term = leaf(Head::Tuple, Flags::empty());

const SHARDS: usize = 32;
const RECENT_SLOTS: usize = 2048;
static TERMS: [Mutex<HashTable<Ty>>; SHARDS] = [const { Mutex::new(HashTable::new()) }; SHARDS];

thread_local! {
    /// In front of the shared table, so that the commonest terms take no lock.
    static RECENT: [Cell<Option<Ty>>; RECENT_SLOTS] = const { [const { Cell::new(None) }; RECENT_SLOTS] };
}

impl Ty {
    pub const UNKNOWN: Ty = Ty(&UNKNOWN);
    pub(crate) const OVERSIZED: Ty = Ty(&OVERSIZED);
    pub const NEVER: Ty = Ty(&NEVER);
    pub const UNIT: Ty = Ty(&UNIT);

    /// With its own regions erased.
    pub fn new(head: Head, arguments: &[Ty]) -> Ty {
        Ty::with_regions(head, arguments, &[])
    }

    pub fn with_regions(head: Head, arguments: &[Ty], regions: &[Region]) -> Ty {
        let regions = if regions.iter().all(|&region| region == Region::Erased) { &[] } else { regions };
        match head {
            Head::Unknown => return Ty::UNKNOWN,
            Head::Never => return Ty::NEVER,
            Head::Tuple if arguments.is_empty() => return Ty::UNIT,
            _ => {}
        }
        let hash = FxBuildHasher.hash_one((head, arguments, regions));
        let is_it = |ty: &Ty| ty.0.head == head && ty.0.arguments == arguments && ty.0.regions == regions;
        let slot = (hash >> 20) as usize % RECENT_SLOTS;
        if let Some(ty) = RECENT.with(|recent| recent[slot].get()).filter(is_it) {
            return ty;
        }
        let mut shard = TERMS[(hash >> 40) as usize % SHARDS].lock();
        let ty = match shard.find(hash, is_it) {
            Some(ty) => *ty,
            None => {
                let Some(ty) = Ty::allocate(head, arguments, regions) else { return Ty::OVERSIZED };
                shard.insert_unique(hash, ty, |ty| FxBuildHasher.hash_one((ty.0.head, ty.0.arguments, ty.0.regions)));
                ty
            }
        };
        RECENT.with(|recent| recent[slot].set(Some(ty)));
        ty
    }

    fn allocate(head: Head, arguments: &[Ty], regions: &[Region]) -> Option<Ty> {
        let size = arguments.iter().fold(1u32, |size, argument| size.saturating_add(argument.0.size));
        let depth = 1 + arguments.iter().map(|argument| argument.0.depth).max().unwrap_or(0);
        if size > limit::TYPE_SIZE || depth > limit::TYPE_DEPTH {
            return None;
        }
        let union = |terms: &[Ty]| terms.iter().fold(Flags::empty(), |flags, term| flags | term.0.flags);
        let mut flags = match head {
            // The projection on the left is what the predicate is about: it is never replaced.
            Head::Equals if arguments[0].is_alias() => {
                let regions = arguments[0].0.flags & (Flags::FREE_REGION | Flags::BOUND_REGION);
                union(arguments[0].arguments()) | arguments[1].0.flags | regions
            }
            Head::Variable(..) => Flags::VARIABLE,
            Head::Unevaluated(_) => Flags::UNEVALUATED,
            Head::Parameter { .. } => Flags::PARAMETER,
            Head::Projection(_) | Head::Opaque { in_trait: true, .. } => union(arguments) | Flags::ALIAS,
            Head::Closure(_) | Head::Future(_) => (union(arguments) - Flags::BINDER) | Flags::CLOSURE,
            Head::Slice => union(arguments) | Flags::UNSIZED,
            Head::Dyn => union(arguments) | Flags::UNSIZED | Flags::BINDER,
            Head::FunctionPointer(_) => union(arguments) | Flags::BINDER,
            _ => union(arguments),
        };
        for region in regions {
            flags |= match region {
                Region::Static | Region::Parameter(_) => Flags::FREE_REGION,
                Region::Bound(_) => Flags::BOUND_REGION,
                Region::Erased => Flags::empty(),
            };
        }
        let escaping = BoundSet::escaping(head, arguments.iter().map(|argument| argument.0.escaping), regions);
        let (arguments, regions) = (Box::leak(arguments.into()), Box::leak(regions.into()));
        Some(Ty(Box::leak(Box::new(Term { head, arguments, regions, escaping, size, depth, flags }))))
    }

    pub fn primitive(primitive: Primitive) -> Ty {
        Ty::new(Head::Primitive(primitive), &[])
    }

    pub fn tuple(elements: &[Ty]) -> Ty {
        Ty::new(Head::Tuple, elements)
    }

    pub fn reference(self, mutable: bool) -> Ty {
        Ty::new(Head::Reference { mutable }, &[self])
    }

    pub fn bool() -> Ty {
        Ty::primitive(Primitive::Bool)
    }

    pub fn usize() -> Ty {
        Ty::primitive(Primitive::Usize)
    }

    pub(crate) fn length(length: usize) -> Ty {
        Ty::new(Head::Integer(length as i128), &[])
    }

    pub fn implements(trait_: DefId, arguments: &[Ty]) -> Ty {
        Ty::new(Head::Implements(trait_), arguments)
    }

    pub(crate) fn equals(self, value: Ty) -> Ty {
        Ty::new(Head::Equals, &[self, value])
    }

    pub fn head(self) -> Head {
        self.0.head
    }

    pub fn arguments(self) -> &'static [Ty] {
        self.0.arguments
    }

    /// Those of a reference, or the lifetime arguments of an item, its parent's first. Empty if all are erased.
    pub fn regions(self) -> &'static [Region] {
        self.0.regions
    }

    pub(crate) fn depth(self) -> u8 {
        self.0.depth
    }

    pub fn escaping(self) -> BoundSet {
        self.0.escaping
    }

    /// The first argument: what a reference points to, an element, the `Self` of a trait or a projection.
    pub fn first(self) -> Ty {
        self.argument(0)
    }

    pub fn argument(self, index: usize) -> Ty {
        self.0.arguments.get(index).copied().unwrap_or(Ty::UNKNOWN)
    }

    pub fn is_unknown(self) -> bool {
        matches!(self.0.head, Head::Unknown)
    }

    /// Whether any part of it is unknown.
    pub fn has_unknown(self) -> bool {
        self.has(Flags::UNKNOWN)
    }

    pub fn without_references(mut self) -> Ty {
        while let Head::Reference { .. } = self.head() {
            self = self.first();
        }
        self
    }

    /// The struct, enum or union, or the principal trait of a `dyn`.
    pub fn definition(self) -> Option<DefId> {
        match self.head() {
            Head::Adt(def) | Head::Implements(def) => Some(def),
            Head::Dyn => self.first().definition(),
            _ => None,
        }
    }

    pub fn is_integer(self) -> bool {
        use Primitive::*;
        matches!(
            self.head(),
            Head::Variable(VariableKind::Integer, _)
                | Head::Primitive(I8 | I16 | I32 | I64 | I128 | Isize | U8 | U16 | U32 | U64 | U128 | Usize)
        )
    }

    pub fn is_float(self) -> bool {
        use Primitive::*;
        matches!(self.head(), Head::Variable(VariableKind::Float, _) | Head::Primitive(F16 | F32 | F64 | F128))
    }

    pub(crate) fn is_number(self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// Whether it is a variable that could still become any type.
    pub(crate) fn is_open(self) -> bool {
        matches!(self.head(), Head::Variable(VariableKind::General, _))
    }

    pub fn is_reference(self) -> bool {
        matches!(self.head(), Head::Reference { .. })
    }

    pub fn is_alias(self) -> bool {
        matches!(self.head(), Head::Projection(_) | Head::Opaque { in_trait: true, .. })
    }

    pub fn has(self, flags: Flags) -> bool {
        self.0.flags.intersects(flags)
    }

    /// The type that a predicate is about.
    pub fn subject(self) -> Ty {
        if self.head() == Head::Equals { self.first().first() } else { self.first() }
    }

    /// The same predicate about another type.
    pub fn with_subject(self, subject: Ty) -> Ty {
        let first = if self.head() == Head::Equals { self.first().with_subject(subject) } else { subject };
        let arguments: Arguments = std::iter::once(first).chain(self.arguments().iter().skip(1).copied()).collect();
        Ty::with_regions(self.head(), &arguments, self.regions())
    }

    /// The inputs and then the output of a closure or a function pointer, with the regions that it binds.
    pub fn signature_parts(self) -> &'static [Ty] {
        if let Head::Closure(_) = self.head() { self.first().arguments() } else { self.arguments() }
    }

    pub(crate) fn map(self, mut change: impl FnMut(Ty) -> Ty) -> Ty {
        let arguments: SmallVec<[Ty; 8]> = self.arguments().iter().map(|&argument| change(argument)).collect();
        if *arguments == *self.arguments() { self } else { Ty::with_regions(self.head(), &arguments, self.regions()) }
    }

    /// Replaces each parameter by the argument at its index, and normalises nothing.
    pub fn substitute(self, arguments: &[Ty]) -> Ty {
        match self.head() {
            _ if !self.has(Flags::PARAMETER) => self,
            Head::Parameter { index, .. } => arguments.get(index as usize).copied().unwrap_or(Ty::UNKNOWN),
            _ => self.map(|argument| argument.substitute(arguments)),
        }
    }

    /// Whether the two are alike but for their lifetimes and for what could not be told of them.
    pub(crate) fn may_equal(self, other: Ty) -> bool {
        let is_open = |ty: Ty| matches!(ty.head(), Head::Unknown | Head::Unevaluated(_) | Head::Variable(..));
        let (left, right) = (self.arguments(), other.arguments());
        self == other
            || is_open(self)
            || is_open(other)
            || self.head() == other.head()
                && left.len() == right.len()
                && left.iter().zip(right).all(|(&left, &right)| left.may_equal(right))
    }

    /// Whether `test` holds of it or of a part. Parts without `flags` are passed over.
    pub fn any(self, flags: Flags, test: &mut impl FnMut(Ty) -> bool) -> bool {
        self.has(flags) && (test(self) || self.arguments().iter().any(|argument| argument.any(flags, test)))
    }
}

impl PartialEq for Ty {
    fn eq(&self, other: &Ty) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Ty {}

impl Hash for Ty {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Default for Ty {
    fn default() -> Ty {
        Ty::UNKNOWN
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}", self.head())?;
        if !self.regions().is_empty() {
            write!(formatter, "{:?}", self.regions())?;
        }
        if self.arguments().is_empty() { Ok(()) } else { write!(formatter, "{:?}", self.arguments()) }
    }
}

impl Serialize for Ty {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.head(), self.arguments(), self.regions()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Ty {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Ty, D::Error> {
        let (head, arguments, regions) = <(Head, Arguments, Regions)>::deserialize(deserializer)?;
        Ok(Ty::with_regions(head, &arguments, &regions))
    }
}
