//! Chooses among the errors that one slip of syntax leads to.
//!
//! Two parsers see it: the one that follows rustc, and the tolerant one that builds the tree. The first has rustc's
//! words and place. What only the second objects to is a gap of Sage's, unless the first does not know the crate's features.

use std::borrow::Cow;

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Diagnostic, DiagnosticKind, Faults, Reason, SyntaxError};
use sage_resolve::{ParseSource, item_of};
use sage_syntax::{Mistake, Stage};

use super::placing::Owner;
use super::trust::Trust;
use crate::context::Context;

/// The faults of an item, without those that a mistake in it, or one of `in_file`, explains.
pub(super) fn sifted<'f>(
    context: Context<'_>,
    trust: &Trust<'_>,
    owner: Owner<'_>,
    faults: &'f Faults,
    in_file: &[Diagnostic],
) -> Cow<'f, Faults> {
    if in_file.is_empty() && !faults.diagnostics.iter().any(|error| matches!(error.kind, DiagnosticKind::Syntax(_))) {
        return Cow::Borrowed(faults);
    }
    let mut faults = faults.clone();
    // A slip may make the tolerant parser cut the file's other items at the wrong places.
    let is_file_broken = in_file.iter().filter_map(mistake).any(|mistake| mistake.rule.stage() == Stage::Parsing);
    faults.diagnostics.retain(|error| {
        mistake(error).is_none_or(|mistake| {
            let is_echo = is_file_broken && error.span.expansion.is_none() && mistake.rule.stage() == Stage::Parsing;
            !is_echo && trust.applies(owner.krate, mistake)
        })
    });
    let own = faults.diagnostics.iter().filter_map(|error| Some((mistake(error)?.clone(), error.span)));
    let mistakes: Vec<(Mistake, NodeSpan)> = own.chain(within_item(context, owner, in_file)).collect();
    let is_fatal = mistakes.iter().any(|(mistake, _)| mistake.is_fatal || mistake.rule.obscures_item());
    let is_explained = |error: &Diagnostic| match &error.kind {
        DiagnosticKind::Syntax(SyntaxError::Mistake(_)) => false,
        _ if is_complaint(error) => is_file_broken || !mistakes.is_empty(),
        DiagnosticKind::Syntax(_) => false,
        _ => {
            is_fatal
                || mistakes.iter().any(|(mistake, span)| mistake.rule.obscures_span() && overlap(*span, error.span))
        }
    };
    if let Some(first) = faults.diagnostics.iter().find(|error| is_explained(error)) {
        faults.skip(Reason::Unread, first.span);
    }
    faults.diagnostics.retain(|error| !is_explained(error));
    if trust.knows_grammar_of(owner.krate) {
        for complaint in faults.diagnostics.extract_if(.., |error| is_complaint(error)).collect::<Vec<_>>() {
            faults.skip(Reason::Unparsed(complaint.kind.wording().message), complaint.span);
        }
    }
    Cow::Owned(faults)
}

pub(super) fn mistake(error: &Diagnostic) -> Option<&Mistake> {
    if let DiagnosticKind::Syntax(SyntaxError::Mistake(mistake)) = &error.kind { Some(mistake) } else { None }
}

/// Those of the file's errors that lie in the item, with spans that count from its start.
fn within_item(context: Context<'_>, owner: Owner<'_>, in_file: &[Diagnostic]) -> Vec<(Mistake, NodeSpan)> {
    let item = owner.item.and_then(|def| item_of(context.db, def)).map(|item| item.absolute_span(context.db));
    let Some(item) = item.filter(|item| item.source == ParseSource::File(owner.file)) else { return Vec::new() };
    let rebased = |error: &Diagnostic| {
        let range = error.span.range;
        let range = range.start.checked_sub(item.start).filter(|_| range.end <= item.end)?..range.end - item.start;
        Some((mistake(error)?.clone(), NodeSpan { expansion: None, range: range.into() }))
    };
    in_file.iter().filter_map(rebased).collect()
}

/// Whether it is an error of the tolerant parser's.
fn is_complaint(error: &Diagnostic) -> bool {
    matches!(error.kind, DiagnosticKind::Syntax(SyntaxError::Grammar { .. } | SyntaxError::ExpectedItem { .. }))
}

fn overlap(one: NodeSpan, other: NodeSpan) -> bool {
    one.expansion == other.expansion && one.range.start < other.range.end && other.range.start < one.range.end
}
