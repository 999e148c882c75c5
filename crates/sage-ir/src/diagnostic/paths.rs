//! Paths, imports and visibilities of a form that is not allowed, and names that are ambiguous or too private.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PathError {
    Ambiguous {
        name: Symbol,
        rival: Rival,
    },
    TooManySupers,
    /// `self`, `super` or `crate` after the start of a path.
    MisplacedKeyword {
        keyword: Symbol,
        ends_import: bool,
    },
    NotAModule {
        name: Symbol,
    },
    /// `segment` is the position of `name` in the path of a macro.
    MacroPath {
        name: Symbol,
        segment: usize,
    },
    SelfOutsideBraces,
    UnnamedImport,
    GlobOfItself,
    NonAsciiCrate {
        name: Symbol,
    },
    GeneratedCrateShadows {
        name: Symbol,
    },
    RelativeVisibility,
    VisibilityInNonModule {
        name: Symbol,
    },
    VisibilityInNonAncestor,
    /// In an associated type of a trait impl.
    PrivateInInterface {
        name: Symbol,
    },
    PrivateType {
        name: Symbol,
    },
}

/// What else an ambiguous name may mean.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rival {
    /// Two globs of one module bring it in.
    Glob,
    /// A glob or a macro brings it in, and an outer scope has it too. That matters only to imports and macro calls.
    OuterScope,
}

codes! {
    PathError: "Ambiguous names, the forms of imports and visibilities, and private types";
    PathError::Ambiguous { .. } => E0659,
    PathError::TooManySupers
    | PathError::MisplacedKeyword { ends_import: false, .. }
    | PathError::NotAModule { .. }
    | PathError::MacroPath { .. } => E0433,
    PathError::SelfOutsideBraces => E0429,
    PathError::GlobOfItself => E0432,
    PathError::VisibilityInNonModule { .. } => E0577,
    PathError::VisibilityInNonAncestor => E0742,
    PathError::PrivateInInterface { .. } => E0446,
    _ => none,
}

impl PathError {
    pub(super) fn wording(&self) -> Wording {
        use PathError::*;
        match self {
            Ambiguous { name, rival } => said(format!("`{name}` is ambiguous")).labelled(match rival {
                Rival::Glob => "two globs bring in this name: import the one that you mean",
                Rival::OuterScope => "a glob or a macro brings in this name, and an outer scope has it too",
            }),
            TooManySupers => said("too many leading `super` keywords").labelled("the crate's root has no parent"),
            MisplacedKeyword { keyword, .. } => said(format!("`{keyword}` can only be used at the start of a path")),
            NotAModule { name } => said(format!("`{name}` is a variant, not a module")),
            MacroPath { name, .. } => {
                said(format!("cannot find `{name}` in the path of this macro")).labelled("not found")
            }
            SelfOutsideBraces => said("`self` imports are only allowed within a { } list"),
            UnnamedImport => said("imports need to be explicitly named").labelled("add `as name`"),
            NonAsciiCrate { name } => said(format!("cannot load a crate with a non-ascii name `{name}`")),
            GlobOfItself => said("cannot glob-import a module into itself"),
            GeneratedCrateShadows { name } => {
                said(format!("a macro's `extern crate` cannot shadow the crate `{name}`"))
            }
            RelativeVisibility => said("the path of a visibility must start with `crate`, `self` or `super`"),
            VisibilityInNonModule { name } => said(format!("expected module, found `{name}`")).labelled("not a module"),
            VisibilityInNonAncestor => said("visibilities can only be restricted to ancestor modules"),
            PrivateInInterface { name } => {
                said(format!("private `{name}` in public interface")).labelled("less visible than the impl")
            }
            PrivateType { name } => said(format!("type `{name}` is private")).labelled("private type"),
        }
    }
}
