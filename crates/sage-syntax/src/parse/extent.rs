//! Which tokens a node covers, beyond those that the parser saw.

use std::ops::Range;

use crate::SyntaxKind::{self, *};
use crate::{Delimiter, Token, TokenKind};

pub(super) fn extent(kind: SyntaxKind, tokens: &[Token], parsed: Range<usize>) -> Range<usize> {
    match kind {
        _ if parsed.is_empty() => parsed,
        CONST | ENUM | EXTERN_BLOCK | EXTERN_CRATE | FN | IMPL | MACRO_CALL | MACRO_DEF | MACRO_RULES | MODULE
        | STATIC | STRUCT | TRAIT | TYPE_ALIAS | UNION | USE | RECORD_FIELD | TUPLE_FIELD | VARIANT => {
            balanced(tokens, first_doc(tokens, parsed.start)..parsed.end)
        }
        ATTR | TOKEN_TREE_META | KEY_VALUE_META | TOKEN_TREE | BLOCK_EXPR | STMT_LIST | LET_STMT | EXPR_STMT
        | MACRO_EXPR | VISIBILITY | ITEM_LIST | ASSOC_ITEM_LIST | EXTERN_ITEM_LIST | USE_TREE => {
            balanced(tokens, parsed)
        }
        _ => parsed,
    }
}

fn first_doc(tokens: &[Token], start: usize) -> usize {
    let is_doc = |index: &usize| tokens[*index].kind == TokenKind::Doc { inner: false };
    let unseen = (0..start).rev().take_while(|index| is_doc(index) || tokens[*index].is_invisible());
    unseen.filter(is_doc).last().unwrap_or(start)
}

/// Takes in the partners of the range's delimiters. Broken code can close what it did not open: the range ends there.
fn balanced(tokens: &[Token], range: Range<usize>) -> Range<usize> {
    let (mut start, mut end) = (range.start, range.start);
    while end < range.end {
        match tokens[end].kind {
            TokenKind::Close(Delimiter::Invisible(_)) => {
                let mut unseen = (0..start).rev().take_while(|index| tokens[*index].is_invisible());
                let Some(partner) = unseen.find(|index| index + tokens[*index].tree_len() == end + 1) else { break };
                start = partner;
            }
            TokenKind::Close(_) => break,
            _ => {}
        }
        end += tokens[end].tree_len();
    }
    start..end.min(tokens.len())
}
