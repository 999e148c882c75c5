//! Impl tables, read one bucket at a time: by crate, trait and outermost `Self` type.

use rustc_hash::FxHashMap;
use sage_index::IndexWriter;
use sage_ir::code::{Bound, Shape, TypeId, TypeKind};
use sage_ir::id::{CrateId, DefId, hash_text, mix};
use sage_resolve::{
    CrateKey, Db, DefFlags, DefKind, IndexPart, Known, Meaning, Primitive, Resolved, crate_impls, def_info,
    derived_impl, members, resolved_signature,
};
use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::index::{IMPL_LISTS, IMPLS_COMPLETE, TRAIT_IMPLS};
use super::{declared_type, generics, implemented_trait, lang_name, predicates};
use crate::lower::{named_trait, whole_meaning};
use crate::ty::{Head, Ty, VariableKind};

/// All that the solver needs of an impl of a trait.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TraitImpl {
    pub def: DefId,
    pub header: Ty,
    pub parameter_count: u32,
    pub is_negative: bool,
    pub predicates: Box<[Ty]>,
    /// The value of each associated type.
    pub types: Box<[(Symbol, Ty)]>,
}

/// The outermost part of a type, as a stable hash.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bucket(u64);

/// The impls of a crate that may apply to a type of this bucket: its own, then the blanket ones.
#[salsa::tracked(returns(ref))]
pub(crate) fn trait_impls(db: &dyn Db, krate: CrateId, trait_: DefId, bucket: Bucket) -> Known<TraitImpl> {
    let key = |bucket| List::OfTraitFor(trait_, bucket).key();
    let lower = |impls: &[DefId]| -> Vec<TraitImpl> { impls.iter().filter_map(|&def| trait_impl(db, def)).collect() };
    let read = |bucket| match db.index(krate, IndexPart::Types) {
        Some(index) => index
            .get(TRAIT_IMPLS, key(bucket))
            .unwrap_or_else(|| lower(&index.get::<Vec<DefId>>(IMPL_LISTS, key(bucket)).unwrap_or_default())),
        None => lower(impl_table(db, krate).get(key(bucket))),
    };
    if bucket == Bucket::BLANKET {
        return Known { list: read(bucket), complete: impls_are_complete(db, krate) };
    }
    use Primitive::*;
    let of_primitives = |all: &[Primitive]| all.iter().flat_map(|&it| read(Bucket::primitive(it))).collect();
    let mut list: Vec<TraitImpl> = match bucket {
        Bucket::INTEGERS => of_primitives(&[I8, I16, I32, I64, I128, Isize, U8, U16, U32, U64, U128, Usize]),
        Bucket::FLOATS => of_primitives(&[F16, F32, F64, F128]),
        _ => read(bucket),
    };
    let blanket = trait_impls(db, krate, trait_, Bucket::BLANKET);
    list.extend(blanket.list.iter().cloned());
    list.shrink_to_fit();
    Known { list, complete: blanket.complete }
}

/// The impls without a trait that a crate has for the types of a bucket.
pub(crate) fn inherent_impls(db: &dyn Db, krate: CrateId, bucket: Bucket) -> &Known<DefId> {
    impl_list(db, krate, List::Inherent(bucket))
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
    let header = (*implemented_trait(db, def))?;
    let generics = generics(db, def);
    let types = members(db, def).list.iter().filter(|member| member.kind == DefKind::TypeAlias);
    Some(TraitImpl {
        def,
        header,
        parameter_count: generics.count() as u32,
        is_negative: matches!(resolved_signature(db, def).code.shape, Shape::Impl { is_negative: true, .. }),
        predicates: predicates(db, def, generics).into(),
        types: types.map(|member| (member.name, *declared_type(db, member.def))).collect(),
    })
}

/// Without `lowered`, a bucket only names its impls, and their headers are read from source when it is asked for.
pub(super) fn write_impls(db: &dyn Db, krate: CrateId, lowered: bool, writer: &mut IndexWriter) {
    let table = impl_table(db, krate);
    writer.put(IMPLS_COMPLETE, 0, &table.is_complete);
    let mut lists: Vec<_> = table.lists.iter().collect();
    lists.sort_unstable_by_key(|(key, _)| **key);
    for (&key, (is_bucket, impls)) in lists {
        if *is_bucket && lowered {
            writer.put(TRAIT_IMPLS, key, &impls.iter().filter_map(|&def| trait_impl(db, def)).collect::<Vec<_>>());
        } else {
            writer.put(IMPL_LISTS, key, impls);
        }
    }
}

