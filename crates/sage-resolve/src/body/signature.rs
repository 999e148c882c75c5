//! Walks an item's generics, types and bounds.

use sage_ir::code::*;
use sage_ir::diagnostic::{Diagnostic, NameError, Usage};
use sage_syntax::sym;

use super::names::Names;

use super::ribs::Rib;
use crate::Tick;

impl<'a> Names<'a> {
    pub(super) fn item(&mut self) {
        let code = self.code;
        self.generics(&code.generics);
        match &code.shape {
            Shape::Function(function) => {
                function
                    .parameters
                    .iter()
                    .map(|parameter| parameter.ty)
                    .chain(function.output)
                    .for_each(|ty| self.ty(ty));
                // Without a body the patterns mean nothing, and a signature should not depend on their names.
                if let Some(body) = function.body {
                    let patterns = function.parameters.iter().map(|parameter| parameter.pattern);
                    patterns.chain(function.rest).for_each(|pattern| self.bind(pattern));
                    self.expr(body);
                }
            }
            Shape::Struct(fields) => self.fields(fields),
            Shape::Enum(variants) => {
                for variant in variants {
                    self.fields(&variant.fields);
                    variant.discriminant.iter().for_each(|value| self.expr(*value));
                }
            }
            Shape::Constant { ty, value } => {
                ty.iter().for_each(|ty| self.ty(*ty));
                value.iter().for_each(|value| self.expr(*value));
            }
            Shape::TypeAlias { bounds, ty } => {
                self.bounds(bounds);
                ty.iter().for_each(|ty| self.ty(*ty));
            }
            Shape::Trait { supertraits } => self.bounds(supertraits),
            Shape::Impl { trait_path, self_type, .. } => {
                trait_path.iter().for_each(|path| self.path(*path, Usage::Trait));
                self.ty(*self_type);
            }
            Shape::Imports(imports) => imports.iter().for_each(|import| self.import(import)),
            Shape::Other => {}
        }
    }

    fn fields(&mut self, fields: &Fields) {
        fields.list.iter().for_each(|field| self.ty(field.ty));
    }

    fn generics(&mut self, generics: &'a Generics) {
        for parameter in &generics.parameters {
            self.bounds(&parameter.bounds);
            match parameter.kind {
                GenericParameterKind::Lifetime => {}
                GenericParameterKind::Type { default } => default.iter().for_each(|ty| self.ty(*ty)),
                GenericParameterKind::Const { ty, default } => {
                    self.ty(ty);
                    default.iter().for_each(|value| self.expr(*value));
                }
            }
        }
        for predicate in &generics.predicates {
            self.scoped(Some(Rib::Lifetimes(&predicate.binder)), |this| {
                this.generic_arg(&predicate.subject);
                this.bounds(&predicate.bounds);
            });
        }
    }

    fn bounds(&mut self, bounds: &'a [Bound]) {
        for bound in bounds {
            match bound {
                Bound::Trait { binder, path, .. } => {
                    self.scoped(Some(Rib::Lifetimes(binder)), |this| this.path(*path, Usage::Trait))
                }
                Bound::Lifetime(name) => self.lifetime(name),
                Bound::Captures(names) => names.iter().for_each(|name| self.lifetime(name)),
            }
        }
    }

    pub(super) fn ty(&mut self, id: TypeId) {
        match &self.code[id].kind {
            TypeKind::Error | TypeKind::Infer | TypeKind::Never | TypeKind::ImplicitSelf => {}
            TypeKind::Path(path) => self.path(*path, Usage::Type),
            TypeKind::Tuple(all) => all.iter().for_each(|ty| self.ty(*ty)),
            TypeKind::Reference { lifetime, inner, .. } => {
                lifetime.iter().for_each(|name| self.lifetime(name));
                self.ty(*inner);
            }
            TypeKind::Pointer { inner, .. } | TypeKind::Slice(inner) => self.ty(*inner),
            TypeKind::Array { element, length } => {
                self.ty(*element);
                self.expr(*length);
            }
            TypeKind::Function(function) => self.scoped(Some(Rib::Lifetimes(&function.binder)), |this| {
                function.parameters.iter().chain(&function.output).for_each(|ty| this.ty(*ty));
            }),
            TypeKind::Dyn(bounds) | TypeKind::Impl(bounds) => self.bounds(bounds),
            TypeKind::Macro { output, .. } => output.iter().for_each(|ty| self.ty(*ty)),
        }
    }

    pub(super) fn generic_args(&mut self, args: &'a GenericArgs) {
        args.args.iter().for_each(|arg| self.generic_arg(arg));
        for constraint in &args.constraints {
            constraint.args.iter().for_each(|args| self.generic_args(args));
            constraint.equals.iter().for_each(|ty| self.ty(*ty));
            self.bounds(&constraint.bounds);
        }
    }

    fn generic_arg(&mut self, arg: &GenericArg) {
        match *arg {
            GenericArg::Lifetime(name) => self.lifetime(&name),
            GenericArg::Const(value) => self.expr(value),
            GenericArg::Type(ty) => match self.code[ty].kind {
                TypeKind::Path(path) => self.path(path, Usage::TypeOrConstant),
                _ => self.ty(ty),
            },
        }
    }

    fn lifetime(&mut self, name: &Name) {
        if matches!(name.symbol, sym::STATIC_LIFETIME | sym::ELIDED_LIFETIME) {
            return;
        }
        let bound = self.ribs.without_locals().find_map(|rib| match rib {
            Rib::Lifetimes(binder) => binder.iter().find(|bound| bound.symbol == name.symbol),
            _ => None,
        });
        match bound
            .map(|bound| Tick::Here(bound.span))
            .or_else(|| self.generic_named(name.symbol, false).map(Tick::Generic))
        {
            Some(tick) => self.resolved.ticks.push((*name, tick)),
            None => self.report(Diagnostic::new(NameError::UndeclaredLifetime { name: name.symbol }, name.span)),
        }
    }
}
