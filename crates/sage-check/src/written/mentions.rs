//! The places in a type that have a lifetime, whether it is written or not.

use sage_ir::code::{Bound, GenericArg, GenericArgs, Name, NodeSpan, PathId, PathRoot, Segment, TypeId, TypeKind};
use sage_ir::diagnostic::Edit;
use sage_resolve::{DefKind, Meaning, def_info};
use sage_syntax::{Symbol, sym};
use sage_types::generics;

use crate::Subject;
use crate::lints::written::nodes::first_byte;

#[derive(Copy, Clone)]
pub(crate) struct Mention<'a> {
    pub form: Form<'a>,
    /// The lifetime if it is written, and else the type that has it.
    pub span: NodeSpan,
    pub role: Role,
    /// In a function pointer or in `Fn(…)`, where a lifetime that is left out is one of their own.
    pub is_in_signature: bool,
    pub is_in_impl_trait: bool,
    /// Whether a `for<…>` inside what is searched declares it.
    pub is_bound_inside: bool,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Role {
    Reference,
    /// The `'a` of `dyn Trait + 'a`.
    ObjectBound,
    /// A generic argument, or a bound of anything else.
    Other,
}

#[derive(Copy, Clone)]
pub(crate) enum Form<'a> {
    /// `'a` or `'static`.
    Named(&'a Name),
    /// `'_`
    Underscore,
    /// A `&` alone.
    Ampersand,
    Hidden(Hidden<'a>),
}

/// A path that leaves out the lifetime arguments of its type or trait.
#[derive(Copy, Clone)]
pub(crate) struct Hidden<'a> {
    pub segment: &'a Segment,
    pub count: usize,
    pub path: NodeSpan,
}

pub(crate) fn mentions(subject: Subject<'_>, ty: TypeId) -> Vec<Mention<'_>> {
    let mut walk = Walk::new(subject);
    walk.ty(ty);
    walk.found
}

pub(crate) fn mentions_in_path(subject: Subject<'_>, path: PathId) -> Vec<Mention<'_>> {
    let mut walk = Walk::new(subject);
    walk.path(path, subject.code[path].span);
    walk.found
}

pub(crate) fn mentions_in_bounds<'a>(subject: Subject<'a>, bounds: &'a [Bound]) -> Vec<Mention<'a>> {
    let mut walk = Walk::new(subject);
    walk.bounds(bounds, subject.code.head, Role::Other);
    walk.found
}

pub(crate) fn hidden(Subject { db, code, resolved, .. }: Subject<'_>, path: PathId) -> Option<Hidden<'_>> {
    use DefKind::*;
    let meanings = &resolved.path(path).segments;
    let Meaning::Def(def) = *meanings.last()? else { return None };
    let segment = code.paths[path].segments.get(meanings.len() - 1)?;
    let mut arguments = segment.args.iter().flat_map(|args| &args.args);
    if arguments.any(|argument| matches!(argument, GenericArg::Lifetime(_)))
        || !matches!(def_info(db, def).kind, Struct(_) | Union | Enum | TypeAlias | Trait)
    {
        return None;
    }
    let count = generics(db, def).lifetimes as usize;
    (count > 0).then_some(Hidden { segment, count, path: code[path].span })
}

impl Hidden<'_> {
    pub fn spelled_as(self, lifetime: &str) -> Edit {
        let list = vec![lifetime; self.count].join(", ");
        match self.segment.args.as_deref() {
            None => Edit::after(self.segment.name.span, format!("<{list}>")),
            Some(args) if args.args.is_empty() && args.constraints.is_empty() => Edit::after(self.mark(), list),
            Some(_) => Edit::after(self.mark(), format!("{list}, ")),
        }
    }

    /// The `<` of the other arguments, or else the name.
    pub fn mark(self) -> NodeSpan {
        self.segment.args.as_deref().map_or(self.segment.name.span, |args| first_byte(args.span))
    }
}

impl Mention<'_> {
    pub fn name(&self) -> Option<Symbol> {
        if let Form::Named(name) = self.form { Some(name.symbol) } else { None }
    }

    pub fn spelled_as(&self, lifetime: &str) -> Edit {
        match self.form {
            Form::Named(_) | Form::Underscore => Edit::replace(self.span, lifetime),
            Form::Ampersand => Edit::after(first_byte(self.span), format!("{lifetime} ")),
            Form::Hidden(hidden) => hidden.spelled_as(lifetime),
        }
    }
}

struct Walk<'a> {
    subject: Subject<'a>,
    is_in_signature: bool,
    is_in_impl_trait: bool,
    binders: Vec<&'a [Name]>,
    found: Vec<Mention<'a>>,
}

