//! The extent of patterns and literals.

use super::types::PathPlace;
use super::{Scanned, Scanner};
use crate::{Delimiter, Fragment, TokenKind, sym};

impl Scanner<'_> {
    pub fn at_pattern(&self) -> bool {
        self.at_path()
            || matches!(self.operator(), "&" | "&&" | "-" | ".." | "..." | "..=" | "!")
            || matches!(
                self.kind(),
                Some(TokenKind::Ident | TokenKind::Literal(_) | TokenKind::Open(Delimiter::Paren | Delimiter::Bracket))
            )
            || matches!(self.fragment(), Some(Fragment::Pattern | Fragment::Expr | Fragment::Literal | Fragment::Meta))
    }

    pub fn pattern_with_alternatives(&mut self) -> Scanned {
        self.eat_operator("|");
        self.single_pattern()?;
        while self.eat_operator("|") {
            self.single_pattern()?;
        }
        Some(())
    }

    pub fn single_pattern(&mut self) -> Scanned {
        loop {
            while matches!(self.kind()?, TokenKind::Punct(b'&' | b'-'))
                || matches!(self.keyword(), sym::REF | sym::MUT | sym::BOX)
            {
                self.bump();
            }
            if !self.at_range() {
                self.pattern_atom()?;
            }
            if self.at_range() {
                self.token_tree();
                if !(self.at_path() || self.at_literal() || self.fragment() == Some(Fragment::Expr)) {
                    return Some(());
                }
            } else if !self.eat_operator("@") {
                return Some(());
            }
        }
    }

    fn pattern_atom(&mut self) -> Scanned {
        if self.eat_word(sym::CONST) {
            return self.block();
        }
        if !self.at_path() {
            let is_atom =
                self.at_pattern() && matches!(self.keyword(), sym::EMPTY | sym::UNDERSCORE | sym::TRUE | sym::FALSE);
            return is_atom.then(|| self.bump())?;
        }
        self.path(PathPlace::Expression)?;
        if !self.eat(TokenKind::Open(Delimiter::Paren)) && !self.eat(TokenKind::Open(Delimiter::Brace)) {
            self.eat_macro_arguments();
        }
        Some(())
    }

    pub fn at_range(&self) -> bool {
        self.operator().starts_with("..")
    }

    pub fn at_literal(&self) -> bool {
        self.operator() == "-" || { *self }.literal().is_some()
    }

    /// A literal, perhaps negative, perhaps inside the groups of earlier captures.
    pub fn literal(&mut self) -> Scanned {
        self.eat_operator("-");
        let tree = self.rest().get(..self.peek()?.tree_len())?;
        if self.fragment().is_some_and(|fragment| !matches!(fragment, Fragment::Literal | Fragment::Expr)) {
            return None;
        }
        let mut visible = tree.iter().filter(|token| !token.is_invisible()).peekable();
        visible.next_if(|sign| sign.is_punct(b'-'));
        let value = visible.next()?;
        let is_value =
            matches!(value.kind, TokenKind::Literal(_)) || value.is_word(sym::TRUE) || value.is_word(sym::FALSE);
        (is_value && visible.next().is_none()).then(|| self.bump())?
    }
}
