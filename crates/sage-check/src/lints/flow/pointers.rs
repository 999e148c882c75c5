//! Pointers and references to what is not there, will soon be gone, or may change under them.

use sage_ir::code::{
    Block, BlockKind, ExprId, ExprKind, Literal, MethodCall, NodeSpan, PatKind, StatementKind, UnaryOperator,
};
use sage_ir::diagnostic::Site;
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Primitive, def_info};
use sage_syntax::{LiteralKind, Symbol, integer_value};
use sage_types::{AdjustmentKind, Head, Target, Ty, all_fields, display, implements, lang, signature};

use super::marked;
use crate::Subject;
use crate::lints::{Finding, Reporter, family};

/// Real types show within a few levels that they take up memory.
const SIZE_DEPTH: u32 = 4;

family! {
    enum Pointers {
        Null => DerefNullptr {
            message("dereferencing a null pointer")
            label("this code causes undefined behavior when executed")
        }
        StaticReference { mutable: bool } => StaticMutRefs {
            message("creating a {} reference to mutable static", if *mutable { "mutable" } else { "shared" })
            note("nothing keeps other code from using the static while the reference lives; `&raw` makes a pointer")
        }
        ConstantAssigned => ConstItemMutation {
            message("attempting to modify a `const` item")
            note("each use of a `const` is a new temporary, and only that is changed")
        }
        ConstantBorrowed => ConstItemMutation {
            message("taking a mutable reference to a `const` item")
            note("each use of a `const` is a new temporary, and only that is borrowed")
        }
        Dangling { ty: String } => DanglingPointersFromTemporaries {
            message("this creates a dangling pointer because temporary `{ty}` is dropped at end of statement")
            related("bind this to a variable, so that it lives on")
        }
    }
}

/// What the expression around one makes of it.
#[derive(Copy, Clone, Default)]
struct Position {
    /// A temporary in it lives until a call has used the pointer.
    is_in_argument: bool,
    /// Of `&raw`.
    is_address: bool,
    parentheses: Option<NodeSpan>,
}

pub(super) fn check(subject: Subject<'_>, body: ExprId, reporter: &Reporter<'_>) {
    let code = subject.code;
    let mut pending = vec![(body, Position::default())];
    while let Some((id, position)) = pending.pop() {
        let (kind, span) = (&code[id].kind, position.parentheses.unwrap_or(code[id].span));
        let mut inner = Position { is_in_argument: position.is_in_argument, ..Position::default() };
        // The one child that differs from the others in whether it is in an argument.
        let mut exception = None;
        match *kind {
            ExprKind::Paren(_) => inner = Position { parentheses: Some(span), ..position },
            ExprKind::Macro { .. } => inner = position,
            ExprKind::Reference { raw: true, .. } => inner.is_address = true,
            ExprKind::Reference { operand, mutable, .. } => reference(subject, operand, mutable, span, reporter),
            ExprKind::Unary { operator: UnaryOperator::Deref, operand }
                if !position.is_address && is_null(subject, operand) =>
            {
                reporter.report(Finding::new(Pointers::Null, span));
            }
            ExprKind::Assign { target, .. } => assignment(subject, id, target, reporter),
            ExprKind::Call { callee, .. } => (inner.is_in_argument, exception) = (true, Some(callee)),
            ExprKind::MethodCall(ref call) => {
                (inner.is_in_argument, exception) = (true, Some(call.receiver));
                method_call(subject, call, span, position, reporter);
            }
            ExprKind::FormatArgs(ref format) => {
                inner.is_in_argument = true;
                format
                    .arguments
                    .iter()
                    .for_each(|&it| static_reference(subject, it, false, marked(code, it), reporter));
            }
            ExprKind::Block(ref block) => {
                (inner.is_in_argument, exception) = (false, block.tail);
                reference_bindings(subject, block, reporter);
            }
            _ => {}
        }
        kind.for_each_child(|child| {
            let is_in_argument = if exception == Some(child) { position.is_in_argument } else { inner.is_in_argument };
            pending.push((child, Position { is_in_argument, ..inner }));
        });
    }
}

