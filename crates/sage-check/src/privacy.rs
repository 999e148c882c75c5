//! Private types that reach code which may not name them.

use rustc_hash::FxHashMap;
use sage_ir::code::{ExprKind, FieldStyle, NodeSpan, PatKind, Shape};
use sage_ir::diagnostic::{Diagnostic, NameError, PathError, Role, Site};
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefInfo, DefKind, Lookup, Meaning, Namespace, Visibility, def_info, enclosing_scope, is_visible, lookup_in,
};
use sage_types::{Head, Ty, declared_type, implemented_trait};

use crate::{Errors, Subject};

/// Later places of one item with a private type are not reported.
const REPORTED_PLACES: usize = 64;

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    if !errors.is_empty() {
        return;
    }
    check_associated_type(subject, errors);
    check_constructors(subject, errors);
    check_types(subject, errors);
}

/// No expression, pattern or written type may have a type that is private, even if it does not name it.
fn check_types(Subject { db, def, code, typed, .. }: Subject<'_>, errors: &mut Errors) {
    let mut search = Search::new(db, |visibility| !is_visible(db, visibility, def));
    let written = code.types.iter().map(|(id, ty)| (ty.span, typed.written_type(id)));
    let exprs = code.exprs.iter().map(|(id, expr)| (expr.span, typed.expr(id)));
    let mut private = |(span, ty): (NodeSpan, Ty)| Some((span, search.find(ty)?));
    let mut found: Vec<_> = written.chain(exprs).filter_map(&mut private).take(REPORTED_PLACES).collect();
    if found.is_empty() {
        found.extend(code.pats.iter().map(|(id, pattern)| (pattern.span, typed.pat(id))).find_map(private));
    }
    for &(span, hidden) in &found {
        let is_around = |outer: NodeSpan| {
            outer != span
                && outer.expansion == span.expansion
                && outer.range.start <= span.range.start
                && span.range.end <= outer.range.end
        };
        if !found.iter().any(|(outer, _)| is_around(*outer)) {
            let error = Diagnostic::new(PathError::PrivateType { name: def_info(db, hidden).name }, span);
            errors.push(error.with_label(Role::Definition, Site::NameOf(hidden)));
        }
    }
}

/// An impl's associated type may hold nothing that is less visible than everything in the impl's header.
fn check_associated_type(Subject { db, def, code, .. }: Subject<'_>, errors: &mut Errors) {
    let (Shape::TypeAlias { ty: Some(_), .. }, Some(owner)) = (&code.shape, def_info(db, def).parent) else { return };
    if def_info(db, owner).kind != DefKind::Impl {
        return;
    }
    let Some(header) = implemented_trait(db, owner).filter(|header| !header.has_unknown()) else { return };
    let is_leaked = |visibility| {
        let Visibility::Within(module) = visibility else { return false };
        let is_as_narrow = |part| matches!(part, Visibility::Within(inner) if is_visible(db, visibility, inner));
        module.krate == def.krate
            && Search { with_projections: true, ..Search::new(db, is_as_narrow) }.find(header).is_none()
    };
    if let Some(hidden) =
        (Search { with_projections: true, ..Search::new(db, is_leaked) }).find(*declared_type(db, def))
    {
        let error = Diagnostic::new(PathError::PrivateInInterface { name: def_info(db, hidden).name }, code.head);
        errors.push(error.with_label(Role::Definition, Site::NameOf(hidden)));
    }
}

/// `Self(…)` is as private as the constructor that it stands for.
fn check_constructors(Subject { db, def, code, resolved, typed }: Subject<'_>, errors: &mut Errors) {
    for (id, path) in code.paths.iter().filter(|(_, path)| path.segments.len() == 1) {
        let is_record = || {
            code.exprs.iter().any(|(_, expr)| matches!(&expr.kind, ExprKind::Record(record) if record.path == id))
                || code
                    .pats
                    .iter()
                    .any(|(_, pattern)| matches!(pattern.kind, PatKind::Record { path, .. } if path == id))
        };
        if let [Meaning::SelfType(_)] = resolved.path(id).segments[..]
            && let Some(structure) = typed.path(id)
            && let DefInfo { kind: DefKind::Struct(FieldStyle::Tuple), name, .. } = *def_info(db, structure)
            && let Lookup::Found(constructor) = lookup_in(db, enclosing_scope(db, structure), name, Namespace::Value)
            && !is_visible(db, constructor.visibility, def)
            && !is_record()
        {
            errors.push(Diagnostic::new(NameError::Private { name }, path.span));
        }
    }
}

/// Looks through terms for a type or a trait whose visibility `is_wanted`. Those of std are passed over: its macros
/// may use its private ones.
struct Search<'db, Test> {
    db: &'db dyn Db,
    is_wanted: Test,
    /// Whether an associated type counts as its trait.
    with_projections: bool,
    known: FxHashMap<Ty, Option<DefId>>,
}

impl<'db, Test: Fn(Visibility) -> bool> Search<'db, Test> {
    fn new(db: &'db dyn Db, is_wanted: Test) -> Self {
        Search { db, is_wanted, with_projections: false, known: FxHashMap::default() }
    }

    fn find(&mut self, ty: Ty) -> Option<DefId> {
        let named = match ty.head() {
            Head::Adt(def) | Head::Implements(def) => Some(def),
            Head::Projection(member) if self.with_projections => def_info(self.db, member).parent,
            Head::Closure(_) | Head::Future(_) | Head::Opaque { .. } => return None,
            _ if ty.arguments().is_empty() => return None,
            _ => None,
        };
        if let Some(known) = self.known.get(&ty) {
            return *known;
        }
        let own = named
            .filter(|def| !self.db.graph()[def.krate].is_std() && (self.is_wanted)(def_info(self.db, *def).visibility));
        let found = own.or_else(|| ty.arguments().iter().find_map(|part| self.find(*part)));
        self.known.insert(ty, found);
        found
    }
}
