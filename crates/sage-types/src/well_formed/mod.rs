//! What must hold for a term, or an item, to be well formed. `sage-check` proves the traits, and `sage-mir` the lifetimes.

mod impls;
mod required;

use sage_ir::id::DefId;
use sage_resolve::Db;

pub use self::impls::{Obligation, impl_obligations};
pub use self::required::required_bounds;
use crate::item::{elaborate_with_lifetimes, generics, implied_bounds_with_lifetimes, lang, predicates_with_lifetimes};
use crate::region::Region;
use crate::solve::is_plainly_sized;
use crate::ty::{Flags, Head, Ty};

/// A predicate, with nothing normalised.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub predicate: Ty,
    /// The part of the term that needs it.
    pub origin: Ty,
}

/// Those of a type or a predicate and of its parts, outermost first. Like rustc, it leaves out what mentions a lifetime
/// that the term binds. A term whose lifetimes are erased still gets the outlives predicates, which then say nothing.
pub fn requirements(db: &dyn Db, context: DefId, term: Ty) -> Vec<Requirement> {
    let mut search = Search { db, sized: lang(db, context.krate).sized, found: Vec::new() };
    search.visit(term);
    search.found
}

/// The predicate that must hold for an associated type to mean anything.
pub fn projected_trait(db: &dyn Db, projection: Ty) -> Option<Ty> {
    let Head::Projection(associated) = projection.head() else { return None };
    let own = generics(db, Some(associated).filter(|it| !it.is_root())?);
    let regions = &projection.regions()[..projection.regions().len().saturating_sub(own.lifetimes as usize)];
    let arguments = projection.arguments().get(..own.parent_count as usize)?;
    Some(Ty::with_regions(Head::Implements(own.parent?), arguments, regions))
}

/// The where-clauses of a trait, but for those about its own associated types, which count as bounds of these.
fn trait_clauses(db: &dyn Db, trait_: DefId) -> impl Iterator<Item = Ty> {
    let is_own_type = move |subject: Ty| {
        projected_trait(db, subject).is_some_and(|owner| {
            owner.head() == Head::Implements(trait_) && *subject.arguments() == *generics(db, trait_).identity(db)
        })
    };
    predicates_with_lifetimes(db, trait_).iter().copied().filter(move |clause| !is_own_type(clause.subject()))
}

struct Search<'db> {
    db: &'db dyn Db,
    sized: DefId,
    found: Vec<Requirement>,
}

impl Search<'_> {
    fn visit(&mut self, term: Ty) {
        let (db, arguments) = (self.db, term.arguments());
        match term.head() {
            Head::Slice | Head::Array => self.add(Ty::implements(self.sized, &[term.first()]), term),
            Head::Tuple => {
                for &element in arguments.iter().rev().skip(1).rev() {
                    self.add(Ty::implements(self.sized, &[element]), term);
                }
            }
            Head::Reference { .. } if !term.regions().is_empty() => {
                self.add(Ty::with_regions(Head::Outlives, arguments, term.regions()), term);
            }
            Head::Adt(def) => self.add_clauses(predicates_with_lifetimes(db, def).iter().copied(), term),
            Head::Implements(trait_) if !trait_.is_root() => {
                self.add_clauses(trait_clauses(db, trait_), term);
                // An argument with a bound lifetime is passed over as a whole, like the inputs in `F: Fn(&u8, Wrapper<T>)`.
                return arguments.iter().filter(|it| it.escaping().is_empty()).for_each(|&it| self.visit(it));
            }
            // Its trait is a bound of its own.
            Head::Equals => {
                if let Head::Projection(associated) = term.first().head() {
                    self.add_clauses(predicates_with_lifetimes(db, associated).iter().copied(), term.first());
                }
                return self.visit(term.argument(1));
            }
            Head::Projection(associated) if let Some(owner) = projected_trait(db, term) => {
                self.add(owner, term);
                self.add_clauses(owner.definition().into_iter().flat_map(|it| trait_clauses(db, it)), term);
                self.add_clauses(predicates_with_lifetimes(db, associated).iter().copied(), term);
            }
            Head::Dyn => return self.visit_dyn(term),
            Head::Closure(_) | Head::Future(_) | Head::Opaque { .. } => return,
            _ => {}
        }
        arguments.iter().for_each(|&argument| self.visit(argument));
    }

    /// The where-clauses of its traits are not required, but it must outlive what they say of `Self`.
    fn visit_dyn(&mut self, object: Ty) {
        for &bound in object.arguments() {
            if let (Head::Implements(trait_), Some(&own)) = (bound.head(), object.regions().first()) {
                let implied = implied_bounds_with_lifetimes(self.db, trait_).iter();
                for outlives in implied.filter(|it| it.head() == Head::Outlives) {
                    let outlives = outlives.substitute_all(bound.arguments(), bound.regions());
                    if let (Head::Erased, &[shorter]) = (outlives.first().head(), outlives.regions()) {
                        self.add(Ty::with_regions(Head::Outlives, &[], &[own, shorter]), object);
                    }
                }
            }
            bound.arguments().iter().skip(1).for_each(|&argument| self.visit(argument));
        }
    }

    fn add(&mut self, predicate: Ty, origin: Ty) {
        if predicate.escaping().is_empty() {
            self.push(predicate, origin);
        }
    }

    fn add_clauses(&mut self, clauses: impl Iterator<Item = Ty>, origin: Ty) {
        let applied = |clause: Ty| clause.substitute_all(origin.arguments(), origin.regions());
        for clause in clauses {
            if origin.escaping().is_empty() || applied(clause.without_escaping()).escaping().is_empty() {
                self.push(applied(clause), origin);
            }
        }
    }

    fn push(&mut self, predicate: Ty, origin: Ty) {
        if predicate.head() != Head::Implements(self.sized) || !is_plainly_sized(predicate.first()) {
            self.found.push(Requirement { predicate, origin });
        }
    }
}

/// The predicates that follow from a where-clause and mention no parameter. They must hold without being assumed.
pub fn global_consequences(db: &dyn Db, clause: Ty) -> Vec<Ty> {
    let is_global = |predicate: Ty| {
        let mut is_parameter = |part: Ty| part.regions().iter().any(|it| matches!(it, Region::Parameter(_)));
        !predicate.has(Flags::PARAMETER | Flags::BOUND_REGION) && !predicate.any(Flags::FREE_REGION, &mut is_parameter)
    };
    if clause.subject().has(Flags::PARAMETER) {
        return Vec::new();
    }
    elaborate_with_lifetimes(db, &[clause]).into_iter().filter(|&it| is_global(it)).collect()
}
