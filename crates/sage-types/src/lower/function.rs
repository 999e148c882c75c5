//! Inputs and outputs: of a function, a function pointer and a closure, with the opaque types in an output.

use sage_ir::code::{Bound, Closure, Function, FunctionType, GenericArg, Parameter, PathRoot, TypeId, TypeKind};
use sage_ir::diagnostic::WrittenError;
use sage_resolve::{DefFlags, Meaning, def_info};
use sage_syntax::Edition;

use super::lifetimes::{Elision, is_unconstrained};
use super::{Lowerer, abi_of, whole_meaning};
use crate::item::{impl_trait_arguments, lang};
use crate::region::{Region, Regions};
use crate::ty::{Arguments, FunctionHeader, Head, Ty};

/// An `impl Trait` in a function's output, or the future of an `async fn`.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct OpaqueType {
    /// In a body, the variable that stands for it.
    pub ty: Ty,
    pub bounds: Box<[Ty]>,
}

/// A function's header as its callers see it.
pub(crate) struct Header {
    pub inputs: Box<[Ty]>,
    pub output: Ty,
    pub opaques: Box<[OpaqueType]>,
    /// With the parent's, and those left out.
    pub lifetime_count: usize,
}

impl Lowerer<'_, '_> {
    pub fn header(&mut self, function: &Function) -> Header {
        let (inputs, elision) = self.function_inputs(function);
        if function.is_async {
            self.impl_trait_predicates(&mut Vec::new());
        }
        let (mut output, mut opaques) = self.eliding(elision, |this| this.written_output(function));
        let lifetimes = self.own_lifetimes();
        if function.is_async {
            let (future, lang) = (self.opaque(opaques.len(), &lifetimes), lang(self.db, self.def.krate));
            let resolves_to = Ty::new(Head::Projection(lang.future_output), &[future]).equals(output);
            let sized = Ty::implements(lang.sized, &[future]);
            opaques.push(OpaqueType {
                ty: future,
                bounds: [Ty::implements(lang.future, &[future]), resolves_to, sized].into(),
            });
            output = future;
        }
        Header { inputs, output, opaques: opaques.into(), lifetime_count: lifetimes.len() }
    }

    /// Also gives what a lifetime that the output leaves out is.
    pub(super) fn function_inputs(&mut self, function: &Function) -> (Box<[Ty]>, Elision) {
        let (receiver, others) =
            function.parameters.split_at(usize::from(function.has_self).min(function.parameters.len()));
        let mut lower = |list: &[Parameter]| {
            self.inputs(Elision::NewParameter, |this| list.iter().map(|it| this.ty(it.ty)).collect::<Arguments>())
        };
        let ((own, _), (others, elision)) = (lower(receiver), lower(others));
        let borrowed =
            receiver.first().zip(own.first()).and_then(|(written, &ty)| self.receiver_region(written.ty, ty));
        (own.into_iter().chain(others).collect(), borrowed.map_or(elision, Elision::Fixed))
    }

    /// The region of the reference to `Self` in the type of `self`, as in `&self` or `self: Pin<&mut Self>`.
    fn receiver_region(&self, written: TypeId, ty: Ty) -> Option<Region> {
        match &self.code[written].kind {
            TypeKind::Reference { inner, .. } if self.mentions_self(*inner) => ty.regions().first().copied(),
            _ => self.receiver_region(self.wrapped(written)?, *ty.arguments().first()?),
        }
    }

    /// An alias of it does not count.
    fn mentions_self(&self, id: TypeId) -> bool {
        let is_self = match self.code[id].kind {
            TypeKind::Path(path) => match (whole_meaning(self.resolved, path), self.generics.parent) {
                (Some(Meaning::Def(def)), Some(owner)) => self.self_type(owner).head() == Head::Adt(def),
                (meaning, _) => matches!(meaning, Some(Meaning::SelfType(_) | Meaning::Primitive(_))),
            },
            TypeKind::Macro { output: Some(output), .. } => self.mentions_self(output),
            ref kind => *kind == TypeKind::ImplicitSelf,
        };
        is_self || self.wrapped(id).is_some_and(|inner| self.mentions_self(inner))
    }

    /// The `T` of `&T` or `Pin<T>`.
    fn wrapped(&self, id: TypeId) -> Option<TypeId> {
        match self.code[id].kind {
            TypeKind::Reference { inner, .. } => Some(inner),
            TypeKind::Path(path) if let PathRoot::Qualified { ty, .. } = self.code[path].root => Some(ty),
            TypeKind::Path(path) => self.code[path]
                .segments
                .last()?
                .args
                .as_ref()?
                .args
                .iter()
                .find_map(|argument| if let GenericArg::Type(ty) = argument { Some(*ty) } else { None }),
            _ => None,
        }
    }

    /// In a body each `impl Trait` is a variable, which its bounds constrain.
    pub fn written_output(&mut self, function: &Function) -> (Ty, Vec<OpaqueType>) {
        self.opaques = Some(Vec::new());
        let output = function.output.map_or(Ty::UNIT, |output| self.ty(output));
        (output, self.opaques.take().unwrap_or_default())
    }

