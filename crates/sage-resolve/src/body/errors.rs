//! The errors in a path, with the codes that rustc gives them.

use sage_ir::code::{FieldStyle, Import, Name, NodeSpan, Path, PathRoot};
use sage_ir::diagnostic::Diagnostic;
use sage_syntax::{Edition, Symbol, sym};

use super::names::Names;
use super::paths::Usage;
use super::ribs::Rib;
use crate::def::{DefKind, Namespace};
use crate::lookup::{Outcome, Outcomes};
use crate::{Meaning, def_info, members};

/// Only so many of the latest variables are compared with a name that is not found.
const SIMILAR_LOCALS: usize = 256;
/// Comparing takes time in the square of the length, and nobody types a longer name.
const SIMILAR_LENGTH: usize = 128;

impl Names<'_> {
    pub(super) fn check_path(&mut self, path: &Path, usage: Usage, outcomes: &Outcomes) {
        let Some(segment) = outcomes.len().checked_sub(1).map(|last| &path.segments[last]) else { return };
        match outcomes.last() {
            Some(Outcome::Missing) if outcomes.len() < path.segments.len() => {
                self.report(missing_prefix(&segment.name))
            }
            Some(Outcome::Missing) => self.report(self.missing_name(path, &segment.name, usage)),
            Some(Outcome::Found(found)) if outcomes.len() == path.segments.len() => {
                match self.wrong_kind(path, usage, found.meaning) {
                    Some(error) => self.report(error),
                    None => self.check_privacy(path, outcomes),
                }
            }
            _ => match self.variant_without_braces(path, usage, outcomes) {
                Some(error) => self.report(error),
                None => self.check_privacy(path, outcomes),
            },
        }
    }

    fn variant_without_braces(&self, path: &Path, usage: Usage, outcomes: &Outcomes) -> Option<Diagnostic> {
        let is_one_short = usage.namespace() == Namespace::Value && outcomes.len() + 1 == path.segments.len();
        let owner =
            outcomes.last()?.def().filter(|def| is_one_short && def_info(self.db, *def).kind == DefKind::Enum)?;
        let name = path.segments.last()?.name.symbol;
        members(self.db, owner)
            .list
            .iter()
            .find(|it| it.name == name && it.kind == DefKind::Variant(FieldStyle::Record))?;
        let code = if usage == Usage::TuplePattern { 769 } else { 533 };
        Some(Diagnostic::new(code, path.span, format!("expected {}, found struct variant `{name}`", wanted(usage).0)))
    }

    fn wrong_kind(&self, path: &Path, usage: Usage, meaning: Meaning) -> Option<Diagnostic> {
        use DefKind::*;
        let name = path.segments.last()?.name;
        let kind = match meaning {
            Meaning::Def(def) if usage != Usage::Value => Some(def_info(self.db, def).kind),
            Meaning::Local(_) | Meaning::Primitive(_) | Meaning::Generic(_) => None,
            _ => return None,
        };
        let is_wrong = match (usage, kind) {
            (Usage::Type | Usage::TypeOrConstant, Some(Trait)) if name.edition >= Edition::E2021 => {
                let before = NodeSpan { range: (path.span.range.start..path.span.range.start).into(), ..path.span };
                let error = Diagnostic::new(782, path.span, "expected a type, found a trait");
                return Some(error.with_suggestion("add `dyn` for a trait object", before, "dyn ".to_owned()));
            }
            (Usage::Type | Usage::TypeOrConstant, Some(Module)) | (Usage::Type, Some(Variant(_))) => true,
            (Usage::Trait, _) => !matches!(kind, Some(Trait | TraitAlias | Error)),
            (Usage::Record, _) => matches!(kind, None | Some(Module | Trait | Enum)),
            (Usage::TuplePattern, _) => {
                !matches!(kind, Some(Struct(FieldStyle::Tuple) | Variant(FieldStyle::Tuple) | Error))
            }
            (Usage::UnitPattern, Some(kind)) => {
                matches!(kind, Function | Static | Struct(FieldStyle::Tuple) | Variant(FieldStyle::Tuple))
            }
            _ => false,
        };
        is_wrong.then(|| not_one(path, usage, name.symbol))
    }

    /// The variable in scope that is a slip of the hand away from `name`.
    fn similar_local(&self, name: &Name) -> Option<Symbol> {
        let locals = self.ribs.all().take(SIMILAR_LOCALS).filter_map(|rib| match rib {
            Rib::Local(symbol, mark, _) if mark == name.mark => Some(symbol),
            _ => None,
        });
        nearest(name.symbol, locals)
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
            && self.db.graph().crates.get(&krate).is_some_and(|krate| krate.is_std())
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
        let (noun, absent, _) = wanted(usage);
        let other = if usage.namespace() == Namespace::Type { Namespace::Value } else { Namespace::Type };
        match name.symbol {
            sym::SELF => Diagnostic::new(424, name.span, "expected value, found module `self`"),
            sym::SELF_TYPE if other == Namespace::Value => {
                Diagnostic::new(411, name.span, "cannot find type `Self` in this scope")
            }
            symbol if matches!(self.segments(path, other).last(), Some(Outcome::Found(_))) => {
                not_one(path, usage, symbol)
            }
            symbol => {
                let module =
                    path.segments.len().checked_sub(2).map(|before| format!("`{}`", path.segments[before].name.symbol));
                let place = module.unwrap_or_else(|| "this scope".to_owned());
                let error = Diagnostic::new(absent, name.span, format!("cannot find {noun} `{symbol}` in {place}"))
                    .with_label(format!("not found in {place}"));
                match self.similar_local(name).filter(|_| usage == Usage::Value && path.segments.len() == 1) {
                    Some(local) => {
                        error.with_suggestion("a local variable has a similar name", name.span, local.to_string())
                    }
                    None => error,
                }
            }
        }
    }
}

fn missing_prefix(name: &Name) -> Diagnostic {
    Diagnostic::new(433, name.span, format!("cannot find type, module or crate `{}`", name.symbol))
        .with_label("not found")
}

/// What the path should name, the code if nothing has that name, and the code if something else has.
fn wanted(usage: Usage) -> (&'static str, u16, u16) {
    match usage {
        Usage::Type | Usage::TypeOrConstant => ("type", 425, 573),
        Usage::Trait => ("trait", 405, 404),
        Usage::Value => ("value", 425, 423),
        Usage::Record => ("struct, variant or union type", 422, 574),
        Usage::TuplePattern => ("tuple struct or tuple variant", 531, 532),
        Usage::UnitPattern => ("unit struct, unit variant or constant", 531, 532),
    }
}

fn not_one(path: &Path, usage: Usage, name: Symbol) -> Diagnostic {
    let (noun, _, code) = wanted(usage);
    Diagnostic::new(code, path.span, format!("expected {noun}, found `{name}`")).with_label(format!("not a {noun}"))
}

/// The candidate that is a slip of the hand away from `name`, if any.
pub fn nearest(name: Symbol, candidates: impl IntoIterator<Item = Symbol>) -> Option<Symbol> {
    let length = Some(name.as_str().len()).filter(|length| *length <= SIMILAR_LENGTH)?;
    let limit = length.max(3) / 3;
    let near = candidates.into_iter().filter(|it| it.as_str().len() <= 2 * SIMILAR_LENGTH);
    let distances = near.map(|it| (strsim::osa_distance(name.as_str(), it.as_str()), it));
    distances.filter(|(distance, _)| (1..=limit).contains(distance)).min().map(|(_, nearest)| nearest)
}
