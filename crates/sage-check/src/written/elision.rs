//! Lifetimes that are left out where there is none to take, or where they must be shown.

use sage_ir::code::{
    Code, Function, GenericArg, GenericParameterKind, Name, NodeSpan, PathRoot, Shape, TypeId, TypeKind,
};
use sage_ir::diagnostic::{Diagnostic, Edit, Fix, FixKind, WrittenError};
use sage_resolve::{Meaning, def_info};
use sage_syntax::{Symbol, sym};
use sage_types::{declared_type, generics};

use super::Checker;
use super::mentions::{Form, Mention, mentions, mentions_in_bounds, mentions_in_path};
use crate::lints::written::nodes::{Container, container, first_byte};
use crate::{Subject, unknown};

/// What a place makes of a lifetime that is left out.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Rule {
    /// There is none to take.
    Missing,
    /// Bounds and where-clauses.
    Named,
    /// The value of an impl's associated type.
    Associated,
    /// It is a new parameter, but a path must show it.
    Shown,
}

impl<'db> Checker<'_, 'db> {
    pub(super) fn elision_in_item(&mut self) {
        let Checker { subject, .. } = *self;
        let (code, container) = (subject.code, container(subject));
        self.elision_in_generics();
        match &code.shape {
            Shape::Function(function) => self.elision_in_function(function),
            Shape::Struct(fields) => self.elision_in_type(fields.list.iter().map(|field| field.ty)),
            Shape::Enum(variants) => {
                self.elision_in_type(variants.iter().flat_map(|it| &it.fields.list).map(|it| it.ty))
            }
            Shape::TypeAlias { ty, .. } if container == Container::Scope => self.elision_in_type(ty.iter().copied()),
            Shape::TypeAlias { bounds, ty } => {
                let rule = if container == Container::Trait { Rule::Named } else { Rule::Associated };
                self.apply(rule, mentions_in_bounds(subject, bounds));
                ty.iter().for_each(|&ty| self.apply(rule, mentions(subject, ty)));
            }
            Shape::Constant { ty: Some(ty), .. } => match container {
                Container::Scope => {}
                Container::ExternBlock => self.apply(Rule::Missing, mentions(subject, *ty)),
                _ => self.elision_in_associated_constant(*ty, container),
            },
            Shape::Trait { supertraits } => self.apply(Rule::Missing, mentions_in_bounds(subject, supertraits)),
            Shape::Impl { trait_path, self_type, .. } => {
                trait_path.iter().for_each(|&path| self.apply(Rule::Shown, mentions_in_path(subject, path)));
                self.apply(Rule::Shown, mentions(subject, *self_type));
            }
            _ => {}
        }
    }

    /// Of a function pointer or `Fn(…)`.
    pub(super) fn elision_in_signature(&mut self, inputs: &[TypeId], output: Option<TypeId>) {
        let Some(first) = self.first_left_out(output) else { return };
        if !self.has_only_lifetime(inputs.iter().copied()) {
            self.report_missing_in_output(first);
        }
    }

    pub(super) fn declared_lifetimes<'n>(&mut self, names: impl IntoIterator<Item = &'n Name>) {
        for name in names.into_iter().filter(|name| name.symbol == sym::ELIDED_LIFETIME) {
            self.report(WrittenError::UnnamedLifetime { is_underscore: true }, name.span);
        }
    }

    fn elision_in_generics(&mut self) {
        let Checker { subject, .. } = *self;
        for parameter in &subject.code.generics.parameters {
            self.apply(Rule::Named, mentions_in_bounds(subject, &parameter.bounds));
            if let GenericParameterKind::Type { default: Some(ty) } | GenericParameterKind::Const { ty, .. } =
                parameter.kind
            {
                self.apply(Rule::Named, mentions(subject, ty));
            }
        }
        for predicate in &subject.code.generics.predicates {
            match &predicate.subject {
                GenericArg::Type(ty) => self.apply(Rule::Named, mentions(subject, *ty)),
                GenericArg::Lifetime(name) => self.declared_lifetimes([name]),
                GenericArg::Const(_) => {}
            }
            self.apply(Rule::Named, mentions_in_bounds(subject, &predicate.bounds));
        }
    }

    /// Of a struct, an enum or an alias. The first error has a fix for all.
    fn elision_in_type(&mut self, types: impl Iterator<Item = TypeId>) {
        let Checker { subject, .. } = *self;
        let all: Vec<Mention<'_>> = types.flat_map(|ty| mentions(subject, ty)).filter(is_left_out).collect();
        let mut fix = name_lifetime(subject.code, &all);
        for mention in &all {
            let error = Diagnostic::new(WrittenError::MissingLifetime, mark(mention));
            self.errors.push(Diagnostic { fixes: Vec::from_iter(fix.take()), ..error });
        }
    }

    /// It is `'static` if no other is in scope. In an impl it is a lint if one is.
    fn elision_in_associated_constant(&mut self, ty: TypeId, container: Container) {
        let Checker { subject: subject @ Subject { db, def, .. }, .. } = *self;
        let (hidden, shown): (Vec<_>, Vec<_>) =
            mentions(subject, ty).into_iter().partition(|mention| matches!(mention.form, Form::Hidden(_)));
        self.apply(Rule::Shown, hidden);
        if container == Container::Trait && def_info(db, def).parent.is_some_and(|it| generics(db, it).lifetimes > 0) {
            self.apply(Rule::Missing, shown);
        }
    }

    fn elision_in_function(&mut self, function: &Function) {
        let Checker { subject, .. } = *self;
        for parameter in &function.parameters {
            if function.is_async {
                if function.body.is_some() {
                    self.apply(Rule::Shown, mentions(subject, parameter.ty));
                }
                continue;
            }
            for mention in mentions(subject, parameter.ty).iter().filter(|it| it.is_in_impl_trait && is_left_out(it)) {
                let mut span = mark(mention);
                if let Form::Ampersand = mention.form {
                    span.range = (span.range.end..span.range.end).into();
                }
                self.report(WrittenError::UnnamedLifetimeInImplTrait, span);
            }
        }
        let Some(first) = self.first_left_out(function.output) else { return };
        let mut inputs = function.parameters.iter().map(|parameter| parameter.ty);
        let mut borrows = Vec::new();
        if let Some(receiver) = function.has_self.then(|| inputs.next()).flatten() {
            self.borrows_of_self(receiver, &mut borrows);
        }
        let has_one = match borrows[..] {
            [] => self.has_only_lifetime(inputs),
            [first, ref others @ ..] => others.iter().all(|&other| other.is_some() && other == first),
        };
        if !has_one {
            self.report_missing_in_output(first);
        }
    }

    /// Notes the lifetime of each reference that leads to `Self`, and says whether the type mentions that.
    fn borrows_of_self(&self, id: TypeId, found: &mut Vec<Option<Symbol>>) -> bool {
        let Subject { db, def, code, resolved, .. } = self.subject;
        match &code[id].kind {
            TypeKind::ImplicitSelf => true,
            TypeKind::Reference { lifetime, inner, .. } => {
                let leads_to_self = self.borrows_of_self(*inner, found);
                if leads_to_self {
                    found.push(lifetime.map(|name| name.symbol).filter(|&name| name != sym::ELIDED_LIFETIME));
                }
                leads_to_self
            }
            TypeKind::Macro { output: Some(inner), .. } | TypeKind::Pointer { inner, .. } => {
                self.borrows_of_self(*inner, found)
            }
            TypeKind::Path(path) => {
                let own = || def_info(db, def).parent.and_then(|owner| declared_type(db, owner).definition());
                let is_self = match resolved.path(*path).segments.last() {
                    Some(Meaning::Def(named)) => own() == Some(*named),
                    meaning => matches!(meaning, Some(Meaning::SelfType(_) | Meaning::Primitive(_))),
                };
                let written = code[*path].segments.iter().filter_map(|segment| segment.args.as_deref());
                let arguments = written.flat_map(|written| &written.args);
                let inner = arguments.filter_map(|it| if let GenericArg::Type(ty) = it { Some(*ty) } else { None });
                let qualified = if let PathRoot::Qualified { ty, .. } = code[*path].root { Some(ty) } else { None };
                inner.chain(qualified).filter(|&inner| self.borrows_of_self(inner, found)).count() > 0 || is_self
            }
            _ => false,
        }
    }

    /// Whether exactly one of the inputs has lifetimes, and all of those are one.
    fn has_only_lifetime(&self, inputs: impl Iterator<Item = TypeId>) -> bool {
        let counts = |it: &Mention<'_>| !it.is_in_signature && !it.is_in_impl_trait && !it.is_bound_inside;
        let lists = inputs.map(|input| mentions(self.subject, input).into_iter().filter(counts).collect::<Vec<_>>());
        let mut lists = lists.filter(|list| !list.is_empty());
        match (lists.next().as_deref(), lists.next()) {
            (Some([Mention { form: Form::Hidden(hidden), .. }]), None) => hidden.count == 1,
            (Some([first, others @ ..]), None) => {
                others.iter().all(|it| it.name().is_some() && it.name() == first.name())
            }
            _ => false,
        }
    }

    fn first_left_out(&self, output: Option<TypeId>) -> Option<NodeSpan> {
        mentions(self.subject, output?).iter().find(|mention| is_left_out(mention)).map(mark)
    }

    /// What could not be read may be the input that has the lifetime.
    fn report_missing_in_output(&mut self, span: NodeSpan) {
        let Subject { code, resolved, .. } = self.subject;
        let is_unread = |kind: &TypeKind| matches!(kind, TypeKind::Error | TypeKind::Macro { output: None, .. });
        if unknown::first_name(resolved).is_none() && !code.types.iter().any(|(_, ty)| is_unread(&ty.kind)) {
            self.report(WrittenError::MissingLifetime, span);
        }
    }

    fn apply(&mut self, rule: Rule, mentions: Vec<Mention<'_>>) {
        for mention in mentions.iter().filter(|mention| is_left_out(mention)) {
            match (rule, mention.form) {
                (Rule::Shown, Form::Hidden(hidden)) => self.report(WrittenError::HiddenLifetime, hidden.path),
                (Rule::Shown, _) => {}
                (Rule::Missing, _) | (_, Form::Hidden(_)) => self.report(WrittenError::MissingLifetime, mark(mention)),
                (Rule::Associated, Form::Ampersand) => {
                    self.report(WrittenError::UnnamedLifetimeInAssociatedType, mark(mention));
                }
                (_, form) => {
                    let is_underscore = matches!(form, Form::Underscore);
                    self.report(WrittenError::UnnamedLifetime { is_underscore }, mark(mention));
                }
            }
        }
    }
}

/// One in a function pointer or in `Fn(…)` is their own affair.
fn is_left_out(mention: &Mention<'_>) -> bool {
    !mention.is_in_signature && mention.name().is_none()
}

fn mark(mention: &Mention<'_>) -> NodeSpan {
    match mention.form {
        Form::Ampersand => first_byte(mention.span),
        Form::Hidden(hidden) => hidden.mark(),
        Form::Named(_) | Form::Underscore => mention.span,
    }
}

/// Gives a type without lifetime parameters one, and writes it wherever one is left out.
fn name_lifetime(code: &Code, left_out: &[Mention<'_>]) -> Option<Fix> {
    let declaration = match code.generics.parameters.first() {
        _ if left_out.is_empty() => return None,
        None => Edit::after(code.name?.span, "<'a>"),
        Some(first) if matches!(first.kind, GenericParameterKind::Type { .. }) => Edit::before(first.name.span, "'a, "),
        Some(_) => return None,
    };
    let uses = left_out.iter().map(|mention| mention.spelled_as("'a"));
    Some(Fix { kind: FixKind::NameLifetime, edits: [declaration].into_iter().chain(uses).collect() })
}
