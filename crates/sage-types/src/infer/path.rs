//! Paths in expressions and patterns.

use sage_ir::code::{ExprId, FieldStyle, GenericArgs, Name, NodeSpan, PathId, PathRoot, Segment};
use sage_ir::diagnostic::{Diagnostic, FormError, Noun, TypeError};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, GenericId, Meaning, members};
use sage_syntax::Edition;

use super::obligations::Cause;
use super::{Inferer, Reason};
use crate::body::Target;
use crate::instance::Instance;
use crate::item::{declared_type, is_as_written, is_value, predicates};
use crate::lookup::Probe;
use crate::lower::{Omitted, whole_meaning};
use crate::ty::{Arguments, Head, Ty};

impl Inferer<'_> {
    /// The type of the value that a path names, and the item that it is. `expr` is the path as an expression.
    pub(super) fn value_path(&mut self, id: PathId, expr: Option<ExprId>) -> (Ty, Option<DefId>) {
        let path = &self.code[id];
        let Some(last) = path.segments.last() else { return (Ty::UNKNOWN, None) };
        let found = match whole_meaning(self.resolved, id) {
            Some(Meaning::Local(pattern)) => return (self.body.pat(pattern), None),
            Some(Meaning::Generic(generic)) => return (self.const_parameter_type(generic), None),
            Some(Meaning::Def(def)) => {
                let arguments = self.item_arguments(id, def);
                self.require_bounds(def, &arguments, path.span, expr);
                Some((self.item_type(def, &arguments), def))
            }
            Some(Meaning::SelfType(owner)) => {
                let ty = self.solver.normalise(*declared_type(self.db, owner));
                let has_constructor = |def: &DefId| {
                    matches!(self.solver.items.info(*def).kind, DefKind::Struct(FieldStyle::Tuple | FieldStyle::Unit))
                };
                let def = ty.definition().filter(has_constructor);
                if def.is_none() {
                    self.report_about(&[ty], Diagnostic::new(FormError::SelfConstructor, path.span));
                }
                def.map(|def| (self.item_type(def, ty.arguments()), def))
            }
            Some(_) => {
                self.lower(|lowerer| lowerer.visit_arguments(last.args.as_deref()));
                None
            }
            None => self.relative_path(id, last, expr),
        };
        self.body.paths[id.index()] = found.map(|(_, def)| def);
        found.map_or((Ty::UNKNOWN, None), |(ty, def)| (ty, Some(def)))
    }

    /// The type that the path of a struct literal or pattern names, and the struct, union or variant with the fields.
    pub(super) fn record_path(&mut self, id: PathId, expr: Option<ExprId>) -> Option<(Ty, DefId)> {
        let found = self.record_owner(id, expr);
        self.body.paths[id.index()] = found.map(|(_, def)| def);
        found
    }

    fn record_owner(&mut self, id: PathId, expr: Option<ExprId>) -> Option<(Ty, DefId)> {
        let (db, path) = (self.db, &self.code[id]);
        let last = path.segments.last()?;
        let ty = match whole_meaning(self.resolved, id) {
            Some(Meaning::Def(def)) if matches!(self.solver.items.info(def).kind, DefKind::Variant(_)) => {
                let arguments = self.item_arguments(id, def);
                self.require_bounds(def, &arguments, path.span, expr);
                return Some((declared_type(db, def).substitute(&arguments), def));
            }
            None if !matches!(path.root, PathRoot::Qualified { as_trait: Some(_), .. }) || path.segments.len() > 1 => {
                let owner = self.path_prefix(id, path.segments.len() - 1);
                if let Some(variant) = self.variant(owner, last) {
                    return Some((owner, variant));
                }
                if owner
                    .definition()
                    .is_some_and(|def| self.solver.items.info(def).kind == DefKind::Enum && members(db, def).complete)
                    && !matches!(self.resolved.path(id).segments[..], [Meaning::SelfType(_)])
                {
                    self.report_no_member(owner, last.name, false, false);
                    return None;
                }
                self.path_prefix(id, path.segments.len())
            }
            _ => self.path_prefix(id, path.segments.len()),
        };
        match ty.head() {
            Head::Adt(def) if self.solver.items.info(def).kind != DefKind::Enum => {
                self.require_bounds(def, ty.arguments(), path.span, expr);
                return Some((ty, def));
            }
            _ if ty.is_open() || self.is_reported_by_name(path.span) => {}
            _ => _ = self.report_about(&[ty], Diagnostic::new(FormError::NotARecord { ty: self.show(ty) }, path.span)),
        }
        None
    }

    /// Whether name resolution has found fault with a name within `span`.
    pub(super) fn is_reported_by_name(&self, span: NodeSpan) -> bool {
        let is_inside = |other: NodeSpan| {
            other.expansion == span.expansion && (span.range.start..span.range.end).contains(&other.range.start)
        };
        self.resolved.diagnostics.iter().any(|error| is_inside(error.span))
    }

    /// The type of a function or const of an impl or trait, whose own arguments are written or inferred.
    pub(super) fn member(
        &mut self,
        def: DefId,
        owner_arguments: &[Ty],
        name: Name,
        written: Option<&GenericArgs>,
        expr: Option<ExprId>,
    ) -> Ty {
        let mut arguments = match written.is_none() && self.solver.items.generics(def).parameters.is_empty() {
            true => owner_arguments.into(),
            false => self.lower(|it| it.arguments(def, name, written, owner_arguments, Omitted::Inferred)),
        };
        self.normalise_all(&mut arguments[owner_arguments.len()..]);
        self.note_target(name.span, Target::Item(Instance::new(def, &arguments)));
        self.require_bounds(def, &arguments, name.span, expr);
        self.item_type(def, &arguments)
    }

    pub(super) fn item_type(&mut self, def: DefId, arguments: &[Ty]) -> Ty {
        match self.solver.items.info(def).kind {
            DefKind::Function | DefKind::Struct(FieldStyle::Tuple) | DefKind::Variant(FieldStyle::Tuple) => {
                Ty::new(Head::Function(def), arguments)
            }
            DefKind::Const | DefKind::Static if !is_as_written(self.db, def) => Ty::UNKNOWN,
            DefKind::Const
            | DefKind::Static
            | DefKind::Struct(FieldStyle::Unit)
            | DefKind::Variant(FieldStyle::Unit) => self.solver.instantiate(*declared_type(self.db, def), arguments),
            _ => Ty::UNKNOWN,
        }
    }

    fn require_bounds(&mut self, def: DefId, arguments: &[Ty], span: NodeSpan, expr: Option<ExprId>) {
        let (db, own) = (self.db, self.solver.items.generics(def));
        let (of_trait, of_parent) = match own.parent {
            Some(trait_) if own.in_trait => {
                (Some(Ty::implements(trait_, &self.solver.items.generics(trait_).identity(db))), &[][..])
            }
            Some(parent) if own.parent_count > 0 => (None, predicates(db, parent, self.solver.items.generics(parent))),
            _ => (None, &[][..]),
        };
        self.obligations.adopt(&mut self.solver, Cause::derived());
        for &template in of_trait.iter().chain(of_parent).chain(predicates(db, def, own)) {
            if !self.solver.is_trivial(template, arguments) {
                let goal = self.solver.instantiate(template, arguments);
                self.require(goal, span, expr.map_or(Reason::Other, |expr| Reason::Bound { expr, def, template }));
            }
        }
    }

    /// Of an item that name resolution found. A variant's may be written on it or on its enum.
    fn item_arguments(&mut self, id: PathId, def: DefId) -> Arguments {
        let own = self.solver.items.generics(def);
        let (owner, segment) = match (own.parent, &self.code[id].segments[..]) {
            (Some(parent), [.., before, last]) if last.args.is_none() => (parent, before),
            (parent, [.., last]) => (parent.unwrap_or(def), last),
            (_, []) => return Arguments::new(),
        };
        if own.count() == 0 && segment.args.is_none() {
            return Arguments::new();
        }
        let mut arguments = self.lower(|lowerer| lowerer.segment_arguments(owner, segment, &[], Omitted::Inferred));
        self.normalise_all(&mut arguments);
        arguments
    }

    /// A path whose last segment follows a type or a trait.
    fn relative_path(&mut self, id: PathId, last: &Segment, expr: Option<ExprId>) -> Option<(Ty, DefId)> {
        let (path, meanings) = (&self.code[id], &self.resolved.path(id).segments);
        let before = path.segments.len() - 1;
        match (path.root, meanings.last()) {
            (PathRoot::Qualified { ty, as_trait: Some(trait_path) }, _) if before == 0 => {
                let subject = self.written_type(ty);
                let reference = self.lower(|lowerer| lowerer.trait_reference(trait_path, subject));
                let reference = self.solver.normalise(reference);
                let trait_ = reference.definition().filter(|trait_| !trait_.is_root())?;
                let found = self.trait_member(trait_, reference.arguments(), last, expr);
                return found.or_else(|| self.report_not_in_trait(trait_, last.name, false));
            }
            (_, Some(&Meaning::Def(trait_)))
                if meanings.len() == before && self.solver.items.info(trait_).kind == DefKind::Trait =>
            {
                let (subject, segment) = (self.fresh(), &path.segments[before - 1]);
                let mut arguments =
                    self.lower(|it| it.segment_arguments(trait_, segment, &[subject], Omitted::Inferred));
                self.normalise_all(&mut arguments);
                let found = self.trait_member(trait_, &arguments, last, expr);
                if found.is_some() || segment.name.edition >= Edition::E2021 {
                    return found.or_else(|| {
                        self.report_not_in_trait(trait_, Name { span: segment.name.span, ..last.name }, true)
                    });
                }
                // In older editions the trait may stand for its `dyn` type.
                let object = self.lower(|lowerer| lowerer.bare_object(Ty::implements(trait_, &arguments), segment));
                return self.type_member(object, last, expr);
            }
            _ => {}
        }
        let owner = self.path_prefix(id, before);
        let Some(variant) = self.variant(owner, last) else { return self.type_member(owner, last, expr) };
        let has_braces = self.solver.items.info(variant).kind == DefKind::Variant(FieldStyle::Record);
        if has_braces && expr.is_some() && !self.is_reported_by_name(path.span) {
            self.report(Diagnostic::new(
                FormError::NotAUnit { noun: Noun::Variant, name: last.name.symbol },
                path.span,
            ));
        }
        self.require_bounds(variant, owner.arguments(), path.span, expr);
        Some((self.item_type(variant, owner.arguments()), variant))
    }

    fn path_prefix(&mut self, id: PathId, end: usize) -> Ty {
        let ty = self.lower(|lowerer| lowerer.path_type(id, end, Omitted::Inferred));
        let ty = self.solver.normalise(ty);
        self.settled(ty)
    }

    fn variant(&mut self, owner: Ty, segment: &Segment) -> Option<DefId> {
        let def = owner.definition().filter(|&def| self.solver.items.info(def).kind == DefKind::Enum)?;
        let variant = members(self.db, def).list.iter().find(|member| member.name == segment.name.symbol)?.def;
        self.note_target(segment.name.span, Target::Item(Instance::new(variant, owner.arguments())));
        Some(variant)
    }

    fn type_member(&mut self, owner: Ty, last: &Segment, expr: Option<ExprId>) -> Option<(Ty, DefId)> {
        let found = Probe::new(&mut self.solver, self.def, self.scope, last.name).path(owner);
        let Some(pick) = self.accept(found, owner, last.name, false) else {
            self.lower(|lowerer| lowerer.visit_arguments(last.args.as_deref()));
            return None;
        };
        Some((self.member(pick.def, &pick.arguments, last.name, last.args.as_deref(), expr), pick.def))
    }

    fn trait_member(
        &mut self,
        trait_: DefId,
        arguments: &[Ty],
        last: &Segment,
        expr: Option<ExprId>,
    ) -> Option<(Ty, DefId)> {
        let def = members(self.db, trait_).list.iter().find(|it| it.name == last.name.symbol && is_value(it))?.def;
        Some((self.member(def, arguments, last.name, last.args.as_deref(), expr), def))
    }

    fn report_not_in_trait<T>(&mut self, trait_: DefId, name: Name, is_bare: bool) -> Option<T> {
        if members(self.db, trait_).complete {
            let trait_ = self.solver.items.info(trait_).name;
            self.report(Diagnostic::new(TypeError::NoValueInTrait { name: name.symbol, trait_, is_bare }, name.span));
        }
        None
    }

    fn const_parameter_type(&self, generic: GenericId) -> Ty {
        let owner = self.solver.items.generics(generic.owner);
        owner
            .position_of_written(generic.index)
            .and_then(|position| owner.parameters[position].constant)
            .unwrap_or_default()
    }

    fn normalise_all(&mut self, types: &mut [Ty]) {
        types.iter_mut().for_each(|ty| *ty = self.solver.normalise(*ty));
    }
}
