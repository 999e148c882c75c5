//! Keeps formatted code formatted, and leaves all other code as it is.
//!
//! rustfmt is asked about the file after the edit, and about the file before it. What it would change afterwards is
//! changed, but not in lines that it would have changed anyway.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use sage_engine::threads::in_parallel;
use sage_syntax::{Edition, Symbol, TokenKind, lex};
use similar::{Algorithm, DiffTag};

use super::draft::{Draft, Layer, Part};
use super::revision::Revision;
use crate::answer::{Outcome, distinct_by};
use crate::lines::BYTE_ORDER_MARK;
use crate::traced::TracedText;
use crate::views::{HOME, Views};

/// Whole lines of a text, and those that are to take their place.
pub(crate) struct Hunk {
    pub range: Range<u32>,
    pub lines: String,
}

impl Revision {
    /// Does nothing to a file on which rustfmt fails, or if there is no rustfmt.
    pub fn format(&mut self, views: &Views<'_>) -> Outcome<()> {
        let is_rust = |file: &Path| file.extension().is_some_and(|extension| extension == "rs");
        let changed: Vec<(&Arc<Path>, &TracedText)> = self
            .files
            .iter()
            .filter_map(|(file, text)| Some((file, text.as_ref()?)))
            .filter(|it| is_rust(it.0))
            .collect();
        let wanted = rustfmt_on(views, &changed)?;
        let untidy = changed.iter().zip(&wanted).filter(|(_, hunks)| hunks.as_ref().is_some_and(|it| !it.is_empty()));
        let sources = untidy.flat_map(|((_, text), _)| text.pieces()).map(|piece| &piece.origin.file);
        let sources = distinct_by(sources.collect(), |file| *file);
        let originals: Vec<_> = sources.into_iter().filter_map(|file| Some((file, views.text(file)?))).collect();
        let originals: Vec<_> = originals.iter().map(|(file, text)| (*file, text)).collect();
        let deviations: BTreeMap<_, _> = originals.iter().map(|it| it.0).zip(rustfmt_on(views, &originals)?).collect();

        let mut draft = Draft::default();
        for ((file, text), hunks) in changed.iter().zip(wanted) {
            let was_tidy = |hunk: &Hunk| {
                text.pieces_in(touched(hunk)).all(|piece| {
                    let (source, known) = (piece.source(), deviations.get(&piece.origin.file).and_then(Option::as_ref));
                    known.is_some_and(|all| {
                        all.iter().map(touched).all(|it| it.end <= source.start || source.end <= it.start)
                    })
                })
            };
            let mut hunks: Vec<Hunk> = hunks.into_iter().flatten().filter(was_tidy).collect();
            // Half of a reordering would lose a line.
            if !keeps_words(text, &hunks) {
                hunks.retain(|hunk| keeps_words(text, std::slice::from_ref(hunk)));
            }
            draft.add_hunks(&self.path_after(file), text, hunks);
        }
        self.apply(draft, views)
    }
}

impl Draft {
    /// What a hunk's two sides start and end with alike is left alone.
    pub fn add_hunks(&mut self, file: &Arc<Path>, text: &TracedText, hunks: Vec<Hunk>) {
        for Hunk { range, lines } in hunks {
            let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
                pairs.take_while(|(old, new)| old == new).map(|(old, _)| old.len_utf8()).sum()
            };
            let old = text.slice(range.clone());
            let start = shared(&mut old.chars().zip(lines.chars()));
            let end = shared(&mut old[start..].chars().rev().zip(lines[start..].chars().rev()));
            let new = vec![Part::Text(lines[start..lines.len() - end].to_owned())];
            self.add(file, range.start + start as u32..range.end - end as u32, Layer::Plain, new);
        }
    }
}

/// The lines in which two texts differ by more than their line ends. New lines end with `\n`.
pub(crate) fn hunks(before: &str, after: &str) -> Vec<Hunk> {
    let mut start = (before.len() - before.trim_start_matches(BYTE_ORDER_MARK).len()) as u32;
    let old: Vec<&str> = before[start as usize..].split_inclusive('\n').collect();
    let bare: Vec<&str> = before[start as usize..].lines().collect();
    let new: Vec<&str> = after.trim_start_matches(BYTE_ORDER_MARK).lines().collect();
    let (mut found, mut old, mut added) = (Vec::<Hunk>::new(), old.iter(), new.iter());
    for operation in similar::capture_diff_slices(Algorithm::Myers, &bare, &new) {
        let end = start + old.by_ref().take(operation.old_range().len()).map(|it| it.len() as u32).sum::<u32>();
        let lines = added.by_ref().take(operation.new_range().len()).flat_map(|line| [line, "\n"]);
        match found.last_mut().filter(|last| last.range.end == start) {
            _ if operation.tag() == DiffTag::Equal => lines.for_each(drop),
            Some(last) => {
                last.range.end = end;
                last.lines.extend(lines);
            }
            None => found.push(Hunk { range: start..end, lines: lines.collect() }),
        }
        start = end;
    }
    if let Some(last) = found.last_mut().filter(|it| it.range.start as usize == before.len())
        && !before.ends_with('\n')
        && !bare.is_empty()
    {
        last.lines.insert(0, '\n');
    }
    found
}

/// For a file's text or a part of it. None if rustfmt fails.
pub(crate) fn rustfmt(views: &Views<'_>, file: &Path, text: &str) -> Option<String> {
    let workspace = views.session(HOME).workspace();
    let edition = workspace.candidates(file).first().map(|krate| workspace.graph()[*krate].edition);
    workspace.rustfmt(file, edition, text).ok()
}

fn rustfmt_on(views: &Views<'_>, files: &[(&Arc<Path>, &TracedText)]) -> Outcome<Vec<Option<Vec<Hunk>>>> {
    let format = |_: &mut (), (file, text): &(&Arc<Path>, &TracedText)| {
        Some(hunks(text.as_str(), &rustfmt(views, file, text.as_str())?))
    };
    Ok(in_parallel(files, || (), format).map_err(crate::Error::from)?)
}

/// For an insertion, the bytes on either side of it.
fn touched(hunk: &Hunk) -> Range<u32> {
    if hunk.range.is_empty() { hunk.range.start.saturating_sub(1)..hunk.range.end + 1 } else { hunk.range.clone() }
}

/// Whether the text has the same names and literals afterwards, in whatever order.
fn keeps_words(text: &TracedText, hunks: &[Hunk]) -> bool {
    let (mut after, mut copied) = (String::new(), 0);
    for hunk in hunks {
        after.extend([text.slice(copied..hunk.range.start), &hunk.lines]);
        copied = hunk.range.end;
    }
    after += text.slice(copied..text.end());
    let words = |text: &str| {
        let lexed = lex(text, Edition::E2021);
        let is_word = |kind| matches!(kind, TokenKind::Ident | TokenKind::RawIdent | TokenKind::Lifetime);
        let mut words: Vec<Symbol> = lexed.tokens.iter().filter(|it| is_word(it.kind)).map(|it| it.symbol()).collect();
        words.sort_unstable();
        (words, lexed.errors.len())
    };
    hunks.is_empty() || words(text.as_str()) == words(&after)
}
