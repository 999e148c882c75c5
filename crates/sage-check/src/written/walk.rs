//! Visits every type, path and bound of an item, and knows what each place allows.

use sage_ir::code::{
    Bound, ExprKind, Function, GenericArg, GenericArgs, GenericParameterKind, Name, PatKind, PathId, PathRoot, Shape,
    StatementKind, TypeId, TypeKind,
};
use sage_ir::diagnostic::{TypePlace, WrittenError};
use sage_resolve::Meaning;

use super::Checker;
use super::arguments::PathUse;
use super::relaxed::BoundsOf;
use crate::lints::written::nodes::{Container, container};

/// What the surroundings of a type allow in it.
#[derive(Copy, Clone)]
pub(super) struct Position<'db> {
    pub impl_trait: ImplTrait,
    /// Among the arguments of the trait of an `impl Trait`.
    pub is_in_impl_trait: bool,
    pub is_signature: bool,
    pub is_self_type: bool,
    /// False where rustc does not ask that types be well formed.
    pub is_well_formed: bool,
    /// The lifetimes of the innermost `for<…>` that declares any.
    pub binder: &'db [Name],
}

/// What an `impl Trait` would be.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum ImplTrait {
    Argument,
    Output,
    Alias,
    Forbidden(TypePlace),
}

impl<'db> Position<'db> {
    fn signature(impl_trait: ImplTrait) -> Position<'db> {
        Position {
            impl_trait,
            is_in_impl_trait: false,
            is_signature: true,
            is_self_type: false,
            is_well_formed: true,
            binder: &[],
        }
    }

    fn of(place: TypePlace) -> Position<'db> {
        Position::signature(ImplTrait::Forbidden(place))
    }

    fn in_body(place: TypePlace) -> Position<'db> {
        Position { is_signature: false, ..Position::of(place) }
    }

    fn within(self, place: TypePlace) -> Position<'db> {
        Position { impl_trait: ImplTrait::Forbidden(place), ..self }
    }

    fn under(self, binder: &'db [Name]) -> Position<'db> {
        if binder.is_empty() { self } else { Position { binder, ..self } }
    }
}

