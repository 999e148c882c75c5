//! A member of an impl against the trait's: its generics, its type and its bounds, in that order.

use sage_ir::code::{Function, GenericParameterKind, NodeSpan, Shape};
use sage_ir::diagnostic::{Diagnostic, Faults, MemberError, Mismatch, Noun, Role, Site};
use sage_ir::id::DefId;
use sage_mir::Breach;
use sage_resolve::{DefFlags, def_info, members};
use sage_syntax::sym;
use sage_types::{
    Contract, Flags, FunctionHeader, Head, Oracle, Parameter, Ty, contract, declared_member, declared_type, display,
    generics, holds, impl_trait_arguments, overlapping_impls, own_late_bound, signature,
};

use super::contract::unkept;
use super::{Header, listing, unmet_bound};
use crate::Subject;

pub(super) fn check(subject: Subject<'_>, header: Header, faults: &mut Faults) {
    let Subject { db, def, code, .. } = subject;
    let Some(declared) = declared_member(db, def) else {
        if members(db, header.trait_).complete && def_info(db, def).name != sym::EMPTY {
            faults.diagnostics.extend(listing::stray_member(subject, header.trait_));
        }
        return;
    };
    let is_certain = match code.shape {
        Shape::Function(_) => signature(db, declared).is_certain,
        _ => !def_info(db, declared).flags.contains(DefFlags::UNEXPANDED_ATTRIBUTE),
    };
    if !is_certain {
        return;
    }
    let errors = compare(subject, declared, faults);
    // Where impls overlap, the associated types in a signature may be another's.
    let is_coherent = || def_info(db, def).parent.is_none_or(|owner| overlapping_impls(db, owner).certain.is_empty());
    if !errors.is_empty() && is_coherent() {
        let errors = errors.into_iter();
        faults.diagnostics.extend(errors.map(|error| error.with_label(Role::TraitMember, Site::NameOf(declared))));
    }
}

fn compare(subject: Subject<'_>, declared: DefId, faults: &mut Faults) -> Vec<Diagnostic> {
    let Subject { db, def, code, .. } = subject;
    let function = if let Shape::Function(function) = &code.shape { Some(function) } else { None };
    let misshapen = function
        .and_then(|_| receiver_fault(subject, declared))
        .or_else(|| generics_fault(subject, declared))
        .or_else(|| count_fault(subject, function?, declared))
        .or_else(|| lifetimes_fault(subject, declared));
    let Some(contract) = misshapen.is_none().then(|| contract(db, def)).flatten() else {
        return Vec::from_iter(misshapen);
    };
    let mistyped = match code.shape {
        Shape::Function(ref function) => signature_fault(subject, function, &contract),
        Shape::Constant { ty: Some(ty), .. } => {
            let mismatch = mismatch(subject, *declared_type(db, def), *declared_type(db, contract.declared), &contract);
            let name = def_info(db, def).name;
            mismatch.map(|(mismatch, _)| Diagnostic::new(MemberError::ConstantType { name, mismatch }, code[ty].span))
        }
        _ => None,
    };
    if let Some(error) = mistyped {
        return vec![error];
    }
    let unkept = unkept(subject, &contract, faults);
    let stricter = unkept
        .predicates
        .into_iter()
        .map(|(predicate, span)| Diagnostic::new(MemberError::Stricter { predicate }, span));
    let less_general = unkept.in_type.map(|breach| match (breach, function) {
        (Breach::Choice, Some(_)) => MemberError::UnfitLifetime,
        (_, Some(_)) => MemberError::LessGeneral { noun: Noun::Method },
        (_, None) => MemberError::LessGeneral { noun: Noun::Constant },
    });
    let unbounded = function.and_then(|function| opaque_fault(subject, function, &contract));
    stricter.chain(less_general.map(|error| Diagnostic::new(error, code.head))).chain(unbounded).collect()
}

fn receiver_fault(Subject { db, def, code, .. }: Subject<'_>, declared: DefId) -> Option<Diagnostic> {
    let method = def_info(db, def).name;
    match (signature(db, def).has_self, signature(db, declared).has_self) {
        (true, false) => Some(Diagnostic::new(MemberError::SelfOnlyInImpl { method }, code.head)),
        (false, true) => Some(Diagnostic::new(MemberError::SelfOnlyInTrait { method }, code.head)),
        _ => None,
    }
}

