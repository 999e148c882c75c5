//! One operand, such as `name = in(reg) value` or `inout("eax") value => place`.

use sage_syntax::{Delimiter, Edition, Entry, Symbol, Token, TokenKind, string_value, sym, trees};

use crate::code::*;
use crate::diagnostic::AssemblyError;
use crate::lower::Lowering;
use crate::tokens::{inside, span_of, unwrapped};

impl Lowering<'_> {
    /// `names` has the name of each operand so far.
    pub(super) fn operand(&mut self, tokens: &[Token], assembly: &mut Assembly, names: &mut Vec<Option<Symbol>>) {
        let span = self.at(span_of(tokens));
        let (name, rest) = match tokens {
            [name, equals, rest @ ..] if equals.is_punct(b'=') && name.ident().is_some() => (name.ident(), rest),
            _ => (None, tokens),
        };
        let Some(kind) = self.operand_kind(rest) else { return self.code.faults.error(AssemblyError::NoOperand, span) };
        let operand = AssemblyOperand { kind, modifiers: Vec::new(), span };
        let follows_unnumbered = || {
            let last = assembly.operands.last();
            names.last().is_some_and(Option::is_some) || last.is_some_and(AssemblyOperand::is_explicit)
        };
        let error = match name {
            _ if assembly.is_naked && !matches!(kind, OperandKind::Const(_) | OperandKind::Symbol(_)) => {
                Some(AssemblyError::NotForNaked)
            }
            Some(_) if operand.is_explicit() => Some(AssemblyError::NamedExplicitRegister),
            Some(name) if names.contains(&Some(name)) => Some(AssemblyError::RepeatedName { name }),
            None if !operand.is_explicit() && follows_unnumbered() => Some(AssemblyError::LatePositional),
            _ => None,
        };
        if let Some(error) = error {
            self.code.faults.error(error, span);
        }
        assembly.operands.push(operand);
        names.push(name);
    }

    /// None if it is malformed.
    fn operand_kind(&mut self, tokens: &[Token]) -> Option<OperandKind> {
        let (keyword, rest) = tokens.split_first().filter(|(_, rest)| !rest.is_empty())?;
        Some(match keyword.ident()?.as_str() {
            "const" => OperandKind::Const(self.as_const_block(rest, keyword.edition)),
            "sym" => OperandKind::Symbol(self.operand_value(rest)),
            "label" if rest[0].opens_block() => OperandKind::Label(self.operand_value(rest)),
            direction @ ("in" | "out" | "lateout" | "inout" | "inlateout") => self.register_operand(direction, rest)?,
            _ => return None,
        })
    }

    fn register_operand(&mut self, direction: &str, tokens: &[Token]) -> Option<OperandKind> {
        let ([written], TokenKind::Open(Delimiter::Paren)) = (unwrapped(inside(tokens)), tokens[0].kind) else {
            return None;
        };
        let register = match string_value(written) {
            Some(name) => Register::Explicit(Symbol::new(&name)),
            None => Register::Class(written.ident()?),
        };
        let values = &tokens[tokens[0].tree_len()..];
        let is_arrow =
            |&at: &usize| values[at].is_punct(b'=') && values.get(at + 1).is_some_and(|it| it.is_punct(b'>'));
        let arrow = trees(values).map(|(index, _)| index).find(is_arrow);
        let (first, last) = arrow.map_or((values, values), |at| (&values[..at], &values[at + 2..]));
        let is_discarded = |value: &[Token]| matches!(unwrapped(value), [only] if only.is_word(sym::UNDERSCORE));
        let (is_read, is_written) = (direction.starts_with("in"), direction.ends_with("out"));
        let may_split = is_read && is_written;
        if first.is_empty() || last.is_empty() || is_read && is_discarded(first) || arrow.is_some() && !may_split {
            return None;
        }
        let input = is_read.then(|| self.operand_value(first));
        let output = match input {
            _ if !is_written || is_discarded(last) => None,
            Some(place) if arrow.is_none() => Some(place),
            _ => Some(self.operand_value(last)),
        };
        Some(OperandKind::Register { register, input, output, is_written, is_late: direction.contains("late") })
    }

    fn operand_value(&mut self, tokens: &[Token]) -> ExprId {
        self.note_mistakes(tokens, Entry::Expr);
        let tree = self.parse(tokens, Entry::Expr);
        self.expr(tree.root())
    }

    fn as_const_block(&mut self, tokens: &[Token], edition: Edition) -> ExprId {
        let (kind, tail) = (BlockKind::Const, Some(self.operand_value(tokens)));
        let block = Block { kind, is_move: false, edition, label: None, statements: Box::default(), tail, scope: None };
        self.code.exprs.push(Expr { kind: ExprKind::Block(Box::new(block)), span: self.at(span_of(tokens)) })
    }
}
