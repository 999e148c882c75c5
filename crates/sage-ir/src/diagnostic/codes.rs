//! rustc's error codes, and how each family of errors declares its own.

use std::fmt;

/// One of rustc's codes, such as E0308.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ErrorCode(pub(super) &'static str);

/// A row of the manual's table of errors.
pub struct Family {
    pub title: &'static str,
    /// One for each arm of the family's `codes!`. None stands for errors without a code.
    pub codes: &'static [Option<ErrorCode>],
}

/// Gives a family its `code` method and its row in the manual. Each arm ends in a code, or in `none`.
macro_rules! codes {
    ($family:ident: $title:literal; $($pattern:pat $(if $guard:expr)? => $code:ident,)*) => {
        impl $family {
            pub(super) const FAMILY: super::Family = super::Family { title: $title, codes: &[$(codes!($code)),*] };

            pub(super) fn code(&self) -> Option<super::ErrorCode> {
                match self {
                    $($pattern $(if $guard)? => codes!($code),)*
                }
            }
        }
    };
    (none) => {
        None
    };
    ($code:ident) => {
        Some(super::ErrorCode(stringify!($code)))
    };
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
    }
}
