//! An estimate of how deep the parser would recurse, made before it runs.

use super::feed::Fed;
use crate::SyntaxKind::{self, *};

/// The deepest nesting that is parsed: delimiters, generic arguments, prefix operators and closures.
/// A chain of `else if` is as flat as one of operators, and is limited only when it is lowered.
pub const NESTING_LIMIT: usize = 4096;

pub(super) fn is_too_deep(fed: &[Fed]) -> bool {
    if fed.len() <= NESTING_LIMIT {
        return false;
    }
    let mut outer = Vec::new();
    let mut level = Level::default();
    for index in 0..fed.len() {
        match fed[index].kind {
            L_PAREN | L_BRACK | L_CURLY => {
                let base = level.depth() + 1;
                outer.push(std::mem::replace(&mut level, Level { base, ..Level::default() }));
            }
            R_PAREN | R_BRACK | R_CURLY => level = outer.pop().unwrap_or_default(),
            _ => level.token(&fed[..index], &fed[index..]),
        }
        if level.depth() > NESTING_LIMIT {
            return true;
        }
    }
    false
}

/// The estimate holds for code that parses. Recovering from errors, the parser can go a level deeper at any operator
/// or keyword, so a long item gets a stack that is enough for that. It is address space only.
pub(super) fn stack_for(fed: &[Fed]) -> Option<usize> {
    /// Twice what the deepest repetition of a few tokens was seen to take.
    const BYTES_A_TOKEN: usize = 2048;
    let is_plain =
        |kind: SyntaxKind| ends_operand(kind) || matches!(kind, COMMA | SEMICOLON | L_PAREN | L_BRACK | L_CURLY);
    (fed.len() > NESTING_LIMIT)
        .then(|| (fed.iter().filter(|it| !is_plain(it.kind)).count() + NESTING_LIMIT) * BYTES_A_TOKEN)
}

/// What is unfinished between one pair of delimiters.
#[derive(Default)]
struct Level {
    base: usize,
    /// Prefix operators, which end at the next binary operator.
    prefixes: usize,
    /// What takes in everything to its right, such as `return`, `=` and a closure.
    greedy: usize,
    angles: usize,
    /// What `greedy` and `angles` were after the latest `if`. An `else if` ends all that has begun since.
    at_if: (usize, usize),
    in_closure_parameters: bool,
    /// Whether the last token closed them, so that a `|` now starts another closure and is no half of `||`.
    after_closure_parameters: bool,
}

impl Level {
    fn depth(&self) -> usize {
        self.base + self.prefixes + self.greedy + self.angles
    }

    fn token(&mut self, before: &[Fed], rest: &[Fed]) {
        let previous = before.last().map_or(EOF, |fed| fed.kind);
        let glued_to = before.last().filter(|fed| fed.is_joint).map_or(EOF, |fed| fed.kind);
        let ahead = |distance: usize| rest.get(distance).map_or(EOF, |fed| fed.kind);
        let kind = rest[0].kind;
        if previous == R_CURLY && starts_afresh(kind) {
            self.reset();
        }
        let starts_closure_body = std::mem::take(&mut self.after_closure_parameters);
        match kind {
            SEMICOLON => self.reset(),
            COMMA if self.angles == 0 && !self.in_closure_parameters => self.reset(),
            R_ANGLE if glued_to == EQ => self.reset(),
            R_ANGLE if glued_to == MINUS => self.take_rest(),
            R_ANGLE => self.angles = self.angles.saturating_sub(1),
            L_ANGLE => {
                let is_shift =
                    (ahead(1) == L_ANGLE && ahead(2).is_literal()) || (glued_to == L_ANGLE && ahead(1).is_literal());
                self.angles += usize::from(!is_shift && !previous.is_literal() && ahead(1) != EQ);
            }
            PIPE if self.in_closure_parameters => {
                (self.in_closure_parameters, self.after_closure_parameters) = (false, true);
            }
            PIPE | AMP
                if glued_to == kind
                    && !starts_closure_body
                    && matches!(before, [.., operand, _] if ends_operand(operand.kind)) => {}
            PIPE if !ends_operand(previous) => {
                self.in_closure_parameters = true;
                self.take_rest();
            }
            AMP | STAR | MINUS | BANG if !ends_operand(previous) => self.prefixes += 1,
            AMP | STAR | MINUS | PLUS | PIPE | SLASH => self.prefixes = 0,
            EQ if ahead(1) == EQ || matches!(glued_to, EQ | BANG) => {}
            DOT if rest[0].is_joint && !ends_operand(previous) => self.take_rest(),
            IF_KW if previous == ELSE_KW && self.at_if.0 > 0 => {
                (self.prefixes, (self.greedy, self.angles)) = (0, self.at_if);
            }
            IF_KW => {
                self.take_rest();
                self.at_if = (self.greedy, self.angles);
            }
            EQ | AT | RETURN_KW | BREAK_KW | YIELD_KW | BECOME_KW | DO_KW | BOX_KW | MATCH_KW | WHILE_KW | FOR_KW
            | LET_KW | IMPL_KW | DYN_KW | FN_KW => self.take_rest(),
            _ => {}
        }
    }

    fn take_rest(&mut self) {
        self.greedy += 1 + std::mem::take(&mut self.prefixes);
    }

    fn reset(&mut self) {
        *self = Level { base: self.base, ..Level::default() };
    }
}

fn ends_operand(kind: SyntaxKind) -> bool {
    kind.is_literal() || matches!(kind, IDENT | SELF_KW | TRUE_KW | FALSE_KW | R_PAREN | R_BRACK | R_CURLY | QUESTION)
}

/// Whether a token after `}` begins another item or statement.
fn starts_afresh(kind: SyntaxKind) -> bool {
    kind == POUND || !(kind.is_punct() || matches!(kind, ELSE_KW | AS_KW | IN_KW))
}
