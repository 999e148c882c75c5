//! The stable lints of rustc 1.95, with their default levels and their groups, whether Sage has them or not.

use sage_ir::lint::LintLevel;
use sage_syntax::Edition;
use serde::{Deserialize, Serialize};

use self::Lint::*;

macro_rules! lints {
    ($($variant:ident $name:literal $level:ident,)*) => {
        #[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Lint {
            $($variant),*
        }

        /// In the order of the variants, which is that of the names.
        const LINTS: &[(Lint, &str, LintLevel)] = &[$(($variant, $name, LintLevel::$level)),*];
    };
}

lints! {
    Aarch64SoftfloatNeon "aarch64_softfloat_neon" Warn,
    AbsolutePathsNotStartingWithCrate "absolute_paths_not_starting_with_crate" Allow,
    AmbiguousAssociatedItems "ambiguous_associated_items" Deny,
    AmbiguousDeriveHelpers "ambiguous_derive_helpers" Warn,
    AmbiguousGlobImportedTraits "ambiguous_glob_imported_traits" Warn,
    AmbiguousGlobImports "ambiguous_glob_imports" Warn,
    AmbiguousGlobReexports "ambiguous_glob_reexports" Warn,
    AmbiguousImportVisibilities "ambiguous_import_visibilities" Warn,
    AmbiguousNegativeLiterals "ambiguous_negative_literals" Allow,
    AmbiguousPanicImports "ambiguous_panic_imports" Warn,
    AmbiguousWidePointerComparisons "ambiguous_wide_pointer_comparisons" Warn,
    AnonymousParameters "anonymous_parameters" Warn,
    ArithmeticOverflow "arithmetic_overflow" Deny,
    ArrayIntoIter "array_into_iter" Warn,
    AsmSubRegister "asm_sub_register" Warn,
    AsyncFnInTrait "async_fn_in_trait" Warn,
    BadAsmStyle "bad_asm_style" Warn,
    BareTraitObjects "bare_trait_objects" Warn,
    BinaryAsmLabels "binary_asm_labels" Deny,
    BindingsWithVariantName "bindings_with_variant_name" Deny,
    BoxedSliceIntoIter "boxed_slice_into_iter" Warn,
    BreakWithLabelAndLoop "break_with_label_and_loop" Warn,
    ClashingExternDeclarations "clashing_extern_declarations" Warn,
    ClosureReturningAsyncBlock "closure_returning_async_block" Allow,
    CoherenceLeakCheck "coherence_leak_check" Warn,
    ConflictingReprHints "conflicting_repr_hints" Deny,
    ConfusableIdents "confusable_idents" Warn,
    ConstEvaluatableUnchecked "const_evaluatable_unchecked" Warn,
    ConstItemInteriorMutations "const_item_interior_mutations" Warn,
    ConstItemMutation "const_item_mutation" Warn,
    DangerousImplicitAutorefs "dangerous_implicit_autorefs" Deny,
    DanglingPointersFromLocals "dangling_pointers_from_locals" Warn,
    DanglingPointersFromTemporaries "dangling_pointers_from_temporaries" Warn,
    DeadCode "dead_code" Warn,
    DependencyOnUnitNeverTypeFallback "dependency_on_unit_never_type_fallback" Deny,
    Deprecated "deprecated" Warn,
    DeprecatedInFuture "deprecated_in_future" Allow,
    DeprecatedSafe2024 "deprecated_safe_2024" Allow,
    DeprecatedWhereClauseLocation "deprecated_where_clause_location" Warn,
    DerefIntoDynSupertrait "deref_into_dyn_supertrait" Allow,
    DerefNullptr "deref_nullptr" Deny,
    DoubleNegations "double_negations" Warn,
    DropBounds "drop_bounds" Warn,
    DroppingCopyTypes "dropping_copy_types" Warn,
    DroppingReferences "dropping_references" Warn,
    DuplicateMacroAttributes "duplicate_macro_attributes" Warn,
    DynDrop "dyn_drop" Warn,
    Edition2024ExprFragmentSpecifier "edition_2024_expr_fragment_specifier" Allow,
    ElidedLifetimesInAssociatedConstant "elided_lifetimes_in_associated_constant" Deny,
    ElidedLifetimesInPaths "elided_lifetimes_in_paths" Allow,
    EllipsisInclusiveRangePatterns "ellipsis_inclusive_range_patterns" Warn,
    EnumIntrinsicsNonEnums "enum_intrinsics_non_enums" Deny,
    ExplicitBuiltinCfgsInFlags "explicit_builtin_cfgs_in_flags" Deny,
    ExplicitOutlivesRequirements "explicit_outlives_requirements" Allow,
    ExportedPrivateDependencies "exported_private_dependencies" Warn,
    FfiUnwindCalls "ffi_unwind_calls" Allow,
    ForLoopsOverFallibles "for_loops_over_fallibles" Warn,
    ForbiddenLintGroups "forbidden_lint_groups" Warn,
    ForgettingCopyTypes "forgetting_copy_types" Warn,
    ForgettingReferences "forgetting_references" Warn,
    FunctionCastsAsInteger "function_casts_as_integer" Warn,
    FunctionItemReferences "function_item_references" Warn,
    HiddenGlobReexports "hidden_glob_reexports" Warn,
    IfLetRescope "if_let_rescope" Allow,
    IllFormedAttributeInput "ill_formed_attribute_input" Deny,
    ImplTraitOvercaptures "impl_trait_overcaptures" Allow,
    ImplTraitRedundantCaptures "impl_trait_redundant_captures" Allow,
    ImproperCtypes "improper_ctypes" Warn,
    ImproperCtypesDefinitions "improper_ctypes_definitions" Warn,
    ImproperGpuKernelArg "improper_gpu_kernel_arg" Warn,
    IncompleteFeatures "incomplete_features" Warn,
    IncompleteInclude "incomplete_include" Deny,
    IneffectiveUnstableTraitImpl "ineffective_unstable_trait_impl" Deny,
    InlineAlwaysMismatchingTargetFeatures "inline_always_mismatching_target_features" Warn,
    InlineNoSanitize "inline_no_sanitize" Warn,
    IntegerToPtrTransmutes "integer_to_ptr_transmutes" Warn,
    InternalEqTraitMethodImpls "internal_eq_trait_method_impls" Warn,
    InternalFeatures "internal_features" Warn,
    InvalidAtomicOrdering "invalid_atomic_ordering" Deny,
    InvalidDocAttributes "invalid_doc_attributes" Warn,
    InvalidFromUtf8 "invalid_from_utf8" Warn,
    InvalidFromUtf8Unchecked "invalid_from_utf8_unchecked" Deny,
    InvalidMacroExportArguments "invalid_macro_export_arguments" Deny,
    InvalidNanComparisons "invalid_nan_comparisons" Warn,
    InvalidNullArguments "invalid_null_arguments" Deny,
    InvalidReferenceCasting "invalid_reference_casting" Deny,
    InvalidTypeParamDefault "invalid_type_param_default" Deny,
    InvalidValue "invalid_value" Warn,
    IrrefutableLetPatterns "irrefutable_let_patterns" Warn,
    KeywordIdents2018 "keyword_idents_2018" Allow,
    KeywordIdents2024 "keyword_idents_2024" Allow,
    LargeAssignments "large_assignments" Warn,
    LateBoundLifetimeArguments "late_bound_lifetime_arguments" Warn,
    LegacyDeriveHelpers "legacy_derive_helpers" Deny,
    LetUnderscoreDrop "let_underscore_drop" Allow,
    LetUnderscoreLock "let_underscore_lock" Deny,
    LinkerMessages "linker_messages" Allow,
    LongRunningConstEval "long_running_const_eval" Deny,
    MacroExpandedMacroExportsAccessedByAbsolutePaths "macro_expanded_macro_exports_accessed_by_absolute_paths" Deny,
    MacroUseExternCrate "macro_use_extern_crate" Allow,
    MalformedDiagnosticAttributes "malformed_diagnostic_attributes" Warn,
    MalformedDiagnosticFormatLiterals "malformed_diagnostic_format_literals" Warn,
    MapUnitFn "map_unit_fn" Warn,
    MetaVariableMisuse "meta_variable_misuse" Allow,
    MismatchedLifetimeSyntaxes "mismatched_lifetime_syntaxes" Warn,
    MisplacedDiagnosticAttributes "misplaced_diagnostic_attributes" Warn,
    MissingAbi "missing_abi" Warn,
    MissingCopyImplementations "missing_copy_implementations" Allow,
    MissingDebugImplementations "missing_debug_implementations" Allow,
    MissingDocs "missing_docs" Allow,
    MissingGpuKernelExportName "missing_gpu_kernel_export_name" Warn,
    MissingUnsafeOnExtern "missing_unsafe_on_extern" Allow,
    MixedScriptConfusables "mixed_script_confusables" Warn,
    MutableTransmutes "mutable_transmutes" Deny,
    NamedArgumentsUsedPositionally "named_arguments_used_positionally" Warn,
    NamedAsmLabels "named_asm_labels" Deny,
    NeverTypeFallbackFlowingIntoUnsafe "never_type_fallback_flowing_into_unsafe" Deny,
    NoMangleConstItems "no_mangle_const_items" Deny,
    NoMangleGenericItems "no_mangle_generic_items" Warn,
    NonAsciiIdents "non_ascii_idents" Allow,
    NonCamelCaseTypes "non_camel_case_types" Warn,
    NonContiguousRangeEndpoints "non_contiguous_range_endpoints" Warn,
    NonFmtPanics "non_fmt_panics" Warn,
    NonLocalDefinitions "non_local_definitions" Warn,
    NonShorthandFieldPatterns "non_shorthand_field_patterns" Warn,
    NonSnakeCase "non_snake_case" Warn,
    NonUpperCaseGlobals "non_upper_case_globals" Warn,
    NoopMethodCall "noop_method_call" Warn,
    OpaqueHiddenInferredBound "opaque_hidden_inferred_bound" Warn,
    OutOfScopeMacroCalls "out_of_scope_macro_calls" Deny,
    OverflowingLiterals "overflowing_literals" Deny,
    OverlappingRangeEndpoints "overlapping_range_endpoints" Warn,
    PathStatements "path_statements" Warn,
    PatternsInFnsWithoutBody "patterns_in_fns_without_body" Deny,
    PrivateBounds "private_bounds" Warn,
    PrivateInterfaces "private_interfaces" Warn,
    ProcMacroDeriveResolutionFallback "proc_macro_derive_resolution_fallback" Deny,
    PtrToIntegerTransmuteInConsts "ptr_to_integer_transmute_in_consts" Warn,
    PubUseOfPrivateExternCrate "pub_use_of_private_extern_crate" Deny,
    RedundantImports "redundant_imports" Allow,
    RedundantLifetimes "redundant_lifetimes" Allow,
    RedundantSemicolons "redundant_semicolons" Warn,
    RefiningImplTraitInternal "refining_impl_trait_internal" Warn,
    RefiningImplTraitReachable "refining_impl_trait_reachable" Warn,
    RenamedAndRemovedLints "renamed_and_removed_lints" Warn,
    ReprCEnumsLargerThanInt "repr_c_enums_larger_than_int" Warn,
    ReprTransparentNonZstFields "repr_transparent_non_zst_fields" Deny,
    RtsanNonblockingAsync "rtsan_nonblocking_async" Warn,
    Rust2021IncompatibleClosureCaptures "rust_2021_incompatible_closure_captures" Allow,
    Rust2021IncompatibleOrPatterns "rust_2021_incompatible_or_patterns" Allow,
    Rust2021PrefixesIncompatibleSyntax "rust_2021_prefixes_incompatible_syntax" Allow,
    Rust2021PreludeCollisions "rust_2021_prelude_collisions" Allow,
    Rust2024GuardedStringIncompatibleSyntax "rust_2024_guarded_string_incompatible_syntax" Allow,
    Rust2024IncompatiblePat "rust_2024_incompatible_pat" Allow,
    Rust2024PreludeCollisions "rust_2024_prelude_collisions" Allow,
    SelfConstructorFromOuterItem "self_constructor_from_outer_item" Warn,
    SemicolonInExpressionsFromMacros "semicolon_in_expressions_from_macros" Deny,
    SingleUseLifetimes "single_use_lifetimes" Allow,
    SoftUnstable "soft_unstable" Deny,
    SpecialModuleName "special_module_name" Warn,
    StableFeatures "stable_features" Warn,
    StaticMutRefs "static_mut_refs" Warn,
    SuspiciousDoubleRefOp "suspicious_double_ref_op" Warn,
    TailExprDropOrder "tail_expr_drop_order" Allow,
    TextDirectionCodepointInComment "text_direction_codepoint_in_comment" Deny,
    TextDirectionCodepointInLiteral "text_direction_codepoint_in_literal" Deny,
    TrivialBounds "trivial_bounds" Warn,
    TrivialCasts "trivial_casts" Allow,
    TrivialNumericCasts "trivial_numeric_casts" Allow,
    TypeAliasBounds "type_alias_bounds" Warn,
    TyvarBehindRawPointer "tyvar_behind_raw_pointer" Warn,
    UncommonCodepoints "uncommon_codepoints" Warn,
    UnconditionalPanic "unconditional_panic" Deny,
    UnconditionalRecursion "unconditional_recursion" Warn,
    UncoveredParamInProjection "uncovered_param_in_projection" Warn,
    UndroppedManuallyDrops "undropped_manually_drops" Deny,
    UnexpectedCfgs "unexpected_cfgs" Warn,
    UnfulfilledLintExpectations "unfulfilled_lint_expectations" Warn,
    UngatedAsyncFnTrackCaller "ungated_async_fn_track_caller" Warn,
    UninhabitedStatic "uninhabited_static" Warn,
    UnitBindings "unit_bindings" Allow,
    UnknownCrateTypes "unknown_crate_types" Deny,
    UnknownDiagnosticAttributes "unknown_diagnostic_attributes" Warn,
    UnknownLints "unknown_lints" Warn,
    UnnameableTestItems "unnameable_test_items" Warn,
    UnnameableTypes "unnameable_types" Allow,
    UnnecessaryTransmutes "unnecessary_transmutes" Warn,
    UnpredictableFunctionPointerComparisons "unpredictable_function_pointer_comparisons" Warn,
    UnreachableCfgSelectPredicates "unreachable_cfg_select_predicates" Warn,
    UnreachableCode "unreachable_code" Warn,
    UnreachablePatterns "unreachable_patterns" Warn,
    UnreachablePub "unreachable_pub" Allow,
    UnsafeAttrOutsideUnsafe "unsafe_attr_outside_unsafe" Allow,
    UnsafeCode "unsafe_code" Allow,
    UnsafeOpInUnsafeFn "unsafe_op_in_unsafe_fn" Allow,
    UnstableFeatures "unstable_features" Allow,
    UnstableNameCollisions "unstable_name_collisions" Warn,
    UnstableSyntaxPreExpansion "unstable_syntax_pre_expansion" Warn,
    UnsupportedCallingConventions "unsupported_calling_conventions" Warn,
    UnusedAllocation "unused_allocation" Warn,
    UnusedAssignments "unused_assignments" Warn,
    UnusedAssociatedTypeBounds "unused_associated_type_bounds" Warn,
    UnusedAttributes "unused_attributes" Warn,
    UnusedBraces "unused_braces" Warn,
    UnusedComparisons "unused_comparisons" Warn,
    UnusedCrateDependencies "unused_crate_dependencies" Allow,
    UnusedDocComments "unused_doc_comments" Warn,
    UnusedExternCrates "unused_extern_crates" Allow,
    UnusedFeatures "unused_features" Warn,
    UnusedImportBraces "unused_import_braces" Allow,
    UnusedImports "unused_imports" Warn,
    UnusedLabels "unused_labels" Warn,
    UnusedLifetimes "unused_lifetimes" Allow,
    UnusedMacroRules "unused_macro_rules" Allow,
    UnusedMacros "unused_macros" Warn,
    UnusedMustUse "unused_must_use" Warn,
    UnusedMut "unused_mut" Warn,
    UnusedParens "unused_parens" Warn,
    UnusedQualifications "unused_qualifications" Allow,
    UnusedResults "unused_results" Allow,
    UnusedUnsafe "unused_unsafe" Warn,
    UnusedVariables "unused_variables" Warn,
    UnusedVisibilities "unused_visibilities" Warn,
    UselessDeprecated "useless_deprecated" Deny,
    UselessPtrNullChecks "useless_ptr_null_checks" Warn,
    UsesPowerAlignment "uses_power_alignment" Warn,
    VarargsWithoutPattern "varargs_without_pattern" Warn,
    VariantSizeDifferences "variant_size_differences" Allow,
    Warnings "warnings" Warn,
    WhileTrue "while_true" Warn,
}

