//! A value as a tree, which is how a pattern sees it, and the tests that patterns make.

use std::cmp::Ordering;

use sage_ir::code::{ExprId, PatId, PatKind};
use sage_ir::diagnostic::{Fault, Reason, ValuePatternError};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, Primitive, def_info, lang_item};
use sage_types::{Flags, Head, Instance, Selection, Ty, declared_type, with_room};

use super::machine::{Frame, Machine};
use super::memory::Kind;
use super::operand::constant_in_pattern;
use super::place::Place;
use super::{Coordinates, EvalResult, Stop, floats};
use crate::context::Context;
use crate::graph::{Operand, Test};

/// How deep a value in a pattern may be. One that refers to itself has no end.
const DEPTH_LIMIT: u32 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Structure {
    /// The bits of a number, a `bool`, a `char` or a raw pointer.
    Scalar(u128),
    Text(String),
    Reference(Box<Structure>),
    /// A struct, a tuple, an array, a slice, or the variant at this index.
    Built {
        variant: usize,
        parts: Vec<Structure>,
    },
}

/// Why a value has no tree.
enum Obstacle {
    Pattern(ValuePatternError),
    Evaluation(Stop),
}

/// The value of a const that a pattern in the code of `def` names.
pub fn pattern_value(db: &dyn Db, def: DefId, constant: Instance) -> Result<Structure, Fault> {
    let context = Context::new(db, def);
    let ty = context.normalise(declared_type(db, constant.def).substitute(constant.arguments()));
    let outcome = Coordinates::as_needed(|coordinates| {
        let mut machine = Machine::new(&context, coordinates);
        let place = Place::at(machine.constant(constant)?, ty);
        match with_room(|| machine.structure(place, 0)) {
            Ok(_) if machine.partial_eq(ty).is_some_and(|goal| context.holds(goal) == Some(false)) => {
                Ok(Err(ValuePatternError::NotStructural { ty: context.show(ty) }))
            }
            Ok(structure) => Ok(Ok(structure)),
            Err(Obstacle::Pattern(error)) => Ok(Err(error)),
            Err(Obstacle::Evaluation(stop)) => Err(stop),
        }
    });
    match outcome {
        Ok(result) => result.map_err(Fault::error),
        Err(Stop::Generic) if Ty::tuple(constant.arguments()).has(Flags::PARAMETER) => {
            Err(Fault::error(ValuePatternError::Generic))
        }
        Err(Stop::Error(error)) => Err(Fault::error(*error)),
        Err(Stop::Unknown(clause)) => Err(Fault::Unchecked(Reason::Evaluation(clause))),
        Err(_) => Err(Fault::Unchecked(Reason::Coverage)),
    }
}

impl Machine<'_, '_> {
    fn structure(&mut self, place: Place, depth: u32) -> Result<Structure, Obstacle> {
        let (ty, encoding) = (place.ty, self.encoding);
        if depth > DEPTH_LIMIT {
            return Err(Stop::cyclic().into());
        }
        self.spend(1000)?;
        let (variant, parts) = match ty.head() {
            Head::Primitive(Primitive::Str) => return Ok(Structure::Text(self.text(place)?)),
            Head::Primitive(_) => {
                let bits = encoding.integer(&self.read(place)?)?;
                let is_nan = ty.is_float() && floats::value(bits, ty)?.is_nan();
                return if is_nan {
                    Err(Obstacle::Pattern(ValuePatternError::NotANumber))
                } else {
                    Ok(Structure::Scalar(bits))
                };
            }
            Head::Pointer { .. } | Head::FunctionPointer(_) => {
                return match encoding.decode_pointer(&self.read(place)?)? {
                    (address, None) if address.allocation.is_none() => Ok(Structure::Scalar(address.bits)),
                    _ => Err(Obstacle::Pattern(ValuePatternError::Address)),
                };
            }
            Head::Reference { .. } => {
                let target = self.read(place).and_then(|pointer| self.pointee(&pointer, ty.first()))?;
                if let Some(Kind::Static(def)) = target.address.allocation.map(|id| self.memory[id].kind)
                    && self.can_change(def)?
                {
                    return Err(Obstacle::Pattern(ValuePatternError::MutableMemory));
                }
                return Ok(Structure::Reference(Box::new(self.structure(target, depth + 1)?)));
            }
            Head::Array | Head::Slice => {
                self.spend(self.length(place)?.saturating_mul(100))?;
                (0, (0..self.length(place)?).map(|index| self.element(place, index)).collect::<EvalResult<_>>()?)
            }
            Head::Adt(_) if !self.context.is_union(ty) && !self.is_structural(ty)? => {
                return Err(Obstacle::Pattern(ValuePatternError::NotStructural { ty: self.context.show(ty) }));
            }
            Head::Adt(_) | Head::Tuple if !self.context.is_union(ty) => {
                self.variant(place).and_then(|variant| Ok((variant, self.parts(place, variant)?)))?
            }
            _ => return Err(Obstacle::Pattern(ValuePatternError::Unmatchable { ty: self.context.show(ty) })),
        };
        let parts = parts.into_iter().map(|part| self.structure(part, depth + 1)).collect::<Result<_, _>>()?;
        Ok(Structure::Built { variant, parts })
    }

    fn partial_eq(&self, ty: Ty) -> Option<Ty> {
        Some(Ty::implements(lang_item(self.db, self.context.def.krate, "eq")?, &[ty, ty]))
    }

