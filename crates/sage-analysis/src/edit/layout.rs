//! Lines, indentation and comments around a piece of code: what must go with it, so that the text stays tidy.

use std::ops::Range;

use sage_syntax::{Edition, skim};

use crate::lines::BYTE_ORDER_MARK;

/// After any byte order mark.
pub(crate) fn line_start(text: &str, offset: u32) -> u32 {
    let mark = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
    (text[..offset as usize].rfind('\n').map_or(mark, |at| at + 1) as u32).min(offset)
}

/// The start of the next line, or the end of the text.
pub(crate) fn line_end(text: &str, offset: u32) -> u32 {
    text[offset as usize..].find('\n').map_or(text.len() as u32, |at| offset + at as u32 + 1)
}

/// The white space that starts the line.
pub(crate) fn indentation(text: &str, offset: u32) -> &str {
    let line = &text[line_start(text, offset) as usize..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub(crate) fn starts_line(text: &str, offset: u32) -> bool {
    text[line_start(text, offset) as usize..offset as usize].trim().is_empty()
}

/// Whether at most a line comment follows.
pub(crate) fn ends_line(text: &str, offset: u32) -> bool {
    let rest = text[offset as usize..line_end(text, offset) as usize].trim();
    rest.is_empty() || rest.starts_with("//")
}

pub(crate) fn line_ending(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
}

/// An item with the line comments right above it and the one after it. Those that open a file are about the file.
pub(crate) fn with_comments(text: &str, item: Range<u32>) -> Range<u32> {
    let mut start = item.start;
    if starts_line(text, item.start) {
        let tokens = skim(&text[..item.start as usize], Edition::E2021);
        let after_code = tokens.last().map_or(0, |last| line_end(text, last.end()));
        let (mut line, mut first) = (line_start(text, item.start), item.start);
        while line > after_code {
            let Some(end) = text[..line as usize].rfind('\n') else { break };
            let above = line_start(text, end as u32);
            if !text[above as usize..].trim_start_matches([' ', '\t']).starts_with("//") {
                break;
            }
            (line, first) = (above, above + indentation(text, above).len() as u32);
        }
        if text[..line as usize].contains('\n') {
            start = first;
        }
    }
    let rest = &text[item.end as usize..line_end(text, item.end) as usize];
    start..item.end + if ends_line(text, item.end) { rest.trim_end().len() as u32 } else { 0 }
}

/// What to delete so that these stretches go without leaving an empty line of their own, or two in a row.
pub(crate) fn whole_lines(text: &str, mut stretches: Vec<Range<u32>>) -> Vec<Range<u32>> {
    stretches.sort_by_key(|stretch| stretch.start);
    let mut merged: Vec<Range<u32>> = Vec::new();
    for stretch in stretches {
        match merged.last_mut() {
            Some(last) if text.get(last.end as usize..stretch.start as usize).is_none_or(|it| it.trim().is_empty()) => {
                last.end = last.end.max(stretch.end);
            }
            _ => merged.push(stretch),
        }
    }
    let widened = |Range { start, end }: Range<u32>| {
        let rest = &text[end as usize..line_end(text, end) as usize];
        match (starts_line(text, start), rest.trim().is_empty()) {
            (true, true) => line_start(text, start)..line_end(text, end),
            (false, true) => text[..start as usize].trim_end().len() as u32..end,
            (_, false) => start..end + (rest.len() - rest.trim_start().len()) as u32,
        }
    };
    merged.into_iter().map(widened).collect()
}

/// Whole lines that are to go, with one of the empty lines around them.
pub(crate) fn with_empty_line(text: &str, lines: Range<u32>) -> Range<u32> {
    if line_start(text, lines.start) != lines.start {
        return lines;
    }
    let above = line_start(text, text[..lines.start as usize].rfind('\n').unwrap_or(0) as u32);
    let before =
        Some(text[above as usize..lines.start as usize].trim()).filter(|_| text[..lines.start as usize].contains('\n'));
    let below = line_end(text, lines.end);
    let after = Some(text[lines.end as usize..below as usize].trim()).filter(|_| below > lines.end);
    match (before, after) {
        (None | Some(""), Some("")) => lines.start..below,
        (Some(before), Some("")) if before.ends_with('{') => lines.start..below,
        (Some(""), after) if after.is_none_or(|after| after.starts_with('}')) => above..lines.end,
        _ => lines,
    }
}
