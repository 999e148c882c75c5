//! Where an item writes one of its predicates. The predicates themselves hold no span.

use sage_ir::code::{Bound, GenericArg, GenericParameterKind, Name, NodeSpan, TypeKind};
use sage_ir::id::DefId;
use sage_resolve::Db;

use super::Lowerer;
use super::lifetimes::Elision;
use crate::item::{impl_trait_arguments, lang};
use crate::region::Region;
use crate::ty::{Head, Ty};

/// The bound that gives a predicate of the item's own generics, or the parameter if that is `Sized` by default.
pub fn predicate_span(db: &dyn Db, def: DefId, predicate: Ty) -> NodeSpan {
    let mut lowerer = Lowerer::of_signature(db, def);
    let found = lowerer.eliding(Elision::Fixed(Region::Erased), |this| this.origin(predicate));
    found.unwrap_or(lowerer.code.head)
}

impl Lowerer<'_, '_> {
    fn origin(&mut self, wanted: Ty) -> Option<NodeSpan> {
        let (code, generics) = (self.code, self.generics);
        let sized = lang(self.db, self.def.krate).sized;
        let mut arguments = impl_trait_arguments(code).into_iter();
        for (position, parameter) in generics.parameters.iter().enumerate() {
            let (span, bounds) = match parameter.written.and_then(|index| code.generics.parameters.get(index as usize))
            {
                Some(written) => (written.name.span, &written.bounds),
                None => match arguments.next().map(|id| (code[id].span, &code[id].kind)) {
                    Some((span, TypeKind::Impl(bounds))) => (span, bounds),
                    _ => continue,
                },
            };
            let subject = generics.own(position);
            let by_default = (wanted == Ty::implements(sized, &[subject])).then_some(span);
            if let Some(span) = self.origin_among(subject, bounds, wanted).or(by_default) {
                return Some(span);
            }
        }
        let mut lifetimes = code.generics.parameters.iter().filter(|it| it.kind == GenericParameterKind::Lifetime);
        lifetimes.find_map(|it| self.outlives_origin(it.name, &it.bounds, wanted)).or_else(|| {
            code.generics.predicates.iter().find_map(|clause| {
                self.under_binder(&clause.binder, |this| match clause.subject {
                    GenericArg::Type(subject) => {
                        let subject = this.ty(subject);
                        this.origin_among(subject, &clause.bounds, wanted)
                    }
                    GenericArg::Lifetime(name) => this.outlives_origin(name, &clause.bounds, wanted),
                    GenericArg::Const(_) => None,
                })
            })
        })
    }

    fn origin_among(&mut self, subject: Ty, bounds: &[Bound], wanted: Ty) -> Option<NodeSpan> {
        let code = self.code;
        bounds.iter().find_map(|bound| {
            let mut given = Vec::new();
            self.bounds(subject, std::slice::from_ref(bound), &mut given);
            let position = given.iter().position(|&it| it == wanted)?;
            match bound {
                Bound::Trait { path, .. } => {
                    let written = code[*path].segments.last()?.args.as_deref().filter(|it| !it.parenthesized);
                    let constraint = position.checked_sub(1).and_then(|index| written?.constraints.get(index));
                    Some(constraint.map_or(code[*path].span, |constraint| constraint.name.span))
                }
                Bound::Lifetime(name) => Some(name.span),
                Bound::Captures(_) => None,
            }
        })
    }

    fn outlives_origin(&mut self, longer: Name, bounds: &[Bound], wanted: Ty) -> Option<NodeSpan> {
        bounds.iter().find_map(|bound| {
            let Bound::Lifetime(shorter) = bound else { return None };
            let regions = [longer, *shorter].map(|name| self.lifetime(Some(name)));
            (Ty::with_regions(Head::Outlives, &[], &regions) == wanted).then_some(shorter.span)
        })
    }
}
