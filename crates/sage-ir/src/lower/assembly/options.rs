//! `options(…)`, and what they rule out.

use sage_syntax::{Symbol, Token};

use crate::code::*;
use crate::diagnostic::AssemblyError;
use crate::lower::Lowering;
use crate::tokens::{span_of, split_commas, unwrapped};

const FOR_ALL: [&str; 2] = ["att_syntax", "raw"];
const FOR_INLINE: [&str; 6] = ["nomem", "noreturn", "nostack", "preserves_flags", "pure", "readonly"];

#[derive(Default)]
pub(super) struct Options {
    names: Vec<Symbol>,
    /// Of the first `options(…)`.
    span: Option<NodeSpan>,
}

impl Options {
    pub fn has(&self, option: &str) -> bool {
        self.names.iter().any(|name| name.as_str() == option)
    }
}

impl Lowering<'_> {
    pub(super) fn options(&mut self, list: &[Token], span: NodeSpan, is_naked: bool, options: &mut Options) {
        options.span.get_or_insert(span);
        for tokens in split_commas(list) {
            let name = if let [word] = unwrapped(tokens) { word.symbol() } else { Symbol::default() };
            let error = match name.as_str() {
                text if options.has(text) => AssemblyError::RepeatedOption { name },
                text if FOR_INLINE.contains(&text) && is_naked => AssemblyError::NotForNaked,
                text if FOR_INLINE.contains(&text) || FOR_ALL.contains(&text) => {
                    options.names.push(name);
                    continue;
                }
                _ => AssemblyError::UnknownOption,
            };
            self.code.faults.error(error, self.at(span_of(tokens)));
        }
    }

    pub(super) fn check_options(&mut self, options: &Options, assembly: &Assembly) {
        let is_output = |it: &&AssemblyOperand| matches!(it.kind, OperandKind::Register { is_written: true, .. });
        let mut outputs = assembly.operands.iter().filter(is_output);
        if !assembly.clobbered_abis.is_empty()
            && let Some(output) = outputs.clone().find(|output| !output.is_explicit())
        {
            self.code.faults.error(AssemblyError::ClassWithClobber, output.span);
        }
        let Some(span) = options.span else { return };
        for (first, second) in [("nomem", "readonly"), ("pure", "noreturn")] {
            if options.has(first) && options.has(second) {
                self.code.faults.error(AssemblyError::ExclusiveOptions([first, second].map(Symbol::new)), span);
            }
        }
        if options.has("pure") && !options.has("nomem") && !options.has("readonly") {
            self.code.faults.error(AssemblyError::PureWithMemory, span);
        } else if options.has("pure") && !assembly.has_result() {
            self.code.faults.error(AssemblyError::PureWithoutOutput, span);
        }
        if let Some(output) = outputs.next().filter(|_| options.has("noreturn") && assembly.label().is_none()) {
            self.code.faults.error(AssemblyError::OutputWithoutReturn, output.span);
        }
    }
}
