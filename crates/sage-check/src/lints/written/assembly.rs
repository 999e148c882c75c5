//! Labels in inline assembly that an assembler may reject or misread.

use sage_ir::code::{AssemblyOptions, GenericParameterKind, NodeSpan};
use sage_syntax::{Token, string_value};

use super::nodes::beside;
use crate::Subject;
use crate::lints::{Finding, Reporter, family};
use crate::platform::Platform;

family! {
    enum Assembly {
        NamedLabel => NamedAsmLabels {
            message("avoid using named labels in inline assembly")
            note("the code may be copied, as by inlining, so only local labels of the form `<number>:` should be used")
        }
        BinaryLabel => BinaryAsmLabels {
            message("avoid using labels containing only the digits `0` and `1`")
            note("on x86 a reference to such a label may be read as a binary number: start numbering with `2`")
        }
    }
}

pub(super) fn check(
    subject: Subject<'_>,
    literal: &Token,
    options: AssemblyOptions,
    span: NodeSpan,
    reporter: &Reporter<'_>,
) {
    let is_generic = subject.code.generics.parameters.iter().any(|it| it.kind != GenericParameterKind::Lifetime);
    // Any other naked function is emitted only once.
    let Some(template) = string_value(literal).filter(|_| !options.is_naked || is_generic) else { return };
    for statement in template.split(['\n', ';']) {
        let code = statement.split_once("//").map_or(statement, |(code, _)| code);
        let Some((labels, _)) = code.rsplit_once(':') else { continue };
        for (label, kind) in labels.split(':').map(str::trim).map_while(|it| Some((it, label_kind(it, options)?))) {
            if kind == Assembly::NamedLabel || !options.has_att_syntax && Platform::of(subject.db, subject.def).is_x86()
            {
                let start = literal.symbol().as_str().find(label).map(|at| span.range.start + at as u32);
                let span = start.map_or(span, |start| beside(span, start..start + label.len() as u32));
                reporter.report(Finding::new(kind, span));
            }
        }
    }
}

/// None for a number with other digits, and for text that is no label.
fn label_kind(label: &str, options: AssemblyOptions) -> Option<Assembly> {
    let starts_well = |first: char| first.is_ascii_alphabetic() || matches!(first, '.' | '_' | '0' | '1' | '{');
    if !label.starts_with(starts_well) {
        return None;
    }
    let (mut is_binary, mut is_in_placeholder) = (label.starts_with(['0', '1']), false);
    for (at, character) in label.char_indices() {
        match character {
            '{' if options.is_raw || is_in_placeholder => return None,
            '{' => (is_binary, is_in_placeholder) = (false, true),
            _ if is_in_placeholder => is_in_placeholder = character != '}',
            '0' | '1' => {}
            _ if is_binary => return None,
            _ if at == 0 || character.is_ascii_alphanumeric() || matches!(character, '_' | '$') => {}
            _ => return None,
        }
    }
    Some(if is_binary { Assembly::BinaryLabel } else { Assembly::NamedLabel })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The table of lints cannot hold a binary label, since rustc reports those on x86 alone.
    #[test]
    fn labels_are_told_apart() {
        let options = AssemblyOptions { is_naked: false, is_raw: false, has_att_syntax: false };
        let (named, binary) = (Some(Assembly::NamedLabel), Some(Assembly::BinaryLabel));
        let kinds = ["10", "12", "2", ".L1", "1{}", "mov eax, fs"].map(|label| label_kind(label, options));
        assert_eq!(kinds, [binary, None, None, named.clone(), named, None]);
        assert_eq!(label_kind("{}", AssemblyOptions { is_raw: true, ..options }), None);
    }
}
