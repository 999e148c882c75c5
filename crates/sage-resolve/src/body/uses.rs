//! The imports and the macros that an item's code uses.

use rustc_hash::FxHashSet;
use sage_ir::attribute::split_attributes;
use sage_ir::code::{Name, PatKind, PathId, PathRoot};
use sage_ir::id::{CrateId, DefId};
use sage_ir::tokens::{SimplePath, inside};
use sage_syntax::{Edition, Symbol, Token, sym};

use super::{expanded, resolved_body};
use crate::def::{DefKind, Namespace};
use crate::facts::entry;
use crate::lookup::{ImportKey, imports_from, imports_in, name_from, textual_macro};
use crate::macros::macro_of;
use crate::{Db, Meaning, Resolved, def_info, header_of, item_of};

/// The built-in macros that expand the macros in their arguments, which leaves no trace of those in the code.
const EAGER: [&str; 8] =
    ["concat", "env", "option_env", "include", "include_str", "include_bytes", "compile_error", "global_asm"];

/// With repeats.
#[derive(Default)]
pub struct NameUses {
    pub imports: Vec<ImportKey>,
    /// Those of the crates that can change.
    pub macros: Vec<DefId>,
    /// Those whose root a path names.
    pub crates: Vec<CrateId>,
    /// Macros that are known only by name: any of that name may be meant.
    pub macro_names: FxHashSet<Symbol>,
}

/// Those of the item's paths, of the constants in its patterns, and of the values of its attributes.
pub fn name_uses(db: &dyn Db, def: DefId) -> NameUses {
    let (resolved, mut uses) = (resolved_body(db, def), NameUses::default());
    let (code, is_import) = (&resolved.code, matches!(def_info(db, def).kind, DefKind::Use | DefKind::ExternCrate));
    let mut is_textual = vec![false; code.paths.len()];
    for (_, call) in code.macro_calls.iter() {
        let Some(callee) = resolved.path(call.path).segments.last().and_then(|last| last.def()) else { continue };
        if db.can_change(callee.krate) {
            uses.macros.push(callee);
        }
        if callee.krate == def.krate {
            is_textual[call.path.index()] = code[call.path].root == PathRoot::Plain
                && matches!(&code[call.path].segments[..], [only] if textual(db, def, only.name.symbol) == Some(callee));
        }
    }
    let first_segments = code.paths.iter().filter_map(|(id, _)| resolved.path(id).segments.first()?.def());
    uses.crates.extend(first_segments.filter(|first| first.is_root()).map(|root| root.krate));
    if !is_import {
        let mut seen = FxHashSet::default();
        for (id, _) in code.paths.iter().filter(|(id, _)| !is_textual[id.index()]) {
            steps(db, resolved, id, false)
                .filter(|step| seen.insert(*step))
                .for_each(|step| uses.imports.extend(step.imports(db)));
        }
    }
    for (id, meaning) in &resolved.bindings {
        if let (Some(constant), PatKind::Ident { name, .. }) = (meaning.def(), &code[*id].kind) {
            let step = Step { start: Start::Lexical(scope_of(resolved, name)), name: name.symbol, def: constant };
            uses.imports.extend(step.imports(db));
        }
    }
    let is_eager = |callee: DefId| {
        db.graph()[callee.krate].is_std()
            && EAGER.contains(&def_info(db, callee).name.as_str())
            && !macro_of(db, callee).builtin().is_empty()
    };
    for trace in expanded(db, def).calls.iter().filter(|trace| trace.input.iter().any(|token| token.is_punct(b'!'))) {
        if trace.callee().is_some_and(is_eager) {
            uses.add_calls_in(db, def, resolved.scope, &trace.input);
        }
    }
    uses.add_calls_in(db, def, resolved.scope, &expanded(db, def).templates);
    let callees = code.macro_calls.iter().filter_map(|(_, call)| resolved.path(call.path).segments.last()?.def());
    if def_info(db, def).kind == DefKind::MacroCall && callees.take(1).any(is_eager) {
        uses.add_calls_in(db, def, resolved.scope, item_of(db, def).map_or(&[], |item| item.body(db)));
    }
    uses.add_calls_in(db, def, resolved.scope, split_attributes(header_of(db, def), false).0);
    code.annotated.iter().for_each(|part| uses.add_calls_in(db, def, resolved.scope, &part.attributes));
    uses
}

/// The position of the rule that each of the item's calls of one macro takes.
pub fn matched_rules(db: &dyn Db, def: DefId, callee: DefId) -> Vec<usize> {
    let Some(rules) = &macro_of(db, callee).rules else { return Vec::new() };
    let in_code = expanded(db, def).calls.iter().filter(|trace| trace.callee() == Some(callee));
    let is_own_call = entry(db, def).extras().outputs.iter().any(|output| output.callee == callee);
    let own = item_of(db, def).filter(|_| is_own_call).map(|item| inside(item.body(db)));
    in_code.map(|trace| &*trace.input).chain(own).filter_map(|input| rules.matching_rule(input)).collect()
}

