//! What each kind of item has beside its name and generics.

use sage_syntax::Symbol;

use super::{Bound, ExprId, Name, NodeSpan, PatId, PathId, TypeId};
use crate::id::ItemKey;

/// A `body` or `value` is there only in code that was lowered with its body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    Function(Function),
    /// A struct or a union.
    Struct(Fields),
    Enum(Vec<Variant>),
    /// A const or a static.
    Constant {
        ty: Option<TypeId>,
        value: Option<ExprId>,
    },
    TypeAlias {
        bounds: Box<[Bound]>,
        ty: Option<TypeId>,
    },
    /// A trait or a trait alias.
    Trait {
        supertraits: Box<[Bound]>,
    },
    Impl {
        trait_path: Option<PathId>,
        self_type: TypeId,
        is_negative: bool,
    },
    /// A `use` or an `extern crate`.
    Imports(Vec<Import>),
    #[default]
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// `self` comes first, as a pattern `self` with a type built on [`super::TypeKind::ImplicitSelf`] if none is written.
    pub parameters: Vec<Parameter>,
    pub has_self: bool,
    pub output: Option<TypeId>,
    pub is_async: bool,
    pub is_const: bool,
    pub is_variadic: bool,
    /// The pattern of `rest: ...`.
    pub rest: Option<PatId>,
    /// Without quotes; none for Rust's own.
    pub abi: Option<Symbol>,
    pub body: Option<ExprId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub pattern: PatId,
    pub ty: TypeId,
    pub span: NodeSpan,
}

#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum FieldStyle {
    #[default]
    Record,
    Tuple,
    Unit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fields {
    pub style: FieldStyle,
    pub list: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// A tuple's field is named by its digits, and that name has the span of its type.
    pub name: Name,
    pub visibility: WrittenVisibility,
    pub ty: TypeId,
    /// From its first attribute or doc comment.
    pub span: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    /// Its id is its enum's child by this key.
    pub key: ItemKey,
    pub name: Name,
    pub fields: Fields,
    pub discriminant: Option<ExprId>,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub enum WrittenVisibility {
    #[default]
    Private,
    Public,
    /// `pub(crate)`, `pub(super)`, `pub(in a::b)`.
    Within(Box<[Symbol]>),
}

/// One leaf of a `use` tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// From the root of the tree, so the leaves of one tree share the spans of their first segments.
    /// In `a::{self}` the last segment is `self`.
    pub path: PathId,
    pub alias: Option<Name>,
    pub is_glob: bool,
    /// The leaf alone.
    pub span: NodeSpan,
}
