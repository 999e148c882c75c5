//! Each rule of syntax, with the words for breaking it.

use serde::{Deserialize, Serialize};

/// When rustc applies a rule.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    /// To all text, even the input of a macro.
    Lexing,
    /// To all code, even what a cfg turns off.
    Parsing,
    /// To the code that is left after expansion.
    Validation,
    /// As `Validation`, unless a `#![feature]` allows it.
    Stability,
}

impl Rule {
    /// Whether breaking it makes a guess of the meaning of the whole item.
    pub fn obscures_item(self) -> bool {
        use Rule::{BadEscape, ChainedComparison, ForeignPattern, MisplacedLet, PatternInPointer, WrongAwait};
        matches!(self, BadEscape | ChainedComparison | ForeignPattern | MisplacedLet | PatternInPointer | WrongAwait)
    }

    /// Whether breaking it makes a guess of the meaning of the code at its span.
    pub fn obscures_span(self) -> bool {
        use Rule::{ArbitraryExpression, BadSuffix, MisplacedRest, RepeatedRest};
        self.stage().is_before_expansion()
            || matches!(self, ArbitraryExpression | BadSuffix | MisplacedRest | RepeatedRest)
    }
}

impl Stage {
    pub fn is_before_expansion(self) -> bool {
        matches!(self, Stage::Lexing | Stage::Parsing)
    }
}

macro_rules! rules {
    ($($stage:ident { $($name:ident: $words:literal,)* })*) => {
        #[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Rule {
            $($($name,)*)*
        }

        impl Rule {
            pub fn stage(self) -> Stage {
                match self {
                    $($(Rule::$name)|* => Stage::$stage,)*
                }
            }

            /// The first `{}` stands for the mistake's subject.
            pub(super) fn words(self) -> &'static str {
                match self {
                    $($(Rule::$name => $words,)*)*
                }
            }
        }
    };
}

