//! The lints about what a body does: its variables, its patterns, what it reaches, and its unsafe operations.

use super::{Reporter, families};
use crate::Subject;

families! {
    enum FlowLint in Flow {}
}

pub(super) fn check(_subject: Subject<'_>, _reporter: &Reporter<'_>) {}
