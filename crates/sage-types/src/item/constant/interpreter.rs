//! The way to the interpreter, which lies in a later crate since it runs typed bodies.

use sage_ir::code::{ExprId, Shape};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Resolved, def_info, inventory, resolved_body, resolved_signature};

use crate::body::TypedBody;
use crate::item::query;
use crate::lower::Lowerer;
use crate::ty::{Head, Ty};

/// Each gives an integer, a `bool` or a `char`. Where none is linked in, only the short cut gives values.
pub struct Interpreter {
    pub anonymous: fn(&dyn Db, AnonymousConstant) -> Option<Head>,
    /// For a const without parameters.
    pub named: fn(&dyn Db, DefId) -> Option<Head>,
}

inventory::collect!(Interpreter);

/// An array's length, a const argument or a discriminant, in the code of `owner`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct AnonymousConstant {
    pub owner: DefId,
    pub expr: ExprId,
    pub ty: Ty,
}

impl Interpreter {
    fn linked() -> Option<&'static Interpreter> {
        inventory::iter::<Interpreter>().next()
    }

    pub(super) fn value_of(db: &dyn Db, def: DefId) -> Option<Head> {
        (Interpreter::linked()?.named)(db, def)
    }
}

impl AnonymousConstant {
    pub(super) fn value(self, db: &dyn Db) -> Option<Head> {
        (Interpreter::linked()?.anonymous)(db, self)
    }

    /// A signature is lowered before its body, so its expressions come first, and have the same ids in both.
    fn is_in_signature(self, db: &dyn Db) -> bool {
        self.expr.index() < resolved_signature(db, self.owner).code.exprs.len()
    }

    pub fn resolved(self, db: &dyn Db) -> &Resolved {
        if self.is_in_signature(db) { resolved_signature(db, self.owner) } else { resolved_body(db, self.owner) }
    }

    /// The item whose where-clauses hold in it, and whose local impls it sees. Those of its owner may need its value,
    /// unless it is in a body.
    pub fn environment(self, db: &dyn Db) -> DefId {
        if !self.is_in_signature(db) {
            return self.owner;
        }
        let mut outer = std::iter::successors(def_info(db, self.owner).parent, |&def| def_info(db, def).parent);
        let holder =
            outer.find(|&def| matches!(def_info(db, def).kind, DefKind::Function | DefKind::Const | DefKind::Static));
        holder.unwrap_or(DefId::root(self.owner.krate))
    }

    /// The types in it, and in nothing else of its owner's code.
    pub fn infer(self, db: &dyn Db) -> TypedBody {
        crate::limit::with_room(|| crate::infer::infer_constant(db, self))
    }
}

query! {
    about("the type of {}");
    /// An associated type of an impl, with all its constants evaluated. The impl itself holds it without those that need
    /// the interpreter, since they may need the impl.
    pub(crate) fn evaluated_member_type(db, def) -> Ty {
        let mut lowerer = Lowerer::of_signature(db, def);
        lowerer.interprets = true;
        if let Shape::TypeAlias { ty: Some(ty), .. } = lowerer.code.shape { lowerer.ty(ty) } else { Ty::UNKNOWN }
    }
}
