//! Macro calls in code. Their output is lowered into the same arenas, with spans that count from its own text.

use sage_syntax::{Entry, Node, SyntaxKind, Token};

use super::{Call, Lowering, MacroOutput, as_item};
use crate::code::*;
use crate::diagnostic::{Fault, SyntaxError};
use crate::host::MacroKind;
use crate::id::{CallKey, mix};
use crate::span::RelativeSpan;
use crate::tokens::{Anchor, SimplePath, hash_tokens, inside, span_of};

impl Lowering<'_> {
    pub(super) fn record_call(
        &mut self,
        key: CallKey,
        kind: MacroKind,
        path: &[Token],
        span: RelativeSpan,
    ) -> MacroCallId {
        let names = path.iter().filter(|token| token.ident().is_some());
        let path = self.simple_path(Anchor::of(path), names, self.at(span_of(path)));
        self.code.macro_calls.push(MacroCall { key, kind, path, span: self.at(span), failure: None })
    }

    /// None for a call that lacks its path or its delimiters.
    pub(super) fn expand(&mut self, node: Node<'_>) -> Option<(MacroCallId, MacroOutput)> {
        let (path, group) = (node.child(SyntaxKind::PATH)?.tokens(), node.child(SyntaxKind::TOKEN_TREE)?.tokens());
        let parent = self.expansion.map_or(u64::MAX, |parent| self.code[parent].key.0);
        let key = CallKey(self.call_keys.distinct(mix(parent, hash_tokens(path))));
        let span = RelativeSpan { start: span_of(path).start, end: span_of(group).end };
        let id = self.record_call(key, MacroKind::Bang, path, span);
        // The path may have been handed to the macro that wrote the call, but the `!` seldom is.
        let mark = node.tokens().iter().find(|token| token.is_punct(b'!')).map(|bang| bang.mark).unwrap_or_default();
        let (path, span, depth) = (SimplePath::of(path), self.at(span), self.expansion_depth);
        let output = self.expander.expand(&Call { id, key, path, input: inside(group), span, mark, depth });
        match &output {
            MacroOutput::Tokens { callee, mark, .. } => self.marks_by_macro.entry(*callee).or_default().push(*mark),
            MacroOutput::Failed { fault, span } => {
                self.code.macro_calls[id].failure = Some(fault.to_string());
                let span = self.code.span_of_fault(id, fault, *span);
                self.code.faults.add(fault.clone(), span);
            }
            MacroOutput::FormatArgs | MacroOutput::Assembly { .. } => {}
        }
        Some((id, output))
    }

    pub(super) fn within<T>(&mut self, call: MacroCallId, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.expansion.replace(call);
        self.expansion_depth += 1;
        let lowered = lower(self);
        self.expansion_depth -= 1;
        self.expansion = outer;
        lowered
    }

    /// The call that a type or a pattern is.
    pub(super) fn macro_in<T>(
        &mut self,
        node: Node<'_>,
        entry: Entry,
        lower: fn(&mut Self, Node<'_>) -> T,
    ) -> Option<(MacroCallId, Option<T>)> {
        let (call, output) = self.expand(node.child(SyntaxKind::MACRO_CALL)?)?;
        let MacroOutput::Tokens { tokens, .. } = output else { return Some((call, None)) };
        Some((call, Some(self.output(call, &tokens, entry, lower))))
    }

    pub(super) fn macro_expr(&mut self, node: Node<'_>) -> ExprKind {
        self.macro_expr_by(node, |this, output| Some(this.expr(output))).unwrap_or(ExprKind::Error)
    }

    /// None if `lower` makes nothing of the output.
    pub(super) fn macro_expr_by(
        &mut self,
        node: Node<'_>,
        lower: fn(&mut Self, Node<'_>) -> Option<ExprId>,
    ) -> Option<ExprKind> {
        let Some(node) = node.child(SyntaxKind::MACRO_CALL) else { return Some(ExprKind::Error) };
        Some(match self.expand(node) {
            Some((call, MacroOutput::Tokens { tokens, .. })) => {
                // A semicolon that ends the expression is a matter for a lint, and no syntax error.
                self.note_trailing_semicolon(call, &tokens);
                let expression = without_semicolon(&tokens);
                ExprKind::Macro { call, output: Some(self.output(call, expression, Entry::Expr, lower)?) }
            }
            Some((call, output)) => self.unparsed_output(node, call, &output),
            None => ExprKind::Error,
        })
    }

    fn output<T>(
        &mut self,
        call: MacroCallId,
        tokens: &[Token],
        entry: Entry,
        lower: fn(&mut Self, Node<'_>) -> T,
    ) -> T {
        self.within(call, |this| {
            this.note_mistakes(tokens, entry);
            let tree = this.parse(tokens, entry);
            if tree.root().kind() == SyntaxKind::ERROR {
                let complaint = "macro expansion ignores tokens after the first expression, type or pattern".to_owned();
                let error = SyntaxError::Grammar { complaint, code: as_item(tokens, entry) };
                this.give_up(Fault::error(error), this.code[call].span);
            }
            lower(this, tree.root())
        })
    }

    /// The expression for a call that gave no tokens.
    pub(super) fn unparsed_output(&mut self, node: Node<'_>, call: MacroCallId, output: &MacroOutput) -> ExprKind {
        let group = node.child(SyntaxKind::TOKEN_TREE).map(|tree| tree.tokens()).unwrap_or_default();
        let kind = match output {
            MacroOutput::FormatArgs => self.format_args(group),
            MacroOutput::Assembly { is_naked } => self.assembly(inside(group), *is_naked, self.code[call].span),
            _ => return ExprKind::Macro { call, output: None },
        };
        ExprKind::Macro { call, output: Some(self.code.exprs.push(Expr { kind, span: self.code[call].span })) }
    }
}

pub(super) fn without_semicolon(output: &[Token]) -> &[Token] {
    output.split_last().filter(|(last, _)| last.is_punct(b';')).map_or(output, |(_, rest)| rest)
}
