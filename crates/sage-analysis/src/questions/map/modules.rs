//! The modules of the map, as the files in a folder make them up.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sage_ir::item::{ItemKind, read_visibility};
use sage_syntax::Edition;
use sage_workspace::files::{is_file, is_folder, rust_files};

use super::MapModule;
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::docs::doc_blocks;
use crate::docs::summary::summary;
use crate::lines::Lines;
use crate::written::files::{FOLDER_FILES, file_module};
use crate::written::items::WrittenItem;

/// A module's file, and the files of all modules below it.
pub(super) struct Tree {
    /// Where its inner modules lie. It need not exist.
    folder: PathBuf,
    own: Option<PathBuf>,
    below: Vec<PathBuf>,
}

/// The module of a file or a folder, and then those directly inside it.
pub(super) fn at(context: Context<'_>, path: &Path) -> Outcome<Vec<MapModule>> {
    let tree = Tree::of(context, path);
    if tree.own.is_none() && tree.below.is_empty() {
        return Err(Miss::none(format!("{} holds no Rust file", context.shown(path).display())));
    }
    let declared = tree.own.as_deref().map(|file| summaries_of_declarations(context, file)).unwrap_or_default();
    let inner = context.on_all_cores(&tree.children(), |context, (name, child)| {
        let mut module = child.describe(context);
        module.summary = declared.get(name).cloned().unwrap_or(module.summary);
        MapModule { is_inner: true, ..module }
    })?;
    Ok([vec![tree.describe(context)], inner].concat())
}

impl Tree {
    pub fn of(context: Context<'_>, path: &Path) -> Tree {
        let stands_for_folder = |file: &Path| FOLDER_FILES.iter().any(|name| file.ends_with(name));
        let (folder, own) = match path.parent() {
            _ if is_folder(path) => {
                let inside = FOLDER_FILES.iter().map(|name| path.join(name));
                (path.to_owned(), inside.chain([path.with_extension("rs")]).find(|file| is_file(file)))
            }
            Some(folder) if stands_for_folder(path) => (folder.to_owned(), Some(path.to_owned())),
            _ => (path.with_extension(""), Some(path.to_owned())),
        };
        let below = rust_files(&folder).into_iter().filter(|file| Some(file) != own.as_ref()).collect();
        let mut tree = Tree { folder, own, below };
        tree.leave_out_other_crates(context);
        tree
    }

    /// A library shares its folder with programs, and with the modules that only they declare.
    fn leave_out_other_crates(&mut self, context: Context<'_>) {
        let Some(own) = self.own.as_ref().filter(|own| context.members().any(|it| it.root_file == **own)) else {
            return;
        };
        let declared = |root: &Path| {
            let modules = items_in(context, root).into_iter().filter(|item| item.kind == ItemKind::Module);
            Vec::from_iter(modules.filter_map(|item| Some(root.with_file_name(item.name()?.symbol().as_str()))))
        };
        let (kept, mut foreign) = (declared(own), vec![self.folder.join("bin")]);
        for root in context.members().map(|krate| &krate.root_file).filter(|root| root.parent() == own.parent()) {
            foreign.push(root.with_extension(""));
            foreign.extend(declared(root));
        }
        foreign.retain(|module| !kept.contains(module));
        self.below.retain(|file| !foreign.iter().any(|module| file.with_extension("").starts_with(module)));
    }

    /// By name.
    pub fn children(&self) -> Vec<(String, Tree)> {
        let mut children = BTreeMap::<String, Tree>::new();
        for file in &self.below {
            let Some(first) = file.strip_prefix(&self.folder).ok().and_then(|rest| rest.iter().next()) else {
                continue;
            };
            let name = first.to_string_lossy().trim_end_matches(".rs").to_owned();
            let folder = self.folder.join(&name);
            let is_own = file.parent() == Some(&self.folder) || FOLDER_FILES.iter().any(|it| *file == folder.join(it));
            let child = children.entry(name).or_insert(Tree { folder, own: None, below: Vec::new() });
            if is_own && child.own.is_none() { child.own = Some(file.clone()) } else { child.below.push(file.clone()) }
        }
        Vec::from_iter(children)
    }

