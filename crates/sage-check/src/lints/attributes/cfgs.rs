//! Conditions that test a name or a value which nothing declares, as a misspelt feature does.

use rustc_hash::FxHashMap;
use sage_ir::code::{Code, MacroCallId, NodeSpan};
use sage_ir::diagnostic::Edit;
use sage_ir::host::MacroKind;
use sage_ir::id::{CrateId, DefId};
use sage_ir::tokens::{inside, span_of, split_commas, visible};
use sage_resolve::{Db, def_info, item_of, nearest};
use sage_syntax::{Delimiter, Symbol, Token, TokenKind, string_value, sym, trees};

use super::bearer::Bearer;
use super::expected_cfgs::expected_cfgs;
use crate::Subject;
use crate::lints::{Finding, Reporter, family};

family! {
    enum Cfgs {
        Name { name: Symbol } => UnexpectedCfgs {
            message("unexpected `cfg` condition name: `{name}`")
            note("to expect it, add `cfg({name})` to the `check-cfg` list of `unexpected_cfgs` in `[lints.rust]`")
            fix(MaybeIncorrect, "there is a cfg with a similar name")
        }
        Value { name: Symbol, value: Option<Symbol> } => UnexpectedCfgs {
            message("unexpected `cfg` condition value: {}", value.map_or("(none)".to_owned(), |it| format!("`{it}`")))
            note("{}", if name.as_str() == "feature" {
                "the package's `Cargo.toml` has no such feature".to_owned()
            } else {
                format!("neither rustc nor any `check-cfg` gives `{name}` this value")
            })
            fix(MaybeIncorrect, "there is an expected value with a similar name")
        }
        EmptyCfgAttr => UnusedAttributes { message("`#[cfg_attr]` does not expand to any attributes") }
    }
}

/// Every test in a predicate counts, even one that cannot change the outcome.
pub(super) fn check(bearer: &Bearer<'_>) {
    for (meta, tokens) in bearer.metas().filter(|(meta, _)| matches!(meta.name(), sym::CFG | sym::CFG_ATTR)) {
        let mut parts = split_commas(meta.arguments());
        let Some(predicate) = parts.next() else { continue };
        let report = |finding| bearer.report_early(finding);
        check_predicate(bearer.db, bearer.def, predicate, bearer.span(tokens).expansion, report);
        if meta.name() == sym::CFG_ATTR && parts.next().is_none() {
            report(bearer.finding(Cfgs::EmptyCfgAttr, tokens));
        }
    }
}

/// Of a call in the place of an item.
pub(super) fn check_item_call(bearer: &Bearer<'_>, header: &[Token], body: &[Token]) {
    if header.iter().rev().find_map(Token::ident).is_some_and(|name| name.as_str() == "cfg_select") {
        for predicate in selecting_predicates(inside(body)) {
            check_predicate(bearer.db, bearer.def, predicate, None, |finding| bearer.report_early(finding));
        }
    }
}

