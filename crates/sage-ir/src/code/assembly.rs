//! Inline assembly, as far as Rust gives it a meaning. The instructions are the assembler's concern.

use sage_syntax::Symbol;

use super::{ExprId, NodeSpan};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembly {
    pub operands: Vec<AssemblyOperand>,
    /// The names in each `clobber_abi(…)`, with its span.
    pub clobbered_abis: Vec<(Symbol, NodeSpan)>,
    pub is_naked: bool,
    pub diverges: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssemblyOperand {
    pub kind: OperandKind,
    /// The letter of each `{0:x}` that stands for it, with the placeholder's span.
    pub modifiers: Vec<(char, NodeSpan)>,
    pub span: NodeSpan,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum OperandKind {
    Register {
        register: Register,
        input: Option<ExprId>,
        /// It is the input too in `inout(reg) place`, and none for `_`.
        output: Option<ExprId>,
        is_written: bool,
        /// Written only after all inputs are read, so it may share a register with one.
        is_late: bool,
    },
    /// A `const` block that holds the written expression.
    Const(ExprId),
    Symbol(ExprId),
    Label(ExprId),
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Register {
    /// `reg`
    Class(Symbol),
    /// `"eax"`
    Explicit(Symbol),
}

impl Assembly {
    /// The first operand that is one.
    pub fn label(&self) -> Option<&AssemblyOperand> {
        self.operands.iter().find(|operand| matches!(operand.kind, OperandKind::Label(_)))
    }

    /// Whether an output goes to a place, and not to `_`.
    pub fn has_result(&self) -> bool {
        self.operands.iter().any(|operand| matches!(operand.kind, OperandKind::Register { output: Some(_), .. }))
    }
}

impl AssemblyOperand {
    /// Each of its expressions, once.
    pub fn values(&self) -> impl Iterator<Item = ExprId> {
        let values = match self.kind {
            OperandKind::Register { input, output, .. } => [input, output.filter(|_| output != input)],
            OperandKind::Const(value) | OperandKind::Symbol(value) | OperandKind::Label(value) => [Some(value), None],
        };
        values.into_iter().flatten()
    }

    pub fn is_explicit(&self) -> bool {
        matches!(self.kind, OperandKind::Register { register: Register::Explicit(_), .. })
    }
}
