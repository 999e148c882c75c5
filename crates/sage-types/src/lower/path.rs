//! Paths in types: generic arguments, aliases, and the segments that only types can resolve.

use sage_ir::code::{Bound, GenericArg, GenericArgs, Name, PathId, PathRoot, Segment, TypeId, TypeKind};
use sage_ir::diagnostic::{IllFormed, Noun, TypeError};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Meaning, Resolved, def_info, members};

use super::Lowerer;
use crate::item::{
    declared_type, generics, implied_bounds, implied_bounds_with_lifetimes, predicates, predicates_with_lifetimes,
    type_with_lifetimes, unresolved_bound,
};
use crate::ty::{Arguments, Head, Ty};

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
                (self.qualified_type(reference, first, omitted), None, rest)
            }
            PathRoot::Qualified { ty, as_trait: None } => (self.ty(ty), self.impl_of_self(ty), segments),
            _ => {
                let count = meanings.len().min(end);
                let Some(last) = count.checked_sub(1) else { return Ty::UNKNOWN };
                if let (Meaning::Def(def), Some(next)) = (meanings[last], segments.get(count))
                    && def_info(self.db, def).kind == DefKind::Trait
                {
                    return self.type_after_trait(id, def, next);
                }
                let owner = if let Meaning::SelfType(owner) = meanings[last] { Some(owner) } else { None };
                (self.meant_type(id, meanings[last], &segments[last], omitted), owner, &segments[count..])
            }
        };
        for segment in rest {
            ty = self.associated_type(ty, impl_of_self.take(), id, segment, omitted);
            if self.shorthands.is_empty() && std::mem::take(&mut self.has_cyclic_shorthand) {
                let (noun, name) = (Noun::Type, segment.name.symbol);
                self.error(IllFormed::Cycle { noun, name, others: Vec::new() }, path.span);
            }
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
                DefKind::Trait => self
                    .bare_trait(path)
                    .map_or(Ty::UNKNOWN, |bound| self.dyn_type(&[bound], None, self.code[path].span)),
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
        let path = match self.code[ty].kind {
            TypeKind::Path(path) => path,
            TypeKind::Macro { output, .. } => return self.impl_of_self(output?),
            _ => return None,
        };
        if let Meaning::SelfType(owner) = whole_meaning(self.resolved, path)? { Some(owner) } else { None }
    }

    /// `<T as Trait>::Name`
    fn qualified_type(&mut self, reference: Ty, segment: &Segment, omitted: Omitted) -> Ty {
        let Some(trait_) = reference.definition().filter(|trait_| !trait_.is_root()) else { return Ty::UNKNOWN };
        let (db, name) = (self.db, segment.name);
        let members = members(db, trait_);
        match members.list.iter().find(|member| member.name == name.symbol && member.kind == DefKind::TypeAlias) {
            Some(member) => self.projection(member.def, reference, name, segment.args.as_deref(), omitted),
            None => {
                if members.complete && members.list.iter().all(|member| member.name != name.symbol) {
                    let trait_ = def_info(db, trait_).name;
                    self.error(TypeError::NoTypeInTrait { name: name.symbol, trait_ }, name.span);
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
}
