//! `asm!` and `naked_asm!`: the errors that are the same on every processor.

mod operands;
mod options;
mod templates;

use sage_syntax::{Symbol, Token, TokenKind, string_value, trees};

use self::options::Options;
use super::Lowering;
use crate::attribute::{Attributes, split_attributes};
use crate::code::*;
use crate::diagnostic::AssemblyError;
use crate::tokens::{ends_arrow, inside, span_of};

impl Lowering<'_> {
    pub(super) fn assembly(&mut self, input: &[Token], is_naked: bool, call: NodeSpan) -> ExprKind {
        let arguments: Vec<&[Token]> = split_arguments(input).into_iter().filter_map(|it| self.if_active(it)).collect();
        let template_count = arguments.iter().take_while(|argument| templates::is_template(argument)).count();
        let (templates, rest) = arguments.split_at(template_count);
        if templates.is_empty() {
            self.code.faults.error(AssemblyError::NoTemplate, rest.first().map_or(call, |it| self.at(span_of(it))));
            return ExprKind::Error;
        }
        let mut assembly = Assembly { operands: Vec::new(), clobbered_abis: Vec::new(), is_naked, diverges: is_naked };
        let (mut options, mut names) = (Options::default(), Vec::new());
        let errors = self.code.faults.diagnostics.len();
        for &argument in rest {
            let (span, list) = (self.at(span_of(argument)), inside(&argument[1..]));
            match argument[0].symbol().as_str() {
                "options" if !list.is_empty() || argument.len() == 3 => {
                    self.options(list, span, is_naked, &mut options)
                }
                "clobber_abi" if !list.is_empty() && is_naked => {
                    self.code.faults.error(AssemblyError::NotForNaked, span)
                }
                "clobber_abi" if !list.is_empty() => {
                    let abis = list.iter().filter_map(string_value);
                    assembly.clobbered_abis.extend(abis.map(|abi| (Symbol::new(&abi), span)));
                }
                _ => self.operand(argument, &mut assembly, &mut names),
            }
        }
        let is_whole = self.code.faults.diagnostics.len() == errors;
        self.check_options(&options, &assembly);
        self.templates(templates, &options, &mut assembly, is_whole.then_some(&names));
        // Such code can still jump to a label, and go on after its block.
        assembly.diverges |= options.has("noreturn") && assembly.label().is_none();
        ExprKind::Assembly(Box::new(assembly))
    }

    /// The argument without its attributes, unless a `cfg` among them turns it off.
    fn if_active<'t>(&mut self, argument: &'t [Token]) -> Option<&'t [Token]> {
        let (attributes, rest) = split_attributes(argument, false);
        let Some(condition) = Attributes::of(attributes, self.cfg).unmet_condition(self.cfg) else {
            return Some(rest).filter(|rest| !rest.is_empty());
        };
        self.code.inactive.push((self.at(span_of(argument)), condition));
        None
    }
}

/// At each comma that is not inside a `::<…>`.
fn split_arguments(input: &[Token]) -> Vec<&[Token]> {
    let (mut arguments, mut start, mut angles) = (Vec::new(), 0, 0);
    for (index, tree) in trees(input) {
        match tree[0].kind {
            TokenKind::Punct(b'<') if angles > 0 || index > 0 && input[index - 1].is_punct(b':') => angles += 1,
            TokenKind::Punct(b'>') if angles > 0 && !ends_arrow(input, index) => angles -= 1,
            TokenKind::Punct(b',') if angles == 0 => {
                arguments.push(&input[std::mem::replace(&mut start, index + 1)..index])
            }
            _ => {}
        }
    }
    arguments.push(&input[start..]);
    arguments
}
