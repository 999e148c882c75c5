//! The functions that code calls without a name: by an operator, an index, `?`, `.await` or `for`.

use sage_ir::code::{ExprId, ExprKind};
use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_resolve::{Db, resolved_body, std_item};
use sage_syntax::{Delimiter, Symbol, Token, TokenKind, sym};
use sage_types::{Head, Instance, Ty, implemented_trait, infer, lang};

use super::entity::Entity;
use super::meaning::trait_member;
use super::position::{innermost_expression, places_at};
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::lexed::Lexed;

/// Those that the token at a byte calls, the most telling first. None if it is no such token.
pub(crate) fn called_at(context: Context<'_>, file: SourceFile, offset: u32) -> Option<Outcome<Vec<Entity>>> {
    let (db, lexed) = (context.db, Lexed::of(context.db, file));
    let token = lexed.tokens[lexed.token_at(offset)?];
    // In a macro's input, the expression is in one of the places to which the macro has copied the token.
    let places = places_at(context, file, offset).ok()?;
    places.into_iter().find_map(|place| called_by(db, place.def, innermost_expression(db, place)?, token))
}

/// `token` is one of the expression's own, and of none of its operands.
fn called_by(db: &dyn Db, body: DefId, expr: ExprId, token: Token) -> Option<Outcome<Vec<Entity>>> {
    let is_punctuation = matches!(token.kind, TokenKind::Punct(_));
    let is_bracket = matches!(token.kind, TokenKind::Open(Delimiter::Bracket) | TokenKind::Close(Delimiter::Bracket));
    let calls = match resolved_body(db, body).code[expr].kind {
        ExprKind::Unary { .. } | ExprKind::Binary { .. } | ExprKind::Assign { operator: Some(_), .. }
            if is_punctuation =>
        {
            Vec::from_iter(infer(db, body).callee(expr))
        }
        ExprKind::Index { .. } if is_bracket => Vec::from_iter(infer(db, body).callee(expr)),
        ExprKind::Try(_) if is_punctuation => calls_of_sugar(db, body, expr),
        ExprKind::Await(_) if token.is_word(sym::AWAIT) => calls_of_sugar(db, body, expr),
        ExprKind::For { .. } if token.is_word(sym::FOR) || token.is_word(sym::IN) => calls_of_sugar(db, body, expr),
        _ => return None,
    };
    Some(match calls[..] {
        [] if infer(db, body).expr(expr).has_unknown() => {
            Err(Miss::unknown("could not tell what this calls: it depends on a type that is not known"))
        }
        [] => Err(Miss::none("this operator is built into Rust for these types")),
        _ => Ok(calls.iter().flat_map(|call| call.definitions(db, body)).map(Entity::Def).collect()),
    })
}

/// Without the steps that change nothing, such as `into_iter` of what is an iterator already.
fn calls_of_sugar(db: &dyn Db, body: DefId, expr: ExprId) -> Vec<Instance> {
    let (lang, mut calls) = (lang(db, body.krate), Vec::new());
    let is_identity = |call: Instance| {
        let header = call.chosen_impl(db, body).and_then(|chosen| *implemented_trait(db, chosen));
        header.is_some_and(|header| matches!(header.first().head(), Head::Parameter { .. }))
    };
    for &(_, call) in infer(db, body).implicit_calls.iter().filter(|(at, _)| *at == expr) {
        if call.def == lang.from_residual_method {
            calls.splice(..0, conversion(db, body, call));
        } else if call.def != lang.deref_method
            && !([lang.into_iter, lang.into_future_method].contains(&call.def) && is_identity(call))
        {
            calls.push(call);
        }
    }
    calls
}

/// The `From::from` by which a `?` turns one type of error into another.
fn conversion(db: &dyn Db, body: DefId, from_residual: Instance) -> Option<Instance> {
    let error_of = |result: &Ty| {
        let is_result = result.definition() == std_item(db, body.krate, &["core", "result", "Result"]);
        result.arguments().get(1).copied().filter(|_| is_result)
    };
    let [output, residual] = from_residual.arguments() else { return None };
    let (to, from) = (error_of(output)?, error_of(residual)?);
    let function = trait_member(db, std_item(db, body.krate, &["core", "convert", "From"])?, Symbol::new("from"))?;
    (to != from).then(|| Instance::new(function, &[to, from]))
}
