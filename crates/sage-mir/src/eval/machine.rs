//! The state of one evaluation, and the loop over the statements of a graph.

use rustc_hash::FxHashMap;
use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::Failure;
use sage_resolve::{Db, DefKind, def_info};
use sage_types::{Flags, Instance, Ty, generics, with_room};

use super::memory::{AllocationId, Byte, Bytes, Encoding, Kind, Memory, Scalar, Value};
use super::place::Place;
use super::program::Program;
use super::{Coordinates, EvalResult, JUMP_LIMIT, Stop};
use crate::context::Context;
use crate::graph::*;
use crate::layout::{Layout, NoLayout, layout};

/// Statements, and each 32 bytes that are copied. rustc has no such limit: it counts only jumps.
const STEP_LIMIT: u64 = 200_000_000;

/// Finding room on the stack may be slow, and one such room holds far more frames than this.
const FRAMES_IN_ROOM: usize = 256;

pub(super) struct Machine<'a, 'db> {
    pub db: &'db dyn Db,
    /// Of the constant that is being evaluated. Every type is understood as in its code.
    pub context: &'a Context<'db>,
    pub memory: Memory,
    pub encoding: Encoding,
    pub coordinates: Coordinates,
    /// The values of the consts and statics that have been used.
    pub constants: FxHashMap<Instance, AllocationId>,
    pub callees: FxHashMap<Instance, super::call::Callee<'db>>,
    /// How many frames there are.
    pub depth: usize,
    layouts: FxHashMap<Ty, &'db Layout>,
    /// For a type and a tuple of arguments.
    instantiated: FxHashMap<(Ty, Ty), Ty>,
    jumps: u64,
    steps: u64,
    /// Of the statement that the outermost frame is at.
    span: NodeSpan,
}

pub(super) struct Frame<'a> {
    pub program: &'a Program<'a>,
    pub body: &'a Body,
    /// A tuple.
    pub arguments: Ty,
    /// A local gets its allocation when it is first needed.
    pub locals: Vec<Option<AllocationId>>,
}

impl<'a, 'db> Machine<'a, 'db> {
    pub fn new(context: &'a Context<'db>, coordinates: Coordinates) -> Machine<'a, 'db> {
        let encoding = Encoding::of(context.db, context.def.krate);
        let (constants, callees, layouts, instantiated, depth, jumps, steps, span) = Default::default();
        let (db, memory) = (context.db, Memory::default());
        Machine {
            db,
            context,
            memory,
            encoding,
            coordinates,
            constants,
            callees,
            layouts,
            instantiated,
            depth,
            jumps,
            steps,
            span,
        }
    }

    /// What is wrong with the finished value is told of `whole`.
    pub fn evaluate(mut self, program: &Program<'_>, whole: NodeSpan) -> Result<Value, (Stop, NodeSpan)> {
        let owner = self.context.environment;
        let generics = if owner.is_root() { Default::default() } else { generics(self.db, owner).identity(self.db) };
        let bytes = self.run(program, Ty::tuple(&generics), Vec::new()).map_err(|stop| (stop, self.span))?;
        self.require_constants(program.body())?;
        let root = self.finish(&bytes, program.body().local(LocalId::RETURN).ty).map_err(|stop| (stop, whole))?;
        self.memory.export(root).map_err(|stop| (stop, whole))
    }

    /// An associated const that a constant names must have a value, even on a path that is not taken.
    fn require_constants(&mut self, body: &Body) -> Result<(), (Stop, NodeSpan)> {
        for statement in &body.statements {
            if let StatementKind::Assign(_, Rvalue::Use(Operand::Item(item))) = &statement.kind
                && self.db.can_change(item.instance.def.krate)
                && def_info(self.db, item.instance.def).kind == DefKind::Const
                && generics(self.db, item.instance.def).parent.is_some()
                && let Err(error @ Stop::Error(_)) = self.constant(item.instance)
            {
                return Err((error, statement.span));
            }
        }
        Ok(())
    }

