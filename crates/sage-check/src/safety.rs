//! Unsafe operations, and the `unsafe` blocks around them.

use sage_ir::attribute::Attributes;
use sage_ir::code::{
    BlockKind, Code, ExprId, ExprKind, NodeSpan, OperandKind, PatId, PatKind, Shape, StatementKind, UnaryOperator,
};
use sage_ir::diagnostic::{BodyError, Faults, Mismatch, Reason, TypeError, UnsafeOperation};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Meaning, crate_cfg, def_info, header_of};
use sage_syntax::Edition;
use sage_types::{Head, Target, Ty, display};

use crate::Subject;
use crate::platform::{Platform, written_features};

/// What a body has of `unsafe`, in no particular order but that a block comes before all that is in it.
#[derive(Default)]
pub(crate) struct Unsafety {
    pub blocks: Vec<UnsafeBlock>,
    /// Those that are in no block.
    pub operations: Vec<(Operation, NodeSpan)>,
}

pub(crate) struct UnsafeBlock {
    pub expr: ExprId,
    /// The index of the block around it.
    pub parent: Option<usize>,
    /// Whether it is the innermost block around some operation.
    pub is_used: bool,
}

#[derive(Copy, Clone)]
pub(crate) enum Operation {
    Call(DefId),
    Plain(UnsafeOperation),
    /// A call of a safe function with `#[target_feature]`, where it is not known whether the caller has the same.
    Doubtful,
}

/// What is done with the place that an expression names.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Access {
    Use,
    Assign,
    /// `&raw`, which touches nothing.
    Address,
}

struct Visit {
    expr: ExprId,
    /// With the parentheses around it.
    span: NodeSpan,
    access: Access,
    block: Option<usize>,
}

pub(crate) fn check(subject: Subject<'_>, faults: &mut Faults) {
    check_reified(subject, faults);
    if is_unsafe_function(subject) {
        return;
    }
    let has_assembly = subject.code.exprs.iter().any(|(_, expr)| matches!(expr.kind, ExprKind::Assembly(_)));
    for (operation, span) in unsafety(subject, has_assembly).operations {
        let operation = match operation {
            Operation::Call(function) if !was_safe(subject, function) => {
                UnsafeOperation::Call(Some(def_info(subject.db, function).name))
            }
            Operation::Plain(operation) => operation,
            Operation::Call(_) => continue,
            Operation::Doubtful => {
                faults.skip(Reason::Processor, span);
                continue;
            }
        };
        faults.error(BodyError::Unsafe(operation), span);
    }
}

/// A function becomes a safe pointer only where it is safe to call.
fn check_reified(subject: Subject<'_>, faults: &mut Faults) {
    let Subject { db, def, code, typed, .. } = subject;
    for &(expr, adjustment) in typed.all_adjustments() {
        if let (Head::FunctionPointer(header), Head::Function(function)) =
            (adjustment.ty.head(), typed.expr(expr).head())
            && !header.is_unsafe
            && let Some(Operation::Plain(_)) = unsafe_call(subject, function)
        {
            let [expected, found] = [adjustment.ty, typed.expr(expr)].map(|ty| display(db, def, ty));
            faults.error(TypeError::Mismatch(Mismatch { expected, found }), code[expr].span);
        }
    }
}

pub(crate) fn is_unsafe_function(Subject { db, def, code, .. }: Subject<'_>) -> bool {
    matches!(code.shape, Shape::Function(_)) && def_info(db, def).flags.contains(DefFlags::UNSAFE)
}

pub(crate) fn body_of(code: &Code) -> Option<ExprId> {
    match &code.shape {
        Shape::Function(function) => function.body,
        Shape::Constant { value, .. } => *value,
        _ => None,
    }
}

/// A few functions of std became unsafe with the 2024 edition.
pub(crate) fn was_safe(Subject { db, def, .. }: Subject<'_>, function: DefId) -> bool {
    db.graph()[def.krate].edition < Edition::E2024
        && db.graph()[function.krate].is_std()
        && Attributes::of(header_of(db, function), crate_cfg(db, function.krate)).has("rustc_deprecated_safe_2024")
}

