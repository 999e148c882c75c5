//! The code of one item: its signature and perhaps its body, in arenas, with cfgs applied and macros expanded.
//!
//! Nested items are not part of it. Nothing is desugared. Every span is relative.

mod arena;
mod assembly;
mod expr;
mod pat;
mod shape;
mod spelling;
mod ty;

pub use arena::{Arena, Id};
pub use assembly::*;
pub use expr::*;
pub use pat::*;
use sage_syntax::{Edition, Mark, Symbol, SyntaxKind, Token};
use serde::{Deserialize, Serialize};
pub use shape::*;
pub use spelling::*;
pub use ty::*;

use crate::diagnostic::{DiagnosticKind, Fault, Faults, MacroError, PathError};
use crate::host::MacroKind;
use crate::id::CallKey;
use crate::span::RelativeSpan;
use crate::tokens::SimplePath;

pub type ExprId = Id<Expr>;
pub type PatId = Id<Pat>;
pub type TypeId = Id<Type>;
pub type PathId = Id<Path>;
pub type MacroCallId = Id<MacroCall>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    /// The name that the item declares.
    pub name: Option<Name>,
    /// From the visibility or first keyword to the end of the signature: what rustc marks for the item as a whole.
    pub head: NodeSpan,
    pub generics: Generics,
    pub shape: Shape,
    pub exprs: Arena<Expr>,
    pub pats: Arena<Pat>,
    pub types: Arena<Type>,
    pub paths: Arena<Path>,
    /// Every macro named in the item, its own attributes and derives included.
    pub macro_calls: Arena<MacroCall>,
    /// The attributes on its fields, variants, parameters, statements and the like that are not built in.
    pub attributes: Vec<(SimplePath, NodeSpan)>,
    /// Its parts that have attributes or doc comments, outer parts first. The item itself is not among them.
    pub annotated: Vec<Annotated>,
    pub spellings: Vec<Spelling>,
    /// Parts that a cfg turned off, each with its condition as written.
    pub inactive: Vec<(NodeSpan, String)>,
    /// Syntax errors, errors that macros reported, and the calls that could not be expanded.
    pub faults: Faults,
    /// Whether a syntax error or a limit makes a guess of part of it.
    pub is_broken: bool,
    /// What rustc rejects in the form of its macros' output.
    pub mistakes: Vec<(sage_syntax::Mistake, NodeSpan)>,
}

/// A field, variant, parameter, statement, arm, expression or block, with its attributes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotated {
    /// From its first attribute.
    pub node: NodeSpan,
    pub kind: SyntaxKind,
    /// As written, in the coordinates of `node`. Those of a block or a `match` may be inner ones.
    pub attributes: Box<[Token]>,
    /// False if a cfg among them turns it off.
    pub is_active: bool,
}

/// Where a node is: relative to its item, or to the text of the expansion that it belongs to.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeSpan {
    /// The call whose output holds the node.
    pub expansion: Option<MacroCallId>,
    pub range: RelativeSpan,
}

/// An identifier, lifetime, label or tuple index, as written.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub symbol: Symbol,
    pub mark: Mark,
    pub edition: Edition,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MacroCall {
    pub key: CallKey,
    pub kind: MacroKind,
    pub path: PathId,
    pub span: NodeSpan,
    /// Why there is no output, where there should be some.
    pub failure: Option<String>,
}

impl Code {
    /// Whether it is surely what rustc would see: no syntax error, no limit and no macro's error is in it.
    pub fn is_sound(&self) -> bool {
        !self.is_broken && self.faults.diagnostics.is_empty()
    }

    /// What a macro call expands to, through nested calls. Any other expression is itself.
    pub fn expanded(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Macro { output: Some(output), .. } = self[id].kind {
            id = output;
        }
        id
    }

    /// The expression inside any parentheses and macro calls.
    pub fn unwrapped(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } = self[id].kind {
            id = inner;
        }
        id
    }

    pub fn span_of_argument(&self, argument: &GenericArg) -> NodeSpan {
        match *argument {
            GenericArg::Lifetime(name) => name.span,
            GenericArg::Type(ty) => self[ty].span,
            GenericArg::Const(value) => self[value].span,
        }
    }

    /// The head up to the end of the name. Whoever wrote this declared the item.
    pub fn start(&self) -> NodeSpan {
        let end = self.name.map_or(self.head.range.end, |name| name.span.range.end);
        NodeSpan { range: (self.head.range.start..end).into(), ..self.head }
    }

    /// Where rustc marks the fault of a call: at its path if the macro is not found, and else at `span`.
    pub fn span_of_fault(&self, call: MacroCallId, fault: &Fault, span: NodeSpan) -> NodeSpan {
        let (Fault::Error(kind), path) = (fault, &self[self[call].path]) else { return span };
        match **kind {
            DiagnosticKind::Macro(MacroError::NotFound { .. }) => path.span,
            DiagnosticKind::Path(PathError::MacroPath { segment, .. }) => {
                path.segments.get(segment).map_or(path.span, |segment| segment.name.span)
            }
            _ => span,
        }
    }
}

macro_rules! index_by {
    ($($node:ident in $field:ident),*) => {$(
        impl std::ops::Index<Id<$node>> for Code {
            type Output = $node;

            fn index(&self, id: Id<$node>) -> &$node {
                &self.$field[id]
            }
        }
    )*};
}

index_by!(Expr in exprs, Pat in pats, Type in types, Path in paths, MacroCall in macro_calls);
