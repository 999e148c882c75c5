//! All that can be used on a type: for listing its members, and for completion.
//!
//! In each function, `context` is the item whose generics the type mentions.

use rustc_hash::FxHashSet;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefFlags, DefKind, Known, Visibility, def_info, members, traits_in_scope};
use sage_syntax::Symbol;

use crate::body::{FieldTarget, Target};
use crate::instance::{Instance, solver_in};
use crate::item::{
    Bucket, declared_type, fields, generics, implemented_trait, impls_in_bucket, inherent_crates, inherent_impls,
    predicates, standard_crates,
};
use crate::solve::{Evaluation, Solver};
use crate::ty::{Arguments, Head, Ty};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeMember {
    pub name: Symbol,
    /// A field, or a function, const or associated type. The item's own generics are left as parameters.
    pub target: Target,
    /// The type that has it: the one asked about, or one that it dereferences to.
    pub owner: Ty,
    /// The trait that declares it.
    pub trait_: Option<DefId>,
    /// For the caller to test: private members are listed too.
    pub visibility: Visibility,
    /// Whether it can follow a dot: a field, or a function that takes `self`.
    pub follows_dot: bool,
}

/// Fields, inherent members, and the members of bounds and of the traits in scope in the module or block `scope`, for
/// the type and then for each that it dereferences to. Of methods with one name, only the first is listed.
pub fn members_of_type(db: &dyn Db, context: DefId, scope: DefId, ty: Ty) -> Known<TypeMember> {
    let mut solver = solver_in(db, context);
    let chain = deref_chain(db, context, ty);
    let in_scope = traits_in_scope(db, scope);
    let mut listing = Listing { db, found: Known::default(), seen: FxHashSet::default() };
    listing.found.complete = chain.complete && in_scope.complete;
    for (depth, &owner) in chain.list.iter().enumerate() {
        listing.add_fields(owner);
        for krate in inherent_crates(db, context.krate, owner) {
            let impls = inherent_impls(db, krate, Bucket::of(owner));
            listing.found.complete &= impls.complete;
            for &def in &impls.list {
                if let Some(arguments) = impl_arguments(&mut solver, def, owner) {
                    listing.add_members(def, &arguments, owner, depth);
                }
            }
        }
    }
    for (depth, &owner) in chain.list.iter().enumerate() {
        let mut traits: Vec<DefId> = in_scope.list.clone();
        let bounds = solver.bounds_of(owner, |_| owner.head() == Head::Dyn).list;
        let bounds = solver.environment.predicates.iter().chain(&bounds).filter(|bound| bound.first() == owner);
        traits.extend(bounds.filter_map(|bound| bound.definition()).filter(|trait_| !trait_.is_root()));
        // What every reference has, such as `Clone`, is better told of its referent.
        for trait_ in traits.into_iter().filter(|_| !owner.is_reference() && !owner.is_unknown()) {
            if let Some(arguments) = trait_arguments(&mut solver, trait_, owner) {
                listing.add_members(trait_, &arguments, owner, depth);
            }
        }
    }
    listing.found
}

/// The type itself, each type that it dereferences to, and the slice of a last array.
pub fn deref_chain(db: &dyn Db, context: DefId, ty: Ty) -> Known<Ty> {
    let mut solver = solver_in(db, context);
    let steps = solver.autoderef(ty);
    let mut list: Vec<Ty> = steps.list.iter().map(|step| solver.table.finish(step.ty)).collect();
    list.extend(
        list.last().filter(|last| last.head() == Head::Array).map(|last| Ty::new(Head::Slice, &[last.first()])),
    );
    Known { list, complete: steps.is_complete }
}

/// The impls, with and without a trait, whose `Self` could be this type: from its own crate, std and `crates`.
/// With `blankets`, also those for a bare parameter whose bounds the type meets.
pub fn applicable_impls(db: &dyn Db, context: DefId, ty: Ty, crates: &[CrateId], blankets: bool) -> Known<DefId> {
    let mut solver = solver_in(db, context);
    let mut searched: Vec<CrateId> = ty.definition().map(|def| def.krate).into_iter().collect();
    for krate in crates.iter().chain(standard_crates(db, context.krate)) {
        if !searched.contains(krate) {
            searched.push(*krate);
        }
    }
    let mut found = Known::default();
    let own = Some(Bucket::of(ty)).filter(|&bucket| bucket != Bucket::BLANKET);
    for bucket in own.into_iter().chain(blankets.then_some(Bucket::BLANKET)) {
        for impls in searched.iter().map(|&krate| impls_in_bucket(db, krate, bucket)) {
            found.complete &= impls.complete;
            found.list.extend(impls.list.iter().filter(|&&def| match bucket {
                Bucket::BLANKET => {
                    implemented_trait(db, def).is_some() && impl_arguments(&mut solver, def, ty).is_some()
                }
                _ => could_be(&mut solver, def, ty),
            }));
        }
    }
    found
}

