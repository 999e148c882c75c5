//! Expressions and statements.

use sage_syntax::{Edition, LiteralKind, Mark, Symbol};

use super::{Assembly, AssemblyOperand, ExprId, GenericArgs, MacroCallId, Name, NodeSpan, PatId, PathId, TypeId};
use crate::id::DefId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExprKind {
    /// Missing or malformed. Its span may have no width.
    Error,
    Literal(Literal),
    Path(PathId),
    /// `_`, on the left of an assignment.
    Underscore,
    Paren(ExprId),
    Tuple(Box<[ExprId]>),
    Array(Box<[ExprId]>),
    Repeat {
        element: ExprId,
        length: ExprId,
    },
    Record(Box<Record>),
    Call {
        callee: ExprId,
        arguments: Box<[ExprId]>,
    },
    MethodCall(Box<MethodCall>),
    /// A tuple's field is named by its digits.
    Field {
        base: ExprId,
        name: Name,
    },
    Index {
        base: ExprId,
        index: ExprId,
    },
    Unary {
        operator: UnaryOperator,
        operand: ExprId,
    },
    Reference {
        operand: ExprId,
        mutable: bool,
        raw: bool,
    },
    Binary {
        operator: BinaryOperator,
        operator_span: NodeSpan,
        left: ExprId,
        right: ExprId,
    },
    /// With an operator, `+=` and the like. Without, `target` may be a tuple, array, record or call that destructures.
    Assign {
        operator: Option<BinaryOperator>,
        operator_span: NodeSpan,
        target: ExprId,
        value: ExprId,
    },
    Range {
        start: Option<ExprId>,
        end: Option<ExprId>,
        inclusive: bool,
    },
    Cast {
        operand: ExprId,
        ty: TypeId,
    },
    Try(ExprId),
    Await(ExprId),
    Block(Box<Block>),
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    /// In a condition or a guard.
    Let {
        pattern: PatId,
        value: ExprId,
        /// It decides whether the temporaries of `value` are dropped before an `else`.
        edition: Edition,
    },
    Match {
        scrutinee: ExprId,
        arms: Box<[Arm]>,
    },
    Loop {
        label: Option<Box<Name>>,
        body: ExprId,
    },
    While {
        label: Option<Box<Name>>,
        condition: ExprId,
        body: ExprId,
    },
    For {
        label: Option<Box<Name>>,
        pattern: PatId,
        iterable: ExprId,
        body: ExprId,
    },
    Break {
        label: Option<Box<Name>>,
        value: Option<ExprId>,
    },
    Continue {
        label: Option<Box<Name>>,
    },
    Return(Option<ExprId>),
    Closure(Box<Closure>),
    /// Without an `output` the macro could not be expanded, and may have done anything.
    Macro {
        call: MacroCallId,
        output: Option<ExprId>,
    },
    FormatArgs(Box<FormatArgs>),
    /// `offset_of!`: a `usize`.
    OffsetOf {
        ty: TypeId,
        fields: Box<[Name]>,
    },
    /// `asm!` or `naked_asm!`.
    Assembly(Box<Assembly>),
    /// Unstable or broken syntax: the operands are ordinary expressions, and the whole has no known type.
    Opaque(Box<[ExprId]>),
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    Bool(bool),
    /// As written, with its quotes or suffix.
    Token(LiteralKind, Symbol),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub path: PathId,
    pub fields: Box<[FieldInit]>,
    pub base: Option<ExprId>,
    /// Whether there is a `..`, with or without a base, or a syntax error that may hide fields.
    pub has_rest: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldInit {
    pub name: Name,
    /// In shorthand, a path with the same span as `name`.
    pub value: ExprId,
    pub shorthand: bool,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MethodCall {
    pub receiver: ExprId,
    pub name: Name,
    pub generic_args: Option<GenericArgs>,
    pub arguments: Box<[ExprId]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub kind: BlockKind,
    /// `async move`
    pub is_move: bool,
    /// It decides when the temporaries of the tail are dropped, and how an `async` block captures.
    pub edition: Edition,
    pub label: Option<Name>,
    /// With what macros in statement position gave.
    pub statements: Box<[Statement]>,
    pub tail: Option<ExprId>,
    /// The anonymous module of the block's items, if it has any.
    pub scope: Option<DefId>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Plain,
    Unsafe,
    Const,
    Async,
    Try,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatementKind {
    Let {
        pattern: PatId,
        ty: Option<TypeId>,
        value: Option<ExprId>,
        otherwise: Option<ExprId>,
        /// `super let`, with which `pin!` gives a variable the scope of a temporary.
        is_super: bool,
    },
    Expr {
        expr: ExprId,
        semicolon: bool,
    },
    /// An item stands here. If it is a macro, `expansions` are the marks of its calls in this body: what they name
    /// is looked up among the locals as they are at this point.
    Item {
        expansions: Vec<Mark>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arm {
    pub pattern: PatId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closure {
    /// The lifetimes of a `for<…>` before it.
    pub binder: Box<[Name]>,
    pub parameters: Box<[ClosureParameter]>,
    pub output: Option<TypeId>,
    pub body: ExprId,
    pub is_async: bool,
    pub is_move: bool,
    /// From 2021 on it captures places, and before that whole variables.
    pub edition: Edition,
    /// Up to the end of the parameters or the return type.
    pub head: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClosureParameter {
    pub pattern: PatId,
    pub ty: Option<TypeId>,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatArgs {
    /// Those written after the string, then a path for each name that the string captures. All are borrowed.
    pub arguments: Box<[ExprId]>,
    pub placeholders: Box<[Placeholder]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placeholder {
    pub argument: ExprId,
    /// The name of a trait in `core::fmt`; for a width or a precision, which is a `usize`, none.
    pub format_trait: Option<Symbol>,
    pub span: NodeSpan,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOperator {
    Deref,
    Not,
    Negate,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl ExprKind {
    /// Visits each expression that stands directly in this one. Those in its types and patterns are left out.
    pub fn for_each_child(&self, mut visit: impl FnMut(ExprId)) {
        use ExprKind::*;
        match self {
            Error | Literal(_) | Path(_) | Underscore | Continue { .. } | OffsetOf { .. } => {}
            Paren(only) | Try(only) | Await(only) | Field { base: only, .. } | Let { value: only, .. } => visit(*only),
            Unary { operand, .. } | Reference { operand, .. } | Cast { operand, .. } => visit(*operand),
            Loop { body, .. } => visit(*body),
            Closure(closure) => visit(closure.body),
            Return(value) | Break { value, .. } | Macro { output: value, .. } => value.iter().copied().for_each(visit),
            Tuple(all) | Array(all) | Opaque(all) => all.iter().copied().for_each(visit),
            Assembly(assembly) => assembly.operands.iter().flat_map(AssemblyOperand::values).for_each(visit),
            FormatArgs(format) => format.arguments.iter().copied().for_each(visit),
            Repeat { element: first, length: second }
            | Index { base: first, index: second }
            | Binary { left: first, right: second, .. }
            | Assign { target: first, value: second, .. }
            | While { condition: first, body: second, .. }
            | For { iterable: first, body: second, .. } => [*first, *second].into_iter().for_each(visit),
            Range { start, end, .. } => start.iter().chain(end).copied().for_each(visit),
            If { condition, then, otherwise } => [*condition, *then].into_iter().chain(*otherwise).for_each(visit),
            Record(record) => record.fields.iter().map(|field| field.value).chain(record.base).for_each(visit),
            Call { callee, arguments } => [callee].into_iter().chain(arguments).copied().for_each(visit),
            MethodCall(call) => [&call.receiver].into_iter().chain(&call.arguments).copied().for_each(visit),
            Match { scrutinee, arms } => {
                visit(*scrutinee);
                arms.iter().flat_map(|arm| arm.guard.into_iter().chain([arm.body])).for_each(visit);
            }
            Block(block) => {
                let parts = block.statements.iter().flat_map(|statement| match statement.kind {
                    StatementKind::Let { value, otherwise, .. } => [value, otherwise],
                    StatementKind::Expr { expr, .. } => [Some(expr), None],
                    StatementKind::Item { .. } => [None, None],
                });
                parts.chain([block.tail]).flatten().for_each(visit);
            }
        }
    }
}
