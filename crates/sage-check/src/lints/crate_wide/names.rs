//! Crates and prefixes of paths that are not needed, and a crate that may not be re-exported.

use sage_ir::attribute::{Attributes, split_attributes};
use sage_ir::code::{NodeSpan, PathId, PathRoot, Shape};
use sage_ir::diagnostic::Edit;
use sage_ir::id::{CrateId, DefId};
use sage_ir::tokens::span_of;
use sage_resolve::{
    Db, DefKind, ImportKey, Lookup, Meaning, Namespace, Visibility, crate_cfg, def_info, header_of, imports_from,
    lookup_in, lookup_lexical, scope_defs, scope_of,
};
use sage_syntax::{Edition, Symbol, sym};

use super::Conditionals;
use super::usage::{Condition, Key};
use crate::Subject;
use crate::lints::levels::{crate_has_attribute, inner_attributes};
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Names {
        UnusedMacroUse => UnusedImports { message("unused `#[macro_use]` import") }
        MacroUse => MacroUseExternCrate {
            message("applying the `#[macro_use]` attribute to an `extern crate` item is deprecated")
        }
        UnusedExternCrate => UnusedExternCrates { message("unused extern crate") fix(MachineApplicable, "remove it") }
        NeedlessExternCrate => UnusedExternCrates { message("`extern crate` is not idiomatic in the new edition") }
        UnusedDependency { name: Symbol, krate: Symbol } => UnusedCrateDependencies {
            message("extern crate `{name}` is unused in crate `{krate}`")
        }
        Qualification => UnusedQualifications {
            message("unnecessary qualification")
            fix(MachineApplicable, "remove the unnecessary path segments")
        }
        PrivateExternCrate { name: Symbol } => PubUseOfPrivateExternCrate {
            message("extern crate `{name}` is private and cannot be re-exported")
        }
    }
}

pub(super) fn check(subject: Subject<'_>, found: &mut Conditionals<'_, '_>) {
    let Subject { db, def, code, .. } = subject;
    match def_info(db, def).kind {
        DefKind::ExternCrate => extern_crate(subject, found),
        DefKind::Use => private_extern_crates(subject, found.reporter),
        _ if found.reporter.wants(Lint::UnusedQualifications) => {
            let of_macros: rustc_hash::FxHashSet<PathId> = code.macro_calls.iter().map(|(_, call)| call.path).collect();
            code.paths
                .iter()
                .filter(|(id, _)| !of_macros.contains(id))
                .for_each(|(id, _)| qualification(subject, id, found));
        }
        _ => {}
    }
}

pub(super) fn check_root(db: &dyn Db, root: DefId, start: NodeSpan, found: &mut Conditionals<'_, '_>) {
    let krate = &db.graph()[root.krate];
    for dependency in krate.dependencies.iter().filter(|it| !db.graph()[it.krate].is_std()) {
        let finding = Finding::new(Names::UnusedDependency { name: dependency.name, krate: krate.name }, start);
        found.add(finding, Condition::Unmarked(vec![Key::of_crate(dependency.krate)]));
    }
}

fn extern_crate(Subject { db, def, code, resolved, .. }: Subject<'_>, found: &mut Conditionals<'_, '_>) {
    let Shape::Imports(leaves) = &code.shape else { return };
    let Some((leaf, written)) = leaves.first().and_then(|it| Some((it, code[it.path].segments.first()?.name.symbol)))
    else {
        return;
    };
    let Some(krate) = resolved.path(leaf.path).segments.last().and_then(|last| last.def()).map(|root| root.krate)
    else {
        return;
    };
    let (header, name) = (header_of(db, def), leaf.alias.map_or(written, |alias| alias.symbol));
    let attributes = Attributes::of(header, crate_cfg(db, def.krate));
    let (own, macros) =
        (ImportKey::of_extern_crate(resolved.scope, name).into(), ImportKey::of_macro_use(krate).into());
    if let Some(meta) = attributes.get("macro_use") {
        let span = sage_ir::attribute::each_attribute(header).map(span_of).find(|it| it.contains(meta.tokens[0].start));
        let span = NodeSpan {
            expansion: None,
            range: span.filter(|_| meta.arguments().is_empty()).unwrap_or(span_of(meta.arguments())),
        };
        found.add(Finding::new(Names::UnusedMacroUse, span), Condition::Unmarked(vec![macros]));
        return found.add(Finding::new(Names::MacroUse, span), Condition::Marked(vec![macros]));
    }
    if !found.reporter.wants(Lint::UnusedExternCrates) {
        return;
    }
    let may_go =
        def_info(db, def).visibility != Visibility::Public && !name.as_str().starts_with('_') && !has_hooks(db, krate);
    if may_go {
        let removal = Edit::replace(NodeSpan { expansion: None, range: span_of(header) }, "");
        found
            .add(Finding::new(Names::UnusedExternCrate, code.head).with_fix([removal]), Condition::Unmarked(vec![own]));
    }
    let user = &db.graph()[def.krate];
    let is_implied_std = || name == sym::STD && !*crate_has_attribute(db, def.krate, "no_std".into());
    if user.edition >= Edition::E2018
        && split_attributes(header, false).0.is_empty()
        && leaf.alias.is_none()
        && has_preludes(db, def)
        && user.dependency(name).is_some_and(|dependency| dependency.in_prelude || is_implied_std())
    {
        found.add(
            Finding::new(Names::NeedlessExternCrate, code.head),
            Condition::Marked(Vec::from_iter(may_go.then_some(own))),
        );
    }
}