impl Bucket {
    /// Impls for a parameter, and for whatever else could be any type.
    pub const BLANKET: Bucket = Bucket(0);
    const INTEGERS: Bucket = Bucket(1);
    const FLOATS: Bucket = Bucket(2);
    const NEVER: Bucket = Bucket(3);
    const SLICE: Bucket = Bucket(4);
    const ARRAY: Bucket = Bucket(5);
    const FUNCTION_POINTER: Bucket = Bucket(6);

    pub fn of(ty: Ty) -> Bucket {
        match ty.head() {
            Head::Primitive(primitive) => Bucket::primitive(primitive),
            Head::Adt(_) | Head::Dyn => ty.definition().map_or(Bucket::BLANKET, Bucket::definition),
            Head::Never => Bucket::NEVER,
            Head::Slice => Bucket::SLICE,
            Head::Array => Bucket::ARRAY,
            Head::FunctionPointer(_) => Bucket::FUNCTION_POINTER,
            Head::Tuple => Bucket::tuple(ty.arguments().len()),
            Head::Reference { mutable } => Bucket::indirect(false, mutable),
            Head::Pointer { mutable } => Bucket::indirect(true, mutable),
            Head::Variable(VariableKind::Integer, _) => Bucket::INTEGERS,
            Head::Variable(VariableKind::Float, _) => Bucket::FLOATS,
            _ => Bucket::BLANKET,
        }
    }

    fn indirect(is_raw: bool, mutable: bool) -> Bucket {
        Bucket(8 + 2 * u64::from(is_raw) + u64::from(mutable))
    }

    fn primitive(primitive: Primitive) -> Bucket {
        Bucket(16 + primitive as u64)
    }

    fn tuple(length: usize) -> Bucket {
        Bucket(64 + length as u64)
    }

    fn definition(def: DefId) -> Bucket {
        Bucket(def.hash ^ u64::from(def.krate.0).rotate_left(32))
    }
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
enum List {
    OfTraitFor(DefId, Bucket),
    Inherent(Bucket),
    OfTrait(DefId),
    OfType(Bucket),
}

impl List {
    fn key(self) -> u64 {
        match self {
            List::OfTraitFor(trait_, bucket) => mix(Bucket::definition(trait_).0, bucket.0),
            List::Inherent(bucket) => mix(hash_text("inherent"), bucket.0),
            List::OfTrait(trait_) => mix(hash_text("trait"), Bucket::definition(trait_).0),
            List::OfType(bucket) => mix(hash_text("type"), bucket.0),
        }
    }
}

/// A whole live crate's impls. No body reads it: the queries above stand in front.
#[derive(Debug, Default, PartialEq, Eq)]
struct ImplTable {
    /// Each with whether it is one trait's bucket.
    lists: FxHashMap<u64, (bool, Vec<DefId>)>,
    is_complete: bool,
}

impl ImplTable {
    fn get(&self, key: u64) -> &[DefId] {
        self.lists.get(&key).map_or(&[], |(_, impls)| impls)
    }

    fn add(&mut self, list: List, def: DefId) {
        self.lists.entry(list.key()).or_insert_with(|| (matches!(list, List::OfTraitFor(..)), Vec::new())).1.push(def);
    }
}

#[salsa::tracked(returns(ref))]
fn impl_list(db: &dyn Db, krate: CrateId, list: List) -> Known<DefId> {
    let impls = match db.index(krate, IndexPart::Types) {
        Some(index) => index.get(IMPL_LISTS, list.key()).unwrap_or_default(),
        None => impl_table(db, krate).get(list.key()).to_vec(),
    };
    Known { list: impls, complete: impls_are_complete(db, krate) }
}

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

fn impl_table(db: &dyn Db, krate: CrateId) -> &ImplTable {
    #[salsa::tracked(returns(ref))]
    fn impl_table<'db>(db: &'db dyn Db, krate: CrateKey<'db>) -> ImplTable {
        let impls = crate_impls(db, krate.id(db));
        let mut table = ImplTable { is_complete: impls.complete, ..ImplTable::default() };
        for &def in &impls.list {
            let Some(Place { trait_, bucket, referent }) = place_of(db, def) else {
                table.is_complete = false;
                continue;
            };
            table.add(List::OfType(referent), def);
            match trait_ {
                Some(_) if def_info(db, def).flags.contains(DefFlags::RESERVATION_IMPL) => {}
                Some(trait_) => {
                    table.add(List::OfTraitFor(trait_, bucket), def);
                    table.add(List::OfTrait(trait_), def);
                }
                None if bucket == Bucket::BLANKET => table.is_complete = false,
                None => table.add(List::Inherent(bucket), def),
            }
        }
        table
    }
    impl_table(db, CrateKey::new(db, krate))
}

