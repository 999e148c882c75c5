//! The places that spell the subject's name, and of which name resolution could not say whether they mean it.
//!
//! A match is left out only where something accounts for it: its syntax, its path, or the attribute or macro around it.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::attribute::meta_of;
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefFlags, DefKind, FileRange, Located, Meaning, def_info, enclosing_scope, item_of, locate, resolved_body,
};
use sage_syntax::{Symbol, TokenKind, string_value, sym};

use super::finder::{Findings, Mention, Searched};
use super::possible::{Possible, is_helper_argument};
use super::subject::{Fit, Subject};
use crate::context::Context;
use crate::lexed::{Lexed, Match, covers, is_spelled_at};
use crate::lines::Lines;
use crate::names::crates::{Held, in_some_crate};
use crate::names::declaration::written_whole;
use crate::names::entity::{Entity, Kind};
use crate::names::inactive;
use crate::names::occurrence::Role;
use crate::names::position::{condition_at, holds, is_macro_input};
use crate::names::scoped::resolve_from;

pub(crate) struct Doubt {
    pub range: FileRange,
    pub reason: String,
    pub lead: Lead,
    /// Whether another cfg, or another workspace, might resolve it.
    pub is_unseen: bool,
}

/// Where a match's path leads, read where it stands.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Lead {
    Unknown,
    /// It starts with a name that is not defined.
    Nowhere,
    Elsewhere,
    /// To the subject, unless the macro or the cfg around it makes something else of it.
    Subject,
    /// To the subject, in a place that is no code, such as `pub(in path)`.
    Certain,
}

pub(crate) fn doubts(context: Context<'_>, subject: &Subject, findings: &Findings) -> Vec<Doubt> {
    let db = context.db;
    let mut unresolved = FxHashMap::default();
    for mention in findings.mentions.iter().filter(|it| findings.names.contains(&it.occurrence.name.symbol)) {
        if mention.meanings.is_err() {
            unresolved.entry(mention.range).or_insert(mention);
        }
    }
    for mention in findings.mentions.iter().filter(|mention| mention.fit != Fit::Other) {
        unresolved.remove(&mention.range);
    }
    let explained: FxHashSet<FileRange> = findings.mentions.iter().map(|mention| mention.range).collect();
    let (possible, mut doubts) = (Possible::new(db, subject, &findings.corpus), Vec::new());
    for file in &findings.files {
        let open =
            file.matches.iter().filter(|it| unresolved.contains_key(&it.range) || !explained.contains(&it.range));
        for each in possible.among(&file.lexed, open.copied().collect()) {
            doubts.extend(match unresolved.get(&each.range) {
                Some(mention) => of_mention(db, mention),
                None => Leftover { context, subject, file, each, mentions: &findings.mentions }.judge(),
            });
        }
    }
    for outsider in &findings.corpus.outsiders {
        let reason = format!("{} is a package outside the workspace", context.shown(&outsider.folder).display());
        for lexed in outsider.files.iter().filter_map(|path| Lexed::if_holding(db, db.file(path), &findings.names)) {
            let matches = possible.among(&lexed, lexed.matches(&findings.names));
            doubts.extend(matches.into_iter().map(|each| Doubt::unseen(each.range, reason.clone(), Lead::Unknown)));
        }
    }
    doubts
}

impl Doubt {
    pub fn new(range: FileRange, reason: impl Into<String>, lead: Lead) -> Doubt {
        Doubt { range, reason: reason.into(), lead, is_unseen: false }
    }

    fn unseen(range: FileRange, reason: String, lead: Lead) -> Doubt {
        Doubt { range, reason, lead, is_unseen: true }
    }
}

/// A path that breaks off in a module of another crate, as `std::os::windows` does on Linux, does not come back.
fn of_mention(db: &dyn Db, mention: &Mention) -> Option<Doubt> {
    let mut lead = Lead::Unknown;
    if let Role::Segment { path, index } = mention.occurrence.role {
        lead = match resolved_body(db, mention.occurrence.body).path(path).segments[..] {
            [.., Meaning::Def(module), Meaning::Missing | Meaning::Unknown(_)] if !db.can_change(module.krate) => {
                Lead::Elsewhere
            }
            [Meaning::Missing] if index > 0 => Lead::Nowhere,
            _ => Lead::Unknown,
        };
    }
    Some(Doubt::new(mention.range, &mention.meanings.as_ref().err()?.reason, lead))
}

/// A match that is no name in any code that was resolved.
struct Leftover<'a> {
    context: Context<'a>,
    subject: &'a Subject,
    file: &'a Searched,
    each: Match,
    mentions: &'a [Mention],
}

