//! What an import, or another path, could do for an error. Suggestions offer these candidates, and `check --fix` tries them.

mod catalogue;
mod directory;
mod habits;

use sage_ir::code::{ExprId, ExprKind, NodeSpan, PathId, PathRoot, Shape};
use sage_ir::diagnostic::{
    Diagnostic, DiagnosticKind, MacroError, NameError, PathError, TypeError, Usage, WrittenError,
};
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_resolve::{
    Db, Lookup, Meaning, Namespace, Resolved, def_info, lookup_in, module_of, node_span, resolved_body, spell_path,
    written,
};
use sage_syntax::Symbol;

pub(crate) use self::catalogue::{Candidate, Catalogue};
use crate::edit::draft::Draft;
use crate::edit::imports::{Import, ImportPlace};
use crate::lexed::Lexed;
use crate::names::gates::{attribute, either, gates_at, gates_of};
use crate::traced::Spot;

/// What an error says is lacking.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Need {
    pub item: DefId,
    pub name: Symbol,
    pub kind: NeedKind,
}

#[derive(Copy, Clone, PartialEq, Eq, Hash)]
pub(crate) enum NeedKind {
    /// The first segment of a path.
    Name {
        path: PathId,
        role: NameRole,
    },
    /// A trait with a member of that name, for this method call or this path.
    Method(ExprId),
    Member(PathId),
    /// The way to a later segment, which is no longer where the path looks for it.
    Route {
        path: PathId,
        segment: usize,
    },
}

#[derive(Copy, Clone, PartialEq, Eq, Hash)]
pub(crate) enum NameRole {
    Used(Usage),
    /// Before a `::`.
    Prefix,
    Macro(MacroKind),
    /// A type of the prelude with the wrong number of arguments, as `Result<T>` is.
    Shadowing,
}

impl Need {
    pub fn of(db: &dyn Db, item: DefId, error: &Diagnostic) -> Option<Need> {
        let resolved = resolved_body(db, item);
        let (name, kind) = match &error.kind {
            DiagnosticKind::Type(TypeError::NoMember { name, .. } | TypeError::MemberWithUnmetBounds { name, .. }) => {
                let call =
                    resolved.code.exprs.iter().find(
                        |(_, expr)| matches!(&expr.kind, ExprKind::MethodCall(call) if call.name.span == error.span),
                    );
                (
                    *name,
                    call.map(|(id, _)| NeedKind::Method(id))
                        .or_else(|| Some(NeedKind::Member(segment_at(resolved, error)?.0)))?,
                )
            }
            DiagnosticKind::Name(NameError::NotFound { usage, .. } | NameError::WrongKind { usage, .. }) => {
                of_path(db, resolved, error, NameRole::Used(*usage))?
            }
            DiagnosticKind::Name(NameError::TraitAsType) => of_path(db, resolved, error, NameRole::Used(Usage::Type))?,
            DiagnosticKind::Name(
                NameError::PrefixNotFound { .. } | NameError::UnresolvedImport { .. } | NameError::Private { .. },
            ) => of_path(db, resolved, error, NameRole::Prefix)?,
            DiagnosticKind::Macro(MacroError::NotFound { kind, .. }) => {
                of_path(db, resolved, error, NameRole::Macro(*kind))?
            }
            DiagnosticKind::Path(PathError::MacroPath { .. }) => of_path(db, resolved, error, NameRole::Prefix)?,
            DiagnosticKind::Type(TypeError::GenericCount { .. })
            | DiagnosticKind::Written(WrittenError::LifetimeCount { .. }) => {
                of_path(db, resolved, error, NameRole::Shadowing)?
            }
            _ => return None,
        };
        Some(Need { item, name, kind })
    }

    /// The module that an import would go into.
    pub fn module(self, db: &dyn Db) -> DefId {
        module_of(db, resolved_body(db, self.item).scope)
    }

    fn span(self, db: &dyn Db) -> NodeSpan {
        let code = &resolved_body(db, self.item).code;
        match self.kind {
            NeedKind::Method(call) => code[call].span,
            NeedKind::Name { path, .. } | NeedKind::Member(path) | NeedKind::Route { path, .. } => code[path].span,
        }
    }

