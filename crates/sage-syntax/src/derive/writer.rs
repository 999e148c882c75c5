//! Builds generated tokens from pieces of code and pieces of the item.

use std::ops::Range;

use crate::{
    Delimiter, Edition, LiteralKind, Mark, Origin, Spacing, Symbol, Token, TokenKind, link, string_literal, sym,
};

pub(super) struct Writer<'item> {
    item: &'item [Token],
    core_crate: u32,
    mark: Mark,
    /// The origin of the tokens that are made up.
    origin: Origin,
    output: Vec<Token>,
}

impl<'item> Writer<'item> {
    pub fn new(item: &'item [Token], core_crate: u32, mark: Mark) -> Self {
        Writer { item, core_crate, mark, origin: Origin::Nowhere, output: Vec::with_capacity(128) }
    }

    pub fn finish(mut self) -> Vec<Token> {
        link(&mut self.output);
        self.output
    }

    /// Adds words, numbers, punctuation and delimiters, which need not balance yet. `$` is core's `$crate`.
    pub fn code(&mut self, code: &str) -> &mut Self {
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let mut rest = code.trim_ascii_start();
        while let Some(&first) = rest.as_bytes().first() {
            let word = rest.bytes().take_while(is_in_word).count();
            match first {
                b'0'..=b'9' => self.push(TokenKind::Literal(LiteralKind::Int), Symbol::new(&rest[..word])),
                _ if word > 0 => self.push(TokenKind::Ident, Symbol::new(&rest[..word])),
                b'$' => self
                    .output
                    .push(Token::dollar_crate(self.core_crate, EDITION, self.origin.encode()).with_mark(self.mark)),
                _ => self.punctuation(first, rest.as_bytes().get(1).is_some_and(|next| b":=>&".contains(next))),
            }
            rest = rest[word.max(1)..].trim_ascii_start();
        }
        self
    }

    /// Adds a string literal with the text of one of the item's names.
    pub fn quoted(&mut self, name: usize) -> &mut Self {
        self.push(TokenKind::Literal(LiteralKind::Str), string_literal(self.item[name].symbol().as_str()));
        self
    }

    pub fn copy_token(&mut self, index: usize) -> &mut Self {
        self.copy(index..index + 1)
    }

    /// Adds tokens of the item, without the delimiters whose partners lie outside the range.
    pub fn copy(&mut self, range: Range<usize>) -> &mut Self {
        let mut depth = 0;
        for index in range.clone() {
            let mut token = self.item[index];
            match token.kind {
                TokenKind::Open(_) if index + token.tree_len() > range.end => continue,
                TokenKind::Close(_) if depth == 0 => continue,
                TokenKind::Open(_) => depth += 1,
                TokenKind::Close(_) => depth -= 1,
                _ => {}
            }
            if index + 1 == range.end || !token.is_joint() {
                token.spacing = Spacing::Alone;
            }
            token.start = Origin::Input(index as u32).encode();
            self.output.push(token);
        }
        self
    }

    /// What `write` makes up is said to come from this token of the item.
    pub fn blaming(&mut self, index: usize, write: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let outer = std::mem::replace(&mut self.origin, Origin::Input(index as u32));
        write(self).origin = outer;
        self
    }

    fn punctuation(&mut self, character: u8, is_joint: bool) {
        let kind = match character {
            b'(' => TokenKind::Open(Delimiter::Paren),
            b')' => TokenKind::Close(Delimiter::Paren),
            b'{' => TokenKind::Open(Delimiter::Brace),
            b'}' => TokenKind::Close(Delimiter::Brace),
            b'[' => TokenKind::Open(Delimiter::Bracket),
            b']' => TokenKind::Close(Delimiter::Bracket),
            _ => TokenKind::Punct(character),
        };
        let mut token = Token::new(kind, sym::EMPTY, EDITION, self.origin.encode()).with_mark(self.mark);
        if is_joint && matches!(kind, TokenKind::Punct(_)) {
            token.spacing = Spacing::Joint;
        }
        self.output.push(token);
    }

    fn push(&mut self, kind: TokenKind, symbol: Symbol) {
        self.output.push(Token::new(kind, symbol, EDITION, self.origin.encode()).with_mark(self.mark));
    }
}

const EDITION: Edition = Edition::E2021;
