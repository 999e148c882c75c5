//! `transmute` needs two types that have one size, whatever their parameters stand for.

use sage_ir::code::{Code, ExprKind};
use sage_ir::diagnostic::{ConstError, Fault, Faults, Reason};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefFlags, DefKind, def_info, members, query, std_item};
use sage_types::{Flags, Head, Ty, TypedBody, display, fields};

use super::{NoLayout, layout, part_type, tail};
use crate::context::is_same_type;

/// How many types a pointer may be wrapped in.
const WRAPPER_LIMIT: u32 = 32;

#[derive(Copy, Clone)]
enum Extent {
    Bytes {
        size: u64,
        is_trivial: bool,
    },
    /// That of a pointer to something that ends in this parameter.
    Pointer {
        tail: Ty,
        is_never_null: bool,
    },
}

pub fn check_transmutes(db: &dyn Db, def: DefId, code: &Code, typed: &TypedBody, faults: &mut Faults) {
    let Some(transmute) = *transmute(db, def.krate) else { return };
    for (id, expr) in code.exprs.iter() {
        if matches!(expr.kind, ExprKind::Path(path) if typed.path(path) == Some(transmute))
            && let [source, target] = *typed.expr(id).arguments()
            && let Some(fault) = compare(db, def, source, target)
        {
            faults.add(fault, expr.span);
        }
    }
}

query! {
    fn transmute(db, krate: CrateId) -> Option<DefId> {
        std_item(db, krate, &["core", "mem", "transmute"])
    }
}

fn compare(db: &dyn Db, def: DefId, source: Ty, target: Ty) -> Option<Fault> {
    if is_same_type(source, target) {
        return None;
    }
    let is_inexact = |ty| layout(db, def, ty).is_ok_and(|layout| !layout.is_exact);
    let unknown = Some(Fault::Unchecked(Reason::Layout));
    match (extent(db, def, source, 0), extent(db, def, target, 0)) {
        (Ok(Extent::Bytes { size, .. }), Ok(Extent::Bytes { size: other, .. })) if size == other => {
            if is_inexact(source) == is_inexact(target) { None } else { unknown }
        }
        (Ok(Extent::Pointer { tail, .. }), Ok(Extent::Pointer { tail: other, .. })) if tail == other => None,
        (Err(NoLayout::Unknown), _) | (_, Err(NoLayout::Unknown)) => unknown,
        _ if is_inexact(source) || is_inexact(target) => unknown,
        (_, Ok(Extent::Bytes { size, .. }))
            if is_function(db, source) && layout(db, def, Ty::usize()).is_ok_and(|word| word.size() == size) =>
        {
            Some(Fault::error(ConstError::TransmutedFunction))
        }
        _ => {
            let [source, target] = [source, target].map(|ty| display(db, def, ty));
            Some(Fault::error(ConstError::TransmuteSizes { source, target }))
        }
    }
}

/// Also one in an `Option`.
fn is_function(db: &dyn Db, ty: Ty) -> bool {
    match ty.head() {
        Head::Adt(def) => def_info(db, def).kind == DefKind::Enum && matches!(ty.first().head(), Head::Function(_)),
        head => matches!(head, Head::Function(_)),
    }
}

fn extent(db: &dyn Db, context: DefId, ty: Ty, depth: u32) -> Result<Extent, NoLayout> {
    match (layout(db, context, ty), ty.head()) {
        (Ok(layout), _) => Ok(Extent::Bytes { size: layout.size(), is_trivial: layout.is_trivial() }),
        _ if depth > WRAPPER_LIMIT || ty.has(Flags::UNKNOWN | Flags::UNEVALUATED) => Err(NoLayout::Unknown),
        (Err(NoLayout::Generic), Head::Reference { .. } | Head::Pointer { .. }) => {
            Ok(Extent::Pointer { tail: tail(db, context, ty.first()), is_never_null: ty.is_reference() })
        }
        (Err(NoLayout::Generic), Head::Array) if ty.argument(1).head() == Head::Integer(0) => {
            Ok(Extent::Bytes { size: 0, is_trivial: false })
        }
        (Err(NoLayout::Generic), Head::Adt(def)) => wrapped_pointer(db, context, ty, def, depth),
        (Err(why), _) => Err(why),
    }
}

/// A struct that holds nothing but one pointer has that pointer's size, as has an `Option` of one that is never null.
fn wrapped_pointer(db: &dyn Db, context: DefId, ty: Ty, def: DefId, depth: u32) -> Result<Extent, NoLayout> {
    let info = def_info(db, def);
    let owners = match info.kind {
        DefKind::Enum => members(db, def).list.iter().map(|variant| variant.def).collect(),
        DefKind::Union => Vec::new(),
        _ => vec![def],
    };
    let mut pointers = Vec::new();
    for &owner in &owners {
        for index in 0..fields(db, owner).list.len() {
            match extent(db, context, part_type(db, context, ty, owner, index), depth + 1)? {
                Extent::Bytes { is_trivial: true, .. } => {}
                Extent::Bytes { .. } => return Err(NoLayout::Generic),
                Extent::Pointer { tail, is_never_null } => pointers.push((tail, is_never_null)),
            }
        }
    }
    let is_non_null = info.flags.intersects(DefFlags::RESTRICTED_RANGE | DefFlags::NULLABLE);
    match (owners.len(), &pointers[..]) {
        (1, &[(tail, is_never_null)]) => Ok(Extent::Pointer { tail, is_never_null: is_never_null || is_non_null }),
        (2, &[(tail, true)]) => Ok(Extent::Pointer { tail, is_never_null: false }),
        _ => Err(NoLayout::Generic),
    }
}
