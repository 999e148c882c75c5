//! Which calls a constant may make.

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Callee, ConstContext, ConstError, Diagnostic};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Primitive, def_info, diagnostic_name, fact, header_of};
use sage_syntax::{Delimiter, Token, TokenKind, sym};
use sage_types::{Head, Instance, Selection, Ty, generics, lang_name};

use crate::context::Context;
use crate::graph::{Body, Operand};

/// How many impls are followed that pass a call on to another, as that of `==` for references does.
const FORWARDING_LIMIT: u32 = 8;

pub(super) fn check(
    context: &Context<'_>,
    body: &Body,
    operands: &[Operand],
    span: NodeSpan,
    kind: ConstContext,
    errors: &mut Vec<Diagnostic>,
) {
    let Some(callee) = operands.first() else { return };
    let (db, ty) = (context.db, body.operand_type(context.typed, callee).without_references());
    let span = if let Operand::Item(item) = callee { item.span } else { span };
    let mut report = |error| errors.push(Diagnostic::new(error, span));
    let Some(instance) = Instance::of_function(ty) else {
        return report(match ty.head() {
            Head::FunctionPointer(_) => ConstError::PointerCall { context: kind },
            _ => ConstError::NotConst { callee: Callee::Closure, context: kind },
        });
    };
    let (info, own) = (def_info(db, instance.def), generics(db, instance.def));
    let callee = Callee::Named(info.name);
    let is_string = |ty: Ty| ty.is_reference() && ty.first().head() == Head::Primitive(Primitive::Str);
    if matches!(lang_name(db, instance.def), "begin_panic" | "panic_display") {
        if !is_string(ty.first()) {
            report(ConstError::PanicWithoutString);
        }
    } else if let Some(trait_) = own.parent.filter(|_| own.in_trait) {
        let arguments = ty.arguments().get(..own.parent_count as usize).unwrap_or_default();
        if has_const_impl(context, Ty::implements(trait_, arguments), 0) {
            report(ConstError::ConditionallyConst { callee, context: kind });
            report(ConstError::UnstablyConst { name: def_info(db, trait_).name, is_trait: true });
        } else {
            report(ConstError::NotConst { callee, context: kind });
        }
    } else if info.kind == DefKind::Function && !info.flags.contains(DefFlags::CONST) {
        // Older releases of std declare their intrinsics in an extern block.
        if !(info.flags.contains(DefFlags::FOREIGN) && db.graph()[instance.def.krate].is_std()) {
            report(ConstError::NotConst { callee, context: kind });
        }
    } else if info.flags.contains(DefFlags::CONST_UNSTABLE) && span.expansion.is_none() {
        // A macro of std may call what its users may not.
        if *has_const_bound(db, instance.def) {
            report(ConstError::ConditionallyConst { callee, context: kind });
        }
        report(ConstError::UnstablyConst { name: info.name, is_trait: false });
    }
}

fn has_const_impl(context: &Context<'_>, goal: Ty, depth: u32) -> bool {
    let Selection::Impl(found, arguments) = context.select(goal) else { return false };
    let is_forwarded = |predicate: &&Ty| match predicate.head() {
        Head::Implements(trait_)
            if trait_ == context.lang.iterator || diagnostic_name(context.db, trait_) == "From" =>
        {
            true
        }
        head => head == goal.head(),
    };
    let mut forwarded = found.predicates.iter().filter(is_forwarded);
    depth < FORWARDING_LIMIT
        && is_const_impl(context, found.def)
        && forwarded.all(|it| has_const_impl(context, context.normalise(it.erased().substitute(arguments)), depth + 1))
}

fn is_const_impl(context: &Context<'_>, def: DefId) -> bool {
    context.db.graph()[def.krate].is_std() && *says_const(context.db, def)
}

fact! {
    about("whether {} is `const`", def);
    /// The word may also stand in the type of a pointer, or before a parameter.
    fn says_const(db, def) -> bool {
        let is_marker = |around: &[Token]| {
            around[1].is_word(sym::CONST) && !around[0].is_punct(b'*') && !around[0].is_punct(b'<') && !around[0].is_punct(b',')
        };
        header_of(db, def).windows(2).any(is_marker)
    }
}

fact! {
    about("whether {} has a `[const]` bound", def);
    fn has_const_bound(db, def) -> bool {
        let opens_bound = |token: &Token| token.kind == TokenKind::Open(Delimiter::Bracket) || token.is_punct(b'~');
        header_of(db, def).windows(2).any(|pair| opens_bound(&pair[0]) && pair[1].is_word(sym::CONST))
    }
}
