//! Paths in types: generic arguments, aliases, and the segments that only types can resolve.

use sage_ir::code::{Bound, GenericArg, GenericArgs, Name, PathId, PathRoot, Segment, Shape, TypeId, TypeKind};
use sage_ir::diagnostic::{Diagnostic, TypeError};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Meaning, Resolved, def_info, members};

use super::Lowerer;
use crate::item::{
    associated_type_named, declared_type, defaults, defaults_with_lifetimes, generics, implemented_trait,
    implied_bounds, implied_bounds_with_lifetimes, is_as_written, predicates, predicates_with_lifetimes,
    trait_with_lifetimes, type_with_lifetimes, unresolved_bound,
};
use crate::region::Region;
use crate::ty::{Arguments, Head, Ty};
use crate::words::noun_of;

/// What a segment without arguments means.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Omitted {
    /// In a type.
    Default,
    /// In an expression or a pattern.
    Inferred,
}

/// What a path means, if name resolution got to its end.
pub(crate) fn whole_meaning(resolved: &Resolved, path: PathId) -> Option<Meaning> {
    let meanings = &resolved.path(path).segments;
    meanings.last().copied().filter(|_| meanings.len() == resolved.code[path].segments.len())
}

pub(crate) fn named_trait(db: &dyn Db, resolved: &Resolved, path: PathId) -> Option<DefId> {
    let Meaning::Def(def) = whole_meaning(resolved, path)? else { return None };
    matches!(def_info(db, def).kind, DefKind::Trait | DefKind::TraitAlias).then_some(def)
}

