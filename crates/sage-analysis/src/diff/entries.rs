//! The items of a file as the diff compares them: by their text, whether or not they are active.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use sage_ir::id::{hash_text, mix};
use sage_ir::item::{ItemKind, import_leaves, read_visibility};
use sage_ir::tokens::Anchor;
use sage_resolve::SourceFile;
use sage_syntax::{Delimiter, Symbol, Token, TokenKind, sym};

use super::layout::Hashes;
use crate::context::Context;
use crate::names::entity::Kind;
use crate::written::files::file_module;
use crate::written::items::WrittenItem;

/// Lists of members nested deeper than this are compared whole.
const DEPTH_LIMIT: usize = 64;

/// An index among the entries of one revision.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EntryId(pub usize);

#[derive(Clone)]
pub(crate) struct Entry {
    pub file: Arc<Path>,
    /// Of a list of members, only the header.
    pub range: Range<u32>,
    /// The byte by which an answer points at it.
    pub anchor: u32,
    pub kind: Kind,
    pub form: Form,
    pub owner: Option<EntryId>,
    pub path: Vec<Symbol>,
    /// How many segments of `path` are its module's.
    pub module_length: usize,
    /// Of the headers of its owners that are no modules.
    pub context: u64,
    pub signature: u64,
    pub body: u64,
    pub docs: u64,
    /// Of signature and body without its own name. None for what has no name.
    pub nameless: Option<u64>,
    pub says_pub: bool,
    /// Whether its body can change what other items mean.
    pub reaches_out: bool,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Whole,
    /// Its members are entries of their own.
    List,
    /// A list that is nothing without its members: an inherent impl, an extern block, a macro call around items.
    Wrapper,
    /// The inner attributes and docs at the top of a file.
    Preamble,
}

impl Entry {
    pub fn name(&self) -> Symbol {
        self.path[self.path.len() - 1]
    }

    pub fn spelled_path(&self) -> String {
        self.path.iter().map(|segment| segment.as_str()).collect::<Vec<_>>().join("::")
    }
}

/// Adds a file's entries in the order of the text, each owner before its members. `path` is its place in the work tree.
pub(super) fn add_file(context: Context<'_>, file: SourceFile, path: &Path, entries: &mut Vec<Entry>) {
    let Some(module) = file_module(context, file).filter(|_| file.text(context.db).is_ok()) else { return };
    let edition = context.db.graph()[module.krate].edition;
    let tokens = file.parsed(context.db, edition).preamble(context.db);
    let hashes = Hashes::of(tokens);
    let preamble = Entry {
        file: path.into(),
        range: 0..tokens.last().map_or(0, Token::end),
        anchor: 0,
        kind: Kind::Module,
        form: Form::Preamble,
        owner: None,
        path: module.segments.iter().map(|segment| Symbol::new(segment)).collect(),
        module_length: module.segments.len(),
        context: hash_text(&module.distinction),
        signature: hashes.code(),
        body: 0,
        docs: hashes.docs(),
        nameless: None,
        says_pub: false,
        reaches_out: false,
    };
    entries.push(preamble.clone());
    for item in WrittenItem::all_in(context.db, file, edition) {
        add_item(item, &preamble, 0, entries);
    }
}

