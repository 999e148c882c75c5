//! Assignment to, and mutable borrows of, places that cannot be changed.

use rustc_hash::FxHashSet;
use sage_ir::diagnostic::{BorrowError, Diagnostic, Immutability, Label, Role, Site};
use sage_types::{ClosureKind, Head};

use crate::fixes;
use crate::flow::{Access, Flow, Then};
use crate::graph::*;
use crate::moves::with_capture;

/// `uninitialised` has the points that already have an error for a variable without a value.
pub(crate) fn check(flow: &Flow<'_, '_>, uninitialised: &FxHashSet<Point>, errors: &mut Vec<Diagnostic>) {
    let (context, body) = (flow.context, flow.body);
    for local in flow.locals() {
        let (declared, mut first_borrow) = (body.local(local), None);
        let is_variable = matches!(declared.kind, LocalKind::Variable(_));
        if is_variable && !declared.is_mutable {
            check_assignments(flow, local, errors);
        }
        for access in flow.accesses(local).iter().filter(|access| !uninitialised.contains(&access.point)) {
            let may_be_fixed = match access.kind {
                AccessKind::Assign if is_variable && body.places.is_local(access.place) => continue,
                AccessKind::Assign | AccessKind::Address { mutable: true } => false,
                AccessKind::Borrow(kind) if kind.is_mutable() => kind == BorrowKind::Unique,
                _ => continue,
            };
            let Err(why) = is_mutable(flow, access.place, may_be_fixed) else { continue };
            // rustc lets the error for a variable without a value stand alone.
            if is_variable && !uninitialised.is_empty() && !flow.initialised(local, |_| true).contains(access.point) {
                continue;
            }
            let (statement, place) = (body.at(access.point), body.describe(context, access.place));
            let variable = matches!(why, Immutability::Variable(_))
                .then(|| body.capture_of(access.place).map_or(declared, |capture| body.root(capture.outer)));
            let error = match (access.kind, first_borrow) {
                (AccessKind::Assign, _) => BorrowError::ImmutableAssignment { place, why },
                // rustc makes one error of all borrows of a variable, at the variable.
                (_, Some(first)) if is_variable && variable.is_some() => {
                    let first: &mut Diagnostic = &mut errors[first];
                    let span = std::mem::replace(&mut first.span, declared.span);
                    let sites =
                        [span, statement.span].into_iter().filter(|&span| span != declared.span).map(Site::Here);
                    first.labels.extend(sites.map(|site| Label { site, role: Role::MutablyBorrowed }));
                    continue;
                }
                _ => {
                    first_borrow = first_borrow.or(variable.map(|_| errors.len()));
                    BorrowError::ImmutableBorrow { place, why }
                }
            };
            let error = with_capture(Diagnostic::new(error, statement.span), statement);
            errors.push(match variable {
                Some(variable) => fixes::with_mut(context, error, variable),
                None => error,
            });
        }
    }
}

/// A variable that is not `mut` gets one value.
fn check_assignments(flow: &Flow<'_, '_>, local: LocalId, errors: &mut Vec<Diagnostic>) {
    let (body, declared) = (flow.body, flow.body.local(local));
    let is_assignment = |access: &&Access| access.kind == AccessKind::Assign && body.places.is_local(access.place);
    let mut assignments = flow.accesses(local).iter().filter(is_assignment);
    let Some(last) = assignments.clone().next_back() else { return };
    let mut repeated: Vec<(Point, Option<Point>)> = Vec::new();
    if flow.accesses(local).iter().all(|access| access.kind != AccessKind::Declare) {
        repeated.extend(assignments.by_ref().map(|access| (access.point, None)));
    }
    for first in assignments {
        flow.forward([first.point], last.point, |points| {
            let next = flow.accesses_in(local, points).find(|access| flow.replaces(access));
            repeated.extend(next.filter(is_assignment).map(|next| (next.point, Some(first.point))));
            if next.is_some() { Then::Stop } else { Then::Continue }
        });
    }
    repeated.sort_unstable();
    repeated.dedup_by_key(|(point, _)| *point);
    for (point, first) in repeated {
        let error = BorrowError::AssignedTwice { variable: declared.name.unwrap_or_default() };
        let first = Site::Here(first.map_or(declared.span, |first| body.at(first).span));
        let error = Diagnostic::new(error, body.at(point).span).with_label(Role::FirstAssignment, first);
        errors.push(fixes::with_mut(flow.context, error, declared));
    }
}

/// With `may_be_fixed` the place itself stays as it is, and it is enough that nobody shares it.
fn is_mutable(flow: &Flow<'_, '_>, place: PlaceId, may_be_fixed: bool) -> Result<(), Immutability> {
    let (body, root) = (flow.body, flow.body.root(place));
    if let Some(capture) = body.capture_of(place).filter(|capture| capture.inner == place) {
        return match body.kind {
            _ if capture.mode == CaptureMode::Shared => Err(Immutability::Reference),
            _ if !capture.is_mutable && !may_be_fixed => {
                let is_shared = body.is_behind_shared_pointer(capture.outer);
                Err(if is_shared {
                    Immutability::Reference
                } else {
                    Immutability::Variable(body.root(capture.outer).name.unwrap_or_default())
                })
            }
            _ if body.is_behind_shared_pointer(capture.outer) => Err(Immutability::Reference),
            BodyKind::Closure { kind: ClosureKind::Fn, .. } => Err(Immutability::FnClosure),
            _ => Ok(()),
        };
    }
    let Some((base, projection)) = body.places.step(place) else {
        return match root.kind {
            LocalKind::Static(_) if !root.is_mutable => Err(Immutability::Static(root.name.unwrap_or_default())),
            _ if root.is_mutable || may_be_fixed => Ok(()),
            _ => Err(Immutability::Variable(root.name.unwrap_or_default())),
        };
    };
    match (projection, body.places.ty(base).head()) {
        (Projection::Deref, Head::Reference { mutable: false }) => Err(behind_reference(flow, base)),
        (Projection::Deref, Head::Reference { mutable: true }) => is_mutable(flow, base, true),
        (Projection::Deref, Head::Pointer { mutable: false }) => Err(Immutability::Pointer),
        (Projection::Deref, Head::Pointer { mutable: true }) => Ok(()),
        _ => is_mutable(flow, base, may_be_fixed),
    }
}

/// The reference may be what `Deref` or `Index` gave.
fn behind_reference(flow: &Flow<'_, '_>, reference: PlaceId) -> Immutability {
    let (context, body) = (flow.context, flow.body);
    if body.is_guard_reference(reference) {
        return Immutability::Guard;
    }
    let first =
        flow.accesses(body.places.local(reference)).first().filter(|_| body.root(reference).kind == LocalKind::Operand);
    if let Some(StatementKind::Assign(_, Rvalue::Call(operands))) = first.map(|access| &body.at(access.point).kind)
        && let (Some(Operand::Item(method)), true) = (operands.first(), body.places.is_local(reference))
        && let Some(&ty) = method.instance.arguments().first()
    {
        let is_deref = method.instance.def == context.lang.deref_method;
        return if is_deref {
            Immutability::NoDerefMut(context.show(ty))
        } else {
            Immutability::NoIndexMut(context.show(ty))
        };
    }
    Immutability::Reference
}
