//! The types in an item's declaration must be well formed too: `&'static T` in a field needs `T: 'static`.

use bumpalo::Bump;
use sage_ir::code::{Shape, TypeId};
use sage_ir::diagnostic::Diagnostic;
use sage_resolve::{DefKind, def_info};
use sage_types::{Annotations, Flags, generics, trait_with_lifetimes};

use super::report::{Outcome, check_types};
use super::{Category, Cause, Graph, Prover, Universals};
use crate::context::Context;

pub(crate) fn check_declaration(context: &Context<'_>, errors: &mut Vec<Diagnostic>) {
    let (db, def, code) = (context.db, context.def, context.code);
    let is_in_impl = || def_info(db, def).parent.is_some_and(|parent| def_info(db, parent).kind == DefKind::Impl);
    let written: Vec<TypeId> = match &code.shape {
        _ if generics(db, def).count() == 0 => return,
        Shape::Struct(fields) => fields.list.iter().map(|field| field.ty).collect(),
        Shape::Enum(variants) => {
            variants.iter().flat_map(|variant| &variant.fields.list).map(|field| field.ty).collect()
        }
        Shape::TypeAlias { ty: Some(ty), .. } if is_in_impl() => vec![*ty],
        Shape::Impl { trait_path: Some(_), .. } => Vec::new(),
        _ => return,
    };
    let (arena, mut annotations) = (Bump::new(), Annotations::of(db, def));
    let mut prover = Prover::new(context, &arena);
    let universals = Universals::of_item(&mut prover);
    for id in written {
        if let Some(ty) = annotations.ty(id).filter(|ty| ty.has(Flags::PARAMETER) && !ty.has_unknown()) {
            prover.cause = Cause::new(code[id].span, Category::Plain);
            prover.checked_own(ty);
        }
    }
    if let (Shape::Impl { self_type, .. }, Some(header)) = (&code.shape, trait_with_lifetimes(db, def))
        && let Some(trait_) = header.definition().filter(|trait_| !trait_.is_root() && !header.has_unknown())
    {
        prover.cause = Cause::new(code[*self_type].span, Category::Predicate);
        let header = prover.own(*header);
        let declared = sage_types::implied_bounds_with_lifetimes(db, trait_)
            .iter()
            .chain(sage_types::predicates_with_lifetimes(db, trait_));
        let outlives: Vec<_> = declared.copied().filter(|it| it.head() == sage_types::Head::Outlives).collect();
        prover.require(&outlives, header.substitution());
    }
    let mut graph = Graph::new(prover.region_count, std::mem::take(&mut prover.constraints), universals.count);
    graph.find_unbounded();
    let mut outcome = Outcome::default();
    check_types(&mut prover, &universals, &graph, &mut outcome);
    errors.append(&mut outcome.errors);
}
