//! Whether the operands of inline assembly suit the target's registers, and where `naked_asm!` may stand.

use sage_ir::attribute::Attributes;
use sage_ir::code::{
    Assembly, AssemblyOperand, ExprId, ExprKind, NodeSpan, OperandKind, Register, Shape, StatementKind,
};
use sage_ir::diagnostic::{AssemblyError, Faults, Reason};
use sage_ir::tokens::span_of;
use sage_mir::layout;
use sage_resolve::{DefFlags, DefKind, crate_cfg, def_info, header_of};
use sage_syntax::Symbol;
use sage_types::{Head, Ty, all_fields, display, lang_name};

use crate::Subject;
use crate::platform::{Class, Platform, Storage, written_features};

pub(crate) fn check(subject: Subject<'_>, faults: &mut Faults) {
    let Subject { db, def, code, .. } = subject;
    let is_naked = def_info(db, def).flags.contains(DefFlags::NAKED);
    if is_naked {
        check_naked(subject, faults);
    }
    for (_, expr) in code.exprs.iter() {
        let ExprKind::Assembly(assembly) = &expr.kind else { continue };
        if assembly.is_naked && !is_naked {
            faults.error(AssemblyError::OutsideNaked, expr.span);
        }
        let mut checker = Checker { subject, platform: Platform::of(db, def), faults };
        assembly.operands.iter().for_each(|operand| checker.operand(operand));
        checker.whole(assembly);
    }
}

struct Checker<'a, 'db> {
    subject: Subject<'db>,
    platform: Platform<'db>,
    faults: &'a mut Faults,
}

impl Checker<'_, '_> {
    fn operand(&mut self, operand: &AssemblyOperand) {
        let Subject { db, def, code, typed, .. } = self.subject;
        let mut modifiers = "";
        match operand.kind {
            OperandKind::Register { register, input, output, .. } => {
                let Some(class) = self.class(register, operand) else { return };
                modifiers = class.modifiers;
                self.values(class, operand, input, output);
            }
            OperandKind::Const(value) if !typed.expr(value).is_integer() && !typed.expr(value).is_unknown() => {
                let error = AssemblyError::ConstantIsNoInteger { ty: display(db, def, typed.expr(value)) };
                self.faults.error(error, operand.span);
            }
            OperandKind::Symbol(value) => {
                let named =
                    if let ExprKind::Path(path) = code[code.unwrapped(value)].kind { typed.path(path) } else { None };
                let is_static = named.is_some_and(|named| def_info(db, named).kind == DefKind::Static);
                if !is_static && !matches!(typed.expr(value).head(), Head::Function(_) | Head::Unknown) {
                    self.faults.error(AssemblyError::InvalidSymbol, operand.span);
                }
            }
            OperandKind::Const(_) | OperandKind::Label(_) => {}
        }
        for (_, span) in operand.modifiers.iter().filter(|(letter, _)| !modifiers.contains(*letter)) {
            self.faults.error(AssemblyError::InvalidModifier, *span);
        }
    }

