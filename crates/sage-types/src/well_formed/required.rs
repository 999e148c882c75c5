//! The outlives clauses that a generic associated type must have: those that hold wherever its trait mentions it.

use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, members};

use crate::item::{
    bounds_with_lifetimes, generics, outlives_components, outlives_implied_by, predicates_with_lifetimes,
    signature_with_lifetimes,
};
use crate::region::Region;
use crate::ty::{Flags, Head, Ty};

/// For an associated type of a trait, in terms of its own generics.
pub fn required_bounds(db: &dyn Db, def: DefId) -> Vec<Ty> {
    let own = generics(db, def);
    let Some(trait_) = own.parent.filter(|_| own.in_trait && own.lifetimes as usize + own.parameters.len() > 0) else {
        return Vec::new();
    };
    let mut required: Option<Vec<Ty>> = None;
    for member in members(db, trait_).list.iter().filter(|member| member.def != def) {
        let (mentioning, inputs): (Vec<Ty>, &[Ty]) = match member.kind {
            DefKind::Function => {
                let signature = signature_with_lifetimes(db, member.def);
                let bounds = signature.opaques.iter().flat_map(|opaque| &opaque.bounds);
                (signature.inputs.iter().chain([&signature.output]).chain(bounds).copied().collect(), &signature.inputs)
            }
            DefKind::TypeAlias => (bounds_with_lifetimes(db, member.def).to_vec(), &[]),
            _ => continue,
        };
        let mut uses = Vec::new();
        Ty::tuple(&mentioning).any(Flags::ALIAS, &mut |part| {
            uses.extend(Some(part).filter(|part| part.head() == Head::Projection(def)));
            false
        });
        if uses.is_empty() {
            continue;
        }
        let mut known = outlives_implied_by(db, def.krate, inputs);
        let clauses = predicates_with_lifetimes(db, member.def).iter().filter(|it| it.head() == Head::Outlives);
        known.extend(clauses.flat_map(|&clause| outlives_components(clause)));
        let met = met_by(db, def, &uses, &known);
        required.get_or_insert_with(|| met.clone()).retain(|bound| met.contains(bound));
    }
    required.unwrap_or_default().into_iter().filter(|_| members(db, trait_).complete).collect()
}

/// The predicates among the generics of `def` that the arguments in `uses` are known to meet.
fn met_by(db: &dyn Db, def: DefId, uses: &[Ty], known: &[Ty]) -> Vec<Ty> {
    let own = generics(db, def);
    let parameters = own.parent.iter().flat_map(|&it| &generics(db, it).parameters).chain(&own.parameters);
    let types = own.identity(db).into_iter().zip(parameters).enumerate().filter(|(_, (_, it))| it.constant.is_none());
    let types: Vec<(usize, Ty)> = types.map(|(index, (ty, _))| (index, ty)).collect();
    let is_known = |predicate: Ty| {
        predicate.escaping().is_empty()
            && !predicate.has_unknown()
            && outlives_components(predicate).iter().all(|it| known.contains(it))
    };
    let outlives = |longer: &[Ty], regions: &[Region]| Ty::with_regions(Head::Outlives, longer, regions);
    let mut met = Vec::new();
    for used in uses {
        let regions = used.regions().iter().copied().zip((0..).map(Region::Parameter));
        let regions = regions.filter(|(region, _)| matches!(region, Region::Parameter(_)));
        for (shorter, declared) in regions.clone() {
            let of_types = types.iter().filter(|(index, _)| is_known(outlives(&[used.argument(*index)], &[shorter])));
            let of_regions =
                regions.clone().filter(|&(it, _)| it != shorter && is_known(outlives(&[], &[it, shorter])));
            let of_types = of_types.map(|&(_, ty)| outlives(&[ty], &[declared]));
            for bound in of_types.chain(of_regions.map(|(_, longer)| outlives(&[], &[longer, declared]))) {
                if !met.contains(&bound) {
                    met.push(bound);
                }
            }
        }
    }
    met
}
