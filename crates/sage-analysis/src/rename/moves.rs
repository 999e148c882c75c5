//! The files that go with a module's name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use sage_syntax::{Symbol, string_value};
use sage_workspace::normalize;

use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::edit::draft::Draft;
use crate::edit::items::{module_stem, moves_of_stem};
use crate::lexed::Match;
use crate::names::entity::Kind;
use crate::traced::Spot;
use crate::uses::finder::Searched;
use crate::views::survey::Survey;
use crate::views::{HOME, Views};

pub(super) fn add(views: &Views<'_>, survey: &Survey, new: Symbol, draft: &mut Draft) -> Outcome<()> {
    if survey.sought.subject.kind != Kind::Module {
        return Ok(());
    }
    let mut stems = BTreeSet::new();
    for look in &survey.looks {
        stems.extend(views.run(look.view, |context| {
            let modules = look.exact().filter(|mention| mention.declares()).map(|mention| mention.occurrence.body);
            Ok(modules.filter_map(|module| module_stem(context.db, module)).collect::<Vec<_>>())
        })?);
    }
    views.run_with(HOME, draft, |context, draft| {
        for stem in &stems {
            let exists = |taken: PathBuf| Miss::none(format!("{} exists already", context.shown(&taken).display()));
            draft.moves.extend(moves_of_stem(stem, &stem.with_file_name(new.as_str())).map_err(exists)?);
        }
        for file in &survey.looks[0].findings.files {
            let steps = file.matches.iter().filter(|each| leads_to_moved(context, &draft.moves, file, each).is_some());
            for Match { range, .. } in steps.copied().collect::<Vec<_>>() {
                draft.replace(&Spot::of(context.db, range), range.end - range.start, new.as_str());
            }
        }
        Ok(())
    })
}

/// Whether a string spells the module's name as a step on the way to a file that moves, as in `include_str!` or `#[path]`.
fn leads_to_moved(
    context: Context<'_>,
    moves: &BTreeMap<PathBuf, PathBuf>,
    searched: &Searched,
    each: &Match,
) -> Option<()> {
    let (token, file) = (&searched.lexed.tokens[each.token], searched.lexed.file.path(context.db));
    let whole = string_value(token)?;
    let up_to_name = token.text()[..(each.range.end - token.start) as usize].split_once('"')?.1.to_owned();
    let mut bases = [file.parent(), context.workspace.package_folder(file)].into_iter().flatten();
    bases.find_map(|base| {
        let below = |path: &str| normalize(&base.join(path.trim_start_matches('/')));
        let (from, to) = moves.get_key_value(&below(&whole))?;
        // The step at which the old path and the new one part.
        let renamed = from.ancestors().take_while(|above| !to.starts_with(above)).last()?;
        (renamed.with_extension("") == below(&up_to_name)).then_some(())
    })
}
