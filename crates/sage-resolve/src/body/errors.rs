//! The errors in a path.

use sage_ir::attribute::is_attribute_or_tool;
use sage_ir::code::{FieldStyle, Name, Path, PathId, PathRoot, Segment};
use sage_ir::diagnostic::{Diagnostic, Edit, FixKind, NameError, PathError, Rival, Role, Site, Usage};
use sage_syntax::{Edition, Symbol, sym};

use super::names::Names;
use super::paths::namespace_of;
use super::ribs::Rib;
use super::uses::textual;
use crate::def::{DefFlags, DefKind, Namespace};
use crate::lookup::{Binding, Resolution, Resolutions, name_from};
use crate::{Meaning, def_info, members};

/// Only so many of the latest variables are compared with a name that is not found.
const SIMILAR_LOCALS: usize = 256;
/// Comparing takes time in the square of the length, and nobody types a longer name.
const SIMILAR_LENGTH: usize = 128;

impl Names<'_> {
    /// Returns whether later stages may rely on what the path resolved to.
    pub(super) fn check_path(&mut self, path: &Path, usage: Usage, outcomes: &Resolutions) -> bool {
        if let Some(index) = misplaced_keyword(path.root, &path.segments).filter(|index| *index < outcomes.len()) {
            let keyword = path.segments[index].name;
            self.report(Diagnostic::new(
                PathError::MisplacedKeyword { keyword: keyword.symbol, ends_import: false },
                keyword.span,
            ));
            return false;
        }
        let mut named = path.segments.iter().zip(outcomes);
        if named.any(|(segment, outcome)| self.check_ambiguity(&segment.name, *outcome, false)) {
            return false;
        }
        if let Some(variant) =
            outcomes.last().and_then(|last| last.def()).filter(|_| outcomes.len() < path.segments.len())
            && matches!(def_info(self.db, variant).kind, DefKind::Variant(_))
        {
            let name = path.segments[outcomes.len() - 1].name;
            self.report(Diagnostic::new(PathError::NotAModule { name: name.symbol }, name.span));
            return false;
        }
        self.check_meaning(path, usage, outcomes);
        true
    }

    /// Returns whether the name is ambiguous. A rival in an outer scope counts only if the caller `minds_outer`.
    pub(super) fn check_ambiguity(&mut self, name: &Name, outcome: Resolution, minds_outer: bool) -> bool {
        let Resolution::Found(Binding { rival: Some(rival), .. }) = outcome else { return false };
        let is_ambiguous = (minds_outer || rival == Rival::Glob) && self.macro_item_behind(name).is_none();
        if is_ambiguous {
            self.report_once(Diagnostic::new(PathError::Ambiguous { name: name.symbol, rival }, name.span));
        }
        is_ambiguous
    }

    pub(super) fn check_macro_path(&mut self, id: PathId, outcomes: &Resolutions) {
        let path = &self.code[id];
        for (segment, outcome) in path.segments.iter().zip(outcomes) {
            self.check_ambiguity(&segment.name, *outcome, path.segments.len() == 1 || !self.is_generated());
        }
        if let Some(name) = outcomes.last().and_then(|last| self.hides_older_macro(path, last.def()?)) {
            self.report_once(Diagnostic::new(
                PathError::Ambiguous { name: name.symbol, rival: Rival::OuterScope },
                name.span,
            ));
        }
        if path.root == PathRoot::Plain {
            self.check_privacy(path, outcomes);
        }
    }

    pub(super) fn is_generated(&self) -> bool {
        def_info(self.db, self.def).flags.contains(DefFlags::GENERATED)
    }

    /// The leaves of one `use` tree share their first segments.
    pub(super) fn report_once(&mut self, diagnostic: Diagnostic) {
        if !self.resolved.diagnostics.iter().any(|earlier| earlier.span == diagnostic.span) {
            self.report(diagnostic);
        }
    }

    fn check_meaning(&mut self, path: &Path, usage: Usage, outcomes: &Resolutions) {
        let Some(segment) = outcomes.len().checked_sub(1).map(|last| &path.segments[last]) else { return };
        match outcomes.last() {
            Some(Resolution::Missing) if outcomes.len() < path.segments.len() => {
                let is_first = outcomes.len() == 1 && path.root == PathRoot::Plain;
                self.report(
                    match is_first.then(|| self.of_outer_item(segment.name.symbol, Namespace::Type)).flatten() {
                        Some(error) => Diagnostic::new(error, segment.name.span),
                        None => missing_prefix(&segment.name),
                    },
                );
            }
            Some(Resolution::Missing) => self.report(self.missing_name(path, &segment.name, usage)),
            Some(Resolution::Found(found)) if outcomes.len() == path.segments.len() => {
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

    fn variant_without_braces(&self, path: &Path, usage: Usage, outcomes: &Resolutions) -> Option<Diagnostic> {
        let is_one_short = namespace_of(usage) == Namespace::Value && outcomes.len() + 1 == path.segments.len();
        let owner =
            outcomes.last()?.def().filter(|def| is_one_short && def_info(self.db, *def).kind == DefKind::Enum)?;
        let name = path.segments.last()?.name.symbol;
        members(self.db, owner)
            .list
            .iter()
            .find(|it| it.name == name && it.kind == DefKind::Variant(FieldStyle::Record))?;
        Some(Diagnostic::new(NameError::VariantWithoutBraces { usage, name }, path.span))
    }

    fn wrong_kind(&self, path: &Path, usage: Usage, meaning: Meaning) -> Option<Diagnostic> {
        use DefKind::*;
        let name = path.segments.last()?.name;
        let kind = match meaning {
            Meaning::Local(_) if name.symbol == sym::SELF && usage == Usage::UnitPattern => {
                return Some(Diagnostic::new(NameError::SelfValue, name.span));
            }
            Meaning::Def(def) if usage != Usage::Value => Some(def_info(self.db, def).kind),
            Meaning::Local(_) | Meaning::Primitive(_) | Meaning::Generic(_) => None,
            _ => return None,
        };
        let is_wrong = match (usage, kind) {
            (Usage::Type | Usage::TypeOrConstant, Some(Trait)) if name.edition >= Edition::E2021 => {
                let error = Diagnostic::new(NameError::TraitAsType, path.span);
                return Some(error.with_fix(FixKind::AddDyn, Edit::before(path.span, "dyn ")));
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
        is_wrong.then(|| Diagnostic::new(NameError::WrongKind { usage, name: name.symbol }, path.span))
    }

    /// The variable in scope that is a slip of the hand away from `name`.
    fn similar_local(&self, name: &Name) -> Option<Symbol> {
        let locals = self.ribs.all().take(SIMILAR_LOCALS).filter_map(|rib| match rib {
            Rib::Local(symbol, mark, _) if mark == name.mark => Some(symbol),
            _ => None,
        });
        nearest(name.symbol, locals)
    }

    pub(super) fn check_privacy(&mut self, path: &Path, outcomes: &Resolutions) {
        // std's `macro` items may name what is private where they are defined.
        if let PathRoot::Crate(krate) = path.root
            && self.db.graph().crates.get(&krate).is_some_and(|krate| krate.is_std())
        {
            return;
        }
        let first = usize::from(path.root == PathRoot::Plain);
        let mut named = outcomes.iter().zip(&path.segments).skip(first);
        if let Some((outcome, segment)) =
            named.find(|(outcome, _)| matches!(outcome, Resolution::Found(binding) if !self.can_see(binding)))
            && !self.resolved.diagnostics.iter().any(|earlier| earlier.span == segment.name.span)
        {
            let error = Diagnostic::new(NameError::Private { name: segment.name.symbol }, segment.name.span);
            self.report(
                outcome.def().into_iter().fold(error, |it, def| it.with_label(Role::Definition, Site::NameOf(def))),
            );
        }
    }

    /// Whether a path that is no type and no value names a macro or a built-in attribute.
    fn is_macro(&self, path: &Path) -> bool {
        match &path.segments[..] {
            [Segment { name, .. }] if path.root == PathRoot::Plain => {
                textual(self.db, self.def, name.symbol).is_some()
                    || name_from(self.db, self.scope, name.symbol, Namespace::Macro).def().is_some()
                    || is_attribute_or_tool(name.symbol.as_str()) && !name.symbol.as_str().starts_with("rustc_")
            }
            all => {
                let outcomes = self.segments(path, Namespace::Macro);
                outcomes.len() == all.len() && matches!(outcomes.last(), Some(Resolution::Found(_)))
            }
        }
    }

    fn missing_name(&self, path: &Path, name: &Name, usage: Usage) -> Diagnostic {
        let other = if namespace_of(usage) == Namespace::Type { Namespace::Value } else { Namespace::Type };
        let is_lone = path.root == PathRoot::Plain && path.segments.len() == 1;
        let outer = |namespace| is_lone.then(|| self.of_outer_item(name.symbol, namespace)).flatten();
        let as_constant = || (usage == Usage::TypeOrConstant).then(|| outer(Namespace::Value)).flatten();
        if let Some(error) = outer(namespace_of(usage)).or_else(as_constant) {
            return Diagnostic::new(error, name.span);
        }
        match name.symbol {
            sym::SUPER if is_lone && self.segments(path, Namespace::Type).last() == Some(&Resolution::Missing) => {
                missing_prefix(name)
            }
            sym::SELF => Diagnostic::new(NameError::SelfValue, name.span),
            sym::SELF_TYPE if other == Namespace::Value => Diagnostic::new(NameError::SelfType, name.span),
            symbol
                if matches!(self.segments(path, other).last(), Some(Resolution::Found(_))) || self.is_macro(path) =>
            {
                Diagnostic::new(NameError::WrongKind { usage, name: symbol }, path.span)
            }
            symbol => {
                let module = path.segments.len().checked_sub(2).map(|before| path.segments[before].name.symbol);
                let error = Diagnostic::new(NameError::NotFound { usage, name: symbol, module }, name.span);
                match self.similar_local(name).filter(|_| usage == Usage::Value && path.segments.len() == 1) {
                    Some(local) => error.with_fix(FixKind::SimilarLocal, Edit::replace(name.span, local.as_str())),
                    None => error,
                }
            }
        }
    }
}

pub(super) fn is_path_keyword(name: Symbol) -> bool {
    matches!(name, sym::SELF | sym::SUPER | sym::CRATE)
}

/// The position of the first keyword that neither starts the path nor is a `super` after `self` or `super`.
pub(super) fn misplaced_keyword(root: PathRoot, segments: &[Segment]) -> Option<usize> {
    let symbol = |index: usize| segments[index].name.symbol;
    let start = match segments.first().map(|first| first.name.symbol) {
        _ if root != PathRoot::Plain => 0,
        Some(sym::SELF | sym::SUPER) => {
            1 + (1..segments.len()).take_while(|index| symbol(*index) == sym::SUPER).count()
        }
        _ => 1,
    };
    (start..segments.len()).find(|index| is_path_keyword(symbol(*index)))
}

pub(super) fn missing_prefix(name: &Name) -> Diagnostic {
    if name.symbol == sym::SUPER {
        return Diagnostic::new(PathError::TooManySupers, name.span);
    }
    Diagnostic::new(NameError::PrefixNotFound { name: name.symbol }, name.span)
}

/// The candidate that is a slip of the hand away from `name`, if any.
pub fn nearest(name: Symbol, candidates: impl IntoIterator<Item = Symbol>) -> Option<Symbol> {
    let length = Some(name.as_str().len()).filter(|length| *length <= SIMILAR_LENGTH)?;
    let (limit, characters) = (length.max(3) / 3, name.as_str().chars().count());
    let near = candidates.into_iter().filter(|it| it.as_str().chars().count().abs_diff(characters) <= limit);
    let distances = near.map(|it| (strsim::osa_distance(name.as_str(), it.as_str()), it));
    distances.filter(|(distance, _)| (1..=limit).contains(distance)).min().map(|(_, nearest)| nearest)
}
