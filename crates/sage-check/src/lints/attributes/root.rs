//! The attributes of a crate as a whole, and the flags that it is compiled with.

use sage_ir::attribute::Attributes;
use sage_ir::cfg::CfgOption;
use sage_ir::id::DefId;
use sage_ir::tokens::split_commas;
use sage_resolve::{Db, bare_preamble_of, crate_cfg, fact, script_cfg};
use sage_syntax::{Symbol, Token};

use super::bearer::{Bearer, is_newer_toolchain};
use crate::lints::family;

family! {
    enum Root {
        UnknownType => UnknownCrateTypes { message("invalid `crate_type` value") }
        Feature => UnstableFeatures { message("use of an unstable feature") }
        BuiltInCfg { name: Symbol, value: Option<Symbol> } => ExplicitBuiltinCfgsInFlags {
            message("unexpected `--cfg {name}{}` flag", value.map(|it| format!("=\"{it}\"")).unwrap_or_default())
            note("rustc sets `{name}` itself, from the target and its other flags")
        }
    }
}

const CRATE_TYPES: [&str; 8] = ["bin", "cdylib", "dylib", "lib", "proc-macro", "rlib", "sdylib", "staticlib"];

pub(super) fn check(bearer: &Bearer<'_>) {
    for (meta, _) in bearer.named("crate_type") {
        if meta.string().is_some_and(|kind| !CRATE_TYPES.contains(&kind.as_str())) && !is_newer_toolchain(bearer.db) {
            bearer.report(Root::UnknownType, &meta.rest[1..]);
        }
    }
    for (meta, _) in bearer.named("feature") {
        split_commas(meta.arguments()).for_each(|feature| bearer.report(Root::Feature, feature));
    }
    let krate = &bearer.db.graph()[bearer.def.krate];
    let given = krate.lints.flagged_cfg.iter().chain(script_cfg(bearer.db, krate.id));
    for &CfgOption { name, value } in given.filter(|option| is_built_in(option)) {
        bearer.report(Root::BuiltInCfg { name, value }, &[]);
    }
}

fn is_built_in(option: &CfgOption) -> bool {
    match option.name.as_str() {
        "contract_checks"
        | "debug_assertions"
        | "overflow_checks"
        | "proc_macro"
        | "target_thread_local"
        | "ub_checks"
        | "unix"
        | "windows" => option.value.is_none(),
        "relocation_model"
        | "target_arch"
        | "target_endian"
        | "target_family"
        | "target_feature"
        | "target_has_atomic"
        | "target_os"
        | "target_pointer_width" => option.value.is_some(),
        "panic" => option.value.is_some_and(|value| matches!(value.as_str(), "abort" | "unwind")),
        name => matches!(name, "fmt_debug" | "sanitize" | "target_abi" | "target_env" | "target_vendor"),
    }
}

/// Whether the crate that holds `def` has `#![feature(name)]`.
pub(super) fn has_feature(db: &dyn Db, def: DefId, name: &str) -> bool {
    unstable_features(db, DefId::root(def.krate)).iter().any(|feature| feature.as_str() == name)
}

fact! {
    about("the unstable features of {}", def);
    pub(crate) fn unstable_features(db, def) -> Vec<Symbol> {
        let attributes = Attributes::of(bare_preamble_of(db, def), crate_cfg(db, def.krate)).0;
        let lists = attributes.iter().filter(|meta| meta.name().as_str() == "feature");
        lists.flat_map(|meta| meta.arguments()).filter_map(Token::ident).collect()
    }
}
