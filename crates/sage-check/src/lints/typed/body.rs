//! A typed body as these lints see it: parentheses and macro calls stand for what they hold.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use sage_ir::attribute::split_attributes;
use sage_ir::code::{BlockKind, Code, ExprId, ExprKind, Literal, NodeSpan, PatId, PatKind, StatementKind};
use sage_ir::id::DefId;
use sage_ir::span::RelativeSpan;
use sage_resolve::{Db, DefKind, Meaning, Resolved, def_info, diagnostic_name, item_of};
use sage_syntax::{LiteralKind, integer_value};
use sage_types::{Head, Instance, Target, Ty, TypedBody, display};

use crate::Subject;
use crate::lints::{Finding, LintKind, Reporter};

/// How many variables and casts a value is followed through. Without a limit, many uses of one long chain would take
/// quadratic time.
pub(super) const CHAIN_LIMIT: usize = 64;

pub(super) struct Body<'a> {
    pub db: &'a dyn Db,
    pub def: DefId,
    pub code: &'a Code,
    pub resolved: &'a Resolved,
    pub typed: &'a TypedBody,
    pub reporter: &'a Reporter<'a>,
    parents: OnceCell<Vec<Option<ExprId>>>,
    /// The values of the variables that a plain `let name = …` declares.
    initialisers: OnceCell<FxHashMap<PatId, ExprId>>,
}

/// A call of a method, or of a function by its path.
pub(super) struct Call<'a> {
    pub id: ExprId,
    pub def: DefId,
    pub instance: Instance,
    /// Its diagnostic name, or nothing.
    pub known_as: &'static str,
    /// With the span of the method's name.
    pub receiver: Option<(ExprId, NodeSpan)>,
    pub arguments: &'a [ExprId],
}

impl<'a> Body<'a> {
    pub fn new(Subject { db, def, code, resolved, typed }: Subject<'a>, reporter: &'a Reporter<'a>) -> Body<'a> {
        Body { db, def, code, resolved, typed, reporter, parents: OnceCell::new(), initialisers: OnceCell::new() }
    }

    pub fn report(&self, kind: impl Into<LintKind>, span: NodeSpan) {
        self.reporter.report(Finding::new(kind, span));
    }

    pub fn show(&self, ty: Ty) -> String {
        display(self.db, self.def, ty)
    }

    pub fn ty(&self, id: ExprId) -> Ty {
        self.typed.expr(id)
    }

    /// The diagnostic name of a struct or an enum, or nothing.
    pub fn known_as(&self, ty: Ty) -> &'static str {
        if let Head::Adt(def) = ty.head() { diagnostic_name(self.db, def) } else { "" }
    }

    /// Without the parentheses and macro calls around it.
    pub fn inner(&self, id: ExprId) -> ExprId {
        self.code.unwrapped(id)
    }

