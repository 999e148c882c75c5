//! The extent of types and paths.

use super::{Scanned, Scanner};
use crate::{Delimiter, Fragment, TokenKind, sym};

const PARENTHESES: TokenKind = TokenKind::Open(Delimiter::Paren);

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum PathPlace {
    /// `a<T>::B(C)`
    Type,
    /// `a::<T>::b`
    Expression,
}

impl Scanner<'_> {
    pub fn at_type(&self) -> bool {
        use sym::{DYN, EXTERN, FN, FOR, IMPL, TYPEOF, UNDERSCORE, UNSAFE};
        self.at_path()
            || matches!(self.keyword(), DYN | EXTERN | FN | FOR | IMPL | TYPEOF | UNDERSCORE | UNSAFE)
            || matches!(self.kind(), Some(TokenKind::Lifetime | TokenKind::Open(Delimiter::Paren | Delimiter::Bracket)))
            || matches!(self.operator(), "!" | "*" | "&" | "&&" | "?")
    }

    /// A type with the bounds that `+` adds to it.
    pub fn type_with_bounds(&mut self) -> Scanned {
        self.single_type()?;
        while self.eat_operator("+") {
            if self.at_type() || matches!(self.keyword(), sym::USE | sym::CONST | sym::ASYNC) || self.operator() == "~"
            {
                self.single_type()?;
            }
        }
        Some(())
    }

    pub fn single_type(&mut self) -> Scanned {
        loop {
            match (self.kind()?, self.keyword()) {
                (TokenKind::Punct(b'&'), _) => {
                    self.bump();
                    self.eat(TokenKind::Lifetime);
                }
                // Their list of bounds may be empty, as far as a macro's rule is concerned.
                (_, sym::DYN | sym::IMPL) if !self.next().at_bound() => return self.bump(),
                (TokenKind::Punct(b'*' | b'?' | b'~'), _)
                | (_, sym::MUT | sym::CONST | sym::ASYNC | sym::DYN | sym::IMPL) => self.bump()?,
                (_, sym::FOR | sym::UNSAFE) => {
                    self.bump();
                    self.skip_generic_arguments()?;
                }
                (_, sym::EXTERN) => self.abi(),
                (_, sym::USE) => return self.bump().and_then(|()| self.skip_generic_arguments()),
                (_, sym::FN) => {
                    self.bump();
                    self.eat(PARENTHESES).then_some(())?;
                    if !self.eat_operator("->") {
                        return Some(());
                    }
                }
                (TokenKind::Open(Delimiter::Bracket), _) if self.at_conditional_const() => self.bump()?,
                (
                    TokenKind::Punct(b'!')
                    | TokenKind::Lifetime
                    | TokenKind::Open(Delimiter::Paren | Delimiter::Bracket),
                    _,
                )
                | (_, sym::UNDERSCORE) => return self.bump(),
                _ if self.fragment() == Some(Fragment::Type) && self.next().operator() != "::" => return self.bump(),
                _ if self.word() == sym::DYN && (self.next().at_segment() || self.next().keyword() == sym::FOR) => {
                    self.bump()?
                }
                _ => {
                    self.path(PathPlace::Type)?;
                    if !self.eat_return_arrow() {
                        self.eat_macro_arguments();
                        return Some(());
                    }
                }
            }
        }
    }

    pub fn at_bound(&self) -> bool {
        self.at_path() && self.fragment() != Some(Fragment::Type)
            || matches!(self.kind(), Some(TokenKind::Lifetime | TokenKind::Open(Delimiter::Paren | Delimiter::Bracket)))
            || matches!(self.operator(), "?" | "~" | "!")
            || matches!(self.keyword(), sym::FOR | sym::CONST | sym::ASYNC | sym::USE)
    }

    /// What the fragment `path` matches.
    pub fn type_path(&mut self) -> Scanned {
        self.path(PathPlace::Type)?;
        if self.eat_return_arrow() { self.single_type() } else { Some(()) }
    }

    pub fn at_path(&self) -> bool {
        self.at_segment() || matches!(self.operator(), "::" | "<" | "<<")
    }

    pub(super) fn path(&mut self, place: PathPlace) -> Scanned {
        self.skip_generic_arguments()?;
        self.eat_operator("::");
        loop {
            let is_opaque = self.fragment().is_some();
            self.at_segment().then(|| self.bump())?;
            if place == PathPlace::Type && !is_opaque && !self.eat(PARENTHESES) {
                self.skip_generic_arguments()?;
            }
            self.skip_turbofish()?;
            if !self.eat_operator("::") {
                return Some(());
            }
        }
    }

    /// `::{` or `::*`
    pub fn at_use_group_or_glob(&self) -> bool {
        self.operator() == "::"
            && matches!(self.after().kind(), Some(TokenKind::Open(Delimiter::Brace) | TokenKind::Punct(b'*')))
    }

    /// Whether a `<` here opens generic parameters, and no qualified path.
    pub fn at_generic_parameters(&self) -> bool {
        let (first, second) = (self.after(), self.after().after());
        let ends_name = || second.at(TokenKind::Punct(b'>')) || matches!(second.operator(), "," | ":" | "=");
        self.operator() == "<"
            && (matches!(first.kind(), Some(TokenKind::Punct(b'#' | b'>') | TokenKind::Doc { .. }))
                || first.word() == sym::CONST
                || (first.at_word() || first.at(TokenKind::Lifetime)) && ends_name())
    }

    pub fn skip_turbofish(&mut self) -> Scanned {
        if self.operator() == "::" && self.next().next().at(TokenKind::Punct(b'<')) {
            self.position += 2;
            self.skip_generic_arguments()?;
        }
        Some(())
    }

    /// Passes `<..>`, if that is next.
    pub(super) fn skip_generic_arguments(&mut self) -> Scanned {
        if !matches!(self.operator(), "<" | "<<" | "<-") {
            return Some(());
        }
        let mut depth = 0;
        loop {
            match self.kind()? {
                TokenKind::Punct(b'<') => depth += 1,
                TokenKind::Punct(b'>') if depth == 1 => return self.bump(),
                TokenKind::Punct(b'>') => depth -= 1,
                TokenKind::Punct(b';') => return None,
                TokenKind::Punct(b'-') if self.operator() == "->" => self.position += 1,
                _ => {}
            }
            self.bump();
        }
    }

    pub(super) fn abi(&mut self) {
        self.bump();
        if matches!(self.kind(), Some(TokenKind::Literal(_)))
            || matches!(self.fragment(), Some(Fragment::Literal | Fragment::Expr))
        {
            self.bump();
        }
    }

    pub fn at_segment(&self) -> bool {
        match self.kind() {
            Some(TokenKind::Ident) => {
                matches!(self.keyword(), sym::EMPTY | sym::SELF | sym::SELF_TYPE | sym::SUPER | sym::CRATE)
            }
            Some(TokenKind::RawIdent | TokenKind::DollarCrate) => true,
            _ => matches!(self.fragment(), Some(Fragment::Path | Fragment::Type)),
        }
    }

    /// The `->` of `Fn(A) -> B`.
    fn eat_return_arrow(&mut self) -> bool {
        self.tokens[self.position - 1].kind == TokenKind::Close(Delimiter::Paren) && self.eat_operator("->")
    }

    fn at_conditional_const(&self) -> bool {
        self.rest().get(1).is_some_and(|inside| inside.is_word(sym::CONST))
    }
}