impl Leftover<'_> {
    /// None if it is certainly no use.
    fn judge(&self) -> Option<Doubt> {
        let (db, lexed, Match { word, token: at, range }) = (self.context.db, &self.file.lexed, self.each);
        if lexed.attribute_around(at).is_some() && !self.may_be_name_in_attribute() {
            return None;
        }
        let Some(&krate) = self.file.holders.first() else {
            let miss = in_some_crate(self.context, range.file, |_| Held::<()>::Absent).err()?;
            let lead = miss.inactive.map_or(Lead::Unknown, |(krate, _)| self.lead(DefId::root(krate), false));
            return Some(Doubt::unseen(range, miss.reason, lead));
        };
        let places = locate(db, krate, range.file, range.start);
        let item = places.first()?.def;
        if let Some((place, condition)) = places.iter().find_map(|it| Some((*it, condition_at(db, *it)?))) {
            let has_scope = item_of(db, place.def).is_some_and(|item| !item.outline(db).kind.has_members());
            let reason = inactive::explain(&db.graph()[krate], &condition);
            return Some(Doubt::unseen(range, reason, self.lead(place.def, has_scope)));
        }
        let doubt = |reason: &str, lead| Some(Doubt::new(range, reason, lead));
        if let Some(path) = self.path_outside_code(item) {
            let is_it = self.is_among(&resolve_from(self.context, enclosing_scope(db, item), item, &path));
            return doubt("it is not in code", if is_it { Lead::Certain } else { Lead::Elsewhere });
        }
        if let Some(failure) = places.iter().find_map(|place| failure_at(db, *place)) {
            doubt(&format!("it is in a macro call that could not be expanded: {failure}"), self.lead(item, true))
        } else if lexed.macro_defined_around(at).is_some() {
            let reason = "it is in a macro's rule that no active call uses".to_owned();
            Some(Doubt::unseen(range, reason, self.lead(item, false)))
        } else if lexed.attribute_around(at).is_some() {
            doubt("it is in an attribute", self.lead_in_attribute(item))
        } else if places.iter().all(|place| is_macro_input(db, *place)) {
            let reason = format!("the macro does not use `{word}` as a name here");
            doubt(&reason, self.lead(item, true)).filter(|_| !self.is_only_text(&places))
        } else if places.iter().any(|place| is_broken(db, place.def)) {
            doubt("the code around it has a syntax error", Lead::Unknown)
        } else if lexed.tokens[at].ident().is_some() && !self.is_only_text(&places) {
            doubt("Sage cannot tell what it stands for", Lead::Unknown)
        } else {
            None
        }
    }

    /// The keys of a macro's attribute are its own words, and so is all of a built-in attribute.
    fn may_be_name_in_attribute(&self) -> bool {
        let (lexed, at) = (&self.file.lexed, self.each.token);
        let is_key = lexed.tokens[at].ident().is_some()
            && !lexed.follows_separator(at)
            && !lexed.precedes_separator(at)
            && !lexed.is_punct(at, -1, b'=')
            && !lexed.follows_dot(at);
        let list = lexed.groups_around(at).next().map_or("", |open| lexed.word_beside(open, -1));
        let is_listed_name = match self.subject.kind {
            Kind::Derive | Kind::Attribute => true,
            Kind::Parameter | Kind::Local => !list.is_empty(),
            _ => false,
        };
        list == "macro_use" || (!is_key || is_listed_name) && is_helper_argument(lexed, at)
    }

    /// The path of a `pub(in path)`, or that of a macro in the `#[macro_use(…)]` of an `extern crate`.
    fn path_outside_code(&self, item: DefId) -> Option<Vec<Symbol>> {
        let (db, lexed, at) = (self.context.db, &self.file.lexed, self.each.token);
        if let Some(path) = lexed.restriction_ending_at(at) {
            return Some(path);
        }
        meta_of(lexed.attribute_around(at)?).filter(|meta| meta.name().as_str() == "macro_use")?;
        let name = resolved_body(db, item).code.paths.iter().next()?.1.segments.first()?.name.symbol;
        Some(vec![name, self.each.word])
    }

    /// A derive reads `{name}` and `.name`, in an attribute of a struct or a variant, as its field.
    fn lead_in_attribute(&self, item: DefId) -> Lead {
        let (db, lexed, Match { word, token: at, range }) = (self.context.db, &self.file.lexed, self.each);
        let text = Lines::of(db, range.file).text;
        let is_placeholder = lexed.tokens[at].ident().is_none() && text[..range.start as usize].ends_with('{');
        let is_type =
            matches!(self.subject.kind, Kind::Struct | Kind::Enum | Kind::Union | Kind::Trait | Kind::TypeAlias);
        let is_whole_string = string_value(&lexed.tokens[at]).is_some_and(|value| value == word.as_str());
        let is_expanded = lexed.attribute_around(at).and_then(meta_of).is_some_and(|meta| meta.name() != sym::CFG_ATTR);
        let is_function = matches!(self.subject.kind, Kind::Function | Kind::Method);
        if is_function && is_whole_string && is_expanded && !self.has_made_up_use() {
            return Lead::Elsewhere;
        }
        if is_type && (is_whole_string || lexed.path_ending_at(at).is_some_and(|path| path.len() == 1)) {
            // A macro that takes the word for a type finds the one that is in scope.
            let found = resolve_from(self.context, enclosing_scope(db, item), item, &[word]);
            return if found.is_empty() || self.is_among(&found) { Lead::Unknown } else { Lead::Elsewhere };
        }
        if self.subject.kind != Kind::Field || !is_placeholder && !lexed.follows_dot(at) {
            return self.lead(item, true);
        }
        let mut variants = sage_resolve::members(db, item).list.iter().map(|variant| variant.def);
        let is_around = |def: &DefId| written_whole(db, Entity::Def(*def)).is_some_and(|it| covers(it, range));
        let owner = variants.find(is_around).unwrap_or(item);
        let has_field = crate::names::entity::field(db, owner, word).is_some();
        let is_alone = is_placeholder || lexed.beside(at, -2).is_some_and(|it| it.ident().is_none());
        match has_field && is_alone {
            true if self.subject.is(db, Entity::Field { owner, name: word }) => Lead::Subject,
            true => Lead::Elsewhere,
            false => Lead::Unknown,
        }
    }

    /// The name of a format argument, a string that is no format string, a word of the macro's own syntax, or what a macro
    /// only turns into a string.
    fn is_only_text(&self, places: &[Located]) -> bool {
        let (db, lexed, at) = (self.context.db, &self.file.lexed, self.each.token);
        let is_text_to = |callee: DefId| {
            let rules = item_of(db, callee).map_or(&[][..], |item| item.body(db));
            let is_own_word = |pair: &[sage_syntax::Token]| !pair[0].is_punct(b'$') && pair[1].is_word(self.each.word);
            let is_built_in = ["stringify", "cfg"].contains(&def_info(db, callee).name.as_str());
            is_built_in || matches!(def_info(db, callee).kind, DefKind::Macro(_)) && rules.windows(2).any(is_own_word)
        };
        let is_text_at = |place: &Located| {
            let resolved = resolved_body(db, place.def);
            let is_whole = def_info(db, place.def).kind == DefKind::MacroCall;
            let calls = resolved.code.macro_calls.iter().filter(|(_, call)| is_whole || holds(call.span, *place));
            calls.filter_map(|(_, call)| resolved.path(call.path).segments.last()?.def()).any(is_text_to)
        };
        let is_string = matches!(lexed.tokens[at].kind, TokenKind::Literal(_));
        let is_key = |at: usize| {
            let is_assigned = lexed.is_punct(at, 1, b'=') && !lexed.tokens[at + 1].is_joint();
            is_assigned && lexed.is_punct(at, -1, b',') && lexed.tokens[at].is_word(self.each.word)
        };
        let has_key = |open: usize| (at..open + lexed.tokens[open].tree_len()).any(is_key);
        let is_placeholder_of_key = is_string && lexed.groups_around(at).next().is_some_and(has_key);
        is_key(at) || is_placeholder_of_key || is_string && places.len() > 1 || places.iter().any(is_text_at)
    }

    /// A lone word may be anything. Without `has_scope`, only a path from `crate` can be followed.
    fn lead(&self, item: DefId, has_scope: bool) -> Lead {
        let path = self.file.lexed.path_ending_at(self.each.token);
        let Some(path) = path.filter(|path| path.len() > 1 && (has_scope || path[0] == sym::CRATE)) else {
            return Lead::Unknown;
        };
        match &resolve_from(self.context, enclosing_scope(self.context.db, item), item, &path)[..] {
            [] => Lead::Unknown,
            found if self.is_among(found) => Lead::Subject,
            _ => Lead::Elsewhere,
        }
    }

    /// Whether a macro's output in this file names the subject by a token of its own making.
    fn has_made_up_use(&self) -> bool {
        let mut here = self.mentions.iter().filter(|it| it.fit != Fit::Other && it.range.file == self.each.range.file);
        here.any(|mention| !is_spelled_at(self.context.db, mention.range, mention.occurrence.name.symbol))
    }

    fn is_among(&self, entities: &[Entity]) -> bool {
        entities.iter().any(|entity| self.subject.is(self.context.db, *entity))
    }
}

fn failure_at(db: &dyn Db, place: Located) -> Option<&String> {
    let info = def_info(db, place.def);
    let is_whole = info.kind == DefKind::MacroCall || info.flags.contains(DefFlags::UNEXPANDED_DERIVE);
    let mut calls = resolved_body(db, place.def).code.macro_calls.iter();
    calls.find_map(|(_, call)| call.failure.as_ref().filter(|_| is_whole || holds(call.span, place)))
}

fn is_broken(db: &dyn Db, def: DefId) -> bool {
    def_info(db, def).kind == DefKind::Error || resolved_body(db, def).code.is_broken
}
