//! Adds, removes and changes imports. All that is wanted of one file is gathered first, and then worked out together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use sage_ir::attribute::each_attribute;
use sage_ir::id::DefId;
use sage_ir::item::{ImportLeaf, ItemKind, UseTree, import_leaves, read_visibility};
use sage_ir::tokens::{Anchor, span_of};
use sage_resolve::{Db, DefKind, def_info, enclosing_scope, name_span, scope_defs, written};
use sage_syntax::{Edition, Token, skim, sym};

use super::draft::{Draft, Layer, Part, Texts};
use super::import_list::ImportList;
use super::items::last_token;
use crate::traced::Spot;
use crate::written::items::WrittenItem;

/// One leaf of a `use`, as text.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Import {
    pub path: String,
    pub alias: Option<String>,
    /// Empty, or with a space after it.
    pub visibility: String,
    pub attributes: Vec<String>,
}

/// The list of items to which an import is added.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ImportPlace {
    File(Arc<Path>),
    /// The inline module that has its name here.
    Module(Spot),
    /// That which holds the `use` that is here.
    Beside(Spot),
}

#[derive(Clone, Default)]
pub(crate) struct ImportEdits {
    added: BTreeSet<(ImportPlace, Import)>,
    /// By one of their segments, or by the first token that is theirs alone.
    changed: BTreeMap<Spot, Change>,
}

#[derive(Clone)]
enum Change {
    Remove,
    Reroute { prefix: String, keeps_old: bool },
    Annotate(String),
}

impl ImportPlace {
    /// None for a module that a macro's rules declare. A block without imports stands for the scope around it.
    pub fn of(db: &dyn Db, scope: DefId) -> Option<ImportPlace> {
        if def_info(db, scope).kind == DefKind::Block {
            let first = scope_defs(db, scope).into_iter().find(|def| def_info(db, *def).kind == DefKind::Use);
            let beside = first.and_then(|def| last_token(db, def)).map(|it| ImportPlace::Beside(Spot::of(db, it)));
            return beside.or_else(|| ImportPlace::of(db, enclosing_scope(db, scope)));
        }
        let name = written(db, name_span(db, scope)?).filter(|name| !name.in_definition)?.range;
        let spot = Spot::of(db, name);
        Some(if name.end == 0 { ImportPlace::File(spot.file) } else { ImportPlace::Module(spot) })
    }

    pub fn file(&self) -> &Arc<Path> {
        match self {
            ImportPlace::File(file) => file,
            ImportPlace::Module(spot) | ImportPlace::Beside(spot) => &spot.file,
        }
    }
}

impl ImportEdits {
    pub fn add(&mut self, place: ImportPlace, import: Import) {
        self.added.insert((place, import));
    }

    /// Each leaf that has this token.
    pub fn remove(&mut self, token: &Spot) {
        self.changed.insert(token.clone(), Change::Remove);
    }

    /// Each leaf that has this segment gets `prefix` before it, in a `use` of its own.
    pub fn reroute(&mut self, segment: &Spot, prefix: &str, keeps_old: bool) {
        self.changed.insert(segment.clone(), Change::Reroute { prefix: prefix.to_owned(), keeps_old });
    }

    /// The leaf that starts with this token gets an attribute, in a `use` of its own.
    pub fn annotate(&mut self, token: &Spot, attribute: &str) {
        self.changed.insert(token.clone(), Change::Annotate(attribute.to_owned()));
    }

    pub(super) fn extend(&mut self, other: ImportEdits) {
        self.added.extend(other.added);
        self.changed.extend(other.changed);
    }

    pub(super) fn add_to(self, draft: &mut Draft, texts: Texts<'_>) {
        let added_to = self.added.iter().map(|(place, _)| place.file());
        for file in BTreeSet::from_iter(added_to.chain(self.changed.keys().map(|spot| &spot.file))) {
            let Some(text) = texts(file) else { continue };
            let (text, mut places) = (text.as_str(), BTreeMap::<ImportPlace, BTreeSet<Import>>::new());
            let tokens = skim(text, Edition::E2021);
            let (items, mut shrinking) = (WrittenItem::among(&tokens), BTreeSet::new());
            for (item, changes) in self.changes_in(file, &items) {
                let beside = ImportPlace::Beside(Spot { file: file.clone(), offset: item.range().start });
                let place = ImportList::canonical(&items, beside);
                places.entry(place).or_default().extend(change(draft, file, text, item, &changes));
                shrinking.insert(item.range().start);
            }
            for (place, import) in self.added.iter().filter(|(place, _)| place.file() == file) {
                places.entry(ImportList::canonical(&items, place.clone())).or_default().insert(import.clone());
            }
            for (place, imports) in places {
                let Some(list) = ImportList::at(text, &items, &place) else { continue };
                for (offset, new) in list.insertions(&Vec::from_iter(imports), &shrinking) {
                    draft.add(file, offset..offset, Layer::Beside, vec![Part::Text(new)]);
                }
            }
        }
    }

