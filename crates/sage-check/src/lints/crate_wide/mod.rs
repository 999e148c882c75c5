//! The lints about a crate as a whole. Each item leaves a [`Usage`], and [`Folded`] comes from all of those.

mod dead;
mod digest;
mod edges;
mod expectations;
mod exports;
mod fold;
mod graph;
mod imports;
mod liveness;
mod macros;
mod names;
mod privacy;
mod record;
mod usage;
mod words;
mod workspace;

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::Faults;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info};

pub use self::digest::UsageDigest;
pub use self::fold::{CrateWarning, Folded};
pub use self::usage::Usage;
use self::usage::{Condition, Conditional, Key};
pub use self::words::noun;
pub use self::workspace::{Member, Role, Standing, Unreached, unreached};
use super::levels::RuleId;
use super::{Finding, Reporter, families};
use crate::Subject;

families! {
    enum CrateLint in CrateWide {
        Dead(dead::DeadCode),
        Expectations(expectations::Expectations),
        Exports(exports::Exports),
        Imports(imports::Imports),
        Macros(macros::Macros),
        Names(names::Names),
        Privacy(privacy::Privacy),
    }
}

/// Takes the findings of one item that stand only if the rest of the crate is so.
struct Conditionals<'a, 'db> {
    reporter: &'a Reporter<'db>,
    item: Option<DefId>,
    usage: Usage,
}

pub(super) fn check_item(subject: Subject<'_>, reporter: &Reporter<'_>, faults: &mut Faults) -> Usage {
    let mut usage = record::of_item(subject, reporter, faults);
    usage.has_unchecked = !faults.unchecked.is_empty();
    let mut found = Conditionals { reporter, item: Some(subject.def), usage };
    macros::check(subject, &mut found);
    names::check(subject, &mut found);
    if faults.is_empty() {
        dead::check_self_assignments(subject, reporter);
        exports::check(subject, &mut found);
    }
    expectations::check(&mut found, def_info(subject.db, subject.def).flags.contains(DefFlags::GENERATED));
    expectations::note_lacking(subject.db, subject.def, &reporter.levels, None, faults);
    found.usage
}

pub(super) fn check_unread_item(db: &dyn Db, def: DefId, reporter: &Reporter<'_>) -> Usage {
    if def_info(db, def).kind == DefKind::MacroCall {
        macros::generated_macros_by_path(db, def, reporter);
    }
    record::of_unread_item(db, def)
}

/// `start` is where the file's first token is, if it is a crate's root.
pub(super) fn check_file(
    db: &dyn Db,
    module: DefId,
    start: Option<NodeSpan>,
    reporter: &Reporter<'_>,
    faults: &mut Faults,
) -> Usage {
    let mut found = Conditionals { reporter, item: None, usage: record::of_file(db, module, faults) };
    macros::calls_out_of_scope(db, module, sage_resolve::preamble_of(db, module), reporter);
    if let Some(start) = start {
        exports::check_root(db, module, start, reporter);
        names::check_root(db, module, start, &mut found);
    }
    expectations::check(&mut found, false);
    expectations::note_lacking(db, module, &reporter.levels, start, faults);
    found.usage
}

impl Conditionals<'_, '_> {
    fn add(&mut self, finding: Finding, condition: Condition) {
        let item = self.item;
        self.usage.conditionals.extend(self.reporter.leveled(finding).map(|warning| Conditional {
            item,
            warning,
            condition,
        }));
    }
}

impl Usage {
    pub(super) fn with_fulfilled(mut self, rules: Vec<RuleId>) -> Usage {
        self.marks.extend(rules.into_iter().map(Key::of_expectation));
        self.compact();
        self
    }
}
