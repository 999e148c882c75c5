//! Walks an item's generics, types and bounds.

use sage_ir::code::*;
use sage_ir::diagnostic::{GenericsBan, Usage};

use super::names::Names;
use super::reach::{Bans, ConstantKind};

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
                    variant.discriminant.iter().for_each(|value| self.constant(*value, ConstantKind::Discriminant));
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
            Shape::Imports(imports) => self.imports(imports),
            Shape::Other => {}
        }
    }

    fn fields(&mut self, fields: &Fields) {
        fields.list.iter().for_each(|field| self.ty(field.ty));
    }

    fn generics(&mut self, generics: &'a Generics) {
        self.check_parameter_names();
        for (index, parameter) in generics.parameters.iter().enumerate() {
            let in_default = Bans { default_of: Some(index as u32), ..Bans::default() };
            self.bounds(&parameter.bounds);
            match parameter.kind {
                GenericParameterKind::Lifetime => {}
                GenericParameterKind::Type { default } => {
                    self.with_bans(in_default, |this| default.iter().for_each(|ty| this.ty(*ty)))
                }
                GenericParameterKind::Const { ty, default } => {
                    let ban = Some(GenericsBan::ConstParameterType);
                    self.with_bans(Bans { types: ban, others: ban, default_of: None }, |this| this.ty(ty));
                    self.with_bans(in_default, |this| {
                        default.iter().for_each(|value| this.constant(*value, ConstantKind::Argument))
                    });
                }
            }
        }
        for predicate in &generics.predicates {
            self.under_binder(&predicate.binder, |this| {
                this.generic_arg(&predicate.subject);
                this.bounds(&predicate.bounds);
            });
        }
    }

    fn under_binder(&mut self, binder: &'a [Name], walk: impl FnOnce(&mut Self)) {
        self.scoped(None, |this| {
            this.enter_binder(binder);
            walk(this);
        });
    }

    fn bounds(&mut self, bounds: &'a [Bound]) {
        for bound in bounds {
            match bound {
                Bound::Trait { binder, path, .. } => self.under_binder(binder, |this| this.path(*path, Usage::Trait)),
                Bound::Lifetime(name) => self.lifetime(name),
                Bound::Captures(list) => list.lifetimes.iter().for_each(|name| self.lifetime(name)),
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
                self.constant(*length, ConstantKind::Argument);
            }
            TypeKind::Function(function) => self.under_binder(&function.binder, |this| {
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
            GenericArg::Const(value) => self.constant(value, ConstantKind::Argument),
            GenericArg::Type(ty) => match self.code[ty].kind {
                TypeKind::Path(path) => self.path(path, Usage::TypeOrConstant),
                _ => self.ty(ty),
            },
        }
    }
}
