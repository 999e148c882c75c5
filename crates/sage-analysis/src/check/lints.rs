//! Gives what a lint found its places and its words.

use sage_check::{Lint, LintKind, Warning};
use sage_ir::diagnostic::Site;

use super::placing::{Owner, bare, site_span};
use super::suggestions::suggestion;
use super::{Diagnostic, Label, Level};
use crate::context::Context;

pub(super) fn place_warning(context: Context<'_>, owner: Owner<'_>, warning: &Warning) -> Diagnostic {
    let (finding, wording) = (&warning.finding, warning.finding.kind.wording());
    let spans = |sites: &[Site]| sites.iter().filter_map(|site| site_span(context, owner, *site)).collect::<Vec<_>>();
    let related =
        |text: String| spans(&finding.related).into_iter().map(move |span| Label { span, text: text.clone() });
    let fix = wording.fix.and_then(|(trust, title)| suggestion(context, owner, title, trust, &finding.edits));
    Diagnostic {
        level: if warning.is_denied() { Level::Error } else { Level::Warning },
        code: Some(finding.kind.lint().code().to_owned()),
        label: wording.label,
        more_spans: spans(&finding.more),
        related: wording.related.into_iter().flat_map(related).collect(),
        notes: wording.note.into_iter().chain([warning.level_note()]).collect(),
        suggestions: fix.into_iter().collect(),
        ..bare(context, owner, finding.span, wording.message)
    }
}

/// The names of the lints that Sage has, sorted.
pub fn lints() -> impl Iterator<Item = &'static str> {
    Lint::all().filter(|lint| LintKind::has(*lint)).map(Lint::name)
}
