//! The edits of a rename: each mention, shorthand fields written out, and links in docs.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{ExprKind, NodeSpan, PatKind};
use sage_resolve::{Db, DefKind, FileRange, def_info, enclosing_scope, locate, node_span, resolved_body, written};
use sage_syntax::{Symbol, TokenKind};

use super::{Edit, FileEdit, NewName, spells};
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::lines::{Lines, find_word};
use crate::names::entity::{Entity, Kind};
use crate::names::occurrence::Role;
use crate::names::path::path_of;
use crate::uses::finder::{Findings, Mention, Searched};
use crate::uses::spelled::{is_in_example, link_at, resolve};
use crate::uses::subject::{Fit, Subject};
use crate::uses::text::{covers, text_at};

pub(super) struct Plan<'a> {
    pub context: Context<'a>,
    pub subject: &'a Subject,
    pub old: Symbol,
    pub new: &'a NewName,
    /// By the place of the old name.
    pub changes: FxHashMap<FileRange, Change>,
}

pub(super) struct Change {
    pub range: FileRange,
    pub text: String,
    /// Where the new name starts in `text`.
    pub name_at: u32,
}

impl<'a> Plan<'a> {
    pub fn new(context: Context<'a>, subject: &'a Subject, old: Symbol, new: &'a NewName) -> Plan<'a> {
        Plan { context, subject, old, new, changes: FxHashMap::default() }
    }

    pub fn add_mentions(&mut self, findings: &Findings) -> Outcome<()> {
        let db = self.context.db;
        let mut places = FxHashMap::<FileRange, Vec<&Mention>>::default();
        findings.mentions.iter().for_each(|mention| places.entry(mention.range).or_default().push(mention));
        places.retain(|_, mentions| mentions.iter().any(|mention| mention.fit == Fit::Exact));
        let renamed: FxHashSet<FileRange> = places.keys().copied().collect();
        for (range, mentions) in places {
            let (here, text) = (self.context.location(range), text_at(db, range));
            if !spells(db, range, self.old) || !self.context.is_editable(range) {
                // A derive or an attribute makes its names of the item, and makes them anew of the renamed one.
                let is_item_macro = mentions.iter().all(|mention| is_made_of_item(db, mention));
                if is_item_macro && self.context.is_editable(range) {
                    continue;
                }
                return Err(Miss::none(format!("a macro names `{}` at {here}, where it cannot be changed", self.old)));
            }
            let shorthand = mentions.iter().find_map(|mention| shorthand_start(db, mention));
            let change = match (shorthand, self.subject.kind) {
                (Some(start), Kind::Field) => Change {
                    range: FileRange { start, end: start, ..range },
                    text: format!("{}: ", self.new.written),
                    name_at: 0,
                },
                (Some(start), _) => {
                    let modifiers = text_at(db, FileRange { start, end: range.start, ..range });
                    let before = format!("{text}: {modifiers}");
                    let name_at = before.len() as u32;
                    Change { range: FileRange { start, ..range }, text: before + &self.new.written, name_at }
                }
                (None, _) => {
                    if let Some(other) = mentions.iter().find_map(|mention| self.other_meaning(mention, &renamed)) {
                        return Err(Miss::none(format!("`{}` at {here} stands for {other} too", self.old)));
                    }
                    self.replacement(range)
                }
            };
            self.changes.insert(range, change);
        }
        Ok(())
    }

    /// What else the token means, which would lose its name. A variable that the same tokens declare follows along.
    fn other_meaning(&self, mention: &Mention, renamed: &FxHashSet<FileRange>) -> Option<String> {
        let db = self.context.db;
        let meanings = mention.meanings.as_ref().ok()?;
        let follows = |entity: Entity| {
            (!matches!(entity, Entity::Def(_) | Entity::Field { .. }) || is_made_of_item(db, mention))
                && entity.place(db).is_some_and(|place| renamed.contains(&place))
        };
        if meanings.is_empty() && !is_made_of_item(db, mention) {
            return Some("a member of another kind".to_owned());
        }
        let other = meanings.iter().find(|entity| !self.subject.is(db, **entity) && !follows(**entity))?;
        Some(format!("the {} `{}`", other.kind(db), path_of(db, *other)))
    }

    pub fn add_word(&mut self, range: FileRange) {
        if !self.changes.contains_key(&range) {
            self.changes.insert(range, self.replacement(range));
        }
    }

    /// In the path of a file, where a keyword stands as it is.
    pub fn add_step(&mut self, range: FileRange) {
        self.changes.insert(range, Change { range, text: self.new.symbol.to_string(), name_at: 0 });
    }

    /// A format string takes a keyword as it is.
    fn replacement(&self, range: FileRange) -> Change {
        let text = Lines::of(self.context.db, range.file).text;
        let (before, after) = (&text[..range.start as usize], &text[range.end as usize..]);
        let quotes = before.rsplit('\n').next().unwrap_or_default().matches('"').count();
        let is_captured = quotes % 2 == 1 && (before.ends_with('{') || after.starts_with('$'));
        Change {
            range,
            text: if is_captured { self.new.symbol.to_string() } else { self.new.written.clone() },
            name_at: 0,
        }
    }

    /// Gives the places in examples that spell the old name.
    pub fn add_doc_links(&mut self, findings: &Findings) -> Vec<FileRange> {
        let mut examples = Vec::new();
        if !matches!(self.subject.entity, Entity::Def(_) | Entity::Field { .. }) {
            return examples;
        }
        let length = self.old.as_str().len();
        for file in &findings.files {
            for token in file.lexed.tokens.iter().filter(|token| matches!(token.kind, TokenKind::Doc { .. })) {
                let docs = token.symbol().as_str();
                for at in find_word(docs, self.old.as_str()).map(|at| at as usize) {
                    let start = token.start + at as u32;
                    let range = FileRange { file: file.lexed.file, start, end: start + length as u32 };
                    if is_in_example(&docs[..at]) {
                        examples.extend(self.could_be_in_example(&docs[..at], &docs[at + length..]).then_some(range));
                    } else if link_at(docs, at..at + length)
                        .is_some_and(|path| self.links_to_subject(file, start, &path))
                    {
                        let start = start - if docs[..at].ends_with("r#") { 2 } else { 0 };
                        let change =
                            Change { range: FileRange { start, ..range }, text: self.new.written.clone(), name_at: 0 };
                        self.changes.insert(range, change);
                    }
                }
            }
        }
        examples
    }

    /// An example is a crate of its own, and so can name only what is public.
    fn could_be_in_example(&self, before: &str, after: &str) -> bool {
        let is_public = matches!(self.subject.reach(self.context.db), crate::uses::subject::Reach::Everywhere);
        is_public
            && match self.subject.kind {
                Kind::Method => before.ends_with(['.', ':']),
                Kind::Field => before.ends_with('.') != after.starts_with([':', '(']),
                _ => !before.ends_with('.'),
            }
    }

    fn links_to_subject(&self, file: &Searched, offset: u32, path: &[Symbol]) -> bool {
        let db = self.context.db;
        let places = file.holders.iter().take(1).flat_map(|krate| locate(db, *krate, file.lexed.file, offset));
        places.into_iter().any(|place| {
            let own = (def_info(db, place.def).kind == DefKind::Module).then_some(place.def);
            let scopes = own.into_iter().chain([enclosing_scope(db, place.def)]);
            let mut meanings = scopes.map(|scope| resolve(self.context, scope, place.def, path));
            meanings
                .find(|found| !found.is_empty())
                .is_some_and(|found| found.iter().any(|it| self.subject.is(db, *it)))
        })
    }

    pub fn files(&self) -> Vec<FileEdit> {
        let db = self.context.db;
        let mut files = BTreeMap::<&Path, FileEdit>::new();
        for Change { range, text, .. } in self.changes.values() {
            let location = self.context.location(*range);
            let new_file = || FileEdit {
                file: location.file.clone(),
                edits: Vec::new(),
                before: Lines::of(db, range.file).text.to_owned(),
            };
            let file = files.entry(range.file.path(db)).or_insert_with(new_file);
            file.edits.push(Edit { location, old: text_at(db, *range).to_owned(), new: text.clone() });
        }
        files.values_mut().for_each(|file| file.edits.sort_by_key(|edit| edit.location.bytes.start));
        files.into_values().collect()
    }
}

/// Whether the name is in the output of a derive or an attribute.
fn is_made_of_item(db: &dyn Db, mention: &Mention) -> bool {
    let written =
        node_span(db, mention.occurrence.body, mention.occurrence.name.span).and_then(|span| written(db, span));
    written.is_some_and(|it| it.generated.iter().any(|step| step.kind != sage_ir::host::MacroKind::Bang))
}

/// Where the field starts, if the mention is a field in shorthand between braces that are written around it.
fn shorthand_start(db: &dyn Db, mention: &Mention) -> Option<u32> {
    let (body, name) = (mention.occurrence.body, mention.occurrence.name);
    let code = &resolved_body(db, body).code;
    let (record, field) = match mention.occurrence.role {
        Role::FieldInit(expr) => {
            let ExprKind::Record(record) = &code[expr].kind else { return None };
            (
                code[expr].span,
                record.fields.iter().find(|field| field.name == name && field.shorthand).map(|_| name.span)?,
            )
        }
        Role::FieldPattern(pattern) => {
            let PatKind::Record { fields, .. } = &code[pattern].kind else { return None };
            (code[pattern].span, code[fields.iter().find(|field| field.name == name && field.shorthand)?.pattern].span)
        }
        _ => return None,
    };
    let place = |span: NodeSpan| Some(written(db, node_span(db, body, span)?)?.range);
    let closing = NodeSpan { range: (record.range.end.checked_sub(1)?..record.range.end).into(), ..record };
    let closing =
        place(closing).filter(|closing| text_at(db, *closing) == "}" && closing.start >= mention.range.end)?;
    let field = place(field).filter(|field| covers(*field, mention.range) && field.file == closing.file)?;
    let between = text_at(db, FileRange { start: field.end, ..closing });
    // A macro's rule may stand later in the file than its call.
    let is_balanced = between.matches(['{', '(']).count() + 1 == between.matches(['}', ')']).count();
    (record.expansion.is_none() && def_is_written(db, body) || is_balanced && !between.contains("macro_rules!"))
        .then_some(field.start)
}

fn def_is_written(db: &dyn Db, def: sage_ir::id::DefId) -> bool {
    !def_info(db, def).flags.contains(sage_resolve::DefFlags::GENERATED)
}
