//! Internal to Sage: a body as a control-flow graph, the checks of moves, borrows and lifetimes on it, layouts, and
//! the evaluation of constants.
//!
//! This crate knows nothing of absolute positions or of wording.

mod build;
mod closures;
mod constness;
mod context;
mod eval;
mod facts;
mod fixes;
mod flow;
mod graph;
mod held;
mod layout;
mod loans;
mod moves;
mod mutability;
mod packed;
mod points;
mod postponed;
mod regions;

use sage_ir::diagnostic::{Diagnostic, Faults, Reason, TypeError};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, def_info, query};

pub use closures::{Captured, Closure, captured_types, closures};
pub use context::needs_drop;
pub use eval::{
    Evaluated, JUMP_LIMIT, Structure, check_anonymous, check_const_blocks, check_value, constant_at,
    constant_in_pattern, pattern_value,
};
pub use facts::{AfterEmptyCall, FlowFact, Store};
pub use graph::CaptureMode;
pub use layout::{Layout, NoLayout, check_transmutes, layout};
pub use regions::{Breach, lifetime_breaches};

use crate::context::Context;
use crate::facts::Facts;
use crate::flow::Flow;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Borrows {
    pub faults: Faults,
    /// They hold only if there are no faults.
    pub facts: Vec<FlowFact>,
}

// Implements offset_reuse: a graph has only relative spans, so moving code checks no borrow again.
query! {
    /// For an item whose code has no other error, and no unknown type.
    pub fn check_borrows(db, def) -> Borrows {
        check(db, def)
    }
}

fn check(db: &dyn Db, def: DefId) -> Borrows {
    let (context, mut faults) = (Context::new(db, def), Faults::default());
    let (bodies, mut requirements) = (build::bodies(&context), regions::Requirements::default());
    // A naked function's assembly uses its parameters unseen.
    let is_naked = def_info(db, def).flags.contains(DefFlags::NAKED);
    let (mut facts, mut fact_steps) = (Facts::default(), 0);
    // Like rustc, look at no borrow of a body that fails a bound.
    postponed::check(&context, &mut faults);
    faults.diagnostics.extend(context.cyclic_closure().map(|span| Diagnostic::new(TypeError::CyclicClosure, span)));
    constness::check_item(&context, bodies.last(), &mut faults.diagnostics);
    if faults.diagnostics.is_empty() {
        let errors = &mut faults.diagnostics;
        regions::check_declaration(&context, errors);
        for body in bodies.iter().take_while(|_| !context.is_exhausted()) {
            let flow = Flow::new(&context, body);
            packed::check(&context, body, errors);
            let uninitialised = moves::check(&flow, errors);
            mutability::check(&flow, &uninitialised, errors);
            regions::check(&flow, &mut requirements, errors);
            if !is_naked {
                context.counting_in(&mut fact_steps, || facts.add(&flow));
            }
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
    Borrows { faults, facts: if fact_steps > context::STEP_LIMIT { Vec::new() } else { facts.found } }
}
