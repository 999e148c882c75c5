//! Whether an item keeps its [`Contract`] as far as lifetimes go. Its types and bounds are known to fit without them.

use bumpalo::Bump;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, def_info};
use sage_types::{
    Contract, Flags, Head, Ty, Variance, generics, late_bound, predicates_with_lifetimes, signature_with_lifetimes,
    trait_with_lifetimes, type_with_lifetimes,
};

use super::report::{RegionFindings, check_types, too_specific};
use super::types::{Slot, Slots, Substitution};
use super::{Graph, Prover, RegionId, Universals};
use crate::context::Context;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Breach {
    /// A where-clause that does not follow from what is granted.
    Predicate(Ty),
    /// Its type needs one fixed lifetime to outlive another, which the declared type does not.
    Type,
    /// No choice for one of the function's own lifetimes makes its signature fit.
    Choice,
}

pub fn lifetime_breaches(db: &dyn Db, def: DefId, contract: &Contract) -> Vec<Breach> {
    let context = Context::under_contract(db, def, contract);
    let mut breaches = Vec::new();
    for &predicate in predicates_with_lifetimes(db, def) {
        let may_need_lifetimes = predicate.head() != Head::Implements(context.lang.sized) && !predicate.has_unknown();
        if may_need_lifetimes && !contract.granted.contains(&predicate) {
            let fault = fault_in(&context, contract, |prover| {
                prover.require(&[predicate], Substitution { types: None, regions: prover.lifetimes });
            });
            breaches.extend(fault.map(|_| Breach::Predicate(predicate)));
        }
    }
    breaches.extend(match def_info(db, def).kind {
        DefKind::Function => of_signature(&context, contract),
        DefKind::Const => fault_in(&context, contract, |prover| {
            let declared = contract.translate(*type_with_lifetimes(db, contract.declared));
            let (own, declared) = (prover.own(*type_with_lifetimes(db, def)), prover.own(declared));
            prover.subtype(own, declared);
        }),
        _ => None,
    });
    breaches
}

fn of_signature(context: &Context<'_>, contract: &Contract) -> Option<Breach> {
    let (db, def) = (context.db, context.def);
    let (own, declared) = (signature_with_lifetimes(db, def), signature_with_lifetimes(db, contract.declared));
    let mut pairs: Vec<(Ty, Ty, Variance)> = own
        .inputs
        .iter()
        .zip(&declared.inputs)
        .map(|(&own, &declared)| (own, declared, Variance::Contravariant))
        .collect();
    if declared.opaques.is_empty() {
        pairs.push((own.output, declared.output, Variance::Covariant));
    } else if own.is_async && declared.is_async && declared.opaques.len() == 1 {
        let awaited = |signature: &sage_types::Signature| Some(signature.opaques.last()?.bounds.get(1)?.argument(1));
        pairs.extend(awaited(own).zip(awaited(declared)).map(|(own, declared)| (own, declared, Variance::Covariant)));
    }
    // Most signatures have only lifetimes that the input's own reference chooses, and no lifetime in their output.
    let is_plain = |ty: Ty| {
        !(if ty.is_reference() { ty.first() } else { ty }).has(Flags::FREE_REGION | Flags::BOUND_REGION | Flags::ALIAS)
    };
    let has_written_lifetime = generics(db, def).lifetimes > 0 || generics(db, contract.declared).lifetimes > 0;
    let is_late = |ty: Ty| matches!(ty.regions(), [sage_types::Region::Parameter(index)] if late_bound(db, def).get(usize::from(*index)) == Some(&true));
    let is_trivial = |&(own, _, variance): &(Ty, Ty, Variance)| {
        is_plain(own) && (!own.is_reference() || variance == Variance::Contravariant && is_late(own))
    };
    if !has_written_lifetime && pairs.iter().all(is_trivial) {
        return None;
    }
    fault_in(context, contract, |prover| {
        let lifetimes = prover.lifetimes.iter().zip(late_bound(db, def));
        let chosen: Slots =
            lifetimes.map(|(&slot, &is_late)| if is_late { Slot::Free(prover.new_region()) } else { slot }).collect();
        for (own, declared, variance) in pairs {
            let own = prover.instantiate(own, Substitution { types: None, regions: &chosen });
            let declared = prover.own(contract.translate(declared));
            prover.relate(own, declared, variance);
        }
    })
}

/// Has `demand` collect constraints, and tells whether what the contract grants fails to meet them.
fn fault_in(context: &Context<'_>, contract: &Contract, demand: impl FnOnce(&mut Prover<'_, '_>)) -> Option<Breach> {
    let arena = Bump::new();
    let mut prover = Prover::new(context, &arena);
    prover.lifetimes =
        arena.alloc_slice_fill_with(contract.lifetime_count, |index| Slot::Free(RegionId::new(index + 1)));
    prover.region_count = contract.lifetime_count + 1;
    let universals = Universals::granting(&mut prover, granted(context, contract));
    demand(&mut prover);
    let mut graph = Graph::new(prover.region_count, std::mem::take(&mut prover.constraints), universals.count);
    if too_specific(&prover, &mut graph).is_some() {
        return Some(Breach::Type);
    }
    graph.find_unbounded();
    for longer in (1..universals.count).map(RegionId::new) {
        let is_unmet = |shorter: &RegionId| graph.is_universal(*shorter) && !universals.outlives(longer, *shorter);
        if let Some(shorter) = graph.outlived_by(longer).into_iter().find(is_unmet) {
            return Some(if graph.path(longer, shorter).len() > 1 { Breach::Choice } else { Breach::Type });
        }
    }
    let mut outcome = RegionFindings::default();
    check_types(&mut prover, &universals, &graph, &mut outcome);
    (!outcome.errors.is_empty()).then_some(Breach::Type)
}

/// The bounds on lifetimes that are granted, and the types that are well formed wherever the item is used.
fn granted(context: &Context<'_>, contract: &Contract) -> Vec<Ty> {
    let (db, def) = (context.db, context.def);
    let mut all: Vec<Ty> = context.granted.iter().flatten().copied().filter(|it| it.head() == Head::Outlives).collect();
    // What the impl's header implies counts only where it shows in the trait's signature.
    if def_info(db, def).kind != DefKind::Function {
        all.extend(*trait_with_lifetimes(db, generics(db, def).parent.unwrap_or(def)));
    }
    if def_info(db, def).kind == DefKind::Function {
        let declared = signature_with_lifetimes(db, contract.declared);
        let output = Some(&declared.output).filter(|_| declared.opaques.is_empty());
        all.extend(declared.inputs.iter().chain(output).map(|&ty| contract.translate(ty)));
    }
    all
}
