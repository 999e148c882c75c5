//! Walks expressions and patterns, keeping track of the locals, labels and blocks that are in scope.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sage_ir::code::*;
use sage_ir::diagnostic::{Diagnostic, Usage};
use sage_ir::id::DefId;
use sage_ir::source::mark_of;
use sage_syntax::{Mark, Symbol};
use smallvec::{SmallVec, smallvec};

use super::reach::{Bans, ConstantKind};
use super::ribs::{Rib, Ribs};
use super::{Expanded, GenericName, generic_names};
use crate::def::DefKind;
use crate::facts::enclosing_scope;
use crate::{Db, PathResolution, Resolved, def_info};

pub(super) fn resolve(db: &dyn Db, def: DefId, expanded: &Expanded<'_>) -> Resolved {
    let (code, scope) = (&*expanded.code, enclosing_scope(db, def));
    let parent =
        def_info(db, def).parent.filter(|parent| matches!(def_info(db, *parent).kind, DefKind::Impl | DefKind::Trait));
    let resolved = Resolved {
        code: Arc::clone(&expanded.code),
        scope,
        inner_scopes: FxHashMap::default(),
        paths: vec![PathResolution::default(); code.paths.len()],
        bindings: FxHashMap::default(),
        jumps: FxHashMap::default(),
        lifetimes_and_labels: Vec::new(),
        diagnostics: Vec::new(),
    };
    let parent = parent.map(|parent| (parent, &generic_names(db, parent)[..]));
    let mut names =
        Names { db, def, code, parent, scope, ribs: Ribs::default(), bans: Bans::default(), doubt: None, resolved };
    names.macro_paths(expanded);
    names.item();
    names.resolved
}

pub(super) struct Names<'a> {
    pub db: &'a dyn Db,
    pub def: DefId,
    pub code: &'a Code,
    /// The impl or trait around the item.
    pub parent: Option<(DefId, &'a [GenericName])>,
    /// The innermost module or block.
    pub scope: DefId,
    pub ribs: Ribs<'a>,
    pub bans: Bans,
    /// Why a name that is not found may exist all the same.
    pub doubt: Option<Symbol>,
    pub resolved: Resolved,
}

impl<'a> Names<'a> {
    /// Runs `walk`, and then forgets what it brought into scope.
    pub fn scoped(&mut self, rib: Option<Rib<'a>>, walk: impl FnOnce(&mut Self)) {
        let (depth, scope) = (self.ribs.depth(), self.scope);
        self.ribs.extend(rib);
        walk(self);
        self.ribs.truncate(depth);
        self.scope = scope;
    }

