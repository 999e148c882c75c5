//! The operands of inline assembly. Whether their types suit their registers is asked later.

use sage_ir::code::{Assembly, ExprId, OperandKind};
use sage_ir::diagnostic::{AssemblyError, Diagnostic};

use super::{Expected, Inferer};
use crate::ty::{Head, Ty};

impl Inferer<'_> {
    pub(super) fn assembly(&mut self, assembly: &Assembly) -> Ty {
        for operand in &assembly.operands {
            match operand.kind {
                OperandKind::Register { input, output, .. } => {
                    if let Some(value) = input.filter(|_| input != output) {
                        self.assembly_input(value);
                    }
                    if let Some(place) = output {
                        let ty = self.expr(place, Expected::Nothing);
                        if !self.is_place(place) {
                            let error = Diagnostic::new(AssemblyError::OutputIsNoPlace, self.code[place].span);
                            self.report_about(&[ty], error);
                        }
                    }
                }
                OperandKind::Const(value) | OperandKind::Symbol(value) => _ = self.expr(value, Expected::Nothing),
                OperandKind::Label(block) => self.coerced(block, Ty::UNIT),
            }
            // The block of a label need not be reached.
            self.flow.diverges = false;
        }
        if assembly.diverges { Ty::NEVER } else { Ty::UNIT }
    }

    /// A reference goes in as a raw pointer.
    fn assembly_input(&mut self, value: ExprId) {
        let ty = self.expr(value, Expected::Nothing);
        let ty = self.settled(ty);
        if let Head::Reference { mutable } = ty.head() {
            self.coerce(value, ty, Ty::new(Head::Pointer { mutable }, ty.arguments()));
        }
    }
}
