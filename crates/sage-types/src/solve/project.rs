//! Normalisation: replacing associated types by what they stand for.

use sage_ir::id::DefId;
use sage_resolve::DefFlags;

use super::{Evaluation, Solver, Source};
use crate::item::{TraitImpl, declared_type, member_named};
use crate::region::{Region, Regions};
use crate::ty::{Arguments, Flags, Head, Ty};

impl Solver<'_> {
    /// Substitutes and normalises in one walk. The arguments are taken to be normal already.
    pub fn instantiate(&mut self, template: Ty, arguments: &[Ty]) -> Ty {
        self.fold(template, Some(arguments))
    }

    /// A projection that is stuck becomes a variable, and a goal in the queue.
    pub fn normalise(&mut self, ty: Ty) -> Ty {
        self.fold(ty, None)
    }

    /// For a type without variables. What cannot be normalised is unknown.
    pub fn normalise_fully(&mut self, ty: Ty) -> Ty {
        self.probe(|solver| {
            let start = solver.queue.len();
            let ty = solver.normalise(ty);
            solver.settle(start);
            solver.table.finish(ty)
        })
    }

    /// Whether the trait of an associated type in it is certainly not implemented.
    pub(super) fn fails_to_normalise(&mut self, ty: Ty) -> bool {
        let outcome = self.evaluate_after(|solver| {
            solver.normalise(ty);
            Some(())
        });
        outcome == Some(Evaluation::Fails)
    }

    /// The associated type `associated` for arguments that are normal.
    pub fn associated(&mut self, associated: DefId, arguments: &[Ty]) -> Ty {
        self.replace_alias(Ty::new(Head::Projection(associated), arguments))
    }

    fn fold(&mut self, ty: Ty, arguments: Option<&[Ty]>) -> Ty {
        match (ty.head(), arguments) {
            (Head::Parameter { index, .. }, Some(arguments)) => {
                arguments.get(index as usize).copied().unwrap_or_default()
            }
            (_, Some(arguments)) if !ty.has(Flags::ALIAS) => ty.substitute(arguments),
            _ if !ty.has(Flags::ALIAS) => ty,
            (Head::Equals, _) => {
                let projection = ty.first().map(|part| self.fold(part, arguments));
                projection.equals(self.fold(ty.argument(1), arguments))
            }
            _ => {
                let ty = ty.map(|part| self.fold(part, arguments));
                if ty.is_alias() { self.replace_alias(ty) } else { ty }
            }
        }
    }

    fn replace_alias(&mut self, alias: Ty) -> Ty {
        let alias = self.table.resolve(alias);
        match self.attempt(|solver| solver.project(alias)) {
            Ok(value) => value,
            Err(Evaluation::Unknown) => Ty::UNKNOWN,
            // A failure is queued too, so that whoever takes up the queue learns of it.
            Err(_) => {
                self.has_lost_binder |= !alias.escaping().is_empty();
                let value = self.table.fresh();
                self.queue.push(alias.equals(value));
                value
            }
        }
    }

    /// What a resolved alias stands for: itself, if it is rigid. On an error the caller must roll back.
    pub fn project(&mut self, alias: Ty) -> Result<Ty, Evaluation> {
        if !alias.is_alias() || alias.first().is_unknown() {
            return Err(Evaluation::Unknown);
        }
        if alias.first().is_open() || self.is_for_coherence && self.is_unknowable(self.trait_of(alias)) {
            return Err(Evaluation::Stuck);
        }
        if !alias.has(Flags::VARIABLE) {
            return self.answer(alias);
        }
        if let Some(&value) = self.memory.taken.get(&alias) {
            return Ok(value);
        }
        let value = self.nested(alias, |solver| solver.project_afresh(alias))?;
        self.note_taken(alias, value);
        Ok(value)
    }

    /// The predicate that must hold for an alias to mean anything.
    pub fn trait_of(&self, alias: Ty) -> Ty {
        let (Head::Projection(member) | Head::Opaque { function: member, .. }) = alias.head() else {
            return Ty::UNKNOWN;
        };
        if member.is_root() {
            return Ty::UNKNOWN;
        }
        let generics = self.items.generics(member);
        match (generics.parent, alias.arguments().get(..generics.parent_count as usize)) {
            (Some(trait_), Some(arguments)) => Ty::implements(trait_, arguments),
            _ => Ty::UNKNOWN,
        }
    }

    pub(super) fn project_afresh(&mut self, alias: Ty) -> Result<Ty, Evaluation> {
        let is_about_alias =
            |predicate: Ty| predicate.head() == Head::Equals && predicate.first().head() == alias.head();
        let goal = self.trait_of(alias);
        let clauses = self.environment.predicates.iter().copied().filter(|&clause| is_about_alias(clause));
        // A clause may settle variables only if it is the only way to meet the trait, and never those of the
        // associated type's own generics.
        if alias.has(Flags::VARIABLE) && clauses.clone().any(|clause| self.table.can_unify(clause.first(), alias)) {
            let is_own_open = alias.arguments().iter().skip(goal.arguments().len()).any(|own| own.has(Flags::VARIABLE));
            if is_own_open || self.probe(|solver| solver.select(goal).err()) == Some(Evaluation::Stuck) {
                return Err(Evaluation::Stuck);
            }
        }
        if let Some(clause) = self.assume(alias, clauses)? {
            let value = clause.argument(1);
            return Ok(if self.environment.is_being_normalised { self.normalise(value) } else { value });
        }
        let bounds = self.bounds_of(alias.first(), is_about_alias);
        if let Some(bound) = self.assume(alias, bounds.list.into_iter())? {
            return Ok(self.value_under_binder(alias).unwrap_or(bound.argument(1)));
        }
        match self.select(goal)? {
            Source::Bound if !bounds.complete => Err(Evaluation::Unknown),
            Source::Bound => Ok(self.table.resolve(alias)),
            Source::Builtin => self.builtin_projection(alias),
            Source::Impl(found, mut arguments) => {
                self.require(&found.predicates, &arguments);
                arguments.extend_from_slice(&alias.arguments()[goal.arguments().len()..]);
                match alias.head() {
                    Head::Projection(associated) => self.value_in_impl(alias, associated, found, &arguments),
                    _ => self.refined_output(alias, found, &arguments),
                }
            }
        }
    }

    /// What a `dyn` gives one of its associated types, where that has lifetimes which are bound around `alias`.
    fn value_under_binder(&mut self, alias: Ty) -> Option<Ty> {
        let object = Some(alias.first()).filter(|ty| ty.head() == Head::Dyn && !alias.escaping().is_empty())?;
        let mut equalities =
            object.arguments().iter().filter(|it| it.head() == Head::Equals && !it.escaping().is_empty());
        let equality = equalities.find(|equality| equality.first().head() == alias.head())?;
        let is_alike = equality.first().regions() == alias.regions() && equality.first().arguments().len() == 1;
        self.has_lost_binder |= !is_alike;
        is_alike.then(|| self.normalise(equality.argument(1)))
    }

    fn value_in_impl(
        &mut self,
        alias: Ty,
        associated: DefId,
        found: &TraitImpl,
        arguments: &[Ty],
    ) -> Result<Ty, Evaluation> {
        let info = self.items.info(associated);
        match found.declared.types.iter().find(|(name, _)| *name == info.name) {
            Some(&(_, value)) if value.has(Flags::UNEVALUATED) => {
                let member = crate::item::member_named(self.db, found.def, info.name.as_str());
                let value = member.map_or(value, |member| *crate::item::evaluated_member_type(self.db, member));
                Ok(self.instantiate(with_bound_regions(value, found, alias), arguments))
            }
            Some(&(_, value)) => Ok(self.instantiate(with_bound_regions(value, found, alias), arguments)),
            None if info.flags.contains(DefFlags::HAS_BODY) => {
                Ok(self.instantiate(*declared_type(self.db, associated), alias.arguments()))
            }
            None => Err(Evaluation::Unknown),
        }
    }

    /// What an impl's function returns where the trait's returns the opaque type `alias`.
    fn refined_output(&mut self, alias: Ty, found: &TraitImpl, arguments: &Arguments) -> Result<Ty, Evaluation> {
        let db = self.db;
        let Head::Opaque { function, .. } = alias.head() else { return Err(Evaluation::Unknown) };
        let Some(overriding) = member_named(db, found.def, self.items.info(function).name.as_str()) else {
            return Ok(self.table.resolve(alias));
        };
        let mut pairs = vec![(self.items.signature(function).output, self.items.signature(overriding).output)];
        while let Some((declared, actual)) = pairs.pop() {
            match (declared.head(), actual.head()) {
                (head, _) if head == alias.head() => return Ok(self.instantiate(actual, arguments)),
                // The opaque type is inside another, as in `async fn f() -> impl Trait`.
                (Head::Opaque { function, index, .. }, Head::Opaque { function: other, index: other_index, .. }) => {
                    let values = |function, index: u16| {
                        let bounds = self
                            .items
                            .signature(function)
                            .opaques
                            .get(index as usize)
                            .into_iter()
                            .flat_map(|opaque| &opaque.bounds);
                        bounds.filter(|bound| bound.head() == Head::Equals)
                    };
                    for bound in values(function, index) {
                        let twin = values(other, other_index).find(|twin| twin.first().head() == bound.first().head());
                        pairs.extend(twin.map(|twin| (bound.argument(1), twin.argument(1))));
                    }
                }
                (left, right) if left == right => {
                    pairs.extend(declared.arguments().iter().copied().zip(actual.arguments().iter().copied()));
                }
                _ => {}
            }
        }
        Err(Evaluation::Unknown)
    }
}

/// The value that an impl gives an associated type, with the regions that are bound in `alias`, and no others.
fn with_bound_regions(value: Ty, found: &TraitImpl, alias: Ty) -> Ty {
    fn collect(template: Ty, ty: Ty, regions: &mut Regions) {
        for (declared, &region) in template.regions().iter().zip(ty.regions()) {
            if let Region::Parameter(index) = declared {
                regions.get_mut(usize::from(*index)).into_iter().for_each(|slot| *slot = region);
            }
        }
        template.arguments().iter().zip(ty.arguments()).for_each(|(&template, &ty)| collect(template, ty, regions));
    }
    if alias.escaping().is_empty() {
        return value.erased();
    }
    let header = found.declared.header;
    let mut regions = Regions::from_elem(Region::Erased, found.declared.lifetime_count as usize);
    collect(header, alias, &mut regions);
    regions.extend(alias.regions().iter().skip(header.regions().len()).copied());
    value.map_free_regions(&mut |region| match region {
        Region::Parameter(index) => regions.get(usize::from(index)).copied().unwrap_or(Region::Erased),
        _ => Region::Erased,
    })
}