fn reference(subject: Subject<'_>, operand: ExprId, mutable: bool, span: NodeSpan, reporter: &Reporter<'_>) {
    static_reference(subject, operand, mutable, span, reporter);
    if mutable && constant_around(subject, operand).is_some() {
        reporter.report(Finding::new(Pointers::ConstantBorrowed, span));
    }
}

fn reference_bindings(subject: Subject<'_>, block: &Block, reporter: &Reporter<'_>) {
    for statement in &block.statements {
        if let StatementKind::Let { pattern, value: Some(value), .. } = statement.kind
            && let PatKind::Ident { by_reference: true, mutable, .. } = subject.code[pattern].kind
        {
            static_reference(subject, value, mutable, marked(subject.code, value), reporter);
        }
    }
}

fn assignment(subject: Subject<'_>, id: ExprId, target: ExprId, reporter: &Reporter<'_>) {
    let Subject { db, def, code, typed, .. } = subject;
    // A destructor could read the change.
    if let Some(constant) = constant_around(subject, target).filter(|root| *root != code.unwrapped(target))
        && implements(db, def, typed.expr(constant), lang(db, def.krate).drop) == Some(false)
    {
        reporter.report(Finding::new(Pointers::ConstantAssigned, code[id].span));
    }
}

fn method_call(subject: Subject<'_>, call: &MethodCall, span: NodeSpan, position: Position, reporter: &Reporter<'_>) {
    let Subject { db, def, code, typed, .. } = subject;
    let method = || if let Some(Target::Item(method)) = typed.target(call.name.span) { Some(method.def) } else { None };
    if is_in_mutable_static(subject, call.receiver)
        && let Some(Head::Reference { mutable }) =
            method().and_then(|it| Some(signature(db, it).inputs.first()?.head()))
    {
        static_reference(subject, call.receiver, mutable, span, reporter);
    }
    let adjustments = || typed.adjustments(call.receiver).map(|adjustment| adjustment.kind);
    if let Some(AdjustmentKind::Borrow { mutable: true } | AdjustmentKind::OverloadedDeref { mutable: true }) =
        adjustments().find(|kind| *kind != AdjustmentKind::Unsize)
        && constant_around(subject, call.receiver).is_some()
    {
        let is_direct = adjustments().count() == 1;
        reporter.report(Finding::new(
            Pointers::ConstantBorrowed,
            if is_direct { span } else { marked(code, call.receiver) },
        ));
    }
    let ty = typed.expr(call.receiver);
    if !position.is_in_argument
        && matches!(call.name.symbol.as_str(), "as_ptr" | "as_mut_ptr" | "get")
        && is_temporary(&code[code.unwrapped(call.receiver)].kind)
        && owns_memory(subject, ty)
        && method().is_some_and(|it| {
            std_name(subject, it).is_some() && matches!(signature(db, it).output.head(), Head::Pointer { .. })
        })
    {
        let finding = Finding::new(Pointers::Dangling { ty: display(db, def, ty) }, call.name.span);
        reporter.report(finding.with_related([Site::Here(code[call.receiver].span)]));
    }
}

fn static_reference(subject: Subject<'_>, place: ExprId, mutable: bool, span: NodeSpan, reporter: &Reporter<'_>) {
    if is_in_mutable_static(subject, place) {
        let span = if reporter.is_from_macro(span) { marked(subject.code, place) } else { span };
        reporter.report(Finding::new(Pointers::StaticReference { mutable }, span));
    }
}

fn is_in_mutable_static(Subject { db, code, typed, .. }: Subject<'_>, mut place: ExprId) -> bool {
    loop {
        match code[code.unwrapped(place)].kind {
            ExprKind::Field { base, .. } => place = base,
            ExprKind::Path(path) => {
                return typed.path(path).is_some_and(|def| def_info(db, def).flags.contains(DefFlags::MUTABLE));
            }
            _ => return false,
        }
    }
}