impl<'a> Walk<'a> {
    fn new(subject: Subject<'a>) -> Walk<'a> {
        Walk { subject, is_in_signature: false, is_in_impl_trait: false, binders: Vec::new(), found: Vec::new() }
    }

    fn ty(&mut self, id: TypeId) {
        let ty = &self.subject.code[id];
        match &ty.kind {
            TypeKind::Reference { lifetime, inner, .. } => {
                match lifetime {
                    Some(name) => self.written(name, Role::Reference),
                    None => self.add(Form::Ampersand, ty.span, Role::Reference),
                }
                self.ty(*inner);
            }
            TypeKind::Pointer { inner, .. } | TypeKind::Slice(inner) | TypeKind::Array { element: inner, .. } => {
                self.ty(*inner)
            }
            TypeKind::Macro { output, .. } => output.iter().for_each(|output| self.ty(*output)),
            TypeKind::Tuple(all) => all.iter().for_each(|inner| self.ty(*inner)),
            TypeKind::Path(path) => self.path(*path, ty.span),
            TypeKind::Function(function) => {
                let outer = std::mem::replace(&mut self.is_in_signature, true);
                self.binders.push(&function.binder);
                function.parameters.iter().chain(&function.output).for_each(|inner| self.ty(*inner));
                self.binders.pop();
                self.is_in_signature = outer;
            }
            TypeKind::Dyn(bounds) => self.bounds(bounds, ty.span, Role::ObjectBound),
            TypeKind::Impl(bounds) => {
                let outer = std::mem::replace(&mut self.is_in_impl_trait, true);
                self.bounds(bounds, ty.span, Role::Other);
                self.is_in_impl_trait = outer;
            }
            TypeKind::Error | TypeKind::Infer | TypeKind::Never | TypeKind::ImplicitSelf => {}
        }
    }

    /// `owner` is the innermost type around them.
    fn bounds(&mut self, bounds: &'a [Bound], owner: NodeSpan, role: Role) {
        for bound in bounds {
            match bound {
                Bound::Trait { binder, path, .. } => {
                    self.binders.push(binder);
                    self.path(*path, owner);
                    self.binders.pop();
                }
                Bound::Lifetime(name) => self.written(name, role),
                Bound::Captures(list) => list.lifetimes.iter().for_each(|name| self.written(name, Role::Other)),
            }
        }
    }

    fn path(&mut self, id: PathId, owner: NodeSpan) {
        let path = &self.subject.code[id];
        if let PathRoot::Qualified { ty, as_trait } = path.root {
            self.ty(ty);
            as_trait.iter().for_each(|as_trait| self.path(*as_trait, owner));
        }
        if let Some(hidden) = hidden(self.subject, id) {
            self.add(Form::Hidden(hidden), owner, Role::Other);
        }
        path.segments.iter().filter_map(|segment| segment.args.as_deref()).for_each(|args| self.arguments(args, owner));
    }

    fn arguments(&mut self, args: &'a GenericArgs, owner: NodeSpan) {
        let outer = self.is_in_signature;
        self.is_in_signature |= args.parenthesized;
        for argument in &args.args {
            match argument {
                GenericArg::Lifetime(name) => self.written(name, Role::Other),
                GenericArg::Type(ty) => self.ty(*ty),
                GenericArg::Const(_) => {}
            }
        }
        for constraint in &args.constraints {
            constraint.args.iter().for_each(|args| self.arguments(args, owner));
            constraint.equals.iter().for_each(|ty| self.ty(*ty));
            self.bounds(&constraint.bounds, owner, Role::Other);
        }
        self.is_in_signature = outer;
    }

    fn written(&mut self, name: &'a Name, role: Role) {
        let form = if name.symbol == sym::ELIDED_LIFETIME { Form::Underscore } else { Form::Named(name) };
        self.add(form, name.span, role);
    }

    fn add(&mut self, form: Form<'a>, span: NodeSpan, role: Role) {
        let Walk { is_in_signature, is_in_impl_trait, .. } = *self;
        let mut declared = self.binders.iter().copied().flatten();
        let is_bound_inside = matches!(form, Form::Named(name) if declared.any(|it| it.symbol == name.symbol));
        self.found.push(Mention { form, span, role, is_in_signature, is_in_impl_trait, is_bound_inside });
    }
}
