//! Every use of one thing, in every view that has one.
//!
//! It starts at home. Each match that is left in doubt there is looked at again in a view that can resolve it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::id::CrateId;
use sage_resolve::SourceFile;
use sage_resolve::locate;
use sage_syntax::Symbol;

use super::{HOME, ViewId, Views};
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::names::entity::Entity;
use crate::names::path::path_of;
use crate::traced::Spot;
use crate::uses::corpus::Corpus;
use crate::uses::doubts::{Lead, doubts};
use crate::uses::finder::{Findings, Mention, Search, corpus_for, find_in};
use crate::uses::subject::{Fit, Identity, Reach, Subject, declared_in_trait};

/// A twin may have twins of its own.
const MOST_ROUNDS: usize = 8;

/// What to look for, in any view.
#[derive(Clone)]
pub(crate) struct Sought {
    pub subject: Subject,
    /// The subject's, or an alias.
    pub name: Symbol,
    pub follows_aliases: bool,
    pub reach: Reach,
    pub corpus: Corpus,
    declaration: Option<Spot>,
}

pub(crate) struct Survey {
    pub sought: Sought,
    /// The first is that of [`HOME`].
    pub looks: Vec<Look>,
    /// The matches that no view resolves, by their places in the views that read them.
    open: BTreeMap<Spot, Open>,
}

pub(crate) struct Look {
    pub view: ViewId,
    pub findings: Findings,
}

#[derive(Clone)]
pub(crate) struct Open {
    pub view: ViewId,
    pub spot: Spot,
    pub length: u32,
    pub reason: String,
    lead: Lead,
    is_unseen: bool,
}

/// A token, and the outermost call if the token is in a macro's rules.
type Site = (Spot, Option<Spot>);

/// What one view says, in terms that hold in all.
#[derive(Default)]
struct Verdicts {
    matches: Vec<Spot>,
    open: Vec<Open>,
    exact: FxHashSet<Site>,
    /// Where a crate has another thing of the subject's name and kind, and not the subject.
    rivals: Vec<(Site, Rival)>,
    /// The calls of the macros whose rules have a match in doubt.
    calls: Vec<Spot>,
}

struct Rival {
    identity: Identity,
    is_editable: bool,
    /// What to say if it cannot be changed along.
    complaint: String,
}

impl Sought {
    pub fn new(context: Context<'_>, entity: Entity, follows_aliases: bool) -> Outcome<Sought> {
        let (db, subject) = (context.db, Subject::to_edit(context.db, entity));
        let (reach, declaration) = (subject.reach(db), subject.entity.place(db).map(|it| Spot::of(db, it)));
        let corpus = corpus_for(context, &subject, &reach)?;
        Ok(Sought { name: subject.name, subject, follows_aliases, reach, corpus, declaration })
    }

    /// Where it is called by an alias.
    pub fn under(self, alias: Symbol) -> Sought {
        Sought { name: alias, ..self }
    }
}

impl Survey {
    /// The views in which it finds more than at home become needed.
    ///
    /// Where one token means the subject under one cfg and something else under another, that is a twin: it is taken for
    /// the subject too, since no edit can change the token for one of them alone.
    pub fn of(views: &mut Views<'_>, mut sought: Sought) -> Outcome<Survey> {
        for _ in 0..MOST_ROUNDS {
            let survey = Survey { sought, looks: Vec::new(), open: BTreeMap::new() };
            let mut surveyor =
                Surveyor { views, survey, exact: FxHashSet::default(), rivals: Vec::new(), calls: Vec::new() };
            surveyor.look_everywhere()?;
            let Surveyor { survey, exact, mut rivals, .. } = surveyor;
            rivals.retain(|(site, _)| exact.contains(site));
            if rivals.is_empty() {
                return Ok(survey);
            }
            sought = survey.sought;
            for (_, rival) in rivals {
                if !rival.is_editable {
                    return Err(Miss::none(rival.complaint));
                }
                sought.subject.add_twin(rival.identity);
            }
            if matches!(sought.reach, Reach::Module { .. }) {
                sought.reach = Reach::Package;
            }
        }
        Err(Miss::unknown(format!("`{}` stands for too many things under different cfgs", sought.name)))
    }

