//! All the errors of one item, in stages. A stage runs only where the ones before leave it something sound to work on,
//! so that one slip gives one error.

use std::sync::LazyLock;

use sage_ir::attribute::cfg_fault;
use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Diagnostic, DiagnosticKind, Faults, NameError, PathError, Reason, SyntaxError, Usage};
use sage_ir::id::{CallKey, DefId};
use sage_ir::tokens::{inside, span_of, token_or_end};
use sage_resolve::{
    Db, DefFlags, DefKind, Problem, block_defs, crate_cfg, def_info, file_inside_body, has_code, has_unlisted_impl,
    item_of, malformed_rules, problems, query, resolved_body,
};
use sage_types::{TypedBody, infer};

use crate::{
    Subject, Warning, attributes, awaits, bindings, blame, derivable, derives, duplicates, entry, impls, lints,
    macro_crates, patterns, privacy, representation, safety, shapes, stability, statics, unknown, visibilities,
    written,
};

/// For the items that have no types: modules, imports, extern blocks and macros.
pub(crate) static NO_TYPES: LazyLock<TypedBody> = LazyLock::new(TypedBody::default);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub faults: Faults,
    /// What lints have found. Those that are denied are errors.
    pub warnings: Vec<Warning>,
    /// What the lints about its whole crate need of it.
    pub usage: lints::Usage,
    /// Whether it is a function, const or static with code.
    pub has_body: bool,
    /// Whether a macro in its body gives an impl that other items can use, and do not see.
    pub has_unlisted_impl: bool,

    /// The items that stand directly in its blocks. They have findings of their own.
    pub inner: Vec<DefId>,
}

/// Without those of its members, or of what its macros generate.
pub fn findings(db: &dyn Db, def: DefId) -> &Findings {
    check_item(db, def)
}

query! {
    fn check_item(db, def) -> Findings {
        let mut found = check(db, def);
        crate::syntax::check(db, def, &mut found.faults.diagnostics);
        found
    }
}

fn check(db: &dyn Db, def: DefId) -> Findings {
    let info = def_info(db, def);
    let mut found = Findings { has_body: has_code(db, def), ..Findings::default() };
    if info.kind == DefKind::Inactive {
        lints::check_unread_item(db, def, &mut found);
        return found;
    }
    if !problems(db, def).is_empty() {
        report_problems(db, def, &mut found.faults);
    }
    if let Some(file) = file_inside_body(db, def) {
        // No walk over the crate's files comes to it.
        if let Some(error) = file.parsed(db, db.graph()[def.krate].edition).errors(db).first() {
            found.faults.error(SyntaxError::Lexical(error.kind), resolved_body(db, def).code.head);
        }
    }
    if info.kind == DefKind::MacroCall {
        found
            .faults
            .diagnostics
            .extend(resolved_body(db, def).diagnostics.iter().filter(|error| is_ambiguity(error)).cloned());
        lints::check_unread_item(db, def, &mut found);
        return found;
    }
    let resolved = resolved_body(db, def);
    let code = &resolved.code;
    let mut subject = Subject { db, def, code, resolved, typed: &NO_TYPES };
    attributes::check(db, def, resolved, &mut found);
    visibilities::check(subject, &mut found.faults.diagnostics);
    if let DefKind::Macro(_) = info.kind {
        duplicates::check(db, def, &mut found.faults.diagnostics);
        found.faults.diagnostics.extend(macro_crates::check(subject));
        if let Some(clause) = malformed_rules(db, def) {
            found.faults.skip(Reason::MacroRules(clause.to_owned()), code.head);
        }
        lints::check_item(subject, &mut found);
        return found;
    }
    found.faults.append(code.faults.clone());
    if code.is_broken || is_under_unknown_attribute(db, def) {
        found.faults.skip(Reason::Unread, code.head);
        return Findings { usage: lints::Usage::incomplete(), ..found };
    }
    found.inner = block_defs(db, def);
    found.has_unlisted_impl = !found.inner.is_empty() && has_unlisted_impl(db, def);
    found.faults.diagnostics.extend(resolved.diagnostics.iter().cloned());
    // One cause is enough, and the earliest stage that has one names it best.
    if found.faults.unchecked.is_empty() {
        found.faults.unchecked.extend(unknown::first_name(resolved));
    }
    if !matches!(info.kind, DefKind::Use | DefKind::ExternCrate | DefKind::Module | DefKind::ExternBlock) {
        subject.typed = infer(db, def);
        check_typed(subject, &mut found.faults);
        privacy::check(subject, &mut found.faults.diagnostics);
    }
    let long_running = crate::evaluation::check(subject, &mut found.faults);
    found.faults.diagnostics.extend(macro_crates::check(subject));
    stability::check(subject, &mut found.faults.diagnostics);
    duplicates::check(db, def, &mut found.faults.diagnostics);
    lints::check_item(subject, &mut found);
    found.warnings.extend(long_running.and_then(|span| lints::long_running(subject, span)));
    if found.has_body && !found.faults.diagnostics.is_empty() && found.faults.unchecked.is_empty() {
        found.faults.skip(Reason::Unread, code.head);
    }
    found
}

