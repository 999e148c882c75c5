//! What a use does with the thing that it names.

use sage_ir::code::{Code, ExprId, ExprKind, PatKind, PathId, Shape, UnaryOperator};
use sage_ir::id::DefId;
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
}

/// Tells the kinds of uses. It keeps a table of the last body asked about, so uses should come body by body.
pub(crate) struct Kinds<'db> {
    db: &'db dyn Db,
    last: Option<Users<'db>>,
}

/// What holds each path and each expression of a body, as far as that decides the kind of a use.
struct Users<'db> {
    body: DefId,
    code: &'db Code,
    of_path: Vec<Option<PathUser>>,
    of_expr: Vec<Option<ExprId>>,
}

#[derive(Copy, Clone)]
enum PathUser {
    MacroCall,
    Pattern,
    Expr(ExprId),
}

impl<'db> Kinds<'db> {
    pub fn new(db: &'db dyn Db) -> Kinds<'db> {
        Kinds { db, last: None }
    }

    /// `named` is the kind of what the occurrence means.
    pub fn of(&mut self, occurrence: Occurrence, named: Kind) -> UseKind {
        let db = self.db;
        self.last.take_if(|last| last.body != occurrence.body);
        let users = self.last.get_or_insert_with(|| Users::of(db, occurrence.body));
        match occurrence.role {
            _ if matches!(users.code.shape, Shape::Imports(_)) => UseKind::Import,
            Role::Method(_) => UseKind::Call,
            Role::FieldInit(_) => UseKind::Construct,
            Role::FieldPattern(_) | Role::Binding(_) => UseKind::Match,
            Role::Field(expr) => users.of_place(db, expr),
            Role::Segment { path, index } => match users.code[path].segments.len() - index {
                1 => users.of_path(db, path, named),
                2 if named == Kind::Enum && names_variant(db, occurrence, path) => {
                    users.of_path(db, path, Kind::Variant)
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

impl<'db> Users<'db> {
    fn of(db: &'db dyn Db, body: DefId) -> Users<'db> {
        let code = &*resolved_body(db, body).code;
        let (mut of_path, mut of_expr) = (vec![None; code.paths.len()], vec![None; code.exprs.len()]);
        for (id, expr) in code.exprs.iter() {
            match &expr.kind {
                ExprKind::Path(path) => of_path[path.index()] = Some(PathUser::Expr(id)),
                ExprKind::Record(record) => of_path[record.path.index()] = Some(PathUser::Expr(id)),
                ExprKind::Call { callee: inner, .. }
                | ExprKind::Assign { target: inner, .. }
                | ExprKind::Reference { operand: inner, mutable: true, .. }
                | ExprKind::Field { base: inner, .. }
                | ExprKind::Index { base: inner, .. }
                | ExprKind::Paren(inner)
                | ExprKind::Unary { operator: UnaryOperator::Deref, operand: inner } => {
                    of_expr[inner.index()] = Some(id)
                }
                ExprKind::MethodCall(call) => of_expr[call.receiver.index()] = Some(id),
                ExprKind::Tuple(parts) => parts.iter().for_each(|part| of_expr[part.index()] = Some(id)),
                _ => {}
            }
        }
        for (_, pattern) in code.pats.iter() {
            if let PatKind::Path(path) | PatKind::TupleStruct { path, .. } | PatKind::Record { path, .. } = pattern.kind
            {
                of_path[path.index()] = Some(PathUser::Pattern);
            }
        }
        code.macro_calls.iter().for_each(|(_, call)| of_path[call.path.index()] = Some(PathUser::MacroCall));
        Users { body, code, of_path, of_expr }
    }

    fn user(&self, expr: ExprId) -> Option<(ExprId, &'db ExprKind)> {
        self.of_expr[expr.index()].map(|user| (user, &self.code[user].kind))
    }

    fn of_path(&self, db: &dyn Db, path: PathId, named: Kind) -> UseKind {
        let expr = match self.of_path[path.index()] {
            None => return UseKind::Read,
            Some(PathUser::MacroCall) => return UseKind::Call,
            Some(PathUser::Pattern) => return UseKind::Match,
            Some(PathUser::Expr(expr)) => expr,
        };
        match named {
            Kind::Struct | Kind::Union | Kind::Variant | Kind::TypeAlias => UseKind::Construct,
            _ if matches!(self.user(expr), Some((_, ExprKind::Call { .. }))) => UseKind::Call,
            Kind::Local | Kind::Parameter | Kind::Static => self.of_place(db, expr),
            _ => UseKind::Read,
        }
    }

    /// Climbs from a place to the largest one that it is part of, and looks at what is done with that.
    fn of_place(&self, db: &dyn Db, mut place: ExprId) -> UseKind {
        let is_written = loop {
            match self.user(place) {
                None | Some((_, ExprKind::Call { .. })) => break false,
                Some((_, ExprKind::Assign { .. } | ExprKind::Reference { .. })) => break true,
                Some((_, ExprKind::MethodCall(_))) => {
                    let mut adjustments = infer(db, self.body).adjustments(place);
                    break adjustments.any(|it| it.kind == AdjustmentKind::Borrow { mutable: true });
                }
                Some((tuple, ExprKind::Tuple(_))) => {
                    break matches!(self.user(tuple), Some((_, ExprKind::Assign { .. })));
                }
                Some((outer, _)) => place = outer,
            }
        };
        if is_written { UseKind::Write } else { UseKind::Read }
    }
}

impl std::fmt::Display for UseKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.as_str())
    }
}
