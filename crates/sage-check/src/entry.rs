//! The functions that the runtime calls: a program's `main`, and tests.

use sage_ir::attribute::Attributes;
use sage_ir::code::{Function, Shape};
use sage_ir::diagnostic::{Diagnostic, ItemError};
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefFlags, DefKind, Lookup, Namespace, bare_preamble_of, crate_cfg, def_info, item_of, lang_item, lookup_in,
};
use sage_types::{FunctionHeader, Head, Ty, holds, signature_with_lifetimes};

use crate::impls::unmet_bound;
use crate::{Errors, Subject};

/// The error if the module is the root of a crate that needs a `main` and has none.
pub(crate) fn missing_main(db: &dyn Db, module: DefId) -> Option<ItemError> {
    if !needs_main(db, module) {
        return None;
    }
    let is_missing = match lookup_in(db, module, "main".into(), Namespace::Value) {
        Lookup::Found(binding) => binding.meaning.def().is_some_and(|def| def_info(db, def).kind != DefKind::Function),
        Lookup::Missing => true,
        Lookup::Unknown(_) => false,
    };
    is_missing.then(|| ItemError::MissingMain { krate: db.graph()[module.krate].name })
}

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let Subject { db, def, code, .. } = subject;
    let Shape::Function(function) = &code.shape else { return };
    let info = def_info(db, def);
    let is_main = info.name.as_str() == "main"
        && !info.flags.contains(DefFlags::FOREIGN)
        && info.parent.is_some_and(|module| needs_main(db, module));
    if !is_main && !is_test(db, def) {
        return;
    }
    if function.is_async {
        errors.push(Diagnostic::new(if is_main { ItemError::AsyncMain } else { ItemError::AsyncTest }, code.head));
    } else if is_main && let Some(error) = main_fault(subject, function) {
        errors.push(error);
    } else if !function.parameters.is_empty() {
        errors.push(Diagnostic::new(ItemError::TestWithParameters, code.head));
    } else if let Some((output, termination)) = function.output.zip(lang_item(db, def.krate, "termination")) {
        let needed = Ty::new(Head::Implements(termination), &[sage_types::signature(db, def).output]);
        if holds(db, def, needed) == Some(false) {
            errors.push(unmet_bound(subject, needed, code[output].span));
        }
    }
}

fn main_fault(Subject { db, def, code, .. }: Subject<'_>, function: &Function) -> Option<Diagnostic> {
    let signature = signature_with_lifetimes(db, def);
    let mut has_lifetime = false;
    signature.output.for_each_lifetime(&mut |_| has_lifetime = signature.opaques.is_empty());
    let (error, span) = if has_lifetime {
        (ItemError::GenericMain, code[function.output?].span)
    } else if !function.parameters.is_empty() || signature.header != FunctionHeader::default() {
        (ItemError::MainType, code.head)
    } else if !code.generics.parameters.is_empty() {
        (ItemError::GenericMain, code.generics.brackets?)
    } else {
        (ItemError::MainWithWhereClause, code.generics.where_clause.filter(|_| !code.generics.predicates.is_empty())?)
    };
    Some(Diagnostic::new(error, span))
}

pub(crate) fn needs_main(db: &dyn Db, module: DefId) -> bool {
    let krate = &db.graph()[module.krate];
    module.is_root()
        && krate.is_program
        && !Attributes::of(bare_preamble_of(db, module), crate_cfg(db, krate.id)).has("no_main")
}

/// A benchmark has the same flag, and does take a parameter.
fn is_test(db: &dyn Db, def: DefId) -> bool {
    let has_attribute = |header| {
        let calls = Attributes::of(header, crate_cfg(db, def.krate)).calls();
        calls.iter().any(|call| call.meta.path.last().is_some_and(|last| last.is_word(sage_syntax::sym::TEST)))
    };
    def_info(db, def).flags.contains(DefFlags::TEST)
        && item_of(db, def).is_some_and(|item| has_attribute(item.header(db)))
}
