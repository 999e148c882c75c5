//! Blocks and statements.

use super::expressions::{Context, Form};
use super::{Holder, Parsed, Parser, Rule};
use crate::{Delimiter, Fragment, TokenKind, sym};

impl Parser<'_> {
    /// A mistake ends the block, and no more.
    pub fn block(&mut self) -> Parsed {
        if self.at_fragment(Fragment::Block) {
            return self.inside(Self::block);
        }
        self.expect_open(Delimiter::Brace)?;
        let (start, has_fields) = (self.position(), self.at.first_inside().after().operator() == ":");
        if has_fields && self.at_field_values() && self.attempt(|parser| parser.inside(Self::field_values)).is_some() {
            self.report(Rule::StructWithoutPath, self.since(start));
            return Ok(());
        }
        self.recovering(|parser| {
            parser.inner_attributes()?;
            parser.statements()
        });
        Ok(())
    }

    pub fn statements(&mut self) -> Parsed {
        while !self.at_end() {
            self.statement()?;
        }
        Ok(())
    }

    fn statement(&mut self) -> Parsed {
        let attribute = self.outer_attributes()?;
        if self.at_end() || self.is(";") {
            match attribute {
                Some(doc) if self.is_doc(&doc) => self.report_last_line(Rule::DanglingDoc, "", doc.start),
                Some(last) => self.report_about(Rule::DanglingAttribute, last, "statement after outer attribute"),
                None => {}
            }
            self.bump();
            return Ok(());
        }
        if self.at_fragment(Fragment::Statement) {
            return self.inside(Self::statements);
        }
        // Only std's macros have `super let`.
        if self.is_word(sym::SUPER) && self.ahead().word() == sym::LET {
            self.bump();
        }
        if self.eat_word(sym::LET) {
            self.let_statement()?;
            let ends_fragment = self.at_end() && self.tokens.get(self.position()).is_some_and(|it| it.is_invisible());
            return if ends_fragment { Ok(()) } else { self.semicolon() };
        }
        if self.nested_item(Holder::Module, false)? {
            return Ok(());
        }
        let form = self.expression_in(Context::STATEMENT)?;
        if self.eat(";") || self.at_end() || form.ends_statement() || form == Form::BracedMacro {
            return Ok(());
        }
        if self.is("#") && self.text.is_some() && self.ahead().at(TokenKind::Open(Delimiter::Bracket)) {
            self.report_expected("`;`", self.gap());
            return self.stop();
        }
        self.missing_semicolon("`;`, `}` or an operator")
    }

    /// Between the `let` and the `;`.
    fn let_statement(&mut self) -> Parsed {
        self.pattern_without_alternatives("`let` bindings")?;
        if self.eat(":") {
            self.ty()?;
        }
        if matches!(self.at.operator(), "+=" | "-=" | "*=" | "/=" | "%=" | "^=" | "&=" | "|=" | "<<=" | ">>=") {
            self.report(Rule::CompoundLet, self.here());
            self.bump();
        } else if !self.eat("=") {
            return Ok(());
        }
        let start = self.position();
        let form = self.expression()?;
        if !self.is_word(sym::ELSE) {
            return Ok(());
        }
        if form == Form::Lazy {
            self.report(Rule::LazyBeforeElse, self.since(start));
        }
        let last = self.since(start).rfind(|index| !self.tokens[*index].is_invisible()).unwrap_or(start);
        if self.tokens[last].kind == TokenKind::Close(Delimiter::Brace) {
            self.report(Rule::BraceBeforeElse, last..last + 1);
        }
        self.bump();
        self.block()
    }
}
