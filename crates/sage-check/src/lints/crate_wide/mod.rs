//! The lints about a crate as a whole.

use super::families;

families! {
    enum CrateLint in CrateWide {}
}
