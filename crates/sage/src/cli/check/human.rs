//! An error with its source, as rustc draws it.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use sage_analysis::{Diagnostic, Span};

use crate::cli::output::harmless;

/// It ends with an empty line.
pub fn render(diagnostic: &Diagnostic, has_colour: bool) -> String {
    let mut title = Level::ERROR.primary_title(safe(&diagnostic.message));
    if let Some(code) = &diagnostic.code {
        title = title.id(code);
    }
    let (snippet, range) = excerpt(&diagnostic.span);
    let primary = AnnotationKind::Primary.span(range).label(diagnostic.label.as_deref().map(safe));
    let mut groups = vec![title.element(snippet.annotation(primary))];
    groups.extend(generated(diagnostic));
    for suggestion in &diagnostic.suggestions {
        let (snippet, range) = excerpt(&suggestion.span);
        let patch = Patch::new(range, safe(&suggestion.replacement.replace('\r', "")));
        groups.push(Level::HELP.secondary_title(safe(&suggestion.message)).element(snippet.patch(patch)));
    }
    let renderer = if has_colour { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&groups) + "\n\n"
}

/// The code that a macro generated, and the call if that is not where the error is shown.
fn generated(diagnostic: &Diagnostic) -> Vec<Group<'_>> {
    let Some((code, innermost)) = diagnostic.generated_code.as_ref().zip(diagnostic.generated.first()) else {
        return Vec::new();
    };
    let (text, range) = safe_with(&code.text, code.bytes.start as usize..code.bytes.end as usize);
    let snippet = Snippet::source(text).line_numbering(false).annotation(AnnotationKind::Primary.span(range));
    let title = Level::NOTE.secondary_title(safe(&format!("in the code that `{innermost}` generates")));
    let mut groups = vec![title.element(snippet)];
    if code.call != diagnostic.span {
        let (snippet, range) = excerpt(&code.call);
        let call = snippet.annotation(AnnotationKind::Primary.span(range));
        groups.push(Level::NOTE.secondary_title("in this macro invocation").element(call));
    }
    groups
}

fn excerpt<'a, T: Clone>(span: &Span) -> (Snippet<'a, T>, Range<usize>) {
    let text = span.lines.join("\n");
    let offset = |line: &str, column: u32| line.chars().take(column as usize - 1).map(char::len_utf8).sum::<usize>();
    let (first, last) = (text.split('\n').next().unwrap_or_default(), text.rsplit('\n').next().unwrap_or_default());
    let range = offset(first, span.start.column)..text.len() - last.len() + offset(last, span.end_column);
    let (text, range) = safe_with(&text, range);
    let path = safe(&span.start.file.to_string_lossy());
    (Snippet::source(text).line_start(span.start.line as usize).path(path), range)
}

fn safe(text: &str) -> String {
    harmless(text).into_owned()
}

/// The text made harmless, and where the range then lies.
fn safe_with(text: &str, range: Range<usize>) -> (String, Range<usize>) {
    let moved = |offset: usize| harmless(text.get(..offset).unwrap_or(text)).len();
    (safe(text), moved(range.start)..moved(range.end.max(range.start)))
}