fn has_preludes(db: &dyn Db, def: DefId) -> bool {
    let owners = std::iter::successors(Some(def), |def| def_info(db, *def).parent);
    let mut attributes = owners.filter(|owner| def_info(db, *owner).kind == DefKind::Module).flat_map(|module| {
        [header_of(db, module), inner_attributes(db, module), sage_resolve::preamble_of(db, module)]
    });
    !attributes.any(|tokens| Attributes::of(tokens, crate_cfg(db, def.krate)).has("no_implicit_prelude"))
}

/// Whether linking the crate has an effect of its own: it has a panic handler or an allocator.
fn has_hooks(db: &dyn Db, krate: CrateId) -> bool {
    if db.graph()[krate].is_std() {
        return db.graph()[krate].name == sym::STD;
    }
    let candidates = scope_defs(db, DefId::root(krate)).into_iter();
    candidates.filter(|def| matches!(def_info(db, *def).kind, DefKind::Function | DefKind::Static)).any(|def| {
        let attributes = Attributes::of(header_of(db, def), crate_cfg(db, krate));
        attributes.has("panic_handler") || attributes.has("global_allocator")
    })
}

/// A later segment may mean the same by itself. An import that only the shorter path would use does not count.
fn qualification(Subject { db, code, resolved, .. }: Subject<'_>, id: PathId, found: &mut Conditionals<'_, '_>) {
    let (path, meanings) = (&code[id], &resolved.path(id).segments);
    if meanings.len() < 2 || path.root != PathRoot::Plain || found.reporter.is_from_macro(path.span) {
        return;
    }
    let end = path
        .segments
        .iter()
        .position(|segment| segment.args.is_some())
        .map_or(meanings.len(), |at| meanings.len().min(at + 1));
    let scope = scope_of(resolved, &path.segments[0].name);
    for position in (1..end).rev() {
        let (name, Meaning::Def(def)) = (path.segments[position].name, meanings[position]) else { continue };
        let is_value = matches!(def_info(db, def).kind, DefKind::Function | DefKind::Const | DefKind::Static);
        let namespace = if is_value { Namespace::Value } else { Namespace::Type };
        let is_generic = || code.generics.parameters.iter().any(|it| it.name.symbol == name.symbol);
        let is_variable = || {
            code.pats.iter().any(|(_, it)| matches!(it.kind, sage_ir::code::PatKind::Ident { name: other, .. } if other.symbol == name.symbol))
        };
        if matches!(lookup_lexical(db, scope, name.symbol, namespace), Lookup::Found(it) if it.meaning == Meaning::Def(def))
            && !is_generic()
            && !(is_value && is_variable())
        {
            let prefix = NodeSpan { range: (path.span.range.start..name.span.range.start).into(), ..path.span };
            let imports = imports_from(db, scope, name.symbol, def).iter().take(1).copied().map(Key::from).collect();
            return found.add(
                Finding::new(Names::Qualification, path.span).with_fix([Edit::replace(prefix, "")]),
                Condition::Marked(imports),
            );
        }
    }
}

fn private_extern_crates(Subject { db, def, code, resolved, .. }: Subject<'_>, reporter: &Reporter<'_>) {
    let Shape::Imports(leaves) = &code.shape else { return };
    for leaf in leaves.iter().filter(|leaf| !leaf.is_glob && def_info(db, def).visibility == Visibility::Public) {
        let Some(name) = code[leaf.path].segments.last().map(|last| last.name) else { continue };
        let module = match resolved.path(leaf.path).segments[..] {
            [.., Meaning::Def(module), Meaning::Def(named)] if named.is_root() => module,
            [Meaning::Def(named)] if named.is_root() && name.edition == Edition::E2015 => DefId::root(def.krate),
            [Meaning::Def(named)] if named.is_root() && code[leaf.path].root == PathRoot::Plain => resolved.scope,
            _ => continue,
        };
        if matches!(lookup_in(db, module, name.symbol, Namespace::Type), Lookup::Found(it) if it.visibility != Visibility::Public)
        {
            reporter.report(Finding::new(Names::PrivateExternCrate { name: name.symbol }, leaf.span));
        }
    }
}
