//! Text that knows where each of its parts was copied from: an edited file, the Markdown of a comment, an example's code.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use sage_resolve::{Db, FileRange, SourceFile};

/// A byte of a file. Unlike a [`FileRange`], it means the same in every database.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Spot {
    pub file: Arc<Path>,
    pub offset: u32,
}

#[derive(Clone, Default)]
pub(crate) struct TracedText {
    text: String,
    /// In order. What lies between them is new.
    pieces: Vec<Piece>,
}

#[derive(Clone)]
pub(crate) struct Piece {
    pub range: Range<u32>,
    pub origin: Spot,
    /// If not, it stands for the token that starts at its origin, as a new name does for the old one.
    pub is_verbatim: bool,
}

impl Spot {
    pub fn of(db: &dyn Db, range: FileRange) -> Spot {
        Spot { file: range.file.path(db).into(), offset: range.start }
    }

    pub fn at(&self, offset: u32) -> Spot {
        Spot { file: self.file.clone(), offset }
    }

    pub fn range(&self, db: &dyn Db, length: u32) -> FileRange {
        FileRange { file: db.file(&self.file), start: self.offset, end: self.offset + length }
    }
}

impl TracedText {
    /// A whole file, which is its own origin.
    pub fn of_file(file: Arc<Path>, text: String) -> TracedText {
        let whole = Piece { range: 0..text.len() as u32, origin: Spot { file, offset: 0 }, is_verbatim: true };
        TracedText { text, pieces: vec![whole] }
    }

    /// The same for a file as a database has it. None if it cannot be read.
    pub fn read(db: &dyn Db, file: SourceFile) -> Option<TracedText> {
        Some(TracedText::of_file(file.path(db).into(), file.text(db).clone().ok()?))
    }

    pub fn without_origin(text: String) -> TracedText {
        TracedText { text, pieces: Vec::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, range: Range<u32>) -> &str {
        self.text.get(range.start as usize..range.end as usize).unwrap_or_default()
    }

    pub fn end(&self) -> u32 {
        self.text.len() as u32
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    pub fn push_new(&mut self, text: &str) {
        self.text += text;
    }

    pub fn push_standing_for(&mut self, text: &str, origin: Option<Spot>) {
        let range = self.end()..self.end() + text.len() as u32;
        self.pieces.extend(origin.map(|origin| Piece { range, origin, is_verbatim: false }));
        self.text += text;
    }

    /// The copy has the origins that the part has in `source`.
    pub fn push_copy(&mut self, source: &TracedText, range: Range<u32>) {
        let base = self.end();
        for piece in source.pieces_in(range.clone()) {
            let copied = piece.range.start - range.start + base..piece.range.end - range.start + base;
            match self.pieces.last_mut() {
                Some(last) if last.range.end == copied.start && last.is_continued_by(&piece) => {
                    last.range.end = copied.end;
                }
                _ => self.pieces.push(Piece { range: copied, ..piece }),
            }
        }
        self.text += source.slice(range);
    }

    /// Those that touch a range, cut to it.
    pub fn pieces_in(&self, range: Range<u32>) -> impl Iterator<Item = Piece> {
        let from_first = &self.pieces[self.pieces.partition_point(|piece| piece.range.end <= range.start)..];
        let touching = from_first.iter().take_while(move |piece| piece.range.start < range.end);
        touching.filter(move |_| range.start < range.end).map(move |piece| {
            let cut = piece.range.start.max(range.start)..piece.range.end.min(range.end);
            let skipped = if piece.is_verbatim { cut.start - piece.range.start } else { 0 };
            Piece { range: cut, origin: piece.origin.at(piece.origin.offset + skipped), ..*piece }
        })
    }

    /// None for a byte that is new.
    pub fn origin(&self, offset: u32) -> Option<Spot> {
        Some(self.pieces_in(offset..offset.saturating_add(1)).next()?.origin)
    }

    /// Where a byte has been copied to.
    pub fn offset_of(&self, origin: &Spot) -> Option<u32> {
        self.pieces.iter().find_map(|piece| {
            let distance = origin.offset.checked_sub(piece.origin.offset)?;
            let is_inside =
                if piece.is_verbatim { distance < piece.range.end - piece.range.start } else { distance == 0 };
            (is_inside && piece.origin.file == origin.file).then(|| piece.range.start + distance)
        })
    }
}

impl Piece {
    /// The bytes of its origin's file.
    pub fn source(&self) -> Range<u32> {
        let length = if self.is_verbatim { self.range.end - self.range.start } else { 1 };
        self.origin.offset..self.origin.offset + length
    }

    fn is_continued_by(&self, next: &Piece) -> bool {
        self.is_verbatim && next.is_verbatim && self.origin.at(self.source().end) == next.origin
    }
}
