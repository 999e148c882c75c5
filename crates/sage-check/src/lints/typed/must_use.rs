//! Values that a statement throws away.

use sage_ir::code::{BinaryOperator, BlockKind, ExprId, ExprKind, NodeSpan};
use sage_ir::diagnostic::{Edit, plural};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, def_info, must_use_note};
use sage_types::{Head, Ty, elaborate_with_lifetimes, implied_bounds_with_lifetimes, lang, signature};

use super::body::Body;
use crate::lints::{Finding, Lint, family};

family! {
    enum MustUse {
        Marked { what: String, note: String } => UnusedMustUse {
            message("unused {what} that must be used")
            note("{note}")
            fix(MaybeIncorrect, "use `let _ = ...` to ignore the resulting value")
        }
        Operation { what: String } => UnusedMustUse {
            message("unused {what} that must be used")
            label("the {what} produces a value")
            fix(MaybeIncorrect, "use `let _ = ...` to ignore the resulting value")
        }
        Result { ty: String } => UnusedResults { message("unused result of type `{ty}`") }
    }
}

/// An expression whose value is thrown away.
#[derive(Copy, Clone)]
struct Discarded<'a> {
    body: &'a Body<'a>,
    expr: ExprId,
    /// Whether it ends a block, so that a `let` in its place needs a `;`.
    is_tail: bool,
}

/// The words for the way from a value to the part of it that must be used.
#[derive(Clone, Default)]
struct Way {
    before: String,
    after: String,
    is_plural: bool,
}

pub(super) fn check(body: &Body<'_>, written: ExprId, statement: NodeSpan) {
    let (mut expr, mut is_tail) = (written, false);
    while let ExprKind::Block(block) = body.kind(expr)
        && let (Some(tail), BlockKind::Plain | BlockKind::Unsafe) = (block.tail, block.kind)
    {
        (expr, is_tail) = (tail, true);
    }
    let (discarded, ty) = (Discarded { body, expr, is_tail }, body.ty(body.inner(expr)));
    if discarded.check_awaited() {
        return;
    }
    let is_type_settled = ty == Ty::UNIT || body.is_uninhabited(ty) || discarded.check_type(ty, &Way::default());
    let is_marked_call = discarded.check_call();
    if is_type_settled && !is_marked_call {
        return;
    }
    if let Some(what) = operation(body, expr) {
        let span = body.span(expr);
        let finding = Finding::new(MustUse::Operation { what: what.to_owned() }, span);
        body.reporter.report(finding.with_fix(discarded.ignoring(body.written(span))));
    } else if !is_marked_call && body.reporter.wants(Lint::UnusedResults) && !is_infallible(body, ty) {
        // To rustc, a statement that is a macro call is the macro's.
        let is_call = matches!(body.code[written].kind, ExprKind::Macro { .. });
        body.report(
            MustUse::Result { ty: body.show(ty) },
            if is_call { body.span(written) } else { body.after_attributes(statement) },
        );
    }
}

