//! Functions that cannot return without calling themselves.

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::Site;

use crate::Subject;
use crate::lints::{Finding, Reporter, family};

family! {
    enum Recursion {
        Unconditional => UnconditionalRecursion {
            message("function cannot return without recursing")
            related("it calls itself here")
        }
    }
}

pub(super) fn report(subject: Subject<'_>, calls: &[NodeSpan], reporter: &Reporter<'_>) {
    let calls = calls.iter().copied().map(Site::Here);
    reporter.report(Finding::new(Recursion::Unconditional, subject.code.head).with_related(calls));
}
