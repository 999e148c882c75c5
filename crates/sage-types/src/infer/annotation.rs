//! Where an annotation would settle a variable with the least typing. rustc marks that place, so the costs are its own.

use sage_ir::code::{
    Block, Closure, ExprId, ExprKind, MethodCall, Name, NodeSpan, PatId, PathId, PathRoot, StatementKind,
};
use sage_ir::id::DefId;
use sage_resolve::{Author, Authors, DefKind, Meaning};
use sage_syntax::sym;

use super::Inferer;
use crate::body::Target;
use crate::instance::Instance;
use crate::item::declared_type;
use crate::lower::whole_meaning;
use crate::ty::{Flags, Head, Ty};

const TURBOFISH_COST: usize = 10;
const VARIANT_TURBOFISH_COST: usize = 15;
const QUALIFIED_CALL_COST: usize = 20;
const CLOSURE_OUTPUT_COST: usize = 20;
const BRACES_COST: usize = 10;

#[derive(Copy, Clone)]
pub(super) struct Annotation {
    pub span: NodeSpan,
    /// The resolved type of the pattern or the closure's output, if that is what would be annotated.
    pub binding: Option<Ty>,
    cost: usize,
}

pub(super) fn best_annotation(inferer: &Inferer<'_>, variable: Ty) -> Option<Annotation> {
    let (code, authors) = (inferer.code, Authors::new(inferer.db, inferer.def));
    let mut is_root = vec![true; code.exprs.len()];
    code.exprs.iter().for_each(|(_, expr)| expr.kind.for_each_child(|child| is_root[child.index()] = false));
    let mut search = Search { inferer, authors, variable, offered: 0, best: None };
    code.exprs.iter().filter(|(id, _)| is_root[id.index()]).for_each(|(id, _)| search.expr(id));
    search.best
}

struct Search<'a, 'db> {
    inferer: &'a Inferer<'db>,
    authors: Authors<'db>,
    variable: Ty,
    /// How many places have been found. Each costs one more than the one before.
    offered: usize,
    best: Option<Annotation>,
}

impl Search<'_, '_> {
    fn expr(&mut self, id: ExprId) {
        let expr = &self.inferer.code[id];
        match &expr.kind {
            ExprKind::Block(block) => self.block(block),
            ExprKind::Closure(closure) => self.closure(id, closure),
            ExprKind::Call { callee, arguments } => arguments.iter().chain([callee]).for_each(|&part| self.expr(part)),
            kind => kind.for_each_child(|child| self.expr(child)),
        }
        match &expr.kind {
            ExprKind::Path(path) => self.path(id, *path),
            ExprKind::Record(record) => self.path(id, record.path),
            ExprKind::MethodCall(call) => self.method_call(call),
            _ => {}
        }
    }

    fn block(&mut self, block: &Block) {
        for statement in &block.statements {
            match statement.kind {
                StatementKind::Let { pattern, ty, value, otherwise, .. } => {
                    value.into_iter().chain(otherwise).for_each(|part| self.expr(part));
                    if ty.is_none() {
                        self.pattern(pattern);
                    }
                }
                StatementKind::Expr { expr, .. } => self.expr(expr),
                StatementKind::Item { .. } => {}
            }
        }
        block.tail.into_iter().for_each(|tail| self.expr(tail));
    }

    fn closure(&mut self, id: ExprId, closure: &Closure) {
        closure.parameters.iter().filter(|it| it.ty.is_none()).for_each(|parameter| self.pattern(parameter.pattern));
        self.expr(closure.body);
        let ty = self.resolve(self.inferer.body.expr(id));
        if let Some(&output) = ty.signature_parts().last().filter(|&&output| self.is_in(output) && !closure.is_async) {
            let has_braces = matches!(self.inferer.code[closure.body].kind, ExprKind::Block(_));
            let braces = if has_braces { 0 } else { BRACES_COST };
            self.offer(closure.head, Some(output), CLOSURE_OUTPUT_COST + braces + self.cost(output));
        }
    }

    fn pattern(&mut self, id: PatId) {
        let ty = self.resolve(self.inferer.body.pat(id));
        if self.is_in(ty) {
            self.offer(self.inferer.code[id].span, Some(ty), self.cost(ty));
        }
    }

