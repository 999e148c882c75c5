//! A lifetime that is written in one way among a function's parameters, and in another in its return type.

use sage_ir::code::{Function, Shape};
use sage_ir::diagnostic::{Edit, Site};
use sage_syntax::Symbol;

use crate::Subject;
use crate::lints::{Finding, Reporter, family};
use crate::written::mentions::{Form, Mention, Role, mentions};

family! {
    enum LifetimeSyntaxes {
        /// `name` is none where the lifetime has no name anywhere.
        Mismatched { is_hidden: bool, is_elided: bool, name: Option<Symbol> } => MismatchedLifetimeSyntaxes {
            message(
                "{} a lifetime that's {} elsewhere is confusing",
                match (is_hidden, is_elided) {
                    (true, true) if name.is_some() => "hiding or eliding",
                    (true, _) => "hiding",
                    (false, _) => "eliding",
                },
                if name.is_some() { "named" } else { "elided" }
            )
            related("the lifetime is named here")
            note("the same lifetime is referred to in inconsistent ways, making the signature confusing")
            fix(MachineApplicable, "{}", name.map_or("use `'_` for type paths".to_owned(), |name| format!("consistently use `{name}`")))
        }
    }
}

/// Only the lifetime that the return type leaves out can be written in two ways.
pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let Shape::Function(function @ Function { output: Some(output), .. }) = &subject.code.shape else { return };
    // rustc does not compare the bounds of trait objects, though they take part in elision.
    let is_compared = |mention: &Mention<'_>| mention.role != Role::ObjectBound;
    let mut outputs = mentions(subject, *output);
    outputs.retain(is_compared);
    let is_left_out = |mention: &Mention<'_>| mention.name().is_none() && !mention.is_in_signature;
    if !outputs.iter().any(is_left_out) {
        return;
    }
    let mut inputs: Vec<Vec<Mention<'_>>> = function.parameters.iter().map(|it| mentions(subject, it.ty)).collect();
    // Such a parameter stands for a generic one, with the lifetimes among its bounds.
    inputs.iter_mut().for_each(|input| input.retain(|mention| !mention.is_in_impl_trait));
    let Some(source) = elision_source(function, &inputs) else { return };
    let name = source.name();
    let is_namesake = |mention: &&Mention<'_>| name.is_some() && mention.name() == name;
    let mut same: Vec<&Mention<'_>> = inputs.iter().flatten().filter(is_namesake).collect();
    if name.is_none() {
        same.push(source);
    }
    same.retain(|mention| is_compared(mention));
    if same.is_empty() {
        return;
    }
    same.extend(outputs.iter().filter(|mention| is_left_out(mention) || is_namesake(mention)));
    let (named, unnamed): (Vec<&Mention<'_>>, Vec<_>) = same.into_iter().partition(|it| it.name().is_some());
    let is_hidden = unnamed.iter().any(|mention| matches!(mention.form, Form::Hidden(_)));
    let is_elided = unnamed.iter().any(|mention| !matches!(mention.form, Form::Hidden(_)));
    if name.is_none() && !(is_hidden && is_elided) {
        return;
    }
    let fix = |mention: &&Mention<'_>| -> Option<Edit> {
        match name {
            Some(name) => Some(mention.spelled_as(name.as_str())),
            None => matches!(mention.form, Form::Hidden(_)).then(|| mention.spelled_as("'_")),
        }
    };
    let Some((first, rest)) = unnamed.split_first() else { return };
    let finding = Finding::new(LifetimeSyntaxes::Mismatched { is_hidden, is_elided, name }, first.span)
        .at_node(subject.code.head)
        .with_more(rest.iter().map(|mention| Site::Here(mention.span)))
        .with_related(named.iter().map(|mention| Site::Here(mention.span)))
        .with_fix(unnamed.iter().filter_map(fix));
    reporter.report(finding);
}

/// The reference to `self`, or else the only lifetime among the parameters. None where elision is an error.
fn elision_source<'a, 'code>(function: &Function, inputs: &'a [Vec<Mention<'code>>]) -> Option<&'a Mention<'code>> {
    let (receiver, others) = inputs.split_at(usize::from(function.has_self).min(inputs.len()));
    let mut candidates: Vec<&Mention<'_>> = receiver.iter().flatten().filter(|it| it.role == Role::Reference).collect();
    if candidates.is_empty() {
        candidates.extend(others.iter().flatten().filter(|mention| !mention.is_in_signature));
    }
    let (first, rest) = candidates.split_first()?;
    let is_several = matches!(first.form, Form::Hidden(hidden) if hidden.count > 1);
    let is_same = |other: &&Mention<'_>| first.name().is_some() && other.name() == first.name();
    (!is_several && rest.iter().all(is_same)).then_some(first)
}