fn check_typed(subject: Subject<'_>, faults: &mut Faults) {
    if faults.unchecked.is_empty() {
        faults.unchecked.extend(unknown::in_types(subject.typed));
    }
    written::check(subject, &mut faults.diagnostics);
    if faults.diagnostics.iter().any(names_wrong_kind) {
        return;
    }
    impls::check(subject, faults);
    faults.diagnostics.extend(representation::check(subject));
    derivable::check(subject, &mut faults.diagnostics);
    derives::check(subject, faults);
    let errors = &mut faults.diagnostics;
    bindings::check(subject, errors);
    shapes::check(subject, errors);
    awaits::check(subject, errors);
    errors.extend(statics::unshareable_static(subject));
    errors.extend(statics::unfit_allocator(subject));
    entry::check(subject, errors);
    crate::casts::check(subject, errors);
    crate::calls::check(subject, errors);
    errors.extend(subject.typed.diagnostics.iter().map(|error| blame::blamed(subject, error)));
    crate::binding_modes::check(subject, errors);
    crate::well_formed::check(subject, faults);
    if faults.diagnostics.is_empty() {
        crate::assembly::check(subject, faults);
    }
    if faults.diagnostics.is_empty()
        && let Some(coverage) = patterns::coverage(subject)
    {
        faults.append(coverage.faults.clone());
    }
    if faults.diagnostics.is_empty() {
        safety::check(subject, faults);
        if subject.typed.unchecked.is_empty() {
            faults.append(sage_mir::check_borrows(subject.db, subject.def).faults.clone());
            crate::subpatterns::check(subject, &mut faults.diagnostics);
        }
    }
}

fn is_ambiguity(error: &Diagnostic) -> bool {
    matches!(error.kind, DiagnosticKind::Path(PathError::Ambiguous { .. }))
}

/// Inference would go on to use the item as the kind that was needed.
fn names_wrong_kind(error: &Diagnostic) -> bool {
    match error.kind {
        DiagnosticKind::Name(NameError::WrongKind { usage, .. }) => usage != Usage::Value,
        DiagnosticKind::Name(NameError::VariantWithoutBraces { .. } | NameError::TraitAsType) => true,
        _ => false,
    }
}

fn report_problems(db: &dyn Db, def: DefId, faults: &mut Faults) {
    let code = &resolved_body(db, def).code;
    for problem in problems(db, def) {
        match problem {
            Problem::Call { key, fault, token } => {
                let call = code.macro_calls.iter().find(|(_, call)| call.key == *key);
                let span = call.map_or(code.head, |(id, call)| code.span_of_fault(id, fault, call.span));
                let input = token.filter(|_| *key == CallKey::OWN).zip(item_of(db, def));
                let blamed = input.and_then(|(index, item)| token_or_end(inside(item.body(db)), index));
                faults.add(fault.clone(), blamed.map_or(span, |range| NodeSpan { range, ..span }));
            }
            Problem::Unread(fault) => {
                let header = item_of(db, def).map(|item| item.header(db)).unwrap_or_default();
                let condition = cfg_fault(header, crate_cfg(db, def.krate)).map(|(blamed, _)| span_of(blamed));
                faults.add(fault.clone(), condition.map_or(code.head, |range| NodeSpan { expansion: None, range }));
            }
            Problem::Inactive(_) => {}
        }
    }
}

/// An attribute macro that could not be run may have made anything of the item.
pub(crate) fn is_under_unknown_attribute(db: &dyn Db, def: DefId) -> bool {
    std::iter::successors(Some(def), |def| def_info(db, *def).parent)
        .any(|def| def_info(db, def).flags.contains(DefFlags::UNEXPANDED_ATTRIBUTE))
}
