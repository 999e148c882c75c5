//! The variables of a `macro_rules!`.

use rustc_hash::FxHashMap;
use sage_ir::diagnostic::Edit;
use sage_ir::item::ItemKind;
use sage_ir::tokens::inside;
use sage_resolve::{DefKind, def_info, item_of};
use sage_syntax::{Delimiter, Edition, Symbol, Token, TokenKind, sym, trees};

use super::nodes::at;
use crate::Subject;
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Metavariables {
        Unknown { name: Symbol } => MetaVariableMisuse { message("unknown macro variable `{name}`") }
        StillRepeating { name: Symbol } => MetaVariableMisuse { message("variable `{name}` is still repeating at this depth") }
        OtherOperator => MetaVariableMisuse { message("meta-variable repeats with different Kleene operator") }
        WiderExpr => Edition2024ExprFragmentSpecifier {
            message("the `expr` fragment specifier will accept more expressions in the 2024 edition")
            fix(MachineApplicable, "to keep the existing behavior, use the `expr_2021` fragment specifier")
        }
    }
}

/// Repetitions that are nested deeper than this are not looked into.
const DEPTH_LIMIT: usize = 64;

pub(super) fn check(Subject { db, def, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    if !matches!(def_info(db, def).kind, DefKind::Macro(_)) {
        return;
    }
    let Some(item) = item_of(db, def).filter(|item| item.outline(db).kind == ItemKind::MacroRules) else { return };
    let rules = inside(item.body(db));
    if reporter.wants(Lint::Edition2024ExprFragmentSpecifier) {
        expr_specifiers(rules, reporter);
    }
    if reporter.wants(Lint::MetaVariableMisuse) {
        let groups: Vec<&[Token]> = trees(rules).map(|(_, tree)| tree).filter(|tree| tree.len() > 1).collect();
        groups.chunks_exact(2).for_each(|rule| misuses(rule[0], rule[1], reporter));
    }
}

fn expr_specifiers(rules: &[Token], reporter: &Reporter<'_>) {
    for window in rules.windows(4) {
        if let [dollar, name, colon, specifier] = window
            && dollar.is_punct(b'$')
            && name.ident().is_some()
            && colon.is_punct(b':')
            && specifier.ident().is_some_and(|word| word.as_str() == "expr")
            && specifier.edition < Edition::E2024
        {
            let span = at(specifier.start..specifier.end());
            reporter.report(Finding::new(Metavariables::WiderExpr, span).with_fix([Edit::replace(span, "expr_2021")]));
        }
    }
}

fn misuses(matcher: &[Token], template: &[Token], reporter: &Reporter<'_>) {
    let mut declared = FxHashMap::default();
    each_variable(matcher, |variable| _ = declared.insert(variable.name, variable.operators.to_vec()));
    each_variable(template, |Variable { name, range, operators, is_in_definition }| {
        let kind = match declared.get(&name) {
            None if is_in_definition => return,
            None => Metavariables::Unknown { name },
            Some(wanted) if wanted.iter().zip(operators).any(|(wanted, given)| wanted != given) => {
                Metavariables::OtherOperator
            }
            Some(wanted) if wanted.len() > operators.len() => Metavariables::StillRepeating { name },
            Some(_) => return,
        };
        reporter.report(Finding::new(kind, at(range)));
    });
}

struct Variable<'a> {
    name: Symbol,
    range: std::ops::Range<u32>,
    /// The `*`, `+` or `?` of each repetition around it, outermost first.
    operators: &'a [TokenKind],
    /// In a `macro_rules!` that the template writes, which has variables of its own.
    is_in_definition: bool,
}

fn each_variable(tokens: &[Token], mut visit: impl FnMut(Variable<'_>)) {
    let (mut operators, mut ends, mut definition_end) = (Vec::new(), Vec::new(), 0);
    for (index, token) in tokens.iter().enumerate() {
        if ends.pop_if(|end| *end == index).is_some() {
            operators.pop();
        }
        if token.is_word(sym::MACRO_RULES)
            && let Some(open) = tokens[index..].iter().take(5).position(|it| matches!(it.kind, TokenKind::Open(_)))
        {
            definition_end = definition_end.max(index + open + tokens[index + open].tree_len());
        }
        let Some(next) = tokens.get(index + 1).filter(|_| token.is_punct(b'$')) else { continue };
        if next.kind == TokenKind::Open(Delimiter::Paren) {
            let end = index + next.tree_len();
            let Some(operator) = operator_after(tokens.get(end + 1..).unwrap_or_default()) else { return };
            if operators.len() == DEPTH_LIMIT {
                return;
            }
            operators.push(operator);
            ends.push(end);
        } else if let Some(name) = next.ident().filter(|name| *name != sym::CRATE) {
            let (range, is_in_definition) = (token.start..next.end(), index < definition_end);
            visit(Variable { name, range, operators: &operators, is_in_definition });
        }
    }
}

/// It follows a repetition's group directly, or after a separator of up to three characters.
fn operator_after(rest: &[Token]) -> Option<TokenKind> {
    let is_operator = |kind: &TokenKind| matches!(kind, TokenKind::Punct(b'*' | b'+' | b'?'));
    let is_assignment = matches!(rest, [first, second, ..] if first.is_joint() && second.is_punct(b'='));
    rest.iter().take(4).skip(is_assignment.into()).map(|token| token.kind).find(is_operator)
}
