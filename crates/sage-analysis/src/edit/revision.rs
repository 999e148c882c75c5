//! The files as some drafts leave them. Every byte knows where it is on disk, or that it is new.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::draft::Draft;
use super::patch::Patch;
use crate::answer::Outcome;
use crate::traced::TracedText;
use crate::views::{HOME, Views};

#[derive(Clone, Default)]
pub(crate) struct Revision {
    /// By their paths before any move. None for one that is removed.
    pub files: BTreeMap<Arc<Path>, Option<TracedText>>,
    pub moves: BTreeMap<PathBuf, PathBuf>,
}

impl Revision {
    /// The draft is about the files as this revision has them.
    pub fn apply(&mut self, mut draft: Draft, views: &Views<'_>) -> Outcome<()> {
        let texts = |file: &Arc<Path>| self.text(file, views);
        draft.settle(&texts);
        draft.leave_examples(views)?;
        let changed = draft.rendered(&texts)?.into_iter().map(|(file, text)| (file, Some(text)));
        for (file, text) in changed.chain(draft.removed_files.into_iter().map(|file| (file, None))) {
            self.files.insert(self.path_before(&file), text);
        }
        self.moves.extend(draft.moves);
        Ok(())
    }

    /// By its path after any move.
    pub fn text(&self, file: &Arc<Path>, views: &Views<'_>) -> Option<TracedText> {
        let before = self.path_before(file);
        self.files.get(&before).cloned().unwrap_or_else(|| views.text(&before))
    }

    pub fn patch(&self, views: &Views<'_>) -> Outcome<Patch> {
        views.run(HOME, |context| Ok(Patch::of(context, self)))
    }

    pub fn path_after(&self, file: &Path) -> Arc<Path> {
        self.moves.get(file).map_or(file, PathBuf::as_path).into()
    }

    /// Each path whose content changes, with what it has afterwards.
    pub fn differences(&self, views: &Views<'_>) -> BTreeMap<Arc<Path>, Option<TracedText>> {
        let mut all = BTreeMap::new();
        for (from, to) in &self.moves {
            all.insert(from.as_path().into(), None);
            all.insert(to.as_path().into(), views.text(&from.as_path().into()));
        }
        all.extend(self.files.iter().map(|(file, text)| (self.path_after(file), text.clone())));
        all
    }

    fn path_before(&self, file: &Arc<Path>) -> Arc<Path> {
        let moved = self.moves.iter().find(|(_, to)| to.as_os_str() == file.as_os_str());
        moved.map_or_else(|| file.clone(), |(from, _)| from.as_path().into())
    }
}
