//! Internal to Sage: a body as a control-flow graph, and the checks of moves, borrows and lifetimes on it.
//!
//! This crate knows nothing of absolute positions or of wording.

mod build;
mod closures;
mod context;
mod fixes;
mod flow;
mod graph;
mod held;
mod loans;
mod moves;
mod mutability;
mod postponed;
mod regions;

use sage_ir::diagnostic::{Faults, Reason};
use sage_ir::id::DefId;
use sage_resolve::{Db, query};

pub use closures::{Captured, Closure, closures};
pub use graph::CaptureMode;

use crate::context::Context;
use crate::flow::Flow;

// Implements offset_reuse: a graph has only relative spans, so moving code checks no borrow again.
query! {
    /// For an item whose code has no other error, and no unknown type.
    pub fn check_borrows(db, def) -> Faults {
        check(db, def)
    }
}

fn check(db: &dyn Db, def: DefId) -> Faults {
    let (context, mut faults) = (Context::new(db, def), Faults::default());
    let (bodies, mut requirements) = (build::bodies(&context), regions::Requirements::default());
    // Like rustc, look at no borrow of a body that fails a bound.
    postponed::check(&context, &mut faults);
    if faults.diagnostics.is_empty() {
        let errors = &mut faults.diagnostics;
        regions::check_declaration(&context, errors);
        for body in &bodies {
            let flow = Flow::new(&context, body);
            let uninitialised = moves::check(&flow, errors);
            mutability::check(&flow, &uninitialised, errors);
            regions::check(&flow, &mut requirements, errors);
        }
    }
    if let Some(span) = context.doubt() {
        faults.skip(Reason::Borrows, span);
    }
    if context.is_exhausted() {
        let clause = format!("checking its borrows is past Sage's limit of {} steps", context::STEP_LIMIT);
        faults = Faults::default();
        faults.skip(Reason::Limit(clause), context.code.head);
    }
    faults
}
