//! Macros and rules that no call takes, and macros that are named where they may not be.

use sage_ir::attribute::{Attributes, split_attributes};
use sage_ir::code::{NodeSpan, PathRoot, Shape};
use sage_ir::id::DefId;
use sage_ir::tokens::{inside, span_of};
use sage_resolve::{
    Db, DefFlags, DefKind, Meaning, Visibility, crate_cfg, def_info, fact, header_of, imports_in, item_of,
    matched_rules, out_of_scope_calls,
};
use sage_syntax::{Symbol, Token, TokenKind, trees};

use super::Conditionals;
use super::usage::{Condition, Key};
use crate::Subject;
use crate::lints::levels::inner_attributes;
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Macros {
        Unused { name: Symbol } => UnusedMacros { message("unused macro definition: `{name}`") }
        UnusedRule { name: Symbol, number: usize } => UnusedMacroRules {
            message("rule #{number} of macro `{name}` is never used")
        }
        OutOfScope { name: Symbol } => OutOfScopeMacroCalls {
            message("cannot find macro `{name}` in the current scope")
            note("a module's attributes cannot call the macros that it defines, unless they are imported")
        }
        GeneratedMacroByPath => MacroExpandedMacroExportsAccessedByAbsolutePaths {
            message("macro-expanded `macro_export` macros from the current crate cannot be referred to by absolute paths")
        }
    }
}

pub(super) fn check(Subject { db, def, code, .. }: Subject<'_>, found: &mut Conditionals<'_, '_>) {
    generated_macros_by_path(db, def, found.reporter);
    let info = def_info(db, def);
    if info.kind == DefKind::Module {
        calls_out_of_scope(db, def, split_attributes(header_of(db, def), false).0, found.reporter);
        calls_out_of_scope(db, def, inner_attributes(db, def), found.reporter);
    }
    if !matches!(info.kind, DefKind::Macro(_))
        || info.visibility == Visibility::Public
        || info.name.as_str().starts_with('_')
    {
        return;
    }
    let (name, by_name) = (info.name, Key::of_macro_name(info.name));
    let finding = Finding::new(Macros::Unused { name }, code.name.map_or(code.head, |it| it.span));
    found.add(finding, Condition::Unmarked(vec![def.into(), by_name]));
    if !found.reporter.wants(Lint::UnusedMacroRules) {
        return;
    }
    let rules = item_of(db, def).map(|item| inside(item.body(db))).unwrap_or_default();
    let groups: Vec<&[Token]> =
        trees(rules).map(|(_, tree)| tree).filter(|tree| matches!(tree[0].kind, TokenKind::Open(_))).collect();
    for (position, [pattern, template]) in groups.as_chunks().0.iter().enumerate() {
        // Such a rule is there to refuse a call.
        if !template.iter().any(|token| token.ident().is_some_and(|word| word.as_str() == "compile_error")) {
            let finding = Finding::new(
                Macros::UnusedRule { name, number: position + 1 },
                NodeSpan { expansion: None, range: span_of(pattern) },
            );
            found.add(finding, Condition::Spare(def.into(), vec![Key::of_rule(def, position), by_name]));
        }
    }
}

/// The marks of the rules that an item's calls of a macro take. Those calls are matched again, so only where it counts.
pub(super) fn rules_taken(db: &dyn Db, def: DefId, callee: DefId) -> impl Iterator<Item = Key> {
    let positions = if *are_rules_linted(db, callee) { matched_rules(db, def, callee) } else { Vec::new() };
    positions.into_iter().map(move |position| Key::of_rule(callee, position))
}

fact! {
    about("the lint levels of {}", def);
    fn are_rules_linted(db, def) -> bool {
        Reporter::of_def(db, def).wants(Lint::UnusedMacroRules)
    }
}

pub(super) fn generated_macros_by_path(db: &dyn Db, def: DefId, reporter: &Reporter<'_>) {
    let (resolved, root) = (sage_resolve::resolved_body(db, def), DefId::root(def.krate));
    let code = &resolved.code;
    let imported = if let Shape::Imports(leaves) = &code.shape { &leaves[..] } else { &[] };
    for id in code.macro_calls.iter().map(|(_, call)| call.path).chain(imported.iter().map(|leaf| leaf.path)) {
        let (path, resolution) = (&code[id], resolved.path(id));
        let is_at_root = match resolution.segments[..] {
            [.., Meaning::Def(module), _] => module == root,
            _ => path.root == PathRoot::Crate(def.krate),
        };
        let is_generated = |callee: &DefId| {
            let info = def_info(db, *callee);
            let name = path.segments.last().map(|last| last.name.symbol);
            matches!(info.kind, DefKind::Macro(_))
                && info.flags.contains(DefFlags::GENERATED)
                && name == Some(info.name)
                && imports_in(db, root, info.name, *callee).is_empty()
        };
        let named =
            resolution.segments.last().and_then(|last| last.def()).into_iter().chain(resolution.also.iter().copied());
        if is_at_root && named.filter(|callee| callee.krate == def.krate).any(|callee| is_generated(&callee)) {
            reporter.report(Finding::new(Macros::GeneratedMacroByPath, path.span));
        }
    }
}

pub(super) fn calls_out_of_scope(db: &dyn Db, module: DefId, attributes: &[Token], reporter: &Reporter<'_>) {
    let attributes = Attributes::of(attributes, crate_cfg(db, module.krate));
    for token in out_of_scope_calls(db, module, &attributes.0) {
        let span = NodeSpan { expansion: None, range: span_of(std::slice::from_ref(token)) };
        token.ident().into_iter().for_each(|name| reporter.report(Finding::new(Macros::OutOfScope { name }, span)));
    }
}
