//! What the parser is shown of a slice of tokens.

use std::ops::Range;

use ra_ap_parser::Input;

use crate::SyntaxKind::{self, *};
use crate::keyword::{parser_edition, word_kinds};
use crate::scan::Scanner;
use crate::{Delimiter, Edition, Fragment, LiteralKind, Token, TokenKind, sym, trees};

/// One token of the parser's input.
#[derive(Copy, Clone)]
pub(super) struct Fed {
    pub kind: SyntaxKind,
    pub is_joint: bool,
    /// The token that it stands for. If that opens an invisible group, this is a placeholder for the whole group.
    pub index: u32,
}

pub(super) fn feed(tokens: &[Token], range: Range<usize>) -> (Input, Vec<Fed>) {
    let capacity = range.len().min(INITIAL_CAPACITY);
    let mut feeder = Feeder {
        tokens: &tokens[..range.end],
        input: Input::with_capacity(capacity),
        fed: Vec::with_capacity(capacity),
        in_attribute_path: false,
        unterminated: Vec::new(),
        anonymous: Vec::new(),
        offset_of_end: 0,
    };
    let mut index = range.start;
    while index < range.end {
        index = feeder.token(index);
    }
    (feeder.input, feeder.fed)
}

/// Much of a long slice may be macro arguments, which are not fed.
const INITIAL_CAPACITY: usize = 4096;

struct Feeder<'tokens> {
    tokens: &'tokens [Token],
    input: Input,
    fed: Vec<Fed>,
    in_attribute_path: bool,
    /// The closing delimiters of the statement fragments that need a `;` of ours, innermost last.
    unterminated: Vec<usize>,
    /// Where the parameters start that need a `_:` of ours, the next one last.
    anonymous: Vec<usize>,
    /// Where the arguments of the last `builtin # offset_of` end.
    offset_of_end: usize,
}

impl Feeder<'_> {
    /// Returns the index of the next token to look at.
    fn token(&mut self, index: usize) -> usize {
        let token = &self.tokens[index];
        if self.anonymous.pop_if(|start| *start == index).is_some() {
            self.push(UNDERSCORE, index);
            self.push(COLON, index);
        } else if token.edition == Edition::E2015 && token.is_word(sym::FN) {
            self.anonymous.extend(Scanner::new(self.tokens, index + 1).anonymous_parameters().into_iter().rev());
        }
        match token.kind {
            TokenKind::Ident if !self.in_attribute_path => match word_kinds(token) {
                (IDENT, contextual) => {
                    self.input.push_ident(contextual, parser_edition(token.edition));
                    self.fed.push(Fed { kind: IDENT, is_joint: false, index: index as u32 });
                }
                (keyword, _) => self.push(keyword, index),
            },
            TokenKind::Ident | TokenKind::RawIdent => self.push(IDENT, index),
            TokenKind::DollarCrate => self.push(CRATE_KW, index),
            TokenKind::Lifetime => self.push(LIFETIME_IDENT, index),
            // The fields are read from the tokens, since the lexer takes `0.1` for one number.
            TokenKind::Punct(b',') if index + 2 < self.offset_of_end => {
                self.push(COMMA, index);
                self.push(INT_NUMBER, index);
                return self.offset_of_end - 1;
            }
            TokenKind::Punct(character) => self.punct(character, index),
            TokenKind::Literal(kind) => self.literal(kind, index),
            TokenKind::Open(Delimiter::Invisible(fragment)) => return self.fragment(fragment, index),
            TokenKind::Open(delimiter) => return self.open(delimiter, index),
            TokenKind::Close(Delimiter::Invisible(_)) => {
                if self.unterminated.pop_if(|close| *close == index).is_some() {
                    self.push(SEMICOLON, index);
                }
            }
            TokenKind::Close(delimiter) => {
                self.in_attribute_path = false;
                self.push(delimiter_kinds(delimiter).1, index);
            }
            TokenKind::Doc { .. } => {}
            TokenKind::Unknown => self.push(ERROR, index),
        }
        index + 1
    }

    fn punct(&mut self, character: u8, index: usize) {
        self.in_attribute_path &= character == b':';
        self.push(SyntaxKind::from_char(character as char).unwrap_or(ERROR), index);
        let next = self.tokens.get(index + 1);
        if self.tokens[index].is_joint() && next.is_some_and(|next| matches!(next.kind, TokenKind::Punct(_))) {
            self.input.was_joint();
            self.fed.last_mut().into_iter().for_each(|fed| fed.is_joint = true);
        }
    }

    fn literal(&mut self, kind: LiteralKind, index: usize) {
        let kind = match kind {
            LiteralKind::Float if self.is_after_field_dot() => {
                return self.tuple_indices(index);
            }
            LiteralKind::Float => FLOAT_NUMBER,
            LiteralKind::Int => INT_NUMBER,
            LiteralKind::Char => CHAR,
            LiteralKind::Byte => BYTE,
            LiteralKind::Str => STRING,
            LiteralKind::ByteStr => BYTE_STRING,
            LiteralKind::CStr => C_STRING,
        };
        self.push(kind, index);
    }

    fn is_after_field_dot(&self) -> bool {
        matches!(self.fed[..], [.., Fed { kind: DOT, .. }])
            && !matches!(self.fed[..], [.., Fed { kind: DOT, is_joint: true, .. }, _])
    }

    /// The `0.1` of `x.0.1`.
    fn tuple_indices(&mut self, index: usize) {
        self.push(INT_NUMBER, index);
        if let Some((_, second)) = self.tokens[index].symbol().as_str().split_once('.') {
            self.push(DOT, index);
            if !second.is_empty() {
                self.push(INT_NUMBER, index);
            }
        }
    }

    fn open(&mut self, delimiter: Delimiter, index: usize) -> usize {
        let before = self.last_kinds();
        if matches!(before, [.., POUND, IDENT]) && self.tokens[index - 1].is_word(sym::OFFSET_OF) {
            self.offset_of_end = index + self.tokens[index].tree_len();
        }
        let is_opaque = self.in_attribute_path
            || matches!(before, [_, _, IDENT, BANG] | [_, _, MACRO_KW, IDENT] | [MACRO_KW, IDENT, L_PAREN, R_PAREN])
            || (matches!(before, [_, IDENT, BANG, IDENT])
                && self.tokens[self.fed[self.fed.len() - 3].index as usize].is_word(sym::MACRO_RULES));
        self.in_attribute_path =
            !is_opaque && delimiter == Delimiter::Bracket && matches!(before, [.., POUND] | [.., POUND, BANG]);
        self.push(delimiter_kinds(delimiter).0, index);
        index + if is_opaque { (self.tokens[index].tree_len() - 1).max(1) } else { 1 }
    }

    fn fragment(&mut self, fragment: Fragment, index: usize) -> usize {
        let after = index + self.tokens[index].tree_len();
        let Some(inside) = self.tokens.get(index + 1..after - 1) else { return index + 1 };
        let next = self.tokens.get(after).map(|next| next.kind);
        let is_transparent = match fragment {
            // Without a placeholder, `x as $type < y` would open generic arguments.
            Fragment::Type if next == Some(TokenKind::Punct(b'<')) => {
                self.push(UNDERSCORE, index);
                return after;
            }
            Fragment::Expr if self.ends_statement(inside, next) => true,
            Fragment::Expr | Fragment::Type | Fragment::Pattern | Fragment::Path => {
                inside.len() <= 1 || self.in_attribute_path
            }
            Fragment::Literal => inside.len() <= 1 || next != Some(TokenKind::Punct(b'.')),
            Fragment::Statement => {
                if needs_semicolon(inside, next) {
                    self.unterminated.push(after - 1);
                }
                true
            }
            Fragment::Block | Fragment::Item | Fragment::Meta | Fragment::Visibility => true,
        };
        if is_transparent {
            return index + 1;
        }
        self.push(IDENT, index);
        after
    }

    /// An expression such as `if a {}` ends a statement or a match arm by itself, which a placeholder would not.
    fn ends_statement(&self, inside: &[Token], next: Option<TokenKind>) -> bool {
        let more_follows = match next {
            None | Some(TokenKind::Close(_)) => false,
            Some(TokenKind::Punct(character)) => matches!(character, b'#' | b'*'),
            Some(_) => true,
        };
        let starts_statement =
            matches!(self.last_kinds(), [.., EOF | SEMICOLON | L_CURLY | R_CURLY | R_BRACK] | [.., EQ, R_ANGLE]);
        more_follows && starts_statement && is_block_like(inside)
    }

    fn last_kinds(&self) -> [SyntaxKind; 4] {
        [4, 3, 2, 1].map(|back| self.fed.len().checked_sub(back).map_or(EOF, |index| self.fed[index].kind))
    }

    fn push(&mut self, kind: SyntaxKind, index: usize) {
        self.input.push(kind, parser_edition(self.tokens[index].edition));
        self.fed.push(Fed { kind, is_joint: false, index: index as u32 });
    }
}

