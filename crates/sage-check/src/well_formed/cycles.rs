//! Items whose definitions need themselves. A cycle is reported once, at the item of it that is written first.

use sage_ir::code::{ExprKind, GenericArg, GenericParameterKind, NodeSpan, Shape};
use sage_ir::diagnostic::{Diagnostic, IllFormed, ItemError, Noun};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Meaning, def_info, resolved_body};
use sage_types::{cycle_through, generics};

use super::contains;
use crate::impls::Order;
use crate::{Errors, Subject};

pub(super) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let Subject { db, def, code, .. } = subject;
    errors.extend(cyclic_default(subject));
    let noun = match &code.shape {
        Shape::Struct(_) | Shape::Enum(_) => Noun::Type,
        Shape::Trait { .. } => Noun::Trait,
        Shape::TypeAlias { .. } if generics(db, def).parent.is_none() => Noun::TypeAlias,
        Shape::Constant { .. } => Noun::Constant,
        _ => return,
    };
    if let Some(cycle) = cycle_led_by(db, def) {
        errors.push(match noun {
            Noun::Type => Diagnostic::new(ItemError::InfiniteSize { name: def_info(db, def).name }, code.head),
            Noun::Constant => cycle_error(db, noun, &cycle, code.head),
            _ => cycle_error(db, noun, &cycle, mention(subject, cycle[1 % cycle.len()]).unwrap_or(code.head)),
        });
    }
    if let Shape::Enum(variants) = &code.shape {
        for variant in variants {
            if let Some(value) = variant.discriminant
                && let Some(cycle) = cycle_led_by(db, def.child(variant.key))
            {
                errors.push(cycle_error(db, Noun::Variant, &cycle, code[value].span));
            }
        }
    }
}

fn cycle_led_by(db: &dyn Db, def: DefId) -> Option<Vec<DefId>> {
    let cycle = cycle_through(db, def)?;
    // An associated const is evaluated only for whoever uses it, and a discriminant before any const.
    let rank = |it: DefId| match def_info(db, it).kind {
        DefKind::Variant(_) => 0,
        _ if generics(db, it).parent.is_none() => 1,
        _ => 2,
    };
    let mut order = Order::new(db);
    let is_earlier =
        |&other: &DefId| rank(other) < rank(def) || rank(other) == rank(def) && order.comes_before(other, def);
    ((rank(def) < 2 || is_only_a_name(db, def)) && !cycle[1..].iter().any(is_earlier)).then_some(cycle)
}

/// rustc follows such a const even if nothing uses it.
fn is_only_a_name(db: &dyn Db, def: DefId) -> bool {
    let code = &resolved_body(db, def).code;
    matches!(code.shape, Shape::Constant { value: Some(value), .. } if matches!(code[value].kind, ExprKind::Path(_)))
}

/// In `struct S<T = Box<S>>`, the default needs itself for the argument that it leaves out.
fn cyclic_default(Subject { db, def, code, resolved, .. }: Subject<'_>) -> Option<Diagnostic> {
    let parameters = code.generics.parameters.iter().filter(|it| it.kind != GenericParameterKind::Lifetime);
    parameters.enumerate().find_map(|(position, parameter)| {
        let GenericParameterKind::Type { default: Some(default) } = parameter.kind else { return None };
        let (_, path) = code.paths.iter().find(|(id, path)| {
            let given = path.segments.last().and_then(|last| last.args.as_deref()).map_or(&[][..], |it| &it.args);
            contains(code[default].span, path.span)
                && resolved.path(*id).segments.last() == Some(&Meaning::Def(def))
                && given.iter().filter(|it| !matches!(it, GenericArg::Lifetime(_))).count() <= position
        })?;
        Some(cycle_error(db, Noun::Type, &[def], path.span))
    })
}

fn mention(Subject { code, resolved, .. }: Subject<'_>, other: DefId) -> Option<NodeSpan> {
    let mut paths = code.paths.iter();
    paths.find(|(id, _)| resolved.path(*id).segments.last().and_then(|it| it.def()) == Some(other)).map(|it| it.1.span)
}

fn cycle_error(db: &dyn Db, noun: Noun, cycle: &[DefId], span: NodeSpan) -> Diagnostic {
    let mut names = cycle.iter().map(|&it| def_info(db, it).name);
    Diagnostic::new(IllFormed::Cycle { noun, name: names.next().unwrap_or_default(), others: names.collect() }, span)
}
