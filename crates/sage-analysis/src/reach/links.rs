//! What one item's own code leads to.

use sage_ir::code::{ExprKind, Literal};
use sage_ir::graph::TargetKind;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info, item_of, item_span, members, nested_defs, resolved_body, written};
use sage_syntax::Symbol;

use super::doctests::{self, Words};
use crate::names::entity::Entity;
use crate::names::meaning::meaning;
use crate::names::occurrence::occurrences;

/// Names by which a test starts one of the workspace's programs.
const STARTING_WORDS: [&str; 4] = ["cargo_bin", "cargo_bin_cmd", "current_exe", "CARGO_BIN_EXE"];

/// Crates through which a test compiles or runs code that Sage does not see.
const COMPILING_CRATES: [&str; 6] = ["trybuild", "compiletest_rs", "ui_test", "macrotest", "trycmd", "escargot"];

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Item(DefId),
    /// The doctests of an item.
    Examples(DefId),
    /// Everything of this name, for a use that could not be resolved.
    Name(Symbol),
    /// The `main` of every binary and example.
    Binaries,
    /// Code that Sage cannot see.
    Anything,
}

/// The links that need no table of the whole workspace.
pub(super) fn own_links(db: &dyn Db, node: Node) -> Vec<Node> {
    let mut links = match node {
        Node::Item(def) => item_links(db, def),
        Node::Examples(def) => match doctests::words(db, def) {
            Some(Words::These(words)) => words.into_iter().map(Node::Name).collect(),
            _ => vec![Node::Anything],
        },
        Node::Name(name) if STARTING_WORDS.contains(&name.as_str()) => vec![Node::Binaries],
        _ => Vec::new(),
    };
    links.retain(|link| !matches!(link, Node::Item(def) if !db.graph()[def.krate].is_editable()));
    crate::answer::distinct_by(links, |link| *link)
}

fn item_links(db: &dyn Db, def: DefId) -> Vec<Node> {
    let info = def_info(db, def);
    let holder =
        info.parent.filter(|it| matches!(def_info(db, *it).kind, DefKind::Impl | DefKind::Trait | DefKind::Enum));
    let mut links: Vec<Node> = holder.map(Node::Item).into_iter().collect();
    // A built-in derive calls only the same trait of the fields' types, to which its type leads already.
    let is_derived = |def: DefId| def_info(db, def).flags.contains(DefFlags::DERIVED);
    if matches!(info.kind, DefKind::Module | DefKind::Variant(_)) || is_derived(def) || holder.is_some_and(is_derived) {
        return links;
    }
    if info.flags.contains(DefFlags::FOREIGN) {
        links.push(Node::Name(info.name));
    }
    if info.flags.contains(DefFlags::GENERATED) {
        let steps = item_span(db, def).and_then(|span| written(db, span)).map(|it| it.generated).unwrap_or_default();
        links.extend(steps.iter().map(|step| Node::Item(step.macro_def)));
    }
    for occurrence in occurrences(db, def) {
        match meaning(db, occurrence) {
            Ok(meanings) => meanings.into_iter().for_each(|entity| add_entity(db, def, entity, &mut links)),
            Err(_) => links.push(Node::Name(occurrence.name.symbol)),
        }
    }
    let code = &resolved_body(db, def).code;
    if code.macro_calls.iter().any(|(_, call)| call.failure.is_some()) {
        links.push(Node::Anything);
    }
    let names_binary = |expr: &sage_ir::code::Expr| matches!(expr.kind, ExprKind::Literal(Literal::Token(_, text)) if text.as_str().contains("CARGO_BIN_EXE"));
    let body = item_of(db, def).filter(|item| item.outline(db).kind.has_code()).map(|item| item.body(db));
    let spells_binary = body.unwrap_or_default().iter().any(|token| token.symbol().as_str().contains("CARGO_BIN_EXE"));
    if spells_binary || code.exprs.iter().any(|(_, expr)| names_binary(expr)) {
        links.push(Node::Binaries);
    }
    // An impl inside a body is in no table, so whatever runs the body may run its members.
    if matches!(info.kind, DefKind::Function | DefKind::Const | DefKind::Static) {
        let mut inner = nested_defs(db, def);
        while let Some(nested) = inner.pop() {
            match def_info(db, nested).kind {
                DefKind::Impl => links.extend(members(db, nested).list.iter().map(|member| Node::Item(member.def))),
                DefKind::Function | DefKind::Trait => {}
                _ => inner.extend(nested_defs(db, nested)),
            }
        }
    }
    links
}

fn add_entity(db: &dyn Db, user: DefId, entity: Entity, links: &mut Vec<Node>) {
    let (Entity::Def(def) | Entity::Field { owner: def, .. }) = entity else { return };
    let krate = &db.graph()[def.krate];
    if krate.is_editable() {
        links.extend((def_info(db, def).kind != DefKind::Module).then_some(Node::Item(def)));
    } else if COMPILING_CRATES.contains(&krate.name.as_str()) {
        links.push(Node::Anything);
    } else {
        let (name, caller) = (def_info(db, def).name.as_str(), &db.graph()[user.krate]);
        // Only an integration test can count on the binaries being built.
        let starts_process = name == "Command" && caller.kind == TargetKind::Test;
        let is_test_code = caller.is_test || caller.package.contains("test");
        if starts_process || is_test_code && STARTING_WORDS.contains(&name) {
            links.push(Node::Binaries);
        }
    }
}