fn count_fault(Subject { db, def, code, .. }: Subject<'_>, function: &Function, declared: DefId) -> Option<Diagnostic> {
    let (found, expected) = (function.parameters.len(), signature(db, declared).inputs.len());
    let span = function.parameters.first().map_or(code.head, |first| code[first.ty].span);
    let method = def_info(db, def).name;
    (found != expected).then(|| Diagnostic::new(MemberError::ParameterCount { method, expected, found }, span))
}

/// The `<…>` after the name, or the place where that would stand.
fn brackets(Subject { code, .. }: Subject<'_>) -> NodeSpan {
    let after = |name: NodeSpan| NodeSpan { range: (name.range.end..name.range.end).into(), ..name };
    code.generics.brackets.or(code.name.map(|name| after(name.span))).unwrap_or(code.head)
}

/// About the parameters that are types or constants.
fn generics_fault(subject: Subject<'_>, declared: DefId) -> Option<Diagnostic> {
    let Subject { db, def, code, .. } = subject;
    let (own, wanted, name) =
        (&generics(db, def).parameters, &generics(db, declared).parameters, def_info(db, def).name);
    let span_of = |position: usize| {
        let written = code.generics.parameters.iter().filter(|it| it.kind != GenericParameterKind::Lifetime);
        let unnamed = impl_trait_arguments(code).into_iter().map(|ty| code[ty].span);
        written.map(|it| it.span).chain(unnamed).nth(position).unwrap_or_else(|| brackets(subject))
    };
    if own.len() != wanted.len() {
        let count =
            |all: &[Parameter], constants: bool| all.iter().filter(|it| it.constant.is_some() == constants).count();
        let are_constants = count(own, false) == count(wanted, false);
        let (found, expected) = (count(own, are_constants), count(wanted, are_constants));
        let span = code.generics.parameters.first().map_or_else(|| span_of(0), |first| first.name.span);
        return Some(Diagnostic::new(MemberError::GenericCount { name, are_constants, expected, found }, span));
    }
    own.iter().zip(wanted).enumerate().find_map(|(position, (own, wanted))| {
        let is_known = |parameter: &Parameter| parameter.constant != Some(Ty::UNKNOWN);
        if own.constant != wanted.constant && is_known(own) && is_known(wanted) {
            return Some(Diagnostic::new(MemberError::GenericKind { name }, span_of(position)));
        }
        (own.written.is_some() != wanted.written.is_some())
            .then(|| Diagnostic::new(MemberError::ImplTraitArgument { method: name }, span_of(position)))
    })
}

/// The lifetimes that are part of a member's type, and not chosen by each call, must be as many as the trait's.
fn lifetimes_fault(subject: Subject<'_>, declared: DefId) -> Option<Diagnostic> {
    let Subject { db, def, code, .. } = subject;
    let (own, wanted) = (own_late_bound(db, def), own_late_bound(db, declared));
    let early = |all: &[bool]| all.iter().filter(|is_late| !**is_late).count();
    if early(&own) == early(&wanted) {
        return None;
    }
    let differing =
        own.iter().zip(&wanted).position(|(own, wanted)| own != wanted).filter(|_| own.len() == wanted.len());
    let written = differing.and_then(|position| code.generics.parameters.get(position));
    let error = MemberError::Lifetimes { name: def_info(db, def).name };
    Some(Diagnostic::new(error, written.map_or_else(|| brackets(subject), |parameter| parameter.name.span)))
}

