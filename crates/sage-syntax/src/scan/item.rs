//! The extent of items, visibilities and attribute contents.

use super::types::PathPlace;
use super::{Scanned, Scanner};
use crate::{Delimiter, Fragment, TokenKind, sym};

enum Ending {
    Semicolon,
    BlockOrSemicolon,
}

impl Scanner<'_> {
    pub fn item(&mut self) -> Scanned {
        self.skip_attributes();
        if matches!(self.fragment(), Some(Fragment::Item | Fragment::Statement)) {
            return self.bump();
        }
        self.visibility();
        match self.declaration_keywords() {
            Some(Ending::Semicolon) => {
                while !self.eat(TokenKind::Punct(b';')) {
                    self.bump()?;
                }
            }
            Some(Ending::BlockOrSemicolon) => {
                while !self.eat(TokenKind::Punct(b';')) && self.block().is_none() {
                    self.header_piece()?;
                }
            }
            None => return self.macro_call(),
        }
        Some(())
    }

    /// Whether an item other than a macro call starts here, after its attributes.
    pub(super) fn at_declaration(&self) -> bool {
        let mut ahead = *self;
        ahead.visibility();
        ahead.declaration_keywords().is_some()
    }

    /// Passes an item's qualifiers, and tells from the keyword after them how it will end.
    fn declaration_keywords(&mut self) -> Option<Ending> {
        use sym::*;
        let mut ahead = *self;
        let ending = loop {
            let next = ahead.next();
            let before_name = next.at_segment() || next.word() == UNDERSCORE || next.word() == MUT;
            match ahead.word() {
                FN | STRUCT | ENUM | TRAIT | IMPL | MOD | MACRO => break Ending::BlockOrSemicolon,
                UNION if next.at_segment() => break Ending::BlockOrSemicolon,
                MACRO_RULES if next.operator() == "!" && !next.next().at_visible_group() => {
                    break Ending::BlockOrSemicolon;
                }
                USE | TYPE => break Ending::Semicolon,
                CONST | STATIC if before_name => break Ending::Semicolon,
                EXTERN if next.word() == CRATE => break Ending::Semicolon,
                EXTERN => {
                    ahead.abi();
                    if ahead.at_block() {
                        break Ending::BlockOrSemicolon;
                    }
                }
                CONST | ASYNC | UNSAFE | SAFE | DEFAULT | AUTO | GEN | FINAL => ahead = next,
                _ => return None,
            }
        };
        *self = ahead;
        Some(ending)
    }

    /// Braces among generic arguments, and those of a type macro, are not the item's body.
    fn header_piece(&mut self) -> Scanned {
        if matches!(self.operator(), "<" | "<<" | "<-") {
            return self.skip_generic_arguments();
        }
        let is_name = self.at_segment();
        self.bump()?;
        if is_name {
            self.eat_macro_arguments();
        }
        Some(())
    }

    fn macro_call(&mut self) -> Scanned {
        self.path(PathPlace::Expression)?;
        let is_braced = self.next().at_block();
        (self.eat_macro_arguments() && (is_braced || self.eat(TokenKind::Punct(b';')))).then_some(())
    }

    /// At a function's name: where the parameters start that are only a type, as traits may have in edition 2015.
    pub fn anonymous_parameters(mut self) -> Vec<usize> {
        let mut starts = Vec::new();
        let is_named = self.at_segment() && self.bump().is_some() && self.skip_generic_arguments().is_some();
        if !is_named || !self.at(TokenKind::Open(Delimiter::Paren)) {
            return starts;
        }
        self.position += 1;
        loop {
            let start = self;
            let is_type = self.type_with_bounds().is_some() && (self.peek().is_none() || self.operator() == ",");
            if is_type && !self.tokens[self.position - 1].is_word(sym::SELF) {
                starts.push(start.position);
            }
            if self.eat_operator(":") {
                self.type_with_bounds();
            }
            if !self.eat_operator(",") {
                return starts;
            }
        }
    }

    /// Passes a visibility, if there is one.
    pub fn visibility(&mut self) {
        if self.eat(TokenKind::Open(Delimiter::Invisible(Fragment::Visibility))) || !self.eat_word(sym::PUB) {
            return;
        }
        // In `struct A(pub (B, C))` the parentheses are a type.
        let inside = Scanner::new(self.tokens, self.position + 1);
        let is_restriction = inside.word() == sym::IN
            || (matches!(inside.word(), sym::CRATE | sym::SELF | sym::SUPER) && inside.next().peek().is_none());
        if is_restriction {
            self.eat(TokenKind::Open(Delimiter::Paren));
        }
    }

    /// What stands between the brackets of an attribute.
    pub fn meta(&mut self) -> Scanned {
        if self.fragment() == Some(Fragment::Meta) {
            return self.bump();
        }
        if !self.eat_word(sym::UNSAFE) {
            self.path(PathPlace::Expression)?;
        }
        if self.at_visible_group() {
            self.bump()
        } else if self.eat_operator("=") {
            self.expression()
        } else {
            Some(())
        }
    }
}
