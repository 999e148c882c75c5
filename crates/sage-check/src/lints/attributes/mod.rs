//! The lints about attributes and doc comments.

use sage_ir::diagnostic::Faults;
use sage_ir::id::DefId;
use sage_resolve::Db;

use super::{Reporter, families};
use crate::Subject;

families! {
    enum AttributeLint in Attributes {}
}

pub(super) fn check_item(_subject: Subject<'_>, _reporter: &Reporter<'_>, _faults: &mut Faults) {}

pub(super) fn check_unread_item(_db: &dyn Db, _def: DefId, _reporter: &Reporter<'_>) {}

pub(super) fn check_file(_db: &dyn Db, _module: DefId, _reporter: &Reporter<'_>, _faults: &mut Faults) {}
