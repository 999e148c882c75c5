//! rustc's lints. Each file under a folder here holds one family: its kinds of finding, their words, and the checks.
//!
//! A lint only says what it finds. The [`Reporter`] applies the levels, and the rules for code that a macro wrote.

mod attributes;
mod crate_wide;
mod finding;
mod flow;
mod levels;
mod reporter;
mod table;
mod typed;
pub(crate) mod written;

use sage_ir::code::NodeSpan;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, def_info};

pub(crate) use self::attributes::unstable_features;
pub use self::crate_wide::{
    CrateWarning, Folded, Member, Role, Standing, Unreached, Usage, UsageDigest, noun, unreached,
};
pub use self::finding::{Finding, LintWording};
pub(crate) use self::finding::{families, family};
pub(crate) use self::flow::long_running;
pub(crate) use self::reporter::Reporter;
pub use self::reporter::Warning;
pub use self::table::Lint;
use crate::{Findings, Subject};

families! {
    enum LintKind {
        Attributes(attributes::AttributeLint),
        Written(written::WrittenLint),
        Typed(typed::TypedLint),
        Flow(flow::FlowLint),
        CrateWide(crate_wide::CrateLint),
    }
}

/// For an item whose code could be read. The lints that need types run only if nothing else is wrong or unknown.
pub(crate) fn check_item(subject: Subject<'_>, found: &mut Findings) {
    let reporter = Reporter::of_item(subject.db, subject.def, Some(subject.code));
    attributes::check_item(subject, &reporter, &mut found.faults);
    written::check_item(subject, &reporter);
    if found.faults.is_empty() {
        typed::check(subject, &reporter);
        flow::check(subject, &reporter);
    }
    let usage = crate_wide::check_item(subject, &reporter, &mut found.faults);
    keep(reporter, usage, found);
}

/// For an item that a cfg turned off, a macro call, or an item that an attribute macro replaced.
pub(crate) fn check_unread_item(db: &dyn Db, def: DefId, found: &mut Findings) {
    let reporter = Reporter::of_item(db, def, None);
    attributes::check_unread_item(db, def, &reporter, &mut found.faults);
    written::check_unread_item(db, def, &reporter);
    let usage = crate_wide::check_unread_item(db, def, &reporter);
    keep(reporter, usage, found);
}

/// For what a module's file has outside its items. `start` is the first token's place, for the root of a crate.
pub(crate) fn check_file(db: &dyn Db, module: DefId, text: &str, start: Option<NodeSpan>, found: &mut Findings) {
    let reporter = Reporter::of_file(db, module);
    attributes::check_file(db, module, &reporter, &mut found.faults);
    written::check_file(db, module, text, &reporter);
    let usage = crate_wide::check_file(db, module, start, &reporter, &mut found.faults);
    keep(reporter, usage, found);
}

/// Of an impl or a trait.
fn is_member(db: &dyn Db, def: DefId) -> bool {
    def_info(db, def).parent.is_some_and(|parent| matches!(def_info(db, parent).kind, DefKind::Impl | DefKind::Trait))
}

fn keep(reporter: Reporter<'_>, usage: Usage, found: &mut Findings) {
    let reported = reporter.finish();
    (found.warnings, found.usage) = (reported.warnings, usage.with_fulfilled(reported.fulfilled));
}
