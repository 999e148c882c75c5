//! Parentheses and braces that do nothing.

mod expressions;
mod necessity;
mod patterns;
mod types;

use sage_ir::code::{NodeSpan, Shape};
use sage_ir::diagnostic::{Edit, Site};
use sage_ir::item::{Scanned, scan};
use sage_ir::tokens::{inside, path_len, span_of, split_commas, visible};
use sage_resolve::{DefKind, def_info, has_code, header_of, item_of};
use sage_syntax::{Symbol, Token, TokenKind, sym};
use serde::{Deserialize, Serialize};

use super::nodes::{at, beside, first_byte, last_byte};
use crate::Subject;
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Delimiters {
        Parentheses { around: Position } => UnusedParens {
            message("unnecessary parentheses around {}", around.noun())
            fix(MachineApplicable, "remove these parentheses")
        }
        Braces { around: Position } => UnusedBraces {
            message("unnecessary braces around {}", around.noun())
            fix(MachineApplicable, "remove these braces")
        }
        ImportBraces { name: Symbol } => UnusedImportBraces { message("braces around {name} is unnecessary") }
    }
}

/// Where the delimiters stand.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Position {
    FunctionArgument,
    MethodArgument,
    AssignedValue,
    ValueBeforeElse,
    IfCondition,
    WhileCondition,
    Iterable,
    MatchScrutinee,
    LetScrutinee,
    ReturnValue,
    BlockValue,
    BreakValue,
    ArrayTypeLength,
    /// A generic argument, a discriminant, or the length of `[x; n]`.
    Constant,
    Arm,
    Index,
    ClosureBody,
    Pattern,
    Type,
}

impl Position {
    fn noun(self) -> &'static str {
        match self {
            Position::FunctionArgument => "function argument",
            Position::MethodArgument => "method argument",
            Position::AssignedValue | Position::ValueBeforeElse => "assigned value",
            Position::IfCondition => "`if` condition",
            Position::WhileCondition => "`while` condition",
            Position::Iterable => "`for` iterator expression",
            Position::MatchScrutinee => "`match` scrutinee expression",
            Position::LetScrutinee => "`let` scrutinee expression",
            Position::ReturnValue => "`return` value",
            Position::BlockValue => "block return value",
            Position::BreakValue => "`break` value",
            Position::ArrayTypeLength | Position::Constant => "const expression",
            Position::Arm => "match arm expression",
            Position::Index => "index expression",
            Position::ClosureBody => "closure body",
            Position::Pattern => "pattern",
            Position::Type => "type",
        }
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    expressions::check(subject, reporter);
    patterns::check(subject, reporter);
    types::check(subject, reporter);
    if matches!(subject.code.shape, Shape::Imports(_)) && reporter.wants(Lint::UnusedImportBraces) {
        import_braces(subject, reporter);
    }
}

/// Marks the two delimiters of `whole`. Where a macro wrote them, it marks all of it and offers no fix.
fn report(subject: Subject<'_>, reporter: &Reporter<'_>, kind: Delimiters, whole: NodeSpan, inner: NodeSpan) {
    if reporter.is_from_macro(first_byte(whole)) {
        return reporter.report(Finding::new(kind, whole));
    }
    let (open, close, (space_before, space_after)) = if whole.expansion.is_some() {
        // The white space in a macro's output is not the user's.
        (first_byte(whole), last_byte(whole), (true, true))
    } else {
        let open = beside(whole, whole.range.start..inner.range.start);
        (open, beside(whole, inner.range.end..whole.range.end), touching_neighbours(subject, whole))
    };
    let removal = |span, keeps_space| Edit::replace(span, if keeps_space { " " } else { "" });
    let fix = [removal(open, space_before), removal(close, space_after)];
    reporter.report(Finding::new(kind, open).with_more([Site::Here(close)]).with_fix(fix));
}

/// Whether what stands directly before it, and after it, must be kept apart from its contents, as in `if(a){`.
fn touching_neighbours(Subject { db, def, .. }: Subject<'_>, whole: NodeSpan) -> (bool, bool) {
    let body = has_code(db, def).then(|| item_of(db, def)).flatten().map(|item| item.body(db));
    let tokens = body.filter(|body| span_of(body).contains(whole.range.start)).unwrap_or_else(|| header_of(db, def));
    let from = |offset| tokens.partition_point(|token| token.start < offset);
    let is_word = |token: &Token| token.ident().is_some() || token.kind == TokenKind::Lifetime;
    let before = tokens[..from(whole.range.start)].last().filter(|token| token.end() == whole.range.start);
    let after = tokens.get(from(whole.range.end)).filter(|token| token.start == whole.range.end);
    (before.is_some_and(is_word), after.is_some_and(|token| is_word(token) || token.opens_block()))
}

fn import_braces(Subject { db, def, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    let tokens = visible(header_of(db, def));
    let Some(Scanned { head, keyword, .. }) = scan(&tokens).next() else { return };
    if def_info(db, def).kind != DefKind::Use {
        return;
    }
    let span = span_of(&tokens[head..]);
    let mut trees = vec![tokens.get(keyword + 1..).unwrap_or_default()];
    while let Some(tree) = trees.pop() {
        let first = trees.len();
        trees.extend(split_commas(inside(&tree[path_len(tree)..])));
        let [only] = trees[first..] else { continue };
        let name = match only.split_at(path_len(only)) {
            ([.., last], _) if last.is_word(sym::SELF) => continue,
            (_, [star]) if star.is_punct(b'*') => Symbol::new("*"),
            (_, [keyword, name]) if keyword.is_word(sym::AS) => name.symbol(),
            ([.., name], []) => name.symbol(),
            _ => continue,
        };
        reporter.report(Finding::new(Delimiters::ImportBraces { name }, at(span.start..span.end)));
    }
}
