//! Takes what the lints find in one item, and keeps what rustc would show.

use std::cell::RefCell;

use sage_ir::code::{Code, NodeSpan};
use sage_ir::id::DefId;
use sage_ir::lint::LintLevel;
use sage_resolve::{Author, Authors, Db, resolved_signature};
use serde::{Deserialize, Serialize};

use super::levels::{ItemLevels, RuleId, Setting, Source};
use super::{Finding, Lint};

/// A finding with its level.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    pub finding: Finding,
    pub setting: Setting,
}

/// What has been reported.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reported {
    pub warnings: Vec<Warning>,
    /// The `#[expect]`s that a finding has met.
    pub fulfilled: Vec<RuleId>,
}

pub(crate) struct Reporter<'db> {
    pub levels: ItemLevels<'db>,
    /// None at the top of a file, which the user wrote.
    authors: Option<Authors<'db>>,
    reported: RefCell<Reported>,
}

impl<'db> Reporter<'db> {
    /// An inactive item and a macro call have no `code`.
    pub fn of_item(db: &'db dyn Db, def: DefId, code: Option<&'db Code>) -> Reporter<'db> {
        let (levels, authors) = (ItemLevels::of_item(db, def, code), Some(Authors::new(db, def)));
        Reporter { levels, authors, reported: RefCell::default() }
    }

    /// For the item without its body, which is not lowered.
    pub fn of_def(db: &'db dyn Db, def: DefId) -> Reporter<'db> {
        Reporter::of_item(db, def, Some(&resolved_signature(db, def).code))
    }

    /// For spans that count from the start of the module's file.
    pub fn of_file(db: &'db dyn Db, module: DefId) -> Reporter<'db> {
        Reporter { levels: ItemLevels::of_file(db, module), authors: None, reported: RefCell::default() }
    }

    /// False if the lint is allowed throughout the item, so that looking for it can be spared.
    pub fn wants(&self, lint: Lint) -> bool {
        self.levels.wants(lint)
    }

    pub fn author(&self, node: NodeSpan) -> Author {
        self.authors.as_ref().map_or(Author::User, |authors| authors.of(node))
    }

    /// Whether any macro wrote a part of the node.
    pub fn is_from_macro(&self, node: NodeSpan) -> bool {
        self.author(node) != Author::User
    }

    pub fn report(&self, finding: Finding) {
        let setting = self.levels.at(finding.kind.lint(), finding.node);
        self.report_as(finding, setting);
    }

    /// For a finding that rustc makes before it has read the attributes of its node.
    pub fn report_as(&self, finding: Finding, setting: Setting) {
        let Some(warning) = self.with_setting(finding, setting) else { return };
        let mut reported = self.reported.borrow_mut();
        match warning.setting.expectation() {
            Some(rule) => reported.fulfilled.push(rule),
            None => reported.warnings.push(warning),
        }
    }

    /// The finding with its level, unless it is allowed or passed over.
    pub fn leveled(&self, finding: Finding) -> Option<Warning> {
        let setting = self.levels.at(finding.kind.lint(), finding.node);
        self.with_setting(finding, setting)
    }

    fn with_setting(&self, finding: Finding, setting: Setting) -> Option<Warning> {
        let is_passed_over = setting.level == LintLevel::Allow
            || self.author(finding.span) == Author::ForeignMacro && !finding.kind.lint().applies_to_foreign_macros();
        (!is_passed_over).then_some(Warning { finding, setting })
    }

    pub fn finish(self) -> Reported {
        self.reported.into_inner()
    }
}

impl Warning {
    /// Whether it is an error.
    pub fn is_denied(&self) -> bool {
        self.setting.level >= LintLevel::Deny
    }

    /// Says why the lint has its level.
    pub fn level_note(&self) -> String {
        let (Setting { level, source, named }, lint) = (self.setting, self.finding.kind.lint().name());
        let (level, named) = (level.name(), named.as_str());
        match source {
            Source::Default => format!("`#[{level}({lint})]` on by default"),
            Source::Flag => format!("`{named}` is set to `{level}` by the manifest's `[lints]` or by rustflags"),
            Source::Attribute(_) if named == lint => format!("the level is set by `#[{level}({lint})]`"),
            Source::Attribute(_) => format!("`#[{level}({lint})]` implied by `#[{level}({named})]`"),
        }
    }
}