impl<'db> Lowerer<'_, 'db> {
    /// The type that the first `end` segments of a path name.
    pub fn path_type(&mut self, id: PathId, end: usize, omitted: Omitted) -> Ty {
        let (path, meanings) = (&self.code[id], &self.resolved.path(id).segments);
        let segments = &path.segments[..end];
        let (mut ty, mut impl_of_self, rest) = match path.root {
            PathRoot::Qualified { ty, as_trait: Some(trait_path) } => {
                let subject = self.ty(ty);
                let reference = self.trait_reference(trait_path, subject);
                let Some((first, rest)) = segments.split_first() else { return Ty::UNKNOWN };
                (self.qualified_type(reference, first), None, rest)
            }
            PathRoot::Qualified { ty, as_trait: None } => (self.ty(ty), self.impl_of_self(ty), segments),
            _ => {
                let count = meanings.len().min(end);
                let Some(last) = count.checked_sub(1) else { return Ty::UNKNOWN };
                let owner = if let Meaning::SelfType(owner) = meanings[last] { Some(owner) } else { None };
                (self.meant_type(id, meanings[last], &segments[last], omitted), owner, &segments[count..])
            }
        };
        for segment in rest {
            ty = self.associated_type(ty, impl_of_self.take(), segment, omitted);
        }
        ty
    }

    /// The predicate that `subject` implements the trait at `path`, without its constraints.
    pub fn trait_reference(&mut self, path: PathId, subject: Ty) -> Ty {
        match (named_trait(self.db, self.resolved, path), self.code[path].segments.last()) {
            (Some(trait_), Some(segment)) => {
                self.applied(Head::Implements(trait_), trait_, segment, &[subject], Omitted::Default)
            }
            (_, segment) => {
                self.visit_arguments(segment.and_then(|segment| segment.args.as_deref()));
                unresolved_bound(self.def, subject)
            }
        }
    }

    pub fn segment_arguments(&mut self, def: DefId, segment: &Segment, given: &[Ty], omitted: Omitted) -> Arguments {
        self.arguments(def, segment.name, segment.args.as_deref(), given, omitted)
    }

    /// An item without a parent, with the lifetimes and the other generics that a segment gives it.
    pub(super) fn applied(&mut self, head: Head, def: DefId, segment: &Segment, given: &[Ty], omitted: Omitted) -> Ty {
        let written = segment.args.as_deref();
        let regions = self.lifetime_arguments(def, written, &[]);
        Ty::with_regions(head, &self.arguments_beside(&regions, def, segment.name, written, given, omitted), &regions)
    }

    /// All the generics of `def`: those `given` for its parent or its `Self`, then those written or left out.
    pub fn arguments(
        &mut self,
        def: DefId,
        name: Name,
        written: Option<&GenericArgs>,
        given: &[Ty],
        omitted: Omitted,
    ) -> Arguments {
        self.arguments_beside(&[], def, name, written, given, omitted)
    }

    /// The same, where the lifetime arguments are `regions`.
    fn arguments_beside(
        &mut self,
        regions: &[Region],
        def: DefId,
        name: Name,
        written: Option<&GenericArgs>,
        given: &[Ty],
        omitted: Omitted,
    ) -> Arguments {
        let generics = generics(self.db, def);
        let mut all = Arguments::from_slice(given);
        let is_not_lifetime = |argument: &&GenericArg| !matches!(argument, GenericArg::Lifetime(_));
        let mut supplied = written.map_or(&[][..], |written| &written.args).iter().filter(is_not_lifetime);
        let supplied_count = supplied.clone().count();
        let is_inferred = omitted == Omitted::Inferred && supplied_count == 0;
        let nameable = generics.parameters.iter().filter(|parameter| parameter.written.is_some());
        let (most, least) = (nameable.clone().count(), nameable.filter(|it| !it.has_default).count());
        let is_wrong = !is_inferred && !(least..=most).contains(&supplied_count);
        if is_wrong && is_as_written(self.db, def) {
            let db = self.db;
            let error = || TypeError::GenericCount {
                noun: noun_of(db, def),
                name: name.symbol,
                least,
                most,
                found: supplied_count,
            };
            self.report(|| Diagnostic::new(error(), name.span));
        }
        let skipped = given.len().saturating_sub(generics.parent_count as usize);
        for (position, parameter) in generics.parameters.iter().enumerate().skip(skipped) {
            let argument = match (parameter.written.and_then(|_| supplied.next()), parameter.constant) {
                (Some(GenericArg::Type(ty)), None) => {
                    let object_default = match parameter.outlives {
                        Some(Region::Parameter(index)) => regions.get(usize::from(index)).copied(),
                        other => other.filter(|_| self.lifetimes.keeps_free),
                    };
                    self.ty_within(*ty, object_default)
                }
                (Some(GenericArg::Type(ty)), Some(_)) => self.constant_written_as_type(*ty),
                (Some(GenericArg::Const(value)), Some(ty)) => self.constant(*value, ty),
                (Some(_), _) => Ty::UNKNOWN,
                (None, _) if is_inferred || parameter.written.is_none() => self.inferred(),
                (None, _) if parameter.has_default => {
                    self.default_argument(def, position).substitute_all(&all, regions)
                }
                (None, _) => Ty::UNKNOWN,
            };
            all.push(if is_wrong { Ty::UNKNOWN } else { argument });
        }
        all
    }

    fn default_argument(&mut self, def: DefId, position: usize) -> Ty {
        let all =
            if self.lifetimes.keeps_free { defaults_with_lifetimes(self.db, def) } else { defaults(self.db, def) };
        all.get(position).copied().unwrap_or_default()
    }

    /// Before the 2021 edition `dyn` may be left out.
    pub(super) fn bare_trait(&self, path: PathId) -> Option<Bound> {
        let Meaning::Def(def) = whole_meaning(self.resolved, path)? else { return None };
        (def_info(self.db, def).kind == DefKind::Trait).then(|| Bound::Trait {
            binder: Box::default(),
            path,
            relaxed: false,
        })
    }

    pub(super) fn alias(&mut self, def: DefId, segment: &Segment, omitted: Omitted) -> Ty {
        let applied = self.applied(Head::Adt(def), def, segment, &[], omitted);
        if self.lifetimes.keeps_free || !applied.regions().is_empty() {
            return self
                .as_seen(type_with_lifetimes(self.db, def).substitute_all(applied.arguments(), applied.regions()));
        }
        declared_type(self.db, def).substitute(applied.arguments())
    }

    fn as_seen(&self, ty: Ty) -> Ty {
        if self.lifetimes.keeps_free { ty } else { ty.erased() }
    }

    /// The predicate that `reference` implies for `supertrait`, which may be its own trait.
    pub(super) fn upcast(&self, reference: Ty, supertrait: DefId) -> Option<Ty> {
        let trait_ = reference.definition()?;
        if trait_ == supertrait {
            return Some(reference);
        }
        let implied = if self.lifetimes.keeps_free || !reference.regions().is_empty() {
            implied_bounds_with_lifetimes(self.db, trait_)
        } else {
            implied_bounds(self.db, trait_)
        };
        let is_about_self = |bound: &Ty| matches!(bound.first().head(), Head::Parameter { index: 0, .. });
        let found =
            implied.iter().copied().filter(is_about_self).find(|it| it.head() == Head::Implements(supertrait))?;
        Some(self.as_seen(found.substitute_all(reference.arguments(), reference.regions())))
    }

    pub(super) fn predicates_of(&self, owner: DefId) -> &'db [Ty] {
        if self.lifetimes.keeps_free {
            predicates_with_lifetimes(self.db, owner)
        } else {
            predicates(self.db, owner, generics(self.db, owner))
        }
    }

    /// The predicate that a trait's `Self` implements it.
    fn own_trait(&self, trait_: DefId) -> Ty {
        let arguments = generics(self.db, trait_).identity(self.db);
        Ty::with_regions(Head::Implements(trait_), &arguments, &self.lifetimes_of(trait_))
    }

    /// Lowers arguments that belong to nothing known, for the names inside them.
    pub fn visit_arguments(&mut self, written: Option<&GenericArgs>) {
        for argument in written.iter().flat_map(|written| &written.args) {
            if let GenericArg::Type(ty) = argument {
                self.ty(*ty);
            }
        }
    }

    fn meant_type(&mut self, path: PathId, meaning: Meaning, segment: &Segment, omitted: Omitted) -> Ty {
        match meaning {
            Meaning::Primitive(primitive) => Ty::primitive(primitive),
            Meaning::Generic(generic) => self.parameter(generic),
            Meaning::SelfType(owner) => self.self_type(owner),
            Meaning::Def(def) => match def_info(self.db, def).kind {
                DefKind::Struct(_) | DefKind::Enum | DefKind::Union => {
                    self.applied(Head::Adt(def), def, segment, &[], omitted)
                }
                DefKind::TypeAlias => self.alias(def, segment, omitted),
                DefKind::Trait => self.bare_trait(path).map_or(Ty::UNKNOWN, |bound| self.dyn_type(&[bound], None)),
                _ => Ty::UNKNOWN,
            },
            Meaning::Local(_) | Meaning::Missing | Meaning::Unknown(_) => {
                self.visit_arguments(segment.args.as_deref());
                Ty::UNKNOWN
            }
        }
    }

    /// The owner of `Self`, if that is all that the type says.
    fn impl_of_self(&self, ty: TypeId) -> Option<DefId> {
        let TypeKind::Path(path) = self.code[ty].kind else { return None };
        if let Meaning::SelfType(owner) = whole_meaning(self.resolved, path)? { Some(owner) } else { None }
    }

    /// `<T as Trait>::Name`
    fn qualified_type(&mut self, reference: Ty, segment: &Segment) -> Ty {
        let Some(trait_) = reference.definition().filter(|trait_| !trait_.is_root()) else { return Ty::UNKNOWN };
        let (db, name) = (self.db, segment.name);
        let members = members(db, trait_);
        match members.list.iter().find(|member| member.name == name.symbol && member.kind == DefKind::TypeAlias) {
            Some(member) => self.projection(member.def, reference, name, segment.args.as_deref(), Omitted::Default),
            None => {
                if members.complete && members.list.iter().all(|member| member.name != name.symbol) {
                    let trait_ = def_info(db, trait_).name;
                    self.report(|| Diagnostic::new(TypeError::NoTypeInTrait { name: name.symbol, trait_ }, name.span));
                }
                Ty::UNKNOWN
            }
        }
    }

    pub(super) fn projection(
        &mut self,
        associated: DefId,
        reference: Ty,
        name: Name,
        written: Option<&GenericArgs>,
        omitted: Omitted,
    ) -> Ty {
        let regions = self.lifetime_arguments(associated, written, reference.regions());
        let arguments = self.arguments_beside(&regions, associated, name, written, reference.arguments(), omitted);
        self.note_item(name.span, associated, &arguments);
        Ty::with_regions(Head::Projection(associated), &arguments, &regions)
    }

    /// `T::Name` and `Self::Name`, which are found among the bounds as they are written.
    fn associated_type(&mut self, base: Ty, self_of: Option<DefId>, segment: &Segment, omitted: Omitted) -> Ty {
        let (db, name) = (self.db, segment.name);
        if self.shorthands.contains(&(base, name.symbol)) {
            return Ty::UNKNOWN;
        }
        let implemented = self_of.filter(|&owner| def_info(db, owner).kind == DefKind::Impl);
        let header = if self.lifetimes.keeps_free { trait_with_lifetimes } else { implemented_trait };
        let implemented = implemented.and_then(|owner| *header(db, owner));
        let is_parameter = matches!(base.head(), Head::Parameter { .. });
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
        let mut found = lowered.into_iter().find_map(|bound| Some((bound, declaring(bound.definition())?)));
        // Within a trait's header its supertraits are still being lowered, so only its own members are asked for.
        if let (None, Shape::Trait { .. }, Some(_)) = (found, &self.code.shape, self_of) {
            let own =
                members(db, self.def).list.iter().find(|it| it.name == name.symbol && it.kind == DefKind::TypeAlias);
            found = own.map(|own| (self.own_trait(self.def), (self.def, own.def)));
        }
        if found.is_none() && is_parameter {
            let mut paths = self.written_bounds(base).into_iter();
            if let Some((path, member)) =
                paths.find_map(|it| Some((it, declaring(named_trait(db, self.resolved, it))?)))
            {
                found = Some((self.shorthand_bound(path, base, name), member));
            }
        }
        let Some((bound, (owner, associated))) = found else {
            if is_certain && !base.has_unknown() {
                let owner = match (self_of, base.head()) {
                    (None, Head::Parameter { name, .. }) => name,
                    _ => sage_syntax::sym::SELF_TYPE,
                };
                self.report(|| Diagnostic::new(TypeError::NoAssociatedType { name: name.symbol, owner }, name.span));
            }
            return Ty::UNKNOWN;
        };
        let Some(reference) = self.upcast(bound, owner) else { return Ty::UNKNOWN };
        // In a body, what the bound binds is inferred.
        let reference = reference.without_escaping();
        self.projection(associated, reference, name, segment.args.as_deref(), omitted)
    }

    fn shorthand_bound(&mut self, path: PathId, base: Ty, name: Name) -> Ty {
        if let Some(bound) = self.shorthand_bounds.get(&(path, base)) {
            return *bound;
        }
        self.shorthands.push((base, name.symbol));
        let notes = self.notes.take();
        let bound = self.under_binder(&[], |this| {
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

    /// The paths of the traits that this item's own generics put on a parameter.
    fn written_bounds(&mut self, parameter: Ty) -> Vec<PathId> {
        let mut bounds: Vec<&Bound> = Vec::new();
        if let (Shape::Trait { supertraits }, Head::Parameter { index: 0, .. }) = (&self.code.shape, parameter.head()) {
            bounds.extend(supertraits);
        }
        bounds.extend(self.bounds_on(parameter));
        let path =
            |bound: &Bound| if let Bound::Trait { path, relaxed: false, .. } = bound { Some(*path) } else { None };
        bounds.into_iter().filter_map(path).collect()
    }
}
