//! Normalisation with regions: the value of an associated type, and where its regions come from.

use sage_resolve::def_info;
use sage_types::{Head, Selection, generics, type_with_lifetimes};

use super::Prover;
use super::types::Type;

impl<'a> Prover<'a, '_> {
    /// For a type whose arguments are normal. An associated type under a binder stays until that is opened.
    pub(super) fn normalise_head(&mut self, ty: Type<'a>) -> Type<'a> {
        if !ty.erased.is_alias() || !ty.erased.escaping().is_empty() {
            return ty;
        }
        if let Some(&known) = self.projected.get(&ty.hash) {
            return known;
        }
        let erased = self.context.normalise(ty.erased);
        let unrelated = if erased == ty.erased && !ty.has_free { ty } else { self.fresh(erased) };
        // A bound may mention the type that it is about.
        self.projected.insert(ty.hash, if erased == ty.erased { ty } else { unrelated });
        let value =
            if (unrelated.has_free || ty.regions.iter().any(|slot| slot.free().is_some())) && erased != ty.erased {
                self.nested(|this| this.project(ty))
            } else {
                Some(if erased == ty.erased { ty } else { unrelated })
            };
        let value = value.unwrap_or_else(|| {
            self.note_doubt();
            unrelated
        });
        self.projected.insert(ty.hash, value);
        value
    }

    /// For one that is not rigid.
    fn project(&mut self, alias: Type<'a>) -> Option<Type<'a>> {
        let (context, lang) = (self.context, self.context.lang);
        let Head::Projection(associated) = alias.head() else {
            return Some(self.fresh(context.normalise(alias.erased)));
        };
        if let Some(bound) = self.assume(alias) {
            return Some(bound.argument(1));
        }
        let own = generics(context.db, associated);
        let inherited = alias.regions.len().saturating_sub(own.lifetimes as usize);
        let (types, own_types) = alias.arguments.split_at_checked(own.parent_count as usize)?;
        let goal = self.make(Head::Implements(own.parent?), types, &alias.regions[..inherited]);
        match context.select(goal.erased) {
            Selection::Impl(found, erased) => {
                let name = def_info(context.db, associated).name;
                let Some(&(_, value)) = found.types.iter().find(|(declared, _)| *declared == name) else {
                    return Some(self.instantiate(*type_with_lifetimes(context.db, associated), alias.substitution()));
                };
                let mut arguments = self.match_impl(found, erased, goal);
                arguments.types.extend_from_slice(own_types);
                arguments.regions.extend_from_slice(&alias.regions[inherited..]);
                Some(self.instantiate(value, arguments.substitution()))
            }
            Selection::Builtin if associated == lang.future_output => Some(alias.first().first()),
            Selection::Builtin => {
                let output = self.call_with(alias.first(), alias.argument(1))?;
                Some(if associated == lang.async_call_output { self.output_of(output) } else { output })
            }
            // The solver has only normalised its arguments further.
            Selection::Bound if context.normalise(alias.erased).head() == alias.head() => Some(alias),
            Selection::Bound | Selection::None => None,
        }
    }

    pub(super) fn output_of(&mut self, future: Type<'a>) -> Type<'a> {
        self.normalise_head(self.make(Head::Projection(self.context.lang.future_output), &[future], &[]))
    }
}
