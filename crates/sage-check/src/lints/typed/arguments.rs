//! Arguments with which a function of std cannot work.

use sage_ir::code::{Code, ExprId, ExprKind, Literal, Shape};
use sage_ir::diagnostic::Site;
use sage_resolve::{DefKind, def_info, diagnostic_name, fact, resolved_body};
use sage_syntax::{LiteralKind, Symbol, character_value, integer_value};
use sage_types::{Flags, declared_type};

use super::body::{Body, CHAIN_LIMIT, Call};
use crate::lints::{Finding, family, is_member};

family! {
    enum Arguments {
        Load => InvalidAtomicOrdering {
            message("atomic loads cannot have `Release` or `AcqRel` ordering")
            note("use `Acquire`, `SeqCst` or `Relaxed`")
        }
        Store => InvalidAtomicOrdering {
            message("atomic stores cannot have `Acquire` or `AcqRel` ordering")
            note("use `Release`, `SeqCst` or `Relaxed`")
        }
        Fence => InvalidAtomicOrdering {
            message("memory fences cannot have `Relaxed` ordering")
            note("use `Acquire`, `Release`, `AcqRel` or `SeqCst`")
        }
        Failure { method: Symbol } => InvalidAtomicOrdering {
            message("`{method}`'s failure ordering may not be `Release` or `AcqRel`, since a failed `{method}` does not result in a write")
            label("invalid failure ordering")
            note("use `Acquire` or `Relaxed`")
        }
        NoEnum { function: Symbol, ty: String } => EnumIntrinsicsNonEnums {
            message("the return value of `mem::{function}` is unspecified when called with a non-enum type")
            note("`{ty}` is not an enum")
        }
        UncheckedBytes { function: Symbol, valid: usize } => InvalidFromUtf8Unchecked {
            message("calls to `str::{function}` with an invalid literal are undefined behavior")
            related("the literal was valid UTF-8 up to the {valid} bytes")
        }
        CheckedBytes { function: Symbol, valid: usize } => InvalidFromUtf8 {
            message("calls to `str::{function}` with an invalid literal always return an error")
            related("the literal was valid UTF-8 up to the {valid} bytes")
        }
    }
}

pub(super) fn check(body: &Body<'_>, call: &Call<'_>) {
    let name = def_info(body.db, call.def).name;
    let check_method = |position, invalid, kind| {
        if is_atomic_method(body, call) {
            check_ordering(body, call, position, &[invalid, "AcqRel"], kind);
        }
    };
    match (name.as_str(), call.known_as) {
        ("load", _) => check_method(0, "Release", Arguments::Load),
        ("store", _) => check_method(1, "Acquire", Arguments::Store),
        ("update" | "try_update" | "fetch_update", _) => {
            check_method(1, "Release", Arguments::Failure { method: name })
        }
        ("compare_exchange" | "compare_exchange_weak", _) => {
            check_method(3, "Release", Arguments::Failure { method: name })
        }
        (_, "fence" | "compiler_fence") => check_ordering(body, call, 0, &["Relaxed"], Arguments::Fence),
        (_, "mem_discriminant" | "mem_variant_count") => check_enum(body, call, name),
        (_, known) if known.starts_with("str_") && known.contains("from_utf8") => check_bytes(body, call, name),
        _ => {}
    }
}

fn is_atomic_method(body: &Body<'_>, call: &Call<'_>) -> bool {
    let owner = def_info(body.db, call.def).parent.filter(|owner| def_info(body.db, *owner).kind == DefKind::Impl);
    call.receiver.is_some()
        && owner.is_some_and(|owner| body.known_as(*declared_type(body.db, owner)).starts_with("Atomic"))
}

fn check_ordering(body: &Body<'_>, call: &Call<'_>, position: usize, invalid: &[&str], kind: Arguments) {
    if let Some(&argument) = call.arguments.get(position)
        && let Some(info) = body.named(argument).map(|def| def_info(body.db, def))
        && invalid.contains(&info.name.as_str())
        && info.parent.is_some_and(|parent| diagnostic_name(body.db, parent) == "Ordering")
    {
        body.report(kind, body.span(argument));
    }
}

fn check_enum(body: &Body<'_>, call: &Call<'_>, function: Symbol) {
    if let [ty] = *call.instance.arguments()
        && !ty.has(Flags::PARAMETER | Flags::UNKNOWN)
        && !body.is_kind(ty, DefKind::Enum)
    {
        body.report(Arguments::NoEnum { function, ty: body.show(ty) }, body.span(call.id));
    }
}

fn check_bytes(body: &Body<'_>, call: &Call<'_>, function: Symbol) {
    let &[argument] = call.arguments else { return };
    let borrowed = |id: &ExprId| match body.code[*id].kind {
        ExprKind::Reference { operand, .. } => Some(body.origin(operand)),
        _ => None,
    };
    let source =
        std::iter::successors(Some(body.origin(argument)), borrowed).take(CHAIN_LIMIT).last().unwrap_or(argument);
    let valid = match body.named(source) {
        Some(constant) if constant.krate == body.def.krate => *valid_prefix_of_constant(body.db, constant),
        _ => valid_prefix(body.code, source),
    };
    let kind = match valid {
        Some(valid) if call.known_as.contains("unchecked") => Arguments::UncheckedBytes { function, valid },
        Some(valid) => Arguments::CheckedBytes { function, valid },
        None => return,
    };
    body.reporter.report(Finding::new(kind, body.span(call.id)).with_related([Site::Here(body.span(source))]));
}

fact! {
    about("the bytes of {}", def);
    fn valid_prefix_of_constant(db, def) -> Option<usize> {
        let code = &resolved_body(db, def).code;
        match code.shape {
            Shape::Constant { value: Some(value), .. } if !is_member(db, def) => {
                valid_prefix(code, value)
            }
            _ => None,
        }
    }
}

/// For bytes that are written out and are not UTF-8, how many at their start are.
fn valid_prefix(code: &Code, mut id: ExprId) -> Option<usize> {
    let kind = |id| &code[code.unwrapped(id)].kind;
    while let ExprKind::Reference { operand, .. } = kind(id) {
        id = *operand;
    }
    let byte = |element: &ExprId| match kind(*element) {
        ExprKind::Literal(Literal::Token(LiteralKind::Byte, text)) => character_value(text.as_str())?.try_into().ok(),
        ExprKind::Literal(Literal::Token(LiteralKind::Int, text)) => integer_value(text.as_str())?.try_into().ok(),
        _ => None,
    };
    let bytes: Vec<u8> = match kind(id) {
        ExprKind::Literal(Literal::Token(LiteralKind::ByteStr, text)) => outline_of_bytes(text.as_str())?,
        ExprKind::Array(elements) => elements.iter().map(byte).collect::<Option<_>>()?,
        _ => return None,
    };
    Some(str::from_utf8(&bytes).err()?.valid_up_to())
}

/// Only `\x` can give a byte that is not ASCII, so each other escape is left as its letter. None for a raw string.
fn outline_of_bytes(literal: &str) -> Option<Vec<u8>> {
    let (mut rest, mut bytes) = (literal.strip_prefix("b\"")?.strip_suffix('"')?, Vec::new());
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let (escape, after) = escaped.split_at_checked(if escaped.starts_with('x') { 3 } else { 1 })?;
        rest = after;
        match escape {
            "\n" | "\r" => rest = rest.trim_start(),
            _ if escape.len() == 1 => bytes.extend(escape.bytes()),
            _ => bytes.push(u8::from_str_radix(&escape[1..], 16).ok()?),
        }
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}
