//! Carries the edits of an example's code over to the docs that it is written in.

use std::ops::Range;

use super::draft::{Draft, Part, Splice};
use super::layout::line_start;
use crate::answer::{Miss, Outcome};
use crate::traced::{Spot, TracedText};
use crate::views::Views;

impl Draft {
    /// Afterwards the settled draft names only files on disk.
    pub(super) fn leave_examples(&mut self, views: &Views<'_>) -> Outcome<()> {
        let examples: Vec<_> = self.splices.keys().filter_map(|file| views.example_in(file)).collect();
        for example in examples {
            let docs = views.text(&example.anchor.file).unwrap_or_default();
            let carrier = Carrier { code: &example.text, docs: docs.as_str(), anchor: &example.anchor };
            for splice in self.splices.remove(&example.file).unwrap_or_default() {
                let Some(carried) = carrier.splice(&splice) else {
                    let line = docs.slice(0..example.anchor.offset).matches('\n').count() + 1;
                    let name = example.anchor.file.file_name().unwrap_or_default().display();
                    return Err(Miss::none(format!(
                        "the example at line {line} of {name} cannot be changed as it must be"
                    )));
                };
                self.splices.entry(example.anchor.file.clone()).or_default().push(carried);
            }
        }
        Ok(())
    }
}

struct Carrier<'a> {
    code: &'a TracedText,
    docs: &'a str,
    anchor: &'a Spot,
}

impl Carrier<'_> {
    /// Whole lines take their `/// ` and any `# ` with them, and each new line gets those of the line that it is put at.
    fn splice(&self, splice: &Splice) -> Option<Splice> {
        let Range { start, end } = splice.range;
        let is_line_start = |offset: u32| line_start(self.code.as_str(), offset) == offset;
        let ends_lines = match &splice.parts[..] {
            [] => true,
            [Part::Text(text)] => text.ends_with('\n'),
            _ => false,
        };
        let near = self.at(start).or_else(|| self.at(line_start(self.code.as_str(), start.checked_sub(1)?)))?;
        let prefix =
            &self.docs[line_start(self.docs, near) as usize..self.at_line_start(start).unwrap_or(near) as usize];
        if is_line_start(start) && is_line_start(end) && ends_lines {
            let first = self.at(start).map(|at| line_start(self.docs, at)).or_else(|| self.after(start))?;
            let line = |line: &str| format!("{}\n", format!("{prefix}{line}").trim_end());
            let lines = |part: &Part| {
                if let Part::Text(text) = part { text.lines().map(line).collect() } else { String::new() }
            };
            let range = first..if start == end { first } else { self.after(end)? };
            return Some(Splice {
                range,
                layer: splice.layer,
                parts: splice.parts.iter().map(lines).map(Part::Text).collect(),
            });
        }
        let part = |part: &Part| match part {
            Part::Text(text) => Some(Part::Text(text.replace('\n', &format!("\n{prefix}")))),
            Part::Name(name, token) => Some(Part::Name(name.clone(), self.at(*token)?)),
            Part::Copy(range) => self.range(range).map(Part::Copy),
            Part::Item { .. } => None,
        };
        let parts = splice.parts.iter().map(part).collect::<Option<_>>()?;
        Some(Splice { range: self.range(&splice.range)?, layer: splice.layer, parts })
    }

    fn range(&self, range: &Range<u32>) -> Option<Range<u32>> {
        let end = || self.at(range.end).or_else(|| self.after(range.end));
        Some(self.at(range.start).or_else(|| self.after(range.start))?..end()?)
    }

    fn at(&self, offset: u32) -> Option<u32> {
        self.code.origin(offset).filter(|spot| spot.file == self.anchor.file).map(|spot| spot.offset)
    }

    /// The place after the byte that comes before this one.
    fn after(&self, offset: u32) -> Option<u32> {
        Some(self.at(offset.checked_sub(1)?)? + 1)
    }

    fn at_line_start(&self, offset: u32) -> Option<u32> {
        self.at(offset).and(self.at(line_start(self.code.as_str(), offset)))
    }
}
