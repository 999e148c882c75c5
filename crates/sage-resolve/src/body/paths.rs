//! Resolves the paths in an item's code, as far as that needs no types.

use sage_ir::code::*;
use sage_ir::diagnostic::{Diagnostic, Usage};
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_ir::source::mark_of;
use sage_ir::tokens::{Anchor, SimplePath};
use sage_syntax::{Edition, Symbol, sym};

use super::names::Names;
use super::ribs::Rib;
use super::uses::textual;
use super::{Expanded, GenericName};
use crate::def::{DefKind, Namespace, Primitive, Visibility};
use crate::doubt::Doubt;
use crate::facts::enclosing_scope;
use crate::lookup::{Binding, Resolution, Resolutions, Resolver, name_from, name_in};
use crate::macros::{Definition, macro_of};
use crate::{GenericId, Meaning, def_info, resolved_signature};

pub(super) fn namespace_of(usage: Usage) -> Namespace {
    match usage {
        Usage::Value | Usage::TuplePattern | Usage::UnitPattern => Namespace::Value,
        _ => Namespace::Type,
    }
}

impl Names<'_> {
    pub(super) fn path(&mut self, id: PathId, usage: Usage) {
        let path = &self.code[id];
        path.segments.iter().filter_map(|segment| segment.args.as_deref()).for_each(|args| self.generic_args(args));
        if let PathRoot::Qualified { ty, as_trait } = path.root {
            self.ty(ty);
            return as_trait.iter().for_each(|path| self.path(*path, Usage::Trait));
        }
        let mut outcomes = self.segments(path, namespace_of(usage));
        if usage == Usage::TypeOrConstant
            && path.segments.len() == 1
            && !matches!(outcomes.last(), Some(Resolution::Found(_)))
        {
            outcomes = Some(self.segments(path, Namespace::Value))
                .filter(|value| matches!(value.last(), Some(Resolution::Found(_))))
                .unwrap_or(outcomes);
        }
        if let (Some(first), Some(outcome)) = (path.segments.first(), outcomes.first())
            && let Some(error) = self.out_of_reach(
                &first.name,
                outcome.meaning(),
                if path.segments.len() == 1 { namespace_of(usage) } else { Namespace::Type },
            )
        {
            self.report(Diagnostic::new(error, first.name.span));
            return self.store(id, &Resolutions::from_elem(Resolution::Missing, 1));
        }
        if !self.check_path(path, usage, &outcomes) {
            outcomes = Resolutions::from_elem(Resolution::Missing, 1);
        }
        if outcomes.first().is_some_and(|first| first.def().is_some()) {
            self.note_scope(path.segments.first().map(|first| &first.name), self.scope);
        }
        self.store(id, &outcomes);
    }

    pub(super) fn store(&mut self, id: PathId, outcomes: &Resolutions) {
        self.resolved.paths[id.index()].segments = outcomes.iter().map(|outcome| outcome.meaning()).collect();
    }

    pub(super) fn segments(&self, path: &Path, namespace: Namespace) -> Resolutions {
        let (mut outcomes, mut resolver) = (Resolutions::new(), Resolver::asking(self.db, self.def.krate));
        let start = start_of(path);
        let mut prefix = resolver.anchor(&start);
        for (index, segment) in path.segments.iter().enumerate() {
            let (name, is_last) = (&segment.name, index + 1 == path.segments.len());
            let namespace = if is_last { namespace } else { Namespace::Type };
            let container =
                prefix.and_then(Resolution::def).filter(|def| !def.is_root()).map(|def| def_info(self.db, def).kind);
            let outcome = match prefix {
                None if path.root == PathRoot::Plain && !is_module_keyword(name.symbol, namespace) => {
                    self.lone_name(name, namespace)
                }
                Some(prefix) if prefix.def().is_none() => break,
                _ if container.is_some_and(|kind| !matches!(kind, DefKind::Module | DefKind::Enum)) => break,
                _ => resolver.step(self.scope, &start, prefix, name.symbol, namespace, false),
            };
            let is_found = matches!(outcome, Resolution::Found(_));
            if !is_found && container == Some(DefKind::Enum) {
                break;
            }
            outcomes.push(outcome);
            if !is_found {
                break;
            }
            prefix = Some(outcome);
        }
        self.primitive_behind_module(path, namespace, &outcomes).unwrap_or(outcomes)
    }

    /// After `use std::u8`, `u8` is still the type, and `u8::from` still its function.
    fn primitive_behind_module(
        &self,
        path: &Path,
        namespace: Namespace,
        outcomes: &Resolutions,
    ) -> Option<Resolutions> {
        let is_stuck = match outcomes[..] {
            [_] => namespace == Namespace::Type && path.segments.len() == 1,
            [_, second] => !matches!(second, Resolution::Found(_)),
            _ => false,
        };
        let module = outcomes.first()?.def().filter(|_| is_stuck && path.root == PathRoot::Plain)?;
        let primitive = Primitive::from_name(path.segments[0].name.symbol.as_str())?;
        (def_info(self.db, module).kind == DefKind::Module)
            .then(|| Resolutions::from_elem(found(Meaning::Primitive(primitive)), 1))
    }

    fn lone_name(&self, name: &Name, namespace: Namespace) -> Resolution {
        let inner = self.find_rib(name, |rib, marks| match rib {
            Rib::Local(symbol, mark, pattern)
                if namespace == Namespace::Value && symbol == name.symbol && marks.contains(&mark) =>
            {
                Some(found(Meaning::Local(pattern)))
            }
            Rib::Block(block) => Some(name_in(self.db, block, name.symbol, namespace))
                .filter(|outcome| matches!(outcome, Resolution::Found(_) | Resolution::Blocked(_))),
            _ => None,
        });
        let outcome = inner.unwrap_or_else(|| match name.symbol {
            sym::SELF_TYPE => self
                .self_type()
                .or_else(|| self.outer_constructor(namespace))
                .map_or(Resolution::Missing, |owner| found(Meaning::SelfType(owner))),
            sym::SELF => Resolution::Missing,
            symbol => match self.generic_named(symbol, namespace == Namespace::Value) {
                Some(generic) => found(Meaning::Generic(generic)),
                None => name_from(self.db, self.scope, symbol, namespace),
            },
        });
        let outcome = outcome.or_else(|| self.at_definition_site(name, namespace));
        outcome.or_else(|| {
            self.doubt.map_or(Resolution::Missing, |reason| Resolution::Perhaps(Doubt::new(reason.as_str())))
        })
    }

    /// A `macro` item, unlike a `macro_rules!`, may name what is in scope where it is defined.
    fn at_definition_site(&self, name: &Name, namespace: Namespace) -> Resolution {
        self.macro_item_behind(name).map_or(Resolution::Missing, |callee| {
            name_from(self.db, enclosing_scope(self.db, callee), name.symbol, namespace)
        })
    }

    /// The `macro` item in whose definition the name is written.
    pub(super) fn macro_item_behind(&self, name: &Name) -> Option<DefId> {
        let calls = std::iter::successors(name.span.expansion, |call| self.code[*call].span.expansion);
        let writer = calls.map(|call| &self.code[call]).find(|call| mark_of(self.def, call.key) == name.mark)?;
        let callee = self.resolved.path(writer.path).segments.last()?.def()?;
        matches!(macro_of(self.db, callee).definition, Definition::Rules { is_macro_item: true, .. }).then_some(callee)
    }

    /// An item inside a function may still use `Self` as the constructor of an impl that has no generics.
    fn outer_constructor(&self, namespace: Namespace) -> Option<DefId> {
        let ancestors = std::iter::successors(Some(self.def), |&def| def_info(self.db, def).parent);
        let mut inside_module = ancestors.take_while(|&def| def_info(self.db, def).kind != DefKind::Module);
        let owner = inside_module.find(|&def| def_info(self.db, def).kind == DefKind::Impl)?;
        let is_plain = || resolved_signature(self.db, owner).code.generics.parameters.is_empty();
        (namespace == Namespace::Value && is_plain()).then_some(owner)
    }

    fn self_type(&self) -> Option<DefId> {
        let kind = def_info(self.db, self.def).kind;
        let is_own = matches!(
            kind,
            DefKind::Impl | DefKind::Trait | DefKind::TraitAlias | DefKind::Struct(_) | DefKind::Enum | DefKind::Union
        );
        if is_own { Some(self.def) } else { self.parent.map(|(parent, _)| parent) }
    }

    pub(super) fn generic_named(&self, name: Symbol, is_const: bool) -> Option<GenericId> {
        let wanted = GenericName { name, is_const };
        let own = self.code.generics.parameters.iter().position(|parameter| GenericName::of(parameter) == wanted);
        let inherited =
            || self.parent.and_then(|(parent, names)| Some((parent, names.iter().position(|name| *name == wanted)?)));
        own.map(|index| (self.def, index))
            .or_else(inherited)
            .map(|(owner, index)| GenericId { owner, index: index as u32 })
    }

    pub(super) fn can_see(&self, binding: &Binding) -> bool {
        crate::is_visible(self.db, binding.visibility, self.scope)
    }

    /// The calls in the code were resolved when they were expanded; the item's own are resolved here.
    pub(super) fn macro_paths(&mut self, expanded: &Expanded<'_>) {
        let mut traces = expanded.calls.iter().peekable();
        for (id, call) in self.code.macro_calls.iter() {
            if let Some(trace) = traces.next_if(|trace| trace.id == id) {
                self.check_macro_path(call.path, &trace.path);
                self.store(call.path, &trace.path);
                self.note_scope(self.code[call.path].segments.first().map(|first| &first.name), trace.scope);
                continue;
            }
            let path = simple(&self.code[call.path]);
            let outcomes = match path
                .lone_name()
                .filter(|_| call.kind == MacroKind::Bang)
                .and_then(|name| textual(self.db, self.def, name))
            {
                Some(def) => Resolutions::from_elem(Resolution::public(def), 1),
                None => Resolver::asking(self.db, self.def.krate).macro_path(self.scope, &path, call.kind),
            };
            self.check_macro_path(call.path, &outcomes);
            self.store(call.path, &outcomes);
        }
    }
}

fn found(meaning: Meaning) -> Resolution {
    Resolution::Found(Binding::new(meaning, Visibility::Public))
}

fn is_module_keyword(name: Symbol, namespace: Namespace) -> bool {
    matches!(name, sym::CRATE | sym::SUPER) || name == sym::SELF && namespace == Namespace::Type
}

/// The path's anchor and edition, without its segments.
fn start_of(path: &Path) -> SimplePath {
    let anchor = match path.root {
        PathRoot::Global => Anchor::Global,
        PathRoot::Crate(krate) => Anchor::Crate(krate),
        _ => Anchor::Plain,
    };
    SimplePath {
        anchor,
        segments: Default::default(),
        edition: path.segments.first().map_or(Edition::E2024, |first| first.name.edition),
    }
}

pub(super) fn simple(path: &Path) -> SimplePath {
    SimplePath { segments: path.segments.iter().map(|segment| segment.name.symbol).collect(), ..start_of(path) }
}
