//! Renaming: the [`edits`] and file [`moves`] that it takes, a [`trial`] of them in memory, and their writing.

mod apply;
mod edits;
mod moves;
mod trial;

use std::ops::Range;
use std::path::PathBuf;

use sage_ir::attribute::Attributes;
use sage_resolve::{Db, DefFlags, crate_cfg, def_info, item_of};
use sage_syntax::{Edition, Symbol, TokenKind, lex, sym};
use serde::Serialize;

use crate::answer::{Answer, Miss, Outcome, distinct_by};
use crate::context::Context;
use crate::location::lossy;
use crate::names::entity::{Entity, Kind};
use crate::names::meaning::Named;
use crate::uses::doubts::doubts;
use crate::uses::finder::{Search, find};
use crate::uses::subject::Subject;
use crate::uses::text::text_at;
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
    /// Where examples in docs spell the old name. Sage does not analyse them, and leaves them as they are.
    pub examples: Vec<Location>,
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileEdit {
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// In order, and none overlaps another.
    pub edits: Vec<Edit>,
    #[serde(skip)]
    before: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Edit {
    #[serde(flatten)]
    pub location: Location,
    /// What stands there now. Empty for an insertion.
    pub old: String,
    pub new: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileMove {
    #[serde(serialize_with = "lossy")]
    pub from: PathBuf,
    #[serde(serialize_with = "lossy")]
    pub to: PathBuf,
}

/// A name as it is compared, and as it must be written in code.
#[derive(Clone)]
struct NewName {
    symbol: Symbol,
    written: String,
}

impl Session {
    /// Works out the edits that give the target a new name, and changes no file. The answer has one result, or the
    /// reason for a refusal: the name is invalid, would collide or capture, or is not the workspace's to change.
    pub fn rename(&self, target: &Target, name: &str, options: &RenameOptions) -> Answer<Rename> {
        let planned = self.run(|context| context.plan_rename(target, name, options));
        let tried = planned.unwrap_or_else(|error| Err(Miss::unknown(error.0))).and_then(|(rename, trial)| {
            trial.run(self, &rename)?;
            Ok(vec![rename])
        });
        Answer::new(tried)
    }
}

impl Context<'_> {
    fn plan_rename(&self, target: &Target, name: &str, options: &RenameOptions) -> Outcome<(Rename, trial::Trial)> {
        let (named, subject) = self.one_meaning(target)?;
        // An import's alias is renamed by itself, and may stand for anything.
        let spelled = named.occurrence.map(|occurrence| occurrence.name.symbol);
        let alias = spelled.filter(|word| *word != subject.name && !is_path_keyword(*word));
        if alias.is_none() {
            self.check_renamable(&subject)?;
        }
        let (old, new) = (alias.unwrap_or(subject.name), NewName::parse(name, subject.kind)?);
        if old == new.symbol {
            return Err(Miss::none(format!("its name is `{old}` already")));
        }
        let findings = find(*self, Search { name: old, follows_aliases: false, ..Search::of(&subject) }, &subject)?;
        let mut plan = edits::Plan::new(*self, &subject, old, &new);
        plan.add_mentions(&findings)?;
        let (mut uncertain, mut leading) = (Vec::new(), Vec::new());
        for doubt in doubts(*self, &subject, &findings) {
            if doubt.leads_to_subject { leading.push(doubt) } else { uncertain.push(doubt) }
        }
        let included = uncertain.iter().filter(|_| options.uncertain == OnUncertain::Include);
        leading.iter().chain(included).for_each(|doubt| plan.add_word(doubt.range));
        let examples = plan.add_doc_links(&findings).into_iter().map(|range| self.location(range)).collect();
        let moves =
            if alias.is_none() { moves::of_module(*self, &subject, &findings, new.symbol)? } else { Vec::new() };
        moves::in_paths(*self, &findings, &moves).into_iter().for_each(|range| plan.add_step(range));
        let blocked =
            (options.uncertain == OnUncertain::Refuse && !uncertain.is_empty()).then(|| match uncertain.len() {
                1 => "1 match is uncertain".to_owned(),
                count => format!("{count} matches are uncertain"),
            });
        let rename = Rename {
            definition: self.definition(subject.entity)?,
            new_name: new.written.clone(),
            files: plan.files(),
            moves,
            uncertain: self.uncertain(uncertain),
            blocked,
            examples,
            folder: self.folder.to_owned(),
        };
        let trial = trial::Trial::new(&plan, &findings, &rename)?;
        Ok((rename, trial))
    }

    fn one_meaning(&self, target: &Target) -> Outcome<(Named, Subject)> {
        let found = self.resolve(target)?.into_iter().map(|named| (named, Subject::to_rename(self.db, named.entity)));
        let mut found = distinct_by(found.collect(), |(_, subject)| (subject.entity.place(self.db), subject.kind));
        // In shorthand, the variable is what the name stands for, and the field is only implied.
        if let [(field, _), (variable, _)] = found[..]
            && matches!((field.entity, variable.entity), (Entity::Field { .. }, Entity::Local { .. }))
            && field.occurrence.map(|it| it.name) == variable.occurrence.map(|it| it.name)
        {
            found.remove(0);
        }
        if found.len() > 1 {
            let places = found.iter().filter_map(|(_, subject)| subject.entity.place(self.db));
            let candidates = places.map(|place| self.location(place).to_string()).collect();
            return Err(Miss::unknown(format!("`{target}` has {} meanings", found.len())).with_candidates(candidates));
        }
        found.pop().ok_or_else(|| Miss::none("there is no name here"))
    }

    fn check_renamable(&self, subject: &Subject) -> Outcome<()> {
        let (db, definition) = (self.db, self.definition(subject.entity)?);
        let place = subject.entity.place(db).filter(|place| self.is_editable(*place));
        let reason = match (subject.entity, place) {
            (_, None) => format!("is defined outside the workspace's sources, at {}", definition.location),
            _ if subject.kind == Kind::Crate => "is a crate, which its manifest names".to_owned(),
            _ if subject.name == sym::SELF => "is a keyword".to_owned(),
            _ if subject.name.as_str().is_empty()
                || subject.name.as_str().starts_with(|it: char| it.is_ascii_digit()) =>
            {
                "has no name of its own".to_owned()
            }
            (_, Some(place)) if subject.kind != Kind::Module && !spells(db, place, subject.name) => {
                format!("is a name that a macro makes up, at {}", definition.location)
            }
            (Entity::Def(def), _) if is_linked_by_name(db, def) => "is known to the linker by its name".to_owned(),
            _ => return Ok(()),
        };
        Err(Miss::none(format!("`{}` {reason}", definition.path)))
    }
}

fn spells(db: &dyn Db, range: sage_resolve::FileRange, name: Symbol) -> bool {
    text_at(db, range).trim_start_matches("r#") == name.as_str()
}

fn is_path_keyword(word: Symbol) -> bool {
    [sym::SELF, sym::SELF_TYPE, sym::SUPER, sym::CRATE].contains(&word)
}

fn is_linked_by_name(db: &dyn Db, def: sage_ir::id::DefId) -> bool {
    let (info, Some(item)) = (def_info(db, def), item_of(db, def)) else { return false };
    let attributes = Attributes::of(&item.outline(db).attributes, crate_cfg(db, def.krate));
    let is_entry = info.name.as_str() == "main" && info.kind == sage_resolve::DefKind::Function;
    is_entry && info.parent.is_some_and(|parent| parent.is_root())
        || info.flags.contains(DefFlags::FOREIGN) && !attributes.has("link_name")
        || attributes.has("no_mangle")
}

impl NewName {
    fn parse(name: &str, kind: Kind) -> Outcome<NewName> {
        let is_tick = matches!(kind, Kind::Lifetime | Kind::Label);
        let bare = name.strip_prefix('\'').filter(|_| is_tick).unwrap_or(name);
        let lexed = lex(bare, Edition::E2024);
        let token = match lexed.tokens[..] {
            [token] if lexed.errors.is_empty() && token.ident().is_some() && token.text() == bare => token,
            _ => return Err(Miss::none(format!("`{name}` is not an identifier"))),
        };
        let symbol = token.symbol();
        if is_path_keyword(symbol) || symbol == sym::UNDERSCORE || is_tick && token.is_keyword() {
            return Err(Miss::none(format!("`{name}` is a keyword that cannot be used as a name")));
        }
        Ok(match token.kind {
            _ if is_tick => NewName { symbol: Symbol::new(&format!("'{symbol}")), written: format!("'{symbol}") },
            TokenKind::Ident if token.is_keyword() => NewName { symbol, written: format!("r#{symbol}") },
            _ => NewName { symbol, written: bare.to_owned() },
        })
    }
}

impl Edit {
    fn bytes(&self) -> Range<usize> {
        self.location.bytes.start as usize..self.location.bytes.end as usize
    }
}
