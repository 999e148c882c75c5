//! The strings of an `asm!`, and the operands that their placeholders stand for.

use std::ops::Range;

use sage_syntax::{Entry, FormatArgument, FormatUse, LiteralKind, Symbol, Token, TokenKind, assembly_pieces};

use super::options::Options;
use crate::code::*;
use crate::diagnostic::{AssemblyError, MacroError};
use crate::lower::Lowering;
use crate::tokens::{path_len, span_of, unwrapped};

/// A string literal, or a macro call that may give one.
pub(super) fn is_template(argument: &[Token]) -> bool {
    let tokens = unwrapped(argument);
    let is_call =
        || matches!(&tokens[path_len(tokens)..], [bang, open, ..] if bang.is_punct(b'!') && open.tree_len() > 1);
    literal(tokens).is_some() || is_call() && !tokens[0].is_keyword()
}

fn literal(argument: &[Token]) -> Option<Token> {
    if let [token @ Token { kind: TokenKind::Literal(LiteralKind::Str), .. }] = *unwrapped(argument) {
        return Some(token);
    }
    None
}

impl Lowering<'_> {
    /// `names` has that of each operand, and is none if an operand could not be read.
    pub(super) fn templates(
        &mut self,
        templates: &[&[Token]],
        options: &Options,
        assembly: &mut Assembly,
        names: Option<&Vec<Option<Symbol>>>,
    ) {
        let (is_raw, has_att_syntax) = (options.has("raw"), options.has("att_syntax"));
        let options = AssemblyOptions { is_naked: assembly.is_naked, is_raw, has_att_syntax };
        let found: Vec<_> = templates.iter().map(|template| self.placeholders(template, options)).collect();
        let Some((found, names)) = found.into_iter().collect::<Option<Vec<_>>>().zip(names) else { return };
        let (mut is_used, mut next_implicit) = (vec![false; names.len()], 0..);
        for (piece, span) in found.into_iter().flatten() {
            let index = match piece.argument {
                FormatArgument::Name(name) => names.iter().position(|it| *it == Some(name)),
                FormatArgument::Index(index) => {
                    let index = if piece.is_implicit { next_implicit.next() } else { Some(index) };
                    index.filter(|&index| names.get(index) == Some(&None) && !assembly.operands[index].is_explicit())
                }
            };
            let Some(index) = index else { return self.code.faults.error(AssemblyError::NoSuchOperand, span) };
            is_used[index] = true;
            assembly.operands[index].modifiers.extend(piece.modifier.map(|letter| (letter, span)));
        }
        let mut operands = assembly.operands.iter().zip(is_used);
        if let Some((unused, _)) = operands.find(|(operand, is_used)| !is_used && !operand.is_explicit()) {
            self.code.faults.error(AssemblyError::UnusedOperand, unused.span);
        }
    }

    /// None if the template has a fault, which has been noted.
    fn placeholders(&mut self, template: &[Token], options: AssemblyOptions) -> Option<Vec<(FormatUse, NodeSpan)>> {
        let written = literal(template);
        let string = match written {
            Some(literal) => {
                self.note(SpellingKind::AssemblyTemplate { literal, options }, span_of(&[literal]));
                literal
            }
            None => {
                let tree = self.parse(unwrapped(template), Entry::Expr);
                self.computed_template(tree.root())?
            }
        };
        let place = |bytes: &Range<u32>| match written {
            Some(token) => self.at(token.start + bytes.start..token.start + bytes.end),
            None => self.at(span_of(template)),
        };
        match if options.is_raw { Ok(Vec::new()) } else { assembly_pieces(&string) } {
            Ok(pieces) => Some(pieces.into_iter().map(|piece| (piece.clone(), place(&piece.placeholder))).collect()),
            Err((complaint, bytes)) => {
                self.code.faults.error(MacroError::FormatString { complaint }, place(&bytes));
                None
            }
        }
    }
}
