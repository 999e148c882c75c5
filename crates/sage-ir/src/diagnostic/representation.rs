//! `repr` hints that are malformed, misplaced or at odds with one another.

use serde::{Deserialize, Serialize};

use super::words::{Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RepresentationError {
    UnknownHint,
    NeedsOneInteger,
    InvalidAlignment,
    Misplaced { is_for_enums: bool },
    EmptyEnum,
    TransparentWithOthers,
    PackedAndAligned,
    PackedTwice,
    AlignedInPacked,
    TransparentVariants,
    TransparentFields,
    DiscriminantsWithFields,
}

codes! {
    RepresentationError: "`repr` hints";
    RepresentationError::UnknownHint => E0552,
    RepresentationError::NeedsOneInteger => E0693,
    RepresentationError::InvalidAlignment => E0589,
    RepresentationError::Misplaced { .. } => E0517,
    RepresentationError::EmptyEnum => E0084,
    RepresentationError::TransparentWithOthers => E0692,
    RepresentationError::PackedAndAligned => E0587,
    RepresentationError::PackedTwice => E0634,
    RepresentationError::AlignedInPacked => E0588,
    RepresentationError::TransparentVariants => E0731,
    RepresentationError::TransparentFields => E0690,
    RepresentationError::DiscriminantsWithFields => E0732,
}

impl RepresentationError {
    pub(super) fn wording(&self) -> Wording {
        use RepresentationError::*;
        said(match self {
            UnknownHint => "unrecognized or malformed representation hint",
            NeedsOneInteger => "this hint takes one integer in parentheses, as in `align(8)`",
            InvalidAlignment => "an alignment must be an unsuffixed power of two, at most 2^29",
            Misplaced { is_for_enums: true } => "this hint should be applied to an enum",
            Misplaced { .. } => "this hint does not apply to this kind of item",
            EmptyEnum => "unsupported representation for zero-variant enum",
            TransparentWithOthers => "a transparent type cannot have other repr hints",
            PackedAndAligned => "type has conflicting packed and align representation hints",
            TransparentVariants => "a transparent enum needs exactly one variant",
            TransparentFields => "a transparent type can have only one field with a size or an alignment",
            DiscriminantsWithFields => {
                "an enum with fields and explicit discriminants needs a `#[repr(u8)]` or the like"
            }
            AlignedInPacked => "packed type cannot transitively contain a `#[repr(align)]` type",
            PackedTwice => "type has conflicting packed representation hints",
        })
    }
}
