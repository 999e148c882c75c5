//! The fields of a struct literal.

use super::{Parsed, Parser, Rule};

impl Parser<'_> {
    /// Whether the braces start as no block can.
    pub fn at_field_values(&self) -> bool {
        let first = self.at.first_inside();
        first.at_word() && matches!(first.after().operator(), "," | ":")
    }

    pub fn field_values(&mut self) -> Parsed {
        while !self.at_end() {
            if self.eat("..") {
                let start = self.position();
                if self.at_end() {
                    self.report(Rule::MissingBase, self.gap());
                } else {
                    self.expression()?;
                }
                return if self.is(",") { self.fail(Rule::CommaAfterBase, self.since(start)) } else { Ok(()) };
            }
            if self.field_value().is_err() {
                self.skip_to_comma();
            } else if !self.at_end() && !self.is(",") {
                let _ = self.expected::<()>("`,` or `}`");
                self.skip_to_comma();
            }
            self.eat(",");
        }
        Ok(())
    }

    fn field_value(&mut self) -> Parsed {
        self.outer_attributes()?;
        if !matches!(self.ahead().operator(), ":" | "=") {
            return self.name().map(drop);
        }
        self.field_name_or_index()?;
        self.expect(":")?;
        self.expression().map(drop)
    }
}
