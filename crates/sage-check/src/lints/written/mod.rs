//! The lints about how code is written, which need no types.

mod labels;

use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_resolve::Db;

use super::{Reporter, families};
use crate::Subject;

families! {
    enum WrittenLint in Written {
        Labels(labels::Labels),
    }
}

pub(super) fn check_item(subject: Subject<'_>, reporter: &Reporter<'_>) {
    labels::check(subject, reporter);
}

pub(super) fn check_unread_item(_db: &dyn Db, _def: DefId, _reporter: &Reporter<'_>) {}

pub(super) fn check_file(_db: &dyn Db, _module: DefId, _file: SourceFile, _reporter: &Reporter<'_>) {}
