//! Which impls are in which list: by crate, trait and outermost `Self` type. It is read from names alone.

use rustc_hash::FxHashMap;
use sage_index::IndexWriter;
use sage_ir::code::{Bound, Shape, TypeId, TypeKind};
use sage_ir::id::{CrateId, DefId, hash_text, mix};
use sage_resolve::{
    Db, DefFlags, DefKind, ImplSummary, Known, Meaning, Primitive, Resolved, crate_impls, def_info, derived_impl,
    module_file_impls, query, resolved_signature,
};
use serde::{Deserialize, Serialize};

use super::{declared_type, lang_name};
use crate::lower::{named_trait, whole_meaning};
use crate::ty::{Head, Ty, VariableKind};

/// The outermost part of a type, as a stable hash.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Bucket(u64);

impl Bucket {
    /// Impls for a parameter, and for whatever else could be any type.
    pub const BLANKET: Bucket = Bucket(0);
    pub const INTEGERS: Bucket = Bucket(1);
    pub const FLOATS: Bucket = Bucket(2);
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

    pub fn primitive(primitive: Primitive) -> Bucket {
        Bucket(16 + primitive as u64)
    }

    fn tuple(length: usize) -> Bucket {
        Bucket(64 + length as u64)
    }

    pub fn definition(def: DefId) -> Bucket {
        Bucket(def.hash ^ u64::from(def.krate.0).rotate_left(32))
    }
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum List {
    OfTraitFor(DefId, Bucket),
    Inherent(Bucket),
    OfTrait(DefId),
    OfType(Bucket),
}

impl List {
    pub fn key(self) -> u64 {
        match self {
            List::OfTraitFor(trait_, bucket) => mix(Bucket::definition(trait_).0, bucket.0),
            List::Inherent(bucket) => mix(hash_text("inherent"), bucket.0),
            List::OfTrait(trait_) => mix(hash_text("trait"), Bucket::definition(trait_).0),
            List::OfType(bucket) => mix(hash_text("type"), bucket.0),
        }
    }
}

/// Some impls, each with its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlacedImpls(Known<(DefId, Place)>);

/// A whole crate's impls. No body reads it: queries for one list stand in front.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct ImplTable {
    /// Each with whether it is one trait's bucket.
    lists: FxHashMap<u64, (bool, Vec<DefId>)>,
    pub is_complete: bool,
}

/// Those of one module file, in a crate that has a summary.
pub fn placed_impls(db: &dyn Db, module: DefId) -> PlacedImpls {
    PlacedImpls::of(db, module_file_impls(db, module))
}

/// From the impls of all of a crate's module files.
pub fn write_impl_summary(db: &dyn Db, files: &[PlacedImpls], writer: &mut IndexWriter) {
    let table = ImplTable::of(files);
    let lists: Vec<(u64, &[DefId])> = table.sorted().into_iter().map(|(key, _, impls)| (key, impls)).collect();
    ImplSummary::write(db, &lists, table.is_complete, writer);
}

query! {
    /// That of a crate that has neither an index of its types nor a summary.
    pub(super) fn impl_table(db, krate: CrateId) -> ImplTable {
        ImplTable::of(&[PlacedImpls::of(db, crate_impls(db, krate))])
    }
}

impl PlacedImpls {
    fn of(db: &dyn Db, impls: &Known<DefId>) -> PlacedImpls {
        let list: Vec<_> = impls.list.iter().filter_map(|&def| Some((def, place_of(db, def)?))).collect();
        PlacedImpls(Known { complete: impls.complete && list.len() == impls.list.len(), list })
    }
}

impl ImplTable {
    fn of(parts: &[PlacedImpls]) -> ImplTable {
        let mut table = ImplTable { is_complete: parts.iter().all(|part| part.0.complete), ..ImplTable::default() };
        let mut all: Vec<&(DefId, Place)> = parts.iter().flat_map(|part| &part.0.list).collect();
        all.sort_unstable_by_key(|(def, _)| *def);
        for &(def, Place { trait_, bucket, referent, is_reserved }) in all {
            table.add(List::OfType(referent), def);
            match trait_ {
                Some(_) if is_reserved => {}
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

    pub fn get(&self, list: List) -> &[DefId] {
        self.lists.get(&list.key()).map_or(&[], |(_, impls)| impls)
    }

    /// Each list after its key, and whether it is one trait's bucket.
    pub fn sorted(&self) -> Vec<(u64, bool, &[DefId])> {
        let mut lists: Vec<_> =
            self.lists.iter().map(|(key, (is_bucket, impls))| (*key, *is_bucket, &impls[..])).collect();
        lists.sort_unstable_by_key(|(key, ..)| *key);
        lists
    }

    fn add(&mut self, list: List, def: DefId) {
        self.lists.entry(list.key()).or_insert_with(|| (matches!(list, List::OfTraitFor(..)), Vec::new())).1.push(def);
    }
}

/// Where an impl belongs in the table.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Place {
    trait_: Option<DefId>,
    bucket: Bucket,
    /// The bucket of the type behind any references.
    referent: Bucket,
    /// Whether only coherence counts it as an impl.
    is_reserved: bool,
}

super::query! {
    about("the trait and the type of {}");
    /// The trait of an impl, if it has one, and the bucket of its type. None if the trait is unknown.
    pub(crate) fn impl_place(db, def) -> Option<(Option<DefId>, Bucket)> {
        place_of(db, def).map(|place| (place.trait_, place.bucket))
    }
}

/// Read from names alone. Lowering the header could evaluate a constant, which could ask for this very table.
fn place_of(db: &dyn Db, def: DefId) -> Option<Place> {
    if let Some((trait_, adt)) = derived_impl(db, def) {
        let bucket = Bucket::definition(adt);
        return Some(Place { trait_: Some(trait_), bucket, referent: bucket, is_reserved: false });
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
    Some(Place { trait_, bucket, referent, is_reserved: def_info(db, def).flags.contains(DefFlags::RESERVATION_IMPL) })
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
