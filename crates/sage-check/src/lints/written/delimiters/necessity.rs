//! Whether an expression would be parsed in another way without the delimiters around it.

use sage_ir::code::{BinaryOperator, BlockKind, Code, ExprId, ExprKind};

use super::Position;

pub(super) fn are_needed(code: &Code, inner: ExprId, position: Position) -> bool {
    use Position::*;
    let is_needed_here = match kind(code, inner) {
        // What the macro gives may need them.
        ExprKind::Macro { .. } | ExprKind::Error => true,
        // They are kept, since each use of the pointer as a receiver needs them.
        ExprKind::Reference { raw: true, .. } => true,
        ExprKind::Binary { operator: BinaryOperator::And | BinaryOperator::Or, .. } => {
            matches!(position, ValueBeforeElse | LetScrutinee)
        }
        ExprKind::Range { .. } => position == LetScrutinee,
        _ => false,
    };
    let is_before_block = matches!(position, IfCondition | WhileCondition | Iterable | MatchScrutinee | LetScrutinee);
    is_needed_here
        || starts_with_statement(code, inner)
        || position == ValueBeforeElse && ends_in_brace(code, inner)
        || is_before_block && would_take_block(code, inner)
}

fn kind(code: &Code, id: ExprId) -> &ExprKind {
    &code[code.expanded(id)].kind
}

/// Whether it is a statement without a `;`.
fn is_block_like(kind: &ExprKind) -> bool {
    use ExprKind::*;
    match kind {
        Block(block) => block.kind != BlockKind::Async,
        If { .. } | Match { .. } | Loop { .. } | While { .. } | For { .. } => true,
        _ => false,
    }
}

/// As in `({ 1 } + 1)`.
fn starts_with_statement(code: &Code, mut id: ExprId) -> bool {
    use ExprKind::*;
    while let Binary { left, .. } | Call { callee: left, .. } | Cast { operand: left, .. } | Index { base: left, .. } =
        kind(code, id)
    {
        if is_block_like(kind(code, *left)) {
            return true;
        }
        id = *left;
    }
    false
}

/// The `else` of a `let` may not follow a `}`.
fn ends_in_brace(code: &Code, mut id: ExprId) -> bool {
    use ExprKind::*;
    loop {
        id = match kind(code, id) {
            Reference { operand, .. } | Unary { operand, .. } => *operand,
            Assign { value, .. } | Let { value, .. } | Break { value: Some(value), .. } | Return(Some(value)) => *value,
            Binary { right, .. } | Range { end: Some(right), .. } => *right,
            Closure(closure) => closure.body,
            last => return matches!(last, Record(_) | Block(_)) || is_block_like(last),
        };
    }
}

/// Whether the block after a condition would become a part of it, or a part of it would be taken for that block.
fn would_take_block(code: &Code, whole: ExprId) -> bool {
    use ExprKind::*;
    let mut referent = whole;
    while let Reference { operand, .. } = kind(code, referent) {
        referent = *operand;
    }
    if has_exposed_record(code, referent) {
        return true;
    }
    let is_block = |id| matches!(kind(code, id), Block(block) if block.kind != BlockKind::Async);
    let mut last = whole;
    loop {
        last = match *kind(code, last) {
            Unary { operand: right, .. } | Binary { right, .. } | Assign { value: right, .. } => right,
            Return(_) => return true,
            Break { value: Some(value), .. } => return is_block(value) || matches!(kind(code, value), Path(_)),
            Range { end: Some(end), .. } => return is_block(end),
            _ => return false,
        };
    }
}

/// Whether it holds a struct expression outside all delimiters.
fn has_exposed_record(code: &Code, whole: ExprId) -> bool {
    use ExprKind::*;
    let mut pending = vec![whole];
    while let Some(id) = pending.pop() {
        match kind(code, id) {
            Record(_) => return true,
            Binary { left, right, .. } | Assign { target: left, value: right, .. } => pending.extend([left, right]),
            Await(operand) | Unary { operand, .. } | Cast { operand, .. } => pending.push(*operand),
            Field { base, .. } | Index { base, .. } => pending.push(*base),
            MethodCall(call) => pending.push(call.receiver),
            _ => {}
        }
    }
    false
}
