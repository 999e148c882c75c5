//! Where `unsafe` is written, or should be.

use sage_ir::attribute::{Attributes, each_attribute, meta_of, split_attributes};
use sage_ir::code::{BlockKind, ExprKind, NodeSpan};
use sage_ir::diagnostic::Edit;
use sage_ir::tokens::span_of;
use sage_resolve::{DefFlags, DefKind, crate_cfg, def_info, header_of};
use sage_syntax::{Edition, Symbol, sym};

use crate::Subject;
use crate::lints::typed::after_attributes;
use crate::lints::{Finding, Lint, Reporter, family, is_member};

/// They can make the linker take one item for another.
const UNSAFE_ATTRIBUTES: [&str; 3] = ["no_mangle", "export_name", "link_section"];

family! {
    enum UnsafeCode {
        Block => UnsafeCode { message("usage of an `unsafe` block") }
        Function => UnsafeCode { message("declaration of an `unsafe` function") }
        RequiredMethod => UnsafeCode { message("declaration of an `unsafe` method") }
        Method => UnsafeCode { message("implementation of an `unsafe` method") }
        Trait => UnsafeCode { message("declaration of an `unsafe` trait") }
        Impl => UnsafeCode { message("implementation of an `unsafe` trait") }
        ExternBlock => UnsafeCode { message("usage of an `unsafe extern` block") }
        Attribute { name: Symbol } => UnsafeCode {
            message("declaration of an item with `{name}`")
            note("the linker cannot check that all who share a symbol or a section agree on what is there")
        }
        PlainExternBlock => MissingUnsafeOnExtern {
            message("extern blocks should be unsafe")
            fix(MachineApplicable, "add `unsafe`")
        }
    }
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let Subject { db, def, code, .. } = subject;
    let info = def_info(db, def);
    if info.kind == DefKind::ExternBlock {
        return extern_block(subject, reporter);
    }
    if !reporter.wants(Lint::UnsafeCode) || info.flags.intersects(DefFlags::FOREIGN | DefFlags::DERIVED) {
        return;
    }
    if let Some(kind) = unsafe_item(subject) {
        reporter.report(Finding::new(kind, code.head));
    }
    if matches!(info.kind, DefKind::Function | DefKind::Static) {
        attributes(subject, reporter);
    }
    for (_, expr) in code.exprs.iter() {
        if matches!(&expr.kind, ExprKind::Block(block) if block.kind == BlockKind::Unsafe) {
            reporter.report(Finding::new(UnsafeCode::Block, after_attributes(db, def, code, expr.span)));
        }
    }
}

fn unsafe_item(Subject { db, def, .. }: Subject<'_>) -> Option<UnsafeCode> {
    let info = Some(def_info(db, def)).filter(|info| info.flags.contains(DefFlags::UNSAFE))?;
    let is_member = is_member(db, def);
    match info.kind {
        DefKind::Trait => Some(UnsafeCode::Trait),
        DefKind::Impl => Some(UnsafeCode::Impl),
        DefKind::Function if !is_member => Some(UnsafeCode::Function),
        DefKind::Function if info.flags.contains(DefFlags::HAS_BODY) => Some(UnsafeCode::Method),
        DefKind::Function => Some(UnsafeCode::RequiredMethod),
        _ => None,
    }
}

fn attributes(Subject { db, def, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    for written in each_attribute(header_of(db, def)) {
        let is_direct = meta_of(written).is_some_and(|meta| meta.name() != sym::CFG_ATTR);
        for meta in Attributes::of(written, crate_cfg(db, def.krate)).0 {
            if UNSAFE_ATTRIBUTES.contains(&meta.name().as_str()) {
                let span = NodeSpan { expansion: None, range: span_of(if is_direct { written } else { meta.tokens }) };
                reporter.report(Finding::new(UnsafeCode::Attribute { name: meta.name() }, span));
            }
        }
    }
}

fn extern_block(Subject { db, def, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    let keywords = split_attributes(header_of(db, def), false).1;
    let Some(first) = keywords.first() else { return };
    let span = NodeSpan { expansion: None, range: span_of(keywords) };
    if first.is_word(sym::UNSAFE) {
        reporter.report(Finding::new(UnsafeCode::ExternBlock, span));
    } else if first.edition < Edition::E2024 {
        reporter.report(Finding::new(UnsafeCode::PlainExternBlock, span).with_fix([Edit::before(span, "unsafe ")]));
    }
}