    /// Where there is none, that has been noted.
    fn class(&mut self, register: Register, operand: &AssemblyOperand) -> Option<&'static Class> {
        let (name, error) = match register {
            Register::Class(name) => (Some(name.as_str()), AssemblyError::UnknownClass { name }),
            Register::Explicit(name) => (
                self.platform.register(name.as_str()).map(|(class, _)| class),
                AssemblyError::UnusableRegister { name },
            ),
        };
        let class = self.platform.classes().unwrap_or_default().iter().find(|class| Some(class.name) == name);
        if class.is_none() && (self.platform.classes().is_none() || self.platform.may_know_more) {
            self.faults.skip(Reason::Processor, operand.span);
        } else if class.is_none() {
            self.faults.error(error, operand.span);
        }
        class
    }

    fn values(&mut self, class: &Class, operand: &AssemblyOperand, input: Option<ExprId>, output: Option<ExprId>) {
        let Subject { db, def, code, typed, .. } = self.subject;
        if input.or(output).is_none() {
            return;
        }
        if class.sizes.is_empty() {
            return self.faults.error(AssemblyError::OnlyClobber, operand.span);
        }
        let is_missing = |feature: &&str| {
            !self.platform.is_enabled(feature)
                && self.platform.implies(&written_features(db, def), feature) == Some(false)
        };
        if let Some(feature) = class.feature.filter(is_missing) {
            return self.faults.error(AssemblyError::ClassNeedsFeature { feature: Symbol::new(feature) }, operand.span);
        }
        let mut sizes = Vec::new();
        for value in operand.values() {
            let (ty, span) = (typed.adjusted_expr(value), code[value].span);
            match self.size(ty) {
                _ if ty.has_unknown() || ty == Ty::NEVER => {}
                None => self.faults.error(AssemblyError::UnfitType { ty: display(db, def, ty) }, span),
                Some(size) if class.sizes.contains(&size) => sizes.push((size, span)),
                Some(_) => self.faults.error(AssemblyError::UnfitForClass { ty: display(db, def, ty) }, span),
            }
        }
        if let [(read, span), (written, _)] = sizes[..]
            && read != written
        {
            self.faults.error(AssemblyError::DifferentSizes, span);
        }
    }

    /// None for a type that goes into no register.
    fn size(&self, ty: Ty) -> Option<u64> {
        let Subject { db, def, .. } = self.subject;
        let pointer = || layout(db, def, Ty::usize()).ok().map(|layout| layout.size());
        let own = || layout(db, def, ty).ok().map(|layout| layout.size());
        match ty.head() {
            Head::Function(_) | Head::FunctionPointer(_) => pointer(),
            Head::Pointer { .. } => own().or_else(pointer).filter(|&size| Some(size) == pointer()),
            Head::Adt(adt) if lang_name(db, adt) == "maybe_uninit" => self.size(ty.first()),
            Head::Adt(adt) if def_info(db, adt).flags.contains(DefFlags::SIMD) => {
                let lanes = all_fields(db, adt).next()?.ty;
                layout(db, def, lanes).ok().map(|layout| layout.size())
            }
            _ => own().filter(|_| ty.is_integer() || ty.is_float()),
        }
    }

    /// What concerns several operands, or none.
    fn whole(&mut self, assembly: &Assembly) {
        for &(name, span) in &assembly.clobbered_abis {
            match self.platform.can_clobber(name.as_str()) {
                Some(true) => {}
                Some(false) => self.faults.error(AssemblyError::UnknownClobberAbi { name }, span),
                None => self.faults.skip(Reason::Processor, span),
            }
        }
        if let Some(label) = assembly.label().filter(|_| assembly.has_result()) {
            self.faults.error(AssemblyError::OutputWithLabel, label.span);
        }
        // Each register so far, with whether it is in use while the inputs are read, and after that.
        let mut taken: Vec<(Storage, usize, Symbol, NodeSpan)> = Vec::new();
        for operand in assembly.operands.iter().filter(|_| self.platform.classes().is_some()) {
            let OperandKind::Register { register: Register::Explicit(name), input, is_written, is_late, .. } =
                operand.kind
            else {
                continue;
            };
            let Some((_, storage)) = self.platform.register(name.as_str()) else { continue };
            for (phase, is_used) in [input.is_some() || !is_late, is_written].into_iter().enumerate() {
                match taken.iter().find(|&&(other, when, ..)| (other, when) == (storage, phase)) {
                    _ if !is_used => {}
                    Some(&(.., name, span)) => return self.faults.error(AssemblyError::SharedRegister { name }, span),
                    None => taken.push((storage, phase, name, operand.span)),
                }
            }
        }
    }
}

fn check_naked(Subject { db, def, code, .. }: Subject<'_>, faults: &mut Faults) {
    let Shape::Function(function) = &code.shape else { return };
    let Some(mut only) = function.body else { return };
    while let ExprKind::Block(block) = &code[only].kind {
        let statements = block.statements.iter().filter(|it| !matches!(it.kind, StatementKind::Item { .. }));
        let values =
            statements.map(|it| if let StatementKind::Expr { expr, .. } = it.kind { Some(expr) } else { None });
        let [Some(inner)] = values.chain(block.tail.map(Some)).collect::<Vec<_>>()[..] else { break };
        only = code.unwrapped(inner);
    }
    if !matches!(&code[only].kind, ExprKind::Assembly(assembly) if assembly.is_naked) {
        faults.error(AssemblyError::NakedBody, code.head);
    }
    if function.abi.is_none_or(|abi| abi.as_str() == "Rust") {
        faults.error(AssemblyError::NakedRustAbi, code.head);
    }
    for meta in &Attributes::of(header_of(db, def), crate_cfg(db, def.krate)).0 {
        if matches!(meta.name().as_str(), "inline" | "track_caller") {
            let span = NodeSpan { expansion: None, range: span_of(meta.path) };
            faults.error(AssemblyError::NakedWithAttribute { name: meta.name() }, span);
        }
    }
}
