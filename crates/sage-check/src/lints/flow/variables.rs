//! Variables, values and `mut`s that are not needed.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{Code, ExprKind, Name, NodeSpan, PatId, PatKind, Shape, StatementKind};
use sage_ir::diagnostic::{Edit, Site};
use sage_ir::graph::TargetKind;
use sage_mir::{FlowFact, Store};
use sage_resolve::{Author, Meaning, generating_macros, header_of};
use sage_syntax::{Symbol, sym};

use super::{is_derived, marked};
use crate::Subject;
use crate::lints::{Finding, Reporter, family};

family! {
    enum Variables {
        Unused { name: Symbol } => UnusedVariables {
            message("unused variable: `{name}`")
            fix(MachineApplicable, "if this is intentional, prefix it with an underscore")
        }
        UnusedField { name: Symbol } => UnusedVariables {
            message("unused variable: `{name}`")
            fix(MachineApplicable, "try ignoring the field")
        }
        OnlyAssigned { name: Symbol } => UnusedVariables {
            message("variable `{name}` is assigned to, but never used")
            note("if this is intentional, name it `_{name}`")
        }
        Assigned { place: String } => UnusedAssignments { message("value assigned to `{place}` is never read") }
        Passed { place: String } => UnusedAssignments { message("value passed to `{place}` is never read") }
        Captured { place: String } => UnusedAssignments {
            message("value captured by `{place}` is never read")
            note("it is captured by value, so changing it leaves the original as it was")
        }
        Mutable => UnusedMut {
            message("variable does not need to be mutable")
            fix(MachineApplicable, "remove this `mut`")
        }
    }
}

/// What only a finding needs to know of the code.
#[derive(Default)]
struct Written {
    /// The same variable in the later alternatives of an or-pattern.
    twins: FxHashMap<PatId, Vec<PatId>>,
    shorthands: FxHashSet<PatId>,
    /// The whole patterns of parameters and `let` statements.
    declarations: FxHashSet<PatId>,
    /// The left side of each assignment.
    targets: FxHashMap<NodeSpan, NodeSpan>,
    /// What rustc marks in place of a node: an expression with its parentheses, and `name @ pattern` up to the name.
    marks: FxHashMap<NodeSpan, NodeSpan>,
}

pub(super) fn report(subject: Subject<'_>, facts: &[FlowFact], reporter: &Reporter<'_>) {
    let (code, written, is_derived) = (subject.code, Written::of(subject), is_derived(subject));
    for fact in facts {
        let finding = match *fact {
            FlowFact::NeedlessMut(variable) | FlowFact::UnreadVariable { variable, .. }
                if is_declared_by_foreign_rules(subject, &written, variable, reporter) =>
            {
                None
            }
            FlowFact::NeedlessMut(variable) => needless_mut(subject, variable, reporter),
            _ if is_derived => None,
            FlowFact::UnreadVariable { variable, is_assigned: true } => binding(code, variable)
                .map(|(name, span)| Finding::new(Variables::OnlyAssigned { name: name.symbol }, span)),
            FlowFact::UnreadVariable { variable, .. } => unused(code, &written, variable, reporter),
            FlowFact::UnreadValue { ref place, span, store } => Some(unread(&written, place.clone(), span, store)),
            _ => None,
        };
        finding.into_iter().for_each(|finding| reporter.report(finding));
    }
}

/// In `let $name = …` rustc takes the variable to be the macro's, though its name came from the caller.
fn is_declared_by_foreign_rules(
    subject: Subject<'_>,
    written: &Written,
    variable: PatId,
    reporter: &Reporter<'_>,
) -> bool {
    let Subject { db, def, code, resolved, .. } = subject;
    let mut before = code[variable].span;
    before.range.end = before.range.start;
    before.range.start = before.range.start.saturating_sub(1);
    if !written.declarations.contains(&variable) || reporter.author(before) != Author::ForeignMacro {
        return false;
    }
    let callee = match before.expansion {
        Some(call) => resolved.path(code[call].path).segments.last().and_then(|meaning| meaning.def()),
        None => generating_macros(db, def).first().copied(),
    };
    callee.is_some_and(|callee| db.graph()[callee.krate].kind != TargetKind::ProcMacro)
}

