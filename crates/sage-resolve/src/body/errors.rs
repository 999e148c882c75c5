//! The errors in a path, with the codes that rustc gives them.

use sage_ir::code::{Import, Name, Path, PathRoot};
use sage_ir::diagnostic::Diagnostic;
use sage_ir::graph::CrateOrigin;
use sage_syntax::sym;

use super::names::Names;
use super::paths::Usage;
use crate::def::Namespace;
use crate::lookup::{Outcome, Outcomes};

impl Names<'_> {
    pub(super) fn check_path(&mut self, path: &Path, usage: Usage, outcomes: &Outcomes) {
        let Some(segment) = outcomes.len().checked_sub(1).map(|last| &path.segments[last]) else { return };
        match outcomes.last() {
            Some(Outcome::Missing) if outcomes.len() < path.segments.len() => {
                self.report(missing_prefix(&segment.name))
            }
            Some(Outcome::Missing) => self.report(self.missing_name(path, &segment.name, usage)),
            _ => self.check_privacy(path, outcomes),
        }
    }

    pub(super) fn check_import(&mut self, import: &Import, outcomes: &Outcomes) {
        let path = &self.code[import.path];
        if outcomes.last() != Some(&Outcome::Missing) {
            return self.check_privacy(path, outcomes);
        }
        let (name, rest) = (path.segments[outcomes.len() - 1].name, path.segments.len() - outcomes.len());
        let spelled: Vec<&str> =
            path.segments[..outcomes.len()].iter().map(|segment| segment.name.symbol.as_str()).collect();
        let message = format!("unresolved import `{}`", spelled.join("::"));
        let diagnostic = match rest + usize::from(import.is_glob) {
            0 => Diagnostic::new(432, import.span, message).with_label(format!("no `{}` here", name.symbol)),
            1 => Diagnostic::new(432, name.span, message).with_label(format!("could not find `{}`", name.symbol)),
            _ => missing_prefix(&name),
        };
        // The leaves of one tree share their first segments.
        if !self.resolved.diagnostics.iter().any(|earlier| earlier.span == diagnostic.span) {
            self.report(diagnostic);
        }
    }

    fn check_privacy(&mut self, path: &Path, outcomes: &Outcomes) {
        // std's `macro` items may name what is private where they are defined.
        if let PathRoot::Crate(krate) = path.root
            && self.db.graph().crates.get(&krate).is_some_and(|krate| matches!(krate.origin, CrateOrigin::Std { .. }))
        {
            return;
        }
        let first = usize::from(path.root == PathRoot::Plain);
        let mut named = outcomes.iter().zip(&path.segments).skip(first);
        if let Some((_, segment)) =
            named.find(|(outcome, _)| matches!(outcome, Outcome::Found(binding) if !self.can_see(binding)))
            && !self.resolved.diagnostics.iter().any(|earlier| earlier.span == segment.name.span)
        {
            self.report(
                Diagnostic::new(603, segment.name.span, format!("`{}` is private", segment.name.symbol))
                    .with_label("private"),
            );
        }
    }

    fn missing_name(&self, path: &Path, name: &Name, usage: Usage) -> Diagnostic {
        let (noun, absent, other_kind) = match usage {
            Usage::Type | Usage::TypeOrConstant => ("type", 425, 573),
            Usage::Trait => ("trait", 405, 404),
            Usage::Value => ("value", 425, 423),
            Usage::Record => ("struct, variant or union type", 422, 574),
            Usage::TuplePattern => ("tuple struct or tuple variant", 531, 532),
            Usage::UnitPattern => ("unit struct, unit variant or constant", 531, 532),
        };
        let other = if usage.namespace() == Namespace::Type { Namespace::Value } else { Namespace::Type };
        match name.symbol {
            sym::SELF => Diagnostic::new(424, name.span, "expected value, found module `self`"),
            sym::SELF_TYPE if other == Namespace::Value => {
                Diagnostic::new(411, name.span, "cannot find type `Self` in this scope")
            }
            symbol if matches!(self.segments(path, other).last(), Some(Outcome::Found(_))) => {
                Diagnostic::new(other_kind, path.span, format!("expected {noun}, found `{symbol}`, which is not one"))
            }
            symbol => {
                let module =
                    path.segments.len().checked_sub(2).map(|before| format!("`{}`", path.segments[before].name.symbol));
                let place = module.unwrap_or_else(|| "this scope".to_owned());
                Diagnostic::new(absent, name.span, format!("cannot find {noun} `{symbol}` in {place}"))
                    .with_label(format!("not found in {place}"))
            }
        }
    }
}

fn missing_prefix(name: &Name) -> Diagnostic {
    Diagnostic::new(433, name.span, format!("cannot find type, module or crate `{}`", name.symbol))
        .with_label("not found")
}
