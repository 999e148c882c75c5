//! What a check had to skip. It travels with the errors, and keeps the check from passing.

use std::fmt;

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::{Diagnostic, DiagnosticKind};
use crate::code::NodeSpan;

/// A place at which an error may have gone unseen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unchecked {
    pub span: NodeSpan,
    pub reason: Reason,
}

/// It displays as a clause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    /// One of Sage's own limits, as a clause.
    Limit(String),
    /// A macro was found and could not be expanded, with why as a clause.
    Macro(String),
    /// A name was not found where something that Sage could not see may have declared it.
    Name {
        name: Symbol,
        why: Symbol,
    },
    /// An error, a limit or a macro that failed keeps the later checks of an item from running.
    Unread,
    /// The code follows the grammar, and the parser that builds the tree has this complaint about it.
    Unparsed(String),
    UnknownType,
    UndecidedBound,
    /// Whether another impl applies to one of the same types.
    Overlap,
    /// A type holds a constant whose value was not worked out, and that may or may not equal another.
    UnevaluatedConstant,
    /// A constant could not be evaluated, with why as a clause.
    Evaluation(String),
    /// The size of a type is not known.
    Layout,
    /// A function calls itself, and uses the type behind its own `impl Trait`.
    HiddenType,
    /// Whether patterns cover every value rests on something that is not known, such as the value of a constant.
    Coverage,
    /// The lifetimes of a type could not be followed, or a body has syntax that the borrow checker does not know.
    Borrows,
    /// As a clause that says what is wrong with them.
    MacroRules(String),
    /// This lint of rustc's is denied here, and Sage does not have it.
    Lint(Symbol),
    /// Registers or features are named, and Sage has no table of them for this processor or this release.
    Processor,
}

/// Why a macro call gave nothing, or a module's file was not loaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// rustc would certainly reject the code too.
    Error(Box<DiagnosticKind>),
    Unchecked(Reason),
}

/// The outcome of one stage of a check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Faults {
    pub diagnostics: Vec<Diagnostic>,
    pub unchecked: Vec<Unchecked>,
}

impl Reason {
    /// Whether an error, here or in another item, leads to such a reason. Mending the error may then remove it.
    pub fn may_follow_from_error(&self) -> bool {
        !matches!(
            self,
            Reason::Limit(_) | Reason::Macro(_) | Reason::MacroRules(_) | Reason::Lint(_) | Reason::Processor
        )
    }
}

impl Fault {
    pub fn error(kind: impl Into<DiagnosticKind>) -> Fault {
        Fault::Error(Box::new(kind.into()))
    }
}

impl Faults {
    pub fn add(&mut self, fault: Fault, span: NodeSpan) {
        match fault {
            Fault::Error(kind) => self.diagnostics.push(Diagnostic::new(*kind, span)),
            Fault::Unchecked(reason) => self.unchecked.push(Unchecked { span, reason }),
        }
    }

    pub fn error(&mut self, kind: impl Into<DiagnosticKind>, span: NodeSpan) {
        self.add(Fault::error(kind), span);
    }

    pub fn skip(&mut self, reason: Reason, span: NodeSpan) {
        self.add(Fault::Unchecked(reason), span);
    }

    pub fn append(&mut self, mut other: Faults) {
        self.diagnostics.append(&mut other.diagnostics);
        self.unchecked.append(&mut other.unchecked);
    }

    pub fn is_empty(&self) -> bool {
        self.diagnostics.is_empty() && self.unchecked.is_empty()
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::Limit(clause) | Reason::Macro(clause) => formatter.write_str(clause),
            Reason::Name { name, why } => write!(formatter, "`{name}` was not found: {why}"),
            Reason::Lint(lint) => write!(formatter, "the lint `{lint}` is denied here, and Sage does not have it"),
            Reason::Unread => write!(formatter, "an earlier fault keeps the rest of this item from being checked"),
            Reason::Borrows => write!(formatter, "Sage could not follow the borrows here"),
            Reason::Coverage => write!(formatter, "Sage could not tell whether the patterns cover every value"),
            Reason::MacroRules(clause) => write!(formatter, "Sage could not read this macro's rules: {clause}"),
            Reason::Unparsed(complaint) => write!(formatter, "Sage could not parse this: {complaint}"),
            Reason::Evaluation(clause) => write!(formatter, "Sage could not evaluate this constant: {clause}"),
            Reason::Processor => formatter.write_str("Sage does not know this register or feature of the target"),
            Reason::Layout => write!(formatter, "Sage could not work out the sizes of these types"),
            Reason::UnknownType => write!(formatter, "Sage could not work out the type of this"),
            Reason::UnevaluatedConstant => {
                write!(formatter, "the type of this rests on a constant that Sage could not evaluate")
            }
            Reason::HiddenType => write!(formatter, "this rests on the type behind the function's own `impl Trait`"),
            Reason::Overlap => write!(formatter, "Sage could not tell whether this impl overlaps another"),
            Reason::UndecidedBound => write!(formatter, "Sage could not tell whether a trait bound holds here"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Error(kind) => formatter.write_str(&kind.wording().message),
            Fault::Unchecked(reason) => reason.fmt(formatter),
        }
    }
}
