//! Which errors are reported where the language may differ from the one that Sage knows.

use sage_ir::attribute::Attributes;
use sage_ir::diagnostic::{Diagnostic, ErrorCode};
use sage_ir::graph::Crate;
use sage_resolve::crate_cfg;
use sage_syntax::{Symbol, Token};

use crate::context::Context;

/// Features that change nothing that Sage checks, or that it implements.
const KNOWN_FEATURES: &str = "allocator_api alloc_error_handler assert_matches box_patterns core_intrinsics \
    coverage_attribute custom_test_frameworks decl_macro doc_auto_cfg doc_cfg doc_cfg_hide doc_notable_trait \
    error_generic_member_access if_let_guard let_chains never_type portable_simd proc_macro_diagnostic proc_macro_span \
    rustdoc_missing_doc_code_examples test thread_local";

/// Errors about names, privacy, duplicates and the numbers of things, which features leave as they are.
const LASTING_CODES: [u16; 22] =
    [23, 26, 50, 61, 62, 124, 252, 255, 261, 405, 416, 422, 425, 426, 428, 432, 433, 559, 560, 583, 603, 616];

#[derive(Copy, Clone)]
pub(super) enum Trust {
    Full,
    /// A compiler that Sage has not been tried with may have other syntax and built-in macros.
    CodedErrors,
    /// An unknown feature may also change what types, traits and patterns mean.
    LastingErrors,
}

impl Trust {
    pub fn admits(self, error: &Diagnostic) -> bool {
        let may_be_new_primitive = error.message.starts_with("cannot find type");
        match (self, error.code) {
            (Trust::Full, _) | (Trust::CodedErrors, Some(_)) => true,
            (Trust::LastingErrors, Some(ErrorCode(code))) => LASTING_CODES.contains(&code) && !may_be_new_primitive,
            (_, None) => false,
        }
    }
}

impl Context<'_> {
    /// Leaves a note if the crate has an unknown feature. The workspace has its own about the toolchain.
    pub(super) fn trust(&self, krate: &Crate) -> Trust {
        if let Some(feature) = self.unknown_feature(krate) {
            self.workspace.host().note(format!(
                "Sage does not know `#![feature({feature})]`, so in `{}` it reports only errors about names and counts",
                krate.name
            ));
            return Trust::LastingErrors;
        }
        if self.workspace.toolchain().is_tested() { Trust::Full } else { Trust::CodedErrors }
    }

    fn unknown_feature(&self, krate: &Crate) -> Option<Symbol> {
        let root = self.db.file(&krate.root_file);
        root.text(self.db).as_ref().ok().filter(|text| text.contains("feature("))?;
        let attributes =
            Attributes::of(root.parsed(self.db, krate.edition).preamble(self.db), crate_cfg(self.db, krate.id));
        let lists = attributes.0.iter().filter(|meta| meta.name().as_str() == "feature");
        let mut features = lists.flat_map(|meta| meta.arguments()).filter_map(Token::ident);
        features.find(|feature| !KNOWN_FEATURES.split_whitespace().any(|known| known == feature.as_str()))
    }
}