    /// The types that are written on a closure's parameters, and then on its output. It binds the lifetimes that the
    /// parameters leave out.
    pub fn closure_annotations(&mut self, closure: &Closure) -> Vec<Option<Ty>> {
        self.under_binder(&closure.binder, |this| {
            let lower = |this: &mut Self| closure.parameters.iter().map(|it| it.ty.map(|ty| this.ty(ty))).collect();
            let mut all: Vec<Option<Ty>> = this.eliding(this.lifetimes.innermost_binder(), lower);
            all.push(closure.output.map(|output| this.ty(output)));
            all
        })
    }

    pub(super) fn function_pointer(&mut self, function: &FunctionType) -> Ty {
        let parts = self.under_binder(&function.binder, |this| {
            let lower = |this: &mut Self| function.parameters.iter().map(|&it| this.ty(it)).collect::<Arguments>();
            let (mut parts, elision) = this.inputs(this.lifetimes.innermost_binder(), lower);
            let output = this.eliding(elision, |this| function.output.map_or(Ty::UNIT, |output| this.ty(output)));
            if let Some(written) = function.output
                && is_unconstrained(output, &parts, this.lifetimes.innermost_declared())
            {
                this.error(WrittenError::UnconstrainedInOutput, this.code[written].span);
            }
            parts.push(output);
            parts
        });
        let header = FunctionHeader {
            is_unsafe: function.is_unsafe,
            is_variadic: function.is_variadic,
            abi: abi_of(function.abi),
        };
        Ty::function_pointer(Head::FunctionPointer(header), &parts, self.lifetimes.in_scope())
    }

    /// The bounds of each `impl Trait` among the inputs.
    pub(super) fn impl_trait_predicates(&mut self, all: &mut Vec<Ty>) {
        for id in impl_trait_arguments(self.code) {
            if let TypeKind::Impl(bounds) = &self.code[id].kind {
                let subject = self.ty(id);
                self.sized_unless_relaxed(subject, bounds.iter(), all);
                self.eliding(Elision::NewParameter, |this| this.bounds(subject, bounds, all));
            }
        }
    }

    pub(super) fn impl_trait(&mut self, id: TypeId, bounds: &[Bound]) -> Ty {
        let Some(opaques) = &mut self.opaques else {
            let all = impl_trait_arguments(self.code);
            let first = self.generics.parameters.len().saturating_sub(all.len());
            return all.iter().position(|&it| it == id).map_or(Ty::UNKNOWN, |index| self.generics.own(first + index));
        };
        let index = opaques.len();
        opaques.push(OpaqueType::default());
        let bare = if self.table.is_some() { self.inferred() } else { self.opaque(index, &[]) };
        let mut predicates = Vec::new();
        self.sized_unless_relaxed(bare, bounds.iter(), &mut predicates);
        self.bounds(bare, bounds, &mut predicates);
        let captured = self.captured(bounds, &predicates);
        let ty = if captured.is_empty() { bare } else { self.opaque(index, &captured) };
        let bounds = predicates.iter().map(|&predicate| replace(predicate, bare, ty)).collect();
        if let Some(opaques) = &mut self.opaques {
            opaques[index] = OpaqueType { ty, bounds };
        }
        ty
    }

    /// The function's lifetimes, with `'static` for each that an `impl Trait` with these bounds may not hold.
    fn captured(&mut self, bounds: &[Bound], predicates: &[Ty]) -> Regions {
        let mut all = self.own_lifetimes();
        let is_of_trait = |parent| def_info(self.db, parent).flags.contains(DefFlags::TRAIT_IMPL);
        let takes_all = self.db.graph()[self.def.krate].edition >= Edition::E2024
            || self.generics.in_trait
            || self.generics.parent.is_some_and(is_of_trait);
        let mut named = Regions::new();
        match bounds
            .iter()
            .find_map(|bound| if let Bound::Captures(list) = bound { Some(&list.lifetimes) } else { None })
        {
            Some(names) => named.extend(names.iter().map(|&name| self.lifetime(Some(name)))),
            None if takes_all => return all,
            None => {}
        }
        predicates.iter().for_each(|it| it.for_each_lifetime(&mut |index| named.push(Region::Parameter(index))));
        all.iter_mut().filter(|region| !named.contains(region)).for_each(|region| *region = Region::Static);
        all
    }

    fn opaque(&self, index: usize, regions: &[Region]) -> Ty {
        let head = Head::Opaque { function: self.def, index: index as u16, in_trait: self.generics.in_trait };
        Ty::with_regions(head, &self.generics.identity(self.db), regions)
    }
}

fn replace(ty: Ty, old: Ty, new: Ty) -> Ty {
    match ty {
        _ if old == new => ty,
        _ if ty == old => new,
        _ => ty.map(|part| replace(part, old, new)),
    }
}
