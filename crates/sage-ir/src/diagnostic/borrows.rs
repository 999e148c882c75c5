//! What the borrow checker rejects: moves, mutability, loans, lifetimes, and what a future holds.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{TypeText, Wording, said};

/// A place as the user would write it, such as `self.name`. A temporary has none.
pub type PlaceText = Option<String>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BorrowError {
    Uninitialised {
        variable: PlaceText,
        is_certain: bool,
    },
    UseAfterMove {
        place: PlaceText,
        ty: TypeText,
        usage: MovedUse,
        is_partial: bool,
    },
    AssignedTwice {
        variable: Symbol,
    },
    MoveOutOf {
        place: PlaceText,
        ty: TypeText,
        holder: Holder,
    },
    ImmutableAssignment {
        place: PlaceText,
        why: Immutability,
    },
    ImmutableBorrow {
        place: PlaceText,
        why: Immutability,
    },
    /// A use of a place that an earlier loan forbids.
    Conflict {
        place: PlaceText,
        conflict: Conflict,
    },
    DoesNotLiveLongEnough {
        place: String,
    },
    TemporaryDropped,
    ReturnsLocal {
        place: PlaceText,
        is_reference: bool,
    },
    ClosureOutlives {
        place: PlaceText,
        is_async: bool,
    },
    /// `longer` would have to outlive `shorter`.
    Lifetime {
        longer: Symbol,
        shorter: Symbol,
        fault: LifetimeFault,
    },
    TypeOutlives {
        ty: TypeText,
        is_parameter: bool,
        lifetime: Option<Symbol>,
    },
    HiddenLifetime {
        opaque: TypeText,
        lifetime: Symbol,
    },
    /// Something holds for one lifetime, and is needed for all: a trait, or else a type.
    NotGeneralEnough {
        trait_: Option<Symbol>,
    },
    /// A where-clause gives the trait for some lifetime, and it is needed for all.
    BoundNotGeneralEnough {
        trait_: Symbol,
    },
    /// A future holds a value that lacks an auto trait.
    FutureLacks {
        trait_: Symbol,
        value: PlaceText,
        ty: TypeText,
    },
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MovedUse {
    Use,
    Borrow,
    PartialAssignment,
}

/// What a value cannot be moved out of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Holder {
    SharedReference,
    MutableReference,
    Pointer,
    Static,
    Guard,
    /// With the name of the closure's `Fn` trait.
    Closure(Symbol),
    Sequence(TypeText),
    Destructor(TypeText),
}

