//! The fields of a wide record that matter to one match.
//!
//! The analysis takes time and memory in the square of the number of fields that it is given. One that no pattern tests
//! changes nothing unless its type is empty, so it is left out.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{FieldStyle, PatId, PatKind};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning, def_info};
use sage_syntax::Symbol;
use sage_types::{Head, Ty, field_type, fields};

use super::is_catch_all;
use super::types::Types;
use crate::bindings::parts;

/// A record with no more fields than this is given whole.
const NARROW: usize = 32;

/// What is known of one match.
#[derive(Default)]
pub(super) struct Columns {
    patterns: Vec<PatId>,
    /// For a struct or a variant, and the type that it builds.
    chosen: FxHashMap<(DefId, Ty), Option<Rc<[usize]>>>,
}

impl Columns {
    pub fn new(patterns: Vec<PatId>) -> Columns {
        Columns { patterns, chosen: FxHashMap::default() }
    }
}

impl Types<'_> {
    /// The positions of the fields that the analysis is given, sorted. None for all of them.
    pub fn columns(&self, owner: DefId, ty: Ty) -> Option<Rc<[usize]>> {
        let db = self.subject.db;
        if fields(db, owner).list.len() <= NARROW
            || !matches!(
                def_info(db, owner).kind,
                DefKind::Struct(FieldStyle::Record) | DefKind::Variant(FieldStyle::Record)
            )
        {
            return None;
        }
        let Columns { patterns, chosen } = &mut *self.columns.borrow_mut();
        chosen.entry((owner, ty)).or_insert_with(|| self.choose_columns(patterns, owner, ty)).clone()
    }

    fn choose_columns(&self, patterns: &[PatId], owner: DefId, ty: Ty) -> Option<Rc<[usize]>> {
        let (db, def) = (self.subject.db, self.subject.def);
        let fields = fields(db, owner);
        let mut columns: Vec<usize> =
            self.tested_names(patterns)?.into_iter().filter_map(|name| fields.position(name)).collect();
        let mut seen = FxHashSet::default();
        for (position, field) in fields.list.iter().enumerate() {
            if seen.insert(field.ty) && self.may_be_empty(field_type(db, def, ty, owner, position), 0) {
                columns.push(position);
            }
        }
        columns.sort_unstable();
        columns.dedup();
        Some(columns.into())
    }

    /// Of the fields of any record. None if a const may stand for a record, and so test all its fields.
    fn tested_names(&self, patterns: &[PatId]) -> Option<Vec<Symbol>> {
        let subject = self.subject;
        let (mut names, mut pending) = (Vec::new(), patterns.to_vec());
        while let Some(id) = pending.pop() {
            let kind = &subject.code[id].kind;
            let named = match (kind, subject.resolved.bindings.get(&id)) {
                (PatKind::Record { fields, .. }, _) => {
                    let tested = fields.iter().filter(|field| !is_catch_all(subject, field.pattern));
                    names.extend(tested.map(|field| field.name.symbol));
                    None
                }
                (PatKind::Path(path), _) => self.named(*path),
                (_, Some(Meaning::Def(def))) => Some(*def),
                _ => None,
            };
            if named.is_some_and(|def| def_info(subject.db, def).kind == DefKind::Const)
                && !matches!(subject.typed.pat(id).without_references().head(), Head::Primitive(_))
            {
                return None;
            }
            pending.extend(parts(kind));
        }
        Some(names)
    }
}
