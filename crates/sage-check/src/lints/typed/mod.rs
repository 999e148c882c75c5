//! The lints that read the types of a finished body.

mod arguments;
mod autorefs;
mod body;
mod casts;
mod comparisons;
mod deprecated;
mod drops;
mod fallback;
mod foreign;
mod literals;
mod methods;
mod must_use;
mod names;
mod paths;
mod pointers;
mod properties;
mod representation;
mod statements;

use sage_ir::code::{BinaryOperator, Block, ExprId, ExprKind, Literal, StatementKind};

use self::body::Body;
pub(super) use self::body::after_attributes;
use super::{Reporter, families};
use crate::Subject;

families! {
    enum TypedLint in Typed {
        Arguments(arguments::Arguments),
        Autorefs(autorefs::Autorefs),
        Casts(casts::Casts),
        Comparisons(comparisons::Comparisons),
        Deprecated(deprecated::Deprecated),
        Drops(drops::Drops),
        Fallback(fallback::Fallback),
        Foreign(foreign::Foreign),
        Literals(literals::Literals),
        Methods(methods::Methods),
        MustUse(must_use::MustUse),
        Paths(paths::Paths),
        Pointers(pointers::Pointers),
        Representation(representation::Representation),
        Statements(statements::Statements),
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let body = &Body::new(subject, reporter);
    for (id, _) in subject.code.exprs.iter() {
        check_expr(body, id);
    }
    deprecated::check(body);
    paths::check(body);
    fallback::check(body);
    drops::check_bounds(body);
    foreign::check(body);
    representation::check(body);
    comparisons::check_derived(body);
}

fn check_expr(body: &Body<'_>, id: ExprId) {
    match &body.code[id].kind {
        ExprKind::Literal(Literal::Token(_, text)) => literals::check(body, id, text.as_str()),
        ExprKind::Path(_) => casts::check_transmute(body, id),
        ExprKind::Block(block) => check_statements(body, block),
        ExprKind::Call { .. } | ExprKind::MethodCall(_) => check_call(body, id),
        ExprKind::Cast { operand, ty } => casts::check(body, id, *operand, *ty),
        ExprKind::Field { base, .. } => autorefs::check_field(body, id, *base),
        ExprKind::Index { base, index } => autorefs::check_index(body, id, *base, *index),
        ExprKind::For { pattern, iterable, .. } => statements::check_for(body, id, *pattern, *iterable),
        &ExprKind::Reference { operand, mutable, raw } => {
            pointers::check_place(body, id, operand, mutable);
            if raw {
                autorefs::check_raw_borrow(body, id, operand);
            }
        }
        ExprKind::Assign { target, .. } => pointers::check_place(body, id, *target, true),
        ExprKind::Underscore => statements::check_underscore(body, id),
        &ExprKind::Binary { operator, left, right, .. } => {
            comparisons::check_operator(body, id, operator, [left, right]);
            if operator == BinaryOperator::Equal {
                pointers::check_equality(body, id, [left, right]);
            }
        }
        _ => {}
    }
}

fn check_statements(body: &Body<'_>, block: &Block) {
    for statement in &block.statements {
        match statement.kind {
            StatementKind::Expr { expr, semicolon: true } => {
                must_use::check(body, expr, statement.span);
                statements::check_discarded(body, expr, statement.span);
            }
            StatementKind::Let { pattern, value, .. } => statements::check_let(body, pattern, value, statement.span),
            _ => {}
        }
    }
}

/// These lints are all about functions of std.
fn check_call(body: &Body<'_>, id: ExprId) {
    let Some(call) = body.call(id).filter(|call| body.db.graph()[call.def.krate].is_std()) else { return };
    arguments::check(body, &call);
    autorefs::check_method(body, &call);
    comparisons::check_call(body, &call);
    drops::check_call(body, &call);
    methods::check(body, &call);
    pointers::check_call(body, &call);
}
