//! Lint attributes that are malformed, name no lint, or go against a `forbid`.

use sage_ir::attribute::Meta;
use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Edit, Faults, ItemError};
use sage_ir::id::DefId;
use sage_ir::lint::LintLevel;
use sage_ir::tokens::{SimplePath, split_commas, visible};
use sage_resolve::{Db, nearest};
use sage_syntax::{Symbol, TokenKind};

use super::bearer::{Bearer, is_newer_toolchain, is_older_toolchain};
use super::inputs::is_other_literal;
use super::root::{has_feature, unstable_features};
use crate::lints::levels::{Levels, Rule, lints_named};
use crate::lints::table::renamed;
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum LintNames {
        Unknown { name: Symbol } => UnknownLints {
            message("unknown lint: `{name}`")
            fix(MaybeIncorrect, "there is a lint with a similar name")
        }
        Renamed { old: Symbol, new: Symbol } => RenamedAndRemovedLints {
            message("lint `{old}` has been renamed to `{new}`")
            fix(MachineApplicable, "use the new name")
        }
        Removed { name: Symbol } => RenamedAndRemovedLints { message("lint `{name}` has been removed") }
        AgainstForbiddenGroup { level: LintLevel, name: Symbol } => ForbiddenLintGroups {
            message("{}({name}) incompatible with previous forbid", level.name())
            label("overruled by previous forbid")
        }
        BelowCrate { level: LintLevel, name: Symbol } => UnusedAttributes {
            message("{}({name}) is ignored unless specified at crate level", level.name())
        }
    }
}

const TOOLS: [&str; 7] = ["clippy", "diagnostic", "miri", "rust_analyzer", "rustc", "rustdoc", "rustfmt"];

/// Rustdoc's lints from before they had its prefix. rustc passes over them.
const OF_RUSTDOC: &str = "broken_intra_doc_links invalid_codeblock_attributes invalid_html_tags missing_crate_level_docs \
    missing_doc_code_examples non_autolinks private_doc_tests private_intra_doc_links";

/// Each is unknown without a feature.
const UNSTABLE: &str = "default_overrides_default_fields fuzzy_provenance_casts lossy_provenance_casts \
    multiple_supertrait_upcastable must_not_suspend non_exhaustive_omitted_patterns \
    resolving_to_items_shadowing_supertrait_items shadowing_supertrait_items test_unstable_lint unqualified_local_imports";

const REMOVED: &str = "\
    abi_unsupported_vector_types bad_repr box_pointers byte_slice_in_packed_struct_with_derive cenum_impl_drop_cast \
    coerce_never coinductive_overlap_in_coherence const_err const_eval_mutable_ptr_in_final_value \
    const_patterns_without_partial_eq deprecated_attr deprecated_cfg_attr_crate_type_name drop_with_repr_extern \
    duplicate_macro_exports duplicate_matcher_binding_name extra_requirement_in_impl fat_ptr_transmutes \
    hr_lifetime_in_assoc_type illegal_floating_point_constant_pattern illegal_floating_point_literal_pattern \
    illegal_struct_or_enum_constant_pattern implied_bounds_entailment inaccessible_extern_crate \
    incoherent_fundamental_impls indirect_structural_match intra_doc_link_resolution_failure invalid_alignment \
    legacy_constructor_visibility legacy_directory_ownership legacy_imports lifetime_underscore \
    missing_fragment_specifier mutable_borrow_reservation_conflict negate_unsigned nested_impl_trait \
    nontrivial_structural_match overlapping_inherent_impls parenthesized_params_in_types_and_modules \
    plugin_as_library pointer_structural_match private_in_public private_no_mangle_fns private_no_mangle_statics \
    ptr_cast_add_auto_to_object raw_pointer_derive raw_pointer_deriving resolve_trait_on_defaulted_unit rustdoc \
    safe_extern_statics safe_packed_borrows super_or_self_in_global_path suspicious_auto_trait_impls \
    transmute_from_fn_item_types unaligned_references undefined_naked_function_abi unknown_features \
    unsigned_negation unsupported_fn_ptr_calling_conventions unsupported_naked_functions wasm_c_abi \
    where_clauses_object_safety writes_through_immutable_pointer";

/// The errors in the lists of the bearer's lint attributes.
pub(super) fn check_forms(bearer: &Bearer<'_>, faults: &mut Faults) {
    for (meta, _) in bearer.metas().filter(|(meta, _)| LintLevel::of_attribute(meta.name().as_str()).is_some()) {
        let list = visible(meta.arguments());
        let mut entries = split_commas(&list).map(Meta::of).peekable();
        while let Some(entry) = entries.next() {
            let is_reason = entry.name().as_str() == "reason" && entries.peek().is_none();
            match entry.rest.first() {
                None => check_tool(bearer, entry, faults),
                Some(first) if is_reason && first.is_punct(b'=') => {
                    if is_other_literal(entry) {
                        faults.error(ItemError::MalformedLintAttribute, bearer.span(&entry.rest[1..]));
                    }
                }
                Some(first)
                    if first.is_punct(b'=') || matches!(first.kind, TokenKind::Open(_) | TokenKind::Literal(_)) =>
                {
                    faults.error(ItemError::MalformedLintAttribute, bearer.span(entry.tokens));
                }
                Some(_) => {}
            }
        }
    }
}

