//! The dependencies that a move to another crate makes necessary.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use sage_ir::graph::{Crate, CrateGraph, CrateOrigin, Dependency, TargetKind};
use sage_ir::id::CrateId;
use sage_resolve::relative;
use sage_syntax::Symbol;
use sage_workspace::{NewDependency, Variation};

use super::Move;
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::edit::draft::Draft;
use crate::edit::format::hunks;
use crate::lines::BYTE_ORDER_MARK;
use crate::traced::TracedText;

#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Want {
    pub user: CrateId,
    pub used: CrateId,
    /// What code is to call it.
    pub name: Symbol,
    /// Something that the user needs of it.
    pub reason: Symbol,
}

/// The workspace with them, and the edits of its manifests.
pub(super) fn added(context: Context<'_>, whole: &Move, wants: &BTreeSet<Want>) -> Outcome<(Variation, Draft)> {
    let mut graph = context.db.graph().clone();
    let mut by_package = BTreeMap::<(&Path, Symbol), (&str, Want)>::new();
    for want in wants {
        library_of(context, *want)?;
        let user = context.db.graph().crates.get(&want.user).filter(|user| user.origin == CrateOrigin::Member);
        let user = user.ok_or_else(|| {
            Miss::none(format!("code outside the workspace's members would lose sight of `{}`", want.reason))
        })?;
        let known = by_package.entry((&user.folder, want.name)).or_insert((table_of(user), *want));
        if table_of(user) == "dependencies" {
            *known = ("dependencies", *want);
        }
    }
    let (mut variation, mut manifests) = (Variation::default(), BTreeMap::<Arc<Path>, (TracedText, String)>::new());
    for ((folder, name), (table, want)) in by_package {
        let (user, used) = (&context.db.graph()[want.user], library_of(context, want)?);
        let refuse = |why: &str| {
            Miss::none(format!(
                "`{}` would have to depend on `{}`, for `{}`, and {why}",
                user.package, used.package, want.reason
            ))
        };
        if table != "dev-dependencies" && depends_on(&graph, used, folder) {
            return Err(refuse("that would make a cycle between crates"));
        }
        let takes_it = |krate: &Crate| {
            krate.folder == folder
                && [table_of(krate), "dependencies"].contains(&table)
                && (table == "build-dependencies") == (krate.kind == TargetKind::BuildScript)
        };
        for krate in graph.crates.values_mut().filter(|krate| takes_it(krate)) {
            krate.dependencies.push(Dependency { name, krate: used.id, in_prelude: true });
            krate.dependencies.sort_by_key(|dependency| dependency.name);
            variation.crates.insert(krate.id, krate.clone());
        }
        let file: Arc<Path> = folder.join("Cargo.toml").into();
        let before = TracedText::read(context.db, context.db.file(&file))
            .ok_or_else(|| refuse("its manifest cannot be read"))?;
        let (_, after) = manifests
            .entry(file)
            .or_insert_with(|| (before.clone(), before.as_str().trim_start_matches(BYTE_ORDER_MARK).to_owned()));
        let model =
            whole.pieces.first().and_then(|it| context.workspace.package_folder(&it.from.root)).unwrap_or(folder);
        let path = used.is_editable().then(|| relative(folder, &used.folder));
        let is_published = context.workspace.may_be_published(user) && context.workspace.may_be_published(used);
        let dependency = NewDependency {
            table,
            name: name.as_str(),
            package: &used.package,
            path: path.as_deref(),
            version: is_published.then_some(&used.version),
            model: (model, &relative(folder, model)),
            workspace_root: context.workspace.root(),
        };
        *after = dependency.added_to(after).map_err(|why| refuse(&why))?;
    }
    let mut draft = Draft::default();
    manifests.iter().for_each(|(file, (before, after))| draft.add_hunks(file, before, hunks(before.as_str(), after)));
    Ok((variation, draft))
}

fn table_of(user: &Crate) -> &'static str {
    match user.kind {
        TargetKind::BuildScript => "build-dependencies",
        _ if user.is_test || user.kind == TargetKind::Example => "dev-dependencies",
        _ => "dependencies",
    }
}

/// The variant that other crates link to.
fn library_of(context: Context<'_>, want: Want) -> Outcome<&Crate> {
    let (graph, used) = (context.db.graph(), &context.db.graph()[want.used]);
    if used.is_editable() && used.kind != TargetKind::Library {
        let user = &graph[want.user].target;
        return Err(Miss::none(format!(
            "`{user}` would need `{}` from `{}`, which is no library: that would make a cycle between crates",
            want.reason, used.target
        )));
    }
    Ok(context.members().find(|it| it.root_file == used.root_file && !it.is_test).unwrap_or(used))
}

fn depends_on(graph: &CrateGraph, krate: &Crate, package: &Path) -> bool {
    graph.depending_on(graph.crates.values().filter(|it| it.folder == package).map(|it| it.id)).contains(&krate.id)
}
