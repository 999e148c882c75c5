//! Pairs delimiters. Where the text does not, indentation decides, so that a slip costs one item and not the file.

use std::ops::Range;

use crate::{Delimiter, LexError, LexErrorKind, Lexed, Spacing, Symbol, Token, TokenKind, link, sym};

pub(crate) fn balance(text: &str, lexed: &mut Lexed) {
    if !is_balanced(&lexed.tokens) {
        let written = std::mem::take(&mut lexed.tokens);
        let mut errors = mispairings(text, &written);
        let mut repair = Repair { lexed, open: Vec::new(), culprit: None };
        let (mut indent, mut previous_end) = (0, 0);
        for token in written {
            let gap = &text[previous_end..token.start as usize];
            let line_start = gap.rfind('\n').map(|newline| gap.len() - newline - 1);
            indent = line_start.unwrap_or(indent);
            previous_end = token.end() as usize;
            repair.token(text, token, indent, line_start.is_some());
        }
        repair.close_down_to(0);
        if let Some(first) = errors.first_mut() {
            first.culprit = repair.culprit.filter(|culprit| *culprit != first.range);
        }
        // An unterminated literal or comment takes delimiters with it.
        if lexed.errors.iter().all(|error| error.kind == LexErrorKind::UnknownToken) {
            lexed.errors.append(&mut errors);
        }
    }
    link(&mut lexed.tokens);
}

fn is_balanced(tokens: &[Token]) -> bool {
    let mut open = Vec::new();
    for token in tokens {
        match token.kind {
            TokenKind::Open(delimiter) => open.push(delimiter),
            TokenKind::Close(delimiter) if open.pop() != Some(delimiter) => return false,
            _ => {}
        }
    }
    open.is_empty()
}

/// The errors as rustc has them, which pairs each closing delimiter with the innermost open one.
fn mispairings(text: &str, tokens: &[Token]) -> Vec<LexError> {
    let error = |range, kind| LexError { range, kind, culprit: None };
    let (mut open, mut mismatched) = (Vec::<(Delimiter, &Token)>::new(), Vec::new());
    let mut last = None;
    for token in tokens {
        match token.kind {
            TokenKind::Open(delimiter) => open.push((delimiter, token)),
            TokenKind::Close(delimiter) => {
                let Some((innermost, opener)) = open.pop() else {
                    // A `)` or a `]` that closed a block explains a `}` that is left over.
                    mismatched.retain(|(closer, _)| *closer == Delimiter::Brace);
                    last = Some(error(token.start..token.end(), LexErrorKind::UnexpectedCloser));
                    break;
                };
                if innermost != delimiter {
                    mismatched.push((delimiter, error(opener.start..opener.end(), LexErrorKind::MismatchedCloser)));
                    let partner = open.iter().rev().take(SEARCH_DEPTH).position(|(outer, _)| *outer == delimiter);
                    open.truncate(open.len() - partner.map_or(0, |distance| distance + 1));
                }
            }
            _ => {}
        }
    }
    if !open.is_empty() {
        let end = text.strip_suffix('\n').map_or(text, |text| text.strip_suffix('\r').unwrap_or(text)).len() as u32;
        last = Some(error(end..end, LexErrorKind::UnclosedDelimiter));
    }
    mismatched.into_iter().map(|(_, error)| error).chain(last).collect()
}

/// How many open delimiters a closing one may skip to find its partner; the bound keeps the repair linear.
const SEARCH_DEPTH: usize = 64;

struct Repair<'a> {
    lexed: &'a mut Lexed,
    open: Vec<Opened>,
    /// The first delimiter that was left without a partner.
    culprit: Option<Range<u32>>,
}

struct Opened {
    token: Token,
    delimiter: Delimiter,
    /// Of the line on which it stands.
    indent: usize,
}

impl Repair<'_> {
    fn token(&mut self, text: &str, token: Token, indent: usize, starts_line: bool) {
        match token.kind {
            TokenKind::Open(delimiter) => self.open.push(Opened { token, delimiter, indent }),
            TokenKind::Close(delimiter) => {
                let Some(partner) = self.partner(delimiter, starts_line.then_some(indent)) else {
                    self.culprit.get_or_insert(token.start..token.end());
                    let symbol = Symbol::new(&text[token.start as usize..token.end() as usize]);
                    return self.lexed.tokens.push(Token::new(TokenKind::Unknown, symbol, token.edition, token.start));
                };
                self.close_down_to(partner + 1);
                self.open.pop();
            }
            _ if starts_line && starts_item_or_statement(&token) => {
                let outer = self.open.iter().rposition(|opened| opened.indent < indent);
                self.close_down_to(outer.map_or(0, |outer| outer + 1));
            }
            _ => {}
        }
        self.lexed.tokens.push(token);
    }

    fn partner(&self, delimiter: Delimiter, indent: Option<usize>) -> Option<usize> {
        let nearest_first = || self.open.iter().enumerate().rev().take(SEARCH_DEPTH);
        if delimiter != Delimiter::Brace {
            let mut within_block = nearest_first().take_while(|(_, opened)| opened.delimiter != Delimiter::Brace);
            return within_block.find(|(_, opened)| opened.delimiter == delimiter).map(|(index, _)| index);
        }
        let mut braces = nearest_first().filter(|(_, opened)| opened.delimiter == delimiter);
        let (index, opened) = braces.find(|(_, opened)| indent.is_none_or(|indent| opened.indent <= indent))?;
        indent.is_none_or(|indent| opened.indent == indent).then_some(index)
    }

    fn close_down_to(&mut self, depth: usize) {
        while self.open.len() > depth {
            let Some(opened) = self.open.pop() else { return };
            self.culprit.get_or_insert(opened.token.start..opened.token.end());
            let end = self.lexed.tokens.last().map_or(0, Token::end);
            let mut closer = Token::new(TokenKind::Close(opened.delimiter), sym::EMPTY, opened.token.edition, end);
            closer.spacing = Spacing::Missing;
            self.lexed.tokens.push(closer);
        }
    }
}

fn starts_item_or_statement(token: &Token) -> bool {
    use sym::{CONST, ENUM, FN, IMPL, LET, MOD, PUB, STATIC, STRUCT, TRAIT, TYPE, USE};
    match token.kind {
        TokenKind::Doc { inner } => !inner,
        TokenKind::Punct(character) => character == b'#',
        TokenKind::Ident => {
            matches!(token.symbol(), CONST | ENUM | FN | IMPL | LET | MOD | PUB | STATIC | STRUCT | TRAIT | TYPE | USE)
        }
        _ => false,
    }
}
