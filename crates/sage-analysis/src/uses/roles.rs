//! What a use does with the thing that it names.

use sage_ir::code::{Code, ExprId, ExprKind, PatKind, PathId, Shape, UnaryOperator};
use sage_resolve::{Db, resolved_body};
use sage_types::{AdjustmentKind, infer};
use serde::Serialize;

use crate::names::entity::Kind;
use crate::names::occurrence::{Occurrence, Role};

#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum UseKind {
    /// Of a function, a method or a macro.
    Call,
    /// A value of the struct or variant is made, or a field is given its first value.
    Construct,
    /// In a pattern.
    Match,
    /// Assigned to or borrowed mutably, wholly or in part.
    Write,
    Import,
    /// Any other use: a value that is read, a type, a bound, the start of a path.
    Read,
}

impl UseKind {
    /// The word for it in text and in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            UseKind::Call => "call",
            UseKind::Construct => "construct",
            UseKind::Match => "match",
            UseKind::Write => "write",
            UseKind::Import => "import",
            UseKind::Read => "read",
        }
    }

    /// `named` is the kind of what the occurrence means.
    pub(crate) fn of(db: &dyn Db, occurrence: Occurrence, named: Kind) -> UseKind {
        let code = &resolved_body(db, occurrence.body).code;
        match occurrence.role {
            _ if matches!(code.shape, Shape::Imports(_)) => UseKind::Import,
            Role::Method(_) => UseKind::Call,
            Role::FieldInit(_) => UseKind::Construct,
            Role::FieldPattern(_) | Role::Binding(_) => UseKind::Match,
            Role::Field(expr) => of_place(db, occurrence, code, expr),
            Role::Segment { path, index } => match code[path].segments.len() - index {
                1 => of_path(db, occurrence, code, path, named),
                2 if named == Kind::Enum && names_variant(db, occurrence, path) => {
                    of_path(db, occurrence, code, path, Kind::Variant)
                }
                _ => UseKind::Read,
            },
            _ => UseKind::Read,
        }
    }
}

fn names_variant(db: &dyn Db, occurrence: Occurrence, path: PathId) -> bool {
    let segments = &resolved_body(db, occurrence.body).code[path].segments;
    let index = segments.len() - 1;
    let last = Occurrence { name: segments[index].name, role: Role::Segment { path, index }, ..occurrence };
    crate::names::meaning::meaning(db, last).is_ok_and(|meanings| meanings[0].kind(db) == Kind::Variant)
}

fn of_path(db: &dyn Db, occurrence: Occurrence, code: &Code, path: PathId, named: Kind) -> UseKind {
    if code.macro_calls.iter().any(|(_, call)| call.path == path) {
        return UseKind::Call;
    }
    let in_pattern = code.pats.iter().any(|(_, pattern)| match pattern.kind {
        PatKind::Path(own) | PatKind::TupleStruct { path: own, .. } | PatKind::Record { path: own, .. } => own == path,
        _ => false,
    });
    let expression = code.exprs.iter().find(|(_, expr)| match &expr.kind {
        ExprKind::Path(own) => *own == path,
        ExprKind::Record(record) => record.path == path,
        _ => false,
    });
    let is_callee =
        |id| code.exprs.iter().any(|(_, it)| matches!(it.kind, ExprKind::Call { callee, .. } if callee == id));
    match (expression, named) {
        _ if in_pattern => UseKind::Match,
        (None, _) => UseKind::Read,
        (Some(_), Kind::Struct | Kind::Union | Kind::Variant | Kind::TypeAlias) => UseKind::Construct,
        (Some((id, _)), _) if is_callee(id) => UseKind::Call,
        (Some((id, _)), Kind::Local | Kind::Parameter | Kind::Static) => of_place(db, occurrence, code, id),
        _ => UseKind::Read,
    }
}

/// Climbs from a place to the largest one that it is part of, and looks at what is done with that.
fn of_place(db: &dyn Db, occurrence: Occurrence, code: &Code, mut place: ExprId) -> UseKind {
    loop {
        let step = code.exprs.iter().find_map(|(id, expr)| match &expr.kind {
            ExprKind::Assign { target: inner, .. } | ExprKind::Reference { operand: inner, mutable: true, .. } => {
                (*inner == place).then_some(Err(true))
            }
            ExprKind::MethodCall(call) if call.receiver == place => {
                let mut adjustments = infer(db, occurrence.body).adjustments(place);
                Some(Err(adjustments.any(|it| it.kind == AdjustmentKind::Borrow { mutable: true })))
            }
            ExprKind::Field { base: inner, .. }
            | ExprKind::Index { base: inner, .. }
            | ExprKind::Paren(inner)
            | ExprKind::Unary { operator: UnaryOperator::Deref, operand: inner } => (*inner == place).then_some(Ok(id)),
            ExprKind::Tuple(parts) => {
                let is_target =
                    |it: &sage_ir::code::Expr| matches!(it.kind, ExprKind::Assign { target, .. } if target == id);
                parts.contains(&place).then(|| Err(code.exprs.iter().any(|(_, it)| is_target(it))))
            }
            _ => None,
        });
        match step {
            Some(Ok(outer)) => place = outer,
            Some(Err(true)) => return UseKind::Write,
            _ => return UseKind::Read,
        }
    }
}

impl std::fmt::Display for UseKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.as_str())
    }
}
