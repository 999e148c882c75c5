//! The findings that need a look at the whole crate, such as dead code. They take longer than the others, so after an edit
//! the last ones stay on show until the new ones are known.

use std::collections::HashSet;

use sage_analysis::{Diagnostic, Position};
use serde_json::{Value, json};

use super::diagnostics::{findings, marks};
use super::documents::Range;
use super::question::Question;

/// Diagnostics of the protocol, each with its range.
pub type Marks = Vec<(Range, Value)>;

/// Those of one open file.
#[derive(Default)]
pub struct CrateWide {
    marks: Marks,
    /// The text that they were found in. Empty if there are none.
    text: String,
    /// Whether nothing is known to have changed since.
    pub is_current: bool,
}

/// What the file's full report has beyond its quick one.
pub fn find(question: &Question<'_>) -> Marks {
    let identity = |found: &Diagnostic| (found.span.start.bytes.clone(), found.code.clone(), found.message.clone());
    let full = question.session.full_file_report(question.file).results;
    let quick = question.session.file_report(question.file).results;
    let known: HashSet<_> = quick.iter().flat_map(findings).map(identity).collect();
    let further = full.iter().flat_map(findings).filter(|found| !known.contains(&identity(found)));
    further.flat_map(|found| marks(question, found)).collect()
}

impl CrateWide {
    pub fn new(marks: Marks, text: &str) -> CrateWide {
        CrateWide { text: if marks.is_empty() { String::new() } else { text.to_owned() }, marks, is_current: true }
    }

    pub fn has_findings(&self) -> bool {
        !self.marks.is_empty()
    }

    /// Each moves with its line, and is left out if that has been edited before its end.
    pub fn marks_in(&self, text: &str) -> Marks {
        if self.marks.is_empty() || self.text == text {
            return self.marks.clone();
        }
        let (old, new): (Vec<&str>, Vec<&str>) = (self.text.lines().collect(), text.lines().collect());
        let same_above = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let below = old[same_above..].iter().rev().zip(new[same_above..].iter().rev());
        let same_below = below.take_while(|(old, new)| old == new).count();
        let moved = |position: Position| {
            let line = position.line as usize;
            if line >= old.len() - same_below {
                return Some(Position { line: (line + new.len() - old.len()) as u32, ..position });
            }
            // A character is at least one unit of any encoding, so this many cover the text up to the position.
            let start = |lines: &[&str]| -> Option<String> {
                Some(lines.get(line)?.chars().take(position.character as usize).collect())
            };
            (line < same_above || start(&old) == start(&new)).then_some(position)
        };
        let carried = |(range, item): &(Range, Value)| {
            let (range, mut item) = (Range { start: moved(range.start)?, end: moved(range.end)? }, item.clone());
            item["range"] = json!(range);
            Some((range, item))
        };
        self.marks.iter().filter_map(carried).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines of the marks on `b` and `d`, once the text is another.
    fn lines_in(text: &str) -> Vec<u32> {
        let at = |line, character| Position { line, character };
        let marks = [1, 3].map(|line| (Range { start: at(line, 0), end: at(line, 1) }, json!({})));
        CrateWide::new(marks.into(), "a\nb\nc\nd").marks_in(text).iter().map(|(range, _)| range.start.line).collect()
    }

    #[test]
    fn marks_follow_their_lines() {
        assert_eq!(lines_in("a\nb\nnew\nc\nd"), [1, 4]);
        assert_eq!(lines_in("b\nc\nd"), [0, 2]);
        assert_eq!(lines_in("a\nb and more\nc\nd"), [1, 3]);
        assert_eq!(lines_in("a\nother\nc\nd"), [3]);
        assert_eq!(lines_in(""), [0; 0]);
    }
}