/// Why a place cannot be changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Immutability {
    Variable(Symbol),
    Static(Symbol),
    Reference,
    Pointer,
    NoDerefMut(TypeText),
    NoIndexMut(TypeText),
    FnClosure,
    Guard,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Conflict {
    MutableTwice,
    MutableAfterShared,
    SharedAfterMutable,
    ClosureAfterBorrow,
    BorrowAfterClosure,
    TwoClosures,
    Use,
    Move,
    Assign,
    InGuard,
    InIndex,
    Destructor,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LifetimeFault {
    Plain,
    EscapesFnMut,
    Escapes {
        from_closure: bool,
    },
    /// The type of this parameter must name the lifetime.
    Unnamed {
        parameter: PlaceText,
    },
}

codes! {
    BorrowError: "Moves, borrows and lifetimes";
    BorrowError::Uninitialised { .. } => E0381,
    BorrowError::UseAfterMove { .. } => E0382,
    BorrowError::AssignedTwice { .. } => E0384,
    BorrowError::MoveOutOf { holder: Holder::Sequence(_), .. } => E0508,
    BorrowError::MoveOutOf { holder: Holder::Destructor(_), .. } => E0509,
    BorrowError::MoveOutOf { .. } => E0507,
    BorrowError::ImmutableAssignment { .. } => E0594,
    BorrowError::ImmutableBorrow { .. } => E0596,
    BorrowError::Conflict { conflict: Conflict::MutableTwice, .. } => E0499,
    BorrowError::Conflict { conflict: Conflict::ClosureAfterBorrow, .. } => E0500,
    BorrowError::Conflict { conflict: Conflict::BorrowAfterClosure, .. } => E0501,
    BorrowError::Conflict { conflict: Conflict::MutableAfterShared | Conflict::SharedAfterMutable, .. } => E0502,
    BorrowError::Conflict { conflict: Conflict::Use, .. } => E0503,
    BorrowError::Conflict { conflict: Conflict::Move, .. } => E0505,
    BorrowError::Conflict { conflict: Conflict::Assign, .. } => E0506,
    BorrowError::Conflict { conflict: Conflict::InGuard | Conflict::InIndex, .. } => E0510,
    BorrowError::Conflict { conflict: Conflict::TwoClosures, .. } => E0524,
    BorrowError::Conflict { conflict: Conflict::Destructor, .. } => E0713,
    BorrowError::DoesNotLiveLongEnough { .. } => E0597,
    BorrowError::TemporaryDropped => E0716,
    BorrowError::ReturnsLocal { .. } => E0515,
    BorrowError::ClosureOutlives { .. } => E0373,
    BorrowError::Lifetime { fault: LifetimeFault::Escapes { .. }, .. } => E0521,
    BorrowError::Lifetime { fault: LifetimeFault::Unnamed { .. }, .. } => E0621,
    BorrowError::TypeOutlives { lifetime: None, .. } => E0311,
    BorrowError::TypeOutlives { lifetime: Some(name), .. } if name.as_str() == "'static" => E0310,
    BorrowError::TypeOutlives { .. } => E0309,
    BorrowError::HiddenLifetime { .. } => E0700,
    BorrowError::NotGeneralEnough { trait_: None } => E0308,
    BorrowError::BoundNotGeneralEnough { .. } => E0277,
    BorrowError::Lifetime { .. } | BorrowError::NotGeneralEnough { .. } | BorrowError::FutureLacks { .. } => none,
}

impl BorrowError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            BorrowError::Uninitialised { variable, is_certain } => {
                let state = if *is_certain { "isn't initialized" } else { "is possibly-uninitialized" };
                said(format!("used binding {} {state}", named(variable)))
            }
            BorrowError::UseAfterMove { place, ty, usage, is_partial } => {
                let (noun, verb) = match usage {
                    MovedUse::Use => ("use of", "used"),
                    MovedUse::Borrow => ("borrow of", "borrowed"),
                    MovedUse::PartialAssignment => ("assign to part of", "partially assigned"),
                };
                let partially = if *is_partial { "partially " } else { "" };
                let name = place.as_ref().map(|place| format!(": `{place}`")).unwrap_or_default();
                said(format!("{noun} {partially}moved value{name}"))
                    .labelled(format!("value {verb} here after move, as `{ty}` is not `Copy`"))
            }
            BorrowError::AssignedTwice { variable } => {
                said(format!("cannot assign twice to immutable variable `{variable}`"))
            }
            BorrowError::MoveOutOf { place, ty, holder } => {
                said(holder.message(&named(place))).labelled(format!("it is moved, as `{ty}` is not `Copy`"))
            }
            BorrowError::ImmutableAssignment { place, why } => {
                said(format!("cannot assign to {}, as {}", named(place), why.clause(place)))
            }
            BorrowError::ImmutableBorrow { place, why } => {
                said(format!("cannot borrow {} as mutable, as {}", named(place), why.clause(place)))
            }
            BorrowError::Conflict { place, conflict } => said(conflict.message(&named(place))),
            BorrowError::DoesNotLiveLongEnough { place } => {
                said(format!("`{place}` does not live long enough")).labelled("it is borrowed here")
            }
            BorrowError::TemporaryDropped => {
                said("temporary value dropped while borrowed").labelled("this makes a temporary")
            }
            BorrowError::ReturnsLocal { place, is_reference } => {
                let value = if *is_reference { "reference to" } else { "value referencing" };
                let owner = place.as_ref().map_or("temporary value".to_owned(), |it| format!("local variable `{it}`"));
                said(format!("cannot return {value} {owner}"))
            }
            BorrowError::ClosureOutlives { place, is_async } => {
                let (noun, place) = (if *is_async { "async block" } else { "closure" }, named(place));
                said(format!(
                    "{noun} may outlive the current function, but it borrows {place}, which is owned by the current function"
                ))
            }
            BorrowError::Lifetime { longer, shorter, fault } => fault.wording(*longer, *shorter),
            BorrowError::TypeOutlives { ty, is_parameter, lifetime } => {
                let noun = if *is_parameter { "parameter" } else { "associated" };
                let wording = said(format!("the {noun} type `{ty}` may not live long enough"));
                wording.labelled(format!("this needs `{ty}: {}`", lifetime.map_or("'_", Symbol::as_str)))
            }
            BorrowError::HiddenLifetime { opaque, lifetime } => {
                said(format!("hidden type for `{opaque}` captures lifetime that does not appear in bounds"))
                    .labelled(format!("this holds {}", lifetime_text(*lifetime)))
            }
            BorrowError::NotGeneralEnough { trait_: Some(trait_) } => {
                said(format!("implementation of `{trait_}` is not general enough"))
            }
            BorrowError::BoundNotGeneralEnough { trait_ } => {
                said(format!("the trait bound `{trait_}` is not satisfied for every lifetime"))
            }
            BorrowError::NotGeneralEnough { trait_: None } => {
                said("mismatched types").labelled("one type is more general than the other")
            }
            BorrowError::FutureLacks { trait_, value, ty } => {
                let message = match trait_.as_str() {
                    "Send" => "future cannot be sent between threads safely".to_owned(),
                    "Sync" => "future cannot be shared between threads safely".to_owned(),
                    _ => format!("future does not implement `{trait_}`"),
                };
                let value = value.as_ref().map_or("a value".to_owned(), |value| format!("`{value}`"));
                said(message).labelled(format!("it holds {value} of type `{ty}`, which is not `{trait_}`"))
            }
        }
    }
}

