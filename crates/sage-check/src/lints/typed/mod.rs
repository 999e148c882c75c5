//! The lints that read the types of a finished body.

use super::{Reporter, families};
use crate::Subject;

families! {
    enum TypedLint in Typed {}
}

pub(super) fn check(_subject: Subject<'_>, _reporter: &Reporter<'_>) {}
