//! Prefix and binary operators.

use super::types::Plus;
use super::{Parsed, Parser, PathPlace, Rule};
use crate::precedence::Precedence;
use crate::{Delimiter, TokenKind, sym};

/// As much of what an expression is as any rule asks.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Form {
    /// It may be negative.
    Literal,
    Path,
    Macro,
    /// `name! { … }`
    BracedMacro,
    /// `{ … }`
    Block,
    /// Any other that needs no `;` after it, such as an `if`.
    BlockLike,
    Comparison,
    /// `&&` or `||`
    Lazy,
    /// An operator whose right side is a block.
    BeforeBlock,
    Other,
}

#[derive(Copy, Clone)]
pub(super) struct Context {
    /// Whether a block at the start ends the expression.
    pub is_statement: bool,
    /// Whether braces after a path are a block, and no struct's fields.
    pub is_before_block: bool,
}

impl Form {
    pub fn ends_statement(self) -> bool {
        matches!(self, Form::Block | Form::BlockLike)
    }
}

impl Context {
    pub const PLAIN: Context = Context { is_statement: false, is_before_block: false };
    pub const STATEMENT: Context = Context { is_statement: true, is_before_block: false };
    pub const HEADER: Context = Context { is_statement: false, is_before_block: true };

    pub fn of_operand(self) -> Context {
        Context { is_statement: false, ..self }
    }

    pub fn is_ended_by(self, form: Form) -> bool {
        self.is_statement && (form.ends_statement() || form == Form::BracedMacro)
    }
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed<Form> {
        self.expression_in(Context::PLAIN)
    }

    pub fn expression_in(&mut self, context: Context) -> Parsed<Form> {
        self.expression_above(Precedence::Lowest, context)
    }

    /// Takes the operators that bind more tightly than `floor`.
    pub fn expression_above(&mut self, floor: Precedence, context: Context) -> Parsed<Form> {
        self.outer_attributes()?;
        if self.at.at_range() {
            return self.range(context);
        }
        let start = self.position();
        let form = self.prefixed(context)?;
        if context.is_ended_by(form) { Ok(form) } else { self.operators(form, start, floor, context.of_operand()) }
    }

    /// After the operand that stands at `start`.
    pub fn operators(&mut self, mut left: Form, start: usize, floor: Precedence, context: Context) -> Parsed<Form> {
        let mut last_comparison = start..start + 1;
        while let Some(precedence) = self.precedence().filter(|precedence| *precedence > floor) {
            match precedence {
                Precedence::Range => return self.range(context),
                Precedence::Cast => {
                    self.cast(start)?;
                    left = Form::Other;
                    continue;
                }
                Precedence::Comparison if left == Form::Comparison => {
                    let may_be_generics =
                        self.tokens[last_comparison.start].is_punct(b'<') && self.at.at(TokenKind::Punct(b'>'));
                    self.report(Rule::ChainedComparison, last_comparison.clone());
                    if !may_be_generics {
                        return self.stop();
                    }
                    // As in `f<T>()`.
                    while self.eat_character(b'>') {}
                    self.after_missing_turbofish()?;
                    left = self.suffixes(Form::Other, context)?;
                    continue;
                }
                Precedence::Comparison => last_comparison = self.here(),
                Precedence::Assignment if self.is("=") => self.allow_holes(start),
                _ => {}
            }
            self.binary_operator();
            let floor = if precedence == Precedence::Assignment { Precedence::Lowest } else { precedence };
            let right = self.deeper(|parser| parser.expression_above(floor, context))?;
            left = match precedence {
                _ if right == Form::Block && context.is_before_block => Form::BeforeBlock,
                Precedence::Comparison => Form::Comparison,
                Precedence::And | Precedence::Or => Form::Lazy,
                _ => Form::Other,
            };
        }
        Ok(left)
    }

    /// Takes back what was said of each `_` and each bare `..` since `start`, now that this is known to be no value.
    pub fn allow_holes(&mut self, start: usize) {
        let Some(first) = self.tokens.get(start) else { return };
        let later = self.mistakes.iter().rposition(|(_, bytes)| bytes.start < first.start).map_or(0, |index| index + 1);
        let is_hole = |rule| matches!(rule, Rule::UnderscoreValue | Rule::MissingBase);
        self.mistakes.extract_if(later.., |(mistake, _)| is_hole(mistake.rule)).for_each(drop);
    }

    /// Of an array, where `_` leaves it to be inferred.
    pub fn length(&mut self) -> Parsed {
        let start = self.position();
        self.expression()?;
        self.allow_holes(start);
        Ok(())
    }

