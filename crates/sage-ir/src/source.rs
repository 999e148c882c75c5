//! Sources: files, and the identity of generated text.

#![expect(clippy::disallowed_methods, reason = "the one reader of a file's content")]

use std::path::PathBuf;

use sage_syntax::{Edition, HeldDocs, LexError, Mark, Token, lex_file};
use salsa::plumbing::AsId;

use crate::Db;
use crate::attribute::{each_attribute, meta_of, split_attributes};
use crate::host::{FileError, MacroKind};
use crate::id::{CallKey, DefId};
use crate::item::{Item, root_items, significant_attributes};
use crate::reads::{Read, Tag};
use crate::span::ParseSource;
use crate::tokens::placeless;

#[salsa::input(debug)]
pub struct SourceFile {
    #[returns(deref)]
    pub path: PathBuf,
    /// Whether it is a file of std or of a published crate.
    #[returns(copy)]
    pub is_fixed: bool,
    /// Read it through [`SourceFile::text`], which notes the read.
    pub content: Result<String, FileError>,
}

/// The identity of one macro call's output. No move and no edit of the call's arguments changes it: the text and the
/// origins of its tokens are queries on it.
// Implements generated_identity: an expansion is interned by its owner, its occurrence and its macro.
#[salsa::interned(debug, revisions = usize::MAX)]
pub struct Expansion<'db> {
    /// The item that is the call, bears the attribute, or holds the call in its code.
    #[returns(copy)]
    pub owner: DefId,
    #[returns(copy)]
    pub site: CallSite<'db>,
    #[returns(copy)]
    pub key: CallKey,
    #[returns(copy)]
    pub kind: MacroKind,
    #[returns(copy)]
    pub callee: Callee<'db>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum CallSite<'db> {
    /// The call is this item, or one of its attributes.
    Item(Item<'db>),
    /// In an expression, statement, pattern or type of the owner.
    Code,
}

/// A resolved macro.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Callee<'db> {
    pub def: DefId,
    /// Its item, if it is in the caller's crate: macros expand while that crate's ids are still being handed out.
    pub item: Option<Item<'db>>,
}

impl<'db> Expansion<'db> {
    pub fn source(self, db: &'db dyn Db) -> ParseSource<'db> {
        match self.kind(db) {
            MacroKind::Bang => ParseSource::Bang(self),
            MacroKind::Derive => ParseSource::Derive(self),
            MacroKind::Attribute => ParseSource::Attribute(self),
        }
    }
}

/// The hygiene mark of a call.
pub fn mark_of(owner: DefId, key: CallKey) -> Mark {
    Mark(owner.output(key).hash as u32)
}

/// A file, read in the edition of a crate that holds it. Each part changes on its own.
#[salsa::tracked(debug)]
pub struct ParsedFile<'db> {
    #[tracked]
    pub items: Vec<Item<'db>>,
    /// The inner attributes that can matter, without their places.
    #[tracked]
    pub attributes: Vec<Token>,
    /// All inner attributes, without their places and without doc comments.
    #[tracked]
    pub bare_preamble: Vec<Token>,
    /// All inner attributes and doc comments.
    #[tracked]
    pub preamble: Vec<Token>,
    #[tracked]
    pub errors: Vec<LexError>,
    #[tracked]
    pub failure: Option<FileError>,
    #[tracked]
    _docs: HeldDocs,
}

#[salsa::interned(revisions = usize::MAX)]
struct FileInEdition<'db> {
    #[returns(copy)]
    file: SourceFile,
    #[returns(copy)]
    edition: Edition,
}

impl SourceFile {
    pub fn text(self, db: &dyn Db) -> &Result<String, FileError> {
        self.note_read(db, Tag::TEXT);
        self.content(db)
    }

    pub fn parsed(self, db: &dyn Db, edition: Edition) -> ParsedFile<'_> {
        self.note_read(db, Tag::ITEMS);
        parse_file(db, FileInEdition::new(db, self, edition))
    }

    pub(crate) fn note_read(self, db: &dyn Db, tag: Tag) {
        if !self.is_fixed(db) {
            Read::new(tag, self.as_id()).record();
        }
    }
}

#[salsa::tracked(returns(copy))]
fn parse_file<'db>(db: &'db dyn Db, key: FileInEdition<'db>) -> ParsedFile<'db> {
    let text = key.file(db).content(db);
    db.note_execution("parse_file", key.as_id());
    let (lexed, docs) = lex_file(text.as_deref().unwrap_or_default(), key.edition(db));
    let (preamble, rest) = split_attributes(&lexed.tokens, true);
    let items = root_items(db, ParseSource::File(key.file(db)), rest);
    let attributes = significant_attributes(each_attribute(preamble));
    let bare = each_attribute(preamble).filter(|attribute| meta_of(attribute).is_some()).flat_map(placeless).collect();
    ParsedFile::new(db, items, attributes, bare, preamble.to_vec(), lexed.errors, text.as_ref().err().cloned(), docs)
}
