//! Renaming: the [`edits`] and the file [`moves`] that it takes.

mod edits;
mod moves;

use std::io;

use sage_ir::graph::TargetKind;
use sage_resolve::proc_macro_for;
use sage_syntax::sym;
use sage_workspace::Variation;
use serde::Serialize;

use crate::answer::{Answer, Miss, Outcome};
use crate::context::Context;
use crate::edit::items::is_linked;
use crate::edit::new_name::NewName;
use crate::edit::patch::{FileEdit, FileMove, Folders, Patch};
use crate::edit::refactoring::{check_editable, listed, one_meaning, uncertain_count};
use crate::edit::revision::Revision;
use crate::lexed::{is_path_keyword, is_spelled_at};
use crate::names::definition::definition_of;
use crate::names::entity::Kind;
use crate::trial::{Extent, Trial};
use crate::uses::subject::{Reach, Subject};
use crate::views::survey::{Open, Sought, Survey};
use crate::views::{HOME, Views};
use crate::{Definition, Location, Session, Target, Uncertain};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RenameOptions {
    pub uncertain: OnUncertain,
}

/// What to do about places that spell the old name and may or may not mean it.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnUncertain {
    /// Leave them, and refuse to write.
    #[default]
    Refuse,
    Include,
    Skip,
}

/// A rename that has been worked out and not yet written. Its paths are given as those of a [`Location`] are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rename {
    #[serde(flatten)]
    pub definition: Definition,
    pub new_name: String,
    /// By their names before any move.
    pub files: Vec<FileEdit>,
    pub moves: Vec<FileMove>,
    pub uncertain: Vec<Uncertain>,
    /// Why it must not be applied as it is: there are uncertain matches, and no word on what to do with them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked: Option<String>,
    /// Where an example that nothing compiles, such as one marked `ignore`, spells the old name and may mean it.
    pub examples: Vec<Location>,
    #[serde(skip)]
    folders: Folders,
}

impl Session {
    /// Works out the edits that give the target a new name, and changes no file. The answer has one result, or the
    /// reason for a refusal: the name is invalid, would collide or capture, or is not the workspace's to change.
    pub fn rename(&self, target: &Target, name: &str, options: &RenameOptions) -> Answer<Rename> {
        self.change(|views| rename(views, target, name, options))
    }
}

impl Rename {
    /// As [`Patch::diff`].
    pub fn diff(&self) -> String {
        self.patch().diff()
    }

    /// Changes every file or none. A file that is no longer as it was read is refused.
    pub fn write(&self) -> io::Result<()> {
        self.patch().write_unless(self.blocked.as_deref())
    }

    pub fn patch(&self) -> Patch {
        Patch {
            files: self.files.clone(),
            moves: self.moves.clone(),
            folders: self.folders.clone(),
            ..Patch::default()
        }
    }
}

fn rename(views: &mut Views<'_>, target: &Target, name: &str, options: &RenameOptions) -> Outcome<Rename> {
    let (sought, definition, is_proc_macro) = views.run(HOME, |context| {
        let (db, sought) = (context.db, sought_for_rename(context, target)?);
        let is_proc_macro = sought.subject.entity.item().is_some_and(|def| {
            db.graph()[def.krate].kind == TargetKind::ProcMacro
                && (matches!(sought.subject.kind, Kind::Macro | Kind::Derive | Kind::Attribute)
                    || proc_macro_for(db, def).is_some())
        });
        Ok((sought.clone(), definition_of(context, sought.subject.entity)?, is_proc_macro))
    })?;
    let (old, new) = (sought.name, NewName::parse(name, sought.subject.kind)?);
    if old == new.symbol {
        return Err(Miss::none(format!("its name is `{old}` already")));
    }
    let survey = Survey::of(views, sought)?;
    let mut draft = edits::of_survey(views, &survey, &new, options.uncertain == OnUncertain::Include)?;
    if old == survey.sought.subject.name {
        moves::add(views, &survey, new.symbol, &mut draft)?;
    }
    let mut revision = Revision::default();
    revision.apply(draft, views)?;

    let uncertain = listed(views, survey.uncertain(views).map(Open::obstacle).collect())?;
    let examples = listed(views, survey.in_loose_examples(views).map(Open::obstacle).collect())?;
    let is_blocked = options.uncertain == OnUncertain::Refuse && !uncertain.is_empty();
    let Patch { files, moves, folders, .. } = if is_blocked {
        revision.patch(views)?
    } else {
        let extent = match survey.sought.reach {
            Reach::Item(_) => Extent::Files,
            Reach::Everywhere => Extent::Dependents,
            _ => Extent::Crates,
        };
        // A macro's library is not built again for a trial.
        let macro_names = is_proc_macro.then_some((new.symbol, old)).into_iter().collect();
        Trial::of(views, revision, extent, Variation { macro_names, ..Variation::default() })?.finish(&[new.symbol])?
    };
    let blocked = is_blocked.then(|| uncertain_count(uncertain.len()));
    let examples = examples.into_iter().map(|example| example.location).collect();
    Ok(Rename { definition, new_name: new.written, files, moves, uncertain, blocked, examples, folders })
}

fn sought_for_rename(context: Context<'_>, target: &Target) -> Outcome<Sought> {
    let named = one_meaning(context, target)?;
    let sought = Sought::new(context, named.entity, false)?;
    // An import's alias is renamed by itself, and may stand for anything.
    let spelled = named.occurrence.map(|occurrence| occurrence.name.symbol);
    match spelled.filter(|word| *word != sought.name && !is_path_keyword(*word)) {
        Some(alias) => Ok(sought.under(alias)),
        None => check_renamable(context, &sought.subject).map(|()| sought),
    }
}

fn check_renamable(context: Context<'_>, subject: &Subject) -> Outcome<()> {
    check_editable(context, subject.entity)?;
    let (db, definition, name) = (context.db, definition_of(context, subject.entity)?, subject.name.as_str());
    let is_made_up = |place| subject.kind != Kind::Module && !is_spelled_at(db, place, subject.name);
    let reason = if subject.name == sym::SELF {
        "is a keyword".to_owned()
    } else if name.is_empty() || name.starts_with(|first: char| first.is_ascii_digit()) {
        "has no name of its own".to_owned()
    } else if subject.entity.place(db).is_some_and(is_made_up) {
        format!("is a name that a macro makes up, at {}", definition.location)
    } else if is_linked(db, subject.entity) {
        "is known to the linker by its name".to_owned()
    } else {
        return Ok(());
    };
    Err(Miss::none(format!("`{}` {reason}", definition.path)))
}
