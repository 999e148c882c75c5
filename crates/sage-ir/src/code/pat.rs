//! Patterns.

use sage_syntax::Edition;

use super::{ExprId, MacroCallId, Name, NodeSpan, PatId, PathId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pat {
    pub kind: PatKind,
    pub span: NodeSpan,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatKind {
    Error,
    Wildcard,
    /// `..`, in a tuple or a slice.
    Rest,
    /// A lone identifier: a new variable, unless it names a constant, a unit struct or a unit variant.
    Ident {
        name: Name,
        by_reference: bool,
        mutable: bool,
        subpattern: Option<PatId>,
    },
    Path(PathId),
    /// A literal, a negated one, or a `const` block.
    Value(ExprId),
    /// Each end is a literal, a negated one or a path.
    Range {
        start: Option<ExprId>,
        end: Option<ExprId>,
        inclusive: bool,
    },
    Paren(PatId),
    Reference {
        inner: PatId,
        mutable: bool,
        edition: Edition,
    },
    Box(PatId),
    Tuple(Box<[PatId]>),
    Slice(Box<[PatId]>),
    Or(Box<[PatId]>),
    TupleStruct {
        path: PathId,
        fields: Box<[PatId]>,
    },
    Record {
        path: PathId,
        fields: Box<[FieldPat]>,
        has_rest: bool,
    },
    Macro {
        call: MacroCallId,
        output: Option<PatId>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPat {
    pub name: Name,
    pub pattern: PatId,
    pub shorthand: bool,
    pub span: NodeSpan,
}

impl PatKind {
    /// Visits each pattern that stands directly in this one.
    pub fn for_each_child(&self, visit: impl FnMut(PatId)) {
        use PatKind::*;
        match self {
            Error | Wildcard | Rest | Path(_) | Value(_) | Range { .. } => {}
            Ident { subpattern: inner, .. } | Macro { output: inner, .. } => inner.iter().copied().for_each(visit),
            Paren(inner) | Reference { inner, .. } | Box(inner) => [*inner].into_iter().for_each(visit),
            Tuple(all) | Slice(all) | Or(all) | TupleStruct { fields: all, .. } => all.iter().copied().for_each(visit),
            Record { fields, .. } => fields.iter().map(|field| field.pattern).for_each(visit),
        }
    }
}

impl super::Code {
    /// Where the `..` is among the elements of a tuple or a slice.
    pub fn rest_position(&self, elements: &[PatId]) -> Option<usize> {
        elements.iter().position(|element| {
            let mut id = *element;
            while let PatKind::Ident { subpattern: Some(inner), .. } | PatKind::Macro { output: Some(inner), .. } =
                self[id].kind
            {
                id = inner;
            }
            self[id].kind == PatKind::Rest
        })
    }
}
