//! Bounds and where-clauses, to predicates.

use sage_ir::code::{Bound, Constraint, GenericArg, GenericParameterKind, Name, NodeSpan, PathId, Shape, TypeKind};
use sage_ir::diagnostic::{TypeError, WrittenError};
use sage_resolve::{Meaning, def_info};
use sage_syntax::sym;

use super::lifetimes::{Elision, is_unconstrained};
use super::{Lowerer, Omitted, named_trait, whole_meaning};
use crate::display::display_trait;
use crate::item::{associated_type_named, lang, lang_name, unresolved_bound};
use crate::region::{BoundSet, Region};
use crate::ty::{Head, Ty};

impl<'db> Lowerer<'_, 'db> {
    /// All that the item's own generics require.
    pub fn predicates(&mut self) -> Vec<Ty> {
        self.eliding(Elision::Fixed(Region::Erased), Self::written_predicates)
    }

    fn written_predicates(&mut self) -> Vec<Ty> {
        let (code, mut all) = (self.code, Vec::new());
        for parameter in code.generics.parameters.iter().filter(|it| it.kind == GenericParameterKind::Lifetime) {
            self.lifetime_bounds(parameter.name, &parameter.bounds, &mut all);
        }
        for (position, parameter) in self.generics.parameters.iter().enumerate() {
            let Some(written) = parameter.written.and_then(|index| code.generics.parameters.get(index as usize)) else {
                continue;
            };
            if parameter.constant.is_none() {
                let subject = self.generics.own(position);
                self.sized_unless_relaxed(subject, self.bounds_on(subject).into_iter(), &mut all);
                self.bounds(subject, &written.bounds, &mut all);
            }
        }
        // An `async fn` may leave lifetimes out of an `impl Trait`. They are numbered after those of the inputs.
        if let Shape::Function(function) = &code.shape
            && function.is_async
            && self.lifetimes.keeps_free
        {
            self.function_inputs(function);
        }
        self.impl_trait_predicates(&mut all);
        for predicate in &code.generics.predicates {
            self.under_binder(&predicate.binder, |this| match predicate.subject {
                GenericArg::Type(subject) => {
                    let subject = this.ty(subject);
                    this.bounds(subject, &predicate.bounds, &mut all);
                }
                GenericArg::Lifetime(name) => this.lifetime_bounds(name, &predicate.bounds, &mut all),
                GenericArg::Const(_) => {}
            });
        }
        all
    }

    /// Each trait that the item's generics require without a binder, and where it is named.
    pub fn trait_bounds(&mut self) -> Vec<(Ty, NodeSpan)> {
        let (code, generics, mut all) = (self.code, self.generics, Vec::new());
        let mut add = |this: &mut Self, subject: Ty, bounds: &[Bound]| {
            for bound in bounds {
                if let Bound::Trait { binder, path, relaxed: false } = bound
                    && binder.is_empty()
                    && !code[*path]
                        .segments
                        .last()
                        .and_then(|last| last.args.as_ref())
                        .is_some_and(|it| it.parenthesized)
                {
                    all.push((this.trait_reference(*path, subject), code[*path].span));
                }
            }
        };
        for (position, parameter) in generics.parameters.iter().enumerate() {
            if let Some(written) = parameter.written.and_then(|index| code.generics.parameters.get(index as usize)) {
                add(self, generics.own(position), &written.bounds);
            }
        }
        for predicate in code.generics.predicates.iter().filter(|predicate| predicate.binder.is_empty()) {
            if let GenericArg::Type(subject) = predicate.subject {
                let subject = self.ty(subject);
                add(self, subject, &predicate.bounds);
            }
        }
        all
    }

    /// What a trait says of `Self`, or an associated type of itself.
    pub fn own_bounds(&mut self) -> Vec<Ty> {
        let (db, code, mut all) = (self.db, self.code, Vec::new());
        match (&code.shape, self.generics.parent) {
            (Shape::Trait { supertraits }, _) => {
                let subject = self.generics.own(0);
                self.bounds(subject, supertraits, &mut all);
                for (binder, bound) in self.quantified_bounds_on(subject) {
                    self.under_binder(binder, |this| this.bounds(subject, std::slice::from_ref(bound), &mut all));
                }
            }
            (Shape::TypeAlias { bounds, .. }, Some(trait_)) if self.generics.in_trait => {
                let subject =
                    Ty::with_regions(Head::Projection(self.def), &self.generics.identity(db), &self.own_lifetimes());
                self.sized_unless_relaxed(subject, bounds.iter(), &mut all);
                self.bounds(subject, bounds, &mut all);
                let of_trait = self.predicates_of(trait_);
                all.extend(of_trait.iter().filter(|predicate| is_about(predicate.subject(), subject)));
            }
            _ => {}
        }
        all
    }

    pub fn defaults(&mut self) -> Box<[Ty]> {
        let (code, parameters) = (self.code, &self.generics.parameters);
        let written =
            parameters.iter().map(|it| (it, it.written.and_then(|at| code.generics.parameters.get(at as usize))));
        written
            .map(|(parameter, written)| match written.map(|written| &written.kind) {
                Some(GenericParameterKind::Type { default: Some(ty) }) => self.ty(*ty),
                Some(GenericParameterKind::Const { default: Some(value), .. }) => {
                    self.constant(*value, parameter.constant.unwrap_or_default())
                }
                _ => Ty::UNKNOWN,
            })
            .collect()
    }

    pub(super) fn bounds(&mut self, subject: Ty, bounds: &[Bound], all: &mut Vec<Ty>) {
        for bound in bounds {
            match bound {
                Bound::Trait { binder, path, relaxed: false } => {
                    self.under_binder(binder, |this| this.trait_bound(subject, *path, all));
                }
                // It says nothing, but its arguments may be wrong.
                Bound::Trait { path, .. } if self.is_reporting() => self.trait_bound(subject, *path, &mut Vec::new()),
                Bound::Lifetime(name) if self.lifetimes.keeps_free => {
                    let outlives = Ty::with_regions(Head::Outlives, &[subject], &[self.lifetime(Some(*name))]);
                    self.note_bound(outlives, name.span);
                    all.push(outlives);
                }
                _ => {}
            }
        }
    }

    fn trait_bound(&mut self, subject: Ty, path: PathId, all: &mut Vec<Ty>) {
        let written = self.code[path].segments.last().and_then(|segment| segment.args.as_deref());
        let (reference, output_elision) = if written.is_some_and(|written| written.parenthesized) {
            let (reference, elision) =
                self.inputs(self.lifetimes.innermost_binder(), |this| this.trait_reference(path, subject));
            (reference, Some(elision))
        } else {
            (self.trait_reference(path, subject), None)
        };
        let Some(trait_) = reference.definition() else { return };
        // Every type that stable code can name meets these.
        if !trait_.is_root() && matches!(lang_name(self.db, trait_), "meta_sized" | "pointee_sized" | "destruct") {
            return;
        }
        self.note_bound(reference, self.code[path].span);
        all.push(reference);
        for constraint in written.iter().flat_map(|written| &written.constraints) {
            match output_elision {
                Some(elision) => self.eliding(elision, |this| this.constraint(reference, constraint, all)),
                None => self.constraint(reference, constraint, all),
            }
        }
    }

    fn lifetime_bounds(&mut self, longer: Name, bounds: &[Bound], all: &mut Vec<Ty>) {
        for bound in bounds {
            if let (Bound::Lifetime(shorter), true) = (bound, self.lifetimes.keeps_free) {
                let regions = [longer, *shorter].map(|name| self.lifetime(Some(name)));
                all.push(Ty::with_regions(Head::Outlives, &[], &regions));
            }
        }
    }

    /// The bounds of a parameter that are written beside it or in this item's where-clause.
    pub(super) fn bounds_on(&self, parameter: Ty) -> Vec<&'db Bound> {
        self.quantified_bounds_on(parameter).into_iter().map(|(_, bound)| bound).collect()
    }

    /// The same, each with the `for<…>` of its clause.
    pub(super) fn quantified_bounds_on(&self, parameter: Ty) -> Vec<(&'db [Name], &'db Bound)> {
        let (code, mut bounds) = (self.code, Vec::new());
        if let Head::Parameter { index, .. } = parameter.head()
            && let Some(position) = index.checked_sub(self.generics.parent_count)
            && let Some(written) = self.generics.parameters.get(position as usize).and_then(|it| it.written)
            && let Some(written) = code.generics.parameters.get(written as usize)
        {
            bounds.extend(written.bounds.iter().map(|bound| (&[][..], bound)));
        }
        for predicate in &code.generics.predicates {
            let GenericArg::Type(subject) = predicate.subject else { continue };
            let TypeKind::Path(path) = code[subject].kind else { continue };
            let subject = match whole_meaning(self.resolved, path) {
                Some(Meaning::Generic(generic)) => self.parameter(generic),
                Some(Meaning::SelfType(owner)) => self.self_type(owner),
                _ => continue,
            };
            if subject == parameter {
                bounds.extend(predicate.bounds.iter().map(|bound| (&predicate.binder[..], bound)));
            }
        }
        bounds
    }

    pub(super) fn sized_unless_relaxed<'b>(
        &self,
        subject: Ty,
        mut bounds: impl Iterator<Item = &'b Bound>,
        all: &mut Vec<Ty>,
    ) {
        let sized = lang(self.db, self.def.krate).sized;
        let is_weaker = |trait_| matches!(lang_name(self.db, trait_), "meta_sized" | "pointee_sized");
        let is_relaxed = bounds.any(|bound| match bound {
            Bound::Trait { relaxed, path, .. } => {
                *relaxed || named_trait(self.db, self.resolved, *path).is_some_and(is_weaker)
            }
            Bound::Lifetime(_) | Bound::Captures(_) => false,
        });
        if !is_relaxed && !sized.is_root() {
            all.push(Ty::implements(sized, &[subject]));
        }
    }

    /// `Item = T` or `Item: Bound`.
    fn constraint(&mut self, reference: Ty, constraint: &Constraint, all: &mut Vec<Ty>) {
        let (db, name) = (self.db, constraint.name);
        let trait_ = reference.definition().filter(|trait_| !trait_.is_root());
        let found = trait_.ok_or(false).and_then(|trait_| associated_type_named(db, trait_, name.symbol));
        if found.is_ok_and(|(owner, _)| Some(owner) != trait_) && self.is_ambiguous(&[reference], name.symbol) {
            let (owner, is_binding) = (display_trait(db, self.def, reference), constraint.equals.is_some());
            self.error(WrittenError::AmbiguousAssociatedType { name: name.symbol, owner, is_binding }, name.span);
        }
        let owned = found.ok().and_then(|(owner, associated)| Some((self.upcast(reference, owner)?, associated)));
        let value = constraint.equals.map(|value| self.ty(value));
        let Some((reference, associated)) = owned else {
            if let (Err(true), Some(trait_)) = (found, trait_) {
                let error = TypeError::NoAssociatedType { name: name.symbol, owner: def_info(db, trait_).name };
                self.error(error, name.span);
            }
            return all.push(unresolved_bound(self.def, reference.first()));
        };
        let projection = self.projection(associated, reference, name, constraint.args.as_ref(), Omitted::Default);
        // A `dyn` type is a binder of its own. Any other bound shares one with its where-clause.
        let declared = match reference.first().head() {
            Head::Erased | Head::Opaque { .. } | Head::Variable(..) | Head::Parameter { name: sym::IMPL, .. } => {
                self.lifetimes.innermost_declared()
            }
            _ => self.lifetimes.in_scope(),
        };
        if let (Some(value), Some(written)) = (value, constraint.equals)
            && is_unconstrained(value, projection.arguments(), declared.without(own_regions(projection)))
        {
            // The `Output` of `Fn() -> T` is not written.
            let span = if name.span.range.width() == 0 { self.code[written].span } else { name.span };
            self.error(WrittenError::UnconstrainedInBinding { name: name.symbol }, span);
        }
        if let Some((value, written)) = value.zip(constraint.equals) {
            let span = if name.span.range.width() == 0 { self.code[written].span } else { name.span };
            self.note_bound(projection.equals(value), span);
            all.push(projection.equals(value));
        }
        self.bounds(projection, &constraint.bounds, all);
    }
}

/// The bound regions among the lifetime arguments of a projection.
fn own_regions(projection: Ty) -> BoundSet {
    BoundSet::escaping(projection.head(), std::iter::empty(), projection.regions())
}

/// Whether `ty` is the associated type `own`, or an associated type of that.
fn is_about(ty: Ty, own: Ty) -> bool {
    ty.without_escaping().erased() == own.erased()
        || matches!(ty.head(), Head::Projection(_)) && is_about(ty.first(), own)
}
