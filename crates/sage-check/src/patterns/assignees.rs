//! The left side of an assignment may take a value apart as a pattern does, and must then match every value.

use sage_ir::code::{ExprId, ExprKind};
use sage_ir::diagnostic::{BodyError, Faults, PatternPlace};
use sage_resolve::{DefKind, def_info, members};
use sage_types::Head;

use super::types::Types;

impl Types<'_> {
    pub fn check_assignee(&self, target: ExprId, faults: &mut Faults) {
        let missing = self.missing_in(target);
        if !missing.is_empty() {
            faults.error(BodyError::Refutable { missing, place: PatternPlace::Let }, self.subject.code[target].span);
        }
    }

    /// What the first part that can fail to match leaves out.
    fn missing_in(&self, id: ExprId) -> Vec<String> {
        let crate::Subject { db, code, typed, .. } = self.subject;
        let (id, mut missing) = (code.unwrapped(id), Vec::new());
        let (ty, kind) = (typed.expr(id), &code[id].kind);
        let path = match kind {
            ExprKind::Path(path) => Some(*path),
            ExprKind::Call { callee, .. } if let ExprKind::Path(path) = code[*callee].kind => Some(path),
            ExprKind::Record(record) => Some(record.path),
            ExprKind::Tuple(_) | ExprKind::Array(_) => None,
            _ => return missing,
        };
        if let (Some(own), Head::Adt(def)) = (path.and_then(|path| typed.path(path)), ty.head())
            && matches!(def_info(db, own).kind, DefKind::Variant(_))
        {
            let others =
                members(db, def).list.iter().filter(|it| it.def != own && !self.has_empty_field(ty, it.def, 0));
            missing.extend(others.map(|variant| variant.name.to_string()));
        }
        kind.for_each_child(|part| {
            if missing.is_empty() {
                missing = self.missing_in(part);
            }
        });
        missing
    }
}
