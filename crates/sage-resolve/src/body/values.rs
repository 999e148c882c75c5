//! Macro calls in the values of attributes, as in `#[doc = include_str!("../README.md")]`.
//!
//! Nothing is analysed differently for them, but rustc expands them, so they can fail.

use sage_ir::attribute::Meta;
use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::Faults;
use sage_ir::id::DefId;
use sage_ir::tokens::span_of;

use crate::Db;
use crate::collect::{Collector, Link, Place};
use crate::facts::{enclosing_scope, entry};
use crate::items::loaded_path;
use crate::map::{Container, Home};

/// Expands the values of attributes of `def`. They are `in_own_file` if they stand at the top of a module's file.
/// The spans count from where the attributes' tokens do.
pub fn attribute_values(db: &dyn Db, def: DefId, attributes: &[Meta<'_>], in_own_file: bool) -> Faults {
    let assigned = attributes.iter().filter(|meta| meta.rest.first().is_some_and(|equals| equals.is_punct(b'=')));
    let mut calls =
        assigned.map(|meta| &meta.rest[1..]).filter(|value| value.iter().any(|it| it.is_punct(b'!'))).peekable();
    let mut faults = Faults::default();
    if calls.peek().is_none() {
        return faults;
    }
    let mut collector = Collector::new(db, def, Home::Code(def), entry(db, def).macro_scope);
    let place = match loaded_path(db, def).filter(|_| in_own_file) {
        Some(file) => Place::new(db, def, def, Container::Code(def)).in_file(file),
        None => Place::new(db, def, enclosing_scope(db, def), Container::Code(def)),
    };
    for call in calls {
        if let Err(failure) = collector.eager(&place, Link::OUTER, call) {
            faults.add(failure.fault, NodeSpan { expansion: None, range: span_of(call) });
        }
    }
    faults
}
