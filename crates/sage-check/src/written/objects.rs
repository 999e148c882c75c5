//! `dyn` types: their lifetimes, and whether their traits allow them.

use rustc_hash::FxHashSet;
use sage_ir::code::{
    Bound, Constraint, GenericArg, GenericArgs, NodeSpan, PathId, Shape, SpellingKind, TypeId, TypeKind,
};
use sage_ir::diagnostic::{Diagnostic, DiagnosticKind, Edit, FixKind, NameError, ObjectError};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info};
use sage_syntax::{Edition, sym};
use sage_types::{
    AdjustmentKind, Flags, Head, Region, Ty, declared_type, dyn_incompatibility, generics,
    implied_bounds_with_lifetimes, predicates_with_lifetimes,
};

use super::Checker;
use super::walk::Position;
use crate::Subject;

impl<'db> Checker<'_, 'db> {
    pub(super) fn object(&mut self, id: TypeId, bounds: &[Bound], position: Position<'db>) {
        let Subject { code, typed, .. } = self.subject;
        let mut lifetimes =
            bounds.iter().filter_map(|it| if let Bound::Lifetime(name) = it { Some(name) } else { None });
        match (lifetimes.next(), lifetimes.next()) {
            (_, Some(second)) => self.report(ObjectError::SeveralLifetimes, second.span),
            // The lifetimes of a function do not count if they are late bound.
            (None, _) if !matches!(code.shape, Shape::Function(_)) && self.has_ambiguous_lifetime(bounds) => {
                self.report(ObjectError::AmbiguousLifetime, code[id].span)
            }
            _ => {}
        }
        let segments = trait_paths(bounds).filter_map(|path| code[path].segments.last());
        let constraints = segments.filter_map(|segment| segment.args.as_deref()).flat_map(|args| &args.constraints);
        let mut bound = FxHashSet::default();
        for Constraint { name, equals, .. } in constraints {
            if equals.is_none() {
                self.report(ObjectError::BoundOnAssociatedType, name.span);
            } else if !bound.insert(name.symbol) && trait_paths(bounds).count() == 1 {
                self.report(ObjectError::RepeatedBinding { name: name.symbol }, name.span);
            }
        }
        if position.is_well_formed {
            let path = trait_paths(bounds).next().filter(|_| !position.is_signature);
            self.report_incompatible(typed.written_type(id), path.map_or(code[id].span, |path| code[path].span));
        }
    }

    /// `A + B` and `for<'a> A<'a>`. A lone trait has been reported as a name of the wrong kind.
    pub(super) fn objects_without_keyword(&mut self) {
        for spelling in &self.subject.code.spellings {
            if matches!(spelling.kind, SpellingKind::BareObject(edition) if edition >= Edition::E2021) {
                let error = Diagnostic::new(NameError::TraitAsType, spelling.span);
                self.errors.push(error.with_fix(FixKind::AddDyn, Edit::before(spelling.span, "dyn ")));
            }
        }
    }

    /// A trait without `dyn`, or an alias, whose own value is not checked.
    pub(super) fn objects_behind_path(&mut self, id: TypeId, path: PathId, position: Position<'db>) {
        let Subject { db, code, resolved, typed, .. } = self.subject;
        let (ty, span) = (typed.written_type(id), code[id].span);
        let named = resolved.path(path).segments.last().and_then(|meaning| meaning.def());
        let Some(def) = named.filter(|_| position.is_well_formed && ty.has(Flags::BINDER)) else { return };
        match def_info(db, def).kind {
            DefKind::Trait => _ = self.report_incompatible(ty, span),
            DefKind::TypeAlias => {
                _ = declared_type(db, def).any(Flags::BINDER, &mut |it| self.report_incompatible(it, span))
            }
            _ => {}
        }
    }

    /// A value may be coerced to a type that another item writes.
    pub(super) fn coercions_to_objects(&mut self) {
        let Subject { code, typed, .. } = self.subject;
        if self.errors.iter().any(|error| matches!(error.kind, DiagnosticKind::Object(_))) {
            return;
        }
        for (expr, adjustment) in typed.all_adjustments() {
            if adjustment.kind == AdjustmentKind::Unsize
                && adjustment.ty.any(Flags::BINDER, &mut |part| self.report_incompatible(part, code[*expr].span))
            {
                return;
            }
        }
    }

    /// In a signature, a `dyn` among the arguments of `def` must get its lifetime from there.
    pub(super) fn object_defaults(&mut self, def: DefId, written: &GenericArgs) {
        let Subject { db, code, .. } = self.subject;
        let own = generics(db, def);
        if own.lifetimes == 0 || own.parent.is_some() {
            return;
        }
        let types = written.args.iter().filter(|argument| !matches!(argument, GenericArg::Lifetime(_)));
        let positions = (0..own.parameters.len()).filter(|&position| own.parameters[position].written.is_some());
        for (argument, position) in types.zip(positions) {
            if let GenericArg::Type(ty) = *argument
                && self.lacks_lifetime(ty)
                && outlived_by(predicates_with_lifetimes(db, def), own.own(position)).len() > 1
            {
                self.report(ObjectError::NoDefaultLifetime, code[ty].span);
            }
        }
        for ty in written.constraints.iter().filter_map(|constraint| constraint.equals) {
            if self.lacks_lifetime(ty) {
                self.report(ObjectError::NoDefaultLifetime, code[ty].span);
            }
        }
    }

    /// Whether it is a `dyn` that neither says what it outlives nor has that from its traits.
    fn lacks_lifetime(&self, id: TypeId) -> bool {
        let TypeKind::Dyn(bounds) = &self.subject.code[id].kind else { return false };
        !bounds.iter().any(|bound| matches!(bound, Bound::Lifetime(_)))
            && !self.subject.typed.written_type(id).has_unknown()
            && trait_paths(bounds).all(|path| self.outlived_by_trait(path).is_empty())
    }

    fn has_ambiguous_lifetime(&self, bounds: &[Bound]) -> bool {
        trait_paths(bounds).any(|path| {
            let outlived = self.outlived_by_trait(path);
            let written = self.subject.code[path].segments.last().and_then(|segment| segment.args.as_deref());
            let name = |region: &Region| match (*region, written) {
                (Region::Parameter(index), Some(written)) => match written.args.get(usize::from(index))? {
                    GenericArg::Lifetime(name) if name.symbol != sym::STATIC_LIFETIME => Some(name.symbol),
                    _ => None,
                },
                _ => None,
            };
            let names: Vec<_> = outlived.iter().map(name).collect::<Option<_>>().unwrap_or_default();
            names.windows(2).any(|pair| pair[0] != pair[1])
        })
    }

    fn outlived_by_trait(&self, path: PathId) -> Vec<Region> {
        let Subject { db, resolved, .. } = self.subject;
        match resolved.path(path).segments.last().and_then(|meaning| meaning.def()) {
            Some(def) if def_info(db, def).kind == DefKind::Trait => {
                outlived_by(implied_bounds_with_lifetimes(db, def), generics(db, def).own(0))
            }
            _ => Vec::new(),
        }
    }

    /// Also says whether it was.
    fn report_incompatible(&mut self, ty: Ty, span: NodeSpan) -> bool {
        let db = self.subject.db;
        let Some(trait_) = ty.definition().filter(|_| ty.head() == Head::Dyn) else { return false };
        let Some(cause) = *dyn_incompatibility(db, trait_) else { return false };
        self.report(ObjectError::Incompatible { trait_: def_info(db, trait_).name, cause }, span);
        true
    }
}

fn trait_paths(bounds: &[Bound]) -> impl Iterator<Item = PathId> {
    bounds.iter().filter_map(|bound| if let Bound::Trait { path, .. } = bound { Some(*path) } else { None })
}

/// The distinct lifetimes that the predicates say `subject` outlives.
fn outlived_by(predicates: &[Ty], subject: Ty) -> Vec<Region> {
    let mut all = Vec::new();
    for predicate in predicates.iter().filter(|it| it.head() == Head::Outlives && it.first() == subject) {
        let is_new = |region: &&Region| !matches!(region, Region::Bound(_)) && !all.contains(*region);
        let new = predicate.regions().first().filter(is_new).copied();
        all.extend(new);
    }
    all
}
