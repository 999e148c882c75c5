//! Where a new import goes among the items of a module or a block: beside those that are most like it, in their style.

use std::collections::{BTreeMap, BTreeSet};

use sage_ir::item::{ItemKind, import_leaves};
use sage_ir::tokens::{inside, path_len};
use sage_syntax::{Delimiter, Token, TokenKind};

use super::imports::{Import, ImportPlace};
use super::layout::{ends_line, indentation, line_end, line_start, starts_line, with_comments};
use crate::lines::BYTE_ORDER_MARK;
use crate::traced::Spot;
use crate::written::items::WrittenItem;

pub(crate) struct ImportList<'t> {
    text: &'t str,
    items: Vec<WrittenItem<'t>>,
    /// Each `use` with its first leaf.
    uses: Vec<(WrittenItem<'t>, Import)>,
    /// The `}` of an inline module.
    closing: Option<u32>,
}

/// The groups into which most code sorts its imports.
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Std,
    Dependency,
    Own,
    Export,
}

/// Where something goes, relative to one of the items.
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    /// None in an empty list.
    pub item: Option<usize>,
    pub is_after: bool,
    /// Whether an empty line parts it from the item.
    pub is_apart: bool,
}

impl<'t> ImportList<'t> {
    /// `file` has the items of `text`.
    pub fn at(text: &'t str, file: &[WrittenItem<'t>], place: &ImportPlace) -> Option<ImportList<'t>> {
        let (items, closing) = match place {
            ImportPlace::File(_) => (file.to_vec(), None),
            ImportPlace::Module(name) => {
                let module = WrittenItem::holding(file, name.offset).pop().filter(|it| it.kind == ItemKind::Module)?;
                (module.members().collect(), Some(module.range().end - 1))
            }
            ImportPlace::Beside(spot) => (vec![WrittenItem::holding(file, spot.offset).pop()?], None),
        };
        let first_leaf = |item: &WrittenItem<'t>| {
            Some((*item, Import::written(text, *item, import_leaves(item.declaration()).first()?)))
        };
        let uses = items.iter().filter(|item| item.kind == ItemKind::Use).filter_map(first_leaf).collect();
        Some(ImportList { text, items, uses, closing })
    }

    /// The module itself, for a place beside a `use` that stands directly in one.
    pub(super) fn canonical(file: &[WrittenItem<'_>], place: ImportPlace) -> ImportPlace {
        let ImportPlace::Beside(spot) = &place else { return place };
        match WrittenItem::holding(file, spot.offset)[..] {
            [_] => ImportPlace::File(spot.file.clone()),
            [.., module, _] if module.kind == ItemKind::Module => ImportPlace::Module(spot.at(module.anchor())),
            [.., item] => ImportPlace::Beside(Spot { offset: item.range().start, ..spot.clone() }),
            [] => place,
        }
    }

    pub fn items(&self) -> &[WrittenItem<'t>] {
        &self.items
    }

    /// Each a byte and the text to put there. Nothing is put into the braces of a `use` that starts at one of `shrinking`.
    pub fn insertions(&self, imports: &[Import], shrinking: &BTreeSet<u32>) -> Vec<(u32, String)> {
        let (mut found, mut placed) = (Vec::new(), BTreeMap::<Position, Vec<&Import>>::new());
        for import in imports {
            match self.in_braces(import, shrinking) {
                Some(offset) => found.push((offset, format!(", {}", leaf_of(import)))),
                None => placed.entry(self.position_of(import)).or_default().push(import),
            }
        }
        for (position, mut imports) in placed {
            imports.sort_by_key(|import| (Group::of(import), *import));
            let groups = imports.chunk_by(|first, second| !position.is_apart || Group::of(first) == Group::of(second));
            let text = groups.map(|group| self.spelled(group)).collect::<Vec<_>>().join("\n\n");
            let (offset, before, after) = self.opening(position);
            let lines =
                text.lines().map(|line| if line.is_empty() { String::new() } else { self.indentation() + line });
            let text = if after.ends_with('\n') || before.ends_with('\n') {
                lines.collect::<Vec<_>>().join("\n")
            } else {
                text.split_whitespace().collect::<Vec<_>>().join(" ")
            };
            found.push((offset, format!("{before}{text}{after}")));
        }
        found
    }

    /// Where new lines go, and what must stand before and after them.
    pub fn opening(&self, position: Position) -> (u32, &'static str, String) {
        let (text, gap) = (self.text, if position.is_apart { "\n" } else { "" });
        let Some(item) = position.item.map(|index| self.items[index].range()) else {
            return match self.closing {
                Some(closing) if starts_line(text, closing) => (line_start(text, closing), "", "\n".to_owned()),
                Some(closing) => (closing, "\n", format!("\n{}", indentation(text, closing))),
                None if text.trim_start_matches(BYTE_ORDER_MARK).is_empty() => (text.len() as u32, "", "\n".to_owned()),
                None => (text.len() as u32, if text.ends_with('\n') { "\n" } else { "\n\n" }, "\n".to_owned()),
            };
        };
        if !position.is_after {
            return if starts_line(text, item.start) {
                (line_start(text, with_comments(text, item).start), "", format!("\n{gap}"))
            } else {
                (item.start, "", " ".to_owned())
            };
        }
        let end = line_end(text, item.end);
        match (ends_line(text, item.end), text[..end as usize].ends_with('\n')) {
            (true, true) => (end, gap, "\n".to_owned()),
            (true, false) => (end, if position.is_apart { "\n\n" } else { "\n" }, String::new()),
            (false, _) => (item.end, " ", String::new()),
        }
    }

    /// That of the items.
    pub fn indentation(&self) -> String {
        match (self.items.first().map(|first| first.range().start), self.closing) {
            (Some(first), _) if starts_line(self.text, first) => indentation(self.text, first).to_owned(),
            (_, Some(closing)) => format!("{}    ", indentation(self.text, closing)),
            _ => String::new(),
        }
    }

    fn position_of(&self, import: &Import) -> Position {
        let index_of = |item: &WrittenItem<'t>| self.items.iter().position(|other| other.range() == item.range());
        let likeness = |other: &Import| {
            let shared = other.path.split("::").zip(import.path.split("::")).take_while(|(a, b)| a == b).count();
            (shared.min(1), other.attributes.is_empty(), shared)
        };
        let alike: Vec<_> = self.uses.iter().filter(|(_, other)| Group::of(other) == Group::of(import)).collect();
        let best = alike.iter().map(|(_, other)| likeness(other)).max();
        let nearest: Vec<_> = alike.into_iter().filter(|(_, other)| Some(likeness(other)) == best).collect();
        let later_group = self.uses.iter().find(|(_, other)| Group::of(other) > Group::of(import));
        let is_one_run =
            self.uses.iter().map(|(_, it)| Group::of(it)).collect::<BTreeSet<_>>().len() > 1 && !self.has_gaps();
        let (item, is_after, is_apart) =
            match (nearest.iter().find(|(_, other)| other.path > import.path), nearest.last()) {
                (Some((next, _)), _) => (Some(next), false, false),
                (_, Some((last, _))) => (Some(last), true, false),
                _ if let Some((next, _)) = later_group => (Some(next), false, !is_one_run),
                _ if let Some((last, _)) = self.uses.last() => (Some(last), true, !is_one_run),
                _ => {
                    let is_declaration = |it: &WrittenItem<'t>| {
                        it.kind == ItemKind::ExternCrate || it.kind == ItemKind::Module && it.body.len() < 2
                    };
                    let first = self.items.iter().find(|item| !is_declaration(item));
                    (first.or(self.items.last()), first.is_none(), true)
                }
            };
        Position { item: item.and_then(index_of), is_after, is_apart }
    }

    /// Whether an empty line stands between any two imports.
    fn has_gaps(&self) -> bool {
        let between = |pair: &[(WrittenItem<'t>, Import)]| {
            &self.text[pair[0].0.range().end as usize..pair[1].0.range().start as usize]
        };
        self.uses.windows(2).map(between).any(|gap| gap.matches('\n').count() > 1)
    }

    /// The end of the last entry of a `use parent::{…}` that is like the import in all else.
    fn in_braces(&self, import: &Import, shrinking: &BTreeSet<u32>) -> Option<u32> {
        let (parent, _) = import.path.rsplit_once("::")?;
        self.uses.iter().find_map(|(item, first)| {
            let tree = item.declaration().get(1..)?;
            let (path, list) = tree.split_at(path_len(tree));
            let is_alike = (&first.visibility, &first.attributes) == (&import.visibility, &import.attributes)
                && path.iter().map(Token::text).collect::<String>().trim_end_matches("::") == parent
                && list.first()?.kind == TokenKind::Open(Delimiter::Brace)
                && !shrinking.contains(&item.range().start);
            inside(list).iter().rfind(|token| is_alike && !token.is_punct(b',')).map(Token::end)
        })
    }

    /// Those from one module share a `use` if the code has such lists, or no import yet.
    fn spelled(&self, imports: &[&Import]) -> String {
        let has_lists =
            self.uses.is_empty() || self.uses.iter().any(|(item, _)| import_leaves(item.declaration()).len() > 1);
        let key = |it: &Import| {
            (
                it.path.rsplit_once("::").map(|(parent, _)| parent.to_owned()),
                it.visibility.clone(),
                it.attributes.clone(),
            )
        };
        let declaration = |group: &[&Import]| {
            let (parent, visibility, attributes) = key(group[0]);
            let leaves = group.iter().map(|import| leaf_of(import)).collect::<Vec<_>>().join(", ");
            let tree = match parent {
                Some(parent) if group.len() > 1 => format!("{parent}::{{{leaves}}}"),
                Some(parent) => format!("{parent}::{leaves}"),
                None => leaves,
            };
            [attributes, vec![format!("{visibility}use {tree};")]].concat().join("\n")
        };
        let groups =
            imports.chunk_by(|first, second| has_lists && key(first) == key(second) && first.path.contains("::"));
        groups.map(declaration).collect::<Vec<_>>().join("\n")
    }
}

fn leaf_of(import: &Import) -> String {
    let name = import.path.rsplit("::").next().unwrap_or_default();
    import.alias.as_ref().map_or_else(|| name.to_owned(), |alias| format!("{name} as {alias}"))
}

impl Group {
    fn of(import: &Import) -> Group {
        match import.path.split("::").next().unwrap_or_default() {
            _ if !import.visibility.is_empty() => Group::Export,
            "std" | "core" | "alloc" => Group::Std,
            "crate" | "self" | "super" => Group::Own,
            _ => Group::Dependency,
        }
    }
}
