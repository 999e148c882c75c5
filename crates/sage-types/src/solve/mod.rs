//! The trait solver: whether a predicate holds, and what a projection stands for.
//!
//! A goal with variables is taken one step at a time, and what it leads to is queued. One without is solved to the end
//! and remembered: for the body if it mentions the body's parameters or closures, else for all bodies.

mod auto;
mod builtin;
mod candidates;
mod coherence;
mod environment;
mod matching;
mod oracle;
mod overflow;
mod project;
mod select;
mod sieve;
mod table;

pub(crate) use builtin::is_plainly_sized;
pub use coherence::{Overlap, Overlaps, Ownership, impl_count, overlapping_impls, overlapping_members, ownership};
pub(crate) use environment::{Environment, environment};
pub(crate) use matching::may_match;
pub use oracle::{Oracle, Reveal, Selection};
use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::id::CrateId;
use sage_resolve::{Db, query};
pub(crate) use select::Source;
pub(crate) use sieve::{FEW_TEMPLATES, Sieve};
pub(crate) use table::{Assumption, Defining, Table};

use crate::body::ClosureKind;
use crate::item::{Lang, Recent, lang};
use crate::limit::{self, Limit};
use crate::ty::{ClosureId, Flags, Head, Ty};

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Evaluation {
    Holds,
    /// It does not fail unless an `impl Trait` or the future of an `async fn` lacks an auto trait. That is found
    /// out after inference, so a body may rely on it, but nothing may be chosen by it.
    Presumed,
    Fails,
    /// It depends on variables that are not yet bound.
    Stuck,
    /// Could not tell, and waiting will not help.
    Unknown,
}

impl Evaluation {
    /// Whether the goal can be required, and inference go on as if it held.
    pub fn may_hold(self) -> bool {
        matches!(self, Evaluation::Holds | Evaluation::Presumed | Evaluation::Stuck)
    }
}

pub(crate) struct Solver<'db> {
    pub db: &'db dyn Db,
    pub krate: CrateId,
    pub lang: &'db Lang,
    pub environment: &'db Environment,
    pub items: Recent<'db>,
    pub table: Table,
    /// Goals that earlier steps led to, for the caller to take up.
    pub queue: Vec<Ty>,
    /// Where a variable leaves the orphan rule nothing to go on, these are searched beside the crates that a goal names.
    pub other_crates: Vec<CrateId>,
    /// Whether an impl in a crate that was not searched could have changed a conclusion.
    pub has_guessed: bool,
    /// Whether a variable stands for an associated type under a binder. Its value will lack the bound regions.
    pub has_lost_binder: bool,
    /// The last that it has run into.
    pub limit: Option<Limit>,
    /// The closures whose kind is known.
    pub closure_kinds: FxHashMap<ClosureId, ClosureKind>,
    /// How often it has taken a goal to hold that depends on what a closure or a future captures.
    pub presumptions: u32,
    /// Whether a goal counts as met wherever another crate could meet it.
    is_for_coherence: bool,
    /// After inference, when nothing need be presumed.
    revealer: Option<&'db dyn Reveal>,
    memory: Memory,
}

#[derive(Default)]
struct Memory {
    /// For goals and projections without variables.
    answers: FxHashMap<Ty, Result<Ty, Evaluation>>,
    /// Goals and projections with variables whose consequences are already queued. Without it a chain of iterator
    /// adapters takes time exponential in its length.
    taken: FxHashMap<Ty, Ty>,
    taken_order: Vec<Ty>,
    /// The answers that rest on a presumption.
    presuming: FxHashSet<Ty>,
    stack: Vec<Ty>,
    steps: u32,
    /// Set within a shared answer, which must not ask for another: that could be a cycle of queries.
    is_sharing: bool,
}

#[derive(Copy, Clone)]
pub(crate) struct Snapshot {
    mark: table::Mark,
    queue: usize,
    taken: usize,
}

query! {
    /// With the limit that it ran into and, if it did, its steps: those count against each body that asks.
    fn shared_answer(db, core: CrateId, goal: Ty) -> (Result<Ty, Evaluation>, Option<Limit>, u32) {
        let environment = Environment::default();
        let mut solver = Solver::new(db, core, &environment);
        solver.memory.is_sharing = true;
        (solver.answer(goal), solver.limit, solver.limit.map_or(0, |_| solver.memory.steps))
    }
}

