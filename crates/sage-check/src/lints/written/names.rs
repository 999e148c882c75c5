//! Names that do not follow the convention for what they name.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use sage_ir::attribute::{Attributes, Meta};
use sage_ir::code::{
    FieldStyle, Fields, Function, GenericParameterKind, Name, NodeSpan, PatId, PatKind, PathRoot, Shape, SpellingKind,
};
use sage_ir::diagnostic::Edit;
use sage_ir::graph::TargetKind;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Meaning, crate_cfg, def_info, header_of};
use sage_syntax::{Symbol, Token, TokenKind, sym};

use super::case;
use super::nodes::{Container, container};
use crate::Subject;
use crate::lints::{Finding, Reporter, family};

family! {
    enum Names {
        Camel { noun: Symbol, name: Symbol } => NonCamelCaseTypes {
            message("{noun} `{name}` should have an upper camel case name")
            fix(MaybeIncorrect, "convert the identifier to upper camel case")
        }
        Snake { noun: Symbol, name: Symbol } => NonSnakeCase {
            message("{noun} `{name}` should have a snake case name")
            fix(MaybeIncorrect, "convert the identifier to snake case")
        }
        Upper { noun: Symbol, name: Symbol } => NonUpperCaseGlobals {
            message("{noun} `{name}` should have an upper case name")
            fix(MaybeIncorrect, "convert the identifier to upper case")
        }
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let (code, checker) = (subject.code, Checker { subject, reporter });
    code.name.iter().for_each(|name| checker.item(name));
    // rustc does not look at the attributes of a field, a lifetime or a const parameter for these lints.
    for parameter in &code.generics.parameters {
        match parameter.kind {
            GenericParameterKind::Type { .. } => checker.camel("type parameter", &parameter.name),
            GenericParameterKind::Lifetime => checker.snake("lifetime", &parameter.name, code.head),
            GenericParameterKind::Const { .. } => checker.upper("const parameter", &parameter.name, code.head),
        }
    }
    for spelling in &code.spellings {
        match &spelling.kind {
            SpellingKind::ParameterName(name) => checker.snake("variable", name, name.span),
            SpellingKind::Binder(names) => names.iter().for_each(|name| checker.snake("lifetime", name, name.span)),
            _ => {}
        }
    }
    match &code.shape {
        Shape::Struct(fields) => checker.fields(fields, code.head),
        Shape::Enum(variants) => {
            for variant in variants {
                checker.camel("variant", &variant.name);
                checker.fields(&variant.fields, variant.name.span);
            }
        }
        Shape::Function(function) if function.body.is_none() => checker.parameters_without_body(function),
        _ => {}
    }
    checker.patterns();
}

/// A program may have any name. The name is written in no file, so the start of the root's is marked.
pub(super) fn check_crate(db: &dyn Db, root: DefId, reporter: &Reporter<'_>) {
    let krate = &db.graph()[root.krate];
    let is_library = matches!(krate.kind, TargetKind::Library | TargetKind::ProcMacro) && !krate.is_test;
    if is_library && !case::is_snake(krate.name.as_str()) {
        reporter.report(Finding::new(Names::Snake { noun: "crate".into(), name: krate.name }, NodeSpan::default()));
    }
}

struct Checker<'a> {
    subject: Subject<'a>,
    reporter: &'a Reporter<'a>,
}