/// The path of the `const` that the place is, or lies in with no pointer between them.
fn constant_around(Subject { db, code, typed, .. }: Subject<'_>, mut place: ExprId) -> Option<ExprId> {
    loop {
        place = code.unwrapped(place);
        place = match code[place].kind {
            ExprKind::Field { base, .. } if typed.adjustments(base).next().is_none() => base,
            ExprKind::Index { base, index }
                if typed.expr(base).head() == Head::Array && typed.expr(index) == Ty::usize() =>
            {
                base
            }
            ExprKind::Path(path) => return (def_info(db, typed.path(path)?).kind == DefKind::Const).then_some(place),
            _ => return None,
        };
    }
}

fn is_null(subject: Subject<'_>, pointer: ExprId) -> bool {
    let Subject { code, typed, .. } = subject;
    let (ty, pointer) = (typed.expr(pointer), code.unwrapped(pointer));
    let is_zero = |id: ExprId| matches!(code[id].kind, ExprKind::Literal(Literal::Token(LiteralKind::Int, text)) if integer_value(text.as_str()) == Some(0));
    let is_null = match code[pointer].kind {
        _ if !matches!(ty.head(), Head::Pointer { .. }) => false,
        ExprKind::Cast { operand, .. } => is_zero(code.unwrapped(operand)) || is_null(subject, operand),
        ExprKind::Call { callee, .. } if let Head::Function(function) = typed.expr(callee).head() => {
            std_name(subject, function).is_some_and(|name| matches!(name.as_str(), "null" | "null_mut"))
        }
        _ => false,
    };
    is_null && has_size(subject, ty.first(), SIZE_DEPTH)
}

/// False where it may take up no memory, since any pointer to such a value can be followed.
fn has_size(subject: Subject<'_>, ty: Ty, depth: u32) -> bool {
    let db = subject.db;
    match ty.head() {
        Head::Primitive(primitive) => primitive != Primitive::Str,
        Head::Reference { .. } | Head::Pointer { .. } | Head::FunctionPointer(_) | Head::Parameter { .. } => true,
        _ if depth == 0 => false,
        Head::Tuple => ty.arguments().iter().any(|part| has_size(subject, *part, depth - 1)),
        Head::Array => matches!(ty.argument(1).head(), Head::Integer(1..)) && has_size(subject, ty.first(), depth - 1),
        Head::Adt(def) => all_fields(db, def)
            .into_iter()
            .any(|it| has_size(subject, it.ty.erased().substitute(ty.arguments()), depth - 1)),
        _ => false,
    }
}

/// Literals and arrays are left out, since they may be promoted to constants.
fn is_temporary(kind: &ExprKind) -> bool {
    use ExprKind::*;
    match kind {
        Block(block) => block.kind != BlockKind::Const,
        _ => matches!(
            kind,
            Call { .. }
                | MethodCall(_)
                | Binary { .. }
                | If { .. }
                | Loop { .. }
                | Match { .. }
                | Record(_)
                | Try(_)
                | Await(_)
        ),
    }
}

/// Whether what its `as_ptr` points to goes when it does.
fn owns_memory(subject: Subject<'_>, ty: Ty) -> bool {
    let name = |ty: Ty| if let Head::Adt(def) = ty.head() { std_name(subject, def).map(Symbol::as_str) } else { None };
    match name(ty) {
        Some("String" | "CString" | "Vec" | "Cell" | "UnsafeCell" | "MaybeUninit") => true,
        Some("Box") => {
            matches!(ty.first().head(), Head::Slice | Head::Primitive(Primitive::Str))
                || name(ty.first()) == Some("CStr")
                || owns_memory(subject, ty.first())
        }
        _ => ty.head() == Head::Array,
    }
}

fn std_name(Subject { db, .. }: Subject<'_>, def: DefId) -> Option<Symbol> {
    db.graph()[def.krate].is_std().then(|| def_info(db, def).name)
}