/// Where an impl belongs in the table.
struct Place {
    trait_: Option<DefId>,
    bucket: Bucket,
    /// The bucket of the type behind any references.
    referent: Bucket,
}

/// Read from names alone. Lowering the header could evaluate a constant, which could ask for this very table.
fn place_of(db: &dyn Db, def: DefId) -> Option<Place> {
    if let Some((trait_, adt)) = derived_impl(db, def) {
        let bucket = Bucket::definition(adt);
        return Some(Place { trait_: Some(trait_), bucket, referent: bucket });
    }
    let resolved = resolved_signature(db, def);
    let Shape::Impl { trait_path, self_type, .. } = resolved.code.shape else { return None };
    let trait_ = match trait_path {
        Some(path) => Some(named_trait(db, resolved, path)?),
        None => None,
    };
    let mut referent = self_type;
    while let TypeKind::Reference { inner, .. } = resolved.code[referent].kind {
        referent = inner;
    }
    let bucket = written_bucket(db, def.krate, resolved, self_type, 0);
    let referent = if referent == self_type { bucket } else { written_bucket(db, def.krate, resolved, referent, 0) };
    Some(Place { trait_, bucket, referent })
}

fn written_bucket(db: &dyn Db, krate: CrateId, resolved: &Resolved, ty: TypeId, aliases: u32) -> Bucket {
    const ALIAS_LIMIT: u32 = 32;
    let traits = |bounds: &[Bound]| -> Vec<DefId> {
        let paths =
            bounds.iter().filter_map(|bound| if let Bound::Trait { path, .. } = bound { Some(*path) } else { None });
        paths.filter_map(|path| named_trait(db, resolved, path)).collect()
    };
    match &resolved.code[ty].kind {
        TypeKind::Never => Bucket::NEVER,
        TypeKind::Slice(_) => Bucket::SLICE,
        TypeKind::Array { .. } => Bucket::ARRAY,
        TypeKind::Function(_) => Bucket::FUNCTION_POINTER,
        TypeKind::Tuple(elements) => Bucket::tuple(elements.len()),
        TypeKind::Reference { mutable, .. } => Bucket::indirect(false, *mutable),
        TypeKind::Pointer { mutable, .. } => Bucket::indirect(true, *mutable),
        TypeKind::Macro { output: Some(output), .. } => written_bucket(db, krate, resolved, *output, aliases),
        TypeKind::Dyn(bounds) => {
            let order = |trait_: &DefId| (def_info(db, *trait_).flags.contains(DefFlags::AUTO), *trait_);
            traits(bounds).into_iter().min_by_key(order).map_or(Bucket::BLANKET, Bucket::definition)
        }
        TypeKind::Path(path) => match whole_meaning(resolved, *path) {
            Some(Meaning::Primitive(primitive)) => Bucket::primitive(primitive),
            Some(Meaning::Def(def)) if def_info(db, def).kind != DefKind::TypeAlias => Bucket::definition(def),
            Some(Meaning::Def(alias)) if alias.krate != krate => Bucket::of(*declared_type(db, alias)),
            Some(Meaning::Def(alias)) if aliases < ALIAS_LIMIT => {
                let resolved = resolved_signature(db, alias);
                let Shape::TypeAlias { ty: Some(ty), .. } = resolved.code.shape else { return Bucket::BLANKET };
                written_bucket(db, krate, resolved, ty, aliases + 1)
            }
            // `impl<F: FnPtr> Debug for F` would otherwise be a candidate for every type.
            Some(Meaning::Generic(generic)) => {
                let bounds = resolved.code.generics.parameters.get(generic.index as usize).map(|it| traits(&it.bounds));
                let is_pointer = bounds.into_iter().flatten().any(|trait_| lang_name(db, trait_) == "fn_ptr_trait");
                if is_pointer { Bucket::FUNCTION_POINTER } else { Bucket::BLANKET }
            }
            _ => Bucket::BLANKET,
        },
        _ => Bucket::BLANKET,
    }
}
