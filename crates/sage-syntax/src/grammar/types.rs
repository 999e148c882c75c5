//! Types.

use super::paths::PathPlace;
use super::{Parsed, Parser, Rule};
use crate::{Delimiter, Edition, Fragment, TokenKind, sym};

/// Whether a `+` after a type adds a bound to it.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Plus {
    Allowed,
    Refused,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum TypeForm {
    /// One that could name a trait.
    Path,
    /// Bounds without a keyword before them.
    Bounds,
    Other,
}

impl Parser<'_> {
    pub fn ty(&mut self) -> Parsed<TypeForm> {
        self.type_with(Plus::Allowed)
    }

    pub fn type_with(&mut self, plus: Plus) -> Parsed<TypeForm> {
        let form = self.type_before_operator(plus)?;
        if self.is("?") {
            self.report(Rule::QuestionMarkInType, self.here());
            self.bump();
        }
        Ok(form)
    }

    /// As in a cast, where a `?` may follow.
    pub fn type_before_operator(&mut self, plus: Plus) -> Parsed<TypeForm> {
        let start = self.position();
        let form = self.deeper(|parser| parser.bare_type(plus))?;
        self.refuse_associated_path(start)?;
        if plus == Plus::Allowed && self.is("+") {
            self.report(Rule::PlusAfterType, self.since(start));
            self.bump();
            self.bounds()?;
        }
        Ok(form)
    }

    fn bare_type(&mut self, plus: Plus) -> Parsed<TypeForm> {
        let start = self.position();
        match (self.at.kind(), self.at.keyword()) {
            (Some(TokenKind::Open(Delimiter::Invisible(Fragment::Type))), _) => return self.inside(Self::ty),
            (Some(TokenKind::Open(Delimiter::Paren)), _) => return self.parenthesized_type(plus),
            (Some(TokenKind::Open(Delimiter::Bracket)), _) => self.inside(Self::array_type)?,
            (Some(TokenKind::Punct(b'!')), _) => {
                self.at.bump();
                self.report_about(Rule::Unstable, self.since(start), "the `!` type");
            }
            (Some(TokenKind::Punct(b'*')), _) => self.pointer_type()?,
            (Some(TokenKind::Punct(b'&')), _) => self.reference_type()?,
            (_, sym::UNDERSCORE) => self.bump(),
            (_, sym::TYPEOF) => return self.fail(Rule::Typeof, self.here()),
            (_, sym::FOR) => return self.type_with_binder(plus),
            (_, sym::IMPL) => self.opaque_or_object_type(plus)?,
            _ if self.at_dyn() => self.opaque_or_object_type(plus)?,
            _ if self.at_function() => self.function_pointer()?,
            _ if self.at.at_path() => return self.path_type(plus),
            (Some(TokenKind::Lifetime), _) if self.ahead().operator() != "+" => {
                return self.fail(Rule::LoneLifetime, self.here());
            }
            (Some(TokenKind::Lifetime | TokenKind::Punct(b'?')), _) => {
                self.bound(&mut Default::default())?;
                return self.more_bounds(plus, TypeForm::Bounds);
            }
            _ if self.eat("...") => self.report(Rule::NestedVariadic, self.since(start)),
            (Some(TokenKind::Punct(b'#') | TokenKind::Doc { inner: false }), _) => {
                self.refuse_attributes("types")?;
                return self.type_with(plus);
            }
            _ => return self.expected("type"),
        }
        Ok(TypeForm::Other)
    }

    fn parenthesized_type(&mut self, plus: Plus) -> Parsed<TypeForm> {
        let (mut count, mut form) = (0, TypeForm::Other);
        self.inside(|parser| {
            parser.list(|parser| {
                count += 1;
                form = parser.ty()?;
                Ok(())
            })
        })?;
        if count == 1 && form != TypeForm::Other {
            self.more_bounds(plus, TypeForm::Other)
        } else {
            Ok(TypeForm::Other)
        }
    }

    fn array_type(&mut self) -> Parsed {
        self.ty()?;
        if self.eat(";") {
            self.length()?;
        } else if !self.at_end() {
            return self.expected("`;` or `]`");
        }
        Ok(())
    }

    fn pointer_type(&mut self) -> Parsed {
        let star = self.here();
        self.at.bump();
        if !self.eat_word(sym::CONST) && !self.eat_word(sym::MUT) {
            self.report(Rule::PointerWithoutMutability, star);
        }
        self.type_before_operator(Plus::Refused).map(drop)
    }

    fn reference_type(&mut self) -> Parsed {
        let start = self.position();
        self.at.bump();
        self.eat_lifetime();
        if self.eat_word(sym::MUT) && self.ahead().operator() != "+" && self.eat_lifetime() {
            self.report(Rule::LifetimeAfterMut, self.since(start));
        }
        self.type_before_operator(Plus::Refused).map(drop)
    }

    fn type_with_binder(&mut self, plus: Plus) -> Parsed<TypeForm> {
        self.binder()?;
        if self.at_function() {
            return self.function_pointer().map(|()| TypeForm::Other);
        }
        self.path(PathPlace::Type)?;
        self.more_bounds(plus, TypeForm::Bounds)
    }

    fn at_dyn(&self) -> bool {
        let next = self.ahead();
        let starts_bound = || {
            next.at_segment()
                || next.word() == sym::FOR
                || matches!(
                    next.kind(),
                    Some(TokenKind::Lifetime | TokenKind::Punct(b'?') | TokenKind::Open(Delimiter::Paren))
                )
        };
        self.is_word(sym::DYN) && (self.at.edition() > Edition::E2015 || starts_bound())
    }

    /// It takes every bound, even where no `+` is allowed.
    fn opaque_or_object_type(&mut self, plus: Plus) -> Parsed {
        let (start, is_opaque) = (self.position(), self.is_word(sym::IMPL));
        self.bump();
        let bounds = if is_opaque { self.bounds()? } else { self.plain_bounds()? };
        if bounds.has_plus && plus == Plus::Refused {
            self.report(Rule::AmbiguousPlus, self.since(start));
        }
        if is_opaque && !bounds.has_trait {
            self.report(Rule::NoTrait, self.since(start));
        }
        if let [first, _, ..] = &bounds.captures[..] {
            self.report(Rule::RepeatedCaptures, first.clone());
        }
        Ok(())
    }

    fn path_type(&mut self, plus: Plus) -> Parsed<TypeForm> {
        if self.qualified_path(PathPlace::Type)? {
            return Ok(TypeForm::Other);
        }
        if self.eat("!") {
            return self.macro_input().map(|()| TypeForm::Other);
        }
        self.more_bounds(plus, TypeForm::Path)
    }

    /// `alone` is what the type is without any.
    fn more_bounds(&mut self, plus: Plus, alone: TypeForm) -> Parsed<TypeForm> {
        if plus == Plus::Allowed && self.eat_character(b'+') {
            return self.plain_bounds().map(|_| TypeForm::Bounds);
        }
        Ok(alone)
    }
}
