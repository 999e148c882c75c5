//! `pub` and its restrictions.

use super::cursor::Span;
use super::{Parsed, Parser, PathPlace, Rule};
use crate::{Delimiter, Fragment, sym};

impl Parser<'_> {
    /// `before_type` if parentheses after `pub` may be a tuple type.
    pub fn visibility(&mut self, before_type: bool) -> Parsed<Option<Span>> {
        if self.at_fragment(Fragment::Visibility) {
            return self.inside(|parser| parser.visibility(false));
        }
        let start = self.position();
        if !self.eat_word(sym::PUB) {
            return Ok(None);
        }
        if self.opens(Delimiter::Paren) {
            let first = self.at.first_inside();
            if first.word() == sym::IN {
                self.inside(|parser| {
                    parser.bump();
                    parser.path(PathPlace::Module)
                })?;
            } else if matches!(first.word(), sym::CRATE | sym::SELF | sym::SUPER) && first.after().peek().is_none() {
                self.bump();
            } else if !before_type {
                self.inside(|parser| parser.path(PathPlace::Module))?;
                self.report(Rule::BadRestriction, first.position..self.position() - 1);
            }
        }
        Ok(Some(self.since(start)))
    }

    pub fn refuse_visibility(&mut self, visibility: Option<Span>) {
        if let Some(visibility) = visibility {
            self.report(Rule::NeedlessVisibility, visibility);
        }
    }
}
