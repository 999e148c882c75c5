//! The types part of a crate's index.
//!
//! A record that is absent is computed from source, so only what other crates' bodies commonly read is written.

use sage_index::{IndexWriter, Section};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefFlags, DefKind, IndexPart, Visibility, crate_defs, crate_impls, def_info};
use serde::de::DeserializeOwned;

use super::{bounds, generics, impls, shape, signature};

pub(super) const GENERICS: Section = Section("generics");
pub(super) const DEFAULTS: Section = Section("defaults");
pub(super) const PREDICATES: Section = Section("predicates");
pub(super) const BOUNDS: Section = Section("bounds");
pub(super) const SUPERTRAITS: Section = Section("supertraits");
pub(super) const SIGNATURES: Section = Section("signatures");
pub(super) const TYPES: Section = Section("types");
pub(super) const FIELDS: Section = Section("fields");
pub(super) const VARIANCES: Section = Section("variances");
pub(super) const TRAIT_IMPLS: Section = Section("trait impls");
pub(super) const IMPL_LISTS: Section = Section("impl lists");
pub(super) const IMPLS_COMPLETE: Section = Section("impls complete");

/// Writes the records of a crate whose own types are served by live queries.
pub fn write_index(db: &dyn Db, krate: CrateId, writer: &mut IndexWriter) {
    impls::write_impls(db, krate, writer);
    for def in crate_defs(db, krate) {
        if is_worth_storing(db, def) {
            write_item(db, def, writer);
        }
    }
}

/// Works out what [`write_index`] will need, from the other end, for a second thread.
pub fn prepare_index(db: &dyn Db, krate: CrateId) {
    crate_impls(db, krate).list.iter().rev().for_each(|def| _ = impls::trait_impl(db, *def));
    let stored = crate_defs(db, krate).into_iter().rev().filter(|def| is_worth_storing(db, *def));
    stored.for_each(|def| write_item(db, def, &mut IndexWriter::default()));
}

pub(super) fn stored<T: DeserializeOwned>(db: &dyn Db, section: Section, def: DefId) -> Option<T> {
    db.index(def.krate, IndexPart::Types)?.get(section, def.hash)
}

fn is_worth_storing(db: &dyn Db, def: DefId) -> bool {
    let info = def_info(db, def);
    // A call is checked against the trait, and all that the solver needs of a trait impl is in its bucket.
    let is_trait_impl = |def| def_info(db, def).flags.contains(DefFlags::TRAIT_IMPL);
    match info.kind {
        DefKind::Struct(_) | DefKind::Union | DefKind::Enum | DefKind::Variant(_) => true,
        DefKind::Trait | DefKind::TraitAlias => true,
        DefKind::Impl => !is_trait_impl(def),
        DefKind::Function | DefKind::Const | DefKind::Static | DefKind::TypeAlias => {
            let Some(parent) = info.parent else { return false };
            // Thousands of processor intrinsics would double the time that `core` takes.
            let is_intrinsic = info.flags.contains(DefFlags::TARGET_FEATURE);
            (info.visibility == Visibility::Public || info.kind == DefKind::TypeAlias)
                && !is_intrinsic
                && !is_trait_impl(parent)
        }
        _ => false,
    }
}

fn write_item(db: &dyn Db, def: DefId, writer: &mut IndexWriter) {
    let (key, kind) = (def.hash, def_info(db, def).kind);
    let generics = generics::generics(db, def);
    writer.put(GENERICS, key, generics);
    if generics.has_predicates {
        writer.put(PREDICATES, key, bounds::predicates_with_lifetimes(db, def));
    }
    if generics.parameters.iter().any(|parameter| parameter.has_default) {
        writer.put(DEFAULTS, key, generics::defaults_with_lifetimes(db, def));
    }
    match kind {
        DefKind::Function => writer.put(SIGNATURES, key, signature::signature_with_lifetimes(db, def)),
        DefKind::Struct(_) | DefKind::Union | DefKind::Variant(_) => {
            writer.put(FIELDS, key, signature::fields_with_lifetimes(db, def))
        }
        DefKind::Trait | DefKind::TraitAlias => {
            writer.put(BOUNDS, key, bounds::bounds_with_lifetimes(db, def));
            writer.put(SUPERTRAITS, key, bounds::direct_supertraits(db, def));
        }
        DefKind::Enum => {}
        _ => writer.put(TYPES, key, signature::type_with_lifetimes(db, def)),
    }
    if matches!(kind, DefKind::Struct(_) | DefKind::Union | DefKind::Enum) && generics.has_predicates {
        writer.put(VARIANCES, key, shape::parameter_use(db, def));
    }
    if kind == DefKind::TypeAlias && generics.parent.is_some() {
        writer.put(BOUNDS, key, bounds::bounds_with_lifetimes(db, def));
    }
}
