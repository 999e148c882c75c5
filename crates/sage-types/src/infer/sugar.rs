//! Syntax that stands for calls of traits: `?`, `.await`, `for` and format strings.

use sage_ir::code::{ExprId, ExprKind, FormatArgs, NodeSpan, PatId};
use sage_ir::span::RelativeSpan;

use super::{Expected, Inferer, Reason};
use crate::item::{format_trait, lang_type, member_named};
use crate::solve::Evaluation;
use crate::ty::Ty;

impl Inferer<'_> {
    pub(super) fn question_mark(&mut self, id: ExprId, operand: ExprId) -> Ty {
        let (lang, ty) = (self.solver.lang, self.value(operand, Expected::Nothing));
        let ty = self.settled(ty);
        self.require(Ty::implements(lang.try_, &[ty]), self.code[id].span, Reason::TryOperand);
        self.note_call(id, Some(lang.branch), &[ty]);
        let converted = [self.flow.output.unwrap_or_default(), self.solver.associated(lang.try_residual, &[ty])];
        self.require(Ty::implements(lang.from_residual, &converted), self.ending(id, "?"), Reason::TryResidual);
        self.note_call(id, Some(lang.from_residual_method), &converted);
        let output = self.solver.associated(lang.try_output, &[ty]);
        // Its other way out diverges, so in `Err(error)?;` the value gets the fallback of `!`.
        self.deferred.diverging.push(output);
        output
    }

    pub(super) fn awaited(&mut self, id: ExprId, operand: ExprId) -> Ty {
        let (lang, ty) = (self.solver.lang, self.value(operand, Expected::Nothing));
        let ty = self.settled(ty);
        // Nearly always it is a future itself, and going by `IntoFuture` would only lead back to that.
        if !ty.is_open() && self.solver.evaluate(Ty::implements(lang.future, &[ty])) == Evaluation::Holds {
            self.note_call(id, Some(lang.poll), &[ty]);
            return self.solver.associated(lang.future_output, &[ty]);
        }
        self.require(Ty::implements(lang.into_future, &[ty]), self.ending(id, "await"), Reason::Await);
        let future = self.solver.associated(lang.into_future_future, &[ty]);
        self.note_call(id, Some(lang.into_future_method), &[ty]);
        self.note_call(id, Some(lang.poll), &[future]);
        self.solver.associated(lang.into_future_output, &[ty])
    }

    /// `?` and `.await` stand for a `match`, whose arm is coerced to what is expected even where the whole is not.
    pub(super) fn coerce_arm(&mut self, operand: ExprId, ty: Ty, expected: Expected) -> Ty {
        let inner = self.code.unwrapped(operand);
        let (ExprKind::Try(_) | ExprKind::Await(_), Some(wanted)) = (&self.code[inner].kind, expected.exact()) else {
            return ty;
        };
        if self.shallow(wanted).is_open() || self.coerce(operand, ty, wanted) {
            return if self.shallow(wanted).is_open() { ty } else { wanted };
        }
        self.report_mismatch(self.code[inner].span, wanted, ty);
        Ty::UNKNOWN
    }

    pub(super) fn for_loop(&mut self, id: ExprId, pattern: PatId, iterable: ExprId, body: ExprId) -> Ty {
        let (lang, ty) = (self.solver.lang, self.value(iterable, Expected::Nothing));
        let ty = self.settled(ty);
        self.require(Ty::implements(lang.into_iterator, &[ty]), self.code[iterable].span, Reason::For);
        let iterator = self.solver.associated(lang.iterator_type, &[ty]);
        self.note_call(id, Some(lang.into_iter), &[ty]);
        self.note_call(id, Some(lang.next), &[iterator]);
        let mut item = self.solver.associated(lang.iterator_item, &[ty]);
        // A where-clause may say more of the iterator's items than any does of the iterable's.
        if item.is_alias()
            && let Some(own_item) = member_named(self.db, lang.iterator, "Item")
        {
            item = self.solver.associated(own_item, &[iterator]);
        }
        self.pattern(pattern, item);
        self.loop_body(body)
    }

    pub(super) fn format_arguments(&mut self, id: ExprId, format: &FormatArgs) -> Ty {
        format.arguments.iter().for_each(|&argument| _ = self.expr(argument, Expected::Nothing));
        for placeholder in &format.placeholders {
            let (ty, span) = (self.body.expr(placeholder.argument), self.code[placeholder.argument].span);
            match placeholder.format_trait.map(|name| *format_trait(self.db, self.def.krate, name)) {
                Some(Some((trait_, method))) => {
                    self.require(Ty::implements(trait_, &[ty]), span, Reason::Format);
                    self.note_call(id, Some(method), &[ty]);
                }
                Some(None) => self.poison(ty),
                None if self.coerces(ty.reference(false), Ty::usize().reference(false)) => {}
                None => self.report_mismatch(span, Ty::usize(), ty),
            }
        }
        lang_type(self.db, self.def.krate, "format_arguments", &[])
    }

    /// The span of the token that an expression ends with.
    fn ending(&self, id: ExprId, token: &str) -> NodeSpan {
        let NodeSpan { expansion, range } = self.code[id].span;
        NodeSpan { expansion, range: RelativeSpan { start: range.end.saturating_sub(token.len() as u32), ..range } }
    }
}
