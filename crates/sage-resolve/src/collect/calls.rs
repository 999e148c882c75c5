//! Macro calls in item position, attribute macros and derives.

use sage_ir::attribute::{AttributeCall, Attributes, is_tool};
use sage_ir::diagnostic::{DiagnosticKind, Fault, MacroError, PathError, Reason};
use sage_ir::host::MacroKind;
use sage_ir::id::{CallKey, DefId};
use sage_ir::item::{Detail, Item, ItemKind};
use sage_ir::source::{CallSite, Callee, Expansion};
use sage_ir::tokens::{Anchor, SimplePath, inside};
use sage_syntax::{Symbol, sym};

use super::{Collector, Link, Place, Waiting};
use crate::def::{DefFlags, DefInfo, DefKind, Visibility};
use crate::doubt::{Cause, Doubt};
use crate::lookup::{Extent, Resolution, Resolutions, Resolver};
use crate::macros::{
    Definition, Failure, GeneratedItems, Macro, derivable_trait_module, expansion_items, macro_of_callee,
};
use crate::map::{Container, DERIVED_IMPL, Home, Output, Problem};

impl<'db> Collector<'db> {
    /// Expands at once a macro that the textual scope has; any other waits until all that is written has been seen.
    pub(super) fn macro_call(&mut self, place: &Place, def: DefId, item: Item<'db>, link: Link) -> Link {
        let waiting = Waiting { def, item, place: place.clone(), link, gap: None };
        match call_path(item.outline(self.db)).and_then(|path| self.textual.find(self.db, link, path.lone_name()?)) {
            Some(callee) => self.expand_call(&waiting, callee),
            None => self.wait(waiting, true),
        }
    }

    /// Returns the textual scope after the item, unless it must go on waiting.
    pub(super) fn attempt(&mut self, waiting: &Waiting<'db>, is_last_chance: bool) -> Option<Link> {
        let outline = waiting.item.outline(self.db);
        let attributes = Attributes::of(&outline.attributes, self.cfg);
        // A call may wait twice: for its attributes and, once it has been declared, for its own macro.
        let is_declared = self.info(waiting.def).flags.contains(DefFlags::HAS_BODY);
        match call_path(outline).filter(|_| is_declared) {
            Some(path) => match self.find_macro(waiting.place.scope, waiting.link, path, MacroKind::Bang) {
                Ok(callee) => Some(self.expand_call(waiting, callee)),
                Err(failure) if is_last_chance => Some(self.fail_call(waiting, &failure)),
                Err(_) => None,
            },
            None => self.attributed(waiting, &attributes, is_last_chance),
        }
    }

    fn expand_call(&mut self, waiting: &Waiting<'db>, callee: DefId) -> Link {
        let Waiting { def, item, ref place, link, .. } = *waiting;
        let builtin = self.definition(callee).builtin();
        let db = self.db;
        let input = || inside(item.body(db));
        let expanded = match builtin {
            "include" => self.included_path(place, link, input()).map(|path| self.include(place, def, &path, link)),
            "compile_error" => {
                let failure = self.compile_error(place, link, input());
                // Its text may hold a variable's value, or the place of a `line!()`.
                Err(Failure { is_transient: self.reads_outside || failure.is_transient, ..failure })
            }
            "concat" | "env" | "file" | "format_args" | "include_bytes" | "include_str" | "module_path"
            | "option_env" | "stringify" => {
                Err(Failure::error(MacroError::ExpressionAsItem { path: builtin.to_owned() }))
            }
            "global_asm" => {
                // It declares no name, so it leaves no gap.
                if let Err(failure) = self.global_assembly(place, link, input()) {
                    self.fail(waiting, CallKey::OWN, &failure);
                }
                Ok(link)
            }
            "trace_macros" | "log_syntax" => Ok(link),
            _ => self.output(waiting, Output { key: CallKey::OWN, kind: MacroKind::Bang, callee }),
        };
        expanded.unwrap_or_else(|failure| self.fail_call(waiting, &failure))
    }

    fn fail_call(&mut self, waiting: &Waiting<'db>, failure: &Failure) -> Link {
        self.map.gaps.push(waiting.def);
        self.fail(waiting, CallKey::OWN, failure);
        waiting.link
    }

    fn fail(&mut self, waiting: &Waiting<'db>, key: CallKey, failure: &Failure) {
        self.map.is_degraded |= failure.is_transient;
        self.doubt(&waiting.place, failure.doubt());
        let problem = Problem::Call { key, fault: failure.fault.clone(), token: failure.token };
        self.update_extras(waiting.def, |extras| extras.problems.push(problem));
    }

