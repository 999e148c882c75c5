//! The lints that rustc finds before it has read the attributes of any item, so that only the crate's root turns them on.

use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, fact};

use crate::lints::{Finding, Lint, Reporter};

const LINTS: [Lint; 7] = [
    Lint::BreakWithLabelAndLoop,
    Lint::NamedArgumentsUsedPositionally,
    Lint::NonAsciiIdents,
    Lint::Rust2021PrefixesIncompatibleSyntax,
    Lint::SpecialModuleName,
    Lint::TextDirectionCodepointInComment,
    Lint::TextDirectionCodepointInLiteral,
];

pub(super) fn wants(db: &dyn Db, krate: CrateId, lint: Lint) -> bool {
    wanted(db, DefId::root(krate)).contains(&lint)
}

pub(super) fn report(db: &dyn Db, krate: CrateId, reporter: &Reporter<'_>, finding: Finding) {
    if wants(db, krate, finding.kind.lint()) {
        reporter.report(finding);
    }
}

fact! {
    about("the lints that only {} turns on", def);
    fn wanted(db, def) -> Vec<Lint> {
        let reporter = Reporter::of_file(db, def);
        LINTS.into_iter().filter(|lint| reporter.wants(*lint)).collect()
    }
}
