//! A value that no arm matches, spelled as a pattern.

use ra_ap_rustc_pattern_analysis::constructor::{Constructor, IntRange, MaybeInfiniteInt, SliceKind};
use ra_ap_rustc_pattern_analysis::pat::WitnessPat;
use sage_ir::code::FieldStyle;
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Lookup, Meaning, Namespace, Primitive, def_info, lookup_lexical, path_to, spell_path};
use sage_types::{Head, Ty, fields};

use super::types::{Integers, Types};
use crate::Subject;

impl Types<'_> {
    pub fn spell(&self, witness: &WitnessPat<Self>) -> String {
        let (ty, mut parts) = (*witness.ty(), witness.iter_fields().map(|it| self.spell(it)).collect::<Vec<_>>());
        match (witness.ctor(), self.owner(witness.ctor(), ty)) {
            (_, Some(owner)) => self.spell_record(owner, ty, &parts),
            (Constructor::Struct, _) => format!("({}{})", parts.join(", "), if parts.len() == 1 { "," } else { "" }),
            (Constructor::Ref, _) if ty.head() == (Head::Reference { mutable: true }) => {
                format!("&mut {}", parts.concat())
            }
            (Constructor::Ref, _) => format!("&{}", parts.concat()),
            (Constructor::Slice(slice), _) => {
                if let SliceKind::VarLen(before, _) = slice.kind() {
                    parts.insert(before, "..".to_owned());
                }
                format!("[{}]", parts.join(", "))
            }
            (Constructor::Bool(value), _) => value.to_string(),
            (Constructor::IntRange(range), _) => spell_range(range, ty).unwrap_or_else(|| "_".to_owned()),
            _ => "_".to_owned(),
        }
    }

    fn spell_record(&self, owner: DefId, ty: Ty, parts: &[String]) -> String {
        let (name, db) = (self.name_in_scope(owner), self.subject.db);
        let style = match def_info(db, owner).kind {
            DefKind::Struct(style) | DefKind::Variant(style) => style,
            _ => FieldStyle::Record,
        };
        match style {
            FieldStyle::Unit => name,
            FieldStyle::Tuple => format!("{name}({})", parts.join(", ")),
            FieldStyle::Record => {
                let (declared, columns) = (&fields(db, owner).list, self.columns(owner, ty));
                let name_of = |column: usize| declared[columns.as_ref().map_or(column, |all| all[column])].name;
                let given = parts.iter().enumerate().filter(|(_, part)| *part != "_");
                let given: String = given.map(|(column, part)| format!("{}: {part}, ", name_of(column))).collect();
                format!("{name} {{ {given}.. }}")
            }
        }
    }

    fn name_in_scope(&self, def: DefId) -> String {
        let Subject { db, resolved, .. } = self.subject;
        let info = def_info(db, def);
        match (lookup_lexical(db, resolved.scope, info.name, Namespace::Type), info.kind, info.parent) {
            (Lookup::Found(found), ..) if found.meaning == Meaning::Def(def) => info.name.to_string(),
            (_, DefKind::Variant(_), Some(parent)) => format!("{}::{}", self.name_in_scope(parent), info.name),
            _ => spell_path(
                &path_to(db, resolved.scope, def).unwrap_or(vec![info.name]),
                db.graph()[resolved.scope.krate].edition,
            ),
        }
    }
}

fn spell_range(range: &IntRange, ty: Ty) -> Option<String> {
    let (all, Head::Primitive(primitive)) = (Integers::of(ty)?, ty.head()) else { return None };
    let spell = |value: MaybeInfiniteInt| match primitive {
        Primitive::Char => Some(format!("{:?}", char::from_u32(value.as_finite_uint()?.try_into().ok()?)?)),
        _ if value == all.most() => Some(format!("{}::MAX", primitive.name())),
        _ if all.is_signed && value == all.least() => Some(format!("{}::MIN", primitive.name())),
        _ if all.is_signed => {
            let unused = 128 - all.bits;
            Some((((value.as_finite_int(all.bits)? << unused) as i128) >> unused).to_string())
        }
        _ => Some(value.as_finite_uint()?.to_string()),
    };
    if range.lo == MaybeInfiniteInt::NegInfinity {
        return if range.hi == MaybeInfiniteInt::PosInfinity { None } else { Some(format!("..{}", spell(range.hi)?)) };
    }
    if range.hi == MaybeInfiniteInt::PosInfinity && matches!(primitive, Primitive::Usize | Primitive::Isize) {
        return Some(format!("{}..", spell(range.lo.min(all.most()))?));
    }
    let last = if range.hi == MaybeInfiniteInt::PosInfinity { all.most() } else { range.hi.minus_one()? };
    if range.lo == last { spell(last) } else { Some(format!("{}..={}", spell(range.lo)?, spell(last)?)) }
}
