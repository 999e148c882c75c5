//! Paths and generic arguments.

use super::types::{Plus, TypeForm};
use super::{Parsed, Parser, Rule};
use crate::{Delimiter, Fragment, TokenKind, sym};

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum PathStyle {
    /// `a<T>::B(C)`
    Type,
    /// `a::<T>::b`
    Expression,
    /// `a::b`
    Module,
}

impl Parser<'_> {
    /// Any path. Returns whether it starts with `<T>::` or `<T as Trait>::`.
    pub fn qualified_path(&mut self, style: PathStyle) -> Parsed<bool> {
        if !self.eat_character(b'<') {
            return self.path(style).map(|()| false);
        }
        self.ty()?;
        if self.eat_word(sym::AS) {
            self.path(PathStyle::Type)?;
        }
        if !self.eat_character(b'>') {
            return self.expected("`as` or `>`");
        }
        self.expect("::")?;
        self.segments(style).map(|()| true)
    }

    pub fn path(&mut self, style: PathStyle) -> Parsed {
        let place = self.here();
        match self.at.fragment() {
            Some(Fragment::Path) => self.inside(|parser| parser.path(PathStyle::Type))?,
            Some(Fragment::Type) => {
                if self.inside(Self::ty)? != TypeForm::Path {
                    self.go_to(place.start);
                    return self.expected("identifier");
                }
            }
            _ => {
                self.eat("::");
                self.segments(style)?;
            }
        }
        if style == PathStyle::Module
            && let Some(angle) = self.since(place.start).find(|index| self.tokens[*index].is_punct(b'<'))
        {
            self.report(Rule::UnexpectedArguments, self.since(angle));
        }
        Ok(())
    }

    fn segments(&mut self, style: PathStyle) -> Parsed {
        loop {
            self.segment(style)?;
            if self.at.at_import_coupler() || !self.eat("::") {
                return Ok(());
            }
        }
    }

    /// Returns whether it has arguments.
    pub fn segment(&mut self, style: PathStyle) -> Parsed<bool> {
        if self.at.at_segment() && self.at.fragment().is_none() {
            self.bump();
        } else {
            self.name()?;
        }
        let mut arguments = self.at;
        if !arguments.eat_operator("::") && style != PathStyle::Type {
            return Ok(false);
        }
        if matches!(arguments.operator(), "<" | "<<" | "<-") {
            self.go_to(arguments.position + 1);
            self.deeper(Self::generic_arguments)?;
            if style == PathStyle::Expression {
                self.refuse_extra_angles();
            }
        } else if arguments.at(TokenKind::Open(Delimiter::Paren)) {
            self.go_to(arguments.position);
            self.inside(|parser| parser.list(|parser| parser.ty().map(drop)))?;
            self.return_type(Plus::Refused)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// As in `f::<A<B>>>()`. One `>` before `(` would be a comparison of a function, which nobody means.
    fn refuse_extra_angles(&mut self) {
        let (start, mut after) = (self.position(), self.at);
        while after.eat(TokenKind::Punct(b'>')) {}
        let is_empty_call = after.at(TokenKind::Open(Delimiter::Paren)) && after.first_inside().peek().is_none();
        if after.position > start && self.tokens[start - 1].is_joint() && is_empty_call {
            self.go_to(after.position);
            self.report(Rule::UnmatchedAngles, self.since(start));
        }
    }

    /// After the `<`.
    fn generic_arguments(&mut self) -> Parsed {
        let (mut has_constraint, mut late) = (false, None);
        loop {
            self.refuse_attributes("generic arguments")?;
            let start = self.position();
            if !self.generic_argument()? {
                break;
            }
            if self.eat(":") {
                has_constraint = true;
                self.plain_bounds()?;
            } else if self.eat("=") {
                has_constraint = true;
                if self.at.at(TokenKind::Lifetime) && self.ahead().operator() != "+" || !self.generic_argument()? {
                    return self.expected("type");
                }
            } else if has_constraint {
                late.get_or_insert(self.since(start));
            }
            if !self.eat(",") {
                break;
            }
        }
        if let Some(late) = late {
            self.report(Rule::LateArgument, late);
        }
        self.close_angle()
    }

    /// Returns whether there is one.
    fn generic_argument(&mut self) -> Parsed<bool> {
        if self.ahead().operator() != "+" && self.eat_lifetime() {
            return Ok(true);
        }
        if self.at.at_block() || self.at.at_literal() || self.at_fragment(Fragment::Expr) {
            self.const_argument()?;
        } else if self.at.at_type() {
            self.ty()?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub fn const_argument(&mut self) -> Parsed {
        if self.at.at_block() {
            self.block()
        } else if self.at_fragment(Fragment::Expr) {
            self.inside(Self::length)
        } else if self.at.at_path() {
            self.path(PathStyle::Expression)?;
            if self.eat("!") { self.macro_input() } else { Ok(()) }
        } else if self.eat_word(sym::UNDERSCORE) {
            Ok(())
        } else {
            self.signed_literal("a literal, a name or a block")
        }
    }

    /// As in `[u8]::len`.
    pub fn refuse_associated_path(&mut self, start: usize) -> Parsed {
        if !self.is("::") {
            return Ok(());
        }
        let is_fragment = self.tokens[start].is_invisible();
        self.report(Rule::UnbracketedType, if is_fragment { start..start + 1 } else { self.since(start) });
        self.bump();
        self.segments(PathStyle::Expression)
    }
}
