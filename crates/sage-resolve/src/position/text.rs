//! The text of a source. Generated text is built only when somebody wants to see it.

use sage_ir::code::MacroCallId;
use sage_ir::id::DefId;
use sage_ir::source::Expansion;
use sage_ir::span::{AbsoluteSpan, ParseSource};
use sage_syntax::{Delimiter, Fragment, Token, TokenKind, display, link, sym, text_of};

use super::{call_output, item_span, node_span};
use crate::body::expanded;
use crate::macros::expand_macro;
use crate::map::Container;
use crate::structure::defs_in;
use crate::{Db, DefKind, def_info, nested_defs, query};

/// A file's text, or the laid-out text of an expansion.
pub fn source_text<'db>(db: &'db dyn Db, source: ParseSource<'db>) -> &'db str {
    match source {
        ParseSource::File(file) => file.text(db).as_deref().unwrap_or_default(),
        _ => source.expansion().map_or("", |expansion| generated_text(db, expansion)),
    }
}

query! {
    fn generated_text<'db>(db, expansion: Expansion<'db>) -> String {
        expand_macro(db, expansion).as_ref().map(|generated| text_of(&generated.tokens)).unwrap_or_default()
    }
}

/// The text of an expansion with every macro inside it expanded too.
pub fn fully_expanded(db: &dyn Db, def: DefId, call: MacroCallId) -> Option<String> {
    let mut tokens = Vec::new();
    splice(db, call_output(db, def, call)?.expansion()?, &mut tokens);
    link(&mut tokens);
    Some(display(&tokens))
}

/// An expansion, and the text of another that it takes the place of. A derive's is empty, after its item.
struct Replacement<'db> {
    span: AbsoluteSpan<'db>,
    by: Expansion<'db>,
    is_expression: bool,
}

fn splice<'db>(db: &'db dyn Db, expansion: Expansion<'db>, output: &mut Vec<Token>) {
    let Ok(generated) = expand_macro(db, expansion) else { return };
    let mut inner = replacements(db, expansion).into_iter().peekable();
    let (mut skip_until, mut index) = (0, 0);
    loop {
        let token = generated.tokens.get(index);
        let is_due =
            |next: &Replacement<'_>| token.is_none_or(|token| token.width() > 0 && next.span.start <= token.start);
        if let Some(Replacement { span, by, is_expression }) = inner.next_if(is_due) {
            let group = |kind: fn(Delimiter) -> TokenKind| {
                Token::new(kind(Delimiter::Invisible(Fragment::Expr)), sym::EMPTY, sage_syntax::Edition::E2024, 0)
            };
            if is_expression {
                output.push(group(TokenKind::Open));
            }
            splice(db, by, output);
            if is_expression {
                output.push(group(TokenKind::Close));
            }
            skip_until = skip_until.max(span.end);
            continue;
        }
        let Some(token) = token else { return };
        let is_replaced = token.start < skip_until && !matches!(token.kind, TokenKind::Close(_));
        if !is_replaced {
            output.push(*token);
        }
        index += if is_replaced { token.tree_len() } else { 1 };
    }
}

/// The calls in an expansion's text that have output, in order.
fn replacements<'db>(db: &'db dyn Db, expansion: Expansion<'db>) -> Vec<Replacement<'db>> {
    let (owner, source) = (expansion.owner(db), expansion.source(db));
    let mut defs = match expansion.site(db) {
        sage_ir::source::CallSite::Code => vec![owner],
        sage_ir::source::CallSite::Item(_) => defs_in(db, Container::Output(owner, expansion.key(db))),
    };
    let mut found = Vec::new();
    while let Some(def) = defs.pop() {
        let is_here = |def: &DefId| {
            !matches!(def_info(db, *def).kind, DefKind::Variant(_))
                && item_span(db, *def).is_some_and(|span| span.source == source)
        };
        defs.extend(nested_defs(db, def).into_iter().filter(is_here));
        let code = &expanded(db, def).code;
        for (id, call) in code.macro_calls.iter() {
            let Some(by) = call_output(db, def, id).and_then(ParseSource::expansion) else { continue };
            let in_code = by.site(db) == sage_ir::source::CallSite::Code;
            let span = match (in_code, call.kind) {
                (true, _) => node_span(db, def, call.span),
                (false, sage_ir::host::MacroKind::Derive) => {
                    item_span(db, def).map(|span| AbsoluteSpan { start: span.end, ..span })
                }
                (false, _) => item_span(db, def),
            };
            let Some(span) = span.filter(|span| span.source == source) else { continue };
            let is_whole_output = |expr: &sage_ir::code::Expr| {
                let sage_ir::code::ExprKind::Macro { call, output: Some(output) } = expr.kind else { return false };
                call == id && code[output].span.range.start == 0
            };
            let is_expression = in_code && code.exprs.iter().any(|(_, expr)| is_whole_output(expr));
            found.push(Replacement { span, by, is_expression });
        }
    }
    found.sort_by_key(|replacement| (replacement.span.start, replacement.span.end));
    found
}
