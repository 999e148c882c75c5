//! What the levels themselves give: an `#[expect]` that nothing meets, and a denied lint that Sage does not have.

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Faults, Reason};
use sage_ir::id::DefId;
use sage_ir::lint::LintLevel;
use sage_resolve::Db;
use sage_syntax::Symbol;

use super::Conditionals;
use super::usage::{Condition, Key};
use crate::lints::levels::{ItemLevels, Source, crate_has_attribute, lints_named};
use crate::lints::{Finding, Lint, LintKind, family};

family! {
    enum Expectations {
        Unfulfilled => UnfulfilledLintExpectations { message("this lint expectation is unfulfilled") }
    }
}

/// Nothing is said of a lint that Sage does not have, or of an attribute that a macro may have copied.
pub(super) fn check(found: &mut Conditionals<'_, '_>, is_generated: bool) {
    for rule in found.reporter.levels.rules.iter().filter(|rule| rule.level == LintLevel::Expect) {
        let lints = lints_named(rule.name.as_str());
        if !is_generated
            && rule.span.expansion.is_none()
            && !lints.is_empty()
            && lints.iter().all(|lint| LintKind::has(*lint))
        {
            let finding = Finding::new(Expectations::Unfulfilled, rule.span);
            found.add(finding, Condition::Unfulfilled(Key::of_expectation(rule.id)));
        }
    }
}

/// Where an attribute denies a lint that Sage lacks, the verdict is not known. At a crate's root, flags count too.
pub(super) fn note_lacking(
    db: &dyn Db,
    def: DefId,
    levels: &ItemLevels<'_>,
    root: Option<NodeSpan>,
    faults: &mut Faults,
) {
    let denying = levels.rules.iter().filter(|rule| rule.level >= LintLevel::Deny);
    let rules = denying.map(|rule| (lints_named(rule.name.as_str()), rule.span, Source::Attribute(rule.id)));
    for (lints, span, source) in rules.chain(root.map(|start| (Lint::all().collect(), start, Source::Flag))) {
        let is_denied = |lint: &&Lint| {
            let setting = levels.at(**lint, span);
            setting.level >= LintLevel::Deny && setting.source == source && setting.named.as_str() != "warnings"
        };
        let can_arise = |lint: &&Lint| {
            !lint.is_obsolete_in(db.graph()[def.krate].edition)
                && (!lint.needs_features() || *crate_has_attribute(db, def.krate, "feature".into()))
        };
        if let Some(lint) = lints.iter().filter(|lint| !LintKind::has(**lint)).filter(is_denied).find(can_arise) {
            faults.skip(Reason::Lint(Symbol::new(lint.name())), span);
        }
    }
}
