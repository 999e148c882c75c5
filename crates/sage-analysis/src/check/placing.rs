//! Gives findings their places in files. This is the only part of a check that reads positions.

use std::path::Path;

use sage_check::{Help, findings, help};
use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{self, ErrorCode};
use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::DefId;
use sage_resolve::{
    AbsoluteSpan, DefKind, FileRange, ParseSource, Written, def_info, item_span, module_of, node_span, scope_defs,
    source_text, written,
};

use super::walk::FileResult;
use super::{CheckedTarget, Diagnostic, GeneratedCode, Job, Span, Suggestion};
use crate::context::Context;
use crate::lines::Lines;

/// Searching other crates for a name takes milliseconds, and nobody reads further than this.
const HELPED_ERRORS: usize = 32;
/// Each error holds its whole lines, and generated code may be one line of megabytes with thousands of errors.
const QUOTED_BYTES: usize = 64 << 20;
/// How many lines of generated code are shown.
const GENERATED_LINES: usize = 8;

impl Context<'_> {
    /// Sorted, and each once however many crates have it.
    pub(super) fn placed(&self, results: &[(Job<'_>, FileResult)]) -> Vec<Diagnostic> {
        // A stray delimiter or quote can swallow items that any other file uses, so nothing else can be trusted.
        let malformed = results.iter().filter(|(_, result)| result.is_malformed);
        let mut all = self.within_limit(malformed.flat_map(|(job, _)| self.lexer_errors(*job)).map(|it| (it, None)));
        if all.is_empty() {
            let errors = results.iter().flat_map(|(_, result)| &result.faulty).flat_map(|def| {
                let trust = self.trust(&self.db.graph()[def.krate]);
                let errors = findings(self.db, *def).diagnostics.iter().filter(move |error| trust.admits(error));
                errors.filter_map(|error| Some((self.place(*def, error)?, Some((*def, error)))))
            });
            all = self.within_limit(errors);
        }
        let identity = |it: &Diagnostic| {
            (it.span.start.file.clone(), it.span.start.bytes.start, it.code.clone(), it.message.clone())
        };
        all.sort_by_cached_key(|(diagnostic, _)| identity(diagnostic));
        all.dedup_by_key(|(diagnostic, _)| identity(diagnostic));
        for (diagnostic, (def, error)) in
            all.iter_mut().take(HELPED_ERRORS).filter_map(|(it, from)| Some((it, (*from)?)))
        {
            diagnostic.suggestions.extend(self.searched_suggestions(def, error));
        }
        all.into_iter().map(|(diagnostic, _)| diagnostic).collect()
    }

    fn within_limit<T>(&self, errors: impl Iterator<Item = (Diagnostic, T)>) -> Vec<(Diagnostic, T)> {
        let mut quoted = 0;
        let fits = |(error, _): &(Diagnostic, T)| {
            if quoted > QUOTED_BYTES {
                let limit = QUOTED_BYTES >> 20;
                self.workspace
                    .host()
                    .note(format!("errors are left out: their lines are past Sage's limit of {limit} MiB"));
                return false;
            }
            quoted += error.span.lines.iter().map(String::len).sum::<usize>() * (1 + error.suggestions.len());
            true
        };
        errors.take_while(fits).collect()
    }

    /// Whether the error can be shown in this file, where it is or at the call that generated it.
    pub(super) fn move_into(&self, diagnostic: &mut Diagnostic, file: &Path) -> bool {
        if let Some(code) = diagnostic.generated_code.as_ref().filter(|_| diagnostic.span.start.file != file) {
            diagnostic.span = code.call.clone();
        }
        diagnostic.span.start.file == file
    }

    fn lexer_errors(&self, (krate, path): Job<'_>) -> impl Iterator<Item = Diagnostic> {
        let file = self.db.file(path);
        let errors = file.parsed(self.db, krate.edition).errors(self.db).iter();
        errors.map(move |error| {
            let span = self.span(FileRange { file, start: error.range.start, end: error.range.end });
            bare(krate, error.code.map(ErrorCode), error.message, span)
        })
    }

    fn place(&self, def: DefId, error: &diagnostic::Diagnostic) -> Option<Diagnostic> {
        let (krate, span) = (&self.db.graph()[def.krate], node_span(self.db, def, error.span)?);
        let origin = written(self.db, span)?;
        let call = origin.generated.last().map(|step| step.call);
        // The text of another crate's macro is not the user's to mend.
        let is_foreign = origin.in_definition && !self.holds_file(krate, origin.range.file.path(self.db));
        let primary = call.filter(|_| is_foreign).unwrap_or_else(|| self.visible(origin.range));
        let suggestions = error
            .suggestions
            .iter()
            .filter_map(|it| Some(self.suggestion(&it.message, self.editable(def, it.span)?, &it.replacement)));
        Some(Diagnostic {
            label: error.label.clone(),
            suggestions: suggestions.collect(),
            generated: self.provenance(span)?.1,
            generated_code: call.filter(|_| !is_copied(&origin)).map(|call| self.generated_code(span, call)),
            ..bare(krate, error.code, &error.message, self.span(primary))
        })
    }

    /// Something that is missing is marked at the next token if that is on the same line, as rustc does.
    fn visible(&self, range: FileRange) -> FileRange {
        let rest = Lines::of(self.db, range.file).text.get(range.end as usize..).unwrap_or_default();
        let next = rest.trim_start_matches([' ', '\t']);
        let start = range.end + (rest.len() - next.len()) as u32;
        match next.chars().next().filter(|first| range.start == range.end && !matches!(first, '\r' | '\n' | '/')) {
            Some(first) => FileRange { start, end: start + first.len_utf8() as u32, ..range },
            None => range,
        }
    }

    /// Where the user wrote this, unless a macro made it up.
    fn editable(&self, def: DefId, span: NodeSpan) -> Option<FileRange> {
        let absolute = node_span(self.db, def, span)?;
        let origin = written(self.db, absolute).filter(is_copied)?;
        let is_exact = origin.range.end - origin.range.start == absolute.end - absolute.start;
        // Nothing says on which side of the white space an empty span in a macro's output belongs.
        (origin.generated.is_empty() || is_exact && absolute.end > absolute.start).then_some(origin.range)
    }

    fn generated_code(&self, span: AbsoluteSpan<'_>, call: FileRange) -> GeneratedCode {
        let (text, start) = (source_text(self.db, span.source), span.start as usize);
        let first = text.get(..start).and_then(|before| before.rfind('\n')).map_or(0, |newline| newline + 1);
        let count =
            text.get(start..span.end as usize).map_or(1, |faulty| faulty.lines().count().clamp(1, GENERATED_LINES));
        let text = text[first..].lines().take(count).collect::<Vec<_>>().join("\n");
        let offset = |offset: u32| (offset - first as u32).min(text.len() as u32);
        GeneratedCode { bytes: offset(span.start)..offset(span.end), text, call: self.span(call) }
    }

    fn searched_suggestions(&self, def: DefId, error: &diagnostic::Diagnostic) -> Vec<Suggestion> {
        let Some(range) = self.editable(def, error.span) else { return Vec::new() };
        let Help { similar_name, imports } = help(self.db, def, error);
        let renamed = similar_name.map(|name| self.suggestion("there is a similar name", range, name.as_str()));
        let place = (!imports.is_empty()).then(|| self.import_place(def)).flatten();
        let import =
            |path: &String| Some(self.suggestion(&format!("import `{path}`"), place?, &format!("use {path};\n")));
        imports.iter().filter_map(import).chain(renamed).collect()
    }

    /// Before the first `use` of the item's module, else before its first item.
    fn import_place(&self, def: DefId) -> Option<FileRange> {
        let in_file = |def: DefId| match item_span(self.db, def)? {
            AbsoluteSpan { source: ParseSource::File(file), start, .. } => {
                Some((def, FileRange { file, start, end: start }))
            }
            _ => None,
        };
        let items = scope_defs(self.db, module_of(self.db, def)).into_iter().filter_map(in_file);
        items.min_by_key(|(def, _)| def_info(self.db, *def).kind != DefKind::Use).map(|(_, place)| place)
    }

    /// Each new line of the replacement is indented, and ended, like the line that it is put on.
    fn suggestion(&self, message: &str, range: FileRange, replacement: &str) -> Suggestion {
        let span = self.span(range);
        let line = span.lines.first().map_or("", String::as_str);
        let has_returns =
            Lines::of(self.db, range.file).text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let newline =
            format!("{}\n{}", if has_returns { "\r" } else { "" }, &line[..line.len() - line.trim_start().len()]);
        Suggestion { message: message.to_owned(), replacement: replacement.replace('\n', &newline), span }
    }

    fn span(&self, range: FileRange) -> Span {
        let (start, lines) = (self.location(range), Lines::of(self.db, range.file));
        let (end_line, end_column) = lines.line_and_column(range.end.max(range.start));
        let touched = (start.line..=end_line).filter_map(|line| Some(lines.slice(lines.line(line)?).to_owned()));
        Span { lines: touched.collect(), start, end_line, end_column }
    }
}

/// Whether the text is the user's, at most handed through macros.
fn is_copied(origin: &Written<'_>) -> bool {
    !origin.in_definition && origin.generated.iter().all(|step| step.call != origin.range)
}

fn bare(krate: &Crate, code: Option<ErrorCode>, message: &str, span: Span) -> Diagnostic {
    let kind = match krate.kind {
        TargetKind::Library => "lib",
        TargetKind::ProcMacro => "proc-macro",
        TargetKind::Binary => "bin",
        TargetKind::Test => "test",
        TargetKind::Example => "example",
        TargetKind::Bench => "bench",
        TargetKind::BuildScript => "custom-build",
    };
    let target = CheckedTarget {
        package: krate.package.clone(),
        version: krate.version.clone(),
        folder: krate.folder.clone(),
        name: krate.target.clone(),
        kind: kind.to_owned(),
        root_file: krate.root_file.clone(),
        edition: krate.edition.year().to_owned(),
    };
    Diagnostic {
        code: code.map(|code| code.to_string()),
        message: message.to_owned(),
        span,
        label: None,
        suggestions: Vec::new(),
        generated: Vec::new(),
        generated_code: None,
        target,
    }
}
