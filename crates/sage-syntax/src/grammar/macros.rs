//! The rules of a `macro_rules!`: their form, and what may follow each fragment.

use rustc_hash::FxHashSet;

use super::cursor::Span;
use super::{Parsed, Parser, Rule};
use crate::mbe::Specifier;
use crate::scan::Scanner;
use crate::{Delimiter, Mark, Symbol, TokenKind, sym};

/// A run of optional parts lets each be followed by all the later ones. Only so many of the nearest are looked at.
const FOLLOWER_LIMIT: usize = 32;

/// A part of a matcher.
struct Part {
    span: Span,
    kind: PartKind,
}

enum PartKind {
    Token,
    Variable(Specifier),
    Group(Vec<Part>),
    Repetition { parts: Vec<Part>, separator: Option<Box<Part>>, is_optional: bool },
}

/// The variables that a matcher has bound so far. The right side of a rule binds none.
type Bound<'a> = Option<&'a mut FxHashSet<(Symbol, Mark)>>;

impl Parser<'_> {
    /// `rules` is where their group opens.
    pub fn check_rules(&mut self, rules: usize, item: Span) {
        let end = self.position();
        self.go_to(rules);
        if self.at.first_inside().peek().is_none() {
            self.report(Rule::NoRules, item);
        }
        self.recovering(Self::rules);
        self.go_to(end);
    }

    pub fn rules(&mut self) -> Parsed {
        while !self.at_end() {
            self.rule()?;
            if !self.at_end() && !self.eat(";") {
                return self.malformed("`;`");
            }
        }
        Ok(())
    }

    fn malformed<T>(&mut self, expected: &str) -> Parsed<T> {
        let place = if self.at_end() { self.gap() } else { self.here() };
        self.fail_about(Rule::MalformedRule, place, expected)
    }

    fn rule(&mut self) -> Parsed {
        let matcher = self.side(Some(&mut FxHashSet::default()))?;
        if !self.report_empty_repetition(&matcher) {
            self.check_follows(&matcher, Vec::new());
        }
        if !self.eat("=>") {
            return self.malformed("`=>`");
        }
        self.side(None).map(drop)
    }

    fn side(&mut self, bound: Bound<'_>) -> Parsed<Vec<Part>> {
        if !matches!(self.at.kind(), Some(TokenKind::Open(_))) {
            return self.malformed("delimiters around each side");
        }
        self.parts(bound)
    }

    /// Of the group that opens here.
    fn parts(&mut self, mut bound: Bound<'_>) -> Parsed<Vec<Part>> {
        self.inside(|parser| {
            let mut parts = Vec::new();
            while let Some(kind) = parser.at.kind() {
                let start = parser.position();
                let kind = match kind {
                    TokenKind::Punct(b'$') => parser.after_dollar(bound.as_deref_mut())?,
                    TokenKind::Open(_) => PartKind::Group(parser.parts(bound.as_deref_mut())?),
                    _ => {
                        parser.bump();
                        PartKind::Token
                    }
                };
                if bound.is_some() && !parser.is_doc(&parser.since(start)) {
                    parts.push(Part { span: parser.since(start), kind });
                }
            }
            Ok(parts)
        })
    }

    fn after_dollar(&mut self, bound: Bound<'_>) -> Parsed<PartKind> {
        let start = self.position();
        self.bump();
        if self.opens(Delimiter::Paren) {
            return self.repetition(bound);
        }
        let Some(name) = self.at.peek() else { return Ok(PartKind::Token) };
        if self.is("$") || self.opens(Delimiter::Brace) && bound.is_none() {
            self.report_about(Rule::Unstable, self.here(), "a metavariable expression");
        } else if name.ident().is_none() && name.kind != TokenKind::DollarCrate {
            return self.malformed("an identifier or `(` after `$`");
        }
        self.bump();
        let (Some(bound), Some(symbol)) = (bound, name.ident().filter(|_| !name.is_word(sym::CRATE))) else {
            return Ok(PartKind::Token);
        };
        let has_colon = self.eat(":");
        let Some(written) = self.at.peek().filter(|_| has_colon && self.at.at_word()) else {
            self.report(Rule::MissingSpecifier, self.since(start));
            return Ok(PartKind::Token);
        };
        self.bump();
        if !bound.insert((symbol, name.mark)) {
            self.report(Rule::RepeatedVariable, self.since(start));
        }
        let specifier = Specifier::named(written);
        if specifier.is_none() {
            self.report_about(Rule::UnknownSpecifier, self.since(start), &written.text());
        }
        Ok(PartKind::Variable(specifier.unwrap_or(Specifier::TokenTree)))
    }

    fn repetition(&mut self, bound: Bound<'_>) -> Parsed<PartKind> {
        let is_operator = |parser: &Self| matches!(parser.at.operator(), "*" | "+" | "?");
        let group = self.position();
        let parts = self.parts(bound)?;
        let mut separator = None;
        if self.at_end() {
            return self.fail_about(Rule::MalformedRule, self.since(group), "one of `*`, `+` or `?`");
        }
        if !is_operator(self) && !matches!(self.at.kind(), Some(TokenKind::Open(_))) {
            let span = self.here();
            self.bump();
            if self.is("?") {
                self.report(Rule::SeparatedOption, span.clone());
            }
            separator = Some(Box::new(Part { span, kind: PartKind::Token }));
        }
        if !is_operator(self) {
            return self.malformed("one of `*`, `+` or `?`");
        }
        let is_optional = !self.is("+");
        self.bump();
        Ok(PartKind::Repetition { parts, separator, is_optional })
    }

    /// Reports the first repetition that could go round without taking a token, and returns whether there is one.
    fn report_empty_repetition(&mut self, parts: &[Part]) -> bool {
        let may_be_empty = |part: &Part| {
            matches!(
                part.kind,
                PartKind::Variable(Specifier::Visibility) | PartKind::Repetition { is_optional: true, .. }
            )
        };
        parts.iter().any(|part| match &part.kind {
            PartKind::Repetition { parts, separator: None, .. } if parts.iter().all(may_be_empty) => {
                self.report(Rule::EmptyRepetition, part.span.start + 1..part.span.end - 1);
                true
            }
            PartKind::Repetition { parts, .. } | PartKind::Group(parts) => self.report_empty_repetition(parts),
            PartKind::Token | PartKind::Variable(_) => false,
        })
    }

    /// `next` has what may come first after the parts.
    fn check_follows<'p>(&mut self, parts: &'p [Part], mut next: Vec<&'p Part>) {
        for part in parts.iter().rev() {
            match &part.kind {
                PartKind::Token => {}
                PartKind::Group(parts) => self.check_follows(parts, Vec::new()),
                PartKind::Repetition { parts, separator, .. } => {
                    let nearest = &next[next.len().saturating_sub(FOLLOWER_LIMIT)..];
                    self.check_follows(parts, nearest.iter().copied().chain(separator.as_deref()).collect());
                }
                PartKind::Variable(specifier) => {
                    let name = self.tokens[part.span.end - 1].symbol().as_str();
                    let is_refused = |it: &&Part| !may_follow(*specifier, it, Scanner::new(self.tokens, it.span.start));
                    for follower in next.iter().rev().take(FOLLOWER_LIMIT).copied().filter(is_refused) {
                        self.report_about(Rule::CannotFollow, follower.span.clone(), name);
                    }
                }
            }
            let mut first = Vec::new();
            if !add_first(std::slice::from_ref(part), &mut first) {
                next.clear();
            }
            next.append(&mut first);
        }
    }
}

