//! What a command wants changed, in terms of the text as it is now.
//!
//! Edits may lie one inside another: a path is mended inside an item that moves, or a call inside an argument that does.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sage_syntax::{Edition, TokenKind, lex};

use super::imports::ImportEdits;
use super::layout::{indentation, line_ending, whole_lines, with_empty_line};
use crate::answer::{Miss, Outcome, distinct_by};
use crate::docs::lines;
use crate::traced::{Spot, TracedText};

#[derive(Clone, Default)]
pub(crate) struct Draft {
    pub splices: BTreeMap<Arc<Path>, Vec<Splice>>,
    /// Items and imports that go, with their lines.
    cuts: BTreeMap<Arc<Path>, Vec<Range<u32>>>,
    pub imports: ImportEdits,
    /// Each starts out empty.
    pub new_files: BTreeSet<Arc<Path>>,
    pub removed_files: BTreeSet<Arc<Path>>,
    pub moves: BTreeMap<PathBuf, PathBuf>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Splice {
    pub range: Range<u32>,
    pub layer: Layer,
    pub parts: Vec<Part>,
}

/// In the order in which those that start at one byte are made.
#[derive(Copy, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Layer {
    /// An insertion that stays where it is when the code beside it moves.
    Beside,
    /// The replacement of a stretch whose parts may be copied elsewhere, with the edits inside them.
    Around,
    /// An insertion that belongs to the code after it, as a visibility does.
    Attached,
    Plain,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    /// A `\n` in it becomes the file's own line end.
    Text(String),
    /// Text that stands for the token at this byte of the same file.
    Name(String, u32),
    /// A stretch of the same file.
    Copy(Range<u32>),
    /// An item from any file. Its later lines get this indentation in the place of its first line's.
    Item { file: Arc<Path>, range: Range<u32>, indentation: String },
}

/// Gives the text of a file as it is now.
pub(crate) type Texts<'a> = &'a dyn Fn(&Arc<Path>) -> Option<TracedText>;

impl Draft {
    pub fn replace(&mut self, start: &Spot, length: u32, text: impl Into<String>) {
        self.add(&start.file, start.offset..start.offset + length, Layer::Plain, vec![Part::Text(text.into())]);
    }

    /// The new name means what the token did.
    pub fn respell(&mut self, token: &Spot, length: u32, name: &str) {
        let part = Part::Name(name.to_owned(), token.offset);
        self.add(&token.file, token.offset..token.offset + length, Layer::Plain, vec![part]);
    }

    pub fn insert(&mut self, spot: &Spot, layer: Layer, parts: Vec<Part>) {
        self.add(&spot.file, spot.offset..spot.offset, layer, parts);
    }

    pub fn add(&mut self, file: &Arc<Path>, range: Range<u32>, layer: Layer, parts: Vec<Part>) {
        self.splices.entry(file.clone()).or_default().push(Splice { range, layer, parts });
    }

    pub fn cut(&mut self, file: &Arc<Path>, range: Range<u32>) {
        self.cuts.entry(file.clone()).or_default().push(range);
    }

    pub fn and(mut self, other: Draft) -> Draft {
        other.splices.into_iter().for_each(|(file, more)| self.splices.entry(file).or_default().extend(more));
        other.cuts.into_iter().for_each(|(file, more)| self.cuts.entry(file).or_default().extend(more));
        self.imports.extend(other.imports);
        self.new_files.extend(other.new_files);
        self.removed_files.extend(other.removed_files);
        self.moves.extend(other.moves);
        self
    }

    /// Turns the imports and the cuts into splices.
    pub fn settle(&mut self, texts: Texts<'_>) {
        std::mem::take(&mut self.imports).add_to(self, texts);
        for (file, cuts) in std::mem::take(&mut self.cuts) {
            let Some(text) = texts(&file) else { continue };
            let splices = self.splices.entry(file).or_default();
            for mut lines in whole_lines(text.as_str(), cuts.clone()) {
                let goes_along = |at: u32| cuts.iter().any(|cut| cut.start < at && at < cut.end);
                let is_within = |it: &&mut Splice| (lines.start..=lines.end).contains(&it.range.start);
                let beside = splices.iter_mut().filter(|it| it.layer == Layer::Beside && !goes_along(it.range.start));
                let taking_its_place = beside.filter(is_within).map(|it| it.range = lines.start..lines.start).count();
                if taking_its_place == 0 {
                    lines = with_empty_line(text.as_str(), lines);
                }
                splices.push(Splice { range: lines, layer: Layer::Around, parts: Vec::new() });
            }
        }
    }

