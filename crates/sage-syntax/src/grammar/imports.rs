//! `use` and `extern crate`.

use super::{Parsed, Parser, PathPlace};
use crate::{Delimiter, sym};

impl Parser<'_> {
    pub fn import(&mut self) -> Parsed {
        self.bump();
        self.use_tree()?;
        self.semicolon()
    }

    fn use_tree(&mut self) -> Parsed {
        if self.at.at_use_group_or_glob() {
            self.eat("::");
        } else if !self.is("*") && !self.opens(Delimiter::Brace) {
            self.path(PathPlace::Module)?;
            if !self.eat("::") {
                return self.alias();
            }
        }
        if self.eat("*") {
            return Ok(());
        }
        self.expect_open(Delimiter::Brace)?;
        self.inside(|parser| parser.list(Self::use_tree))
    }

    fn alias(&mut self) -> Parsed {
        if self.eat_word(sym::AS) { self.name_or_underscore().map(drop) } else { Ok(()) }
    }

    pub fn extern_crate(&mut self) -> Parsed {
        self.at.position += 2;
        if !self.eat_word(sym::SELF) {
            self.name()?;
        }
        self.alias()?;
        self.semicolon()
    }
}
