//! What one item leads to: by its own code, and by what it is declared to be.

use sage_ir::attribute::Attributes;
use sage_ir::code::{ExprKind, Literal};
use sage_ir::graph::TargetKind;
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefFlags, DefKind, crate_cfg, def_info, derived_impl, generating_macros, item_of, members, nested_defs,
    proc_macro_for, resolved_body,
};
use sage_syntax::Symbol;
use sage_types::{Head, Ty, declared_type, implemented_trait};
use serde::{Deserialize, Serialize};

use crate::answer::distinct_by;
use crate::names::entity::Entity;
use crate::names::occurrence::{Role, occurrences};
use crate::uses::stored::{ItemUses, Used};
use crate::uses::subject::declared_in_trait;

/// Names by which a test starts one of the workspace's programs.
pub(super) const STARTING_WORDS: [&str; 4] = ["cargo_bin", "cargo_bin_cmd", "current_exe", "CARGO_BIN_EXE"];

/// Crates through which a test compiles or runs code that Sage does not see.
const COMPILING_CRATES: [&str; 6] = ["trybuild", "compiletest_rs", "ui_test", "macrotest", "trycmd", "escargot"];

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

#[derive(Copy, Clone, Serialize, Deserialize)]
pub(super) struct Link<N> {
    pub to: N,
    /// The link counts only once this type has been reached too.
    pub needs: Option<N>,
}

pub(super) fn item_links(db: &dyn Db, def: DefId, uses: &ItemUses) -> Vec<Node> {
    let mut links = own_links(db, def, uses);
    links.retain(|link| !matches!(link, Node::Item(def) if !db.graph()[def.krate].is_editable()));
    distinct_by(links, |link| *link)
}

/// A built-in derive calls only the same trait of the fields' types, to which its type leads. So the type stands for it.
pub(super) fn standing_for(db: &dyn Db, def: DefId) -> DefId {
    let derived = [Some(def), def_info(db, def).parent].into_iter().flatten().find_map(|it| derived_impl(db, it));
    derived.map_or(def, |(_, ty)| ty)
}

fn own_links(db: &dyn Db, def: DefId, uses: &ItemUses) -> Vec<Node> {
    let info = def_info(db, def);
    let holder =
        info.parent.filter(|it| matches!(def_info(db, *it).kind, DefKind::Impl | DefKind::Trait | DefKind::Enum));
    let mut links: Vec<Node> = holder.map(Node::Item).into_iter().collect();
    if matches!(info.kind, DefKind::Module | DefKind::Variant(_) | DefKind::MacroCall) {
        return links;
    }
    if info.flags.contains(DefFlags::FOREIGN) {
        links.push(Node::Name(info.name));
    }
    links.extend(generating_macros(db, def).into_iter().map(Node::Item));
    for used in &uses.targets {
        match *used {
            Used::Item(used) | Used::Field { owner: used, .. } => add_used(db, def, used, &mut links),
            Used::Unresolved(name) => links.push(Node::Name(name)),
        }
    }
    if uses.has_failed_call {
        links.push(Node::Anything);
    }
    let code = &resolved_body(db, def).code;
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

fn add_used(db: &dyn Db, user: DefId, def: DefId, links: &mut Vec<Node>) {
    let krate = &db.graph()[def.krate];
    if krate.is_editable() {
        if def_info(db, def).kind != DefKind::Module {
            links.push(Node::Item(standing_for(db, def)));
        }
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

/// The links to an item, or to an impl's members, that no code shows.
pub(super) fn implied_links(db: &dyn Db, def: DefId) -> Vec<(Node, Link<Node>)> {
    let (info, to) = (def_info(db, def), Node::Item(def));
    let is_program = matches!(db.graph()[def.krate].kind, TargetKind::Binary | TargetKind::Example);
    if let Some(exported) = proc_macro_for(db, def) {
        return vec![(Node::Name(def_info(db, exported).name), Link { to: Node::Anything, needs: None })];
    }
    match info.kind {
        DefKind::Module | DefKind::MacroCall => Vec::new(),
        DefKind::Impl => impl_links(db, def),
        DefKind::Use => {
            let aliases = occurrences(db, def).into_iter().filter(|it| matches!(it.role, Role::Alias(_)));
            aliases.map(|alias| (Node::Name(alias.name.symbol), Link { to, needs: None })).collect()
        }
        _ if is_program && is_main(db, def) => vec![(Node::Binaries, Link { to, needs: None })],
        _ => vec![(Node::Name(info.name), Link { to, needs: info.parent.and_then(|it| type_of_holder(db, it)) })],
    }
}

fn impl_links(db: &dyn Db, def: DefId) -> Vec<(Node, Link<Node>)> {
    let Some(header) = *implemented_trait(db, def) else { return Vec::new() };
    let (own, needs, mut links) = (&members(db, def).list, type_of_holder(db, def), Vec::new());
    let is_foreign = header.definition().is_none_or(|of_trait| !db.graph()[of_trait.krate].is_editable());
    // By the orphan rule, an impl of a foreign trait names a type of its own crate.
    let mut local_types = Vec::new();
    add_definitions(header, &mut |def| {
        if db.graph()[def.krate].is_editable() {
            local_types.push(def);
        }
    });
    for to in own.iter().filter(|_| is_foreign).map(|member| member.def).chain([def]).map(Node::Item) {
        links.extend(local_types.iter().map(|from| (Node::Item(*from), Link { to, needs })));
    }
    for member in own.iter().filter(|_| !is_foreign) {
        let declared = declared_in_trait(db, Entity::Def(member.def)).and_then(Entity::item);
        links.extend(declared.map(|from| (Node::Item(from), Link { to: Node::Item(member.def), needs })));
    }
    links
}

pub(super) fn is_main(db: &dyn Db, def: DefId) -> bool {
    let info = def_info(db, def);
    info.kind == DefKind::Function && info.name.as_str() == "main"
}

/// The struct, enum or union of the workspace that an impl is for.
fn type_of_holder(db: &dyn Db, holder: DefId) -> Option<Node> {
    if def_info(db, holder).kind != DefKind::Impl {
        return None;
    }
    match declared_type(db, holder).without_references().head() {
        Head::Adt(def) if db.graph()[def.krate].is_editable() => Some(Node::Item(def)),
        _ => None,
    }
}

fn add_definitions(ty: Ty, add: &mut dyn FnMut(DefId)) {
    if let Head::Adt(def) | Head::Implements(def) = ty.head() {
        add(def);
    }
    ty.arguments().iter().for_each(|argument| add_definitions(*argument, add));
}

pub(super) fn is_ambient(db: &dyn Db, def: DefId) -> bool {
    let item = (def_info(db, def).kind == DefKind::Static).then(|| item_of(db, def)).flatten();
    item.is_some_and(|item| {
        let attributes = Attributes::of(item.header(db), crate_cfg(db, def.krate));
        ["global_allocator", "used", "link_section"].iter().any(|name| attributes.has(name))
    })
}
