//! Places as editors count them.

use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::lines::Lines;
use crate::{Session, Target};

/// Both from 0, with `character` in the units of some [`Encoding`]. A byte order mark takes no room.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    /// The longest start of a text that has at most this many units.
    pub fn prefix(self, text: &str, units: u32) -> &str {
        let mut count = 0;
        let is_past = |(_, character): &(usize, char)| {
            count += self.width(*character);
            count > units
        };
        &text[..text.char_indices().find(is_past).map_or(text.len(), |(index, _)| index)]
    }

    /// How many units a text has.
    pub fn measure(self, text: &str) -> u32 {
        text.chars().map(|character| self.width(character)).sum()
    }

    fn width(self, character: char) -> u32 {
        match self {
            Encoding::Utf8 => character.len_utf8() as u32,
            Encoding::Utf16 => character.len_utf16() as u32,
            Encoding::Utf32 => 1,
        }
    }
}

impl Session {
    /// The target at a position. One past the end of its line is at that end.
    pub fn target_at(&self, file: &Path, position: Position, encoding: Encoding) -> Target {
        let line = position.line.saturating_add(1);
        let place = with_lines(self, file, |editor, rustc| {
            let range = editor.line(line)?;
            let before = encoding.prefix(editor.slice(range.clone()), position.character);
            Some(rustc.line_and_column(range.start + before.len() as u32))
        });
        let (line, column) = place.unwrap_or((line, 1));
        Target::position(file, line, column)
    }

    /// Where some bytes of a file start and end, such as those of a [`crate::Location`].
    pub fn positions(&self, file: &Path, bytes: Range<u32>, encoding: Encoding) -> Range<Position> {
        with_lines(self, file, |lines, _| {
            let position = |offset| {
                let line = lines.line_and_column(offset).0;
                let start = lines.line(line).unwrap_or_default().start;
                Position { line: line - 1, character: encoding.measure(lines.slice(start..offset)) }
            };
            position(bytes.start)..position(bytes.end)
        })
    }

    /// The position after the last character of a line.
    pub fn line_end(&self, file: &Path, line: u32, encoding: Encoding) -> Position {
        let end = with_lines(self, file, |_, rustc| Some(rustc.line(line.saturating_add(1))?.end));
        end.map_or(Position { line, character: 0 }, |end| self.positions(file, end..end, encoding).end)
    }
}

/// As an editor counts them, and as rustc does.
fn with_lines<T: Default + Send>(session: &Session, file: &Path, read: impl Fn(Lines<'_>, Lines<'_>) -> T + Sync) -> T {
    let result = session.run(|context| {
        let (editor, rustc) = Lines::for_editor_and_rustc(context.db, context.file(file).ok()?);
        Some(read(editor, rustc))
    });
    result.ok().flatten().unwrap_or_default()
}
