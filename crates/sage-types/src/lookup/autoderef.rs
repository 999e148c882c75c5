//! The types that a value can be dereferenced to.

use smallvec::SmallVec;

use crate::body::AdjustmentKind;
use crate::item::lang_name;
use crate::limit::{self, Limit};
use crate::solve::{Evaluation, Solver};
use crate::ty::{Flags, Head, Ty};

#[derive(Copy, Clone)]
pub(crate) struct Step {
    /// Resolved.
    pub ty: Ty,
    /// How it is reached from the step before. The first has none.
    pub through: Option<AdjustmentKind>,
}

pub(crate) struct Steps {
    pub list: SmallVec<[Step; 4]>,
    /// False if the last could perhaps be dereferenced further.
    pub is_complete: bool,
}

impl Steps {
    /// Only the first, for a resolved type.
    pub fn new(ty: Ty) -> Steps {
        Steps { list: [Step { ty, through: None }][..].into(), is_complete: true }
    }

    pub fn is_circular(&self) -> bool {
        self.list.iter().filter(|step| step.ty == self.last()).count() > 1
    }

    pub fn last(&self) -> Ty {
        self.list.last().map_or(Ty::UNKNOWN, |step| step.ty)
    }
}

impl Solver<'_> {
    /// What `*` gives, but for a raw pointer. Goals that are left stuck stay in the queue.
    pub fn dereference(&mut self, ty: Ty) -> Result<Step, Evaluation> {
        let built_in =
            |solver: &Self| Step { ty: solver.table.resolve(ty.first()), through: Some(AdjustmentKind::Deref) };
        match ty.head() {
            Head::Reference { .. } => Ok(built_in(self)),
            Head::Adt(def) if ty.arguments().len() == 2 && lang_name(self.db, def) == "owned_box" => Ok(built_in(self)),
            Head::Adt(_) | Head::Parameter { .. } | Head::Projection(_) | Head::Opaque { .. } | Head::Dyn => {
                let target = self.attempt(|solver| solver.deref_target(ty))?;
                Ok(Step {
                    ty: self.table.resolve(target),
                    through: Some(AdjustmentKind::OverloadedDeref { mutable: false }),
                })
            }
            _ if ty.is_unknown() || ty.is_open() => Err(Evaluation::Unknown),
            _ => Err(Evaluation::Fails),
        }
    }

    pub fn autoderef(&mut self, ty: Ty) -> Steps {
        let mut steps = Steps::new(self.table.resolve(ty));
        while self.extend_steps(&mut steps) {}
        steps
    }

    /// Adds the next step, if there is one.
    pub fn extend_steps(&mut self, steps: &mut Steps) -> bool {
        if steps.list.len() >= limit::DEREFERENCES {
            (self.limit, steps.is_complete) = (Some(Limit::Dereferences), false);
            return false;
        }
        let next = self.dereference(steps.last());
        match next {
            Ok(step) => steps.list.push(step),
            Err(outcome) => steps.is_complete = outcome == Evaluation::Fails,
        }
        next.is_ok()
    }

    fn deref_target(&mut self, ty: Ty) -> Result<Ty, Evaluation> {
        let start = self.queue.len();
        let target = self.project(Ty::new(Head::Projection(self.lang.deref_target), &[ty]))?;
        if ty.has(Flags::VARIABLE) && self.settle(start) == Evaluation::Fails {
            Err(Evaluation::Fails)
        } else {
            Ok(target)
        }
    }
}
