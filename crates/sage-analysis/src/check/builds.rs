//! What cargo would stop at before it checks a crate: a build script that fails, or a macro crate that does not compile.

use std::path::Path;

use sage_ir::span::RelativeSpan;
use sage_resolve::FileRange;
use sage_workspace::{BuildFault, BuildFaultKind, CompilerError};

use super::placing::Placed;
use super::spans::span;
use super::{CheckedTarget, Diagnostic, Level, Span, Unchecked};
use crate::context::Context;

pub(super) fn add_build_faults(context: Context<'_>, faults: &[BuildFault], placed: &mut Placed) {
    if faults.iter().any(BuildFault::is_error) {
        // The code that needs the script's output or the macro is checked once they are mended.
        placed.unchecked.iter_mut().for_each(|place| place.may_follow_from_error = true);
    }
    for fault in faults {
        let at_start = || span_in(context, &fault.file, RelativeSpan::default());
        match &fault.kind {
            BuildFaultKind::NotRun { .. } => {
                let why = format!("`{}` was not built: {fault}", fault.package);
                placed.unchecked.push(Unchecked { span: at_start(), why, may_follow_from_error: false });
            }
            BuildFaultKind::Rejected { errors } if !errors.is_empty() => {
                errors.iter().for_each(|error| add_compiler_error(context, fault, error, placed));
            }
            _ => placed.diagnostics.push(error_at(context, fault, at_start(), fault.to_string())),
        }
    }
    placed.diagnostics.sort_by_cached_key(|error| (error.span.start.file.clone(), error.span.start.bytes.start));
}

/// Sage checks the scripts and macro crates of the workspace too, and may have found the same error.
fn add_compiler_error(context: Context<'_>, fault: &BuildFault, error: &CompilerError, placed: &mut Placed) {
    let span = span_in(context, &error.file, error.span);
    let is_same = |own: &Diagnostic| {
        (&own.span.start.file, own.span.start.line, &own.code) == (&span.start.file, error.line, &error.code)
    };
    if !placed.diagnostics.iter().any(is_same) {
        let plain = error_at(context, fault, span, error.message.clone());
        placed.diagnostics.push(Diagnostic { code: error.code.clone(), label: error.label.clone(), ..plain });
    }
}

fn error_at(context: Context<'_>, fault: &BuildFault, span: Span, message: String) -> Diagnostic {
    Diagnostic {
        level: Level::Error,
        code: None,
        message,
        span,
        label: None,
        more_spans: Vec::new(),
        related: Vec::new(),
        notes: Vec::new(),
        suggestions: Vec::new(),
        generated: Vec::new(),
        generated_code: None,
        target: target(context, fault),
    }
}

/// Rustc has read the file from disk, and an editor may hold other text, so the range is kept within that.
fn span_in(context: Context<'_>, path: &Path, range: RelativeSpan) -> Span {
    let file = context.db.file(path);
    let text = file.text(context.db).as_deref().unwrap_or_default();
    let within = |offset: u32| text.floor_char_boundary(offset as usize) as u32;
    span(context, FileRange { file, start: within(range.start), end: within(range.end) })
}

/// The graph has no crate for the script of a published package.
fn target(context: Context<'_>, fault: &BuildFault) -> CheckedTarget {
    match context.db.graph().crates.values().find(|krate| krate.root_file == fault.file) {
        Some(krate) => CheckedTarget::of(context.workspace, krate),
        None => CheckedTarget {
            package_id: fault.package_id.clone(),
            package: fault.package.clone(),
            version: fault.version.clone(),
            folder: fault.manifest.parent().unwrap_or(&fault.manifest).to_owned(),
            name: if fault.is_script { "build-script-build" } else { &fault.package }.to_owned(),
            kind: if fault.is_script { "custom-build" } else { "lib" }.to_owned(),
            root_file: fault.file.clone(),
            edition: fault.edition.clone(),
        },
    }
}