const GROUPS: &[(&str, &[Lint])] = &[
    ("deprecated_safe", &[DeprecatedSafe2024]),
    (
        "future_incompatible",
        &[
            Aarch64SoftfloatNeon,
            AmbiguousAssociatedItems,
            AmbiguousDeriveHelpers,
            AmbiguousGlobImportedTraits,
            AmbiguousGlobImports,
            AmbiguousImportVisibilities,
            AmbiguousPanicImports,
            CoherenceLeakCheck,
            ConflictingReprHints,
            ConstEvaluatableUnchecked,
            ElidedLifetimesInAssociatedConstant,
            ForbiddenLintGroups,
            IllFormedAttributeInput,
            InternalEqTraitMethodImpls,
            InvalidMacroExportArguments,
            InvalidTypeParamDefault,
            LateBoundLifetimeArguments,
            LegacyDeriveHelpers,
            MacroExpandedMacroExportsAccessedByAbsolutePaths,
            OutOfScopeMacroCalls,
            PatternsInFnsWithoutBody,
            ProcMacroDeriveResolutionFallback,
            PubUseOfPrivateExternCrate,
            ReprCEnumsLargerThanInt,
            ReprTransparentNonZstFields,
            SelfConstructorFromOuterItem,
            SemicolonInExpressionsFromMacros,
            SoftUnstable,
            UncoveredParamInProjection,
            UninhabitedStatic,
            UnstableNameCollisions,
            UnstableSyntaxPreExpansion,
            UnsupportedCallingConventions,
            VarargsWithoutPattern,
        ],
    ),
    ("keyword_idents", &[KeywordIdents2018, KeywordIdents2024]),
    ("let_underscore", &[LetUnderscoreDrop, LetUnderscoreLock]),
    ("nonstandard_style", &[NonCamelCaseTypes, NonSnakeCase, NonUpperCaseGlobals]),
    ("refining_impl_trait", &[RefiningImplTraitInternal, RefiningImplTraitReachable]),
    (
        "rust_2018_compatibility",
        &[AbsolutePathsNotStartingWithCrate, AnonymousParameters, KeywordIdents2018, TyvarBehindRawPointer],
    ),
    (
        "rust_2018_idioms",
        &[
            BareTraitObjects,
            ElidedLifetimesInPaths,
            EllipsisInclusiveRangePatterns,
            ExplicitOutlivesRequirements,
            UnusedExternCrates,
        ],
    ),
    (
        "rust_2021_compatibility",
        &[
            ArrayIntoIter,
            BareTraitObjects,
            EllipsisInclusiveRangePatterns,
            NonFmtPanics,
            Rust2021IncompatibleClosureCaptures,
            Rust2021IncompatibleOrPatterns,
            Rust2021PrefixesIncompatibleSyntax,
            Rust2021PreludeCollisions,
        ],
    ),
    (
        "rust_2024_compatibility",
        &[
            BoxedSliceIntoIter,
            DependencyOnUnitNeverTypeFallback,
            DeprecatedSafe2024,
            Edition2024ExprFragmentSpecifier,
            IfLetRescope,
            ImplTraitOvercaptures,
            KeywordIdents2024,
            MissingUnsafeOnExtern,
            NeverTypeFallbackFlowingIntoUnsafe,
            Rust2024GuardedStringIncompatibleSyntax,
            Rust2024IncompatiblePat,
            Rust2024PreludeCollisions,
            StaticMutRefs,
            TailExprDropOrder,
            UnsafeAttrOutsideUnsafe,
            UnsafeOpInUnsafeFn,
        ],
    ),
    (
        "unknown_or_malformed_diagnostic_attributes",
        &[
            MalformedDiagnosticAttributes,
            MalformedDiagnosticFormatLiterals,
            MisplacedDiagnosticAttributes,
            UnknownDiagnosticAttributes,
        ],
    ),
    (
        "unused",
        &[
            DeadCode,
            MapUnitFn,
            PathStatements,
            RedundantSemicolons,
            UnreachableCode,
            UnreachablePatterns,
            UnusedAllocation,
            UnusedAssignments,
            UnusedAttributes,
            UnusedBraces,
            UnusedDocComments,
            UnusedExternCrates,
            UnusedFeatures,
            UnusedImports,
            UnusedLabels,
            UnusedMacroRules,
            UnusedMacros,
            UnusedMustUse,
            UnusedMut,
            UnusedParens,
            UnusedUnsafe,
            UnusedVariables,
            UnusedVisibilities,
        ],
    ),
];

