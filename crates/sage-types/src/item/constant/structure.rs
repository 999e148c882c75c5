//! The value of a const that is built of structs and variants, as a pattern that names it needs it.

use sage_ir::code::{ExprId, ExprKind, PathId, Shape};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning, def_info, resolved_body};

use super::{Constants, type_meant};
use crate::item::{fields, member_named, query};
use crate::lower::whole_meaning;

/// How deep constructors and the consts that they name are followed.
const DEPTH_LIMIT: u32 = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub enum Structure {
    #[default]
    Unknown,
    /// The value of this other const.
    Constant(DefId),
    /// A struct or a variant, with all its fields in the order of their declaration.
    Built { constructor: DefId, fields: Vec<Structure> },
}

query! {
    about("the value of {}");
    /// In front of the const's body, so that an edit that keeps the value checks nothing else.
    pub fn structure_of_constant(db, def) -> Structure {
        let resolved = resolved_body(db, def);
        match resolved.code.shape {
            Shape::Constant { value: Some(value), .. } if !super::is_in_trait(db, def) => {
                Constants { db, def, resolved }.structure(value, 0).unwrap_or_default()
            }
            _ => Structure::Unknown,
        }
    }
}

impl Constants<'_> {
    fn structure(self, id: ExprId, depth: u32) -> Option<Structure> {
        let code = &self.resolved.code;
        let part = |id: ExprId| self.structure(id, depth + 1).unwrap_or_default();
        let (constructor, parts) = match &code[self.unwrapped(id)].kind {
            _ if depth > DEPTH_LIMIT => return None,
            ExprKind::Path(path) => match self.constructor(*path) {
                Some(constructor) => (constructor, Vec::new()),
                None => return self.named_constant(*path).map(Structure::Constant),
            },
            ExprKind::Call { callee, arguments } => {
                let ExprKind::Path(path) = code[*callee].kind else { return None };
                (self.constructor(path)?, arguments.iter().copied().map(part).collect())
            }
            ExprKind::Record(record) => {
                let constructor = self.constructor(record.path)?;
                let written = |name| record.fields.iter().find(|field| field.name.symbol == name);
                let declared = fields(self.db, constructor).list.iter();
                (
                    constructor,
                    declared.map(|it| written(it.name).map(|it| part(it.value)).unwrap_or_default()).collect(),
                )
            }
            _ => return None,
        };
        (parts.len() == fields(self.db, constructor).list.len())
            .then_some(Structure::Built { constructor, fields: parts })
    }

    /// The struct or variant that a path names.
    pub(super) fn constructor(self, path: PathId) -> Option<DefId> {
        let def = match (self.member_path(path), whole_meaning(self.resolved, path)) {
            (Some((owner, name)), _) => member_named(self.db, owner.definition()?, name.as_str())?,
            (None, meaning @ Some(Meaning::SelfType(_))) => type_meant(self.db, meaning?)?.definition()?,
            (None, meaning) => meaning?.def()?,
        };
        matches!(def_info(self.db, def).kind, DefKind::Struct(_) | DefKind::Variant(_)).then_some(def)
    }
}
