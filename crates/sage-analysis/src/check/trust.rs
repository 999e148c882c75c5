//! Which errors are certain where the language may differ from the one that Sage knows, or a macro may hide something.
//!
//! One that is not certain is listed as unchecked.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use sage_ir::attribute::Attributes;
use sage_ir::code::PathRoot;
use sage_ir::diagnostic::{
    AttributeError, DiagnosticKind, Fault, MacroError, MemberError, NameError, StabilityError, SyntaxError, TypeError,
    Usage,
};
use sage_ir::graph::Crate;
use sage_ir::host::MacroKind;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{
    DefKind, Problem, crate_cfg, def_info, is_named_in, module_of, problems, resolved_body, scope_defs,
};
use sage_syntax::{Mistake, Rule, Stage, Symbol, Token};

use super::placing::Owner;
use crate::context::Context;

/// Features that change nothing that Sage checks, or that it implements.
const KNOWN_FEATURES: &str = "allocator_api alloc_error_handler assert_matches box_patterns core_intrinsics \
    coverage_attribute custom_test_frameworks decl_macro doc_auto_cfg doc_cfg doc_cfg_hide doc_notable_trait \
    error_generic_member_access if_let_guard let_chains never_type portable_simd proc_macro_diagnostic proc_macro_span \
    rustdoc_missing_doc_code_examples test thread_local";

/// How often one check starts rustc. Each time costs some tens of milliseconds, and the first error decides the verdict.
const QUESTIONS: usize = 16;

/// Makes rustc parse what follows, and do nothing else with it.
const PARSE_ONLY: &str = "#![cfg(any())]\n";

pub(super) struct Trust<'db> {
    context: Context<'db>,
    /// Whether some body has an impl that the look-ups of other items do not find.
    has_unlisted_impl: bool,
    unknown_features: RefCell<FxHashMap<CrateId, Option<Symbol>>>,
    /// By module, whether a macro call among its items could not be expanded.
    incomplete_modules: RefCell<FxHashMap<DefId, bool>>,
    /// Whether rustc rejects each program that it has been asked about.
    answers: RefCell<FxHashMap<String, Result<bool, String>>>,
}

