//! Docs as rustdoc reads them: the [`markdown`] that comments and attributes add up to, and its examples, which
//! become [`crates`].

pub(crate) mod crates;
pub(crate) mod markdown;
pub(crate) mod summary;

use std::ops::Range;
use std::path::Path;

use sage_ir::attribute::attribute_len;
use sage_resolve::SourceFile;
use sage_resolve::join;
use sage_syntax::{Edition, Lexed, Token, TokenKind, lex_file, string_characters, string_value, sym};

use crate::context::Context;
use crate::lines::BYTE_ORDER_MARK;
use crate::traced::TracedText;

/// The docs among one run of attributes.
pub(crate) struct DocBlock {
    pub markdown: TracedText,
    /// The byte of the source at which the run starts.
    pub start: u32,
    /// Whether they are about what holds them, as `//!` is.
    pub is_inner: bool,
    /// False if a macro gives a part of them.
    pub is_whole: bool,
}

/// Whether the docs in a source file may have text from another file. It spares lexing most files.
pub(crate) fn may_include_docs(source: &str) -> bool {
    source.contains("include_str!") && source.contains("doc")
}

/// Those of every item of a file, whatever its cfg. `read` gives a file that `include_str!` names.
pub(crate) fn blocks(file: &Path, source: &TracedText, read: impl Fn(&Path) -> Option<TracedText>) -> Vec<DocBlock> {
    let (Lexed { tokens, .. }, _docs) = lex_file(source.as_str(), Edition::E2021);
    let (mut found, mut rest) = (Vec::new(), &tokens[..]);
    while let Some(first) = rest.first() {
        let Some((_, is_inner)) = attribute_len(rest) else {
            rest = &rest[1..];
            continue;
        };
        let mut gathered = Gathered { source, parts: Vec::new(), is_whole: true };
        while let Some((length, _)) = attribute_len(rest).filter(|(_, inner)| *inner == is_inner) {
            gathered.add(&rest[..length], &|name| read(&join(file.parent()?, name.as_ref())));
            rest = &rest[length..];
        }
        if !gathered.parts.is_empty() {
            let is_whole = gathered.is_whole;
            found.push(DocBlock { markdown: gathered.finish(), start: first.start, is_inner, is_whole });
        }
    }
    found
}

struct Gathered<'a> {
    source: &'a TracedText,
    parts: Vec<Part>,
    is_whole: bool,
}

/// What one comment or one `doc = …` gives.
struct Part {
    /// It ends with a line end.
    text: TracedText,
    is_comment: bool,
}

impl Gathered<'_> {
    fn add(&mut self, attribute: &[Token], include: &dyn Fn(&str) -> Option<TracedText>) {
        if let [comment @ Token { kind: TokenKind::Doc { .. }, .. }] = attribute {
            return self.parts.push(Part { text: comment_text(self.source, comment), is_comment: true });
        }
        // A `cfg_attr` may hold several.
        for at in (0..attribute.len()).filter(|at| attribute[*at].is_word(sym::DOC)) {
            let text = match &attribute[at + 1..] {
                [equals, name, bang, _, path, ..] if equals.is_punct(b'=') && bang.is_punct(b'!') => {
                    string_value(path).filter(|_| name.symbol().as_str() == "include_str").and_then(|it| include(&it))
                }
                [equals, value, ..] if equals.is_punct(b'=') => string_text(self.source, value),
                _ => continue,
            };
            self.is_whole &= text.is_some();
            self.parts.extend(
                text.map(|text| Part { text: with_lines(&text, lines(&text, 0..text.end())), is_comment: false }),
            );
        }
    }

    /// Comments lose the indentation that all their lines share, and so do strings.
    fn finish(self) -> TracedText {
        let indent_of = |are_comments: bool| {
            let parts = self.parts.iter().filter(|part| part.is_comment == are_comments);
            let indents = parts.flat_map(|part| part.text.as_str().lines()).filter_map(|it| it.find(|c| c != ' '));
            indents.min().unwrap_or(0) as u32
        };
        let (indents, mut markdown) = ([indent_of(false), indent_of(true)], TracedText::default());
        for Part { text, is_comment } in &self.parts {
            for line in lines(text, 0..text.end()) {
                let start = line.end.min(line.start + indents[usize::from(*is_comment)]);
                markdown.push_copy(text, start..line.end + 1);
            }
        }
        markdown
    }
}

/// The lines in a range, without their line ends.
pub(crate) fn lines(text: &TracedText, range: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    let mut next = range.start;
    text.slice(range).split_inclusive('\n').map(move |line| {
        let start = next;
        next += line.len() as u32;
        let mark = line.len() - line.trim_start_matches(BYTE_ORDER_MARK).len();
        start + mark as u32..start + line.trim_end_matches(['\n', '\r']).len() as u32
    })
}

/// Each with a `\n` after it: a copy of its own, where it has one.
fn with_lines(source: &TracedText, lines: impl Iterator<Item = Range<u32>>) -> TracedText {
    let mut text = TracedText::default();
    for line in lines {
        text.push_copy(source, line.clone());
        let end = line.end + u32::from(source.slice(line.end..line.end + 1) == "\r");
        if source.slice(end..end + 1) == "\n" { text.push_copy(source, end..end + 1) } else { text.push_new("\n") }
    }
    text
}

fn comment_text(source: &TracedText, comment: &Token) -> TracedText {
    let after = |line: Range<u32>, marker: u32| {
        let text = source.slice(line.clone());
        line.end.min(line.start + (text.len() - text.trim_start().len()) as u32 + marker)..line.end
    };
    if !comment.text().starts_with("/*") {
        let written =
            lines(source, comment.start..comment.end()).filter(|it| !source.slice(it.clone()).trim().is_empty());
        return with_lines(source, written.map(|line| after(line, 3)));
    }
    let inside: Vec<Range<u32>> = lines(source, comment.start + 3..comment.end().saturating_sub(2)).collect();
    let mut later = inside.iter().skip(1).map(|line| source.slice(line.clone()).trim_start());
    let has_stars = later.all(|line| line.is_empty() || line.starts_with('*'));
    let plain =
        inside.into_iter().enumerate().map(|(at, line)| if has_stars && at > 0 { after(line, 1) } else { line });
    with_lines(source, plain)
}

fn string_text(source: &TracedText, literal: &Token) -> Option<TracedText> {
    let mut text = TracedText::default();
    string_characters(literal, |bytes, character| {
        if bytes.len() == character.len_utf8() {
            text.push_copy(source, literal.start + bytes.start as u32..literal.start + bytes.end as u32)
        } else {
            text.push_new(character.encode_utf8(&mut [0; 4]))
        }
    })?;
    Some(text)
}

pub(crate) fn doc_blocks(context: Context<'_>, file: SourceFile) -> Vec<DocBlock> {
    let Some(source) = TracedText::read(context.db, file) else { return Vec::new() };
    blocks(file.path(context.db), &source, |path| TracedText::read(context.db, context.db.file(path)))
}
