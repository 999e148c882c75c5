//! Type aliases, constants and statics.

use super::items::Head;
use super::{Holder, Parsed, Parser, Rule};
use crate::sym;

impl Parser<'_> {
    pub fn type_alias(&mut self, head: &Head) -> Parsed {
        self.bump();
        self.name()?;
        self.generics()?;
        if self.eat(":") {
            let start = self.position();
            self.plain_bounds()?;
            if head.holder != Holder::Trait && self.position() > start {
                self.report(Rule::NeedlessBounds, self.since(start));
            }
        }
        self.where_clause()?;
        let has_type = self.eat("=");
        if has_type {
            self.ty()?;
        }
        if let Some(clause) = self.where_clause()?.filter(|_| head.holder == Holder::Module) {
            self.report(Rule::WhereAfterAlias, clause);
        }
        self.semicolon()?;
        match head.holder {
            Holder::Trait if has_type => {
                self.report_about(Rule::Unstable, self.since(head.start), "a default for an associated type");
            }
            Holder::InherentImpl if has_type => {
                self.report_about(Rule::Unstable, self.since(head.start), "an associated type outside a trait");
            }
            Holder::ExternBlock { .. } => self.report_about(Rule::Unstable, self.since(head.start), "an extern type"),
            _ => self.check_body(head, has_type, "type alias"),
        }
        Ok(())
    }

    pub fn const_item(&mut self, head: &Head) -> Parsed {
        self.bump();
        if let Some(qualifier) = self.take_word(sym::MUT) {
            self.report(Rule::MutableConst, qualifier);
        }
        if let Holder::ExternBlock { .. } = head.holder {
            self.report(Rule::ForeignConst, self.here());
        } else if self.is_word(sym::UNDERSCORE) && head.holder != Holder::Module {
            self.report(Rule::UnnamedConst, self.here());
        }
        self.name_or_underscore()?;
        let has_value = self.type_and_value("const")?;
        self.check_body(head, has_value, "constant");
        Ok(())
    }

    pub fn static_item(&mut self, head: &Head) -> Parsed {
        let safety = self.at.word();
        let has_safety = self.eat_word(sym::UNSAFE) || self.eat_word(sym::SAFE);
        self.bump();
        self.eat_word(sym::MUT);
        let name = self.name()?;
        let has_value = self.type_and_value("static")?;
        if let Holder::ExternBlock { is_unsafe, .. } = head.holder {
            self.check_foreign(name, has_value, "`static`");
            if has_safety && !is_unsafe {
                self.report(Rule::SafetyInPlainBlock, self.since(head.start));
            }
        } else if has_safety {
            self.report_about(Rule::SafetyOutsideBlock, self.since(head.start), safety.as_str());
        }
        self.check_body(head, has_value, "static item");
        Ok(())
    }

    /// Returns whether there is a value.
    fn type_and_value(&mut self, keyword: &str) -> Parsed<bool> {
        let has_colon = self.eat(":");
        if self.is("=") || self.is(";") {
            self.report_about(Rule::MissingType, self.gap(), keyword);
        } else if has_colon {
            self.ty()?;
        } else {
            return self.expected("`:`");
        }
        let has_value = self.eat("=");
        if has_value {
            self.expression()?;
        }
        self.semicolon().map(|()| has_value)
    }
}
