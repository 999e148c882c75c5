//! Where an `impl Trait` may stand, and which lifetimes it may mention.

use sage_ir::code::{Bound, Name, NodeSpan, TypeId};
use sage_ir::diagnostic::OpaqueError;
use sage_syntax::Edition;

use super::Checker;
use super::mentions::mentions_in_bounds;
use super::walk::{ImplTrait, Position};
use crate::Subject;

impl<'db> Checker<'_, 'db> {
    pub(super) fn impl_trait(&mut self, id: TypeId, bounds: &'db [Bound], position: Position<'db>) {
        let span = self.subject.code[id].span;
        if position.is_in_impl_trait {
            self.report(OpaqueError::Nested, span);
        }
        if !bounds.iter().any(|bound| matches!(bound, Bound::Trait { .. })) {
            self.report(OpaqueError::WithoutTrait, span);
        }
        match position.impl_trait {
            ImplTrait::Forbidden(place) => self.report(OpaqueError::NotAllowed(place), span),
            ImplTrait::Alias => self.report(OpaqueError::InAlias, span),
            ImplTrait::Argument => {
                if let Some(name) = self.first_mentioned(bounds, position.binder) {
                    self.report(OpaqueError::ArgumentMentionsHigherRanked, name);
                }
            }
            ImplTrait::Output => {
                let is_implied = !position.binder.is_empty() && self.captures_all(bounds);
                if is_implied || self.first_mentioned(bounds, position.binder).is_some() {
                    self.report(OpaqueError::CapturesHigherRanked, span);
                }
                self.captures(span, bounds);
            }
        }
    }

    fn captures_all(&self, bounds: &[Bound]) -> bool {
        let Subject { db, def, code, .. } = self.subject;
        code.name.is_some_and(|name| name.edition >= Edition::E2024)
            && db.graph()[def.krate].edition >= Edition::E2024
            && !bounds.iter().any(|bound| matches!(bound, Bound::Captures(_)))
    }

    fn first_mentioned(&self, bounds: &'db [Bound], binder: &[Name]) -> Option<NodeSpan> {
        if binder.is_empty() {
            return None;
        }
        let mut outer = mentions_in_bounds(self.subject, bounds).into_iter().filter(|it| !it.is_bound_inside);
        outer.find(|mention| binder.iter().any(|name| mention.name() == Some(name.symbol))).map(|it| it.span)
    }
}