    /// Runs one macro and collects what it gives.
    fn output(&mut self, waiting: &Waiting<'db>, output: Output) -> Result<Link, Failure> {
        let Waiting { def, item, ref place, link, .. } = *waiting;
        self.admit_call(place)?;
        let expansion =
            Expansion::new(self.db, def, CallSite::Item(item), output.key, output.kind, self.callee(output.callee));
        let GeneratedItems { items, rough_size } =
            expansion_items(self.db, expansion).as_ref().map_err(Failure::clone)?;
        self.budget.spend_tokens(*rough_size)?;
        self.update_extras(def, |extras| extras.outputs.push(output));
        let inner = Place { container: Container::Output(def, output.key), depth: place.depth + 1, ..place.clone() };
        Ok(self.items(&inner.generated(), items, link))
    }

    pub(super) fn admit_call(&mut self, place: &Place) -> Result<(), Failure> {
        if place.depth == 0 && !matches!(self.home, Home::Code(_)) {
            self.budget.renew_tokens();
        }
        self.budget.admit_call(place.depth, || super::recursion_limit(self.db, self.krate.id))
    }

    /// Runs the item's first attribute macro, which is handed the derives too. If it has none that runs, declares the
    /// item as written and runs its derives.
    fn attributed(
        &mut self,
        waiting: &Waiting<'db>,
        attributes: &Attributes<'_>,
        is_last_chance: bool,
    ) -> Option<Link> {
        let Waiting { def, item, ref place, link, .. } = *waiting;
        let calls = attributes.calls();
        let resolved = self.resolve_attributes(waiting, &calls);
        if !is_last_chance && resolved.iter().any(|(_, callee)| callee.is_err()) {
            return None;
        }
        let (macros, derives): (Vec<_>, Vec<_>) =
            resolved.into_iter().partition(|(call, _)| call.kind == MacroKind::Attribute);
        let mut failures = Vec::new();
        for (call, callee) in macros {
            match callee.map(|callee| (callee, self.definition(callee).builtin())) {
                // An attribute before it runs first, and its failure counts.
                Ok((_, "test" | "bench" | "test_case")) if !self.krate.has_harness() && failures.is_empty() => {
                    self.deactivate(place, def, item.outline(self.db), attributes, "test".to_owned());
                    return Some(link);
                }
                Ok((_, "test" | "bench" | "test_case")) => self.update(def, |info| info.flags |= DefFlags::TEST),
                Ok((callee, "")) => match self.output(waiting, Output { key: call.key, kind: call.kind, callee }) {
                    Ok(after) => return Some(after),
                    Err(failure) => failures.push((call, failure)),
                },
                Ok((_, "derive")) => failures.push((call, Failure::unknown("`derive` is called by another name"))),
                Ok(_) => {}
                Err(failure) => failures.push((call, failure)),
            }
        }
        let was_declared = calls.iter().all(|call| call.kind == MacroKind::Derive);
        let after = if was_declared { link } else { self.declare(place, def, item, attributes, link) };
        for (call, callee) in derives {
            if let Err(failure) = callee.and_then(|callee| self.derive(waiting, call.key, callee)) {
                failures.push((call, failure));
            }
        }
        for (call, failure) in failures {
            let flag = if call.kind == MacroKind::Derive {
                DefFlags::UNEXPANDED_DERIVE
            } else {
                DefFlags::UNEXPANDED_ATTRIBUTE
            };
            self.update(def, |info| info.flags |= flag);
            self.fail(waiting, call.key, &failure);
        }
        Some(after)
    }

