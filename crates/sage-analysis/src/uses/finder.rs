//! Finds every name that is spelled like the subject, and what each means.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use sage_engine::Purpose;
use sage_ir::graph::TargetKind;
use sage_ir::host::MacroKind;
use sage_ir::id::{CrateId, DefId};
use sage_ir::span::ParseSource;
use sage_resolve::{
    Db, DefFlags, DefKind, FileRange, SourceFile, crate_files, def_info, file_defs, item_of, item_span, nested_defs,
    node_span, written,
};
use sage_syntax::{Symbol, sym};
use sage_workspace::Workspace;

use super::corpus::Corpus;
use super::stored::Uses;
use super::subject::{Fit, Reach, Subject};
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::lexed::{Lexed, Match, covers, spells};
use crate::names::entity::{Entity, Kind};
use crate::names::meaning::{meaning, settled};
use crate::names::occurrence::{Occurrence, Role, occurrences_where};
use crate::names::typed::has_chosen_impl;

/// One occurrence, with its place in a file. Several share a place where macros copy a token or crates share a file.
pub(crate) struct Mention {
    pub occurrence: Occurrence,
    /// Where its token was written; for a name that a macro made up, the macro's call.
    pub range: FileRange,
    /// The outermost macro call, if the token comes from a macro's definition.
    pub call: Option<FileRange>,
    /// Empty where it was not worth inferring types to learn.
    pub meanings: Outcome<Vec<Entity>>,
    pub fit: Fit,
}

impl Mention {
    pub fn declares(&self) -> bool {
        match (self.occurrence.role, self.meanings.as_deref()) {
            (Role::Declaration(_), _) => true,
            (Role::Binding(own), Ok([Entity::Local { pattern, .. }])) => own == *pattern,
            _ => false,
        }
    }
}

pub(crate) struct Findings {
    pub mentions: Vec<Mention>,
    /// Each file that spells one of `names`.
    pub files: Vec<Searched>,
    /// The subject's name, and those that imports give it.
    pub names: Vec<Symbol>,
    pub corpus: Corpus,
}

pub(crate) struct Searched {
    pub lexed: Lexed,
    /// Those of the names, as far as the subject can be named there.
    pub matches: Vec<Match>,
    pub holders: Vec<CrateId>,
}

/// What to search for.
#[derive(Copy, Clone)]
pub(crate) struct Search<'a> {
    pub subject: &'a Subject,
    pub name: Symbol,
    /// Whether to follow the names that imports give it, and `Self`, `self`, `super` and `crate`.
    pub follows_aliases: bool,
    pub only_files: Option<&'a FxHashSet<SourceFile>>,
}

