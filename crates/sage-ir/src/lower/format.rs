//! `format_args!`, which has syntax of its own.

use sage_syntax::{
    Delimiter, Entry, FormatArgument, FormatUse, LiteralKind, Node, Symbol, SyntaxKind, Token, TokenKind,
    format_pieces, string_literal, string_value, trees,
};

use super::expr::operands;
use super::{Lowering, MacroOutput};
use crate::code::*;
use crate::diagnostic::MacroError;
use crate::tokens::{inside, span_of};

/// One that is written, with its name.
type Argument = (Option<Name>, ExprId);

impl Lowering<'_> {
    /// `group` includes the call's delimiters.
    pub(super) fn format_args(&mut self, group: &[Token]) -> ExprKind {
        let tokens = as_array(group);
        self.note_mistakes(&tokens, Entry::Expr);
        let tree = self.parse(&tokens, Entry::Expr);
        let mut written = operands(tree.root());
        let Some(template) = written.next() else {
            self.error(self.at(span_of(group)), MacroError::FormatNotLiteral);
            return ExprKind::Error;
        };
        let literal =
            template.own_tokens().next().filter(|_| template.kind() == SyntaxKind::LITERAL).map(|(_, token)| *token);
        let string = literal.or_else(|| self.computed_template(template));
        let arguments: Vec<Argument> = written.map(|argument| self.format_argument(argument)).collect();
        let string = string.filter(|_| self.has_orderly_names(&arguments));
        let (mut placeholders, mut captures) = (Vec::new(), Vec::new());
        match string.map(|string| string_value(&string).map(|_| format_pieces(&string))) {
            Some(Some(Ok(uses))) => {
                self.report_missing(&uses, arguments.len(), literal, self.span(template));
                for piece in &uses {
                    placeholders.extend(self.placeholder(
                        piece,
                        literal,
                        self.span(template),
                        &arguments,
                        &mut captures,
                    ));
                }
                self.report_unused(&arguments, &placeholders, uses.len());
            }
            Some(Some(Err((complaint, bytes)))) => {
                let span =
                    literal.map_or(self.span(template), |it| self.at(it.start + bytes.start..it.start + bytes.end));
                self.error(span, MacroError::FormatString { complaint });
            }
            Some(None) => self.error(self.span(template), MacroError::FormatNotLiteral),
            None => {}
        }
        let arguments = arguments.into_iter().map(|(_, argument)| argument).chain(captures).collect();
        ExprKind::FormatArgs(Box::new(FormatArgs { arguments, placeholders: placeholders.into() }))
    }

    /// Reports the first argument that repeats a name, or lacks one after another has had one.
    fn has_orderly_names(&mut self, arguments: &[Argument]) -> bool {
        let mut names = rustc_hash::FxHashSet::default();
        let fault = arguments.iter().find_map(|&(name, value)| match name {
            Some(Name { symbol, span, .. }) if !names.insert(symbol) => {
                Some((span, MacroError::RepeatedFormatArgument { name: symbol }))
            }
            None if !names.is_empty() => Some((self.code[value].span, MacroError::LatePositionalArgument)),
            _ => None,
        });
        let Some((span, error)) = fault else { return true };
        self.error(span, error);
        false
    }

    fn error(&mut self, span: NodeSpan, error: MacroError) {
        self.code.faults.error(error, span);
    }

    /// Where there is none, that has been reported.
    pub(super) fn computed_template(&mut self, template: Node<'_>) -> Option<Token> {
        let Some(call) = template.child(SyntaxKind::MACRO_CALL) else {
            if !self.code.is_broken {
                self.error(self.span(template), MacroError::FormatNotLiteral);
            }
            return None;
        };
        if let (_, MacroOutput::Failed { .. }) = self.expand(call)? {
            return None;
        }
        let text = match self.expander.format_string(call.tokens()) {
            Ok(text) => text,
            Err(fault) => {
                self.code.faults.add(fault, self.span(template));
                return None;
            }
        };
        Some(Token::new(TokenKind::Literal(LiteralKind::Str), string_literal(&text), call.tokens().first()?.edition, 0))
    }

    fn format_argument(&mut self, node: Node<'_>) -> Argument {
        let is_named = node.kind() == SyntaxKind::BIN_EXPR && node.has(SyntaxKind::EQ);
        let mut sides = operands(node);
        match (sides.next().map(|name| name.tokens()), sides.next()) {
            (Some([name]), Some(value)) if is_named => (name.ident().map(|_| self.token_name(name)), self.expr(value)),
            _ => (None, self.expr(node)),
        }
    }

    /// Only a `literal` can capture, and has places to point at.
    fn placeholder(
        &mut self,
        piece: &FormatUse,
        literal: Option<Token>,
        whole: NodeSpan,
        arguments: &[Argument],
        captures: &mut Vec<ExprId>,
    ) -> Option<Placeholder> {
        let within = |range: &std::ops::Range<u32>| {
            literal.map_or(whole, |token| self.at(token.start + range.start..token.start + range.end))
        };
        let (span, name_span) = (within(&piece.placeholder), within(&piece.range));
        let argument = match piece.argument {
            FormatArgument::Index(index) => {
                let (name, argument) = arguments.get(index)?;
                if let Some(name) = *name {
                    let inside = piece.placeholder.start + 1;
                    let gap = (literal.is_some() && piece.is_implicit).then(|| within(&(inside..inside)));
                    self.note(SpellingKind::NamedArgumentByPosition { name, gap }, name.span.range);
                }
                *argument
            }
            FormatArgument::Name(symbol) => {
                match arguments.iter().find(|(name, _)| name.is_some_and(|name| name.symbol == symbol)) {
                    Some((_, argument)) => *argument,
                    None => {
                        let Some(literal) = literal else {
                            self.error(span, MacroError::UnnamedFormatArgument { name: symbol });
                            return None;
                        };
                        let name = Name { symbol, span: name_span, ..self.token_name(&literal) };
                        let kind = ExprKind::Path(self.lone_path(name));
                        let capture = self.code.exprs.push(Expr { kind, span: name_span });
                        captures.push(capture);
                        capture
                    }
                }
            }
        };
        Some(Placeholder { argument, format_trait: piece.format_trait.map(Symbol::new), span })
    }

    /// Once. Where no placeholder has a number, it is at the first of those that take the next argument.
    fn report_missing(&mut self, uses: &[FormatUse], given: usize, literal: Option<Token>, whole: NodeSpan) {
        let position =
            |piece: &FormatUse| if let FormatArgument::Index(index) = piece.argument { Some(index) } else { None };
        let positional = || uses.iter().filter_map(|piece| Some((position(piece)?, piece)));
        let Some((index, missing)) = positional().find(|(index, _)| *index >= given) else { return };
        let is_counted = positional().all(|(_, piece)| piece.is_implicit);
        let bytes = &positional().next().filter(|_| is_counted).map_or(missing, |(_, first)| first).placeholder;
        let span = literal.map_or(whole, |token| self.at(token.start + bytes.start..token.start + bytes.end));
        self.error(span, MacroError::MissingFormatArgument { index });
    }

    fn report_unused(&mut self, given: &[Argument], placeholders: &[Placeholder], uses: usize) {
        let used: rustc_hash::FxHashSet<ExprId> = placeholders.iter().map(|placeholder| placeholder.argument).collect();
        if let Some((_, unused)) =
            given.iter().find(|(_, argument)| !used.contains(argument)).filter(|_| placeholders.len() == uses)
        {
            self.error(self.code[*unused].span, MacroError::UnusedFormatArgument);
        }
    }
}

/// The arguments as an array expression, in which a named one is an assignment.
fn as_array(group: &[Token]) -> Vec<Token> {
    let mut tokens = group.to_vec();
    if let [open, .., close] = &mut tokens[..] {
        (open.kind, close.kind) = (TokenKind::Open(Delimiter::Bracket), TokenKind::Close(Delimiter::Bracket));
    }
    // An argument's name may be a keyword.
    for (index, _) in trees(inside(group)) {
        if let [comma, name, equals, next, ..] = &mut tokens[index + 1..]
            && comma.is_punct(b',')
            && name.kind == TokenKind::Ident
            && equals.is_punct(b'=')
            && !next.is_punct(b'=')
        {
            name.kind = TokenKind::RawIdent;
        }
    }
    tokens
}
