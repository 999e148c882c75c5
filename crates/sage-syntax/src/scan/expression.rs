//! The extent of expressions and statements: operands and operators in turn, with no regard to precedence.

use super::types::PathPlace;
use super::{Scanned, Scanner};
use crate::{Delimiter, Fragment, TokenKind, sym};

/// What the scanner expects after a step.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Expect {
    Operand,
    Operator,
    Nothing,
}

impl Scanner<'_> {
    pub fn at_expression(&self) -> bool {
        use sym::*;
        match self.kind() {
            Some(TokenKind::Ident) => {
                self.at_segment()
                    || matches!(
                        self.keyword(),
                        ASYNC
                            | BECOME
                            | BOX
                            | BREAK
                            | CONST
                            | CONTINUE
                            | DO
                            | FALSE
                            | FOR
                            | GEN
                            | IF
                            | LET
                            | LOOP
                            | MATCH
                            | MOVE
                            | RETURN
                            | STATIC
                            | TRUE
                            | TRY
                            | UNDERSCORE
                            | UNSAFE
                            | WHILE
                            | YIELD
                    )
            }
            Some(TokenKind::Punct(_)) => matches!(
                self.operator(),
                "!" | "-" | "*" | "|" | "||" | "&" | "&&" | ".." | "..." | "..=" | "<" | "<<" | "::" | "#"
            ),
            Some(TokenKind::Open(Delimiter::Invisible(fragment))) => {
                matches!(fragment, Fragment::Expr | Fragment::Literal | Fragment::Block | Fragment::Path)
            }
            None | Some(TokenKind::Unknown | TokenKind::Close(_)) => false,
            Some(_) => true,
        }
    }

    pub fn expression(&mut self) -> Scanned {
        self.operands_and_operators(false)
    }

    /// A statement without its `;`, unless it is an item that needs one.
    pub fn statement(&mut self) -> Scanned {
        self.skip_attributes();
        if matches!(self.fragment(), Some(Fragment::Statement | Fragment::Item)) || self.operator() == ";" {
            return self.bump();
        }
        if self.eat_word(sym::LET) {
            return self.let_statement();
        }
        if self.at_declaration() {
            return self.item();
        }
        let mut call = *self;
        let is_braced_call = call.path(PathPlace::Expression).is_some() && call.eat_operator("!") && call.at_block();
        let is_block_like = is_braced_call
            || self.at_block()
            || self.at(TokenKind::Lifetime)
            || matches!(
                self.keyword(),
                sym::IF | sym::MATCH | sym::WHILE | sym::FOR | sym::LOOP | sym::UNSAFE | sym::CONST
            );
        self.operands_and_operators(is_block_like)
    }

    fn let_statement(&mut self) -> Scanned {
        self.pattern_with_alternatives()?;
        if self.eat_operator(":") {
            self.type_with_bounds()?;
        }
        if self.eat_operator("=") {
            self.expression()?;
        }
        if self.eat_word(sym::ELSE) { self.block() } else { Some(()) }
    }

    fn operands_and_operators(&mut self, mut ends_with_block: bool) -> Scanned {
        // The number of `if`s, `match`es and loops that still wait for their block.
        let mut headers = 0;
        let mut expect = Expect::Operand;
        loop {
            if expect == Expect::Operator
                && headers == 0
                && std::mem::take(&mut ends_with_block)
                && !matches!(self.operator(), "." | "?")
            {
                return Some(());
            }
            expect = match expect {
                Expect::Operand => self.operand(&mut headers)?,
                Expect::Operator => self.suffix(&mut headers)?,
                Expect::Nothing => return (headers == 0).then_some(()),
            };
        }
    }

    fn operand(&mut self, headers: &mut usize) -> Option<Expect> {
        self.skip_attributes();
        if self.at_path() {
            self.path(PathPlace::Expression)?;
            if !self.eat_macro_arguments() && *headers == 0 {
                self.eat(TokenKind::Open(Delimiter::Brace));
            }
            return Some(Expect::Operator);
        }
        if self.at_range() {
            self.token_tree();
            return Some(self.optional_operand(*headers));
        }
        let (kind, keyword) = (self.kind()?, self.keyword());
        (self.at_expression() || kind == TokenKind::Punct(b'&')).then(|| self.bump())?;
        match kind {
            TokenKind::Punct(b'&') => {
                if self.word() == sym::RAW && matches!(self.next().word(), sym::CONST | sym::MUT) {
                    *self = self.next().next();
                }
                self.eat_word(sym::MUT);
            }
            TokenKind::Punct(b'|') => self.closure_header()?,
            TokenKind::Punct(b'-' | b'!' | b'*') => {}
            TokenKind::Lifetime => self.eat_operator(":").then_some(())?,
            TokenKind::Ident => return self.after_keyword(keyword, headers),
            TokenKind::Literal(_) | TokenKind::Open(_) => return Some(Expect::Operator),
            _ => return None,
        }
        Some(Expect::Operand)
    }

    fn after_keyword(&mut self, keyword: crate::Symbol, headers: &mut usize) -> Option<Expect> {
        match keyword {
            sym::TRUE | sym::FALSE | sym::UNDERSCORE => return Some(Expect::Operator),
            sym::IF | sym::WHILE | sym::MATCH => *headers += 1,
            sym::FOR if self.operator() == "<" => self.skip_generic_arguments()?,
            sym::FOR => {
                self.pattern_with_alternatives()?;
                self.eat_word(sym::IN).then_some(())?;
                *headers += 1;
            }
            sym::LET => {
                self.pattern_with_alternatives()?;
                self.eat_operator("=").then_some(())?;
            }
            sym::RETURN | sym::YIELD | sym::BREAK | sym::CONTINUE | sym::DO => {
                self.eat_word(sym::YEET);
                if self.next().operator() != ":" {
                    self.eat(TokenKind::Lifetime);
                }
                return Some(self.optional_operand(*headers));
            }
            // `unsafe`, `move`, `loop` and the like stand before a block or a closure.
            _ => {}
        }
        Some(Expect::Operand)
    }

    /// What follows the first `|`, up to the body.
    fn closure_header(&mut self) -> Scanned {
        while !self.eat(TokenKind::Punct(b'|')) {
            self.bump()?;
        }
        if self.eat_operator("->") { self.type_with_bounds() } else { Some(()) }
    }

    fn optional_operand(&self, headers: usize) -> Expect {
        if self.at_expression() && !(headers > 0 && self.at_block()) { Expect::Operand } else { Expect::Operator }
    }

    fn suffix(&mut self, headers: &mut usize) -> Option<Expect> {
        if *headers > 0 && self.block().is_some() {
            *headers -= 1;
            return Some(if self.eat_word(sym::ELSE) { Expect::Operand } else { Expect::Operator });
        }
        match self.operator() {
            "" if self.eat_word(sym::AS) => self.single_type()?,
            "" if self.eat(TokenKind::Open(Delimiter::Paren)) || self.eat(TokenKind::Open(Delimiter::Bracket)) => {}
            "?" => self.bump()?,
            "." => {
                self.bump();
                // In a half-written `value.` there is no name yet.
                if !matches!(self.kind(), None | Some(TokenKind::Punct(_))) {
                    self.bump();
                }
                self.skip_turbofish()?;
            }
            ".." | "..=" | "..." => {
                self.token_tree();
                return Some(self.optional_operand(*headers));
            }
            "" | "," | ";" | ":" | "::" | "=>" | "->" | "#" | "$" | "@" | "~" | "!" => return Some(Expect::Nothing),
            _ => return self.token_tree().map(|()| Expect::Operand),
        }
        Some(Expect::Operator)
    }
}