fn delimiter_kinds(delimiter: Delimiter) -> (SyntaxKind, SyntaxKind) {
    match delimiter {
        Delimiter::Bracket => (L_BRACK, R_BRACK),
        Delimiter::Brace => (L_CURLY, R_CURLY),
        Delimiter::Paren | Delimiter::Invisible(_) => (L_PAREN, R_PAREN),
    }
}

fn is_block_like(expression: &[Token]) -> bool {
    use sym::{CONST, ELSE, FOR, IF, LOOP, MATCH, UNSAFE, WHILE};
    let Some(first) = expression.first() else { return false };
    let starts_well = first.opens_block()
        || first.kind == TokenKind::Lifetime
        || (first.is_keyword() && matches!(first.symbol(), CONST | FOR | IF | LOOP | MATCH | UNSAFE | WHILE));
    let is_last_block = |(start, tree): &(usize, &[Token])| {
        tree[0].opens_block() && !expression.get(start + tree.len()).is_some_and(|next| next.is_word(ELSE))
    };
    starts_well && trees(expression).find(is_last_block).is_some_and(|(at, tree)| at + tree.len() == expression.len())
}

fn needs_semicolon(statement: &[Token], next: Option<TokenKind>) -> bool {
    let is_attribute = |token: &Token| {
        matches!(token.kind, TokenKind::Punct(b'#') | TokenKind::Open(Delimiter::Bracket) | TokenKind::Doc { .. })
    };
    let first = trees(statement).map(|(_, tree)| &tree[0]).find(|token| !is_attribute(token));
    match next {
        Some(TokenKind::Punct(b';')) => false,
        _ if first.is_some_and(|first| first.is_word(sym::LET)) => true,
        None | Some(TokenKind::Close(_)) => false,
        Some(TokenKind::Punct(character)) => character == b'#',
        Some(_) => true,
    }
}