    /// By `use`, each with the byte of its token.
    fn changes_in<'t>(
        &self,
        file: &Arc<Path>,
        items: &[WrittenItem<'t>],
    ) -> Vec<(WrittenItem<'t>, Vec<(u32, &Change)>)> {
        let mut found: Vec<(WrittenItem<'t>, Vec<_>)> = Vec::new();
        for (spot, change) in self.changed.iter().filter(|(spot, _)| spot.file == *file) {
            let Some(item) = WrittenItem::holding(items, spot.offset).pop().filter(|it| it.kind == ItemKind::Use)
            else {
                continue;
            };
            match found.last_mut().filter(|(last, _)| last.range() == item.range()) {
                Some((_, changes)) => changes.push((spot.offset, change)),
                None => found.push((item, vec![(spot.offset, change)])),
            }
        }
        found
    }
}

/// Takes leaves out of one `use`, and gives the imports that replace them.
fn change(
    draft: &mut Draft,
    file: &Arc<Path>,
    text: &str,
    item: WrittenItem<'_>,
    changes: &[(u32, &Change)],
) -> Vec<Import> {
    let (mut goes, mut new) = (Vec::new(), Vec::new());
    for leaf in import_leaves(item.declaration()) {
        let has = |at: u32| leaf.segments.iter().copied().chain(leaf.tokens).any(|token| token.start == at);
        let own = changes.iter().rfind(|(at, _)| has(*at));
        goes.push(own.is_some_and(|(_, change)| !matches!(change, Change::Reroute { keeps_old: true, .. })));
        let old = Import::written(text, item, &leaf);
        match own {
            Some((at, Change::Reroute { prefix, .. })) => {
                let kept = leaf.segments.iter().position(|segment| segment.start == *at).unwrap_or(0);
                new.push(Import { path: format!("{prefix}::{}", path_from(&leaf, kept)), ..old });
            }
            Some((_, Change::Annotate(attribute))) => {
                new.push(Import { attributes: [&old.attributes[..], std::slice::from_ref(attribute)].concat(), ..old });
            }
            _ => {}
        }
    }
    for stretch in UseTree::of(item.header).map(|tree| tree.unused(&goes, false).1).unwrap_or_default() {
        match stretch.start..stretch.end {
            whole if whole == item.range() => draft.cut(file, whole),
            part => draft.add(file, part, Layer::Plain, Vec::new()),
        }
    }
    new
}

impl Import {
    pub fn of(path: String) -> Import {
        Import { path, ..Import::default() }
    }

    /// A leaf of a `use` in `text`.
    pub(super) fn written(text: &str, item: WrittenItem<'_>, leaf: &ImportLeaf<'_>) -> Import {
        let slice = |tokens: &[Token]| text[span_of(tokens).start as usize..span_of(tokens).end as usize].to_owned();
        let visibility = &item.head()[..read_visibility(item.head()).1];
        Import {
            path: format!("{}{}", if leaf.anchor == Anchor::Global { "::" } else { "" }, path_from(leaf, 0)),
            alias: leaf.alias.map(|alias| alias.text().into_owned()),
            visibility: if visibility.is_empty() { String::new() } else { slice(visibility) + " " },
            attributes: each_attribute(item.header)
                .flat_map(|it| slice(it).lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>())
                .collect(),
        }
    }
}

/// Without a `self` at its end.
fn path_from(leaf: &ImportLeaf<'_>, first: usize) -> String {
    let mut segments = &leaf.segments[first..];
    if let [rest @ .., last] = segments
        && last.is_word(sym::SELF)
        && !rest.is_empty()
    {
        segments = rest;
    }
    let words = segments.iter().map(|segment| segment.text()).chain(leaf.is_glob.then(|| "*".into()));
    words.collect::<Vec<_>>().join("::")
}
