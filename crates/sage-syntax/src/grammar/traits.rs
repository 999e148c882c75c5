//! Traits and impls.

use super::cursor::Span;
use super::items::Head;
use super::types::TypeForm;
use super::{Holder, Parsed, Parser, Rule};
use crate::sym;

/// The one or two types between an impl's generics and its where-clause.
struct ImplTypes {
    /// With a `!` before it.
    first: Span,
    first_form: TypeForm,
    is_negative: bool,
    link: Link,
}

/// What stands after the first type.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Link {
    Nothing,
    For,
    /// A second type, with no `for` between them.
    Adjacent,
}

impl Parser<'_> {
    pub fn trait_item(&mut self, head: &Head) -> Parsed {
        self.eat_word(sym::UNSAFE);
        if self.eat_word(sym::AUTO) {
            self.report_about(Rule::Unstable, self.since(head.start), "an auto trait");
        }
        if !self.eat_word(sym::TRAIT) {
            return self.expected("`trait`");
        }
        self.name()?;
        self.generics()?;
        if self.eat(":") {
            self.plain_bounds()?;
        } else if self.eat("=") {
            self.plain_bounds()?;
            self.where_clause()?;
            self.report_about(Rule::Unstable, self.since(head.start), "a trait alias");
            return self.semicolon();
        }
        self.where_clause()?;
        self.members(Holder::Trait)
    }

    pub fn impl_item(&mut self, head: &Head) -> Parsed {
        let is_unsafe = self.eat_word(sym::UNSAFE);
        self.bump();
        if self.at.at_generic_parameters() {
            self.generics()?;
        }
        let types = self.impl_types()?;
        self.where_clause()?;
        if types.link == Link::Nothing {
            self.members(Holder::InherentImpl)?;
            self.check_inherent_impl(head, types, is_unsafe);
            return Ok(());
        }
        self.members(Holder::TraitImpl)?;
        self.check_trait_impl(types, is_unsafe)
    }

    fn impl_types(&mut self) -> Parsed<ImplTypes> {
        match self.at.word() {
            sym::FOR if self.ahead().operator() != "<" => return self.fail(Rule::MissingTrait, self.gap()),
            sym::CONST => {
                self.report_about(Rule::UnstableSyntax, self.here(), "a const trait impl");
                self.bump();
            }
            _ => {}
        }
        let start = self.position();
        // A lone `!` is the never type.
        let is_negative = self.ahead().at_type() && self.eat("!");
        let mut types = ImplTypes { first_form: self.ty()?, first: self.since(start), is_negative, link: Link::For };
        if !self.eat_word(sym::FOR) {
            types.link = if self.at.at_type() { Link::Adjacent } else { Link::Nothing };
        }
        if types.link != Link::Nothing {
            self.ty()?;
        }
        Ok(types)
    }

    fn check_inherent_impl(&mut self, head: &Head, types: ImplTypes, is_unsafe: bool) {
        if types.is_negative {
            self.report_about(Rule::QualifiedInherentImpl, types.first, "negative");
        } else if is_unsafe {
            self.report(Rule::UnsafeInherentImpl, types.first);
        } else if head.default.is_some() {
            self.report_about(Rule::QualifiedInherentImpl, types.first, "default");
        }
    }

    fn check_trait_impl(&mut self, types: ImplTypes, is_unsafe: bool) -> Parsed {
        let ImplTypes { first, first_form, is_negative, link } = types;
        if link == Link::Adjacent {
            self.report(Rule::MissingFor, first.end..first.end);
        }
        if first_form != TypeForm::Path {
            return self.fail(Rule::TypeAsTrait, first);
        }
        if is_negative {
            self.report_about(Rule::Unstable, first.clone(), "a negative impl");
            if is_unsafe {
                self.report(Rule::UnsafeNegativeImpl, first);
            }
        }
        Ok(())
    }
}