    /// Those that may or may not mean the subject, in code that must compile.
    pub fn uncertain<'a>(&'a self, views: &'a Views<'_>) -> impl Iterator<Item = &'a Open> {
        self.unknown().filter(|open| views.example_in(&open.spot.file).is_none_or(|it| it.must_compile))
    }

    /// The same in examples that nothing compiles.
    pub fn in_loose_examples<'a>(&'a self, views: &'a Views<'_>) -> impl Iterator<Item = &'a Open> {
        self.unknown().filter(|open| views.example_in(&open.spot.file).is_some_and(|it| !it.must_compile))
    }

    /// Those that are in no resolved code, and whose path leads to the subject.
    pub fn leading(&self) -> impl Iterator<Item = &Open> {
        self.open.values().filter(|open| matches!(open.lead, Lead::Subject | Lead::Certain))
    }

    fn unknown(&self) -> impl Iterator<Item = &Open> {
        self.open.values().filter(|open| open.lead == Lead::Unknown)
    }
}

impl Look {
    pub fn exact(&self) -> impl Iterator<Item = &Mention> {
        self.findings.mentions.iter().filter(|mention| mention.fit == Fit::Exact)
    }
}

struct Surveyor<'a, 's> {
    views: &'a mut Views<'s>,
    survey: Survey,
    exact: FxHashSet<Site>,
    rivals: Vec<(Site, Rival)>,
    calls: Vec<(ViewId, Spot)>,
}

impl Surveyor<'_, '_> {
    fn look_everywhere(&mut self) -> Outcome<()> {
        self.look(HOME, None)?;
        let corpus = self.survey.sought.corpus.clone();
        for outsider in &corpus.outsiders {
            if self.survey.open.keys().any(|spot| outsider.files.contains(&*spot.file))
                && let Ok(view) = self.views.of_outsider(&outsider.folder)
            {
                self.look(view, None)?;
            }
        }
        if matches!(self.survey.sought.reach, Reach::Everywhere)
            && let Some(view) = self.views.of_examples(&corpus.files, &self.survey.looks[0].findings.names)?
        {
            self.look(view, None)?;
        }
        let mut tried = BTreeSet::new();
        while let Some((view, spot)) = self.next_to_try(&tried) {
            if let Some(view) = self.views.turning_on(self.views[view].base, &spot)? {
                let open = self.survey.open.keys().chain(self.calls.iter().map(|(_, call)| call));
                let exact = self.exact.iter().flat_map(|(token, call)| [token].into_iter().chain(call));
                self.look(view, Some(open.chain(exact).map(|spot| spot.file.clone()).collect()))?;
            }
            tried.insert(spot);
        }
        Ok(())
    }

    /// A match in an example may fail for the cfg of the item that the example is about.
    fn next_to_try(&self, tried: &BTreeSet<Spot>) -> Option<(ViewId, Spot)> {
        let may_help = |open: &&Open| open.is_unseen || self.views.example_in(&open.spot.file).is_some();
        let open = self.survey.open.values().filter(may_help).map(|open| (open.view, &open.spot));
        let has_open_rule = self.survey.unknown().any(|open| open.is_unseen);
        let calls = self.calls.iter().filter(|_| has_open_rule).map(|(view, spot)| (*view, spot));
        open.chain(calls).find(|(_, spot)| !tried.contains(*spot)).map(|(view, spot)| (view, spot.clone()))
    }

    /// A view that has only another cfg is asked about some files alone, and adds no doubt of its own.
    fn look(&mut self, view: ViewId, only_files: Option<FxHashSet<Arc<Path>>>) -> Outcome<()> {
        if self.survey.looks.iter().any(|look| look.view == view) {
            return Ok(());
        }
        let (sought, corpus) = (&self.survey.sought, self.corpus_in(view));
        let found = self.views.run(view, |context| {
            let only = only_files.as_ref().map(|files| files.iter().map(|file| context.db.file(file)).collect());
            search(context, sought, corpus.clone(), only.as_ref(), view)
        })?;
        let Some((findings, verdicts)) = found else { return Ok(()) };
        let mut open: FxHashMap<Spot, Open> = verdicts.open.into_iter().map(|it| (it.spot.clone(), it)).collect();
        for spot in verdicts.matches {
            match open.remove(&spot) {
                None => _ = self.survey.open.remove(&spot),
                Some(new) if only_files.is_none() => _ = self.survey.open.insert(spot, new),
                Some(new) => {
                    let known = self.survey.open.get_mut(&spot).filter(|old| old.is_unseen && !new.is_unseen);
                    known.into_iter().for_each(|old| *old = new.clone());
                }
            }
        }
        if only_files.is_none() {
            self.survey.open.extend(open);
            self.calls.extend(verdicts.calls.into_iter().map(|call| (view, call)));
        }
        if !verdicts.exact.is_subset(&self.exact) {
            self.views.need(view);
        }
        self.exact.extend(verdicts.exact);
        self.rivals.extend(verdicts.rivals);
        self.survey.looks.push(Look { view, findings });
        Ok(())
    }

