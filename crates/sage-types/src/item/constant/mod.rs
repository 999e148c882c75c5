//! Constants, as far as array lengths and const arguments need them: a value, or else an identity.

mod evaluate;
mod identity;
mod integer;
mod structure;

use rustc_hash::FxHashMap;
use sage_ir::attribute::Attributes;
use sage_ir::code::{ExprId, PathId, Shape, TypeId, TypeKind};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Meaning, Primitive, Resolved, crate_cfg, def_info, header_of, resolved_body};

use self::integer::INTEGERS;
pub use self::integer::IntegerType;
pub use self::structure::{Structure, structure_of_constant};
use super::{declared_type, generics, query};
use crate::lower::whole_meaning;
use crate::ty::{Head, Ty};

/// The constants in the code of one item.
#[derive(Copy, Clone)]
pub(crate) struct Constants<'a> {
    pub db: &'a dyn Db,
    pub def: DefId,
    pub resolved: &'a Resolved,
}

impl Constants<'_> {
    /// The term for an expression that must have the type `ty`.
    pub fn of_expression(self, expr: ExprId, ty: Ty) -> Ty {
        let value = if let Head::Primitive(primitive) = ty.head() { self.value(expr, primitive) } else { None };
        Ty::new(value.unwrap_or_else(|| Head::Unevaluated(self.identity(expr))), &[])
    }

    /// The term for a const argument that is a lone name.
    pub fn of_path(self, path: PathId) -> Ty {
        let identity = || self.path_identity(path).map_or(Head::Unknown, Head::Unevaluated);
        Ty::new(self.path_value(path).unwrap_or_else(identity), &[])
    }
}

/// The value of a const that is an integer, a `bool` or a `char`.
pub fn value_of_constant(db: &dyn Db, def: DefId) -> Option<Head> {
    constant_value(db, def).filter(|head| !matches!(head, Head::Unevaluated(_)) && !is_in_trait(db, def))
}

/// Each impl may give such a const another value.
fn is_in_trait(db: &dyn Db, def: DefId) -> bool {
    def_info(db, def).parent.is_some_and(|parent| def_info(db, parent).kind == DefKind::Trait)
}

query! {
    about("the value of {}");
    /// In front of the const's body, so that an edit that keeps the value infers nothing else.
    fn constant_value(db, def) -> Option<Head> {
        let resolved = resolved_body(db, def);
        let Shape::Constant { value: Some(value), .. } = resolved.code.shape else { return None };
        let head = Constants { db, def, resolved }.of_expression(value, *declared_type(db, def)).head();
        // In `impl<T> Cell<T> { const SIZE: usize = size_of::<T>(); }` one expression has many values.
        let is_generic = generics(db, def).count() > 0;
        if is_generic && matches!(head, Head::Unevaluated(_)) { None } else { Some(head) }
    }
}

query! {
    /// The variants of an enum whose discriminants are known.
    pub fn discriminants(db, def) -> FxHashMap<DefId, i128> {
        let (resolved, mut known) = (resolved_body(db, def), FxHashMap::default());
        let Shape::Enum(variants) = &resolved.code.shape else { return known };
        let (mut next, ty) = (Some(0), discriminant_type(db, def));
        for variant in variants {
            let value = variant.discriminant.map_or(next, |expr| Constants { db, def, resolved }.integer(expr, ty));
            known.extend(value.map(|value| (def.child(variant.key), value)));
            next = value.and_then(|value| value.checked_add(1));
        }
        known
    }
}

/// The integer type that an enum's `repr` names, or else `isize`.
pub(crate) fn discriminant_type(db: &dyn Db, def: DefId) -> Primitive {
    let attributes = Attributes::of(header_of(db, def), crate_cfg(db, def.krate));
    let words = attributes.0.iter().filter(|meta| meta.name().as_str() == "repr").flat_map(|meta| meta.arguments());
    let mut named = words.filter_map(|word| Primitive::from_name(word.ident()?.as_str()));
    named.find(|primitive| INTEGERS.contains(primitive)).unwrap_or(Primitive::Isize)
}

/// A type that is a name without arguments, which can be told without lowering the generics around it.
pub(super) fn plain_type(db: &dyn Db, resolved: &Resolved, ty: TypeId) -> Option<Ty> {
    match resolved.code[ty].kind {
        TypeKind::Macro { output, .. } => plain_type(db, resolved, output?),
        TypeKind::Path(path) => type_meant(db, whole_meaning(resolved, path)?).filter(|ty| ty.arguments().is_empty()),
        _ => None,
    }
}

fn type_meant(db: &dyn Db, meaning: Meaning) -> Option<Ty> {
    match meaning {
        Meaning::Primitive(primitive) => Some(Ty::primitive(primitive)),
        Meaning::Def(def) | Meaning::SelfType(def) => Some(*declared_type(db, def)),
        _ => None,
    }
}
