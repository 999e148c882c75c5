//! The levels that a lint can have, and what the command line says of them.

use serde::{Deserialize, Serialize};

use crate::cfg::CfgOption;
use crate::deferred::Deferred;

/// From the mildest to the strictest, which is the order that `--cap-lints` cuts.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum LintLevel {
    Allow,
    Expect,
    Warn,
    /// `--force-warn`, which neither an attribute nor a cap changes.
    ForceWarn,
    Deny,
    Forbid,
}

/// What rustc would be told about lints: by the manifest's `[lints]`, by rustflags and by cargo itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LintFlags {
    /// Each with a lint or a group, spelled with underscores. A later one overrides an earlier one.
    pub levels: Vec<(LintLevel, String)>,
    pub cap: Option<LintLevel>,
    /// The values of `--check-cfg`, but for a build script's. Without any, rustc checks no cfg.
    pub check_cfg: Deferred<Vec<String>>,
    /// The values of `--cfg` in rustflags.
    pub flagged_cfg: Vec<CfgOption>,
}

impl LintFlags {
    /// For code that the user cannot mend. They are the same in every workspace.
    pub fn silenced() -> LintFlags {
        LintFlags { cap: Some(LintLevel::Allow), ..LintFlags::default() }
    }
}

impl LintLevel {
    /// The level that an attribute of this name sets.
    pub fn of_attribute(name: &str) -> Option<LintLevel> {
        match name {
            "allow" => Some(LintLevel::Allow),
            "expect" => Some(LintLevel::Expect),
            "warn" => Some(LintLevel::Warn),
            "deny" => Some(LintLevel::Deny),
            "forbid" => Some(LintLevel::Forbid),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            LintLevel::Allow => "allow",
            LintLevel::Expect => "expect",
            LintLevel::Warn => "warn",
            LintLevel::ForceWarn => "force-warn",
            LintLevel::Deny => "deny",
            LintLevel::Forbid => "forbid",
        }
    }
}
