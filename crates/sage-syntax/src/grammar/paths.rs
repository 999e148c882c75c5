//! Paths and generic arguments.

use super::types::{Plus, TypeForm};
use super::{Parsed, Parser, Rule};
use crate::scan::Scanner;
use crate::{Delimiter, Fragment, TokenKind, sym};

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum PathPlace {
    /// `a<T>::B(C)`
    Type,
    /// `a::<T>::b`
    Expression,
    /// `a::b`
    Module,
}

impl Parser<'_> {
    /// Any path. Returns whether it starts with `<T>::` or `<T as Trait>::`.
    pub fn qualified_path(&mut self, place: PathPlace) -> Parsed<bool> {
        if !self.eat_character(b'<') {
            return self.path(place).map(|()| false);
        }
        self.ty()?;
        if self.eat_word(sym::AS) {
            self.path(PathPlace::Type)?;
        }
        if !self.eat_character(b'>') {
            return self.expected("`as` or `>`");
        }
        self.expect("::")?;
        self.segments(place).map(|()| true)
    }

    pub fn path(&mut self, place: PathPlace) -> Parsed {
        let start = self.here().start;
        match self.at.fragment() {
            Some(Fragment::Path) => self.inside(|parser| parser.path(PathPlace::Type))?,
            Some(Fragment::Type) => {
                if self.inside(Self::ty)? != TypeForm::Path {
                    self.go_to(start);
                    return self.expected("identifier");
                }
            }
            _ => {
                self.eat("::");
                self.segments(place)?;
            }
        }
        if place == PathPlace::Module
            && let Some(angle) = self.since(start).find(|index| self.tokens[*index].is_punct(b'<'))
        {
            self.report(Rule::UnexpectedArguments, self.since(angle));
        }
        Ok(())
    }

    fn segments(&mut self, place: PathPlace) -> Parsed {
        loop {
            self.segment(place)?;
            if self.at.at_use_group_or_glob() || !self.eat("::") {
                return Ok(());
            }
        }
    }

    /// Returns whether it has arguments.
    pub fn segment(&mut self, place: PathPlace) -> Parsed<bool> {
        if self.at.at_segment() && self.at.fragment().is_none() {
            self.bump();
        } else {
            self.name()?;
        }
        let mut arguments = self.at;
        if !arguments.eat_operator("::") && place != PathPlace::Type {
            return Ok(false);
        }
        if matches!(arguments.operator(), "<" | "<<" | "<-") {
            self.go_to(arguments.position + 1);
            self.deeper(Self::generic_arguments)?;
            if place == PathPlace::Expression {
                self.refuse_extra_angles();
            }
        } else if arguments.at(TokenKind::Open(Delimiter::Paren)) {
            self.go_to(arguments.position);
            self.inside(|parser| parser.list(|parser| parser.ty().map(drop)))?;
            self.deeper(|parser| parser.return_type(Plus::Refused))?;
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
            // Only a lone name, with any arguments, can be constrained.
            let name = Scanner::new(self.tokens, start);
            if matches!(self.at.operator(), ":" | "=") && name.at_word() && name.after().operator() == "::" {
                let follower = name.after().after();
                if follower.at_word() {
                    return self.expected("`,` or `>`");
                }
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
            self.path(PathPlace::Expression)?;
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
        self.segments(PathPlace::Expression)
    }
}