struct Listing<'a> {
    db: &'a dyn Db,
    found: Known<TypeMember>,
    /// Each name, and whether it is a field's.
    seen: FxHashSet<(Symbol, bool)>,
}

impl Listing<'_> {
    fn add_fields(&mut self, owner: Ty) {
        let mut add = |name, target, visibility| {
            // A private field hides nothing from those who cannot see it.
            if visibility != Visibility::Public || self.seen.insert((name, true)) {
                self.found.list.push(TypeMember { name, target, owner, trait_: None, visibility, follows_dot: true });
            }
        };
        match owner.head() {
            Head::Adt(def) => {
                for (index, field) in fields(self.db, def).list.iter().enumerate() {
                    let target = FieldTarget { owner: def, index: index as u32, name: field.name };
                    add(field.name, Target::Field(target), field.visibility);
                }
            }
            Head::Tuple => (0..owner.arguments().len())
                .for_each(|index| add(Symbol::new(&index.to_string()), Target::TupleField, Visibility::Public)),
            _ => {}
        }
    }

    fn add_members(&mut self, container: DefId, arguments: &[Ty], owner: Ty, depth: usize) {
        let (db, members) = (self.db, members(self.db, container));
        self.found.complete &= members.complete;
        let trait_ = Some(container).filter(|&def| def_info(db, def).kind == DefKind::Trait);
        for member in &members.list {
            let (info, generics) = (def_info(db, member.def), generics(db, member.def));
            let follows_dot = info.flags.contains(DefFlags::HAS_SELF);
            let is_public = info.visibility == Visibility::Public || trait_.is_some();
            if (depth > 0 && !follows_dot) || (is_public && !self.seen.insert((member.name, false))) {
                continue;
            }
            let own = (0..generics.parameters.len()).map(|position| generics.own(position));
            let target =
                Target::Item(Instance::new(member.def, &arguments.iter().copied().chain(own).collect::<Arguments>()));
            let visibility = info.visibility;
            self.found.list.push(TypeMember { name: member.name, target, owner, trait_, visibility, follows_dot });
        }
    }
}

/// The arguments with which an impl applies to a type. One that the type does not settle stays a parameter.
fn impl_arguments(solver: &mut Solver<'_>, def: DefId, ty: Ty) -> Option<Arguments> {
    let (db, generics) = (solver.db, generics(solver.db, def));
    solver.probe(|solver| {
        let start = solver.queue.len();
        let arguments = solver.match_template(*declared_type(db, def), ty, generics.count())?;
        solver.require(predicates(db, def, generics), &arguments);
        (solver.settle(start) != Evaluation::Fails).then(|| settled(solver, def, &arguments))
    })
}

fn trait_arguments(solver: &mut Solver<'_>, trait_: DefId, ty: Ty) -> Option<Arguments> {
    let generics = generics(solver.db, trait_);
    solver.probe(|solver| {
        let start = solver.queue.len();
        let arguments = solver.match_template(generics.own(0), ty, generics.count())?;
        solver.queue.push(Ty::implements(trait_, &arguments));
        solver.settle(start).may_hold().then(|| settled(solver, trait_, &arguments))
    })
}

fn settled(solver: &Solver<'_>, owner: DefId, arguments: &[Ty]) -> Arguments {
    let generics = generics(solver.db, owner);
    let finished = arguments.iter().map(|&argument| solver.table.finish(argument)).enumerate();
    finished.map(|(position, argument)| if argument.is_unknown() { generics.own(position) } else { argument }).collect()
}

/// Whether an impl's `Self`, or what it refers to, is the type for some values of the parameters of both.
fn could_be(solver: &mut Solver<'_>, def: DefId, ty: Ty) -> bool {
    let db = solver.db;
    solver.probe(|solver| {
        let count = ty.definition().map_or(0, |def| generics(db, def).count());
        let variables: Arguments = (0..count).map(|_| solver.table.fresh()).collect();
        let template = declared_type(db, def).without_references();
        solver.match_template(template, ty.substitute(&variables), generics(db, def).count()).is_some()
    })
}