impl Checker<'_> {
    fn item(&self, name: &Name) {
        let Subject { db, def, code, .. } = self.subject;
        let (kind, text) = (def_info(db, def).kind, name.symbol.as_str());
        let is_conventional = match kind {
            DefKind::Function | DefKind::Module => case::is_snake(text),
            DefKind::Const | DefKind::Static => case::is_upper_snake(text),
            _ => case::is_camel(text),
        };
        if is_conventional {
            return;
        }
        let attributes = Attributes::of(header_of(db, def), crate_cfg(db, def.krate));
        let is_repr_c = |meta: &Meta<'_>| meta.name().as_str() == "repr" && meta.has_argument("C");
        let has_foreign_abi = matches!(code.shape, Shape::Function(Function { abi: Some(_), .. }));
        match (kind, container(self.subject)) {
            // Whoever declared the trait or the foreign item chose the name.
            (_, Container::TraitImpl | Container::ExternBlock) => {}
            (DefKind::Function, Container::Trait) => self.snake("trait method", name, name.span),
            (DefKind::Function, _) if has_foreign_abi && attributes.has("no_mangle") => {}
            (DefKind::Function, Container::InherentImpl) => self.snake("method", name, name.span),
            (DefKind::Function, _) => self.snake("function", name, name.span),
            (DefKind::Module, _) => self.snake("module", name, name.span),
            (DefKind::Const, Container::Scope) => self.upper("constant", name, name.span),
            (DefKind::Const, _) => self.upper("associated constant", name, name.span),
            (DefKind::Static, _) if !attributes.has("no_mangle") => self.upper("static variable", name, name.span),
            _ if attributes.0.iter().any(is_repr_c) => {}
            (DefKind::Struct(_) | DefKind::Enum | DefKind::Union | DefKind::TypeAlias, Container::Scope) => {
                self.camel("type", name)
            }
            (DefKind::TypeAlias, _) => self.camel("associated type", name),
            (DefKind::Trait, _) => self.camel("trait", name),
            _ => {}
        }
    }

    fn fields(&self, fields: &Fields, owner: NodeSpan) {
        if fields.style == FieldStyle::Record {
            fields.list.iter().for_each(|field| self.snake("structure field", &field.name, owner));
        }
    }

    fn parameters_without_body(&self, function: &Function) {
        let code = self.subject.code;
        for parameter in &function.parameters {
            if let PatKind::Ident { name, .. } = &code[parameter.pattern].kind
                && !case::is_snake(name.symbol.as_str())
                && container(self.subject) == Container::Trait
            {
                self.snake("variable", name, code.head);
            }
        }
    }

    fn patterns(&self) {
        let Subject { db, code, resolved, .. } = self.subject;
        // The name of such a variable is the field's.
        let shorthands = LazyCell::new(|| {
            let fields = code.pats.iter().flat_map(|(_, pattern)| match &pattern.kind {
                PatKind::Record { fields, .. } => &fields[..],
                _ => &[],
            });
            fields.filter(|field| field.shorthand).map(|field| field.pattern).collect::<FxHashSet<PatId>>()
        });
        for (id, pattern) in code.pats.iter() {
            let (name, meaning) = match &pattern.kind {
                PatKind::Ident { name, .. } => (name, resolved.bindings.get(&id)),
                PatKind::Path(path) => match &code[*path].segments[..] {
                    [only] if code[*path].root == PathRoot::Plain => {
                        (&only.name, resolved.path(*path).segments.first())
                    }
                    _ => continue,
                },
                _ => continue,
            };
            let text = name.symbol.as_str();
            match meaning {
                Some(Meaning::Local(first)) if !case::is_snake(text) && !shorthands.contains(first) => {
                    self.snake("variable", name, name.span)
                }
                Some(Meaning::Def(def)) if !case::is_upper_snake(text) && def_info(db, *def).kind == DefKind::Const => {
                    self.upper("constant in pattern", name, name.span)
                }
                _ => {}
            }
        }
    }

    fn camel(&self, noun: &str, name: &Name) {
        if !case::is_camel(name.symbol.as_str()) {
            self.report(Names::Camel { noun: noun.into(), name: name.symbol }, name, name.span, case::to_camel);
        }
    }

    /// `node` gives the level.
    fn snake(&self, noun: &str, name: &Name, node: NodeSpan) {
        if !case::is_snake(name.symbol.as_str()) {
            self.report(Names::Snake { noun: noun.into(), name: name.symbol }, name, node, case::to_snake);
        }
    }

    fn upper(&self, noun: &str, name: &Name, node: NodeSpan) {
        if !case::is_upper_snake(name.symbol.as_str()) {
            self.report(Names::Upper { noun: noun.into(), name: name.symbol }, name, node, case::to_upper_snake);
        }
    }

    fn report(&self, kind: Names, name: &Name, node: NodeSpan, convert: fn(&str) -> String) {
        let finding = Finding::new(kind, name.span).at_node(node);
        // Bindings to other languages allow these lints, and have such names by the thousand.
        if self.reporter.wants(finding.kind.lint()) {
            let converted = Symbol::new(&convert(name.symbol.as_str()));
            let text = match converted {
                sym::SELF | sym::SELF_TYPE | sym::SUPER | sym::CRATE => None,
                _ if converted == name.symbol => None,
                _ if Token::new(TokenKind::Ident, converted, name.edition, 0).is_keyword() => {
                    Some(format!("r#{converted}"))
                }
                _ => Some(converted.to_string()),
            };
            self.reporter.report(finding.with_fix(text.map(|text| Edit::replace(name.span, text))));
        }
    }
}
