//! Generic parameters that nothing determines: unused ones of a type or an alias, and unconstrained ones of an impl.

use rustc_hash::FxHashSet;
use sage_ir::code::{GenericParameter, GenericParameterKind, Shape};
use sage_ir::diagnostic::{Diagnostic, IllFormed};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, members};
use sage_types::{
    Declared, DeclaredKind, Flags, Head, Region, Ty, Variance, all_fields, generics, parameter_use,
    predicates_with_lifetimes, projected_trait, signature_with_lifetimes, type_with_lifetimes,
};

use super::contains;
use crate::{Errors, Subject};

#[derive(Copy, Clone, PartialEq, Eq, Hash)]
enum Parameter {
    Lifetime(u16),
    /// A type or a constant.
    Other(u32),
}

type Parameters = FxHashSet<Parameter>;

pub(super) fn check(subject: Subject<'_>, declared: &[Declared], errors: &mut Errors) {
    let Subject { db, def, code, .. } = subject;
    let is_vague = |term: Ty| term.has_unknown() || term.definition().is_some_and(DefId::is_root);
    let mut terms = declared.iter().map(|part| part.term).chain(predicates_with_lifetimes(db, def).iter().copied());
    if code.generics.parameters.is_empty() || !code.is_sound() || terms.any(is_vague) {
        return;
    }
    match code.shape {
        Shape::Struct(_) | Shape::Enum(_) => unused_in_type(subject, declared, errors),
        Shape::TypeAlias { ty: Some(_), .. } if generics(db, def).parent.is_none() => unused_in_alias(subject, errors),
        Shape::Impl { .. } => unconstrained(subject, declared, errors),
        _ => {}
    }
}

fn written<'db>(Subject { code, .. }: Subject<'db>) -> impl Iterator<Item = (Parameter, &'db GenericParameter)> {
    let is_lifetime = |it: &&GenericParameter| it.kind == GenericParameterKind::Lifetime;
    let lifetimes = (0..).map(Parameter::Lifetime).zip(code.generics.parameters.iter().filter(is_lifetime));
    lifetimes.chain((0..).map(Parameter::Other).zip(code.generics.parameters.iter().filter(move |it| !is_lifetime(it))))
}

fn unused_in_type(subject: Subject<'_>, declared: &[Declared], errors: &mut Errors) {
    let Subject { db, def, code, typed, .. } = subject;
    let uses = parameter_use(db, def);
    let is_used = |(parameter, written): &(Parameter, &GenericParameter)| match *parameter {
        _ if matches!(written.kind, GenericParameterKind::Const { .. }) => true,
        Parameter::Lifetime(index) => uses.lifetimes.get(usize::from(index)) != Some(&Variance::Bivariant),
        Parameter::Other(index) => uses.types.get(index as usize) != Some(&Variance::Bivariant),
    };
    let mut used: Parameters = written(subject).filter(is_used).map(|(parameter, _)| parameter).collect();
    add_determined(db, def, None, &mut used);
    for (parameter, written) in written(subject).filter(|(parameter, _)| !used.contains(parameter)) {
        let is_it = |ty: Ty| matches!(ty.head(), Head::Parameter { index, .. } if parameter == Parameter::Other(index));
        let in_fields = |part: &Declared| part.kind == DeclaredKind::Type;
        let mention = code.types.iter().find(|(id, ty)| {
            is_it(typed.written_type(*id))
                && declared.iter().any(|part| in_fields(part) && contains(part.span, ty.span))
        });
        let name = written.name.symbol;
        errors.push(match mention {
            Some((_, ty)) if is_recursive(db, def) => Diagnostic::new(IllFormed::OnlyUsedRecursively { name }, ty.span),
            _ => Diagnostic::new(IllFormed::UnusedParameter { name }, written.name.span),
        });
    }
}

/// Whether its fields lead back to it, with or without a pointer.
fn is_recursive(db: &dyn Db, def: DefId) -> bool {
    let (mut pending, mut seen) = (vec![def], FxHashSet::default());
    while let Some(owner) = pending.pop() {
        for field in all_fields(db, owner) {
            field.ty.any(Flags::PARAMETER, &mut |part| {
                pending.extend(part.definition().filter(|&it| part.head() == Head::Adt(it) && seen.insert(it)));
                false
            });
        }
    }
    seen.contains(&def)
}

fn unused_in_alias(subject: Subject<'_>, errors: &mut Errors) {
    let value = *type_with_lifetimes(subject.db, subject.def);
    if value.has_unknown() {
        return;
    }
    let used = mentioned(value);
    for (parameter, written) in written(subject) {
        if matches!(written.kind, GenericParameterKind::Type { .. }) && !used.contains(&parameter) {
            errors.push(Diagnostic::new(IllFormed::UnusedInAlias { name: written.name.symbol }, written.name.span));
        }
    }
}

fn unconstrained(subject: Subject<'_>, declared: &[Declared], errors: &mut Errors) {
    let Subject { db, def, .. } = subject;
    let mut constrained = Parameters::default();
    for part in declared.iter().filter(|part| matches!(part.kind, DeclaredKind::SelfType | DeclaredKind::Header)) {
        add_parameters(part.term, false, &mut constrained);
    }
    let header = declared.iter().find(|part| part.kind == DeclaredKind::Header).map(|part| part.term);
    add_determined(db, def, header, &mut constrained);
    for (parameter, written) in written(subject).filter(|(parameter, _)| !constrained.contains(parameter)) {
        // A lifetime matters only where it can be named from outside.
        let is_exposed = |member: &sage_resolve::Member| match member.kind {
            DefKind::TypeAlias => mentioned(*type_with_lifetimes(db, member.def)).contains(&parameter),
            DefKind::Function if header.is_some() => !signature_with_lifetimes(db, member.def).opaques.is_empty(),
            _ => false,
        };
        if matches!(parameter, Parameter::Other(_)) || members(db, def).list.iter().any(is_exposed) {
            let span = if matches!(written.kind, GenericParameterKind::Const { .. }) {
                written.span
            } else {
                written.name.span
            };
            errors.push(Diagnostic::new(IllFormed::UnconstrainedParameter { name: written.name.symbol }, span));
        }
    }
}

/// Adds the `U` of each `T: Trait<Item = U>` whose `T` is known. An impl's own `header` determines nothing that way.
fn add_determined(db: &dyn Db, def: DefId, header: Option<Ty>, known: &mut Parameters) {
    let equalities = predicates_with_lifetimes(db, def).iter().filter(|clause| {
        clause.head() == Head::Equals && (header.is_none() || projected_trait(db, clause.first()) != header)
    });
    loop {
        let before = known.len();
        for equality in equalities.clone() {
            if mentioned(equality.first()).is_subset(known) {
                add_parameters(equality.argument(1), false, known);
            }
        }
        if known.len() == before {
            return;
        }
    }
}

fn mentioned(term: Ty) -> Parameters {
    let mut all = Parameters::default();
    add_parameters(term, true, &mut all);
    all
}

fn add_parameters(term: Ty, enters_projections: bool, all: &mut Parameters) {
    if term.is_alias() && !enters_projections {
        return;
    }
    if let Head::Parameter { index, .. } = term.head() {
        all.insert(Parameter::Other(index));
    }
    for region in term.regions() {
        if let Region::Parameter(index) = region {
            all.insert(Parameter::Lifetime(*index));
        }
    }
    term.arguments().iter().for_each(|&argument| add_parameters(argument, enters_projections, all));
}