    /// The macro of each call, leaving out the attributes that are helpers of the derives.
    fn resolve_attributes<'t>(
        &mut self,
        waiting: &Waiting<'db>,
        calls: &[AttributeCall<'t>],
    ) -> Vec<(AttributeCall<'t>, Result<DefId, Failure>)> {
        let find = |this: &mut Self, call: &AttributeCall<'t>| {
            (*call, this.find_macro(waiting.place.scope, waiting.link, &SimplePath::of(call.meta.path), call.kind))
        };
        let mut resolved: Vec<_> =
            calls.iter().filter(|call| call.kind == MacroKind::Derive).map(|call| find(self, call)).collect();
        let derives: Vec<Option<&Macro>> =
            resolved.iter().map(|(_, callee)| Some(self.definition(*callee.as_ref().ok()?))).collect();
        for call in calls.iter().filter(|call| call.kind == MacroKind::Attribute) {
            let name = call.meta.name();
            if !derives.iter().flatten().any(|derive| derive.has_helper(name)) {
                // It may be a helper of a derive that could not be found.
                let may_be_helper = name != sym::EMPTY && derives.contains(&None);
                resolved.extend(Some(find(self, call)).filter(|(_, callee)| callee.is_ok() || !may_be_helper));
            }
        }
        resolved
    }

    fn derive(&mut self, waiting: &Waiting<'db>, key: CallKey, callee: DefId) -> Result<(), Failure> {
        let output = Output { key, kind: MacroKind::Derive, callee };
        if !matches!(waiting.item.outline(self.db).kind, ItemKind::Struct | ItemKind::Enum | ItemKind::Union) {
            // The check of its attributes reports that.
            return Ok(());
        }
        let definition = self.definition(callee);
        if !matches!(definition.definition, Definition::Builtin(_)) {
            return self.output(waiting, output).map(drop);
        }
        if derivable_trait_module(definition.builtin()).is_some() {
            self.update_extras(waiting.def, |extras| extras.outputs.push(output));
            let flags = DefFlags::GENERATED | DefFlags::DERIVED | DefFlags::TRAIT_IMPL | DefFlags::HAS_BODY;
            let (parent, container) = (Some(waiting.place.parent), Container::Output(waiting.def, key));
            let info = DefInfo {
                kind: DefKind::Impl,
                name: sym::EMPTY,
                parent,
                visibility: Visibility::Public,
                flags,
                lang: None,
            };
            self.add(container.owner().child(DERIVED_IMPL), info, Some((container, DERIVED_IMPL)), waiting.link);
        }
        Ok(())
    }

    pub(crate) fn callee(&self, def: DefId) -> Callee<'db> {
        match self.macros.get(&def) {
            Some(item) => Callee { def, item: Some(*item) },
            None => crate::items::callee(self.db, self.krate.id, def),
        }
    }

    pub(crate) fn definition(&self, def: DefId) -> &'db Macro {
        macro_of_callee(self.db, self.callee(def))
    }

    /// What each segment of a macro's path means, as far as the collection has got.
    pub(crate) fn macro_path(&self, scope: DefId, link: Link, path: &SimplePath, kind: MacroKind) -> Resolutions {
        let textual = path
            .lone_name()
            .filter(|_| kind == MacroKind::Bang)
            .and_then(|name| self.textual.find(self.db, link, name));
        match textual {
            Some(def) => Resolutions::from_elem(Resolution::public(def), 1),
            None => {
                let lookups = self.notes.as_ref().map(|notes| &notes.lookups);
                lookups.inspect(|lookups| lookups.from.set(Some(scope)));
                let extent = match self.home {
                    Home::Crate if self.is_one_file() => Extent::ModuleFile,
                    Home::Crate => Extent::Crate,
                    _ => Extent::Item,
                };
                Resolver::collecting(self.db, self.krate.id, &self.map, &self.glob_tables, extent)
                    .noting(lookups)
                    .macro_path(scope, path, kind)
            }
        }
    }

    pub(super) fn find_macro(
        &mut self,
        scope: DefId,
        link: Link,
        path: &SimplePath,
        kind: MacroKind,
    ) -> Result<DefId, Failure> {
        if kind == MacroKind::Bang {
            return macro_or_failure(&self.macro_path(scope, link, path, kind), path, kind);
        }
        let key = (scope, path.clone(), kind);
        if let Some(found) = self.found_macros.get(&key) {
            return Ok(*found);
        }
        let found = macro_or_failure(&self.macro_path(scope, link, path, kind), path, kind)?;
        self.found_macros.insert(key, found);
        Ok(found)
    }
}

pub(crate) fn macro_or_failure(outcomes: &Resolutions, path: &SimplePath, kind: MacroKind) -> Result<DefId, Failure> {
    let missing = |error: DiagnosticKind| Failure { cause: Cause::MissingMacro, ..Failure::error(error) };
    let not_found = || missing(MacroError::NotFound { kind, path: path.to_string() }.into());
    let last = match outcomes.last().copied() {
        Some(Resolution::Perhaps(Doubt { cause: Cause::MissingMacro, .. })) | None => Resolution::Missing,
        Some(last) => last,
    };
    match last {
        Resolution::Perhaps(doubt) | Resolution::Blocked(doubt) => {
            let reason = Reason::Name { name: Symbol::new(&path.to_string()), why: doubt.reason };
            Err(Failure { cause: doubt.cause.of_dependents(), ..Failure::of(Fault::Unchecked(reason)) })
        }
        Resolution::Missing if path.segments.len() > 1 || path.anchor != Anchor::Plain && !outcomes.is_empty() => {
            let segment = outcomes.len().saturating_sub(1);
            Err(match path.segments[segment] {
                tool if segment == 0 && is_tool(tool.as_str()) => not_found(),
                name => missing(PathError::MacroPath { name, segment }.into()),
            })
        }
        outcome => outcome.def().ok_or_else(not_found),
    }
}

fn call_path(outline: &sage_ir::item::Outline) -> Option<&SimplePath> {
    if let Detail::MacroCall(path) = &outline.detail { Some(path) } else { None }
}
