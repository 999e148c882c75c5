//! Struct literals, and the named fields that patterns share with them.

use rustc_hash::{FxBuildHasher, FxHashMap};
use sage_ir::code::{ExprId, Name, NodeSpan, Record};
use sage_ir::diagnostic::{Diagnostic, Edit, FixKind, Noun, RecordForm, Role, Site, TypeError};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info, is_visible};
use sage_syntax::Symbol;

use super::report::with_nearest;
use super::{Expected, Inferer};
use crate::body::{FieldTarget, Target};
use crate::item::fields;
use crate::ty::Ty;
use crate::words::noun_of;

impl Inferer<'_> {
    pub(super) fn record(&mut self, id: ExprId, record: &Record, expected: Expected) -> Ty {
        let Some((ty, owner)) = self.record_path(record.path, Some(id)) else {
            record.fields.iter().map(|field| field.value).chain(record.base).for_each(|value| self.unchecked(&[value]));
            return Ty::UNKNOWN;
        };
        self.unify_if_expected(expected, ty);
        let mut has_wrong_field = false;
        let mut mentions = FxHashMap::with_capacity_and_hasher(record.fields.len(), FxBuildHasher);
        for field in &record.fields {
            let name = field.name;
            if let Some(&earlier) = mentions.get(&name.symbol) {
                let error = Diagnostic::new(TypeError::RepeatedField { name: name.symbol }, name.span);
                self.report(error.with_label(Role::EarlierUse, Site::Here(earlier)));
                has_wrong_field = true;
            }
            mentions.entry(name.symbol).or_insert(name.span);
            match self.named_field(ty, owner, name) {
                Some(ty) => self.coerced(field.value, ty),
                None => {
                    self.report_unknown_field(RecordForm::Literal, owner, name);
                    self.unchecked(&[field.value]);
                    has_wrong_field = true;
                }
            }
        }
        record.base.iter().for_each(|&base| self.coerced(base, ty));
        if !record.has_rest && !has_wrong_field {
            let missing = self.unmentioned(owner, |name| mentions.contains_key(&name));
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
        let index = fields.position(name.symbol)?;
        self.note_target(name.span, Target::Field(FieldTarget { owner, index: index as u32, name: name.symbol }));
        if !is_visible(self.db, fields.list[index].visibility, self.scope) {
            let (noun, owner) = (noun_of(self.db, owner), def_info(self.db, owner).name.to_string());
            let error = TypeError::PrivateField { name: name.symbol, noun, owner, in_record: true };
            self.report_private(name, Diagnostic::new(error, name.span));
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

    pub(super) fn report_unknown_field(&mut self, record: RecordForm, owner: DefId, name: Name) {
        let (db, noun) = (self.db, noun_of(self.db, owner));
        let error = TypeError::UnknownField { name: name.symbol, noun, owner: def_info(db, owner).name, record };
        let diagnostic = Diagnostic::new(error, name.span);
        if self.report(with_nearest(
            diagnostic,
            name,
            Noun::Field,
            fields(db, owner).list.iter().map(|field| field.name),
        )) {
            self.note_target(name.span, Target::Missing);
        }
    }

    fn report_missing_fields(&mut self, missing: &[Symbol], ty: Ty, record: &Record, span: NodeSpan) {
        if missing.is_empty() {
            return;
        }
        let mut diagnostic =
            Diagnostic::new(TypeError::MissingFields { names: missing.to_vec(), ty: self.show(ty) }, span);
        if let Some(last) = record.fields.last() {
            let text: String = missing.iter().map(|name| format!(", {name}: todo!()")).collect();
            diagnostic = diagnostic.with_fix(FixKind::AddFields { count: missing.len() }, Edit::after(last.span, text));
        }
        self.report_about(&[ty], diagnostic);
    }
}