impl<'db> Solver<'db> {
    pub fn new(db: &'db dyn Db, krate: CrateId, environment: &'db Environment) -> Solver<'db> {
        Solver {
            db,
            krate,
            lang: lang(db, krate),
            environment,
            table: Table::default(),
            queue: Vec::new(),
            other_crates: Vec::new(),
            items: Recent::new(db),
            has_guessed: false,
            has_lost_binder: false,
            limit: None,
            closure_kinds: FxHashMap::default(),
            presumptions: 0,
            is_for_coherence: false,
            revealer: None,
            memory: Memory::default(),
        }
    }

    /// Takes one step with a resolved goal. Only if it holds are variables bound and further goals queued.
    pub fn step(&mut self, goal: Ty) -> Evaluation {
        if !self.count_step() {
            return Evaluation::Unknown;
        }
        if goal.has(Flags::OVERSIZED) {
            self.limit = Some(Limit::TypeSize);
        }
        match goal.head() {
            Head::Implements(_) if goal.first().is_open() => Evaluation::Stuck,
            Head::Implements(trait_) if trait_ == self.lang.sized && builtin::is_plainly_sized(goal.first()) => {
                Evaluation::Holds
            }
            Head::Implements(_) if !goal.has(Flags::VARIABLE) => self.answer(goal).err().unwrap_or(Evaluation::Holds),
            Head::Implements(_) if self.memory.taken.contains_key(&goal) => Evaluation::Holds,
            Head::Implements(_) | Head::Equals => {
                let outcome = self.attempt(|solver| solver.expand(goal));
                outcome.err().unwrap_or(Evaluation::Holds)
            }
            _ => Evaluation::Unknown,
        }
    }

    /// Whether a goal and all that it leads to could hold. Changes nothing.
    pub fn evaluate(&mut self, goal: Ty) -> Evaluation {
        let outcome = self.evaluate_after(|solver| {
            solver.queue.push(goal);
            Some(())
        });
        outcome.unwrap_or(Evaluation::Unknown)
    }

    /// The same for all that `prepare` unifies and queues. None if that gives none.
    pub fn evaluate_after(&mut self, prepare: impl FnOnce(&mut Self) -> Option<()>) -> Option<Evaluation> {
        self.probe(|solver| {
            let (start, mark) = (solver.queue.len(), solver.table.mark());
            prepare(solver)?;
            let outcome = solver.settle(start);
            Some(if outcome.may_hold() && solver.table.has_assumed_since(mark) { Evaluation::Unknown } else { outcome })
        })
    }

    /// Works through the queue from `start` on, and leaves there only what is stuck.
    pub fn settle(&mut self, start: usize) -> Evaluation {
        let (mut outcome, mut depth) = (Evaluation::Holds, 0);
        loop {
            let bound = self.table.trail().len();
            let (mut next, mut kept, mut level_end) = (start, start, self.queue.len());
            while let Some(&goal) = self.queue.get(next) {
                if next == level_end {
                    (level_end, depth) = (self.queue.len(), depth + 1);
                }
                // Whoever requires the goal comes as far, and reports it.
                if depth > limit::GOAL_CHAIN {
                    self.limit = Some(Limit::SolverDepth);
                    self.queue.drain(kept..next);
                    return if outcome == Evaluation::Holds { Evaluation::Stuck } else { outcome };
                }
                next += 1;
                let goal = self.table.resolve(goal);
                match self.step(goal) {
                    Evaluation::Holds => {}
                    Evaluation::Presumed if outcome == Evaluation::Unknown => {}
                    Evaluation::Presumed => outcome = Evaluation::Presumed,
                    Evaluation::Fails => return Evaluation::Fails,
                    Evaluation::Stuck => {
                        self.queue[kept] = goal;
                        kept += 1;
                    }
                    Evaluation::Unknown => {
                        self.table.poison(goal);
                        outcome = Evaluation::Unknown;
                    }
                }
            }
            self.queue.truncate(kept);
            if kept == start || self.table.trail().len() == bound {
                return if kept > start && outcome == Evaluation::Holds { Evaluation::Stuck } else { outcome };
            }
        }
    }

    /// The innermost goal that makes this one fail.
    pub fn culprit(&mut self, goal: Ty) -> Ty {
        self.culprits(goal).pop().unwrap_or(goal)
    }

    /// The goal, and each goal inside the last that makes it fail.
    pub fn culprits(&mut self, mut goal: Ty) -> Vec<Ty> {
        let mut chain = vec![goal];
        for _ in 0..limit::SOLVER_DEPTH {
            let inner = self.probe(|solver| {
                let start = solver.queue.len();
                solver.expand(goal).ok()?;
                let nested = solver.queue.split_off(start);
                let inner = nested.into_iter().find(|&inner| {
                    solver.queue.push(inner);
                    solver.settle(start) == Evaluation::Fails && !chain.contains(&inner)
                });
                inner.map(|inner| solver.table.resolve(inner)).filter(|inner| !inner.has(Flags::VARIABLE))
            });
            match inner {
                Some(inner) => goal = inner,
                None => break,
            }
            chain.push(goal);
        }
        chain
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { mark: self.table.mark(), queue: self.queue.len(), taken: self.memory.taken_order.len() }
    }

    pub fn rollback(&mut self, snapshot: Snapshot) {
        self.table.rewind(snapshot.mark);
        self.queue.truncate(snapshot.queue);
        for goal in self.memory.taken_order.drain(snapshot.taken..) {
            self.memory.taken.remove(&goal);
        }
    }

    /// Runs `work` and undoes it. Its result must not hold variables that it made.
    pub fn probe<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let snapshot = self.snapshot();
        let result = work(self);
        self.rollback(snapshot);
        result
    }

    /// Runs `work`, and undoes it if it fails.
    pub fn attempt<T, E>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        let snapshot = self.snapshot();
        work(self).inspect_err(|_| self.rollback(snapshot))
    }

    /// One step without any memory. On an error the caller must roll back.
    pub fn expand(&mut self, goal: Ty) -> Result<(), Evaluation> {
        if goal.head() == Head::Equals {
            let value = self.project(goal.first())?;
            return if self.table.unify_defining(value, goal.argument(1)) { Ok(()) } else { Err(Evaluation::Fails) };
        }
        if let Source::Impl(found, arguments) = self.select(goal)? {
            self.require(&found.predicates, &arguments);
        }
        if goal.has(Flags::VARIABLE) {
            self.note_taken(goal, goal);
        }
        Ok(())
    }

    pub fn require(&mut self, predicates: &[Ty], arguments: &[Ty]) {
        for &predicate in predicates {
            if !self.is_trivial(predicate, arguments) {
                let goal = self.instantiate(predicate, arguments);
                self.queue.push(goal);
            }
        }
    }

    /// Whether a predicate only says that a plainly sized argument is `Sized`, as about half of all do.
    pub fn is_trivial(&self, predicate: Ty, arguments: &[Ty]) -> bool {
        predicate.head() == Head::Implements(self.lang.sized)
            && matches!(predicate.first().head(), Head::Parameter { index, .. }
                if arguments.get(index as usize).is_some_and(|&it| builtin::is_plainly_sized(self.table.shallow(it))))
    }

    fn note_taken(&mut self, goal: Ty, value: Ty) {
        if self.memory.taken.insert(goal, value).is_none() {
            self.memory.taken_order.push(goal);
        }
    }

    /// Solves a goal, or finds the value of a projection, that has no variables.
    fn answer(&mut self, goal: Ty) -> Result<Ty, Evaluation> {
        if let Some(&answer) = self.memory.answers.get(&goal) {
            self.presumptions += u32::from(goal.has(Flags::CLOSURE) && self.memory.presuming.contains(&goal));
            return answer;
        }
        if self.memory.stack.contains(&goal) {
            let is_met = goal.is_alias() || self.is_coinductive(goal) || self.is_for_coherence;
            return if is_met { Ok(goal) } else { Err(Evaluation::Unknown) };
        }
        let is_shared =
            !goal.has(Flags::PARAMETER | Flags::CLOSURE) && !self.memory.is_sharing && !self.environment.is_peculiar;
        let shared = is_shared.then(|| {
            let (answer, limit, steps) = *shared_answer(self.db, self.lang.sized.krate, goal);
            self.limit = limit.or(self.limit);
            self.memory.steps = self.memory.steps.saturating_add(steps);
            answer
        });
        let presumptions = self.presumptions;
        let answer = match shared {
            Some(answer) if answer != Err(Evaluation::Presumed) || self.revealer.is_none() => answer,
            _ => self.nested(goal, |solver| solver.probe(|solver| solver.solve_to_the_end(goal))),
        };
        if self.presumptions != presumptions {
            self.memory.presuming.insert(goal);
        }
        self.memory.answers.insert(goal, answer);
        answer
    }

    fn solve_to_the_end(&mut self, goal: Ty) -> Result<Ty, Evaluation> {
        let (start, mark) = (self.queue.len(), self.table.mark());
        let value = if goal.is_alias() { self.project_afresh(goal) } else { self.expand(goal).map(|()| goal) };
        let value =
            value.map_err(|outcome| if outcome == Evaluation::Stuck { Evaluation::Unknown } else { outcome })?;
        match self.settle(start) {
            Evaluation::Fails => Err(Evaluation::Fails),
            _ if self.table.has_assumed_since(mark) => Err(Evaluation::Unknown),
            // Only one impl can give the value. Whether its bounds hold is asked where its trait is required.
            _ if goal.is_alias() => Ok(self.table.finish(value)),
            Evaluation::Holds => Ok(goal),
            Evaluation::Presumed if self.queue.len() == start => Err(Evaluation::Presumed),
            Evaluation::Presumed | Evaluation::Stuck | Evaluation::Unknown => Err(Evaluation::Unknown),
        }
    }

    fn nested<T>(&mut self, goal: Ty, work: impl FnOnce(&mut Self) -> Result<T, Evaluation>) -> Result<T, Evaluation> {
        if self.memory.stack.len() >= limit::SOLVER_DEPTH {
            self.limit = Some(Limit::SolverDepth);
            return Err(Evaluation::Unknown);
        }
        if !self.count_step() {
            return Err(Evaluation::Unknown);
        }
        self.memory.stack.push(goal);
        let result = work(self);
        self.memory.stack.pop();
        result
    }

    /// Whether it may be taken.
    fn count_step(&mut self) -> bool {
        self.memory.steps = self.memory.steps.saturating_add(1);
        if self.memory.steps > limit::SOLVER_STEPS {
            self.limit = Some(Limit::SolverSteps);
        }
        self.memory.steps <= limit::SOLVER_STEPS
    }
}