fn check_tool(bearer: &Bearer<'_>, entry: Meta<'_>, faults: &mut Faults) {
    if let [first, _, ..] = entry.path
        && let Some(tool) = first.ident().filter(|tool| !TOOLS.contains(&tool.as_str()))
        && !is_newer_toolchain(bearer.db)
        && !has_feature(bearer.db, bearer.def, "register_tool")
    {
        let path = SimplePath::of(entry.path).to_string();
        faults.error(ItemError::UnknownLintTool { tool, path }, bearer.span(&[*first]));
    }
}

/// Each name is judged by the levels that stand just before it.
pub(super) fn check_rules(db: &dyn Db, def: DefId, reporter: &Reporter<'_>, is_crate: bool, faults: &mut Faults) {
    let levels = &reporter.levels;
    // The levels after the latest rule of the item, and of each part that holds the current one, outermost first.
    let mut open: Vec<(Option<NodeSpan>, Levels)> = Vec::new();
    let mut last_below_crate = None;
    for rule in &levels.rules {
        let holds =
            |outer: Option<NodeSpan>| outer.zip(rule.part).is_none_or(|(outer, part)| levels.covers(outer, part));
        while open.pop_if(|(part, _)| !holds(*part)).is_some() {}
        if open.last().is_none_or(|(part, _)| *part != rule.part) {
            open.push((rule.part, open.last().map_or(levels.around, |(_, outer)| outer).clone()));
        }
        let Some((_, before)) = open.last_mut() else { continue };
        let report = |finding: Finding| {
            let setting = levels.effective(before, finding.kind.lint());
            reporter.report_as(finding, setting);
        };
        stale_name(db, def, rule).into_iter().for_each(report);

        let (Rule { level, name, span, .. }, lints) = (*rule, lints_named(rule.name.as_str()));
        let settings = lints.iter().map(|lint| levels.effective(before, *lint));
        let forbidding = settings.filter(|setting| level < LintLevel::Deny && setting.level == LintLevel::Forbid);
        let (by_group, by_name): (Vec<_>, Vec<_>) = forbidding.partition(|setting| setting.is_by_group());
        if !by_name.is_empty() {
            faults.error(ItemError::OverruledLintLevel { level, name }, span);
        }
        if !by_group.is_empty() {
            report(Finding::new(LintNames::AgainstForbiddenGroup { level, name }, span));
        }
        if !is_crate && last_below_crate != Some(rule.part) && matches!(lints[..], [lint] if is_for_whole_crate(lint)) {
            last_below_crate = Some(rule.part);
            reporter.report(Finding::new(LintNames::BelowCrate { level, name }, span));
        }
        before.apply(rule);
    }
}

fn stale_name(db: &dyn Db, def: DefId, &Rule { name, span, .. }: &Rule) -> Option<Finding> {
    let text = name.as_str();
    if Lint::named(text).is_some() || Lint::group(text).is_some() {
        return None;
    }
    let is_in = |list: &str| list.split_whitespace().any(|listed| listed == text);
    let new_name = match text {
        "repr_transparent_external_private_fields" => Some("repr_transparent_non_zst_fields"),
        _ => renamed(text).map(Lint::name),
    };
    if new_name.is_some() || is_in(REMOVED) {
        let kind =
            new_name.map_or(LintNames::Removed { name }, |new| LintNames::Renamed { old: name, new: new.into() });
        let fix = new_name.map(|new| Edit::replace(span, new));
        return (!is_older_toolchain(db)).then(|| Finding::new(kind, span).with_fix(fix));
    }
    let may_be_turned_on = || is_in(UNSTABLE) && !unstable_features(db, DefId::root(def.krate)).is_empty();
    if is_in(OF_RUSTDOC) || may_be_turned_on() || is_newer_toolchain(db) {
        return None;
    }
    let unknown = Finding::new(LintNames::Unknown { name }, span);
    // The name is not misspelt. Looking for a similar one would slow every call of `matches!`, which allows such a lint.
    if is_in(UNSTABLE) {
        return Some(unknown);
    }
    let similar = nearest(Symbol::new(&text.to_lowercase()), Lint::all().map(|lint| Symbol::new(lint.name())));
    Some(unknown.with_fix(similar.map(|similar| Edit::replace(span, similar.as_str()))))
}

/// Whether only the crate's root can set its level.
fn is_for_whole_crate(lint: Lint) -> bool {
    use Lint::*;
    matches!(
        lint,
        ConfusableIdents
            | IllFormedAttributeInput
            | MacroExpandedMacroExportsAccessedByAbsolutePaths
            | MixedScriptConfusables
            | NonAsciiIdents
            | Rust2021PrefixesIncompatibleSyntax
            | Rust2024GuardedStringIncompatibleSyntax
            | TextDirectionCodepointInComment
            | TextDirectionCodepointInLiteral
            | UncommonCodepoints
            | UnknownCrateTypes
            | UnusedCrateDependencies
    )
}
