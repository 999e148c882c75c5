//! The values of operands: places, literals, parameters and consts.

use sage_ir::code::{ExprId, ExprKind, Literal, PatId, PatKind, PathId, UnaryOperator};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Meaning, Primitive, Resolved, coordinate_value, def_info};
use sage_syntax::{LiteralKind, character_value, integer_value, split_suffix, string_bytes};
use sage_types::{Head, Instance, Target, Ty, TypedBody, declared_type, generics};

use super::machine::{Frame, Machine};
use super::memory::{AllocationId, Byte, Bytes, Scalar};
use super::place::Place;
use super::program::Program;
use super::{Coordinates, EvalResult, Stop, evaluated_value};
use crate::graph::*;

/// The const that a path names.
pub fn constant_at(db: &dyn Db, resolved: &Resolved, typed: &TypedBody, path: PathId) -> Option<Instance> {
    let def = typed.path(path).filter(|&def| def_info(db, def).kind == DefKind::Const)?;
    match typed.target(resolved.code[path].segments.last()?.name.span) {
        Some(Target::Item(instance)) => Some(instance),
        _ => (generics(db, def).count() == 0).then(|| Instance::new(def, &[])),
    }
}

/// The const that a pattern is.
pub fn constant_in_pattern(db: &dyn Db, resolved: &Resolved, typed: &TypedBody, id: PatId) -> Option<Instance> {
    match resolved.code[id].kind {
        PatKind::Path(path) => constant_at(db, resolved, typed, path),
        PatKind::Ident { .. } => {
            let def = resolved.bindings.get(&id)?.def().filter(|&def| def_info(db, def).kind == DefKind::Const)?;
            Some(Instance::new(def, &[]))
        }
        _ => None,
    }
}

impl Machine<'_, '_> {
    pub fn operand(&mut self, frame: &mut Frame<'_>, operand: &Operand) -> EvalResult<Bytes> {
        match *operand {
            Operand::Copy(place) | Operand::Move(place) => self.copy(frame, place),
            Operand::Literal(Immediate::Unit) | Operand::Item(_) => Ok(Bytes::new()),
            Operand::Literal(Immediate::Bool(value)) => self.number(value, Ty::bool()),
            Operand::Literal(Immediate::Expr(id)) => {
                let ty = self.instantiate(frame, frame.program.typed.expr(id));
                self.written(frame, id, ty)
            }
            Operand::Literal(Immediate::Unknown) => Err(Stop::unsupported()),
        }
    }

    pub fn operand_type(&mut self, frame: &Frame<'_>, operand: &Operand) -> Ty {
        self.instantiate(frame, frame.body.operand_type(frame.program.typed, operand))
    }

    fn copy(&mut self, frame: &mut Frame<'_>, id: PlaceId) -> EvalResult<Bytes> {
        let (places, local) = (&frame.body.places, frame.body.places.local(id));
        if places.is_local(id) && !matches!(frame.body.local(local).kind, LocalKind::Static(_) | LocalKind::Outer(_)) {
            // A value of no size is not stored.
            let Some(allocation) = frame.locals[local.index()] else { return Ok(Bytes::new()) };
            self.spend(self.memory[allocation].size / 32)?;
            return Ok(Bytes::from_slice(&self.memory[allocation].bytes));
        }
        let place = self.place(frame, id)?;
        self.load(place)
    }

    /// Reads a place. A number or a pointer must be whole, where other values are copied as they are.
    pub fn load(&mut self, place: Place) -> EvalResult<Bytes> {
        let value = self.read(place)?;
        let checked = match place.ty.head() {
            Head::Primitive(_) => self.encoding.integer(&value).map(drop),
            Head::Reference { .. } | Head::Pointer { .. } => self.encoding.decode_pointer(&value).map(drop),
            _ => Ok(()),
        };
        checked.err().filter(|stop| *stop != Stop::Opaque).map_or(Ok(value), Err)
    }