    pub fn kind(&self, id: ExprId) -> &'a ExprKind {
        &self.code[self.inner(id)].kind
    }

    /// With the parentheses and macro calls around it. This is the expression that has the adjustments.
    pub fn outer(&self, mut id: ExprId) -> ExprId {
        while let Some(parent) = self.direct_parent(id)
            && matches!(self.code[parent].kind, ExprKind::Paren(_) | ExprKind::Macro { .. })
        {
            id = parent;
        }
        id
    }

    pub fn parent(&self, id: ExprId) -> Option<ExprId> {
        self.direct_parent(self.outer(id))
    }

    fn direct_parent(&self, id: ExprId) -> Option<ExprId> {
        let find = || {
            let mut parents = vec![None; self.code.exprs.len()];
            for (parent, expr) in self.code.exprs.iter() {
                expr.kind.for_each_child(|child| parents[child.index()] = Some(parent));
            }
            parents
        };
        self.parents.get_or_init(find)[id.index()]
    }

    /// As rustc has it: with its parentheses, without its attributes, and inside the macro that gave it.
    pub fn span(&self, id: ExprId) -> NodeSpan {
        let mut id = self.inner(id);
        while let Some(parent) = self.direct_parent(id)
            && matches!(self.code[parent].kind, ExprKind::Paren(_))
        {
            id = parent;
        }
        self.after_attributes(self.code[id].span)
    }

    pub fn after_attributes(&self, node: NodeSpan) -> NodeSpan {
        after_attributes(self.db, self.def, self.code, node)
    }

    /// The span itself if the user wrote it, and else the call that the user wrote.
    pub fn written(&self, mut span: NodeSpan) -> NodeSpan {
        while let Some(call) = span.expansion
            && self.reporter.is_from_macro(span)
        {
            span = self.code[call].span;
        }
        span
    }

    /// Whether a node is in a part of the item, or comes out of a macro call there.
    pub fn is_within(&self, node: NodeSpan, part: NodeSpan) -> bool {
        self.reporter.levels.covers(part, node)
    }

    pub fn call(&self, id: ExprId) -> Option<Call<'a>> {
        let id = self.inner(id);
        let (instance, receiver, arguments) = match &self.code[id].kind {
            ExprKind::MethodCall(call) => match self.typed.target(call.name.span)? {
                Target::Item(instance) => (instance, Some((call.receiver, call.name.span)), &call.arguments),
                _ => return None,
            },
            ExprKind::Call { callee, arguments } => {
                let named = self.named(*callee)?;
                (Instance::of_function(self.ty(*callee)).filter(|instance| instance.def == named)?, None, arguments)
            }
            _ => return None,
        };
        let known_as = diagnostic_name(self.db, instance.def);
        Some(Call { id, def: instance.def, instance, known_as, receiver, arguments })
    }

    /// The item that a path names.
    pub fn named(&self, id: ExprId) -> Option<DefId> {
        if let ExprKind::Path(path) = self.kind(id) { self.typed.path(*path) } else { None }
    }

    pub fn is_kind(&self, ty: Ty, kind: DefKind) -> bool {
        matches!(ty.head(), Head::Adt(def) if def_info(self.db, def).kind == kind)
    }

    pub fn integer(&self, id: ExprId) -> Option<u128> {
        let ExprKind::Literal(Literal::Token(LiteralKind::Int, text)) = self.kind(id) else { return None };
        integer_value(text.as_str())
    }

    /// Looks into blocks that have no statements.
    pub fn without_blocks(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Block(block) = self.kind(id)
            && let (Some(tail), [], BlockKind::Plain | BlockKind::Unsafe) = (block.tail, &*block.statements, block.kind)
        {
            id = tail;
        }
        self.inner(id)
    }

    pub fn without_borrows(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Reference { operand, .. } = self.kind(id) {
            id = *operand;
        }
        id
    }

    /// For a variable that cannot change, the expression that it was given.
    pub fn origin(&self, id: ExprId) -> ExprId {
        let step = |id: &ExprId| Some(self.without_blocks(self.initialiser(*id)?));
        std::iter::successors(Some(self.without_blocks(id)), step).take(CHAIN_LIMIT).last().unwrap_or(id)
    }

    fn initialiser(&self, id: ExprId) -> Option<ExprId> {
        let ExprKind::Path(path) = self.code[id].kind else { return None };
        let [Meaning::Local(variable)] = self.resolved.path(path).segments[..] else { return None };
        let find = || {
            let blocks = self.code.exprs.iter().filter_map(|(_, expr)| match &expr.kind {
                ExprKind::Block(block) => Some(block),
                _ => None,
            });
            let declared = |kind: &StatementKind| match *kind {
                StatementKind::Let { pattern, value, .. } => Some((pattern, value?)),
                _ => None,
            };
            blocks.flat_map(|block| &block.statements).filter_map(|statement| declared(&statement.kind)).collect()
        };
        let is_plain = matches!(self.code[variable].kind, PatKind::Ident { by_reference: false, mutable: false, .. });
        if is_plain { self.initialisers.get_or_init(find).get(&variable).copied() } else { None }
    }
}

/// From one offset of a node's text to another.
pub(super) fn stretch(node: NodeSpan, start: u32, end: u32) -> NodeSpan {
    NodeSpan { range: RelativeSpan { start: start.min(end), end }, ..node }
}

/// A node in the item's body starts at its first attribute, and to rustc only after the last.
pub(in crate::lints) fn after_attributes(db: &dyn Db, def: DefId, code: &Code, node: NodeSpan) -> NodeSpan {
    if node.expansion.is_some() || code.annotated.is_empty() {
        return node;
    }
    let tokens = item_of(db, def).map_or(&[][..], |item| item.body(db));
    let from_node = &tokens[tokens.partition_point(|token| token.start < node.range.start)..];
    match split_attributes(from_node, false).1.first() {
        Some(first) if first.start < node.range.end => stretch(node, first.start, node.range.end),
        _ => node,
    }
}