/// The imports that one path comes through, and among them those that its last segment does.
pub fn path_imports(db: &dyn Db, resolved: &Resolved, id: PathId, is_import: bool) -> (Vec<ImportKey>, Vec<ImportKey>) {
    let mut steps: Vec<Step> = steps(db, resolved, id, is_import).collect();
    let last = steps.pop();
    let others = last.iter().flat_map(|last| resolved.path(id).also.iter().map(|def| Step { def: *def, ..*last }));
    let of_last: Vec<ImportKey> = last.into_iter().chain(others).flat_map(|step| step.imports(db)).copied().collect();
    (steps.iter().flat_map(|step| step.imports(db)).chain(&of_last).copied().collect(), of_last)
}

/// The module or block in which a lone name of the code is looked up.
pub fn scope_of(resolved: &Resolved, name: &Name) -> DefId {
    resolved.inner_scopes.get(&name.span).copied().unwrap_or(resolved.scope)
}

impl NameUses {
    /// Adds each `name!` among tokens that are expanded without a trace, and what those macros may call in turn.
    pub fn add_calls_in(&mut self, db: &dyn Db, item: DefId, scope: DefId, tokens: &[Token]) {
        let mut pending = vec![tokens];
        while let Some(tokens) = pending.pop() {
            for (index, pair) in tokens.windows(2).enumerate().filter(|(_, pair)| pair[1].is_punct(b'!')) {
                let Some(name) = pair[0].ident().filter(|name| self.macro_names.insert(*name)) else { continue };
                let is_part = |token: &&Token| token.is_punct(b':') || token.ident().is_some();
                let start = index - tokens[..index].iter().rev().take_while(is_part).count();
                let path = SimplePath::of(&tokens[start..=index]);
                let mut callee = textual(db, item, name);
                let is_textual = callee.is_some() && path.lone_name().is_some();
                let steps = [(path.segments[0], Namespace::Type), (name, Namespace::Macro)];
                for (name, namespace) in steps.into_iter().filter(|_| !is_textual) {
                    if let Some(def) = name_from(db, scope, name, namespace).def() {
                        self.imports.extend(imports_from(db, scope, name, def));
                        if def.is_root() {
                            self.crates.push(def.krate);
                        }
                        callee = callee.or((namespace == Namespace::Macro).then_some(def));
                    }
                }
                let rules = callee.filter(|callee| callee.krate == item.krate).and_then(|callee| item_of(db, callee));
                pending.extend(rules.map(|rules| rules.body(db)));
            }
        }
    }
}

pub(super) fn textual(db: &dyn Db, item: DefId, name: Symbol) -> Option<DefId> {
    textual_macro(db, entry(db, item).macro_scope?, name)
}

/// One segment of a path, with what it means.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
struct Step {
    start: Start,
    name: Symbol,
    def: DefId,
}

#[derive(Copy, Clone, PartialEq, Eq, Hash)]
enum Start {
    Lexical(DefId),
    Module(DefId),
}

/// Only those that an import of the path's own crate may have a part in.
fn steps(db: &dyn Db, resolved: &Resolved, id: PathId, is_import: bool) -> impl Iterator<Item = Step> {
    let (path, root) = (&resolved.code[id], DefId::root(resolved.scope.krate));
    let mut start = path.segments.first().map(|first| match path.root {
        PathRoot::Crate(krate) => Start::Module(DefId::root(krate)),
        PathRoot::Global => Start::Module(root),
        _ if is_import && first.name.edition == Edition::E2015 => Start::Module(root),
        _ => Start::Lexical(scope_of(resolved, &first.name)),
    });
    path.segments.iter().zip(&resolved.path(id).segments).filter_map(move |(segment, meaning)| {
        let (name, def) = (segment.name.symbol, meaning.def());
        let start = std::mem::replace(&mut start, def.map(Start::Module))?;
        // After `use std::str`, the type `str` is found by way of that import.
        let def = match (meaning, start) {
            (Meaning::Primitive(_), Start::Lexical(scope)) => name_from(db, scope, name, Namespace::Type).def(),
            _ => def,
        };
        let is_foreign = matches!(start, Start::Module(module) if module.krate != root.krate);
        let is_keyword = matches!(name, sym::SELF | sym::SUPER | sym::CRATE);
        (!is_foreign && !is_keyword).then_some(Step { start, name, def: def? })
    })
}

impl Step {
    fn imports(self, db: &dyn Db) -> &[ImportKey] {
        let Step { start: Start::Lexical(scope) | Start::Module(scope), name, def } = self;
        // Most names of the crate's own are declared just where they are looked for, which needs no query.
        if def.krate == scope.krate && !def.is_root() {
            let info = def_info(db, def);
            if info.parent == Some(scope) && info.name == name && !matches!(info.kind, DefKind::Macro(_)) {
                return &[];
            }
        }
        match self.start {
            Start::Lexical(_) => imports_from(db, scope, name, def),
            Start::Module(_) => imports_in(db, scope, name, def),
        }
    }
}
