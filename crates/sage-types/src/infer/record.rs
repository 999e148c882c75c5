//! Struct literals, and the named fields that patterns share with them.

use sage_ir::code::{ExprId, Name, NodeSpan, Record};
use sage_ir::diagnostic::Diagnostic;
use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info, is_visible};
use sage_syntax::Symbol;

use super::report::with_nearest;
use super::{Expected, Inferer};
use crate::body::{FieldTarget, Target};
use crate::item::fields;
use crate::ty::Ty;
use crate::words::{kind_of, listed};

impl Inferer<'_> {
    pub(super) fn record(&mut self, id: ExprId, record: &Record, expected: Expected) -> Ty {
        let Some((ty, owner)) = self.record_path(record.path, Some(id)) else {
            record.fields.iter().map(|field| field.value).chain(record.base).for_each(|value| self.unchecked(&[value]));
            return Ty::UNKNOWN;
        };
        self.unify_if_expected(expected, ty);
        let mut has_wrong_field = false;
        for (position, field) in record.fields.iter().enumerate() {
            let name = field.name;
            if record.fields[..position].iter().any(|earlier| earlier.name.symbol == name.symbol) {
                self.report(Diagnostic::new(
                    62,
                    name.span,
                    format!("field `{}` specified more than once", name.symbol),
                ));
                has_wrong_field = true;
            }
            match self.named_field(ty, owner, name) {
                Some(ty) => self.coerced(field.value, ty),
                None => {
                    let code = if let DefKind::Variant(_) = def_info(self.db, owner).kind { 559 } else { 560 };
                    self.report_unknown_field(code, owner, name);
                    self.unchecked(&[field.value]);
                    has_wrong_field = true;
                }
            }
        }
        record.base.iter().for_each(|&base| self.coerced(base, ty));
        if !record.has_rest && !has_wrong_field {
            let missing = self.unmentioned(owner, |name| record.fields.iter().any(|field| field.name.symbol == name));
            self.report_missing_fields(&missing, ty, record, self.code[record.path].span);
        }
        if has_wrong_field {
            self.poison(ty);
        }
        ty
    }

    /// The type of the field `name` of `owner`, which is `ty` or a variant of it.
    pub(super) fn named_field(&mut self, ty: Ty, owner: DefId, name: Name) -> Option<Ty> {
        let fields = fields(self.db, owner);
        if !fields.is_certain {
            self.doubt();
        }
        let index = fields.list.iter().position(|field| field.name == name.symbol)?;
        self.note_target(name.span, Target::Field(FieldTarget { owner, index: index as u32, name: name.symbol }));
        if !is_visible(self.db, fields.list[index].visibility, self.scope) {
            let (kind, owner) = (kind_of(self.db, owner), def_info(self.db, owner).name);
            let message = format!("field `{}` of {kind} `{owner}` is private", name.symbol);
            self.report_private(name, Diagnostic::new(451, name.span, message).with_label("private field"));
        }
        Some(self.solver.instantiate(fields.list[index].ty, ty.arguments()))
    }

    /// The fields that must be mentioned and are not. None if any is private, for which rustc has another error.
    pub(super) fn unmentioned(&self, owner: DefId, is_mentioned: impl Fn(Symbol) -> bool) -> Vec<Symbol> {
        let fields = fields(self.db, owner);
        let missing = fields.list.iter().filter(|field| !is_mentioned(field.name));
        let is_reportable = fields.is_certain
            && def_info(self.db, owner).kind != DefKind::Union
            && missing.clone().all(|field| is_visible(self.db, field.visibility, self.scope));
        missing.filter(|_| is_reportable).map(|field| field.name).collect()
    }

    pub(super) fn report_unknown_field(&mut self, code: u16, owner: DefId, name: Name) {
        let (db, kind) = (self.db, kind_of(self.db, owner));
        let message = format!("{kind} `{}` has no field named `{}`", def_info(db, owner).name, name.symbol);
        let diagnostic = Diagnostic::new(code, name.span, message).with_label("unknown field");
        if self.report(with_nearest(diagnostic, name, "a field", fields(db, owner).list.iter().map(|field| field.name)))
        {
            self.note_target(name.span, Target::Missing);
        }
    }

    fn report_missing_fields(&mut self, missing: &[Symbol], ty: Ty, record: &Record, span: NodeSpan) {
        if missing.is_empty() {
            return;
        }
        let (noun, names) = (if missing.len() == 1 { "field" } else { "fields" }, listed(missing));
        let message = format!("missing {noun} {names} in initializer of `{}`", self.show(ty));
        let mut diagnostic = Diagnostic::new(63, span, message).with_label(format!("missing {names}"));
        if let Some(last) = record.fields.last() {
            let text = missing.iter().map(|name| format!(", {name}: todo!()")).collect();
            diagnostic = diagnostic.with_suggestion(format!("add the missing {noun}"), end_of(last.span), text);
        }
        self.report_about(&[ty], diagnostic);
    }
}

/// An empty span just after a node, for a suggestion that inserts.
pub(super) fn end_of(mut span: NodeSpan) -> NodeSpan {
    span.range.start = span.range.end;
    span
}
