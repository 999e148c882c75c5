//! What can be written at the cursor.
//!
//! A made-up word is put there first, so that the parser sees a whole name. The part that this name plays in the code
//! then says what to offer.

mod imports;
mod members;
mod scope;

use std::ops::Range;

use rustc_hash::FxHashSet;
use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_resolve::{DefFlags, DefKind, Located, Resolved, def_info, module_of, resolved_body, spell_path};
use sage_syntax::{Edition, Symbol, skim};
use sage_types::{declared_type, display, display_signature};

use super::cursor_at;
use super::files::Replacement;
use super::signature::displayable;
use crate::answer::{Answer, Outcome};
use crate::context::Context;
use crate::lines::{Lines, is_word_character};
use crate::names::declaration::documentation;
use crate::names::entity::{Entity, Kind};
use crate::names::occurrence::{Occurrence, Role, occurrences};
use crate::names::position::{holds, places_at};
use crate::{Session, Target};

const MADE_UP: &str = "SageCursor";

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    /// As it must be written: `r#type`, `println!`.
    pub text: String,
    /// None for a keyword.
    pub kind: Option<Kind>,
    /// Its type or signature, if it has one.
    pub detail: String,
    pub deprecated: bool,
    /// The bytes of the word that has been typed so far.
    pub replaces: Range<u32>,
    /// The path that must be imported for it, and the edit that does so.
    pub import: Option<(String, Replacement)>,
    entity: Option<Entity>,
}

impl Session {
    /// What can be written at a position, the nearest in scope first: members after a dot, the next segment of a path,
    /// or any name in scope. The caller narrows these by what has been typed. Last come the names that start with what
    /// has been typed and need an import.
    pub fn complete(&mut self, target: &Target) -> Answer<Completion> {
        let patched = self.answer(|context| {
            let (file, offset) = cursor_at(context, target)?;
            let mut text = Lines::of(context.db, file).text.to_owned();
            let start = text[..offset as usize].trim_end_matches(is_word_character).len() as u32;
            text.insert_str(offset as usize, MADE_UP);
            Ok(vec![(file.path(context.db).to_owned(), text, start..offset)])
        });
        let Answer { status, reason, candidates, mut results } = patched;
        let Some((path, text, typed)) = results.pop() else {
            return Answer { status, reason, candidates, results: Vec::new() };
        };
        self.supposing(&path, text, |session| session.answer(|context| complete(context, context.file(&path)?, &typed)))
    }

    /// The docs of a completion, in Markdown. They are apart because they mean reading its source.
    pub fn completion_docs(&self, completion: &Completion) -> String {
        let docs = completion.entity.map(|entity| self.run(|context| documentation(context.db, entity)));
        docs.and_then(Result::ok).unwrap_or_default()
    }
}

/// The completions at one place, while they are gathered.
struct Offer<'db> {
    context: Context<'db>,
    file: SourceFile,
    place: Located,
    resolved: &'db Resolved,
    /// The innermost module or block.
    scope: DefId,
    typed: &'db str,
    replaces: Range<u32>,
    /// Each name on offer, and whether it can be called. A field and a method may share one.
    seen: FxHashSet<(String, bool)>,
    found: Vec<Completion>,
}

fn complete(context: Context<'_>, file: SourceFile, typed: &Range<u32>) -> Outcome<Vec<Completion>> {
    let (db, lines) = (context.db, Lines::of(context.db, file));
    let tokens = skim(lines.text, Edition::E2021);
    let index = tokens.partition_point(|token| token.end() <= typed.end);
    if !tokens.get(index).is_some_and(|token| token.start <= typed.end && token.ident().is_some()) {
        return Ok(Vec::new());
    }
    let places = places_at(context, file, typed.end)?;
    let named = places.iter().find_map(|place| {
        let is_made_up =
            |each: &Occurrence| holds(each.name.span, *place) && each.name.symbol.as_str().contains(MADE_UP);
        Some((*place, occurrences(db, place.def).into_iter().find(is_made_up)?))
    });
    let place = named.map_or(places[0], |(place, _)| place);
    let resolved = resolved_body(db, place.def);
    let mut offer = Offer {
        context,
        file,
        place,
        resolved,
        scope: scope::innermost(db, resolved, place),
        typed: lines.slice(typed.clone()),
        replaces: typed.clone(),
        seen: FxHashSet::default(),
        found: Vec::new(),
    };
    match named {
        Some((_, occurrence)) => offer.for_occurrence(occurrence)?,
        None if tokens[..index].last().is_some_and(|last| last.is_punct(b'.') || last.is_punct(b':')) => {}
        None => offer.in_scope(scope::Wanted::Anything),
    }
    Ok(offer.found)
}

impl Offer<'_> {
    fn for_occurrence(&mut self, occurrence: Occurrence) -> Outcome<()> {
        match occurrence.role {
            Role::Method(expr) | Role::Field(expr) => self.after_dot(expr)?,
            Role::FieldInit(expr) => self.record_expression(expr),
            Role::FieldPattern(pattern) => self.record_pattern(pattern),
            Role::Segment { path, index } => self.segment(path, index)?,
            // One that starts in lower case is a new variable.
            Role::Binding(_) if !self.typed.starts_with(|first: char| !first.is_uppercase()) => {
                self.in_scope(scope::Wanted::Pattern);
            }
            _ => {}
        }
        Ok(())
    }

    fn module(&self) -> DefId {
        module_of(self.context.db, self.scope)
    }

    /// A definition, with its own generic parameters.
    fn add_def(&mut self, name: Symbol, def: DefId) -> Option<&mut Completion> {
        let db = self.context.db;
        let detail = match def_info(db, def).kind {
            DefKind::Function => display_signature(db, def, displayable(db, def, &[])),
            DefKind::Const | DefKind::Static => display(db, def, *declared_type(db, def)),
            _ => String::new(),
        };
        self.add(name, Entity::Def(def), detail)
    }

    /// Nothing is added if the name is shadowed by one already on offer, or is not for users.
    fn add(&mut self, name: Symbol, entity: Entity, detail: String) -> Option<&mut Completion> {
        let (db, kind) = (self.context.db, entity.kind(self.context.db));
        let flags = if let Entity::Def(def) = entity { def_info(db, def).flags } else { DefFlags::empty() };
        let is_foreign = entity.item().is_some_and(|item| item.krate != self.scope.krate);
        if name.as_str().contains(MADE_UP) || is_foreign && flags.intersects(DefFlags::UNSTABLE | DefFlags::DOC_HIDDEN)
        {
            return None;
        }
        let text = self.spelled(name) + if kind == Kind::Macro { "!" } else { "" };
        let completion = self.push(text, Some(kind))?;
        completion.deprecated = flags.contains(DefFlags::DEPRECATED);
        (completion.entity, completion.detail) = (Some(entity), detail);
        Some(completion)
    }

    fn push(&mut self, text: String, kind: Option<Kind>) -> Option<&mut Completion> {
        self.seen.insert((text.clone(), kind == Some(Kind::Method))).then_some(())?;
        let (detail, replaces) = (String::new(), self.replaces.clone());
        self.found.push(Completion { text, kind, detail, deprecated: false, replaces, import: None, entity: None });
        self.found.last_mut()
    }

    fn spelled(&self, name: Symbol) -> String {
        spell_path(&[name], self.context.db.graph()[self.scope.krate].edition)
    }
}
