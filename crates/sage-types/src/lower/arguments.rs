//! Generic arguments: those that are written, inferred or defaulted, and the faults in their number and kinds.

use sage_ir::code::{GenericArg, GenericArgs, Name, NodeSpan, TypeKind};
use sage_ir::diagnostic::{ArgumentKind, TypeError, WrittenError};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning, def_info};

use super::lifetimes::written_lifetimes;
use super::{Lowerer, Omitted, whole_meaning};
use crate::display::display;
use crate::item::{Parameter, defaults, defaults_with_lifetimes, generics, is_as_written};
use crate::region::Region;
use crate::ty::{Arguments, Head, Ty};
use crate::words::noun_of;

/// The types and constants.
pub(super) fn supplied_arguments(written: Option<&GenericArgs>) -> impl Iterator<Item = &GenericArg> + Clone {
    written.into_iter().flat_map(|written| &written.args).filter(|it| !matches!(it, GenericArg::Lifetime(_)))
}

impl Lowerer<'_, '_> {
    /// All the generics of `def`: those `given` for its parent or its `Self`, then those written or left out.
    pub fn arguments(
        &mut self,
        def: DefId,
        name: Name,
        written: Option<&GenericArgs>,
        given: &[Ty],
        omitted: Omitted,
    ) -> Arguments {
        self.arguments_beside(&[], def, name, written, given, omitted)
    }

    /// The same, where the lifetime arguments are `regions`.
    pub(super) fn arguments_beside(
        &mut self,
        regions: &[Region],
        def: DefId,
        name: Name,
        written: Option<&GenericArgs>,
        given: &[Ty],
        omitted: Omitted,
    ) -> Arguments {
        let unparenthesized = written.and_then(|written| self.without_parentheses(def, written));
        let written = unparenthesized.as_ref().or(written);
        let generics = generics(self.db, def);
        let mut all = Arguments::from_slice(given);
        let mut supplied = supplied_arguments(written);
        let found = supplied.clone().count();
        let is_inferred = omitted == Omitted::Inferred && found == 0;
        let nameable = generics.parameters.iter().filter(|parameter| parameter.written.is_some());
        let (most, least) = (nameable.clone().count(), nameable.filter(|it| !it.has_default).count());
        let mut is_wrong = !is_inferred && !(least..=most).contains(&found);
        if self.is_reporting()
            && (is_wrong || written.is_some() || generics.lifetimes > 0)
            && is_as_written(self.db, def)
        {
            if is_wrong {
                let noun = noun_of(self.db, def);
                self.error(TypeError::GenericCount { noun, name: name.symbol, least, most, found }, name.span);
            } else if let Some(error) = self.lifetime_count_fault(def, name, written, omitted) {
                self.error(error, name.span);
            } else if let Some((error, span)) = written.and_then(|it| self.kind_fault(&generics.parameters, it)) {
                self.error(error, span);
                is_wrong = true;
            }
        }
        // Nothing asks that the arguments of a `dyn` fit its trait.
        let is_of_object = given.first().is_some_and(|subject| subject.head() == Head::Erased);
        let skipped = given.len().saturating_sub(generics.parent_count as usize);
        for (position, parameter) in generics.parameters.iter().enumerate().skip(skipped) {
            let argument = match (parameter.written.and_then(|_| supplied.next()), parameter.constant) {
                (Some(GenericArg::Type(ty)), None) => {
                    let object_default = match parameter.outlives {
                        Some(Region::Parameter(index)) => regions.get(usize::from(index)).copied(),
                        other => other.filter(|_| self.lifetimes.keeps_free),
                    };
                    self.ty_within(*ty, object_default)
                }
                (Some(GenericArg::Type(written)), Some(ty)) => {
                    let value = self.constant_written_as_type(*written);
                    if is_of_object { value } else { self.constant_of_type(value, ty, name.span) }
                }
                (Some(GenericArg::Const(value)), Some(ty)) => {
                    self.constant_in(*value, ty, Some(name.span).filter(|_| !is_of_object))
                }
                (Some(_), _) => Ty::UNKNOWN,
                (None, _) if is_inferred || parameter.written.is_none() => self.inferred(),
                (None, _) if parameter.has_default => {
                    self.default_argument(def, position, regions).substitute_all(&all, regions)
                }
                (None, _) => Ty::UNKNOWN,
            };
            all.push(if is_wrong { Ty::UNKNOWN } else { argument });
        }
        all
    }

    /// The type of `value`, if that is a const parameter.
    pub(super) fn type_of_parameter(&self, value: Ty) -> Option<Ty> {
        let Head::Parameter { index, .. } = value.head() else { return None };
        let owner =
            if index < self.generics.parent_count { generics(self.db, self.generics.parent?) } else { self.generics };
        owner.parameters.get((index - owner.parent_count) as usize)?.constant
    }