impl<'a> Search<'a> {
    pub fn of(subject: &'a Subject) -> Search<'a> {
        Search { subject, name: subject.name, follows_aliases: true, only_files: None }
    }
}

/// The words that make an item worth resolving.
struct Words {
    /// The names, then the keywords that can stand for the subject.
    sought: Vec<Symbol>,
    /// Those, then the macros whose rules spell one of these.
    leads: Vec<Symbol>,
}

pub(crate) fn find(context: Context<'_>, search: Search<'_>) -> Outcome<Findings> {
    let reach = search.subject.reach(context.db);
    find_in(context, search, corpus_for(context, search.subject, &reach)?, &reach)
}

pub(crate) fn corpus_for(context: Context<'_>, subject: &Subject, reach: &Reach) -> Outcome<Corpus> {
    let home = subject.home(context.db).or_else(|| context.members().next().map(|krate| krate.id));
    let home = home.ok_or_else(|| Miss::unknown("the workspace has no crate"))?;
    let mut corpus = match reach {
        Reach::Item(_) => Corpus::default(),
        _ => Corpus::around(context.workspace, home, matches!(reach, Reach::Everywhere)),
    };
    corpus.files.extend(files_elsewhere(context.db, &corpus));
    Ok(corpus)
}

pub(crate) fn find_in(context: Context<'_>, search: Search<'_>, corpus: Corpus, reach: &Reach) -> Outcome<Findings> {
    let (db, workspace) = (context.db, context.workspace);
    if let Reach::Item(item) = *reach {
        let find = |results: &_| find_in_item(Uses { db: context.database, results }, search, item);
        return Ok(context.with_results(Purpose::Uses, find));
    }
    let files: Vec<SourceFile> = corpus.files.iter().map(|path| db.file(path)).collect();
    let (names, words, mut lexed) = narrow(db, search, &files);
    lexed.retain(|lexed| {
        reach.includes(lexed.file.path(db)) && search.only_files.is_none_or(|it| it.contains(&lexed.file))
    });
    let results = context.with_results(Purpose::Uses, |results| {
        context.on_all_cores(&lexed, |context, lexed| {
            let mut walk = Walk::new(Uses { db: context.database, results }, search, &words);
            let holders = walk.file(workspace, &corpus, lexed);
            (walk.found, holders)
        })
    });
    let results = results.map_err(|error| Miss::unknown(error.0))?;
    let (mut mentions, mut files) = (Vec::new(), Vec::new());
    for (lexed, (found, holders)) in lexed.into_iter().zip(results) {
        mentions.extend(found);
        files.push(Searched { matches: lexed.matches(&names), lexed, holders });
    }
    Ok(Findings { mentions, files, names, corpus })
}

fn find_in_item(uses: Uses<'_>, search: Search<'_>, item: DefId) -> Findings {
    let (db, names) = (uses.db, vec![search.name]);
    let words = Words { sought: names.clone(), leads: Vec::new() };
    let mut walk = Walk::new(uses, search, &words);
    let mut items = vec![item];
    while let Some(item) = items.pop() {
        walk.code(item);
        if !matches!(def_info(db, item).kind, DefKind::Function | DefKind::Enum) {
            items.extend(nested_defs(db, item));
        }
    }
    let searched = item_span(db, item).and_then(|span| written(db, span)).and_then(|whole| {
        let attributes = whole.generated.iter().filter(|step| step.kind == MacroKind::Attribute);
        let attributes: Vec<FileRange> = attributes.map(|step| step.call).collect();
        let whole = match whole.generated.last().filter(|_| !whole.in_definition) {
            // Its input follows it.
            Some(step) if step.kind == MacroKind::Attribute => FileRange { end: u32::MAX, ..step.call },
            step => step.map_or(whole.range, |step| step.call),
        };
        let lexed = Lexed::if_holding(db, whole.file, &names)?;
        let mut matches = lexed.matches(&names);
        let is_own = |range| {
            let places = sage_resolve::locate(db, item.krate, whole.file, range);
            places.iter().any(|place| place.def == item || def_info(db, place.def).parent == Some(item))
        };
        matches.retain(|each| {
            covers(whole, each.range) && is_own(each.range.start) || attributes.iter().any(|it| covers(*it, each.range))
        });
        Some(Searched { lexed, matches, holders: vec![item.krate] })
    });
    Findings { mentions: walk.found, files: searched.into_iter().collect(), names, corpus: Corpus::default() }
}

/// What libraries and binaries load from outside their folders, or under another extension.
fn files_elsewhere(db: &dyn Db, corpus: &Corpus) -> BTreeSet<PathBuf> {
    let crates = corpus.crates.iter().filter(|krate| db.graph()[**krate].kind <= TargetKind::Binary);
    let mut roots = FxHashSet::<&Path>::default();
    let crates = crates.filter(|krate| roots.insert(&db.graph()[**krate].root_file));
    crates.flat_map(|krate| crate_files(db, *krate)).map(|(path, _)| path.clone()).collect()
}

/// Grows the words by aliases and macros until no file adds one, and keeps the files that spell any.
fn narrow(db: &dyn Db, search: Search<'_>, files: &[SourceFile]) -> (Vec<Symbol>, Words, Vec<Lexed>) {
    let (mut names, mut leads, mut read) = (vec![search.name], vec![search.name], 0);
    let (mut lexed, mut unread) = (Vec::<Lexed>::new(), files.to_vec());
    let mut take = |words: &[Symbol], lexed: &mut Vec<Lexed>| {
        unread.retain(|file| Lexed::if_holding(db, *file, words).map(|found| lexed.push(found)).is_none());
    };
    while read < leads.len() {
        let new = leads[std::mem::replace(&mut read, leads.len())..].to_vec();
        take(&new, &mut lexed);
        for (file, each) in lexed.iter().flat_map(|file| file.matches(&new).into_iter().map(move |each| (file, each))) {
            let is_name = names.contains(&each.word);
            let alias = file.alias_at(each.token).filter(|_| search.follows_aliases || !is_name);
            names.extend(alias.filter(|alias| is_name && !names.contains(alias)));
            for lead in alias.into_iter().chain(file.macro_defined_around(each.token)) {
                leads.extend(Some(lead).filter(|lead| !leads.contains(lead)));
            }
        }
    }
    let keywords: &[Symbol] = match Some(search.subject.kind).filter(|_| search.follows_aliases) {
        Some(Kind::Struct | Kind::Enum | Kind::Union) => &[sym::SELF_TYPE],
        Some(Kind::Module) => &[sym::SUPER, sym::SELF],
        Some(Kind::Crate) => &[sym::SUPER, sym::SELF, sym::CRATE],
        _ => &[],
    };
    // An impl names its type, so `Self` needs no more files.
    if keywords.contains(&sym::SUPER) {
        take(keywords, &mut lexed);
    }
    let words = Words { sought: [&names, keywords].concat(), leads: [&leads, keywords].concat() };
    (names, words, lexed)
}

struct Walk<'a> {
    db: &'a dyn Db,
    uses: Uses<'a>,
    search: Search<'a>,
    words: &'a Words,
    /// The places in the file that lead somewhere, and are not yet known to be the subject.
    pending: Vec<FileRange>,
    found: Vec<Mention>,
}

