//! Definitions and calls of macros among items.

use super::items::Head;
use super::{Parsed, Parser, PathPlace, Rule};
use crate::{Delimiter, TokenKind};

impl Parser<'_> {
    pub fn macro_item(&mut self, head: &Head) -> Parsed {
        self.bump();
        self.name()?;
        self.at.eat(TokenKind::Open(Delimiter::Paren));
        self.expect_open(Delimiter::Brace)?;
        self.bump();
        self.report_about(Rule::Unstable, self.since(head.start), "`macro`");
        Ok(())
    }

    pub fn macro_rules(&mut self, head: &Head) -> Parsed {
        self.at.position += 2;
        self.name()?;
        let rules = self.position();
        self.item_macro_input(head)?;
        if !self.in_nested_item {
            self.check_rules(rules, self.since(head.start));
        }
        Ok(())
    }

    pub fn item_call(&mut self, head: &Head) -> Parsed {
        self.path(PathPlace::Module)?;
        if !self.eat("!") {
            return self.expected("`!` or `::`");
        }
        self.item_macro_input(head)
    }

    fn item_macro_input(&mut self, head: &Head) -> Parsed {
        let (start, is_braced) = (self.position(), self.opens(Delimiter::Brace));
        self.macro_input()?;
        if !is_braced && !self.eat(";") {
            self.report(Rule::MacroWithoutSemicolon, self.since(start));
        }
        if let Some(visibility) = head.visibility.clone() {
            self.report(Rule::VisibleMacro, visibility);
        }
        Ok(())
    }

    pub fn macro_input(&mut self) -> Parsed {
        if !self.at.at_visible_group() {
            return self.expected("one of `(`, `[` or `{`");
        }
        self.bump();
        Ok(())
    }
}
