//! The edits of each declaration's parameters and each call's arguments, and what stands in their way.

use std::ops::Range;

use rustc_hash::FxHashMap;
use sage_ir::code::{ExprId, ExprKind, Shape};
use sage_ir::tokens::{elements, ends_arrow, inside, span_of};
use sage_resolve::{Db, DefFlags, FileRange, SourceFile, def_info, resolved_body};
use sage_syntax::{Delimiter, Entry, TokenKind, parse, trees};

use super::Slot;
use super::effects::{Effect, drops_with_effect, effect_of};
use crate::answer::{Miss, Outcome};
use crate::edit::draft::Draft;
use crate::edit::lists::{Element, List};
use crate::edit::refactoring::Obstacle;
use crate::lexed::Lexed;
use crate::lines::{Lines, one_line, shortened};
use crate::names::occurrence::Role;
use crate::traced::Spot;
use crate::uses::finder::Mention;
use crate::views::survey::Look;
use crate::written::syntax::without_dollars;

pub(super) struct Edits<'a> {
    slots: &'a [Slot<'a>],
    old_count: usize,
    pub draft: Draft,
    pub obstacles: Vec<Obstacle>,
}

impl<'a> Edits<'a> {
    pub fn new(slots: &'a [Slot<'a>], old_count: usize) -> Edits<'a> {
        Edits { slots, old_count, draft: Draft::default(), obstacles: Vec::new() }
    }

    /// `unresolved` are the places that name the function in no code that could be resolved.
    pub fn add(&mut self, db: &dyn Db, look: &Look, unresolved: &[(Spot, u32)], is_example: bool) -> Outcome<()> {
        let reason = "it is in code that no cfg or macro call makes active";
        self.obstacles.extend(unresolved.iter().map(|(spot, length)| (spot.clone(), *length, reason.to_owned())));
        let mut files = FxHashMap::<SourceFile, Lexed>::default();
        for mention in
            look.exact().filter(|it| !matches!(resolved_body(db, it.occurrence.body).code.shape, Shape::Imports(_)))
        {
            let lexed = files.entry(mention.range.file).or_insert_with(|| Lexed::of(db, mention.range.file));
            let outcome = if mention.declares() {
                self.declaration(db, lexed, mention, is_example)
            } else {
                self.call(db, lexed, mention, is_example)?
            };
            if let Err(reason) = outcome {
                self.obstacles.push((Spot::of(db, mention.range), mention.range.end - mention.range.start, reason));
            }
        }
        Ok(())
    }

    fn declaration(&mut self, db: &dyn Db, lexed: &Lexed, mention: &Mention, is_example: bool) -> Result<(), String> {
        let skipped = usize::from(def_info(db, mention.occurrence.body).flags.contains(DefFlags::HAS_SELF));
        let open = parentheses_after(lexed, mention.range).ok_or("a macro writes its parameters")?;
        let ranges = elements(inside(&lexed.tokens[open..])).map(|tokens| span_of(tokens).start..span_of(tokens).end);
        let list = list_at(db, lexed, open, ranges.collect(), is_example);
        if list.elements.len() != skipped + self.old_count {
            return Err("a macro or a cfg changes how many parameters it has".to_owned());
        }
        self.rearrange(&list, skipped, |parameter| Some(parameter.declaration.clone()));
        Ok(())
    }

    /// The inner error is why this call is an obstacle.
    fn call(&mut self, db: &dyn Db, lexed: &Lexed, mention: &Mention, is_example: bool) -> Outcome<Result<(), String>> {
        if let Some(Slot::New(parameter)) =
            self.slots.iter().find(|it| matches!(it, Slot::New(new) if new.value.is_none()))
        {
            return Err(Miss::none(format!(
                "it has calls, so `{}` needs a value: `{} = VALUE`",
                parameter.name, parameter.declaration
            )));
        }
        let Some(arguments) = arguments_of(db, mention) else { return Ok(Err("it is used as a value".to_owned())) };
        let written =
            parentheses_after(lexed, mention.range).and_then(|open| Some((open, argument_ranges(lexed, open)?)));
        let Some((open, ranges)) = written.filter(|(_, ranges)| ranges.len() == arguments.len()) else {
            return Ok(Err("a macro or a cfg puts its arguments together".to_owned()));
        };
        let Some(skipped) = arguments.len().checked_sub(self.old_count).filter(|receivers| *receivers <= 1) else {
            return Ok(Err("it has the wrong number of arguments".to_owned()));
        };
        let list = list_at(db, lexed, open, ranges, is_example);
        let text = |at: usize| {
            let Range { start, end } = list.elements[skipped + at];
            shortened(&one_line(&list.text[start as usize..end as usize]), 40)
        };
        let outcome = self.check_effects(db, mention, &arguments[skipped..], text);
        self.rearrange(&list, skipped, |parameter| parameter.value.clone());
        Ok(outcome)
    }

    fn check_effects(
        &self,
        db: &dyn Db,
        mention: &Mention,
        arguments: &[ExprId],
        text: impl Fn(usize) -> String,
    ) -> Result<(), String> {
        let body = mention.occurrence.body;
        let effects: Vec<Effect> = arguments.iter().map(|argument| effect_of(db, body, *argument)).collect();
        let kept: Vec<usize> =
            self.slots.iter().filter_map(|slot| if let Slot::Old(at) = slot { Some(*at) } else { None }).collect();
        for at in (0..arguments.len()).filter(|at| !kept.contains(at)) {
            if effects[at] >= Effect::Checks {
                return Err(format!("the argument `{}` may have an effect, which would be lost", text(at)));
            }
            if drops_with_effect(db, body, arguments[at]) {
                return Err(format!(
                    "the argument `{}` would be dropped at another time, which may have an effect",
                    text(at)
                ));
            }
        }
        for (position, &first) in kept.iter().enumerate() {
            let clashes = |second: &&usize| {
                let pair = [effects[first], effects[**second]];
                **second < first && pair.contains(&Effect::Acts) && !pair.contains(&Effect::None)
            };
            if let Some(&second) = kept[position..].iter().find(clashes) {
                return Err(format!(
                    "`{}` would be evaluated before `{}`, and one may affect the other",
                    text(first),
                    text(second)
                ));
            }
        }
        Ok(())
    }

    /// The first `skipped` elements are a receiver.
    fn rearrange(&mut self, list: &List<'_>, skipped: usize, new: impl Fn(&super::NewParameter) -> Option<String>) {
        let element = |slot: &Slot<'_>| match slot {
            Slot::Old(at) => Element::Old(skipped + at),
            Slot::New(parameter) => Element::New(new(parameter).unwrap_or_default()),
        };
        self.draft
            .rearrange(list, &(0..skipped).map(Element::Old).chain(self.slots.iter().map(element)).collect::<Vec<_>>());
    }
}

