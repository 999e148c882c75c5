//! Uses of what is not stable.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StabilityError {
    FeatureOnStable,
    LibraryFeature { feature: Symbol },
    Attribute { name: Symbol },
    ImportFromTrait,
    MarkOutsideStd,
}

codes! {
    StabilityError: "`#![feature]`, and unstable items and attributes";
    StabilityError::FeatureOnStable => E0554,
    StabilityError::LibraryFeature { .. } | StabilityError::Attribute { .. } | StabilityError::ImportFromTrait => E0658,
    StabilityError::MarkOutsideStd => E0734,
}

impl StabilityError {
    pub(super) fn wording(&self) -> Wording {
        use StabilityError::*;
        match self {
            FeatureOnStable => said("`#![feature]` may only be used with a nightly toolchain"),
            LibraryFeature { feature } => said(format!("use of unstable library feature `{feature}`")),
            Attribute { name } => said(format!("this use of `#[{name}]` is unstable")),
            ImportFromTrait => said("importing the members of a trait is unstable"),
            MarkOutsideStd => said("stability attributes may not be used outside of the standard library"),
        }
    }
}
