//! Calls, fields, indexing, `?` and `.await`.

use super::expressions::{Context, Form};
use super::{Parsed, Parser, PathPlace, Rule, numbers};
use crate::{Delimiter, LiteralKind, TokenKind, sym};

impl Parser<'_> {
    pub fn suffixes(&mut self, mut form: Form, context: Context) -> Parsed<Form> {
        loop {
            if self.eat(".") {
                self.after_dot()?;
            } else if self.eat("?") {
            } else if context.is_ended_by(form) {
                return Ok(form);
            } else if self.opens(Delimiter::Paren) {
                self.recovering(Self::expressions);
            } else if self.opens(Delimiter::Bracket) {
                self.inside(Self::expression)?;
            } else {
                return Ok(form);
            }
            form = Form::Other;
        }
    }

    pub fn expressions(&mut self) -> Parsed {
        self.list(|parser| {
            let bars = matches!(parser.at.operator(), "|" | "||").then(|| parser.here());
            parser.expression()?;
            let has_braces = parser.previous().is_some_and(|last| last.kind == TokenKind::Close(Delimiter::Brace));
            match bars {
                Some(bars) if parser.is(";") && !has_braces => parser.fail(Rule::ClosureWithoutBraces, bars),
                _ => Ok(()),
            }
        })
    }

    fn after_dot(&mut self) -> Parsed {
        // In `x.0. y` the second dot is part of a number.
        while let Some(TokenKind::Literal(LiteralKind::Int | LiteralKind::Float)) = self.at.kind() {
            let ends_in_dot = self.at.peek().is_some_and(|number| number.symbol().as_str().ends_with('.'));
            self.tuple_index();
            if !ends_in_dot {
                return Ok(());
            }
        }
        let start = self.position();
        if self.at.keyword() == sym::AWAIT {
            self.bump();
            if self.opens(Delimiter::Paren) && self.at.first_inside().peek().is_none() {
                self.report(Rule::WrongAwait, self.here());
            }
        } else if !self.at.at_word() {
            self.report_about(Rule::UnexpectedToken, self.token(), &self.found());
            if self.at.fragment().is_some() {
                self.bump();
            }
        } else if self.segment(PathPlace::Expression)? && !self.opens(Delimiter::Paren) {
            self.report(Rule::GenericField, self.since(start + 1));
        }
        Ok(())
    }

    pub fn tuple_index(&mut self) {
        if self.at.peek().is_some_and(|number| !numbers::parts(number.symbol().as_str()).suffix.is_empty()) {
            self.report(Rule::TupleIndexSuffix, self.here());
        }
        self.bump();
    }
}
