//! Moving over tokens, groups and lists, and recording mistakes.

use std::ops::Range;

use super::{Mistake, Parsed, Parser, Rule, Stop};
use crate::scan::Scanner;
use crate::{Delimiter, Fragment, Symbol, Token, TokenKind, sym};

/// Indices of tokens.
pub(super) type Span = Range<usize>;

/// Deeper code is left to the parser that builds the tree, which can grow its stack.
const DEPTH_LIMIT: u32 = 256;

impl<'t> Parser<'t> {
    pub fn position(&self) -> usize {
        self.at.position
    }

    pub fn go_to(&mut self, position: usize) {
        self.at.position = position;
    }

    /// Passes an operator, a group or any other token.
    pub fn bump(&mut self) {
        self.at.token_tree();
    }

    pub fn ahead(&self) -> Scanner<'t> {
        self.at.after()
    }

    pub fn at_end(&self) -> bool {
        self.at.peek().is_none()
    }

    pub fn is(&self, operator: &str) -> bool {
        self.at.operator() == operator
    }

    pub fn eat(&mut self, operator: &str) -> bool {
        self.at.eat_operator(operator)
    }

    /// Takes it off the front of a longer operator too.
    pub fn eat_character(&mut self, character: u8) -> bool {
        self.at.eat(TokenKind::Punct(character))
    }

    pub fn is_word(&self, word: Symbol) -> bool {
        self.at.word() == word
    }

    pub fn eat_word(&mut self, word: Symbol) -> bool {
        self.at.eat_word(word)
    }

    /// Passes the word, and gives its place.
    pub fn take_word(&mut self, word: Symbol) -> Option<Span> {
        let place = self.here();
        self.eat_word(word).then_some(place)
    }

    pub fn opens(&self, delimiter: Delimiter) -> bool {
        self.at.at(TokenKind::Open(delimiter))
    }

    pub fn previous(&self) -> Option<&'t Token> {
        self.tokens.get(self.position().checked_sub(1)?)
    }

    /// The next token. After the last, rustc marks the last.
    pub fn here(&self) -> Span {
        let start = self.position().min(self.tokens.len().saturating_sub(1));
        match self.at.fragment() {
            Some(_) => start..self.ahead().position,
            None => start..start + self.at.operator().len().max(1),
        }
    }

    /// As [`Self::here`], but a fragment is marked at the `$name` that put it there, and not at what it holds.
    pub fn token(&self) -> Span {
        if self.at.fragment().is_some() { self.position()..self.position() + 1 } else { self.here() }
    }

    pub fn since(&self, start: usize) -> Span {
        start..self.position()
    }

    /// The empty place after the last token.
    pub fn gap(&self) -> Span {
        self.since(self.position())
    }

    pub fn report(&mut self, rule: Rule, span: Span) {
        self.report_about(rule, span, "");
    }

    pub fn report_about(&mut self, rule: Rule, span: Span, subject: &str) {
        let end = span.end.min(self.tokens.len());
        self.report_bytes(Mistake::new(rule, subject), crate::tree::byte_range(self.tokens, span.start.min(end)..end));
    }

    pub fn report_bytes(&mut self, mistake: Mistake, bytes: Range<u32>) {
        if !self.in_nested_item || mistake.rule.stage().is_before_expansion() {
            self.mistakes.push((mistake, bytes));
        }
    }

    pub fn fail<T>(&mut self, rule: Rule, span: Span) -> Parsed<T> {
        self.fail_about(rule, span, "")
    }

    pub fn fail_about<T>(&mut self, rule: Rule, span: Span, subject: &str) -> Parsed<T> {
        self.report_about(rule, span, subject);
        self.stop()
    }

    /// Makes the last mistake a fatal one.
    pub fn stop<T>(&mut self) -> Parsed<T> {
        if let Some((last, _)) = self.mistakes.last_mut() {
            last.is_fatal = true;
        }
        Err(Stop)
    }

    pub fn report_expected(&mut self, what: &str, span: Span) {
        self.report_about(Rule::Expected, span, &format!("{what}, found {}", self.found()));
    }

    pub fn expected<T>(&mut self, what: &str) -> Parsed<T> {
        self.report_expected(what, self.token());
        self.stop()
    }

    pub fn expect(&mut self, operator: &str) -> Parsed {
        if self.eat(operator) { Ok(()) } else { self.expected(&format!("`{operator}`")) }
    }

    /// The next token, as a message names it.
    pub fn found(&self) -> String {
        let Some(token) = self.tokens.get(self.position()) else { return "the end of the input".to_owned() };
        match token.kind {
            TokenKind::Punct(_) => format!("`{}`", self.at.operator()),
            TokenKind::Doc { .. } => "a doc comment".to_owned(),
            TokenKind::Open(Delimiter::Invisible(_)) => "a metavariable".to_owned(),
            TokenKind::Close(Delimiter::Invisible(_)) => "the end of a metavariable".to_owned(),
            _ if token.is_keyword() && !token.is_word(sym::UNDERSCORE) => format!("keyword `{}`", token.text()),
            _ => format!("`{}`", token.text()),
        }
    }

    pub fn semicolon(&mut self) -> Parsed {
        if self.eat(";") { Ok(()) } else { self.missing_semicolon("`;`") }
    }

    /// Goes on as if it were there, if a line ends here and the next reads well without this one.
    pub fn missing_semicolon(&mut self, what: &str) -> Parsed {
        let is_mistyped = matches!(self.at.operator(), "," | ":");
        let next = if is_mistyped { self.ahead() } else { self.at };
        if !self.starts_line() || !self.can_start_afresh(next) {
            return self.expected(what);
        }
        self.report_expected("`;`", if is_mistyped { self.here() } else { self.gap() });
        self.go_to(next.position);
        Ok(())
    }

    /// Whether a statement or an item may start there, without attributes, or its block ends there.
    fn can_start_afresh(&self, at: Scanner<'_>) -> bool {
        use sym::*;
        match self.tokens.get(at.position).map(|token| token.kind) {
            Some(TokenKind::Close(delimiter)) => delimiter == Delimiter::Brace,
            Some(TokenKind::Doc { .. } | TokenKind::Punct(b'#')) | None => false,
            _ => {
                let items = [CONST, ENUM, EXTERN, FN, IMPL, MACRO, MOD, PUB, STATIC, STRUCT, TRAIT, TYPE, USE];
                at.at_expression() || items.contains(&at.word())
            }
        }
    }

    fn starts_line(&self) -> bool {
        let (Some(text), Some(previous), Some(next)) = (self.text, self.previous(), self.tokens.get(self.position()))
        else {
            return false;
        };
        text.get(previous.start as usize..next.start as usize).is_some_and(|between| between.contains('\n'))
    }

    /// A keyword is reported, and then taken for a name.
    pub fn name(&mut self) -> Parsed<Span> {
        let place = self.here();
        if !self.at.at_word() {
            if self.previous().is_some_and(|token| matches!(token.kind, TokenKind::Doc { .. })) {
                self.report_last_line(Rule::DanglingDoc, "", self.position() - 1);
                return self.stop();
            }
            return self.expected("identifier");
        }
        if self.at.keyword() != sym::EMPTY {
            self.report_expected("identifier", place.clone());
        }
        self.bump();
        Ok(place)
    }

    pub fn name_or_underscore(&mut self) -> Parsed<Span> {
        self.take_word(sym::UNDERSCORE).map_or_else(|| self.name(), Ok)
    }

    /// Parses all that the next group holds. Whatever comes of that, the group is passed.
    pub fn inside<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let after = self.at.next().position;
        self.at.position += 1;
        let parsed = self.deeper(parse).and_then(|parsed| match self.tokens.get(after - 1) {
            Some(closer) if !self.at_end() && closer.is_invisible() => self.expected("the end of the metavariable"),
            Some(closer) if !self.at_end() => self.expected(&format!("`{}`", closer.text())),
            _ => Ok(parsed),
        });
        self.go_to(after);
        parsed
    }

    /// As [`Self::inside`], for a group after which rustc goes on despite a mistake.
    pub fn recovering(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) {
        let _ = self.inside(parse);
    }

    pub fn expect_open(&mut self, delimiter: Delimiter) -> Parsed {
        match delimiter {
            _ if self.opens(delimiter) => Ok(()),
            Delimiter::Paren => self.expected("`(`"),
            Delimiter::Bracket => self.expected("`[`"),
            _ => self.expected("`{`"),
        }
    }

    pub fn at_fragment(&self, fragment: Fragment) -> bool {
        self.at.fragment() == Some(fragment)
    }

    /// Elements and commas up to the end of the group.
    pub fn list(&mut self, mut element: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        if !self.at_end() {
            element(self)?;
        }
        let mut closer = None;
        while !self.at_end() {
            if self.eat(",") {
                if !self.at_end() {
                    element(self)?;
                }
                continue;
            }
            let closer = closer.get_or_insert_with(|| self.closer());
            self.report_expected(&format!("`,` or `{closer}`"), self.token());
            let _ = self.eat(".") || self.eat(";");
            if self.attempt(&mut element).is_none() {
                return self.stop();
            }
        }
        Ok(())
    }

    fn closer(&self) -> String {
        let mut end = self.at;
        while end.bump().is_some() {}
        self.tokens.get(end.position).map(|closer| closer.text().into_owned()).unwrap_or_default()
    }

    pub fn skip_to_comma(&mut self) {
        while !self.at_end() && !self.is(",") {
            self.bump();
        }
    }

    /// Leaves no trace if it fails.
    pub fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let (start, known) = (self.position(), self.mistakes.len());
        let parsed = parse(self).ok().filter(|_| !self.mistakes[known..].iter().any(|(mistake, _)| mistake.is_fatal));
        if parsed.is_none() {
            self.go_back(start, known);
        }
        parsed
    }

    /// Forgets all but the first `known` mistakes.
    pub fn go_back(&mut self, position: usize, known: usize) {
        self.go_to(position);
        self.mistakes.truncate(known);
        self.attempts_left = self.attempts_left.saturating_sub(1);
        self.has_given_up |= self.attempts_left == 0;
    }

    /// Every cycle of calls passes through here.
    pub fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.has_given_up |= self.depth >= DEPTH_LIMIT;
        if self.has_given_up {
            return Err(Stop);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
