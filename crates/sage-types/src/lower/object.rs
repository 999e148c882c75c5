//! `dyn` types.

use sage_ir::code::{Bound, NodeSpan, PathId, Segment};
use sage_ir::diagnostic::{Incompatibility, ObjectError};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, def_info, members};

use super::arguments::supplied_arguments;
use super::{Lowerer, named_trait};
use crate::item::{
    defaults, dyn_incompatibility, generics, implied_bounds, is_as_written, is_only_for_sized, is_unresolved_bound,
    mentions_self,
};
use crate::region::{Region, Regions};
use crate::ty::{Head, Ty};

impl Lowerer<'_, '_> {
    pub(super) fn dyn_type(&mut self, bounds: &[Bound], object_default: Option<Region>, span: NodeSpan) -> Ty {
        let (db, erased, mut all) = (self.db, Ty::new(Head::Erased, &[]), Vec::new());
        let (mut written, earlier_errors) = (None, self.error_count());
        for bound in bounds {
            match bound {
                Bound::Lifetime(name) => written = Some(self.lifetime(Some(*name))),
                _ => self.bounds(erased, std::slice::from_ref(bound), &mut all),
            }
        }
        if !bounds.iter().any(|bound| matches!(bound, Bound::Trait { relaxed: false, .. })) {
            self.error(ObjectError::NoTrait, span);
        }
        if all.is_empty()
            || self.error_count() > earlier_errors
            || all.iter().any(|&predicate| is_unresolved_bound(predicate))
        {
            return Ty::UNKNOWN;
        }
        all.retain(|predicate| predicate.subject() == erased && predicate.head() != Head::Outlives);
        all.sort_by_key(|predicate| match (predicate.head(), predicate.first().head()) {
            (Head::Implements(trait_), _) if def_info(db, trait_).flags.contains(DefFlags::AUTO) => (2, Some(trait_)),
            (_, Head::Projection(associated)) => (1, Some(associated)),
            _ => (0, None),
        });
        all.dedup();
        if self.is_reporting()
            && let Some((error, span)) = self.object_fault(bounds, &all, span)
        {
            self.error(error, span);
            return Ty::UNKNOWN;
        }
        let declared = Ty::tuple(&all).escaping().without(self.lifetimes.in_scope()).iter().map(Region::Bound);
        let outlived = written.unwrap_or_else(|| self.object_lifetime(&all, object_default));
        Ty::with_regions(Head::Dyn, &all, &[outlived].into_iter().chain(declared).collect::<Regions>())
    }

    /// The type that a trait stands for before a member that it does not have, in the old editions.
    pub fn bare_object(&mut self, reference: Ty, segment: &Segment) -> Ty {
        let predicates = [reference.with_subject(Ty::new(Head::Erased, &[]))];
        let Some(trait_) = reference.definition() else { return Ty::UNKNOWN };
        let incompatible = || dyn_incompatibility(self.db, trait_).map(|cause| self.incompatible(trait_, cause));
        let default = || self.default_with_self(trait_, segment).filter(|_| segment.args.is_some());
        match self.incompleteness(trait_, &predicates).or_else(default).or_else(incompatible) {
            Some(error) => {
                self.error(error, segment.name.span);
                Ty::UNKNOWN
            }
            None => Ty::new(Head::Dyn, &predicates),
        }
    }

