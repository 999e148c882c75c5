//! `sage hover`.

use std::io;

use sage_analysis::{Capture, Hover, Kind};

use super::def::print_chain;
use super::output::{ASIDE, NAME, Output, PLACE};

pub fn print(out: &mut Output, hover: &Hover) -> io::Result<()> {
    if let Some(location) = &hover.location {
        out.styled(PLACE, location)?.plain(": ")?;
    }
    out.plain(format_args!("{} ", hover.kind))?.styled(NAME, &hover.path)?.end()?;
    match (&hover.signature, &hover.ty) {
        (Some(signature), _) => out.indented(signature)?,
        (None, Some(ty)) if hover.kind == Kind::Expression => out.indented(ty)?,
        (None, Some(ty)) => out.indented(&format!("{}: {ty}", hover.name))?,
        (None, None) => {}
    }
    let type_here =
        hover.signature.as_ref().and_then(|signature| hover.ty.as_ref().filter(|ty| !signature.contains(*ty)));
    if let Some(here) = hover.instance.as_ref().or(type_here) {
        out.styled(ASIDE, "  here: ")?.line(here)?;
    }
    print_captures(out, &hover.captures)?;
    match (&hover.item, &hover.module) {
        (Some(item), Some(module)) => out.styled(ASIDE, format_args!("  in {item}, in module {module}"))?.end()?,
        (None, Some(module)) => out.styled(ASIDE, format_args!("  in module {module}"))?.end()?,
        _ => {}
    }
    print_chain(out, &hover.generated)?;
    print_docs(out, &hover.docs)
}

pub fn print_captures(out: &mut Output, captures: &[Capture]) -> io::Result<()> {
    captures.iter().try_for_each(|capture| out.styled(ASIDE, "  captures ")?.line(capture))
}

fn print_docs(out: &mut Output, docs: &str) -> io::Result<()> {
    let lines: Vec<&str> = docs.trim().lines().collect();
    let kept = out.kept_doc_lines(&lines, |line| line.trim().is_empty());
    if kept > 0 {
        out.end()?;
        out.indented(&lines[..kept].join("\n"))?;
    }
    if kept < lines.len() {
        out.styled(ASIDE, format_args!("  … {} more lines with --full", lines.len() - kept))?.end()?;
    }
    Ok(())
}
