//! The files that go with a module's name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sage_ir::attribute::Attributes;
use sage_ir::id::DefId;
use sage_resolve::{Db, FileRange, crate_cfg, crate_files, def_info, item_of};
use sage_syntax::{Symbol, string_value};
use sage_workspace::{files, normalize};

use super::FileMove;
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::names::entity::Kind;
use crate::uses::finder::{Findings, Searched};
use crate::uses::subject::{Fit, Subject};
use crate::uses::text::Match;

/// One move for each file, so that an editor can make them and a diff can show them.
pub(super) fn of_module(
    context: Context<'_>,
    subject: &Subject,
    findings: &Findings,
    new: Symbol,
) -> Outcome<Vec<FileMove>> {
    let declarations = findings.mentions.iter().filter(|it| it.fit == Fit::Exact && it.declares());
    let modules = declarations.filter(|_| subject.kind == Kind::Module).map(|mention| mention.occurrence.body);
    let stems: BTreeSet<PathBuf> = modules.filter_map(|module| stem(context.db, module)).collect();
    let mut moves = Vec::new();
    for stem in stems {
        let renamed = stem.with_file_name(new.as_str());
        let taken = [renamed.with_extension("rs"), renamed.clone()].into_iter().find(|path| files::exists(path));
        if let Some(taken) = taken {
            return Err(Miss::none(format!("{} exists already", context.shown(&taken).display())));
        }
        let mut add =
            |from: &Path, to: &Path| moves.push(FileMove { from: context.shown(from), to: context.shown(to) });
        if files::is_file(&stem.with_extension("rs")) {
            add(&stem.with_extension("rs"), &renamed.with_extension("rs"));
        }
        for file in files::files_below(&stem, usize::MAX) {
            add(&file, &renamed.join(file.strip_prefix(&stem).unwrap_or(&file)));
        }
    }
    Ok(moves)
}

/// Where strings spell the module's name as a step on the way to a file that moves, as `include_str!` and `#[path]` do.
pub(super) fn in_paths(context: Context<'_>, findings: &Findings, moves: &[FileMove]) -> Vec<FileRange> {
    let moved: BTreeMap<PathBuf, PathBuf> =
        moves.iter().map(|it| (context.folder.join(&it.from), context.folder.join(&it.to))).collect();
    let leads_to_moved = |searched: &Searched, each: &Match| {
        let (token, file) = (&searched.lexed.tokens[each.token], searched.lexed.file.path(context.db));
        let whole = string_value(token)?;
        let up_to_name = token.text()[..(each.range.end - token.start) as usize].split_once('"')?.1.to_owned();
        let mut bases = [file.parent(), context.workspace.package_folder(file)].into_iter().flatten();
        bases
            .find(|base| {
                let below = |path: &str| normalize(&base.join(path.trim_start_matches('/')));
                moved.get_key_value(&below(&whole)).is_some_and(|(from, to)| {
                    // The step at which the old path and the new one part.
                    let renamed = from.ancestors().take_while(|above| !to.starts_with(above)).last();
                    renamed.is_some_and(|renamed| renamed.with_extension("") == below(&up_to_name))
                })
            })
            .map(|_| each.range)
    };
    let searched = findings.files.iter().filter(|_| !moves.is_empty());
    searched.flat_map(|file| file.matches.iter().filter_map(move |each| leads_to_moved(file, each))).collect()
}

/// `a/name`, for a module whose name leads to `a/name.rs` or to files in `a/name/`.
fn stem(db: &dyn Db, module: DefId) -> Option<PathBuf> {
    let outline = item_of(db, module)?.outline(db);
    if Attributes::of(&outline.attributes, crate_cfg(db, module.krate)).has("path") {
        return None;
    }
    let name = outline.name.as_str();
    let depth =
        |inner: DefId| std::iter::successors(Some(inner), |it| def_info(db, *it).parent).position(|it| it == module);
    let files = crate_files(db, module.krate).iter().filter_map(|(path, inner)| Some((depth(*inner)?, path)));
    let (depth, file) = files.min_by_key(|(depth, _)| *depth)?;
    let own = if file.ends_with("mod.rs") { file.parent()?.to_owned() } else { file.with_extension("") };
    own.ancestors().nth(depth).filter(|stem| stem.ends_with(name)).map(Path::to_owned)
}
