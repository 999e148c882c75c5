//! What the words of a finding call a definition.

use sage_ir::code::FieldStyle;
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, def_info};
use sage_types::declared_type;

use super::body::Body;

use crate::lints::is_member;

impl Body<'_> {
    /// Where it is defined, from the root of this crate or from the name of another.
    pub fn path_of(&self, def: DefId) -> String {
        let mut names = Vec::new();
        let mut next = Some(def);
        while let Some(part) = next.filter(|part| *part != DefId::root(self.def.krate)) {
            let info = def_info(self.db, part);
            next = info.parent;
            match info.kind {
                DefKind::Block => {}
                DefKind::Impl => match *declared_type(self.db, part) {
                    ty if ty.definition().is_some() => next = ty.definition(),
                    ty => names.push(format!("<impl {}>", self.show(ty))),
                },
                _ => names.push(info.name.to_string()),
            }
            // A type may be declared inside a member of its own impl.
            if names.len() > 64 {
                break;
            }
        }
        names.reverse();
        names.join("::")
    }

    /// `is_value` tells a constructor from its struct or variant.
    pub fn noun_of(&self, def: DefId, is_value: bool) -> &'static str {
        let info = def_info(self.db, def);
        match (info.kind, is_member(self.db, def)) {
            (DefKind::Module, _) if def.is_root() => "crate",
            (DefKind::Module, _) => "module",
            (DefKind::Struct(FieldStyle::Tuple), _) if is_value => "tuple struct",
            (DefKind::Struct(FieldStyle::Unit), _) if is_value => "unit struct",
            (DefKind::Struct(_), _) => "struct",
            (DefKind::Variant(FieldStyle::Tuple), _) if is_value => "tuple variant",
            (DefKind::Variant(FieldStyle::Unit), _) if is_value => "unit variant",
            (DefKind::Variant(_), _) => "variant",
            (DefKind::Union, _) => "union",
            (DefKind::Enum, _) => "enum",
            (DefKind::Trait | DefKind::TraitAlias, _) => "trait",
            (DefKind::Function, _) if info.flags.contains(DefFlags::HAS_SELF) => "method",
            (DefKind::Function, true) => "associated function",
            (DefKind::Function, false) => "function",
            (DefKind::Const, true) => "associated constant",
            (DefKind::Const, false) => "constant",
            (DefKind::Static, _) => "static",
            (DefKind::TypeAlias, true) => "associated type",
            (DefKind::TypeAlias, false) => "type alias",
            (DefKind::Macro(_), _) => "macro",
            _ => "item",
        }
    }
}
