//! The examples in docs, and what their code uses. They are analysed in a workspace that has them as crates.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sage_engine::{Purpose, ResultKind};
use sage_ir::graph::Crate;
use sage_ir::id::{CrateId, DefId, hash_text};
use sage_resolve::{Db, DefKind, def_info, has_unread_docs, loaders};

use super::facts::FileFacts;
use super::links::{Link, Node, item_links};
use crate::Session;
use crate::answer::{Error, distinct_by};
use crate::docs::crates::ExampleCrates;
use crate::names::doctests::Doctest;
use crate::names::entity::Entity;
use crate::uses::stored::Uses;

/// By the module whose file is the example.
const LINKS: ResultKind<Vec<Node>> = ResultKind::new("links of an example");

/// Adds to each file's links those from its doctests to what they use.
pub(super) fn link(session: &Session, files: &mut [(&Crate, &Path, FileFacts)]) -> Result<(), Error> {
    let workspace = session.workspace();
    let (mut crates, mut users) = (ExampleCrates::new(&workspace, "to select"), FxHashMap::<_, Vec<_>>::default());
    for (position, (library, _, facts)) in
        files.iter().enumerate().filter(|(_, it)| workspace.tested_crates().contains(&it.0.id))
    {
        for (def, Doctest { program, edition }) in &facts.doctests {
            users.entry(crates.add(library, hash_text(program), program, *edition)).or_default().push((position, *def));
        }
    }
    if users.is_empty() {
        return Ok(());
    }
    let (examples, own): (Vec<&(CrateId, Arc<Path>)>, Vec<CrateId>) =
        (users.keys().collect(), crates.variation.crates.keys().copied().collect());
    let twin = session.twin(crates.variation);
    let links = twin.run(|context| {
        context.with_results_of(Purpose::Uses, own.clone(), |results| {
            context.on_all_cores(&examples, |context, (krate, path)| {
                let uses = Uses { db: context.database, results };
                let of_file = |loader| {
                    let all = uses.of_file(loader).into_iter().flat_map(|(def, used)| item_links(uses.db, def, &used));
                    distinct_by(
                        all.filter(|node| !matches!(node, Node::Item(def) if def.krate == *krate)).collect(),
                        |it| *it,
                    )
                };
                let loader = loaders(context.db, *krate, context.db.file(path)).next();
                loader.map_or(vec![Node::Anything], |loader| results.get(uses.db, LINKS, loader, || of_file(loader)))
            })
        })
    })??;
    sage_engine::threads::in_background(move || drop(twin));
    for (example, links) in examples.into_iter().zip(links) {
        for &(position, def) in &users[example] {
            files[position].2.links.extend(links.iter().map(|to| (Node::Examples(def), Link { to: *to, needs: None })));
        }
    }
    Ok(())
}

/// rustdoc names a test `file - item (line N)`, and splits its filters at spaces. So a filter is one part of that name.
pub(super) fn filter(db: &dyn Db, def: DefId) -> Option<String> {
    let info = def_info(db, def);
    match info.kind {
        DefKind::Inactive | DefKind::Use | DefKind::ExternCrate => None,
        // These are known by their file alone, which for included docs is another.
        DefKind::Impl if has_unread_docs(db, def) => None,
        DefKind::Module if def.is_root() && has_unread_docs(db, def) => None,
        DefKind::Impl => {
            let file = Entity::Def(def).place(db)?.file.path(db);
            Some(file.file_name()?.to_str()?.to_owned())
        }
        DefKind::Module if def.is_root() => Some(db.graph()[def.krate].root_file.file_name()?.to_str()?.to_owned()),
        _ if info.parent.is_some_and(|parent| def_info(db, parent).kind != DefKind::Module) => {
            Some(format!("::{}", info.name))
        }
        _ => Some(info.name.to_string()),
    }
}