    pub fn namespace(self) -> Namespace {
        match self.kind {
            NeedKind::Name { role: NameRole::Macro(_), .. } => Namespace::Macro,
            NeedKind::Name {
                role: NameRole::Used(Usage::Value | Usage::TuplePattern | Usage::UnitPattern), ..
            } => Namespace::Value,
            _ => Namespace::Type,
        }
    }
}

fn of_path(db: &dyn Db, resolved: &Resolved, error: &Diagnostic, role: NameRole) -> Option<(Symbol, NeedKind)> {
    let (path, segment) = segment_at(resolved, error)?;
    let (written, meanings) = (&resolved.code[path], &resolved.path(path).segments);
    let name = written.segments[segment].name.symbol;
    let is_import = matches!(resolved.code.shape, Shape::Imports(_));
    if segment > 0 || is_import {
        let is_own = |module: DefId| db.graph()[module.krate].is_editable();
        let is_lost = segment == 0 || meanings.get(segment - 1)?.def().is_some_and(is_own);
        return (is_lost && role != NameRole::Shadowing).then_some((name, NeedKind::Route { path, segment }));
    }
    let role = if written.segments.len() > 1 { NameRole::Prefix } else { role };
    let is_free = lookup_in(db, module_of(db, resolved.scope), name, Namespace::Type) == Lookup::Missing;
    let fits = match (role, meanings.first()) {
        (NameRole::Shadowing, first) => is_free && first?.def().is_some_and(|def| db.graph()[def.krate].is_std()),
        (NameRole::Macro(_), _) => true,
        (_, first) => matches!(first, Some(Meaning::Missing) | None),
    };
    (fits && written.root == PathRoot::Plain).then_some((name, NeedKind::Name { path, role }))
}

/// The segment that an error marks. For one that marks a whole path, the segment at which resolution stopped.
fn segment_at(resolved: &Resolved, error: &Diagnostic) -> Option<(PathId, usize)> {
    let paths = || resolved.code.paths.iter().filter(|(_, path)| path.span.expansion == error.span.expansion);
    let marked =
        paths().find_map(|(id, path)| Some((id, path.segments.iter().position(|it| it.name.span == error.span)?)));
    marked.or_else(|| {
        // A path's generic arguments come before it.
        paths()
            .filter_map(|(id, path)| {
                let stop = resolved.path(id).segments.len().checked_sub(1)?;
                error.span.range.contains(path.segments.get(stop)?.name.span.range.start).then_some((id, stop))
            })
            .min_by_key(|(id, _)| resolved.code[*id].span.range.start)
    })
}

/// The edit that takes a candidate for some needs. An import gets the conditions that all its users have.
pub(crate) fn draft_for(
    db: &dyn Db,
    catalogue: &Catalogue<'_>,
    needs: &[Need],
    candidate: &Candidate,
) -> Option<Draft> {
    let (mut draft, need) = (Draft::default(), needs[0]);
    if let NeedKind::Route { path, .. } = need.kind {
        let name = resolved_body(db, need.item).code[path].segments[candidate.segment].name;
        let token = written(db, node_span(db, need.item, name.span)?).filter(|it| !it.in_definition)?.range;
        let (lexed, prefix) = (Lexed::of(db, token.file), &candidate.path[..candidate.path.len() - 1]);
        if matches!(resolved_body(db, need.item).code.shape, Shape::Imports(_))
            && def_info(db, candidate.def).parent == Some(need.module(db))
        {
            draft.imports.remove(&Spot::of(db, token));
        } else {
            draft.reroute(db, &lexed, lexed.token_at(token.start)?, &spell_path(prefix, name.edition));
        }
        return Some(draft);
    }
    let around = gates_of(db, need.module(db));
    let users = needs.iter().map(|need| &gates_at(db, need.item, need.span(db)) - &around).collect();
    let import = Import { attributes: Vec::from_iter(attribute(&either(&users))), ..catalogue.import(candidate) };
    draft.imports.add(ImportPlace::of(db, need.module(db))?, import);
    Some(draft)
}
