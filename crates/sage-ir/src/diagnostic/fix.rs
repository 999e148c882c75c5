//! Edits that may mend what a diagnostic reports.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::words::{Noun, plural};
use crate::code::NodeSpan;

/// Its edits do not overlap, and are made together or not at all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fix {
    pub kind: FixKind,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub span: NodeSpan,
    pub text: String,
}

/// It displays as the title of the fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FixKind {
    SimilarName,
    SimilarLocal,
    SimilarMember(Noun),
    SimilarTraitMember,
    Import { path: String },
    NewPath { path: String },
    AddDyn,
    CallMethod,
    AddFields { count: usize },
    MentionFields { count: usize },
    AddArms,
    AddMembers,
    MakeMutable,
    NameLifetime,
    AddMove,
    Borrow,
    CloneValue,
    BindTemporary,
}

/// How far a fix can be trusted, in the terms of cargo's JSON.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Applicability {
    MachineApplicable,
    MaybeIncorrect,
    HasPlaceholders,
}

impl Edit {
    pub fn replace(span: NodeSpan, text: impl Into<String>) -> Edit {
        Edit { span, text: text.into() }
    }

    pub fn before(node: NodeSpan, text: impl Into<String>) -> Edit {
        Edit::insert(node, node.range.start, text)
    }

    pub fn after(node: NodeSpan, text: impl Into<String>) -> Edit {
        Edit::insert(node, node.range.end, text)
    }

    /// `offset` counts from where the node's own offsets do.
    pub fn insert(node: NodeSpan, offset: u32, text: impl Into<String>) -> Edit {
        Edit::replace(NodeSpan { range: (offset..offset).into(), ..node }, text)
    }
}

impl FixKind {
    pub fn applicability(&self) -> Applicability {
        match self {
            FixKind::MakeMutable => Applicability::MachineApplicable,
            FixKind::AddFields { .. } | FixKind::AddArms | FixKind::AddMembers => Applicability::HasPlaceholders,
            _ => Applicability::MaybeIncorrect,
        }
    }
}

impl fmt::Display for FixKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FixKind::SimilarName => write!(formatter, "there is a similar name"),
            FixKind::SimilarLocal => write!(formatter, "a local variable has a similar name"),
            FixKind::SimilarMember(Noun::Item) => write!(formatter, "there is an item with a similar name"),
            FixKind::SimilarMember(noun) => write!(formatter, "there is a {noun} with a similar name"),
            FixKind::SimilarTraitMember => write!(formatter, "the trait has a member with a similar name"),
            FixKind::Import { path } => write!(formatter, "import `{path}`"),
            FixKind::NewPath { path } => write!(formatter, "it is at `{path}`"),
            FixKind::AddDyn => write!(formatter, "add `dyn` for a trait object"),
            FixKind::CallMethod => write!(formatter, "use parentheses to call the method"),
            FixKind::AddFields { count } => write!(formatter, "add the missing {}", plural(*count, "field")),
            FixKind::MentionFields { count } => write!(formatter, "mention the missing {}", plural(*count, "field")),
            FixKind::AddArms => write!(formatter, "add the missing arms"),
            FixKind::AddMembers => write!(formatter, "implement the missing items"),
            FixKind::MakeMutable => write!(formatter, "make the variable mutable"),
            FixKind::NameLifetime => write!(formatter, "introduce a named lifetime parameter"),
            FixKind::AddMove => write!(formatter, "add `move` to take ownership of what is captured"),
            FixKind::Borrow => write!(formatter, "borrow the value"),
            FixKind::CloneValue => write!(formatter, "clone the value"),
            FixKind::BindTemporary => write!(formatter, "give the temporary a `let`, so that it lives longer"),
        }
    }
}
