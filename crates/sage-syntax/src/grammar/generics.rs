//! Generic parameters, bounds and where-clauses.

use super::cursor::Span;
use super::paths::PathPlace;
use super::{Parsed, Parser, Rule};
use crate::{Delimiter, Symbol, Token, TokenKind, sym};

#[derive(Default)]
pub(super) struct Generics {
    pub has_types_or_constants: bool,
    /// The last parameter that has a default.
    default: Option<Span>,
    is_binder: bool,
}

#[derive(Default)]
pub(super) struct Bounds {
    pub has_plus: bool,
    pub has_trait: bool,
    /// Each `use<…>`.
    pub captures: Vec<Span>,
    /// The first bound that has a `for<…>`.
    binder: Option<Span>,
}

impl Parser<'_> {
    pub fn generics(&mut self) -> Parsed<Generics> {
        let mut generics = Generics::default();
        if self.is("<") {
            self.generic_parameters(&mut generics)?;
        }
        Ok(generics)
    }

    /// Passes `for<…>`, and returns whether it is there.
    pub fn binder(&mut self) -> Parsed<bool> {
        if !self.eat_word(sym::FOR) {
            return Ok(false);
        }
        self.deeper(|parser| parser.generic_parameters(&mut Generics { is_binder: true, ..Generics::default() }))?;
        Ok(true)
    }

    fn generic_parameters(&mut self, generics: &mut Generics) -> Parsed {
        self.expect("<")?;
        loop {
            let attribute = self.outer_attributes()?;
            if self.at.at(TokenKind::Lifetime) {
                self.lifetime_parameter(generics)?;
            } else if self.at.at_word() {
                self.type_or_const_parameter(generics)?;
            } else {
                if let Some(attribute) = attribute {
                    self.report_about(Rule::DanglingAttribute, attribute, "generic parameter after attributes");
                }
                break;
            }
            if !self.eat(",") {
                break;
            }
        }
        self.close_angle()
    }

    pub fn close_angle(&mut self) -> Parsed {
        if self.eat_character(b'>') { Ok(()) } else { self.expected("`,` or `>`") }
    }

    fn lifetime_parameter(&mut self, generics: &Generics) -> Parsed {
        if generics.has_types_or_constants {
            self.report(Rule::LateLifetime, self.here());
        }
        self.eat_lifetime();
        if self.eat(":") {
            if generics.is_binder && self.at.at(TokenKind::Lifetime) {
                self.report(Rule::BoundInBinder, self.here());
            }
            self.lifetime_bounds();
        }
        Ok(())
    }

    fn type_or_const_parameter(&mut self, generics: &mut Generics) -> Parsed {
        let is_const = self.eat_word(sym::CONST);
        let name = self.name()?;
        generics.has_types_or_constants = true;
        if generics.is_binder {
            self.report_about(Rule::Unstable, name.clone(), "a binder of anything but lifetimes");
        }
        if is_const {
            self.expect(":")?;
            self.ty()?;
        } else if self.eat(":") {
            self.plain_bounds()?;
        }
        if self.eat_character(b'=') {
            generics.default = Some(name);
            if is_const { self.const_argument()? } else { self.ty().map(drop)? }
        } else if let Some(earlier) = generics.default.take() {
            self.report(Rule::EarlyDefault, earlier);
        }
        Ok(())
    }

    pub fn eat_lifetime(&mut self) -> bool {
        let Some(token) = self.at.peek().filter(|token| token.kind == TokenKind::Lifetime) else { return false };
        if !matches!(token.symbol(), sym::STATIC_LIFETIME | sym::ELIDED_LIFETIME) && is_keyword_lifetime(token) {
            self.report_about(Rule::KeywordLifetime, self.here(), "lifetimes");
        }
        self.bump();
        true
    }

    fn lifetime_bounds(&mut self) {
        while self.eat_lifetime() && self.eat_character(b'+') {}
    }

    pub fn where_clause(&mut self) -> Parsed<Option<Span>> {
        let start = self.position();
        if !self.eat_word(sym::WHERE) {
            return Ok(None);
        }
        if self.at.at_generic_parameters() {
            self.report(Rule::GenericsOnWhere, self.here());
            self.generics()?;
        }
        loop {
            if let Some(attribute) = self.outer_attributes()? {
                self.report_about(Rule::UnstableSyntax, attribute, "an attribute in a `where` clause");
            }
            if self.ahead().operator() != "+" && self.eat_lifetime() {
                self.expect(":")?;
                self.lifetime_bounds();
            } else if self.at.at_type() {
                self.type_predicate(start)?;
            } else {
                break;
            }
            if !self.eat(",") {
                break;
            }
        }
        Ok(Some(self.since(start)))
    }

    fn type_predicate(&mut self, clause: usize) -> Parsed {
        let start = self.position();
        let binds_lifetimes = self.binder()? && self.tokens[start + 2].kind == TokenKind::Lifetime;
        let is_parenthesized = self.opens(Delimiter::Paren);
        self.ty()?;
        if self.eat(":") {
            if let Some(inner) = self.plain_bounds()?.binder.filter(|_| binds_lifetimes) {
                self.report(Rule::NestedBinder, inner);
            }
        } else if self.eat("=") || self.eat("==") {
            self.ty()?;
            self.report(Rule::EqualityPredicate, self.since(start));
        } else if is_parenthesized && self.is(";") {
            return self.fail(Rule::WhereBeforeTuple, clause..start);
        } else {
            return self.expected("`:`");
        }
        Ok(())
    }

    /// Those of anything but an `impl Trait`.
    pub fn plain_bounds(&mut self) -> Parsed<Bounds> {
        let bounds = self.bounds()?;
        for captures in &bounds.captures {
            self.report(Rule::MisplacedCaptures, captures.clone());
        }
        Ok(bounds)
    }

    pub fn bounds(&mut self) -> Parsed<Bounds> {
        let mut bounds = Bounds::default();
        while self.at.at_bound() || self.at.at_type() {
            self.bound(&mut bounds)?;
            if !self.eat_character(b'+') {
                break;
            }
            bounds.has_plus = true;
        }
        Ok(bounds)
    }

    pub fn bound(&mut self, bounds: &mut Bounds) -> Parsed {
        let start = self.position();
        if self.opens(Delimiter::Paren) {
            if self.at.first_inside().at(TokenKind::Lifetime) {
                self.report(Rule::ParenthesizedLifetime, self.here());
            }
            return self.inside(|parser| parser.bound(bounds));
        }
        if self.eat_lifetime() {
            return Ok(());
        }
        if self.eat_word(sym::USE) {
            self.captures()?;
            bounds.captures.push(self.since(start));
            return Ok(());
        }
        if let keyword @ (sym::DYN | sym::IMPL) = self.at.keyword() {
            self.report_about(Rule::KeywordInBound, self.here(), keyword.as_str());
            self.bump();
        }
        let has_binder = self.binder()?;
        let is_relaxed = self.bound_modifiers();
        if is_relaxed && self.eat_lifetime() {
            self.report(Rule::ModifiedLifetime, start..start + 1);
            return Ok(());
        }
        let has_binder = has_binder || self.binder()?;
        if has_binder && is_relaxed {
            self.report(Rule::BinderWithPolarity, self.since(start));
        }
        self.path(PathPlace::Type)?;
        bounds.has_trait = true;
        if has_binder && self.tokens[start..].iter().take(3).any(|token| token.kind == TokenKind::Lifetime) {
            bounds.binder.get_or_insert(self.since(start));
        }
        Ok(())
    }

    /// Returns whether there is a `?`.
    fn bound_modifiers(&mut self) -> bool {
        let start = self.position();
        self.eat("~");
        let is_conditional = self.opens(Delimiter::Bracket) && self.at.first_inside().word() == sym::CONST;
        if is_conditional || matches!(self.at.keyword(), sym::CONST | sym::ASYNC) {
            self.bump();
            self.report_about(Rule::UnstableSyntax, self.since(start), "this modifier of a bound");
        }
        if self.is("!") {
            self.report(Rule::NegativeBound, self.here());
            self.bump();
        }
        self.eat("?")
    }

    fn captures(&mut self) -> Parsed {
        self.expect("<")?;
        while !self.at.at(TokenKind::Punct(b'>')) {
            if !self.eat_lifetime() && !self.eat_word(sym::SELF_TYPE) {
                self.name()?;
            }
            if !self.eat(",") {
                break;
            }
        }
        self.close_angle()
    }
}

pub(super) fn is_keyword_lifetime(lifetime: &Token) -> bool {
    let text = lifetime.text();
    let name = text.get(1..).unwrap_or_default();
    (name.len() > 1 || name == "_") && Token::new(TokenKind::Ident, Symbol::new(name), lifetime.edition, 0).is_keyword()
}
