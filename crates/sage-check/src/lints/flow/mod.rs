//! The lints about what a body does: its variables, its patterns, what it reaches, and its unsafe operations.

mod known_panics;
mod long_running;
mod patterns;
mod pointers;
mod recursion;
mod unreachable;
mod unsafe_code;
mod unsafe_operations;
mod variables;

use sage_ir::attribute::Attributes;
use sage_ir::code::{Code, ExprId, NodeSpan};
use sage_mir::FlowFact;
use sage_resolve::{DefFlags, crate_cfg, def_info, header_of};

pub(crate) use self::long_running::long_running;
use super::{Reporter, families};
use crate::Subject;

families! {
    enum FlowLint in Flow {
        KnownPanics(known_panics::KnownPanics),
        LongRunning(long_running::LongRunning),
        Patterns(patterns::Patterns),
        Pointers(pointers::Pointers),
        Recursion(recursion::Recursion),
        Unreachable(unreachable::Unreachable),
        UnsafeCode(unsafe_code::UnsafeCode),
        UnsafeOperations(unsafe_operations::UnsafeOperations),
        Variables(variables::Variables),
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    unsafe_code::check(subject, reporter);
    let Some(body) = crate::safety::body_of(subject.code) else { return };
    let facts = &sage_mir::check_borrows(subject.db, subject.def).facts;
    if !facts.is_empty() {
        variables::report(subject, facts, reporter);
    }
    for fact in facts {
        match fact {
            FlowFact::Recursion(calls) => recursion::report(subject, calls, reporter),
            FlowFact::AfterEmptyCall(after) => unreachable::report_after_call(subject, after, reporter),
            _ => {}
        }
    }
    unreachable::check(subject, body, reporter);
    patterns::check(subject, reporter);
    unsafe_operations::check(subject, reporter);
    pointers::check(subject, body, reporter);
    known_panics::check(subject, body, reporter);
}

/// Whether it is a member of an impl that is marked `#[automatically_derived]`.
fn is_derived(Subject { db, def, .. }: Subject<'_>) -> bool {
    let owner = def_info(db, def).parent.filter(|owner| def_info(db, *owner).flags.contains(DefFlags::TRAIT_IMPL));
    owner.is_some_and(|owner| {
        Attributes::of(header_of(db, owner), crate_cfg(db, def.krate)).has("automatically_derived")
    })
}

/// What rustc marks for an expression: its parentheses count, and a macro call stands for its output.
fn marked(code: &Code, id: ExprId) -> NodeSpan {
    code[code.expanded(id)].span
}
