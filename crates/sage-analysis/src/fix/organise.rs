//! Organises a file's imports: the unused ones go, and rustfmt sorts each run of those that stay.

use std::path::Path;
use std::sync::Arc;

use sage_check::Lint;
use sage_ir::item::ItemKind;
use sage_syntax::{Edition, skim};

use super::Fixer;
use crate::Session;
use crate::answer::{Answer, Outcome};
use crate::edit::draft::Draft;
use crate::edit::format::{hunks, rustfmt};
use crate::edit::refactoring::Refactoring;
use crate::edit::revision::Revision;
use crate::traced::Spot;
use crate::views::{HOME, Views};
use crate::written::items::WrittenItem;

impl Session {
    /// The answer has one result, and changes no file.
    pub fn organise_imports(&self, file: &Path) -> Answer<Refactoring> {
        self.change(|views| organise_imports(views, file))
    }
}

fn organise_imports(views: &mut Views<'_>, file: &Path) -> Outcome<Refactoring> {
    let path: Arc<Path> = views.run(HOME, |context| Ok(context.file(file)?.path(context.db).into()))?;
    let mut revision = Revision::default();
    if let Some(mut fixer) = Fixer::new(views, &[file.to_owned()])? {
        fixer.remove_needless(|it| it.lint == Lint::UnusedImports)?;
        revision = fixer.trial.revision.clone();
    }
    sort(views, &path, &mut revision)?;
    let patch = revision.patch(views)?;
    Ok(Refactoring::done("organised the imports".to_owned(), patch))
}

fn sort(views: &Views<'_>, file: &Arc<Path>, revision: &mut Revision) -> Outcome<()> {
    let text = revision.text(file, views).unwrap_or_default();
    let (tokens, mut draft) = (skim(text.as_str(), Edition::E2021), Draft::default());
    let items = WrittenItem::among(&tokens);
    for run in items.split(|item| item.kind != ItemKind::Use).filter(|run| !run.is_empty()) {
        let range = run[0].range().start..run[run.len() - 1].range().end;
        let Some(sorted) = rustfmt(views, file, text.slice(range.clone())) else { continue };
        if !hunks(text.slice(range.clone()), &sorted).is_empty() {
            let start = Spot { file: file.clone(), offset: range.start };
            draft.replace(&start, range.end - range.start, sorted.trim_end().replace("\r\n", "\n"));
        }
    }
    revision.apply(draft, views)
}
