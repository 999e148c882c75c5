//! Types that do not match, members that a type lacks, and wrong numbers of things.

use std::fmt;

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Noun, TypeText, Wording, counted, listed, plural, said, supplied};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TypeError {
    Mismatch(Mismatch),
    CyclicClosure,
    Arguments {
        callee: Noun,
        mismatches: Vec<Mismatch>,
    },
    MissingElse {
        expected: TypeText,
    },
    ReturnWithoutValue,
    ExpectedSlice {
        found: TypeText,
    },
    ArgumentCount {
        callee: Noun,
        form: CallForm,
        expected: usize,
        found: usize,
    },
    GenericCount {
        noun: Noun,
        name: Symbol,
        least: usize,
        most: usize,
        found: usize,
    },
    PatternFieldCount {
        expected: usize,
        found: usize,
    },
    PatternLength {
        expected: i128,
        found: usize,
        has_rest: bool,
    },
    NoMember {
        sought: Sought,
        name: Symbol,
        noun: Noun,
        ty: TypeText,
    },
    MemberWithUnmetBounds {
        sought: Sought,
        name: Symbol,
        noun: Noun,
        ty: TypeText,
    },
    /// `Trait::name` is `is_bare`, and `<T as Trait>::name` is not.
    NoValueInTrait {
        name: Symbol,
        trait_: Symbol,
        is_bare: bool,
    },
    NoTypeInTrait {
        name: Symbol,
        trait_: Symbol,
    },
    NoAssociatedType {
        name: Symbol,
        owner: Symbol,
    },
    PrivateMember {
        noun: Noun,
        name: Symbol,
    },
    NoField {
        name: Symbol,
        ty: TypeText,
    },
    FieldOfPrimitive {
        ty: TypeText,
    },
    MethodAsField {
        name: Symbol,
        ty: TypeText,
    },
    /// `in_record` for a literal or a pattern, and not after a dot.
    PrivateField {
        name: Symbol,
        noun: Noun,
        owner: TypeText,
        in_record: bool,
    },
    UnknownField {
        name: Symbol,
        noun: Noun,
        owner: Symbol,
        record: RecordForm,
    },
    RepeatedField {
        name: Symbol,
    },
    MissingFields {
        names: Vec<Symbol>,
        ty: TypeText,
    },
    UnmentionedFields {
        names: Vec<Symbol>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mismatch {
    pub expected: TypeText,
    pub found: TypeText,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallForm {
    Function,
    Variadic,
    /// Through one of the `Fn` traits.
    Overloaded,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sought {
    Method,
    VariantOrItem,
    Item,
}

/// Where fields are named between braces.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RecordForm {
    Literal,
    Pattern,
}

codes! {
    TypeError: "Types, calls, fields and methods";
    TypeError::Mismatch(_) | TypeError::Arguments { .. } | TypeError::CyclicClosure => E0308,
    TypeError::MissingElse { .. } => E0317,
    TypeError::ReturnWithoutValue => E0069,
    TypeError::ExpectedSlice { .. } => E0529,
    TypeError::ArgumentCount { form: CallForm::Function, .. } => E0061,
    TypeError::ArgumentCount { form: CallForm::Variadic, .. } => E0060,
    TypeError::ArgumentCount { form: CallForm::Overloaded, .. } => E0057,
    TypeError::GenericCount { .. } => E0107,
    TypeError::PatternFieldCount { .. } => E0023,
    TypeError::PatternLength { has_rest: false, .. } => E0527,
    TypeError::PatternLength { .. } => E0528,
    TypeError::NoMember { .. } | TypeError::MemberWithUnmetBounds { .. } => E0599,
    TypeError::NoValueInTrait { is_bare: true, .. } => E0782,
    TypeError::NoValueInTrait { .. } | TypeError::NoTypeInTrait { .. } => E0576,
    TypeError::NoAssociatedType { .. } => E0220,
    TypeError::PrivateMember { .. } => E0624,
    TypeError::NoField { .. } => E0609,
    TypeError::FieldOfPrimitive { .. } => E0610,
    TypeError::MethodAsField { .. } => E0615,
    TypeError::PrivateField { in_record: true, .. } => E0451,
    TypeError::PrivateField { .. } => E0616,
    TypeError::UnknownField { record: RecordForm::Pattern, .. } => E0026,
    TypeError::UnknownField { noun: Noun::Variant, .. } => E0559,
    TypeError::UnknownField { .. } => E0560,
    TypeError::RepeatedField { .. } => E0062,
    TypeError::MissingFields { .. } => E0063,
    TypeError::UnmentionedFields { .. } => E0027,
}

impl TypeError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            TypeError::Mismatch(mismatch) => said("mismatched types").labelled(mismatch.to_string()),
            TypeError::Arguments { callee, mismatches } => said(format!("arguments to this {callee} are incorrect"))
                .labelled(mismatches.iter().map(Mismatch::to_string).collect::<Vec<_>>().join("; ")),
            TypeError::MissingElse { expected } => {
                said("`if` may be missing an `else` clause").labelled(format!("expected `{expected}`, found `()`"))
            }
            TypeError::CyclicClosure => said("mismatched types").labelled("a closure cannot capture itself"),
            TypeError::ReturnWithoutValue => said("`return;` in a function whose return type is not `()`"),
            TypeError::ExpectedSlice { found } => said(format!("expected an array or slice, found `{found}`")),
            TypeError::ArgumentCount { callee, form, expected, found } => {
                let least = if *form == CallForm::Variadic { "at least " } else { "" };
                let (expected, found) = (counted(*expected, "argument"), supplied(*found, "argument"));
                said(format!("this {callee} takes {least}{expected} but {found}"))
            }
            TypeError::GenericCount { noun, name, least, most, found } => {
                generic_count(*noun, *name, *least..=*most, *found)
            }
            TypeError::PatternFieldCount { expected, found } => {
                let [expected, found] = [expected, found].map(|count| counted(*count, "field"));
                said(format!("this pattern has {found}, but the corresponding tuple has {expected}"))
                    .labelled(format!("expected {expected}"))
            }
            TypeError::PatternLength { expected, found, has_rest } => {
                let least = if *has_rest { "at least " } else { "" };
                said(format!("pattern requires {least}{} but array has {expected}", counted(*found, "element")))
            }
            TypeError::NoMember { sought, name, noun, ty } => {
                said(format!("no {sought} named `{name}` found for {noun} `{ty}` in the current scope"))
                    .labelled(format!("{sought} not found in `{ty}`"))
            }
            TypeError::MemberWithUnmetBounds { sought, name, noun, ty } => {
                said(format!("the {sought} `{name}` exists for {noun} `{ty}`, but its trait bounds were not satisfied"))
            }
            TypeError::NoValueInTrait { name, trait_, .. } => {
                said(format!("cannot find method or associated constant `{name}` in trait `{trait_}`"))
            }
            TypeError::NoTypeInTrait { name, trait_ } => {
                said(format!("cannot find associated type `{name}` in trait `{trait_}`"))
            }
            TypeError::NoAssociatedType { name, owner } => {
                said(format!("associated type `{name}` not found for `{owner}`"))
            }
            TypeError::PrivateMember { noun, name } => {
                let noun = if *noun == Noun::Method { noun.to_string() } else { format!("associated {noun}") };
                said(format!("{noun} `{name}` is private")).labelled(format!("private {noun}"))
            }
            TypeError::NoField { name, ty } => {
                said(format!("no field `{name}` on type `{ty}`")).labelled("unknown field")
            }
            TypeError::FieldOfPrimitive { ty } => {
                said(format!("`{ty}` is a primitive type and therefore doesn't have fields"))
            }
            TypeError::MethodAsField { name, ty } => {
                said(format!("attempted to take value of method `{name}` on type `{ty}`"))
                    .labelled("method, not a field")
            }
            TypeError::PrivateField { name, noun, owner, .. } => {
                said(format!("field `{name}` of {noun} `{owner}` is private")).labelled("private field")
            }
            TypeError::UnknownField { name, noun, owner, .. } => {
                said(format!("{noun} `{owner}` has no field named `{name}`")).labelled("unknown field")
            }
            TypeError::RepeatedField { name } => said(format!("field `{name}` specified more than once")),
            TypeError::MissingFields { names, ty } => {
                said(format!("missing {} in initializer of `{ty}`", fields(names)))
                    .labelled(format!("missing {}", listed(names)))
            }
            TypeError::UnmentionedFields { names } => said(format!("pattern does not mention {}", fields(names)))
                .labelled(format!("missing {}", fields(names))),
        }
    }
}

fn fields(names: &[Symbol]) -> String {
    format!("{} {}", plural(names.len(), "field"), listed(names))
}

fn generic_count(noun: Noun, name: Symbol, allowed: std::ops::RangeInclusive<usize>, found: usize) -> Wording {
    let (least, most) = allowed.into_inner();
    let (limit, expected) = if found > most { ("at most ", most) } else { ("at least ", least) };
    let expected = format!("{}{}", if least == most { "" } else { limit }, counted(expected, "generic argument"));
    let message = match found {
        0 => format!("missing generics for {noun} `{name}`"),
        _ => format!("{noun} takes {expected} but {}", supplied(found, "generic argument")),
    };
    said(message).labelled(format!("expected {expected}"))
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "expected `{}`, found `{}`", self.expected, self.found)
    }
}

impl fmt::Display for Sought {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Sought::Method => "method",
            Sought::VariantOrItem => "variant or associated item",
            Sought::Item => "function or associated item",
        })
    }
}
