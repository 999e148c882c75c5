//! What the fields of a struct, enum or union say about its parameters: their variance, and what they must outlive.
//!
//! Types may hold one another, so each answer is a fixed point over all that the type can reach through its parameters.

use rustc_hash::FxHashMap;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, def_info, lang_item, members};
use serde::{Deserialize, Serialize};

use super::index::{VARIANCES, stored};
use super::{
    Bucket, Field, PredicateSet, fields_with_lifetimes, generics, lang, predicates_with_lifetimes, query, trait_impls,
};
use crate::region::{Region, split_declared};
use crate::ty::{Flags, Head, Ty};

/// More than any real type has. A type that holds itself with ever larger arguments has no end of them.
const OUTLIVES_LIMIT: usize = 64;

/// How subtyping of an argument carries over to the type that holds it.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Variance {
    Covariant,
    Contravariant,
    Invariant,
    /// It does not occur.
    Bivariant,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ParameterUse {
    pub types: Vec<Variance>,
    pub lifetimes: Vec<Variance>,
    /// The outlives predicates that hold wherever the type is well formed: those written, and those its fields need.
    pub outlives: Vec<Ty>,
}

impl Variance {
    /// That of a position which has the variance `inner` within one that has this.
    pub fn then(self, inner: Variance) -> Variance {
        match (self, inner) {
            (Variance::Covariant, _) => inner,
            (Variance::Invariant | Variance::Bivariant, _) => self,
            (Variance::Contravariant, Variance::Covariant) => Variance::Contravariant,
            (Variance::Contravariant, Variance::Contravariant) => Variance::Covariant,
            (Variance::Contravariant, _) => inner,
        }
    }

    fn meet(self, other: Variance) -> Variance {
        match (self, other) {
            (Variance::Bivariant, only) | (only, Variance::Bivariant) => only,
            _ if self == other => self,
            _ => Variance::Invariant,
        }
    }
}

query! {
    about("the variance of {}");
    pub fn parameter_use(db, def) -> ParameterUse {
        if let Some(found) = stored(db, VARIANCES, def) {
            return found;
        }
        let mut solution = Solution { db, krate: def.krate, order: Vec::new(), known: FxHashMap::default() };
        solution.so_far(def);
        while solution.improve() {}
        solution.known.remove(&def).unwrap_or_default()
    }
}

/// The fields of a struct or a union, or of every variant of an enum, with their lifetimes.
pub fn all_fields(db: &dyn Db, def: DefId) -> impl Iterator<Item = &Field> {
    let is_enum = def_info(db, def).kind == DefKind::Enum;
    let variants = if is_enum { &members(db, def).list[..] } else { &[] };
    let owners = variants.iter().map(|variant| variant.def).chain([def]);
    owners.flat_map(move |owner| &fields_with_lifetimes(db, owner).list)
}

/// What holds of parameters and associated types wherever these types are well formed.
pub(crate) fn outlives_implied_by(db: &dyn Db, krate: sage_ir::id::CrateId, types: &[Ty]) -> Vec<Ty> {
    let mut solution = Solution { db, krate, order: Vec::new(), known: FxHashMap::default() };
    loop {
        let mut all = PredicateSet::default();
        solution.visit(Ty::tuple(types), Variance::Covariant, &mut ParameterUse::default(), &mut all);
        if !solution.improve() {
            return all.into_vec();
        }
    }
}

/// What an outlives predicate says of parameters and associated types.
pub(crate) fn outlives_components(predicate: Ty) -> Vec<Ty> {
    let mut all = PredicateSet::default();
    add_outlives(predicate, &mut all);
    all.into_vec()
}

struct Solution<'db> {
    db: &'db dyn Db,
    /// The types of other crates cannot hold this one's, so they have answers of their own.
    krate: sage_ir::id::CrateId,
    order: Vec<DefId>,
    known: FxHashMap<DefId, ParameterUse>,
}

