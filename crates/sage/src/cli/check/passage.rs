//! Puts the lines of neighbouring spans together, so that they are drawn once and in order.

use std::ops::Range;

use annotate_snippets::Snippet;
use sage_analysis::Span;

use crate::terminal::harmless;

/// Spans of one file, in the order of the text, each with what is to be drawn at it.
pub struct Passage<'a, T> {
    marks: Vec<Mark<'a, T>>,
    last_line: u32,
}

struct Mark<'a, T> {
    span: &'a Span,
    /// Among those that were given.
    position: usize,
    value: T,
}

/// In the order of the first mark that each was given. `joins` is told how many lines lie between two marks.
pub fn passages<'a, T>(marks: impl Iterator<Item = (&'a Span, T)>, joins: impl Fn(u32) -> bool) -> Vec<Passage<'a, T>> {
    let mut marks = Vec::from_iter(marks.enumerate().map(|(position, (span, value))| Mark { span, position, value }));
    marks.sort_by_key(|mark| (&mark.span.start.file, mark.span.start.line));
    let mut passages: Vec<Passage<'a, T>> = Vec::new();
    for mark in marks {
        let Span { start, end_line, .. } = mark.span;
        let is_near = |last: &&mut Passage<'a, T>| {
            last.marks[0].span.start.file == start.file && joins(start.line.saturating_sub(last.last_line + 1))
        };
        match passages.last_mut().filter(is_near) {
            Some(last) => {
                last.last_line = last.last_line.max(*end_line);
                last.marks.push(mark);
            }
            None => passages.push(Passage { last_line: *end_line, marks: vec![mark] }),
        }
    }
    passages.sort_by_cached_key(|passage| passage.marks.iter().map(|mark| mark.position).min());
    passages
}

impl<T> Passage<'_, T> {
    /// With the range of each mark in it, in the order in which they were given. Lines that no mark has are empty.
    pub fn into_snippet<'s, U: Clone>(mut self) -> (Snippet<'s, U>, Vec<(Range<usize>, T)>) {
        let first = &self.marks[0].span.start;
        let mut lines: Vec<&str> = Vec::new();
        for span in self.marks.iter().map(|mark| mark.span) {
            let from = (span.start.line - first.line) as usize;
            lines.resize(lines.len().max(from + span.lines.len()), "");
            lines[from..].iter_mut().zip(&span.lines).for_each(|(line, text)| *line = text);
        }
        let (mut text, mut starts) = (String::new(), Vec::new());
        for line in &lines {
            starts.push(text.len());
            text.push_str(&harmless(line));
            text.push('\n');
        }
        text.pop();
        let offset = |line: u32, column: u32| {
            let index = (line - first.line) as usize;
            let (Some(start), Some(line)) = (starts.get(index), lines.get(index)) else { return text.len() };
            let before = line.char_indices().nth(column as usize - 1).map_or(*line, |(end, _)| &line[..end]);
            start + harmless(before).len()
        };
        let range = |span: &Span| {
            let start = offset(span.start.line, span.start.column);
            start..offset(span.end_line, span.end_column).max(start)
        };
        self.marks.sort_by_key(|mark| mark.position);
        let marks = self.marks.into_iter().map(|mark| (range(mark.span), mark.value)).collect();
        (Snippet::source(text).line_start(first.line as usize).path(safe(&first.file.to_string_lossy())), marks)
    }
}

pub fn safe(text: &str) -> String {
    harmless(text).into_owned()
}

/// The text made harmless, and where the range then lies.
pub fn safe_with(text: &str, range: Range<usize>) -> (String, Range<usize>) {
    let moved = |offset: usize| harmless(text.get(..offset).unwrap_or(text)).len();
    (safe(text), moved(range.start)..moved(range.end.max(range.start)))
}
