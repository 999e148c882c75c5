//! Patterns that match nothing, everything, or not what they seem to.

use rustc_hash::FxHashSet;
use sage_ir::code::{Code, FieldPat, FieldStyle, NodeSpan, PatId, PatKind};
use sage_ir::diagnostic::{Edit, Site};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning, def_info, fact, members};
use sage_syntax::Symbol;
use sage_types::Head;

use super::variables::spelled;
use crate::Subject;
use crate::lints::{Finding, Reporter, family};
use crate::patterns::{LetPlace, PatternFact, coverage};

/// More would crowd the message.
const COVERING_LIMIT: usize = 4;

family! {
    enum Patterns {
        Covered => UnreachablePatterns {
            message("unreachable pattern")
            label("no value can reach this")
            related("this matches them first")
        }
        Empty => UnreachablePatterns { message("unreachable pattern") label("its type has no values") }
        IfLet => IrrefutableLetPatterns {
            message("irrefutable `if let` pattern")
            note("it always matches, so a `let` would do")
        }
        Guard => IrrefutableLetPatterns {
            message("irrefutable `if let` guard pattern")
            note("it always matches, so a `let` in the arm would do")
        }
        WhileLet => IrrefutableLetPatterns {
            message("irrefutable `while let` pattern")
            note("it always matches, so a `loop` with a `let` in it would do")
        }
        LetElse => IrrefutableLetPatterns {
            message("irrefutable `let...else` pattern")
            note("it always matches, so the `else` never runs")
        }
        Overlap => OverlappingRangeEndpoints {
            message("multiple patterns overlap on their endpoints")
            related("it shares one value with this range")
        }
        Gap => NonContiguousRangeEndpoints {
            message("multiple ranges are one apart")
            label("this does not match its end")
            related("this begins just after that")
            fix(MaybeIncorrect, "use an inclusive range instead")
        }
        MissingMaximum => NonContiguousRangeEndpoints {
            message("exclusive range missing the largest value of its type")
            fix(MaybeIncorrect, "use an inclusive range instead")
        }
        VariantName { name: Symbol, owner: Symbol } => BindingsWithVariantName {
            message("pattern binding `{name}` is named the same as one of the variants of the type `{owner}`")
            fix(MaybeIncorrect, "to match on the variant, qualify the path")
        }
        RepeatedField { name: Symbol } => NonShorthandFieldPatterns {
            message("the `{name}:` in this pattern is redundant")
            fix(MachineApplicable, "use shorthand field pattern")
        }
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let mut seen = FxHashSet::default();
    for (fact, node) in coverage(subject).into_iter().flat_map(|coverage| &coverage.facts) {
        // The analysis may come to a range on several paths.
        let finding = finding_of(subject.code, fact).at_node(*node);
        if seen.insert((finding.kind.lint(), finding.span)) {
            reporter.report(finding);
        }
    }
    for (id, pattern) in subject.code.pats.iter() {
        match &pattern.kind {
            PatKind::Ident { name, by_reference: false, mutable: false, subpattern: None } => {
                variant_name(subject, id, name.symbol).into_iter().for_each(|finding| reporter.report(finding));
            }
            PatKind::Record { fields, .. } => fields.iter().for_each(|field| repeated_field(subject, field, reporter)),
            _ => {}
        }
    }
}

fn finding_of(code: &Code, fact: &PatternFact) -> Finding {
    let marking = |kind, pattern: &PatId, others: &[PatId]| {
        let others = others.iter().take(COVERING_LIMIT).map(|other| Site::Here(code[*other].span));
        Finding::new(kind, code[*pattern].span).with_related(others)
    };
    match fact {
        PatternFact::Unreachable { pattern, covered_by } if covered_by.is_empty() => {
            marking(Patterns::Empty, pattern, &[])
        }
        PatternFact::Unreachable { pattern, covered_by } => marking(Patterns::Covered, pattern, covered_by),
        PatternFact::Overlap { range, with } => marking(Patterns::Overlap, range, with),
        PatternFact::Gap { range, followed_by } => {
            let kind = if followed_by.is_empty() { Patterns::MissingMaximum } else { Patterns::Gap };
            marking(kind, range, followed_by).with_fix(made_inclusive(code, *range))
        }
        PatternFact::Irrefutable { span, place } => {
            let kind = match place {
                LetPlace::If => Patterns::IfLet,
                LetPlace::While => Patterns::WhileLet,
                LetPlace::Guard => Patterns::Guard,
                LetPlace::Else => Patterns::LetElse,
            };
            Finding::new(kind, *span)
        }
    }
}

fn made_inclusive(code: &Code, range: PatId) -> Option<Edit> {
    let PatKind::Range { start, end: Some(end), .. } = code[range].kind else { return None };
    let mut dots: NodeSpan = code[range].span;
    dots.range.start = start.map_or(dots.range.start, |start| code[start].span.range.end);
    dots.range.end = code[end].span.range.start;
    (dots.range.start < dots.range.end).then(|| Edit::replace(dots, "..="))
}

fn variant_name(Subject { db, code, resolved, typed, .. }: Subject<'_>, id: PatId, name: Symbol) -> Option<Finding> {
    let Head::Adt(owner) = typed.pat(id).without_references().head() else { return None };
    let is_variable = matches!(resolved.bindings.get(&id), Some(Meaning::Local(_)));
    if !is_variable || typed.reference_binding(id).is_some() || def_info(db, owner).kind != DefKind::Enum {
        return None;
    }
    let is_variant =
        (is_capitalised(name) || *has_lowercase_variant(db, owner)) && unit_variants(db, owner).any(|it| it == name);
    is_variant.then(|| {
        let (owner, span) = (def_info(db, owner).name, code[id].span);
        Finding::new(Patterns::VariantName { name, owner }, span).with_fix([Edit::before(span, format!("{owner}::"))])
    })
}

fact! {
    about("the variants of {}", def);
    /// It keeps a function that merely has a variable of the enum from depending on the list of its variants.
    fn has_lowercase_variant(db, def) -> bool {
        unit_variants(db, def).any(|name| !is_capitalised(name))
    }
}

fn unit_variants(db: &dyn sage_resolve::Db, owner: DefId) -> impl Iterator<Item = Symbol> {
    members(db, owner).list.iter().filter(|it| it.kind == DefKind::Variant(FieldStyle::Unit)).map(|it| it.name)
}

fn is_capitalised(name: Symbol) -> bool {
    name.as_str().starts_with(char::is_uppercase)
}

fn repeated_field(Subject { code, resolved, .. }: Subject<'_>, field: &FieldPat, reporter: &Reporter<'_>) {
    let PatKind::Ident { name, by_reference, mutable, subpattern: None } = code[field.pattern].kind else { return };
    if field.shorthand || name.symbol != field.name.symbol || name.mark != field.name.mark {
        return;
    }
    let mut span = field.name.span;
    span.range.end = name.span.range.end;
    if matches!(resolved.bindings.get(&field.pattern), Some(Meaning::Local(_))) && !reporter.is_from_macro(span) {
        let text =
            format!("{}{}{}", if by_reference { "ref " } else { "" }, if mutable { "mut " } else { "" }, spelled(name));
        let finding = Finding::new(Patterns::RepeatedField { name: name.symbol }, field.span);
        reporter.report(finding.with_fix([Edit::replace(span, text)]));
    }
}
