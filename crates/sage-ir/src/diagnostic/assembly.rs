//! Inline assembly, naked functions, and the features of a processor.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{TypeText, Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AssemblyError {
    NoTemplate,
    NoOperand,
    NoSuchOperand,
    UnusedOperand,
    RepeatedName { name: Symbol },
    NamedExplicitRegister,
    LatePositional,
    UnknownOption,
    RepeatedOption { name: Symbol },
    ExclusiveOptions([Symbol; 2]),
    PureWithMemory,
    PureWithoutOutput,
    OutputWithoutReturn,
    OutputWithLabel,
    ClassWithClobber,
    UnknownClobberAbi { name: Symbol },
    UnknownClass { name: Symbol },
    UnusableRegister { name: Symbol },
    SharedRegister { name: Symbol },
    OnlyClobber,
    ClassNeedsFeature { feature: Symbol },
    InvalidModifier,
    OutputIsNoPlace,
    UnfitType { ty: TypeText },
    UnfitForClass { ty: TypeText },
    DifferentSizes,
    ConstantIsNoInteger { ty: TypeText },
    InvalidSymbol,
    NotForNaked,
    OutsideNaked,
    NakedBody,
    NakedRustAbi,
    NakedWithAttribute { name: Symbol },
    UnknownFeature { name: String },
    FeatureWithInlining,
}

codes! {
    AssemblyError: "Inline assembly, `naked` and `target_feature`";
    AssemblyError::NakedBody => E0787,
    AssemblyError::NakedWithAttribute { .. } => E0736,
    AssemblyError::NakedRustAbi | AssemblyError::FeatureWithInlining | AssemblyError::OutputWithLabel => E0658,
    _ => none,
}

impl AssemblyError {
    pub(super) fn wording(&self) -> Wording {
        use AssemblyError::*;
        match self {
            NoTemplate => said("asm template must be a string literal"),
            NoOperand => said("expected an operand, `clobber_abi` or `options`"),
            NoSuchOperand => said("invalid reference to argument").labelled("no operand has this name or position"),
            UnusedOperand => said("argument never used"),
            RepeatedName { name } => said(format!("duplicate argument named `{name}`")),
            NamedExplicitRegister => said("explicit register arguments cannot have names"),
            LatePositional => said("positional arguments cannot follow named arguments or explicit registers"),
            UnknownOption => said("this is not an option of `asm!`"),
            RepeatedOption { name } => said(format!("the `{name}` option was already provided")),
            ExclusiveOptions([first, second]) => {
                said(format!("the `{first}` and `{second}` options are mutually exclusive"))
            }
            PureWithMemory => said("the `pure` option must be combined with either `nomem` or `readonly`"),
            PureWithoutOutput => said("asm with the `pure` option must have at least one output"),
            OutputWithoutReturn => said("asm outputs are not allowed with the `noreturn` option"),
            OutputWithLabel => said("using both label and output operands for inline assembly is unstable"),
            ClassWithClobber => said("asm with `clobber_abi` must specify explicit registers for outputs"),
            UnknownClobberAbi { name } => said(format!("invalid ABI `{name}` for `clobber_abi`")),
            UnknownClass { name } => said(format!("invalid register class `{name}`")),
            UnusableRegister { name } => said(format!("invalid register `{name}`")).labelled("unknown or reserved"),
            SharedRegister { name } => said(format!("register `{name}` conflicts with that of a later operand")),
            OnlyClobber => said("this register can only be used as a clobber, not as an input or output"),
            ClassNeedsFeature { feature } => said(format!("this register needs the target feature `{feature}`")),
            InvalidModifier => said("invalid asm template modifier for this operand"),
            OutputIsNoPlace => said("invalid asm output").labelled("cannot assign to this expression"),
            UnfitType { ty } => said(format!("cannot use value of type `{ty}` for inline assembly")),
            UnfitForClass { ty } => said(format!("type `{ty}` cannot be used with this register class")),
            DifferentSizes => said("incompatible types for asm inout argument"),
            ConstantIsNoInteger { ty } => said("invalid type for `const` operand").labelled(format!("is a `{ty}`")),
            InvalidSymbol => said("invalid `sym` operand").labelled("it must name a function or a static"),
            NotForNaked => said("this cannot be used with `naked_asm!`"),
            OutsideNaked => said("`naked_asm!` can only be used in functions marked with `#[unsafe(naked)]`"),
            NakedBody => said("naked functions must contain a single `naked_asm!` invocation"),
            NakedRustAbi => said("`#[naked]` is unstable on functions with Rust's ABI"),
            NakedWithAttribute { name } => said(format!("`#[{name}]` is incompatible with `#[unsafe(naked)]`")),
            UnknownFeature { name } => said(format!("`{name}` is not a stable feature of this target")),
            FeatureWithInlining => said("cannot use `#[inline(always)]` with `#[target_feature]`"),
        }
    }
}
