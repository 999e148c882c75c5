//! The parts of a file that an editor can fold away.

use std::ops::Range;
use std::path::Path;

use sage_ir::item::ItemKind;
use sage_syntax::{Piece, TokenKind, pieces};

use crate::Session;
use crate::answer::{Answer, Outcome};
use crate::context::Context;
use crate::lexed::Lexed;
use crate::lines::{BYTE_ORDER_MARK, Lines};
use crate::written::items::WrittenItem;

/// It has more than one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fold {
    pub bytes: Range<u32>,
    pub kind: FoldKind,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FoldKind {
    /// From an opening delimiter to the closing one.
    Group,
    /// Comments on lines that follow each other.
    Comments,
    /// The `use` items that stand together.
    Imports,
}

impl Session {
    /// By their starts. They rest on the file's tokens alone.
    pub fn folds(&self, file: &Path) -> Answer<Fold> {
        self.answer(|context| folds(context, file))
    }
}

fn folds(context: Context<'_>, file: &Path) -> Outcome<Vec<Fold>> {
    let file = context.file(file)?;
    let (text, lexed) = (Lines::of(context.db, file), Lexed::of(context.db, file));
    let opening = (0..lexed.tokens.len()).filter(|at| matches!(lexed.tokens[*at].kind, TokenKind::Open(_)));
    let groups = opening.filter_map(|open| lexed.group_bytes(open));
    let mut folds: Vec<Fold> = groups.map(|bytes| Fold { bytes, kind: FoldKind::Group }).collect();
    folds.extend(comments(text).into_iter().map(|bytes| Fold { bytes, kind: FoldKind::Comments }));
    folds.extend(
        imports(WrittenItem::among(&lexed.tokens)).into_iter().map(|bytes| Fold { bytes, kind: FoldKind::Imports }),
    );
    folds.retain(|fold| text.line_and_column(fold.bytes.start).0 < text.line_and_column(fold.bytes.end).0);
    folds.sort_by_key(|fold| fold.bytes.start);
    Ok(folds)
}

/// A comment after code on its line starts no run.
fn comments(text: Lines<'_>) -> Vec<Range<u32>> {
    let mut runs: Vec<(Piece, Range<u32>)> = Vec::new();
    for (piece, bytes) in pieces(text.text).filter(|(piece, _)| matches!(piece, Piece::Comment | Piece::DocComment)) {
        let follows = |run: &Range<u32>| {
            let between = text.slice(run.end..bytes.start);
            between.trim().is_empty() && between.matches('\n').count() == 1
        };
        let before = text.slice(0..bytes.start).trim_end_matches([' ', '\t']).trim_start_matches(BYTE_ORDER_MARK);
        match runs.last_mut() {
            Some((kind, run)) if *kind == piece && follows(run) => run.end = bytes.end,
            _ if before.is_empty() || before.ends_with('\n') => runs.push((piece, bytes)),
            _ => {}
        }
    }
    runs.into_iter().map(|(_, bytes)| bytes).collect()
}

fn imports(top: Vec<WrittenItem<'_>>) -> Vec<Range<u32>> {
    let (mut pending, mut found) = (vec![top], Vec::new());
    while let Some(items) = pending.pop() {
        for run in items.chunk_by(|first, second| first.kind == second.kind) {
            match run {
                [first, .., last] if first.kind == ItemKind::Use => found.push(first.range().start..last.range().end),
                _ => {
                    pending.extend(run.iter().filter(|it| it.kind == ItemKind::Module).map(|it| it.members().collect()))
                }
            }
        }
    }
    found
}
