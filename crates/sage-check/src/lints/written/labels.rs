//! Labels of loops and blocks.

use rustc_hash::FxHashSet;
use sage_ir::code::ExprKind;
use sage_resolve::LifetimeOrLabel;

use crate::Subject;
use crate::lints::{Finding, Reporter, family};

family! {
    enum Labels {
        Unused => UnusedLabels { message("unused label") }
    }
}

pub(super) fn check(Subject { code, resolved, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    let used = std::cell::LazyCell::new(|| {
        resolved.lifetimes_and_labels.iter().map(|(_, declared)| *declared).collect::<FxHashSet<_>>()
    });
    for (_, expr) in code.exprs.iter() {
        let label = match &expr.kind {
            ExprKind::Loop { label, .. } | ExprKind::While { label, .. } | ExprKind::For { label, .. } => {
                label.as_deref()
            }
            ExprKind::Block(block) => block.label.as_ref(),
            _ => None,
        };
        if let Some(label) = label
            && !label.symbol.as_str().starts_with("'_")
            && !used.contains(&LifetimeOrLabel::Here(label.span))
        {
            reporter.report(Finding::new(Labels::Unused, label.span));
        }
    }
}
