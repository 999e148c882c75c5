//! What inference found in one item's code. It holds only relative spans, and no inference variables.

use sage_ir::code::{ExprId, Id, NodeSpan, PatId, PathId, TypeId};
use sage_ir::diagnostic::{Diagnostic, Unchecked};
use sage_ir::id::DefId;
use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use crate::instance::Instance;
use crate::item::{AnonymousConstant, Lang};
use crate::limit::Limit;
use crate::ty::{ClosureId, Ty};

/// The ids in it are those of the item's `resolved_body`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypedBody {
    pub(crate) exprs: Vec<Option<Ty>>,
    pub(crate) pats: Vec<Option<Ty>>,
    pub(crate) types: Vec<Option<Ty>>,
    /// Sorted by [`span_order`].
    pub(crate) targets: Vec<(NodeSpan, Target)>,
    /// Sorted by expression, and then in the order in which they apply.
    pub(crate) adjustments: Vec<(ExprId, Adjustment)>,
    /// Sorted by pattern, outermost first.
    pub(crate) peeled: Vec<(PatId, Ty)>,
    /// The variables that are bound by reference, with whether that is `&mut`. Sorted.
    pub(crate) reference_bindings: Vec<(PatId, bool)>,
    /// The item that each path in an expression or a pattern names.
    pub(crate) paths: Vec<Option<DefId>>,
    /// The method that an overloaded operator, `*`, index or call stands for. Sorted.
    pub(crate) callees: Vec<(ExprId, Instance)>,
    /// In the order of their ids.
    pub closures: Vec<TypedClosure>,
    /// What a function's body returns, with its hidden types, or the type of a constant.
    pub output: Ty,
    /// What each opaque type in the function's output stands for.
    pub hidden: Vec<Ty>,
    pub postponed: Vec<Postponed>,
    /// The casts that are no coercions. Whether they are allowed is not asked here.
    pub conversions: Vec<ExprId>,
    /// The array lengths and const arguments that have no value.
    pub unevaluated: Vec<AnonymousConstant>,
    /// What overloaded operators, derefs and indexing, `?`, `for`, `.await` and format placeholders call.
    pub implicit_calls: Vec<(ExprId, Instance)>,
    /// The members that were found only because their trait is in scope, each after the module or block that asked.
    pub extensions: Vec<(DefId, DefId)>,
    /// Type errors. Those of syntax, macros and names are in the resolved body.
    pub diagnostics: Vec<Diagnostic>,
    /// Where something could not be told, so that an error may have gone unseen.
    pub unchecked: Vec<Unchecked>,
    /// Set if that may be why.
    pub limit: Option<Limit>,
    /// Few bodies have any.
    pub lint_notes: Option<Box<LintNotes>>,
}

/// What lints need to know of the course of inference, which the finished types do not show.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LintNotes {
    /// The expressions, and the names of methods, with a type that only the fallback of `!` settled. The number tells
    /// such types apart.
    pub fallen_back: Vec<(NodeSpan, u32)>,
    /// A goal that would not hold if that fallback were `!` and not `()`.
    pub needs_unit: Option<Ty>,
    /// The names of the methods that were called on a raw pointer before its target's type was known.
    pub calls_on_unknown_pointers: Vec<NodeSpan>,
}

/// A closure, an async block, or the body of an `async fn`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct TypedClosure {
    pub expr: ExprId,
    /// Set where a bound on it says so. Otherwise what it does with its captures decides.
    pub kind: Option<ClosureKind>,
    /// Whether its signature may bind more regions than it shows.
    pub may_bind_more: bool,
}

/// Each can be called in all the ways that the next can.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ClosureKind {
    Fn,
    FnMut,
    FnOnce,
}

/// A goal that was taken to hold, though that depends on what a closure, a future or an opaque type holds.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Postponed {
    pub goal: Ty,
    /// The argument that has to meet it, where there is one.
    pub argument: NodeSpan,
    /// The call or the coercion that requires it.
    pub whole: NodeSpan,
}

/// What a name means where only types can tell: a method, a field, a path segment after a type, or `Item` in `Item = T`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// A function, const, associated type or variant. A member of a trait is the trait's: see [`Instance::definitions`].
    Item(Instance),
    Field(FieldTarget),
    /// A field of a tuple, which has no declaration.
    TupleField,
    /// Certainly nothing, and reported.
    Missing,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldTarget {
    /// A struct, union or variant.
    pub owner: DefId,
    pub index: u32,
    pub name: Symbol,
}