fn named(place: &PlaceText) -> String {
    place.as_ref().map_or("this value".to_owned(), |place| format!("`{place}`"))
}

fn lifetime_text(name: Symbol) -> String {
    if name.as_str().starts_with('\'') { format!("`{name}`") } else { format!("the lifetime in {name}") }
}

impl Holder {
    fn message(&self, place: &str) -> String {
        match self {
            Holder::SharedReference => format!("cannot move out of {place}, which is behind a shared reference"),
            Holder::MutableReference => format!("cannot move out of {place}, which is behind a mutable reference"),
            Holder::Pointer => format!("cannot move out of {place}, which is behind a raw pointer"),
            Holder::Static => format!("cannot move out of static item {place}"),
            Holder::Guard => format!("cannot move out of {place} in pattern guard"),
            Holder::Closure(kind) => format!("cannot move out of {place}, a captured variable in an `{kind}` closure"),
            Holder::Sequence(ty) => format!("cannot move out of type `{ty}`, a non-copy array or slice"),
            Holder::Destructor(ty) => format!("cannot move out of type `{ty}`, which implements the `Drop` trait"),
        }
    }
}

impl Immutability {
    fn clause(&self, place: &PlaceText) -> String {
        let subject =
            |name: &Symbol| if place.as_deref() == Some(name.as_str()) { "it".to_owned() } else { format!("`{name}`") };
        match self {
            Immutability::Variable(name) => format!("{} is not declared as mutable", subject(name)),
            Immutability::Static(name) => format!("{} is an immutable static item", subject(name)),
            Immutability::Reference => "it is behind a `&` reference".to_owned(),
            Immutability::Pointer => "it is behind a `*const` pointer".to_owned(),
            Immutability::NoDerefMut(ty) => format!("`{ty}` does not implement `DerefMut`"),
            Immutability::NoIndexMut(ty) => format!("`{ty}` does not implement `IndexMut`"),
            Immutability::FnClosure => "it is a captured variable in a `Fn` closure".to_owned(),
            Immutability::Guard => "it is immutable for the pattern guard".to_owned(),
        }
    }
}

impl Conflict {
    fn message(self, place: &str) -> String {
        match self {
            Conflict::MutableTwice => format!("cannot borrow {place} as mutable more than once at a time"),
            Conflict::MutableAfterShared => {
                format!("cannot borrow {place} as mutable because it is also borrowed as immutable")
            }
            Conflict::SharedAfterMutable => {
                format!("cannot borrow {place} as immutable because it is also borrowed as mutable")
            }
            Conflict::ClosureAfterBorrow => {
                format!("closure requires unique access to {place} but it is already borrowed")
            }
            Conflict::BorrowAfterClosure => {
                format!("cannot borrow {place} because previous closure requires unique access")
            }
            Conflict::TwoClosures => format!("two closures require unique access to {place} at the same time"),
            Conflict::Use => format!("cannot use {place} because it was mutably borrowed"),
            Conflict::Move => format!("cannot move out of {place} because it is borrowed"),
            Conflict::Assign => format!("cannot assign to {place} because it is borrowed"),
            Conflict::InGuard => format!("cannot change {place} in match guard"),
            Conflict::InIndex => format!("cannot change {place} in indexing expression"),
            Conflict::Destructor => "borrow may still be in use when destructor runs".to_owned(),
        }
    }
}

impl LifetimeFault {
    fn wording(&self, longer: Symbol, shorter: Symbol) -> Wording {
        let message = match self {
            LifetimeFault::Plain => "lifetime may not live long enough".to_owned(),
            LifetimeFault::EscapesFnMut => {
                return said("captured variable cannot escape `FnMut` closure body")
                    .labelled("this returns a reference to a captured variable");
            }
            LifetimeFault::Escapes { from_closure } => {
                format!("borrowed data escapes outside of {}", if *from_closure { "closure" } else { "function" })
            }
            LifetimeFault::Unnamed { parameter: Some(name) } => {
                format!("explicit lifetime required in the type of `{name}`")
            }
            LifetimeFault::Unnamed { parameter: None } => "explicit lifetime required in parameter type".to_owned(),
        };
        said(message).labelled(format!(
            "this requires that {} outlives {}",
            lifetime_text(longer),
            lifetime_text(shorter)
        ))
    }
}
