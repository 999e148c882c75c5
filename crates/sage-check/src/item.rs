//! All the errors of one item, in stages. A stage runs only where the ones before leave it something sound to work on,
//! so that one slip gives one error.

use sage_ir::code::{Code, Name, PatKind};
use sage_ir::diagnostic::{Diagnostic, ErrorCode};
use sage_ir::graph::TargetKind;
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefFlags, DefKey, DefKind, Problem, Resolved, block_defs, def_info, has_code, outer_defs, problems,
    resolved_body,
};
use sage_types::infer;

use crate::{
    Errors, Subject, awaits, bindings, blame, derives, duplicates, elision, impls, mutability, patterns, safety, shapes,
};

/// A path names the wrong kind of item. Inference would go on to use it as that kind.
const WRONG_KIND: [u16; 7] = [404, 532, 533, 573, 574, 769, 782];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// Whether it is a function, const or static with code.
    pub has_body: bool,
    /// Whether an error may have gone unseen.
    pub is_partial: bool,
    /// The limit that made it so, as a clause, if one did and it is no error.
    pub limit: Option<String>,
    /// Whether it rests on more than sources: on a macro that failed, or on one that reads files.
    pub is_volatile: bool,
    /// The items that stand directly in its blocks. They have findings of their own.
    pub inner: Vec<DefId>,
}

/// Without those of its members, or of what its macros generate.
pub fn findings(db: &dyn Db, def: DefId) -> &Findings {
    check_item(db, DefKey::new(db, def))
}

/// The active items among these, each followed by its members and by what its macros generate.
pub fn with_members(db: &dyn Db, defs: &[DefId]) -> Vec<DefId> {
    let (mut all, mut pending) = (Vec::new(), defs.iter().rev().copied().collect::<Vec<_>>());
    while let Some(def) = pending.pop() {
        if def_info(db, def).kind != DefKind::Inactive {
            all.push(def);
            pending.extend(outer_defs(db, def).into_iter().rev());
        }
    }
    all
}

#[salsa::tracked]
fn check_item<'db>(db: &'db dyn Db, key: DefKey<'db>) -> Findings {
    let def = key.id(db);
    let info = def_info(db, def);
    let has_body = has_code(db, def);
    let mut found = Findings { has_body, is_partial: !problems(db, def).is_empty(), ..Findings::default() };
    if found.is_partial {
        found.is_volatile = true;
        report_problems(db, def, &mut found.diagnostics);
        found.limit = problems(db, def).iter().find_map(|problem| match problem {
            Problem::Call { reason, is_error: false, .. } => named_limit(reason),
            _ => None,
        });
    }
    if matches!(info.kind, DefKind::MacroCall | DefKind::Macro(_)) {
        return found;
    }
    let resolved = resolved_body(db, def);
    // What the parser makes of the rest of a broken item is a guess.
    let is_broken = first_syntax_errors(&resolved.code, &mut found.diagnostics);
    if is_broken || is_under_unknown_attribute(db, def) {
        return Findings { is_partial: true, ..found };
    }
    found.is_volatile |= has_volatile_call(db, resolved);
    let mut failures = resolved.code.macro_calls.iter().filter_map(|(_, call)| call.failure.as_deref());
    found.limit = found.limit.or_else(|| failures.find_map(named_limit));
    found.inner = block_defs(db, def);
    let is_generated = info.flags.contains(DefFlags::GENERATED);
    let certain =
        resolved.diagnostics.iter().filter(|error| !(is_generated && rests_on_hygiene(&resolved.code, error)));
    found.diagnostics.extend(certain.cloned());
    if !matches!(info.kind, DefKind::Use | DefKind::ExternCrate | DefKind::Module | DefKind::ExternBlock) {
        let subject = Subject { db, def, code: &resolved.code, resolved, typed: infer(db, def) };
        found.is_partial |= !subject.typed.is_fully_checked;
        found.limit = found.limit.or(subject.typed.limit.map(|limit| limit.to_string()));
        check_typed(subject, &mut found);
    }
    duplicates::check(db, def, &mut found.diagnostics);
    found
}