/// Something that happens to an expression's value without being written.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Adjustment {
    pub kind: AdjustmentKind,
    /// The type afterwards.
    pub ty: Ty,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum AdjustmentKind {
    /// Of a reference or a `Box`.
    Deref,
    /// Through `Deref`, or `DerefMut` where the place is then changed.
    OverloadedDeref {
        mutable: bool,
    },
    Borrow {
        mutable: bool,
    },
    /// To a raw pointer, or from `*mut` to `*const`.
    Pointer,
    Unsize,
    /// From a function or a closure, or from a safe pointer to an unsafe one.
    FunctionPointer,
}

impl ClosureKind {
    /// None unless it is one of the `Fn` or `AsyncFn` traits.
    pub fn of_trait(lang: &Lang, trait_: DefId) -> Option<ClosureKind> {
        match trait_ {
            _ if trait_ == lang.call || trait_ == lang.async_call => Some(ClosureKind::Fn),
            _ if trait_ == lang.call_mut || trait_ == lang.async_call_mut => Some(ClosureKind::FnMut),
            _ if trait_ == lang.call_once || trait_ == lang.async_call_once => Some(ClosureKind::FnOnce),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            ClosureKind::Fn => "Fn",
            ClosureKind::FnMut => "FnMut",
            ClosureKind::FnOnce => "FnOnce",
        }
    }
}

impl TypedBody {
    /// Before adjustments.
    pub fn expr(&self, id: ExprId) -> Ty {
        self.exprs.get(id.index()).copied().flatten().unwrap_or_default()
    }

    pub fn adjusted_expr(&self, id: ExprId) -> Ty {
        self.adjustments(id).last().map_or(self.expr(id), |adjustment| adjustment.ty)
    }

    /// For an identifier, the variable's type; for any other pattern, that of the value once references are peeled.
    pub fn pat(&self, id: PatId) -> Ty {
        self.pats.get(id.index()).copied().flatten().unwrap_or_default()
    }

    /// A type as written, with each `_` filled in.
    pub fn written_type(&self, id: TypeId) -> Ty {
        self.types.get(id.index()).copied().flatten().unwrap_or_default()
    }

    /// The meaning of the name with exactly this span. None where it could not be told, or needed no types.
    pub fn target(&self, name: NodeSpan) -> Option<Target> {
        let index = self.targets.binary_search_by_key(&span_order(name), |(span, _)| span_order(*span)).ok()?;
        Some(self.targets[index].1)
    }

    pub fn targets(&self) -> &[(NodeSpan, Target)] {
        &self.targets
    }

    /// Coercing `!` is left out.
    pub fn adjustments(&self, id: ExprId) -> impl DoubleEndedIterator<Item = Adjustment> {
        entries(&self.adjustments, id)
    }

    pub fn all_adjustments(&self) -> &[(ExprId, Adjustment)] {
        &self.adjustments
    }

    /// The reference types that are looked through before the pattern is matched, outermost first.
    pub fn peeled_references(&self, id: PatId) -> impl DoubleEndedIterator<Item = Ty> {
        entries(&self.peeled, id)
    }

    pub fn all_peeled(&self) -> &[(PatId, Ty)] {
        &self.peeled
    }

    /// For a variable that is bound by reference, whether that is `&mut`.
    pub fn reference_binding(&self, id: PatId) -> Option<bool> {
        entries(&self.reference_bindings, id).next()
    }

    /// The function, constant, static, struct, union or variant that a path names.
    pub fn path(&self, id: PathId) -> Option<DefId> {
        self.paths.get(id.index()).copied().flatten()
    }

    /// None for an operator, a `*`, an index or a call that is built in.
    pub fn callee(&self, id: ExprId) -> Option<Instance> {
        entries(&self.callees, id).next()
    }

    pub fn closure(&self, id: ClosureId) -> Option<TypedClosure> {
        self.closures.get(id.index as usize).copied()
    }

    pub fn expression_count(&self) -> usize {
        self.exprs.iter().flatten().count()
    }

    /// The expressions whose type is unknown, wholly or in part.
    pub fn unknown_expressions(&self) -> impl Iterator<Item = ExprId> {
        let indices = self.exprs.iter().enumerate().filter(|(_, ty)| ty.is_some_and(Ty::has_unknown));
        indices.map(|(index, _)| ExprId::from_index(index))
    }
}

pub(crate) fn span_order(span: NodeSpan) -> impl Ord {
    (span.expansion.map(|call| call.index()), span.range)
}

fn entries<N, T: Copy>(sorted: &[(Id<N>, T)], id: Id<N>) -> impl DoubleEndedIterator<Item = T> {
    let start = sorted.partition_point(|(other, _)| other.index() < id.index());
    let end = sorted.partition_point(|(other, _)| other.index() <= id.index());
    sorted[start..end].iter().map(|(_, value)| *value)
}
