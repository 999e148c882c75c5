//! Which crate a question about a file is asked in.

use std::path::Path;

use sage_ir::graph::{Crate, TargetKind};
use sage_ir::source::SourceFile;
use sage_resolve::FileRange;
use sage_resolve::inactive_file;

use super::inactive;
use crate::answer::{Miss, Outcome};
use crate::context::Context;

/// What one crate makes of a file, or of a place in it.
pub(crate) enum Held<T> {
    Active(T),
    /// Turned off by this condition.
    Inactive(String),
    Absent,
}

/// Asks the crates that may hold the file, the likeliest first, until one has it as active code.
pub(crate) fn in_some_crate<'db, T>(
    context: Context<'db>,
    file: SourceFile,
    ask: impl Fn(&'db Crate) -> Held<T>,
) -> Outcome<T> {
    let path = file.path(context.db);
    let mut turned_off = None;
    for krate in context.crates_near(path) {
        if turned_off.is_some() && !may_reach(context, krate, path) {
            continue;
        }
        let condition = match ask(krate) {
            Held::Active(found) => return Ok(found),
            Held::Inactive(condition) => Some(condition),
            Held::Absent => inactive_file(context.db, krate.id, path),
        };
        turned_off = turned_off.or(condition.map(|condition| (krate, condition)));
    }
    let Some((krate, condition)) = turned_off else {
        let file = context.shown(path);
        return Err(Miss::unknown(format!(
            "no crate of this workspace includes {}: is a `mod` missing?",
            file.display()
        )));
    };
    let miss = Miss::unknown(inactive::explain(krate, &condition));
    Err(Miss { inactive: Some((krate.id, condition)), ..miss })
}

/// Whether a crate is worth opening for a file that another has already turned off. tokio has over a hundred test
/// crates, and opening them all to learn nothing would cost far more than the question.
fn may_reach(context: Context<'_>, krate: &Crate, path: &Path) -> bool {
    let text = || context.db.file(&krate.root_file).text(context.db).as_deref().unwrap_or_default();
    let is_beside = krate.root_file.parent().is_some_and(|folder| path.starts_with(folder));
    let is_library = matches!(krate.kind, TargetKind::Library | TargetKind::ProcMacro | TargetKind::Binary);
    krate.root_file == path || (is_beside && is_library) || may_load_from_elsewhere(text())
}

/// Whether a crate's root may name a file in another folder.
pub(crate) fn may_load_from_elsewhere(root: &str) -> bool {
    let has_value = |start: u32| {
        root[start as usize + "path".len()..]
            .trim_start()
            .strip_prefix('=')
            .is_some_and(|it| it.trim_start().starts_with('"'))
    };
    root.contains("include!") || crate::lines::find_word(root, "path").any(has_value)
}

/// Whether somebody who works on the workspace may change the file: it is no dependency's, and no build script's.
pub(crate) fn is_in_editable_file(context: Context<'_>, range: FileRange) -> bool {
    let path = range.file.path(context.db);
    let owner = context.crates().filter(|krate| path.starts_with(&krate.folder));
    owner.max_by_key(|krate| krate.folder.as_os_str().len()).is_none_or(|owner| owner.is_editable())
        && !sage_workspace::is_generated(path)
}