fn check_typed(subject: Subject<'_>, found: &mut Findings) {
    let errors = &mut found.diagnostics;
    if errors.iter().any(|error| error.code.is_some_and(|ErrorCode(code)| WRONG_KIND.contains(&code))) {
        return;
    }
    bindings::check(subject, errors);
    shapes::check(subject, errors);
    elision::check(subject, errors);
    impls::check(subject, errors);
    derives::check(subject, errors);
    awaits::check(subject, errors);
    errors.extend(subject.typed.diagnostics.iter().map(|error| blame::blamed(subject, error)));
    if errors.is_empty()
        && let Some(limit) = patterns::check(subject, errors)
        && errors.is_empty()
    {
        (found.is_partial, found.limit) = (true, Some(limit));
    }
    if errors.is_empty() {
        safety::check(subject, errors);
        mutability::check(subject, errors);
    }
}

/// Reports every macro that failed, and the first syntax error. Returns whether there is one of those.
fn first_syntax_errors(code: &Code, errors: &mut Errors) -> bool {
    let is_from_macro = |error: &&Diagnostic| {
        let is_about_format = error.message.contains("format ") || error.message == "argument never used";
        is_about_format || code.macro_calls.iter().any(|(_, call)| call.failure.as_ref() == Some(&error.message))
    };
    let (of_macros, of_syntax): (Vec<_>, Vec<_>) = code.diagnostics.iter().partition(is_from_macro);
    for error in of_macros {
        let call = code.macro_calls.iter().find(|(_, call)| call.span == error.span);
        let is_unknown_name = error.message.starts_with("cannot find");
        let span = call.filter(|_| is_unknown_name).map_or(error.span, |(_, call)| code[call.path].span);
        errors.push(Diagnostic { span, ..error.clone() });
    }
    errors.extend(of_syntax.first().copied().cloned());
    !of_syntax.is_empty()
}

fn named_limit(failure: &str) -> Option<String> {
    (failure.contains("Sage's limit") || failure.contains("than the limit of")).then(|| failure.to_owned())
}

fn report_problems(db: &dyn Db, def: DefId, errors: &mut Errors) {
    let code = &resolved_body(db, def).code;
    for problem in problems(db, def) {
        match problem {
            Problem::Call { key, reason, is_error: true } => {
                let call = code.macro_calls.iter().find(|(_, call)| call.key == *key).map(|(_, call)| call);
                let is_unknown_name = reason.starts_with("cannot find");
                let span =
                    call.map_or(code.head, |call| if is_unknown_name { code[call.path].span } else { call.span });
                errors.push(Diagnostic::uncoded(span, reason));
            }
            Problem::File { reason, is_missing: true } if def_info(db, def).kind == DefKind::Module => {
                let message = format!("file not found for module `{}`", def_info(db, def).name);
                errors.push(Diagnostic::new(583, code.head, message).with_label(reason));
            }
            Problem::File { reason, .. } => errors.push(Diagnostic::uncoded(code.head, reason)),
            Problem::Call { .. } | Problem::Inactive(_) => {}
        }
    }
}

/// Whether a name was not found only because its variable has another mark. A proc macro can give a name the span of a
/// `macro_rules!` fragment, whose hygiene Sage does not follow exactly.
fn rests_on_hygiene(code: &Code, error: &Diagnostic) -> bool {
    let mut names = code.paths.iter().flat_map(|(_, path)| &path.segments).map(|segment| segment.name);
    let Some(used) = names.find(|name| name.span == error.span && error.code == Some(ErrorCode(425))) else {
        return false;
    };
    let is_twin = |name: Name| name.symbol == used.symbol && name.mark != used.mark;
    code.pats.iter().any(|(_, pattern)| matches!(pattern.kind, PatKind::Ident { name, .. } if is_twin(name)))
}

/// An attribute macro that could not be run may have made anything of the item.
fn is_under_unknown_attribute(db: &dyn Db, def: DefId) -> bool {
    std::iter::successors(Some(def), |def| def_info(db, *def).parent)
        .any(|def| def_info(db, def).flags.contains(DefFlags::UNEXPANDED_ATTRIBUTE))
}

fn has_volatile_call(db: &dyn Db, resolved: &Resolved) -> bool {
    let reads_files = |callee: DefId| {
        db.graph()[callee.krate].kind == TargetKind::ProcMacro || def_info(db, callee).name.as_str() == "include"
    };
    resolved.code.macro_calls.iter().filter(|(_, call)| call.kind == MacroKind::Bang).any(|(_, call)| {
        call.failure.is_some()
            || resolved.path(call.path).segments.last().and_then(|it| it.def()).is_some_and(reads_files)
    })
}
