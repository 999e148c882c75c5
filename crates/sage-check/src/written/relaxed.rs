//! `?Sized`, and the other bounds that only some lists may hold.

use sage_ir::code::{Bound, GenericArg, NodeSpan, Shape, TypeKind};
use sage_ir::diagnostic::{OpaqueError, WrittenError};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning, def_info};
use sage_types::lang;

use super::Checker;
use super::walk::{ImplTrait, Position};
use crate::lints::written::nodes::{bound_span, expanded_type};

/// What a list of bounds belongs to.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum BoundsOf {
    /// A parameter or an associated type that the item declares.
    Declared,
    ImplTrait,
    Object,
    Other,
}

impl<'db> Checker<'_, 'db> {
    pub(super) fn modifiers(&mut self, bounds: &[Bound], owner: BoundsOf, position: Position<'db>) {
        let Checker { subject, .. } = *self;
        for bound in bounds {
            match bound {
                Bound::Captures(list) if owner != BoundsOf::ImplTrait || position.impl_trait == ImplTrait::Argument => {
                    self.report(OpaqueError::MisplacedCaptures, list.span);
                }
                Bound::Trait { relaxed: true, .. } if let Some(span) = bound_span(subject.code, bound) => {
                    if matches!(owner, BoundsOf::Object | BoundsOf::Other) {
                        self.report(WrittenError::MisplacedRelaxedBound, span);
                    } else if self
                        .relaxation(bound)
                        .is_some_and(|(it, _)| it != lang(subject.db, subject.def.krate).sized)
                    {
                        self.report(WrittenError::RelaxedOtherTrait, span);
                    }
                }
                _ => {}
            }
        }
        if owner == BoundsOf::ImplTrait {
            self.repeated_relaxation(bounds.iter());
        }
    }

    pub(super) fn repeated_relaxations(&mut self) {
        let code = self.subject.code;
        let is_relaxed = |bound: &Bound| matches!(bound, Bound::Trait { relaxed: true, .. });
        let clauses = code.generics.predicates.iter().filter(|clause| clause.bounds.iter().any(is_relaxed));
        let clauses: Vec<_> = clauses.map(|clause| (self.own_parameter(&clause.subject), &clause.bounds)).collect();
        for (index, parameter) in code.generics.parameters.iter().enumerate() {
            let later = clauses.iter().filter(|(about, _)| *about == Some(index)).flat_map(|(_, bounds)| *bounds);
            self.repeated_relaxation(parameter.bounds.iter().chain(later));
        }
        if let Shape::TypeAlias { bounds, .. } = &code.shape {
            self.repeated_relaxation(bounds.iter());
        }
    }

    /// The position among the item's own generics, if the subject of a where-clause is one of them.
    pub(super) fn own_parameter(&self, subject: &GenericArg) -> Option<usize> {
        let (GenericArg::Type(ty), code) = (subject, self.subject.code) else { return None };
        let TypeKind::Path(path) = code[expanded_type(code, *ty)].kind else { return None };
        let [Meaning::Generic(generic)] = self.subject.resolved.path(path).segments[..] else { return None };
        (generic.owner == self.subject.def && code[path].segments.len() == 1).then_some(generic.index as usize)
    }

    fn repeated_relaxation<'b>(&mut self, bounds: impl Iterator<Item = &'b Bound>) {
        let all: Vec<(DefId, NodeSpan)> = bounds.filter_map(|bound| self.relaxation(bound)).collect();
        let is_repeated = |index: usize| all[index + 1..].iter().any(|later| later.0 == all[index].0);
        if let Some((trait_, span)) = (0..all.len()).find(|&index| is_repeated(index)).map(|index| all[index]) {
            self.report(WrittenError::RelaxedTwice { name: def_info(self.subject.db, trait_).name }, span);
        }
    }

    fn relaxation(&self, bound: &Bound) -> Option<(DefId, NodeSpan)> {
        let Bound::Trait { path, relaxed: true, .. } = bound else { return None };
        let def = self.subject.resolved.path(*path).segments.last()?.def()?;
        (def_info(self.subject.db, def).kind == DefKind::Trait).then_some((def, bound_span(self.subject.code, bound)?))
    }
}
