//! The derives of std. Their code is never inferred: it is right exactly when each field has the trait, and the type
//! its supertraits.

use sage_ir::attribute::split_attributes;
use sage_ir::code::{Code, Field, NodeSpan, Path, Shape};
use sage_ir::diagnostic::{BorrowError, Diagnostic, Faults, Holder, ItemError, TraitError};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info, derived_impl, derived_impls, header_of};
use sage_syntax::{Symbol, sym};
use sage_types::{Head, Ty, declared_type, display, generics, holds, impl_count, implements, lang, unmet_supertrait};

use crate::Subject;
use crate::impls::{copy_fault, overlap, unmet_bound};

pub(crate) fn check(subject: Subject<'_>, faults: &mut Faults) {
    let Subject { db, def, code, .. } = subject;
    let fields: Vec<&Field> = match &code.shape {
        // A union's derives copy it whole.
        Shape::Struct(_) if def_info(db, def).kind == DefKind::Union => Vec::new(),
        Shape::Struct(fields) => fields.list.iter().collect(),
        Shape::Enum(variants) => variants.iter().flat_map(|variant| &variant.fields.list).collect(),
        _ => return,
    };
    for derived in derived_impls(db, def) {
        let Some((trait_, _)) = derived_impl(db, derived) else { continue };
        // Without parameters there are no bounds, and the derive need not be run to learn them.
        let context = if generics(db, def).has_predicates { derived } else { def };
        let predicate = |ty: Ty| Ty::new(Head::Implements(trait_), &vec![ty; generics(db, trait_).count()]);
        let before = faults.diagnostics.len();
        if impl_count(db, trait_, def) > 1 {
            overlap(db, derived, derive_span(code, def_info(db, trait_).name).unwrap_or(code.head), faults);
        }
        let is_copy = trait_ == lang(db, def.krate).copy;
        if is_copy && let Some((error, name)) = copy_fault(db, context, *declared_type(db, def)).zip(code.name) {
            faults.error(error, name.span);
        }
        let errors = &mut faults.diagnostics;
        if errors.len() > before {
            continue;
        }
        if let Some((unmet, name)) = unmet_supertrait(db, context, predicate(*declared_type(db, def))).zip(code.name) {
            errors.push(unmet_bound(subject, unmet, name.span));
        }
        if def_info(db, def).kind == DefKind::Union && def_info(db, trait_).name.as_str() == "Clone" {
            let needed = Ty::implements(lang(db, def.krate).copy, &[*declared_type(db, def)]);
            if holds(db, context, needed) == Some(false) {
                errors.push(unmet_bound(subject, needed, derive_span(code, Symbol::new("Clone")).unwrap_or(code.head)));
            }
        }
        // An enum's default is a variant without fields.
        if matches!(code.shape, Shape::Enum(_)) && def_info(db, trait_).name.as_str() == "Default" {
            if !code.attributes.iter().any(|(path, _)| path.lone_name() == Some(sym::DEFAULT)) {
                let span = derive_span(code, def_info(db, trait_).name).unwrap_or(code.head);
                errors.push(Diagnostic::new(ItemError::NoDefaultVariant, span));
            }
            continue;
        }
        for field in fields.iter().filter(|_| !is_copy) {
            let needed = predicate(subject.typed.written_type(field.ty));
            if holds(db, context, needed) == Some(false) {
                errors.push(field_lacks(subject, field, trait_, needed));
            } else if is_copied_out(subject, trait_)
                && implements(db, context, needed.first(), lang(db, def.krate).copy) == Some(false)
            {
                let (place, ty) = (Some(format!("self.{}", field.name.symbol)), display(db, def, needed.first()));
                let error = BorrowError::MoveOutOf { place, ty, holder: Holder::SharedReference };
                errors.push(Diagnostic::new(error, without_attributes(db, def, field.span)));
            }
        }
    }
}

/// The fields of a packed struct may be unaligned, so a derive copies them where it would take a reference.
fn is_copied_out(Subject { db, def, code, .. }: Subject<'_>, trait_: DefId) -> bool {
    def_info(db, def).flags.contains(DefFlags::PACKED)
        && code.generics.parameters.is_empty()
        && !matches!(def_info(db, trait_).name.as_str(), "Default" | "Eq")
}

pub(crate) fn derive_span(code: &Code, trait_: Symbol) -> Option<NodeSpan> {
    let is_named = |path: &Path| path.segments.last().is_some_and(|last| last.name.symbol == trait_);
    code.macro_calls.iter().find(|(_, call)| is_named(&code[call.path])).map(|(_, call)| call.span)
}

fn field_lacks(subject: Subject<'_>, field: &Field, trait_: DefId, needed: Ty) -> Diagnostic {
    let (span, ty) =
        (without_attributes(subject.db, subject.def, field.span), display(subject.db, subject.def, needed.first()));
    match def_info(subject.db, trait_).name.as_str() {
        "PartialEq" => Diagnostic::new(TraitError::BinaryOperator { operator: "==".into(), ty }, span),
        _ => unmet_bound(subject, needed, span),
    }
}

pub(crate) fn without_attributes(db: &dyn Db, def: DefId, mut field: NodeSpan) -> NodeSpan {
    let tokens = header_of(db, def);
    let from_field = &tokens[tokens.partition_point(|token| token.start < field.range.start)..];
    if let Some(first) = split_attributes(from_field, false).1.first() {
        field.range.start = first.start.min(field.range.end);
    }
    field
}
