//! How lifetimes are declared and written.

mod hidden;
mod outlives;
mod syntaxes;
mod uses;

pub use self::hidden::HiddenLifetimes;
pub use self::outlives::Outlives;
pub use self::syntaxes::LifetimeSyntaxes;
pub use self::uses::LifetimeUses;
use crate::Subject;
use crate::lints::Reporter;

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    syntaxes::check(subject, reporter);
    hidden::check(subject, reporter);
    uses::check(subject, reporter);
    outlives::check(subject, reporter);
}
