//! Rearranges what stands between a pair of parentheses: parameters or arguments.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::draft::{Draft, Layer, Part};
use super::layout::{ends_line, indentation, line_end, line_start, starts_line};

pub(crate) struct List<'a> {
    pub file: Arc<Path>,
    pub text: &'a str,
    /// The byte after the `(`.
    pub start: u32,
    pub elements: Vec<Range<u32>>,
    /// Whether lines may be moved as a whole, with their comments. Those of an example in docs may not.
    pub has_own_lines: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Element {
    /// By its position in the list as it is.
    Old(usize),
    New(String),
}

impl Draft {
    pub fn rearrange(&mut self, list: &List<'_>, elements: &[Element]) {
        let (Some(first), Some(last)) = (list.elements.first(), list.elements.last()) else {
            let new = elements.iter().filter_map(|it| if let Element::New(text) = it { Some(&**text) } else { None });
            let parts = vec![Part::Text(new.collect::<Vec<_>>().join(", "))];
            return self.add(&list.file, list.start..list.start, Layer::Beside, parts);
        };
        if let Some(lines) = list.lines().filter(|_| !elements.is_empty()) {
            let parts = elements.iter().flat_map(|element| list.line_of(element, &lines)).collect();
            return self.add(&list.file, lines[0].start..lines[lines.len() - 1].end, Layer::Around, parts);
        }
        let (mut parts, wide) = (Vec::new(), |index: usize| list.with_comment(index));
        for (position, element) in elements.iter().enumerate() {
            if position > 0 {
                let gap = list.elements.get(position).map(|_| list.elements[position - 1].end..wide(position).start);
                parts.push(gap.map_or_else(|| Part::Text(", ".to_owned()), Part::Copy));
            }
            parts.push(match element {
                Element::Old(index) => Part::Copy(wide(*index)),
                Element::New(text) => Part::Text(text.clone()),
            });
        }
        let end = if elements.is_empty() { list.after_comma(last.end) } else { last.end };
        self.add(&list.file, wide(0).start.min(first.start)..end, Layer::Around, parts);
    }
}

impl List<'_> {
    /// If each element has lines of its own: those, with the comments above them.
    fn lines(&self) -> Option<Vec<Range<u32>>> {
        let stands_alone =
            |it: &Range<u32>| starts_line(self.text, it.start) && ends_line(self.text, self.after_comma(it.end));
        if !self.has_own_lines || !self.elements.iter().all(stands_alone) {
            return None;
        }
        let mut next = line_end(self.text, self.start).min(line_start(self.text, self.elements[0].start));
        let lines =
            |it: &Range<u32>| std::mem::replace(&mut next, line_end(self.text, it.end))..line_end(self.text, it.end);
        Some(self.elements.iter().map(lines).collect())
    }

    fn line_of(&self, element: &Element, lines: &[Range<u32>]) -> Vec<Part> {
        match *element {
            Element::New(ref text) => {
                vec![Part::Text(format!("{}{text},\n", indentation(self.text, self.elements[0].start)))]
            }
            Element::Old(index) => {
                let (Range { start, end }, own_end) = (lines[index].clone(), self.elements[index].end);
                let comma = if self.after_comma(own_end) == own_end { "," } else { "" };
                vec![Part::Copy(start..own_end), Part::Text(comma.to_owned()), Part::Copy(own_end..end)]
            }
        }
    }

    /// An element with a block comment before it, as in `/* force */ true`.
    fn with_comment(&self, index: usize) -> Range<u32> {
        let own = self.elements[index].clone();
        let from = index.checked_sub(1).map_or(self.start, |before| self.after_comma(self.elements[before].end));
        let gap = self.text[from as usize..own.start as usize].trim_start();
        if gap.starts_with("/*") && !gap.contains('\n') { own.start - gap.len() as u32..own.end } else { own }
    }

    fn after_comma(&self, offset: u32) -> u32 {
        let rest = self.text[offset as usize..].trim_start_matches([' ', '\t']);
        if rest.starts_with(',') { (self.text.len() - rest.len() + 1) as u32 } else { offset }
    }
}