/// `around` has what the item takes from its owners.
fn add_item(item: WrittenItem<'_>, around: &Entry, depth: usize, entries: &mut Vec<Entry>) {
    let form = if depth < DEPTH_LIMIT { form_of(item) } else { Form::Whole };
    let (inner, body) = if form == Form::Whole { (&[][..], item.body) } else { (item.contents().0, &[][..]) };
    let header = item.header.split_last().filter(|(last, _)| last.is_punct(b';')).map_or(item.header, |(_, rest)| rest);
    let (signature, code) = (Hashes::of(header).with(inner), Hashes::of(body));
    let header_end = inner.last().or(item.header.last()).map_or(0, |last| item.base + last.end());
    let own = item.segments().into_iter().take(if form == Form::Wrapper { 1 } else { 2 }).map(Symbol::new);
    let is_nested_item = |token: &Token| token.is_word(sym::IMPL) || token.is_word(sym::MACRO_EXPORT);
    let entry = Entry {
        range: item.range().start..if form == Form::Whole { item.range().end } else { header_end },
        anchor: item.anchor(),
        kind: kind_of(item),
        form,
        path: around.path.iter().copied().chain(own).collect(),
        signature: signature.code(),
        body: code.code(),
        docs: mix(signature.docs(), code.docs()),
        nameless: item.name().map(|name| Hashes::masking(name.symbol()).with(header).with(body).code()),
        says_pub: read_visibility(item.head()).1 == 1,
        reaches_out: item.kind != ItemKind::Function || body.iter().any(is_nested_item),
        ..around.clone()
    };
    if matches!(item.kind, ItemKind::Use | ItemKind::ExternCrate) {
        return add_imports(item, &entry, entries);
    }
    let is_module = item.kind == ItemKind::Module;
    let path: Vec<Symbol> =
        around.path.iter().copied().chain(item.segments_as_owner().into_iter().map(Symbol::new)).collect();
    let inside = Entry {
        owner: Some(EntryId(entries.len())),
        module_length: if is_module { path.len() } else { around.module_length },
        context: if is_module { around.context } else { signature.code_within(around.context) },
        path,
        ..around.clone()
    };
    entries.push(entry);
    if form != Form::Whole {
        item.members().for_each(|member| add_item(member, &inside, depth + 1, entries));
    }
}

/// Each imported name is an entry, so that regrouping and sorting imports is no change.
fn add_imports(item: WrittenItem<'_>, whole: &Entry, entries: &mut Vec<Entry>) {
    let shared = Hashes::of(&item.header[..item.header.len() - item.declaration().len()]);
    for leaf in import_leaves(item.declaration()) {
        let mut words: Vec<Symbol> = leaf.segments.iter().map(|segment| segment.symbol()).collect();
        words.truncate(words.len() - usize::from(words.len() > 1 && words.last() == Some(&sym::SELF)));
        let last = words.last().copied().unwrap_or(sym::UNDERSCORE);
        let name = match leaf.alias.map(Token::symbol).filter(|alias| *alias != sym::UNDERSCORE) {
            _ if leaf.is_glob => Symbol::new(&format!("{last}::*")),
            alias => alias.unwrap_or(last),
        };
        let start = mix(shared.code(), u64::from(leaf.anchor == Anchor::Global) + 2 * u64::from(leaf.alias.is_some()));
        let mut entry = Entry {
            anchor: leaf.tokens.first().map_or(whole.anchor, |first| item.base + first.start),
            signature: words.iter().fold(start, |hash, word| mix(hash, hash_text(word.as_str()))),
            ..whole.clone()
        };
        entry.path.pop();
        entry.path.push(name);
        entries.push(entry);
    }
}

fn form_of(item: WrittenItem<'_>) -> Form {
    let has_braces = item.body.first().is_some_and(|open| open.kind == TokenKind::Open(Delimiter::Brace));
    let holds_items = || item.members().next().is_some() && item.members().all(|it| it.kind != ItemKind::Error);
    match item.kind {
        ItemKind::Module | ItemKind::Trait => Form::List,
        ItemKind::Impl if item.segments().len() > 1 => Form::List,
        ItemKind::Impl | ItemKind::ExternBlock => Form::Wrapper,
        ItemKind::MacroCall if has_braces && holds_items() => Form::Wrapper,
        _ => Form::Whole,
    }
}

fn kind_of(item: WrittenItem<'_>) -> Kind {
    match item.kind {
        ItemKind::Function if item.head().iter().any(|token| token.is_word(sym::SELF)) => Kind::Method,
        ItemKind::Function => Kind::Function,
        ItemKind::Struct => Kind::Struct,
        ItemKind::Enum => Kind::Enum,
        ItemKind::Union => Kind::Union,
        ItemKind::Trait => Kind::Trait,
        ItemKind::Impl => Kind::Impl,
        ItemKind::TypeAlias => Kind::TypeAlias,
        ItemKind::Const => Kind::Const,
        ItemKind::Static => Kind::Static,
        ItemKind::Module => Kind::Module,
        ItemKind::Use | ItemKind::ExternCrate => Kind::Import,
        ItemKind::MacroRules | ItemKind::MacroItem => Kind::Macro,
        ItemKind::MacroCall => Kind::MacroCall,
        ItemKind::ExternBlock | ItemKind::Error => Kind::Item,
    }
}