    /// Whether it derives `PartialEq`, or std says that its own impl is as good.
    fn is_structural(&self, ty: Ty) -> EvalResult<bool> {
        let goal = self.partial_eq(ty).ok_or_else(Stop::unsupported)?;
        let marker = lang_item(self.db, self.context.def.krate, "structural_peq").ok_or_else(Stop::unsupported)?;
        match self.context.select(goal) {
            Selection::Impl(found, _) if def_info(self.db, found.def).flags.contains(DefFlags::DERIVED) => Ok(true),
            _ if self.context.implements(ty, marker) == Some(true) => Ok(true),
            // The derive counts even where its bounds fail, and a written impl applies.
            Selection::Impl(..) => {
                let derived = ty.definition().map(|adt| sage_resolve::derived_impls(self.db, adt)).unwrap_or_default();
                let traits = derived.into_iter().filter_map(|it| sage_resolve::derived_impl(self.db, it));
                Ok(traits.map(|(trait_, _)| trait_).any(|trait_| Some(trait_) == goal.definition()))
            }
            _ if self.context.holds(goal) == Some(false) => Ok(false),
            _ => Err(Stop::unknown("whether its type derives `PartialEq` is not known")),
        }
    }

    pub fn test(&mut self, frame: &mut Frame<'_>, test: Test, operand: &Operand) -> EvalResult<bool> {
        let place = match (test, operand) {
            (Test::True, _) => return Ok(self.integer_operand(frame, operand)? != 0),
            (_, Operand::Copy(place)) => self.place(frame, *place)?,
            _ => return Err(Stop::unsupported()),
        };
        match test {
            Test::Variant(variant) => Ok(self.variant(place)? == self.variant_index(place.ty, variant)),
            Test::Length { least, has_rest: true } => Ok(self.length(place)? >= least.into()),
            Test::Length { least, .. } => Ok(self.length(place)? == u64::from(least)),
            Test::Value(pattern) => self.matches_value(frame, pattern, place),
            Test::True => Err(Stop::unsupported()),
        }
    }

    fn matches_value(&mut self, frame: &Frame<'_>, id: PatId, place: Place) -> EvalResult<bool> {
        let program = frame.program;
        let value = match program.resolved.code[id].kind {
            PatKind::Range { start, end, inclusive } => {
                let is_before_end = |order: Ordering| order.is_lt() || inclusive && order.is_eq();
                return Ok(self.is_within(frame, place, start, Ordering::is_ge)?
                    && self.is_within(frame, place, end, is_before_end)?);
            }
            PatKind::Value(value) => self.written(frame, value, place.ty)?,
            _ => {
                let constant = constant_in_pattern(self.db, program.resolved, program.typed, id);
                self.item(frame, constant.ok_or_else(Stop::unsupported)?, place.ty)?
            }
        };
        if let Head::Primitive(_) = place.ty.head() {
            let own = self.read(place)?;
            return Ok(self.order(self.encoding.integer(&own)?, self.encoding.integer(&value)?, place.ty)?
                == Some(Ordering::Equal));
        }
        let wanted = self.temporary(&value, place.ty)?;
        self.are_equal(place, wanted, 0)
    }

    fn is_within(
        &mut self,
        frame: &Frame<'_>,
        place: Place,
        bound: Option<ExprId>,
        holds: impl Fn(Ordering) -> bool,
    ) -> EvalResult<bool> {
        let Some(bound) = bound else { return Ok(true) };
        let (own, bound) = (self.read(place)?, self.written(frame, bound, place.ty)?);
        Ok(self.order(self.encoding.integer(&own)?, self.encoding.integer(&bound)?, place.ty)?.is_some_and(holds))
    }

    /// Looks no further into `own` than `wanted` leads.
    fn are_equal(&mut self, own: Place, wanted: Place, depth: u32) -> EvalResult<bool> {
        let encoding = self.encoding;
        self.spend(1)?;
        let pairs: Vec<(Place, Place)> = match own.ty.head() {
            _ if depth > DEPTH_LIMIT => return Err(Stop::cyclic()),
            Head::Primitive(Primitive::Str) => return Ok(self.text(own)? == self.text(wanted)?),
            Head::Primitive(_) | Head::Pointer { .. } => {
                let (left, right) = (encoding.integer(&self.read(own)?)?, encoding.integer(&self.read(wanted)?)?);
                return Ok(self.order(left, right, own.ty)? == Some(Ordering::Equal));
            }
            Head::Reference { .. } => {
                let (left, right) = (self.read(own)?, self.read(wanted)?);
                vec![(self.pointee(&left, own.ty.first())?, self.pointee(&right, own.ty.first())?)]
            }
            Head::Array | Head::Slice if self.length(own)? != self.length(wanted)? => return Ok(false),
            Head::Array | Head::Slice => {
                self.memory.has_room(self.length(own)?.saturating_mul(32))?;
                (0..self.length(own)?)
                    .map(|at| Ok((self.element(own, at)?, self.element(wanted, at)?)))
                    .collect::<EvalResult<_>>()?
            }
            _ => match (self.variant(own)?, self.variant(wanted)?) {
                (variant, other) if variant != other => return Ok(false),
                (variant, _) => self.parts(own, variant)?.into_iter().zip(self.parts(wanted, variant)?).collect(),
            },
        };
        for (own, wanted) in pairs {
            if !self.are_equal(own, wanted, depth + 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl From<Stop> for Obstacle {
    fn from(stop: Stop) -> Obstacle {
        Obstacle::Evaluation(stop)
    }
}
