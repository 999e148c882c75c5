//! Struct literals, and the named fields that patterns share with them.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use sage_ir::code::{ExprId, FieldStyle, Name, NodeSpan, Record};
use sage_ir::diagnostic::{Diagnostic, Edit, FixKind, FormError, Noun, RecordForm, Role, Site, TypeError};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, def_info, is_visible, nearest};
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
        self.check_literal_fields(id, ty, owner, record, has_wrong_field);
        self.require_sized(ty, self.code[id].span);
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
            self.report_hidden_field(owner, name);
        }
        Some(self.solver.instantiate(fields.list[index].ty, ty.arguments()))
    }

    fn check_literal_fields(&mut self, id: ExprId, ty: Ty, owner: DefId, record: &Record, has_wrong_field: bool) {
        let (kind, span) = (def_info(self.db, owner).kind, self.code[record.path].span);
        if self.is_non_exhaustive(owner) {
            let error = FormError::NonExhaustiveLiteral { noun: noun_of(self.db, owner) };
            self.report(Diagnostic::new(error, self.code[id].span));
            return;
        }
        if kind == DefKind::Union && record.fields.len() != 1 {
            self.report(Diagnostic::new(FormError::UnionLiteral, span));
        }
        if has_wrong_field {
            return;
        }
        let (missing, private) = self.unmentioned(owner, record.fields.iter().map(|field| field.name));
        match (record.base.map(|base| self.code[base].span), private.first()) {
            (Some(base), _) if !matches!(kind, DefKind::Struct(_)) => {
                self.report(Diagnostic::new(FormError::BaseOfNonStruct, base));
            }
            (Some(base), Some(&symbol)) => {
                if let Some(&last) = self.code[record.path].segments.last().map(|segment| &segment.name) {
                    self.report_hidden_field(owner, Name { symbol, span: base, ..last });
                }
            }
            _ if record.has_rest => {}
            (_, Some(_)) => {
                let error = FormError::PrivateFieldsInLiteral { ty: self.show(ty), names: private };
                self.report(Diagnostic::new(error, span));
            }
            (_, None) => self.report_missing_fields(&missing, ty, record, span),
        }
    }

    /// Which fields a pattern at `span` names, apart from their types. Each has the span of the whole field.
    pub(super) fn check_pattern_fields(
        &mut self,
        span: NodeSpan,
        owner: DefId,
        written: &[(Name, NodeSpan)],
        has_rest: bool,
    ) {
        let (info, noun, fields) = (def_info(self.db, owner), noun_of(self.db, owner), fields(self.db, owner));
        let mut seen = FxHashSet::default();
        let names = written.iter().map(|(name, _)| *name);
        for (name, span) in written.iter().filter(|(name, _)| !seen.insert(name.symbol)) {
            self.report(Diagnostic::new(FormError::FieldBoundTwice { name: name.symbol }, *span));
        }
        let unknown: Vec<Name> = names.clone().filter(|it| fields.position(it.symbol).is_none()).collect();
        let (mut missing, private) = if has_rest { Default::default() } else { self.unmentioned(owner, names.clone()) };
        let is_tuple = matches!(info.kind, DefKind::Struct(FieldStyle::Tuple) | DefKind::Variant(FieldStyle::Tuple));
        let is_numbered = !written.is_empty() && names.clone().all(|it| it.symbol.as_str().parse::<u32>().is_ok());
        if is_tuple && !is_numbered && (!unknown.is_empty() || !missing.is_empty()) {
            self.report(Diagnostic::new(FormError::TupleAsRecord { noun, name: info.name }, span));
            return;
        }
        if let Some(&first) = unknown.first() {
            self.report_unknown_field(RecordForm::Pattern, owner, first);
        }
        // A misspelt field is one slip.
        if let [only] = unknown[..]
            && missing.len() == 1
            && nearest(only.symbol, missing.iter().copied()).is_some()
        {
            missing.clear();
        }
        if info.kind == DefKind::Union && (written.len() != 1 || has_rest) {
            self.report(Diagnostic::new(FormError::UnionPattern, span));
        } else if !has_rest && self.is_non_exhaustive(owner) {
            self.report(Diagnostic::new(FormError::NonExhaustivePattern { noun }, span));
        } else if !missing.is_empty() {
            self.report_unmentioned(span, missing, written.last().map(|(_, span)| *span));
        } else if !private.is_empty() {
            self.report(Diagnostic::new(FormError::PrivateFieldsInPattern, span));
        }
    }

    fn is_non_exhaustive(&self, owner: DefId) -> bool {
        owner.krate != self.def.krate && def_info(self.db, owner).flags.contains(DefFlags::NON_EXHAUSTIVE)
    }

    /// The fields that are not among `written`: those that can be named here, and those that cannot.
    fn unmentioned(&self, owner: DefId, written: impl Iterator<Item = Name>) -> (Vec<Symbol>, Vec<Symbol>) {
        let fields = fields(self.db, owner);
        let (mut visible, mut private) = (Vec::new(), Vec::new());
        if fields.is_certain && def_info(self.db, owner).kind != DefKind::Union {
            let written: FxHashSet<Symbol> = written.map(|name| name.symbol).collect();
            for field in fields.list.iter().filter(|field| !written.contains(&field.name)) {
                let list = if is_visible(self.db, field.visibility, self.scope) { &mut visible } else { &mut private };
                list.push(field.name);
            }
        }
        (visible, private)
    }

    fn report_hidden_field(&mut self, owner: DefId, name: Name) {
        let (noun, owner) = (noun_of(self.db, owner), def_info(self.db, owner).name.to_string());
        let error = TypeError::PrivateField { name: name.symbol, noun, owner, in_record: true };
        self.report_private(name, Diagnostic::new(error, name.span));
    }

    fn report_unmentioned(&mut self, span: NodeSpan, missing: Vec<Symbol>, last: Option<NodeSpan>) {
        let (text, count) = (missing.iter().map(|name| format!(", {name}: _")).collect::<String>(), missing.len());
        let mut diagnostic = Diagnostic::new(TypeError::UnmentionedFields { names: missing }, span);
        if let Some(last) = last {
            diagnostic = diagnostic.with_fix(FixKind::MentionFields { count }, Edit::after(last, text));
        }
        self.report(diagnostic);
    }

    fn report_unknown_field(&mut self, record: RecordForm, owner: DefId, name: Name) {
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
