//! The form of attributes and doc comments, and where they may stand. What they mean is not looked at.

use std::ops::Range;

use super::cursor::Span;
use super::paths::PathPlace;
use super::{Mistake, Parsed, Parser, Rule};
use crate::{Delimiter, Fragment, Token, TokenKind, sym};

impl Parser<'_> {
    /// Returns the place of the last one.
    pub fn outer_attributes(&mut self) -> Parsed<Option<Span>> {
        let mut last = None;
        loop {
            let start = self.position();
            match self.at.kind() {
                Some(TokenKind::Doc { inner }) => {
                    if inner {
                        self.report_each_line(Rule::InnerDoc, start);
                    }
                    self.bump();
                }
                Some(TokenKind::Punct(b'#')) => {
                    self.bump();
                    let is_inner = self.eat("!");
                    self.attribute_brackets()?;
                    if is_inner {
                        self.report(Rule::InnerAttribute, self.since(start));
                    }
                }
                _ => return Ok(last),
            }
            last = Some(self.since(start));
        }
    }

    pub fn inner_attributes(&mut self) -> Parsed {
        loop {
            if self.is("#") && self.ahead().operator() == "!" {
                self.at.position += 2;
                self.attribute_brackets()?;
            } else if !self.at.eat(TokenKind::Doc { inner: true }) {
                return Ok(());
            }
        }
    }

    /// `place` is in the plural.
    pub fn refuse_attributes(&mut self, place: &str) -> Parsed {
        let start = self.position();
        if self.outer_attributes()?.is_some() {
            self.report_about(Rule::MisplacedAttribute, self.since(start), place);
        }
        Ok(())
    }

    fn attribute_brackets(&mut self) -> Parsed {
        self.expect_open(Delimiter::Bracket)?;
        self.inside(Self::meta)
    }

    fn meta(&mut self) -> Parsed {
        if self.at_fragment(Fragment::Meta) {
            return self.inside(Self::meta);
        }
        if self.eat_word(sym::UNSAFE) {
            self.expect_open(Delimiter::Paren)?;
            return self.inside(Self::meta);
        }
        self.path(PathPlace::Module)?;
        if self.at.at_visible_group() {
            self.bump();
        } else if self.eat("=") {
            self.expression()?;
        }
        Ok(())
    }

    pub fn is_doc(&self, attribute: &Span) -> bool {
        matches!(self.tokens[attribute.start].kind, TokenKind::Doc { .. })
    }

    /// To rustc, each line of a run of doc comments is an attribute.
    pub fn report_each_line(&mut self, rule: Rule, doc: usize) {
        for line in lines(&self.tokens[doc]) {
            self.report_bytes(Mistake::new(rule, ""), line);
        }
    }

    pub fn report_last_line(&mut self, rule: Rule, subject: &str, doc: usize) {
        if let Some(line) = lines(&self.tokens[doc]).pop() {
            self.report_bytes(Mistake::new(rule, subject), line);
        }
    }
}

fn lines(doc: &Token) -> Vec<Range<u32>> {
    let text = doc.text();
    let (mut lines, mut start) = (Vec::new(), doc.start);
    for line in text.split_inclusive(|character| character == '\n' && text.starts_with("//")) {
        let indent = (line.len() - line.trim_start().len()) as u32;
        if !line.trim().is_empty() {
            lines.push(start + indent..start + line.trim_end().len() as u32);
        }
        start += line.len() as u32;
    }
    lines
}