    /// The new text of each file that a settled draft changes.
    pub fn rendered(&self, texts: Texts<'_>) -> Outcome<Vec<(Arc<Path>, TracedText)>> {
        let mut renderer = Renderer { files: BTreeMap::new() };
        for (file, splices) in &self.splices {
            let text = if self.new_files.contains(file) { Some(TracedText::default()) } else { texts(file) };
            let text = text.ok_or_else(|| Miss::unknown(format!("cannot read {}", file.display())))?;
            let mut splices = distinct_by(splices.clone(), Splice::clone);
            splices.sort_by_key(|it| (it.range.start, it.layer, std::cmp::Reverse(it.range.end)));
            renderer.files.insert(file.clone(), (text, splices));
        }
        let render = |(file, (text, _)): (&Arc<Path>, &(TracedText, _))| {
            let mut rendered = TracedText::default();
            renderer.render(file, 0..text.end(), true, &mut rendered)?;
            Ok((file.clone(), rendered))
        };
        renderer.files.iter().map(render).collect()
    }
}

struct Renderer {
    files: BTreeMap<Arc<Path>, (TracedText, Vec<Splice>)>,
}

impl Renderer {
    fn render(&self, file: &Arc<Path>, range: Range<u32>, is_whole: bool, out: &mut TracedText) -> Outcome<()> {
        let (text, splices) = &self.files[file];
        let belongs = |splice: &&Splice| match splice.layer {
            _ if is_whole => true,
            Layer::Beside => range.start < splice.range.start && splice.range.start < range.end,
            Layer::Around => splice.range != range && splice.range.end <= range.end,
            Layer::Attached => splice.range.start < range.end,
            Layer::Plain => splice.range.end <= range.end,
        };
        let from_first = &splices[splices.partition_point(|splice| splice.range.start < range.start)..];
        let (mut done, mut last) = (range.start, None::<&Splice>);
        for splice in from_first.iter().take_while(|splice| splice.range.start <= range.end).filter(belongs) {
            if splice.range.start < done {
                let is_rival = last.is_some_and(|last| last.range == splice.range && last.layer == splice.layer);
                if is_rival || splice.range.end > done && !splice.parts.is_empty() {
                    return Err(conflict(file, text, splice));
                }
                done = done.max(splice.range.end);
                continue;
            }
            out.push_copy(text, done..splice.range.start);
            splice.parts.iter().try_for_each(|part| self.render_part(file, part, out))?;
            (done, last) = (splice.range.end, Some(splice));
        }
        out.push_copy(text, done..range.end);
        Ok(())
    }

    fn render_part(&self, file: &Arc<Path>, part: &Part, out: &mut TracedText) -> Outcome<()> {
        let text = &self.files[file].0;
        match part {
            Part::Text(new) => out.push_new(&new.replace('\n', self.line_ending(file))),
            Part::Name(name, token) => out.push_standing_for(name, text.origin(*token)),
            Part::Copy(range) => self.render(file, range.clone(), false, out)?,
            Part::Item { file: source, range, indentation: new } => {
                let mut item = TracedText::default();
                self.render(source, range.clone(), false, &mut item)?;
                let old = indentation(self.files[source].0.as_str(), range.start);
                push_indented(&item, (old, new), self.line_ending(file), out);
            }
        }
        Ok(())
    }

    /// A file without lines takes that of the others.
    fn line_ending(&self, file: &Arc<Path>) -> &'static str {
        let mut texts = [&self.files[file]].into_iter().chain(self.files.values()).map(|(text, _)| text.as_str());
        texts.find(|text| text.contains('\n')).map_or("\n", line_ending)
    }
}

/// A line that starts inside a string is left as it is.
fn push_indented(item: &TracedText, (old, new): (&str, &str), ending: &str, out: &mut TracedText) {
    let tokens = lex(item.as_str(), Edition::E2021).tokens;
    for line in lines(item, 0..item.end()) {
        let around = tokens.get(tokens.partition_point(|token| token.end() <= line.start));
        let is_in_string = around.is_some_and(|it| it.start < line.start && matches!(it.kind, TokenKind::Literal(_)));
        if line.start > 0 {
            out.push_new(ending);
        }
        if line.start == 0 || line.is_empty() || is_in_string || !item.slice(line.clone()).starts_with(old) {
            out.push_copy(item, line);
        } else {
            out.push_new(new);
            out.push_copy(item, line.start + old.len() as u32..line.end);
        }
    }
}

fn conflict(file: &Path, text: &TracedText, splice: &Splice) -> Miss {
    let line = text.slice(0..splice.range.start).matches('\n').count() + 1;
    let name = file.file_name().unwrap_or_default().display();
    Miss::none(format!("line {line} of {name} would have to change in two ways, for different crates or macro calls"))
}
