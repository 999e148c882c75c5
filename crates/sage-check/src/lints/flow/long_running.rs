//! A constant whose evaluation does not seem to end.

use sage_ir::code::NodeSpan;

use crate::Subject;
use crate::lints::{Finding, Reporter, Warning, family};

family! {
    enum LongRunning {
        Evaluation => LongRunningConstEval {
            message("constant evaluation is taking a long time")
            note("if it does end, the lint can be allowed")
        }
    }
}

pub(crate) fn long_running(Subject { db, def, code, .. }: Subject<'_>, span: NodeSpan) -> Option<Warning> {
    Reporter::of_item(db, def, Some(code)).leveled(Finding::new(LongRunning::Evaluation, span))
}