impl Solution<'_> {
    /// Goes over every type once, the last found first. Tells whether anything changed.
    fn improve(&mut self) -> bool {
        let (count, mut has_changed) = (self.order.len(), false);
        for position in (0..count).rev() {
            let def = self.order[position];
            let mut found = self.known[&def].clone();
            for field in all_fields(self.db, def) {
                self.add_field(def, field.ty, &mut found);
            }
            has_changed |= self.known.insert(def, found.clone()).is_some_and(|before| before != found);
        }
        has_changed || self.order.len() > count
    }

    fn so_far(&mut self, def: DefId) -> ParameterUse {
        let db = self.db;
        if def.krate != self.krate {
            return parameter_use(db, def).clone();
        }
        let found = self.known.entry(def).or_insert_with(|| {
            self.order.push(def);
            let (generics, lang) = (generics(db, def), lang(db, def.krate));
            let start = match def {
                _ if def == lang.phantom_data || !super::is_as_written(db, def) => Variance::Covariant,
                _ if def == lang.unsafe_cell => Variance::Invariant,
                _ => Variance::Bivariant,
            };
            let written = predicates_with_lifetimes(db, def).iter().copied();
            ParameterUse {
                types: vec![start; generics.count()],
                lifetimes: vec![start; generics.lifetimes as usize],
                outlives: written.filter(|it| it.head() == Head::Outlives && it.escaping().is_empty()).collect(),
            }
        });
        found.clone()
    }

    fn add_field(&mut self, def: DefId, ty: Ty, found: &mut ParameterUse) {
        // What std takes from its own dependencies is unknown: its hash tables, and what borrows from them. Of those,
        // the ones that cannot be cloned borrow mutably.
        if ty.has_unknown() {
            let is_exclusive =
                !found.lifetimes.is_empty() && self.db.graph()[def.krate].is_std() && !is_clone(self.db, def);
            let held = if is_exclusive { Variance::Invariant } else { Variance::Covariant };
            found.types.iter_mut().for_each(|variance| *variance = variance.meet(held));
            found.lifetimes.iter_mut().for_each(|variance| *variance = variance.meet(Variance::Covariant));
        }
        let mut outlives = PredicateSet::default();
        found.outlives.iter().for_each(|&predicate| _ = outlives.insert(predicate));
        self.visit(ty, Variance::Covariant, found, &mut outlives);
        found.outlives = outlives.into_vec();
    }

    /// The outlives clauses of a trait that `applied` gives arguments.
    fn add_written(&self, trait_: DefId, applied: Ty, outlives: &mut PredicateSet) {
        for clause in predicates_with_lifetimes(self.db, trait_).iter().filter(|it| it.head() == Head::Outlives) {
            add_outlives(clause.substitute_all(applied.arguments(), applied.regions()), outlives);
        }
    }

    fn visit(&mut self, ty: Ty, variance: Variance, found: &mut ParameterUse, outlives: &mut PredicateSet) {
        if !ty.has(Flags::PARAMETER | Flags::FREE_REGION) {
            return;
        }
        let mut inner = ParameterUse::default();
        let (arguments, regions) = (ty.arguments(), split_declared(ty.head(), ty.regions()).0);
        match ty.head() {
            Head::Parameter { index, .. } => {
                found.types.get_mut(index as usize).into_iter().for_each(|it| *it = it.meet(variance));
            }
            Head::Adt(def) => {
                inner = self.so_far(def);
                for predicate in &inner.outlives {
                    add_outlives(predicate.substitute_all(arguments, regions), outlives);
                }
            }
            Head::Projection(associated) if !associated.is_root() => {
                generics(self.db, associated).parent.into_iter().for_each(|it| self.add_written(it, ty, outlives));
            }
            Head::Implements(trait_) if !trait_.is_root() => self.add_written(trait_, ty, outlives),
            Head::Reference { .. } => add_outlives(Ty::with_regions(Head::Outlives, arguments, regions), outlives),
            _ => {}
        }
        for (position, region) in regions.iter().enumerate() {
            let own = inner.lifetimes.get(position).copied().unwrap_or(region_variance(ty.head()));
            if let Region::Parameter(index) = region {
                found
                    .lifetimes
                    .get_mut(usize::from(*index))
                    .into_iter()
                    .for_each(|it| *it = it.meet(variance.then(own)));
            }
        }
        for (position, &argument) in arguments.iter().enumerate() {
            let own = inner.types.get(position).copied();
            let own = own.unwrap_or(argument_variance(ty.head(), position + 1 == arguments.len()));
            self.visit(argument, variance.then(own), found, outlives);
        }
    }
}

fn is_clone(db: &dyn Db, def: DefId) -> bool {
    let impls =
        lang_item(db, def.krate, "clone").map(|clone| trait_impls(db, def.krate, clone, Bucket::definition(def)));
    impls.is_none_or(|impls| !impls.list.is_empty())
}

/// Of the region of a type that is not a struct, enum or union.
pub fn region_variance(head: Head) -> Variance {
    if matches!(head, Head::Reference { .. } | Head::Dyn) { Variance::Covariant } else { Variance::Invariant }
}

/// Of an argument of such a type.
pub fn argument_variance(head: Head, is_last: bool) -> Variance {
    match head {
        Head::Reference { mutable: false } | Head::Pointer { mutable: false } => Variance::Covariant,
        Head::Tuple | Head::Slice | Head::Array => Variance::Covariant,
        Head::FunctionPointer(_) if is_last => Variance::Covariant,
        Head::FunctionPointer(_) => Variance::Contravariant,
        _ => Variance::Invariant,
    }
}

/// Adds what an outlives predicate says of parameters and associated types. That they are `'static` must be written.
fn add_outlives(predicate: Ty, all: &mut PredicateSet) {
    let Some(&shorter @ Region::Parameter(_)) = predicate.regions().last() else { return };
    if all.as_slice().len() >= OUTLIVES_LIMIT {
        return;
    }
    let subject = predicate.arguments().first().copied();
    if subject
        .is_some_and(|ty| ty.is_alias() && ty.escaping().is_empty() || matches!(ty.head(), Head::Parameter { .. }))
    {
        all.insert(predicate);
        return;
    }
    for &longer in subject.map_or(&predicate.regions()[..1], Ty::regions) {
        if matches!(longer, Region::Parameter(_)) && longer != shorter {
            all.insert(Ty::with_regions(Head::Outlives, &[], &[longer, shorter]));
        }
    }
    for &argument in subject.map_or(&[][..], Ty::arguments) {
        add_outlives(Ty::with_regions(Head::Outlives, &[argument], &[shorter]), all);
    }
}
