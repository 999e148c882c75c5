//! Parentheses around types, and around the bounds of `dyn` and `impl`.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{
    BinaryOperator, Bound, Code, ExprKind, GenericArg, NodeSpan, PathId, PathRoot, SpellingKind, TypeId, TypeKind,
};
use sage_syntax::Edition;

use super::{Delimiters, Position, report};
use crate::Subject;
use crate::lints::Reporter;
use crate::lints::written::nodes::{beside, expanded_type, first_byte};

const UNUSED: Delimiters = Delimiters::Parentheses { around: Position::Type };

/// The pairs around each type, innermost first.
type Pairs = FxHashMap<TypeId, Vec<NodeSpan>>;

/// How many bounds a `dyn` or an `impl` may have without parentheses, in the places that have a limit.
type Limits = FxHashMap<TypeId, usize>;

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let (mut pairs, mut bounds) = (Pairs::default(), FxHashMap::default());
    for spelling in &subject.code.spellings {
        match spelling.kind {
            SpellingKind::ParenthesizedType(ty) => pairs.entry(ty).or_default().push(spelling.span),
            SpellingKind::ParenthesizedBound(path) => _ = bounds.insert(path, spelling.span),
            _ => {}
        }
    }
    if !pairs.is_empty() {
        around_types(subject, reporter, &pairs);
    }
    if !bounds.is_empty() {
        around_bounds(subject, reporter, &bounds);
    }
}

fn around_types(subject: Subject<'_>, reporter: &Reporter<'_>, pairs: &Pairs) {
    let code = subject.code;
    let (limits, kept) = (limits(code, pairs), kept_outright(code));
    for (id, ty) in code.types.iter() {
        let Some(spans) = pairs.get(&id) else { continue };
        let contents = expanded_type(code, id);
        let is_needed = match &code[contents].kind {
            TypeKind::Dyn(bounds) | TypeKind::Impl(bounds) => limits.get(&id).is_some_and(|most| bounds.len() > *most),
            TypeKind::Macro { .. } => true,
            _ => false,
        };
        let mut inner = ty.span;
        for (position, &whole) in spans.iter().enumerate() {
            let is_outermost = position + 1 == spans.len();
            if !(is_outermost && kept.contains(&id) || spans.len() == 1 && is_needed) {
                report(subject, reporter, UNUSED, whole, inner);
            }
            inner = whole;
        }
    }
}

fn limits(code: &Code, pairs: &Pairs) -> Limits {
    let mut limits = Limits::default();
    // A type comes after its parts.
    for (id, ty) in code.types.iter().rev() {
        let own = limits.get(&id).copied().filter(|_| !pairs.contains_key(&id));
        match &ty.kind {
            TypeKind::Reference { inner, .. } | TypeKind::Pointer { inner, .. } => {
                limits.insert(*inner, own.unwrap_or(1));
            }
            TypeKind::Macro { output: Some(output), .. } => limits.extend(own.map(|own| (*output, own))),
            // A later `+` would join the bounds of the return type.
            TypeKind::Dyn(bounds) | TypeKind::Impl(bounds) => {
                for (position, bound) in bounds.iter().enumerate() {
                    let most = usize::from(position + 1 == bounds.len());
                    limits.extend(written_return_type(code, bound).map(|output| (output, most)));
                }
            }
            _ => {}
        }
    }
    limits
}

/// The type of `x as (T) < y`, and that of `where (for<'a> fn(&'a T)): Trait`.
fn kept_outright(code: &Code) -> FxHashSet<TypeId> {
    let mut kept = FxHashSet::default();
    for (_, expr) in code.exprs.iter() {
        if let ExprKind::Binary { operator: BinaryOperator::Less | BinaryOperator::ShiftLeft, left, .. } = expr.kind {
            let mut last = code.expanded(left);
            while let ExprKind::Binary { right, .. } = code[last].kind {
                last = code.expanded(right);
            }
            if let ExprKind::Cast { ty, .. } = code[last].kind {
                kept.insert(ty);
            }
        }
    }
    for predicate in code.generics.predicates.iter().filter(|predicate| predicate.binder.is_empty()) {
        if let GenericArg::Type(ty) = predicate.subject
            && matches!(&code[expanded_type(code, ty)].kind, TypeKind::Function(function) if !function.binder.is_empty())
        {
            kept.insert(ty);
        }
    }
    kept
}

fn around_bounds(subject: Subject<'_>, reporter: &Reporter<'_>, pairs: &FxHashMap<PathId, NodeSpan>) {
    let code = subject.code;
    let is_2015 = subject.db.graph()[subject.def.krate].edition == Edition::E2015;
    for (_, ty) in code.types.iter() {
        let (TypeKind::Dyn(bounds) | TypeKind::Impl(bounds)) = &ty.kind else { continue };
        for (position, bound) in bounds.iter().enumerate() {
            let Bound::Trait { path, .. } = bound else { continue };
            let Some(&whole) = pairs.get(path) else { continue };
            let would_take_next = position + 1 < bounds.len() && written_return_type(code, bound).is_some();
            // In that edition `dyn ::a` is a path.
            let would_be_path =
                is_2015 && position == 0 && code[*path].root == PathRoot::Global && matches!(ty.kind, TypeKind::Dyn(_));
            if !would_take_next && !would_be_path && !reporter.is_from_macro(first_byte(whole)) {
                let inner = beside(whole, whole.range.start + 1..whole.range.end.saturating_sub(1));
                report(subject, reporter, UNUSED, whole, inner);
            }
        }
    }
}

/// The `B` of `Fn(A) -> B`.
fn written_return_type(code: &Code, bound: &Bound) -> Option<TypeId> {
    let Bound::Trait { path, .. } = bound else { return None };
    let args = code[*path].segments.last()?.args.as_deref().filter(|args| args.parenthesized)?;
    args.constraints.first()?.equals.filter(|output| code[*output].span.range.width() > 0)
}
