//! Turns the invisible groups whose precedence matters into parentheses.

use crate::precedence::Precedence;
use crate::scan::{Scanner, operator};
use crate::{Delimiter, Fragment, Token, TokenKind, sym};

pub(super) fn make_visible(tokens: &[Token]) -> Vec<Token> {
    let mut output = tokens.to_vec();
    for (index, token) in tokens.iter().enumerate() {
        if !matches!(token.kind, TokenKind::Open(Delimiter::Invisible(Fragment::Expr | Fragment::Literal))) {
            continue;
        }
        let end = index + token.tree_len();
        let inside = loosest(Scanner::new(tokens, index + 1));
        let (before, after) = (pull_of_previous(&tokens[..index]), pull_of_next(Scanner::new(tokens, end)));
        let is_chained =
            inside == after && matches!(inside, Precedence::Assignment | Precedence::Range | Precedence::Comparison);
        let is_chained_before = inside == before && !matches!(inside, Precedence::Assignment | Precedence::Prefix);
        if inside < before.max(after) || is_chained || is_chained_before {
            output[index].kind = TokenKind::Open(Delimiter::Paren);
            output[end - 1].kind = TokenKind::Close(Delimiter::Paren);
        }
    }
    output
}

/// The precedence of an expression's outermost operator.
fn loosest(mut scanner: Scanner<'_>) -> Precedence {
    let (mut loosest, mut after_operand) = (Precedence::Postfix, false);
    while let Some(token) = scanner.peek() {
        let found = match scanner.operator() {
            "::" if scanner.next().next().at(TokenKind::Punct(b'<')) && scanner.skip_turbofish().is_some() => continue,
            "" if matches!(scanner.word(), sym::RETURN | sym::BREAK) => Precedence::Assignment,
            "" if token.is_word(sym::AS) => Precedence::Cast,
            "" | "." | "::" | "?" => Precedence::Postfix,
            "|" | "||" if !after_operand => Precedence::Assignment,
            "!" | "-" | "*" | "&" | "&&" if !after_operand => Precedence::Prefix,
            other => Precedence::of_binary(other).unwrap_or(Precedence::Postfix),
        };
        loosest = loosest.min(found);
        after_operand = ends_operand(token);
        scanner.token_tree();
    }
    loosest
}

fn pull_of_previous(before: &[Token]) -> Precedence {
    let ends_here = |start: &usize| operator(&before[*start..]).len() == before.len() - start;
    let Some(start) = (before.len().saturating_sub(3)..before.len()).find(ends_here) else {
        return if before.last().is_some_and(|last| last.is_word(sym::MUT)) {
            Precedence::Prefix
        } else {
            Precedence::Lowest
        };
    };
    match operator(&before[start..]) {
        "!" | "-" | "*" | "&" | "&&"
            if !before[..start]
                .last()
                .is_some_and(|last| ends_operand(last) && !matches!(last.kind, TokenKind::Open(_))) =>
        {
            Precedence::Prefix
        }
        other => Precedence::of_binary(other).unwrap_or(Precedence::Lowest),
    }
}

fn pull_of_next(next: Scanner<'_>) -> Precedence {
    match next.kind() {
        Some(TokenKind::Open(Delimiter::Paren | Delimiter::Bracket)) => Precedence::Postfix,
        _ if matches!(next.operator(), "." | "?") => Precedence::Postfix,
        _ if next.word() == sym::AS => Precedence::Cast,
        _ => Precedence::of_binary(next.operator()).unwrap_or(Precedence::Lowest),
    }
}

fn ends_operand(token: &Token) -> bool {
    match token.kind {
        TokenKind::Punct(character) => character == b'?',
        _ => !token.is_keyword() || matches!(token.symbol(), sym::SELF | sym::TRUE | sym::FALSE | sym::AWAIT),
    }
}
