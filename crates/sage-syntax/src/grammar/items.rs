//! Items, the lists that hold them, and their visibilities.

use super::cursor::Span;
use super::{Holder, Parsed, Parser, Rule};
use crate::scan::Scanner;
use crate::{Delimiter, Fragment, TokenKind, sym};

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

    pub fn members(&mut self, holder: Holder) -> Parsed {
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

    pub fn check_body(&mut self, head: &Head, has_body: bool, noun: &str) {
        if !has_body && !matches!(head.holder, Holder::Trait | Holder::ExternBlock { .. }) {
            let adjective = if head.holder == Holder::Module { "free" } else { "associated" };
            self.report_about(Rule::MissingBody, self.since(head.start), &format!("{adjective} {noun}"));
        }
    }
}

fn at_macro_rules(at: Scanner<'_>) -> bool {
    at.word() == sym::MACRO_RULES && at.after().operator() == "!" && at.after().after().at_word()
}
