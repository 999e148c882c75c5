//! The goals that waited for captures: a closure's kind, whether it is `Copy`, and the auto traits of closures, futures
//! and opaque types.
//!
//! This reads other bodies, through facts that no such check feeds, so functions that spawn one another form no cycle.

use sage_ir::code::{ExprKind, NodeSpan, Shape};
use sage_ir::diagnostic::{
    BorrowError, Diagnostic, Faults, Label, Need, PlaceText, Reason, Role, Site, TraitError, UnmetBound,
};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, def_info, std_item};
use sage_types::{
    ClosureId, ClosureKind, Contract, Head, Oracle, Postponed, Reveal, Ty, contract, display_trait, hidden_types,
    impls_of_trait, signature,
};

use crate::closures::{closure_contents, closures};
use crate::context::{Context, is_same_type};

struct Revealer<'db>(&'db dyn Db);

impl Reveal for Revealer<'_> {
    fn contents(&self, ty: Ty) -> Option<Vec<Ty>> {
        let (id, is_future) = match ty.head() {
            Head::Opaque { function, index, .. } => {
                return Some(vec![hidden_types(self.0, function).get(usize::from(index))?.substitute(ty.arguments())]);
            }
            Head::Closure(id) => (id, false),
            Head::Future(id) => (id, true),
            _ => return None,
        };
        let contents = closure_contents(self.0, id.owner).get(id.index as usize)?.as_ref()?;
        let all = contents.captures.iter().chain(if is_future { &contents.held[..] } else { &[] });
        Some(all.map(|part| part.substitute(ty.argument(1).arguments())).collect())
    }

    fn kind(&self, closure: ClosureId) -> Option<ClosureKind> {
        Some(closure_contents(self.0, closure.owner).get(closure.index as usize)?.as_ref()?.kind)
    }
}

pub(crate) fn check(context: &Context<'_>, faults: &mut Faults) {
    let promised = promised_by_trait(context);
    if context.typed.postponed.is_empty() && promised.is_empty() {
        return;
    }
    let revealer = Revealer(context.db);
    let mut oracle = Oracle::revealing(context.db, context.def, &revealer);
    for postponed in context.typed.postponed.iter().chain(&promised) {
        match oracle.holds(postponed.goal) {
            Some(true) => {}
            Some(false) => {
                let error = describe(context, &mut oracle, postponed);
                if faults.diagnostics.iter().all(|earlier| earlier.span != error.span) {
                    faults.diagnostics.push(error);
                }
            }
            None => faults.skip(Reason::UndecidedBound, postponed.argument),
        }
    }
}

/// For a function of an impl, the auto traits that the trait's function asks of its `impl Trait`.
fn promised_by_trait(context: &Context<'_>) -> Vec<Postponed> {
    let (db, def, code) = (context.db, context.def, context.code);
    let Shape::Function(function) = &code.shape else { return Vec::new() };
    let span = function.output.map_or(code.head, |output| code[output].span);
    if context.typed.hidden.is_empty() {
        return Vec::new();
    }
    let Some(Contract { declared, types, .. }) = contract(db, def) else { return Vec::new() };
    let is_auto = |bound: &&Ty| bound.definition().is_some_and(|it| def_info(db, it).flags.contains(DefFlags::AUTO));
    let bounds = signature(db, declared).opaques.iter().flat_map(|opaque| &opaque.bounds).filter(is_auto);
    bounds
        .map(|bound| Postponed {
            goal: context.normalise(bound.substitute(&types).erased()),
            argument: span,
            whole: span,
        })
        .collect()
}

/// A value that keeps a closure or a future from having a trait.
struct Witness {
    owner: ClosureId,
    is_future: bool,
    name: PlaceText,
    ty: Ty,
    span: NodeSpan,
    across: Option<NodeSpan>,
}

