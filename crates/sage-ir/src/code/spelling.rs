//! Syntax that changes nothing of an item's meaning, and so has no node of its own. Only lints read it.

use sage_syntax::{Edition, Token};

use super::{ExprId, MacroCallId, Name, NodeSpan, PathId, TypeId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spelling {
    pub kind: SpellingKind,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SpellingKind {
    /// `(T)`. Of several pairs around one type, the inner ones come first.
    ParenthesizedType(TypeId),
    /// `(Trait)` in a list of bounds, with the trait's path.
    ParenthesizedBound(PathId),
    /// A block of one expression whose braces are on one line, unless it is a macro's `block` fragment.
    OneLineBlock(ExprId),
    /// A run of `;` that end no statement.
    StraySemicolons { is_several: bool },
    /// The `;` that ends the output of a macro which is called for an expression.
    TrailingSemicolon(MacroCallId),
    /// The `...` of a range pattern.
    Ellipsis(Edition),
    /// A trait object without `dyn` that is more than a path: `A + B` or `for<'a> A<'a>`.
    BareObject(Edition),
    /// An `extern` that names no ABI.
    ImplicitAbi,
    /// The visibility of a `const _`.
    VisibilityOfUnnamed,
    /// The name of a parameter in the type of a function pointer.
    ParameterName(Name),
    /// A `for<…>`, with its lifetimes.
    Binder(Box<[Name]>),
    /// A named format argument that a placeholder refers to by position. `gap` is where a plain `{}` lacks the name.
    NamedArgumentByPosition { name: Name, gap: Option<NodeSpan> },
    /// A string literal of `asm!` or `naked_asm!`.
    AssemblyTemplate { literal: Token, options: AssemblyOptions },
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct AssemblyOptions {
    pub is_naked: bool,
    /// `options(raw)`: braces are no placeholders.
    pub is_raw: bool,
    pub has_att_syntax: bool,
}
