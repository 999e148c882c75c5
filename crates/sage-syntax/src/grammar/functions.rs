//! Functions, and the types of pointers to them.

use super::cursor::Span;
use super::items::Head;
use super::patterns::PatternForm;
use super::types::Plus;
use super::{Holder, Parsed, Parser, Rule};
use crate::scan::Scanner;
use crate::{Delimiter, Edition, TokenKind, sym};

#[derive(Default)]
struct Qualifiers {
    constness: Option<Span>,
    asyncness: Option<Span>,
    safe: Option<Span>,
    is_unsafe: bool,
    external: Option<Span>,
    abi: Option<String>,
}

#[derive(Default)]
struct Parameters {
    count: usize,
    receiver: Option<Span>,
    variadic: Option<Span>,
    /// Those that are more than a name.
    patterns: Vec<(PatternForm, Span)>,
}

#[derive(Copy, Clone, PartialEq, Eq)]
enum Names {
    Required,
    Optional,
}

impl Parser<'_> {
    pub fn at_function(&self) -> bool {
        use sym::{ASYNC, CONST, EXTERN, FN, PUB, SAFE, UNSAFE};
        let next = self.ahead();
        let after_abi = |keyword: Scanner<'_>| {
            if keyword.after().at_word() { keyword.after().position } else { keyword.after().after().position }
        };
        let word_at = |position| Scanner::new(self.tokens, position).word();
        match self.at.word() {
            FN => true,
            EXTERN => word_at(after_abi(self.at)) == FN && !next.at_block(),
            UNSAFE if next.word() == EXTERN => {
                !next.after().at_block() && !Scanner::new(self.tokens, after_abi(next)).at_block()
            }
            CONST | ASYNC | UNSAFE | SAFE => matches!(next.keyword(), FN | PUB | CONST | ASYNC | UNSAFE | EXTERN),
            _ => false,
        }
    }

    pub fn function(&mut self, head: &Head) -> Parsed {
        let qualifiers = self.qualifiers()?;
        let name = self.name()?;
        let generics = self.generics()?;
        let has_old_parameters = head.holder == Holder::Trait && self.tokens[name.start].edition == Edition::E2015;
        let parameters = self.parameters(if has_old_parameters { Names::Optional } else { Names::Required })?;
        if matches!(self.at.operator(), ":" | "=>") {
            self.report(Rule::ReturnArrow, self.here());
            self.bump();
            self.ty()?;
        }
        self.return_type(Plus::Allowed)?;
        self.where_clause()?;
        let has_body = self.at.at_block();
        if has_body {
            self.block()?;
        } else if !self.eat(";") {
            return match head.holder {
                Holder::Trait | Holder::ExternBlock { .. } => self.missing_semicolon("`;` or `{`"),
                _ => self.expected("`->`, `where` or `{`"),
            };
        }
        self.check_body(head, has_body, "function");
        self.check_qualifiers(head, &qualifiers);
        self.check_parameters(head, parameters, has_body);
        if let Holder::ExternBlock { .. } = head.holder {
            self.check_foreign(name, has_body, "function");
            if generics.has_types_or_constants {
                self.report(Rule::ForeignGenerics, self.since(head.start));
            }
        }
        Ok(())
    }

    fn check_qualifiers(&mut self, head: &Head, qualifiers: &Qualifiers) {
        let Qualifiers { constness, asyncness, safe, external, .. } = qualifiers;
        if let Holder::ExternBlock { is_unsafe, .. } = head.holder {
            for qualifier in [constness, asyncness, external].into_iter().flatten() {
                let word = self.tokens[qualifier.start].symbol().as_str();
                self.report_about(Rule::ForeignQualifier, qualifier.clone(), word);
            }
            if !is_unsafe && (safe.is_some() || qualifiers.is_unsafe) {
                self.report(Rule::SafetyInPlainBlock, self.since(head.start));
            }
        } else if safe.is_some() {
            self.report_about(Rule::SafetyOutsideBlock, self.since(head.start), "safe");
        }
        let Some(constness) = constness else { return };
        if matches!(head.holder, Holder::Trait | Holder::TraitImpl) {
            self.report(Rule::ConstInTrait, constness.clone());
        }
        if asyncness.is_some() {
            self.report(Rule::ConstAndAsync, constness.clone());
        }
    }

    fn check_parameters(&mut self, head: &Head, parameters: Parameters, has_body: bool) {
        let is_foreign = matches!(head.holder, Holder::ExternBlock { .. });
        if let Some(receiver) = parameters.receiver.filter(|_| is_foreign || head.holder == Holder::Module) {
            self.report(Rule::MisplacedSelf, receiver);
        }
        match head.holder {
            _ if parameters.variadic.is_none() => {}
            Holder::ExternBlock { abi, .. } => self.check_variadic_abi(abi.as_str(), head.start),
            _ => self.report_about(Rule::Unstable, self.since(head.start), "a C-variadic function"),
        }
        for (form, span) in parameters.patterns.into_iter().filter(|_| !has_body) {
            if is_foreign {
                self.report(Rule::ForeignPattern, span);
            } else if form != PatternForm::MutableName {
                self.report(Rule::PatternWithoutBody, span);
            }
        }
    }

    /// After any `for<…>`.
    pub fn function_pointer(&mut self) -> Parsed {
        let start = self.position();
        let qualifiers = self.qualifiers()?;
        for qualifier in [qualifiers.constness, qualifiers.asyncness, qualifiers.safe].into_iter().flatten() {
            let word = self.tokens[qualifier.start].symbol().as_str();
            self.report_about(Rule::QualifiedFunctionPointer, qualifier, word);
        }
        if self.is("<") {
            self.report(Rule::GenericFunctionPointer, self.here());
            self.generics()?;
        }
        let parameters = self.parameters(Names::Optional)?;
        self.return_type(Plus::Refused)?;
        if let Some(receiver) = parameters.receiver {
            self.report(Rule::MisplacedSelf, receiver);
        }
        for (_, span) in parameters.patterns {
            self.report(Rule::PatternInPointer, span);
        }
        let abi = qualifiers.abi.as_deref().unwrap_or(if qualifiers.external.is_some() { "C" } else { "Rust" });
        if parameters.variadic.is_some() {
            self.check_variadic_abi(abi, start);
        }
        Ok(())
    }

    /// Up to and with the `fn`.
    fn qualifiers(&mut self) -> Parsed<Qualifiers> {
        let mut found = Qualifiers { constness: self.take_word(sym::CONST), ..Qualifiers::default() };
        if self.is_word(sym::ASYNC) && self.at.edition() == Edition::E2015 {
            self.report(Rule::AsyncIn2015, self.here());
        }
        found.asyncness = self.take_word(sym::ASYNC);
        found.is_unsafe = self.eat_word(sym::UNSAFE);
        found.safe = self.take_word(sym::SAFE);
        if self.is_word(sym::EXTERN) {
            found.external = Some(self.here());
            found.abi = self.abi();
        }
        if self.eat_word(sym::FN) { Ok(found) } else { self.expected("`fn`") }
    }

    pub fn return_type(&mut self, plus: Plus) -> Parsed {
        if self.eat("->") && !self.eat("!") {
            self.type_with(plus)?;
        }
        Ok(())
    }

    fn parameters(&mut self, names: Names) -> Parsed<Parameters> {
        self.expect_open(Delimiter::Paren)?;
        let (mut found, first) = (Parameters::default(), self.position() + 1);
        self.inside(|parser| {
            parser.list(|parser| {
                if parser.parameter(names, &mut found).is_err() {
                    parser.skip_to_comma();
                }
                found.count += 1;
                Ok(())
            })
        })?;
        if found.count > usize::from(u16::MAX) {
            self.report(Rule::TooManyParameters, first..first + 1);
        }
        Ok(found)
    }

    fn parameter(&mut self, names: Names, found: &mut Parameters) -> Parsed {
        if let Some(variadic) = found.variadic.take() {
            self.report(Rule::EarlyVariadic, variadic);
        }
        if let Some(doc) = self.outer_attributes()?.filter(|last| self.is_doc(last)) {
            self.report_each_line(Rule::DocOnParameter, doc.start);
        }
        let start = self.position();
        if self.receiver()? {
            if found.count > 0 {
                self.report(Rule::LateSelf, self.since(start));
            } else {
                found.receiver = Some(self.since(start));
            }
            return Ok(());
        }
        let mut colon = self.at;
        let has_pattern = colon.single_pattern().is_some() && colon.operator() == ":";
        if has_pattern || names == Names::Required && !self.is("...") {
            let form = self.pattern_without_alternatives("function parameters")?;
            let pattern = self.since(start);
            // Where a type may stand alone, a name may have one `mut` or `&` before it and no more.
            let is_short = self.previous().is_some_and(|last| last.ident().is_some() || last.is_invisible())
                && Scanner::new(self.tokens, start).after().after().position > self.position() - 1;
            if names == Names::Optional && !is_short {
                self.report(Rule::PatternWithoutName, pattern);
            } else if !matches!(form, PatternForm::Name | PatternForm::Wildcard | PatternForm::Macro) {
                found.patterns.push((form, pattern));
            }
            self.expect(":")?;
        }
        if self.eat("...") {
            found.variadic = Some(self.since(start));
            return Ok(());
        }
        self.ty().map(drop)
    }

    /// Returns whether there is one.
    fn receiver(&mut self) -> Parsed<bool> {
        let mut ahead = self.at;
        let is_reference = ahead.eat_operator("&");
        if is_reference {
            ahead.eat(TokenKind::Lifetime);
        }
        ahead.eat_word(sym::MUT);
        if !ahead.eat_word(sym::SELF) || ahead.operator() == "::" {
            return Ok(false);
        }
        self.go_to(ahead.position);
        if !is_reference && self.eat(":") {
            self.ty()?;
        }
        Ok(true)
    }
}