impl Discarded<'_> {
    /// The attribute of an `async fn` also covers what its future gives.
    fn check_awaited(self) -> bool {
        let ExprKind::Await(future) = *self.body.kind(self.expr) else { return false };
        let Head::Opaque { function, in_trait: false, .. } = self.body.ty(future).head() else { return false };
        let is_own_future = || {
            let signature = signature(self.body.db, function);
            signature.is_async && signature.output.head() == self.body.ty(future).head()
        };
        self.body.has_flag(function, DefFlags::MUST_USE)
            && is_own_future()
            && self.check_function(function, "output of future returned by")
    }

    fn check_call(self) -> bool {
        self.body.call(self.expr).is_some_and(|call| self.check_function(call.def, "return value of"))
    }

    fn check_function(self, function: DefId, role: &str) -> bool {
        let info = def_info(self.body.db, function);
        let is_marked = info.kind == DefKind::Function && info.flags.contains(DefFlags::MUST_USE);
        if is_marked && self.body.reporter.wants(Lint::UnusedMustUse) {
            self.report(function, format!("{role} `{}`", self.body.path_of(function)), true);
        }
        is_marked
    }

    /// Tells whether any part of the type must be used.
    fn check_type(self, ty: Ty, way: &Way) -> bool {
        let body = self.body;
        let inside = |before: &str| Way { before: format!("{}{before} ", way.before), ..way.clone() };
        let counted = |noun: &str| plural(1 + usize::from(way.is_plural), noun);
        let implementer = || inside(&format!("{} of", counted("implementer")));
        match ty.head() {
            Head::Adt(_) if body.is_box(ty) => self.check_part(ty.first(), &inside("boxed")),
            Head::Adt(_) if body.lang_name(ty) == "pin" => self.check_part(ty.first(), &inside("pinned")),
            Head::Adt(adt) => !is_infallible(body, ty) && self.check_marked(adt, way),
            Head::Opaque { .. } | Head::Projection(_) => {
                traits_of(body, ty).into_iter().any(|bound| self.check_marked(bound, &implementer()))
            }
            Head::Future(_) => self.check_marked(lang(body.db, body.def.krate).future, &implementer()),
            Head::Dyn => ty.definition().is_some_and(|principal| {
                let after = format!(" {}{}", counted("trait object"), way.after);
                self.check_marked(principal, &Way { after, ..way.clone() })
            }),
            Head::Tuple => self.check_elements(ty.arguments(), way),
            Head::Array if matches!(ty.argument(1).head(), Head::Integer(1..)) => {
                self.check_part(ty.first(), &Way { is_plural: true, ..inside(&format!("{} of", counted("array"))) })
            }
            Head::Closure(_) => {
                let what = format!("{}{}{}", way.before, counted("closure"), way.after);
                let note = "closures are lazy and do nothing unless called".to_owned();
                body.report(MustUse::Marked { what, note }, body.span(self.expr));
                true
            }
            _ => false,
        }
    }

    fn check_part(self, ty: Ty, way: &Way) -> bool {
        !self.body.is_uninhabited(ty) && self.check_type(ty, way)
    }

    fn check_elements(self, types: &[Ty], way: &Way) -> bool {
        let written = if let ExprKind::Tuple(elements) = self.body.kind(self.expr) { &elements[..] } else { &[] };
        let mut has_found = false;
        for (index, ty) in types.iter().enumerate() {
            let element = Discarded { expr: written.get(index).copied().unwrap_or(self.expr), ..self };
            has_found |= element.check_part(*ty, &Way { after: format!(" in tuple element {index}"), ..way.clone() });
        }
        has_found
    }

    fn check_marked(self, def: DefId, Way { before, after, .. }: &Way) -> bool {
        let info = def_info(self.body.db, def);
        let is_marked = info.flags.contains(DefFlags::MUST_USE);
        if is_marked && self.body.reporter.wants(Lint::UnusedMustUse) {
            self.report(def, format!("{before}`{}`{after}", info.name), before.is_empty() && after.is_empty());
        }
        is_marked
    }

    fn report(self, marked: DefId, what: String, has_fix: bool) {
        let node = self.body.span(self.expr);
        let span = self.body.written(node);
        let note = must_use_note(self.body.db, marked).unwrap_or_default().to_string();
        let edits = if has_fix { self.ignoring(span) } else { Vec::new() };
        self.body.reporter.report(Finding::new(MustUse::Marked { what, note }, span).at_node(node).with_fix(edits));
    }

    fn ignoring(self, span: NodeSpan) -> Vec<Edit> {
        let mut edits = vec![Edit::before(span, "let _ = ")];
        if self.is_tail && span == self.body.span(self.expr) {
            edits.push(Edit::after(span, ";"));
        }
        edits
    }
}

/// A `Result` or a `ControlFlow` that can only hold `()`, and so tells nothing.
fn is_infallible(body: &Body<'_>, ty: Ty) -> bool {
    let (value, other) = match body.known_as(ty) {
        "Result" => (ty.argument(0), ty.argument(1)),
        "ControlFlow" => (ty.argument(1), ty.argument(0)),
        _ => return false,
    };
    value == Ty::UNIT && body.is_uninhabited(other)
}

/// What an opaque or an associated type is declared to implement, with the supertraits.
fn traits_of(body: &Body<'_>, ty: Ty) -> Vec<DefId> {
    let bounds = match ty.head() {
        Head::Projection(associated) => implied_bounds_with_lifetimes(body.db, associated).to_vec(),
        Head::Opaque { function, .. } => {
            let opaque = signature(body.db, function).opaques.iter().find(|opaque| opaque.ty.head() == ty.head());
            elaborate_with_lifetimes(body.db, opaque.map_or(&[], |opaque| &opaque.bounds))
        }
        _ => Vec::new(),
    };
    bounds.into_iter().filter(|bound| bound.first().head() == ty.head()).filter_map(Ty::definition).collect()
}

fn operation(body: &Body<'_>, expr: ExprId) -> Option<&'static str> {
    use BinaryOperator::*;
    Some(match body.kind(expr) {
        ExprKind::Binary { operator, .. } => match operator {
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => "comparison",
            Add | Subtract | Multiply | Divide | Remainder => "arithmetic operation",
            And | Or => "logical operation",
            BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight => "bitwise operation",
        },
        ExprKind::Reference { .. } => "borrow",
        ExprKind::Unary { .. } => "unary operation",
        ExprKind::OffsetOf { .. } => "`offset_of` call",
        ExprKind::Block(block) if matches!(body.kind(block.tail?), ExprKind::OffsetOf { .. }) => "`offset_of` call",
        _ => return None,
    })
}
