//! The edits of a rename: each mention, shorthand fields written out, and links in docs.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use sage_ir::code::{ExprKind, PatKind};
use sage_resolve::{Db, FileRange, SourceFile, node_span, resolved_body, written};
use sage_syntax::TokenKind;

use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::edit::draft::{Draft, Layer, Part};
use crate::edit::new_name::NewName;
use crate::lexed::{Lexed, is_spelled_at, text_at};
use crate::names::crates::is_in_editable_file;
use crate::names::entity::{Entity, Kind};
use crate::names::occurrence::Role;
use crate::names::path::path_of;
use crate::traced::Spot;
use crate::uses::finder::Mention;
use crate::uses::subject::Fit;
use crate::views::Views;
use crate::views::survey::{Look, Sought, Survey};
use crate::written::syntax::{Syntax, syntax_of};

pub(super) fn of_survey(views: &mut Views<'_>, survey: &Survey, new: &NewName, with_uncertain: bool) -> Outcome<Draft> {
    let mut draft = Draft::default();
    for look in &survey.looks {
        let open = survey.leading().chain(survey.uncertain(views).filter(|_| with_uncertain));
        let words: Vec<(Spot, u32)> =
            open.filter(|it| it.view == look.view).map(|it| (it.spot.clone(), it.length)).collect();
        views.run_with(look.view, &mut draft, |context, draft| {
            Renamer { context, sought: &survey.sought, new }.add(look, &words, draft)
        })?;
    }
    for (word, length) in survey.links(views)? {
        draft.respell(&word, length, &new.written);
    }
    Ok(draft)
}

struct Renamer<'a> {
    context: Context<'a>,
    sought: &'a Sought,
    new: &'a NewName,
}

impl Renamer<'_> {
    /// `words` are to be renamed too, although nothing resolves them.
    fn add(&self, look: &Look, words: &[(Spot, u32)], draft: &mut Draft) -> Outcome<()> {
        let db = self.context.db;
        let renamed: FxHashSet<FileRange> = look.exact().map(|mention| mention.range).collect();
        let mut places = BTreeMap::<Spot, (FileRange, Vec<&Mention>)>::new();
        places.extend(words.iter().map(|(spot, length)| (spot.clone(), (spot.range(db, *length), Vec::new()))));
        for mention in look.findings.mentions.iter().filter(|mention| renamed.contains(&mention.range)) {
            places.entry(Spot::of(db, mention.range)).or_insert((mention.range, Vec::new())).1.push(mention);
        }
        let places: Vec<(FileRange, Vec<&Mention>)> = places.into_values().collect();
        for in_file in places.chunk_by(|first, second| first.0.file == second.0.file) {
            self.add_in_file(in_file[0].0.file, in_file, &renamed, draft)?;
        }
        Ok(())
    }

    fn add_in_file(
        &self,
        file: SourceFile,
        places: &[(FileRange, Vec<&Mention>)],
        renamed: &FxHashSet<FileRange>,
        draft: &mut Draft,
    ) -> Outcome<()> {
        let (db, old, lexed) = (self.context.db, self.sought.name, Lexed::of(self.context.db, file));
        let may_be_shorthand =
            |mentions: &[&Mention]| mentions.is_empty() || mentions.iter().any(|it| is_shorthand(db, it));
        let wanted = places.iter().filter(|(_, mentions)| may_be_shorthand(mentions)).map(|(range, _)| range.start);
        let syntax = syntax_of(&lexed.tokens, &wanted.collect::<Vec<_>>());
        for &(range, ref mentions) in places {
            let (spot, length) = (Spot::of(db, range), range.end - range.start);
            if !is_spelled_at(db, range, old) || !is_in_editable_file(self.context, range) {
                // A derive or an attribute makes its names of the item, and makes them anew of the renamed one.
                if mentions.iter().all(|mention| is_made_of_item(db, mention))
                    && is_in_editable_file(self.context, range)
                {
                    continue;
                }
                let here = self.context.location(range);
                return Err(Miss::none(format!("a macro names `{old}` at {here}, where it cannot be changed")));
            }
            if let Some(&Syntax::Label { shorthand: Some(start), .. }) =
                syntax.get(&range.start).filter(|_| may_be_shorthand(mentions))
            {
                let is_field = self.sought.subject.kind == Kind::Field;
                let label = if is_field { &self.new.written } else { text_at(db, range) };
                let parts = vec![Part::Name(label.to_owned(), range.start), Part::Text(": ".to_owned())];
                draft.insert(&spot.at(start), Layer::Attached, parts);
                if is_field {
                    continue;
                }
            } else if let Some(other) = mentions.iter().find_map(|mention| self.other_meaning(mention, renamed)) {
                return Err(Miss::none(format!("`{old}` at {} stands for {other} too", self.context.location(range))));
            }
            // A format string takes a keyword as it is.
            let is_in_string =
                lexed.token_at(range.start).is_some_and(|at| matches!(lexed.tokens[at].kind, TokenKind::Literal(_)));
            draft.respell(&spot, length, if is_in_string { self.new.symbol.as_str() } else { &self.new.written });
        }
        Ok(())
    }

    /// What else the token means, which would lose its name. A variable that the same tokens declare follows along.
    fn other_meaning(&self, mention: &Mention, renamed: &FxHashSet<FileRange>) -> Option<String> {
        let db = self.context.db;
        let meanings = mention.meanings.as_ref().ok()?;
        let follows = |entity: Entity| {
            let is_copy = !matches!(entity, Entity::Def(_) | Entity::Field { .. }) || is_made_of_item(db, mention);
            // A proc macro has the name of its function.
            (is_copy || mention.declares() || mention.fit == Fit::Exact)
                && entity.place(db).is_some_and(|place| renamed.contains(&place))
        };
        if meanings.is_empty() && !is_made_of_item(db, mention) {
            return Some("a member of another kind".to_owned());
        }
        let other = meanings.iter().find(|entity| !self.sought.subject.is(db, **entity) && !follows(**entity))?;
        Some(format!("the {} `{}`", other.kind(db), path_of(db, *other)))
    }
}

/// Whether the name is in the output of a derive or an attribute.
fn is_made_of_item(db: &dyn Db, mention: &Mention) -> bool {
    let written =
        node_span(db, mention.occurrence.body, mention.occurrence.name.span).and_then(|span| written(db, span));
    written.is_some_and(|it| it.generated.iter().any(|step| step.kind != sage_ir::host::MacroKind::Bang))
}

/// Whether it is a field in shorthand, once macros are expanded.
fn is_shorthand(db: &dyn Db, mention: &Mention) -> bool {
    let (code, name) = (&resolved_body(db, mention.occurrence.body).code, mention.occurrence.name);
    match mention.occurrence.role {
        Role::FieldInit(expr) if let ExprKind::Record(record) = &code[expr].kind => {
            record.fields.iter().any(|field| field.name == name && field.shorthand)
        }
        Role::FieldPattern(pattern) if let PatKind::Record { fields, .. } = &code[pattern].kind => {
            fields.iter().any(|field| field.name == name && field.shorthand)
        }
        _ => false,
    }
}
