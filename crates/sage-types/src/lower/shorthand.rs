//! `T::Name` and `Self::Name`, which are found among the bounds as they are written.

use sage_ir::code::{Bound, Name, NodeSpan, PathId, Segment, Shape};
use sage_ir::diagnostic::{NameError, Noun, TypeError, WrittenError};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, def_info, members};
use sage_syntax::{Edition, Symbol, sym};

use super::{Lowerer, Omitted, named_trait};
use crate::display::display;
use crate::item::{
    associated_type_named, elaborate, generics, implemented_trait, is_as_written, is_unresolved_bound,
    trait_with_lifetimes,
};
use crate::ty::{Head, Ty};
use crate::words::noun_of;

impl<'db> Lowerer<'_, 'db> {
    /// `segment` follows `base` in `path`. `self_of` is set where that is written as `Self`.
    pub(super) fn associated_type(
        &mut self,
        base: Ty,
        self_of: Option<DefId>,
        path: PathId,
        segment: &Segment,
        omitted: Omitted,
    ) -> Ty {
        let (db, name, span) = (self.db, segment.name, self.code[path].span);
        if self.shorthands.contains(&(base, name.symbol)) {
            self.has_cyclic_shorthand = true;
            return Ty::UNKNOWN;
        }
        let trait_impl = self_of.filter(|&owner| def_info(db, owner).flags.contains(DefFlags::TRAIT_IMPL));
        let header = if self.lifetimes.keeps_free { trait_with_lifetimes } else { implemented_trait };
        let implemented = trait_impl.and_then(|owner| *header(db, owner));
        let is_parameter = matches!(base.head(), Head::Parameter { .. });
        if trait_impl.is_none() && !is_parameter {
            self.report_without_bounds(base, name, span);
            return Ty::UNKNOWN;
        }
        let mut is_certain = implemented.is_some() || is_parameter;
        let mut declaring = |trait_: Option<DefId>| {
            let found = trait_.filter(|it| !it.is_root()).ok_or(false);
            let found = found.and_then(|trait_| associated_type_named(db, trait_, name.symbol));
            is_certain &= found != Err(false);
            found.ok()
        };
        let mut lowered: Vec<Ty> = implemented.into_iter().collect();
        if is_parameter {
            lowered.extend(self.inherited_bounds(base));
        }
        let mut found = lowered.iter().find_map(|&bound| Some((bound, declaring(bound.definition())?)));
        // Within a trait's header its supertraits are still being lowered, so only its own members are asked for.
        if let (None, Shape::Trait { .. }, Some(_)) = (found, &self.code.shape, self_of) {
            found = self.own_type(self.def, name.symbol).map(|own| (self.own_trait(self.def), (self.def, own)));
            lowered.extend(found.map(|(bound, _)| bound));
        }
        if is_parameter && (found.is_none() || self.is_reporting() && trait_impl.is_none()) {
            for (binder, path) in self.written_bounds(base) {
                let Some(member) = declaring(named_trait(db, self.resolved, path)) else { continue };
                let bound = self.shorthand_bound(&binder, path, base, name);
                found.get_or_insert((bound, member));
                lowered.push(bound);
                if !self.is_reporting() {
                    break;
                }
            }
        }
        let owner = match (self_of, base.head()) {
            (None, Head::Parameter { name, .. }) => name,
            _ => sym::SELF_TYPE,
        };
        let Some((bound, (declarer, associated))) = found else {
            if is_certain && !base.has_unknown() {
                self.report_no_type(&lowered, owner, name);
            }
            return Ty::UNKNOWN;
        };
        let candidates = if trait_impl.is_some() { implemented.as_slice() } else { &lowered };
        if self.is_ambiguous(candidates, name.symbol) {
            let owner = owner.to_string();
            self.error(WrittenError::AmbiguousAssociatedType { name: name.symbol, owner, is_binding: false }, span);
            return Ty::UNKNOWN;
        }
        let Some(reference) = self.upcast(bound, declarer) else { return Ty::UNKNOWN };
        if !reference.escaping().is_empty() && self.is_reporting() && !self.is_in_value(span) {
            self.error(WrittenError::AssociatedTypeOfHigherRanked, span);
            return Ty::UNKNOWN;
        }
        // In a body, what the bound binds is inferred.
        self.projection(associated, reference.without_escaping(), name, segment.args.as_deref(), omitted)
    }

    /// `Trait::Name`, which names no type.
    pub(super) fn type_after_trait(&mut self, path: PathId, trait_: DefId, next: &Segment) -> Ty {
        let (name, span) = (next.name, self.code[path].span);
        if !self.is_reporting() {
            return Ty::UNKNOWN;
        }
        if self.own_type(trait_, name.symbol).is_some() || name.edition < Edition::E2021 {
            self.error(WrittenError::AssociatedTypeWithoutTrait { name: name.symbol, ty: "Type".to_owned() }, span);
        } else if members(self.db, trait_).complete {
            self.error(NameError::TraitAsType, span);
        }
        Ty::UNKNOWN
    }

    /// Whether more than one of the `bounds` and their supertraits has an associated type of that name.
    pub(super) fn is_ambiguous(&self, bounds: &[Ty], name: Symbol) -> bool {
        let Some(subject) = bounds.first().map(|bound| bound.first()).filter(|_| self.is_reporting()) else {
            return false;
        };
        let has_it = |bound: &Ty| {
            let trait_ = bound.definition().filter(|trait_| !trait_.is_root());
            trait_.is_some_and(|trait_| associated_type_named(self.db, trait_, name).is_ok())
        };
        let all = elaborate(self.db, bounds.iter().copied().filter(has_it));
        let mut declaring = all.into_iter().filter(|&bound| {
            bound.first() == subject
                && !is_unresolved_bound(bound)
                && bound.definition().is_some_and(|trait_| self.own_type(trait_, name).is_some())
        });
        declaring.next().is_some_and(|first| declaring.any(|other| !first.may_equal(other)))
    }

    /// The associated type that the trait itself declares.
    fn own_type(&self, trait_: DefId, name: Symbol) -> Option<DefId> {
        let mut all = members(self.db, trait_).list.iter();
        all.find(|member| member.name == name && member.kind == DefKind::TypeAlias).map(|member| member.def)
    }

    fn report_without_bounds(&mut self, base: Ty, name: Name, span: NodeSpan) {
        let db = self.db;
        if !self.is_reporting() || base.has_unknown() || base.is_open() {
            return;
        }
        let ty = display(db, self.def, base);
        let Some(def) = base.definition().filter(|&def| def_info(db, def).kind == DefKind::Enum) else {
            return self.error(WrittenError::AssociatedTypeWithoutTrait { name: name.symbol, ty }, span);
        };
        if members(db, def).list.iter().any(|variant| variant.name == name.symbol) {
            self.error(WrittenError::NotAType { noun: Noun::Variant, name: name.symbol }, span);
        } else if members(db, def).complete && is_as_written(db, def) {
            self.error(WrittenError::NoVariantOrType { name: name.symbol, ty }, name.span);
        }
    }

    fn report_no_type(&mut self, bounds: &[Ty], owner: Symbol, name: Name) {
        let traits = bounds.iter().filter_map(|bound| bound.definition());
        let other = traits.flat_map(|trait_| &members(self.db, trait_).list).find(|it| it.name == name.symbol);
        match other.map(|member| noun_of(self.db, member.def)) {
            Some(noun) => self.error(WrittenError::NotAType { noun, name: name.symbol }, name.span),
            None => self.error(TypeError::NoAssociatedType { name: name.symbol, owner }, name.span),
        }
    }

    /// Whether the span is in the body of a function or the value of a constant.
    fn is_in_value(&self, span: NodeSpan) -> bool {
        let value = match &self.code.shape {
            Shape::Function(function) => function.body,
            Shape::Constant { value, .. } => *value,
            _ => None,
        };
        let outermost = |span| {
            let calls = std::iter::successors(Some(span), |it: &NodeSpan| Some(self.code[it.expansion?].span));
            calls.last().unwrap_or(span).range
        };
        value.is_some_and(|value| outermost(self.code[value].span).contains(outermost(span).start))
    }

    /// The predicate that a trait's `Self` implements it.
    fn own_trait(&self, trait_: DefId) -> Ty {
        let arguments = generics(self.db, trait_).identity(self.db);
        Ty::with_regions(Head::Implements(trait_), &arguments, &self.lifetimes_of(trait_))
    }

    fn shorthand_bound(&mut self, binder: &[Name], path: PathId, base: Ty, name: Name) -> Ty {
        if let Some(bound) = self.shorthand_bounds.get(&(path, base)) {
            return *bound;
        }
        self.shorthands.push((base, name.symbol));
        let notes = self.notes.take();
        let bound = self.under_binder(binder, |this| {
            this.eliding(this.lifetimes.innermost_binder(), |this| {
                crate::limit::with_room(|| this.trait_reference(path, base))
            })
        });
        self.notes = notes;
        self.shorthands.pop();
        self.shorthand_bounds.insert((path, base), bound);
        bound
    }

    /// What the enclosing trait or impl says of a parameter. Those bounds cannot depend on the item being lowered.
    fn inherited_bounds(&self, parameter: Ty) -> Vec<Ty> {
        let mut bounds = Vec::new();
        if let Some(parent) = self.generics.parent {
            if self.generics.in_trait {
                bounds.push(self.own_trait(parent));
            }
            bounds.extend(self.predicates_of(parent));
        }
        bounds.retain(|bound| bound.is_unknown() || bound.definition().is_some() && bound.first() == parameter);
        bounds
    }

    /// The paths of the traits that this item's own generics put on a parameter, each after the lifetimes that it binds.
    fn written_bounds(&mut self, parameter: Ty) -> Vec<(Vec<Name>, PathId)> {
        let mut bounds: Vec<(&[Name], &Bound)> = Vec::new();
        if let (Shape::Trait { supertraits }, Head::Parameter { index: 0, .. }) = (&self.code.shape, parameter.head()) {
            bounds.extend(supertraits.iter().map(|bound| (&[][..], bound)));
        }
        bounds.extend(self.quantified_bounds_on(parameter));
        let path = |(outer, bound): (&[Name], &Bound)| match bound {
            Bound::Trait { binder, path, relaxed: false } => Some(([outer, binder].concat(), *path)),
            _ => None,
        };
        bounds.into_iter().filter_map(path).collect()
    }
}
