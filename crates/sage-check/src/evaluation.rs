//! The errors that need the value of a constant or the size of a type.

use rustc_hash::FxHashSet;
use sage_ir::code::{NodeSpan, Shape, Variant};
use sage_ir::diagnostic::{ConstError, DiagnosticKind, Faults, Reason};
use sage_mir::{Evaluated, JUMP_LIMIT, check_anonymous, check_const_blocks, check_transmutes, check_value};
use sage_types::{AnonymousConstant, Head, IntegerType, Ty, discriminant_type, discriminants, generics};

use crate::Subject;

/// Gives the place at which an evaluation has run too long.
pub(crate) fn check(subject: Subject<'_>, faults: &mut Faults) -> Option<NodeSpan> {
    let Subject { db, def, code, typed, .. } = subject;
    // rustc looks into a type alias only where it is used.
    if matches!(code.shape, Shape::TypeAlias { .. }) && generics(db, def).parent.is_none() {
        return None;
    }
    let mut all: Vec<Evaluated> = Vec::new();
    if typed.unchecked.is_empty() && typed.diagnostics.is_empty() {
        check_transmutes(db, def, code, typed, faults);
    }
    let constants = typed.unevaluated.iter().filter(|constant| matches!(constant.ty.head(), Head::Primitive(_)));
    all.extend(constants.map(|&constant| check_anonymous(db, constant)));
    match &code.shape {
        Shape::Enum(variants)
            if variants.len() > i8::MAX as usize || variants.iter().any(|it| it.discriminant.is_some()) =>
        {
            check_discriminants(subject, variants, faults, &mut all);
        }
        Shape::Constant { value: Some(_), .. } if faults.is_empty() && all.is_empty() => all.push(check_value(db, def)),
        Shape::Function(function) if function.is_const && faults.is_empty() => {
            faults.append(check_const_blocks(db, def))
        }
        _ => {}
    }
    let (long_running, has_error) = (all.iter().find_map(|it| it.long_running), !faults.diagnostics.is_empty());
    for Evaluated { faults: mut found, .. } in all {
        // Most uses of a parameter are wrong in themselves, and have been reported.
        let is_repeated = |kind: &DiagnosticKind| has_error && *kind == ConstError::DependsOnParameter.into();
        found.diagnostics.retain(|error| !is_repeated(&error.kind) && !faults.diagnostics.contains(error));
        // Why a constant has no value says more than that a type rests on it.
        if !found.unchecked.is_empty() {
            faults.unchecked.retain(|place| place.reason != Reason::UnevaluatedConstant);
        }
        faults.unchecked.splice(0..0, found.unchecked);
        faults.diagnostics.append(&mut found.diagnostics);
    }
    if let Some(span) = long_running {
        faults.skip(Reason::Evaluation(format!("it is past Sage's limit of {JUMP_LIMIT} jumps and calls")), span);
    }
    long_running
}

fn check_discriminants(subject: Subject<'_>, variants: &[Variant], faults: &mut Faults, all: &mut Vec<Evaluated>) {
    let Subject { db, def, code, .. } = subject;
    let (values, ty) = (discriminants(db, def), discriminant_type(db, def));
    let Some(integers) = IntegerType::of(db, def.krate, ty) else { return };
    let (mut seen, mut repeated, mut has_overflowed) = (FxHashSet::default(), FxHashSet::default(), false);
    for (position, (variant, value)) in variants.iter().zip(values).enumerate() {
        match (variant.discriminant, *value) {
            (Some(expr), None) => {
                all.push(check_anonymous(db, AnonymousConstant { owner: def, expr, ty: Ty::primitive(ty) }))
            }
            (None, Some(value)) if position > 0 && value == integers.least() => {
                faults.error(ConstError::DiscriminantOverflow, variant.name.span);
                has_overflowed = true;
            }
            _ => {}
        }
        if let Some(value) = value.filter(|&value| !seen.insert(value) && !has_overflowed && repeated.insert(value)) {
            let value = if integers.is_signed { value.to_string() } else { value.cast_unsigned().to_string() };
            faults.error(ConstError::RepeatedDiscriminant { value }, code.head);
        }
    }
    if values.len() != variants.len() {
        faults.skip(Reason::Evaluation("it depends on itself".to_owned()), code.head);
    }
}
