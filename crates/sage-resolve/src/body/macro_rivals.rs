//! A `macro_rules!` that may not hide another macro of its name.

use sage_ir::code::{Name, Path, PathRoot};
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;

use super::names::Names;
use super::uses::textual;
use crate::def::{DefFlags, DefKind, Namespace};
use crate::facts::ancestors;
use crate::lookup::name_from;
use crate::{Db, def_info};

impl Names<'_> {
    /// The name in a call that the user wrote, if a macro defined `callee` and a macro that was there before has the name too.
    pub(super) fn hides_older_macro(&self, path: &Path, callee: DefId) -> Option<Name> {
        let (db, [only]) = (self.db, &path.segments[..]) else { return None };
        if path.root != PathRoot::Plain || path.span.expansion.is_some() || callee.krate != self.def.krate {
            return None;
        }
        let (name, info) = (only.name.symbol, def_info(db, callee));
        if !info.flags.contains(DefFlags::GENERATED) || info.name != name || is_in_expansion(db, self.def) {
            return None;
        }
        let is_older = |other: DefId| {
            other != callee
                && def_info(db, other).kind == DefKind::Macro(MacroKind::Bang)
                && (other.krate != callee.krate || !is_in_expansion(db, other))
        };
        // An import of the macro is no part of the expansion, and may hide others.
        let is_textual = textual(db, self.def, name) == Some(callee);
        let older = textual(db, callee, name).or_else(|| name_from(db, self.scope, name, Namespace::Macro).def());
        (is_textual && older.is_some_and(is_older)).then_some(only.name)
    }
}

/// The file of a generated `mod` counts too.
fn is_in_expansion(db: &dyn Db, def: DefId) -> bool {
    ancestors(db, def).any(|def| def_info(db, def).flags.contains(DefFlags::GENERATED))
}
