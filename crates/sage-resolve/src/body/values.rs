//! Macro calls in the values of attributes, as in `#[doc = include_str!("../README.md")]`.
//!
//! Nothing is analysed differently for them, but rustc expands them, so they can fail.

use sage_ir::attribute::Meta;
use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::Faults;
use sage_ir::id::DefId;
use sage_ir::tokens::span_of;
use sage_syntax::Token;

use super::uses::textual;
use crate::collect::{Collector, Link, Place};
use crate::facts::{enclosing_scope, entry};
use crate::items::loaded_path;
use crate::lookup::name_from;
use crate::map::{Container, Home};
use crate::{Db, DefKind, Namespace, crate_defs, def_info};

/// Expands the values of attributes of `def`. They are `in_own_file` if they stand at the top of a module's file.
/// The spans count from where the attributes' tokens do.
pub fn attribute_values(db: &dyn Db, def: DefId, attributes: &[Meta<'_>], in_own_file: bool) -> Faults {
    let mut calls = calls(attributes).filter(|call| !is_out_of_scope(db, def, call)).peekable();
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

/// The names of the macros that a module's attributes call, and that are defined only inside it. That is for a lint.
pub fn out_of_scope_calls<'t>(db: &dyn Db, module: DefId, attributes: &[Meta<'t>]) -> Vec<&'t Token> {
    calls(attributes).filter(|call| is_out_of_scope(db, module, call)).map(|call| &call[0]).collect()
}

fn calls<'t>(attributes: &[Meta<'t>]) -> impl Iterator<Item = &'t [Token]> {
    let assigned = attributes.iter().filter(|meta| meta.rest.first().is_some_and(|equals| equals.is_punct(b'=')));
    assigned.map(|meta| &meta.rest[1..]).filter(|value| value.iter().any(|it| it.is_punct(b'!')))
}

fn is_out_of_scope(db: &dyn Db, def: DefId, call: &[Token]) -> bool {
    let [name, bang, ..] = call else { return false };
    let Some(name) = name.ident().filter(|_| bang.is_punct(b'!')) else { return false };
    let is_defined_inside = |other: DefId| {
        let info = def_info(db, other);
        info.name == name && info.parent == Some(def) && matches!(info.kind, DefKind::Macro(_))
    };
    def_info(db, def).kind == DefKind::Module
        && textual(db, def, name).is_none()
        && [def, enclosing_scope(db, def)]
            .iter()
            .all(|scope| name_from(db, *scope, name, Namespace::Macro).def().is_none())
        && crate_defs(db, def.krate).into_iter().any(is_defined_inside)
}
