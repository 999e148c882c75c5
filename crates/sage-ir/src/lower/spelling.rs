//! Notes the syntax that gets no node of its own.

use sage_syntax::{Delimiter, Fragment, Node, Spacing, SyntaxKind, Token, TokenKind, string_value};

use super::{Lowering, first_token};
use crate::code::*;
use crate::span::RelativeSpan;
use crate::tokens::span_of;

impl Lowering<'_> {
    pub(super) fn note(&mut self, kind: SpellingKind, range: impl Into<RelativeSpan>) {
        self.code.spellings.push(Spelling { kind, span: self.at(range) });
    }

    pub(super) fn note_one_line_block(&mut self, node: Node<'_>, id: ExprId) {
        let fragment = TokenKind::Open(Delimiter::Invisible(Fragment::Block));
        let mut opening =
            node.token_before().into_iter().chain(node.tokens().iter().take_while(|it| it.is_invisible()));
        if let ExprKind::Block(block) = &self.code[id].kind
            && block.statements.is_empty()
            && block.tail.is_some()
            && first_token(node).is_some_and(|first| first.spacing == Spacing::OneLine)
            && !opening.any(|token| token.kind == fragment)
        {
            self.note(SpellingKind::OneLineBlock(id), node.range());
        }
    }

    pub(super) fn note_stray_semicolons(&mut self, list: Node<'_>) {
        // The parser is shown a `;` that nobody wrote after some fragments.
        let own = list.own_tokens().map(|(_, token)| token).filter(|token| token.is_punct(b';'));
        let mut strays: Vec<&Token> = own.collect();
        if self.expansion.is_some() {
            // A `stmt` fragment is a whole statement already.
            let fragment = TokenKind::Close(Delimiter::Invisible(Fragment::Statement));
            strays.extend(list.children().filter_map(|statement| match statement.tokens() {
                [.., before, last] if before.kind == fragment && last.is_punct(b';') => Some(last),
                _ => None,
            }));
            strays.sort_by_key(|token| token.start);
        }
        let is_next = |first: &&Token, second: &&Token| std::ptr::from_ref(*first).wrapping_add(1) == *second;
        for run in strays.chunk_by(is_next) {
            let kind = SpellingKind::StraySemicolons { is_several: run.len() > 1 };
            self.note(kind, run[0].start..run[run.len() - 1].end());
        }
    }

    /// `output` is that of a call for an expression.
    pub(super) fn note_trailing_semicolon(&mut self, call: MacroCallId, output: &[Token]) {
        if let Some(last) = output.last().filter(|last| last.is_punct(b';')) {
            let span = NodeSpan { expansion: Some(call), range: span_of(&[*last]) };
            self.code.spellings.push(Spelling { kind: SpellingKind::TrailingSemicolon(call), span });
        }
    }

    pub(super) fn note_bare_object(&mut self, node: Node<'_>) {
        if let Some(first) = first_token(node).filter(|_| !node.has(SyntaxKind::DYN_KW)) {
            self.note(SpellingKind::BareObject(first.edition), node.range());
        }
    }

    pub(super) fn note_implicit_abi(&mut self, owner: Node<'_>) {
        if let Some(abi) = owner.child(SyntaxKind::ABI)
            && !abi.tokens().iter().any(|token| string_value(token).is_some())
        {
            self.note(SpellingKind::ImplicitAbi, abi.range());
        }
    }

    /// A macro that is handed a visibility cannot know that it is of no use.
    pub(super) fn note_visibility_of_unnamed(&mut self, constant: Node<'_>) {
        if let Some(name) = constant.token(SyntaxKind::UNDERSCORE)
            && let Some(visibility) = constant.child(SyntaxKind::VISIBILITY)
            && first_token(visibility).is_some_and(|first| first.mark == name.mark)
        {
            self.note(SpellingKind::VisibilityOfUnnamed, visibility.range());
        }
    }
}