impl<'a> Walk<'a> {
    fn new(uses: Uses<'a>, search: Search<'a>, words: &'a Words) -> Walk<'a> {
        Walk { db: uses.db, uses, search, words, pending: Vec::new(), found: Vec::new() }
    }

    fn file(&mut self, workspace: &Workspace, corpus: &Corpus, lexed: &Lexed) -> Vec<CrateId> {
        let is_receiver = |each: &Match| {
            each.word == sym::SELF && !lexed.precedes_separator(each.token) && !lexed.is_in_import(each.token)
        };
        self.pending =
            lexed.matches(&self.words.leads).iter().filter(|it| !is_receiver(it)).map(|it| it.range).collect();
        self.pending.sort_by_key(|range| range.start);
        let holders = corpus.holders(self.db, workspace, lexed.file);
        for krate in &holders {
            if self.pending.is_empty() {
                break;
            }
            file_defs(self.db, *krate, lexed.file).into_iter().for_each(|def| self.item(def));
            if self.search.subject.is_by_token {
                continue;
            }
            let settled = self.found.iter().filter(|mention| mention.fit == Fit::Exact && mention.call.is_none());
            let settled: FxHashSet<FileRange> = settled.map(|mention| mention.range).collect();
            self.pending.retain(|range| !settled.contains(range));
        }
        holders
    }

    fn item(&mut self, def: DefId) {
        let (db, leads) = (self.db, &self.words.leads);
        let info = def_info(db, def);
        if info.kind == DefKind::Inactive || info.flags.contains(DefFlags::DERIVED) {
            return;
        }
        let Some(item) = item_of(db, def) else { return };
        let span = item.absolute_span(db);
        if let ParseSource::File(_) = span.source {
            let next = self.pending.get(self.pending.partition_point(|range| range.start < span.start));
            if next.is_none_or(|next| next.start >= span.end) {
                return;
            }
        }
        let (in_header, in_body) = (spells(item.header(db), leads), spells(item.body(db), leads));
        if in_header || in_body && !item.outline(db).kind.has_members() {
            self.code(def);
        }
        if in_header || in_body {
            nested_defs(db, def).into_iter().for_each(|nested| self.item(nested));
        }
    }

    fn code(&mut self, def: DefId) {
        let (db, subject, uses) = (self.db, self.search.subject, self.uses);
        let typed =
            LazyCell::new(|| FxHashMap::from_iter(uses.of(def).typed.into_iter().map(|name| (name.span, name))));
        for occurrence in occurrences_where(db, def, &|name| self.words.sought.contains(&name.symbol)) {
            let is_possible = subject.may_be(occurrence.role);
            let without_types = settled(db, occurrence);
            let stored = (without_types.is_none() && is_possible).then(|| typed.get(&occurrence.name.span)).flatten();
            let meanings = match (without_types, stored) {
                (Some(meanings), _) => meanings,
                (None, Some(stored)) => Ok(stored.meanings()),
                // This says why it has none.
                (None, None) if is_possible => meaning(db, occurrence),
                (None, None) => Ok(Vec::new()),
            };
            let has_impl = || stored.map_or_else(|| has_chosen_impl(db, occurrence), |it| it.has_chosen_impl);
            let fit = meanings.as_ref().map_or(Fit::Other, |meanings| subject.fit(db, meanings, has_impl));
            let Some(written) = node_span(db, def, occurrence.name.span).and_then(|span| written(db, span)) else {
                continue;
            };
            let call = written.generated.last().filter(|_| written.in_definition).map(|step| step.call);
            self.found.push(Mention { occurrence, range: written.range, call, meanings, fit });
        }
    }
}
