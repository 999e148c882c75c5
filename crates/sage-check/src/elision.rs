//! References whose lifetime is left out where there is none to take.

use sage_ir::code::{
    Code, Function, GenericArg, GenericParameterKind, NodeSpan, PathId, PathRoot, Shape, TypeId, TypeKind,
};
use sage_ir::diagnostic::{Diagnostic, Edit, Fix, FixKind, ItemError};
use sage_resolve::{DefKind, Meaning, def_info};
use sage_types::generics;

use crate::{Errors, Subject};

/// The lifetimes in one type.
#[derive(Default)]
struct Lifetimes {
    is_any: bool,
    /// Whether there may be more.
    is_partial: bool,
    /// Each `&` that has none.
    left_out: Vec<NodeSpan>,
}

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let types: Vec<TypeId> = match &subject.code.shape {
        Shape::Struct(fields) => fields.list.iter().map(|field| field.ty).collect(),
        Shape::Enum(variants) => variants.iter().flat_map(|it| &it.fields.list).map(|field| field.ty).collect(),
        Shape::Function(function) if !borrows_self(subject, function) => {
            let Some(output) = function.output.filter(|it| !lifetimes(subject, *it).left_out.is_empty()) else {
                return;
            };
            let inputs: Vec<Lifetimes> = function.parameters.iter().map(|it| lifetimes(subject, it.ty)).collect();
            match inputs.iter().filter(|input| input.is_any).count() {
                0 if !inputs.iter().any(|input| input.is_partial) => vec![output],
                0 | 1 => return,
                _ => vec![output],
            }
        }
        _ => return,
    };
    let left_out: Vec<NodeSpan> = types.into_iter().flat_map(|ty| lifetimes(subject, ty).left_out).collect();
    let mut fix = name_lifetime(subject.code, &left_out);
    for span in left_out {
        errors.push(Diagnostic {
            fixes: Vec::from_iter(fix.take()),
            ..Diagnostic::new(ItemError::MissingLifetime, span)
        });
    }
}

fn borrows_self(subject: Subject<'_>, function: &Function) -> bool {
    let receiver = function.parameters.first().filter(|_| function.has_self);
    receiver.is_some_and(|receiver| lifetimes(subject, receiver.ty).is_any)
}

/// Gives a type without lifetime parameters one, and puts it after each `&` that lacks it.
fn name_lifetime(code: &Code, references: &[NodeSpan]) -> Option<Fix> {
    let declaration = match (&code.shape, code.generics.parameters.first()) {
        (Shape::Function(_), _) => return None,
        (_, None) => Edit::after(code.name?.span, "<'a>"),
        (_, Some(first)) if matches!(first.kind, GenericParameterKind::Type { .. }) => {
            Edit::before(first.name.span, "'a, ")
        }
        _ => return None,
    };
    let uses = references.iter().map(|span| Edit::after(*span, "'a "));
    Some(Fix { kind: FixKind::NameLifetime, edits: [declaration].into_iter().chain(uses).collect() })
}

fn lifetimes(subject: Subject<'_>, ty: TypeId) -> Lifetimes {
    let mut found = Lifetimes::default();
    found.in_type(subject, ty);
    found
}

impl Lifetimes {
    fn in_type(&mut self, subject: Subject<'_>, id: TypeId) {
        let mut span = subject.code[id].span;
        match &subject.code[id].kind {
            TypeKind::Reference { lifetime, inner, .. } => {
                span.range.end = span.range.start + 1;
                self.is_any = true;
                self.left_out.extend(lifetime.is_none().then_some(span));
                self.in_type(subject, *inner);
            }
            TypeKind::Pointer { inner, .. } | TypeKind::Slice(inner) | TypeKind::Array { element: inner, .. } => {
                self.in_type(subject, *inner);
            }
            TypeKind::Tuple(all) => all.iter().for_each(|inner| self.in_type(subject, *inner)),
            TypeKind::Path(path) => self.in_path(subject, *path),
            TypeKind::ImplicitSelf => {}
            _ => self.is_partial = true,
        }
    }

    fn in_path(&mut self, subject: Subject<'_>, id: PathId) {
        let path = &subject.code[id];
        match subject.resolved.path(id).segments.last() {
            Some(Meaning::Def(def)) if def_info(subject.db, *def).kind != DefKind::Trait => {
                self.is_any |= generics(subject.db, *def).lifetimes > 0;
            }
            Some(Meaning::Primitive(_) | Meaning::Generic(_) | Meaning::SelfType(_)) => {}
            _ => self.is_partial = true,
        }
        self.is_partial |= matches!(path.root, PathRoot::Qualified { .. });
        let written = path.segments.iter().filter_map(|segment| segment.args.as_deref());
        for argument in written.filter(|args| !args.parenthesized).flat_map(|args| &args.args) {
            match argument {
                GenericArg::Lifetime(_) => self.is_any = true,
                GenericArg::Type(ty) => self.in_type(subject, *ty),
                GenericArg::Const(_) => {}
            }
        }
    }
}
