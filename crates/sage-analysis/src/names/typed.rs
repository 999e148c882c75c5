//! The meanings that depend on types: methods, fields and associated items.

use sage_resolve::Db;

use super::entity::Entity;
use super::occurrence::Occurrence;
use crate::answer::{Miss, Outcome};

pub(super) fn meaning(_: &dyn Db, occurrence: Occurrence) -> Outcome<Vec<Entity>> {
    Err(Miss::unknown(format!("the meaning of `{}` depends on types", occurrence.name.symbol)))
}

pub(crate) fn type_of_name(_: &dyn Db, _: super::meaning::Named) -> Option<String> {
    None
}

pub(crate) fn instance(_: &dyn Db, _: super::meaning::Named) -> Option<String> {
    None
}

pub(crate) fn type_of_expression(_: &dyn Db, _: sage_ir::id::DefId, _: sage_ir::code::ExprId) -> Option<String> {
    None
}
