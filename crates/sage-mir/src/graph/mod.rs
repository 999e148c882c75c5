//! A body as a control-flow graph. Each closure and async block has a graph of its own.
//!
//! There are no edges for unwinding, so a call is a statement like any other. Types are those of inference.

mod access;
mod operation;
mod place;

use std::ops::Range;

use sage_ir::code::{ExprId, NodeSpan, PatId};
use sage_ir::id::DefId;
use sage_syntax::Symbol;
use sage_types::{ClosureId, ClosureKind, Instance, PathAnnotation, Ty, Variance};
use smallvec::SmallVec;

pub(crate) use self::access::AccessKind;
pub(crate) use self::operation::{Immediate, Operation, Test};
pub(crate) use self::place::{Overlap, PlaceId, Places, Projection};
use crate::facts::AfterEmptyCall;

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $name(u32);

        impl $name {
            pub const fn new(index: usize) -> $name {
                $name(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use index_type;

index_type!(LocalId);
index_type!(BlockId);
index_type! {
    /// The moment just before a statement. Only the edge that closes a loop leads to a lower one.
    Point
}

pub(crate) struct Body {
    pub kind: BodyKind,
    pub locals: Vec<Local>,
    /// Sorted.
    pub parameters: Vec<LocalId>,
    /// The variables whose `let` can be reached, even if their value cannot. Sorted.
    pub declared: Vec<LocalId>,
    /// The temporaries that the value of a constant keeps alive. Sorted.
    pub escaping: Vec<LocalId>,
    pub after_empty_calls: Vec<AfterEmptyCall>,
    pub captures: Vec<Capture>,
    pub places: Places,
    /// One for each point. Code that cannot be reached has none.
    pub statements: Vec<Statement>,
    pub blocks: Vec<Block>,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum BodyKind {
    Function,
    Constant,
    /// A closure or an async block, which is called once.
    Closure {
        ty: Ty,
        id: ClosureId,
        kind: ClosureKind,
    },
}

pub(crate) struct Block {
    /// Never empty.
    pub points: Range<Point>,
    pub successors: SmallVec<[BlockId; 2]>,
    pub predecessors: SmallVec<[BlockId; 2]>,
    /// The lowest point that can be reached from its start.
    pub floor: Point,
    /// Whether it ends in the test of a condition. Its successors are where that holds, and then where it does not.
    pub is_condition: bool,
}

pub(crate) struct Local {
    pub kind: LocalKind,
    pub ty: Ty,
    pub span: NodeSpan,
    pub name: Option<Symbol>,
    pub is_mutable: bool,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum LocalKind {
    Return,
    Variable(PatId),
    /// It may be borrowed, and is dropped at the end of its scope. A parameter with a pattern is one.
    Temporary,
    /// It is used once, by value.
    Operand,
    /// A reference to a variable, which stands for it in its arm's guard.
    Guard(PatId),
    Static(DefId),
    /// A temporary that lives as long as the program.
    Promoted,
    /// A variable of an enclosing body. Once captures are known, no statement mentions it.
    Outer(PatId),
    /// What a closure holds for the capture at this index. Unless it is `FnOnce`, a reference to that.
    Capture(usize),
}

pub(crate) struct Capture {
    /// The place as the enclosing body knows it, which is rooted in an [`LocalKind::Outer`].
    pub outer: PlaceId,
    /// The same place, reached through `local`.
    pub inner: PlaceId,
    pub local: LocalId,
    pub mode: CaptureMode,
    pub is_mutable: bool,
    /// The use that decided the mode.
    pub span: NodeSpan,
}

/// Each allows all that the earlier ones do.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CaptureMode {
    Shared,
    /// It is not changed, but what it points to is.
    Unique,
    Mutable,
    Value,
}

pub(crate) struct Statement {
    pub kind: StatementKind,
    pub span: NodeSpan,
    pub origin: Origin,
}

/// What in the source a statement comes from, where that changes how an error is told.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The value of this expression is used as it is, or borrowed.
    Expr(ExprId),
    /// An assignment that the user wrote. It drops the old value.
    Assignment,
    /// A pattern binds a part of the value at this span.
    Binding(NodeSpan),
    /// A closure or an async block captures what it uses at this span.
    Capture {
        usage: NodeSpan,
        closure: ExprId,
    },
    /// What a `for`, a `?`, an `.await` or the parameter of an `async fn` stands for.
    Sugar,
    /// An `async fn` gives the value of its body.
    AsyncBody,
    /// A `let` has stored its value, which counts as a use.
    Let,
    /// The bounds check of an index.
    Index,
    Other,
}

pub(crate) enum StatementKind {
    Assign(PlaceId, Rvalue),
    Inspect(PlaceId, Inspection),
    /// A variable comes into scope without a value.
    Declare(LocalId),
    /// A local goes out of scope, and what is left in it is dropped.
    Drop(LocalId),
    /// The type of the place relates so to a type that the user wrote.
    Ascribe(PlaceId, Variance, Box<Ascription>),
    Await,
    Return,
    Nothing,
}

pub(crate) enum Ascription {
    /// What it leaves to inference is unknown.
    Written(Ty),
    /// The struct or enum that the path of a pattern names.
    Path(PathAnnotation),
    Place(PlaceId),
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Inspection {
    Discriminant,
    Length,
    /// Either of those once more, after a guard. The guard may have moved it, but what the guard borrows is no obstacle.
    Repeated,
    /// It must be initialised, and is not read.
    Whole,
    /// `let _ = place`, which needs nothing of it.
    Mention,
}

pub(crate) enum Rvalue {
    Use(Operand),
    Borrow(BorrowKind, PlaceId),
    Address {
        mutable: bool,
        place: PlaceId,
    },
    Aggregate(Aggregate, Vec<Operand>),
    /// A built-in operator or cast, whose result holds no region of its operands.
    Compute(Operation, Vec<Operand>),
    Unsize(Operand),
    /// From a function or a closure to a pointer.
    Reify(Operand),
    /// The callee comes first. A closure may be behind a reference.
    Call(Vec<Operand>),
    /// The output of the future that the operand points to.
    Output(Operand),
}

pub(crate) enum Aggregate {
    Tuple,
    Array,
    /// A struct, a union or a variant, with the index of each operand's field.
    Record {
        owner: DefId,
        fields: Vec<u32>,
        annotation: Option<Box<PathAnnotation>>,
    },
    /// A range, whose operands all have the type of its one argument.
    Range,
    Closure(ClosureId),
    /// `format_args!`, which holds references to its arguments.
    Format,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum BorrowKind {
    Shared,
    Mutable,
    /// Mutable, but until the reference is first used the place may still be read.
    TwoPhase,
    /// As mutable, but the variable need not be `mut`. Only closures capture so.
    Unique,
    /// It keeps a guard from changing what has been matched, or an index what has been measured.
    Fake,
}

pub(crate) enum Operand {
    Copy(PlaceId),
    Move(PlaceId),
    /// A value that holds no region but `'static`.
    Literal(Immediate),
    Item(Box<ItemValue>),
}

/// A function, a constructor or a constant.
pub(crate) struct ItemValue {
    pub instance: Instance,
    pub annotation: Option<PathAnnotation>,
    pub span: NodeSpan,
}

impl LocalId {
    pub const RETURN: LocalId = LocalId(0);
}

impl Point {
    pub fn next(self) -> Point {
        Point(self.0 + 1)
    }
}

impl BorrowKind {
    pub fn is_mutable(self) -> bool {
        !matches!(self, BorrowKind::Shared | BorrowKind::Fake)
    }
}

impl Capture {
    /// The type of what the closure holds.
    pub fn held_type(&self, places: &Places) -> Ty {
        match self.mode {
            CaptureMode::Value => places.ty(self.outer),
            mode => places.ty(self.outer).reference(mode != CaptureMode::Shared),
        }
    }
}

/// The indices of the blocks that can be reached. Of two branches, the one that `successors` gives first comes first.
pub(crate) fn reverse_postorder(count: usize, successors: impl Fn(usize) -> SmallVec<[BlockId; 2]>) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::with_capacity(count), vec![false; count]);
    let mut stack = vec![(0, successors(0))];
    while let Some((block, pending)) = stack.last_mut() {
        match pending.pop().map(|next| next.index()) {
            Some(next) if std::mem::replace(&mut is_seen[next], true) => {}
            Some(next) => stack.push((next, successors(next))),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

impl Body {
    pub fn local(&self, id: LocalId) -> &Local {
        &self.locals[id.index()]
    }

    pub fn root(&self, place: PlaceId) -> &Local {
        self.local(self.places.local(place))
    }

    pub fn at(&self, point: Point) -> &Statement {
        &self.statements[point.index()]
    }

    pub fn statements_of(&self, block: &Block) -> &[Statement] {
        &self.statements[block.points.start.index()..block.points.end.index()]
    }

    pub fn points(&self) -> impl Iterator<Item = (Point, &Statement)> {
        self.statements.iter().enumerate().map(|(index, statement)| (Point::new(index), statement))
    }

    /// The capture that a place is, or lies in.
    pub fn capture_of(&self, place: PlaceId) -> Option<&Capture> {
        if let LocalKind::Capture(index) = self.root(place).kind { self.captures.get(index) } else { None }
    }
}
