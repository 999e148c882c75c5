//! The discriminants of enums.

use sage_ir::attribute::Attributes;
use sage_ir::code::{ExprId, Shape};
use sage_ir::id::DefId;
use sage_resolve::{Db, Primitive, crate_cfg, def_info, header_of, resolved_body};

use super::Constants;
use super::integer::{INTEGERS, IntegerType};
use crate::item::query;
use crate::ty::{Head, Ty};

query! {
    about("the discriminants of {}");
    /// One for each variant, where it is known. One that overflows wraps.
    pub fn discriminants(db, def) -> Vec<Option<i128>> {
        let Shape::Enum(variants) = &resolved_body(db, def).code.shape else { return Vec::new() };
        let (ty, mut previous) = (discriminant_type(db, def), Some(-1));
        let integers = IntegerType::of(db, def.krate, ty);
        let each = variants.iter().map(|variant| {
            let next = || Some(integers?.extended(i128::wrapping_add(previous?, 1).cast_unsigned()));
            previous = variant.discriminant.map_or_else(next, |expr| written(db, def, expr, ty));
            previous
        });
        each.collect()
    }
}

query! {
    about("the discriminant of {}");
    /// It needs those of no later variants, which may be written in terms of it.
    pub fn discriminant(db, variant) -> Option<i128> {
        let def = def_info(db, variant).parent?;
        let Shape::Enum(variants) = &resolved_body(db, def).code.shape else { return None };
        let (position, ty) = (variants.iter().position(|it| def.child(it.key) == variant)?, discriminant_type(db, def));
        let last_written = variants[..=position].iter().zip(0..position + 1).rev().find_map(|(it, at)| Some((it.discriminant?, at)));
        let Some((expr, at)) = last_written else { return Some(position as i128) };
        let value = written(db, def, expr, ty)?.wrapping_add((position - at) as i128);
        Some(IntegerType::of(db, def.krate, ty)?.extended(value.cast_unsigned()))
    }
}

/// The integer type that an enum's `repr` names, or else `isize`.
pub fn discriminant_type(db: &dyn Db, def: DefId) -> Primitive {
    let attributes = Attributes::of(header_of(db, def), crate_cfg(db, def.krate));
    let words = attributes.0.iter().filter(|meta| meta.name().as_str() == "repr").flat_map(|meta| meta.arguments());
    let mut named = words.filter_map(|word| Primitive::from_name(word.ident()?.as_str()));
    named.find(|primitive| INTEGERS.contains(primitive)).unwrap_or(Primitive::Isize)
}

fn written(db: &dyn Db, def: DefId, expr: ExprId, ty: Primitive) -> Option<i128> {
    let term = Constants { db, def, resolved: resolved_body(db, def) }.of_expression(expr, Ty::primitive(ty), true);
    if let Head::Integer(value) = term.head() { Some(value) } else { None }
}
