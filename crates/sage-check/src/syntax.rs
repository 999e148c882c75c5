//! What rustc rejects in the form of code. The rules are those of `sage_syntax`; this decides where they apply.

use sage_ir::code::{Code, NodeSpan};
use sage_ir::diagnostic::{Diagnostic, SyntaxError};
use sage_ir::id::DefId;
use sage_ir::item::ItemKind;
use sage_ir::lower::parseable_header;
use sage_resolve::{Db, DefFlags, DefKind, def_info, foreign_abi, holder_of, item_of, resolved_body};
use sage_syntax::{Holder, Mistake, Rule, Stage, item_mistakes};

use crate::Errors;
use crate::item::is_under_unknown_attribute;
use crate::platform::Platform;

/// Adds the mistakes that [`crate::syntax_errors`] leaves: those of generated code, and those that count only in active code.
pub(crate) fn check(db: &dyn Db, def: DefId, errors: &mut Errors) {
    let info = def_info(db, def);
    if info.kind == DefKind::Inactive || info.flags.contains(DefFlags::DERIVED) || is_under_unknown_attribute(db, def) {
        return;
    }
    let Some(item) = item_of(db, def) else { return };
    let (outline, code) = (item.outline(db), &resolved_body(db, def).code);
    let is_generated = info.flags.contains(DefFlags::GENERATED);
    // What an attribute macro has replaced need only parse.
    if info.kind == DefKind::MacroCall && outline.kind != ItemKind::MacroCall {
        return;
    }
    let tokens = if outline.kind.has_members() && outline.has_body {
        parseable_header(outline.kind, item.header(db))
    } else {
        item.tokens(db)
    };
    for (mistake, range) in item_mistakes(&tokens, holder(db, def)) {
        let span = NodeSpan { expansion: None, range: range.into() };
        let counts = match mistake.rule.stage() {
            _ if is_supported_abi(db, def, &mistake) => false,
            // No walk over the crate's files comes to a module that is declared in a body.
            Stage::Lexing | Stage::Parsing => is_generated || code.is_broken,
            Stage::Validation => is_active(code, span),
            // std's macros may use what is unstable.
            Stage::Stability => !is_generated && is_active(code, span),
        };
        if counts {
            errors.push(error(mistake, span));
        }
    }
    for (mistake, span) in &code.mistakes {
        let stage = mistake.rule.stage();
        let is_invalid = stage == Stage::Validation && is_active(code, *span) && !is_supported_abi(db, def, mistake);
        if stage.is_before_expansion() || is_invalid {
            errors.push(error(mistake.clone(), *span));
        }
    }
}

fn is_supported_abi(db: &dyn Db, def: DefId, mistake: &Mistake) -> bool {
    mistake.rule == Rule::TargetAbi && Platform::of(db, def).has_abi(&mistake.subject)
}

fn error(mistake: Mistake, span: NodeSpan) -> Diagnostic {
    Diagnostic::new(SyntaxError::Mistake(mistake), span)
}

fn is_active(code: &Code, span: NodeSpan) -> bool {
    !code.inactive.iter().any(|(off, _)| off.expansion == span.expansion && off.range.contains(span.range.start))
}

fn holder(db: &dyn Db, def: DefId) -> Holder {
    let Some((parent, _)) = holder_of(db, def) else { return Holder::Module };
    let info = def_info(db, parent);
    match info.kind {
        DefKind::Trait => Holder::Trait,
        DefKind::Impl if info.flags.contains(DefFlags::TRAIT_IMPL) => Holder::TraitImpl,
        DefKind::Impl => Holder::InherentImpl,
        DefKind::ExternBlock => Holder::ExternBlock {
            is_unsafe: info.flags.contains(DefFlags::UNSAFE),
            abi: foreign_abi(db, def).unwrap_or_default(),
        },
        _ => Holder::Module,
    }
}
