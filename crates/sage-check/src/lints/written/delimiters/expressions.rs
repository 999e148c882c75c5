//! The places in which an expression needs no delimiters of its own.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use sage_ir::code::{
    Block, BlockKind, ExprId, ExprKind, GenericArg, GenericArgs, NodeSpan, Shape, SpellingKind, StatementKind, TypeKind,
};

use super::necessity::are_needed;
use super::{Delimiters, Position, report};
use crate::Subject;
use crate::lints::Reporter;
use crate::lints::written::nodes::{Container, container, first_byte, last_byte};

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let blocks = subject.code.spellings.iter().filter_map(|spelling| match spelling.kind {
        SpellingKind::OneLineBlock(block) => Some(block),
        _ => None,
    });
    let checker = Checker { subject, reporter, one_line_blocks: blocks.collect(), attributed: OnceCell::new() };
    subject.code.exprs.iter().for_each(|(id, _)| checker.children(id));
    checker.outside_expressions();
}

struct Checker<'a> {
    subject: Subject<'a>,
    reporter: &'a Reporter<'a>,
    one_line_blocks: FxHashSet<ExprId>,
    /// The first byte of each part that has attributes.
    attributed: OnceCell<FxHashSet<NodeSpan>>,
}

impl Checker<'_> {
    fn children(&self, id: ExprId) {
        let code = self.subject.code;
        match &code[id].kind {
            ExprKind::If { condition, .. } => self.condition(*condition, Position::IfCondition),
            ExprKind::While { condition, .. } => self.condition(*condition, Position::WhileCondition),
            ExprKind::For { iterable, .. } => self.value(*iterable, Position::Iterable),
            ExprKind::Match { scrutinee, arms } => {
                self.value(*scrutinee, Position::MatchScrutinee);
                arms.iter().for_each(|arm| self.value(arm.body, Position::Arm));
            }
            ExprKind::Return(Some(value)) => self.value(*value, Position::ReturnValue),
            ExprKind::Break { label, value: Some(value) } if label.is_none() || !self.wraps_block(*value) => {
                self.value(*value, Position::BreakValue)
            }
            ExprKind::Index { index, .. } => self.value(*index, Position::Index),
            ExprKind::Assign { value, .. } => self.value(*value, Position::AssignedValue),
            ExprKind::Repeat { length, .. } => self.value(*length, Position::Constant),
            ExprKind::Call { arguments, .. } => self.operands(id, arguments, Position::FunctionArgument),
            ExprKind::MethodCall(call) => {
                self.operands(id, &call.arguments, Position::MethodArgument);
                call.generic_args.iter().for_each(|args| self.generic_arguments(args));
            }
            ExprKind::Closure(closure) if closure.output.is_none() => {
                self.operands(id, &[closure.body], Position::ClosureBody)
            }
            ExprKind::Block(block) => self.block(block),
            _ => {}
        }
    }

    fn outside_expressions(&self) {
        let code = self.subject.code;
        match &code.shape {
            Shape::Constant { value: Some(value), .. } if container(self.subject) == Container::Scope => {
                self.value(*value, Position::AssignedValue)
            }
            Shape::Enum(variants) => {
                variants.iter().filter_map(|it| it.discriminant).for_each(|it| self.value(it, Position::Constant))
            }
            _ => {}
        }
        for (_, ty) in code.types.iter() {
            if let TypeKind::Array { length, .. } = ty.kind {
                self.value(length, Position::ArrayTypeLength);
            }
        }
        if !self.one_line_blocks.is_empty() {
            let segments = code.paths.iter().flat_map(|(_, path)| &path.segments);
            segments.filter_map(|segment| segment.args.as_deref()).for_each(|args| self.generic_arguments(args));
        }
    }

    fn generic_arguments(&self, args: &GenericArgs) {
        for argument in &args.args {
            if let GenericArg::Const(value) = argument {
                self.value(*value, Position::Constant);
            }
        }
    }

    fn condition(&self, condition: ExprId, position: Position) {
        match self.subject.code[self.subject.code.unwrapped(condition)].kind {
            ExprKind::Let { value, .. } => self.value(value, Position::LetScrutinee),
            _ => self.value(condition, position),
        }
    }

    fn block(&self, block: &Block) {
        for statement in &block.statements {
            match statement.kind {
                StatementKind::Let { value: Some(value), otherwise, .. } if self.is_parenthesized(value) => {
                    let position =
                        if otherwise.is_some() { Position::ValueBeforeElse } else { Position::AssignedValue };
                    self.value(value, position);
                }
                StatementKind::Expr { expr, semicolon: false } => self.value(expr, Position::BlockValue),
                _ => {}
            }
        }
        block.tail.iter().for_each(|tail| self.value(*tail, Position::BlockValue));
    }

    /// A macro that was called by another may have been given the delimiters to make one token tree of an operand.
    fn operands(&self, parent: ExprId, operands: &[ExprId], position: Position) {
        let (code, reporter) = (self.subject.code, self.reporter);
        let span = code[parent].span;
        let is_from_nested_macro = || {
            let is_nested = |call| reporter.is_from_macro(last_byte(code.macro_calls[call].span));
            reporter.is_from_macro(span) && span.expansion.is_none_or(is_nested)
        };
        let mut findings = operands.iter().filter_map(|operand| self.unused(*operand, position)).peekable();
        if findings.peek().is_some() && !is_from_nested_macro() {
            findings.for_each(|(kind, whole, inner)| report(self.subject, reporter, kind, whole, inner));
        }
    }

    fn value(&self, value: ExprId, position: Position) {
        if let Some((kind, whole, inner)) = self.unused(value, position) {
            report(self.subject, self.reporter, kind, whole, inner);
        }
    }

    /// With the span of the whole, and of what is between the delimiters.
    fn unused(&self, value: ExprId, around: Position) -> Option<(Delimiters, NodeSpan, NodeSpan)> {
        let code = self.subject.code;
        let value = code.expanded(value);
        let (kind, inner) = match &code[value].kind {
            ExprKind::Paren(inner) if self.may_drop_parentheses(*inner, around) => {
                (Delimiters::Parentheses { around }, *inner)
            }
            ExprKind::Block(block) if self.one_line_blocks.contains(&value) => {
                (Delimiters::Braces { around }, block.tail.filter(|tail| self.may_drop_braces(*tail, around))?)
            }
            _ => return None,
        };
        let whole = code[value].span;
        let attributed = || code.annotated.iter().map(|part| first_byte(part.node)).collect();
        let is_kept = self.reporter.is_from_macro(first_byte(whole))
            || are_needed(code, inner, around)
            || self.attributed.get_or_init(attributed).contains(&first_byte(whole));
        (!is_kept).then(|| (kind, whole, code[inner].span))
    }

    fn may_drop_parentheses(&self, inner: ExprId, position: Position) -> bool {
        let code = self.subject.code;
        match position {
            Position::Constant => false,
            // They show that the assignment is meant.
            Position::ReturnValue | Position::BreakValue => {
                !matches!(code[code.expanded(inner)].kind, ExprKind::Assign { operator: None, .. })
            }
            Position::ValueBeforeElse => !matches!(code[inner].kind, ExprKind::Macro { .. }),
            _ => true,
        }
    }

    /// Braces in a scrutinee move the value, and those of an arm or a closure are a matter of style.
    fn may_drop_braces(&self, inner: ExprId, position: Position) -> bool {
        let inner = &self.subject.code[inner];
        match position {
            Position::MatchScrutinee | Position::LetScrutinee | Position::Arm | Position::ClosureBody => false,
            Position::Constant => matches!(inner.kind, ExprKind::Literal(_)),
            _ => true,
        }
    }

    fn is_parenthesized(&self, value: ExprId) -> bool {
        matches!(self.subject.code[self.subject.code.expanded(value)].kind, ExprKind::Paren(_))
    }

    /// As in `break 'a ({ 1 })`, where another lint asks for the parentheses.
    fn wraps_block(&self, value: ExprId) -> bool {
        let code = self.subject.code;
        let ExprKind::Paren(inner) = code[code.expanded(value)].kind else { return false };
        let inner = &code[code.expanded(inner)].kind;
        matches!(inner, ExprKind::Block(block) if matches!(block.kind, BlockKind::Plain | BlockKind::Unsafe))
    }
}
