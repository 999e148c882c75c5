//! What inference knows and the text leaves out: the types of variables, and the parameters that literals are passed to.

use std::ops::RangeInclusive;
use std::path::Path;

use sage_ir::code::{Code, ExprId, ExprKind, NodeSpan, PatId, PatKind, Shape, StatementKind};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, Meaning, def_info, resolved_body};
use sage_types::{Head, Instance, Target, display, infer, signature};

use super::stretch::Stretch;
use crate::Session;
use crate::answer::{Answer, Outcome, distinct_by};
use crate::context::Context;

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
        self.answer(|context| hints(context, file, &lines))
    }
}

fn hints(context: Context<'_>, file: &Path, lines: &RangeInclusive<u32>) -> Outcome<Vec<Hint>> {
    let (db, stretch) = (context.db, Stretch::of(context, file, lines)?);
    let mut hints = Hints { db, stretch: &stretch, found: Vec::new() };
    for &def in &stretch.items {
        if def_info(db, def).flags.contains(DefFlags::HAS_BODY) && def_info(db, def).kind != DefKind::TypeAlias {
            hints.variables(def);
            hints.arguments(def);
        }
    }
    hints.found.sort_by_key(|hint| hint.offset);
    Ok(distinct_by(hints.found, |hint| hint.offset))
}

struct Hints<'db> {
    db: &'db dyn Db,
    stretch: &'db Stretch<'db>,
    found: Vec<Hint>,
}

impl Hints<'_> {
    fn variables(&mut self, def: DefId) {
        let (resolved, typed) = (resolved_body(self.db, def), infer(self.db, def));
        let annotated = annotated_patterns(&resolved.code);
        for (id, pattern) in resolved.code.pats.iter() {
            let (PatKind::Ident { name, .. }, ty) = (&pattern.kind, typed.pat(id)) else { continue };
            let is_declaration = resolved.bindings.get(&id).is_none_or(|meaning| *meaning == Meaning::Local(id));
            let is_plain = !ty.has_unknown() && !matches!(ty.head(), Head::Closure(_) | Head::Future(_));
            let is_annotated = annotated.iter().any(|outer| encloses(resolved.code[*outer].span, pattern.span));
            if let Some(place) =
                self.stretch.as_written(def, name.span).filter(|_| is_declaration && is_plain && !is_annotated)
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
                && let Some(place) = self.stretch.as_written(def, argument.span)
            {
                self.push(Hint { offset: place.start, kind: HintKind::Parameter, text });
            }
        }
    }

    fn push(&mut self, hint: Hint) {
        if self.stretch.bytes.contains(&hint.offset) {
            self.found.push(hint);
        }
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