fn needless_mut(subject: Subject<'_>, variable: PatId, reporter: &Reporter<'_>) -> Option<Finding> {
    let (name, mut span) = binding(subject.code, variable)?;
    // The pattern of `mut self` is only the name.
    if name.symbol == sym::SELF {
        let mut header = header_of(subject.db, subject.def).iter();
        span.range.start = header.rfind(|token| token.start < span.range.start && token.is_word(sym::MUT))?.start;
    }
    let mut keyword = span;
    keyword.range.end = name.span.range.start;
    let finding = Finding::new(Variables::Mutable, span);
    Some(if reporter.is_from_macro(span) { finding } else { finding.with_fix([Edit::replace(keyword, "")]) })
}

fn unused(code: &Code, written: &Written, variable: PatId, reporter: &Reporter<'_>) -> Option<Finding> {
    let (name, span) = binding(code, variable)?;
    let twins = written.twins.get(&variable).map_or(&[][..], Vec::as_slice);
    let all = || [&variable].into_iter().chain(twins).filter_map(|&id| Some((id, binding(code, id)?)));
    let has_shorthand = all().any(|(id, _)| written.shorthands.contains(&id));
    let edits = all().map(|(id, (own, span))| match has_shorthand {
        true if written.shorthands.contains(&id) => Edit::replace(span, format!("{}: _", spelled(own))),
        true => Edit::replace(span, "_"),
        false => Edit::replace(own.span, format!("_{}", own.symbol)),
    });
    let name = name.symbol;
    let kind = if has_shorthand { Variables::UnusedField { name } } else { Variables::Unused { name } };
    let finding = Finding::new(kind, span).with_more(all().skip(1).map(|(_, (_, span))| Site::Here(span)));
    // Another call of the macro may use the variable.
    Some(if reporter.is_from_macro(span) { finding } else { finding.with_fix(edits) })
}

fn unread(written: &Written, place: String, span: NodeSpan, store: Store) -> Finding {
    let (kind, span) = match store {
        Store::Argument => (Variables::Passed { place }, span),
        Store::Capture => (Variables::Captured { place }, span),
        Store::Replacement if let Some(target) = written.targets.get(&span) => (Variables::Assigned { place }, *target),
        _ => (
            Variables::Assigned { place },
            std::iter::successors(Some(span), |it| written.marks.get(it).copied()).last().unwrap_or(span),
        ),
    };
    Finding::new(kind, span)
}

/// The name, and the span from any `ref` or `mut` to its end.
fn binding(code: &Code, id: PatId) -> Option<(Name, NodeSpan)> {
    let PatKind::Ident { name, .. } = code[id].kind else { return None };
    let mut span = code[id].span;
    span.range.end = name.span.range.end;
    Some((name, span))
}

/// With its `r#`, if it was written with one.
pub(super) fn spelled(name: Name) -> String {
    let is_raw = name.span.range.width() as usize == name.symbol.as_str().len() + "r#".len();
    format!("{}{}", if is_raw { "r#" } else { "" }, name.symbol)
}

impl Written {
    fn of(Subject { code, resolved, .. }: Subject<'_>) -> Written {
        let mut written = Written::default();
        if let Shape::Function(function) = &code.shape {
            written.declarations.extend(function.parameters.iter().map(|parameter| parameter.pattern));
        }
        for (id, pattern) in code.pats.iter() {
            match &pattern.kind {
                PatKind::Record { fields, .. } => {
                    written.shorthands.extend(fields.iter().filter(|field| field.shorthand).map(|field| field.pattern));
                }
                PatKind::Ident { .. } => {
                    if let Some(&Meaning::Local(first)) =
                        resolved.bindings.get(&id).filter(|it| **it != Meaning::Local(id))
                    {
                        written.twins.entry(first).or_default().push(id);
                    }
                    let head = binding(code, id).map(|(_, span)| span).filter(|span| *span != pattern.span);
                    written.marks.extend(head.map(|head| (pattern.span, head)));
                }
                _ => {}
            }
        }
        for (_, expr) in code.exprs.iter() {
            match expr.kind {
                ExprKind::Block(ref block) => {
                    for statement in &block.statements {
                        if let StatementKind::Let { pattern, .. } = statement.kind {
                            written.declarations.insert(pattern);
                        }
                    }
                }
                ExprKind::Assign { target, .. } => _ = written.targets.insert(expr.span, marked(code, target)),
                ExprKind::Paren(inner) if code[inner].span != expr.span => {
                    _ = written.marks.insert(code[inner].span, expr.span)
                }
                _ => {}
            }
        }
        written
    }
}
