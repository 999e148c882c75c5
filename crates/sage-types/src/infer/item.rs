//! Where inference starts, for each kind of item.

use sage_ir::code::{Function, GenericParameterKind, Shape};
use sage_resolve::Primitive;

use super::control::Flow;
use super::{Inferer, Reason};
use crate::item::{declared_type, discriminant_type, lang_type};
use crate::solve::Defining;
use crate::ty::{Head, Ty};

impl Inferer<'_> {
    pub(super) fn item(&mut self) {
        let code = self.code;
        self.generic_parameters();
        match &code.shape {
            Shape::Function(function) => self.function(function),
            Shape::Constant { ty, value } => {
                let ty = ty.map_or(Ty::UNKNOWN, |ty| self.written_type(ty));
                let ty = self.unless_unsized(ty);
                self.body.output = ty;
                value.iter().for_each(|&value| self.coerced(value, ty));
            }
            Shape::Struct(fields) => {
                fields.list.iter().for_each(|field| _ = self.lower(|lowerer| lowerer.ty(field.ty)))
            }
            Shape::Enum(variants) => {
                for variant in variants {
                    variant.fields.list.iter().for_each(|field| _ = self.lower(|lowerer| lowerer.ty(field.ty)));
                    if let Some(value) = variant.discriminant {
                        self.coerced(value, Ty::primitive(discriminant_type(self.db, self.def)));
                    }
                }
            }
            Shape::TypeAlias { ty, .. } => self.lower(|lowerer| {
                lowerer.own_bounds();
                ty.iter().for_each(|&ty| _ = lowerer.ty(ty));
            }),
            Shape::Trait { .. } => _ = self.lower(|lowerer| lowerer.own_bounds()),
            Shape::Impl { trait_path, self_type, .. } => {
                let subject = *declared_type(self.db, self.def);
                self.lower(|lowerer| {
                    lowerer.ty(*self_type);
                    trait_path.map(|path| lowerer.trait_reference(path, subject))
                });
            }
            Shape::Imports(_) | Shape::Other => {}
        }
        self.constants_in_types();
    }

    fn generic_parameters(&mut self) {
        if !self.generics.has_predicates {
            return;
        }
        let code = self.code;
        self.report_twin_bounds();
        self.lower(|lowerer| {
            lowerer.predicates();
            lowerer.defaults();
            for parameter in &code.generics.parameters {
                if let GenericParameterKind::Const { ty, .. } = parameter.kind {
                    lowerer.ty(ty);
                }
            }
        });
    }

    fn function(&mut self, function: &Function) {
        for parameter in &function.parameters {
            let ty = self.written_type(parameter.ty);
            self.parameter(parameter.pattern, ty);
        }
        let (output, opaques) = self.lower(|lowerer| lowerer.written_output(function));
        let Some(body) = function.body else { return };
        if let Some(rest) = function.rest {
            self.pattern(rest, lang_type(self.db, self.def.krate, "va_list", &[]));
        }
        self.solver.table.defining = Some(Defining { function: self.def, opaque_count: opaques.len() });
        let output = self.solver.normalise(output);
        let output_span = function.output.map(|output| self.code[output].span);
        self.body.hidden = opaques.iter().map(|opaque| opaque.ty).collect();
        if function.is_async {
            let future = self.declare_closure(body, None);
            self.body.hidden.push(self.with_generics(Head::Future(future), output));
        }
        for &predicate in opaques.iter().flat_map(|opaque| &opaque.bounds) {
            let goal = self.solver.normalise(predicate);
            self.require(goal, output_span.unwrap_or_default(), Reason::Other);
        }
        let output = self.unless_unsized(output);
        (self.flow.output, self.body.output) = (Some(output), output);
        self.flow.written_output = output_span.map(|span| (body, span));
        self.returned(body, output);
    }

    /// No value can have a type without a size. That is reported at the type, so nothing is expected of the value.
    fn unless_unsized(&self, ty: Ty) -> Ty {
        if matches!(ty.head(), Head::Dyn | Head::Slice | Head::Primitive(Primitive::Str)) { Ty::UNKNOWN } else { ty }
    }

    fn constants_in_types(&mut self) {
        self.flow = Flow::default();
        let time = self.obligations.time();
        while let Some((expr, ty)) = self.notes.constants.pop() {
            if self.body.exprs[expr.index()].is_none() {
                self.coerced(expr, ty);
            }
        }
        self.deferred.has_foreign_goals =
            self.obligations.time() > time && !self.solver.environment.predicates.is_empty();
    }
}