    /// Stores the value of a constant, which must be valid.
    pub fn finish(&mut self, bytes: &[Byte], ty: Ty) -> EvalResult<AllocationId> {
        let place = self.temporary(bytes, ty)?;
        self.validate(place)?;
        place.address.allocation.ok_or_else(Stop::unsupported)
    }

    pub fn run(&mut self, program: &Program<'_>, arguments: Ty, values: Vec<Bytes>) -> EvalResult<Bytes> {
        let body = program.body();
        let mut frame = Frame { program, body, arguments, locals: vec![None; body.locals.len()] };
        self.depth += 1;
        for (&parameter, value) in body.parameters.iter().zip(&values) {
            self.assign(&mut frame, body.places.of_local(parameter), value)?;
        }
        if self.depth % FRAMES_IN_ROOM == 1 {
            with_room(|| self.run_blocks(&mut frame))?;
        } else {
            self.run_blocks(&mut frame)?;
        }
        let value = self.operand(&mut frame, &Operand::Move(body.places.of_local(LocalId::RETURN)))?;
        for (local, allocation) in body.locals.iter().zip(frame.locals) {
            if let Some(allocation) = allocation.filter(|_| local.kind != LocalKind::Promoted) {
                self.memory.free(allocation);
            }
        }
        self.depth -= 1;
        Ok(value)
    }

    fn run_blocks(&mut self, frame: &mut Frame<'_>) -> EvalResult<()> {
        let (body, mut current) = (frame.body, BlockId::new(0));
        loop {
            let (block, mut decision) = (&body.blocks[current.index()], None);
            self.spend(body.statements_of(block).len() as u64)?;
            for statement in body.statements_of(block) {
                if self.depth == 1 {
                    self.span = statement.span;
                }
                match &statement.kind {
                    StatementKind::Assign(_, Rvalue::Compute(Operation::Test(test), operands)) => {
                        decision = Some(self.test(frame, *test, &operands[0])?);
                    }
                    StatementKind::Assign(_, Rvalue::Borrow(BorrowKind::Fake, _)) => {}
                    StatementKind::Assign(target, value) => {
                        let ty = self.instantiate(frame, body.places.ty(*target));
                        let value = self.value(frame, value, ty)?;
                        self.assign(frame, *target, &value)?;
                    }
                    StatementKind::Inspect(place, Inspection::Mention) if !body.places.is_local(*place) => {
                        self.place(frame, *place)?;
                    }
                    StatementKind::Drop(local) => {
                        frame.locals[local.index()].take().into_iter().for_each(|it| self.memory.free(it))
                    }
                    StatementKind::Return => return Ok(()),
                    _ => {}
                }
            }
            let next = match (&block.successors[..], decision) {
                (&[next], _) | (&[next, _], Some(true)) | (&[_, next], Some(false)) => next,
                _ => return Err(Stop::unsupported()),
            };
            if next <= current {
                self.count_jump()?;
            }
            current = next;
        }
    }

    fn value(&mut self, frame: &mut Frame<'_>, value: &Rvalue, ty: Ty) -> EvalResult<Bytes> {
        match value {
            Rvalue::Use(Operand::Item(item)) => self.item(frame, item.instance, ty),
            Rvalue::Use(operand) => self.operand(frame, operand),
            Rvalue::Borrow(kind, place) => self.address(frame, *place, *kind == BorrowKind::Shared),
            Rvalue::Address { place, .. } => self.address(frame, *place, false),
            Rvalue::Aggregate(kind, operands) => {
                let parts = operands.iter().map(|it| self.operand(frame, it)).collect::<EvalResult<Vec<_>>>()?;
                self.aggregate(kind, ty, &parts)
            }
            Rvalue::Compute(operation, operands) => self.compute(frame, *operation, operands, ty),
            Rvalue::Unsize(operand) => {
                let (source, value) = (self.operand_type(frame, operand), self.operand(frame, operand)?);
                self.unsize(value, source, ty)
            }
            Rvalue::Reify(operand) => {
                let value = self.operand(frame, operand)?;
                if value.is_empty() { self.function_pointer() } else { Ok(value) }
            }
            Rvalue::Call(operands) => self.call(frame, operands, ty),
            Rvalue::Output(_) => Err(Stop::unsupported()),
        }
    }

