//! Paths and method calls that rustc accepts only because it once did.

use sage_ir::code::{ExprKind, GenericArg, GenericArgs, PathId, PathRoot, TypeKind};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning, def_info};
use sage_syntax::{Edition, Symbol};
use sage_types::{Target, declared_type, generics, late_bound, lifetime_count, member_named};

use super::body::Body;
use crate::lints::family;

family! {
    enum Paths {
        VariantOrType { name: Symbol } => AmbiguousAssociatedItems {
            message("ambiguous associated item")
            note("`{name}` is both a variant and an associated type: write `<Self as Trait>::{name}`")
        }
        LateBound => LateBoundLifetimeArguments {
            message("cannot specify lifetime arguments explicitly if late bound lifetime parameters are present")
        }
        UnknownTarget => TyvarBehindRawPointer {
            message("type annotations needed")
            label("what the receiver points to must be known here")
        }
    }
}

pub(super) fn check(body: &Body<'_>) {
    for (id, path) in body.code.paths.iter() {
        let Some(last) = path.segments.last() else { continue };
        if let Some((function, written)) = body.typed.path(id).zip(last.args.as_deref()) {
            check_lifetimes(body, function, written, false);
        }
        if let Some(owner) = self_before_last(body, id)
            && let Some(Target::Item(member)) = body.typed.target(last.name.span)
            && def_info(body.db, member.def).kind == DefKind::TypeAlias
            && has_variant(body, owner, last.name.symbol)
        {
            body.report(Paths::VariantOrType { name: last.name.symbol }, path.span);
        }
    }
    for (_, expr) in body.code.exprs.iter() {
        if let ExprKind::MethodCall(call) = &expr.kind
            && let Some(written) = &call.generic_args
            && let Some(Target::Item(method)) = body.typed.target(call.name.span)
        {
            check_lifetimes(body, method.def, written, true);
        }
    }
    if let Some(notes) = &body.typed.lint_notes
        && body.db.graph()[body.def.krate].edition == Edition::E2015
    {
        notes.calls_on_unknown_pointers.iter().for_each(|method| body.report(Paths::UnknownTarget, *method));
    }
}

/// The owner of `Self`, in `Self::Name` and `<Self>::Name`.
fn self_before_last(body: &Body<'_>, id: PathId) -> Option<DefId> {
    let start = match (body.code[id].root, body.code[id].segments.len()) {
        (PathRoot::Plain, 2) => id,
        (PathRoot::Qualified { ty, as_trait: None }, 1) => match body.code[ty].kind {
            TypeKind::Path(path) if body.code[path].segments.len() == 1 => path,
            _ => return None,
        },
        _ => return None,
    };
    if let [Meaning::SelfType(owner)] = body.resolved.path(start).segments[..] { Some(owner) } else { None }
}

fn has_variant(body: &Body<'_>, owner: DefId, name: Symbol) -> bool {
    if def_info(body.db, owner).kind != DefKind::Impl {
        return false;
    }
    let ty = *declared_type(body.db, owner);
    body.is_kind(ty, DefKind::Enum)
        && ty.definition().and_then(|def| member_named(body.db, def, name.as_str())).is_some()
}

fn check_lifetimes(body: &Body<'_>, function: DefId, written: &GenericArgs, is_method: bool) {
    let Some(GenericArg::Lifetime(first)) = written.args.first() else { return };
    if def_info(body.db, function).kind != DefKind::Function {
        return;
    }
    let inherited = generics(body.db, function).parent.map_or(0, |parent| *lifetime_count(body.db, parent));
    let own = late_bound(body.db, function).get(inherited..).unwrap_or_default();
    let early = own.iter().filter(|is_late| !**is_late).count();
    let given = written.args.iter().filter(|argument| matches!(argument, GenericArg::Lifetime(_))).count();
    // A path with any other number is an error, and no lint.
    if early < own.len() && (is_method || given == early) {
        body.report(Paths::LateBound, first.span);
    }
}
