//! Constants, as far as array lengths and const arguments need them: a value, or else an identity.

mod discriminant;
mod identity;
mod integer;
mod interpreter;
mod quick;

use sage_ir::code::{ExprId, PathId, Shape, TypeId, TypeKind};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Meaning, Resolved, def_info, resolved_body};

pub use self::discriminant::{discriminant, discriminant_type, discriminants};
pub use self::integer::IntegerType;
pub(crate) use self::interpreter::evaluated_member_type;
pub use self::interpreter::{AnonymousConstant, Interpreter};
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
    /// The term for an expression that must have the type `ty`. Unless it `interprets`, only sums of literals and of
    /// such consts have a value.
    pub fn of_expression(self, expr: ExprId, ty: Ty, interprets: bool) -> Ty {
        let interpreted = || AnonymousConstant { owner: self.def, expr, ty }.value(self.db);
        let value = match ty.head() {
            Head::Primitive(primitive) => self.value(expr, primitive).or_else(|| interprets.then(interpreted)?),
            _ => None,
        };
        Ty::new(value.unwrap_or_else(|| Head::Unevaluated(self.identity(expr))), &[])
    }

    /// The term for a const argument that is a lone name.
    pub fn of_path(self, path: PathId, interprets: bool) -> Ty {
        let interpreted = || value_of_constant(self.db, self.named_constant(path).filter(|_| interprets)?);
        let identity = || self.path_identity(path).map_or(Head::Unknown, Head::Unevaluated);
        Ty::new(self.path_value(path).or_else(interpreted).unwrap_or_else(identity), &[])
    }
}

/// The value of a const that is an integer, a `bool` or a `char`, and has no parameters.
pub fn value_of_constant(db: &dyn Db, def: DefId) -> Option<Head> {
    quick_value(db, def).or_else(|| (generics(db, def).count() == 0).then(|| Interpreter::value_of(db, def))?)
}

/// The same, where that needs no types. The upper half of `u128` is negative.
pub fn quick_value(db: &dyn Db, def: DefId) -> Option<Head> {
    let info = def_info(db, def);
    // The impls of the integer types are long, and need not be read for these.
    if db.graph()[def.krate].is_std()
        && let Some(parent) = info.parent.filter(|&parent| def_info(db, parent).kind == DefKind::Impl)
        && let Head::Primitive(primitive) = declared_type(db, parent).head()
        && let Some(integers) = IntegerType::of(db, def.krate, primitive)
    {
        match info.name.as_str() {
            "BITS" => return Some(Head::Integer(integers.bits.into())),
            "MIN" => return Some(Head::Integer(integers.least())),
            "MAX" => return Some(Head::Integer(integers.most().unwrap_or(-1))),
            _ => {}
        }
    }
    if is_in_trait(db, def) {
        None
    } else {
        constant_value(db, def).filter(|head| !matches!(head, Head::Unevaluated(_)))
    }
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
        let head = Constants { db, def, resolved }.of_expression(value, *declared_type(db, def), false).head();
        // In `impl<T> Cell<T> { const SIZE: usize = size_of::<T>(); }` one expression has many values.
        let is_generic = generics(db, def).count() > 0;
        if is_generic && matches!(head, Head::Unevaluated(_)) { None } else { Some(head) }
    }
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
