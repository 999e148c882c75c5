//! Diagnostics as data. One belongs to an item and holds only relative spans, so moving the item changes none.
//!
//! Code decides by the kind and its operands. The code and the words come from those, last.

#[macro_use]
mod codes;

mod ambiguity;
mod assembly;
mod attributes;
mod bodies;
mod borrows;
mod casts;
mod coherence;
mod constants;
mod evaluation;
mod fix;
mod forms;
mod ill_formed;
mod items;
mod macro_crates;
mod macros;
mod members;
mod names;
mod objects;
mod opaque;
mod paths;
mod representation;
mod scopes;
mod stability;
mod syntax;
mod traits;
mod types;
mod unchecked;
mod words;
mod written;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::ambiguity::*;
pub use self::assembly::*;
pub use self::attributes::*;
pub use self::bodies::*;
pub use self::borrows::*;
pub use self::casts::*;
pub use self::codes::{ErrorCode, Family};
pub use self::coherence::*;
pub use self::constants::*;
pub use self::evaluation::*;
pub use self::fix::*;
pub use self::forms::*;
pub use self::ill_formed::*;
pub use self::items::*;
pub use self::macro_crates::*;
pub use self::macros::*;
pub use self::members::*;
pub use self::names::*;
pub use self::objects::*;
pub use self::opaque::*;
pub use self::paths::*;
pub use self::representation::*;
pub use self::scopes::*;
pub use self::stability::*;
pub use self::syntax::*;
pub use self::traits::*;
pub use self::types::*;
pub use self::unchecked::*;
pub use self::words::{Noun, TypeText, Wording, counted, listed, plural};
pub use self::written::*;
use crate::code::NodeSpan;
use crate::id::DefId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub kind: DiagnosticKind,
    /// What rustc would mark as primary.
    pub span: NodeSpan,
    /// The secondary spans.
    pub labels: Vec<Label>,
    pub fixes: Vec<Fix>,
}

macro_rules! families {
    ($($variant:ident($family:ident),)*) => {
        /// Each family has a file, with its codes and its words.
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum DiagnosticKind {
            $($variant($family)),*
        }

        impl DiagnosticKind {
            pub const FAMILIES: &[Family] = &[$($family::FAMILY),*];

            pub fn code(&self) -> Option<ErrorCode> {
                match self {
                    $(DiagnosticKind::$variant(error) => error.code()),*
                }
            }

            pub fn wording(&self) -> Wording {
                match self {
                    $(DiagnosticKind::$variant(error) => error.wording()),*
                }
            }
        }

        $(impl From<$family> for DiagnosticKind {
            fn from(error: $family) -> DiagnosticKind {
                DiagnosticKind::$variant(error)
            }
        })*
    };
}

families!(
    Syntax(SyntaxError),
    Macro(MacroError),
    Name(NameError),
    MacroCrate(MacroCrateError),
    Stability(StabilityError),
    Representation(RepresentationError),
    Attribute(AttributeError),
    Path(PathError),
    Scope(ScopeError),
    Item(ItemError),
    Coherence(CoherenceError),
    Member(MemberError),
    Written(WrittenError),
    Object(ObjectError),
    Opaque(OpaqueError),
    Type(TypeError),
    Trait(TraitError),
    Operation(OperationError),
    IllFormed(IllFormed),
    Ambiguity(AmbiguityError),
    Form(FormError),
    Body(BodyError),
    Const(ConstError),
    ValuePattern(ValuePatternError),
    Assembly(AssemblyError),
    Borrow(BorrowError),
);

/// Another place that helps to understand a diagnostic.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub site: Site,
    pub role: Role,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Site {
    /// In the diagnostic's own item.
    Here(NodeSpan),
    /// In another item.
    In(DefId, NodeSpan),
    /// The name of a definition. It is looked for only when the diagnostic is shown.
    NameOf(DefId),
}

/// What a labelled place has to do with its diagnostic.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Definition,
    EarlierDefinition,
    EarlierUse,
    TraitMember,
    OtherImpl,
    Variable,
    OtherAlternative,
    Moved,
    MovedInEarlierIteration,
    FirstAssignment,
    Borrowed,
    MutablyBorrowed,
    /// Where a closure or an async block uses what it captures.
    Captured,
    LaterUse,
    LaterDrop,
    Dropped,
    /// What needs a borrow to last.
    Demand,
    /// A value that a future or a closure holds.
    Held,
    Await,
    /// A delimiter, going by indentation.
    Unpaired,
}

impl Diagnostic {
    pub fn new(kind: impl Into<DiagnosticKind>, span: NodeSpan) -> Diagnostic {
        Diagnostic { kind: kind.into(), span, labels: Vec::new(), fixes: Vec::new() }
    }

    pub fn with_label(mut self, role: Role, site: Site) -> Diagnostic {
        self.labels.push(Label { site, role });
        self
    }

    /// Adds a fix of one edit.
    pub fn with_fix(mut self, kind: FixKind, edit: Edit) -> Diagnostic {
        self.fixes.push(Fix { kind, edits: vec![edit] });
        self
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Role::Definition => "defined here",
            Role::EarlierDefinition => "first defined here",
            Role::EarlierUse => "first used here",
            Role::TraitMember => "declared in the trait here",
            Role::OtherImpl => "the other implementation is here",
            Role::Variable => "the variable is declared here",
            Role::OtherAlternative => "another alternative binds it here",
            Role::Moved => "value moved here",
            Role::MovedInEarlierIteration => "value moved here, in an earlier iteration of the loop",
            Role::FirstAssignment => "first assigned here",
            Role::Borrowed => "the borrow begins here",
            Role::MutablyBorrowed => "the mutable borrow begins here",
            Role::Captured => "it is captured because of this use",
            Role::LaterUse => "the borrow is used later here",
            Role::LaterDrop => "the borrow may be used here, when its holder is dropped",
            Role::Dropped => "dropped here while still borrowed",
            Role::Demand => "this needs the borrow to last longer",
            Role::Held => "this value is held",
            Role::Await => "it lives across this await",
            Role::Unpaired => "going by indentation, this delimiter has no partner",
        })
    }
}