impl Lint {
    pub fn all() -> impl Iterator<Item = Lint> {
        LINTS.iter().map(|(lint, ..)| *lint)
    }

    /// `warnings` is a lint here, as it is to rustc.
    pub fn named(name: &str) -> Option<Lint> {
        let position = LINTS.binary_search_by_key(&name, |(_, name, _)| name).ok()?;
        Some(LINTS[position].0)
    }

    pub fn group(name: &str) -> Option<&'static [Lint]> {
        let name = if name == "bad_style" { "nonstandard_style" } else { name };
        GROUPS.iter().find(|(group, _)| *group == name).map(|(_, lints)| *lints)
    }

    pub fn name(self) -> &'static str {
        LINTS[self as usize].1
    }

    /// What rustc shows for a finding: the lint's name, unless it has the code of an error.
    pub fn code(self) -> &'static str {
        match self {
            BindingsWithVariantName => "E0170",
            UnsafeOpInUnsafeFn => "E0133",
            _ => self.name(),
        }
    }

    pub fn default_level(self, edition: Edition) -> LintLevel {
        match self {
            UnsafeOpInUnsafeFn if edition >= Edition::E2024 => LintLevel::Warn,
            StaticMutRefs if edition >= Edition::E2024 => LintLevel::Deny,
            _ => LINTS[self as usize].2,
        }
    }

    /// Whether it can arise only in a crate with `#![feature]`.
    pub fn needs_features(self) -> bool {
        matches!(
            self,
            ExportedPrivateDependencies
                | ImproperGpuKernelArg
                | IncompleteFeatures
                | IneffectiveUnstableTraitImpl
                | InlineAlwaysMismatchingTargetFeatures
                | InlineNoSanitize
                | InternalFeatures
                | LargeAssignments
                | MissingGpuKernelExportName
                | RtsanNonblockingAsync
                | SoftUnstable
                | StableFeatures
                | TrivialBounds
                | UnstableFeatures
                | UnusedFeatures
        )
    }

    /// Whether it only prepares code for this edition or an earlier one, and so has nothing to say in it.
    pub fn is_obsolete_in(self, edition: Edition) -> bool {
        match self {
            NonFmtPanics
            | Rust2021IncompatibleClosureCaptures
            | Rust2021IncompatibleOrPatterns
            | Rust2021PrefixesIncompatibleSyntax
            | Rust2021PreludeCollisions => edition >= Edition::E2021,
            IfLetRescope
            | ImplTraitOvercaptures
            | Rust2024GuardedStringIncompatibleSyntax
            | Rust2024IncompatiblePat
            | Rust2024PreludeCollisions
            | TailExprDropOrder => edition >= Edition::E2024,
            _ => false,
        }
    }

    /// Most lints pass over code that a macro of another crate wrote, since the user cannot mend it.
    pub fn applies_to_foreign_macros(self) -> bool {
        let will_be_an_error = Lint::group("future_incompatible").is_some_and(|lints| lints.contains(&self));
        will_be_an_error
            || matches!(
                self,
                AmbiguousNegativeLiterals
                    | DangerousImplicitAutorefs
                    | DependencyOnUnitNeverTypeFallback
                    | Deprecated
                    | DeprecatedInFuture
                    | LongRunningConstEval
                    | MissingDocs
                    | NeverTypeFallbackFlowingIntoUnsafe
                    | NonFmtPanics
                    | NonLocalDefinitions
                    | UnexpectedCfgs
                    | UnnameableTestItems
                    | UnpredictableFunctionPointerComparisons
                    | UnreachableCode
                    | UnusedMustUse
            )
    }
}

/// The lint that an old name still stands for.
pub fn renamed(name: &str) -> Option<Lint> {
    Some(match name {
        "async_idents" => KeywordIdents2018,
        "bare_trait_object" => BareTraitObjects,
        "disjoint_capture_migration" => Rust2021IncompatibleClosureCaptures,
        "elided_lifetime_in_path" => ElidedLifetimesInPaths,
        "elided_named_lifetimes" => MismatchedLifetimeSyntaxes,
        "exceeding_bitshifts" => ArithmeticOverflow,
        "non_fmt_panic" => NonFmtPanics,
        "or_patterns_back_compat" => Rust2021IncompatibleOrPatterns,
        "overlapping_patterns" => OverlappingRangeEndpoints,
        "redundant_semicolon" => RedundantSemicolons,
        "single_use_lifetime" => SingleUseLifetimes,
        "static_mut_ref" => StaticMutRefs,
        "temporary_cstring_as_ptr" => DanglingPointersFromTemporaries,
        "unstable_name_collision" => UnstableNameCollisions,
        "unused_doc_comment" => UnusedDocComments,
        "unused_tuple_struct_fields" => DeadCode,
        _ => return None,
    })
}