    /// Unknown, and reported, if `value` is a const parameter of another type.
    pub(super) fn constant_of_type(&mut self, value: Ty, expected: Ty, span: NodeSpan) -> Ty {
        let is_other = |found: Ty| !found.may_equal(expected);
        match value.head() {
            Head::Parameter { name, .. }
                if self.is_reporting() && self.type_of_parameter(value).is_some_and(is_other) =>
            {
                if !self.is_free_alias() {
                    let expected = display(self.db, self.def, expected);
                    self.error(WrittenError::ConstantOfWrongType { name, expected }, span);
                }
                Ty::UNKNOWN
            }
            _ => value,
        }
    }

    /// What such an alias says is checked only where it is used.
    fn is_free_alias(&self) -> bool {
        self.generics.parent.is_none() && def_info(self.db, self.def).kind == DefKind::TypeAlias
    }

    /// `Vec(u8)` is an error, after which it is read as `Vec<u8>`.
    fn without_parentheses(&self, def: DefId, written: &GenericArgs) -> Option<GenericArgs> {
        let (true, [GenericArg::Type(inputs)]) = (written.parenthesized, &written.args[..]) else { return None };
        let TypeKind::Tuple(inputs) = &self.code[*inputs].kind else { return None };
        (!matches!(def_info(self.db, def).kind, DefKind::Trait | DefKind::TraitAlias)).then(|| GenericArgs {
            args: inputs.iter().copied().map(GenericArg::Type).collect(),
            constraints: Box::default(),
            parenthesized: false,
            span: written.span,
        })
    }

    /// Those of a function depend on which of them are late bound, and are checked later.
    fn lifetime_count_fault(
        &self,
        def: DefId,
        name: Name,
        written: Option<&GenericArgs>,
        omitted: Omitted,
    ) -> Option<WrittenError> {
        let (own, found) = (generics(self.db, def), written_lifetimes(written).count());
        let may_omit = own.parent.is_none() || omitted == Omitted::Inferred;
        let expected = own.lifetimes as usize;
        (found != expected && !(found == 0 && may_omit) && def_info(self.db, def).kind != DefKind::Function)
            .then(|| WrittenError::LifetimeCount { noun: noun_of(self.db, def), name: name.symbol, expected, found })
    }

    /// The first argument that is not of its parameter's kind.
    fn kind_fault(&self, parameters: &[Parameter], written: &GenericArgs) -> Option<(WrittenError, NodeSpan)> {
        let lifetimes = written_lifetimes(Some(written)).map(|_| ArgumentKind::Lifetime);
        let others = parameters.iter().filter(|parameter| parameter.written.is_some());
        let others = others.map(|it| if it.constant.is_some() { ArgumentKind::Constant } else { ArgumentKind::Type });
        lifetimes.chain(others).zip(&written.args).find_map(|(expected, argument)| {
            let found = self.kind_of(argument).filter(|&found| found != expected)?;
            Some((WrittenError::WrongArgumentKind { expected, found }, self.code.span_of_argument(argument)))
        })
    }

    /// None where it could be a type or a constant.
    fn kind_of(&self, argument: &GenericArg) -> Option<ArgumentKind> {
        let path = match *argument {
            GenericArg::Lifetime(_) => return Some(ArgumentKind::Lifetime),
            GenericArg::Const(_) => return Some(ArgumentKind::Constant),
            GenericArg::Type(ty) => match self.code[ty].kind {
                TypeKind::Infer | TypeKind::Error | TypeKind::Macro { .. } => return None,
                TypeKind::Path(path) if self.code[path].segments.len() == 1 => path,
                _ => return Some(ArgumentKind::Type),
            },
        };
        let is_constant = match whole_meaning(self.resolved, path) {
            Some(Meaning::Unknown(_)) => return None,
            Some(Meaning::Generic(generic)) => self.type_of_parameter(self.parameter(generic)).is_some(),
            Some(Meaning::Def(def)) => match def_info(self.db, def).kind {
                DefKind::Variant(_) | DefKind::Error => return None,
                kind => matches!(kind, DefKind::Const | DefKind::Static | DefKind::Function),
            },
            meaning => matches!(meaning, Some(Meaning::Local(_))),
        };
        Some(if is_constant { ArgumentKind::Constant } else { ArgumentKind::Type })
    }

    fn default_argument(&mut self, def: DefId, position: usize, regions: &[Region]) -> Ty {
        let of = |all: &[Ty]| all.get(position).copied().unwrap_or_default();
        if self.lifetimes.keeps_free {
            of(defaults_with_lifetimes(self.db, def))
        } else if regions.iter().any(|region| matches!(region, Region::Bound(_))) {
            // Inference keeps the lifetimes that a binder binds, and no others.
            of(defaults_with_lifetimes(self.db, def))
                .substitute_all(&generics(self.db, def).identity(self.db), regions)
                .erased()
        } else {
            of(defaults(self.db, def))
        }
    }
}