    pub fn lines(&self, context: Context<'_>) -> usize {
        self.own.iter().chain(&self.below).map(|file| line_count(context, file)).sum()
    }

    fn describe(&self, context: Context<'_>) -> MapModule {
        let file = self.own.clone().unwrap_or_else(|| self.folder.join(FOLDER_FILES[0]));
        let of_crate = context.members().find(|krate| krate.root_file == file).map(|krate| krate.name.to_string());
        MapModule {
            path: of_crate
                .or_else(|| Some(file_module(context, context.db.file(&file))?.segments.join("::")))
                .unwrap_or_default(),
            file: context.shown(self.own.as_ref().unwrap_or(&self.folder)),
            is_inner: false,
            lines: self.lines(context),
            files: self.own.iter().count() + self.below.len(),
            summary: own_summary(context, &file),
            items: main_items(context, &file),
        }
    }
}

pub(super) fn line_count(context: Context<'_>, file: &Path) -> usize {
    Lines::of(context.db, context.db.file(file)).count() as usize
}

/// Of the docs at the top of a file.
pub(super) fn own_summary(context: Context<'_>, file: &Path) -> String {
    let first_item = items_in(context, file).first().map_or(u32::MAX, |item| item.range().start);
    let mut blocks = doc_blocks(context, context.db.file(file)).into_iter();
    blocks.find(|it| it.is_inner && it.start < first_item).map(|it| summary(it.markdown.as_str())).unwrap_or_default()
}

/// Of the docs above each `mod name;`, by that name.
fn summaries_of_declarations(context: Context<'_>, file: &Path) -> FxHashMap<String, String> {
    let blocks = doc_blocks(context, context.db.file(file));
    let modules = items_in(context, file).into_iter().filter(|item| item.kind == ItemKind::Module);
    let documented = |item: WrittenItem<'_>| {
        let docs = blocks.iter().find(|block| !block.is_inner && block.start == item.range().start)?;
        Some((item.name()?.symbol().to_string(), summary(docs.markdown.as_str())))
    };
    modules.filter_map(documented).collect()
}

/// With those in the input of a macro, since many crates wrap their items in one that adds a cfg.
fn items_in<'db>(context: Context<'db>, file: &Path) -> Vec<WrittenItem<'db>> {
    let edition = context.crates_near(file).first().map_or(Edition::E2024, |krate| krate.edition);
    let mut items = WrittenItem::all_in(context.db, context.db.file(file), edition);
    let wrapped: Vec<_> =
        items.iter().filter(|it| it.kind == ItemKind::MacroCall).flat_map(|it| it.members()).collect();
    items.extend(wrapped);
    items
}

fn main_items(context: Context<'_>, file: &Path) -> Vec<String> {
    use ItemKind::{Enum, Function, MacroRules, Struct, Trait, Union};
    let items = items_in(context, file);
    // A type weighs as much as it and its impls do together.
    let mut weights = FxHashMap::<&str, usize>::default();
    for item in &items {
        *weights.entry(item.segments().first().copied().unwrap_or_default()).or_default() += item.range().len();
    }
    let mut main: Vec<(bool, &str)> = (items.iter())
        .filter(|item| matches!(item.kind, Struct | Enum | Union | Trait | Function | MacroRules))
        .filter_map(|item| Some((read_visibility(item.head()).1 == 0, item.name()?.symbol().as_str())))
        .collect();
    main.sort_by_key(|(is_private, name)| (*is_private, Reverse(weights.get(name).copied()), *name));
    main.dedup();
    main.into_iter().map(|(_, name)| name.to_owned()).collect()
}
