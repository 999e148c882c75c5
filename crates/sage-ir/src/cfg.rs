//! The options that `cfg` tests.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

/// `unix`, or `feature = "full"`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CfgOption {
    pub name: Symbol,
    pub value: Option<Symbol>,
}

impl CfgOption {
    /// Reads the form that rustc's `--cfg` takes and `--print cfg` prints.
    pub fn parse(text: &str) -> CfgOption {
        match text.split_once('=') {
            Some((name, value)) => {
                CfgOption { name: Symbol::new(name.trim()), value: Some(Symbol::new(value.trim().trim_matches('"'))) }
            }
            None => CfgOption { name: Symbol::new(text.trim()), value: None },
        }
    }
}
