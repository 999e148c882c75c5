//! The lints about how code is written, which need no types.

mod assembly;
mod case;
mod characters;
mod crate_level;
mod declarations;
mod delimiters;
mod editions;
mod expressions;
mod keywords;
mod labels;
mod lifetimes;
mod metavariables;
mod names;
pub(crate) mod nodes;
mod spellings;

use sage_ir::id::DefId;
use sage_resolve::Db;

use super::{Reporter, families};
use crate::Subject;

families! {
    enum WrittenLint in Written {
        Assembly(assembly::Assembly),
        Characters(characters::Characters),
        Declarations(declarations::Declarations),
        Delimiters(delimiters::Delimiters),
        Editions(editions::Editions),
        Expressions(expressions::Expressions),
        HiddenLifetimes(lifetimes::HiddenLifetimes),
        Keywords(keywords::Keywords),
        Labels(labels::Labels),
        LifetimeSyntaxes(lifetimes::LifetimeSyntaxes),
        LifetimeUses(lifetimes::LifetimeUses),
        Metavariables(metavariables::Metavariables),
        Names(names::Names),
        Outlives(lifetimes::Outlives),
        Spellings(spellings::Spellings),
    }
}

pub(super) fn check_item(subject: Subject<'_>, reporter: &Reporter<'_>) {
    labels::check(subject, reporter);
    delimiters::check(subject, reporter);
    names::check(subject, reporter);
    lifetimes::check(subject, reporter);
    declarations::check(subject, reporter);
    expressions::check(subject, reporter);
    spellings::check(subject, reporter);
    editions::check(subject, reporter);
    keywords::check(subject.db, subject.def, Some(subject.code), reporter);
    metavariables::check(subject, reporter);
}

pub(super) fn check_unread_item(db: &dyn Db, def: DefId, reporter: &Reporter<'_>) {
    keywords::check(db, def, None, reporter);
}

pub(super) fn check_file(db: &dyn Db, module: DefId, text: &str, reporter: &Reporter<'_>) {
    characters::check(db, module, text, reporter);
    if module.is_root() {
        names::check_crate(db, module, reporter);
    }
}
