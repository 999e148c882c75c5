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
    let (types, unknown) = ([source, target], Some(Fault::Unchecked(Reason::Layout)));
    let layouts = types.map(|ty| layout(db, def, ty));
    let is_unknown = |(ty, found): (&Ty, &Result<_, NoLayout>)| match found {
        Ok(_) => false,
        Err(why) => matches!(why, NoLayout::Unknown) || ty.has(Flags::UNKNOWN | Flags::UNEVALUATED),
    };
    match layouts {
        _ if types.iter().zip(&layouts).any(is_unknown) => return unknown,
        [Ok(from), Ok(to)] if from.size() == to.size() && from.is_exact == to.is_exact => return None,
        _ if layouts.iter().flatten().any(|layout| !layout.is_exact) => return unknown,
        [Err(_), Err(_)] => {
            let [from, to] = types.map(|ty| pointee_tail(db, def, ty));
            if from.is_some() && from == to {
                return None;
            }
        }
        [_, Ok(to)]
            if is_function(db, source) && layout(db, def, Ty::usize()).is_ok_and(|it| it.size() == to.size()) =>
        {
            return Some(Fault::error(ConstError::TransmutedFunction));
        }
        _ => {}
    }
    let [source, target] = types.map(|ty| display(db, def, ty));
    Some(Fault::error(ConstError::TransmuteSizes { source, target }))
}

/// Also one in an `Option`.
fn is_function(db: &dyn Db, ty: Ty) -> bool {
    match ty.head() {
        Head::Adt(def) => def_info(db, def).kind == DefKind::Enum && matches!(ty.first().head(), Head::Function(_)),
        head => matches!(head, Head::Function(_)),
    }
}

/// For a type that is one pointer and no more, the parameter or associated type that decides how wide that is.
fn pointee_tail(db: &dyn Db, context: DefId, mut ty: Ty) -> Option<Ty> {
    // Whether an enum on the way stores its other variant as a null pointer.
    let mut needs_null = false;
    for _ in 0..WRAPPER_LIMIT {
        let wrapper = match ty.head() {
            Head::Pointer { .. } if needs_null => return None,
            Head::Reference { .. } | Head::Pointer { .. } => return Some(tail(db, context, ty.first())),
            Head::Adt(wrapper) => wrapper,
            _ => return None,
        };
        let info = def_info(db, wrapper);
        let owners = match (info.kind, &members(db, wrapper).list[..]) {
            (DefKind::Struct(_), _) => vec![wrapper],
            (DefKind::Enum, [only]) => vec![only.def],
            (DefKind::Enum, [first, second]) if !needs_null => vec![first.def, second.def],
            _ => return None,
        };
        let excludes_null = info.flags.intersects(DefFlags::RESTRICTED_RANGE | DefFlags::NULLABLE);
        needs_null = (needs_null || owners.len() == 2) && !excludes_null;
        let parts = owners.into_iter().flat_map(|owner| {
            (0..fields(db, owner).list.len()).map(move |index| part_type(db, context, ty, owner, index))
        });
        let parts = parts.filter(|&part| !layout(db, context, part).is_ok_and(|it| it.is_trivial()));
        let [only] = parts.collect::<Vec<Ty>>()[..] else { return None };
        ty = only;
    }
    None
}