    /// The innermost rib for which `matches` gives something. It is told the marks that a declaration there may have to
    /// be the one meant: outside a macro's definition, also the name's mark as it was before that macro's expansion.
    pub fn find_rib<T>(&self, name: &Name, mut matches: impl FnMut(Rib<'a>, &[Mark]) -> Option<T>) -> Option<T> {
        let mut marks: SmallVec<[Mark; 4]> = smallvec![name.mark];
        for rib in self.ribs.with_locals_named(name.symbol) {
            if let Rib::Macro(expansions) = rib {
                let calls = std::iter::successors(name.span.expansion, |call| self.code[*call].span.expansion);
                let passed =
                    calls.map(|call| mark_of(self.def, self.code[call].key)).filter(|mark| expansions.contains(mark));
                let before: Vec<Mark> =
                    passed.flat_map(|passed| marks.iter().take(64).map(move |mark| mark.without(passed))).collect();
                // The name may also be from the body of a macro that one of these expansions defined.
                let is_inherited = marks.iter().any(|mark| expansions.contains(mark));
                marks.extend(before);
                if is_inherited {
                    marks.push(Mark::ROOT);
                }
            } else if let Some(found) = matches(rib, &marks) {
                return Some(found);
            }
        }
        None
    }

    pub fn exprs(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    pub fn expr(&mut self, id: ExprId) {
        let code = self.code;
        match &code[id].kind {
            ExprKind::Error | ExprKind::Literal(_) | ExprKind::Underscore => {}
            ExprKind::Path(path) => self.path(*path, Usage::Value),
            ExprKind::Paren(operand)
            | ExprKind::Field { base: operand, .. }
            | ExprKind::Unary { operand, .. }
            | ExprKind::Reference { operand, .. }
            | ExprKind::Try(operand)
            | ExprKind::Await(operand) => self.expr(*operand),
            ExprKind::Tuple(all) | ExprKind::Array(all) | ExprKind::Opaque(all) => self.exprs(all.iter().copied()),
            ExprKind::Assembly(assembly) => self.exprs(assembly.operands.iter().flat_map(|operand| operand.values())),
            ExprKind::Repeat { element, length } => {
                self.expr(*element);
                self.constant(*length, ConstantKind::RepeatLength);
            }
            ExprKind::Index { base: first, index: second }
            | ExprKind::Binary { left: first, right: second, .. }
            | ExprKind::Assign { target: first, value: second, .. } => self.exprs([*first, *second]),
            ExprKind::Range { start, end, .. } => self.exprs(start.iter().chain(end).copied()),
            ExprKind::Return(value) | ExprKind::Macro { output: value, .. } => self.exprs(*value),
            ExprKind::FormatArgs(format) => self.exprs(format.arguments.iter().copied()),
            ExprKind::Call { callee, arguments } => self.exprs([*callee].into_iter().chain(arguments.iter().copied())),
            ExprKind::MethodCall(call) => {
                self.exprs([call.receiver].into_iter().chain(call.arguments.iter().copied()));
                call.generic_args.iter().for_each(|args| self.generic_args(args));
            }
            ExprKind::Record(record) => {
                self.path(record.path, Usage::Record);
                self.exprs(record.fields.iter().map(|field| field.value).chain(record.base));
            }
            ExprKind::Cast { operand, ty } => {
                self.expr(*operand);
                self.ty(*ty);
            }
            ExprKind::OffsetOf { ty, .. } => self.ty(*ty),
            ExprKind::Block(block) => self.block(id, block),
            ExprKind::Closure(closure) => self.closure(closure),
            kind => self.control_flow(id, kind),
        }
    }

    fn control_flow(&mut self, id: ExprId, kind: &'a ExprKind) {
        let target =
            |label: &'a Option<Box<Name>>| Some(Rib::Target { label: label.as_deref(), expr: id, is_loop: true });
        match kind {
            ExprKind::If { condition, then, otherwise } => {
                self.scoped(None, |this| this.exprs([*condition, *then]));
                self.exprs(*otherwise);
            }
            ExprKind::Let { pattern, value, .. } => {
                self.expr(*value);
                self.bind(*pattern);
            }
            ExprKind::Match { scrutinee, arms } => {
                self.expr(*scrutinee);
                for arm in arms {
                    self.scoped(None, |this| {
                        this.bind(arm.pattern);
                        this.exprs(arm.guard.into_iter().chain([arm.body]));
                    });
                }
            }
            ExprKind::Loop { label, body } => self.scoped(target(label), |this| this.expr(*body)),
            ExprKind::While { label, condition, body } => {
                self.scoped(target(label), |this| {
                    this.ribs.push(Rib::Condition);
                    this.expr(*condition);
                    // The variables of a `while let` stay in scope, so the loop is entered anew over them.
                    this.scoped(target(label), |this| this.expr(*body));
                })
            }
            ExprKind::For { label, pattern, iterable, body } => {
                self.expr(*iterable);
                self.scoped(target(label), |this| {
                    this.bind(*pattern);
                    this.expr(*body);
                });
            }
            ExprKind::Break { label, value } => {
                self.exprs(*value);
                self.jump(id, label.as_deref());
            }
            ExprKind::Continue { label } => self.jump(id, label.as_deref()),
            _ => {}
        }
    }

    fn block(&mut self, id: ExprId, block: &'a Block) {
        let barrier = match block.kind {
            BlockKind::Async => Some(Rib::Barrier),
            BlockKind::Const => Some(Rib::Constant),
            _ => None,
        };
        let target = block.label.as_ref().map(|label| Rib::Target { label: Some(label), expr: id, is_loop: false });
        self.scoped(barrier.or(target), |this| {
            this.scope = block.scope.unwrap_or(this.scope);
            this.ribs.extend(block.scope.map(Rib::Block));
            let doubt = this.doubt;
            this.doubt = doubt.or_else(|| this.failed_statement(block));
            block.statements.iter().for_each(|statement| this.statement(statement));
            this.exprs(block.tail);
            this.doubt = doubt;
        });
    }

    /// A macro in statement position that could not be expanded may have declared anything.
    fn failed_statement(&self, block: &Block) -> Option<Symbol> {
        block.statements.iter().find_map(|statement| {
            let StatementKind::Expr { mut expr, .. } = statement.kind else { return None };
            loop {
                match self.code[expr].kind {
                    ExprKind::Macro { output: Some(output), .. } => expr = output,
                    ExprKind::Macro { call, .. } => return self.code[call].failure.as_deref().map(Symbol::new),
                    _ => return None,
                }
            }
        })
    }

    fn statement(&mut self, statement: &'a Statement) {
        match &statement.kind {
            StatementKind::Let { pattern, ty, value, otherwise, .. } => {
                ty.iter().for_each(|ty| self.ty(*ty));
                self.exprs(value.iter().chain(otherwise).copied());
                self.bind(*pattern);
            }
            StatementKind::Expr { expr, .. } => self.expr(*expr),
            StatementKind::Item { expansions } if expansions.is_empty() => {}
            StatementKind::Item { expansions } => self.ribs.push(Rib::Macro(expansions)),
        }
    }

    fn closure(&mut self, closure: &'a Closure) {
        self.scoped(Some(Rib::Barrier), |this| {
            this.enter_binder(&closure.binder);
            for parameter in &closure.parameters {
                parameter.ty.iter().for_each(|ty| this.ty(*ty));
                this.bind(parameter.pattern);
            }
            closure.output.iter().for_each(|ty| this.ty(*ty));
            this.expr(closure.body);
        });
    }

    pub fn note_scope(&mut self, name: Option<&Name>, scope: DefId) {
        if let Some(name) = name.filter(|_| scope != self.resolved.scope) {
            self.resolved.inner_scopes.insert(name.span, scope);
        }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.resolved.diagnostics.push(diagnostic);
    }
}
