//! The syntax that both sides of a rule share: `$name` and `$( .. ) separator operator`.

use std::ops::Range;

use crate::scan::Scanner;
use crate::{Delimiter, Mark, Symbol, Token, TokenKind};

/// Repetitions are parsed and transcribed by recursion.
const DEPTH_LIMIT: usize = 64;

/// The names of metavariables are hygienic.
pub(super) type Name = (Symbol, Mark);

pub(super) struct Repetition {
    pub body: Range<usize>,
    pub separator: Range<usize>,
    pub may_be_empty: bool,
    pub may_repeat: bool,
    /// The index after the operator.
    pub end: usize,
}

/// The name in `$name`.
pub(super) fn name_at(tokens: &[Token], dollar: usize) -> Option<Name> {
    match tokens.get(dollar..dollar + 2)? {
        [dollar, name] if dollar.is_punct(b'$') => Some((name.ident()?, name.mark)),
        _ => None,
    }
}

/// The repetition that starts at `dollar`, if one does. `depth` is the number of repetitions around it.
pub(super) fn repetition_at(tokens: &[Token], dollar: usize, depth: usize) -> Result<Option<Repetition>, String> {
    let mut scanner = Scanner::new(tokens, dollar);
    if !scanner.eat(TokenKind::Punct(b'$')) || !scanner.eat(TokenKind::Open(Delimiter::Paren)) {
        return Ok(None);
    }
    if depth >= DEPTH_LIMIT {
        return Err(format!("repetitions are nested more deeply than the limit of {DEPTH_LIMIT}"));
    }
    let separator_start = scanner.position;
    if !matches!(scanner.operator(), "*" | "+" | "?") && !matches!(scanner.kind(), Some(TokenKind::Open(_))) {
        scanner.token_tree();
    }
    let Some(TokenKind::Punct(operator @ (b'*' | b'+' | b'?'))) = scanner.kind() else {
        return Err("expected one of `*`, `+` or `?` after a repetition".to_owned());
    };
    Ok(Some(Repetition {
        body: dollar + 2..separator_start - 1,
        separator: separator_start..scanner.position,
        may_be_empty: operator != b'+',
        may_repeat: operator != b'?',
        end: scanner.position + 1,
    }))
}

impl Repetition {
    /// The name, if this is exactly `$($name)*` or `$($name)+`.
    pub fn lone_name(&self, tokens: &[Token]) -> Option<Name> {
        name_at(tokens, self.body.start).filter(|_| self.body.len() == 2 && self.is_plain())
    }

    pub fn is_plain(&self) -> bool {
        self.may_repeat && self.separator.is_empty()
    }
}
