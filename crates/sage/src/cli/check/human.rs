//! An error or a warning with its source, as rustc draws it.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use sage_analysis::Diagnostic;

use super::passage::{passages, safe, safe_with};

/// One line if it `is_short`. Otherwise it ends with an empty one.
pub fn render(diagnostic: &Diagnostic, is_short: bool, has_colour: bool) -> String {
    if is_short {
        return safe(&diagnostic.to_string()) + "\n";
    }
    let level = if diagnostic.level == sage_analysis::Level::Error { Level::ERROR } else { Level::WARNING };
    let mut title = level.primary_title(safe(&diagnostic.message));
    if let Some(code) = &diagnostic.code {
        title = title.id(code);
    }
    let notes = diagnostic.notes.iter().map(|note| Level::NOTE.message(safe(note)));
    let mut groups = vec![title.elements(marked_code(diagnostic)).elements(notes)];
    groups.extend(generated(diagnostic));
    for suggestion in &diagnostic.suggestions {
        let patches = passages(suggestion.edits(), |unmarked_lines| unmarked_lines == 0).into_iter().map(|passage| {
            let (snippet, marks) = passage.into_snippet();
            snippet.patches(marks.into_iter().map(|(range, new)| Patch::new(range, safe(&new.replace('\r', "")))))
        });
        groups.push(Group::with_title(Level::HELP.secondary_title(safe(&suggestion.message))).elements(patches));
    }
    let renderer = if has_colour { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&groups) + "\n\n"
}

/// The passage with the primary span comes first.
fn marked_code(diagnostic: &Diagnostic) -> impl Iterator<Item = Snippet<'_, Annotation<'_>>> {
    let first = (&diagnostic.span, (AnnotationKind::Primary, diagnostic.label.as_deref()));
    let more = diagnostic.more_spans.iter().map(|span| (span, (AnnotationKind::Primary, None)));
    let related = diagnostic.related.iter().map(|it| (&it.span, (AnnotationKind::Context, Some(it.text.as_str()))));
    // The renderer leaves out the lines between two marks, unless there is just one.
    let passages = passages([first].into_iter().chain(more).chain(related), |unmarked_lines| unmarked_lines != 1);
    passages.into_iter().map(|passage| {
        let (snippet, marks) = passage.into_snippet();
        snippet.annotations(marks.into_iter().map(|(range, (kind, label))| kind.span(range).label(label.map(safe))))
    })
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
    for passage in passages([(&code.call, ())].into_iter().filter(|_| code.call != diagnostic.span), |_| false) {
        let (snippet, marks) = passage.into_snippet();
        let call = snippet.annotations(marks.into_iter().map(|(range, ())| AnnotationKind::Primary.span(range)));
        groups.push(Level::NOTE.secondary_title("in this macro invocation").element(call));
    }
    groups
}
