//! A name in scope that is spelled nearly like one that was not found. It is asked for only when an error is shown.

use sage_ir::code::Name;
use sage_ir::diagnostic::{Diagnostic, DiagnosticKind, NameError, Usage};
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefKind, Meaning, Namespace, def_info, is_visible, module_entries, nearest, resolved_body, scopes_outwards,
    std_item,
};
use sage_syntax::Symbol;

use crate::duplicates::is_in;

/// To put in the place of the error's span.
pub fn similar_name(db: &dyn Db, def: DefId, error: &Diagnostic) -> Option<Symbol> {
    let DiagnosticKind::Name(
        kind @ (NameError::NotFound { .. } | NameError::PrefixNotFound { .. } | NameError::UnresolvedImport { .. }),
    ) = &error.kind
    else {
        return None;
    };
    if !error.fixes.is_empty() {
        return None;
    }
    let resolved = resolved_body(db, def);
    let (name, module) = resolved.code.paths.iter().find_map(|(id, path)| {
        let (Meaning::Missing, before) = resolved.path(id).segments.split_last()? else { return None };
        let name = path.segments.get(before.len())?.name;
        (name.span == error.span).then(|| (name, before.last().and_then(|it| it.def())))
    })?;
    let fits = |def: DefId| match (kind, def_info(db, def).kind) {
        (NameError::NotFound { usage, .. }, found) => match usage {
            Usage::Trait => found == DefKind::Trait,
            Usage::TuplePattern | Usage::UnitPattern => is_in(found, Namespace::Value),
            Usage::Record => is_in(found, Namespace::Type),
            Usage::Type | Usage::TypeOrConstant | Usage::Value => found != DefKind::Module,
        },
        (NameError::UnresolvedImport { .. }, _) => true,
        (_, found) => is_in(found, Namespace::Type),
    };
    similar(db, resolved.scope, module, name, fits)
}

fn similar(
    db: &dyn Db,
    scope: DefId,
    module: Option<DefId>,
    name: Name,
    fits: impl Fn(DefId) -> bool,
) -> Option<Symbol> {
    let scopes: Vec<DefId> = match module {
        Some(module) => vec![module],
        None => scopes_outwards(db, scope).chain(std_item(db, scope.krate, &["std", "prelude", "v1"])).collect(),
    };
    let entries = scopes.into_iter().flat_map(|it| module_entries(db, it).list);
    let usable =
        entries.filter(|(_, _, it)| is_visible(db, it.visibility, scope) && it.meaning.def().is_some_and(&fits));
    nearest(name.symbol, usable.map(|(name, ..)| name))
}
