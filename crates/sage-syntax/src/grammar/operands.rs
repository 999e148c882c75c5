//! Literals, paths, groups and arrays as operands.

use super::expressions::{Context, Form};
use super::{Parsed, Parser, PathPlace, Rule, numbers};
use crate::{Delimiter, Fragment, LiteralKind, TokenKind, sym};

impl Parser<'_> {
    pub fn operand(&mut self, context: Context) -> Parsed<Form> {
        let start = self.position();
        let form = match self.at.kind() {
            Some(TokenKind::Open(Delimiter::Invisible(Fragment::Expr | Fragment::Literal))) => {
                return Ok(match self.inside(Self::expression)? {
                    Form::BracedMacro => Form::Macro,
                    form => form,
                });
            }
            Some(TokenKind::Open(Delimiter::Paren)) => {
                self.recovering(Self::expressions);
                Form::Other
            }
            Some(TokenKind::Open(Delimiter::Bracket)) => self.inside(Self::array).map(|()| Form::Other)?,
            // Only std's macros have `builtin # name(…)`.
            _ if self.is_word(sym::BUILTIN) && self.ahead().operator() == "#" => {
                self.go_to(self.ahead().after().after().after().position);
                Form::Other
            }
            _ if self.at.at_path() => self.path_expression(context)?,
            _ if self.at.at_literal() || self.is(".") => {
                return self.signed_literal("expression").map(|()| Form::Literal);
            }
            _ => return self.deeper(|parser| parser.construct(context)),
        };
        if !context.is_ended_by(form) {
            self.refuse_associated_path(start)?;
        }
        Ok(form)
    }

    /// `what` is expected in its place.
    pub fn signed_literal(&mut self, what: &str) -> Parsed {
        self.eat("-");
        if matches!(self.at.fragment(), Some(Fragment::Literal | Fragment::Expr)) {
            return self.inside(|parser| parser.signed_literal(what));
        }
        if self.is(".") && self.ahead().at(TokenKind::Literal(LiteralKind::Int)) {
            self.report(Rule::NoIntegerPart, self.here());
            self.bump();
        }
        match self.at.peek() {
            Some(token) if matches!(token.kind, TokenKind::Literal(_)) => {
                if let Some((rule, subject)) = numbers::misused(token) {
                    self.report_about(rule, self.here(), subject);
                }
            }
            _ if matches!(self.at.word(), sym::TRUE | sym::FALSE) => {}
            _ => return self.expected(what),
        }
        self.bump();
        Ok(())
    }

    fn array(&mut self) -> Parsed {
        if self.at_end() {
            return Ok(());
        }
        self.expression()?;
        if self.eat(";") {
            self.length()
        } else if self.eat(",") || self.at_end() {
            self.expressions()
        } else {
            self.expected("`,`, `;` or `]`")
        }
    }

    fn path_expression(&mut self, context: Context) -> Parsed<Form> {
        let start = self.position();
        let is_qualified = self.qualified_path(PathPlace::Expression)?;
        if self.is("!") {
            if is_qualified {
                self.report(Rule::QualifiedMacro, self.since(start));
            }
            self.bump();
            let form = if self.opens(Delimiter::Brace) { Form::BracedMacro } else { Form::Macro };
            return self.macro_input().map(|()| form);
        }
        if !self.opens(Delimiter::Brace) {
            return Ok(Form::Path);
        }
        if !context.is_before_block {
            self.recovering(Self::field_values);
        } else if self.at_field_values() && self.attempt(|parser| parser.inside(Self::field_values)).is_some() {
            self.report(Rule::StructInCondition, self.since(start));
        } else {
            return Ok(Form::Path);
        }
        Ok(Form::Other)
    }
}