/// Without `enters_blocks` it gives only the operations.
pub(crate) fn unsafety(subject: Subject<'_>, enters_blocks: bool) -> Unsafety {
    let code = subject.code;
    let visit = |expr: ExprId, access, block| Visit { expr, span: code[expr].span, access, block };
    let mut roots: Vec<ExprId> = body_of(code).into_iter().collect();
    for (_, ty) in code.types.iter() {
        if let sage_ir::code::TypeKind::Array { length, .. } = ty.kind {
            roots.push(length);
        }
    }
    if let Shape::Enum(variants) = &code.shape {
        roots.extend(variants.iter().filter_map(|variant| variant.discriminant));
    }
    let mut pending: Vec<Visit> = roots.into_iter().map(|root| visit(root, Access::Use, None)).collect();
    let mut found = Unsafety::default();
    if let Shape::Function(function) = &code.shape {
        for parameter in &function.parameters {
            union_reads(subject, parameter.pattern, false, &mut |it, span| found.operations.push((it, span)));
        }
    }
    while let Some(Visit { expr, span, access, mut block }) = pending.pop() {
        let kind = &code[expr].kind;
        if matches!(kind, ExprKind::Block(inner) if inner.kind == BlockKind::Unsafe) {
            if !enters_blocks {
                continue;
            }
            found.blocks.push(UnsafeBlock { expr, parent: block, is_used: false });
            block = Some(found.blocks.len() - 1);
        }
        let mut note = |operation, span| match block {
            Some(block) => found.blocks[block].is_used = true,
            None => found.operations.push((operation, span)),
        };
        if let Some(operation) = unsafe_operation(subject, expr, access) {
            note(operation, span);
        }
        for_each_pattern(kind, |pattern| union_reads(subject, pattern, false, &mut note));
        let inner_access = match kind {
            ExprKind::Paren(inner) => {
                pending.push(Visit { expr: *inner, span, access, block });
                continue;
            }
            ExprKind::Assign { operator: None, target, value, .. } => {
                pending.extend([visit(*target, Access::Assign, block), visit(*value, Access::Use, block)]);
                continue;
            }
            ExprKind::Assembly(assembly) => {
                for operand in &assembly.operands {
                    let access = if let OperandKind::Symbol(_) = operand.kind { Access::Address } else { Access::Use };
                    // The `unsafe` around the assembly does not cover the block of a label.
                    let block = block.filter(|_| !matches!(operand.kind, OperandKind::Label(_)));
                    pending.extend(operand.values().map(|value| visit(value, access, block)));
                }
                continue;
            }
            ExprKind::Reference { raw: true, .. } => Access::Address,
            ExprKind::Macro { .. } => access,
            ExprKind::Field { base, .. } => access_to_base(subject, *base, access),
            // Part of a destructuring assignment.
            ExprKind::Tuple(_) | ExprKind::Array(_) | ExprKind::Record(_) if access == Access::Assign => access,
            ExprKind::Call { callee, .. } if access == Access::Assign && is_constructor(subject, *callee) => access,
            _ => Access::Use,
        };
        kind.for_each_child(|child| pending.push(visit(child, inner_access, block)));
    }
    found
}

fn access_to_base(subject: Subject<'_>, base: ExprId, access: Access) -> Access {
    match access {
        _ if access == Access::Use || subject.typed.adjustments(base).next().is_some() => Access::Use,
        Access::Address if is_union(subject, subject.typed.expr(base)) => {
            if matches!(subject.code[base].kind, ExprKind::Field { .. }) { Access::Address } else { Access::Use }
        }
        Access::Address => Access::Use,
        _ => access,
    }
}