fn describe(context: &Context<'_>, oracle: &mut Oracle<'_>, postponed: &Postponed) -> Diagnostic {
    let (db, chain) = (context.db, oracle.culprits(postponed.goal));
    let culprit = chain.last().copied().unwrap_or(postponed.goal);
    if let Some(error) = wrong_kind(context, culprit) {
        return error;
    }
    let direct = witness(context, &chain).filter(|_| !is_handler(context, postponed.goal));
    let of_handler = if direct.is_none() { unsendable_output(context, oracle, postponed.goal.subject()) } else { None };
    let trait_ = culprit.definition().map(|trait_| def_info(db, trait_).name).unwrap_or_default();
    // rustc comes to the futures of the body itself last, when it no longer knows the argument.
    let is_own_future = |goal: &Ty| matches!(goal.subject().head(), Head::Future(id) if id.owner == context.def);
    let span = if chain.iter().any(is_own_future) { postponed.whole } else { postponed.argument };
    let mut error = match &direct {
        Some(witness)
            if witness.is_future
                && witness.owner.owner.krate == context.def.krate
                && matches!(trait_.as_str(), "Send" | "Sync") =>
        {
            Diagnostic::new(
                BorrowError::FutureLacks { trait_, value: witness.name.clone(), ty: context.show(witness.ty) },
                span,
            )
        }
        _ => {
            let bound =
                UnmetBound { ty: context.show(culprit.subject()), trait_: display_trait(db, context.def, culprit) };
            let need = match trait_.as_str() {
                _ if let Some(held) = &of_handler => {
                    Need::Handler { bound: context.show(culprit), value: held.name.clone(), ty: context.show(held.ty) }
                }
                "Send" | "Sync" => Need::Threads { ty: bound.ty.clone(), is_shared: trait_.as_str() == "Sync" },
                _ => Need::Bound { bound: context.show(culprit) },
            };
            Diagnostic::new(TraitError::Unmet { bound: Some(bound), need }, span)
        }
    };
    if let Some(witness) = direct.or(of_handler) {
        let site = |span| {
            if witness.owner.owner == context.def { Site::Here(span) } else { Site::In(witness.owner.owner, span) }
        };
        error = error.with_label(Role::Held, site(witness.span));
        error.labels.extend(witness.across.map(|span| Label { site: site(span), role: Role::Await }));
    }
    error
}

fn wrong_kind(context: &Context<'_>, culprit: Ty) -> Option<Diagnostic> {
    let Head::Closure(id) = culprit.first().head() else { return None };
    let (wanted, found) = (ClosureKind::of_trait(context.lang, culprit.definition()?)?, context.closure(id)?.kind);
    let ExprKind::Closure(closure) = &context.code[context.typed.closure(id)?.expr].kind else { return None };
    let error = TraitError::ClosureKind { wanted: wanted.name().into(), found: found.name().into() };
    Some(Diagnostic::new(error, closure.head))
}

/// In the innermost closure or future of the chain that is in the user's reach.
fn witness(context: &Context<'_>, chain: &[Ty]) -> Option<Witness> {
    let db = context.db;
    let mut all = chain.windows(2).filter_map(|pair| {
        let (holder, wanted) = (pair[0].subject(), pair[1].subject());
        let (Head::Closure(owner) | Head::Future(owner)) = holder.head() else { return None };
        let closure = closures(db, owner.owner).get(owner.index as usize)?.as_ref()?;
        let is_it = |ty: Ty| is_same_type(context.normalise(ty.substitute(holder.argument(1).arguments())), wanted);
        let is_future = matches!(holder.head(), Head::Future(_));
        let held = closure.held.iter().filter(|it| is_it(it.ty)).min_by_key(|it| it.across.is_none());
        let held = held.map(|it| (it.name.map(|name| name.to_string()), it.span, it.across));
        let captured =
            || closure.captures.iter().find(|it| is_it(it.ty)).map(|it| (Some(it.place.clone()), it.span, None));
        let (name, span, across) = held.or_else(captured)?;
        Some(Witness { owner, is_future, name, ty: wanted, span, across })
    });
    let innermost_future = all.clone().rfind(|witness| witness.is_future);
    innermost_future.or_else(|| all.next_back())
}

/// Whether it is asked of a function, by a trait with many impls. No one of those is then to blame.
fn is_handler(context: &Context<'_>, goal: Ty) -> bool {
    let has_many = |trait_: DefId| {
        !def_info(context.db, trait_).flags.contains(DefFlags::AUTO)
            && impls_of_trait(context.db, trait_.krate, trait_).list.len() > 1
    };
    matches!(goal.subject().head(), Head::Function(_) | Head::Closure(_)) && goal.definition().is_some_and(has_many)
}

/// Most often, what keeps a function from being a handler is that its future is not `Send`.
fn unsendable_output(context: &Context<'_>, oracle: &mut Oracle<'_>, handler: Ty) -> Option<Witness> {
    let output = match handler.head() {
        Head::Function(def) => signature(context.db, def).output.substitute(handler.arguments()),
        Head::Closure(_) => handler.signature_parts().last()?.without_escaping(),
        _ => return None,
    };
    let goal = Ty::implements(std_item(context.db, context.def.krate, &["core", "marker", "Send"])?, &[output]);
    if oracle.holds(goal)? { None } else { witness(context, &oracle.culprits(goal)) }
}
