//! Built-in attributes that ask something of the item that they stand on, or of its crate.

use sage_ir::attribute::{Attributes, Meta};
use sage_ir::code::{Code, Shape};
use sage_ir::diagnostic::{AssemblyError, AttributeError, Faults, Reason};
use sage_ir::graph::TargetKind;
use sage_ir::id::DefId;
use sage_ir::item::ItemKind;
use sage_ir::tokens::split_commas;
use sage_resolve::{
    DefFlags, DefKind, Lookup, Namespace, bare_preamble_of, crate_cfg, def_info, foreign_abi, lookup_in,
    resolved_signature,
};

use super::{Attributed, Written};
use crate::Subject;
use crate::entry::needs_main;
use crate::lints::attributes::bearer::Bearer;
use crate::lints::attributes::targets::Target;
use crate::lints::is_member;
use crate::platform::Platform;

pub(super) fn check(attributed: &mut Attributed<'_>, code: &Code) {
    let Bearer { db, def, target, .. } = *attributed.bearer;
    let info = def_info(db, def);
    for (meta, whole) in attributed.bearer.metas() {
        let name = meta.name();
        match (name.as_str(), &code.shape) {
            ("track_caller", Shape::Function(function)) => {
                let abi = if target == Target::ForeignFunction { foreign_abi(db, def) } else { function.abi };
                if abi.is_some_and(|abi| abi.as_str() != "Rust") {
                    attributed.error(AttributeError::TrackedForeignAbi, whole);
                } else if info.name.as_str() == "main" && info.parent.is_some_and(|module| needs_main(db, module)) {
                    attributed.error(AttributeError::TrackedMain, whole);
                }
            }
            ("target_feature", _)
                if matches!(target, Target::ImplMethod | Target::ProvidedMethod)
                    && !info.flags.contains(DefFlags::UNSAFE) =>
            {
                attributed.error(AttributeError::FeatureOnSafeMethod, whole);
            }
            ("target_feature", Shape::Function(_)) => check_features(attributed, meta),
            ("no_mangle", _) if !info.name.as_str().is_ascii() && info.flags.contains(DefFlags::HAS_BODY) => {
                attributed.faults.error(AttributeError::NonAsciiSymbol, code.head);
            }
            ("macro_use", _) if target == Target::Module && !meta.arguments().is_empty() => {
                attributed.error(AttributeError::ListedMacrosOfModule, whole);
            }
            ("proc_macro" | "proc_macro_attribute" | "proc_macro_derive", _)
                if target == Target::Function && !may_export_macros(attributed.bearer) =>
            {
                attributed.error(AttributeError::OutsideMacroCrate { name }, whole);
            }
            ("panic_handler", Shape::Function(_)) if !is_without_std(attributed.bearer) => {
                attributed.faults.error(AttributeError::SecondPanicHandler, code.head);
            }
            ("global_allocator", _) if target != Target::Static => {
                attributed.faults.error(AttributeError::AllocatorNotStatic, code.head);
            }
            ("macro_use", _) if target == Target::ExternCrate => {
                check_macro_use(attributed, Written { meta, whole }, code)
            }
            _ => {}
        }
    }
}

fn check_features(attributed: &mut Attributed<'_>, meta: Meta<'_>) {
    let bearer = attributed.bearer;
    let platform = Platform::of(bearer.db, bearer.def);
    for entry in split_commas(meta.arguments()) {
        for name in Meta::of(entry).string().iter().flat_map(|names| names.split(',')) {
            match platform.has_feature(name) {
                Some(true) => {}
                Some(false) => attributed.error(AssemblyError::UnknownFeature { name: name.to_owned() }, entry),
                None => attributed.faults.skip(Reason::Processor, bearer.span(entry)),
            }
        }
    }
    if let Some((_, whole)) = bearer.named("inline").find(|(inline, _)| inline.has_argument("always")) {
        if platform.may_know_more {
            return attributed.faults.skip(Reason::Processor, bearer.span(whole));
        }
        attributed.error(AssemblyError::FeatureWithInlining, whole);
    }
}

/// The tests of a macro crate keep its attributes, and a manifest may give any target another type of crate.
fn may_export_macros(bearer: &Bearer<'_>) -> bool {
    let krate = &bearer.db.graph()[bearer.def.krate];
    krate.kind == TargetKind::ProcMacro || krate.is_test || krate.kind == TargetKind::Example
}

fn is_without_std(&Bearer { db, def, .. }: &Bearer<'_>) -> bool {
    let attributes = Attributes::of(bare_preamble_of(db, DefId::root(def.krate)), crate_cfg(db, def.krate));
    attributes.has("no_std") || attributes.has("no_core")
}

fn check_macro_use(attributed: &mut Attributed<'_>, Written { meta, whole }: Written<'_>, code: &Code) {
    let Bearer { db, def, .. } = *attributed.bearer;
    if def_info(db, def).parent.is_some_and(|parent| !parent.is_root()) {
        attributed.faults.error(AttributeError::MacroUseBelowRoot, code.head);
    }
    let Shape::Imports(imports) = &code.shape else { return };
    let resolved = resolved_signature(db, def);
    let Some(root) = imports.first().and_then(|import| resolved.path(import.path).segments.last()?.def()) else {
        return;
    };
    if root.krate == def.krate {
        return attributed.error(AttributeError::MacroUseOfSelf, whole);
    }
    for entry in split_commas(meta.arguments()) {
        if let [token] = entry
            && let Some(name) = token.ident()
            && lookup_in(db, root, name, Namespace::Macro) == Lookup::Missing
        {
            attributed.error(AttributeError::ImportedMacroNotFound { name }, entry);
        }
    }
}

/// For an item that `#[test]` leaves out of this build. It must be a free function all the same.
pub(in crate::lints::attributes) fn check_unused_test(bearer: &Bearer<'_>, kind: ItemKind, faults: &mut Faults) {
    if let Some((meta, whole)) = bearer.named("test").next()
        && kind != ItemKind::MacroCall
        && (kind != ItemKind::Function || is_member(bearer.db, bearer.def))
    {
        let targets = "anything but free functions".to_owned();
        faults.error(AttributeError::Misplaced { name: meta.name(), targets }, bearer.span(whole));
    }
}

pub(in crate::lints::attributes) fn check_foreign_main(
    Subject { db, def, code, .. }: Subject<'_>,
    faults: &mut Faults,
) {
    let info = def_info(db, def);
    if info.kind == DefKind::Function
        && info.flags.contains(DefFlags::FOREIGN)
        && info.name.as_str() == "main"
        && info.parent.is_some_and(|module| needs_main(db, module))
    {
        faults.error(AttributeError::ForeignMain, code.head);
    }
}
