//! The errors in an import.

use sage_ir::code::{Import, Name, NodeSpan, Path, PathRoot, Segment};
use sage_ir::diagnostic::{Diagnostic, NameError, PathError, ScopeError, StabilityError};
use sage_ir::id::DefId;
use sage_ir::item::empty_import_lists;
use sage_ir::span::RelativeSpan;
use sage_ir::tokens::{Anchor, span_of, visible};
use sage_syntax::{Edition, Token, TokenKind, sym};

use super::errors::{is_path_keyword, misplaced_keyword, missing_prefix};
use super::names::Names;
use super::outer::items_around;
use super::paths::simple;
use super::{GenericName, generic_names};
use crate::def::{DefKind, Namespace, Visibility};
use crate::facts::ancestors;
use crate::lookup::{Binding, Resolution, Resolutions, Resolver, name_in};
use crate::{def_info, is_visible, item_of, members};

impl Names<'_> {
    /// Checks where the keywords stand. Returns whether the path is worth resolving.
    pub(super) fn check_import_form(&mut self, import: &Import) -> bool {
        let path = &self.code[import.path];
        let names = without_trailing_self(path);
        if let Some(index) = misplaced_keyword(path.root, names) {
            let ends_import = index + 1 == names.len() && !import.is_glob;
            let error = PathError::MisplacedKeyword { keyword: names[index].name.symbol, ends_import };
            self.report_once(Diagnostic::new(error, names[index].name.span));
            return false;
        }
        if import.is_glob {
            return true;
        }
        let last = path.segments.last().map_or(import.span, |last| last.name.span);
        if let Some(before) =
            names.last().filter(|_| names.len() < path.segments.len() && import.span.range.start < last.range.start)
        {
            let range =
                RelativeSpan { start: before.name.span.range.end.max(import.span.range.start), end: last.range.end };
            self.report(Diagnostic::new(PathError::SelfOutsideBraces, NodeSpan { range, ..last }));
        } else if import.alias.is_none() && names.last().is_none_or(|last| is_path_keyword(last.name.symbol)) {
            self.report(Diagnostic::new(PathError::UnnamedImport, last));
        }
        true
    }

    /// Nothing is imported by `use a::{}`, so it has no leaf.
    pub(super) fn check_empty_lists(&mut self) {
        let Some(item) = item_of(self.db, self.def) else { return };
        let tokens = item.header(self.db);
        if !tokens.iter().any(|token| matches!(token.kind, TokenKind::Open(_)) && token.tree_len() == 2) {
            return;
        }
        let tokens = visible(tokens);
        let start =
            sage_syntax::trees(&tokens).find(|(_, tree)| tree[0].is_word(sym::USE)).map_or(tokens.len(), |(at, _)| at);
        for leaf in empty_import_lists(&tokens[start..]).iter().filter(|leaf| !leaf.segments.is_empty()) {
            let at = |tokens: &[Token]| NodeSpan { expansion: None, range: span_of(tokens) };
            let segment = |token: &&Token| Segment {
                name: Name { symbol: token.symbol(), mark: token.mark, edition: token.edition, span: at(&[**token]) },
                args: None,
            };
            let root = match leaf.anchor {
                Anchor::Plain => PathRoot::Plain,
                Anchor::Global => PathRoot::Global,
                Anchor::Crate(krate) => PathRoot::Crate(krate),
            };
            let path = Path { root, segments: leaf.segments.iter().map(segment).collect(), span: at(leaf.tokens) };
            let outcomes =
                Resolver::asking(self.db, self.def.krate).path(self.scope, &simple(&path), Namespace::Type, true);
            self.check_resolution(&path, path.span, false, &outcomes);
        }
    }

    pub(super) fn check_import(&mut self, path: &Path, import: &Import, outcomes: &Resolutions) {
        if let Some(name) = self.outer_parameter(path) {
            return self.report_once(Diagnostic::new(ScopeError::ImportOfGeneric { name: name.symbol }, name.span));
        }
        if import.is_glob && outcomes.last().and_then(|last| last.def()) == Some(self.scope) {
            return self.report(Diagnostic::new(PathError::GlobOfItself, import.span));
        }
        if self.is_from_trait(path, import, outcomes) {
            return self.report_once(Diagnostic::new(StabilityError::ImportFromTrait, import.span));
        }
        // The first name of a glob may be among those that it brings in, and an import from a macro may see that macro's items.
        let minds_outer = !import.is_glob
            && !self.is_generated()
            && path.segments.first().is_some_and(|first| first.name.edition > Edition::E2015);
        for (segment, outcome) in path.segments.iter().zip(outcomes).filter(|(it, _)| it.name.symbol != sym::SELF) {
            self.check_ambiguity(&segment.name, *outcome, minds_outer);
        }
        self.check_resolution(path, import.span, import.is_glob, outcomes);
    }

    /// Whether it imports all the members of a trait, or one that exists.
    fn is_from_trait(&self, path: &Path, import: &Import, outcomes: &Resolutions) -> bool {
        let is_trait = |def: &DefId| !def.is_root() && def_info(self.db, *def).kind == DefKind::Trait;
        match (&outcomes[..], path.segments.last()) {
            _ if outcomes.len() < path.segments.len() => false,
            ([.., last], _) if import.is_glob => last.def().as_ref().is_some_and(is_trait),
            ([.., owner, Resolution::Missing], Some(last)) => owner
                .def()
                .filter(is_trait)
                .is_some_and(|owner| members(self.db, owner).list.iter().any(|member| member.name == last.name.symbol)),
            _ => false,
        }
    }

    fn check_resolution(&mut self, path: &Path, leaf: NodeSpan, is_glob: bool, outcomes: &Resolutions) {
        if outcomes.last() != Some(&Resolution::Missing) {
            return self.check_privacy(path, outcomes);
        }
        let name = path.segments[outcomes.len() - 1].name;
        let rest = without_trailing_self(path).len().saturating_sub(outcomes.len());
        let spelled: Vec<&str> =
            path.segments[..outcomes.len()].iter().map(|segment| segment.name.symbol.as_str()).collect();
        let unresolved =
            |is_prefix| NameError::UnresolvedImport { path: spelled.join("::"), name: name.symbol, is_prefix };
        self.report_once(match rest + usize::from(is_glob) {
            _ if name.symbol == sym::SUPER => missing_prefix(&name),
            0 => Diagnostic::new(unresolved(false), leaf),
            1 => Diagnostic::new(unresolved(true), name.span),
            _ => missing_prefix(&name),
        });
    }

    /// The first segment, if it is a type parameter of the item around the import and no block hides that.
    fn outer_parameter(&self, path: &Path) -> Option<Name> {
        let name = path.segments.first()?.name;
        let owner = items_around(self.db, self.def)
            .next()
            .filter(|_| path.root == PathRoot::Plain && name.edition > Edition::E2015)?;
        let mut blocks =
            ancestors(self.db, self.scope).take_while(|def| def_info(self.db, *def).kind == DefKind::Block);
        let is_parameter = generic_names(self.db, owner).contains(&GenericName { name: name.symbol, is_const: false })
            && blocks.all(|block| name_in(self.db, block, name.symbol, Namespace::Type) == Resolution::Missing);
        is_parameter.then_some(name)
    }

    /// `bindings` are what the import's last name has in each namespace.
    pub(super) fn check_reexport(&mut self, import: &Import, bindings: &[Binding], is_type: bool) {
        let wanted = def_info(self.db, self.def).visibility;
        let is_narrower = |visibility| match wanted {
            Visibility::Public => visibility != Visibility::Public,
            Visibility::Within(module) => !is_visible(self.db, visibility, module),
        };
        // For an `extern crate` it is only a lint.
        let is_private = |binding: &Binding| {
            is_narrower(binding.visibility)
                && self.can_see(binding)
                && binding.meaning.def().is_some_and(|def| !def.is_root())
        };
        if let Some(last) = without_trailing_self(&self.code[import.path]).last()
            && !bindings.is_empty()
            && bindings.iter().all(is_private)
        {
            self.report(Diagnostic::new(NameError::PrivateReexport { name: last.name.symbol, is_type }, import.span));
        }
    }
}

/// `a::{self}` imports `a`.
fn without_trailing_self(path: &Path) -> &[Segment] {
    match &path.segments[..] {
        [before @ .., last]
            if last.name.symbol == sym::SELF && (!before.is_empty() || path.root != PathRoot::Plain) =>
        {
            before
        }
        all => all,
    }
}
