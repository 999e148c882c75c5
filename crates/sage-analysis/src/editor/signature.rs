//! The signature of the call that the cursor is in.
//!
//! The call is found among the tokens before the cursor, since its text is seldom finished.

use std::ops::Range;

use sage_ir::code::{ExprKind, FieldStyle};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, def_info, resolved_body};
use sage_syntax::{Delimiter, Edition, Spacing, Token, TokenKind, skim, trees};
use sage_types::{Instance, Ty, display_signature, generics, infer};

use super::cursor_at;
use crate::answer::{Answer, Miss, Outcome, distinct_by};
use crate::context::Context;
use crate::lines::Lines;
use crate::names::declaration::documentation;
use crate::names::entity::Entity;
use crate::names::meaning::Named;
use crate::names::occurrence::{Occurrence, Role};
use crate::names::position::names_at;
use crate::{Session, Target};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SignatureHelp {
    /// With the generic arguments that are known filled in.
    pub signature: String,
    /// Bytes of `signature`, without the receiver of a method call.
    pub parameters: Vec<Range<usize>>,
    /// Which of them the cursor is at. It is past the last where there are too many arguments.
    pub active: usize,
    pub docs: String,
}

impl Session {
    /// For the innermost call of a function, method or constructor around a position.
    pub fn signature_help(&self, target: &Target) -> Answer<SignatureHelp> {
        self.answer(|context| signature_help(context, target))
    }
}

fn signature_help(context: Context<'_>, target: &Target) -> Outcome<Vec<SignatureHelp>> {
    let (file, offset) = cursor_at(context, target)?;
    let tokens = skim(Lines::of(context.db, file).text, Edition::E2021);
    let (callee, active) = call_around(&tokens, offset).ok_or_else(|| Miss::none("there is no call here"))?;
    let each = names_at(context, file, callee)?.into_iter().filter_map(|named| help(context.db, named, active));
    Ok(distinct_by(each.collect(), |help| help.signature.clone()))
}

/// An item with the arguments that are known, and its own parameters for the rest.
pub(super) fn displayable(db: &dyn Db, def: DefId, arguments: &[Ty]) -> Instance {
    let filled = generics(db, def).identity(db).into_iter().enumerate();
    let known = |index: usize| arguments.get(index).copied().filter(|ty| !ty.has_unknown());
    Instance::new(def, &filled.map(|(index, own)| known(index).unwrap_or(own)).collect::<Vec<_>>())
}

fn help(db: &dyn Db, named: Named, active: usize) -> Option<SignatureHelp> {
    let (Entity::Def(def), occurrence) = (named.entity, named.occurrence?) else { return None };
    let is_callable = matches!(
        def_info(db, def).kind,
        DefKind::Function | DefKind::Struct(FieldStyle::Tuple) | DefKind::Variant(FieldStyle::Tuple)
    );
    if !is_callable || matches!(occurrence.role, Role::Declaration(_)) {
        return None;
    }
    let (callee, arguments) = instance(db, occurrence).map_or((def, &[][..]), |found| (found.def, found.arguments()));
    let signature = display_signature(db, occurrence.body, displayable(db, callee, arguments));
    let receivers = usize::from(matches!(occurrence.role, Role::Method(_)));
    let parameters = parameters(&signature).into_iter().skip(receivers).collect();
    Some(SignatureHelp { signature, parameters, active, docs: documentation(db, named.entity) })
}

fn instance(db: &dyn Db, occurrence: Occurrence) -> Option<Instance> {
    let typed = infer(db, occurrence.body);
    if let Some(sage_types::Target::Item(instance)) = typed.target(occurrence.name.span) {
        return Some(instance);
    }
    let Role::Segment { path, .. } = occurrence.role else { return None };
    let (id, _) =
        resolved_body(db, occurrence.body).code.exprs.iter().find(|(_, expr)| expr.kind == ExprKind::Path(path))?;
    Instance::of_function(typed.expr(id))
}

/// Where the callee's name starts, and how many arguments lie before the offset.
fn call_around(mut level: &[Token], offset: u32) -> Option<(u32, usize)> {
    let mut found = None;
    loop {
        let siblings: Vec<&[Token]> = trees(level).map(|(_, tree)| tree).collect();
        let before = siblings.partition_point(|tree| tree[0].start < offset);
        let Some([open, inside @ .., close]) = before.checked_sub(1).map(|last| siblings[last]) else { return found };
        if close.start < offset && close.spacing != Spacing::Missing {
            return found;
        }
        match open.kind {
            TokenKind::Open(Delimiter::Paren) => {
                let callee = callee(&siblings[..before - 1]);
                found = callee.map(|callee| (callee, commas_before(inside, offset).count())).or(found);
            }
            // The body of a closure is no longer about the call that it is passed to.
            TokenKind::Open(Delimiter::Brace) => found = None,
            _ => {}
        }
        level = inside;
    }
}

/// The name at the end of these trees, before its generic arguments if it has any.
fn callee(trees: &[&[Token]]) -> Option<u32> {
    let mut depth = 0_usize;
    for (index, token) in trees.iter().map(|tree| tree[0]).enumerate().rev() {
        match token.kind {
            TokenKind::Punct(b'>') if index > 0 && !trees[index - 1][0].is_punct(b'-') => depth += 1,
            TokenKind::Punct(b'<') => depth = depth.checked_sub(1)?,
            TokenKind::Punct(b':') if index + 1 < trees.len() => {}
            _ if depth > 0 => {}
            _ => return token.ident().filter(|_| !token.is_keyword()).map(|_| token.start),
        }
    }
    None
}

/// Those between arguments: not those among generic arguments or a closure's parameters.
fn commas_before(arguments: &[Token], offset: u32) -> impl Iterator<Item = u32> {
    let (mut angles, mut in_closure_head, mut previous) = (0_usize, false, None::<Token>);
    let tokens = trees(arguments).map(|(_, tree)| tree[0]).take_while(move |token| token.start < offset);
    tokens.filter_map(move |token| {
        let before = previous.replace(token);
        let starts_argument = before.is_none_or(|before| before.is_punct(b',') || before.is_keyword());
        let follows = |character| before.is_some_and(|before| before.is_punct(character));
        match token.kind {
            TokenKind::Punct(b'<') if angles > 0 || starts_argument || follows(b':') => angles += 1,
            TokenKind::Punct(b'>') if !follows(b'-') => angles = angles.saturating_sub(1),
            TokenKind::Punct(b'|') => in_closure_head = !in_closure_head && starts_argument,
            _ => {}
        }
        (token.is_punct(b',') && angles == 0 && !in_closure_head).then_some(token.start)
    })
}

fn parameters(signature: &str) -> Vec<Range<usize>> {
    let (mut ranges, mut depth) = (Vec::new(), 0_usize);
    let Some(open) = signature.find('(') else { return ranges };
    let mut start = open + 1;
    for (index, character) in signature.char_indices().skip_while(|(index, _)| *index <= open) {
        match character {
            '(' | '[' | '<' => depth += 1,
            '>' if signature[..index].ends_with('-') => {}
            ',' | ')' if depth == 0 => {
                if start < index {
                    ranges.push(start..index);
                }
                if character == ')' {
                    break;
                }
                start = index + ", ".len();
            }
            ')' | ']' | '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    ranges
}
