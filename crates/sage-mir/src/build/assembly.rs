//! Inline assembly reads its inputs, writes its outputs, and may then jump to a label.

use sage_ir::code::{Assembly, NodeSpan, OperandKind};

use super::Builder;
use crate::graph::*;

impl Builder<'_, '_> {
    pub(super) fn assembly(&mut self, assembly: &Assembly, span: NodeSpan) -> Rvalue {
        let kinds = || assembly.operands.iter().map(|operand| operand.kind);
        let mut outputs = Vec::new();
        for kind in kinds() {
            let OperandKind::Register { input, output, .. } = kind else { continue };
            if let Some(value) = input.filter(|_| input != output) {
                self.operand(value);
            }
            if let Some(expr) = output {
                let place = self.place(expr);
                if input == output {
                    self.computed(self.ty(place), Rvalue::Use(Operand::Copy(place)), span, Origin::Other);
                }
                outputs.push(place);
            }
        }
        for place in outputs {
            self.assign(place, Rvalue::Use(Operand::UNKNOWN), span, Origin::Assignment);
        }
        for kind in kinds() {
            let OperandKind::Label(block) = kind else { continue };
            let end = self.target();
            self.jump_or_advance(end);
            self.operand(block);
            self.goto(end.block);
            self.resume(end.block);
        }
        Rvalue::Use(Operand::UNKNOWN)
    }
}
