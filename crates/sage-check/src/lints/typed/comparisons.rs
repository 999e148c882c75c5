//! Comparisons whose result is fixed, or means less than it seems to.

use sage_ir::code::{BinaryOperator, ExprId, Shape};
use sage_ir::diagnostic::Edit;
use sage_resolve::{Primitive, derived_impls, diagnostic_name};
use sage_types::{Head, IntegerType, Ty, implemented_trait};

use super::body::{Body, Call, stretch};
use super::properties::{greatest, is_function, is_pointer};
use crate::derives::without_attributes;
use crate::lints::{Finding, family};

family! {
    enum Comparisons {
        Useless => UnusedComparisons { message("comparison is useless due to type limits") }
        EqualToNan => InvalidNanComparisons {
            message("incorrect NaN comparison, NaN cannot be directly compared to itself")
            fix(MachineApplicable, "use `f32::is_nan()` or `f64::is_nan()` instead")
        }
        OrderedWithNan => InvalidNanComparisons { message("incorrect NaN comparison, NaN is not orderable") }
        WidePointers => AmbiguousWidePointerComparisons {
            message("ambiguous wide pointer comparison, the comparison includes metadata which may not be expected")
            fix(MaybeIncorrect, "use `std::ptr::addr_eq` to compare only their addresses")
        }
        Functions => UnpredictableFunctionPointerComparisons {
            message("function pointer comparisons do not produce meaningful results since their addresses are not guaranteed to be unique")
            note("one function can have several addresses, and several functions one")
            fix(MaybeIncorrect, "use `std::ptr::fn_addr_eq` if that is meant")
        }
    }
}

type Operands = [ExprId; 2];

pub(super) fn check_operator(body: &Body<'_>, id: ExprId, operator: BinaryOperator, operands: Operands) {
    use BinaryOperator::*;
    if !matches!(operator, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual) {
        return;
    }
    let ty = body.ty(operands[0]).without_references();
    if ty.is_integer() {
        if is_useless(body, operator, operands) == Some(true) {
            body.report(Comparisons::Useless, body.span(id));
        }
    } else if ty.is_float() {
        check_nan(body, id, operator, operands);
    } else {
        check_addresses(body, id, Some(operator), operands);
    }
}

pub(super) fn check_call(body: &Body<'_>, call: &Call<'_>) {
    let prefixes = ["cmp_ord_", "cmp_partialeq_", "cmp_partialord_", "ord_cmp_"];
    if prefixes.iter().any(|prefix| call.known_as.starts_with(prefix)) {
        match (call.receiver, call.arguments) {
            (Some((left, _)), &[right]) | (None, &[left, right]) => check_addresses(body, call.id, None, [left, right]),
            _ => {}
        }
    }
}

/// A built-in derive compares each field.
pub(super) fn check_derived(body: &Body<'_>) {
    let fields: Vec<_> = match &body.code.shape {
        Shape::Struct(fields) => fields.list.iter().collect(),
        Shape::Enum(variants) => variants.iter().flat_map(|variant| &variant.fields.list).collect(),
        _ => return,
    };
    let compares = |derived| {
        let trait_ = implemented_trait(body.db, derived).and_then(Ty::definition);
        trait_.is_some_and(|trait_| diagnostic_name(body.db, trait_) == "PartialEq")
    };
    for field in fields {
        let ty = body.typed.written_type(field.ty).without_references();
        if are_functions(body, [ty, ty]) && derived_impls(body.db, body.def).into_iter().any(compares) {
            let finding = Finding::new(Comparisons::Functions, without_attributes(body.db, body.def, field.span));
            body.reporter.report(finding.at_node(body.code.head));
        }
    }
}

/// Whether a literal is at or past the end of the other operand's type.
fn is_useless(body: &Body<'_>, operator: BinaryOperator, [left, right]: Operands) -> Option<bool> {
    use BinaryOperator::*;
    let (value, other, is_literal_first) = match body.integer(left) {
        Some(value) => (value, right, true),
        None => (body.integer(right)?, left, false),
    };
    // The verdict does not depend on the target.
    let ty = match body.ty(other).head() {
        Head::Primitive(Primitive::Usize) => Primitive::U64,
        Head::Primitive(Primitive::Isize) => Primitive::I64,
        Head::Primitive(ty) => ty,
        _ => return None,
    };
    let integers = IntegerType::of(body.db, body.def.krate, ty)?;
    let most = greatest(integers);
    Some(match (operator, is_literal_first) {
        _ if value > most => true,
        (Less | GreaterOrEqual, false) | (Greater | LessOrEqual, true) => value == 0 && !integers.is_signed,
        (Equal | NotEqual, _) => false,
        _ => value == most,
    })
}

fn check_nan(body: &Body<'_>, id: ExprId, operator: BinaryOperator, operands: Operands) {
    let is_nan = |operand: &ExprId| {
        let constant = body.named(body.without_borrows(body.without_blocks(*operand)));
        constant.is_some_and(|def| matches!(diagnostic_name(body.db, def), "f32_nan" | "f64_nan"))
    };
    let Some(position) = operands.iter().position(is_nan) else { return };
    let negation = match operator {
        BinaryOperator::Equal => "",
        BinaryOperator::NotEqual => "!",
        _ => return body.report(Comparisons::OrderedWithNan, body.span(id)),
    };
    let [left, right] = operands.map(|operand| body.code[operand].span);
    let edits = match position {
        0 => [
            Edit::replace(stretch(left, left.range.start, right.range.start), negation),
            Edit::after(right, ".is_nan()"),
        ],
        _ => [Edit::before(left, negation), Edit::replace(stretch(left, left.range.end, right.range.end), ".is_nan()")],
    };
    body.reporter.report(Finding::new(Comparisons::EqualToNan, body.span(id)).with_fix(edits));
}

fn check_addresses(body: &Body<'_>, id: ExprId, operator: Option<BinaryOperator>, operands: Operands) {
    let written = operands.map(|operand| body.ty(operand));
    let types = operands.map(|operand| body.ty(body.without_borrows(operand)).without_references());
    let is_wide =
        |ty: Ty| (is_pointer(ty) || body.known_as(ty) == "NonNull") && body.is_sized(ty.first()) == Some(false);
    let (kind, function, can_be_passed) = if types.into_iter().all(is_wide) {
        (Comparisons::WidePointers, "addr_eq", written.into_iter().all(is_pointer))
    } else if are_functions(body, types) {
        (Comparisons::Functions, "fn_addr_eq", written.iter().all(|ty| matches!(ty.head(), Head::FunctionPointer(_))))
    } else {
        return;
    };
    let mut edits = Vec::new();
    if can_be_passed && let Some(operator @ (BinaryOperator::Equal | BinaryOperator::NotEqual)) = operator {
        let [left, right] = operands.map(|operand| body.code[operand].span);
        let negation = if operator == BinaryOperator::NotEqual { "!" } else { "" };
        edits.push(Edit::before(left, format!("{negation}std::ptr::{function}(")));
        edits.push(Edit::replace(stretch(left, left.range.end, right.range.start), ", "));
        edits.push(Edit::after(right, ")"));
    }
    body.reporter.report(Finding::new(kind, body.span(id)).with_fix(edits));
}

/// Two functions, or an `Option` of each.
fn are_functions(body: &Body<'_>, types: [Ty; 2]) -> bool {
    types.into_iter().all(is_function)
        || types.iter().all(|ty| is_function(ty.first()) && body.known_as(*ty) == "Option")
}
