//! `sage spans`.

use std::io;
use std::path::Path;

use sage_analysis::{Node, Session};

use super::output::Output;
use super::runner::Runner;

pub fn run(runner: &mut Runner, file: &Path) -> io::Result<()> {
    let nodes = runner.about_file(file, Session::spans)?;
    let out = &mut runner.out;
    if !out.json && !nodes.is_empty() {
        out.line(format_args!("{:>6} {:>6} {:>14} {:>14}  kind", "id", "owner", "relative", "absolute"))?;
    }
    for node in out.limited(&nodes) {
        if out.json { out.object(node)? } else { print(out, node)? }
    }
    out.total(nodes.len(), "nodes")
}

fn print(out: &mut Output, node: &Node) -> io::Result<()> {
    let span = |(start, end)| format!("{start}..{end}");
    let owner = node.owner.map_or("-".to_owned(), |owner| owner.to_string());
    let (relative, absolute) = (node.relative.map_or("-".to_owned(), span), span(node.absolute));
    let name = node.name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
    out.line(format_args!("{:>6} {owner:>6} {relative:>14} {absolute:>14}  {}{name}", node.id, node.kind))
}
