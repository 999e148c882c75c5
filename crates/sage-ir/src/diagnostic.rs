//! Diagnostics as data. One belongs to an item and holds only relative spans, so moving the item changes none.

use serde::{Deserialize, Serialize};

use crate::code::NodeSpan;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Diagnostic {
    pub code: Option<ErrorCode>,
    pub message: String,
    /// What rustc would mark as primary.
    pub span: NodeSpan,
    /// Written under the span.
    pub label: Option<String>,
    pub suggestions: Vec<Suggestion>,
}

/// The number of one of rustc's codes: 308 is E0308.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ErrorCode(pub u16);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Suggestion {
    pub message: String,
    pub span: NodeSpan,
    pub replacement: String,
}

impl Diagnostic {
    pub fn new(code: u16, span: NodeSpan, message: impl Into<String>) -> Diagnostic {
        Diagnostic { code: Some(ErrorCode(code)), ..Diagnostic::uncoded(span, message) }
    }

    pub fn uncoded(span: NodeSpan, message: impl Into<String>) -> Diagnostic {
        Diagnostic { code: None, message: message.into(), span, label: None, suggestions: Vec::new() }
    }

    pub fn with_label(self, label: impl Into<String>) -> Diagnostic {
        Diagnostic { label: Some(label.into()), ..self }
    }

    pub fn with_suggestion(mut self, message: impl Into<String>, span: NodeSpan, replacement: String) -> Diagnostic {
        self.suggestions.push(Suggestion { message: message.into(), span, replacement });
        self
    }
}

impl std::fmt::Display for ErrorCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "E{:04}", self.0)
    }
}
