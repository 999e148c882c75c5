//! The item that is being checked, and the questions about its types that every stage asks.

mod properties;

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{Closure, Code, ExprKind, NodeSpan};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Resolved, def_info, resolved_body};
use sage_types::{
    AnonymousConstant, ClosureId, ClosureKind, Head, Lang, Oracle, Selection, Ty, TypedBody, display, fields, infer,
    lang,
};

pub use self::properties::needs_drop;

/// For one item: blocks and accesses visited, constraints followed and goals proved.
pub(crate) const STEP_LIMIT: u64 = 100_000_000;
/// How many types one type may lead to through its fields. Only one that holds itself with ever larger arguments has more.
pub(crate) const PART_LIMIT: usize = 2000;

pub(crate) struct Context<'db> {
    pub db: &'db dyn Db,
    pub def: DefId,
    /// The item whose where-clauses hold. It is `def`, but for a constant in a signature.
    pub environment: DefId,
    pub code: &'db Code,
    pub resolved: &'db Resolved,
    pub typed: &'db TypedBody,
    pub lang: &'db Lang,
    oracle: RefCell<Oracle<'db>>,
    /// Set where these stand in for the item's own where-clauses.
    pub granted: Option<Box<[Ty]>>,
    /// Those whose graphs have been built.
    closures: RefCell<FxHashMap<ClosureId, ClosureShape>>,
    copies: RefCell<FxHashMap<Ty, bool>>,
    drops: RefCell<FxHashMap<Ty, bool>>,
    doubt: Cell<Option<NodeSpan>>,
    cyclic_closure: Cell<Option<NodeSpan>>,
    steps: Cell<u64>,
}

#[derive(Copy, Clone)]
pub(crate) struct ClosureShape {
    pub kind: ClosureKind,
    /// A tuple.
    pub captures: Ty,
    /// A tuple of the types of its own locals, if it has an `.await` that they may live across.
    pub locals: Ty,
}

impl<'db> Context<'db> {
    pub fn new(db: &'db dyn Db, def: DefId) -> Context<'db> {
        Context::with(db, def, def, resolved_body(db, def), infer(db, def))
    }

    pub fn of_anonymous(db: &'db dyn Db, constant: AnonymousConstant, typed: &'db TypedBody) -> Context<'db> {
        Context::with(db, constant.owner, constant.environment(db), constant.resolved(db), typed)
    }

    fn with(
        db: &'db dyn Db,
        def: DefId,
        environment: DefId,
        resolved: &'db Resolved,
        typed: &'db TypedBody,
    ) -> Context<'db> {
        Context {
            db,
            def,
            environment,
            code: &resolved.code,
            resolved,
            typed,
            lang: lang(db, def.krate),
            oracle: RefCell::new(Oracle::new(db, environment)),
            granted: None,
            closures: RefCell::default(),
            copies: RefCell::default(),
            drops: RefCell::default(),
            doubt: Cell::new(None),
            cyclic_closure: Cell::new(None),
            steps: Cell::new(0),
        }
    }

    pub fn under_contract(db: &'db dyn Db, def: DefId, contract: &sage_types::Contract) -> Context<'db> {
        let granted = Some(sage_types::elaborate_with_lifetimes(db, &contract.granted).into());
        Context { oracle: RefCell::new(Oracle::under_contract(db, def)), granted, ..Context::new(db, def) }
    }

    /// Whether its names and types are all right, so that it can be lowered to a graph.
    pub fn is_sound(&self) -> bool {
        let Context { code, resolved, typed, .. } = self;
        let has_right_names = code.is_sound() && code.faults.is_empty() && resolved.diagnostics.is_empty();
        has_right_names && typed.diagnostics.is_empty() && typed.unchecked.is_empty()
    }

    /// Notes that an error may go unseen here.
    pub fn note_doubt(&self, span: NodeSpan) {
        self.doubt.set(self.doubt.get().or(Some(span)));
    }

    pub fn doubt(&self) -> Option<NodeSpan> {
        self.doubt.get()
    }

    /// Counts work, and tells whether it may go on.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get() + steps as u64);
        !self.is_exhausted()
    }

    /// For work that has a limit of its own, and so cannot leave the borrows unchecked.
    pub fn counting_in(&self, steps: &mut u64, work: impl FnOnce()) {
        let own = self.steps.replace(*steps);
        work();
        *steps = self.steps.replace(own);
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps.get() > STEP_LIMIT
    }

    pub fn show(&self, ty: Ty) -> String {
        display(self.db, self.def, ty)
    }

    pub fn normalise(&self, ty: Ty) -> Ty {
        self.oracle.borrow_mut().normalise(ty)
    }

    pub fn select(&self, goal: Ty) -> Selection<'db> {
        self.oracle.borrow_mut().select(goal)
    }

    pub fn implements(&self, ty: Ty, trait_: DefId) -> Option<bool> {
        self.holds(Ty::implements(trait_, &[ty]))
    }

    pub fn holds(&self, goal: Ty) -> Option<bool> {
        self.oracle.borrow_mut().holds(goal)
    }

    /// A closure that captures itself is an error. It is noted without captures, so that every walk over a type ends.
    pub fn note_closure(&self, id: ClosureId, mut shape: ClosureShape) {
        if self.mentions(shape.captures, id) {
            shape.captures = Ty::UNIT;
            self.cyclic_closure.set(self.typed.closure(id).map(|closure| self.code[closure.expr].span));
        }
        self.closures.borrow_mut().insert(id, shape);
    }

    pub fn cyclic_closure(&self) -> Option<NodeSpan> {
        self.cyclic_closure.get()
    }

    /// Also through what other closures capture.
    fn mentions(&self, ty: Ty, closure: ClosureId) -> bool {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(part) = pending.pop() {
            match part.head() {
                _ if !seen.insert(part) => continue,
                Head::Closure(id) | Head::Future(id) if id == closure => return true,
                Head::Closure(id) | Head::Future(id) => pending.extend(self.closure(id).map(|shape| shape.captures)),
                _ => {}
            }
            pending.extend(part.arguments());
        }
        false
    }

    pub fn closure(&self, id: ClosureId) -> Option<ClosureShape> {
        self.closures.borrow().get(&id).copied()
    }

    /// None unless it is one of this item's.
    pub fn async_closure(&self, id: ClosureId) -> Option<&'db Closure> {
        match &self.code[self.typed.closure(id).filter(|_| id.owner == self.def)?.expr].kind {
            ExprKind::Closure(closure) if closure.is_async => Some(closure),
            _ => None,
        }
    }

    pub fn is_union(&self, ty: Ty) -> bool {
        matches!(ty.head(), Head::Adt(def) if def_info(self.db, def).kind == DefKind::Union)
    }

    /// `owner` is the struct or union `ty`, or a variant of it.
    pub fn field_type(&self, ty: Ty, owner: DefId, index: usize) -> Ty {
        let declared = fields(self.db, owner).list.get(index);
        declared.map_or(Ty::UNKNOWN, |field| self.normalise(field.ty.substitute(ty.arguments())))
    }
}

/// Whether two types differ in nothing but their regions.
pub(crate) fn is_same_type(left: Ty, right: Ty) -> bool {
    left == right
        || left.head() == right.head()
            && left.arguments().len() == right.arguments().len()
            && left.arguments().iter().zip(right.arguments()).all(|(&left, &right)| is_same_type(left, right))
}
