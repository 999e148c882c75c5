//! Where a piece of syntax ends, found from its top-level token trees alone.
//!
//! Nothing here looks inside delimiters, recurses or goes back. A fragment that does not parse is a fatal error to
//! rustc, so accepting too much changes the meaning of no valid program, and lets broken code expand.

mod expression;
mod item;
mod pattern;
mod types;

use crate::{Delimiter, Edition, Fragment, Symbol, Token, TokenKind, sym};

/// A place among token trees. The end of the slice and a closing delimiter both end the input.
#[derive(Copy, Clone)]
pub(crate) struct Scanner<'tokens> {
    tokens: &'tokens [Token],
    pub position: usize,
}

/// `None` when the tokens are not what was asked for.
pub(crate) type Scanned = Option<()>;

/// The operator that a slice starts with, glued as rustc's lexer glues it. Empty if it starts with none.
pub(crate) fn operator(tokens: &[Token]) -> &'static str {
    const PUNCTUATION: &str =
        "!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstuvwxyz{|}~";
    let Some(TokenKind::Punct(first)) = tokens.first().map(|token| token.kind) else { return "" };
    let joined = |index: usize| match tokens.get(index)?.kind {
        TokenKind::Punct(character) if tokens[index - 1].is_joint() => Some(character),
        _ => None,
    };
    let glued = joined(1).and_then(|second| {
        Some(match (first, second, joined(2)) {
            (b'.', b'.', Some(b'.')) => "...",
            (b'.', b'.', Some(b'=')) => "..=",
            (b'<', b'<', Some(b'=')) => "<<=",
            (b'>', b'>', Some(b'=')) => ">>=",
            _ => {
                let pairs = [
                    "::", "=>", "->", "==", "!=", "<=", ">=", "&&", "||", "..", "<<", ">>", "+=", "-=", "*=", "/=",
                    "%=", "^=", "&=", "|=", "<-",
                ];
                pairs.into_iter().find(|pair| pair.as_bytes() == [first, second])?
            }
        })
    });
    let offset = usize::from(first.wrapping_sub(b'!'));
    glued.or_else(|| PUNCTUATION.get(offset..=offset)).unwrap_or("\0")
}

impl<'tokens> Scanner<'tokens> {
    pub fn new(tokens: &'tokens [Token], position: usize) -> Self {
        Scanner { tokens, position }
    }

    pub fn peek(&self) -> Option<&'tokens Token> {
        self.tokens.get(self.position).filter(|token| !matches!(token.kind, TokenKind::Close(_)))
    }

    pub fn kind(&self) -> Option<TokenKind> {
        self.peek().map(|token| token.kind)
    }

    pub fn operator(&self) -> &'static str {
        operator(self.rest())
    }

    /// Passes one tree, in which punctuation is one character.
    pub fn bump(&mut self) -> Scanned {
        self.position += self.peek()?.tree_len();
        Some(())
    }

    /// Passes what the fragment `tt` matches.
    pub fn token_tree(&mut self) -> Scanned {
        self.position += self.peek()?.tree_len().max(self.operator().len());
        Some(())
    }

    pub fn eat_operator(&mut self, text: &str) -> bool {
        let is_there = self.operator() == text;
        self.position += if is_there { text.len() } else { 0 };
        is_there
    }

    pub fn eat_word(&mut self, word: Symbol) -> bool {
        self.word() == word && self.bump().is_some()
    }

    pub fn eat(&mut self, kind: TokenKind) -> bool {
        self.at(kind) && self.bump().is_some()
    }

    pub fn at(&self, kind: TokenKind) -> bool {
        self.kind() == Some(kind)
    }

    pub fn fragment(&self) -> Option<Fragment> {
        match self.kind()? {
            TokenKind::Open(Delimiter::Invisible(fragment)) => Some(fragment),
            _ => None,
        }
    }

    /// The word here, unless it is raw; else the empty symbol.
    pub fn word(&self) -> Symbol {
        self.peek().filter(|token| token.kind == TokenKind::Ident).map_or(sym::EMPTY, Token::symbol)
    }

    /// As [`Self::word`], if the token's edition reserves it.
    pub fn keyword(&self) -> Symbol {
        self.peek().filter(|token| token.is_keyword()).map_or(sym::EMPTY, Token::symbol)
    }

    /// The place after this tree.
    pub fn next(mut self) -> Self {
        self.bump();
        self
    }

    /// The place after this tree, or after all of this operator.
    pub fn after(mut self) -> Self {
        self.token_tree();
        self
    }

    /// The start of what the group here holds.
    pub fn first_inside(self) -> Self {
        Scanner { position: self.position + 1, ..self }
    }

    pub fn edition(&self) -> Edition {
        self.peek().map_or(Edition::E2015, |token| token.edition)
    }

    /// An identifier or a keyword.
    pub fn at_word(&self) -> bool {
        matches!(self.kind(), Some(TokenKind::Ident | TokenKind::RawIdent))
    }

    pub fn at_name(&self) -> bool {
        self.at_word() && self.keyword() == sym::EMPTY
    }

    pub fn at_block(&self) -> bool {
        self.peek().is_some_and(Token::opens_block)
    }

    pub fn block(&mut self) -> Scanned {
        self.at_block().then(|| self.bump())?
    }

    pub fn at_visible_group(&self) -> bool {
        matches!(self.kind(), Some(TokenKind::Open(Delimiter::Paren | Delimiter::Bracket | Delimiter::Brace)))
    }

    /// Passes `!(..)`.
    fn eat_macro_arguments(&mut self) -> bool {
        let is_there = self.at(TokenKind::Punct(b'!')) && self.next().at_visible_group();
        if is_there {
            *self = self.next().next();
        }
        is_there
    }

    fn skip_attributes(&mut self) {
        loop {
            if self.at(TokenKind::Punct(b'#')) && self.next().at(TokenKind::Open(Delimiter::Bracket)) {
                *self = self.next().next();
            } else if !self.eat(TokenKind::Doc { inner: false }) {
                return;
            }
        }
    }

    fn rest(&self) -> &'tokens [Token] {
        self.tokens.get(self.position..).unwrap_or_default()
    }
}