/// Adds what the parts may start with, and returns whether they may match nothing.
fn add_first<'p>(parts: &'p [Part], first: &mut Vec<&'p Part>) -> bool {
    parts.iter().all(|part| {
        let PartKind::Repetition { parts, separator, is_optional } = &part.kind else {
            first.push(part);
            return false;
        };
        let may_be_empty = add_first(parts, first);
        if may_be_empty {
            first.extend(separator.as_deref());
        }
        may_be_empty || *is_optional
    })
}

/// `at` is where the follower starts.
fn may_follow(specifier: Specifier, follower: &Part, at: Scanner<'_>) -> bool {
    use Specifier::*;
    let variable = if let PartKind::Variable(next) = follower.kind { Some(next) } else { None };
    let (operator, word) = (at.operator(), at.word());
    match specifier {
        Expr | Expr2021 | Statement => matches!(operator, "=>" | "," | ";"),
        Pattern | PatternParameter => {
            matches!(operator, "=>" | "," | "=")
                || matches!(word, sym::IF | sym::IN)
                || operator == "|" && specifier == PatternParameter
        }
        Path | Type => {
            matches!(operator, "," | "=>" | ":" | "=" | ">" | ">>" | ";" | "|")
                || matches!(word, sym::AS | sym::WHERE)
                || matches!(at.kind(), Some(TokenKind::Open(Delimiter::Brace | Delimiter::Bracket)))
                || variable == Some(Block)
        }
        Visibility => {
            operator == ","
                || at.at_word() && word != sym::PRIV
                || at.at_type()
                || matches!(variable, Some(Ident | Type | Path))
        }
        _ => true,
    }
}
