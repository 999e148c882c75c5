//! What a body declares for the whole crate, told from its tokens alone: impls and exported macros.

use rustc_hash::FxHashSet;
use sage_syntax::{Delimiter, Symbol, Token, TokenKind, sym, trees};

use super::outline::{ItemKind, self_type_after_for};
use super::scan::{Scanned, scan};

pub(super) fn exported_macros(body: &[Token]) -> impl Iterator<Item = Scanned<'_>> {
    let is_export = |at: &usize| body[*at].is_word(sym::MACRO_EXPORT) && body[*at - 2].is_punct(b'#');
    let items = (2..body.len()).filter(is_export).filter_map(|at| scan(&body[at - 2..]).next());
    items.filter(|item| item.kind == ItemKind::MacroRules)
}

/// An impl for a type that the same body declares is found through that type, so it does not count.
pub(super) fn may_hold_outer_impl(kind: ItemKind, body: &[Token]) -> bool {
    if !kind.has_code() && !matches!(kind, ItemKind::Impl | ItemKind::Trait | ItemKind::MacroRules) {
        return false;
    }
    let mut impls =
        (1..body.len()).filter(|&at| body[at].is_word(sym::IMPL) && ends_statement(&body[at - 1])).peekable();
    if impls.peek().is_none() {
        return false;
    }
    let declarations = body.windows(2).filter(|pair| matches!(pair[0].symbol(), sym::STRUCT | sym::ENUM | sym::UNION));
    let declared: FxHashSet<Symbol> = declarations.filter_map(|pair| pair[1].ident()).collect();
    impls.any(|at| {
        let ends = |token: &Token| matches!(token.kind, TokenKind::Open(Delimiter::Brace) | TokenKind::Close(_));
        let length = trees(&body[at..]).find(|(_, tree)| ends(&tree[0])).map_or(0, |(index, _)| index);
        let header = &body[at..at + length];
        match self_type_after_for(header) {
            Some(self_type) => !self_type.first().is_some_and(|name| declared.contains(&name.symbol())),
            None => !header.iter().any(|token| declared.contains(&token.symbol())),
        }
    })
}

/// Whether a body calls a macro by one of these names.
pub fn calls_any(body: &[Token], macros: &FxHashSet<Symbol>) -> bool {
    let is_call = |pair: &[Token]| pair[1].is_punct(b'!') && pair[0].ident().is_some_and(|name| macros.contains(&name));
    !macros.is_empty() && body.windows(2).any(is_call)
}

fn ends_statement(token: &Token) -> bool {
    token.is_word(sym::UNSAFE)
        || matches!(
            token.kind,
            TokenKind::Punct(b';')
                | TokenKind::Doc { .. }
                | TokenKind::Open(Delimiter::Brace | Delimiter::Invisible(sage_syntax::Fragment::Item))
                | TokenKind::Close(Delimiter::Brace | Delimiter::Bracket)
        )
}
