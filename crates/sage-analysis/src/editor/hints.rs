//! What inference knows and the text leaves out: the types of variables, and the parameters that literals are passed to.

use std::ops::RangeInclusive;
use std::path::Path;

use sage_ir::code::{Code, ExprId, ExprKind, NodeSpan, PatId, PatKind, Shape, StatementKind};
use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_ir::span::ParseSource;
use sage_resolve::{
    Db, DefFlags, DefKind, FileRange, Meaning, def_info, file_defs, item_span, nested_defs, node_span, resolved_body,
    source_text, written,
};
use sage_types::{Head, Instance, Target, display, infer, signature};

use crate::Session;
use crate::answer::{Answer, distinct_by};
use crate::lines::Lines;

/// In characters. A longer type would push the code out of sight.
const LONGEST_TYPE: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hint {
    /// The byte before which it stands.
    pub offset: u32,
    pub kind: HintKind,
    /// The type or the name alone.
    pub text: String,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HintKind {
    Type,
    Parameter,
}

impl Session {
    /// The hints on some lines of a file, counted from 1, in order. A type that is not wholly known gets none.
    pub fn hints(&self, file: &Path, lines: RangeInclusive<u32>) -> Answer<Hint> {
        self.answer(|context| {
            let (db, file) = (context.db, context.file(file)?);
            let text = Lines::of(db, file);
            let [first, last] = [lines.start(), lines.end()].map(|line| text.line(*line.max(&1)));
            let bytes = first.map_or(u32::MAX, |line| line.start)..=last.map_or(u32::MAX, |line| line.end);
            let mut hints = Hints { db, file, bytes, found: Vec::new() };
            file_defs(db, context.module_in(file)?.krate, file).into_iter().for_each(|def| hints.item(def));
            hints.found.sort_by_key(|hint| hint.offset);
            Ok(distinct_by(hints.found, |hint| hint.offset))
        })
    }
}

struct Hints<'db> {
    db: &'db dyn Db,
    file: SourceFile,
    bytes: RangeInclusive<u32>,
    found: Vec<Hint>,
}

impl Hints<'_> {
    fn item(&mut self, def: DefId) {
        let (db, info) = (self.db, def_info(self.db, def));
        let is_elsewhere = item_span(db, def).is_none_or(|span| match span.source {
            ParseSource::File(_) => span.end < *self.bytes.start() || *self.bytes.end() < span.start,
            source => matches!(source, ParseSource::Derive(_)),
        });
        if is_elsewhere {
            return;
        }
        if info.flags.contains(DefFlags::HAS_BODY) && info.kind != DefKind::TypeAlias {
            self.variables(def);
            self.arguments(def);
        }
        nested_defs(db, def).into_iter().for_each(|nested| self.item(nested));
    }

    fn variables(&mut self, def: DefId) {
        let (resolved, typed) = (resolved_body(self.db, def), infer(self.db, def));
        let annotated = annotated_patterns(&resolved.code);
        for (id, pattern) in resolved.code.pats.iter() {
            let (PatKind::Ident { name, .. }, ty) = (&pattern.kind, typed.pat(id)) else { continue };
            let is_declaration = resolved.bindings.get(&id).is_none_or(|meaning| *meaning == Meaning::Local(id));
            let is_plain = !ty.has_unknown() && !matches!(ty.head(), Head::Closure(_) | Head::Future(_));
            let is_annotated = annotated.iter().any(|outer| encloses(resolved.code[*outer].span, pattern.span));
            if let Some(place) = self.as_written(def, name.span).filter(|_| is_declaration && is_plain && !is_annotated)
            {
                let text = crate::lines::shortened(&display(self.db, def, ty), LONGEST_TYPE);
                self.push(Hint { offset: place.end, kind: HintKind::Type, text });
            }
        }
    }

    fn arguments(&mut self, def: DefId) {
        let (code, typed) = (&resolved_body(self.db, def).code, infer(self.db, def));
        for (_, expr) in code.exprs.iter() {
            match &expr.kind {
                ExprKind::Call { callee, arguments } => {
                    if let Some(instance) = Instance::of_function(typed.expr(*callee)) {
                        self.call(def, instance.def, 0, arguments);
                    }
                }
                ExprKind::MethodCall(call) => {
                    if let Some(Target::Item(instance)) = typed.target(call.name.span) {
                        self.call(def, instance.def, 1, &call.arguments);
                    }
                }
                _ => {}
            }
        }
    }

    /// A literal says nothing of its purpose, unless it is the only argument.
    fn call(&mut self, def: DefId, callee: DefId, receivers: usize, arguments: &[ExprId]) {
        if arguments.len() < 2 || def_info(self.db, callee).kind != DefKind::Function {
            return;
        }
        let code = &resolved_body(self.db, def).code;
        for (name, argument) in signature(self.db, callee).names.iter().skip(receivers).zip(arguments) {
            let (text, argument) = (name.as_str().trim_start_matches('_').to_owned(), &code[*argument]);
            if matches!(argument.kind, ExprKind::Literal(_))
                && !text.is_empty()
                && let Some(place) = self.as_written(def, argument.span)
            {
                self.push(Hint { offset: place.start, kind: HintKind::Parameter, text });
            }
        }
    }

    /// Where a node stands in this file, unless a macro made it up or took it from its own definition.
    fn as_written(&self, def: DefId, node: NodeSpan) -> Option<FileRange> {
        let span = node_span(self.db, def, node)?;
        let place = written(self.db, span).filter(|place| !place.in_definition && place.range.file == self.file)?.range;
        let generated = source_text(self.db, span.source).get(span.start as usize..span.end as usize)?;
        (Lines::of(self.db, self.file).slice(place.start..place.end) == generated).then_some(place)
    }

    fn push(&mut self, hint: Hint) {
        self.found.extend(self.bytes.contains(&hint.offset).then_some(hint));
    }
}

pub(super) fn encloses(outer: NodeSpan, inner: NodeSpan) -> bool {
    outer.expansion == inner.expansion && outer.range.start <= inner.range.start && inner.range.end <= outer.range.end
}

/// The patterns whose type is written, and shorthand fields, where a hint would read as the field's pattern.
fn annotated_patterns(code: &Code) -> Vec<PatId> {
    let mut patterns = Vec::new();
    if let Shape::Function(function) = &code.shape {
        patterns.extend(function.parameters.iter().map(|parameter| parameter.pattern));
    }
    for (_, expr) in code.exprs.iter() {
        match &expr.kind {
            ExprKind::Block(block) => {
                patterns.extend(block.statements.iter().filter_map(|statement| match statement.kind {
                    StatementKind::Let { pattern, ty: Some(_), .. } => Some(pattern),
                    _ => None,
                }))
            }
            ExprKind::Closure(closure) => {
                patterns.extend(closure.parameters.iter().filter(|each| each.ty.is_some()).map(|each| each.pattern));
            }
            _ => {}
        }
    }
    for (_, pattern) in code.pats.iter() {
        if let PatKind::Record { fields, .. } = &pattern.kind {
            patterns.extend(fields.iter().filter(|field| field.shorthand).map(|field| field.pattern));
        }
    }
    patterns
}