impl<'db> Checker<'_, 'db> {
    pub(super) fn item(&mut self) {
        let (code, container) = (self.subject.code, container(self.subject));
        // An alias is checked where it is used.
        let is_well_formed = !matches!(code.shape, Shape::TypeAlias { .. }) || container != Container::Scope;
        let bound = Position { is_well_formed, ..Position::of(TypePlace::Bound) };
        self.generics(bound);
        match &code.shape {
            Shape::Function(function) => self.function(function, container),
            Shape::Struct(fields) => fields.list.iter().for_each(|it| self.ty(it.ty, Position::of(TypePlace::Field))),
            Shape::Enum(variants) => {
                let fields = variants.iter().flat_map(|variant| &variant.fields.list);
                fields.for_each(|field| self.ty(field.ty, Position::of(TypePlace::Field)));
            }
            Shape::Constant { ty: Some(ty), .. } => self.inferable(*ty, Position::of(TypePlace::Constant)),
            Shape::TypeAlias { bounds, ty } => {
                self.bounds(bounds, BoundsOf::Declared, bound);
                ty.iter().for_each(|&ty| self.ty(ty, Position { impl_trait: ImplTrait::Alias, ..bound }));
            }
            Shape::Trait { supertraits } => self.bounds(supertraits, BoundsOf::Other, bound),
            Shape::Impl { trait_path, self_type, .. } => {
                let header = Position::of(TypePlace::ImplHeader);
                trait_path.iter().for_each(|&path| self.path(path, PathUse::Trait, header));
                self.ty(*self_type, Position { is_self_type: true, ..header });
            }
            _ => {}
        }
    }

    fn generics(&mut self, position: Position<'db>) {
        let generics = &self.subject.code.generics;
        self.declared_lifetimes(generics.parameters.iter().map(|parameter| &parameter.name));
        for parameter in &generics.parameters {
            // There an `impl Trait` is one more parameter, as it is among a function's inputs.
            let takes_more = matches!(self.subject.code.shape, Shape::Function(_) | Shape::Impl { .. });
            let impl_trait = if takes_more { ImplTrait::Argument } else { position.impl_trait };
            self.bounds(&parameter.bounds, BoundsOf::Declared, Position { impl_trait, ..position });
            match parameter.kind {
                GenericParameterKind::Type { default: Some(ty) } => {
                    self.ty(ty, Position { is_well_formed: false, ..position.within(TypePlace::Default) });
                }
                GenericParameterKind::Const { ty, .. } => self.ty(ty, position.within(TypePlace::Generics)),
                _ => {}
            }
        }
        for predicate in &generics.predicates {
            self.declared_lifetimes(&predicate.binder);
            let is_well_formed =
                position.is_well_formed && (predicate.binder.is_empty() || predicate.bounds.is_empty());
            let position = Position { is_well_formed, ..position };
            if let GenericArg::Type(subject) = predicate.subject {
                self.ty(subject, position);
            }
            let owner =
                if self.own_parameter(&predicate.subject).is_some() { BoundsOf::Declared } else { BoundsOf::Other };
            self.bounds(&predicate.bounds, owner, position);
        }
        self.repeated_relaxations();
    }

    fn function(&mut self, function: &Function, container: Container) {
        let position = |impl_trait| match container {
            Container::ExternBlock => Position::of(TypePlace::ForeignFunction),
            _ => Position::signature(impl_trait),
        };
        function.parameters.iter().for_each(|parameter| self.ty(parameter.ty, position(ImplTrait::Argument)));
        function.output.iter().for_each(|&output| self.inferable(output, position(ImplTrait::Output)));
    }

    /// A type that a body could tell. All the placeholders in it are one error.
    fn inferable(&mut self, id: TypeId, position: Position<'db>) {
        let start = self.errors.len();
        self.ty(id, position);
        let mut count = 0;
        let mut found = self.errors.split_off(start);
        found.retain(|error| {
            let is_placeholder = error.kind == WrittenError::PlaceholderInSignature.into();
            count += usize::from(is_placeholder);
            !is_placeholder || count == 1
        });
        self.errors.append(&mut found);
    }

    pub(super) fn expressions(&mut self) {
        let (code, in_path) = (self.subject.code, Position::in_body(TypePlace::Path));
        for (id, expr) in code.exprs.iter() {
            match &expr.kind {
                ExprKind::Path(path) => self.path(*path, PathUse::Value, in_path),
                ExprKind::Record(record) => self.path(record.path, PathUse::Value, in_path),
                ExprKind::MethodCall(call) if let Some(written) = &call.generic_args => {
                    self.method_arguments(call.name, written);
                    self.arguments(written, in_path);
                }
                ExprKind::Cast { ty, .. } | ExprKind::OffsetOf { ty, .. } => {
                    self.ty(*ty, Position::in_body(TypePlace::Cast))
                }
                ExprKind::Repeat { length, .. } => self.repeat_count(id, *length),
                ExprKind::Closure(closure) => {
                    let types = closure.parameters.iter().filter_map(|parameter| parameter.ty).chain(closure.output);
                    types.for_each(|ty| self.ty(ty, Position::in_body(TypePlace::Closure)));
                }
                ExprKind::Block(block) => {
                    for statement in &block.statements {
                        if let StatementKind::Let { ty: Some(ty), .. } = statement.kind {
                            self.ty(ty, Position::in_body(TypePlace::Variable));
                        }
                    }
                }
                _ => {}
            }
        }
        for (_, pattern) in code.pats.iter() {
            if let PatKind::Path(path) | PatKind::TupleStruct { path, .. } | PatKind::Record { path, .. } = pattern.kind
            {
                self.path(path, PathUse::Value, in_path);
            }
        }
    }

    fn ty(&mut self, id: TypeId, position: Position<'db>) {
        let Checker { subject, .. } = *self;
        let ty = &subject.code[id];
        match &ty.kind {
            TypeKind::Infer if position.is_signature => self.report(WrittenError::PlaceholderInSignature, ty.span),
            TypeKind::Error | TypeKind::Infer | TypeKind::Never | TypeKind::ImplicitSelf => {}
            TypeKind::Path(path) => {
                if position.is_self_type && matches!(subject.resolved.path(*path).segments[..], [Meaning::SelfType(_)])
                {
                    self.report(WrittenError::SelfInSelfType, ty.span);
                }
                self.path(*path, PathUse::Type, position);
                self.objects_behind_path(id, *path, position);
            }
            TypeKind::Tuple(all) => all.iter().for_each(|&inner| self.ty(inner, position)),
            TypeKind::Reference { inner, .. } | TypeKind::Pointer { inner, .. } | TypeKind::Slice(inner) => {
                self.ty(*inner, position);
            }
            TypeKind::Array { element, length } => {
                self.ty(*element, position);
                if position.is_signature && subject.code[*length].kind == ExprKind::Underscore {
                    self.report(WrittenError::PlaceholderInSignature, subject.code[*length].span);
                }
            }
            TypeKind::Function(function) => {
                self.declared_lifetimes(&function.binder);
                self.elision_in_signature(&function.parameters, function.output);
                let inside = position.within(TypePlace::FunctionPointer);
                function.parameters.iter().chain(&function.output).for_each(|&inner| self.ty(inner, inside));
            }
            TypeKind::Dyn(bounds) => {
                self.object(id, bounds, position);
                self.bounds(bounds, BoundsOf::Object, position);
            }
            TypeKind::Impl(bounds) => {
                self.impl_trait(id, bounds, position);
                self.bounds(bounds, BoundsOf::ImplTrait, Position { is_in_impl_trait: true, ..position });
            }
            TypeKind::Macro { output, .. } => output.iter().for_each(|&output| self.ty(output, position)),
        }
    }

    fn bounds(&mut self, bounds: &'db [Bound], owner: BoundsOf, position: Position<'db>) {
        self.modifiers(bounds, owner, position);
        for bound in bounds {
            let Bound::Trait { binder, path, .. } = bound else { continue };
            self.declared_lifetimes(binder);
            let last = self.subject.code[*path].segments.last().and_then(|segment| segment.args.as_deref());
            let binds = !binder.is_empty() || last.is_some_and(|written| written.parenthesized);
            let is_well_formed = position.is_well_formed && (!binds || owner == BoundsOf::Object);
            self.path(*path, PathUse::Bound, Position { is_well_formed, ..position.under(binder) });
        }
    }

    fn path(&mut self, id: PathId, usage: PathUse, position: Position<'db>) {
        let path = &self.subject.code[id];
        if let PathRoot::Qualified { ty, as_trait } = path.root {
            self.ty(ty, position.within(TypePlace::Path));
            as_trait.iter().for_each(|&path| self.path(path, PathUse::Trait, position.within(TypePlace::Path)));
        }
        self.path_arguments(id, usage, position);
        for (index, segment) in path.segments.iter().enumerate() {
            let Some(written) = &segment.args else { continue };
            let is_last = index + 1 == path.segments.len();
            self.arguments(written, if is_last { position } else { position.within(TypePlace::Path) });
        }
    }

    fn arguments(&mut self, written: &'db GenericArgs, mut position: Position<'db>) {
        let code = self.subject.code;
        if let (true, [GenericArg::Type(inputs)], [output]) =
            (written.parenthesized, &written.args[..], &written.constraints[..])
            && let TypeKind::Tuple(inputs) = &code[*inputs].kind
        {
            self.elision_in_signature(inputs, output.equals);
            position = position.within(TypePlace::FnBound);
        }
        for argument in &written.args {
            if let GenericArg::Type(ty) = argument {
                self.ty(*ty, position);
            }
        }
        let position = Position { is_in_impl_trait: false, ..position };
        for constraint in &written.constraints {
            if let Some(written) = &constraint.args {
                self.plain_arguments(constraint.name, written);
                self.arguments(written, position);
            }
            constraint.equals.iter().for_each(|&ty| self.ty(ty, position));
            self.bounds(&constraint.bounds, BoundsOf::Other, position);
        }
    }
}
