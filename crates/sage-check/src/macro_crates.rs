//! The exports of a `proc-macro` crate.

use sage_ir::attribute::Attributes;
use sage_ir::code::{Function, NodeSpan, Shape, TypeId, WrittenVisibility};
use sage_ir::diagnostic::{Diagnostic, MacroCrateError};
use sage_ir::graph::TargetKind;
use sage_resolve::{DefFlags, DefKind, Visibility, crate_cfg, def_info, header_of, item_of, std_item};
use sage_types::{Head, normalised};

use crate::Subject;

pub(crate) fn check(subject: Subject<'_>) -> Option<Diagnostic> {
    let Subject { db, def, code, .. } = subject;
    let (krate, info) = (&db.graph()[def.krate], def_info(db, def));
    if krate.kind != TargetKind::ProcMacro || krate.is_test {
        return None;
    }
    let attributes = Attributes::of(header_of(db, def), crate_cfg(db, def.krate));
    let is_in_root = info.parent.is_some_and(|parent| parent.is_root());
    let is_public = item_of(db, def)?.outline(db).visibility == WrittenVisibility::Public;
    let inputs = [("proc_macro", 1), ("proc_macro_derive", 1), ("proc_macro_attribute", 2)]
        .into_iter()
        .find_map(|(name, inputs)| attributes.has(name).then_some(inputs));
    let error = match (&code.shape, inputs) {
        (Shape::Function(_), Some(_)) if !is_in_root => MacroCrateError::MacroBelowRoot,
        (Shape::Function(_), Some(_)) if !is_public => MacroCrateError::PrivateMacro,
        (Shape::Function(function), Some(inputs)) => {
            let span = wrong_part(subject, function, inputs)?;
            return Some(Diagnostic::new(MacroCrateError::Signature { inputs }, span));
        }
        _ if matches!(info.kind, DefKind::Macro(_)) && info.visibility == Visibility::Public => {
            MacroCrateError::OtherExport
        }
        _ if is_in_root && is_public && !info.flags.contains(DefFlags::FOREIGN) => MacroCrateError::OtherExport,
        _ => return None,
    };
    Some(Diagnostic::new(error, code.head))
}

/// Where the signature first differs from `inputs` token streams in, and one out.
fn wrong_part(
    Subject { db, def, code, typed, .. }: Subject<'_>,
    function: &Function,
    inputs: usize,
) -> Option<NodeSpan> {
    if let Some(surplus) = function.parameters.get(inputs) {
        return Some(code[surplus.ty].span);
    }
    let is_plain = !def_info(db, def).flags.contains(DefFlags::UNSAFE) && function.abi.is_none() && !function.is_async;
    if function.parameters.len() < inputs || function.output.is_none() || !is_plain {
        return Some(code.head);
    }
    let stream = std_item(db, def.krate, &["proc_macro", "TokenStream"])?;
    let is_other = |written: &TypeId| {
        let ty = normalised(db, def, typed.written_type(*written));
        !ty.has_unknown() && ty.head() != Head::Adt(stream)
    };
    let mut written = function.parameters.iter().map(|parameter| parameter.ty).chain(function.output);
    written.find(is_other).map(|ty| code[ty].span)
}
