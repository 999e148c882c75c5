//! The types and bounds that an item declares, each with its lifetimes and its place.

use sage_ir::code::{Code, GenericParameterKind, NodeSpan, Shape, TypeId};
use sage_ir::id::DefId;
use sage_resolve::{Db, resolved_body};

use super::{Lowerer, Notes};
use crate::item::{generics, trait_with_lifetimes, type_with_lifetimes};
use crate::ty::{Head, Ty};

/// A type or a predicate, with nothing normalised.
#[derive(Copy, Clone, Debug)]
pub struct Declared {
    pub kind: DeclaredKind,
    pub term: Ty,
    pub span: NodeSpan,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum DeclaredKind {
    /// Of a field, a const or a static, or the value of an associated type.
    Type,
    Input,
    Output,
    /// The `Self` of an impl.
    SelfType,
    /// What an impl implements.
    Header,
    /// The default of the type parameter with this index.
    Default(u32),
    /// A bound of a parameter or a where-clause. It is quantified if it stands under a `for<…>`.
    Clause {
        is_quantified: bool,
    },
    /// A supertrait, or a bound of an associated type or of an `impl Trait` that a trait's function returns.
    Bound,
}

impl DeclaredKind {
    /// rustc does not ask whether the where-clauses of an associated type are well formed.
    pub fn is_taken_on_trust(self, code: &Code) -> bool {
        matches!((self, &code.shape), (DeclaredKind::Clause { .. }, Shape::TypeAlias { .. }))
    }
}

/// All that must be well formed in an item, outside its body. In a free type alias nothing need be.
pub fn declaration(db: &dyn Db, def: DefId) -> Vec<Declared> {
    let (resolved, own) = (resolved_body(db, def), generics(db, def));
    let (code, mut all) = (&resolved.code, Vec::new());
    if matches!(code.shape, Shape::TypeAlias { .. }) && own.parent.is_none() {
        return all;
    }
    let (mut clauses, mut bounds) = (Notes::default(), Notes::default());
    if own.has_predicates {
        Lowerer { notes: Some(&mut clauses), ..Lowerer::of_item(db, def, resolved) }.predicates();
    }
    let mut lowerer = Lowerer { notes: Some(&mut bounds), ..Lowerer::of_item(db, def, resolved) };
    let mut add = |kind, term, span| all.push(Declared { kind, term, span });
    let mut add_type = |id: TypeId| add(DeclaredKind::Type, lowerer.ty(id), code[id].span);
    match &code.shape {
        Shape::Struct(fields) => fields.list.iter().for_each(|field| add_type(field.ty)),
        Shape::Enum(variants) => variants.iter().flat_map(|it| &it.fields.list).for_each(|field| add_type(field.ty)),
        Shape::Constant { ty, .. } | Shape::TypeAlias { ty, .. } => ty.iter().copied().for_each(add_type),
        Shape::Function(function) => {
            let header = lowerer.header(function);
            for (parameter, &input) in function.parameters.iter().zip(&header.inputs) {
                add(DeclaredKind::Input, input, code[parameter.ty].span);
            }
            let awaited = header.opaques.last().filter(|_| function.is_async).and_then(|future| future.bounds.get(1));
            if let Some(id) = function.output {
                add(DeclaredKind::Output, awaited.map_or(header.output, |bound| bound.argument(1)), code[id].span);
            }
        }
        Shape::Impl { trait_path, self_type, .. } => {
            add(DeclaredKind::SelfType, *type_with_lifetimes(db, def), code[*self_type].span);
            if let Some((path, header)) = trait_path.zip(*trait_with_lifetimes(db, def)) {
                add(DeclaredKind::Header, header, code[path].span);
            }
        }
        Shape::Trait { .. } | Shape::Imports(_) | Shape::Other => {}
    }
    lowerer.own_bounds();
    for (parameter, index) in own.parameters.iter().zip(own.parent_count..).filter(|(it, _)| it.has_default) {
        if let Some(written) = parameter.written.and_then(|at| code.generics.parameters.get(at as usize))
            && let GenericParameterKind::Type { default: Some(id) } = written.kind
        {
            add(DeclaredKind::Default(index), lowerer.ty(id), code[id].span);
        }
    }
    all.append(&mut clauses.bounds);
    if own.in_trait || matches!(code.shape, Shape::Trait { .. }) {
        all.extend(bounds.bounds.into_iter().map(|bound| Declared { kind: DeclaredKind::Bound, ..bound }));
    }
    all
}

impl Lowerer<'_, '_> {
    pub(super) fn note_bound(&mut self, term: Ty, span: NodeSpan) {
        if let Some(notes) = self.notes.as_mut().filter(|_| self.lifetimes.keeps_free)
            && !is_part_of_dyn(term.subject())
        {
            let kind = DeclaredKind::Clause { is_quantified: !self.lifetimes.in_scope().is_empty() };
            notes.bounds.push(Declared { kind, term, span });
        }
    }
}

fn is_part_of_dyn(subject: Ty) -> bool {
    subject.head() == Head::Erased || subject.is_alias() && is_part_of_dyn(subject.first())
}