impl<'db> Trust<'db> {
    pub fn new(context: Context<'db>, has_unlisted_impl: bool) -> Trust<'db> {
        let (unknown_features, incomplete_modules, answers) = Default::default();
        Trust { context, has_unlisted_impl, unknown_features, incomplete_modules, answers }
    }

    /// Why rustc may accept what Sage takes for an error. `is_written` is false for generated code.
    pub fn doubt(&self, owner: Owner<'_>, error: &DiagnosticKind, is_written: bool) -> Option<String> {
        let (krate, finding) = (owner.krate, || error.wording().message);
        if self.has_unlisted_impl && an_impl_could_mend(error) {
            return Some(format!("a macro in some body gives an impl, without which this is an error: {}", finding()));
        }
        let rests_on_types = matches!(
            error,
            DiagnosticKind::Type(_)
                | DiagnosticKind::Trait(_)
                | DiagnosticKind::Body(_)
                | DiagnosticKind::Item(_)
                | DiagnosticKind::Coherence(_)
                | DiagnosticKind::Member(_)
                | DiagnosticKind::Written(_)
                | DiagnosticKind::Object(_)
                | DiagnosticKind::Operation(_)
                | DiagnosticKind::IllFormed(_)
                | DiagnosticKind::Ambiguity(_)
                | DiagnosticKind::Form(_)
        );
        if let Some(name) = owner.item.filter(|_| rests_on_types).and_then(|item| self.name_in_doubt(item)) {
            return Some(format!(
                "a macro that was not expanded may declare `{name}`; if not, this is an error: {}",
                finding()
            ));
        }
        let feature =
            *self.unknown_features.borrow_mut().entry(krate.id).or_insert_with(|| self.unknown_feature(krate));
        if let Some(feature) = feature.filter(|_| !outlasts_features(error)) {
            return Some(format!(
                "Sage does not know `#![feature({feature})]`, without which this is an error: {}",
                finding()
            ));
        }
        let toolchain = self.context.workspace.toolchain();
        if toolchain.is_tested() {
            return None;
        }
        let text = owner.file.text(self.context.db).as_deref().ok().filter(|_| is_written);
        witnesses(error, text).into_iter().find_map(|program| match self.is_rejected(krate, program) {
            Ok(true) => None,
            Ok(false) => {
                Some(format!("Rust {} accepts this, and Sage does not know it: {}", toolchain.release, finding()))
            }
            Err(cause) => Some(format!("rustc was not asked whether this is an error, since {cause}: {}", finding())),
        })
    }

    /// Whether the rule holds for the crate. Sage has the rules of stable Rust, which any feature may lift.
    pub fn applies(&self, krate: &Crate, mistake: &Mistake) -> bool {
        let is_about_stability = matches!(mistake.rule, Rule::Unstable | Rule::UnstableSyntax);
        mistake.rule.stage() == Stage::Lexing
            || self.knows_grammar_of(krate) && (!is_about_stability || self.context.workspace.toolchain().is_tested())
    }

    pub fn knows_grammar_of(&self, krate: &Crate) -> bool {
        self.features(krate).is_empty()
    }

    /// A name that the item has from a glob or the prelude, and that a macro of its module may have declared instead.
    fn name_in_doubt(&self, item: DefId) -> Option<Symbol> {
        let (db, module) = (self.context.db, module_of(self.context.db, item));
        let is_unexpanded = |problem: &Problem| matches!(problem, Problem::Call { fault: Fault::Unchecked(_), .. });
        let is_unexpanded_call =
            |def| def_info(db, def).kind == DefKind::MacroCall && problems(db, def).iter().any(is_unexpanded);
        let mut known = self.incomplete_modules.borrow_mut();
        if !*known.entry(module).or_insert_with(|| scope_defs(db, module).into_iter().any(is_unexpanded_call)) {
            return None;
        }
        let resolved = resolved_body(db, item);
        resolved.code.paths.iter().filter(|(_, path)| path.root == PathRoot::Plain).find_map(|(id, path)| {
            let (name, def) = (path.segments.first()?.name.symbol, resolved.path(id).segments.first()?.def()?);
            let is_item = !def.is_root() && !matches!(def_info(db, def).kind, DefKind::Macro(_));
            (is_item && module_of(db, def) != module && !is_named_in(db, module, name)).then_some(name)
        })
    }

    fn is_rejected(&self, krate: &Crate, program: String) -> Result<bool, String> {
        let mut answers = self.answers.borrow_mut();
        if answers.len() >= QUESTIONS && !answers.contains_key(&program) {
            return Err(format!("it has been asked {QUESTIONS} times"));
        }
        let ask = |program: &String| self.context.workspace.rustc_rejects(program, krate.edition.year());
        answers.entry(program).or_insert_with_key(ask).clone()
    }

    fn unknown_feature(&self, krate: &Crate) -> Option<Symbol> {
        let is_known = |feature: &Symbol| KNOWN_FEATURES.split_whitespace().any(|known| known == feature.as_str());
        self.features(krate).into_iter().find(|feature| !is_known(feature))
    }

    fn features(&self, krate: &Crate) -> Vec<Symbol> {
        let db = self.context.db;
        let attributes =
            Attributes::of(db.file(&krate.root_file).parsed(db, krate.edition).preamble(db), crate_cfg(db, krate.id));
        let lists = attributes.0.iter().filter(|meta| meta.name().as_str() == "feature");
        lists.flat_map(|meta| meta.arguments()).filter_map(Token::ident).collect()
    }
}

/// Programs that rustc rejects if the error is one. There are none for an error that no new grammar can excuse.
fn witnesses(error: &DiagnosticKind, file: Option<&str>) -> Vec<String> {
    match error {
        DiagnosticKind::Syntax(SyntaxError::Grammar { code, .. } | SyntaxError::ExpectedItem { code }) => {
            // New syntax may have made Sage cut the file into items at the wrong places.
            let whole = file.map(|text| format!("{PARSE_ONLY}{}", sage_syntax::without_prologue(text)));
            [format!("{PARSE_ONLY}{code}")].into_iter().chain(whole).collect()
        }
        DiagnosticKind::Syntax(SyntaxError::Mistake(mistake)) if mistake.rule.stage().is_before_expansion() => {
            Vec::from_iter(file.map(|text| format!("{PARSE_ONLY}{}", sage_syntax::without_prologue(text))))
        }
        DiagnosticKind::Syntax(SyntaxError::UnknownCfgPredicate { predicate, .. }) => {
            vec![format!("#[cfg({predicate})] fn f() {{}}")]
        }
        DiagnosticKind::Attribute(AttributeError::FragmentInCfg) => {
            vec!["macro_rules! m { ($e:expr) => { #[cfg($e)] fn f() {} } } m!(unix);".to_owned()]
        }
        // A built-in attribute can be imported.
        DiagnosticKind::Macro(MacroError::NotFound { kind: MacroKind::Attribute, path }) if !path.contains("::") => {
            vec![format!("use r#{path} as _;")]
        }
        _ => Vec::new(),
    }
}

fn an_impl_could_mend(error: &DiagnosticKind) -> bool {
    matches!(
        error,
        DiagnosticKind::Trait(_)
            | DiagnosticKind::Ambiguity(_)
            | DiagnosticKind::Type(TypeError::NoMember { .. } | TypeError::MemberWithUnmetBounds { .. })
    )
}

/// Features leave names, privacy, duplicates and the numbers of things as they are, but may bring a primitive type.
fn outlasts_features(error: &DiagnosticKind) -> bool {
    match error {
        DiagnosticKind::Name(NameError::NotFound { usage, .. }) => {
            matches!(usage, Usage::Value | Usage::Trait | Usage::Record)
        }
        DiagnosticKind::Name(
            NameError::CrateNotFound { .. }
            | NameError::SelfType
            | NameError::WrongKind { .. }
            | NameError::VariantWithoutBraces { .. }
            | NameError::TraitAsType
            | NameError::NotBoundInAllPatterns { .. },
        ) => false,
        DiagnosticKind::Name(_)
        | DiagnosticKind::Member(MemberError::ParameterCount { .. })
        | DiagnosticKind::Stability(StabilityError::FeatureOnStable)
        | DiagnosticKind::Syntax(
            SyntaxError::Lexical(_) | SyntaxError::MissingModuleFile { .. } | SyntaxError::UnreadableFile { .. },
        )
        | DiagnosticKind::Macro(MacroError::UnsetVariable { .. })
        | DiagnosticKind::Type(
            TypeError::PatternFieldCount { .. }
            | TypeError::UnknownField { .. }
            | TypeError::RepeatedField { .. }
            | TypeError::PrivateField { .. }
            | TypeError::ArgumentCount { .. },
        ) => true,
        _ => false,
    }
}
