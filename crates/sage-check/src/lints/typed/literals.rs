//! Numbers that their type cannot hold.

use sage_ir::code::{ExprId, ExprKind, UnaryOperator};
use sage_ir::diagnostic::Edit;
use sage_resolve::Primitive;
use sage_syntax::{integer_value, split_suffix};
use sage_types::{Head, IntegerType, Ty};

use super::body::Body;
use super::properties::greatest;
use crate::lints::{Finding, family};

family! {
    enum Literals {
        Integer { literal: String, ty: Primitive, range: String } => OverflowingLiterals {
            message("literal out of range for `{}`", ty.name())
            note("the literal `{literal}` does not fit into the type `{}` whose range is `{range}`", ty.name())
        }
        Float { literal: String, ty: Primitive } => OverflowingLiterals {
            message("literal out of range for `{}`", ty.name())
            note("the literal `{literal}` does not fit into the type `{0}` and will be converted to `{0}::INFINITY`", ty.name())
        }
        RangeEnd { ty: Primitive } => OverflowingLiterals {
            message("range endpoint is out of range for `{}`", ty.name())
            fix(MachineApplicable, "use an inclusive range instead")
        }
        Character => OverflowingLiterals {
            message("only `u8` can be cast into `char`")
            fix(MachineApplicable, "use a `char` literal instead")
        }
    }
}

pub(super) fn check(body: &Body<'_>, id: ExprId, text: &str) {
    // Two characters fit into any type.
    if text.len() <= 2 {
        return;
    }
    match body.ty(id).head() {
        Head::Primitive(ty @ (Primitive::F32 | Primitive::F64)) => check_float(body, id, text, ty),
        Head::Primitive(Primitive::Usize | Primitive::Isize) if text.len() <= 4 => {}
        Head::Primitive(ty) => check_integer(body, id, text, ty),
        _ => {}
    }
}

fn check_float(body: &Body<'_>, id: ExprId, text: &str, ty: Primitive) {
    // The largest `f32` has 39 digits.
    if text.len() < 39 && !text.contains(['e', 'E']) {
        return;
    }
    let digits = split_suffix(text).0.replace('_', "");
    let is_infinite = match ty {
        Primitive::F32 => digits.parse().is_ok_and(f32::is_infinite),
        _ => digits.parse().is_ok_and(f64::is_infinite),
    };
    if is_infinite {
        body.report(Literals::Float { literal: text.to_owned(), ty }, body.code[id].span);
    }
}

fn check_integer(body: &Body<'_>, id: ExprId, text: &str, ty: Primitive) {
    // No character stands for more than four bits.
    let integers = IntegerType::of(body.db, body.def.krate, ty).filter(|it| text.len() * 4 > it.bits as usize);
    let Some(integers) = integers else { return };
    let most = greatest(integers);
    let Some(value) = integer_value(text).filter(|value| *value > most) else { return };
    let negation = negation(body, id);
    let is_just_past = value - 1 == most;
    if is_just_past && negation.is_some() {
        return;
    }
    let is_bit_pattern = text.starts_with("0x") || text.starts_with("0b");
    let cast = body.parent(id).filter(|parent| matches!(body.code[*parent].kind, ExprKind::Cast { .. }));
    if let Some(cast) = cast.filter(|cast| body.ty(*cast) == Ty::primitive(Primitive::Char)) {
        let span = body.span(cast);
        let character = u32::try_from(value).ok().and_then(char::from_u32);
        let fix = character.map(|_| Edit::replace(span, format!("'\\u{{{value:X}}}'")));
        return body.reporter.report(Finding::new(Literals::Character, span).with_fix(fix));
    }
    let end = cast.unwrap_or(id);
    if is_just_past
        && !(is_bit_pattern && integers.is_signed)
        && let Some(range) = body.parent(end)
        && let ExprKind::Range { start: Some(_), end: Some(written), inclusive: false } = body.code[range].kind
        && body.inner(written) == end
    {
        let (written, literal) = (body.code[written].span, body.code[id].span);
        let last = format!("{most}{}", split_suffix(text).1);
        let edits = if written.range.start == literal.range.start {
            vec![Edit::replace(literal, format!("={last}"))]
        } else {
            vec![Edit::before(written, "="), Edit::replace(literal, last)]
        };
        return body.reporter.report(Finding::new(Literals::RangeEnd { ty }, body.span(range)).with_fix(edits));
    }
    let (span, sign) = match negation {
        Some(negation) if !is_bit_pattern => (body.span(negation), "-"),
        _ => (body.code[id].span, ""),
    };
    let range = format!("{}..={most}", integers.least());
    body.report(Literals::Integer { literal: format!("{sign}{text}"), ty, range }, span);
}

/// The `-` before a literal, unless another undoes it.
fn negation(body: &Body<'_>, literal: ExprId) -> Option<ExprId> {
    let is_negation =
        |id: &ExprId| matches!(body.code[*id].kind, ExprKind::Unary { operator: UnaryOperator::Negate, .. });
    let negating = |id: &ExprId| body.parent(*id).filter(is_negation);
    negating(&literal).filter(|first| std::iter::successors(Some(*first), negating).count() % 2 == 1)
}
