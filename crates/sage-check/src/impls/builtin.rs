//! What the language asks of an impl of `Copy` or of `Drop`.

use rustc_hash::FxHashSet;
use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{CoherenceError, Faults};
use sage_ir::id::DefId;
use sage_resolve::Db;
use sage_types::{Head, Region, Ty, all_fields, contract, display, impl_count, implements, lang};

use super::Header;
use super::contract::unkept;
use crate::Subject;

/// `span` is that of the impl's type.
pub(super) fn check(subject: Subject<'_>, header: Header, span: NodeSpan, faults: &mut Faults) {
    let Subject { db, def, .. } = subject;
    let (lang, ty) = (lang(db, def.krate), header.predicate.first());
    if header.trait_ == lang.copy {
        copy_fault(db, def, ty).into_iter().for_each(|error| faults.error(error, span));
    } else if header.trait_ == lang.drop && !ty.is_unknown() {
        match ty.head() {
            Head::Adt(adt) if adt.krate == def.krate => check_destructor(subject, faults),
            _ => faults.error(CoherenceError::DropForOther, span),
        }
    }
}

/// Why a type cannot be `Copy`, given the bounds of `context`.
pub(crate) fn copy_fault(db: &dyn Db, context: DefId, ty: Ty) -> Option<CoherenceError> {
    let (lang, adt) = match ty.head() {
        Head::Adt(adt) => (lang(db, context.krate), adt),
        Head::Reference { mutable: true } | Head::Tuple | Head::Slice | Head::Dyn | Head::FunctionPointer(_) => {
            return Some(CoherenceError::CopyForOther);
        }
        _ => return None,
    };
    let mut fields = all_fields(db, adt).map(|field| field.ty.erased().substitute(ty.arguments()));
    if let Some(field) = fields.find(|&field| implements(db, context, field, lang.copy) == Some(false)) {
        return Some(CoherenceError::FieldNotCopy { ty: display(db, context, field) });
    }
    (impl_count(db, lang.drop, adt) > 0).then_some(CoherenceError::CopyWithDestructor)
}

/// A destructor must apply to every instance of its type.
fn check_destructor(subject: Subject<'_>, faults: &mut Faults) {
    let Subject { db, def, code, .. } = subject;
    let Some(contract) = contract(db, def).filter(|it| !it.types.iter().any(|ty| ty.has_unknown())) else { return };
    let (mut types, mut regions) = (FxHashSet::default(), FxHashSet::default());
    let is_general = contract.types.iter().all(|ty| matches!(ty.head(), Head::Parameter { .. }) && types.insert(ty))
        && contract.regions.iter().all(|region| *region != Region::Static && regions.insert(region));
    if !is_general {
        return faults.error(CoherenceError::SpecialisedDrop, code.head);
    }
    for (predicate, span) in unkept(subject, &contract, faults).predicates {
        faults.error(CoherenceError::StricterDrop { predicate }, span);
    }
}