/// None unless the mention is what a call calls.
fn arguments_of<'db>(db: &'db dyn Db, mention: &Mention) -> Option<&'db [ExprId]> {
    let code = &resolved_body(db, mention.occurrence.body).code;
    match mention.occurrence.role {
        Role::Method(expr) if let ExprKind::MethodCall(call) = &code[expr].kind => Some(&call.arguments),
        Role::Segment { path, .. } => code.exprs.iter().find_map(|(_, expr)| match &expr.kind {
            ExprKind::Call { callee, arguments } if code[code.unwrapped(*callee)].kind == ExprKind::Path(path) => {
                Some(&**arguments)
            }
            _ => None,
        }),
        _ => None,
    }
}

/// The `(` that follows a name and its generics.
fn parentheses_after(lexed: &Lexed, name: FileRange) -> Option<usize> {
    let next = lexed.token_at(name.start)? + 1;
    let (rest, mut angles) = (&lexed.tokens[next..], 0);
    for (at, tree) in trees(rest) {
        match tree[0].kind {
            TokenKind::Open(Delimiter::Paren) if angles == 0 => return Some(next + at),
            TokenKind::Punct(b'<') => angles += 1,
            TokenKind::Punct(b'>') if !ends_arrow(rest, at) => angles -= 1,
            TokenKind::Punct(b':') => {}
            TokenKind::Close(_) => return None,
            _ if angles <= 0 => return None,
            _ => {}
        }
    }
    None
}

/// None if they are not expressions, as in a macro's `$($argument),*`.
fn argument_ranges(lexed: &Lexed, open: usize) -> Option<Vec<Range<u32>>> {
    let tokens = without_dollars(&lexed.tokens[open..open + lexed.tokens[open].tree_len()]);
    let tree = Some(parse(&tokens, Entry::Expr)).filter(|tree| tree.errors().is_empty())?;
    let with_dollar = |range: Range<u32>| {
        let has_dollar = lexed.token_at(range.start).is_some_and(|first| lexed.is_punct(first, -1, b'$'));
        range.start - u32::from(has_dollar)..range.end
    };
    Some(tree.root().children().map(|argument| with_dollar(argument.range())).collect())
}

fn list_at<'db>(db: &'db dyn Db, lexed: &Lexed, open: usize, elements: Vec<Range<u32>>, is_example: bool) -> List<'db> {
    let (file, text) = (lexed.file.path(db).into(), Lines::of(db, lexed.file).text);
    List { file, text, start: lexed.tokens[open].end(), elements, has_own_lines: !is_example }
}
