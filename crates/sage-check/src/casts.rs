//! The casts that are no coercions: between numbers, from an enum, and from or to a pointer.

use sage_ir::code::{ExprKind, FieldStyle, Shape};
use sage_ir::diagnostic::{CastFault, Diagnostic, OperationError};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Member, Primitive, def_info, fact, members, resolved_body};
use sage_types::{
    Flags, Head, Ty, display, elaborate_with_lifetimes, field_type, fields, impl_count, implements, lang,
};

use crate::{Errors, Subject};

/// How deep structs may be nested in the search for the last field. Only one that holds itself is deeper.
const TAIL_LIMIT: usize = 128;

/// What `as` makes of a type.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Scalar {
    Integer,
    Float,
    Bool,
    Char,
    Enum(DefId),
    Function,
    /// With what it points to.
    Pointer(Ty),
}

/// What a pointer holds beside the address.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Metadata {
    Thin,
    Length,
    /// That of this `dyn` type, parameter or associated type.
    Of(Ty),
}

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let Subject { db, def, code, typed, .. } = subject;
    for &id in &typed.conversions {
        let ExprKind::Cast { operand, ty } = code[id].kind else { continue };
        let (source, target) = (typed.expr(operand), typed.expr(id));
        if Ty::tuple(&[source, target]).has(Flags::UNKNOWN | Flags::UNEVALUATED) {
            continue;
        }
        if let Some(fault) = fault(subject, source, target) {
            let span = if fault == CastFault::IntegerToWide { code[ty].span } else { code[id].span };
            let error =
                OperationError::Cast { fault, source: display(db, def, source), target: display(db, def, target) };
            errors.push(Diagnostic::new(error, span));
        }
    }
}

fn fault(subject: Subject<'_>, source: Ty, target: Ty) -> Option<CastFault> {
    let Subject { db, def, .. } = subject;
    let is_thin = |pointee| metadata(subject, pointee).is_none_or(|it| it == Metadata::Thin);
    let unless = |is_allowed: bool, fault| (!is_allowed).then_some(fault);
    let Some(to) = scalar(subject, target).filter(|to| !matches!(to, Scalar::Enum(_) | Scalar::Function)) else {
        return Some(if is_thin(target) { CastFault::NonPrimitive } else { CastFault::ToUnsized });
    };
    if let Head::Reference { mutable } = source.head() {
        let is_first_element = source.first().head() == Head::Array
            && (mutable || target.head() == Head::Pointer { mutable: false })
            && to == Scalar::Pointer(source.first().first());
        return unless(is_first_element, CastFault::Invalid);
    }
    let Some(from) = scalar(subject, source) else { return Some(CastFault::NonPrimitive) };
    let may_gain_fields = |variant: &Member| def_info(db, variant.def).flags.contains(DefFlags::NON_EXHAUSTIVE);
    match (from, to) {
        (Scalar::Enum(adt), _) if adt.krate != def.krate && members(db, adt).list.iter().any(may_gain_fields) => {
            Some(CastFault::Invalid)
        }
        (Scalar::Integer | Scalar::Float | Scalar::Char | Scalar::Enum(_), Scalar::Bool) => Some(CastFault::ToBool),
        (_, Scalar::Char) => unless(source.head() == Head::Primitive(Primitive::U8), CastFault::ToChar),
        (Scalar::Pointer(from), Scalar::Pointer(to)) => pointer_fault(subject, from, to),
        (Scalar::Pointer(pointee), Scalar::Integer) | (Scalar::Function, Scalar::Pointer(pointee)) => {
            unless(is_thin(pointee), CastFault::Invalid)
        }
        (Scalar::Integer, Scalar::Pointer(pointee)) => unless(is_thin(pointee), CastFault::IntegerToWide),
        (Scalar::Enum(adt), Scalar::Integer) => {
            unless(impl_count(db, lang(db, def.krate).drop, adt) == 0, CastFault::EnumWithDestructor)
        }
        (_, Scalar::Integer) | (Scalar::Integer | Scalar::Float, Scalar::Float) => None,
        _ => Some(CastFault::Invalid),
    }
}

fn scalar(Subject { db, .. }: Subject<'_>, ty: Ty) -> Option<Scalar> {
    Some(match ty.head() {
        _ if ty.is_integer() => Scalar::Integer,
        _ if ty.is_float() => Scalar::Float,
        Head::Primitive(Primitive::Bool) => Scalar::Bool,
        Head::Primitive(Primitive::Char) => Scalar::Char,
        Head::Adt(adt) if def_info(db, adt).kind == DefKind::Enum && *is_numbered(db, adt) => Scalar::Enum(adt),
        Head::Function(_) | Head::FunctionPointer(_) => Scalar::Function,
        Head::Pointer { .. } => Scalar::Pointer(ty.first()),
        _ => return None,
    })
}

fact! {
    about("the variants of {}", def);
    /// Whether no variant of an enum has a field, and only those without `()` or `{}` have a discriminant written.
    fn is_numbered(db, def) -> bool {
        let variants = &members(db, def).list;
        if variants.iter().all(|variant| variant.kind == DefKind::Variant(FieldStyle::Unit)) {
            return true;
        }
        variants.iter().all(|variant| fields(db, variant.def).list.is_empty())
            && matches!(&resolved_body(db, def).code.shape, Shape::Enum(written)
                if written.iter().all(|it| it.fields.style == FieldStyle::Unit || it.discriminant.is_none()))
    }
}

/// None if it could not be told.
fn metadata(Subject { db, def, .. }: Subject<'_>, mut pointee: Ty) -> Option<Metadata> {
    if implements(db, def, pointee, lang(db, def.krate).sized)? {
        return Some(Metadata::Thin);
    }
    for _ in 0..TAIL_LIMIT {
        pointee = match pointee.head() {
            Head::Slice | Head::Primitive(_) => return Some(Metadata::Length),
            Head::Tuple => *pointee.arguments().last()?,
            Head::Adt(adt) => field_type(db, def, pointee, adt, fields(db, adt).list.len().checked_sub(1)?),
            Head::Unknown => return None,
            _ => return Some(Metadata::Of(pointee)),
        };
    }
    None
}

fn pointer_fault(subject: Subject<'_>, from: Ty, to: Ty) -> Option<CastFault> {
    match (metadata(subject, from)?, metadata(subject, to)?) {
        (_, Metadata::Thin) => None,
        (Metadata::Thin, _) => Some(CastFault::ThinToWide),
        (Metadata::Of(from), Metadata::Of(to)) if (from.head(), to.head()) == (Head::Dyn, Head::Dyn) => {
            vtable_fault(subject, from, to)
        }
        (from, to) => (from != to).then_some(CastFault::Invalid),
    }
}

/// The vtable stays as it is, so the principal trait must too. Auto traits may only be dropped.
fn vtable_fault(Subject { db, .. }: Subject<'_>, from: Ty, to: Ty) -> Option<CastFault> {
    let is_auto = |bound: &Ty| bound.definition().is_some_and(|it| def_info(db, it).flags.contains(DefFlags::AUTO));
    let principal =
        |ty: Ty| ty.arguments().iter().filter(|bound| !is_auto(bound)).map(|bound| bound.without_escaping());
    if !principal(from).eq(principal(to)) {
        return Some(CastFault::Invalid);
    }
    let implied = elaborate_with_lifetimes(db, from.arguments());
    let is_added = |bound: &Ty| is_auto(bound) && !implied.contains(bound);
    (principal(from).next().is_some() && to.arguments().iter().any(is_added)).then_some(CastFault::AddsAutoTrait)
}
