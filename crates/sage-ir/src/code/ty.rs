//! Types, paths, bounds and generics, as written.

use smallvec::SmallVec;

use super::{ExprId, MacroCallId, Name, NodeSpan, PathId, TypeId};
use crate::id::CrateId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: TypeKind,
    pub span: NodeSpan,
}

/// Parentheses around a type leave no node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Error,
    Infer,
    Never,
    Path(PathId),
    /// The type of `self` where none is written.
    ImplicitSelf,
    Tuple(Box<[TypeId]>),
    Reference {
        lifetime: Option<Name>,
        mutable: bool,
        inner: TypeId,
    },
    Pointer {
        mutable: bool,
        inner: TypeId,
    },
    Slice(TypeId),
    Array {
        element: TypeId,
        length: ExprId,
    },
    Function(Box<FunctionType>),
    Dyn(Box<[Bound]>),
    Impl(Box<[Bound]>),
    Macro {
        call: MacroCallId,
        output: Option<TypeId>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionType {
    pub binder: Box<[Name]>,
    pub parameters: Box<[TypeId]>,
    pub output: Option<TypeId>,
    pub is_unsafe: bool,
    pub is_variadic: bool,
    /// Without quotes; none for Rust's own.
    pub abi: Option<sage_syntax::Symbol>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    pub root: PathRoot,
    /// `self`, `super`, `crate` and `Self` are segments. Empty only after `$crate`, a lone `::` or a syntax error.
    pub segments: SmallVec<[Segment; 1]>,
    pub span: NodeSpan,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum PathRoot {
    Plain,
    /// `::a`
    Global,
    /// `$crate::a`
    Crate(CrateId),
    /// `<T>::a` and `<T as Trait>::a`
    Qualified {
        ty: TypeId,
        as_trait: Option<PathId>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    pub name: Name,
    pub args: Option<Box<GenericArgs>>,
}

/// `Fn(A, B) -> C` is held as `Fn<(A, B), Output = C>`, with `parenthesized` set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GenericArgs {
    pub args: Box<[GenericArg]>,
    pub constraints: Box<[Constraint]>,
    pub parenthesized: bool,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GenericArg {
    Lifetime(Name),
    /// Also a lone name that turns out to be a constant.
    Type(TypeId),
    Const(ExprId),
}

/// `Item = T` or `Item: Bound`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub name: Name,
    pub args: Option<GenericArgs>,
    pub equals: Option<TypeId>,
    pub bounds: Box<[Bound]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bound {
    /// `relaxed` is the `?` of `?Sized`.
    Trait {
        binder: Box<[Name]>,
        path: PathId,
        relaxed: bool,
    },
    Lifetime(Name),
    Captures(Box<Captures>),
}

/// A `use<…>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Captures {
    pub lifetimes: Box<[Name]>,
    /// Types and constants. They are not resolved.
    pub parameters: Box<[Name]>,
    pub is_parenthesized: bool,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Generics {
    /// In the order written, lifetimes included.
    pub parameters: Vec<GenericParameter>,
    pub predicates: Vec<Predicate>,
    /// The `<…>` around the parameters.
    pub brackets: Option<NodeSpan>,
    /// The first, where a type alias has two.
    pub where_clause: Option<NodeSpan>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GenericParameter {
    pub name: Name,
    pub kind: GenericParameterKind,
    pub bounds: Box<[Bound]>,
    /// `#[may_dangle]`: an impl of `Drop` promises only to drop values of it.
    pub may_dangle: bool,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GenericParameterKind {
    Lifetime,
    Type { default: Option<TypeId> },
    Const { ty: TypeId, default: Option<ExprId> },
}

/// One clause of a `where`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Predicate {
    pub binder: Box<[Name]>,
    /// A type or a lifetime.
    pub subject: GenericArg,
    pub bounds: Box<[Bound]>,
    pub span: NodeSpan,
}
