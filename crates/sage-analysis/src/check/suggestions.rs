//! Fixes, as edits to the user's files.

use sage_check::{Help, help};
use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{self, Edit, FixKind};
use sage_ir::id::DefId;
use sage_resolve::{
    AbsoluteSpan, DefKind, FileRange, ParseSource, def_info, item_span, module_of, scope_defs, written,
};

use super::placing::Owner;
use super::spans::{is_copied, span};
use super::{Applicability, SuggestedEdit, Suggestion};
use crate::context::Context;
use crate::lines::Lines;

/// None unless the user wrote every place that it edits, all in one file.
pub(super) fn suggestion(
    context: Context<'_>,
    owner: Owner<'_>,
    title: String,
    trust: diagnostic::Applicability,
    edits: &[Edit],
) -> Option<Suggestion> {
    let placed = edits.iter().map(|it| Some(edit(context, editable(context, owner, it.span)?, &it.text)));
    let mut edits: Vec<SuggestedEdit> = placed.collect::<Option<_>>()?;
    edits.sort_by_key(|edit| edit.span.start.bytes.start);
    let (first, more_edits) = edits.split_first()?;
    let is_in_one_file = more_edits.iter().all(|edit| edit.span.start.file == first.span.start.file);
    is_in_one_file.then(|| Suggestion { more_edits: more_edits.to_vec(), ..titled(title, trust, first.clone()) })
}

/// Those that take a search through other modules and crates.
pub(super) fn searched(context: Context<'_>, owner: Owner<'_>, error: &diagnostic::Diagnostic) -> Vec<Suggestion> {
    let Some((def, range)) = owner.item.zip(editable(context, owner, error.span)) else { return Vec::new() };
    let Help { similar_name, imports } = help(context.db, def, error);
    let renamed = similar_name.map(|name| single(&FixKind::SimilarName, edit(context, range, name.as_str())));
    let place = (!imports.is_empty()).then(|| import_place(context, def)).flatten();
    let import = |path: String| {
        let edit = edit(context, place?, &format!("use {path};\n"));
        Some(single(&FixKind::Import { path }, edit))
    };
    imports.into_iter().filter_map(import).chain(renamed).collect()
}

fn single(kind: &FixKind, edit: SuggestedEdit) -> Suggestion {
    titled(kind.to_string(), kind.applicability(), edit)
}

fn titled(
    message: String,
    trust: diagnostic::Applicability,
    SuggestedEdit { span, replacement }: SuggestedEdit,
) -> Suggestion {
    let applicability = match trust {
        diagnostic::Applicability::MachineApplicable => Applicability::MachineApplicable,
        diagnostic::Applicability::MaybeIncorrect => Applicability::MaybeIncorrect,
        diagnostic::Applicability::HasPlaceholders => Applicability::HasPlaceholders,
    };
    Suggestion { message, span, replacement, more_edits: Vec::new(), applicability }
}

/// Where the user wrote this, unless a macro made it up.
fn editable(context: Context<'_>, owner: Owner<'_>, node: NodeSpan) -> Option<FileRange> {
    let absolute = owner.absolute(context, node)?;
    let origin = written(context.db, absolute).filter(is_copied)?;
    let is_exact = origin.range.end - origin.range.start == absolute.end - absolute.start;
    // Nothing says on which side of the white space an empty span in a macro's output belongs.
    (origin.generated.is_empty() || is_exact && absolute.end > absolute.start).then_some(origin.range)
}

/// Before the first `use` of the item's module, else before its first item.
fn import_place(Context { db, .. }: Context<'_>, def: DefId) -> Option<FileRange> {
    let in_file = |def: DefId| match item_span(db, def)? {
        AbsoluteSpan { source: ParseSource::File(file), start, .. } => {
            Some((def, FileRange { file, start, end: start }))
        }
        _ => None,
    };
    let items = scope_defs(db, module_of(db, def)).into_iter().filter_map(in_file);
    items.min_by_key(|(def, _)| def_info(db, *def).kind != DefKind::Use).map(|(_, place)| place)
}

/// Each new line of the replacement is indented, and ended, like the line that it is put on.
fn edit(context: Context<'_>, range: FileRange, replacement: &str) -> SuggestedEdit {
    let span = span(context, range);
    let line = span.lines.first().map_or("", String::as_str);
    let text = Lines::of(context.db, range.file).text;
    let has_returns = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let newline = format!("{}\n{}", if has_returns { "\r" } else { "" }, &line[..line.len() - line.trim_start().len()]);
    SuggestedEdit { replacement: replacement.replace('\n', &newline), span }
}
