//! The type behind a function's own `impl Trait`, which may hold only the lifetimes that that captures.

use sage_ir::diagnostic::{BorrowError, Diagnostic};
use sage_types::{Head, OpaqueType, Ty, signature_with_lifetimes};

use super::types::{Type, Types};
use super::{Category, Cause, Graph, Prover, RegionId, Universals};
use crate::context::Context;

pub(super) struct Hidden<'a> {
    declared: OpaqueType,
    ty: Type<'a>,
}

/// A region of a hidden type, which must be one of `choices`.
pub(super) struct Member {
    region: RegionId,
    choices: Vec<RegionId>,
    opaque: Ty,
    cause: Cause,
}

impl<'a> Prover<'a, '_> {
    /// What the body of the function returns.
    pub(super) fn revealed_output(&mut self, hidden: &mut Vec<Hidden<'a>>) -> Type<'a> {
        let signature = signature_with_lifetimes(self.context.db, self.context.def);
        let (written, future) = signature.opaques.split_at(signature.opaques.len() - usize::from(signature.is_async));
        for (declared, &ty) in written.iter().zip(&self.context.typed.hidden) {
            hidden.push(Hidden { declared: declared.clone(), ty: self.fresh(ty) });
        }
        let awaited = future.first().and_then(|future| future.bounds.get(1));
        self.revealed(awaited.map_or(signature.output, |bound| bound.argument(1)), hidden)
    }

    fn revealed(&mut self, template: Ty, hidden: &[Hidden<'a>]) -> Type<'a> {
        if let Some(found) = hidden.iter().find(|it| it.declared.ty.head() == template.head()) {
            return found.ty;
        }
        if hidden.is_empty() || template.arguments().is_empty() {
            return self.own(template);
        }
        let regions = self.slots(template, self.lifetimes);
        let mut parts = Types::new();
        for (position, &part) in template.arguments().iter().enumerate() {
            parts.push(if position == 0 && template.head() == Head::Equals {
                let regions = self.slots(part, self.lifetimes);
                let inner: Types<'a> = part.arguments().iter().map(|&inner| self.revealed(inner, hidden)).collect();
                self.make(part.head(), &inner, &regions)
            } else {
                self.revealed(part, hidden)
            });
        }
        self.normalise_head(self.make(template.head(), &parts, &regions))
    }

    /// Requires the bounds of each opaque type of its hidden type, and lists the regions of those.
    pub(super) fn require_of_hidden(&mut self, hidden: &[Hidden<'a>]) -> Vec<Member> {
        let mut members = Vec::new();
        for Hidden { declared, ty } in hidden {
            for &bound in &declared.bounds {
                let goal = self.revealed(bound, hidden);
                self.prove(goal);
            }
            let captured = self.slots(declared.ty, self.lifetimes).into_iter().filter_map(|slot| slot.free());
            let (choices, cause): (Vec<_>, _) =
                (captured.chain([RegionId::STATIC]).collect(), Cause::new(self.cause.span, Category::Hidden));
            ty.for_each_region(&mut |region| {
                members.push(Member { region, choices: choices.clone(), opaque: declared.ty, cause })
            });
        }
        members
    }
}

/// Makes each member the least of its choices that fits. Gives the error for one that none fits.
pub(super) fn choose_members(
    context: &Context<'_>,
    universals: &Universals,
    members: &[Member],
    graph: &mut Graph,
) -> Option<Diagnostic> {
    let mut members: Vec<&Member> = members.iter().filter(|member| !graph.is_universal(member.region)).collect();
    // One that must outlive another comes after it.
    members.sort_by_cached_key(|member| graph.outlived_by(member.region).len());
    let mut error = None;
    for member in members {
        let [mut below, mut above] = [graph.outlived_by(member.region), graph.outliving(member.region)];
        if !context.spend(below.len() + above.len()) {
            break;
        }
        [&mut below, &mut above].into_iter().for_each(|all| all.retain(|&region| graph.is_universal(region)));
        let fits = |&choice: &RegionId| {
            below.iter().all(|&it| universals.outlives(choice, it))
                && above.iter().all(|&it| universals.outlives(it, choice))
        };
        let fitting: Vec<RegionId> = member.choices.iter().copied().filter(fits).collect();
        let is_ordered = |&it: &RegionId| {
            fitting.iter().all(|&other| universals.outlives(it, other) || universals.outlives(other, it))
        };
        let least = fitting
            .iter()
            .copied()
            .filter(is_ordered)
            .reduce(|least, it| if universals.outlives(least, it) { it } else { least });
        match (least, above.iter().find(|region| !member.choices.contains(region)).or(above.first())) {
            (Some(least), _) => graph.add(member.region, least, member.cause),
            (None, Some(&held)) if fitting.is_empty() => {
                let lifetime = universals.name(context, held).unwrap_or("a parameter".into());
                let fault = BorrowError::HiddenLifetime { opaque: context.show(member.opaque), lifetime };
                error = error.or(Some(Diagnostic::new(fault, member.cause.span)));
            }
            _ => {}
        }
    }
    error
}
