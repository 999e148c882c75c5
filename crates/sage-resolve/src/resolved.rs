//! An item's code with its names resolved. All spans in it are relative.

use rustc_hash::FxHashMap;
use sage_ir::code::{Code, ExprId, Name, NodeSpan, PatId, PathId};
use sage_ir::diagnostic::Diagnostic;
use sage_ir::id::DefId;
use sage_syntax::Symbol;
use smallvec::SmallVec;

use crate::def::Primitive;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolved {
    pub code: std::sync::Arc<Code>,
    /// The module or block in which the item's names are looked up.
    pub scope: DefId,
    /// The block in which a lone name is looked up instead, by the span of the name.
    pub(crate) inner_scopes: FxHashMap<NodeSpan, DefId>,
    /// One for each of `code.paths`.
    pub(crate) paths: Vec<PathResolution>,
    /// What each identifier pattern is: a `Local` (itself, or its twin in an or-pattern's first alternative), a `Def`,
    /// or `Unknown` where it may name a constant that could not be found.
    pub bindings: FxHashMap<PatId, Meaning>,
    /// The loop or labelled block that each `break` and `continue` leaves.
    pub jumps: FxHashMap<ExprId, ExprId>,
    /// Each use of a lifetime or label, and its declaration.
    pub lifetimes_and_labels: Vec<(Name, LifetimeOrLabel)>,
    /// Errors of name resolution. Those of syntax and macros are in `code`.
    pub diagnostics: Vec<Diagnostic>,
}

/// As much of a path as can be resolved without types.
///
/// It stops at the first type or trait, unless that is an enum and the next segment one of its variants. A qualified
/// path has no resolved segments. A segment that failed is the last, and is `Missing` or `Unknown`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PathResolution {
    pub segments: SmallVec<[Meaning; 1]>,
    /// What else the last segment of an import brings in, from the other namespaces.
    pub also: SmallVec<[DefId; 0]>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub enum Meaning {
    /// A struct or a variant stands for its constructor too.
    Def(DefId),
    /// The identifier pattern that declares it.
    Local(PatId),
    Generic(GenericId),
    /// `Self`, as a type or a constructor, of this impl, trait, struct, enum or union.
    SelfType(DefId),
    Primitive(Primitive),
    /// Certainly nothing. It has been reported, or follows from something that has.
    Missing,
    /// Could not tell, for this reason.
    Unknown(Symbol),
}

/// The parameter at `index` of the owner's `code.generics.parameters`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct GenericId {
    pub owner: DefId,
    pub index: u32,
}

/// Where a lifetime or a label is declared.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum LifetimeOrLabel {
    Generic(GenericId),
    /// A label, or a lifetime of a `for<…>`, in the same code.
    Here(NodeSpan),
}

impl Meaning {
    pub fn def(self) -> Option<DefId> {
        if let Meaning::Def(def) = self { Some(def) } else { None }
    }
}

impl Resolved {
    pub fn path(&self, path: PathId) -> &PathResolution {
        &self.paths[path.index()]
    }
}
