//! The item that is being checked, and the questions about its types that every stage asks.

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{Closure, Code, ExprKind, NodeSpan};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Resolved, def_info, resolved_body};
use sage_types::{
    AnonymousConstant, ClosureId, ClosureKind, DeclaredImpl, Flags, Head, Lang, Oracle, Selection, Ty, TypedBody,
    all_fields, display, fields, infer, lang,
};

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

    /// Where it cannot be told, the value at `span` is taken to be copied.
    pub fn is_copy(&self, ty: Ty, span: NodeSpan) -> bool {
        match ty.head() {
            Head::Primitive(primitive) => primitive != sage_resolve::Primitive::Str,
            Head::Never | Head::Pointer { .. } | Head::Function(_) | Head::FunctionPointer(_) => true,
            Head::Reference { mutable } => !mutable,
            Head::Tuple => ty.arguments().iter().all(|&part| self.is_copy(part, span)),
            Head::Closure(id) => self.closure(id).is_none_or(|shape| self.is_copy(shape.captures, span)),
            _ if let Some(&known) = self.copies.borrow().get(&ty) => known,
            _ => {
                let is_copy = self.implements(ty, self.lang.copy).unwrap_or_else(|| {
                    self.note_doubt(span);
                    true
                });
                let is_copy = is_copy && self.are_closures_copy(ty, span);
                self.copies.borrow_mut().insert(ty, is_copy);
                is_copy
            }
        }
    }

    /// The solver presumes that they are.
    fn are_closures_copy(&self, ty: Ty, span: NodeSpan) -> bool {
        match ty.head() {
            _ if !ty.has(Flags::CLOSURE) => true,
            Head::Closure(_) => self.is_copy(ty, span),
            Head::Tuple | Head::Array => ty.arguments().iter().all(|&part| self.are_closures_copy(part, span)),
            Head::Adt(_) => match self.select(Ty::implements(self.lang.copy, &[ty])) {
                Selection::Impl(found, arguments) => {
                    let copied = found.predicates.iter().filter(|it| it.head() == Head::Implements(self.lang.copy));
                    copied
                        .map(|it| self.normalise(it.first().erased().substitute(arguments)))
                        .all(|it| self.is_copy(it, span))
                }
                _ => true,
            },
            _ => true,
        }
    }

    /// The impl of `Drop` for a struct, an enum or a union.
    pub fn destructor(&self, ty: Ty) -> Option<&'db DeclaredImpl> {
        let Head::Adt(_) = ty.head() else { return None };
        if let Selection::Impl(found, _) = self.select(Ty::implements(self.lang.drop, &[ty])) {
            Some(found)
        } else {
            None
        }
    }

    /// Whether dropping a value of it may run any code.
    pub fn needs_drop(&self, ty: Ty) -> bool {
        if let Some(&known) = self.drops.borrow().get(&ty) {
            return known;
        }
        let needs_drop = self.any_owned(ty, |part| match part.head() {
            Head::Adt(def) if def == self.lang.manually_drop => Some(false),
            Head::Adt(_) if self.destructor(part).is_some() => Some(true),
            Head::Adt(_) if self.is_union(part) => Some(false),
            Head::Parameter { .. } | Head::Projection(_) | Head::Opaque { .. } => {
                Some(self.implements(part, self.lang.copy) == Some(false))
            }
            Head::Dyn => Some(true),
            _ => None,
        });
        self.drops.borrow_mut().insert(ty, needs_drop);
        needs_drop
    }

    /// Whether a value of it may be changed through a shared reference.
    pub fn has_interior_mutability(&self, ty: Ty) -> bool {
        self.any_owned(ty, |part| (part.head() == Head::Adt(self.lang.unsafe_cell)).then_some(true))
    }

    /// Whether `judge` says yes of the type, or of one that it holds by value. It looks inside where that says nothing.
    fn any_owned(&self, ty: Ty, judge: impl Fn(Ty) -> Option<bool>) -> bool {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(part) = pending.pop() {
            if matches!(part.head(), Head::Primitive(_) | Head::Reference { .. }) || !seen.insert(part) {
                continue;
            }
            match (judge(part), part.head()) {
                (Some(true), _) => return true,
                (Some(false), _) => {}
                _ if seen.len() > PART_LIMIT => return false,
                (_, Head::Array) if part.argument(1).head() == Head::Integer(0) => {}
                (_, Head::Array | Head::Slice) => pending.push(part.first()),
                (_, Head::Tuple) => pending.extend(part.arguments()),
                (_, Head::Closure(id)) => pending.extend(self.closure(id).map(|shape| shape.captures)),
                (_, Head::Future(id)) => {
                    pending.extend(self.closure(id).into_iter().flat_map(|it| [it.captures, it.locals]))
                }
                (_, Head::Adt(def)) => {
                    for field in all_fields(self.db, def) {
                        // What std takes from its own dependencies is unknown. It holds the type's arguments.
                        if field.ty.has_unknown() {
                            pending.extend(part.arguments());
                        }
                        pending.push(self.normalise(field.ty.erased().substitute(part.arguments())));
                    }
                }
                _ => {}
            }
        }
        false
    }
}

/// Whether dropping a value of a type in the code of `def` may run any code. False where that could not be told.
pub fn needs_drop(db: &dyn Db, def: DefId, ty: Ty) -> bool {
    matches!(ty.head(), Head::Future(_)) || Context::new(db, def).needs_drop(ty)
}

/// Whether two types differ in nothing but their regions.
pub(crate) fn is_same_type(left: Ty, right: Ty) -> bool {
    left == right
        || left.head() == right.head()
            && left.arguments().len() == right.arguments().len()
            && left.arguments().iter().zip(right.arguments()).all(|(&left, &right)| is_same_type(left, right))
}
