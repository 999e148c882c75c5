//! The impls of a crate, read one list at a time.

use sage_index::IndexWriter;
use sage_ir::code::Shape;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefKind, IndexPart, Known, Primitive, fact, members, resolved_signature};
use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::impl_table::{List, impl_table};
use super::index::{IMPL_LISTS, IMPLS_COMPLETE, TRAIT_IMPLS};
use super::{Bucket, generics, lifetime_count, predicates_with_lifetimes, trait_with_lifetimes, type_with_lifetimes};
use crate::region::erased_predicates;
use crate::ty::Ty;

/// All that the solver needs of an impl of a trait.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "DeclaredImpl", into = "DeclaredImpl")]
pub(crate) struct TraitImpl {
    pub def: DefId,
    pub header: Ty,
    pub predicates: Box<[Ty]>,
    pub declared: DeclaredImpl,
}

/// An impl of a trait, with its lifetimes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeclaredImpl {
    pub def: DefId,
    pub header: Ty,
    pub parameter_count: u32,
    pub lifetime_count: u32,
    pub is_negative: bool,
    pub predicates: Box<[Ty]>,
    /// The value of each associated type.
    pub types: Box<[(Symbol, Ty)]>,
    /// A bit for each parameter that is marked `#[may_dangle]`, in the order written: lifetimes first.
    pub may_dangle: u32,
}

impl From<DeclaredImpl> for TraitImpl {
    fn from(declared: DeclaredImpl) -> TraitImpl {
        let (header, predicates) = (declared.header.erased(), erased_predicates(&declared.predicates));
        TraitImpl { def: declared.def, header, predicates, declared }
    }
}

impl From<TraitImpl> for DeclaredImpl {
    fn from(found: TraitImpl) -> DeclaredImpl {
        found.declared
    }
}

fact! {
    about("the impls of {} in {}", trait_, krate);
    on_cycle = Known { list: Vec::new(), complete: false };
    /// The impls of a crate that may apply to a type of this bucket: its own, then the blanket ones.
    pub(crate) fn trait_impls(db, krate: CrateId, trait_: DefId, bucket: Bucket) -> Known<TraitImpl> {
        let read = |bucket| lowered_impls(db, krate, List::OfTraitFor(trait_, bucket));
        if bucket == Bucket::BLANKET {
            let complete = impl_list(db, krate, List::OfTraitFor(trait_, bucket)).complete;
            return Known { list: read(bucket), complete };
        }
        use Primitive::*;
        let of_primitives = |all: &[Primitive]| all.iter().flat_map(|&it| read(Bucket::primitive(it))).collect();
        let mut list: Vec<TraitImpl> = match bucket {
            Bucket::INTEGERS => of_primitives(&[I8, I16, I32, I64, I128, Isize, U8, U16, U32, U64, U128, Usize]),
            Bucket::FLOATS => of_primitives(&[F16, F32, F64, F128]),
            _ => read(bucket),
        };
        let blanket = self::trait_impls(db, krate, trait_, Bucket::BLANKET);
        list.extend(blanket.list.iter().cloned());
        list.shrink_to_fit();
        Known { list, complete: blanket.complete }
    }
}

fn lowered_impls(db: &dyn Db, krate: CrateId, list: List) -> Vec<TraitImpl> {
    match db.index(krate, IndexPart::Types) {
        Some(index) => index.get(TRAIT_IMPLS, list.key()).unwrap_or_default(),
        None => impl_list(db, krate, list).list.iter().filter_map(|&def| trait_impl(db, def)).collect(),
    }
}

/// The impls without a trait that a crate has for the types of a bucket.
pub(crate) fn inherent_impls(db: &dyn Db, krate: CrateId, bucket: Bucket) -> &Known<DefId> {
    impl_list(db, krate, List::Inherent(bucket))
}

/// The impls of the trait that a crate's table has in one bucket. This lowers none, and runs no derive.
pub(crate) fn listed_impls(db: &dyn Db, krate: CrateId, trait_: DefId, bucket: Bucket) -> &[DefId] {
    &impl_list(db, krate, List::OfTraitFor(trait_, bucket)).list
}

super::query! {
    /// For one that no table has.
    pub(crate) fn local_trait_impl(db, def) -> Option<TraitImpl> {
        trait_impl(db, def)
    }
}

/// The impls of a trait that one crate holds.
pub fn impls_of_trait(db: &dyn Db, krate: CrateId, trait_: DefId) -> &Known<DefId> {
    impl_list(db, krate, List::OfTrait(trait_))
}

/// The impls, with and without a trait, that one crate holds for a struct, enum, union or `dyn` trait, or a reference to it.
pub fn impls_of_type(db: &dyn Db, krate: CrateId, def: DefId) -> &Known<DefId> {
    impls_in_bucket(db, krate, Bucket::definition(def))
}

pub(crate) fn impls_in_bucket(db: &dyn Db, krate: CrateId, bucket: Bucket) -> &Known<DefId> {
    impl_list(db, krate, List::OfType(bucket))
}

pub(crate) fn trait_impl(db: &dyn Db, def: DefId) -> Option<TraitImpl> {
    let (header, code) = ((*trait_with_lifetimes(db, def))?, &resolved_signature(db, def).code);
    let types = members(db, def).list.iter().filter(|member| member.kind == DefKind::TypeAlias);
    let marks = code.generics.parameters.iter().zip(0..u32::BITS).map(|(it, bit)| u32::from(it.may_dangle) << bit);
    Some(TraitImpl::from(DeclaredImpl {
        def,
        header,
        parameter_count: generics(db, def).count() as u32,
        lifetime_count: *lifetime_count(db, def) as u32,
        is_negative: matches!(code.shape, Shape::Impl { is_negative: true, .. }),
        predicates: predicates_with_lifetimes(db, def).into(),
        types: types.map(|member| (member.name, *type_with_lifetimes(db, member.def))).collect(),
        may_dangle: marks.sum(),
    }))
}

pub(super) fn write_impls(db: &dyn Db, krate: CrateId, writer: &mut IndexWriter) {
    let table = impl_table(db, krate);
    writer.put(IMPLS_COMPLETE, 0, &table.is_complete);
    for (key, is_bucket, impls) in table.sorted() {
        if is_bucket {
            writer.put(TRAIT_IMPLS, key, &impls.iter().filter_map(|&def| trait_impl(db, def)).collect::<Vec<_>>());
        } else {
            writer.put(IMPL_LISTS, key, impls);
        }
    }
}

fact! {
    about("the impls in {}", krate);
    fn impl_list(db, krate: CrateId, list: List) -> Known<DefId> {
        if let Some(summary) = db.impl_summary(krate) {
            return summary.list(db, krate, list.key());
        }
        let impls = match db.index(krate, IndexPart::Types) {
            Some(index) => index.get(IMPL_LISTS, list.key()).unwrap_or_default(),
            None => impl_table(db, krate).get(list).to_vec(),
        };
        Known { list: impls, complete: impls_are_complete(db, krate) }
    }
}

/// For a crate without a summary.
fn impls_are_complete(db: &dyn Db, krate: CrateId) -> bool {
    // Std always has gaps, in private code that uses its own dependencies, which are not loaded.
    if db.graph()[krate].is_std() {
        return true;
    }
    match db.index(krate, IndexPart::Types) {
        Some(index) => index.get(IMPLS_COMPLETE, 0).unwrap_or(false),
        None => impl_table(db, krate).is_complete,
    }
}