    fn after_missing_turbofish(&mut self) -> Parsed {
        if self.is("::") {
            self.path(PathPlace::Expression)
        } else if self.opens(Delimiter::Paren) {
            Ok(())
        } else {
            self.stop()
        }
    }

    fn precedence(&self) -> Option<Precedence> {
        Some(match self.at.operator() {
            "" => match self.at.word() {
                sym::EMPTY => return None,
                sym::AS => Precedence::Cast,
                word if word.as_str() == "and" && self.ahead().at_expression() && self.text.is_some() => {
                    Precedence::And
                }
                word if word.as_str() == "or" && self.ahead().at_expression() && self.text.is_some() => Precedence::Or,
                _ => return None,
            },
            // These two are mistakes, which are read as rustc reads them.
            "..." => Precedence::Range,
            "<-" => Precedence::Comparison,
            operator => Precedence::of_binary(operator)?,
        })
    }

    /// Passes it, and reports those of other languages.
    fn binary_operator(&mut self) {
        let (start, operator) = (self.position(), self.at.operator());
        self.bump();
        let is_joint = self.previous().is_some_and(|last| last.is_joint());
        let is_longer =
            is_joint && matches!((operator, self.at.operator()), ("==" | "!=", "=") | ("<" | "<=", ">") | ("+", "+"));
        if is_longer {
            self.bump();
        }
        if is_longer || matches!(operator, "" | "<-") {
            let text: String = self.tokens[self.since(start)].iter().map(|token| token.text()).collect();
            self.report_about(Rule::WrongOperator, self.since(start), &text);
        }
    }

    /// From the dots on.
    fn range(&mut self, context: Context) -> Parsed<Form> {
        let (operator, place) = (self.at.operator(), self.here());
        if operator == "..." {
            self.report_about(Rule::UnexpectedToken, place.clone(), "`...`");
        }
        self.bump();
        if self.at_operand(context) {
            self.deeper(|parser| parser.expression_above(Precedence::Range, context.of_operand()))?;
        } else if operator == "..=" && self.is("=") {
            return self.fail_about(Rule::WrongOperator, place, "..==");
        } else if operator != ".." {
            self.report(Rule::EndlessRange, place);
        }
        Ok(Form::Other)
    }

    /// For where one is optional.
    pub fn at_operand(&self, context: Context) -> bool {
        self.at.at_expression() && !(context.is_before_block && self.opens(Delimiter::Brace))
    }

    fn cast(&mut self, start: usize) -> Parsed {
        self.bump();
        let (after_name, known) = (self.ahead(), self.mistakes.len());
        if self.type_before_operator(Plus::Refused).is_err() {
            if !matches!(after_name.operator(), "<" | "<<") {
                return Err(super::Stop);
            }
            self.go_back(after_name.position, known);
            return self.fail(Rule::LessAfterCast, self.here());
        }
        if matches!(self.at.operator(), "." | "?") || self.opens(Delimiter::Bracket) {
            self.report(Rule::SuffixAfterCast, self.since(start));
            self.suffixes(Form::Other, Context::PLAIN)?;
        }
        Ok(())
    }

    fn prefixed(&mut self, context: Context) -> Parsed<Form> {
        let (operator, place) = (self.at.operator(), self.here());
        match operator {
            "!" | "-" | "*" => self.bump(),
            "&" | "&&" => self.borrow_operator(),
            "~" | "+" if self.ahead().at_literal() || operator == "~" => {
                self.report_about(Rule::UnexpectedToken, place, &self.found());
                self.bump();
            }
            _ => {
                let form = self.operand(context)?;
                return self.suffixes(form, context);
            }
        }
        self.outer_attributes()?;
        let context = context.of_operand();
        let form =
            self.deeper(|parser| if parser.at.at_range() { parser.range(context) } else { parser.prefixed(context) })?;
        Ok(if operator == "-" && matches!(form, Form::Literal | Form::Macro) { form } else { Form::Other })
    }

    fn borrow_operator(&mut self) {
        let start = self.position();
        self.at.bump();
        if self.ahead().operator() != ":" && self.at.eat(TokenKind::Lifetime) {
            self.report(Rule::LifetimeInBorrow, self.since(start));
        }
        if self.is_word(sym::RAW) && matches!(self.ahead().word(), sym::CONST | sym::MUT) {
            self.at.position += 2;
        } else {
            self.eat_word(sym::MUT);
        }
    }
}