    /// An expression that has no operands, or a negated literal.
    pub fn written(&mut self, frame: &Frame<'_>, id: ExprId, ty: Ty) -> EvalResult<Bytes> {
        let Program { def, resolved, typed, .. } = *frame.program;
        match resolved.code[id].kind {
            ExprKind::Literal(literal) => self.literal(literal, false, ty),
            ExprKind::Unary { operator: UnaryOperator::Negate, operand } => {
                let ExprKind::Literal(literal) = resolved.code[resolved.code.unwrapped(operand)].kind else {
                    return Err(Stop::unsupported());
                };
                self.literal(literal, true, ty)
            }
            ExprKind::OffsetOf { ty: container, ref fields } => {
                let container = self.instantiate(frame, typed.written_type(container));
                self.offset_of(container, fields).and_then(|offset| self.number(offset, ty))
            }
            ExprKind::Macro { .. } if self.coordinates == Coordinates::Open => self.filled(Byte::Opaque, ty),
            ExprKind::Macro { call, .. } => {
                self.number(coordinate_value(self.db, def, resolved, call).ok_or(Stop::Opaque)?, ty)
            }
            ExprKind::Path(path) if let Some(constant) = constant_at(self.db, resolved, typed, path) => {
                self.item(frame, constant, ty)
            }
            ExprKind::Path(path) if let [Meaning::Generic(generic)] = resolved.path(path).segments[..] => {
                let owner = generics(self.db, generic.owner);
                let position = owner.position_of_written(generic.index).ok_or_else(Stop::unsupported)?;
                self.term(frame.arguments.argument(owner.parent_count as usize + position).head(), ty)
            }
            _ => Err(Stop::unsupported()),
        }
    }

    fn term(&mut self, term: Head, ty: Ty) -> EvalResult<Bytes> {
        match term {
            Head::Integer(value) => self.number(value.cast_unsigned(), ty),
            Head::Bool(value) => self.number(value, ty),
            Head::Char(value) => self.number(value, ty),
            Head::Parameter { .. } => Err(Stop::Generic),
            _ => Err(Stop::unknown("it uses a const argument that has no value")),
        }
    }

    fn literal(&mut self, literal: Literal, is_negated: bool, ty: Ty) -> EvalResult<Bytes> {
        let (kind, text) = match literal {
            Literal::Bool(value) => return self.number(value, ty),
            Literal::Token(kind, text) => (kind, text.as_str()),
        };
        let digits = || format!("{}{}", if is_negated { "-" } else { "" }, split_suffix(text).0.replace('_', ""));
        let bits = match (kind, ty.head()) {
            (_, Head::Primitive(Primitive::F32)) => digits().parse::<f32>().ok().map(|it| it.to_bits().into()),
            (_, Head::Primitive(Primitive::F64)) => digits().parse::<f64>().ok().map(|it| it.to_bits().into()),
            (LiteralKind::Int, _) => integer_value(text).map(|it| if is_negated { it.wrapping_neg() } else { it }),
            (LiteralKind::Char | LiteralKind::Byte, _) => character_value(text).map(u128::from),
            _ => {
                let bytes: Vec<Byte> =
                    string_bytes(text).ok_or_else(Stop::unsupported)?.into_iter().map(Byte::Plain).collect();
                let length = (ty.first().head() != Head::Array).then_some(Scalar::of(bytes.len() as u64));
                return Ok(self.encoding.encode_pointer(self.memory.constant(&bytes, 1)?, length));
            }
        };
        self.number(bits.ok_or_else(Stop::unsupported)?, ty)
    }

    /// A const, a function, or a struct or a variant that has no fields.
    pub fn item(&mut self, frame: &Frame<'_>, instance: Instance, ty: Ty) -> EvalResult<Bytes> {
        match def_info(self.db, instance.def).kind {
            DefKind::Const if let Some(value) = self.quickly_known(instance.def) => self.term(value, ty),
            DefKind::Const => {
                let arguments = self.instantiate(frame, Ty::tuple(instance.arguments()));
                let allocation = self.constant(Instance::new(instance.def, arguments.arguments()))?;
                self.read(Place::at(allocation, ty))
            }
            _ if matches!(ty.head(), Head::Function(_)) => Ok(Bytes::new()),
            _ => self.record(ty, self.variant_index(ty, instance.def), []),
        }
    }

    fn quickly_known(&self, def: DefId) -> Option<Head> {
        let is_scalar = matches!(declared_type(self.db, def).head(), Head::Primitive(_));
        if is_scalar { sage_types::quick_value(self.db, def) } else { None }
    }

    /// The allocation that holds the value of a const or a static.
    pub fn constant(&mut self, instance: Instance) -> EvalResult<AllocationId> {
        if let Some(&known) = self.constants.get(&instance) {
            return Ok(known);
        }
        let chosen = self.implementation(instance)?;
        let allocation = if chosen.arguments().is_empty() {
            self.memory.import(evaluated_value(self.db, chosen.def, self.coordinates).as_ref().map_err(Stop::clone)?)?
        } else {
            let program = Program::of_item(self.db, chosen.def).ok_or_else(|| self.unreadable(chosen.def))?;
            if self.depth >= super::call::FRAME_LIMIT {
                return Err(Stop::cyclic());
            }
            let value = self.run(&program, Ty::tuple(chosen.arguments()), Vec::new())?;
            let ty = self.context.normalise(declared_type(self.db, chosen.def).substitute(chosen.arguments()));
            self.finish(&value, ty)?
        };
        self.constants.insert(instance, allocation);
        Ok(allocation)
    }
}
