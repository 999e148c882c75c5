//! Which traits can be made into objects.

use sage_ir::diagnostic::Incompatibility;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, Member, def_info, members};

use super::{
    declared_bounds, elaborate, generics, is_as_written, is_unresolved_bound, lang, lang_name, predicates, query,
    signature,
};
use crate::ty::{Flags, Head, Ty};

query! {
    about("whether {} is dyn compatible");
    /// Why there can be no `dyn` type of a trait. None also where that could not be told.
    pub fn dyn_incompatibility(db, def) -> Option<Incompatibility> {
        if def.is_root() || !is_as_written(db, def) {
            return None;
        }
        let hierarchy = Hierarchy::of(db, def)?;
        let traits = || hierarchy.references.iter().filter_map(|reference| reference.definition());
        if traits().any(|trait_| has_self_argument(declared_bounds(db, trait_))) {
            return Some(Incompatibility::SelfInSupertrait);
        }
        if traits().any(|trait_| trait_ == lang(db, def.krate).sized) {
            return Some(Incompatibility::RequiresSized);
        }
        traits().find_map(|trait_| Hierarchy::of(db, trait_)?.own_incompatibility(trait_))
    }
}

/// Whether a member of a trait has `where Self: Sized`, or may have it, which exempts it from objects.
pub(crate) fn is_only_for_sized(db: &dyn Db, member: DefId) -> bool {
    let about_self = predicates(db, member, generics(db, member)).iter().copied().filter(|it| is_self(it.first()));
    let sized = Head::Implements(lang(db, member.krate).sized);
    elaborate(db, about_self).into_iter().any(|it| is_unresolved_bound(it) || it.head() == sized && is_self(it.first()))
}

/// Of a term in a trait or one of its members.
pub(crate) fn mentions_self(ty: Ty) -> bool {
    ty.any(Flags::PARAMETER, &mut is_self)
}

fn is_self(ty: Ty) -> bool {
    matches!(ty.head(), Head::Parameter { index: 0, .. })
}

fn has_self_argument(predicates: &[Ty]) -> bool {
    predicates.iter().flat_map(|&predicate| trait_arguments(predicate)).any(|&argument| mentions_self(argument))
}

/// Without the type that the predicate is about.
fn trait_arguments(predicate: Ty) -> &'static [Ty] {
    let reference = if predicate.head() == Head::Equals { predicate.first() } else { predicate };
    reference.arguments().get(1..).unwrap_or_default()
}

/// A trait and all its supertraits, as predicates about its `Self`.
struct Hierarchy<'db> {
    db: &'db dyn Db,
    references: Vec<Ty>,
}

impl<'db> Hierarchy<'db> {
    /// None if a supertrait is not known.
    fn of(db: &'db dyn Db, trait_: DefId) -> Option<Hierarchy<'db>> {
        let mut references = elaborate(db, [Ty::implements(trait_, &generics(db, trait_).identity(db))]);
        references.retain(|it| matches!(it.head(), Head::Implements(_)) && is_self(it.first()));
        (!references.iter().any(|&it| is_unresolved_bound(it))).then_some(Hierarchy { db, references })
    }

    fn own_incompatibility(&self, trait_: DefId) -> Option<Incompatibility> {
        let db = self.db;
        if has_self_argument(predicates(db, trait_, generics(db, trait_))) {
            return Some(Incompatibility::SelfInBound);
        }
        let mut known = members(db, trait_).list.iter().filter(|member| is_as_written(db, member.def));
        known.find_map(|member| self.of_member(member).filter(|_| !is_only_for_sized(db, member.def)))
    }

    fn of_member(&self, member: &Member) -> Option<Incompatibility> {
        let (db, own) = (self.db, generics(self.db, member.def));
        match member.kind {
            DefKind::Const => Some(Incompatibility::Constant(member.name)),
            DefKind::TypeAlias if own.lifetimes > 0 || !own.parameters.is_empty() => {
                Some(Incompatibility::GenericType(member.name))
            }
            DefKind::TypeAlias => {
                let mut arguments = declared_bounds(db, member.def).iter().flat_map(|&bound| trait_arguments(bound));
                arguments.any(|&argument| self.needs_self(argument)).then_some(Incompatibility::SelfInBound)
            }
            DefKind::Function => self.of_method(member),
            _ => None,
        }
    }

    fn of_method(&self, &Member { def, name, .. }: &Member) -> Option<Incompatibility> {
        let (db, own) = (self.db, generics(self.db, def));
        let signature = Some(signature(db, def)).filter(|signature| signature.is_certain)?;
        let Some((&receiver, inputs)) = signature.inputs.split_first().filter(|_| signature.has_self) else {
            return Some(Incompatibility::NoReceiver(name));
        };
        let is_auto_bound = |predicate: Ty| {
            let is_auto = |trait_: DefId| trait_.is_root() || def_info(db, trait_).flags.contains(DefFlags::AUTO);
            is_self(predicate.first()) && predicate.definition().is_some_and(is_auto)
        };
        let bounds = predicates(db, def, own).iter().filter(|&&predicate| !is_auto_bound(predicate));
        if signature.is_async {
            Some(Incompatibility::Async(name))
        } else if !signature.opaques.is_empty() {
            Some(Incompatibility::ReturnsImplTrait(name))
        } else if !own.parameters.is_empty() {
            Some(Incompatibility::GenericMethod(name))
        } else if inputs.iter().chain([&signature.output]).chain(bounds).any(|&ty| self.needs_self(ty)) {
            Some(Incompatibility::MentionsSelf(name))
        } else if !is_self(receiver) && !self.is_dispatchable(receiver) {
            Some(Incompatibility::UndispatchableReceiver(name))
        } else {
            None
        }
    }

    /// Whether it is one pointer to `Self`, or may be.
    fn is_dispatchable(&self, receiver: Ty) -> bool {
        match receiver.head() {
            _ if receiver.has(Flags::UNKNOWN | Flags::ALIAS) => true,
            Head::Adt(def) if lang_name(self.db, def) == "pin" => self.is_dispatchable(receiver.first()),
            _ => is_self(receiver.first()),
        }
    }

    /// Whether it mentions `Self` but for the associated types that an object names.
    fn needs_self(&self, ty: Ty) -> bool {
        match ty.head() {
            _ if !ty.has(Flags::PARAMETER) || ty.has_unknown() => false,
            Head::Projection(associated) if self.declares(associated, ty.arguments()) => false,
            _ => is_self(ty) || ty.arguments().iter().any(|&argument| self.needs_self(argument)),
        }
    }

    fn declares(&self, associated: DefId, arguments: &[Ty]) -> bool {
        let trait_ = def_info(self.db, associated).parent;
        self.references
            .iter()
            .filter(|reference| reference.definition() == trait_)
            .any(|reference| reference.arguments().iter().zip(arguments).all(|(&left, &right)| left.may_equal(right)))
    }
}
