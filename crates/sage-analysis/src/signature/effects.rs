//! Whether it matters that an argument is evaluated, and when.

use sage_ir::code::{BinaryOperator, ExprId, ExprKind, PatKind, UnaryOperator};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, Meaning, def_info, lang_item, resolved_body};
use sage_types::{Head, Ty, all_fields, implemented_trait, impls_of_type, infer};

/// Types of std whose `Drop` only frees memory, beside dropping what they hold.
const CONTAINERS: [&str; 14] = [
    "Box", "Vec", "String", "VecDeque", "BTreeMap", "BTreeSet", "HashMap", "HashSet", "Rc", "Arc", "PathBuf",
    "OsString", "CString", "Cow",
];

/// How many types deep fields are followed.
const DEEPEST_FIELD: usize = 8;

#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// It has the same value whenever it is evaluated.
    None,
    /// It reads something that an effect could change.
    Reads,
    /// It changes nothing, but may panic. Arithmetic that overflows is a bug, and does not count.
    Checks,
    /// It may do anything: it calls something, or leaves the function.
    Acts,
}

pub(super) fn effect_of(db: &dyn Db, body: DefId, expr: ExprId) -> Effect {
    let (resolved, typed) = (resolved_body(db, body), infer(db, body));
    let (code, kind) = (&resolved.code, &resolved.code[expr].kind);
    let is_of_std = |def: DefId| db.graph()[def.krate].is_std();
    let calls = typed.implicit_calls.iter().filter(|(at, _)| *at == expr);
    let has_own_operator =
        calls.map(|(_, call)| call.implementation(db, body)).any(|chosen| !chosen.is_some_and(is_of_std));
    let own = match kind {
        _ if has_own_operator => Effect::Acts,
        ExprKind::Literal(_)
        | ExprKind::Paren(_)
        | ExprKind::Tuple(_)
        | ExprKind::Array(_)
        | ExprKind::Repeat { .. } => Effect::None,
        ExprKind::Record(_) | ExprKind::Range { .. } | ExprKind::Cast { .. } | ExprKind::Reference { .. } => {
            Effect::None
        }
        ExprKind::Macro { output: Some(_), .. }
        | ExprKind::Unary { operator: UnaryOperator::Not | UnaryOperator::Negate, .. } => Effect::None,
        ExprKind::Binary { operator: BinaryOperator::Divide | BinaryOperator::Remainder, .. }
        | ExprKind::Index { .. } => Effect::Checks,
        ExprKind::Binary { .. } => Effect::None,
        ExprKind::Closure(closure) => return if closure.is_move { Effect::Reads } else { Effect::None },
        ExprKind::Field { .. } | ExprKind::Unary { operator: UnaryOperator::Deref, .. } => Effect::Reads,
        ExprKind::Path(path) => match resolved.path(*path).segments.last() {
            Some(Meaning::Local(pattern)) if matches!(code[*pattern].kind, PatKind::Ident { mutable: true, .. }) => {
                Effect::Reads
            }
            Some(Meaning::Def(def)) if def_info(db, *def).kind == DefKind::Static => Effect::Reads,
            _ => Effect::None,
        },
        ExprKind::Call { callee, arguments } => match typed.expr(*callee).head() {
            Head::Function(def) if matches!(def_info(db, def).kind, DefKind::Struct(_) | DefKind::Variant(_)) => {
                Effect::None
            }
            Head::Function(def) if is_of_std(def) && def_info(db, def).flags.contains(DefFlags::CONST) => {
                let is_plain = |argument: &ExprId| matches!(typed.expr(*argument).head(), Head::Primitive(_));
                match &arguments[..] {
                    [] if typed.expr(expr).head() != Head::Never => Effect::None,
                    all if all.iter().all(is_plain) => Effect::Checks,
                    _ => Effect::Acts,
                }
            }
            _ => Effect::Acts,
        },
        _ => Effect::Acts,
    };
    let mut effect = own;
    if own != Effect::Acts {
        kind.for_each_child(|child| effect = effect.max(effect_of(db, body, child)));
    }
    effect
}

/// Whether the value, which the callee would have dropped, may run code of its own then.
pub(super) fn drops_with_effect(db: &dyn Db, body: DefId, expr: ExprId) -> bool {
    has_drop(db, body, infer(db, body).adjusted_expr(expr), 0)
}

fn has_drop(db: &dyn Db, body: DefId, ty: Ty, depth: usize) -> bool {
    let holds_one = || ty.arguments().iter().any(|inner| has_drop(db, body, *inner, depth + 1));
    match ty.head() {
        _ if depth > DEEPEST_FIELD => true,
        Head::Primitive(_) | Head::Never | Head::Reference { .. } | Head::Pointer { .. } => false,
        Head::Function(_) | Head::FunctionPointer(_) => false,
        Head::Tuple | Head::Slice => holds_one(),
        Head::Array => has_drop(db, body, ty.first(), depth + 1),
        Head::Adt(def) if db.graph()[def.krate].is_std() && CONTAINERS.contains(&def_info(db, def).name.as_str()) => {
            holds_one()
        }
        Head::Adt(def) => {
            let drop = lang_item(db, body.krate, "drop");
            let is_drop = |it: &DefId| implemented_trait(db, *it).and_then(Ty::definition) == drop;
            impls_of_type(db, def.krate, def).list.iter().any(is_drop)
                || holds_one()
                || all_fields(db, def).map(|field| field.ty).any(|field| {
                    !matches!(field.head(), Head::Parameter { .. }) && has_drop(db, body, field, depth + 1)
                })
        }
        _ => {
            lang_item(db, body.krate, "copy").and_then(|copy| sage_types::implements(db, body, ty, copy)) != Some(true)
        }
    }
}