    /// What keeps the bounds from being a type at all. Whether its trait allows objects is asked later.
    fn object_fault(&self, bounds: &[Bound], predicates: &[Ty], span: NodeSpan) -> Option<(ObjectError, NodeSpan)> {
        let db = self.db;
        let principal = |bound: &Bound| -> Option<(DefId, PathId)> {
            let Bound::Trait { path, relaxed: false, .. } = *bound else { return None };
            let trait_ = named_trait(db, self.resolved, path)?;
            let info = def_info(db, trait_);
            (info.kind == DefKind::Trait && !info.flags.contains(DefFlags::AUTO)).then_some((trait_, path))
        };
        let mut principals = bounds.iter().filter_map(principal);
        let (trait_, path) = principals.next()?;
        if let Some((_, second)) = principals.next() {
            return Some((ObjectError::SeveralTraits, self.code[second].span));
        }
        let bindings = predicates.iter().filter(|predicate| predicate.head() == Head::Equals);
        for (left, right) in bindings.clone().zip(bindings.skip(1)) {
            if let Head::Projection(associated) = left.first().head()
                && left.first() == right.first()
                && !left.may_equal(*right)
            {
                return Some((ObjectError::ConflictingBindings { name: def_info(db, associated).name }, span));
            }
        }
        let segment = self.code[path].segments.last()?;
        // `Item: Bound` is an error of its own, and is taken to name the type.
        if segment.args.iter().flat_map(|args| &args.constraints).any(|constraint| constraint.equals.is_none()) {
            return None;
        }
        let error = self.incompleteness(trait_, predicates).or_else(|| self.default_with_self(trait_, segment))?;
        Some((error, self.code[path].span))
    }

    /// `predicates` start with that of the principal trait.
    fn incompleteness(&self, trait_: DefId, predicates: &[Ty]) -> Option<ObjectError> {
        let (db, principal) = (self.db, *predicates.first().filter(|it| it.definition() == Some(trait_))?);
        if let Some(cause @ Incompatibility::SelfInSupertrait) = *dyn_incompatibility(db, trait_) {
            return Some(self.incompatible(trait_, cause));
        }
        let implied = implied_bounds(db, trait_);
        if implied.iter().any(|&bound| is_unresolved_bound(bound)) {
            return None;
        }
        // A supertrait's binding counts unless its value mentions `Self`.
        let inherited =
            implied.iter().filter(|bound| bound.head() != Head::Equals || !mentions_self(bound.argument(1)));
        let inherited = inherited.map(|bound| bound.substitute(principal.arguments()));
        let all: Vec<Ty> =
            predicates.iter().copied().chain(inherited).filter(|it| it.subject() == principal.first()).collect();
        let is_bound = |associated: DefId, reference: Ty| {
            let mut bound = all.iter().map(|it| it.first()).filter(|it| it.head() == Head::Projection(associated));
            bound
                .any(|it| it.arguments().iter().zip(reference.arguments()).all(|(&left, &right)| left.may_equal(right)))
        };
        let mut names = Vec::new();
        for (reference, owner) in all.iter().filter_map(|&it| Some((it, it.definition()?))) {
            for member in members(db, owner).list.iter().filter(|member| member.kind == DefKind::TypeAlias) {
                if is_bound(member.def, reference)
                    || !is_as_written(db, member.def)
                    || is_only_for_sized(db, member.def)
                {
                    continue;
                }
                let own = generics(db, member.def);
                if *dyn_incompatibility(db, owner) == Some(Incompatibility::RequiresSized) {
                    continue;
                } else if own.lifetimes > 0 || !own.parameters.is_empty() {
                    return Some(self.incompatible(owner, Incompatibility::GenericType(member.name)));
                }
                names.push(member.name);
            }
        }
        (!names.is_empty()).then(|| ObjectError::MissingAssociatedTypes { names, trait_: def_info(db, trait_).name })
    }

    fn default_with_self(&self, trait_: DefId, segment: &Segment) -> Option<ObjectError> {
        let given = 1 + supplied_arguments(segment.args.as_deref()).count();
        let parameters = generics(self.db, trait_).parameters.iter().enumerate().skip(given);
        let mut defaulted = parameters.filter(|(_, parameter)| parameter.has_default);
        let (_, parameter) = defaulted
            .find(|(position, _)| defaults(self.db, trait_).get(*position).is_some_and(|&it| mentions_self(it)))?;
        Some(match *dyn_incompatibility(self.db, trait_) {
            Some(cause) => self.incompatible(trait_, cause),
            None => ObjectError::DefaultMentionsSelf { parameter: parameter.name },
        })
    }

    fn incompatible(&self, trait_: DefId, cause: Incompatibility) -> ObjectError {
        ObjectError::Incompatible { trait_: def_info(self.db, trait_).name, cause }
    }
}