    fn assign(&mut self, frame: &mut Frame<'_>, target: PlaceId, value: &[Byte]) -> EvalResult<()> {
        if value.is_empty() && frame.body.places.is_local(target) {
            return Ok(());
        }
        let place = self.place(frame, target)?;
        self.write(place, value)
    }

    fn address(&mut self, frame: &mut Frame<'_>, place: PlaceId, is_shared: bool) -> EvalResult<Bytes> {
        let Place { mut address, metadata, ty, .. } = self.place(frame, place)?;
        if let Some(id) = address.allocation
            && let Kind::Local { is_borrowed } = &mut self.memory[id].kind
        {
            *is_borrowed = true;
        }
        address.is_shared |= is_shared && address.allocation.is_some() && self.layout(ty)?.is_frozen;
        Ok(self.encoding.encode_pointer(address, metadata))
    }

    pub fn function_pointer(&mut self) -> EvalResult<Bytes> {
        Ok(self.encoding.encode_pointer(self.memory.allocate(Kind::Function, 0, 1)?.start(), None))
    }

    /// A number, as a value of the type.
    pub fn number(&mut self, bits: impl Into<u128>, ty: Ty) -> EvalResult<Bytes> {
        Ok(self.encoding.encode(Scalar::of(bits), self.layout(ty)?.size() as usize))
    }

    /// A value of the type, of which every byte is this.
    pub fn filled(&mut self, byte: Byte, ty: Ty) -> EvalResult<Bytes> {
        let size = self.layout(ty)?.size();
        self.memory.has_room(size)?;
        self.spend(size / 32)?;
        Ok(Bytes::from_elem(byte, size as usize))
    }

    /// A type in the code of the frame, with the frame's arguments.
    pub fn instantiate(&mut self, frame: &Frame<'_>, ty: Ty) -> Ty {
        if !ty.has(Flags::PARAMETER | Flags::ALIAS) {
            return ty;
        }
        let instantiate = || self.context.normalise(ty.substitute(frame.arguments.arguments()));
        *self.instantiated.entry((ty, frame.arguments)).or_insert_with(instantiate)
    }

    pub fn layout(&mut self, ty: Ty) -> EvalResult<&'db Layout> {
        if let Some(known) = self.layouts.get(&ty) {
            return Ok(known);
        }
        let found = layout(self.db, self.context.environment, ty).map_err(|why| match why {
            NoLayout::Generic => Stop::Generic,
            NoLayout::TooLarge => Failure::TooLarge { ty: self.context.show(ty) }.into(),
            NoLayout::Unknown => Stop::Unknown(format!("the layout of `{}` is not known", self.context.show(ty))),
        })?;
        self.layouts.insert(ty, found);
        Ok(found)
    }

    /// For an answer that shows the layout.
    pub fn exact_layout(&mut self, ty: Ty) -> EvalResult<&'db Layout> {
        Some(self.layout(ty)?).filter(|layout| layout.is_exact).ok_or(Stop::Opaque)
    }

    pub fn invalid(&self, ty: Ty) -> Stop {
        Failure::InvalidValue { ty: self.context.show(ty) }.into()
    }

    pub fn count_jump(&mut self) -> EvalResult<()> {
        self.jumps += 1;
        if self.jumps >= JUMP_LIMIT { Err(Stop::LongRunning) } else { Ok(()) }
    }

    pub fn spend(&mut self, steps: u64) -> EvalResult<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > STEP_LIMIT {
            return Err(Stop::Unknown(format!("it is past Sage's limit of {STEP_LIMIT} steps")));
        }
        Ok(())
    }
}
