//! Evaluates constants, by running their graphs on a memory of bytes that know whether they are part of a pointer.

mod aggregate;
mod arithmetic;
mod call;
mod cast;
mod floats;
mod integers;
mod intrinsics;
mod machine;
mod memory;
mod operand;
mod place;
mod plain;
mod program;
mod structure;
mod validate;

use sage_ir::code::{BlockKind, ExprId, ExprKind, NodeSpan, Shape};
use sage_ir::diagnostic::{ConstContext, ConstError, Diagnostic, Failure, Faults, Reason};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Primitive, def_info, fact, inventory, query};
use sage_types::{AnonymousConstant, Head, IntegerType, Interpreter, Ty, generics, quick_value};
use serde::Serialize;

use self::machine::Machine;
use self::memory::Value;
pub use self::operand::{constant_at, constant_in_pattern};
use self::program::Program;
pub use self::structure::{Structure, pattern_value};
use crate::context::Context;
use crate::flow::Flow;
use crate::{build, constness, moves, mutability};

/// Why an evaluation gave no value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Stop {
    Error(Box<ConstError>),
    /// It has made as many jumps and calls as rustc makes before it gives up.
    LongRunning,
    Generic,
    /// It has looked at a value that was left open.
    Opaque,
    /// With why, as a clause.
    Unknown(String),
}

type EvalResult<T> = Result<T, Stop>;

/// How many jumps back and calls one evaluation makes before `long_running_const_eval` fires.
pub const JUMP_LIMIT: u64 = 2_000_000;

/// What the constants of one item give beside their values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Evaluated {
    pub faults: Faults,
    /// Where an evaluation came to the [`JUMP_LIMIT`].
    pub long_running: Option<NodeSpan>,
}

/// Whether `line!()` and `column!()` have their values. They are left open at first, so that a constant which only
/// stores one does not depend on where it stands.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
enum Coordinates {
    Open,
    Known,
}

inventory::submit!(Interpreter {
    anonymous: |db, constant| anonymous(db, constant).as_ref().ok().copied(),
    named: |db, def| scalar_constant(db, def).as_ref().ok().copied(),
});

/// For a const or a static whose code has no other error. Like rustc, it leaves an associated const until it is used.
pub fn check_value(db: &dyn Db, def: DefId) -> Evaluated {
    let info = def_info(db, def);
    if !matches!(info.kind, DefKind::Const | DefKind::Static) || generics(db, def).parent.is_some() {
        return Evaluated::default();
    }
    let context = Context::new(db, def);
    let Shape::Constant { value: Some(value), .. } = context.code.shape else { return Evaluated::default() };
    if plain::cannot_fail(&context, value) || info.kind == DefKind::Const && quick_value(db, def).is_some() {
        return Evaluated::default();
    }
    let result = match evaluation(db, def, Coordinates::Open) {
        Err((Stop::Opaque, _)) => evaluation(db, def, Coordinates::Known),
        result => result,
    };
    result.as_ref().err().map(|(stop, span)| stop.reported(*span)).unwrap_or_default()
}

/// For a `const fn` whose code has no other error. Unless it has parameters, rustc evaluates its `const` blocks.
pub fn check_const_blocks(db: &dyn Db, def: DefId) -> Faults {
    let (context, mut faults) = (Context::new(db, def), Faults::default());
    for (id, expr) in context.code.exprs.iter() {
        if matches!(&expr.kind, ExprKind::Block(block) if block.kind == BlockKind::Const)
            && generics(db, def).count() == 0
            && !plain::cannot_fail(&context, id)
            && let Some(program) = Program::of_expression(&context, id, context.typed.expr(id))
        {
            let attempt = |coordinates| Machine::new(&context, coordinates).evaluate(&program, expr.span).err();
            let failure = match attempt(Coordinates::Open) {
                Some((Stop::Opaque, _)) => attempt(Coordinates::Known),
                failure => failure,
            };
            faults.append(failure.map(|(stop, span)| stop.reported(span).faults).unwrap_or_default());
        }
    }
    faults
}

/// For an array's length, a const argument or a discriminant that has no value.
pub fn check_anonymous(db: &dyn Db, constant: AnonymousConstant) -> Evaluated {
    anonymous(db, constant).clone().err().unwrap_or_default()
}

query! {
    on_cycle = Err((Stop::cyclic(), NodeSpan::default()));
    /// For a const or a static that has no parameters.
    fn evaluation(db, def: DefId, coordinates: Coordinates) -> Result<Value, (Stop, NodeSpan)> {
        let context = Context::new(db, def);
        let Some(program) = Program::of_constant(&context) else {
            return Err((Stop::unknown("its code has a fault"), context.code.head));
        };
        Machine::new(&context, coordinates).evaluate(&program, context.code.head)
    }
}