    fn path(&mut self, id: ExprId, path: PathId) {
        let Inferer { db, code, resolved, body, solver, .. } = self.inferer;
        let (Some(def), Some(last)) = (body.path(path), code[path].segments.last()) else { return };
        let (span, generics) = (code[id].span, solver.items.generics(def));
        if let Some(Meaning::Def(named)) = whole_meaning(resolved, path) {
            if named == def {
                let owner = generics.parent.unwrap_or(def);
                self.turbofish(span, owner, self.resolve(body.expr(id)).arguments(), def);
            }
            return;
        }
        let Some(member) = self.member(last.name) else { return };
        let (inherited, own) = member.arguments().split_at(generics.parent_count as usize);
        let before = resolved.path(path).segments.last().and_then(|meaning| meaning.def());
        match (generics.parent, before) {
            (Some(parent), Some(before)) if parent == before => {
                self.turbofish(span, parent, &inherited[usize::from(generics.in_trait)..], def)
            }
            (Some(parent), Some(before)) if !generics.in_trait && code[path].root == PathRoot::Plain => {
                let ty = declared_type(*db, parent).substitute(inherited);
                if ty.head() == Head::Adt(before) {
                    self.turbofish(span, before, ty.arguments(), before);
                }
            }
            _ => {}
        }
        self.turbofish(span, def, own, def);
    }

    fn method_call(&mut self, call: &MethodCall) {
        let Some(member) = self.member(call.name) else { return };
        let (generics, arguments) = (self.inferer.solver.items.generics(member.def), member.arguments());
        self.turbofish(call.name.span, member.def, &arguments[generics.parent_count as usize..], member.def);
        if generics.in_trait && self.is_in(member.arguments) && !self.has_impl_trait(member.def) {
            let cost: usize = arguments.iter().map(|&argument| self.cost(argument)).sum();
            self.offer(call.name.span, None, QUALIFIED_CALL_COST + cost);
        }
    }

    /// `arguments` are those that would be written for `owner`, in a path to `named`.
    fn turbofish(&mut self, span: NodeSpan, owner: DefId, arguments: &[Ty], named: DefId) {
        if arguments.iter().any(|&argument| self.is_in(argument)) && !self.has_impl_trait(owner) {
            let is_variant = matches!(self.inferer.solver.items.info(named).kind, DefKind::Variant(_));
            let base = if is_variant { VARIANT_TURBOFISH_COST } else { TURBOFISH_COST };
            self.offer(span, None, base + self.cost_of_arguments(owner, arguments));
        }
    }

    fn offer(&mut self, span: NodeSpan, binding: Option<Ty>, cost: usize) {
        if self.authors.of(span) != Author::User {
            return;
        }
        let cost = cost + self.offered;
        self.offered += 1;
        if self.best.is_none_or(|best| cost < best.cost) {
            self.best = Some(Annotation { span, binding, cost });
        }
    }

    fn member(&self, name: Name) -> Option<Instance> {
        self.inferer.notes.targets.iter().find_map(|(span, target)| match target {
            Target::Item(it) if *span == name.span => Some(Instance { arguments: self.resolve(it.arguments), ..*it }),
            _ => None,
        })
    }

    fn has_impl_trait(&self, def: DefId) -> bool {
        self.inferer.solver.items.generics(def).parameters.iter().any(|parameter| parameter.name == sym::IMPL)
    }

    fn resolve(&self, ty: Ty) -> Ty {
        self.inferer.solver.table.resolve(ty)
    }

    /// Whether the variable is in a part of `ty` that can be written.
    fn is_in(&self, ty: Ty) -> bool {
        let has_no_name =
            matches!(ty.head(), Head::Function(_) | Head::Closure(_) | Head::Future(_) | Head::Opaque { .. });
        ty == self.variable
            || ty.has(Flags::VARIABLE) && !has_no_name && ty.arguments().iter().any(|&it| self.is_in(it))
    }

    fn cost(&self, ty: Ty) -> usize {
        match ty.head() {
            Head::Closure(_) => 1000,
            Head::Function(_) => 150,
            Head::FunctionPointer(_) => 30,
            Head::Adt(def) => 5 + self.cost_of_arguments(def, ty.arguments()),
            Head::Tuple => 5 + ty.arguments().iter().map(|&element| self.cost(element)).sum::<usize>(),
            Head::Reference { .. } => 2 + self.cost(ty.first()),
            Head::Variable(..) => 0,
            _ => 1,
        }
    }

    /// An argument with a default is taken to have it, and so need not be written.
    fn cost_of_arguments(&self, owner: DefId, arguments: &[Ty]) -> usize {
        let parameters = self.inferer.solver.items.generics(owner).parameters.iter().filter(|it| it.written.is_some());
        let written = parameters.zip(arguments).filter(|(parameter, _)| !parameter.has_default);
        written.map(|(parameter, &argument)| if parameter.constant.is_some() { 3 } else { self.cost(argument) }).sum()
    }
}