fn unsafe_operation(subject: Subject<'_>, id: ExprId, access: Access) -> Option<Operation> {
    let Subject { db, code, typed, .. } = subject;
    let operation = match &code[id].kind {
        ExprKind::Call { callee, .. } => match typed.adjusted_expr(*callee).without_references().head() {
            Head::Function(function) => return unsafe_call(subject, function),
            Head::FunctionPointer(header) if header.is_unsafe => UnsafeOperation::Call(None),
            _ => return None,
        },
        ExprKind::MethodCall(call) => {
            let Target::Item(method) = typed.target(call.name.span)? else { return None };
            return unsafe_call(subject, method.def);
        }
        ExprKind::Assembly(assembly) if !assembly.is_naked => UnsafeOperation::Assembly,
        _ if access == Access::Address => return None,
        ExprKind::Unary { operator: UnaryOperator::Deref, operand }
            if matches!(typed.expr(*operand).head(), Head::Pointer { .. }) =>
        {
            UnsafeOperation::Dereference
        }
        ExprKind::Path(path) => {
            let Meaning::Def(def) = subject.resolved.path(*path).segments.last()? else { return None };
            match Some(def_info(db, *def)).filter(|info| info.kind == DefKind::Static)?.flags {
                flags if flags.contains(DefFlags::MUTABLE) => UnsafeOperation::MutableStatic,
                flags if flags.contains(DefFlags::UNSAFE) => UnsafeOperation::ExternStatic,
                _ => return None,
            }
        }
        ExprKind::Field { base, .. } if access == Access::Use && is_union(subject, typed.adjusted_expr(*base)) => {
            UnsafeOperation::UnionField
        }
        _ => return None,
    };
    Some(Operation::Plain(operation))
}

fn unsafe_call(subject: Subject<'_>, function: DefId) -> Option<Operation> {
    let flags = def_info(subject.db, function).flags;
    if flags.contains(DefFlags::UNSAFE) {
        return Some(Operation::Call(function));
    }
    if !flags.contains(DefFlags::TARGET_FEATURE) {
        return None;
    }
    let platform = Some(Platform::of(subject.db, subject.def)).filter(|platform| !platform.are_features_safe())?;
    let own = written_features(subject.db, subject.def);
    let mut needed = written_features(subject.db, function).into_iter().map(|feature| platform.implies(&own, &feature));
    Some(match needed.find(|is_there| *is_there != Some(true))? {
        Some(_) => Operation::Plain(UnsafeOperation::FeatureCall(def_info(subject.db, function).name)),
        None => Operation::Doubtful,
    })
}

fn for_each_pattern(kind: &ExprKind, mut visit: impl FnMut(PatId)) {
    match kind {
        ExprKind::Let { pattern, .. } | ExprKind::For { pattern, .. } => visit(*pattern),
        ExprKind::Match { arms, .. } => arms.iter().for_each(|arm| visit(arm.pattern)),
        ExprKind::Closure(closure) => closure.parameters.iter().for_each(|parameter| visit(parameter.pattern)),
        ExprKind::Block(block) => {
            for statement in &block.statements {
                if let StatementKind::Let { pattern, .. } = statement.kind {
                    visit(pattern);
                }
            }
        }
        _ => {}
    }
}

/// Any pattern but `_` reads the field of a union that it stands for.
fn union_reads(subject: Subject<'_>, id: PatId, is_field: bool, note: &mut impl FnMut(Operation, NodeSpan)) {
    let pattern = &subject.code[id];
    let has_fields = match pattern.kind {
        PatKind::Wildcard | PatKind::Or(_) | PatKind::Paren(_) | PatKind::Macro { .. } => is_field,
        _ if is_field => return note(Operation::Plain(UnsafeOperation::UnionField), pattern.span),
        PatKind::Record { .. } => is_union(subject, subject.typed.pat(id)),
        _ => false,
    };
    pattern.kind.for_each_child(|inner| union_reads(subject, inner, has_fields, note));
}

fn is_union(subject: Subject<'_>, ty: Ty) -> bool {
    matches!(ty.head(), Head::Adt(def) if def_info(subject.db, def).kind == DefKind::Union)
}

fn is_constructor(subject: Subject<'_>, callee: ExprId) -> bool {
    matches!(subject.typed.expr(callee).head(), Head::Function(def) if def_info(subject.db, def).kind != DefKind::Function)
}
