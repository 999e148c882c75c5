//! The tests by which a graph that is to be run chooses its way. One for the borrow checker takes every way.

use rustc_hash::FxHashSet;
use sage_ir::code::{NodeSpan, PatId, PatKind};
use sage_resolve::{DefKind, def_info};
use sage_types::{Head, Ty};

use super::Builder;
use super::pattern::{Binding, Parts};
use super::scope::Target;
use crate::graph::*;

impl Builder<'_, '_> {
    /// Has the current block go on to its first successor if the operand passes the test, and else to its second.
    pub(super) fn decide(&mut self, test: Test, operand: Operand, span: NodeSpan) {
        if self.is_executable {
            self.computed(Ty::bool(), Rvalue::Compute(Operation::Test(test), vec![operand]), span, Origin::Other);
        }
    }

    /// Goes on if the pattern matches, and else jumps.
    pub(super) fn require(&mut self, id: PatId, place: PlaceId, failed: Target) {
        let (code, (place, parts)) = (self.code, self.parts(id, place));
        let named = match code[id].kind {
            PatKind::Or(_) => return self.first_alternative(parts, None, Some(failed)),
            PatKind::Path(path) | PatKind::TupleStruct { path, .. } | PatKind::Record { path, .. } => {
                self.typed.path(path)
            }
            _ => self.context.resolved.bindings.get(&id).and_then(|meaning| meaning.def()),
        };
        let test = match (&code[id].kind, named.map(|def| (def, def_info(self.context.db, def).kind))) {
            (_, Some((variant, DefKind::Variant(_)))) => Some(Test::Variant(variant)),
            (PatKind::Value(_) | PatKind::Range { .. }, _) | (_, Some((_, DefKind::Const))) => Some(Test::Value(id)),
            (PatKind::Slice(elements), _) if self.ty(place).head() == Head::Slice => {
                let has_rest = code.rest_position(elements).is_some();
                Some(Test::Length { least: elements.len() as u32 - u32::from(has_rest), has_rest })
            }
            _ => None,
        };
        if let Some(test) = test {
            self.decide(test, Operand::Copy(place), code[id].span);
            self.jump_or_advance(failed);
        }
        parts.into_iter().for_each(|(inner, part)| self.require(inner, part, failed));
    }

    /// Whether it may bind its variables to different parts of one value.
    pub(super) fn may_match_twice(&self, id: PatId) -> bool {
        let variant = |&alternative: &PatId| match self.code[alternative].kind {
            PatKind::TupleStruct { path, .. } | PatKind::Record { path, .. } => self.typed.path(path),
            _ => None,
        };
        let mut found = matches!(&self.code[id].kind, PatKind::Or(all)
            if self.binds_any(id) && all.iter().filter_map(variant).collect::<FxHashSet<_>>().len() < all.len());
        self.code[id].kind.for_each_child(|inner| found = found || self.may_match_twice(inner));
        found
    }

    /// Goes on after the first alternative that matches, perhaps with its variables bound.
    pub(super) fn first_alternative(&mut self, alternatives: Parts, binding: Option<Binding>, failed: Option<Target>) {
        let end = self.block();
        for (alternative, place) in alternatives {
            let next = self.target();
            self.require(alternative, place, next);
            binding.into_iter().for_each(|binding| self.bind(alternative, place, binding));
            self.goto(end);
            self.resume(next.block);
        }
        failed.into_iter().for_each(|failed| self.branch(failed));
        self.resume(end);
    }
}
