//! Patterns.

use super::expressions::Form;
use super::paths::PathPlace;
use super::{Parsed, Parser, Rule};
use crate::{Delimiter, Edition, Fragment, LiteralKind, TokenKind, sym};

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum PatternForm {
    Wildcard,
    Name,
    MutableName,
    /// `..`
    Rest,
    /// `name @ ..`
    BoundRest,
    Range,
    Macro,
    Other,
}

impl Parser<'_> {
    /// One that is no element of a tuple or a slice.
    pub fn pattern(&mut self) -> Parsed<PatternForm> {
        let start = self.position();
        let form = self.alternatives()?;
        self.refuse_rest(form, start);
        Ok(form)
    }

    /// `place` is in the plural.
    pub fn pattern_without_alternatives(&mut self, place: &str) -> Parsed<PatternForm> {
        let start = self.position();
        let form = if self.at_bar() { PatternForm::Other } else { self.single_pattern()? };
        self.refuse_rest(form, start);
        if self.at_bar() {
            self.more_alternatives()?;
            self.report_about(Rule::BareAlternatives, self.since(start), place);
        }
        Ok(form)
    }

    pub fn alternatives(&mut self) -> Parsed<PatternForm> {
        self.eat_bar();
        let start = self.position();
        let form = self.single_pattern()?;
        if !self.at_bar() {
            return Ok(form);
        }
        self.refuse_rest(form, start);
        self.more_alternatives().map(|()| PatternForm::Other)
    }

    fn more_alternatives(&mut self) -> Parsed {
        while self.eat_bar() {
            let start = self.position();
            if self.at_end() || self.is_word(sym::IF) || matches!(self.at.operator(), "=>" | "=" | ":" | "," | ";") {
                self.report(Rule::TrailingBar, start - 1..start);
                break;
            }
            let form = self.single_pattern()?;
            self.refuse_rest(form, start);
        }
        Ok(())
    }

    fn at_bar(&self) -> bool {
        matches!(self.at.operator(), "|" | "||")
    }

    fn eat_bar(&mut self) -> bool {
        if self.is("||") {
            self.report_about(Rule::UnexpectedToken, self.here(), "`||` in pattern");
        }
        self.eat("|") || self.eat("||")
    }

    pub fn refuse_rest(&mut self, form: PatternForm, start: usize) {
        if matches!(form, PatternForm::Rest | PatternForm::BoundRest) {
            self.report(Rule::MisplacedRest, self.since(start));
        }
    }

    pub fn single_pattern(&mut self) -> Parsed<PatternForm> {
        let start = self.position();
        let form = self.deeper(Self::bare_pattern)?;
        self.refuse_associated_path(start)?;
        if self.eat("@") {
            self.deeper(Self::single_pattern)?;
            self.report(Rule::NoBindingBeforeAt, self.since(start));
        }
        Ok(form)
    }

    fn bare_pattern(&mut self) -> Parsed<PatternForm> {
        let start = self.position();
        match (self.at.kind(), self.at.keyword()) {
            (Some(TokenKind::Open(Delimiter::Invisible(Fragment::Pattern))), _) => {
                let form = self.inside(Self::alternatives)?;
                return Ok(if form == PatternForm::Range { PatternForm::Other } else { form });
            }
            (Some(TokenKind::Open(Delimiter::Paren)), _) => self.elements("tuple")?,
            (Some(TokenKind::Open(Delimiter::Bracket)), _) => self.elements("slice")?,
            (Some(TokenKind::Punct(b'&')), _) => self.reference_pattern()?,
            (Some(TokenKind::Punct(b'!')), _) => {
                self.bump();
                self.report_about(Rule::UnstableSyntax, self.since(start), "a `!` pattern");
            }
            _ if self.at.at_range() => return self.range_without_start(),
            (_, sym::UNDERSCORE) => {
                self.bump();
                return Ok(PatternForm::Wildcard);
            }
            (_, sym::MUT) => return self.mutable_binding(),
            (_, sym::REF) => {
                self.bump();
                self.eat_word(sym::MUT);
                return self.binding(PatternForm::Other);
            }
            (_, sym::BOX) => {
                self.bump();
                self.single_pattern()?;
                self.report_about(Rule::Unstable, self.since(start), "a `box` pattern");
            }
            (_, sym::LET) if self.ahead().at_pattern() => {
                self.report_expected("pattern", self.here());
                self.bump();
                return self.single_pattern();
            }
            _ if self.at_binding() => return self.binding(PatternForm::Name),
            _ if self.at.at_path() || self.at.at_word() && !self.at.at_literal() => return self.path_pattern(),
            _ => {
                self.literal_pattern(false)?;
                return self.after_range_start(start);
            }
        }
        Ok(PatternForm::Other)
    }

    /// Whether a word here is the whole of a pattern. A keyword is taken for a name that was badly chosen.
    fn at_binding(&self) -> bool {
        let (word, next) = (self.at, self.ahead());
        let has_other_meaning = word.at_literal() || word.at_segment() && !word.at_name() || self.is_word(sym::IN);
        let starts_fields = next.at(TokenKind::Open(Delimiter::Paren)) || next.at(TokenKind::Open(Delimiter::Brace));
        let goes_on = starts_fields || next.at_range() || matches!(next.operator(), "::" | "!");
        word.at_word() && !has_other_meaning && !goes_on
    }

    /// `alone` is what it is without an `@`.
    fn binding(&mut self, alone: PatternForm) -> Parsed<PatternForm> {
        let name = self.name()?;
        if self.is(".") {
            return self.fail(Rule::ExpressionAsPattern, name);
        }
        if !self.eat("@") {
            return Ok(alone);
        }
        Ok(match self.single_pattern()? {
            PatternForm::Rest => PatternForm::BoundRest,
            _ => PatternForm::Other,
        })
    }

    fn mutable_binding(&mut self) -> Parsed<PatternForm> {
        let start = self.position();
        self.bump();
        if self.at_fragment(Fragment::Pattern) {
            self.report_expected("identifier", self.token());
        } else if self.is_word(sym::REF) {
            self.report_about(Rule::UnstableSyntax, self.since(start), "a mutable by-reference binding");
        } else if self.at_binding() && !matches!(self.at.word(), sym::UNDERSCORE | sym::MUT) {
            return self.binding(PatternForm::MutableName);
        } else {
            self.single_pattern()?;
            self.report(Rule::MutWithoutName, self.since(start));
            return Ok(PatternForm::Other);
        }
        self.single_pattern()
    }

    fn reference_pattern(&mut self) -> Parsed {
        self.at.bump();
        if self.at.at(TokenKind::Lifetime) {
            self.report_about(Rule::UnexpectedToken, self.here(), "a lifetime in a pattern");
            self.bump();
        }
        self.eat_word(sym::MUT);
        let start = self.position();
        let form = self.single_pattern()?;
        self.refuse_rest(form, start);
        // `&0...9` is still allowed where `...` is.
        let is_dotted = |index| crate::scan::operator(&self.tokens[index..]) == "...";
        if form == PatternForm::Range && !self.since(start).any(is_dotted) {
            self.report(Rule::AmbiguousRange, self.since(start));
        }
        Ok(())
    }

    fn elements(&mut self, noun: &str) -> Parsed {
        let mut has_rest = false;
        self.inside(|parser| {
            parser.list(|parser| {
                let start = parser.position();
                match parser.alternatives()? {
                    PatternForm::BoundRest if noun != "slice" => {
                        parser.report_about(Rule::BoundRest, parser.since(start), noun);
                    }
                    PatternForm::Rest | PatternForm::BoundRest if std::mem::replace(&mut has_rest, true) => {
                        parser.report_about(Rule::RepeatedRest, parser.since(start), noun);
                    }
                    PatternForm::Range if noun == "slice" && parser.is_open_range(start) => {
                        parser.report_about(Rule::Unstable, parser.since(start), "an `X..` pattern in a slice");
                    }
                    _ => {}
                }
                Ok(())
            })
        })
    }

    /// Whether the range that has been read since `start` has no end.
    fn is_open_range(&self, start: usize) -> bool {
        self.tokens[self.since(start)].last().is_some_and(|last| last.is_punct(b'.'))
    }

    fn path_pattern(&mut self) -> Parsed<PatternForm> {
        let start = self.position();
        if self.is_word(sym::IN) {
            return self.expected("pattern");
        }
        let is_qualified = self.qualified_path(PathPlace::Expression)?;
        if !is_qualified && self.eat("!") {
            return self.macro_input().map(|()| PatternForm::Macro);
        }
        if self.opens(Delimiter::Paren) {
            self.elements("tuple struct")?;
        } else if self.opens(Delimiter::Brace) {
            self.recovering(Self::field_patterns);
        } else {
            return self.after_range_start(start);
        }
        Ok(PatternForm::Other)
    }

    fn field_patterns(&mut self) -> Parsed {
        while !self.at_end() {
            let has_attributes = self.outer_attributes()?.is_some();
            if self.is("...") || self.is_word(sym::UNDERSCORE) {
                return self.expected("field pattern or `..`");
            }
            if !has_attributes && self.eat("..") {
                return Ok(());
            }
            if self.ahead().operator() == ":" {
                self.field_name_or_index()?;
                self.bump();
                self.pattern()?;
            } else {
                for word in [sym::BOX, sym::REF, sym::MUT] {
                    self.eat_word(word);
                }
                self.name()?;
            }
            if !self.at_end() {
                self.expect(",")?;
            }
        }
        Ok(())
    }

    pub fn field_name_or_index(&mut self) -> Parsed {
        if self.at.at(TokenKind::Literal(LiteralKind::Int)) {
            self.tuple_index();
        } else if self.at.keyword() != sym::EMPTY {
            return self.expected("identifier");
        } else {
            self.name()?;
        }
        Ok(())
    }

    fn literal_pattern(&mut self, ends_range: bool) -> Parsed {
        let start = self.position();
        let is_negated = self.is("-") && self.ahead().fragment().is_some();
        if is_negated {
            self.bump();
        }
        if !self.at_fragment(Fragment::Expr) {
            return self.signed_literal("pattern");
        }
        match self.inside(Self::expression)? {
            Form::Literal | Form::Macro | Form::BracedMacro => {}
            Form::Path if !is_negated && (ends_range || self.at.at_range()) => {}
            _ => self.report(Rule::ArbitraryExpression, self.since(start)),
        }
        Ok(())
    }

    fn range_without_start(&mut self) -> Parsed<PatternForm> {
        let (operator, place) = (self.at.operator(), self.here());
        self.bump();
        match (operator, self.at_range_end()) {
            ("..", false) => return Ok(PatternForm::Rest),
            ("...", false) => {
                self.report_about(Rule::UnexpectedToken, place, "`...`");
                return Ok(PatternForm::Rest);
            }
            (_, false) => self.report(Rule::EndlessRange, place),
            ("...", true) => self.report(Rule::DotsBeforeEnd, place),
            _ => {}
        }
        self.range_end()
    }

    /// After a literal or a path, which may start a range.
    fn after_range_start(&mut self, start: usize) -> Parsed<PatternForm> {
        if !self.at.at_range() {
            return if self.is(".") {
                self.fail(Rule::ExpressionAsPattern, self.since(start))
            } else {
                Ok(PatternForm::Other)
            };
        }
        let (operator, place, edition) = (self.at.operator(), self.here(), self.at.edition());
        self.bump();
        if operator != ".." && !self.at_range_end() {
            self.report(Rule::EndlessRange, place);
        } else if operator == "..." && edition >= Edition::E2021 {
            self.report(Rule::DottedRange, self.since(start));
        }
        self.range_end()
    }

    fn at_range_end(&self) -> bool {
        self.at.at_path() || self.at.at_literal() || self.at_fragment(Fragment::Expr)
    }

    fn range_end(&mut self) -> Parsed<PatternForm> {
        if self.at.at_path() {
            self.qualified_path(PathPlace::Expression)?;
        } else if self.at_range_end() {
            self.literal_pattern(true)?;
        }
        Ok(PatternForm::Range)
    }
}
