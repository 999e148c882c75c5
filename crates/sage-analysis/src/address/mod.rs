//! Locations that outlive edits: an item's path, an offset in its text, and a hash of that text.
//!
//! Users store these, so neither the format nor what goes into the hashes may ever change. `docs/formats.md` has both.

pub(crate) mod find;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use sage_ir::id::hash_text;
use sage_ir::item::ItemKind;
use sage_resolve::{FileRange, SourceFile};
use sage_syntax::{Token, TokenKind, sym};

use crate::context::Context;
use crate::lines::{BYTE_ORDER_MARK, Lines, is_word_character};
use crate::written::files::{FileModule, file_module};
use crate::written::items::WrittenItem;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    /// Never empty.
    segments: Vec<String>,
    /// In bytes of the item's text, with CRLF read as LF.
    offset: u32,
    hash: TextHash,
    mark: Option<TwinMark>,
}

/// Six hexadecimal digits.
// Gap in addresses: one edit of an item in 16 million leaves its hash equal, and is not noticed.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
struct TextHash(u32);

/// Four more, from the headers of the item's owners. They only choose among items of one path and one text.
// Gap in addresses: the address of a deleted method leads to its twin in another impl, if they were equal to the byte.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
struct TwinMark(u16);

/// A stretch of a file that addresses count from: an item, or for a file's own module all or none of the file.
#[derive(Clone)]
pub(crate) struct Holder<'db> {
    pub file: SourceFile,
    pub range: Range<u32>,
    text: &'db str,
    segments: Vec<String>,
    mark: Option<TwinMark>,
    pub item: Option<WrittenItem<'db>>,
}

/// Empty only for a file that no crate could hold.
// Implements addresses: names the innermost written item, and counts from its start.
pub(crate) fn address_at(context: Context<'_>, range: FileRange) -> String {
    holder_of(context, range).map(|holder| holder.address_of(range.start).to_string()).unwrap_or_default()
}

/// The path in the address of a place.
pub(crate) fn written_path(context: Context<'_>, range: FileRange) -> String {
    holder_of(context, range).map(|holder| holder.segments.join("::")).unwrap_or_default()
}

fn holder_of<'db>(context: Context<'db>, range: FileRange) -> Option<Holder<'db>> {
    let module = file_module(context, range.file)?;
    Some(match range.end {
        0 => file_holder(context, range.file, &module, false),
        _ => {
            let edition = context.db.graph()[module.krate].edition;
            innermost_holder(
                context,
                range.file,
                &module,
                &WrittenItem::around(context.db, range.file, edition, range.start),
            )
        }
    })
}

/// Of the last of these items, each of which is inside the one before. With none, of the whole file.
fn innermost_holder<'db>(
    context: Context<'db>,
    file: SourceFile,
    module: &FileModule,
    items: &[WrittenItem<'db>],
) -> Holder<'db> {
    let Some((item, owners)) = items.split_last() else { return file_holder(context, file, module, true) };
    let own = owners.iter().flat_map(WrittenItem::segments_as_owner).chain(item.segments());
    Holder {
        file,
        range: item.range(),
        text: Lines::of(context.db, file).slice(item.range()),
        segments: module.segments.iter().cloned().chain(own.map(str::to_owned)).collect(),
        mark: TwinMark::of(module, owners),
        item: Some(*item),
    }
}

/// A file's module is at no token, so its address rests on no text.
fn file_holder<'db>(context: Context<'db>, file: SourceFile, module: &FileModule, with_text: bool) -> Holder<'db> {
    let whole = if with_text { Lines::of(context.db, file).text } else { "" };
    let text = whole.trim_start_matches(BYTE_ORDER_MARK);
    let range = (whole.len() - text.len()) as u32..whole.len() as u32;
    Holder { file, range, text, segments: module.segments.clone(), mark: TwinMark::of(module, &[]), item: None }
}

impl Holder<'_> {
    fn address_of(&self, byte: u32) -> Address {
        let before = self.text.get(..byte.saturating_sub(self.range.start) as usize).unwrap_or_default();
        let offset = with_plain_line_ends(before).len() as u32;
        Address { segments: self.segments.clone(), offset, hash: TextHash::of(self.text), mark: self.mark }
    }

    /// The byte of the file at an address's offset.
    fn byte_at(&self, offset: u32) -> Option<u32> {
        let mut index = offset as usize;
        for (at, _) in self.text.match_indices("\r\n") {
            index += usize::from(at < index);
        }
        self.text.is_char_boundary(index).then(|| self.range.start + index as u32)
    }
}

impl TextHash {
    fn of(text: &str) -> TextHash {
        TextHash(hash_text(&with_plain_line_ends(text)) as u32 & 0xff_ffff)
    }
}

impl TwinMark {
    /// There only where the path leaves out something that another item could differ by.
    fn of(module: &FileModule, owners: &[WrittenItem<'_>]) -> Option<TwinMark> {
        let mut words = module.distinction.clone();
        for owner in owners {
            let conditions = owner.attributes().filter(|meta| meta.name() == sym::CFG).flat_map(|meta| meta.tokens);
            let is_plain = |token: &Token| token.ident().is_some();
            let says_more = match owner.kind {
                ItemKind::Impl => !owner.head().iter().all(is_plain),
                kind => kind == ItemKind::MacroCall,
            };
            let tokens = conditions.chain(if says_more { owner.head() } else { &[] });
            let spelled = tokens.filter(|token| !token.is_punct(b',') && !matches!(token.kind, TokenKind::Doc { .. }));
            spelled.for_each(|token| words += &token.text());
        }
        // A test module has no twin to speak of, and most crates have many.
        (!matches!(words.as_str(), "" | "cfg(test)")).then(|| TwinMark(hash_text(&words) as u16))
    }
}

pub(crate) fn with_plain_line_ends(text: &str) -> Cow<'_, str> {
    if text.as_bytes().contains(&b'\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

impl Address {
    pub fn parse(text: &str) -> Option<Address> {
        let (rest, digits) = text.rsplit_once('@')?;
        let (path, offset) = rest.rsplit_once('+')?;
        let is_segment = |segment: &str| {
            !segment.is_empty() && segment.chars().all(|each| is_word_character(each) || "%-.".contains(each))
        };
        let is_sound = path.split("::").all(is_segment) && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let (hash, mark) = digits.split_at_checked(6).filter(|(_, mark)| is_sound && matches!(mark.len(), 0 | 4))?;
        Some(Address {
            segments: path.split("::").map(str::to_owned).collect(),
            offset: offset.parse().ok()?,
            hash: TextHash(u32::from_str_radix(hash, 16).ok()?),
            mark: u16::from_str_radix(mark, 16).ok().map(TwinMark),
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}+{}@{:06x}", self.segments.join("::"), self.offset, self.hash.0)?;
        self.mark.iter().try_for_each(|mark| write!(formatter, "{:04x}", mark.0))
    }
}
