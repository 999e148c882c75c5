//! Structs, unions and enums, with their fields and variants.

use super::items::Head;
use super::{Parsed, Parser, Rule};
use crate::{Delimiter, TokenKind, sym};

#[derive(Copy, Clone, PartialEq, Eq)]
enum Owner {
    Struct,
    Variant,
}

impl Parser<'_> {
    pub fn struct_item(&mut self) -> Parsed {
        self.keyword_name_and_generics()?;
        if self.opens(Delimiter::Paren) {
            self.tuple_fields(Owner::Struct)?;
            self.where_clause()?;
            return self.semicolon();
        }
        if let Some(clause) = self.where_clause()?
            && self.opens(Delimiter::Paren)
        {
            return self.fail(Rule::WhereBeforeTuple, clause);
        }
        if self.opens(Delimiter::Brace) {
            self.record_fields(Owner::Struct);
        } else if !self.eat(";") {
            return self.expected("`where`, `{`, `(`, or `;` after struct name");
        }
        Ok(())
    }

    pub fn union_item(&mut self, head: &Head) -> Parsed {
        self.keyword_name_and_generics()?;
        self.where_clause()?;
        self.expect_open(Delimiter::Brace)?;
        let is_empty = self.at.first_inside().peek().is_none();
        self.record_fields(Owner::Struct);
        if is_empty {
            self.report(Rule::EmptyUnion, self.since(head.start));
        }
        Ok(())
    }

    pub fn enum_item(&mut self) -> Parsed {
        self.keyword_name_and_generics()?;
        self.where_clause()?;
        self.expect_open(Delimiter::Brace)?;
        self.inside(|parser| parser.list(Self::variant))
    }

    fn keyword_name_and_generics(&mut self) -> Parsed {
        self.bump();
        self.name()?;
        self.generics().map(drop)
    }

    fn variant(&mut self) -> Parsed {
        self.outer_attributes()?;
        let visibility = self.visibility(false)?;
        self.refuse_visibility(visibility);
        self.field_name()?;
        if self.opens(Delimiter::Brace) {
            self.record_fields(Owner::Variant);
        } else if self.opens(Delimiter::Paren) {
            // rustc goes on with the next variant.
            let _ = self.tuple_fields(Owner::Variant);
        }
        if self.eat("=") {
            self.expression()?;
        }
        Ok(())
    }

    fn tuple_fields(&mut self, owner: Owner) -> Parsed {
        self.inside(|parser| {
            parser.list(|parser| {
                parser.field_start(owner, true)?;
                parser.ty().map(drop)
            })
        })
    }

    fn record_fields(&mut self, owner: Owner) {
        self.recovering(|parser| {
            while !parser.at_end() {
                parser.field_start(owner, false)?;
                parser.field_name()?;
                parser.expect(":")?;
                parser.ty()?;
                if parser.is("=") {
                    let start = parser.position();
                    parser.bump();
                    parser.expression()?;
                    parser.report_about(Rule::UnstableSyntax, parser.since(start), "a default value on a field");
                }
                parser.field_end()?;
            }
            Ok(())
        });
    }

    fn field_start(&mut self, owner: Owner, before_type: bool) -> Parsed {
        self.outer_attributes()?;
        let visibility = self.visibility(before_type)?;
        if owner == Owner::Variant {
            self.refuse_visibility(visibility);
        }
        Ok(())
    }

    fn field_name(&mut self) -> Parsed {
        match self.at.keyword() {
            sym::EMPTY => {}
            sym::LET if self.ahead().at_name() => {
                self.report_expected("identifier", self.here());
                self.bump();
            }
            _ => return self.expected("identifier"),
        }
        self.name().map(drop)
    }

    fn field_end(&mut self) -> Parsed {
        match self.at.kind() {
            None => {}
            Some(TokenKind::Punct(b',')) => self.bump(),
            Some(TokenKind::Punct(b';')) => return self.expected("`,`"),
            Some(TokenKind::Doc { .. }) => {
                self.report(Rule::DanglingDoc, self.here());
                self.bump();
                if !self.eat(",") && !self.at_end() {
                    return self.stop();
                }
            }
            _ => {
                self.report_expected("`,` or `}`", self.gap());
                if !self.at.at_word() && !self.is("#") {
                    return self.stop();
                }
            }
        }
        Ok(())
    }
}
