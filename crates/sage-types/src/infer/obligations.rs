//! Goals that must hold by the end of the body. One that is stuck sleeps until a variable in it is bound.

use std::collections::VecDeque;

use sage_ir::code::{BinaryOperator, ExprId, NodeSpan};
use sage_ir::id::DefId;
use smallvec::SmallVec;

use crate::limit::GOAL_CHAIN;
use crate::solve::{Evaluation, Solver};
use crate::ty::{Flags, Head, Ty};

#[derive(Default)]
pub(super) struct Obligations {
    all: Vec<Obligation>,
    /// Each goal that was added, with why. Those that it led to share its entry.
    roots: Vec<(Ty, Cause)>,
    ready: VecDeque<u32>,
    /// For each variable, the obligations that were stuck on it.
    sleepers: Vec<SmallVec<[u32; 4]>>,
    /// How much of the table's trail has been used to wake them.
    trail_seen: usize,
    /// Where the first goal was required that was dropped because it could not be decided.
    pub undecided: Option<NodeSpan>,
    /// The roots that hold only by a presumption, perhaps with repeats.
    presumed: Vec<u32>,
    /// The first root whose proof has no end.
    pub overflow: Option<(Ty, Cause)>,
}

#[derive(Copy, Clone)]
pub(super) struct Cause {
    pub span: NodeSpan,
    pub reason: Reason,
}

#[derive(Copy, Clone)]
pub(super) enum Reason {
    /// It follows from a goal that is required elsewhere, so a failure is reported there.
    Derived,
    Other,
    /// The bound `template` of the item `def`, which the path or method call `expr` names.
    Bound {
        expr: ExprId,
        def: DefId,
        template: Ty,
    },
    Operator(BinaryOperator),
    TryOperand,
    TryResidual,
    Await,
    For,
    Index,
    Format,
}

pub(super) struct Failure {
    pub goal: Ty,
    pub root: Ty,
    pub cause: Cause,
}

#[derive(Copy, Clone)]
pub(super) struct Stuck {
    pub goal: Ty,
    pub cause: Cause,
    /// [`Obligations::time`] when it was required.
    pub time: usize,
}

struct Obligation {
    goal: Ty,
    root: u32,
    /// How many goals lie between it and its root.
    depth: u16,
    is_asleep: bool,
}

impl Cause {
    pub fn derived() -> Cause {
        Cause { span: NodeSpan::default(), reason: Reason::Derived }
    }
}

impl Obligations {
    pub fn add(&mut self, goal: Ty, cause: Cause) {
        self.roots.push((goal, cause));
        self.push(goal, self.roots.len() as u32 - 1, 0);
    }

    /// Takes over what the solver has queued.
    pub fn adopt(&mut self, solver: &mut Solver<'_>, cause: Cause) {
        solver.queue.drain(..).for_each(|goal| self.add(goal, cause));
    }

    /// Makes all the progress that can be made. It must not be called inside a snapshot.
    pub fn select(&mut self, solver: &mut Solver<'_>) -> Vec<Failure> {
        self.adopt(solver, Cause::derived());
        let mut failures: Vec<Failure> = Vec::new();
        let mut poisoned = 0;
        loop {
            self.advance(solver, &mut failures);
            if poisoned == failures.len() {
                return failures;
            }
            // Only now, or a derived goal's failure would hide that of the goal which it follows from.
            failures[poisoned..].iter().for_each(|failure| solver.table.poison_open(failure.goal));
            poisoned = failures.len();
        }
    }

