//! Doc comments in code that stand before all of a node's attributes. The parser leaves them outside the node, so they
//! are found among the item's own tokens.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sage_ir::code::{Code, ExprKind, NodeSpan, PatKind, StatementKind};
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_ir::tokens::span_of;
use sage_resolve::{Db, item_of};
use sage_syntax::{Token, TokenKind};

use super::targets::Target;

/// Each run of outer doc comments, by the offset of the token that follows it.
pub(super) type LeadingDocs<'a> = FxHashMap<u32, &'a [Token]>;

/// Those in the body and among the generic parameters. Fields and variants may have docs, and are left out.
pub(super) fn leading_docs<'a>(db: &'a dyn Db, def: DefId, code: &Code) -> LeadingDocs<'a> {
    let mut docs = LeadingDocs::default();
    let Some(item) = item_of(db, def) else { return docs };
    let generics = code.generics.brackets.map_or(&[][..], |brackets| {
        let header = item.header(db);
        let [start, end] =
            [brackets.range.start, brackets.range.end].map(|at| header.partition_point(|it| it.start < at));
        &header[start..end.max(start)]
    });
    let body = if item.outline(db).kind.has_code() { item.body(db) } else { &[] };
    let is_doc = |token: &Token| token.kind == TokenKind::Doc { inner: false };
    for tokens in [generics, body].into_iter().filter(|tokens| tokens.iter().any(is_doc)) {
        let mut runs = tokens.chunk_by(|one, next| is_doc(one) == is_doc(next)).peekable();
        while let Some((run, next)) = runs.next().zip(runs.peek()) {
            if is_doc(&run[0]) {
                docs.insert(span_of(next).start, run);
            }
        }
    }
    docs
}

/// The outermost node that each of the docs stands before, if that is no item, in the order of the text.
pub(super) fn documented<'a>(code: &Code, docs: &LeadingDocs<'a>) -> Vec<(Target, NodeSpan, &'a [Token])> {
    if docs.is_empty() {
        return Vec::new();
    }
    let mut found = BTreeMap::new();
    // Of nodes with equal spans the first stays: a call stands for what it expands to, and a field for its shorthand.
    let mut add = |target: Target, node: NodeSpan| {
        if let Some(run) = docs.get(&node.range.start).filter(|_| node.expansion.is_none()) {
            let known = found.entry(node.range.start).or_insert((target, node, *run));
            if node.range.end > known.1.range.end {
                *known = (target, node, *run);
            }
        }
    };
    code.generics.parameters.iter().for_each(|parameter| add(Target::GenericParameter, parameter.span));
    let calls = code.macro_calls.iter().filter(|(_, call)| call.kind == MacroKind::Bang);
    calls.for_each(|(_, call)| add(Target::MacroCall, call.span));
    for (_, expr) in code.exprs.iter() {
        match &expr.kind {
            ExprKind::Block(block) => {
                let lets = block.statements.iter().filter(|it| matches!(it.kind, StatementKind::Let { .. }));
                lets.for_each(|statement| add(Target::Let, statement.span));
            }
            ExprKind::Match { arms, .. } => arms.iter().for_each(|arm| add(Target::Arm, arm.span)),
            ExprKind::Record(record) => record.fields.iter().for_each(|field| add(Target::ExpressionField, field.span)),
            _ => {}
        }
    }
    code.exprs.iter().for_each(|(_, expr)| add(Target::Expression, expr.span));
    for (_, pattern) in code.pats.iter() {
        if let PatKind::Record { fields, .. } = &pattern.kind {
            fields.iter().for_each(|field| add(Target::PatternField, field.span));
        }
    }
    found.into_values().collect()
}