fact! {
    about("the value of {}", def);
    on_cycle = Err(Stop::cyclic());
    fn evaluated_value(db, def: DefId, coordinates: Coordinates) -> Result<Value, Stop> {
        let is_checked_itself = generics(db, def).parent.is_none();
        match evaluation(db, def, coordinates) {
            Err((Stop::Error(_) | Stop::LongRunning, _)) if is_checked_itself => Err(Stop::unknown("it uses a faulty constant")),
            result => result.clone().map_err(|(stop, _)| stop),
        }
    }
}

fn scalar_constant(db: &dyn Db, def: DefId) -> EvalResult<Head> {
    let ty = sage_types::normalised(db, def, *sage_types::declared_type(db, def));
    Coordinates::as_needed(|coordinates| {
        as_term(db, def, evaluated_value(db, def, coordinates).as_ref().map_err(Stop::clone)?, ty)
    })
}

fn anonymous(db: &dyn Db, constant: AnonymousConstant) -> &Result<Head, Evaluated> {
    anonymous_value(db, constant.owner, constant.expr, constant.ty)
}

query! {
    on_cycle = Err(Stop::cyclic().reported(NodeSpan::default()));
    fn anonymous_value(db, owner: DefId, expr: ExprId, ty: Ty) -> Result<Head, Evaluated> {
        let constant = AnonymousConstant { owner, expr, ty };
        let typed = constant.infer(db);
        let context = Context::of_anonymous(db, constant, &typed);
        let span = context.code[expr].span;
        let unknown = || Stop::unknown("its code has a fault").reported(span);
        if !context.is_sound() {
            return Err(unknown());
        }
        let mut found = Evaluated::default();
        let (body, errors) = (build::constant(&context, expr, ty), &mut found.faults.diagnostics);
        constness::check(&context, &body, ConstContext::Constant, errors);
        let flow = Flow::new(&context, &body);
        mutability::check(&flow, &moves::check(&flow, errors), errors);
        if !found.faults.is_empty() {
            return Err(found);
        }
        let program = Program::of_expression(&context, expr, ty).ok_or_else(unknown)?;
        let mut stopped_at = span;
        let value = Coordinates::as_needed(|coordinates| {
            let value = Machine::new(&context, coordinates).evaluate(&program, span);
            as_term(db, owner, &value.inspect_err(|(_, at)| stopped_at = *at).map_err(|(stop, _)| stop)?, ty)
        });
        value.map_err(|stop| stop.reported(if stop == Stop::Generic { span } else { stopped_at }))
    }
}

/// An integer, a `bool` or a `char`, as a type holds it.
fn as_term(db: &dyn Db, def: DefId, value: &Value, ty: Ty) -> EvalResult<Head> {
    let bits = value.integer(db, def.krate)?;
    let term = match ty.head() {
        Head::Primitive(Primitive::Bool) => Some(Head::Bool(bits != 0)),
        Head::Primitive(Primitive::Char) => char::from_u32(bits as u32).map(Head::Char),
        Head::Primitive(primitive) => {
            IntegerType::of(db, def.krate, primitive).map(|it| Head::Integer(it.extended(bits)))
        }
        _ => None,
    };
    term.ok_or_else(|| Stop::unknown("it is no integer"))
}

impl Coordinates {
    fn as_needed<T>(mut attempt: impl FnMut(Coordinates) -> EvalResult<T>) -> EvalResult<T> {
        match attempt(Coordinates::Open) {
            Err(Stop::Opaque) => attempt(Coordinates::Known),
            outcome => outcome,
        }
    }
}

impl Stop {
    fn unknown(clause: &str) -> Stop {
        Stop::Unknown(clause.to_owned())
    }

    fn cyclic() -> Stop {
        Stop::unknown("it depends on itself")
    }

    fn unsupported() -> Stop {
        Stop::unknown("it does something that Sage cannot run")
    }

    fn reported(&self, span: NodeSpan) -> Evaluated {
        let mut found = Evaluated::default();
        match self {
            Stop::Error(error) => found.faults.diagnostics.push(Diagnostic::new(ConstError::clone(error), span)),
            Stop::Generic => found.faults.error(ConstError::DependsOnParameter, span),
            Stop::LongRunning => found.long_running = Some(span),
            Stop::Opaque => {
                found.faults.skip(Reason::Evaluation("it looks into a value that Sage cannot see".into()), span)
            }
            Stop::Unknown(clause) => found.faults.skip(Reason::Evaluation(clause.clone()), span),
        }
        found
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Stop {
        Stop::Error(Box::new(ConstError::Evaluation(failure)))
    }
}
