//! Tokens that are needless or missing, as lowering has noted them.

use sage_ir::code::{MacroCallId, NodeSpan, Spelling, SpellingKind};
use sage_ir::diagnostic::Edit;
use sage_syntax::Symbol;

use super::{assembly, crate_level};
use crate::Subject;
use crate::lints::{Finding, Reporter, family};

family! {
    enum Spellings {
        StraySemicolons { is_several: bool } => RedundantSemicolons {
            message("unnecessary trailing semicolon{}", if *is_several { "s" } else { "" })
            fix(MaybeIncorrect, "remove {}", if *is_several { "these semicolons" } else { "this semicolon" })
        }
        TrailingSemicolon => SemicolonInExpressionsFromMacros {
            message("trailing semicolon in macro used in expression position")
            note("a macro call at the end of a block is an expression, unless a semicolon follows it")
        }
        ImplicitAbi => MissingAbi {
            message("`extern` declarations without an explicit ABI are deprecated")
            fix(MachineApplicable, "explicitly specify the \"C\" ABI")
        }
        VisibilityOfUnnamed => UnusedVisibilities {
            message("visibility qualifiers have no effect on `const _` declarations")
            fix(MachineApplicable, "remove the qualifier")
        }
        NamedArgumentByPosition { name: Symbol } => NamedArgumentsUsedPositionally {
            message("named argument `{name}` is not used by name")
            label("this named argument is referred to by position in formatting string")
            fix(MaybeIncorrect, "use the named argument by name to avoid ambiguity")
        }
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    for &Spelling { ref kind, span } in &subject.code.spellings {
        let replacing = |kind: Spellings, text| Finding::new(kind, span).with_fix([Edit::replace(span, text)]);
        match *kind {
            SpellingKind::StraySemicolons { is_several } => {
                reporter.report(replacing(Spellings::StraySemicolons { is_several }, ""))
            }
            SpellingKind::ImplicitAbi => reporter.report(replacing(Spellings::ImplicitAbi, "extern \"C\"")),
            SpellingKind::VisibilityOfUnnamed => reporter.report(replacing(Spellings::VisibilityOfUnnamed, "")),
            SpellingKind::TrailingSemicolon(call) => trailing_semicolon(subject, call, span, reporter),
            SpellingKind::NamedArgumentByPosition { name, gap } => {
                let finding = Finding::new(Spellings::NamedArgumentByPosition { name: name.symbol }, span);
                let fix = gap.map(|gap| Edit::replace(gap, name.symbol.as_str()));
                crate_level::report(subject.db, subject.def.krate, reporter, finding.with_fix(fix));
            }
            SpellingKind::AssemblyTemplate { literal, options } => {
                assembly::check(subject, &literal, options, span, reporter)
            }
            _ => {}
        }
    }
}

/// Only in a macro of the same crate, which the user can mend.
fn trailing_semicolon(subject: Subject<'_>, call: MacroCallId, span: NodeSpan, reporter: &Reporter<'_>) {
    let call = &subject.code[call];
    let callee = subject.resolved.path(call.path).segments.last().and_then(|meaning| meaning.def());
    if callee.is_some_and(|callee| callee.krate == subject.def.krate) {
        reporter.report(Finding::new(Spellings::TrailingSemicolon, span).at_node(call.span));
    }
}
