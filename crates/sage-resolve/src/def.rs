//! What other items may know of a definition. None of it holds a span.

mod marks;

use sage_ir::code::FieldStyle;
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

pub(crate) use self::marks::write_marks;
pub use self::marks::{Deprecation, deprecation, diagnostic_name, must_use_note, unstable_feature};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DefInfo {
    pub kind: DefKind,
    /// Empty for what has no name.
    pub name: Symbol,
    /// A module, block, impl, trait or enum; for a block, the enclosing block, else the item whose code holds it.
    /// Macro calls and extern blocks are nobody's parent. A crate's root has none.
    pub parent: Option<DefId>,
    /// A variant has its enum's, a trait's member the trait's, and a member of a trait impl is public.
    pub visibility: Visibility,
    pub flags: DefFlags,
    /// From `#[lang = "…"]`.
    pub lang: Option<Symbol>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DefKind {
    Module,
    /// The anonymous module of a block that holds items.
    Block,
    Struct(FieldStyle),
    Union,
    Enum,
    Variant(FieldStyle),
    Trait,
    TraitAlias,
    Impl,
    Function,
    Const,
    Static,
    TypeAlias,
    Macro(MacroKind),
    Use,
    ExternCrate,
    ExternBlock,
    /// A call in item position, or an item that an attribute macro replaced.
    MacroCall,
    /// An item that a cfg turned off.
    Inactive,
    /// Text that is no item, or an id whose item no longer exists.
    Error,
}

impl DefKind {
    /// Whether a path can lead to it.
    pub fn is_nameable(self) -> bool {
        use DefKind::*;
        !matches!(self, Block | Impl | Use | ExternCrate | ExternBlock | MacroCall | Inactive | Error)
    }
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Visibility {
    Public,
    /// In this module and all below it.
    Within(DefId),
}

bitflags::bitflags! {
    #[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct DefFlags: u64 {
        /// A function, trait or impl marked `unsafe`, or a foreign item that is not marked `safe`.
        const UNSAFE = 1;
        /// A function with a body, a const or static with a value, or a type alias with a type.
        const HAS_BODY = 1 << 1;
        const HAS_SELF = 1 << 2;
        /// Declared in an extern block.
        const FOREIGN = 1 << 3;
        /// `static mut`.
        const MUTABLE = 1 << 4;
        /// `auto trait`.
        const AUTO = 1 << 5;
        /// `default fn`, `default impl` and the like.
        const DEFAULT = 1 << 6;
        const NON_EXHAUSTIVE = 1 << 7;
        const FUNDAMENTAL = 1 << 8;
        const UNSTABLE = 1 << 9;
        const DOC_HIDDEN = 1 << 10;
        const DEPRECATED = 1 << 11;
        /// `#[test]` or `#[bench]`.
        const TEST = 1 << 12;
        /// `#[rustc_skip_during_method_dispatch(array)]`.
        const SKIP_ARRAY_DISPATCH = 1 << 13;
        /// `#[rustc_skip_during_method_dispatch(boxed_slice)]`.
        const SKIP_BOXED_SLICE_DISPATCH = 1 << 14;
        /// `#[rustc_reservation_impl]`: not an impl to anything but coherence.
        const RESERVATION_IMPL = 1 << 15;
        /// `#[rustc_has_incoherent_inherent_impls]`: other crates of std hold inherent impls of it.
        const INCOHERENT_IMPLS = 1 << 16;
        /// It has an attribute macro that could not be run, so it is analysed as written and may really differ.
        const UNEXPANDED_ATTRIBUTE = 1 << 17;
        /// It has a derive that could not be run, so it may have more impls than are known.
        const UNEXPANDED_DERIVE = 1 << 18;
        /// `#[target_feature]`.
        const TARGET_FEATURE = 1 << 19;
        /// `#[rustc_legacy_const_generics]`: calls may pass const arguments as ordinary ones.
        const LEGACY_CONST_GENERICS = 1 << 20;
        /// It came out of a macro.
        const GENERATED = 1 << 21;
        /// An impl from a built-in derive.
        const DERIVED = 1 << 22;
        /// Its code, or a member's, may hold an impl for a type that is declared outside.
        const MAY_HOLD_IMPL = 1 << 23;
        /// `impl Trait for Type`.
        const TRAIT_IMPL = 1 << 24;
        /// `#[rustc_promotable]`: a reference to a call of it with constant arguments is `'static`.
        const PROMOTABLE = 1 << 25;
        /// `#[repr(packed)]`.
        const PACKED = 1 << 26;
        /// `#[unsafe(naked)]`.
        const NAKED = 1 << 27;
        /// `#[repr(simd)]`.
        const SIMD = 1 << 28;
        /// `const fn`.
        const CONST = 1 << 58;
        /// `#[rustc_const_unstable]`: only std may call it in a constant.
        const CONST_UNSTABLE = 1 << 59;
        const MUST_USE = 1 << 32;
        /// It has a [`diagnostic_name`].
        const DIAGNOSTIC_ITEM = 1 << 33;
        const REPR_C = 1 << 34;
        const REPR_TRANSPARENT = 1 << 35;
        /// `#[repr(u8)]` and the like.
        const REPR_INTEGER = 1 << 36;
        /// `#[repr(align(…))]` or `#[repr(simd)]`.
        const REPR_ALIGNED = 1 << 37;
        /// `#[rustc_layout_scalar_valid_range_start]` or its `_end`: its one field does not take every value.
        const RESTRICTED_RANGE = 1 << 38;
        /// `#[rustc_nonnull_optimization_guaranteed]`: an `Option` of it is passed like its field.
        const NULLABLE = 1 << 39;
        /// `#[rustc_pub_transparent]`: its private fields will not change its layout.
        const PUBLICLY_TRANSPARENT = 1 << 40;
        /// `#[rustc_no_implicit_autorefs]`: it should not be called on a place behind a raw pointer.
        const NO_IMPLICIT_AUTOREFS = 1 << 41;
        /// `#[rustc_never_returns_null_ptr]`.
        const NEVER_NULL = 1 << 42;
        /// `#[rustc_allowed_through_unstable_modules]`: one of its old paths is deprecated.
        const HAS_OLD_PATH = 1 << 43;
    }
}

/// A list that may lack some entries, as when a macro that could have added to it failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Known<T> {
    pub list: Vec<T>,
    pub complete: bool,
}

impl<T> Default for Known<T> {
    fn default() -> Known<T> {
        Known { list: Vec::new(), complete: true }
    }
}

/// A member of an impl or a trait, or a variant of an enum.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub name: Symbol,
    pub kind: DefKind,
    pub def: DefId,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Namespace {
    Type,
    Value,
    Macro,
}

macro_rules! primitives {
    ($($variant:ident $name:literal)*) => {
        #[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Primitive { $($variant),* }

        impl Primitive {
            pub fn from_name(name: &str) -> Option<Primitive> {
                match name {
                    $($name => Some(Primitive::$variant),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self { $(Primitive::$variant => $name),* }
            }
        }
    };
}

primitives! {
    Bool "bool" Char "char" Str "str" F16 "f16" F32 "f32" F64 "f64" F128 "f128"
    I8 "i8" I16 "i16" I32 "i32" I64 "i64" I128 "i128" Isize "isize"
    U8 "u8" U16 "u16" U32 "u32" U64 "u64" U128 "u128" Usize "usize"
}
