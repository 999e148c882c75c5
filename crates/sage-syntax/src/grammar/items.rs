//! Items, the lists that hold them, and their visibilities.

use super::cursor::Span;
use super::paths::PathStyle;
use super::types::TypeForm;
use super::{Holder, Parsed, Parser, Rule};
use crate::scan::Scanner;
use crate::{Delimiter, Edition, Fragment, Symbol, TokenKind, sym};

/// What is known of an item before its keyword.
pub(super) struct Head {
    pub holder: Holder,
    /// After the attributes.
    pub start: usize,
    pub visibility: Option<Span>,
    pub default: Option<Span>,
}

#[derive(Copy, Clone, PartialEq, Eq)]
enum Kind {
    Function,
    Const,
    Static,
    TypeAlias,
    Impl,
    MacroCall,
    /// What only a module can hold.
    Other,
}

impl Parser<'_> {
    pub fn file(&mut self) -> Parsed {
        self.inner_attributes()?;
        self.module_items()
    }

    pub fn module_items(&mut self) -> Parsed {
        loop {
            if self.is(";") {
                self.report_expected("item", self.here());
                self.bump();
            } else if !self.listed_item(Holder::Module)? {
                return if self.at_end() { Ok(()) } else { self.expected("item") };
            }
        }
    }

    pub fn lone_item(&mut self, holder: Holder) -> Parsed {
        let attribute = self.outer_attributes()?;
        if self.item(holder, true)? { Ok(()) } else { self.no_item(attribute).and_then(|()| self.expected("item")) }
    }

    /// Returns whether there is one.
    fn listed_item(&mut self, holder: Holder) -> Parsed<bool> {
        let attribute = self.outer_attributes()?;
        let is_there = self.nested_item(holder, true)?;
        if !is_there {
            self.no_item(attribute)?;
        }
        Ok(is_there)
    }

    fn no_item(&mut self, last_attribute: Option<Span>) -> Parsed {
        match last_attribute {
            Some(doc) if self.is_doc(&doc) => {
                self.report_last_line(Rule::DanglingAttribute, "item after doc comment", doc.start);
                self.stop()
            }
            Some(attribute) => self.fail_about(Rule::DanglingAttribute, attribute, "item after attributes"),
            None => Ok(()),
        }
    }

    pub fn nested_item(&mut self, holder: Holder, may_be_call: bool) -> Parsed<bool> {
        let outer = std::mem::replace(&mut self.in_nested_item, true);
        let parsed = self.item(holder, may_be_call);
        self.in_nested_item = outer;
        parsed
    }

    /// After its attributes. Returns whether there is one.
    fn item(&mut self, holder: Holder, may_be_call: bool) -> Parsed<bool> {
        if self.at_fragment(Fragment::Item) {
            return self.inside(|parser| parser.listed_item(holder));
        }
        let start = self.position();
        let visibility = self.visibility(false)?;
        let is_default = self.is_word(sym::DEFAULT) && !matches!(self.ahead().word(), sym::EMPTY | sym::AS);
        let default = if is_default { self.take_word(sym::DEFAULT) } else { None };
        let head = Head { holder, start, visibility, default };
        let Some(kind) = self.item_from_keyword(&head, may_be_call)? else {
            return match (head.visibility, head.default) {
                (Some(visibility), _) => self.fail_about(Rule::QualifierWithoutItem, visibility, "this visibility"),
                (_, Some(default)) => self.fail_about(Rule::QualifierWithoutItem, default, "`default`"),
                _ => Ok(false),
            };
        };
        self.check_place(head, kind);
        Ok(true)
    }

    fn item_from_keyword(&mut self, head: &Head, may_be_call: bool) -> Parsed<Option<Kind>> {
        if self.at_function() {
            return self.function(head).map(|()| Some(Kind::Function));
        }
        let mut keyword = self.at;
        let is_qualified = matches!(
            (keyword.word(), keyword.after().word()),
            (sym::UNSAFE, sym::EXTERN | sym::IMPL | sym::TRAIT | sym::AUTO | sym::MOD | sym::STATIC)
                | (sym::SAFE, sym::STATIC)
                | (sym::AUTO, sym::TRAIT)
        );
        if is_qualified {
            keyword.bump();
        }
        let next = keyword.after();
        let starts_closure = matches!(next.operator(), "|" | "||") || matches!(next.word(), sym::MOVE | sym::STATIC);
        let (kind, parsed) = match keyword.word() {
            sym::USE if !starts_closure => (Kind::Other, self.import()),
            sym::EXTERN if next.word() == sym::CRATE => (Kind::Other, self.extern_crate()),
            sym::EXTERN => (Kind::Other, self.extern_block(head)),
            sym::STATIC if !starts_closure => (Kind::Static, self.static_item(head)),
            sym::CONST if !starts_closure && !next.at_block() => (Kind::Const, self.const_item(head)),
            sym::TRAIT => (Kind::Other, self.trait_item(head)),
            sym::AUTO if is_qualified => (Kind::Other, self.trait_item(head)),
            sym::IMPL => (Kind::Impl, self.impl_item(head)),
            sym::MOD => (Kind::Other, self.module()),
            sym::TYPE => (Kind::TypeAlias, self.type_alias(head)),
            sym::ENUM => (Kind::Other, self.enum_item()),
            sym::STRUCT => (Kind::Other, self.struct_item()),
            sym::UNION if next.at_name() => (Kind::Other, self.union_item(head)),
            sym::MACRO => (Kind::Other, self.macro_item(head)),
            _ if at_macro_rules(keyword) => (Kind::Other, self.macro_rules(head)),
            _ if head.visibility.is_some() && !matches!(next.operator(), "!" | "::") => return Ok(None),
            _ if may_be_call && self.at.at_path() => (Kind::MacroCall, self.item_call(head)),
            _ => return Ok(None),
        };
        parsed.map(|()| Some(kind))
    }

    /// Whether the item, and what stands before its keyword, may stand in its holder.
    fn check_place(&mut self, head: Head, kind: Kind) {
        let whole = self.since(head.start);
        match (head.holder, kind) {
            (Holder::Module, _) | (_, Kind::Function | Kind::TypeAlias | Kind::MacroCall) => {}
            (Holder::ExternBlock { .. }, Kind::Static | Kind::Const) => {}
            (Holder::ExternBlock { .. }, _) => self.report_about(Rule::MisplacedItem, whole.clone(), "`extern` blocks"),
            (_, Kind::Const) => {}
            _ => self.report_about(Rule::MisplacedItem, whole.clone(), "`trait`s or `impl`s"),
        }
        match (head.default, kind) {
            (None, _) => {}
            (Some(default), Kind::Static | Kind::MacroCall | Kind::Other) => {
                self.report(Rule::CannotBeDefault, default)
            }
            _ if kind == Kind::Impl || matches!(head.holder, Holder::TraitImpl | Holder::InherentImpl) => {
                self.report_about(Rule::Unstable, whole, "specialization");
            }
            _ => self.report(Rule::MisplacedDefault, whole),
        }
        if kind == Kind::Impl || kind != Kind::MacroCall && matches!(head.holder, Holder::Trait | Holder::TraitImpl) {
            self.refuse_visibility(head.visibility);
        }
    }

    /// `before_type` if parentheses after `pub` may be a tuple type.
    pub fn visibility(&mut self, before_type: bool) -> Parsed<Option<Span>> {
        if self.at_fragment(Fragment::Visibility) {
            return self.inside(|parser| parser.visibility(false));
        }
        let start = self.position();
        if !self.eat_word(sym::PUB) {
            return Ok(None);
        }
        if self.opens(Delimiter::Paren) {
            let first = self.at.first_inside();
            if first.word() == sym::IN {
                self.inside(|parser| {
                    parser.bump();
                    parser.path(PathStyle::Module)
                })?;
            } else if matches!(first.word(), sym::CRATE | sym::SELF | sym::SUPER) && first.after().peek().is_none() {
                self.bump();
            } else if !before_type {
                self.inside(|parser| parser.path(PathStyle::Module))?;
                self.report(Rule::BadRestriction, first.position..self.position() - 1);
            }
        }
        Ok(Some(self.since(start)))
    }

    pub fn refuse_visibility(&mut self, visibility: Option<Span>) {
        if let Some(visibility) = visibility {
            self.report(Rule::NeedlessVisibility, visibility);
        }
    }

    fn members(&mut self, holder: Holder) -> Parsed {
        self.expect_open(Delimiter::Brace)?;
        self.recovering(|parser| {
            parser.inner_attributes()?;
            while !parser.at_end() {
                if matches!(parser.at.kind(), Some(TokenKind::Doc { .. })) && parser.ahead().peek().is_none() {
                    parser.report_last_line(Rule::DanglingMemberDoc, "", parser.position());
                    parser.bump();
                } else if !parser.listed_item(holder)? {
                    return parser.expected("an item");
                }
            }
            Ok(())
        });
        Ok(())
    }

    fn import(&mut self) -> Parsed {
        self.bump();
        self.use_tree()?;
        self.semicolon()
    }

    fn use_tree(&mut self) -> Parsed {
        if self.at.at_import_coupler() {
            self.eat("::");
        } else if !self.is("*") && !self.opens(Delimiter::Brace) {
            self.path(PathStyle::Module)?;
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

    fn extern_crate(&mut self) -> Parsed {
        self.at.position += 2;
        if !self.eat_word(sym::SELF) {
            self.name()?;
        }
        self.alias()?;
        self.semicolon()
    }

    fn extern_block(&mut self, head: &Head) -> Parsed {
        let is_unsafe = self.eat_word(sym::UNSAFE);
        let needs_unsafe = self.at.edition() >= Edition::E2024;
        let abi = Symbol::new(self.abi().as_deref().unwrap_or("C"));
        self.members(Holder::ExternBlock { is_unsafe, abi })?;
        self.refuse_visibility(head.visibility.clone());
        if needs_unsafe && !is_unsafe {
            self.report(Rule::PlainExternBlock, self.since(head.start));
        }
        Ok(())
    }

    fn module(&mut self) -> Parsed {
        if let Some(qualifier) = self.take_word(sym::UNSAFE) {
            self.report(Rule::UnsafeModule, qualifier);
        }
        self.bump();
        self.name()?;
        if self.opens(Delimiter::Brace) {
            self.inside(Self::file)
        } else if self.eat(";") {
            Ok(())
        } else {
            self.missing_semicolon("`;` or `{`")
        }
    }

    fn trait_item(&mut self, head: &Head) -> Parsed {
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

    fn impl_item(&mut self, head: &Head) -> Parsed {
        let is_unsafe = self.eat_word(sym::UNSAFE);
        self.bump();
        if self.at.at_generic_parameters() {
            self.generics()?;
        }
        if let Some(qualifier) = self.take_word(sym::CONST) {
            self.report_about(Rule::UnstableSyntax, qualifier, "a const trait impl");
        }
        let start = self.position();
        let is_negative = self.ahead().at_type() && self.eat("!");
        if self.is_word(sym::FOR) && self.ahead().operator() != "<" {
            return self.fail(Rule::MissingTrait, self.gap());
        }
        let form = self.ty()?;
        let first = self.since(start);
        let has_for = self.eat_word(sym::FOR);
        let is_of_trait = has_for || self.at.at_type();
        if is_of_trait {
            self.ty()?;
        }
        self.where_clause()?;
        self.members(if is_of_trait { Holder::TraitImpl } else { Holder::InherentImpl })?;
        if is_of_trait && !has_for {
            self.report(Rule::MissingFor, first.end..first.end);
        }
        if is_of_trait && form != TypeForm::Path {
            return self.fail(Rule::TypeAsTrait, first);
        }
        if is_of_trait && is_negative {
            self.report_about(Rule::Unstable, first.clone(), "a negative impl");
        }
        match (is_of_trait, is_negative, is_unsafe) {
            (true, true, true) => self.report(Rule::UnsafeNegativeImpl, first),
            (false, true, _) => self.report_about(Rule::QualifiedInherentImpl, first, "negative"),
            (false, _, true) => self.report(Rule::UnsafeInherentImpl, first),
            (false, ..) if head.default.is_some() => self.report_about(Rule::QualifiedInherentImpl, first, "default"),
            _ => {}
        }
        Ok(())
    }

    fn type_alias(&mut self, head: &Head) -> Parsed {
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
            Holder::ExternBlock { .. } => self.report_about(Rule::Unstable, self.since(head.start), "an extern type"),
            _ => self.check_body(head, has_type, "type alias"),
        }
        Ok(())
    }

    fn const_item(&mut self, head: &Head) -> Parsed {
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

    fn static_item(&mut self, head: &Head) -> Parsed {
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

    pub fn check_body(&mut self, head: &Head, has_body: bool, noun: &str) {
        if !has_body && !matches!(head.holder, Holder::Trait | Holder::ExternBlock { .. }) {
            let adjective = if head.holder == Holder::Module { "free" } else { "associated" };
            self.report_about(Rule::MissingBody, self.since(head.start), &format!("{adjective} {noun}"));
        }
    }

    pub fn check_foreign(&mut self, name: Span, has_body: bool, noun: &str) {
        if !self.tokens[name.start].symbol().as_str().is_ascii() {
            self.report(Rule::ForeignName, name.clone());
        }
        if has_body {
            self.report_about(Rule::ForeignBody, name, noun);
        }
    }

    fn macro_item(&mut self, head: &Head) -> Parsed {
        self.bump();
        self.name()?;
        self.at.eat(TokenKind::Open(Delimiter::Paren));
        self.expect_open(Delimiter::Brace)?;
        self.bump();
        self.report_about(Rule::Unstable, self.since(head.start), "`macro`");
        Ok(())
    }

    fn macro_rules(&mut self, head: &Head) -> Parsed {
        self.at.position += 2;
        self.name()?;
        let rules = self.position();
        self.item_macro_input(head)?;
        if !self.in_nested_item {
            self.check_rules(rules, self.since(head.start));
        }
        Ok(())
    }

    fn item_call(&mut self, head: &Head) -> Parsed {
        self.path(PathStyle::Module)?;
        if !self.eat("!") {
            return self.expected("`!` or `::`");
        }
        self.item_macro_input(head)
    }

    fn item_macro_input(&mut self, head: &Head) -> Parsed {
        let (start, is_braced) = (self.position(), self.opens(Delimiter::Brace));
        self.macro_input()?;
        if !is_braced && !self.eat(";") {
            self.report(Rule::MacroWithoutSemicolon, self.since(start));
        }
        if let Some(visibility) = head.visibility.clone() {
            self.report(Rule::VisibleMacro, visibility);
        }
        Ok(())
    }

    pub fn macro_input(&mut self) -> Parsed {
        if !self.at.at_visible_group() {
            return self.expected("one of `(`, `[` or `{`");
        }
        self.bump();
        Ok(())
    }
}

fn at_macro_rules(at: Scanner<'_>) -> bool {
    at.word() == sym::MACRO_RULES && at.after().operator() == "!" && at.after().after().at_word()
}
