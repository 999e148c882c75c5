//! What a lint finds, as data, and the macros that declare its kinds.

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Applicability, Edit, Site};
use serde::{Deserialize, Serialize};

use super::LintKind;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: LintKind,
    /// What rustc marks as primary. Its author decides whether a macro's code is passed over.
    pub span: NodeSpan,
    /// The node whose attributes, and those around it, give the level.
    pub node: NodeSpan,
    /// Further primary spans.
    pub more: Vec<Site>,
    /// The secondary spans.
    pub related: Vec<Site>,
    /// Its fix, if it has one.
    pub edits: Vec<Edit>,
}

/// The words for a finding.
#[derive(Default)]
pub struct LintWording {
    pub message: String,
    /// Under the primary span.
    pub label: Option<String>,
    /// Under each secondary span.
    pub related: Option<String>,
    pub note: Option<String>,
    /// The title of the fix.
    pub fix: Option<(Applicability, String)>,
}

impl Finding {
    pub(crate) fn new(kind: impl Into<LintKind>, span: NodeSpan) -> Finding {
        Finding { kind: kind.into(), span, node: span, more: Vec::new(), related: Vec::new(), edits: Vec::new() }
    }

    pub(crate) fn at_node(self, node: NodeSpan) -> Finding {
        Finding { node, ..self }
    }

    pub(crate) fn with_more(mut self, sites: impl IntoIterator<Item = Site>) -> Finding {
        self.more.extend(sites);
        self
    }

    pub(crate) fn with_related(mut self, sites: impl IntoIterator<Item = Site>) -> Finding {
        self.related.extend(sites);
        self
    }

    pub(crate) fn with_fix(mut self, edits: impl IntoIterator<Item = Edit>) -> Finding {
        self.edits.extend(edits);
        self
    }
}

/// Declares the kinds of finding of one file: each with its operands, its lint and its words.
///
/// Each part of the words takes the arguments of `format!`, which may name the operands. An empty one is left out.
macro_rules! family {
    ($(#[$doc:meta])* enum $family:ident {$(
        $(#[$variant_doc:meta])*
        $variant:ident $({ $($field:ident: $type:ty),* $(,)? })? => $lint:ident {
            message($($message:tt)+)
            $(label($($label:tt)+))?
            $(related($($related:tt)+))?
            $(note($($note:tt)+))?
            $(fix($applicability:ident, $($fix:tt)+))?
        }
    )*}) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $family {
            $($(#[$variant_doc])* $variant $({ $($field: $type),* })?),*
        }

        impl $family {
            pub fn has(lint: $crate::lints::Lint) -> bool {
                [$($crate::lints::Lint::$lint),*].contains(&lint)
            }

            pub fn lint(&self) -> $crate::lints::Lint {
                match self {
                    $($family::$variant { .. } => $crate::lints::Lint::$lint),*
                }
            }

            #[allow(unused_variables, reason = "the words need not name every operand")]
            pub fn wording(&self) -> $crate::lints::LintWording {
                let said = |text: String| Some(text).filter(|text| !text.is_empty());
                match self {
                    $($family::$variant $({ $($field),* })? => $crate::lints::LintWording {
                        message: format!($($message)+),
                        label: None $(.or(said(format!($($label)+))))?,
                        related: None $(.or(said(format!($($related)+))))?,
                        note: None $(.or(said(format!($($note)+))))?,
                        fix: None $(.or(Some((sage_ir::diagnostic::Applicability::$applicability, format!($($fix)+)))))?,
                    }),*
                }
            }
        }
    };
}
pub(crate) use family;

/// Gathers families, or such gatherings, into one enum. After `in` stands its own variant of [`LintKind`].
macro_rules! families {
    ($(#[$doc:meta])* enum $name:ident in $outer:ident { $($variant:ident($family:ty)),* $(,)? }) => {
        $crate::lints::families! { $(#[$doc])* enum $name { $($variant($family)),* } }

        $(impl From<$family> for $crate::lints::LintKind {
            fn from(kind: $family) -> $crate::lints::LintKind {
                $crate::lints::LintKind::$outer($name::$variant(kind))
            }
        })*
    };
    ($(#[$doc:meta])* enum $name:ident { $($variant:ident($family:ty)),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($variant($family)),*
        }

        impl $name {
            /// Whether Sage reports the lint.
            pub fn has(lint: $crate::lints::Lint) -> bool {
                false $(|| <$family>::has(lint))*
            }

            pub fn lint(&self) -> $crate::lints::Lint {
                match *self {
                    $($name::$variant(ref kind) => kind.lint()),*
                }
            }

            pub fn wording(&self) -> $crate::lints::LintWording {
                match *self {
                    $($name::$variant(ref kind) => kind.wording()),*
                }
            }
        }
    };
}
pub(crate) use families;