/// The calls of `cfg!` and `cfg_select!` that are written in the item, alone or in the input of other macros.
pub(super) fn check_calls(Subject { db, def, code, resolved, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    let mut counts = FxHashMap::<MacroCallId, usize>::default();
    for (id, call) in code.macro_calls.iter().filter(|(_, call)| call.kind == MacroKind::Bang) {
        let Some(callee) = resolved.path(call.path).segments.last().and_then(|segment| segment.def()) else { continue };
        let is_written = || call.span.expansion.is_none() || !reporter.is_from_macro(code[call.path].span);
        if db.graph()[callee.krate].is_std() && is_cfg_macro(def_info(db, callee).name) && is_written() {
            *counts.entry(outermost_call(code, id)).or_default() += 1;
        }
    }
    let Some(item) = (!counts.is_empty()).then(|| item_of(db, def)).flatten() else { return };
    let tokens = item.tokens(db);
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable_by_key(|(call, _)| call.index());
    for (call, count) in counts {
        let range = code[call].span.range;
        let [start, end] = [range.start, range.end].map(|offset| tokens.partition_point(|token| token.start < offset));
        let is_call = |&at: &usize| {
            tokens[at].ident().is_some_and(is_cfg_macro) && tokens.get(at + 1).is_some_and(|next| next.is_punct(b'!'))
        };
        let written: Vec<usize> = (start..end).filter(is_call).collect();
        // A macro that drops a part of its input leaves it open which of them are evaluated.
        for &at in written.iter().filter(|&&at| written.len() <= count || at == start) {
            let input = inside(&tokens[at + 2..]);
            let predicates = if tokens[at].symbol() == sym::CFG { vec![input] } else { selecting_predicates(input) };
            for predicate in predicates {
                check_predicate(db, def, predicate, None, |finding| reporter.report(finding));
            }
        }
    }
}

fn is_cfg_macro(name: Symbol) -> bool {
    name == sym::CFG || name.as_str() == "cfg_select"
}

fn outermost_call(code: &Code, call: MacroCallId) -> MacroCallId {
    std::iter::successors(Some(call), |call| code[*call].span.expansion).last().unwrap_or(call)
}

/// What stands before each `=>` of a `cfg_select!` whose arms have braces or end in commas.
fn selecting_predicates(input: &[Token]) -> Vec<&[Token]> {
    let (mut predicates, mut start) = (Vec::new(), Some(0));
    for (index, tree) in trees(input) {
        let follows_arrow = index >= 2 && input[index - 2].is_punct(b'=') && input[index - 1].is_punct(b'>');
        if tree[0].is_punct(b'=') && input.get(index + 1).is_some_and(|next| next.is_punct(b'>')) {
            predicates.extend(start.take().map(|start| &input[start..index]));
        } else if tree[0].is_punct(b',') || follows_arrow && tree[0].kind == TokenKind::Open(Delimiter::Brace) {
            start = Some(index + tree.len());
        }
    }
    predicates
}

fn check_predicate(
    db: &dyn Db,
    def: DefId,
    tokens: &[Token],
    expansion: Option<MacroCallId>,
    report: impl Fn(Finding),
) {
    let tokens = visible(tokens);
    let mut pending: Vec<&[Token]> = split_commas(&tokens).collect();
    while let Some(predicate) = pending.pop() {
        match predicate {
            [name, ..] if name.is_word(sym::TRUE) || name.is_word(sym::FALSE) || name.is_word(sym::UNDERSCORE) => {}
            [name, group @ ..]
                if matches!(name.symbol(), sym::ALL_OF | sym::ANY_OF | sym::NOT) && !group.is_empty() =>
            {
                pending.extend(split_commas(inside(group)));
            }
            _ => unexpected(db, def.krate, predicate, expansion).into_iter().for_each(&report),
        }
    }
}

/// Of `name` or `name = "value"`.
fn unexpected(db: &dyn Db, krate: CrateId, test: &[Token], expansion: Option<MacroCallId>) -> Option<Finding> {
    let (name, value) = match test {
        [name] => (name.ident()?, None),
        [name, equals, value] if equals.is_punct(b'=') => (name.ident()?, Some(Symbol::new(&string_value(value)?))),
        _ => return None,
    };
    let span = |tokens: &[Token]| NodeSpan { expansion, range: span_of(tokens) };
    let expected = expected_cfgs(db, krate, Some(name)).as_ref()?;
    match expected.names.get(&name) {
        None if expected.takes_any_name => None,
        None => {
            let similar = nearest(name, expected_cfgs(db, krate, None).as_ref()?.names.keys().copied());
            let fix = similar.map(|similar| Edit::replace(span(&test[..1]), similar.as_str()));
            Some(Finding::new(Cfgs::Name { name }, span(test)).with_fix(fix))
        }
        Some(values) if values.takes_any || values.listed.contains(&value) => None,
        Some(values) => {
            let similar = value.and_then(|value| nearest(value, values.listed.iter().flatten().copied()));
            let fix = similar.map(|similar| Edit::replace(span(&test[2..]), format!("{:?}", similar.as_str())));
            Some(Finding::new(Cfgs::Value { name, value }, span(test)).with_fix(fix))
        }
    }
}
