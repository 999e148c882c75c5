//! Fields, indexing and `*`.

use sage_ir::code::{ExprId, ExprKind, Name, NodeSpan, TypeId, UnaryOperator};
use sage_ir::diagnostic::{Diagnostic, Edit, FixKind, FormError, Noun, TraitError, TypeError};
use sage_resolve::{DefKind, is_visible, std_item};

use super::report::with_nearest;
use super::{Expected, Inferer, Reason};
use crate::body::{AdjustmentKind, FieldTarget, Target};
use crate::item::fields;
use crate::lookup::{Found, Probe, Steps};
use crate::solve::Evaluation;
use crate::ty::{Head, Ty};
use crate::words::noun_of;

impl Inferer<'_> {
    pub(super) fn is_place(&self, expr: ExprId) -> bool {
        match self.code[expr].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => self.is_place(inner),
            ExprKind::Unary { operator, .. } => operator == UnaryOperator::Deref,
            ExprKind::Path(_) | ExprKind::Field { .. } | ExprKind::Index { .. } => true,
            _ => false,
        }
    }

    /// Whether an inferred expression is a variable, a static, what a pointer points to, or a part of one of those.
    pub(super) fn has_address(&self, expr: ExprId) -> bool {
        match self.code[self.code.unwrapped(expr)].kind {
            ExprKind::Path(path) => {
                self.body.path(path).is_none_or(|def| self.solver.items.info(def).kind == DefKind::Static)
            }
            ExprKind::Field { base, .. } | ExprKind::Index { base, .. } => {
                self.has_address(base) || self.body.adjustments.iter().rev().any(|(adjusted, _)| *adjusted == base)
            }
            _ => self.is_place(expr),
        }
    }

    pub(super) fn field(&mut self, base: ExprId, name: Name) -> Ty {
        let ty = self.expr(base, Expected::Nothing);
        let ty = self.known(ty, self.code[base].span);
        let mut steps = Steps::new(ty);
        let mut private = None;
        loop {
            let step = steps.last();
            match self.own_field(step, name) {
                Ok(Some((target, ty, true))) => {
                    self.note_steps(base, &steps.list);
                    self.note_target(name.span, target);
                    return ty;
                }
                Ok(hidden) => private = private.or(hidden.map(|(target, ty, _)| (target, ty, step))),
                Err(()) => return Ty::UNKNOWN,
            }
            if !self.solver.extend_steps(&mut steps) {
                break;
            }
        }
        match private {
            _ if !steps.is_complete => {
                self.demand_known_end(&steps, self.code[base].span);
                if steps.is_circular() {
                    self.report_no_field(ty, name, steps);
                }
            }
            Some((target, ty, owner)) => {
                self.note_target(name.span, target);
                if !self.report_private_field(owner, name) {
                    return ty;
                }
            }
            None => self.report_no_field(ty, name, steps),
        }
        Ty::UNKNOWN
    }

    /// Unlike a field expression, it looks through no pointer.
    pub(super) fn offset_of(&mut self, container: TypeId, names: &[Name], span: NodeSpan) -> Ty {
        let mut ty = self.written_type(container);
        for &name in names {
            let owner = self.known(ty, name.span);
            match self.own_field(owner, name) {
                Ok(Some((target, field, is_visible))) => {
                    self.note_target(name.span, target);
                    if !is_visible {
                        self.report_private_field(owner, name);
                    }
                    self.require_sized(field, span);
                    ty = field;
                }
                Ok(None)
                    if !owner.is_unknown()
                        && owner.definition().is_none_or(|def| noun_of(self.db, def) != Noun::Enum) =>
                {
                    let error = TypeError::NoField { name: name.symbol, ty: self.show(owner) };
                    self.report_about(&[owner], Diagnostic::new(error, name.span));
                    break;
                }
                _ => return Ty::UNKNOWN,
            }
        }
        Ty::usize()
    }

    fn report_private_field(&mut self, owner: Ty, name: Name) -> bool {
        let noun = owner.definition().map_or(Noun::Type, |def| noun_of(self.db, def));
        let error = TypeError::PrivateField { name: name.symbol, noun, owner: self.show(owner), in_record: false };
        self.report_private(name, Diagnostic::new(error, name.span))
    }

    /// For steps that may have ended at a variable, for which rustc does not wait, or have gone in a circle.
    pub(super) fn demand_known_end(&mut self, steps: &Steps, span: NodeSpan) {
        let last = steps.last();
        if last.is_open() {
            self.known(last, span);
        } else if steps.is_circular() {
            self.report_about(&[last], Diagnostic::new(FormError::EndlessDereference { ty: self.show(last) }, span));
        }
    }

    /// A field of this very type, its type, and whether it can be named here. The error is that it could not be told.
    fn own_field(&mut self, ty: Ty, name: Name) -> Result<Option<(Target, Ty, bool)>, ()> {
        match ty.head() {
            Head::Adt(owner) => {
                let fields = fields(self.db, owner);
                let Some(index) = fields.position(name.symbol) else {
                    return if fields.is_certain { Ok(None) } else { Err(()) };
                };
                if !fields.is_certain {
                    self.doubt();
                }
                let (field, target) =
                    (fields.list[index], FieldTarget { owner, index: index as u32, name: name.symbol });
                let is_visible = is_visible(self.db, field.visibility, self.scope);
                Ok(Some((Target::Field(target), self.solver.instantiate(field.ty, ty.arguments()), is_visible)))
            }
            Head::Tuple => {
                let digits = Some(name.symbol.as_str()).filter(|digits| digits.len() == 1 || !digits.starts_with('0'));
                let element = digits.and_then(|digits| ty.arguments().get(digits.parse::<usize>().ok()?));
                Ok(element.map(|&element| (Target::TupleField, element, true)))
            }
            _ => Ok(None),
        }
    }

    fn report_no_field(&mut self, ty: Ty, name: Name, mut steps: Steps) {
        let (shown, symbol, snapshot) = (self.show(ty), name.symbol, self.solver.snapshot());
        let method = Probe::new(&mut self.solver, self.def, self.scope, name).method(&mut steps);
        self.solver.rollback(snapshot);
        let diagnostic = match (method, ty.head()) {
            (Found::Pick(_), _) => Diagnostic::new(TypeError::MethodAsField { name: symbol, ty: shown }, name.span)
                .with_fix(FixKind::CallMethod, Edit::replace(name.span, format!("{symbol}()"))),
            (_, Head::Primitive(_) | Head::Variable(..)) => {
                Diagnostic::new(TypeError::FieldOfPrimitive { ty: shown }, name.span)
            }
            _ => {
                let owners = steps.list.iter().filter_map(|step| step.ty.definition());
                let all = owners.flat_map(|owner| &fields(self.db, owner).list);
                let names =
                    all.filter(|field| is_visible(self.db, field.visibility, self.scope)).map(|field| field.name);
                let diagnostic = Diagnostic::new(TypeError::NoField { name: symbol, ty: shown }, name.span);
                with_nearest(diagnostic, name, Noun::Field, names)
            }
        };
        if self.report_about(&[ty], diagnostic) {
            self.note_target(name.span, Target::Missing);
        }
    }

    pub(super) fn index(&mut self, id: ExprId, base: ExprId, index: ExprId) -> Ty {
        let (lang, ty) = (self.solver.lang, self.expr(base, Expected::Nothing));
        let index_type = self.expr(index, Expected::Nothing);
        let (ty, index_type) = (self.known(ty, self.code[base].span), self.settled(index_type));
        if self.is_negative_literal(index) && self.is_sequence(ty) {
            self.report(Diagnostic::new(FormError::NegativeIndex { ty: self.show(ty) }, self.code[index].span));
            self.poison(index_type);
            return Ty::UNKNOWN;
        }
        let mut steps = Steps::new(ty);
        loop {
            let step = steps.last();
            if matches!(step.head(), Head::Array | Head::Slice)
                && index_type.is_integer()
                && self.unify(index_type, Ty::usize())
            {
                self.note_steps(base, &steps.list);
                return step.first();
            }
            let wanted = self.fresh();
            let goal = Ty::implements(lang.index, &[step, wanted]);
            match self.solver.evaluate(goal) {
                Evaluation::Fails if self.solver.extend_steps(&mut steps) => continue,
                Evaluation::Fails if steps.is_complete => {
                    let error = TraitError::NotIndexable { ty: self.show(ty) };
                    if self.report_about(&[ty], Diagnostic::new(error, self.brackets(id, base))) {
                        return Ty::UNKNOWN;
                    }
                }
                outcome if outcome.may_hold() && !step.is_open() => {
                    self.note_steps(base, &steps.list);
                    self.note_callee(id, lang.index_method, &[step, wanted]);
                    self.require(goal, self.code[index].span, Reason::Index);
                    if !self.coerce(index, index_type, wanted) {
                        self.report_mismatch(self.code[index].span, wanted, index_type);
                    }
                    return self.solver.associated(lang.index_output, &[step, wanted]);
                }
                _ => self.demand_known_end(&steps, self.code[base].span),
            }
            self.poison(index_type);
            return Ty::UNKNOWN;
        }
    }

    fn is_negative_literal(&self, expr: ExprId) -> bool {
        matches!(self.code[self.code.unwrapped(expr)].kind, ExprKind::Unary { operator: UnaryOperator::Negate, operand }
            if matches!(self.code[operand].kind, ExprKind::Literal(_)))
    }

    fn is_sequence(&self, ty: Ty) -> bool {
        match ty.without_references().head() {
            Head::Adt(def) => Some(def) == std_item(self.db, self.def.krate, &["alloc", "vec", "Vec"]),
            head => matches!(head, Head::Array | Head::Slice),
        }
    }

    fn brackets(&self, id: ExprId, base: ExprId) -> NodeSpan {
        let (mut whole, base) = (self.code[id].span, self.code[base].span);
        if whole.expansion == base.expansion {
            whole.range.start = base.range.end;
        }
        whole
    }

    pub(super) fn dereferenced(&mut self, id: ExprId, ty: Ty) -> Ty {
        if let Head::Pointer { .. } = ty.head() {
            return ty.first();
        }
        match self.solver.dereference(ty) {
            Ok(step) => {
                if step.through != Some(AdjustmentKind::Deref) {
                    self.note_callee(id, self.solver.lang.deref_method, &[ty]);
                }
                return step.ty;
            }
            Err(Evaluation::Fails) => {
                let error = TraitError::NotDereferenceable { ty: self.show(ty) };
                self.report_about(&[ty], Diagnostic::new(error, self.code[id].span));
            }
            Err(_) => {}
        }
        Ty::UNKNOWN
    }
}