    fn corpus_in(&self, id: ViewId) -> Corpus {
        let (home, view) = (&self.survey.sought.corpus, &self.views[id]);
        if view.base == HOME {
            let outsiders = if id == HOME { home.outsiders.clone() } else { Vec::new() };
            return Corpus { crates: home.crates.clone(), files: home.files.clone(), outsiders };
        }
        let workspace = self.views.session(id).workspace();
        let is_here = |folder: &Path| view.crates.iter().any(|krate| workspace.graph()[*krate].folder == folder);
        let outside = home.outsiders.iter().filter(|it| is_here(&it.folder)).flat_map(|it| it.files.iter().cloned());
        let files = outside.chain(view.examples.iter().map(|example| example.file.to_path_buf())).collect();
        Corpus { crates: view.crates.clone(), files, outsiders: Vec::new() }
    }
}

/// None if the view lacks the item that the subject is local to.
fn search(
    context: Context<'_>,
    sought: &Sought,
    corpus: Corpus,
    only_files: Option<&FxHashSet<SourceFile>>,
    view: ViewId,
) -> Outcome<Option<(Findings, Verdicts)>> {
    let (db, Sought { subject, name, follows_aliases, .. }) = (context.db, sought);
    if let (Reach::Item(item), Some(spot)) = (&sought.reach, sought.declaration.as_ref().filter(|_| view != HOME)) {
        let places = locate(db, item.krate, db.file(&spot.file), spot.offset);
        if !places.iter().any(|place| place.def == *item) {
            return Ok(None);
        }
    }
    let search = Search { subject, name: *name, follows_aliases: *follows_aliases, only_files };
    let findings = find_in(context, search, corpus, &sought.reach)?;
    let mut verdicts = Verdicts::default();
    verdicts.matches.extend(findings.files.iter().flat_map(|it| &it.matches).map(|it| Spot::of(db, it.range)));
    for mut doubt in doubts(context, subject, &findings) {
        if doubt.lead == Lead::Nowhere {
            // Under another cfg, that name is a dependency which the cfg would add. Its types may have the subject's trait.
            let is_dependency = only_files.is_some() && subject.owner.is_none();
            doubt.lead = if is_dependency { Lead::Elsewhere } else { Lead::Unknown };
        }
        let (spot, length) = (Spot::of(db, doubt.range), doubt.range.end - doubt.range.start);
        verdicts.open.push(Open {
            view,
            spot,
            length,
            reason: doubt.reason,
            lead: doubt.lead,
            is_unseen: doubt.is_unseen,
        });
        let file = findings.files.iter().find(|file| file.lexed.file == doubt.range.file).map(|file| &file.lexed);
        if let Some(rules) = file.and_then(|it| it.macro_defined_around(it.token_at(doubt.range.start)?)) {
            let calls = findings.files.iter().flat_map(|file| file.lexed.matches(&[rules]));
            verdicts.calls.extend(calls.map(|call| Spot::of(db, call.range)));
        }
    }
    add_sites(context, subject, &findings, &mut verdicts);
    Ok(Some((findings, verdicts)))
}

fn add_sites(context: Context<'_>, subject: &Subject, findings: &Findings, verdicts: &mut Verdicts) {
    let db = context.db;
    let site = |mention: &Mention| (Spot::of(db, mention.range), mention.call.map(|call| Spot::of(db, call)));
    let named = findings.mentions.iter().filter(|mention| findings.names.contains(&mention.occurrence.name.symbol));
    let (exact, others): (Vec<&Mention>, Vec<&Mention>) = named.partition(|mention| mention.fit == Fit::Exact);
    let exact: FxHashSet<(Site, CrateId)> = exact.into_iter().map(|it| (site(it), it.occurrence.body.krate)).collect();
    for mention in others.into_iter().filter(|it| !exact.contains(&(site(it), it.occurrence.body.krate))) {
        let Some(&entity) = mention.meanings.iter().flatten().next() else { continue };
        let entity = declared_in_trait(db, entity).unwrap_or(entity);
        // In shorthand, one token is a field and a variable.
        if matches!(entity, Entity::Field { .. }) != matches!(subject.entity, Entity::Field { .. }) {
            continue;
        }
        let is_editable = entity.item().is_some_and(|def| db.graph()[def.krate].is_editable());
        let complaint = if is_editable {
            String::new()
        } else {
            let (here, other) = (context.location(mention.range), path_of(db, entity));
            format!("under another cfg, `{}` at {here} stands for `{other}`", subject.name)
        };
        let is_editable = is_editable && entity.name(db) == subject.name;
        if is_editable || !complaint.is_empty() {
            verdicts.rivals.push((site(mention), Rival { identity: Identity::of(db, entity), is_editable, complaint }));
        }
    }
    verdicts.exact.extend(exact.into_iter().map(|(site, _)| site));
}
