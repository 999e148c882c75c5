//! Internal to Sage: the errors and lints of one item, and the checks that neither name resolution nor inference makes.
//!
//! This crate knows nothing of absolute positions.

mod assembly;
mod attributes;
mod awaits;
mod binding_modes;
mod bindings;
mod blame;
mod calls;
mod casts;
mod derivable;
mod derives;
mod duplicates;
mod entry;
mod evaluation;
mod file;
mod impls;
mod item;
mod lints;
mod macro_crates;
mod patterns;
mod platform;
mod privacy;
mod representation;
mod safety;
mod shapes;
mod similar;
mod stability;
mod statics;
mod subpatterns;
mod syntax;
mod unknown;
mod visibilities;
mod well_formed;
mod written;

use sage_ir::code::Code;
use sage_ir::diagnostic::Diagnostic;
use sage_ir::id::DefId;
use sage_resolve::{Db, Resolved};
use sage_types::TypedBody;

pub use file::{file_findings, syntax_errors};
pub use item::{Findings, findings};
pub use lints::{
    CrateWarning, Folded, Lint, LintKind, Member, Role, Standing, Unreached, Usage, UsageDigest, Warning, noun,
    unreached,
};
pub use similar::similar_name;

/// An item whose names are resolved and whose types are inferred.
#[derive(Copy, Clone)]
struct Subject<'db> {
    db: &'db dyn Db,
    def: DefId,
    code: &'db Code,
    resolved: &'db Resolved,
    typed: &'db TypedBody,
}

type Errors = Vec<Diagnostic>;