    fn advance(&mut self, solver: &mut Solver<'_>, failures: &mut Vec<Failure>) {
        while let Some(index) = self.next(solver) {
            let Obligation { goal, root, depth, .. } = self.all[index as usize];
            let goal = solver.table.resolve(goal);
            let presumptions = solver.presumptions;
            let outcome = if depth > GOAL_CHAIN { Evaluation::Unknown } else { solver.step(goal) };
            if outcome == Evaluation::Presumed || outcome == Evaluation::Holds && solver.presumptions != presumptions {
                self.presumed.push(root);
            }
            match outcome {
                Evaluation::Holds => solver.queue.drain(..).for_each(|nested| self.push(nested, root, depth + 1)),
                Evaluation::Presumed => {}
                Evaluation::Stuck => self.put_to_sleep(index, goal),
                Evaluation::Fails => {
                    let (root, cause) = self.roots[root as usize];
                    failures.push(Failure { goal, root: solver.table.resolve(root), cause });
                }
                Evaluation::Unknown => {
                    if self.undecided.is_none() && (depth > GOAL_CHAIN || solver.overflows(goal)) {
                        self.overflow = Some(self.roots[root as usize]);
                    }
                    self.undecided.get_or_insert(self.roots[root as usize].1.span);
                    solver.table.poison(goal);
                }
            }
        }
    }

    /// The stuck goals that are about this unbound variable, oldest first. Only right just after a selection.
    pub fn about(&self, variable: Ty) -> impl Iterator<Item = Ty> {
        let sleepers =
            if let Head::Variable(_, index) = variable.head() { self.sleepers.get(index as usize) } else { None };
        let sleepers = sleepers.into_iter().flatten().map(|&index| &self.all[index as usize]);
        sleepers.filter(move |it| it.is_asleep && it.goal.subject() == variable).map(|obligation| obligation.goal)
    }

    /// Where the first goal that is stuck on this variable was required.
    pub fn origin(&self, variable: Ty) -> Option<NodeSpan> {
        let found = self.all.iter().find(|it| it.is_asleep && it.goal.subject() == variable)?;
        Some(self.roots[found.root as usize].1).filter(|it| !matches!(it.reason, Reason::Derived)).map(|it| it.span)
    }

    pub fn take_presumed(&mut self) -> Vec<(Ty, Cause)> {
        self.presumed.sort_unstable();
        self.presumed.dedup();
        self.presumed.drain(..).map(|root| self.roots[root as usize]).collect()
    }

    pub fn stuck(&self) -> impl Iterator<Item = Ty> {
        self.all.iter().filter(|obligation| obligation.is_asleep).map(|obligation| obligation.goal)
    }

    /// In the order in which they were required.
    pub fn stuck_with_causes(&self) -> impl Iterator<Item = Stuck> {
        let stuck = self.all.iter().enumerate().filter(|(_, obligation)| obligation.is_asleep);
        stuck.map(|(time, it)| Stuck { goal: it.goal, cause: self.roots[it.root as usize].1, time })
    }

    /// How many goals have been required so far.
    pub fn time(&self) -> usize {
        self.all.len()
    }

    fn push(&mut self, goal: Ty, root: u32, depth: u16) {
        self.ready.push_back(self.all.len() as u32);
        self.all.push(Obligation { goal, root, depth, is_asleep: false });
    }

    fn next(&mut self, solver: &Solver<'_>) -> Option<u32> {
        if self.ready.is_empty() {
            let trail = solver.table.trail();
            for &variable in &trail[self.trail_seen..] {
                for index in self.sleepers.get_mut(variable as usize).map(std::mem::take).unwrap_or_default() {
                    if std::mem::take(&mut self.all[index as usize].is_asleep) {
                        self.ready.push_back(index);
                    }
                }
            }
            self.trail_seen = trail.len();
            self.ready.make_contiguous().sort_unstable();
        }
        self.ready.pop_front()
    }

    fn put_to_sleep(&mut self, index: u32, goal: Ty) {
        let obligation = &mut self.all[index as usize];
        (obligation.goal, obligation.is_asleep) = (goal, true);
        // Nothing can be said of a goal until its subject is known.
        let watched = if goal.subject().is_open() { goal.subject() } else { goal };
        watched.any(Flags::VARIABLE, &mut |part| {
            if let Head::Variable(_, variable) = part.head() {
                if self.sleepers.len() <= variable as usize {
                    self.sleepers.resize_with(variable as usize + 1, SmallVec::new);
                }
                let sleepers = &mut self.sleepers[variable as usize];
                if sleepers.last() != Some(&index) {
                    sleepers.push(index);
                }
            }
            false
        });
    }
}