fn signature_fault(subject: Subject<'_>, function: &Function, contract: &Contract) -> Option<Diagnostic> {
    let Subject { db, def, code, .. } = subject;
    let (own, wanted, method) = (signature(db, def), signature(db, contract.declared), def_info(db, def).name);
    let error = |mismatch, span| Diagnostic::new(MemberError::MethodType { method, mismatch }, span);
    if own.header.abi != wanted.header.abi || own.header.is_unsafe != wanted.header.is_unsafe {
        let pointer = |header: FunctionHeader| display(db, def, Ty::new(Head::FunctionPointer(header), &[Ty::UNIT]));
        return Some(error(Mismatch { expected: pointer(wanted.header), found: pointer(own.header) }, code.head));
    }
    let written = function.parameters.iter().map(|it| code[it.ty].span).chain([output_span(subject, function)]);
    let pairs = own.inputs.iter().chain([&own.output]).zip(wanted.inputs.iter().chain([&wanted.output]));
    pairs.zip(written).find_map(|((&found, &declared), span)| {
        let (mismatch, part) = mismatch(subject, found, declared, contract)?;
        Some(error(mismatch, if part == Part::Head { span } else { code.head }))
    })
}

fn output_span(Subject { code, .. }: Subject<'_>, function: &Function) -> NodeSpan {
    let end = code.head.range.end;
    function.output.map_or(NodeSpan { range: (end..end).into(), ..code.head }, |output| code[output].span)
}

/// How a type of the impl's member certainly differs from the one that the trait declares in its place.
fn mismatch(
    Subject { db, def, .. }: Subject<'_>,
    found: Ty,
    declared: Ty,
    contract: &Contract,
) -> Option<(Mismatch, Part)> {
    let expected = Some(declared.substitute(&contract.types).erased()).filter(|expected| *expected != found)?;
    let mut oracle = Oracle::under_contract(db, def);
    let [found, expected] = [found, expected].map(|ty| oracle.normalise(ty));
    // An `impl Trait` of the trait's is unknown where the impl's type has no part for it.
    let has_opaque = declared.any(Flags::ALIAS, &mut |part| matches!(part.head(), Head::Opaque { .. }));
    let part =
        difference(found, expected).filter(|_| (has_opaque || !expected.has_unknown()) && !found.has_unknown())?;
    Some((Mismatch { expected: display(db, def, expected), found: display(db, def, found) }, part))
}

/// Where two types differ. rustc marks the type for the first, and the whole signature for the second.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Part {
    Head,
    /// The length of a tuple or an array, the traits of a `dyn`, or the qualifiers of a function pointer.
    Detail,
}

/// None unless two normalised types certainly differ, in more than their lifetimes.
fn difference(found: Ty, expected: Ty) -> Option<Part> {
    let is_vague = |ty: Ty| match ty.head() {
        Head::Unknown | Head::Unevaluated(_) | Head::Opaque { in_trait: true, .. } => true,
        Head::Projection(_) => !ty.escaping().is_empty(),
        _ => false,
    };
    let mut pairs = found.arguments().iter().zip(expected.arguments());
    match (found.head(), expected.head()) {
        _ if is_vague(found) || is_vague(expected) => None,
        // One may spell out an associated type that a supertrait fixes.
        (Head::Dyn, Head::Dyn) if found.arguments().len() != expected.arguments().len() => {
            let traits = |ty: Ty| ty.arguments().iter().filter_map(|bound| bound.definition());
            (!traits(found).eq(traits(expected))).then_some(Part::Detail)
        }
        (own, wanted) if own == wanted && found.arguments().len() == expected.arguments().len() => {
            pairs.find_map(|(found, expected)| difference(*found, *expected))
        }
        (Head::Tuple, Head::Tuple) if found != Ty::UNIT && expected != Ty::UNIT => Some(Part::Detail),
        (Head::Implements(_) | Head::Integer(_), _) | (Head::FunctionPointer(_), Head::FunctionPointer(_)) => {
            Some(Part::Detail)
        }
        _ => Some(Part::Head),
    }
}

/// What the impl returns in place of each `impl Trait` of the trait's function must meet its bounds.
fn opaque_fault(subject: Subject<'_>, function: &Function, contract: &Contract) -> Option<Diagnostic> {
    let Subject { db, def, .. } = subject;
    let bounds = signature(db, contract.declared).opaques.iter().rev().flat_map(|opaque| &opaque.bounds);
    let mut goals = bounds.map(|bound| bound.substitute(&contract.types).erased().without_escaping());
    let unmet = goals.find(|&goal| holds(db, def, goal) == Some(false))?;
    Some(unmet_bound(subject, sage_types::normalised(db, def, unmet), output_span(subject, function)))
}