rules! {
    Lexing {
        BadEscape: "{}",
        BadDigit: "invalid digit for a base {} literal",
        NoDigits: "no valid digits found for number",
        EmptyExponent: "expected at least one digit in exponent",
        FloatBase: "{} float literal is not supported",
        UnderscoreSuffix: "underscore literal suffix is not allowed",
        UnknownPrefix: "prefix `{}` is unknown",
        GuardedString: "`{}` is reserved since edition 2024",
        CannotBeRaw: "`{}` cannot be a raw identifier or lifetime",
        NumericLifetime: "lifetimes cannot start with a number",
        CarriageReturnInDoc: "bare CR not allowed in block doc-comment",
    }
    Parsing {
        Expected: "expected {}",
        ConflictMarker: "encountered diff marker",
        IgnoredOutput: "macro expansion ignores {} and any tokens following",
        UnstableSyntax: "{} is experimental",
        KeywordLifetime: "{} cannot use keyword names",
        Typeof: "`typeof` is a reserved keyword but unimplemented",
        BlockFragment: "cannot use a `block` macro fragment here",

        DanglingDoc: "found a documentation comment that doesn't document anything",
        DanglingMemberDoc: "found a documentation comment that doesn't document anything",
        DanglingAttribute: "expected {}",
        InnerDoc: "expected outer doc comment",
        InnerAttribute: "an inner attribute is not permitted in this context",
        MisplacedAttribute: "attributes cannot be applied to {}",

        QualifierWithoutItem: "{} is not followed by an item",
        BadRestriction: "incorrect visibility restriction",
        CannotBeDefault: "this kind of item cannot be `default`",
        ForeignConst: "extern items cannot be `const`",
        MisplacedItem: "this kind of item is not supported in {}",
        VisibleMacro: "can't qualify a macro's definition or call with `pub`",
        MacroWithoutSemicolon: "macros that expand to items must be delimited with braces or followed by a semicolon",
        MutableConst: "const globals cannot be mutable",
        MissingTrait: "missing trait in a trait impl",
        MissingFor: "missing `for` in a trait impl",
        TypeAsTrait: "expected a trait, found type",
        WhereBeforeTuple: "where clauses are not allowed before tuple struct bodies",
        AsyncIn2015: "`async fn` is not permitted in Rust 2015",
        LateSelf: "unexpected `self` parameter in function",
        PatternWithoutName: "patterns aren't allowed in methods without bodies",
        ReturnArrow: "return types are denoted using `->`",
        AbiNotString: "non-string ABI literal",

        GenericsOnWhere: "generic parameters on `where` clauses are reserved for future use",
        ModifiedLifetime: "`?` may only modify trait bounds, not lifetime bounds",
        ParenthesizedLifetime: "parenthesized lifetime bounds are not supported",
        NegativeBound: "negative bounds are not supported",
        KeywordInBound: "expected a trait bound, found `{}`",
        BinderWithPolarity: "`for<...>` binder not allowed with `?` trait polarity modifier",
        PlusAfterType: "expected a path on the left-hand side of `+`",
        AmbiguousPlus: "ambiguous `+` in a type",
        LoneLifetime: "lifetime in trait object type must be followed by `+`",
        PointerWithoutMutability: "expected `mut` or `const` keyword in raw pointer type",
        LifetimeAfterMut: "lifetime must precede `mut`",
        NestedVariadic: "C-variadic type `...` may not be nested inside another type",
        QualifiedFunctionPointer: "an `fn` pointer type cannot be `{}`",
        GenericFunctionPointer: "function pointer types may not have generic parameters",
        QuestionMarkInType: "invalid `?` in type",
        UnbracketedType: "missing angle brackets in associated item path",
        UnexpectedArguments: "unexpected generic arguments in path",
        UnmatchedAngles: "unmatched angle bracket",
        QualifiedMacro: "macros cannot use qualified paths",

        UnexpectedToken: "unexpected token: {}",
        WrongOperator: "`{}` is not an operator",
        ChainedComparison: "comparison operators cannot be chained",
        LessAfterCast: "`<` is interpreted as a start of generic arguments, not as an operator",
        SuffixAfterCast: "a cast cannot be followed by a method call, a field, an index, `?` or `.await`",
        EndlessRange: "inclusive range with no end",
        LifetimeInBorrow: "borrow expressions cannot be annotated with lifetimes",
        NoIntegerPart: "float literals must have an integer part",
        TupleIndexSuffix: "suffixes on a tuple index are invalid",
        GenericField: "field expressions cannot have generic arguments",
        WrongAwait: "incorrect use of `await`",
        StructInCondition: "struct literals are not allowed here",
        StructWithoutPath: "struct literal body without path",
        BlockAsArray: "this is a block expression, not an array",
        CommaAfterBase: "cannot use a comma after the base struct",
        MisplacedLet: "expected expression, found `let` statement",
        OrInLetChain: "`||` operators are not supported in let chain conditions",
        EarlyLetChain: "let chains are only allowed in Rust 2024 or later",
        MissingCondition: "missing condition for `if` expression",
        MissingThen: "this `if` expression is missing a block after the condition",
        MissingIn: "missing `in` in `for` loop",
        MissingIterator: "missing expression to iterate on in `for` loop",
        LoopElse: "loops do not support `else`",
        LabelWithoutColon: "labeled expression must be followed by `:`",
        LabeledBreakValue: "parentheses are required around this expression to avoid confusion with a labeled break",
        ArmWithoutBody: "`match` arm with no body",
        ArmWithoutBraces: "`match` arm body without braces",
        ArmWithoutComma: "expected `,` following `match` arm",
        ClosureWithoutBraces: "closure bodies that contain statements must be surrounded by braces",
        CompoundLet: "can't reassign to an uninitialized variable",
        LazyBeforeElse: "a `&&` or `||` expression cannot be directly assigned in `let...else`",
        BraceBeforeElse: "right curly brace `}` before `else` in a `let...else` statement not allowed",

        BareAlternatives: "{} require top-level or-patterns in parentheses",
        TrailingBar: "a trailing `|` is not allowed in an or-pattern",
        AmbiguousRange: "the range pattern here has ambiguous interpretation",
        DotsBeforeEnd: "range-to patterns with `...` are not allowed",
        MutWithoutName: "`mut` must be followed by a named binding",
        NoBindingBeforeAt: "left-hand side of `@` must be a binding",
        ExpressionAsPattern: "expected a pattern, found an expression",
    }
    Validation {
        BadSuffix: "invalid suffix `{}` for this literal",
        HugeInteger: "integer literal is too large",
        FloatSuffixBase: "{} float literal is not supported",

        NeedlessVisibility: "visibility qualifiers are not permitted here",
        MissingBody: "{} without a body",
        MissingType: "missing type for `{}` item",
        ForeignBody: "incorrect {} inside `extern` block: it cannot have a body",
        ForeignQualifier: "functions in `extern` blocks cannot have `{}` qualifier",
        ForeignGenerics: "foreign items may not have type or const parameters",
        ForeignPattern: "patterns aren't allowed in foreign function declarations",
        ForeignName: "items in `extern` blocks cannot use non-ascii identifiers",
        SafetyInPlainBlock: "items in `extern` blocks without an `unsafe` qualifier cannot have safety qualifiers",
        SafetyOutsideBlock: "this cannot be declared `{}` outside of `unsafe extern { }`",
        PlainExternBlock: "extern blocks must be unsafe",
        UnknownAbi: "invalid ABI: found `{}`",
        // It holds only where the target lacks the ABI, which the caller knows.
        TargetAbi: "\"{}\" is not a supported ABI for the current target",
        UnsafeModule: "module cannot be declared unsafe",
        UnsafeInherentImpl: "inherent impls cannot be unsafe",
        UnsafeNegativeImpl: "negative impls cannot be unsafe",
        QualifiedInherentImpl: "inherent impls cannot be {}",
        MisplacedDefault: "`default` is only allowed on items in trait impls",
        UnnamedConst: "`const` items in this context need a name",
        EmptyUnion: "unions cannot have zero fields",
        NeedlessBounds: "bounds on `type`s in this context have no effect",
        WhereAfterAlias: "where clauses are not allowed after the type for type aliases",

        ConstInTrait: "functions in traits and trait impls cannot be declared const",
        ConstAndAsync: "functions cannot be both `const` and `async`",
        MisplacedSelf: "`self` parameter is only allowed in associated functions",
        PatternWithoutBody: "patterns aren't allowed in functions without bodies",
        PatternInPointer: "patterns aren't allowed in function pointer types",
        DocOnParameter: "documentation comments cannot be applied to function parameters",
        EarlyVariadic: "`...` must be last argument of a C-variadic function",
        VariadicAbi: "C-variadic functions with the \"{}\" calling convention are not supported",
        TooManyParameters: "function can not have more than 65535 arguments",

        LateLifetime: "lifetime parameters must be declared prior to type and const parameters",
        EarlyDefault: "generic parameters with a default must be trailing",
        BoundInBinder: "bounds cannot be used in this context",
        NestedBinder: "nested quantification of lifetimes",
        EqualityPredicate: "equality constraints are not yet supported in `where` clauses",
        LateArgument: "generic arguments must come before the first constraint",
        NoTrait: "at least one trait must be specified",
        MisplacedCaptures: "`use<...>` precise capturing syntax is allowed only in `impl Trait`",
        RepeatedCaptures: "duplicate `use<...>` precise capturing syntax",

        UnderscoreValue: "in expressions, `_` can only be used on the left-hand side of an assignment",
        MissingBase: "base expression required after `..`",

        MisplacedRest: "`..` patterns are not allowed here",
        RepeatedRest: "`..` can only be used once per {} pattern",
        BoundRest: "a binding of `..` is not allowed in a {}",
        ArbitraryExpression: "arbitrary expressions aren't allowed in patterns",
        DottedRange: "`...` range patterns are deprecated",

        NoRules: "macros must contain at least one rule",
        MalformedRule: "expected {} in this macro's rules",
        MissingSpecifier: "missing fragment specifier",
        UnknownSpecifier: "invalid fragment specifier `{}`",
        RepeatedVariable: "duplicate matcher binding",
        SeparatedOption: "the `?` macro repetition operator does not take a separator",
        EmptyRepetition: "repetition matches empty token tree",
        CannotFollow: "this is not allowed after a `{}` fragment",
    }
    Stability {
        Unstable: "{} is experimental",
    }
}
